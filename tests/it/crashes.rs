//! Sequences that kill or hang some release when sent as tmux's manual would have them.

use crate::fixture::*;

#[test]
fn a_window_is_respawned_with_a_chooser_a_zoom_and_a_last_pane() -> Outcome {
    let (server, made) = session()?;
    let second = made.pane.split(Split::new(Direction::Down).select())?;
    second.choose(Chooser::Windows)?;
    second.zoom()?;
    made.window.respawn(Respawn::new())?;
    fails!(made.window.select_last_pane(), Tmux);
    made.pane.kill()?;
    assert!(server.is_alive()?);
    Ok(())
}

#[test]
fn windows_are_not_made_while_a_global_manual_size_would_be_fatal() -> Outcome {
    let (server, made) = session()?;
    let fatal = is_since(&server, "3.3")? && !is_since(&server, "3.7")?;
    // One window's own manual size is harmless, even where a client shows it.
    made.window.resize(50, 20)?;
    let client = attach(&made.session)?;
    made.session.new_window("fine")?;
    drop(client);
    eventually!(server.clients()?.is_empty());
    server.window_options().set("window-size", "manual")?;
    for created in [
        server.new_session("a"),
        made.session.new_window("b"),
        server.new_session(NewSession::new().grouped_with(&made.session)),
    ] {
        assert_eq!(matches!(created, Err(Error::InvalidInput { .. })), fatal, "{created:?}");
    }
    made.session.info()?;
    Ok(())
}

#[test]
fn a_group_keeps_the_same_indexes() -> Outcome {
    let (server, made) = session()?;
    let link = made.link.move_to(&made.session, Position::Index(3))?;
    let twin = server.new_session(NewSession::new().grouped_with(&made.session))?.session;
    let indexes = || made.window.links().map(|links| links.iter().map(|link| link.index).collect::<Vec<_>>());
    fails!(link.move_to(&twin, Position::Before(3)), InvalidInput);
    assert_eq!(indexes()?, [3, 3]);
    twin.renumber()?;
    assert_eq!(indexes()?, [0, 0]);
    Ok(())
}

#[test]
fn a_sessions_only_pane_is_joined_elsewhere_while_it_shows_the_tree() -> Outcome {
    let (server, made) = session()?;
    let other = server.new_session("other")?;
    made.pane.choose(Chooser::Tree)?;
    made.pane.join(&other.pane, Direction::Down)?;
    assert_eq!(made.pane.window()?, other.window);
    Ok(())
}

#[test]
fn floating_panes_get_no_layout_or_size_that_tmux_cannot_take() -> Outcome {
    let (server, made) = session()?;
    if !is_since(&server, "3.8")? {
        fails!(made.window.apply_layout(&crate::parsers::signed("80x24,0,0{}<>").parse()?), Unsupported);
        made.pane.split(Direction::Right)?;
        if made.pane.float(Float::new()).is_ok() {
            fails!(made.window.resize(2, 1), InvalidInput);
            made.window.resize(40, 10)?;
        }
    }
    assert!(server.is_alive()?);
    Ok(())
}
