//! Tags, and queries with columns of the caller's own.

use std::slice;

use proptest::prelude::*;

use crate::fixture::*;

fn idle() -> NewSession {
    NewSession::new().argv(["cat", "-"])
}

fn panes(server: &Server, name: &str, value: &[u8]) -> Outcome<Vec<Pane>> {
    let found = server.query(Query::<PaneInfo>::tagged(name, os(value)))?;
    Ok(found.into_iter().map(|row| row.pane).collect())
}

fn windows(server: &Server, name: &str, value: &[u8]) -> Outcome<Vec<Window>> {
    let found = server.query(Query::<WindowInfo>::tagged(name, os(value)))?;
    Ok(found.into_iter().map(|row| row.window).collect())
}

fn sessions(server: &Server, name: &str, value: &[u8]) -> Outcome<Vec<Session>> {
    let found = server.query(Query::<SessionInfo>::tagged(name, os(value)))?;
    Ok(found.into_iter().map(|row| row.session).collect())
}

#[test]
fn a_tag_is_a_user_option_that_the_program_finds_set() -> Outcome {
    let server = TestServer::new()?;
    let tmux = tmux_line(&server);
    let show = format!("{tmux} display -pt $TMUX_PANE '<#{{@a}}#{{@b}}#{{@c}}>'; read _");
    let made = server.new_session(NewSession::new().shell(&show).tag("a", "1"))?;
    made.pane.wait_for_text("<1>", LONG)?;
    let window = made
        .session
        .new_window(NewWindow::new().shell(&show).tag("@b", "2"))?;
    window.pane.wait_for_text("<12>", LONG)?;
    let split = Split::new(Direction::Down).shell(&show).tag("c", "3");
    let pane = window.pane.split(split)?;
    pane.wait_for_text("<123>", LONG)?;

    assert_eq!(made.session.options().get_local("@a")?, Some(1));
    assert_eq!(window.window.options().get_local("@b")?, Some(2));
    assert_eq!(pane.options().get_local("@c")?, Some(3));
    Ok(())
}

#[test]
fn a_tagged_pane_with_no_program_gets_the_default_one() -> Outcome {
    let (server, made) = session()?;
    let by_command = made.session.new_window(NewWindow::new().tag("a", "1"))?;
    assert_eq!(by_command.pane.run("echo ok")?.output, "ok\n");

    server.session_options().set("default-command", "")?;
    std::fs::write(server.dir().join(".profile"), "LOGIN=yes\n")?;
    let login = NewWindow::new().tag("a", "1").env("HOME", server.dir());
    let pane = made.session.new_window(login)?.pane;
    assert_eq!(pane.run("echo $LOGIN")?.output, "yes\n");
    Ok(())
}

#[test]
fn tags_are_inherited_downwards_and_never_upwards() -> Outcome {
    let server = TestServer::new()?;
    let first = server.new_session(idle().tag("role", "s"))?;
    let second = first
        .session
        .new_window(NewWindow::new().select().tag("role", "w"))?;
    let split = Split::new(Direction::Down).select().tag("role", "p");
    let third = second.pane.split(split)?;
    server.new_session(idle())?;

    assert_eq!(sessions(&server, "role", b"s")?, [first.session]);
    assert_eq!(sessions(&server, "role", b"w")?, []);
    assert_eq!(sessions(&server, "role", b"p")?, []);
    assert_eq!(windows(&server, "role", b"s")?, [first.window]);
    assert_eq!(windows(&server, "role", b"w")?, [second.window]);
    assert_eq!(windows(&server, "role", b"p")?, []);
    assert_eq!(panes(&server, "role", b"s")?, [first.pane]);
    assert_eq!(panes(&server, "role", b"w")?, [second.pane]);
    assert_eq!(panes(&server, "role", b"p")?, [third]);
    assert_eq!(panes(&server, "role", b"")?, []);
    Ok(())
}

#[test]
fn any_value_is_found_exactly() -> Outcome {
    let server = TestServer::new()?;
    let untagged = server.new_session(idle())?;
    seeded(40).run(&awkward(), |value| {
        let check = || -> Outcome {
            let made = server.new_session(idle().tag("é", os(&value)))?;
            let longer = [&value[..], b"x"].concat();
            let other = server.new_session(idle().tag("é", os(&longer)))?;
            assert_eq!(panes(&server, "é", &value)?, [made.pane]);
            assert_eq!(windows(&server, "é", &value)?, [made.window]);
            assert_eq!(
                sessions(&server, "é", &value)?,
                slice::from_ref(&made.session)
            );
            made.session.kill()?;
            Ok(other.session.kill()?)
        };
        check().map_err(|error| TestCaseError::fail(error.to_string()))
    })?;
    assert_eq!(server.sessions()?.one()?.session, untagged.session);
    Ok(())
}

