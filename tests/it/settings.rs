//! Options, hooks, environment and key bindings.

use std::collections::BTreeSet;
use std::thread;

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
    // Each scope holds its own place in the list, so a value shows which scope it came from.
    for (at, inherited) in [
        (5, Some(4)),
        (4, Some(2)),
        (3, Some(1)),
        (2, None),
        (1, None),
        (0, None),
    ] {
        scopes[at].unset("@o")?;
        assert_eq!(scopes[at].get_local::<u32>("@o")?, None, "{at}");
        assert_eq!(scopes[at].get::<u32>("@o")?, inherited, "{at}");
    }
    Ok(())
}

#[test]
fn global_settings_are_read_from_a_server_with_no_session() -> Outcome {
    let server = TestServer::new()?;
    assert_eq!(server.options().get("exit-empty")?, Some(false));
    assert!(server.environment().get("PS1")?.is_some());
    Ok(())
}

#[test]
fn options_are_typed() -> Outcome {
    let (server, made) = session()?;
    let options = made.session.options();
    assert_eq!(options.get("history-limit")?, Some(2000));
    assert_eq!(options.get_local::<u32>("history-limit")?, None);
    options.set("mouse", true)?;
    server.options().set("escape-time", 7)?;
    assert_eq!(options.get("mouse")?, Some(true));
    assert_eq!(made.pane.format("#{mouse} #{escape-time}")?, "1 7");
    fails!(options.get::<u32>("mouse"), InvalidInput);
    Ok(())
}

#[test]
fn a_bad_name_and_a_bad_value_are_different_errors() -> Outcome {
    let (server, made) = session()?;
    for options in [made.session.options(), server.session_options()] {
        fails!(options.set("no-such", 1), NotFound);
        fails!(options.get::<Text>("no-such"), NotFound);
        fails!(options.set("status-l", 1), Ambiguous);
        fails!(options.set("history-limit", "many"), InvalidInput);
        fails!(options.set("mouse", ""), InvalidInput);
        fails!(options.set("@a b", 1), InvalidInput);
    }
    Ok(())
}

#[test]
fn a_session_option_that_is_set_on_the_server_is_set_globally() -> Outcome {
    let (server, made) = session()?;
    server.options().set("history-limit", 777)?;
    assert_eq!(server.session_options().get("history-limit")?, Some(777));
    let local = made.session.options().get_local::<u32>("history-limit")?;
    assert_eq!(local, None);
    Ok(())
}

#[test]
fn an_option_of_another_scope_is_refused_and_not_set_there() -> Outcome {
    let (server, made) = session()?;
    made.session.options().set("mouse", true)?;
    made.window.options().set("mode-keys", "emacs")?;
    server.options().set("escape-time", 7)?;
    fails!(made.window.options().set("mouse", false), InvalidInput);
    fails!(made.pane.options().set("mode-keys", "vi"), InvalidInput);
    fails!(made.session.options().set("escape-time", 1), InvalidInput);
    let values = made.pane.format("#{mouse} #{mode-keys} #{escape-time}")?;
    assert_eq!(values, "1 emacs 7");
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
    assert_eq!(options.get::<Text>("update-environment[7]")?, None);
    let first = options.get::<Text>("update-environment[0]")?;
    assert_eq!(first, Some("FIRST".into()));
    fails!(options.get::<Text>("update-environment"), InvalidInput);
    fails!(options.array("mouse"), InvalidInput);
    Ok(())
}

/// A command that adds `text` to what [`log`] returns.
fn note(text: &str) -> Command {
    command(["set-option", "-ga", "@log", text])
}

fn log(server: &Server) -> Result<String> {
    Ok(server.session_options().get("@log")?.unwrap_or_default())
}

#[test]
fn hooks_run_their_commands_word_for_word() -> Outcome {
    const ODD: &str = "it's \"$HOME\" ~ #{pid} \\ {é} %1\n;";
    let (server, made) = session()?;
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
        // A command that is refused must leave those two in place.
        fails!(hooks.set(name, command(["bogus"])), InvalidInput);
        hooks.fire(name)?;
        assert_eq!(log(&server)?, format!("{ODD}second"));

        let listed = hooks.list()?;
        let places = listed.iter().map(|hook| (hook.name.as_str(), hook.index));
        assert_eq!(places.collect::<Vec<_>>(), [(name, 0), (name, 1)]);
        assert_contains(&listed[0].command, r#"\"\$HOME\""#);
        hooks.unset(name)?;
        assert!(hooks.list()?.is_empty());
    }
    Ok(())
}

