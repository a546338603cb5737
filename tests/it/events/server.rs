//! What a server's stream tells.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::*;

/// A server with the session `s`, whose windows and panes cause no events by themselves.
pub fn still_server() -> Outcome<(TestServer, Created)> {
    let (server, made) = still_session()?;
    run(&server, "set -gw automatic-rename off")?;
    run(&server, "set -g default-command 'exec cat'")?;
    Ok((server, made))
}

/// Runs commands that have ` ; ` between them in one invocation, as somebody else would. No stream
/// is told to look.
pub fn run(server: &Server, line: &str) -> Outcome {
    let mut commands = Vec::new();
    for words in line.split(" ; ").map(shell_words::split) {
        let words = words?;
        commands.push(Command::new(&words[0]).args(&words[1..]));
    }
    stranger(server)?.group(commands)?;
    Ok(())
}

/// A way in to `server` that shares nothing with it.
pub fn stranger(server: &Server) -> Result<Server> {
    // One invocation may start a thousand programs.
    reach(server).timeout(4 * LONG).build()
}

/// An event in a few words.
pub fn short(event: Result<Event>) -> String {
    match event {
        Ok(Event::SessionCreated { session, name, .. }) => format!("created {session} {name}"),
        Ok(Event::SessionRenamed { session, name, .. }) => format!("renamed {session} {name}"),
        Ok(Event::SessionClosed { session, .. }) => format!("closed {session}"),
        Ok(Event::WindowLinked { link, name, .. }) => {
            format!("linked {link} {} {name}", link.window)
        }
        Ok(Event::WindowUnlinked { link, .. }) => format!("unlinked {link} {}", link.window),
        Ok(Event::WindowRenamed { window, name, .. }) => format!("renamed {window} {name}"),
        Ok(Event::ActiveWindowChanged { link, .. }) => format!("current {link}"),
        Ok(Event::LayoutChanged { window, .. }) => format!("layout {window}"),
        Ok(Event::ActivePaneChanged { pane, .. }) => format!("active {pane}"),
        Ok(Event::PaneAdded { pane, window, .. }) => format!("added {pane} {window}"),
        Ok(Event::PaneRemoved { pane, window, .. }) => format!("removed {pane} {window}"),
        Ok(Event::PaneDied { pane, .. }) => format!("died {pane}"),
        Ok(Event::PaneModeChanged { pane, mode, .. }) => format!("mode {pane} {mode:?}"),
        Ok(Event::ClientAttached { session, .. }) => format!("attached {session}"),
        Ok(Event::ClientDetached { .. }) => "detached".into(),
        Ok(Event::BufferChanged { name, .. }) => format!("buffer {name}"),
        Ok(Event::BufferDeleted { name, .. }) => format!("deleted {name}"),
        Err(Error::Gap { lost: 1.., .. }) => "gap".into(),
        other => panic!("unexpected {other:?}"),
    }
}

/// Reads up to and including the event that is `last` in short.
#[track_caller]
pub fn until(events: &mut Events, last: &str) -> Vec<String> {
    let mut told = Vec::new();
    while told.last().is_none_or(|event| event != last) {
        match events.recv_timeout(LONG).transpose() {
            None | Some(Err(Error::WaitTimedOut { .. })) => panic!("no {last:?} in {told:#?}"),
            Some(event) => told.push(short(event)),
        }
    }
    told
}

/// Asserts that `wanted` comes next, and nothing in between.
#[track_caller]
pub fn assert_next<const N: usize>(events: &mut Events, wanted: [&str; N]) {
    assert_eq!(until(events, wanted[N - 1]), wanted);
}

/// Asserts that the stream has nothing to tell, even after more looks. `server` must be the one
/// that it came from, so that each change is followed by a look.
#[track_caller]
pub fn assert_quiet(server: &Server, events: &mut Events) -> Outcome {
    for _ in 0..3 {
        server.environment().set("UNTOLD", "x")?;
    }
    let next = events.try_recv();
    assert!(matches!(next, Ok(std::task::Poll::Pending)), "{next:?}");
    Ok(())
}

