//! The hooks of a server's streams: sharing them, losing them, and leaving none behind.

use std::{env, process};

use rustix::process::{Pid, kill_process};

use super::server::{assert_next, assert_quiet, run, short, still_server, stranger, until};
use super::*;

/// All the global hooks and hidden variables, as tmux prints them.
fn settings(server: &Server) -> Outcome<Text> {
    Ok(server.group([
        command(["show-hooks", "-g"]),
        command(["show-hooks", "-gw"]),
        command(["show-environment", "-gh"]),
    ])?)
}

/// Asserts that a window which opens and closes at once is told. It gets the id `@n`.
#[track_caller]
fn assert_sees_a_brief_window(server: &Server, streams: &mut [&mut Events], n: u32) -> Outcome {
    run(server, "new-window -d -t s:9 -n brief ; kill-window -t s:9")?;
    for events in streams {
        let told = until(events, &format!("removed %{n} @{n}"));
        assert_eq!(told[0], format!("linked $0:9 @{n} brief"));
        assert_eq!(told.len(), 4, "{told:?}");
    }
    Ok(())
}

#[test]
fn streams_share_the_hooks_and_the_last_removes_them() -> Outcome {
    let (server, _) = still_server()?;
    let before = settings(&server)?;
    let mut first = server.events()?;
    let hooks = server.cmd(command(["show-hooks", "-g"]))?;
    assert_contains(&hooks, "tmuxkit_");
    let mut second = stranger(&server)?.events()?;
    assert_eq!(server.cmd(command(["show-hooks", "-g"]))?, hooks);
    assert_sees_a_brief_window(&server, &mut [&mut first, &mut second], 1)?;
    drop(first);
    assert_sees_a_brief_window(&server, &mut [&mut second], 2)?;
    drop(second);
    assert_eq!(settings(&server)?, before);
    Ok(())
}

#[test]
fn the_users_hooks_go_on_working_and_are_all_that_is_listed() -> Outcome {
    let (server, made) = still_server()?;
    made.pane.wait_for_shell(LONG)?;
    let note = |letter| command(["set-option", "-ga", "@ran", letter]);
    server.hooks().set("window-linked", note("a"))?;
    let failing = command(["select-window", "-t", "missing"]);
    server.hooks().set("after-capture-pane", failing)?;
    let print = command(["display-message", "-p", "noise"]);
    server.hooks().set("after-list-sessions", print)?;
    let listed = server.hooks().list()?;
    let screen = made.pane.capture()?;

    let mut events = server.events()?;
    assert_eq!(server.hooks().list()?, listed);
    assert_eq!(made.pane.capture()?, screen);
    server.hooks().append("window-linked", note("b"))?;
    assert_sees_a_brief_window(&server, &mut [&mut events], 1)?;
    assert_eq!(server.format("#{@ran}")?, "ab");
    drop(events);
    made.session.new_window("later")?;
    assert_eq!(server.format("#{@ran}")?, "abab");
    Ok(())
}

#[test]
fn a_hook_that_is_dropped_is_a_gap_for_every_stream_and_is_put_back() -> Outcome {
    let (server, _) = still_server()?;
    let other = stranger(&server)?;
    let (mut first, mut second) = (server.events()?, other.events()?);
    for (n, line) in (1..).zip([
        "set-hook -g window-linked 'set -ga @ran x'",
        "set-hook -gu window-unlinked",
        "set-hook -gu pane-died",
        "set-environment -gu tmuxkit_events_append",
    ]) {
        run(&server, line)?;
        assert_next(&mut first, ["gap"]);
        assert_next(&mut second, ["gap"]);
        assert_sees_a_brief_window(&server, &mut [&mut first, &mut second], n)?;
    }
    assert_eq!(server.format("#{@ran}")?, "xxxx");
    assert_quiet(&server, &mut first)?;
    assert_quiet(&other, &mut second)
}

#[test]
fn a_hook_that_is_hidden_is_one_gap_and_another_before_each_change_that_it_misses() -> Outcome {
    for (hook, change, told) in [
        ("-t s session-renamed", "rename-session t", "renamed $0 t"),
        ("-w -t @0 window-renamed", "renamew -t @0 x", "renamed @0 x"),
        (
            "-p -t %0 pane-mode-changed",
            "clock-mode -t %0",
            "mode %0 Some(\"clock-mode\")",
        ),
    ] {
        let (server, _) = still_server()?;
        let mut events = server.events()?;
        run(&server, &format!("set-hook {hook} 'set -g @ran yes'"))?;
        assert_next(&mut events, ["gap"]);
        assert_quiet(&server, &mut events)?;
        run(&server, change)?;
        assert_next(&mut events, ["gap", told]);
        assert_quiet(&server, &mut events)?;
        assert_eq!(server.format("#{@ran}")?, "yes");
        // A stream that opens now is told too.
        assert_next(&mut server.events()?, ["gap"]);
    }
    Ok(())
}

#[test]
fn a_brief_window_is_a_gap_where_both_its_hooks_are_hidden() -> Outcome {
    let (server, _) = still_server()?;
    let hide = |hook| format!("set-hook -t s: {hook} 'set -g @ran yes'");
    run(
        &server,
        &["window-linked", "window-unlinked"].map(hide).join(" ; "),
    )?;
    let mut events = server.events()?;
    assert_next(&mut events, ["gap"]);
    run(&server, "new-window -d -t s:9 ; kill-window -t s:9")?;
    assert_next(&mut events, ["gap"]);
    assert_quiet(&server, &mut events)
}

const SOCKET: &str = "WATCHED_SOCKET";