#[test]
fn a_hook_runs_when_its_event_happens() -> Outcome {
    let (server, made) = session()?;
    made.session.hooks().set("session-renamed", note("!"))?;
    made.session.rename("renamed")?;
    eventually!(log(&server)? == "!");
    Ok(())
}

#[test]
fn a_hook_that_is_unknown_or_of_another_scope_is_refused() -> Outcome {
    let (server, made) = session()?;
    fails!(server.hooks().fire("no-such"), NotFound);
    fails!(server.hooks().set("status-left", note("x")), NotFound);
    let of_a_session = made.session.hooks();
    fails!(of_a_session.set("pane-died", note("x")), InvalidInput);
    Ok(())
}

#[test]
fn removed_differs_from_absent_in_the_environment() -> Outcome {
    let (server, made) = session()?;
    let global = server.environment();
    let local = made.session.environment();
    for name in ["KEPT", "REMOVED", "FORGOTTEN"] {
        global.set(name, "global")?;
    }
    local.mark_removed("REMOVED")?;
    local.set("FORGOTTEN", "local")?;
    local.unset("FORGOTTEN")?;
    local.set_hidden("HIDDEN", "secret")?;
    assert_eq!(local.get("REMOVED")?, Some(EnvValue::Removed));
    assert_eq!(local.get("FORGOTTEN")?, None);
    let hidden = EnvValue::Hidden("secret".into());
    assert_eq!(local.get("HIDDEN")?, Some(hidden));

    let pane = made.session.new_window("w")?.pane;
    let seen = pane.run("echo ${KEPT:+k} ${REMOVED:+r} ${FORGOTTEN:+f} ${HIDDEN:+h}")?;
    assert_eq!(seen.output, "k f\n");
    Ok(())
}

#[test]
fn neither_a_value_nor_a_name_can_pose_as_another_variable() -> Outcome {
    const LIKE_A_LISTING: &str = "global\nunset X;\nY=\"y\"";
    let (server, made) = session()?;
    let global = server.environment();
    global.set("V", LIKE_A_LISTING)?;
    assert_eq!(global.get("V")?, Some(EnvValue::Set(LIKE_A_LISTING.into())));
    assert_eq!(global.get("Y")?, None);
    fails!(made.session.environment().set("A=B", "c"), InvalidInput);
    Ok(())
}

#[test]
fn a_bound_key_runs_its_commands_when_a_client_presses_it() -> Outcome {
    let (server, made) = session()?;
    let person = server.attach(&made.session)?;
    let root = server.bindings("root");
    let binding = Binding::new(note("$a;"))
        .then(note("'b'"))
        .repeat()
        .note("-a note");
    root.bind(Key::F(5), binding)?;
    person.terminal().send_keys([Key::F(5)])?;
    eventually!(log(&server)? == "$a;'b'");

    let listed = root.list()?;
    let bound = listed.iter().find(|binding| binding.key == "F5").unwrap();
    assert!(bound.repeat);
    assert_contains(&bound.command, "@log");
    Ok(())
}

#[test]
fn awkward_keys_are_bound_listed_and_unbound() -> Outcome {
    let (server, _) = session()?;
    let table = server.bindings("own");
    for key in [
        Key::Char(';'),
        Key::Char('"'),
        Key::Char('\\'),
        Key::Char('é'),
        Key::Char('\u{a0}'),
        Key::Alt('-'),
        Key::Space,
        Key::Left.ctrl(),
    ] {
        table.bind(key, note("x"))?;
        let listed = table.list()?;
        assert_eq!(listed.len(), 1, "{key:?}");
        assert_eq!(listed[0].key.to_string().parse::<Key>()?, key);
        table.unbind(key)?;
        fails!(table.unbind(key), NotFound);
    }
    fails!(table.bind(Key::Up, command(["bogus"])), InvalidInput);
    Ok(())
}

