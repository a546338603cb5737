//! Real attached clients: a tmux in a pane of another server.

use std::time::Duration;
use std::{env, fs, process, thread};

use crate::fixture::*;

/// For a dialog that must have opened by the time that it is given up on.
const OPENED: Duration = Duration::from_secs(2);

/// A server with the session `main`, and a client attached to that.
fn attached() -> Outcome<(TestServer, Created, Terminal)> {
    let (server, made) = session()?;
    let terminal = attach(&made.session)?;
    Ok((server, made, terminal))
}

impl Terminal {
    /// Waits until `text` is on the screen. What has scrolled off does not count.
    fn until_shown(&self, text: &str) -> Outcome {
        let shown = |screen: &Text| screen.contains(text);
        Ok(self.screen.wait_until(shown, LONG).map(drop)?)
    }

    /// Waits until `text` is no longer on the screen.
    fn until_gone(&self, text: &str) -> Outcome {
        let gone = |screen: &Text| !screen.contains(text);
        Ok(self.screen.wait_until(gone, LONG).map(drop)?)
    }

    /// Presses `keys` once `shown` is on the screen, and waits for that to go.
    fn reply(&self, shown: &str, keys: &str) -> Outcome {
        self.until_shown(shown)?;
        self.screen.send_text(keys)?;
        self.until_gone(shown)
    }

    /// Opens a dialog, replies to it, and returns what the dialog did.
    fn answer<T: Send>(
        &self,
        dialog: impl FnOnce() -> Result<T> + Send,
        shown: &str,
        keys: &str,
    ) -> Outcome<T> {
        thread::scope(|scope| {
            let asked = scope.spawn(dialog);
            self.reply(shown, keys)?;
            Ok(asked.join().unwrap()?)
        })
    }
}

#[test]
fn a_client_is_described() -> Outcome {
    let (_server, made, terminal) = attached()?;
    let info = terminal.client.info()?;
    assert_eq!(info.session, made.session);
    assert_eq!(info.pane, made.pane);
    assert_eq!(info.width, Some(100));
    assert!(!info.is_watcher());
    assert_eq!(info.tty, terminal.screen.details()?.tty);
    assert_eq!(info.key_table, "root");
    terminal.screen.send_keys([Key::Ctrl('b')])?;
    eventually!(terminal.client.info()?.key_table == "prefix");
    Ok(())
}

#[test]
fn only_the_client_named_is_switched() -> Outcome {
    let (server, made, terminal) = attached()?;
    let bystander = attach(&made.session)?;
    let other = server.new_session("other")?.session;
    terminal.client.switch_to(&other)?;
    assert_eq!(terminal.client.info()?.session, other);
    assert_eq!(bystander.client.info()?.session, made.session);

    let in_other = ClientInfo::in_session(SessionInfo::name().eq("other"));
    assert_eq!(server.query(in_other)?.one()?.client, terminal.client);
    let log = server.messages()?;
    assert!(log.iter().any(|line| line.contains("switch-client")));
    Ok(())
}

#[test]
fn clients_are_detached_alone_or_by_session() -> Outcome {
    let (server, made) = session()?;
    // It is no error that there is none yet.
    made.session.detach_clients()?;
    let first = attach(&made.session)?;
    let second = attach(&made.session)?;

    first.client.detach()?;
    assert_eq!(first.screen.wait_for_exit(LONG)?, Exit::Code(0));
    fails!(first.client.message("gone"), NotFound);
    assert_eq!(server.clients()?.one()?.client, second.client);

    made.session.detach_clients()?;
    eventually!(server.clients()?.is_empty());
    Ok(())
}

#[test]
fn a_message_is_shown_word_for_word() -> Outcome {
    let (_server, made, terminal) = attached()?;
    // With no time limit, the message stays until a key is pressed.
    made.session.options().set("display-time", 0)?;
    terminal.client.message("-100% C# #{pid} ##;")?;
    terminal.until_shown("-100% C# #{pid} ##;")
}

