//! Real attached clients.

use std::time::Duration;
use std::{env, fs, process, thread};

use crate::fixture::*;

/// For a dialog that must have opened by the time that it is given up on.
const OPENED: Duration = Duration::from_secs(2);

#[test]
fn a_client_is_described() -> Outcome {
    let (_server, made, person) = attached()?;
    let info = person.client().info()?;
    assert_eq!(info.session, made.session);
    assert_eq!(info.pane, made.pane);
    assert_eq!(info.width, Some(80));
    assert!(!info.is_watcher());
    assert_eq!(info.tty, person.terminal().details()?.tty);
    assert_eq!(info.key_table, "root");
    person.terminal().send_keys([Key::Ctrl('b')])?;
    eventually!(person.client().info()?.key_table == "prefix");
    Ok(())
}

#[test]
fn only_the_client_named_is_switched() -> Outcome {
    let (server, made, person) = attached()?;
    let bystander = server.attach(&made.session)?;
    let other = server.new_session("other")?.session;
    person.client().switch_to(&other)?;
    assert_eq!(person.client().info()?.session, other);
    assert_eq!(bystander.client().info()?.session, made.session);

    let in_other = ClientInfo::in_session(SessionInfo::name().eq("other"));
    assert_eq!(server.query(in_other)?.one()?.client, *person.client());
    let log = server.messages()?;
    assert!(log.iter().any(|line| line.contains("switch-client")));
    Ok(())
}

#[test]
fn clients_are_detached_alone_or_by_session() -> Outcome {
    let (server, made) = session()?;
    // It is no error that there is none yet.
    made.session.detach_clients()?;
    let first = server.attach(&made.session)?;
    let second = server.attach(&made.session)?;

    first.client().detach()?;
    assert_eq!(first.terminal().wait_for_exit(LONG)?, Exit::Code(0));
    fails!(first.client().message("gone"), NotFound);
    assert_eq!(server.clients()?.one()?.client, *second.client());

    made.session.detach_clients()?;
    eventually!(server.clients()?.is_empty());
    Ok(())
}

#[test]
fn a_message_is_shown_word_for_word() -> Outcome {
    let (_server, made, person) = attached()?;
    // With no time limit, the message stays until a key is pressed.
    made.session.options().set("display-time", 0)?;
    person.client().message("-100% C# #{pid} ##;")?;
    person.until_shown("-100% C# #{pid} ##;")
}

#[test]
fn a_refresh_redraws_the_screen() -> Outcome {
    let (_server, _, person) = attached()?;
    // A new client redraws as its terminal answers its questions. Keys arrive after those answers.
    person.until_shown("[main]")?;
    person.terminal().send_line("echo settled$((1))")?;
    person.until_shown("settled1")?;

    // A client's name is the path of its person. tmux does not know of what is written there.
    fs::write(
        format!("{}{}", far_root(), person.client().name()),
        "\x1b[15;5Hscribble",
    )?;
    person.until_shown("scribble")?;
    person.client().refresh()?;
    person.until_gone("scribble")
}

#[test]
fn pane_numbers_are_shown() -> Outcome {
    let (server, _, person) = attached()?;
    server.session_options().set("display-panes-time", 60_000)?;
    person.client().show_pane_numbers()?;
    // The number is drawn in blocks, and the pane's size beside it as text.
    person.until_shown("80x24")
}

#[test]
fn a_client_is_locked_alone_by_session_or_by_server() -> Outcome {
    let (server, made, person) = attached()?;
    let options = made.session.options();
    options.set("lock-command", "echo locked; read key")?;
    let unlock = || {
        person.reply("locked", "\r")?;
        person.until_shown("[main]")
    };
    person.client().lock()?;
    unlock()?;
    made.session.lock()?;
    unlock()?;
    server.lock()?;
    unlock()
}

#[test]
fn a_suspended_client_gives_up_the_screen() -> Outcome {
    let (_server, _, person) = attached()?;
    person.until_shown("[main]")?;
    person.client().suspend()?;
    person.until_gone("[main]")
}

