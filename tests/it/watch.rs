//! Watching a pane's output, and formats.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, process};

use crate::fixture::*;

/// A pane that runs `program` on a raw terminal once it is sent a line.
fn on_cue(session: &Session, program: &str) -> Outcome<Pane> {
    let pane = session
        .new_window(NewWindow::new().shell(format!(
            "stty raw -echo; printf waiting; read go; {program}"
        )))?
        .pane;
    pane.wait_for_text("waiting", LONG)?;
    Ok(pane)
}

/// Reads until `end` has come, and returns all that was read.
fn until(watch: &mut PaneWatch, end: &str) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    while !Text::from(&bytes[..]).contains(end) {
        bytes.extend(watch.recv_timeout(LONG)?.ok_or("the watch ended")?);
    }
    Ok(bytes)
}

fn is_piped(pane: &Pane) -> Outcome<bool> {
    Ok(pane.format("#{pane_pipe}")? == "1")
}

#[test]
fn every_watch_gets_the_exact_bytes_until_the_pane_ends() -> Outcome {
    let (server, made) = session()?;
    // An escape sequence could make tmux send an answer, which would be taken for the cue.
    let bytes = (0..=255)
        .filter(|byte| *byte != 0x1b)
        .collect::<Vec<u8>>()
        .repeat(2000);
    fs::write(server.dir().join("bytes"), &bytes)?;
    for kept in [false, true] {
        let pane = on_cue(
            &made.session,
            &format!("cat {}/bytes; read go", quote(server.dir())),
        )?;
        pane.options().set("remain-on-exit", kept)?;
        let mut first = pane.watch()?;
        let mut second = server.pane(pane.id())?.watch()?;
        // All three share the pane's one pipe, which must stay open for the other two.
        drop(pane.watch()?);
        fails!(first.recv_timeout(SHORT), WaitTimedOut);
        pane.send_text("\n")?;
        let mut got = vec![0; bytes.len()];
        first.read_exact(&mut got)?;
        assert!(got == bytes);
        pane.send_text("\n")?;
        got.clear();
        second.read_to_end(&mut got)?;
        assert!(got == bytes);
        // The end is told as often as it is asked for.
        assert_eq!(first.recv_timeout(LONG)?, None);
        assert_eq!(first.recv_timeout(LONG)?, None);
    }
    assert!(server.clients()?.is_empty());
    Ok(())
}

#[test]
fn servers_that_were_built_apart_share_a_panes_pipe() -> Outcome {
    let (server, made) = session()?;
    let pane = on_cue(&made.session, "printf one; read go; printf two; exec cat")?;
    let mut first = pane.watch()?;
    let mut second = reach(&server).build()?.pane(pane.id())?.watch()?;
    pane.send_text("\n")?;
    assert_eq!(until(&mut first, "one")?, b"one");
    drop(first);
    pane.send_text("\n")?;
    assert_eq!(until(&mut second, "two")?, b"onetwo");
    drop(second);
    assert!(!is_piped(&pane)?);
    Ok(())
}

#[test]
fn a_watch_outlives_the_cancel_of_the_call_that_opened_its_pipe() -> Outcome {
    let (_server, made) = session()?;
    let pane = on_cue(&made.session, "exit")?;
    pane.options().set("remain-on-exit", true)?;
    let cancel = Cancel::new();
    let mut first = pane.with_cancel(&cancel).watch()?;
    let mut second = pane.watch()?;
    cancel.cancel();
    fails!(first.recv_timeout(LONG), Cancelled);
    // The pipe of a kept pane stays open, so only a question to tmux can end the watch.
    pane.send_text("\n")?;
    assert_eq!(second.recv_timeout(LONG)?, None);
    Ok(())
}