#[test]
fn a_refresh_redraws_the_screen() -> Outcome {
    let (_server, _, terminal) = attached()?;
    // A new client redraws as its terminal answers its questions. Keys arrive after those answers.
    terminal.until_shown("[main]")?;
    terminal.screen.send_line("echo settled$((1))")?;
    terminal.until_shown("settled1")?;

    // A client's name is the path of its terminal. tmux does not know of what is written there.
    fs::write(
        format!("{}{}", far_root(), terminal.client.name()),
        "\x1b[15;5Hscribble",
    )?;
    terminal.until_shown("scribble")?;
    terminal.client.refresh()?;
    terminal.until_gone("scribble")
}

#[test]
fn pane_numbers_are_shown() -> Outcome {
    let (server, _, terminal) = attached()?;
    server.session_options().set("display-panes-time", 60_000)?;
    terminal.client.show_pane_numbers()?;
    // The number is drawn in blocks, and the pane's size beside it as text.
    terminal.until_shown("100x29")
}

#[test]
fn a_client_is_locked_alone_by_session_or_by_server() -> Outcome {
    let (server, made, terminal) = attached()?;
    let options = made.session.options();
    options.set("lock-command", "echo locked; read key")?;
    let unlock = || {
        terminal.reply("locked", "\r")?;
        terminal.until_shown("[main]")
    };
    terminal.client.lock()?;
    unlock()?;
    made.session.lock()?;
    unlock()?;
    server.lock()?;
    unlock()
}

#[test]
fn a_suspended_client_gives_up_the_screen() -> Outcome {
    let (_server, _, terminal) = attached()?;
    terminal.until_shown("[main]")?;
    terminal.client.suspend()?;
    terminal.until_gone("[main]")
}

#[test]
fn a_popup_returns_its_programs_status() -> Outcome {
    let (server, _, terminal) = attached()?;
    let options = Popup::new()
        .dir("/usr")
        .size(Size::Cells(40), Size::Percent(50))
        .shell("echo in $PWD; read code; exit $code");
    let popup = || terminal.client.popup(options, LONG);
    assert_eq!(terminal.answer(popup, "in /usr", "7\r")?, 7);
    assert_no_scratch_variables(&server)
}

#[test]
fn a_popup_has_a_title_from_3_3() -> Outcome {
    let (server, _, terminal) = attached()?;
    let options = Popup::new().title("Heading").shell("read code; exit $code");
    let popup = || terminal.client.popup(options, LONG);
    if is_since(&server, "3.3")? {
        assert_eq!(terminal.answer(popup, "Heading", "3\r")?, 3);
    } else {
        fails!(popup(), Unsupported);
    }
    Ok(())
}

#[test]
fn a_popup_that_times_out_stays_until_it_is_closed() -> Outcome {
    let (server, _, terminal) = attached()?;
    let options = Popup::new().shell("echo still open; exec cat");
    fails!(terminal.client.popup(options, OPENED), WaitTimedOut);
    terminal.until_shown("still open")?;
    terminal.client.close_popup()?;
    terminal.until_gone("still open")?;
    assert_no_scratch_variables(&server)
}

#[test]
fn a_menu_returns_the_choice_or_none() -> Outcome {
    let (server, _, terminal) = attached()?;
    let items = ["first", "-C# #{pid}", ""];
    let menu = || terminal.client.menu("Pick", items, LONG);
    assert_eq!(terminal.answer(menu, "-C# #{pid}", "2")?, Some(1));
    assert_eq!(terminal.answer(menu, "first", "q")?, None);
    assert_no_scratch_variables(&server)
}

#[test]
fn a_prompt_returns_what_was_typed_or_none_from_3_3() -> Outcome {
    const QUESTION: &str = "Name, C# 100%?";
    const TYPED: &str = "a\"; kill-server; '$HOME' ~ #{pid} %1 é\\";
    let (server, _, terminal) = attached()?;
    let prompt = || terminal.client.prompt(QUESTION, LONG);
    if is_since(&server, "3.3")? {
        let entered = terminal.answer(prompt, QUESTION, &format!("{TYPED}\r"))?;
        assert_eq!(entered, Some(TYPED.into()));
        assert_eq!(terminal.answer(prompt, QUESTION, "\x03")?, None);
    } else {
        fails!(prompt(), Unsupported);
    }
    assert_no_scratch_variables(&server)
}