#[test]
fn a_popup_returns_its_programs_status() -> Outcome {
    let (server, _, person) = attached()?;
    let options = Popup::new()
        .dir("/usr")
        .size(Size::Cells(40), Size::Percent(50))
        .shell("echo in $PWD; read code; exit $code");
    let popup = || person.client().popup(options, LONG);
    assert_eq!(person.answer(popup, "in /usr", "7\r")?, 7);
    assert_no_scratch_variables(&server)
}

#[test]
fn a_popup_has_a_title_from_3_3() -> Outcome {
    let (server, _, person) = attached()?;
    let options = Popup::new().title("Heading").shell("read code; exit $code");
    let popup = || person.client().popup(options, LONG);
    if is_since(&server, "3.3")? {
        assert_eq!(person.answer(popup, "Heading", "3\r")?, 3);
    } else {
        fails!(popup(), Unsupported);
    }
    Ok(())
}

#[test]
fn a_popup_that_times_out_stays_until_it_is_closed() -> Outcome {
    let (server, _, person) = attached()?;
    let options = Popup::new().shell("echo still open; exec cat");
    fails!(person.client().popup(options, OPENED), WaitTimedOut);
    person.until_shown("still open")?;
    person.client().close_popup()?;
    person.until_gone("still open")?;
    assert_no_scratch_variables(&server)
}

#[test]
fn a_menu_returns_the_choice_or_none() -> Outcome {
    let (server, _, person) = attached()?;
    let items = ["first", "-C# #{pid}", ""];
    let menu = || person.client().menu("Pick", items, LONG);
    assert_eq!(person.answer(menu, "-C# #{pid}", "2")?, Some(1));
    assert_eq!(person.answer(menu, "first", "q")?, None);
    assert_no_scratch_variables(&server)
}

#[test]
fn a_prompt_returns_what_was_typed_or_none_from_3_3() -> Outcome {
    const QUESTION: &str = "Name, C# 100%?";
    const TYPED: &str = "a\"; kill-server; '$HOME' ~ #{pid} %1 é\\";
    let (server, _, person) = attached()?;
    let prompt = || person.client().prompt(QUESTION, LONG);
    if is_since(&server, "3.3")? {
        let entered = person.answer(prompt, QUESTION, &format!("{TYPED}\r"))?;
        assert_eq!(entered, Some(TYPED.into()));
        for typed in [
            "my%20file 100%%",
            r#"" ; set -g @ran yes ; set -g @b "%2"#,
            "%1",
            "",
        ] {
            let entered = person.answer(prompt, QUESTION, &format!("{typed}\r"))?;
            assert_eq!(entered, Some(typed.into()));
        }
        assert_eq!(server.user_option::<bool>("ran")?, None);
        assert_eq!(person.answer(prompt, QUESTION, "\x03")?, None);
    } else {
        fails!(prompt(), Unsupported);
    }
    assert_no_scratch_variables(&server)
}

#[test]
fn a_confirmation_returns_yes_or_no_from_3_3() -> Outcome {
    let (server, _, person) = attached()?;
    let confirm = || person.client().confirm("Sure?", LONG);
    if is_since(&server, "3.3")? {
        assert!(person.answer(confirm, "Sure?", "y")?);
        assert!(!person.answer(confirm, "Sure?", "n")?);
    } else {
        fails!(confirm(), Unsupported);
    }
    assert_no_scratch_variables(&server)
}

#[test]
fn a_prompt_is_refused_while_another_is_open() -> Outcome {
    let (server, _, person) = attached()?;
    let first = person.client().prompt("First?", OPENED);
    if is_since(&server, "3.3")? {
        fails!(first, WaitTimedOut);
        fails!(person.client().prompt("Second?", LONG), InvalidInput);
        person.reply("First?", "\x03")?;
    } else {
        fails!(first, Unsupported);
    }
    assert_no_scratch_variables(&server)
}

