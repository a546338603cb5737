//! Moving windows and panes about.

use crate::fixture::*;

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

#[test]
fn links_act_in_the_session_and_at_the_index_named() -> Outcome {
    let server = TestServer::new()?;
    let [a, x] = ["a", "x"].map(|name| {
        server
            .new_session(NewSession::named(name).window_name(name))
            .unwrap()
    });
    let b = a.session.new_window("b")?;
    let (twice, abroad) = (
        a.window.link_into(&a.session, Position::Free)?,
        b.window.link_into(&x.session, Position::Index(4))?,
    );
    assert_eq!(
        (twice.index, order(&a.session)?, order(&x.session)?),
        (2, "0a 1b 2a".into(), "0x 4b".into())
    );
    fails!(
        a.window.link_into(&x.session, Position::Index(4)),
        AlreadyExists
    );

    abroad.select()?;
    assert_eq!(
        (x.session.active_link()?, a.session.active_link()?),
        (abroad.clone(), a.link.clone())
    );
    twice.select()?;
    assert_eq!(a.session.info()?.active_index, 2);
    assert_eq!(
        [
            a.session.select_next()?.index,
            a.session.select_last()?.index,
            a.session.select_previous()?.index
        ],
        [0, 2, 1]
    );

    let moved = twice.move_to(&x.session, Position::Before(0))?;
    assert_eq!(
        (moved.index, order(&a.session)?, order(&x.session)?),
        (0, "0a 1b".into(), "0a 1x 4b".into())
    );
    moved.unlink()?;
    fails!(a.link.unlink(), Tmux);
    x.session.renumber()?;
    assert_eq!(order(&x.session)?, "0x 1b");
    a.link.swap_with(&b.link)?;
    assert_eq!(order(&a.session)?, "0b 1a");
    a.session.link_at(1)?.kill_others()?;
    assert_eq!(
        (order(&a.session)?, order(&x.session)?),
        ("1a".into(), "0x".into())
    );
    a.session.kill_others()?;
    assert_eq!(server.sessions()?.one()?.session, a.session);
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

    let (_other, foreign) = session()?;
    fails!(
        made.window.link_into(&foreign.session, Position::Free),
        InvalidInput
    );
    fails!(made.pane.join(&foreign.pane, Direction::Up), InvalidInput);
    Ok(())
}

#[test]
fn panes_are_selected_sized_zoomed_and_marked() -> Outcome {
    let (
        _server,
        Created {
            pane: left, window, ..
        },
    ) = session()?;
    let right = left.split(Direction::Right)?;
    assert_eq!(
        (
            left.select_toward(Direction::Right)?,
            window.select_last_pane()?
        ),
        (right.clone(), left.clone())
    );
    for (resize, width) in [
        (Resize::Width(Size::Cells(10)), 10),
        (Resize::By(Direction::Right, 5), 15),
        (Resize::Width(Size::Percent(50)), 40),
    ] {
        left.resize(resize)?;
        assert_eq!(left.info()?.width, width);
    }
    for pane in [&left, &left, &right] {
        pane.zoom()?;
        pane.mark()?;
        assert_eq!(
            pane.format("#{pane_width} #{pane_active} #{pane_marked} #{window_zoomed_flag}")?,
            "80 1 1 1"
        );
    }
    for _ in 0..2 {
        window.unzoom()?;
        assert!(!window.info()?.zoomed);
    }
    left.unmark()?;
    assert_eq!(right.format("#{pane_marked}")?, "1");
    right.unmark()?;
    assert_eq!(right.format("#{pane_marked_set}")?, "0");
    Ok(())
}

#[test]
fn panes_are_swapped_rotated_broken_out_and_joined() -> Outcome {
    let (
        server,
        Created {
            pane: a,
            window,
            session,
            ..
        },
    ) = session()?;
    let b = a.split(Direction::Down)?;
    let c = b.split(Direction::Down)?;
    let is = |expected: &[&Pane]| {
        panes(&window).map(|panes| assert!(panes.iter().eq(expected.iter().copied()), "{panes:?}"))
    };
    a.swap_with(&c)?;
    is(&[&c, &b, &a])?;
    window.rotate_up()?;
    is(&[&b, &a, &c])?;
    window.rotate_down()?;
    is(&[&c, &b, &a])?;

    let out = b.break_out(&session, Position::Index(7))?;
    assert_eq!(
        (out.index, b.window()?, session.info()?.active_index),
        (7, out.window, 0)
    );
    let other = server.new_session("other")?.session;
    assert_eq!(
        (b.break_out(&other, Position::Free)?.session, b.session()?),
        (other.clone(), other)
    );
    b.join(&a, Placement::new(Direction::Right).cells(12))?;
    assert_eq!((b.window()?, b.info()?.width), (window.clone(), 12));
    b.kill_others()?;
    is(&[&b])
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
        assert_eq!(
            (
                pane.format("#{pane_floating_flag}")?,
                made.pane.info()?.width
            ),
            ("1".into(), 80)
        );
        assert!((28..=30).contains(&pane.info()?.width));
        made.window.layout()?;
    } else {
        assert!(fails!(floated, Unsupported).contains("3.7"));
    }
    Ok(())
}

#[test]
fn modes_open_act_and_close() -> Outcome {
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
    assert!(
        server
            .buffers()
            .get(&server.buffers().list()?[0].name)?
            .contains("alpha -beta")
    );

    let _client = attach(&made.session)?;
    let opens = |opened: Result<()>, mode: &str| -> Outcome {
        opened?;
        assert_eq!(made.pane.info()?.mode, Some(mode.into()));
        made.pane.leave_mode()?;
        assert_eq!(made.pane.info()?.mode, None);
        Ok(())
    };
    opens(made.pane.clock_mode(), "clock-mode")?;
    opens(made.pane.find_window("a,}#(b"), "tree-mode")?;
    let modes = [
        (Chooser::Tree, "tree"),
        (Chooser::Sessions, "tree"),
        (Chooser::Windows, "tree"),
        (Chooser::Clients, "client"),
        (Chooser::Buffers, "buffer"),
    ];
    modes
        .into_iter()
        .try_for_each(|(chooser, mode)| opens(made.pane.choose(chooser), &format!("{mode}-mode")))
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
