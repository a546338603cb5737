//! Lookups, listings and the fence.

use std::collections::HashSet;

use crate::fixture::*;

#[test]
fn shared_window_resolves_by_id() -> Outcome {
    let (server, made) = session()?;
    made.window.rename("shared")?;
    made.window.link_into(&made.session, Position::Index(5))?;
    let other = server.new_session("other")?;
    made.window.link_into(&other.session, Position::Index(7))?;
    server.new_session(NewSession::named("twin").grouped_with(&made.session))?;

    assert_eq!(
        (
            server.pane(made.pane.id())?,
            server.window(made.window.id())?
        ),
        (made.pane.clone(), made.window.clone())
    );
    assert_eq!(
        (
            server.window_named("shared")?,
            made.session.window_named("shared")?
        ),
        (made.window.clone(), made.window.clone())
    );
    let choice = server.cmd(command([
        "display-message",
        "-p",
        "-t",
        "%0",
        "#{session_id}",
    ]))?;
    assert_eq!(choice, format!("{}\n", made.pane.session()?));
    assert_eq!(made.window.session()?, made.pane.session()?);

    let places = ["main:0", "main:5", "other:7", "twin:0", "twin:5"];
    let rows = server.panes()?.filter(|row| row.pane == made.pane);
    assert_eq!(
        rows.iter()
            .map(|row| format!("{}:{}", row.session_name, row.link.index))
            .collect::<Vec<_>>(),
        places
    );
    assert_eq!(
        made.window.links()?.to_vec(),
        rows.iter().map(|row| row.link.clone()).collect::<Vec<_>>()
    );
    assert_eq!(server.windows()?.len(), 6);

    let message = fails!(server.panes()?.by_id(made.pane.id()), Ambiguous);
    assert!(
        message.contains("%0") && places.iter().all(|place| message.contains(place)),
        "{message}"
    );
    assert!(message.contains("`server.pane(id)`"));
    assert_eq!(server.pane(made.pane.id())?.info()?.window, made.window);
    assert_eq!(server.panes()?.by_id(other.pane.id())?.link, other.link);
    Ok(())
}

#[test]
fn a_missing_target_is_never_answered_for() -> Outcome {
    let (server, _) = session()?;
    let gone = server.new_session("gone")?;
    gone.session.kill()?;
    let results = [
        server.pane(gone.pane.id()).map(drop),
        server.window(gone.window.id()).map(drop),
        server.session(gone.session.id()).map(drop),
        gone.pane.info().map(drop),
        gone.pane.format("#{pane_id}").map(drop),
        gone.pane.format("100%").map(drop),
        gone.pane.capture().map(drop),
        gone.pane.send_text("x"),
        gone.pane.send_text(""),
        gone.pane.send_keys([Key::Enter]),
        gone.pane.zoom(),
        gone.pane.mark(),
        gone.pane.options().set("@x", 1),
        gone.window.links().map(drop),
        gone.window.panes().map(drop),
        gone.window.unzoom(),
        gone.session.windows().map(drop),
        gone.session.renumber(),
        gone.session.detach_clients(),
        gone.session.environment().all().map(drop),
        gone.link.select(),
        server
            .new_session(NewSession::new().grouped_with(&gone.session))
            .map(drop),
    ];
    for (at, result) in results.iter().enumerate() {
        assert!(
            result.as_ref().is_err_and(Error::is_not_found),
            "{at}: {result:?}"
        );
    }
    assert!(server.buffers().list()?.is_empty());
    Ok(())
}

