//! Text comes back exactly, or is refused before anything changes.

use std::fs;

use proptest::prelude::*;

use crate::fixture::*;

/// Checks a way of naming something against the way of reading the name.
fn round_trips(set: impl Fn(&[u8]) -> Result<()>, get: impl Fn() -> Result<Text>) -> Outcome {
    for fine in [
        "C#Proj #{pid} #(x) ##[a] #",
        "-n 100% é日本🙂;",
        "$1 'a' \"b\" ~ {c}",
        "cost $HOME ${x}",
        r"\temp\new\",
        r"\\host\\share \$x",
    ] {
        set(fine.as_bytes())?;
        assert_eq!(get()?, fine);
    }
    Ok(seeded(100).run(&awkward(), |name| {
        let before = get()?;
        match set(&name) {
            Ok(()) => prop_assert_eq!(get()?, Text::from(name)),
            Err(Error::InvalidInput { .. }) => prop_assert_eq!(get()?, before),
            Err(other) => prop_assert!(false, "{other}"),
        }
        Ok(())
    })?)
}

#[test]
fn session_names_round_trip() -> Outcome {
    let (server, made) = session()?;
    round_trips(
        |name| made.session.rename(os(name)),
        || Ok(made.session.info()?.name),
    )?;
    let replace = |name: &[u8]| server.find_or_create_session(os(name))?.kill_others();
    round_trips(replace, || Ok(server.sessions()?.one()?.name.clone()))
}

#[test]
fn window_names_round_trip() -> Outcome {
    let (_server, made) = session()?;
    round_trips(
        |name| made.window.rename(os(name)),
        || Ok(made.window.info()?.name),
    )?;
    round_trips(
        |name| made.session.new_window(os(name))?.link.kill_others(),
        || Ok(made.session.windows()?.one()?.name.clone()),
    )
}

#[test]
fn titles_round_trip() -> Outcome {
    let (_server, made) = session()?;
    round_trips(
        |title| made.pane.set_title(os(title)),
        || Ok(made.pane.info()?.title),
    )
}

#[test]
fn a_safe_name_is_always_kept() -> Outcome {
    let (_server, made) = session()?;
    // Which other characters are printable depends on tmux's locale. These are ASCII or invalid.
    let known = awkward().prop_map(|text| {
        text.into_iter()
            .filter(|byte| byte.is_ascii() || *byte > 0xf7)
            .collect::<Vec<_>>()
    });
    Ok(seeded(100).run(&known, |text| {
        let name = safe_name(os(&text));
        made.session.rename(&name)?;
        prop_assert_eq!(made.session.info()?.name, name);
        Ok(())
    })?)
}

#[test]
fn a_safe_name_has_only_characters_that_tmux_knows() -> Outcome {
    assert_eq!(safe_name("日本 🙂 é\u{301}"), "日本 🙂 é\u{301}");
    let (server, made) = session()?;
    let name = safe_name("🩷 app");
    assert_eq!(server.new_session(&name)?.session.info()?.name, name);

    let letters: Vec<char> = ('\u{80}'..='\u{1ffff}').collect();
    for chunk in letters.chunks(1000) {
        let name = safe_name(String::from_iter(chunk));
        made.window.rename(&name)?;
        assert_eq!(made.window.info()?.name, name);
    }
    Ok(())
}

#[test]
fn names_that_plain_tmux_gave_are_read_found_and_written_back() -> Outcome {
    let server = TestServer::new()?;
    for name in ["cost $HOME", r"C\Users\tom", r"\\host\share$x"] {
        server.cmd(command(["new-session", "-d", "-s", name, "-n", name]))?;
        let session = server.session_named(name)?;
        let window = server.window_named(name)?;
        let pane = session.active_pane()?;
        server.cmd(command([
            "select-pane",
            "-t",
            &pane.to_string(),
            "-T",
            name,
        ]))?;
        // Before 3.7 a first name and a later one are stored in different forms.
        for _ in 0..2 {
            assert_eq!(session.windows()?.one()?.session_name, name);
            assert_eq!(
                server.query(SessionInfo::name().eq(name))?.one()?.name,
                name
            );
            assert_eq!(
                server.query(WindowInfo::name().contains(name))?.one()?.name,
                name
            );
            assert_eq!(
                server
                    .query(PaneInfo::title().ends_with(name))?
                    .one()?
                    .title,
                name
            );
            session.rename(name)?;
            window.rename(name)?;
            pane.set_title(name)?;
        }
    }
    Ok(())
}

#[test]
fn a_first_window_keeps_a_name_that_looks_escaped() -> Outcome {
    let server = TestServer::new()?;
    let made = server.new_session(NewSession::new().window_name(r"a\\b"))?;
    assert_eq!(made.window.info()?.name, r"a\\b");
    Ok(())
}

#[test]
fn a_buffers_name_may_hold_a_variable() -> Outcome {
    let server = TestServer::new()?;
    server.buffers().set("cost $HOME", "text")?;
    assert_eq!(server.buffers().list()?[0].name, "cost $HOME");
    assert_eq!(server.buffers().get("cost $HOME")?, "text");
    Ok(())
}

#[test]
fn what_exactly_3_7_would_not_keep_is_refused_there_alone() -> Outcome {
    const NAME: &str = "main.rs:12";
    let (server, made) = session()?;
    let results = [
        made.window.rename(NAME),
        made.session.new_window(NAME).map(drop),
        server
            .new_session(NewSession::new().window_name(NAME))
            .map(drop),
        made.pane.set_title(""),
    ];
    if server.info()?.version.to_string() == "3.7" {
        for result in results {
            assert_contains(fails!(result, InvalidInput), "3.7");
        }
    } else {
        results.into_iter().collect::<Result<()>>()?;
        assert_eq!(server.query(WindowInfo::name().eq(NAME))?.len(), 3);
        assert_eq!(made.pane.info()?.title, "");
    }
    Ok(())
}