#[test]
fn the_prompt_history_is_read_and_cleared_from_3_3() -> Outcome {
    let (server, _, person) = attached()?;
    if is_since(&server, "3.3")? {
        let prompt = || person.client().prompt("Name?", LONG);
        person.answer(prompt, "Name?", "entered\r")?;
        person.answer(prompt, "Name?", "dismissed\x03")?;
        assert_eq!(server.prompt_history()?, ["entered"]);
        server.clear_prompt_history()?;
        assert!(server.prompt_history()?.is_empty());
    } else {
        fails!(server.prompt_history(), Unsupported);
        fails!(server.clear_prompt_history(), Unsupported);
    }
    Ok(())
}

#[test]
fn attach_takes_the_terminal_outside_and_switches_inside() -> Outcome {
    skip_if_far!("the caller runs in a pane");
    let parent = |child: &mut process::Command| {
        let (server, made) = session()?;
        let (_outer, outside) = session()?;
        let other = server.new_session("other")?.session;
        // The child needs a terminal, so a pane's shell starts it.
        let socket = quote(server.socket_path());
        let program = quote(child.get_program());
        let args = child.get_args().map(quote).collect::<Vec<_>>().join(" ");
        let attach_to = |session| {
            let variables = format!("{CHILD_VARIABLE}=1 SOCKET={socket} SESSION={session}");
            format!("TERM=screen {variables} {program} {args}")
        };

        let from_outside = Respawn::new().shell(attach_to("main")).keep_on_exit();
        outside.pane.respawn(from_outside)?;
        eventually!(made.session.info()?.attached == 1);

        assert_eq!(made.pane.run(attach_to("other"))?.status, 0);
        assert_eq!(server.clients()?.one()?.session, other);

        other.detach_clients()?;
        assert_eq!(outside.pane.wait_for_exit(LONG)?, Exit::Code(0));
        Ok(())
    };
    let child = || {
        let server = builder().socket_path(env::var("SOCKET")?).build()?;
        Ok(server.session_named(env::var("SESSION")?)?.attach()?)
    };
    with_child(parent, child)
}

#[test]
fn a_client_is_switched_to_a_window_or_a_pane() -> Outcome {
    let (server, made, person) = attached()?;
    let other = server.new_session("other")?;
    let shared = other.session.new_window("shared")?;
    shared.window.link_into(&made.session, Position::Free)?;
    let place = || person.client().info().map(|info| (info.session, info.pane));
    person.client().switch_to_window(&shared.window)?;
    assert_eq!(place()?, (made.session, shared.pane));

    let right = other.pane.split(Direction::Right)?;
    person.client().switch_to_pane(&right)?;
    assert_eq!(place()?, (other.session, right.clone()));
    right.kill()?;
    fails!(person.client().switch_to_pane(&right), NotFound);
    Ok(())
}

#[test]
fn a_popup_has_its_place_and_its_border() -> Outcome {
    let (server, _, person) = attached()?;
    let options = Popup::new()
        .size(Size::Cells(6), Size::Cells(3))
        .at(4, 2)
        .shell("printf b=x; read key");
    let row = thread::scope(|scope| -> Outcome<String> {
        let popup = scope.spawn(|| person.client().popup(options.clone(), LONG));
        person.until_shown("b=x")?;
        let row = person.terminal().capture_with(Capture::new().rows(3..4))?;
        person.reply("b=x", "\r")?;
        popup.join().unwrap()?;
        Ok(row.to_string())
    })?;
    assert_eq!(
        row.chars().position(|letter| letter == 'b'),
        Some(5),
        "{row}"
    );

    let bordered = || person.client().popup(options.border(Border::Simple), LONG);
    if is_since(&server, "3.3")? {
        person.answer(bordered, "    +----+", "\r")?;
    } else {
        fails!(bordered(), Unsupported);
    }
    Ok(())
}