#[test]
fn hundreds_of_windows_that_open_and_close_in_one_invocation_are_all_told() -> Outcome {
    let (server, _) = still_server()?;
    let mut events = server.events()?;
    let pair = |n| format!("new-window -d -t s:1 -n w{n} cat - ; kill-window -t s:1");
    let count = some_of(1000);
    run(&server, &Vec::from_iter((1..=count).map(pair)).join(" ; "))?;
    for n in 1..=count {
        let wanted = [
            &*format!("linked $0:1 @{n} w{n}"),
            &format!("added %{n} @{n}"),
            &format!("unlinked $0:1 @{n}"),
            &format!("removed %{n} @{n}"),
        ];
        assert_next(&mut events, wanted);
    }
    assert_quiet(&server, &mut events)
}

#[test]
fn a_session_and_a_pane_that_open_and_close_in_one_invocation_are_told() -> Outcome {
    let (server, _) = still_server()?;
    let mut events = server.events()?;
    run(
        &server,
        "new-session -d -s brief -n w ; kill-session -t brief",
    )?;
    let opening = ["created $1 brief", "linked $1:0 @1 w", "added %1 @1"];
    assert_next(&mut events, opening);
    let closing = ["unlinked $1:0 @1", "removed %1 @1", "closed $1"];
    assert_next(&mut events, closing);
    run(&server, "split-window -d -t %0 ; kill-pane -t %2")?;
    assert_next(&mut events, ["added %2 @0", "layout @0"]);
    assert_next(&mut events, ["removed %2 @0", "layout @0"]);
    assert_quiet(&server, &mut events)
}

#[test]
fn each_kind_of_change_is_told_once_for_every_session() -> Outcome {
    let (server, _) = still_server()?;
    run(&server, "new-session -d -s other -n w")?;
    let mut events = server.events()?;
    let mut check = |line: &str, wanted: &[&str]| -> Outcome {
        run(&server, line)?;
        assert_eq!(until(&mut events, wanted[wanted.len() - 1]), wanted);
        assert_quiet(&server, &mut events)
    };
    check("rename-session -t other new", &["renamed $1 new"])?;
    check("rename-window -t @0 new", &["renamed @0 new"])?;
    let opened = ["linked $1:1 @2 x", "added %2 @2", "current $1:1"];
    check("new-window -t new: -n x", &opened)?;
    let there_and_back = "select-window -t new:0 ; select-window -t new:1";
    check(there_and_back, &["current $1:0", "current $1:1"])?;
    let split = ["added %3 @1", "layout @1", "active %3"];
    check("split-window -t %1", &split)?;
    let there_and_back = "select-pane -t %1 ; select-pane -t %3";
    check(there_and_back, &["active %1", "active %3"])?;
    check("resize-pane -t %1 -U", &["layout @1"])?;
    check("copy-mode -t %0", &["mode %0 Some(\"copy-mode\")"])?;
    check("copy-mode -q -t %0", &["mode %0 None"])?;
    check("link-window -d -s @1 -t s:5", &["linked $0:5 @1 w"])?;
    let moved = ["unlinked $0:5 @1", "linked $0:7 @1 w"];
    check("move-window -d -s s:5 -t s:7", &moved)?;
    check("unlink-window -t s:7", &["unlinked $0:7 @1"])?;
    let joined = ["removed %1 @1", "layout @1", "added %1 @0", "layout @0"];
    check("join-pane -d -s %1 -t %0", &joined)?;
    let dying = "set -p -t %1 remain-on-exit on ; respawn-pane -k -t %1 'read line'";
    check(&format!("{dying} ; send-keys -t %1 Enter"), &["died %1"])?;
    check("set-buffer -b b x", &["buffer b"])?;
    check("delete-buffer -b b", &["deleted b"])
}

#[test]
fn a_dead_pane_that_is_respawned_and_dies_again_is_told_each_time() -> Outcome {
    let (server, made) = still_server()?;
    let pane = stranger(&server)?.pane(made.pane.id())?;
    let live_briefly = || -> Outcome {
        pane.respawn(Respawn::new().shell("true").keep_on_exit())?;
        pane.wait_for_exit(LONG)?;
        Ok(())
    };
    live_briefly()?;
    // tmux runs the hook for that death before it answers this.
    pane.info()?;
    let mut events = server.events()?;
    for _ in 0..3 {
        live_briefly()?;
    }
    for _ in 0..3 {
        assert_next(&mut events, ["died %0"]);
    }
    assert_quiet(&server, &mut events)
}