#[test]
fn values_that_tmux_reads_specially_are_told_apart_at_every_level() -> Outcome {
    let every_byte = Vec::from_iter(1..=255);
    let long = b"#,};\n".repeat(1000);
    let mut values: Vec<&[u8]> = vec![b"", b"\xff", b"\xc3", b"\\377", &every_byte, &long];
    let texts = "# ## , } ; a; \\; \n a\n a A 0 00 * - -u '' \"\" ~ $HOME \\$HOME #{pid} #[a] \t";
    values.extend(texts.split(' ').chain([" ", "a "]).map(str::as_bytes));

    let server = TestServer::new()?;
    let mut made = Vec::new();
    for value in &values {
        let first = server.new_session(idle().tag("s", os(value)))?;
        let window = NewWindow::new().argv(["cat", "-"]).tag("w", os(value));
        let second = first.session.new_window(window)?;
        let split = Split::new(Direction::Down).argv(["cat", "-"]);
        let pane = second.pane.split(split.tag("p", os(value)))?;
        made.push((first.session, second.window, pane));
    }
    for (value, (session, window, pane)) in values.into_iter().zip(made) {
        let shown = os(value);
        assert_eq!(sessions(&server, "s", value)?, [session], "{shown:?}");
        assert_eq!(windows(&server, "w", value)?, [window], "{shown:?}");
        assert_eq!(panes(&server, "p", value)?, [pane], "{shown:?}");
    }
    Ok(())
}

#[test]
fn an_empty_tag_hides_the_one_that_it_would_inherit() -> Outcome {
    let server = TestServer::new()?;
    let made = server.new_session(idle().tag("role", "s"))?;
    let split = Split::new(Direction::Down).tag("role", "");
    let blank = made.pane.split(split)?;
    assert_eq!(panes(&server, "role", b"s")?, [made.pane]);
    assert_eq!(panes(&server, "role", b"")?, [blank]);
    Ok(())
}

#[test]
fn a_shared_window_has_the_tags_of_each_of_its_sessions() -> Outcome {
    let server = TestServer::new()?;
    let first = server.new_session(idle().tag("role", "a"))?;
    let second = server.new_session(idle().tag("role", "b"))?;
    first.window.link_into(&second.session, Position::Free)?;
    second.window.kill()?;
    for value in [b"a", b"b"] {
        assert_eq!(
            windows(&server, "role", value)?,
            slice::from_ref(&first.window)
        );
        assert_eq!(panes(&server, "role", value)?, slice::from_ref(&first.pane));
    }
    Ok(())
}

#[test]
fn finding_by_tag_and_reading_columns_take_one_invocation() -> Outcome {
    let server = TestServer::new()?;
    let made = server.new_session(idle().tag("agent", "a"))?;
    let view = NewSession::new().grouped_with(&made.session);
    let view = server.new_session(view.tag("agent", "b"))?;
    let (through, invocations) = counted(&server)?;

    assert_eq!(panes(&through, "agent", b"a")?, [made.pane]);
    assert_eq!(sessions(&through, "agent", b"b")?, [view.session]);
    let tagged = Query::<WindowInfo>::tagged("agent", "b");
    assert_eq!(through.query_with(tagged, ["#{@agent}"])?[0].1, ["b"]);
    let related = SessionInfo::any_window(WindowInfo::any_pane(PaneInfo::dead().eq(false)));
    assert_eq!(through.query_with(related, ["#{@agent}"])?.len(), 2);
    assert_eq!(invocations(), 4);
    Ok(())
}

#[test]
fn a_column_holds_any_bytes() -> Outcome {
    let (server, made) = session()?;
    let every_byte = Just(Vec::from_iter(1..=255));
    seeded(100).run(&prop_oneof![1 => every_byte, 9 => awkward()], |value| {
        made.pane.options().set("@v", os(&value))?;
        let formats = ["#{@v}", "<#{?pid,#{@v},}>}, 5%d|#", ""];
        let rows = server.query_with(PaneInfo::dead().eq(false), formats)?;
        let (info, [plain, nested, empty]) = &rows[0];
        prop_assert_eq!(&info.pane, &made.pane);
        prop_assert_eq!(plain.as_bytes(), &value);
        prop_assert_eq!(nested.as_bytes(), [b"<", &value[..], b">}, 5%d|#"].concat());
        prop_assert!(empty.is_empty());
        Ok(())
    })?;
    Ok(())
}

#[test]
fn a_server_with_no_session_has_nothing_tagged() -> Outcome {
    let server = TestServer::new()?;
    assert_eq!(sessions(&server, "a", b"1")?, []);
    assert_eq!(panes(&server, "a", b"1")?, []);
    assert!(server.query(Query::<PaneInfo>::all())?.is_empty());
    Ok(())
}

#[test]
fn bad_tags_and_formats_are_refused_before_anything_is_made() -> Outcome {
    let (server, made) = session()?;
    for name in ["", "@", "my agent", "a}", "a,b", "#{pid}", "a\n"] {
        let refused = fails!(server.new_session(idle().tag(name, "1")), InvalidInput);
        assert_contains(refused, "tag name");
        fails!(
            server.query(Query::<PaneInfo>::tagged(name, "1")),
            InvalidInput
        );
    }
    let with_nul = Split::new(Direction::Down).tag("a", "\0");
    fails!(made.pane.split(with_nul), InvalidInput);
    fails!(
        server.query(Query::<ClientInfo>::tagged("a", "1")),
        InvalidInput
    );
    for format in ["#{pid", "#(true"] {
        fails!(
            server.query_with(Query::<PaneInfo>::all(), [format]),
            InvalidInput
        );
    }
    assert_eq!(server.panes()?.len(), 1);
    Ok(())
}
