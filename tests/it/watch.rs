//! Watching output, events and formats.

use std::io::Read;
use std::time::Duration;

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
    let bytes = (0..=255)
        .filter(|byte| *byte != 0x1b)
        .collect::<Vec<u8>>()
        .repeat(2000);
    std::fs::write(server.dir().join("bytes"), &bytes)?;
    for kept in [false, true] {
        let pane = on_cue(
            &made.session,
            &format!("cat {}/bytes; read go", quote(server.dir())),
        )?;
        pane.options().set("remain-on-exit", kept)?;
        let (mut first, mut second, dropped) = (
            pane.watch()?,
            server.pane(pane.id())?.watch()?,
            pane.watch()?,
        );
        drop(dropped);
        fails!(first.recv_timeout(SHORT), WaitTimedOut);
        pane.send_text("\n")?;
        let mut got = vec![0; bytes.len()];
        first.read_exact(&mut got)?;
        assert!(got == bytes);
        pane.send_text("\n")?;
        got.clear();
        second.read_to_end(&mut got)?;
        assert!(got == bytes);
        assert_eq!(
            (first.recv_timeout(LONG)?, first.recv_timeout(LONG)?),
            (None, None)
        );
    }
    assert!(server.clients()?.is_empty());
    Ok(())
}

#[test]
fn a_slow_reader_is_told_exactly_what_it_lost() -> Outcome {
    let (_server, made) = session()?;
    let pane = on_cue(&made.session, "yes | head -c 99997; printf end; exec cat")?;
    let (mut slow, mut quick) = (
        pane.watch_with(WatchOptions::new().buffer(1000))?,
        pane.watch()?,
    );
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
fn the_pane_is_restored_on_drop_and_when_the_watcher_is_killed() -> Outcome {
    if is_child() {
        let pane = builder()
            .socket_path(std::env::var("SOCKET")?)
            .build()?
            .pane("%0".parse()?)?;
        let _watches = (pane.watch()?, pane.session()?.events()?);
        return ready("");
    }
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane, "")?;
    for _ in 0..20 {
        drop(made.pane.watch()?);
        assert!(!is_piped(&made.pane)?);
    }
    kill_a_watcher(&server)?;
    eventually!(!is_piped(&made.pane)? && server.clients()?.is_empty());
    assert_eq!(recorder.received()?, b"");
    Ok(())
}

/// Has another process watch `%0`, and kills it.
pub fn kill_a_watcher(server: &Server) -> Outcome {
    let mut test = child("watch::the_pane_is_restored_on_drop_and_when_the_watcher_is_killed");
    let (mut watcher, _) = until_ready(test.env("SOCKET", server.socket_path()))?;
    watcher.kill()?;
    Ok(watcher.wait().map(drop)?)
}

#[test]
fn somebody_elses_pipe_is_never_disturbed() -> Outcome {
    let (server, made) = session()?;
    let log = server.dir().join("log");
    let mut displaced = made.pane.watch()?;
    server.cmd(command([
        "pipe-pane",
        "-t",
        "%0",
        &format!("cat >{}", quote(&log)),
    ]))?;
    assert!(
        displaced
            .read_to_end(&mut Vec::new())
            .unwrap_err()
            .to_string()
            .contains("replaced")
    );
    drop(displaced);

    assert_eq!(
        matches!(made.pane.watch(), Err(Error::Unsupported { .. })),
        !is_since(&server, "3.8")?
    );
    let through_control = made
        .pane
        .watch_with(WatchOptions::new().risk_control_client());
    made.pane.run(r"printf 'a\\b$c\001 done'")?;
    eventually!(std::fs::read_to_string(&log).is_ok_and(|log| log.contains("done")));
    if is_since(&server, "3.7")? {
        let mut watch = through_control?;
        assert!(Text::from(until(&mut watch, "done")?).contains("a\\b$c\x01 done"));
        assert!(server.clients()?.iter().any(ClientInfo::is_watcher));
        made.session.new_window("stays")?;
        made.link
            .move_to(&server.new_session("elsewhere")?.session, Position::Free)?;
        assert!(
            watch
                .read_to_end(&mut Vec::new())
                .unwrap_err()
                .to_string()
                .contains("moved")
        );
        drop(watch);
        eventually!(server.clients()?.is_empty());
    } else {
        fails!(through_control, Unsupported);
    }
    assert!(is_piped(&made.pane)?);
    Ok(())
}