#[test]
fn a_slow_hook_of_the_users_holds_up_nothing_and_doubles_nothing() -> Outcome {
    let (server, _) = still_server()?;
    let mut events = server.events()?;
    let wait = format!("{} wait-for go", tmux_line(&server));
    let hooks = server.hooks();
    hooks.append("session-renamed", command(["run-shell", &wait]))?;
    // No other hook runs until that one has ended.
    run(&server, "rename-session -t s t")?;
    assert_next(&mut events, ["renamed $0 t"]);
    run(
        &server,
        "new-window -d -t t:1 -n brief ; kill-window -t t:1",
    )?;
    run(&server, "new-window -d -t t:2 -n w")?;
    assert_next(&mut events, ["linked $0:2 @2 w", "added %2 @2"]);
    run(&server, "wait-for -S go")?;
    assert_next(&mut events, ["linked $0:1 @1 brief", "added %1 @1"]);
    assert_next(&mut events, ["unlinked $0:1 @1", "removed %1 @1"]);
    assert_quiet(&server, &mut events)
}

#[test]
fn a_window_that_moves_and_closes_at_once_has_a_gap_for_its_last_place() -> Outcome {
    let (server, _) = still_server()?;
    run(&server, "new-window -d -t s:1")?;
    let mut events = server.events()?;
    let moving = "move-window -d -s s:1 -t s:5 ; rename-window -t @1 x";
    run(&server, &format!("{moving} ; kill-window -t @1"))?;
    let told = ["unlinked $0:1 @1", "renamed @1 x", "gap", "removed %1 @1"];
    assert_next(&mut events, told);
    assert_quiet(&server, &mut events)
}

#[test]
fn names_with_any_bytes_are_told_as_they_are_listed() -> Outcome {
    let (server, _) = still_server()?;
    let other = stranger(&server)?;
    let mut events = server.events()?;
    let every_byte = Vec::from_iter((1..=255).filter(|byte| *byte != b'#'));
    let printable = Vec::from_iter((b' '..=b'~').filter(|byte| *byte != b'#'));
    let odd = r"!1/x/. |<Journal>$HOME \n ##{pid} ##[x é日本".as_bytes();
    // From 3.7 tmux refuses control bytes and invalid UTF-8.
    let widest = match is_since(&server, "3.7")? {
        true => printable,
        false => every_byte,
    };
    for name in [&widest, odd].map(OsStr::from_bytes) {
        let open = command(["new-window", "-d", "-t", "s:1", "-n"]).arg(name);
        let close = command(["kill-window", "-t", "s:1"]);
        other.group([open.clone(), close.clone(), open])?;
        let listed = other.windows()?.last().ok_or("no window")?.name.clone();
        other.cmd(close)?;
        let mut names = Vec::new();
        while names.len() < 2 {
            match events.recv_timeout(LONG)?.ok_or("the stream ended")? {
                Event::WindowLinked { name, .. } => names.push(name),
                event => assert!(!matches!(event, Event::WindowRenamed { .. }), "{event:?}"),
            }
        }
        assert_eq!(names, [listed.clone(), listed]);
    }
    Ok(())
}

#[test]
fn a_client_is_told_with_a_handle_that_works() -> Outcome {
    let (server, made) = still_server()?;
    run(
        &server,
        "new-session -d -s other ; set -gw window-size largest",
    )?;
    let mut events = server.events()?;
    let person = server.attach(&made.session)?;
    loop {
        if let Some(Event::ClientAttached { client, .. }) = events.recv_timeout(LONG)? {
            assert_eq!(&client, person.client());
            assert_eq!(client.info()?.session, made.session);
            break;
        }
    }
    let name = person.client().name();
    run(&server, &format!("switch-client -c {name} -t other"))?;
    run(&server, &format!("detach-client -t {name}"))?;
    let mut told = until(&mut events, "detached");
    told.retain(|event| !event.starts_with("layout"));
    assert_eq!(told, ["attached $1", "detached"]);
    Ok(())
}

