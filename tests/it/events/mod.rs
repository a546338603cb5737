//! A session's events. Those of a whole server are in the files beside this one.

mod hooks;
mod random;
mod server;

use std::collections::BTreeSet;
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::fixture::*;

/// How many unread events a stream keeps.
const KEPT: usize = 10_000;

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
    let person = server.attach(&other)?;
    expect(&mut events, "ClientAttached");
    person.client().detach()?;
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
    signal(server.info()?.pid, Sig::KILL)?;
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

/// `count` buffer names that start with `prefix`.
fn names(prefix: &str, count: usize) -> BTreeSet<String> {
    (0..count).map(|n| format!("{prefix}{n}")).collect()
}

/// Makes these buffers in one invocation. An event for each is queued by the time that it returns,
/// because a change made through the watched `Server` is followed by a reading.
fn make_buffers(server: &TestServer, names: &BTreeSet<String>) -> Outcome {
    let lines: Vec<_> = names
        .iter()
        .map(|name| format!("set-buffer -b {name} x\n"))
        .collect();
    let file = server.dir().join("buffers.conf");
    fs::write(&file, lines.concat())?;
    Ok(server.source_file(file)?)
}

/// Reads `count` events, which must all tell of changed buffers, and returns the buffers' names.
/// The order of the events from one reading is not promised.
fn changed_buffers(events: &mut Events, count: usize) -> BTreeSet<String> {
    let name = |_| match events.recv_timeout(LONG) {
        Ok(Some(Event::BufferChanged { name, .. })) => name.to_string(),
        other => panic!("expected BufferChanged, got {other:?}"),
    };
    (0..count).map(name).collect()
}

/// Reads a gap, and returns how many events it says were lost.
#[track_caller]
fn gap(events: &mut Events) -> u64 {
    match events.recv_timeout(LONG) {
        Err(Error::Gap { lost, unit, .. }) => {
            assert_eq!(unit, "events");
            lost
        }
        other => panic!("expected Gap, got {other:?}"),
    }
}

#[test]
fn a_slow_reader_is_told_how_many_events_it_lost_and_where() -> Outcome {
    let (server, made) = still_session()?;
    let mut events = made.session.events()?;

    // The reader takes one event and then falls behind, with 7 and then 30 unread.
    server.buffers().set("read", "x")?;
    make_buffers(&server, &names("lost", 7))?;
    assert_eq!(changed_buffers(&mut events, 1), ["read".into()].into());
    make_buffers(&server, &names("also-lost", 30))?;
    // One more event and then these fill the queue, and push out exactly those 37.
    server.buffers().set("oldest-kept", "x")?;
    let kept = names("kept", KEPT - 1);
    make_buffers(&server, &kept)?;

    assert_eq!(gap(&mut events), 37);
    let first = changed_buffers(&mut events, 1);
    assert_eq!(first, ["oldest-kept".into()].into());
    // `assert_eq!` would print all of both.
    assert!(changed_buffers(&mut events, KEPT - 1) == kept);

    // The gap is told once, and the stream goes on to its usual end.
    made.window.rename("after")?;
    let next = events.recv_timeout(LONG)?;
    assert!(
        matches!(&next, Some(Event::WindowRenamed { name, .. }) if name == "after"),
        "{next:?}"
    );
    made.session.kill()?;
    let rest = events.collect::<Result<Vec<_>>>()?;
    assert!(
        matches!(rest[..], [Event::SessionClosed { .. }]),
        "{rest:?}"
    );
    Ok(())
}

#[test]
fn one_change_with_more_events_than_are_kept_loses_just_the_excess() -> Outcome {
    let (server, made) = still_session()?;
    let mut events = made.session.events()?;
    let all = names("b", KEPT + 1);
    make_buffers(&server, &all)?;

    assert_eq!(gap(&mut events), 1);
    let told = changed_buffers(&mut events, KEPT);
    assert_eq!(told.len(), KEPT);
    assert!(told.is_subset(&all));
    fails!(events.recv_timeout(SHORT), WaitTimedOut);
    Ok(())
}

#[test]
fn every_mode_change_by_a_copy_action_is_told() -> Outcome {
    let (_server, made) = still_session()?;
    let events = made.session.events()?;
    for _ in 0..10 {
        made.pane.copy_mode()?;
        made.pane.copy_action(CopyAction::CopySelectionAndLeave)?;
    }
    made.session.kill()?;
    let mut modes = Vec::new();
    for event in events {
        if let Event::PaneModeChanged { mode, .. } = event? {
            modes.push(mode.is_some());
        }
    }
    assert_eq!(modes, [true, false].repeat(10));
    Ok(())
}

/// Asserts that each kind of watch ends with an error, if its daemon lives on without its socket.
/// `then` runs once the socket has gone.
fn no_watch_ends_cleanly(then: impl FnOnce(&Server) -> Outcome) -> Outcome {
    let (server, made) = still_session()?;
    let mut events = made.session.events()?;
    let mut output = made.pane.watch()?;
    let mut name = made.session.watch_format("#{session_name}", SHORT)?;
    assert_eq!(name.recv_timeout(LONG)?, Some("s".into()));

    let moved = server.dir().join("moved");
    fs::rename(server.socket_path(), &moved)?;
    then(&server)?;
    let same_daemon = builder().socket_path(&moved).build()?;
    same_daemon.cmd(command(["pipe-pane", "-t", "%0"]))?;

    let value = name.recv_timeout(LONG);
    let event = events.recv_timeout(LONG);
    let printed = output.read_to_end(&mut Vec::new());
    same_daemon.kill()?;
    assert_contains(fails!(value, Io), "still running");
    assert_contains(fails!(event, Io), "still running");
    assert_contains(printed.unwrap_err().to_string(), "still running");
    Ok(())
}