#[test]
fn every_key_that_tmux_lists_can_be_bound_again() -> Outcome {
    let (server, made) = session()?;
    let more = [
        "Any",
        "User0",
        "KP0",
        "KP-",
        "C-KP+",
        "M-KPEnter",
        "S-MouseDragEnd3StatusLeft",
    ];
    server.group(more.map(|key| command(["bind-key", "-T", "more", key, "list-keys"])))?;
    let keys = |table| -> Result<Vec<Text>> {
        Ok(Vec::from_iter(
            server
                .bindings(table)
                .list()?
                .into_iter()
                .map(|bound| bound.key),
        ))
    };
    let mut all = BTreeSet::new();
    for table in ["root", "prefix", "copy-mode", "copy-mode-vi", "more"] {
        all.extend(keys(table)?);
    }
    assert!(all.contains("MouseDown1Status".as_bytes()) && all.contains("Any".as_bytes()));
    for name in &all {
        server.bindings("own").bind(name.parse()?, note("x"))?;
    }
    assert_eq!(BTreeSet::from_iter(keys("own")?), all);

    for name in more.into_iter().chain(["WheelUpPane"]) {
        let key = name.to_lowercase().parse()?;
        assert_contains(fails!(made.pane.send_keys([key]), InvalidInput), name);
        server.bindings("own").unbind(key)?;
    }
    for name in [
        "MouseDown4Pane",
        "MouseDownPane",
        "WheelUp1Pane",
        "MouseDown1",
        "User1001",
        "User",
    ] {
        fails!(name.parse::<Key>(), InvalidInput);
    }
    Ok(())
}

#[test]
fn a_click_the_keypad_and_any_other_key_run_their_bindings() -> Outcome {
    let (server, made, person) = attached()?;
    made.session.options().set("mouse", true)?;
    server.options().set("user-keys[0]", "\x1b[99~")?;
    for (key, bytes) in [
        ("MouseDown1Status", "\x1b[<0;8;25M"),
        ("WheelUpPane", "\x1b[<64;5;5M"),
        ("KP0", "\x1bOp"),
        ("User0", "\x1b[99~"),
        ("Any", "z"),
    ] {
        server.bindings("root").bind(key.parse()?, note(key))?;
        person.until_shown("[main] 0:")?;
        person.terminal().send_bytes(bytes.as_bytes())?;
        eventually!(log(&server)?.ends_with(key));
    }
    Ok(())
}

#[test]
fn a_user_option_is_read_as_its_type_with_or_without_its_sign() -> Outcome {
    let server = TestServer::new()?;
    let set = |value| server.cmd(command(["set-option", "-g", "@mine", value]));
    assert_eq!(server.user_option::<bool>("@mine")?, None);
    for (value, flag) in [("true", true), ("FALSE", false), ("on", true), ("0", false)] {
        set(value)?;
        assert_eq!(server.user_option("@mine")?, Some(flag));
    }
    set("ctrl+s")?;
    assert_eq!(server.user_option("mine")?, Some(Key::Ctrl('s')));
    assert_contains(
        fails!(server.user_option::<u32>("mine"), InvalidInput),
        "@mine",
    );

    // A session's own value is not the global one.
    server
        .new_session("main")?
        .session
        .options()
        .set("@mine", "own")?;
    let odd = "$HOME #{pid} \"é\"\n;x";
    set(odd)?;
    assert_eq!(server.user_option::<String>("mine")?.as_deref(), Some(odd));
    fails!(server.user_option::<String>(""), InvalidInput);
    Ok(())
}

#[test]
fn text_that_reads_as_a_flag_can_still_be_emptied() -> Outcome {
    let server = TestServer::new()?;
    let options = server.session_options();
    options.set("status-left", "true")?;
    options.set("status-left", "")?;
    assert_eq!(options.get("status-left")?, Some(String::new()));
    Ok(())
}

#[test]
fn an_ensured_hook_runs_once_beside_the_others_however_often_it_is_set() -> Outcome {
    let (server, made) = session()?;
    for hooks in [server.hooks(), made.session.hooks()] {
        server.session_options().unset("@log")?;
        hooks.append("alert-bell", note("theirs "))?;
        thread::scope(|scope| {
            let ensure = || hooks.ensure("alert-bell", "mine", note("old"));
            let threads = [(); 4].map(|()| scope.spawn(ensure));
            threads.into_iter().try_for_each(|it| it.join().unwrap())
        })?;
        hooks.ensure("alert-bell", "mine", note("new "))?;
        hooks.ensure("alert-bell", "another", note("another "))?;
        hooks.append("alert-bell", note("later "))?;
        fails!(
            hooks.ensure("alert-bell", "mine", command(["bogus"])),
            InvalidInput
        );

        made.session.hooks().fire("alert-bell")?;
        assert_eq!(log(&server)?, "theirs later another new ");
        // Every release must find the same places.
        let places = Vec::from_iter(hooks.list()?.into_iter().map(|hook| hook.index));
        assert_eq!(places, [0, 1, 385_397_932, 1_620_988_090]);
    }
    fails!(
        server.hooks().ensure("alert-bell[1]", "mine", note("x")),
        InvalidInput
    );
    fails!(
        server.hooks().ensure("status-format", "mine", note("x")),
        NotFound
    );
    Ok(())
}