#[test]
fn a_slow_reader_is_told_exactly_what_it_lost() -> Outcome {
    let (_server, made) = session()?;
    let pane = on_cue(&made.session, "yes | head -c 99997; printf end; exec cat")?;
    let mut slow = pane.watch_with(WatchOptions::new().buffer(1000))?;
    let mut quick = pane.watch()?;
    pane.send_text("\n")?;
    let all = until(&mut quick, "end")?;
    assert!(matches!(
        slow.recv_timeout(LONG),
        Err(Error::Gap { lost: 99_000, .. })
    ));
    assert_eq!(until(&mut slow, "end")?, all[99_000..]);
    Ok(())
}

#[test]
fn the_pane_is_restored_on_drop() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    for _ in 0..20 {
        let watch = made.pane.watch()?;
        assert!(is_piped(&made.pane)?);
        drop(watch);
        assert!(!is_piped(&made.pane)?);
    }
    assert_eq!(recorder.received()?, b"");
    Ok(())
}

#[test]
fn the_pane_is_restored_when_the_watcher_is_killed() -> Outcome {
    let parent = |_: &mut process::Command| {
        let (server, made) = session()?;
        let recorder = Recorder::new(&server, &made.pane)?;
        kill_a_watcher(&server)?;
        eventually!(!is_piped(&made.pane)? && server.clients()?.is_empty());
        assert_eq!(recorder.received()?, b"");
        Ok(())
    };
    let child = || {
        let server = builder().socket_path(env::var("SOCKET")?).build()?;
        let pane = server.pane("%0".parse()?)?;
        let _output = pane.watch()?;
        let _events = pane.session()?.events()?;
        assert!(is_piped(&pane)?);
        ready("")
    };
    with_child(parent, child)
}

/// Has the child half of the test above watch `%0`, and kills it. The soak does this too.
pub fn kill_a_watcher(server: &Server) -> Outcome {
    let mut child = child_of("watch::the_pane_is_restored_when_the_watcher_is_killed");
    let (mut watcher, _) = until_ready(child.env("SOCKET", server.socket_path()))?;
    watcher.kill()?;
    watcher.wait()?;
    Ok(())
}

/// Pipes `%0` to a file, as somebody else might. Returns the file's path.
fn pipe_to_a_log(server: &TestServer) -> Outcome<PathBuf> {
    let log = server.dir().join("log");
    let copy = format!("cat >{}", quote(&log));
    server.cmd(command(["pipe-pane", "-t", "%0", &copy]))?;
    Ok(log)
}

/// Has the pane print some awkward bytes and `done`, and waits for that to reach the log.
fn print_to_the_log(pane: &Pane, log: &Path) -> Outcome {
    pane.run(r"printf 'a\\b$c\001 done'")?;
    eventually!(fs::read_to_string(log).is_ok_and(|log| log.contains("done")));
    Ok(())
}

#[test]
fn a_watch_ends_when_somebody_takes_the_pipe_and_leaves_theirs_open() -> Outcome {
    let (server, made) = session()?;
    let mut displaced = made.pane.watch()?;
    let log = pipe_to_a_log(&server)?;
    let error = displaced.read_to_end(&mut Vec::new()).unwrap_err();
    assert_contains(error.to_string(), "replaced");
    drop(displaced);
    print_to_the_log(&made.pane, &log)?;
    assert!(is_piped(&made.pane)?);
    Ok(())
}

#[test]
fn watching_a_pane_with_somebody_elses_pipe_needs_3_8() -> Outcome {
    skip_if_far!("no control client can be used");
    let (server, made) = session()?;
    let log = pipe_to_a_log(&server)?;
    let watched = made.pane.watch();
    if is_since(&server, "3.8")? {
        watched?;
    } else {
        fails!(watched, Unsupported);
    }
    print_to_the_log(&made.pane, &log)?;
    assert!(is_piped(&made.pane)?);
    Ok(())
}

