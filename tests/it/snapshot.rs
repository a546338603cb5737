//! Whole-server readings.

use crate::fixture::*;

/// Asserts that no reference dangles, and that each count agrees with what is there.
fn assert_whole(all: &Snapshot) {
    for link in all.links().iter() {
        assert!(all.session(link.session.id()).is_some(), "{link:?}");
        assert!(all.window(link.window.id()).is_some(), "{link:?}");
    }
    for pane in all.panes().iter() {
        assert!(all.sessions_of(pane.window.id()).count() > 0, "{pane:?}");
    }
    for window in all.windows().iter() {
        let panes = all.panes_in(window.window.id()).len();
        assert_eq!(panes, window.pane_count as usize, "{window:?}");
    }
    for session in all.sessions().iter() {
        let windows = all.windows_in(session.session.id()).count();
        assert_eq!(windows, session.window_count as usize, "{session:?}");
    }
}

#[test]
fn each_object_is_there_once_and_can_be_walked_both_ways() -> Outcome {
    let (server, made) = session()?;
    let second = made.pane.split(Direction::Down)?;
    let grouped = NewSession::named("twin").grouped_with(&made.session);
    let twin = server.new_session(grouped)?.session;
    let person = server.attach(&twin)?;
    let all = server.snapshot()?;
    assert_whole(&all);
    assert_eq!(all.sessions().len(), 2);
    assert_eq!(all.windows().len(), 1);
    assert_eq!(all.panes().len(), 2);
    assert_eq!(all.links().len(), 2);

    let panes = all.panes_in(made.window.id()).map(|row| &row.pane);
    assert!(panes.eq([&made.pane, &second]));
    let sessions = all.sessions_of(made.window.id()).map(|(_, row)| &row.name);
    assert!(sessions.eq(["main", "twin"]));
    let clients = all.clients_of(twin.id()).map(|row| &row.client);
    assert!(clients.eq([person.client()]));
    Ok(())
}

#[test]
fn a_snapshots_handles_are_live_and_its_fields_are_not() -> Outcome {
    let (server, made) = session()?;
    made.pane.set_title("before")?;
    let all = server.snapshot()?;
    let held = all.pane(made.pane.id()).unwrap();
    held.pane.set_title("changed")?;
    assert_eq!(held.pane.info()?.title, "changed");
    assert_eq!(held.title, "before");
    Ok(())
}

#[test]
fn no_reference_dangles_under_churn() -> Outcome {
    let (server, made) = session()?;
    let churn = || {
        let new = server.new_session("churn").unwrap();
        new.pane.split(Direction::Down).unwrap();
        new.window.link_into(&made.session, Position::Free).unwrap();
        new.window.kill().unwrap();
    };
    while_churning(churn, || {
        (0..some_of(300)).for_each(|_| assert_whole(&server.snapshot().unwrap()))
    });
    Ok(())
}

#[test]
fn a_reading_torn_by_a_hook_is_repeated_or_fails() -> Outcome {
    let (server, _) = session()?;
    // This hook adds a window in the middle of every reading.
    let grow = format!("{} new-window -d -t main:", tmux_line(&server));
    let hooks = server.hooks();
    hooks.set("after-list-windows", command(["run-shell", &grow]))?;
    assert_contains(fails!(server.snapshot(), Protocol), "hook");

    // Now it removes itself, so it tears just one more.
    let remove = command(["set-hook", "-gu", "after-list-windows"]);
    hooks.append("after-list-windows", remove)?;
    let all = server.snapshot()?;
    assert_whole(&all);
    // That is the first window, one from each of five tries, and one from the last torn reading.
    assert_eq!(all.windows().len(), 7);
    Ok(())
}