#[test]
fn a_buffer_reaches_the_terminals_clipboard_or_is_refused() -> Outcome {
    let (server, made) = session()?;
    skip_unless!(
        !is_since(&server, "3.4")? || is_since(&server, "3.5")?,
        "conda-forge's 3.4 cannot use the clipboard with its ncurses"
    );
    server.buffers().set("note", "é #{pid}\n")?;
    server.options().set("terminal-features", "*:clipboard")?;
    let person = server.attach(&made.session)?;
    if is_since(&server, "3.3")? {
        // The terminal is a tmux too, which then makes a buffer of what it is sent.
        let outer = person.terminal().server();
        outer.options().set("set-clipboard", "on")?;
        fails!(person.client().copy_to_clipboard("missing"), NotFound);
        person.client().copy_to_clipboard("note")?;
        eventually!(!outer.buffers().list()?.is_empty());
        let received = outer.buffers().list()?.remove(0);
        assert_eq!(outer.buffers().get(&received.name)?, "é #{pid}\n");

        person.client().detach()?;
        eventually!(server.clients()?.is_empty());
        server.options().set("terminal-overrides", "*:Ms@")?;
        let plain = server.attach(&made.session)?;
        let refusal = fails!(plain.client().copy_to_clipboard("note"), InvalidInput);
        assert_contains(refusal, "clipboard");
    } else {
        fails!(person.client().copy_to_clipboard("note"), Unsupported);
    }
    assert_eq!(server.buffers().list()?.len(), 1);
    Ok(())
}

#[test]
fn a_client_attaches_read_only_and_alone() -> Outcome {
    skip_if_far!("the caller runs in a pane");
    let parent = |child: &mut process::Command| {
        let (server, made, earlier) = attached()?;
        let (_outer, outside) = session()?;
        let args = child.get_args().map(quote).collect::<Vec<_>>().join(" ");
        let variables = format!("{CHILD_VARIABLE}=1 SOCKET={}", quote(server.socket_path()));
        let line = format!(
            "TERM=screen {variables} {} {args}",
            quote(child.get_program())
        );

        let inside = made.pane.run(format!("{line} 2>&1"))?;
        assert_contains(inside.output, "inside the same server");
        outside.pane.respawn(Respawn::new().shell(line))?;
        eventually!(
            server
                .clients()?
                .one()
                .is_ok_and(|only| only.client != *earlier.client())
        );
        assert!(server.clients()?.one()?.read_only);
        Ok(())
    };
    let child = || {
        let server = builder().socket_path(env::var("SOCKET")?).build()?;
        Ok(server
            .session_named("main")?
            .attach_with(Attach::new().read_only().alone())?)
    };
    with_child(parent, child)
}

#[test]
fn a_client_is_found_by_its_exact_name() -> Outcome {
    let (server, made, first) = attached()?;
    let second = server.attach(&made.session)?;
    for client in [first.client(), second.client()] {
        assert_eq!(server.client_named(client.name())?, *client);
    }
    let name = first.client().name().to_string();
    for other in [&name["/dev/".len()..], &format!("{name}:"), ""] {
        fails!(server.client_named(other), NotFound);
    }
    Ok(())
}

#[test]
fn a_format_is_expanded_for_the_client_that_is_named() -> Outcome {
    const VALUE: &[u8] = b"a|b\\ $x <c>\n\xff\r";
    let (server, made, first) = attached()?;
    let other = server.new_session("other")?;
    let second = server.attach(&other.session)?;
    for (person, made) in [(&first, &made), (&second, &other)] {
        let client = person.client();
        let expected = format!("{}, 100%d {} {}}}", client.pid(), made.session, made.pane);
        let format = "#{client_pid}, 100%d #{session_id} #D}";
        assert_eq!(client.format(format)?, expected);
    }
    made.pane.options().set("@value", Text::from(VALUE))?;
    assert_eq!(first.client().format("#{@value}")?.as_bytes(), VALUE);
    assert_eq!(first.client().format("")?, "");
    fails!(first.client().format("#{open"), InvalidInput);

    let gone = first.client().clone();
    drop(first);
    fails!(gone.format("#S"), NotFound);
    Ok(())
}

