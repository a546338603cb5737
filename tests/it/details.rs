//! The facts and calls that tools such as session managers need.

use crate::fixture::*;

#[test]
fn a_listed_window_has_its_flags() -> Outcome {
    let (_server, made) = session()?;
    let noisy = made.session.new_window("noisy")?;
    let quiet = made
        .session
        .new_window(NewWindow::named("quiet").argv(["cat", "-"]))?;
    made.session
        .new_window(NewWindow::named("current").select())?;
    noisy.window.options().set("monitor-activity", true)?;
    quiet.window.options().set("monitor-silence", 1)?;
    noisy.pane.run(r"printf '\a'")?;
    let flags = || -> Outcome<Vec<_>> {
        let of = |flags: LinkFlags| {
            [
                flags.current,
                flags.last,
                flags.bell,
                flags.activity,
                flags.silence,
            ]
            .map(u8::from)
        };
        Ok(made
            .session
            .windows()?
            .iter()
            .map(|row| of(row.flags))
            .collect())
    };
    eventually!(flags()?[2][4] == 1);
    assert_eq!(
        flags()?,
        [
            [0, 1, 0, 0, 0],
            [0, 0, 1, 1, 0],
            [0, 0, 0, 0, 1],
            [1, 0, 0, 0, 0]
        ]
    );
    Ok(())
}

#[test]
fn a_panes_details_follow_it_to_its_end() -> Outcome {
    let (server, made) = session()?;
    let program = r"seq 30; printf '\033[?1049h\033[3;5Hx'; read go; exit 4";
    let split = Split::new(Direction::Right).dir("/usr").shell(program);
    let pane = made.pane.split(split.keep_on_exit().select())?;
    pane.wait_for(Wait::text("x").on_screen(), LONG)?;
    pane.mark()?;
    let details = pane.details()?;
    assert_eq!(
        details.tty.unwrap().as_os_str(),
        os(pane.format("#{pane_tty}")?.as_bytes())
    );
    assert_contains(details.start_command.unwrap(), "seq 30");
    assert_eq!(
        details.start_path,
        is_since(&server, "3.3")?.then(|| "/usr".into())
    );
    assert_eq!(
        (
            details.cursor_row,
            details.cursor_column,
            details.history_size
        ),
        (2, 5, 7)
    );
    assert!(details.alternate && details.marked && !details.last && details.exit.is_none());
    assert!(made.pane.details()?.last);

    pane.send_line("")?;
    eventually!(pane.info()?.dead);
    let details = pane.details()?;
    assert_eq!((details.exit, details.tty), (Some(Exit::Code(4)), None));
    Ok(())
}

#[test]
fn a_start_command_is_the_one_that_was_asked_for() -> Outcome {
    let (_server, made) = session()?;
    made.session.options().set("default-command", "")?;
    for (options, is_login) in [
        (NewWindow::new(), true),
        (
            NewWindow::new().shell("echo \"$_s\" sh é; read line"),
            false,
        ),
        (NewWindow::new().argv(["sh", "-c", "read line"]), false),
    ] {
        let read = |options| made.session.new_window(options)?.pane.details();
        let plain = read(options.clone())?.start_command;
        assert_eq!(plain.is_none(), is_login);
        assert_eq!(read(options.clone().tag("a", "b"))?.start_command, plain);
        assert_eq!(read(options.drain_on_exit())?.start_command, plain);
    }
    Ok(())
}

#[test]
fn a_zoom_is_kept_and_never_begun() -> Outcome {
    let (_server, Created { window, pane, .. }) = session()?;
    let zoomed_on =
        || -> Outcome<Option<Pane>> { Ok(window.info()?.zoomed.then_some(window.active_pane()?)) };
    let second = pane.split(Split::new(Direction::Right).keep_zoom())?;
    second.select_keeping_zoom()?;
    second.swap_keeping_zoom(&pane)?;
    assert_eq!(zoomed_on()?, None);

    second.zoom()?;
    pane.select_keeping_zoom()?;
    assert_eq!(zoomed_on()?, Some(pane.clone()));
    pane.swap_keeping_zoom(&second)?;
    assert!(zoomed_on()?.is_some());
    assert_eq!(window.panes()?[0].pane, pane);
    let split = Split::new(Direction::Down).cells(5).drain_on_exit();
    let third = pane.split(split.select().keep_zoom())?;
    assert_eq!(zoomed_on()?, Some(third.clone()));
    window.unzoom()?;
    assert_eq!(third.info()?.height, 5);
    Ok(())
}

#[test]
fn a_first_window_gets_its_index_before_its_program_starts() -> Outcome {
    let (server, made) = session()?;
    made.session
        .server()
        .session_options()
        .set("renumber-windows", true)?;
    for index in [0, 7] {
        let tell = format!(
            "{} display -pt $TMUX_PANE 'at #I'; read line",
            tmux_line(&server)
        );
        let new = server.new_session(
            NewSession::new()
                .size(50, 9)
                .window_index(index)
                .shell(tell),
        )?;
        assert_eq!(
            (new.link.index, new.session.active_link()?),
            (index, new.link)
        );
        new.pane.wait_for_text(format!("at {index}"), LONG)?;
    }
    assert!(
        server
            .new_session(NewSession::new().window_index(u32::MAX))
            .is_err()
    );
    assert_eq!(server.sessions()?.len(), 3);
    Ok(())
}

#[test]
fn a_group_gets_its_name_and_never_takes_in_another_session() -> Outcome {
    let (server, made) = session()?;
    for taken in ["main", "ma", "m*", "$0", "a.b", ""] {
        fails!(
            server.new_session(NewSession::named("x").in_group(taken)),
            InvalidInput
        );
    }
    assert_eq!(
        (server.sessions()?.len(), made.session.info()?.group),
        (1, None)
    );

    let name = "dé sk #{pid}";
    let first = server.new_session(
        NewSession::new()
            .in_group(name)
            .size(50, 9)
            .tag("role", "a"),
    )?;
    let second = server.new_session(NewSession::named("two").in_group(name))?;
    assert_eq!(first.window, second.window);
    assert_eq!(second.session.info()?.group.unwrap(), name);
    assert_eq!(first.session.format("#{@role}")?, "a");
    Ok(())
}
