//! What is not a prompt gets no byte. Each case is judged by what the program in front received.

use std::fs;
use std::time::Duration;

use super::{STARTED, at_once, shell, with_portable_probes};
use crate::fixture::*;

/// Longer than a line must stand still before `run` takes it for a prompt.
const TEMPTED: Duration = Duration::from_millis(700);

/// A shell, and a command that prints `ask1`, reads, and writes what it read to `got`. The command
/// makes the `1` by arithmetic, so that its own echo is not taken for the question.
type Asker = (&'static str, &'static str);

const PIPELINE: &str =
    r#"echo y | sh -c 'printf "ask$((1)) $ "; read x </dev/tty; echo "$x" >got'"#;

const ASKERS: &[Asker] = &[
    ("sh", PIPELINE),
    ("bash", PIPELINE),
    ("zsh", PIPELINE),
    ("fish", PIPELINE),
    ("dash", r#"printf "ask$((1))? > "; read x; echo "$x" >got"#),
    ("dash", r#"echo "ask$((1))"; read x; echo "$x" >got"#),
    (
        "dash",
        r#"echo "$(printf "ask$((1)) $ " >&2; head -n 1)" >got"#,
    ),
    ("bash", r#"read -p "ask$((1)) $ " x; echo "$x" >got"#),
    ("bash", r#"read -n1 -p "ask$((1)) $ " x; echo "$x" >got"#),
    ("bash", r#"read -sn1 -p "ask$((1)) $ " x; echo "$x" >got"#),
    ("bash", r#"read -e -p "ask$((1))? > " x; echo "$x" >got"#),
    (
        "bash",
        r#"x=$(read -e -p "ask$((1)) $ " x; echo "$x"); echo "$x" >got"#,
    ),
    ("zsh", r#"read -k1 "x?ask$((1)) $ "; echo "$x" >got"#),
    ("zsh", r#"read -sk1 "x?ask$((1)) $ "; echo "$x" >got"#),
    ("fish", r#"read -P ask(math 1)"? > " x; echo "$x" >got"#),
];

/// Asserts that neither call takes the question for a prompt, and that it can still be answered.
fn stays_open(pane: &Pane) -> Outcome {
    pane.wait_for_text("ask1", LONG)?;
    fails!(pane.run(Run::new("true").timeout(TEMPTED)), PaneBusy);
    fails!(pane.wait_for_shell(SHORT), WaitTimedOut);
    pane.send_line("y")?;
    pane.wait_for_shell(LONG)?;
    assert_eq!(pane.run("cat got")?.output, "y\n");
    Ok(())
}

fn typed_questions_stay_open() -> Outcome {
    let server = TestServer::new()?;
    at_once(ASKERS, |(name, asker)| {
        let pane = shell(&server, name, "")?;
        pane.wait_for_shell(LONG)?;
        pane.send_line(asker)?;
        stays_open(&pane)
    })
}

#[test]
fn a_question_gets_no_byte() -> Outcome {
    skip_without_shells!();
    typed_questions_stay_open()
}

#[test]
fn a_question_gets_no_byte_without_proc() -> Outcome {
    skip_without_a_full_ps!();
    skip_without_shells!();
    with_portable_probes(typed_questions_stay_open)
}

#[test]
fn a_question_in_a_start_up_file_gets_no_byte() -> Outcome {
    skip_without_shells!();
    let server = TestServer::new()?;
    let askers = [
        ("dash", "printf 'ask1? > '; read x\necho $x >got\n"),
        ("bash", "read -n1 -p 'ask1? > ' x\necho $x >got\n"),
        ("zsh", "read -k1 'x?ask1? > '\necho $x >got\n"),
        ("fish", "read -P 'ask1? > ' x\necho $x >got\n"),
    ];
    at_once(&askers, |(name, startup)| {
        stays_open(&shell(&server, name, startup)?)
    })
}

#[test]
fn a_pager_at_the_end_of_a_pipeline_gets_no_key() -> Outcome {
    skip_unless_installed!("less");
    let server = TestServer::new()?;
    let pane = shell(&server, "sh", "")?;
    pane.wait_for_shell(LONG)?;
    pane.send_line("seq 200 | LESS= less -Pspaging$((1))")?;
    let before = pane.wait_for_text("paging1", LONG)?.screen;
    fails!(pane.run(Run::new("true").timeout(TEMPTED)), PaneBusy);
    fails!(pane.wait_for_shell(SHORT), WaitTimedOut);
    assert_eq!(pane.capture()?, before);
    Ok(())
}

#[test]
fn a_read_that_outlasts_its_run_gets_no_byte_without_proc() -> Outcome {
    skip_without_a_full_ps!();
    with_portable_probes(|| {
        let server = TestServer::new()?;
        let pane = shell(&server, "sh", "")?;
        pane.wait_for_shell(LONG)?;
        let asking = Run::new("printf 'ask1 $ '; read x; echo $x >got");
        fails!(pane.run(asking.timeout(STARTED)), WaitTimedOut);

        let entry: String = pane.options().get("@tmuxkit-jobs")?.ok_or("no entry")?;
        let folder = entry.split(':').nth(3).ok_or("no folder")?;
        let folder = &(far_root() + folder);
        for file in fs::read_dir(folder)? {
            let file = file?.path();
            assert!(!file.is_file() || !fs::read_to_string(&file)?.contains("ask1"));
        }
        stays_open(&pane)?;
        eventually!(!fs::exists(folder)?);
        assert!(pane.options().all()?.is_empty());
        Ok(())
    })
}

#[test]
fn a_folder_that_no_run_made_is_never_cleared_away() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let folder = server.dir().join("tmuxkit-job1-precious");
    fs::create_dir(&folder)?;
    let entry = format!("000000000001;1:caller:queued:{}", folder.display());
    pane.options().set("@tmuxkit-jobs", entry.as_str())?;
    assert_eq!(pane.run("echo ok")?.output, "ok\n");
    assert!(folder.is_dir());
    Ok(())
}

#[test]
fn nothing_is_typed_when_no_probe_answers() -> Outcome {
    skip_if_far!("it breaks this machine's probes");
    with_fake_probe("ps", "exit 1", |_| {
        let (_server, Created { pane, .. }) = session()?;
        pane.wait_for_text("$", LONG)?;
        let refused = fails!(pane.run(Run::new("true").timeout(TEMPTED)), PaneBusy);
        assert_contains(refused, "cannot be examined");
        assert_eq!(without_greeting(pane.capture()?), "$\n");
        Ok(())
    })
}

#[test]
fn a_program_that_takes_every_key_is_refused_with_a_way_round() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::after(&server, &made.pane, "printf '$ '")?;
    assert_contains(fails!(made.pane.run("true"), PaneBusy), "`send_line`");
    assert_eq!(recorder.received()?, b"");
    Ok(())
}

#[test]
fn a_shell_of_another_language_is_refused_with_the_way_that_works() -> Outcome {
    skip_unless_installed!("tcsh");
    let server = TestServer::new()?;
    let pane = shell(&server, "tcsh", "")?;
    let said = fails!(pane.run("true"), PaneBusy);
    assert!(
        said.contains("`send_line`") && !said.contains("assume_shell"),
        "{said}"
    );
    Ok(())
}

#[test]
fn a_pane_in_a_mode_gets_the_error_that_input_would() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    pane.wait_for_shell(LONG)?;
    pane.copy_mode()?;
    let refused = fails!(pane.send_text("x"), PaneBusy);
    assert_eq!(fails!(pane.run("true"), PaneBusy), refused);
    assert_eq!(fails!(pane.wait_for_shell(LONG), PaneBusy), refused);
    pane.leave_mode()?;
    assert_eq!(without_greeting(pane.capture()?), "$\n");
    Ok(())
}

#[test]
fn another_users_shell_is_refused_and_the_error_says_so() -> Outcome {
    let is_root = rustix::process::geteuid().is_root();
    skip_unless!(IS_LINUX && is_root, "only root can become another user");
    skip_unless_installed!("setpriv");
    let (_server, Created { pane, .. }) = session()?;
    pane.wait_for_shell(LONG)?;
    pane.send_line("PS1=other$((1))'$ ' setpriv --reuid 65534 --regid 65534 --clear-groups sh")?;
    pane.wait_for_text("other1$", LONG)?;
    let before = pane.capture()?;
    assert_contains(fails!(pane.run("true"), PaneBusy), "another user");
    assert_eq!(pane.capture()?, before);
    Ok(())
}