#[test]
fn the_status_line_runs_its_commands_again_when_it_is_refreshed() -> Outcome {
    let (server, made, person) = attached()?;
    let file = server.dir().join("status");
    fs::write(&file, "before")?;
    let options = made.session.options();
    options.set("status-interval", 0)?;
    made.window.rename("not renamed again")?;
    options.set("status-right", format!("#(cat {})", quote(&file)))?;
    person.until_shown("before")?;
    fs::write(&file, "after")?;
    person.client().refresh_status()?;
    person.until_shown("after")
}

#[test]
fn a_later_client_on_the_same_terminal_is_not_the_same_client() -> Outcome {
    let (server, made, person) = attached()?;
    let (earlier, other) = (person.client(), server.new_session("other")?);
    let again = format!("{} attach -t main; exit", tmux_line(&server));
    let replace = command(["detach-client", "-E", &again, "-t"]);
    server.cmd(replace.arg(earlier.name()))?;
    eventually!((server.client_named(earlier.name())).is_ok_and(|later| later != *earlier));

    fails!(earlier.switch_to(&other.session), NotFound);
    fails!(earlier.switch_to_pane(&other.pane), NotFound);
    fails!(earlier.message("hello"), NotFound);
    fails!(earlier.menu("Pick", ["one"], LONG), NotFound);
    fails!(earlier.detach(), NotFound);
    assert_eq!(server.clients()?.one()?.session, made.session);
    Ok(())
}

#[test]
fn a_client_stays_in_its_own_session_of_a_group() -> Outcome {
    let (server, made, person) = attached()?;
    let logs = made.session.new_window("logs")?;
    let twin = server.new_session(NewSession::new().grouped_with(&made.session))?;
    let latest = server.attach(&twin.session)?;
    person.client().switch_to_pane(&logs.pane)?;
    let info = person.client().info()?;
    assert_eq!((info.session, info.pane), (made.session, logs.pane));
    assert_eq!(latest.client().info()?.pane, made.pane);
    Ok(())
}

#[test]
fn a_test_client_fits_its_session_and_leaves_nothing_running() -> Outcome {
    let server = TestServer::new()?;
    let made = server.new_session(NewSession::new().size(61, 17))?;
    for (status, height) in [("on", 18), ("off", 17), ("3", 20)] {
        made.session.options().set("status", status)?;
        let person = server.attach(&made.session)?;
        let info = person.client().info()?;
        assert_eq!((info.width, info.height), (Some(61), Some(height)));
        assert!(!info.control);
        assert_eq!(made.window.info()?.height, 17);

        let pids = [info.client.pid(), person.terminal().server().info()?.pid];
        if status == "off" {
            person.client().suspend()?;
        }
        drop(person);
        assert!(!pids.into_iter().any(is_running));
        assert!(server.clients()?.is_empty());
    }
    fails!(TestServer::new()?.attach(&made.session), InvalidInput);
    made.session.kill()?;
    fails!(server.attach(&made.session), NotFound);
    Ok(())
}

#[test]
fn keys_that_are_pressed_at_once_each_run_their_binding() -> Outcome {
    let (server, _, person) = attached()?;
    let count = command(["set-option", "-ga", "@count", "+"]);
    server.bindings("root").bind(Key::F(5), count)?;
    person.terminal().send_keys([Key::F(5); 6])?;
    eventually!(server.format("#{@count}")? == "++++++");
    Ok(())
}

#[test]
fn the_attach_command_attaches_on_any_terminal_but_not_after_a_restart() -> Outcome {
    skip_if_far!("the command is for this machine");
    let (server, made) = session()?;
    server.new_session("later")?;
    let attach = made.session.attach_command()?;
    let argv = Vec::from_iter([attach.get_program()].into_iter().chain(attach.get_args()));
    let desktop = TestServer::new()?;
    let window = NewSession::new()
        .argv(&argv)
        .env("TERM", "screen")
        .keep_on_exit();
    let terminal = desktop.new_session(window.clone())?.pane;
    terminal.wait_for_text("[main]", LONG)?;

    server.kill()?;
    server.new_session("impostor")?;
    let terminal = desktop.new_session(window)?.pane;
    assert_eq!(terminal.wait_for_exit(LONG)?, Exit::Code(1));
    assert!(server.clients()?.is_empty());
    Ok(())
}
