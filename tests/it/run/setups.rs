//! `run` works however the user has set up, started or named the shell.

use std::{env, fs, process};

use super::{STARTED, at_once, shell, shell_as, with_portable_probes};
use crate::fixture::*;

const ALIASES: &str = "alias .=pwd echo='echo -n' printf=false command=false builtin=false \
                       test=false unset=false true=false\n";
const FUNCTIONS: &str = "echo() { :; }; printf() { :; }; test() { false; }\n";

/// A shell and its start-up file.
const SETUPS: &[(&str, &str)] = &[
    ("dash", ALIASES),
    ("bash", ALIASES),
    ("zsh", ALIASES),
    ("dash", FUNCTIONS),
    ("bash", FUNCTIONS),
    ("zsh", FUNCTIONS),
    ("bash", ".() { :; }"),
    ("zsh", ".() { :; }"),
    (
        "fish",
        "for f in source printf echo true; function $f; end; end",
    ),
    ("dash", "set -Cfu"),
    ("bash", "set -Cfu -o posix"),
    ("zsh", "setopt ignorebraces noclobber nounset rcquotes"),
    (
        "zsh",
        "for k in ^E ^U ^A ^K; bindkey -s $k 'touch fired\\n'",
    ),
    ("bash", r#"bind '"\C-e": "touch fired\n"'"#),
    ("fish", r"bind \ce 'touch fired'; bind \cu 'touch fired'"),
];

/// Asserts that a command's output and status come back, and that nothing else has run.
fn works(pane: &Pane) -> Outcome {
    let ran = pane.run("sh -c 'echo out; test -e fired || exit 3'")?;
    assert_eq!(ran.output, "out\n");
    assert_eq!((ran.status, ran.truncated), (3, false));
    Ok(())
}

#[test]
fn aliases_functions_options_and_bindings_change_nothing() -> Outcome {
    skip_without_shells!();
    let server = TestServer::new()?;
    at_once(SETUPS, |(name, startup)| {
        works(&shell(&server, name, startup)?)
    })
}

fn works_however_started() -> Outcome {
    let server = TestServer::new()?;
    let lines: [&[&str]; 4] = [
        &["bash", "-s", "x"],
        &["bash", "-uo", "pipefail"],
        &["bash", "--noediting"],
        &["fish", "--features", "qmark-noglob"],
    ];
    at_once(&lines, |argv| works(&shell_as(&server, argv, "")?))?;

    let copies = [("zsh", "zsh-5.9"), ("bash", "mine"), ("dash", "yours")];
    at_once(&copies, |(name, called)| {
        let copy = server.dir().join(called);
        copy_program(name, &copy)?;
        works(&shell(&server, copy.to_str().ok_or("not UTF-8")?, "")?)
    })
}

#[test]
fn a_shells_arguments_and_file_name_change_nothing() -> Outcome {
    skip_without_shells!();
    skip_unless!(IS_LINUX, "macOS does not run copies of its own programs");
    works_however_started()
}

#[test]
fn a_shells_arguments_and_file_name_change_nothing_without_proc() -> Outcome {
    skip_without_a_full_ps!();
    skip_without_shells!();
    skip_unless!(IS_LINUX, "macOS does not run copies of its own programs");
    with_portable_probes(works_however_started)
}

#[test]
fn a_login_shell_runs_commands_and_is_hung_up_on() -> Outcome {
    let server = TestServer::new()?;
    // tmux then starts the shell as `-sh`, which the BSDs' `ps` shows as `-sh (sh)`.
    server.session_options().set("default-command", "")?;
    let login = NewSession::new().env("HOME", server.dir());
    let pane = server.new_session(login.dir(server.dir()))?.pane;
    works(&pane)?;
    assert_eq!(pane.processes()?[0].argv, ["-sh"]);
    assert_ne!(pane.terminate(LONG)?, Exit::Signal(9));
    Ok(())
}

#[test]
fn fish_runs_commands_beside_a_process_of_its_own_job() -> Outcome {
    skip_unless_installed!("fish");
    let server = TestServer::new()?;
    // So it is while fish makes its completions, the first time that it starts.
    let beside = "status job-control none; sleep 100 &; status job-control interactive";
    let pane = shell(&server, "fish", beside)?;
    works(&pane)?;
    // fish runs programs such as `git` for its next prompt.
    pane.wait_for_shell(LONG)?;
    let in_front = pane.processes()?.into_iter().filter(|it| it.foreground);
    assert_eq!(in_front.count(), 2);
    pane.terminate(LONG)?;
    Ok(())
}

#[test]
fn a_temporary_folder_whose_name_holds_keys_is_not_typed() -> Outcome {
    skip_unless_installed!("bash");
    let parent = |child: &mut process::Command| {
        let dir = tempfile::Builder::new().prefix("a\tb!c").tempdir()?;
        passes(child.env("TMPDIR", dir.path()))
    };
    with_child(parent, || {
        assert!(env::var("TMPDIR")?.contains('\t'));
        let server = TestServer::new()?;
        works(&shell(&server, "bash", "")?)
    })
}

#[test]
fn output_that_goes_through_tee_is_whole_or_marked() -> Outcome {
    skip_unless_installed!("bash");
    skip_unless!(
        !is_like_macos(),
        "macOS cannot show that bash is not awaiting tee"
    );
    let server = TestServer::new()?;
    let both = shell(&server, "bash", "exec > >(tee -a log) 2>&1")?;
    for n in 0..20 {
        let ran = both.run(format!("echo out{n}; echo err >&2"))?;
        assert_eq!(ran.output, format!("out{n}\nerr\n"));
        assert!(!ran.truncated);
    }
    let stdout_only = shell(&server, "bash", "exec > >(tee -a log)")?;
    assert!(stdout_only.run("echo out; echo err >&2")?.truncated);
    Ok(())
}

#[test]
fn a_command_that_has_not_started_in_time_never_does() -> Outcome {
    skip_unless_installed!("zsh");
    let server = TestServer::new()?;
    let hold = "preexec() { echo holding; until [ -e go ]; do sleep 0.02; done }";
    let pane = shell(&server, "zsh", hold)?;
    pane.wait_for_shell(LONG)?;
    let late = Run::new("touch fired").timeout(STARTED);
    assert_contains(fails!(pane.run(late), PaneBusy), "called off");
    fs::write(pane.info()?.path.ok_or("no path")?.join("go"), "")?;
    works(&pane)
}

#[test]
fn a_shell_that_cannot_source_the_script_is_reported() -> Outcome {
    skip_unless_installed!("bash");
    let server = TestServer::new()?;
    let pane = shell_as(&server, &["bash", "--restricted"], "")?;
    assert_contains(fails!(pane.run("true"), PaneBusy), "could not start");
    Ok(())
}

#[test]
fn half_typed_text_that_ends_like_a_prompt_is_never_run() -> Outcome {
    skip_without_shells!();
    let server = TestServer::new()?;
    at_once(&["dash", "bash", "zsh", "fish"], |name| {
        let pane = shell(&server, name, "")?;
        pane.wait_for_shell(LONG)?;
        pane.send_text("touch fired > ")?;
        works(&pane)
    })
}
