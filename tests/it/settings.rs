//! Options, hooks, environment and key bindings.

use crate::fixture::*;

#[test]
fn unset_empty_and_inherited_are_kept_apart_at_every_scope() -> Outcome {
    let (server, made) = session()?;
    let scopes = [
        server.options(),
        server.session_options(),
        server.window_options(),
        made.session.options(),
        made.window.options(),
        made.pane.options(),
    ];
    for (at, options) in scopes.iter().enumerate() {
        assert_eq!(options.get_local::<Text>("@o")?, None, "{at}");
        options.set("@o", "")?;
        assert_eq!(options.get_local("@o")?, Some(String::new()));
        options.append("@o", at)?;
        assert_eq!(options.all()?["@o"], at.to_string());
    }
    for (at, inherited) in [
        (5, Some(4)),
        (4, Some(2)),
        (3, Some(1)),
        (2, None),
        (1, None),
        (0, None),
    ] {
        scopes[at].unset("@o")?;
        assert_eq!(
            (
                scopes[at].get_local::<u32>("@o")?,
                scopes[at].get::<u32>("@o")?
            ),
            (None, inherited)
        );
    }
    Ok(())
}

#[test]
fn options_are_typed_and_their_errors_distinct() -> Outcome {
    let (server, made) = session()?;
    let options = made.session.options();
    assert_eq!(
        (
            options.get("history-limit")?,
            options.get_local::<u32>("history-limit")?
        ),
        (Some(2000), None)
    );
    options.set("mouse", true)?;
    server.options().set("escape-time", 7)?;
    assert_eq!(
        (
            options.get("mouse")?,
            made.pane.format("#{mouse} #{escape-time}")?
        ),
        (Some(true), "1 7".into())
    );
    fails!(options.get::<u32>("mouse"), InvalidInput);
    for options in [&options, &server.session_options()] {
        fails!(options.set("no-such", 1), NotFound);
        fails!(options.get::<Text>("no-such"), NotFound);
        fails!(options.set("status-l", 1), Ambiguous);
        fails!(options.set("history-limit", "many"), InvalidInput);
        fails!(options.set("mouse", ""), InvalidInput);
        fails!(options.set("@a b", 1), InvalidInput);
    }
    server.options().set("history-limit", 777)?;
    assert_eq!(
        (
            server.session_options().get("history-limit")?,
            options.get_local::<u32>("history-limit")?
        ),
        (Some(777), None)
    );
    fails!(made.window.options().set("mouse", false), InvalidInput);
    fails!(made.pane.options().set("mode-keys", "vi"), InvalidInput);
    fails!(options.set("escape-time", 1), InvalidInput);
    assert_eq!(made.pane.format("#{mouse} #{escape-time}")?, "1 7");
    Ok(())
}

#[test]
fn arrays_are_sparse() -> Outcome {
    let (_server, made) = session()?;
    let options = made.session.options();
    assert!(
        options
            .array("update-environment")?
            .values()
            .any(|name| name == "DISPLAY")
    );
    options.set("update-environment[7]", "a \"b\"\nc")?;
    options.append("update-environment", "FIRST")?;
    assert_eq!(
        options.array("update-environment")?,
        [(0, "FIRST".into()), (7, "a \"b\"\nc".into())].into()
    );
    options.unset("update-environment[7]")?;
    assert_eq!(
        (
            options.get::<Text>("update-environment[7]")?,
            options.get("update-environment[0]")?
        ),
        (None, Some(String::from("FIRST")))
    );
    fails!(options.get::<Text>("update-environment"), InvalidInput);
    fails!(options.array("mouse"), InvalidInput);
    Ok(())
}

