//! Moving windows and panes about.

use crate::fixture::*;

/// A session's windows, each as its index and name: `0a 1b`.
fn order(session: &Session) -> Outcome<String> {
    Ok(session
        .windows()?
        .iter()
        .map(|row| format!("{}{}", row.link.index, row.name))
        .collect::<Vec<_>>()
        .join(" "))
}

fn panes(window: &Window) -> Outcome<Vec<Pane>> {
    Ok(window.panes()?.into_iter().map(|row| row.pane).collect())
}

/// Two sessions that share windows. `a` has `0a 1b 2a`, and `x` has `0x 4b`.
struct Shared {
    server: TestServer,
    a: Session,
    x: Session,
}

impl Shared {
    fn new() -> Outcome<Self> {
        let server = TestServer::new()?;
        let a = server.new_session(NewSession::named("a").window_name("a"))?;
        let x = server.new_session(NewSession::named("x").window_name("x"))?;
        let b = a.session.new_window("b")?;
        let again = a.window.link_into(&a.session, Position::Free)?;
        assert_eq!(again, a.session.link_at(2)?);
        let abroad = b.window.link_into(&x.session, Position::Index(4))?;
        assert_eq!(abroad, x.session.link_at(4)?);
        Ok(Self {
            server,
            a: a.session,
            x: x.session,
        })
    }
}

#[test]
fn a_window_is_linked_at_a_free_index_only() -> Outcome {
    let shared = Shared::new()?;
    let window = shared.a.link_at(0)?.window;
    let taken = Position::Index(4);
    fails!(window.link_into(&shared.x, taken), AlreadyExists);
    assert_eq!(order(&shared.a)?, "0a 1b 2a");
    assert_eq!(order(&shared.x)?, "0x 4b");
    Ok(())
}

#[test]
fn a_link_is_selected_in_its_own_session_and_at_its_own_index() -> Outcome {
    let Shared {
        server: _server,
        a,
        x,
    } = Shared::new()?;
    x.link_at(4)?.select()?;
    assert_eq!(x.active_link()?, x.link_at(4)?);
    assert_eq!(a.active_link()?, a.link_at(0)?);
    a.link_at(2)?.select()?;
    assert_eq!(a.info()?.active_index, 2);

    assert_eq!(a.select_next()?.index, 0);
    assert_eq!(a.select_last()?.index, 2);
    assert_eq!(a.select_previous()?.index, 1);
    Ok(())
}

#[test]
fn a_link_is_moved_and_unlinked_without_the_windows_other_links() -> Outcome {
    let Shared {
        server: _server,
        a,
        x,
    } = Shared::new()?;
    let moved = a.link_at(2)?.move_to(&x, Position::Before(0))?;
    assert_eq!(moved.index, 0);
    assert_eq!(order(&a)?, "0a 1b");
    assert_eq!(order(&x)?, "0a 1x 4b");

    moved.unlink()?;
    // This is now the window's last link.
    fails!(a.link_at(0)?.unlink(), Tmux);
    x.renumber()?;
    assert_eq!(order(&x)?, "0x 1b");
    Ok(())
}

#[test]
fn links_are_swapped_and_other_windows_are_killed_everywhere() -> Outcome {
    let Shared {
        server: _server,
        a,
        x,
    } = Shared::new()?;
    a.link_at(2)?.unlink()?;
    a.link_at(0)?.swap_with(&a.link_at(1)?)?;
    assert_eq!(order(&a)?, "0b 1a");
    a.link_at(1)?.kill_others()?;
    assert_eq!(order(&a)?, "1a");
    assert_eq!(order(&x)?, "0x");
    Ok(())
}

#[test]
fn other_sessions_are_killed_and_shared_windows_stay() -> Outcome {
    let Shared { server, a, .. } = Shared::new()?;
    a.kill_others()?;
    assert_eq!(server.sessions()?.one()?.session, a);
    assert_eq!(order(&a)?, "0a 1b 2a");
    Ok(())
}

