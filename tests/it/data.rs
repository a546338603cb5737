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
#[cfg(target_os = "linux")]
fn directories_of_any_bytes_round_trip_and_break_no_listing() -> Outcome {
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
        prop_assert_eq!(made.session.info()?.path, Some(dir));
        Ok(made.session.kill()?)
    };
    check((1..=255).filter(|byte| *byte != b'/').collect()).unwrap();
    check(b"\n<PaneInfo>%9|\\$x\\n\\101".into()).unwrap();
    Ok(seeded(40).run(&awkward(), check)?)
}

#[test]
fn option_and_environment_values_round_trip() -> Outcome {
    let (_server, made) = session()?;
    let (options, environment) = (made.session.options(), made.session.environment());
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
fn formats_keep_percent_signs_and_report_unclosed_braces() -> Outcome {
    let (server, made) = session()?;
    assert_eq!(
        made.pane
            .format("%H #{?#{==:#{pane_id},%0},same,other} 100%")?,
        "%H same 100%"
    );
    assert_eq!(
        (
            made.window.format("-#{window_id};")?,
            made.session.format("")?
        ),
        ("-@0;".into(), "".into())
    );
    assert_eq!(server.format("#{pid}")?, server.info()?.pid.to_string());
    fails!(made.pane.format("#{pane_id"), InvalidInput);
    fails!(made.pane.format("% #{pane_id"), InvalidInput);
    assert!(
        server
            .environment()
            .all()?
            .keys()
            .all(|name| !name.contains("tmuxkit_"))
    );
    Ok(())
}
