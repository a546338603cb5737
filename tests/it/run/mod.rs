//! Running commands in a pane's shell. What every shell must do alike is in [`shells`].

/// Skips a test that goes through all the usual shells, if one is missing.
macro_rules! skip_without_shells {
    () => {
        for name in ["dash", "bash", "zsh", "fish"] {
            skip_unless_installed!(name);
        }
    };
}

/// As [`skip_without_shells`], for a test that goes through [`SHELLS`].
macro_rules! skip_without_every_shell {
    () => {
        skip_without_shells!();
        skip_unless!(IS_LINUX, "BusyBox is for Linux");
        if find_program("busybox").is_none() {
            report_missing("busybox");
            return Ok(());
        }
    };
}

mod assumed;
mod buffer;
mod busy;
mod jobs;
mod limits;
mod options;
mod output;
mod setups;
mod shells;
mod steps;
mod turns;

use std::fmt::Debug;
use std::time::Duration;
use std::{fs, thread};

use crate::fixture::*;

/// For a command that must have started by the time that it is given up on.
const STARTED: Duration = Duration::from_secs(3);

/// The command line of each shell that `run` is tested with.
const SHELLS: [&[&str]; 5] = [
    &["dash", "-i"],
    &["busybox", "ash", "-i"],
    &["bash", "-i"],
    &["zsh", "-i"],
    &["fish", "-i"],
];

/// A pane that runs an interactive shell with a home folder of its own, and this start-up file.
fn shell(server: &TestServer, name: &str, startup: &str) -> Outcome<Pane> {
    shell_as(server, &[name, "-i"], startup)
}

/// As [`shell`], with the whole command line given.
fn shell_as(server: &TestServer, argv: &[&str], startup: &str) -> Outcome<Pane> {
    let home = tempfile::tempdir_in(server.dir())?.keep();
    // With these two folders there, fish starts no job of its own to fill them.
    for dir in [".config/fish", ".local/share/fish/generated_completions"] {
        fs::create_dir_all(home.join(dir))?;
    }
    for file in [".shrc", ".bashrc", ".zshrc", ".config/fish/config.fish"] {
        fs::write(home.join(file), startup)?;
    }
    let options = NewSession::new()
        .argv(argv)
        .size(40, 10)
        .dir(&home)
        .env("HOME", &home)
        .env("ENV", home.join(".shrc"))
        .env("XDG_CONFIG_HOME", home.join(".config"))
        .env("XDG_DATA_HOME", home.join(".local/share"))
        // Otherwise every fish of this user would keep waking the others.
        .env("XDG_RUNTIME_DIR", &home)
        .env("LANG", "C.UTF-8");
    Ok(server.new_session(options)?.pane)
}

/// A command that prints `started`, and then keeps the shell `name` busy without any program.
fn endless_loop(name: &str) -> &'static str {
    match name {
        "fish" => "echo started; while true; end",
        // Now and then Ctrl-C in a `while` leaves zsh skipping every later command.
        "zsh" => "echo started; for ((;;)); do :; done",
        _ => "echo started; while :; do :; done",
    }
}

