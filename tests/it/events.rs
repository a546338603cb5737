//! A session's events.

use std::io::Read;

use crate::fixture::*;

/// Reads on to the next event whose `Debug` form starts with `wanted`.
#[track_caller]
fn expect(events: &mut Events, wanted: &str) {
    loop {
        match events.recv_timeout(LONG) {
            Ok(Some(event)) if format!("{event:?}").starts_with(wanted) => return,
            Ok(Some(_)) => {}
            other => panic!("expected {wanted}, got {other:?}"),
        }
    }
}

#[test]
fn our_own_changes_are_all_told_in_order() -> Outcome {
    let (server, made) = session()?;
    let mut events = made.session.events()?;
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
        "WindowLinked { link: Winlink { session: Session($0), index: 1, window: Window(@1) }, \
         name: \"new\"",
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
        expect(&mut events, wanted);
    }
    Ok(())
}

#[test]
fn other_peoples_sessions_and_clients_are_told() -> Outcome {
    let (server, made) = session()?;
    let mut events = made.session.events()?;
    let stranger = reach(&server).build()?;
    let other = stranger.new_session("other")?.session;
    let created = "SessionCreated { session: Session($1), name: \"other\"";
    expect(&mut events, created);
    other.rename("another")?;
    expect(&mut events, "SessionRenamed");
    let terminal = attach(&other)?;
    expect(&mut events, "ClientAttached");
    terminal.client.detach()?;
    expect(&mut events, "ClientDetached");
    Ok(())
}

#[test]
fn the_death_of_a_kept_pane_is_told() -> Outcome {
    let (_server, made) = session()?;
    let mut events = made.session.events()?;
    let options = Respawn::new().shell("true").keep_on_exit();
    made.pane.respawn(options)?;
    made.pane.wait_for_exit(LONG)?;
    expect(&mut events, "PaneDied { pane: Pane(%0)");
    Ok(())
}

#[test]
fn events_end_with_the_session() -> Outcome {
    let (server, made) = session()?;
    server.new_session("stays")?;
    let mut events = made.session.events()?;
    let stranger = reach(&server).build()?;
    stranger.session(made.session.id())?.kill()?;
    expect(&mut events, "SessionClosed { session: Session($0)");
    assert!(events.next().is_none());
    Ok(())
}

/// A session that causes no events by itself. tmux would rename a window that had no name.
fn still_session() -> Outcome<(TestServer, Created)> {
    let server = TestServer::new()?;
    let made = server.new_session(NewSession::named("s").size(133, 41).window_name("w"))?;
    Ok((server, made))
}

#[test]
fn watching_changes_nothing() -> Outcome {
    let (server, made) = still_session()?;
    // An ordinary client would change the size and this variable as it attached.
    made.session.environment().set("DISPLAY", "kept")?;
    let state = "#{window_width}x#{window_height} #{window_id} #{pane_id} #{DISPLAY}";
    let before = made.session.format(state)?;
    let mut events = made.session.events()?;
    let _output = made.pane.watch()?;
    fails!(events.recv_timeout(SHORT), WaitTimedOut);
    assert_eq!(made.session.format(state)?, before);

    let clients = server.clients()?;
    if is_since(&server, "3.8")? {
        assert!(clients.one()?.is_watcher());
    } else {
        assert!(clients.is_empty(), "{clients:?}");
    }
    Ok(())
}

#[test]
fn events_and_output_end_with_the_daemon() -> Outcome {
    let (server, made) = still_session()?;
    let events = made.session.events()?;
    let mut output = made.pane.watch()?;
    signal(server.info()?.pid, Signal::KILL)?;
    let told = events.collect::<Result<Vec<_>>>()?;
    assert!(
        matches!(told[..], [Event::SessionClosed { .. }]),
        "{told:?}"
    );
    output.read_to_end(&mut Vec::new())?;
    Ok(())
}

#[test]
fn a_session_that_changes_window_as_it_ends_does_not_kill_the_daemon() -> Outcome {
    let (server, made) = session()?;
    let _events = made.session.events()?;
    let _output = made.pane.watch()?;
    server.new_session("doomed")?.session.new_window("second")?;
    server.group([
        command(["select-window", "-t", "doomed:1"]),
        command(["kill-session", "-t", "doomed"]),
    ])?;
    assert_eq!(server.sessions()?.len(), 1);
    Ok(())
}