#[test]
fn a_link_whose_index_has_moved_on_hits_nothing() -> Outcome {
    let (_server, made) = session()?;
    made.window.rename("a")?;
    let b = made.session.new_window("b")?;
    b.link.swap_with(&made.link)?;
    // With its index empty, tmux would look for a window of that name.
    let named = made.session.new_window("2")?;
    let fresh = named.link.move_to(&made.session, Position::Index(9))?;
    for link in [&made.link, &named.link] {
        for result in [
            link.select(),
            link.unlink(),
            link.kill_others(),
            link.swap_with(&fresh),
            fresh.swap_with(link),
            link.move_to(&made.session, Position::Free).map(drop),
        ] {
            fails!(result, NotFound);
        }
    }
    assert_eq!(order(&made.session)?, "0b 1a 92");
    Ok(())
}

#[test]
fn nothing_moves_between_servers() -> Outcome {
    let (_server, made) = session()?;
    let (_other, foreign) = session()?;
    fails!(
        made.window.link_into(&foreign.session, Position::Free),
        InvalidInput
    );
    fails!(made.pane.join(&foreign.pane, Direction::Up), InvalidInput);
    Ok(())
}

/// A window of 80 columns, and its left and right panes. The left is active.
fn side_by_side() -> Outcome<(TestServer, Pane, Pane)> {
    let (server, made) = session()?;
    let right = made.pane.split(Direction::Right)?;
    Ok((server, made.pane, right))
}

#[test]
fn panes_are_selected_by_direction_and_by_history() -> Outcome {
    let (_server, left, right) = side_by_side()?;
    assert_eq!(left.select_toward(Direction::Right)?, right);
    assert_eq!(left.window()?.select_last_pane()?, left);
    Ok(())
}

#[test]
fn panes_are_resized() -> Outcome {
    let (_server, left, _) = side_by_side()?;
    for (resize, width) in [
        (Resize::Width(Size::Cells(10)), 10),
        (Resize::By(Direction::Right, 5), 15),
        (Resize::Width(Size::Percent(50)), 40),
    ] {
        left.resize(resize)?;
        assert_eq!(left.info()?.width, width);
    }
    Ok(())
}

#[test]
fn zooming_and_unzooming_do_not_toggle() -> Outcome {
    let (_server, left, right) = side_by_side()?;
    for pane in [&left, &left, &right] {
        pane.zoom()?;
        let state = pane.format("#{pane_width} #{pane_active} #{window_zoomed_flag}")?;
        assert_eq!(state, "80 1 1");
    }
    let window = left.window()?;
    for _ in 0..2 {
        window.unzoom()?;
        assert!(!window.info()?.zoomed);
    }
    Ok(())
}

#[test]
fn marking_does_not_toggle_or_unzoom_and_unmarking_spares_another_pane() -> Outcome {
    let (_server, left, right) = side_by_side()?;
    for pane in [&left, &left, &right] {
        pane.zoom()?;
        pane.mark()?;
        assert_eq!(pane.format("#{pane_marked} #{window_zoomed_flag}")?, "1 1");
    }
    left.unmark()?;
    assert_eq!(right.format("#{pane_marked}")?, "1");
    right.unmark()?;
    assert_eq!(right.format("#{pane_marked_set}")?, "0");
    Ok(())
}

#[test]
fn panes_are_swapped_and_rotated() -> Outcome {
    let (_server, made) = session()?;
    let a = made.pane;
    let b = a.split(Direction::Down)?;
    let c = b.split(Direction::Down)?;
    a.swap_with(&c)?;
    assert_eq!(panes(&made.window)?, [&c, &b, &a].map(Pane::clone));
    made.window.rotate_up()?;
    assert_eq!(panes(&made.window)?, [&b, &a, &c].map(Pane::clone));
    made.window.rotate_down()?;
    assert_eq!(panes(&made.window)?, [c, b, a]);
    Ok(())
}

#[test]
fn a_pane_is_broken_out_and_joined_again() -> Outcome {
    let (server, made) = session()?;
    let pane = made.pane.split(Direction::Down)?;
    let out = pane.break_out(&made.session, Position::Index(7))?;
    assert_eq!(out.index, 7);
    assert_eq!(pane.window()?, out.window);
    assert_eq!(made.session.info()?.active_index, 0);

    // It is now alone in its window, which tmux treats as a move of the window.
    let other = server.new_session("other")?.session;
    assert_eq!(pane.break_out(&other, Position::Free)?.session, other);
    assert_eq!(pane.session()?, other);

    pane.join(&made.pane, Placement::new(Direction::Right).cells(12))?;
    assert_eq!(pane.window()?, made.window);
    assert_eq!(pane.info()?.width, 12);
    Ok(())
}