/// In a child: follows the parent's server, and prints the first gap or rename that it is told.
fn follow_in_a_child() -> Outcome {
    let server = builder().socket_path(env::var(SOCKET)?).build()?;
    let mut events = server.events()?;
    ready("")?;
    let is_last = |event: &String| event == "gap" || event.starts_with("renamed");
    let last = events.by_ref().map(short).find(is_last);
    println!("told:{}", last.ok_or("the stream ended")?);
    Ok(())
}

fn start_child(child: &mut process::Command, server: &Server) -> Outcome<process::Child> {
    Ok(until_ready(child.env(SOCKET, server.socket_path()))?.0)
}

/// Lets a paused child go on, and asserts what it is then told last.
fn assert_told_on_waking(mut child: process::Child, last: &str) -> Outcome {
    kill_process(Pid::from_child(&child), Sig::CONT)?;
    drop(child.stdin.take());
    assert_contains(child.wait_with_output()?.stdout, &format!("told:{last}\n"));
    Ok(())
}

/// Asserts that the stream which was dropped last has cleared up after a killed process.
fn assert_tidied(server: &Server, before: &Text) -> Outcome {
    // A remote shell outlives its caller for a moment, and a stream that comes after that tidies.
    if is_far() {
        eventually!(server.events().map(drop).is_ok() && settings(server)? == *before);
    }
    assert_eq!(settings(server)?, *before);
    Ok(())
}

#[test]
fn the_hooks_of_a_killed_process_are_removed_by_the_next() -> Outcome {
    let parent = |child: &mut process::Command| {
        let (server, _) = still_server()?;
        let before = settings(&server)?;
        let mut child = start_child(child, &server)?;
        let mut earlier = server.events()?;
        child.kill()?;
        child.wait()?;
        assert_sees_a_brief_window(&server, &mut [&mut earlier], 1)?;
        drop(earlier);
        assert_tidied(&server, &before)
    };
    with_child(parent, follow_in_a_child)
}

/// Opens and closes windows whose names make `kilobytes` of entries, in one invocation.
fn churn(server: &Server, kilobytes: usize) -> Outcome {
    let pair = format!(
        "new-window -d -t s:9 -n {} cat - ; kill-window -t s:9",
        "n".repeat(4000)
    );
    run(server, &vec![pair; kilobytes / 8].join(" ; "))
}

#[test]
fn the_journal_stays_bounded_when_its_only_process_is_killed() -> Outcome {
    let parent = |child: &mut process::Command| {
        let (server, _) = still_server()?;
        let before = settings(&server)?;
        let mut child = start_child(child, &server)?;
        child.kill()?;
        child.wait()?;
        churn(&server, 1400)?;
        let left = settings(&server)?.len();
        assert!((100_000..1 << 20).contains(&left), "{left} bytes");
        // The next stream is told nothing of that.
        let mut events = server.events()?;
        assert_quiet(&server, &mut events)?;
        drop(events);
        assert_tidied(&server, &before)
    };
    with_child(parent, follow_in_a_child)
}

#[test]
fn a_paused_process_keeps_the_hooks_and_misses_nothing() -> Outcome {
    let parent = |child: &mut process::Command| {
        let (server, _) = still_server()?;
        let before = settings(&server)?;
        let child = start_child(child, &server)?;
        pause(&child)?;
        // Another stream comes, moves the entries through some pages, and goes.
        let mut events = server.events()?;
        for round in 1..=3 {
            churn(&server, 40)?;
            until(&mut events, &format!("removed %{0} @{0}", 5 * round));
        }
        drop(events);
        run(&server, "rename-window -t @0 end")?;
        assert_told_on_waking(child, "renamed @0 end")?;
        assert_eq!(settings(&server)?, before);
        Ok(())
    };
    with_child(parent, follow_in_a_child)
}

#[test]
fn a_process_that_is_paused_until_the_journal_has_gone_round_gets_a_gap() -> Outcome {
    let parent = |child: &mut process::Command| {
        let (server, _) = still_server()?;
        let child = start_child(child, &server)?;
        pause(&child)?;
        let mut events = server.events()?;
        for round in 1..=11 {
            churn(&server, 40)?;
            let told = until(&mut events, &format!("removed %{0} @{0}", 5 * round));
            assert_eq!(told.len(), 20);
            eventually!(server.format("#{tmuxkit_events_turns}")? == round.to_string());
        }
        run(&server, "rename-window -t @0 end")?;
        assert_told_on_waking(child, "gap")
    };
    with_child(parent, follow_in_a_child)
}

#[test]
fn a_stream_that_is_struck_off_joins_again() -> Outcome {
    let (server, _) = still_server()?;
    let before = settings(&server)?;
    let mut events = server.events()?;
    run(&server, "set-environment -gu tmuxkit_events_members")?;
    server.environment().set("LOOK", "x")?;
    drop(stranger(&server)?.events()?);
    assert_sees_a_brief_window(&server, &mut [&mut events], 1)?;
    drop(events);
    assert_eq!(settings(&server)?, before);
    Ok(())
}

#[test]
fn a_call_that_is_cancelled_after_it_set_the_hooks_leaves_none() -> Outcome {
    let (server, _) = still_server()?;
    // The first look after the hooks are set never ends.
    let stall = "if -F '#{tmuxkit_events_epoch}' 'set -g @stalled 1; wait-for never'";
    server.cmd(command(["set-hook", "-g", "after-list-buffers", stall]))?;
    let before = settings(&server)?;
    let cancel = Cancel::new();
    let cancelled = server.with_cancel(&cancel);
    thread::scope(|scope| -> Outcome {
        let opening = scope.spawn(|| cancelled.events());
        eventually!(server.format("#{@stalled}")? == "1");
        assert_ne!(settings(&server)?, before);
        cancel.cancel();
        fails!(opening.join().unwrap(), Cancelled);
        Ok(())
    })?;
    assert_eq!(settings(&server)?, before);
    Ok(())
}
