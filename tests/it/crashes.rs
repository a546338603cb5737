//! Sequences that kill or hang some release when sent as tmux's manual would have them.

use std::ops::Range;
use std::path::Path;
use std::{fs, thread};

use crate::fixture::*;
use crate::layouts::signed;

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

/// Has `call` give the daemon a shell line that lasts until the file `go` is there, and cancels it.
/// Then `end` gets that file and the process that the daemon started, and must end the latter.
fn survives_a_forsaken_line(
    call: impl Fn(&Server, &str) -> Result<()> + Sync,
    end: impl Fn(&Path, u32) -> Outcome,
) -> Outcome {
    let (server, made) = session()?;
    let (dir, cancel) = (server.dir(), Cancel::new());
    let line = format!(
        "cd {}; echo $$ >new; mv new pid; until [ -e go -o ! -e pid ]; do sleep 0.05; done",
        quote(dir)
    );
    thread::scope(|scope| {
        scope.spawn(|| fails!(call(&server.with_cancel(&cancel), &line), Cancelled));
        eventually!(dir.join("pid").exists());
        cancel.cancel();
    });
    // By the time that this is answered, the daemon has seen the other client go.
    let daemon = server.info()?.pid;
    let shell = fs::read_to_string(dir.join("pid"))?.trim().parse()?;
    let mut started = shell;
    while parent_of(started)? != daemon {
        started = parent_of(started)?;
    }
    end(&dir.join("go"), started)?;
    eventually!(!is_running(started) && !is_running(shell));
    assert!(server.run_shell("sleep 0.2")?.success());
    assert_eq!(server.info()?.pid, daemon);
    assert_eq!(made.pane.info()?.mode, None);
    Ok(())
}

#[test]
fn a_shell_command_is_killed_after_its_caller_has_gone() -> Outcome {
    survives_a_forsaken_line(
        |server, line| server.run_shell(line).map(drop),
        |go, started| {
            signal(started, Sig::KILL)?;
            Ok(fs::write(go, "")?)
        },
    )
}

#[test]
fn a_branch_does_not_parse_after_its_caller_has_gone() -> Outcome {
    survives_a_forsaken_line(
        |server, line| server.if_shell(line, command(["nonsense"]), None).map(drop),
        |go, _| Ok(fs::write(go, "")?),
    )
}

#[test]
fn one_windows_own_manual_size_is_harmless_even_where_a_client_shows_it() -> Outcome {
    let (_server, made, _person) = attached()?;
    made.window.resize(50, 20)?;
    made.session.new_window("fine")?;
    assert_eq!(made.session.windows()?.len(), 2);
    Ok(())
}

#[test]
fn windows_are_not_made_while_a_global_manual_size_would_be_fatal() -> Outcome {
    let (server, made) = session()?;
    let fatal = is_since(&server, "3.3")? && !is_since(&server, "3.7")?;
    made.window.resize(50, 20)?;
    server.window_options().set("window-size", "manual")?;
    for created in [
        server.new_session("a"),
        made.session.new_window("b"),
        server.new_session(NewSession::new().grouped_with(&made.session)),
    ] {
        if fatal {
            fails!(created, InvalidInput);
        } else {
            created?;
        }
    }
    assert_eq!(server.sessions()?.len(), if fatal { 1 } else { 3 });
    Ok(())
}

#[test]
fn a_global_manual_size_is_seen_behind_the_window_that_a_client_shows() -> Outcome {
    let (server, made) = session()?;
    made.window.options().set("window-size", "latest")?;
    let _person = server.attach(&made.session)?;
    server.window_options().set("window-size", "manual")?;
    let created = made.session.new_window("b");
    if is_since(&server, "3.3")? && !is_since(&server, "3.7")? {
        fails!(created, InvalidInput);
    } else {
        created?;
    }
    assert!(server.is_alive()?);
    Ok(())
}

#[test]
fn a_pane_that_a_zoom_hides_is_resized() -> Outcome {
    let (_server, made) = session()?;
    made.pane.split(Direction::Down)?.zoom()?;
    made.pane.resize(Resize::By(Direction::Up, 2))?;
    assert_eq!(made.pane.info()?.height, 10);
    Ok(())
}

#[test]
fn a_group_keeps_the_same_indexes() -> Outcome {
    let (server, made) = session()?;
    let link = made.link.move_to(&made.session, Position::Index(3))?;
    let grouped = NewSession::new().grouped_with(&made.session);
    let twin = server.new_session(grouped)?.session;
    let indexes =
        || -> Result<Vec<u32>> { Ok(made.window.links()?.iter().map(|link| link.index).collect()) };
    fails!(link.move_to(&twin, Position::Before(3)), InvalidInput);
    assert_eq!(indexes()?, [3, 3]);
    twin.renumber()?;
    assert_eq!(indexes()?, [0, 0]);
    Ok(())
}