#[test]
fn a_control_client_can_be_risked_beside_somebody_elses_pipe_from_3_7() -> Outcome {
    skip_if_far!("no control client can be used");
    let (server, made) = session()?;
    let log = pipe_to_a_log(&server)?;
    let risky = WatchOptions::new().risk_control_client();
    let watched = made.pane.watch_with(risky);
    print_to_the_log(&made.pane, &log)?;
    if is_since(&server, "3.7")? {
        let mut watch = watched?;
        assert_contains(until(&mut watch, "done")?, "a\\b$c\x01 done");
        assert!(server.clients()?.iter().any(ClientInfo::is_watcher));

        // A control client hears only of the panes in the session that it is attached to.
        made.session.new_window("stays")?;
        let elsewhere = server.new_session("elsewhere")?.session;
        made.link.move_to(&elsewhere, Position::Free)?;
        let error = watch.read_to_end(&mut Vec::new()).unwrap_err();
        assert_contains(error.to_string(), "moved");
        drop(watch);
        eventually!(server.clients()?.is_empty());
    } else {
        fails!(watched, Unsupported);
    }
    assert!(is_piped(&made.pane)?);
    Ok(())
}

#[test]
fn a_format_is_reported_at_first_and_on_each_change() -> Outcome {
    let (_server, made) = session()?;
    made.pane.set_title("one")?;
    let mut titles = made
        .pane
        .watch_format("#{pane_title}", Duration::from_millis(5))?;
    assert_eq!(titles.recv_timeout(Duration::ZERO)?, Some("one".into()));
    fails!(titles.recv_timeout(SHORT), WaitTimedOut);
    made.pane.set_title("two")?;
    assert_eq!(titles.recv_timeout(LONG)?, Some("two".into()));
    made.pane.kill()?;
    assert!(titles.next().is_none());
    fails!(made.window.watch_format("x", Duration::ZERO), InvalidInput);
    Ok(())
}

/// Whether `poll` finds the descriptor readable within `timeout`.
fn is_readable(source: &impl std::os::fd::AsFd, timeout: std::time::Duration) -> Outcome<bool> {
    use rustix::event::{PollFd, PollFlags, poll};
    let mut fds = [PollFd::new(source, PollFlags::IN)];
    let timeout = timeout.try_into()?;
    // Another test has a handler for SIGCHLD, which interrupts `poll`.
    Ok(rustix::io::retry_on_intr(|| poll(&mut fds, Some(&timeout)))? == 1)
}

#[test]
fn a_watchs_descriptor_is_readable_just_while_there_is_something_to_take() -> Outcome {
    use std::task::Poll;
    let (_server, made) = session()?;
    let pane = made
        .session
        .new_window(NewWindow::new().argv(["cat"]))?
        .pane;
    let mut watch = pane.watch()?;
    assert!(!is_readable(&watch, SHORT)?);
    assert_eq!(watch.try_recv()?, Poll::Pending);

    pane.send_text("x")?;
    assert!(is_readable(&watch, LONG)?);
    assert_eq!(watch.try_recv()?, Poll::Ready(Some(b"x".to_vec())));
    assert!(!is_readable(&watch, SHORT)?);

    let mut events = made.session.events()?;
    pane.kill()?;
    assert!(is_readable(&watch, LONG)?);
    assert_eq!(watch.try_recv()?, Poll::Ready(None));
    assert!(is_readable(&events, LONG)?);
    assert!(matches!(events.try_recv()?, Poll::Ready(Some(_))));
    Ok(())
}

#[test]
fn plain_lines_come_whole_and_without_escapes() -> Outcome {
    let server = TestServer::new()?;
    let program = r"stty -echo; printf '\033[1mfir'; read _; printf 'st\033[m\n\303\251 last'";
    let program = NewSession::new().shell(program).held().drain_on_exit();
    let pane = server.new_session(program)?.pane;
    let mut lines = pane.watch()?.plain_lines();
    pane.release()?;
    pane.wait_for_text("fir", LONG)?;
    fails!(lines.recv_timeout(SHORT), WaitTimedOut);
    pane.send_line("")?;
    assert_eq!(lines.collect::<Result<Vec<_>>>()?, ["first", "é last"]);
    Ok(())
}