#[test]
fn the_other_panes_of_a_window_are_killed() -> Outcome {
    let (_server, made) = session()?;
    let middle = made.pane.split(Direction::Down)?;
    middle.split(Direction::Down)?;
    middle.kill_others()?;
    assert_eq!(panes(&made.window)?, [middle]);
    Ok(())
}

#[test]
fn floating_panes_need_3_7() -> Outcome {
    let (server, made) = session()?;
    let floated = made.pane.float(
        Float::new()
            .size(Size::Cells(30), Size::Cells(8))
            .at(5, 3)
            .shell("echo afloat; exec cat"),
    );
    if is_since(&server, "3.7")? {
        let pane = floated?;
        pane.wait_for_text("afloat", LONG)?;
        assert_eq!(pane.format("#{pane_floating_flag}")?, "1");
        assert_eq!(made.pane.info()?.width, 80);
        // A border may take a column on each side.
        assert!((28..=30).contains(&pane.info()?.width));
        made.window.layout()?;
    } else {
        assert!(fails!(floated, Unsupported).contains("3.7"));
    }
    Ok(())
}

#[test]
fn copy_mode_searches_and_copies() -> Outcome {
    let (server, made) = session()?;
    made.pane.run("echo alpha -beta")?;
    fails!(made.pane.copy_action(CopyAction::HistoryTop), Tmux);
    made.pane.copy_mode()?;
    for action in [
        CopyAction::SearchBackward("-beta".into()),
        CopyAction::SelectLine,
        CopyAction::CopySelection,
    ] {
        made.pane.copy_action(action)?;
    }
    let buffers = server.buffers();
    assert_contains(buffers.get(&buffers.list()?[0].name)?, "alpha -beta");
    Ok(())
}

#[test]
fn modes_open_and_close() -> Outcome {
    let (server, made) = session()?;
    // tmux does not open a chooser of clients or buffers when there are none.
    let _person = server.attach(&made.session)?;
    server.buffers().set("b", "x")?;
    let opens = |opened: Result<()>, mode: &str| -> Outcome {
        opened?;
        assert_eq!(made.pane.info()?.mode, Some(mode.into()));
        made.pane.leave_mode()?;
        assert_eq!(made.pane.info()?.mode, None);
        Ok(())
    };
    opens(made.pane.clock_mode(), "clock-mode")?;
    opens(made.pane.find_window("a,}#(b"), "tree-mode")?;
    opens(made.pane.choose(Chooser::Tree), "tree-mode")?;
    opens(made.pane.choose(Chooser::Sessions), "tree-mode")?;
    opens(made.pane.choose(Chooser::Windows), "tree-mode")?;
    opens(made.pane.choose(Chooser::Clients), "client-mode")?;
    opens(made.pane.choose(Chooser::Buffers), "buffer-mode")
}

#[test]
fn output_is_piped_until_stopped() -> Outcome {
    let (server, made) = session()?;
    let file = server.dir().join("it's 100%d #{pid}.log");
    fails!(made.pane.pipe_to_file(server.dir().join("no/dir")), Io);
    made.pane.pipe_to_file(&file)?;
    fails!(made.pane.pipe_to_command("cat"), PaneBusy);
    made.pane.run("echo logged")?;
    eventually!(std::fs::read_to_string(&file)?.contains("logged\r\n"));
    made.pane.stop_pipe()?;
    assert_eq!(made.pane.format("#{pane_pipe}")?, "0");
    Ok(())
}

#[test]
fn alerts_are_cleared() -> Outcome {
    let (_server, made) = session()?;
    let noisy = made
        .session
        .new_window(NewWindow::new().shell(r"printf '\a'; exec cat"))?
        .window;
    eventually!(noisy.format("#{window_bell_flag}")? == "1");
    made.session.clear_alerts()?;
    assert_eq!(noisy.format("#{window_bell_flag}")?, "0");
    Ok(())
}