#[test]
fn events_tell_each_change_and_end_with_the_session() -> Outcome {
    let (server, made) = session()?;
    let (mut events, stranger) = (made.session.events()?, reach(&server).build()?);
    let mut expect = |wanted: &str| {
        let mut upcoming = std::iter::from_fn(|| {
            events
                .recv_timeout(LONG)
                .unwrap_or_else(|error| panic!("{wanted}: {error}"))
        });
        assert!(
            upcoming.any(|event| format!("{event:?}").starts_with(wanted)),
            "{wanted}"
        );
    };
    // Nothing is read between these, and none is missed.
    let new = made.session.new_window("new")?;
    new.window.rename("renamed")?;
    new.link.select()?;
    let pane = new.pane.split(Split::new(Direction::Down).select())?;
    pane.copy_mode()?;
    new.window.kill()?;
    server.buffers().set("b", "x")?;
    server.buffers().delete("b")?;
    for wanted in [
        "WindowLinked { link: Winlink { session: Session($0), index: 1, window: Window(@1) }, name: \"new\"",
        "WindowRenamed { window: Window(@1), name: \"renamed\"",
        "ActiveWindowChanged",
        "PaneAdded { pane: Pane(%2)",
        "LayoutChanged { window: Window(@1)",
        "ActivePaneChanged { window: Window(@1), pane: Pane(%2)",
        "PaneModeChanged { pane: Pane(%2), mode: Some(\"copy-mode\")",
        "WindowUnlinked",
        "PaneRemoved",
        "BufferChanged { name: \"b\"",
        "BufferDeleted { name: \"b\"",
    ] {
        expect(wanted);
    }
    let other = stranger.new_session("other")?.session;
    expect("SessionCreated { session: Session($1), name: \"other\"");
    other.rename("another")?;
    expect("SessionRenamed");
    let (_outer, _, client) = attach(&other)?;
    expect("ClientAttached");
    client.detach()?;
    expect("ClientDetached");
    made.pane
        .respawn(Respawn::new().shell("true").keep_on_exit())?;
    made.pane.wait_for_exit(LONG)?;
    expect("PaneDied");
    stranger.session(made.session.id())?.kill()?;
    expect("SessionClosed { session: Session($0)");
    assert!(events.next().is_none());
    Ok(())
}

#[test]
fn watching_events_changes_nothing_and_ends_with_the_daemon() -> Outcome {
    let server = TestServer::new()?;
    let made = server.new_session(NewSession::named("s").size(133, 41).window_name("w"))?;
    made.session.environment().set("DISPLAY", "kept")?;
    let state = || {
        made.session
            .format("#{window_width}x#{window_height} #{window_id} #{pane_id} #{DISPLAY}")
    };
    let (before, mut events, mut output) = (state()?, made.session.events()?, made.pane.watch()?);
    fails!(events.recv_timeout(SHORT), WaitTimedOut);
    assert!(state()? == before && server.clients()?.iter().all(ClientInfo::is_watcher));
    signal(server.info()?.pid, rustix::process::Signal::KILL)?;
    assert!(matches!(
        events.collect::<Result<Vec<_>>>()?[..],
        [Event::SessionClosed { .. }]
    ));
    output.read_to_end(&mut Vec::new())?;
    Ok(())
}

#[test]
fn a_session_that_changes_window_as_it_ends_does_not_kill_the_daemon() -> Outcome {
    let (server, made) = session()?;
    let _watches = (made.session.events()?, made.pane.watch()?);
    server.new_session("doomed")?.session.new_window("second")?;
    server.group([
        command(["select-window", "-t", "doomed:1"]),
        command(["kill-session", "-t", "doomed"]),
    ])?;
    assert_eq!(server.sessions()?.len(), 1);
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
