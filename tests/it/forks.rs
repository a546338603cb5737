//! A child that inherits handles by `fork` harms neither the daemon nor its parent's connections.

use std::panic::{self, AssertUnwindSafe};
use std::{fs, process};

use rustix::process::{Pid, WaitOptions, waitpid};

use crate::fixture::*;

unsafe extern "C" {
    fn fork() -> i32;
    fn _exit(status: i32) -> !;
}

/// Forks, and has the child do `work` with its copy of `value`. The parent gets its own back.
fn in_a_fork<T>(value: T, work: impl FnOnce(T) -> Outcome) -> (T, Pid) {
    // SAFETY: the test has its process to itself, and the child never returns to the harness.
    match unsafe { fork() } {
        0 => {
            let passed = panic::catch_unwind(AssertUnwindSafe(|| work(value).unwrap())).is_ok();
            // SAFETY: it only ends the process.
            unsafe { _exit(i32::from(!passed)) }
        }
        child => (value, Pid::from_raw(child).unwrap()),
    }
}

#[track_caller]
fn assert_passes(child: Pid) -> Outcome {
    let (_, status) = waitpid(Some(child), WaitOptions::empty())?.ok_or("no status")?;
    assert_eq!(status.exit_status(), Some(0));
    Ok(())
}

/// Makes enough calls for a connection to be left standing, and checks that each gets its answer.
fn call_often(pane: &Pane) -> Outcome {
    for round in 0..50 {
        let word = format!("{}-{round}", process::id());
        assert_eq!(pane.format(&word)?, word);
    }
    Ok(())
}

fn by_socket(owner: &Server, pane: &Pane) -> Outcome<Pane> {
    let server = reach(owner).transport(Transport::Socket).build()?;
    Ok(server.pane(pane.id())?)
}

#[test]
fn both_sides_go_on_calling_or_the_child_only_drops_its_handles() -> Outcome {
    in_own_process(|| {
        let (owner, made) = session()?;
        let launched = reach(&owner).launcher(Launcher::exec(["env"]));
        let mut panes = vec![by_socket(&owner, &made.pane)?];
        if !is_far() {
            panes.push(launched.build()?.pane(made.pane.id())?);
        }
        for mut pane in panes {
            for goes_on in [true, false] {
                call_often(&pane)?;
                let child;
                (pane, child) = in_a_fork(pane, |pane| match goes_on {
                    true => call_often(&pane),
                    false => Ok(()),
                });
                call_often(&pane)?;
                assert_passes(child)?;
                assert_eq!(pane.run("echo on")?.output, "on\n");
            }
        }
        Ok(())
    })
}

#[test]
fn a_child_leaves_its_parents_watches_and_test_server_alone() -> Outcome {
    in_own_process(|| {
        let (server, made) = session()?;
        let all = (made.pane.watch()?, made.session.events()?, server);
        let ((mut watch, mut events, server), child) = in_a_fork(all, |(mut watch, ..)| {
            assert_contains(fails!(watch.recv_timeout(LONG), InvalidInput), "fork");
            Ok(())
        });
        assert_passes(child)?;
        made.pane.send_line("")?;
        assert!(watch.recv_timeout(LONG)?.is_some());
        server.buffers().set("news", "text")?;
        assert!(events.recv_timeout(LONG)?.is_some());
        Ok(())
    })
}

#[test]
fn a_child_that_drops_its_parents_stream_leaves_the_hooks() -> Outcome {
    in_own_process(|| {
        let (server, _) = session()?;
        let epoch = || server.format("#{tmuxkit_events_epoch}");
        let (events, before) = (server.events()?, epoch()?);
        let (events, child) = in_a_fork(events, |mut events| {
            assert_contains(fails!(events.recv_timeout(LONG), InvalidInput), "fork");
            Ok(())
        });
        assert_passes(child)?;
        assert!(!before.is_empty());
        assert_eq!(epoch()?, before);
        drop(events);
        assert_eq!(epoch()?, "");
        Ok(())
    })
}

#[test]
fn what_the_parent_closes_ends_though_a_child_has_a_copy() -> Outcome {
    skip_if_far!("it watches this machine's processes");
    in_own_process(|| {
        let (server, made) = session()?;
        let (daemon, done) = (server.info()?.pid, server.dir().join("done"));
        let (pane, watch) = (by_socket(&server, &made.pane)?, made.pane.watch()?);
        call_often(&pane)?;
        let (_, child) = in_a_fork((), |()| {
            eventually!(done.exists());
            Ok(())
        });
        drop(watch);
        eventually!(made.pane.format("#{pane_pipe}")? == "0");
        server.kill()?;
        eventually!(!is_running(daemon));
        fs::write(&done, "")?;
        assert_passes(child)
    })
}

#[test]
fn the_daemon_can_exit_once_the_child_of_a_parent_that_has_gone_makes_a_call() -> Outcome {
    skip_if_far!("it watches this machine's processes");
    in_own_process(|| {
        let (server, made) = session()?;
        let daemon = server.info()?.pid;
        let [called, done] = ["called", "done"].map(|name| server.dir().join(name));
        let (_, parent) = in_a_fork((), |()| {
            let pane = by_socket(&server, &made.pane)?;
            call_often(&pane)?;
            let (pane, _) = in_a_fork(pane, |pane| {
                pane.info()?;
                fs::write(&called, "")?;
                eventually!(done.exists() || !called.exists());
                Ok(())
            });
            std::mem::forget(pane);
            Ok(())
        });
        assert_passes(parent)?;
        eventually!(called.exists());
        server.kill()?;
        eventually!(!is_running(daemon));
        Ok(fs::write(done, "")?)
    })
}