#[test]
fn a_confirmation_returns_yes_or_no_from_3_3() -> Outcome {
    let (server, _, terminal) = attached()?;
    let confirm = || terminal.client.confirm("Sure?", LONG);
    if is_since(&server, "3.3")? {
        assert!(terminal.answer(confirm, "Sure?", "y")?);
        assert!(!terminal.answer(confirm, "Sure?", "n")?);
    } else {
        fails!(confirm(), Unsupported);
    }
    assert_no_scratch_variables(&server)
}

#[test]
fn a_prompt_is_refused_while_another_is_open() -> Outcome {
    let (server, _, terminal) = attached()?;
    let first = terminal.client.prompt("First?", OPENED);
    if is_since(&server, "3.3")? {
        fails!(first, WaitTimedOut);
        fails!(terminal.client.prompt("Second?", LONG), InvalidInput);
        terminal.reply("First?", "\x03")?;
    } else {
        fails!(first, Unsupported);
    }
    assert_no_scratch_variables(&server)
}

#[test]
fn the_prompt_history_is_read_and_cleared_from_3_3() -> Outcome {
    let (server, _, terminal) = attached()?;
    if is_since(&server, "3.3")? {
        let prompt = || terminal.client.prompt("Name?", LONG);
        terminal.answer(prompt, "Name?", "entered\r")?;
        terminal.answer(prompt, "Name?", "dismissed\x03")?;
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
    let (server, made, terminal) = attached()?;
    let other = server.new_session("other")?;
    let shared = other.session.new_window("shared")?;
    shared.window.link_into(&made.session, Position::Free)?;
    let place = || terminal.client.info().map(|info| (info.session, info.pane));
    terminal.client.switch_to_window(&shared.window)?;
    assert_eq!(place()?, (made.session, shared.pane));

    let right = other.pane.split(Direction::Right)?;
    terminal.client.switch_to_pane(&right)?;
    assert_eq!(place()?, (other.session, right.clone()));
    right.kill()?;
    fails!(terminal.client.switch_to_pane(&right), NotFound);
    Ok(())
}

#[test]
fn a_popup_has_its_place_and_its_border() -> Outcome {
    let (server, _, terminal) = attached()?;
    let options = Popup::new()
        .size(Size::Cells(6), Size::Cells(3))
        .at(4, 2)
        .shell("printf box; read key");
    let row = thread::scope(|scope| -> Outcome<String> {
        let popup = scope.spawn(|| terminal.client.popup(options.clone(), LONG));
        terminal.until_shown("box")?;
        let row = terminal.screen.capture_with(Capture::new().rows(3..4))?;
        terminal.reply("box", "\r")?;
        popup.join().unwrap()?;
        Ok(row.to_string())
    })?;
    assert_eq!(
        row.chars().position(|letter| letter == 'b'),
        Some(5),
        "{row}"
    );

    let bordered = || terminal.client.popup(options.border(Border::Simple), LONG);
    if is_since(&server, "3.3")? {
        terminal.answer(bordered, "    +----+", "\r")?;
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
    let terminal = attach(&made.session)?;
    if is_since(&server, "3.3")? {
        // The terminal is a tmux too, which then makes a buffer of what it is sent.
        let outer = terminal.screen.server();
        outer.options().set("set-clipboard", "on")?;
        fails!(terminal.client.copy_to_clipboard("missing"), NotFound);
        terminal.client.copy_to_clipboard("note")?;
        eventually!(!outer.buffers().list()?.is_empty());
        let received = outer.buffers().list()?.remove(0);
        assert_eq!(outer.buffers().get(&received.name)?, "é #{pid}\n");

        terminal.client.detach()?;
        eventually!(server.clients()?.is_empty());
        server.options().set("terminal-overrides", "*:Ms@")?;
        let plain = attach(&made.session)?;
        let refusal = fails!(plain.client.copy_to_clipboard("note"), InvalidInput);
        assert_contains(refusal, "clipboard");
    } else {
        fails!(terminal.client.copy_to_clipboard("note"), Unsupported);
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
                .is_ok_and(|only| only.client != earlier.client)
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