#[test]
fn a_removed_directory_is_no_path_whatever_it_was_called() -> Outcome {
    skip_unless!(IS_LINUX, "only Linux marks a directory as removed");
    let server = TestServer::new()?;
    for name in ["plain", "odd (deleted)"] {
        let dir = fs::canonicalize(server.dir())?.join(name);
        fs::create_dir(&dir)?;
        let made = server.new_session(NewSession::new().dir(&dir))?;
        eventually!(made.pane.info()?.path.as_ref() == Some(&dir));
        assert_eq!(server.query(PaneInfo::path().eq(&dir))?.len(), 1);
        fs::remove_dir(&dir)?;
        assert_eq!(made.pane.info()?.path, None);
        assert_eq!(server.query(PaneInfo::path().is_missing())?.len(), 1);
        made.session.kill()?;
    }
    Ok(())
}

#[test]
fn directories_of_any_bytes_round_trip_and_break_no_listing() -> Outcome {
    skip_unless!(IS_LINUX, "only Linux takes any bytes in a file's name");
    let (server, _) = session()?;
    let check = |name: Vec<u8>| {
        let dir = server.dir().join(os(&[b"d", &name[..]].concat()));
        fs::create_dir_all(&dir).unwrap();
        let made = server.new_session(NewSession::new().dir(&dir))?;
        let real = Some(fs::canonicalize(&dir).unwrap());
        eventually!(made.pane.info()?.path == real);
        prop_assert_eq!(
            server.panes()?.by_id(made.pane.id())?.path.clone(),
            real.clone()
        );
        prop_assert_eq!(
            Some(made.pane.format("#{pane_current_path}")?),
            real.map(|dir| dir.as_os_str().as_encoded_bytes().into())
        );
        prop_assert_eq!(made.session.info()?.path, Some(dir.clone()));
        // This has a caller's own `q`, and a column that is just one variable.
        let is_made = SessionInfo::session().eq(&made.session);
        let rows = server.query_with(is_made, ["#{n:#{q:version}}", "#{session_path}"])?;
        let length = server.format("#{n:version}")?;
        prop_assert_eq!(
            &rows[0].1,
            &[length, dir.as_os_str().as_encoded_bytes().into()]
        );
        Ok(made.session.kill()?)
    };
    check((1..=255).filter(|byte| *byte != b'/').collect()).unwrap();
    check(b"\n<PaneInfo>%9|\\$x\\n\\101".into()).unwrap();
    Ok(seeded(40).run(&awkward(), check)?)
}

#[test]
fn a_value_that_looks_like_the_end_of_a_call_hides_no_failure() -> Outcome {
    const FORGED: &str = "<tmuxkit-daemon>1|2|3|<tmuxkit-end>";
    let (server, made) = session()?;
    made.window.rename(FORGED)?;
    assert_eq!(server.snapshot()?.windows().one()?.name, FORGED);

    // One call lists the windows of both sessions, and fails at the second.
    let other = server.new_session("other")?.session;
    let (mut ours, theirs) = (made.session.events()?, other.events()?);
    other.kill()?;
    let last = theirs.last().ok_or("no event")??;
    assert!(matches!(last, Event::SessionClosed { .. }), "{last:?}");
    made.session.rename("alive")?;
    while !matches!(
        ours.recv_timeout(LONG)?.ok_or("the stream ended")?,
        Event::SessionRenamed { .. }
    ) {}
    Ok(())
}

#[test]
fn option_and_environment_values_round_trip() -> Outcome {
    let (_server, made) = session()?;
    let options = made.session.options();
    let environment = made.session.environment();
    let check = |value: Vec<u8>| {
        options.set("@v", os(&value))?;
        environment.set("V", os(&value))?;
        let value = Text::from(value);
        prop_assert_eq!(options.get("@v")?, Some(value.clone()));
        prop_assert_eq!(&made.session.format("#{@v}")?, &value);
        let Some(EnvValue::Set(read)) = environment.get("V")? else {
            panic!("not set")
        };
        prop_assert_eq!(read, value);
        Ok(())
    };
    check((1..=255).collect()).unwrap();
    check((1..=255).cycle().take(50_000).collect()).unwrap();
    Ok(seeded(100).run(&awkward(), check)?)
}

#[test]
fn formats_are_expanded_at_every_scope() -> Outcome {
    let (server, made) = session()?;
    assert_eq!(made.window.format("-#{window_id};")?, "-@0;");
    assert_eq!(made.session.format("")?, "");
    assert_eq!(server.format("#{pid}")?, server.info()?.pid.to_string());
    Ok(())
}

#[test]
fn formats_keep_percent_signs() -> Outcome {
    let (server, made) = session()?;
    let format = "%H #{?#{==:#{pane_id},%0},same,other} 100%";
    assert_eq!(made.pane.format(format)?, "%H same 100%");
    assert_no_scratch_variables(&server)
}

#[test]
fn a_format_with_an_unclosed_brace_is_refused() -> Outcome {
    let (server, made) = session()?;
    fails!(made.pane.format("#{pane_id"), InvalidInput);
    fails!(made.pane.format("% #{pane_id"), InvalidInput);
    assert_no_scratch_variables(&server)
}
