//! Lookups, listings, and handles whose object or daemon has gone.

use std::collections::HashSet;
use std::time::Duration;

use crate::fixture::*;

/// Where [`with_a_shared_window`] links its window.
const PLACES: [&str; 5] = ["main:0", "main:5", "other:7", "twin:0", "twin:5"];

/// A server, its window `shared`, and the session `other`, which also has a window of its own.
fn with_a_shared_window() -> Outcome<(TestServer, Created, Created)> {
    let (server, made) = session()?;
    made.window.rename("shared")?;
    made.window.link_into(&made.session, Position::Index(5))?;
    let other = server.new_session("other")?;
    made.window.link_into(&other.session, Position::Index(7))?;
    server.new_session(NewSession::named("twin").grouped_with(&made.session))?;
    Ok((server, made, other))
}

#[test]
fn shared_window_resolves_by_id() -> Outcome {
    let (server, made, _) = with_a_shared_window()?;
    assert_eq!(server.pane(made.pane.id())?, made.pane);
    assert_eq!(server.pane(made.pane.id())?.info()?.window, made.window);
    assert_eq!(server.window(made.window.id())?, made.window);
    assert_eq!(server.window_named("shared")?, made.window);
    assert_eq!(made.session.window_named("shared")?, made.window);
    Ok(())
}

#[test]
fn a_shared_windows_session_is_the_one_that_tmux_chooses() -> Outcome {
    let (server, made, _) = with_a_shared_window()?;
    let ask = command(["display-message", "-p", "-t", "%0", "#{session_id}"]);
    assert_eq!(server.cmd(ask)?, format!("{}\n", made.pane.session()?));
    assert_eq!(made.window.session()?, made.pane.session()?);
    Ok(())
}

#[test]
fn a_shared_window_is_listed_once_for_each_place() -> Outcome {
    let (server, made, _) = with_a_shared_window()?;
    let rows = server.panes()?.filter(|row| row.pane == made.pane);
    let places: Vec<_> = rows
        .iter()
        .map(|row| format!("{}:{}", row.session_name, row.link.index))
        .collect();
    assert_eq!(places, PLACES);
    let links: Vec<_> = rows.iter().map(|row| row.link.clone()).collect();
    assert_eq!(made.window.links()?.to_vec(), links);
    assert_eq!(server.windows()?.len(), 6);
    Ok(())
}

#[test]
fn an_id_that_is_listed_twice_is_ambiguous_and_the_error_says_what_to_do() -> Outcome {
    let (server, made, other) = with_a_shared_window()?;
    let message = fails!(server.panes()?.by_id(made.pane.id()), Ambiguous);
    for part in ["%0", "`server.pane(id)`"].into_iter().chain(PLACES) {
        assert_contains(&message, part);
    }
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
    assert_contains(fails!(server.window_named("same"), Ambiguous), "job-10:0");
    Ok(())
}

#[test]
fn a_name_that_tmux_escaped_is_found_as_it_is_listed() -> Outcome {
    let server = TestServer::new()?;
    server.cmd(command(["new-session", "-d", "-s", r"odd\name $x.y"]))?;
    let row = server.sessions()?.one()?.clone();
    assert_eq!(server.session_named(&row.name)?, row.session);
    Ok(())
}

#[test]
fn a_handle_from_before_a_restart_touches_nothing() -> Outcome {
    let (server, old) = session()?;
    server.kill()?;
    let new = server.new_session("main")?;
    let recorder = Recorder::new(&server, &new.pane)?;
    assert_eq!(old.pane.id(), new.pane.id());
    assert_ne!(old.pane, new.pane);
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
    assert_eq!(server.panes()?.len(), 1);
    assert_eq!(recorder.received()?, b"");
    Ok(())
}

#[test]
fn handles_to_one_pane_are_equal_however_they_were_got() -> Outcome {
    let (server, made) = session()?;
    let by_id = server.pane(made.pane.id())?;
    let by_window = made.window.active_pane()?;
    assert_eq!(HashSet::from([made.pane, by_id, by_window]).len(), 1);
    Ok(())
}

#[test]
fn common_calls_take_one_process() -> Outcome {
    skip_if_far!("it counts or kills this machine's processes");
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
    // That is one for each call through `through`, `pane` and `session`.
    assert_eq!(count(), 13);

    // From 3.7 a query is sent again if it took so long that tmux may have given up on its filter.
    let began = std::time::Instant::now();
    through.query(PaneInfo::active().eq(true))?;
    let may_repeat = began.elapsed().as_millis() >= 95 && is_since(&server, "3.7")?;
    let most = 14 + usize::from(may_repeat);
    assert!((14..=most).contains(&count()), "{}", count());
    Ok(())
}

#[test]
fn a_lived_in_config_does_not_confuse_anything() -> Outcome {
    const CONFIG: &str = r#"
set -g base-index 1
set -gw pane-base-index 1
set -g renumber-windows on
set -g history-limit 50000
set -gw pane-border-status top
set -gw mode-keys vi
set -g prefix C-a
set -g buffer-limit 1
set-hook -g after-new-window 'display -p "noise|1|" ; select-pane -t %999'
set-hook -g after-list-panes 'display -p more'
"#;
    let dir = tempfile::tempdir()?;
    let config = dir.path().join("conf");
    std::fs::write(&config, CONFIG)?;
    let server = TestServer::with(Server::builder().config(config))?;
    let made = server.new_session("main")?.session.new_window("second")?;
    assert_eq!(made.link.index, 2);
    assert_eq!(made.pane.info()?.index, 1);
    assert_eq!(server.panes()?.len(), 2);

    let below = made.pane.split(Direction::Down)?;
    assert_eq!(below.run("echo fine")?.output, "fine\n");
    made.window.apply_layout(&made.window.layout()?)?;
    assert_eq!(server.snapshot()?.panes().len(), 3);
    Ok(())
}

#[test]
fn handles_stay_equal_whatever_becomes_of_the_way_to_their_socket() -> Outcome {
    skip_if_far!("it uses the socket's file itself");
    let (server, made) = session()?;
    let link = server.dir().join("link");
    std::os::unix::fs::symlink(server.socket_path(), &link)?;
    let linked = builder().socket_path(&link).build()?.pane(made.pane.id())?;
    assert_eq!(linked, made.pane);
    std::fs::remove_file(&link)?;
    server.kill()?;
    assert_eq!(linked, made.pane);
    Ok(())
}

#[test]
fn a_handle_has_a_timeout_of_its_own_and_passes_it_on() -> Outcome {
    const BRIEF: Duration = Duration::from_secs(3);
    let (server, made, person) = attached()?;
    let from_a_pane = made.pane.with_timeout(BRIEF).window()?;
    let pid = server.info()?.pid;
    signal(pid, Sig::STOP)?;
    let answers = [
        made.session.with_timeout(SHORT).info().map(drop),
        made.window.with_timeout(SHORT).info().map(drop),
        made.pane.with_timeout(SHORT).info().map(drop),
        person.client().with_timeout(SHORT).info().map(drop),
        from_a_pane.info().map(drop),
    ];
    signal(pid, Sig::CONT)?;
    for (answer, timeout) in answers.into_iter().zip([SHORT, SHORT, SHORT, SHORT, BRIEF]) {
        let is_late = |error: &Error| match error {
            Error::Timeout { after, .. } => *after == timeout,
            error => error.is_timeout(),
        };
        assert!(answer.as_ref().is_err_and(is_late), "{answer:?}");
    }
    assert_eq!(made.pane.with_timeout(SHORT), made.pane);
    Ok(())
}
