//! Whole-server readings.

use crate::fixture::*;

fn assert_whole(all: &Snapshot) {
    for link in all.links() {
        assert!(all.session(link.session.id()).is_some() && all.window(link.window.id()).is_some());
    }
    assert!(
        all.panes()
            .iter()
            .all(|pane| all.sessions_of(pane.window.id()).count() > 0)
    );
    assert!(
        all.windows()
            .iter()
            .all(|window| all.panes_in(window.window.id()).len() == window.pane_count as usize)
    );
    assert!(all.sessions().iter().all(
        |session| all.windows_in(session.session.id()).count() == session.window_count as usize
    ));
}

#[test]
fn each_object_is_there_once_and_can_be_walked_both_ways() -> Outcome {
    let (server, made) = session()?;
    let second = made.pane.split(Direction::Down)?;
    let twin = server
        .new_session(NewSession::named("twin").grouped_with(&made.session))?
        .session;
    let (_outer, _, client) = attach(&twin)?;
    let all = server.snapshot()?;
    assert_whole(&all);
    assert_eq!(
        [
            all.sessions().len(),
            all.windows().len(),
            all.panes().len(),
            all.links().len()
        ],
        [2, 1, 2, 2]
    );
    assert!(
        all.panes_in(made.window.id())
            .map(|row| &row.pane)
            .eq([&made.pane, &second])
    );
    assert!(
        all.sessions_of(made.window.id())
            .map(|(_, row)| &row.name)
            .eq(["main", "twin"])
    );
    assert!(
        all.clients_of(twin.id())
            .map(|row| &row.client)
            .eq([&client])
    );

    let held = all.pane(second.id()).unwrap();
    held.pane.set_title("changed")?;
    assert!(held.pane.info()?.title == "changed" && held.title != "changed");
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
        (0..300).for_each(|_| assert_whole(&server.snapshot().unwrap()))
    });
    Ok(())
}

#[test]
fn a_reading_torn_by_a_hook_is_repeated_or_fails() -> Outcome {
    let (server, _) = session()?;
    let grow = format!(
        "{} -S {} new-window -d -t main:",
        quote(tmux()),
        quote(server.socket_path())
    );
    server
        .hooks()
        .set("after-list-windows", command(["run-shell", &grow]))?;
    assert!(fails!(server.snapshot(), Protocol).contains("hook"));
    server.hooks().append(
        "after-list-windows",
        command(["set-hook", "-gu", "after-list-windows"]),
    )?;
    let all = server.snapshot()?;
    assert_whole(&all);
    assert_eq!(all.windows().len(), 7);
    Ok(())
}