#[test]
fn changes_that_fire_no_hook_are_found_by_a_reading() -> Outcome {
    let (server, _) = still_server()?;
    run(&server, "new-window -d -t s:5 -n far")?;
    let mut events = server.events()?;
    run(&server, "move-window -r -t s")?;
    assert_next(&mut events, ["unlinked $0:5 @1", "linked $0:1 @1 far"]);
    // What a hook does fires no other hook.
    run(
        &server,
        "set-hook -g session-renamed[0] 'new-window -d -t t:2 -n w'",
    )?;
    run(&server, "rename-session -t s t")?;
    let told = until(&mut events, "added %2 @2");
    assert_eq!(told, ["renamed $0 t", "linked $0:2 @2 w", "added %2 @2"]);
    assert_quiet(&server, &mut events)
}

#[test]
fn a_window_that_a_hook_opens_and_closes_is_a_gap_once_its_id_is_missed() -> Outcome {
    let (server, _) = still_server()?;
    let mut events = server.events()?;
    let brief = "new-window -d -t s:9; kill-window -t s:9";
    run(&server, "new-window -d -n w")?;
    until(&mut events, "added %1 @1");
    run(&server, &format!("set-hook -g window-renamed[0] '{brief}'"))?;
    run(&server, "rename-window -t @0 x")?;
    assert_next(&mut events, ["renamed @0 x"]);
    run(&server, "new-window -d -n w")?;
    assert_next(&mut events, ["linked $0:2 @3 w", "added %3 @3", "gap"]);
    assert_quiet(&server, &mut events)
}

#[test]
fn sessions_in_a_group_each_tell_of_their_own_links_once() -> Outcome {
    let (server, _) = still_server()?;
    let mut events = server.events()?;
    run(&server, "new-session -d -s twin -t s")?;
    let told = until(&mut events, "linked $1:0 @0 w");
    assert_eq!(told[0], "created $1 twin");
    // tmux makes the new session a window of its own first, and then drops that.
    server.environment().set("LOOK", "x")?;
    while events.try_recv()?.is_ready() {}
    run(&server, "new-window -d -t s:1 -n x")?;
    let opened = ["linked $0:1 @2 x", "added %2 @2", "linked $1:1 @2 x"];
    assert_next(&mut events, opened);
    run(&server, "kill-window -t s:1")?;
    let closed = ["unlinked $0:1 @2", "unlinked $1:1 @2", "removed %2 @2"];
    assert_next(&mut events, closed);
    assert_quiet(&server, &mut events)
}

#[test]
fn a_daemon_with_no_session_is_followed_to_its_first_and_past_its_last() -> Outcome {
    let server = TestServer::new()?;
    let mut events = server.events()?;
    for n in 0..2 {
        run(&server, "new-session -d -s only -n w cat -")?;
        let told = until(&mut events, &format!("added %{n} @{n}"));
        assert_eq!(told[0], format!("created ${n} only"));
        run(&server, "kill-session -t only")?;
        let told = until(&mut events, &format!("closed ${n}"));
        assert_eq!(told.len(), 3, "{told:?}");
        assert_quiet(&server, &mut events)?;
    }
    Ok(())
}

#[test]
fn the_stream_ends_with_the_daemon_and_closes_what_was_open() -> Outcome {
    for is_killed in [false, true] {
        let (server, _) = still_server()?;
        let events = server.events()?;
        match is_killed {
            true => signal(server.info()?.pid, Sig::KILL)?,
            false => stranger(&server)?.kill()?,
        }
        let told = Vec::from_iter(events.map(short));
        assert_eq!(told, ["unlinked $0:0 @0", "removed %0 @0", "closed $0"]);
    }
    Ok(())
}

#[test]
fn no_daemon_is_an_error_and_none_is_started() -> Outcome {
    let server = TestServer::new()?;
    server.kill()?;
    fails!(server.events(), DaemonNotUp);
    assert!(!server.is_alive()?);
    Ok(())
}

#[test]
fn a_session_that_changes_window_as_it_ends_kills_no_daemon() -> Outcome {
    let (server, _) = still_server()?;
    let mut events = server.events()?;
    run(
        &server,
        "new-session -d -s doomed ; new-window -d -t doomed:1",
    )?;
    run(
        &server,
        "select-window -t doomed:1 ; kill-session -t doomed",
    )?;
    assert!(!until(&mut events, "closed $1").contains(&"gap".into()));
    assert_eq!(server.sessions()?.len(), 1);
    assert!(server.clients()?.is_empty());
    Ok(())
}