#[test]
fn a_groups_last_window_is_not_taken_from_3_8() -> Outcome {
    let (server, made) = session()?;
    type Take<'a> = &'a dyn Fn(&Created) -> Result<()>;
    let takes: [Take<'_>; 4] = [
        &|new| new.window.kill(),
        &|new| new.pane.kill(),
        &|new| new.pane.join(&made.pane, Direction::Down),
        &|new| new.link.move_to(&made.session, Position::Free).map(drop),
    ];
    for take in takes {
        let new = server.new_session(NewSession::new())?;
        server.new_session(NewSession::new().grouped_with(&new.session))?;
        new.session.new_window("not the last")?.window.kill()?;
        if is_since(&server, "3.8")? {
            fails!(take(&new), Unsupported);
        } else {
            take(&new)?;
            fails!(new.session.info(), NotFound);
        }
    }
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
fn a_layout_with_floating_panes_is_refused_before_3_8() -> Outcome {
    let (server, made) = session()?;
    skip_unless!(!is_since(&server, "3.8")?, "tmux 3.8 takes such layouts");
    let layout = signed("80x24,0,0{}<>").parse()?;
    fails!(made.window.apply_layout(&layout), Unsupported);
    Ok(())
}

#[test]
fn a_floating_pane_that_is_refused_leaves_the_zoom_alone() -> Outcome {
    let (server, Created { window, pane, .. }) = session()?;
    pane.split(Direction::Right)?.zoom()?;
    let too_low = pane.float(Float::new().size(Size::Cells(9), Size::Percent(4)));
    if is_since(&server, "3.7")? {
        fails!(too_low, InvalidInput);
    } else {
        fails!(too_low, Unsupported);
    }
    assert!(window.info()?.zoomed);
    Ok(())
}

#[test]
fn a_window_with_a_floating_pane_is_not_rearranged() -> Outcome {
    let (server, Created { window, pane, .. }) = session()?;
    pane.split(Direction::Right)?.zoom()?;
    let floated = pane.float(Float::new());
    if is_since(&server, "3.7")? {
        let floating = floated?;
        let before = window.layout()?;
        for result in [
            window.resize(2, 1),
            window.rotate_up(),
            window.select_layout(NamedLayout::Tiled),
            window.next_layout(),
            floating.resize(Resize::By(Direction::Up, 3)),
            pane.zoom(),
        ] {
            assert_contains(fails!(result, Unsupported), "floating pane");
        }
        if is_since(&server, "3.8")? {
            fails!(pane.split(Direction::Down), Unsupported);
        }
        assert_eq!(window.layout()?, before);
        assert!(!window.info()?.zoomed);
        floating.kill()?;
    } else {
        fails!(floated, Unsupported);
    }
    // With no floating pane, nothing is refused.
    window.rotate_up()?;
    assert_eq!(pane.info()?.index, 1);
    Ok(())
}

#[test]
fn a_window_is_not_widened_under_copy_mode_from_3_7() -> Outcome {
    let (server, Created { window, pane, .. }) = session()?;
    let last = pane.split(Direction::Right)?.split(Direction::Right)?;
    last.copy_mode()?;
    // Earlier releases widen it with the mode open.
    if is_since(&server, "3.7")? {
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

/// One random call that rearranges something, and which one it was. Refusals are expected.
fn rearrange(server: &Server, all: &Snapshot, dice: &mut Dice) -> (usize, Result<()>) {
    let PaneInfo { pane, window, .. } = dice.pick(all.panes());
    let other = dice.pick(all.panes()).pane;
    let link = &dice.pick(all.links());
    let peer = &dice.pick(all.links());
    let session = &peer.session;
    let idle = ["cat", "-"];
    let positions = [
        Position::Free,
        Position::Index(dice.roll(4) as u32),
        Position::Before(peer.index),
        Position::After(peer.index),
    ];
    let position = dice.pick(&positions);
    let side = dice.pick(&[
        Direction::Left,
        Direction::Right,
        Direction::Up,
        Direction::Down,
    ]);
    let which = dice.roll(32);
    let cells = dice.pick(&[1, 2, 5, 40, 200]);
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
        26 => window.resize(cells, dice.pick(&[1, 3, 24])),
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

fn survives_rearranging(seeds: Range<u64>) -> Outcome {
    for seed in seeds {
        let server = TestServer::new()?;
        let pid = server.info()?.pid;
        let mut dice = Dice(seed);
        // Which calls were made, and whether each succeeded.
        let mut history = Vec::new();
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
        // Making a session starts a new daemon if the old one has died, so being up is not enough.
        let still = server.info().ok().map(|info| info.pid);
        assert_eq!(still, Some(pid), "seed {seed}, after {history:?}");
        // A daemon would also survive if every call were refused.
        let succeeded = history.iter().filter(|(_, succeeded)| *succeeded).count();
        assert!(succeeded > history.len() / 3, "seed {seed}: {history:?}");
    }
    Ok(())
}

#[test]
fn random_rearranging_kills_no_daemon() -> Outcome {
    survives_rearranging(0..some_of(3) as u64)
}

#[test]
#[ignore = "takes minutes"]
fn a_soak_of_random_rearranging_kills_no_daemon() -> Outcome {
    survives_rearranging(0..60)
}
