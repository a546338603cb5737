//! Callers in several processes, some of which are killed.

use std::path::Path;
use std::{env, fs, process, thread};

use super::{at_once, shell};
use crate::fixture::*;

const SOCKET: &str = "TMUXKIT_TURNS_SOCKET";
const PANE: &str = "TMUXKIT_TURNS_PANE";

/// Tells a child which pane to use.
fn aim<'c>(child: &'c mut process::Command, pane: &Pane) -> Outcome<&'c mut process::Command> {
    let socket = pane.server().socket_path().to_owned();
    Ok(child
        .env(SOCKET, socket)
        .env(PANE, pane.token()?.to_string()))
}

/// In a child: the pane that it was told of.
fn aimed_at() -> Outcome<Pane> {
    let server = builder().socket_path(env::var(SOCKET)?).build()?;
    Ok(server.resume(&env::var(PANE)?.parse()?)?)
}

fn patiently(command: impl AsRef<std::ffi::OsStr>) -> Run {
    Run::new(command).timeout(LONG)
}

/// Whether any file under `dir` holds `text`.
fn is_in_a_file(dir: &Path, text: &str) -> bool {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).any(|path| {
        let holds = |bytes: Vec<u8>| Text::from(bytes).contains(text);
        is_in_a_file(&path, text) || (path.is_file() && fs::read(&path).is_ok_and(holds))
    })
}

#[test]
fn processes_take_turns_in_one_pane() -> Outcome {
    const TEST: &str = "run::turns::processes_take_turns_in_one_pane";
    let parent = |_: &mut process::Command| {
        let (_server, Created { pane, .. }) = session()?;
        at_once(&[(); 4], |()| passes(aim(&mut child_of(TEST), &pane)?))?;
        assert!(pane.options().all()?.is_empty());
        Ok(())
    };
    with_child(parent, || {
        let pane = aimed_at()?;
        for round in 0..10 {
            let word = format!("{}-{round}", process::id());
            let run = patiently(format!(
                "echo {word}; sleep 0.01; echo {word}; (exit {round})"
            ));
            let ran = pane.run(if round == 5 { run.assume_shell() } else { run })?;
            assert_eq!(ran.output, format!("{word}\n{word}\n"));
            assert_eq!(ran.status, round);
        }
        Ok(())
    })
}

#[test]
fn a_caller_that_never_pauses_lets_another_have_its_turn() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let cancel = Cancel::new();
    thread::scope(|scope| {
        let greedy = pane.with_cancel(&cancel);
        scope.spawn(move || while greedy.run(patiently("sleep 0.05")).is_ok() {});
        let turns = (0..5).map(|_| pane.run(patiently("echo mine")));
        let turns: tmuxkit::Result<Vec<_>> = turns.collect();
        cancel.cancel();
        assert!(turns?.iter().all(|ran| ran.output == "mine\n"));
        Ok(())
    })
}

#[test]
fn a_job_outlives_the_process_that_started_it() -> Outcome {
    let parent = |child: &mut process::Command| {
        let (server, Created { pane, .. }) = session()?;
        let temp = tempfile::tempdir()?;
        let (mut child, token) = until_ready(aim(child, &pane)?.env("TMPDIR", temp.path()))?;
        child.kill()?;
        child.wait()?;
        assert!(!is_in_a_file(temp.path(), "secret"));

        let job: Job = server.resume(&token.parse()?)?;
        assert_eq!(pane.job()?.as_ref(), Some(&job));
        pane.send_line("")?;
        let ran = job.wait(LONG)?;
        assert_eq!((ran.status, ran.output.to_str()), (6, Some("\nsecret\n")));
        assert_eq!(fs::read_dir(temp.path())?.count(), 0);
        Ok(())
    };
    with_child(parent, || {
        ready(
            aimed_at()?
                .start("read x; echo secret; (exit 6)")?
                .token()?,
        )
    })
}

#[test]
fn a_caller_that_is_killed_at_any_instant_leaves_no_lock_and_no_text() -> Outcome {
    skip_without_shells!();
    const TEST: &str =
        "run::turns::a_caller_that_is_killed_at_any_instant_leaves_no_lock_and_no_text";
    let parent = |_: &mut process::Command| {
        let server = TestServer::new()?;
        at_once(&["dash", "bash", "zsh", "fish"], |name| {
            let pane = shell(&server, name, "")?;
            let temp = tempfile::tempdir()?;
            for round in 0..8 {
                let mut child = child_of(TEST);
                let (mut child, _) =
                    until_ready(aim(&mut child, &pane)?.env("TMPDIR", temp.path()))?;
                // This picks the instant. The result must be the same for any.
                thread::sleep(std::time::Duration::from_micros(round * round * 700));
                child.kill()?;
                child.wait()?;
                assert!(!is_in_a_file(temp.path(), "secret"));
                pane.wait_for_shell(LONG)?;
                assert_eq!(pane.run(patiently("echo next"))?.output, "next\n");
            }
            Ok(())
        })
    };
    with_child(parent, || {
        let pane = aimed_at()?;
        thread::spawn(move || while pane.run("echo secret").is_ok() {});
        ready("")
    })
}

#[test]
fn a_shell_whose_caller_was_killed_after_typing_comes_back_to_its_prompt() -> Outcome {
    skip_unless_installed!("bash");
    let parent = |child: &mut process::Command| {
        let server = TestServer::new()?;
        let pane = shell(&server, "bash", "")?;
        // bash runs this trap once it has read our line, and before it does what that says.
        let gate = server.dir().join("gate");
        let hold = format!("until [ -e {} ]; do sleep 0.01; done", gate.display());
        pane.run(format!(
            "trap 'case $BASH_COMMAND in */run) {hold};; esac' DEBUG"
        ))?;
        let (mut child, _) = until_ready(aim(child, &pane)?)?;
        eventually!(pane.options().get::<String>("@tmuxkit-jobs")?.is_some());
        child.kill()?;
        child.wait()?;
        std::fs::write(gate, "")?;
        pane.wait_for_shell(LONG)?;
        // On another machine the command may have been on its way already.
        assert!(is_far() || !pane.capture()?.contains("ran 1"));
        assert_eq!(pane.run(patiently("echo next"))?.output, "next\n");
        Ok(())
    };
    with_child(parent, || {
        let pane = aimed_at()?;
        thread::spawn(move || pane.run("echo ran $((1))"));
        ready("")
    })
}

#[test]
fn a_caller_that_is_killed_in_the_queue_is_passed_over() -> Outcome {
    let parent = |child: &mut process::Command| {
        let (_server, Created { pane, .. }) = session()?;
        let is_queued = || -> Outcome<bool> {
            let ledger: Option<String> = pane.options().get("@tmuxkit-jobs")?;
            Ok(ledger.is_some_and(|ledger| ledger.contains("queued")))
        };
        thread::scope(|scope| -> Outcome {
            let first = scope.spawn(|| pane.run(patiently("read x")));
            eventually!(pane.job()?.is_some());
            let (mut child, _) = until_ready(aim(child, &pane)?)?;
            eventually!(is_queued()?);
            child.kill()?;
            child.wait()?;
            pane.send_line("")?;
            assert!(first.join().unwrap()?.success());
            Ok(())
        })?;
        assert_eq!(pane.run("echo ${ran-never}")?.output, "never\n");
        assert!(!is_queued()?);
        Ok(())
    };
    with_child(parent, || {
        let pane = aimed_at()?;
        thread::spawn(move || pane.run(patiently("ran=yes")));
        ready("")
    })
}