#[test]
fn hooks_run_their_commands_word_for_word() -> Outcome {
    const ODD: &str = "it's \"$HOME\" ~ #{pid} \\ {é} %1\n;";
    let (server, made) = session()?;
    let note = |text| command(["set-option", "-ga", "@log", text]);
    for (hooks, name) in [
        (server.hooks(), "session-renamed"),
        (server.hooks(), "pane-died"),
        (made.session.hooks(), "alert-bell"),
        (made.window.hooks(), "pane-exited"),
        (made.pane.hooks(), "pane-died"),
    ] {
        server.session_options().unset("@log")?;
        hooks.set(name, note(ODD))?;
        hooks.append(name, note("second"))?;
        fails!(hooks.set(name, command(["bogus"])), InvalidInput);
        hooks.fire(name)?;
        assert_eq!(
            server.session_options().get("@log")?,
            Some(format!("{ODD}second"))
        );
        let listed = hooks.list()?;
        assert_eq!(
            listed
                .iter()
                .map(|hook| (hook.name.as_str(), hook.index))
                .collect::<Vec<_>>(),
            [(name, 0), (name, 1)]
        );
        assert!(listed[0].command.contains(r#"\"\$HOME\""#), "{listed:?}");
        hooks.unset(name)?;
        assert!(hooks.list()?.is_empty());
    }
    made.session.hooks().set("session-renamed", note("!"))?;
    made.session.rename("renamed")?;
    eventually!(
        server
            .session_options()
            .get::<String>("@log")?
            .unwrap()
            .ends_with('!')
    );
    fails!(server.hooks().fire("no-such"), NotFound);
    fails!(server.hooks().set("status-left", note("x")), NotFound);
    fails!(
        made.session.hooks().set("pane-died", note("x")),
        InvalidInput
    );
    Ok(())
}

#[test]
fn removed_differs_from_absent_in_the_environment() -> Outcome {
    let (server, made) = session()?;
    let (global, local) = (server.environment(), made.session.environment());
    for name in ["KEPT", "REMOVED", "FORGOTTEN"] {
        global.set(name, "global\nunset X;\nY=\"y\"")?;
    }
    local.mark_removed("REMOVED")?;
    local.set("FORGOTTEN", "local")?;
    local.unset("FORGOTTEN")?;
    local.set_hidden("HIDDEN", "secret")?;
    assert_eq!(
        [
            local.get("REMOVED")?,
            local.get("FORGOTTEN")?,
            local.get("HIDDEN")?
        ],
        [
            Some(EnvValue::Removed),
            None,
            Some(EnvValue::Hidden("secret".into()))
        ]
    );
    assert_eq!(
        (global.get("KEPT")?, global.get("Y")?),
        (
            Some(EnvValue::Set("global\nunset X;\nY=\"y\"".into())),
            None
        )
    );
    let seen = made
        .session
        .new_window("w")?
        .pane
        .run("echo ${KEPT:+k} ${REMOVED:+r} ${FORGOTTEN:+f} ${HIDDEN:+h}")?;
    assert_eq!(seen.output, "k f\n");
    fails!(local.set("A=B", "c"), InvalidInput);
    Ok(())
}

#[test]
fn a_bound_key_runs_its_commands_when_a_client_presses_it() -> Outcome {
    let (server, made) = session()?;
    let (_outer, terminal, _) = attach(&made.session)?;
    let (root, note) = (server.bindings("root"), |text| {
        command(["set-option", "-ga", "@log", text])
    });
    root.bind(
        Key::F(5),
        Binding::new(note("$a;"))
            .then(note("'b'"))
            .repeat()
            .note("-a note"),
    )?;
    terminal.send_keys([Key::F(5)])?;
    eventually!(server.session_options().get("@log")? == Some(String::from("$a;'b'")));
    assert!(
        root.list()?.iter().any(|binding| binding.key == "F5"
            && binding.repeat
            && binding.command.contains("@log"))
    );

    let own = server.bindings("own");
    for key in [
        Key::Char(';'),
        Key::Char('"'),
        Key::Char('\\'),
        Key::Char('é'),
        Key::Alt('-'),
        Key::Space,
        Key::Left.ctrl(),
    ] {
        own.bind(key, note("x"))?;
        assert_eq!(
            own.list()?
                .iter()
                .map(|binding| binding.key.to_string().parse::<Key>())
                .collect::<Result<Vec<_>>>()?,
            [key]
        );
        own.unbind(key)?;
        fails!(own.unbind(key), NotFound);
    }
    fails!(own.bind(Key::Up, command(["bogus"])), InvalidInput);
    Ok(())
}