#[test]
fn a_socket_that_is_removed_is_not_the_end_of_a_watch() -> Outcome {
    skip_if_far!("it uses the socket's file itself");
    no_watch_ends_cleanly(|_| Ok(()))
}

#[test]
fn a_socket_that_another_daemon_takes_is_not_the_end_of_a_watch() -> Outcome {
    skip_if_far!("it uses the socket's file itself");
    no_watch_ends_cleanly(|server| Ok(server.start()?))
}

#[test]
fn watches_end_with_a_daemon_that_a_client_keeps_from_exiting() -> Outcome {
    skip_if_far!("it uses the socket's file itself");
    let (server, made) = still_session()?;
    let _idle = UnixStream::connect(server.socket_path())?;
    let events = made.session.events()?;
    let mut name = made.session.watch_format("#{session_name}", SHORT)?;
    assert_eq!(name.recv_timeout(LONG)?, Some("s".into()));
    signal(server.info()?.pid, Sig::TERM)?;
    let told = events.collect::<Result<Vec<_>>>()?;
    assert!(
        matches!(told[..], [Event::SessionClosed { .. }]),
        "{told:?}"
    );
    assert_eq!(name.recv_timeout(LONG)?, None);
    Ok(())
}

#[test]
fn a_change_does_not_wait_beyond_its_timeout_for_a_reading() -> Outcome {
    let (owner, made) = still_session()?;
    let server = reach(&owner).timeout(Duration::from_secs(3)).build()?;
    let session = server.session(made.session.id())?;
    let streams = (0..20).map(|_| session.events());
    let mut streams = streams.collect::<Result<Vec<_>>>()?;
    // While this hook is set no reading ends, so one timeout for each stream would be a minute.
    let stall = command(["wait-for", "never"]);
    owner.hooks().set("after-list-buffers", stall)?;
    thread::scope(|scope| {
        let renaming = scope.spawn(|| session.rename("after"));
        eventually!(renaming.is_finished());
        renaming.join().unwrap()
    })?;
    // The timer makes up for the reading that was given up.
    owner.cmd(command(["set-hook", "-gu", "after-list-buffers"]))?;
    for events in &mut streams {
        expect(events, "SessionRenamed");
    }
    Ok(())
}

#[test]
fn of_many_watched_sessions_only_those_that_end_are_closed() -> Outcome {
    let server = TestServer::new()?;
    let mut watched = Vec::new();
    // Their reading is too long for a command line.
    for _ in 0..14 {
        let options = NewSession::new().window_name("w").argv(["cat", "-"]);
        let made = server.new_session(options)?;
        watched.push((made.session.events()?, made));
    }
    let kill = |target| command(["kill-session", "-t", target]);
    server.group([kill("$3"), kill("$12")])?;
    for (at, (mut events, made)) in watched.into_iter().enumerate() {
        if [3, 12].contains(&at) {
            let last = events.collect::<Result<Vec<_>>>()?.pop();
            assert!(
                matches!(last, Some(Event::SessionClosed { .. })),
                "{last:?}"
            );
        } else {
            made.window.rename("after")?;
            let renamed = format!("WindowRenamed {{ window: Window(@{at})");
            expect(&mut events, &renamed);
        }
    }
    Ok(())
}

#[test]
fn streams_share_a_reading_and_each_is_told_of_its_own_session() -> Outcome {
    const STREAMS: usize = 60;
    let (server, made) = still_session()?;
    let other = server.new_session(NewSession::named("other").window_name("w"))?;
    let mut others = other.session.events()?;
    let streams = (0..STREAMS).map(|_| made.session.events());
    let mut streams = streams.collect::<Result<Vec<_>>>()?;

    // Each reading adds a letter.
    let count = command(["set-option", "-ga", "@readings", "x"]);
    server.hooks().set("after-list-buffers", count)?;
    let started = Instant::now();
    let before = made.session.format("#{n:@readings}")?.to_string();
    made.pane.split(Direction::Down)?;
    let after = made.session.format("#{n:@readings}")?.to_string();
    let readings = after.parse::<u128>()? - before.parse::<u128>()?;
    // The timer adds at most one in 20 ms, however slow the machine is.
    let by_timer = started.elapsed().as_millis() / 20;
    assert!(readings <= by_timer + 10, "{readings} readings");

    other.session.kill()?;
    made.window.rename("after")?;
    let told = others.by_ref().collect::<Result<Vec<_>>>()?;
    assert!(
        matches!(told[..], [Event::SessionClosed { .. }]),
        "{told:?}"
    );
    for events in &mut streams {
        expect(events, "PaneAdded { pane: Pane(%2)");
        expect(events, "SessionClosed { session: Session($1)");
        expect(events, "WindowRenamed");
    }
    Ok(())
}