#[test]
fn names_match_exactly() -> Outcome {
    let server = TestServer::new()?;
    let names = ["job-10", "0", "$0", "=x", "a*", "%1", "@1"];
    let made = names.map(|name| {
        server
            .new_session(NewSession::named(name).window_name("same"))
            .unwrap()
            .session
    });
    for (name, session) in names.iter().zip(&made) {
        assert_eq!(server.session_named(name)?, *session);
    }
    for name in ["job-1", "", "x", "job*", "$1"] {
        fails!(server.session_named(name), NotFound);
    }
    fails!(made[0].window_named("sam"), NotFound);
    assert!(fails!(server.window_named("same"), Ambiguous).contains("job-10:0"));

    // What others named, and tmux escaped, is found as it is listed.
    server.cmd(command(["new-session", "-d", "-s", r"odd\name $x.y"]))?;
    for row in server.sessions()? {
        assert_eq!(server.session_named(&row.name)?, row.session);
    }
    Ok(())
}

#[test]
fn a_handle_from_before_a_restart_touches_nothing() -> Outcome {
    let (server, old) = session()?;
    server.kill()?;
    let new = server.new_session("main")?;
    let recorder = Recorder::new(&server, &new.pane, "")?;
    assert!(old.pane.id() == new.pane.id() && old.pane != new.pane);
    let results = [
        old.pane.info().map(drop),
        old.pane.send_text("x"),
        old.pane.send_text("x\n".repeat(10_000)),
        old.pane.send_keys([Key::Up; 2000]),
        old.pane.run("true").map(drop),
        old.pane.split(Direction::Up).map(drop),
        old.pane.kill(),
        old.pane.watch().map(drop),
        old.window.rename("x"),
        old.window.options().set("@x", 1),
        old.session.kill(),
        old.link.unlink(),
        new.pane.swap_with(&old.pane),
        old.pane.swap_with(&new.pane),
        server
            .new_session(NewSession::new().grouped_with(&old.session))
            .map(drop),
    ];
    for (at, result) in results.iter().enumerate() {
        assert!(
            matches!(result, Err(error @ Error::Stale { .. }) if !error.is_retryable()),
            "{at}: {result:?}"
        );
    }
    assert_eq!((server.panes()?.len(), recorder.received()?), (1, vec![]));
    assert_eq!(
        HashSet::from([
            new.pane.to_owned(),
            server.pane(new.pane.id())?,
            new.window.active_pane()?
        ])
        .len(),
        1
    );
    Ok(())
}

#[test]
fn common_calls_take_one_process() -> Outcome {
    let (server, made) = session()?;
    let (through, count) = counted(&server)?;
    let pane = through.pane(made.pane.id())?;
    let session = pane.session()?;
    pane.info()?;
    pane.format("#{pane_pid}")?;
    pane.send_line("true")?;
    pane.send_keys([Key::Enter])?;
    pane.capture()?;
    pane.split(Direction::Down)?;
    session.new_window("two")?;
    through.new_session("more")?;
    through.session_named("main")?;
    through.panes()?;
    through.snapshot()?;
    through.query(PaneInfo::active().eq(true))?;
    assert_eq!(count(), 14);
    Ok(())
}

#[test]
fn a_lived_in_config_does_not_confuse_anything() -> Outcome {
    let dir = tempfile::tempdir()?;
    let config = "set -g base-index 1\nset -gw pane-base-index 1\nset -g renumber-windows on\nset -g history-limit 50000\n\
                  set -gw pane-border-status top\nset -gw mode-keys vi\nset -g prefix C-a\nset -g buffer-limit 1\n\
                  set-hook -g after-new-window 'display -p \"noise|1|\" ; select-pane -t %999'\n\
                  set-hook -g after-list-panes 'display -p more'\n";
    std::fs::write(dir.path().join("conf"), config)?;
    let server = TestServer::with(Server::builder().config(dir.path().join("conf")))?;
    let made = server.new_session("main")?.session.new_window("second")?;
    assert_eq!(
        (
            made.link.index,
            made.pane.info()?.index,
            server.panes()?.len()
        ),
        (2, 1, 2)
    );
    assert_eq!(
        made.pane.split(Direction::Down)?.run("echo fine")?.output,
        "fine\n"
    );
    made.window.apply_layout(&made.window.layout()?)?;
    assert_eq!(server.snapshot()?.panes().len(), 3);
    Ok(())
}