/// Checks several cases at the same time, since each spends most of its time waiting.
fn at_once<C: Debug + Sync>(cases: &[C], check: impl Fn(&C) -> Outcome + Sync) -> Outcome {
    const TOGETHER: usize = 5;
    for some in cases.chunks(TOGETHER) {
        thread::scope(|scope| -> Outcome {
            for case in some {
                // A thread's name is shown when it panics.
                let named = thread::Builder::new().name(format!("{case:?}"));
                named.spawn_scoped(scope, || check(case).unwrap())?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Runs the body of a test in a process that examines panes as if there were no `/proc`.
fn with_portable_probes(body: impl FnOnce() -> Outcome) -> Outcome {
    with_child(
        |child| passes(child.env("TMUXKIT_PROBES", "portable")),
        body,
    )
}

/// A pane that keeps 500 lines of history.
fn with_short_history() -> Outcome<(TestServer, Pane)> {
    let server = TestServer::new()?;
    server.session_options().set("history-limit", 500)?;
    let pane = server.new_session("s")?.pane;
    Ok((server, pane))
}

#[test]
fn output_that_fits_the_history_is_whole() -> Outcome {
    let (_server, pane) = with_short_history()?;
    // The history fills up in the second round, and tmux trims it from then on.
    for _ in 0..3 {
        let ran = pane.run("seq 0 399")?;
        assert_eq!(ran.output, numbers(0..400));
        assert!(!ran.truncated);
    }
    Ok(())
}

#[test]
fn output_that_overflows_the_history_or_clears_it_is_marked_as_truncated() -> Outcome {
    let (_server, pane) = with_short_history()?;
    let ran = pane.run("seq 0 4999")?;
    assert!(ran.truncated);
    assert!(numbers(0..5000).ends_with(ran.output.to_str().unwrap()));
    assert!(ran.output.lines().count() > 400);

    let ran = pane.run(r"echo lost; printf '\033[H\033[2J\033[3J'; echo kept")?;
    assert_eq!(ran.output, "kept\n");
    assert!(ran.truncated);
    Ok(())
}

#[test]
fn old_text_below_the_cursor_is_not_output() -> Outcome {
    let (_server, made) = session()?;
    made.pane.wait_for_shell(LONG)?;
    made.pane.send_line(r"printf '\n%0200d\033[3A\r' 0")?;
    assert_eq!(made.pane.run("echo ok")?.output, "ok\n");
    Ok(())
}

fn times_out_and_survives(name: &str) -> Outcome {
    skip_unless_installed!(name);
    let server = TestServer::new()?;
    let pane = shell(&server, name, "")?;
    pane.wait_for_shell(LONG)?;
    match pane.run(Run::new("echo so far; head -n 1").timeout(STARTED)) {
        Err(Error::WaitTimedOut { screen, .. }) => assert_eq!(screen, "so far\n"),
        other => panic!("expected WaitTimedOut, got {other:?}"),
    }
    assert_contains(fails!(pane.run("true"), PaneBusy), "head");

    pane.send_line("")?;
    pane.wait_for_shell(LONG)?;
    assert_eq!(pane.run("echo next")?.output, "next\n");
    // The command's file was removed at the timeout, and the shell must not have missed it.
    let shown = pane.capture_with(Capture::new().history().joined())?;
    assert!(!shown.contains("No such file"), "{shown:?}");
    Ok(())
}

#[test]
fn a_timeout_returns_the_output_so_far_and_sh_survives() -> Outcome {
    times_out_and_survives("sh")
}

#[test]
fn a_timeout_returns_the_output_so_far_and_fish_survives() -> Outcome {
    times_out_and_survives("fish")
}

#[test]
fn another_program_in_front_gets_no_input() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    fails!(made.pane.run("true"), PaneBusy);
    fails!(made.pane.wait_for_shell(SHORT), WaitTimedOut);
    assert_eq!(recorder.received()?, b"");
    Ok(())
}

#[test]
fn a_script_that_asks_a_question_is_not_taken_for_a_prompt() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    // The arithmetic keeps the echo of this line from matching the wait.
    pane.send_line(r#"sh -c 'printf "name$((1))? "; read name'"#)?;
    pane.wait_for_text("name1?", LONG)?;
    fails!(pane.run("true"), PaneBusy);
    pane.send_line("")?;
    pane.wait_for_shell(LONG)?;
    assert_eq!(pane.run("echo answered")?.output, "answered\n");
    Ok(())
}

#[test]
fn a_builtin_that_still_reads_after_a_timeout_is_not_taken_for_a_prompt() -> Outcome {
    // The shell itself is in front and waits for a line, just as it does at its prompt. Only the
    // FIFO that it holds shows that it is still inside the first run.
    let (_server, Created { pane, .. }) = session()?;
    pane.wait_for_shell(LONG)?;
    let asking = Run::new("printf 'age? '; read age").timeout(STARTED);
    fails!(pane.run(asking), WaitTimedOut);
    fails!(pane.run("true"), PaneBusy);
    Ok(())
}

#[test]
fn a_shell_that_starts_late_is_waited_for() -> Outcome {
    let server = TestServer::new()?;
    // That is longer than the second for which `run` puts up with any other program in front.
    let late = NewSession::new().shell("sleep 1.2; exec sh");
    let pane = server.new_session(late)?.pane;
    assert_eq!(pane.run("echo late")?.output, "late\n");
    Ok(())
}

#[test]
fn a_shell_needs_no_prompt() -> Outcome {
    let (_server, made) = session()?;
    assert_eq!(made.pane.run("PS1=; echo first")?.output, "first\n");
    assert_eq!(made.pane.run("echo promptless")?.output, "promptless\n");
    Ok(())
}

#[test]
fn a_shell_can_be_replaced_by_another() -> Outcome {
    skip_unless_installed!("bash");
    let (_server, made) = session()?;
    assert_eq!(made.pane.run("exec bash --norc")?.status, 0);
    assert_eq!(made.pane.run("echo ${BASH:+bash}")?.output, "bash\n");
    fails!(made.pane.run("exit"), PaneDead);
    Ok(())
}

#[test]
fn a_command_that_ends_the_shell_reports_a_dead_pane() -> Outcome {
    let (server, made) = session()?;
    let done = server.dir().join("done");
    let failed = made.pane.run(format!("touch {}; exit", quote(&done)));
    assert!(failed.as_ref().is_err_and(|error| !error.is_retryable()));
    fails!(failed, PaneDead);
    assert!(done.exists());
    Ok(())
}

#[test]
fn threads_take_turns_in_one_pane() -> Outcome {
    let (_server, made) = session()?;
    let pane = &made.pane;
    thread::scope(|scope| {
        for n in 0..6 {
            scope.spawn(move || {
                let ran = pane.run(format!("echo {n}")).unwrap();
                assert_eq!(ran.output, format!("{n}\n"));
            });
        }
    });
    Ok(())
}

/// The names of a shell's variables. They are asked for by typing, so that `run` has no part in it.
fn variables(server: &TestServer, pane: &Pane, file: &str) -> Outcome<Vec<String>> {
    let file = server.dir().join(file);
    pane.wait_for_shell(LONG)?;
    // Some shells set variables of their own after their first command.
    pane.send_line(format!("true; {{ set; echo end; }} >{}", quote(&file)))?;
    eventually!(fs::read(&file).is_ok_and(|listing| listing.ends_with(b"\nend\n")));
    let listing = fs::read(&file)?;
    Ok(String::from_utf8_lossy(&listing)
        .lines()
        .filter_map(|line| Some(line.split_once('=')?.0.to_owned()))
        .collect())
}

#[test]
fn no_variable_is_left_in_the_shell() -> Outcome {
    let (server, made) = session()?;
    let before = variables(&server, &made.pane, "before")?;
    assert!(before.contains(&"PS1".into()), "{before:?}");
    made.pane.run("true")?;
    assert_eq!(variables(&server, &made.pane, "after")?, before);
    Ok(())
}

#[test]
fn little_is_left_on_the_screen() -> Outcome {
    let (_server, made) = session()?;
    made.pane.run("echo one line")?;
    let screen = without_greeting(made.pane.capture_with(Capture::new().joined())?);
    assert!(screen.lines().count() <= 6, "{screen:?}");
    Ok(())
}

/// `run` keeps its files under `TMPDIR`, whose name here needs quoting.
fn leaves_no_file_buffer_or_option(name: &str) -> Outcome {
    skip_unless_installed!(name);
    let parent = |child: &mut std::process::Command| {
        let dir = tempfile::Builder::new().prefix("a spaced dir").tempdir()?;
        passes(child.env("TMPDIR", dir.path()))?;
        for entry in fs::read_dir(dir.path())? {
            // fish keeps a folder of its own there.
            let left = entry?.file_name();
            assert!(left.as_encoded_bytes().starts_with(b"fish"), "{left:?}");
        }
        Ok(())
    };
    let child = || {
        let server = TestServer::new()?;
        let pane = shell(&server, name, "")?;
        assert_eq!(pane.run("echo hi")?.output, "hi\n");
        assert!(server.buffers().list()?.is_empty());
        assert!(pane.options().all()?.is_empty());
        Ok(())
    };
    with_child(parent, child)
}

#[test]
fn no_file_buffer_or_option_is_left_by_sh() -> Outcome {
    leaves_no_file_buffer_or_option("sh")
}

#[test]
fn no_file_buffer_or_option_is_left_by_fish() -> Outcome {
    leaves_no_file_buffer_or_option("fish")
}

#[test]
fn no_helper_outlives_the_start_of_a_command_in_fish() -> Outcome {
    skip_unless_installed!("fish");
    let server = TestServer::new()?;
    let pane = shell(&server, "fish", "")?;
    for _ in 0..20 {
        pane.run("true")?;
    }
    let _job = pane.start("sleep 100")?;
    let is_ours = |it: &Process| format!("{:?}", it.argv).contains("/held");
    eventually!({
        let listed = pane.processes()?;
        listed.iter().any(|it| it.argv == ["sleep", "100"]) && !listed.iter().any(is_ours)
    });
    Ok(())
}

fn drops_half_typed_text_in_vi_mode(name: &str, startup: &str) -> Outcome {
    skip_unless_installed!(name);
    let server = TestServer::new()?;
    let pane = shell(&server, name, startup)?;
    // After Escape, `A` goes back to insert mode and `0` stays in command mode.
    for unfinished in ["", "echo >ran;\x1bA", "echo >ran;\x1b0", "\x1b0"] {
        pane.wait_for_shell(LONG)?;
        pane.send_text(unfinished)?;
        let ran = pane.run("test -e ran || echo clean")?;
        assert_eq!(ran.output, "clean\n", "{unfinished:?}");
    }
    Ok(())
}

#[test]
fn half_typed_text_is_never_run_in_the_vi_mode_of_bash() -> Outcome {
    drops_half_typed_text_in_vi_mode("bash", "set -o vi")
}

#[test]
fn half_typed_text_is_never_run_in_the_vi_mode_of_zsh() -> Outcome {
    // This prompt ends in a word, so it looks as though something had been typed at it.
    drops_half_typed_text_in_vi_mode("zsh", "bindkey -v; PS1='-> dir '")
}

#[test]
fn half_typed_text_is_never_run_in_the_vi_mode_of_fish() -> Outcome {
    drops_half_typed_text_in_vi_mode("fish", "fish_vi_key_bindings")
}
