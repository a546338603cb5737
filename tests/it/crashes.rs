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
        assert_eq!(
            matches!(created, Err(Error::InvalidInput { .. })),
            fatal,
            "{created:?}"
        );
    }
    made.session.info()?;
    Ok(())
}

#[test]
fn a_group_keeps_the_same_indexes() -> Outcome {
    let (server, made) = session()?;
    let link = made.link.move_to(&made.session, Position::Index(3))?;
    let twin = server
        .new_session(NewSession::new().grouped_with(&made.session))?
        .session;
    let indexes = || {
        made.window
            .links()
            .map(|links| links.iter().map(|link| link.index).collect::<Vec<_>>())
    };
    fails!(link.move_to(&twin, Position::Before(3)), InvalidInput);
    assert_eq!(indexes()?, [3, 3]);
    twin.renumber()?;
    assert_eq!(indexes()?, [0, 0]);
    Ok(())
}

#[test]
fn the_other_windows_of_a_group_are_killed_around_one_that_is_linked_twice() -> Outcome {
    let (server, made) = session()?;
    for name in ["a", "b", "c"] {
        made.session
            .new_window(name)?
            .window
            .link_into(&made.session, Position::Free)?;
    }
    made.window.link_into(&made.session, Position::Free)?;
    let twin = server
        .new_session(NewSession::new().grouped_with(&made.session))?
        .session;
    twin.link_at(0)?.kill_others()?;
    let left: Vec<_> = server
        .windows()?
        .iter()
        .map(|row| row.window.clone())
        .collect();
    assert_eq!(left, [&made.window; 4].map(Window::clone));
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
fn a_window_with_a_floating_pane_is_not_rearranged_on_3_7() -> Outcome {
    let (server, Created { window, pane, .. }) = session()?;
    if is_since(&server, "3.8")? {
        return Ok(());
    }
    fails!(
        window.apply_layout(&crate::parsers::signed("80x24,0,0{}<>").parse()?),
        Unsupported
    );
    if !is_since(&server, "3.7")? {
        return Ok(());
    }
    pane.split(Direction::Right)?.zoom()?;
    fails!(
        pane.float(Float::new().size(Size::Cells(9), Size::Percent(4))),
        InvalidInput
    );
    assert!(window.info()?.zoomed);
    let floating = pane.float(Float::new())?;
    let before = window.layout()?;
    for result in [
        window.resize(2, 1),
        window.rotate_up(),
        window.select_layout(NamedLayout::Tiled),
        window.next_layout(),
        floating.resize(Resize::By(Direction::Up, 3)),
        pane.zoom(),
    ] {
        assert!(fails!(result, Unsupported).contains("floating pane"));
    }
    assert_eq!((window.layout()?, window.info()?.zoomed), (before, false));
    floating.kill()?;
    Ok(window.rotate_up()?)
}

#[test]
fn a_window_is_not_widened_under_copy_mode_on_3_7() -> Outcome {
    let (server, Created { window, pane, .. }) = session()?;
    let last = pane.split(Direction::Right)?.split(Direction::Right)?;
    last.copy_mode()?;
    if is_since(&server, "3.7")? && !is_since(&server, "3.8")? {
        fails!(window.resize(300, 24), Unsupported);
        window.resize(70, 40)?;
        last.leave_mode()?;
    }
    window.resize(300, 24)?;
    assert_eq!(window.info()?.width, 300);
    Ok(())
}

#[test]
fn zoomed_windows_are_killed() -> Outcome {
    let (server, made) = session()?;
    let kills: [&dyn Fn(Created) -> Result<()>; 4] = [
        &|new| new.window.kill(),
        &|new| new.session.kill(),
        &|new| new.session.new_window("stays")?.link.kill_others(),
        &|_| made.session.kill_others(),
    ];
    for kill in kills.iter().cycle().take(24) {
        let new = server.new_session(NewSession::new())?;
        new.pane.split(Direction::Down)?.zoom()?;
        kill(new)?;
    }
    assert_eq!(server.panes()?.len(), 1);
    Ok(())
}

/// One random call that rearranges something. Refusals are expected.
fn rearrange(server: &Server, all: &Snapshot, dice: &mut Dice) -> (usize, Result<()>) {
    let mut pane = || all.panes()[dice.roll(all.panes().len())].clone();
    let (PaneInfo { pane, window, .. }, other) = (pane(), pane().pane);
    let [link, peer] = [(); 2].map(|()| &all.links()[dice.roll(all.links().len())]);
    let (session, idle) = (&peer.session, ["cat", "-"]);
    let position = [
        Position::Free,
        Position::Index(dice.roll(4) as u32),
        Position::Before(peer.index),
        Position::After(peer.index),
    ][dice.roll(4)];
    let side = [
        Direction::Left,
        Direction::Right,
        Direction::Up,
        Direction::Down,
    ][dice.roll(4)];
    let (which, cells) = (dice.roll(32), [1, 2, 5, 40, 200][dice.roll(5)]);
    let result = match which {
        0 => server
            .new_session(NewSession::new().grouped_with(session))
            .map(drop),
        1 => session
            .new_window(NewWindow::new().at(position).argv(idle))
            .map(drop),
        2..5 => pane.split(Split::new(side).argv(idle)).map(drop),
        5 => pane
            .split(Split::new(side).full().select().argv(idle))
            .map(drop),
        6 => pane.select(),
        7 => window.link_into(session, position).map(drop),
        8 => link.move_to(session, position).map(drop),
        9 => link.swap_with(peer),
        10 => link.unlink(),
        11 => link.select(),
        12 => link.kill_others(),
        13 => session.renumber(),
        14 => session.kill(),
        15 => pane.kill(),
        16 => pane.join(&other, side),
        17 => pane.swap_with(&other),
        18 => pane.break_out(session, position).map(drop),
        19 => pane.zoom(),
        20 => pane.resize(Resize::By(side, cells)),
        21 => pane.choose(Chooser::Tree),
        22 => pane.copy_mode(),
        23 => pane.clock_mode(),
        24 => pane.clear_history(),
        25 => pane.select_toward(side).map(drop),
        26 => window.resize(cells, [1, 3, 24][dice.roll(3)]),
        27 => window.respawn(Respawn::new()),
        28 => window.rotate_up(),
        29 => window.next_layout(),
        30 => window
            .layout()
            .and_then(|layout| window.apply_layout(&layout)),
        _ => window.select_last_pane().map(drop),
    };
    (which, result)
}

fn survives_rearranging(seeds: std::ops::Range<u64>) -> Outcome {
    for seed in seeds {
        let (server, mut dice, mut history) = (TestServer::new()?, Dice(seed), Vec::new());
        for _ in 0..150 {
            let all = server
                .snapshot()
                .map_err(|error| format!("seed {seed}, after {history:?}: {error}"))?;
            if all.windows().len() < 2 {
                server.new_session(NewSession::new().argv(["cat", "-"]))?;
                continue;
            }
            let (which, result) = rearrange(&server, &all, &mut dice);
            history.push((which, result.is_ok()));
        }
    }
    Ok(())
}

#[test]
fn random_rearranging_kills_no_daemon() -> Outcome {
    survives_rearranging(0..3)
}

#[test]
#[ignore = "takes minutes"]
fn a_soak_of_random_rearranging_kills_no_daemon() -> Outcome {
    survives_rearranging(0..60)
}
