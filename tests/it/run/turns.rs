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

/// How many callers are in the pane's queue.
fn queued(pane: &Pane) -> Outcome<usize> {
    let ledger: Option<String> = pane.options().get("@tmuxkit-jobs")?;
    Ok(ledger.unwrap_or_default().matches("queued").count())
}

/// Has six callers come one after another, calls `free`, and asserts that they ran in that order.
fn are_served_in_order(pane: &Pane, free: impl FnOnce() -> Outcome) -> Outcome {
    thread::scope(|scope| -> Outcome {
        for n in 0..6 {
            scope.spawn(move || pane.run(patiently(format!("order=${{order}}{n}"))).unwrap());
            eventually!(queued(pane)? == n + 1);
        }
        free()
    })?;
    assert_eq!(pane.run("echo $order")?.output, "012345\n");
    Ok(())
}

#[test]
fn callers_behind_a_job_are_served_in_the_order_that_they_came() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    thread::scope(|scope| {
        scope.spawn(|| pane.run(patiently("read x")).unwrap());
        eventually!(pane.job()?.is_some());
        are_served_in_order(&pane, || Ok(pane.send_line("")?))
    })
}

#[test]
fn callers_of_a_shell_that_is_starting_are_served_in_the_order_that_they_came() -> Outcome {
    let server = TestServer::new()?;
    let gate = server.dir().join("gate");
    let hold = format!(
        "until [ -e {} ]; do sleep 0.05; done; exec sh",
        quote(&gate)
    );
    let pane = server.new_session(NewSession::new().shell(hold))?.pane;
    are_served_in_order(&pane, || Ok(fs::write(gate, "")?))
}

#[test]
fn a_slow_caller_gets_its_turn_beside_a_quick_one() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    skip_unless_installed!(SSHD);
    let (server, Created { pane, .. }) = session()?;
    let (sshd, cancel) = (Sshd::start("")?, Cancel::new());
    let far = reach(&server).launcher(sshd.launcher()).build()?;
    let slow = far.pane(pane.id())?;
    slow.run("true")?;
    sshd.set_round_trip(std::time::Duration::from_millis(150));
    thread::scope(|scope| {
        let quick = pane.with_cancel(&cancel);
        scope.spawn(move || {
            while quick.run(patiently("true")).is_ok() {
                // Both a pane that looks free and one that looks busy are then lost races.
                thread::sleep(SHORT);
            }
        });
        let ran = slow.run(patiently("echo mine"));
        cancel.cancel();
        assert_eq!(ran?.output, "mine\n");
        Ok(())
    })
}

/// Has a child call `run`, stops it once `is_due`, and has another caller use the pane. Returns
/// what the child then gets, which `stopped_caller` prints.
fn after_losing_its_turn(
    child: &mut process::Command,
    pane: &Pane,
    is_due: impl Fn() -> Outcome<bool>,
    free: impl FnOnce() -> Outcome,
) -> Outcome<String> {
    let child = aim(child, pane)?.stdout(process::Stdio::piped()).spawn()?;
    eventually!(is_due()?);
    pause(&child)?;
    let next = free().and_then(|()| Ok(pane.run(patiently("echo next"))?));
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), Sig::CONT)?;
    let said = String::from_utf8(child.wait_with_output()?.stdout)?;
    assert_eq!(next?.output, "next\n");
    Ok(said)
}

fn stopped_caller(command: &str) -> Outcome {
    let ran = aimed_at()?.run(Run::new(command).timeout(2 * LONG));
    println!(
        "{:?}",
        ran.map(|ran| (ran.status, ran.output, ran.truncated))
    );
    Ok(())
}

#[test]
fn a_stopped_caller_loses_its_turn_and_keeps_its_result() -> Outcome {
    skip_if_far!("stopping a caller does not stop its launcher");
    let parent = |child: &mut process::Command| {
        let (_server, Created { pane, .. }) = session()?;
        let is_due = || Ok(pane.capture()?.contains("mine"));
        let said = after_losing_its_turn(child, &pane, is_due, || Ok(pane.send_line("")?))?;
        assert_contains(said, r#"Ok((4, "mine\n\n", false))"#);
        Ok(())
    };
    with_child(parent, || stopped_caller("echo mine; read x; (exit 4)"))
}

#[test]
fn a_caller_that_is_stopped_in_the_queue_goes_to_its_back() -> Outcome {
    skip_if_far!("stopping a caller does not stop its launcher");
    let parent = |child: &mut process::Command| {
        let (_server, Created { pane, .. }) = session()?;
        thread::scope(|scope| {
            scope.spawn(|| pane.run(patiently("read x")).unwrap());
            eventually!(pane.job()?.is_some());
            let is_due = || Ok(queued(&pane)? == 1);
            let said = after_losing_its_turn(child, &pane, is_due, || Ok(pane.send_line("")?))?;
            assert_contains(said, r#"Ok((0, "mine\n", false))"#);
            Ok(())
        })
    };
    with_child(parent, || stopped_caller("echo mine"))
}

#[test]
fn a_caller_that_is_stopped_before_it_hands_over_has_its_command_called_off() -> Outcome {
    skip_if_far!("stopping a caller does not stop its launcher");
    skip_unless_installed!("zsh");
    let parent = |child: &mut process::Command| {
        let server = TestServer::new()?;
        let gate = server.dir().join("gate");
        let hold = format!("until [ -e {} ]; do sleep 0.02; done", quote(&gate));
        let pane = shell(
            &server,
            "zsh",
            &format!("preexec() {{ echo held; {hold} }}"),
        )?;
        let is_due = || Ok(pane.capture()?.contains("held"));
        let said = after_losing_its_turn(child, &pane, is_due, || Ok(fs::write(&gate, "")?))?;
        assert_contains(said, "PaneBusy");
        assert_eq!(pane.run("echo ${ran-never}")?.output, "never\n");
        Ok(())
    };
    with_child(parent, || stopped_caller("ran=yes"))
}
