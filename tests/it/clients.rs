//! Real attached clients: a tmux in a pane of another server.

use std::{env, thread};

use crate::fixture::*;

/// Opens a dialog, and presses keys once `shown` is on the client's screen.
fn answering<T: Send>(
    terminal: &Pane,
    shown: &str,
    keys: &str,
    dialog: impl FnOnce() -> Result<T> + Send,
) -> Outcome<T> {
    thread::scope(|scope| {
        let asked = scope.spawn(dialog);
        terminal.wait_until(|screen| screen.contains(shown), LONG)?;
        terminal.send_text(keys)?;
        let answer = asked.join().unwrap()?;
        terminal.wait_until(|screen| !screen.contains(shown), LONG)?;
        Ok(answer)
    })
}

#[test]
fn clients_are_listed_switched_and_detached() -> Outcome {
    let (server, made) = session()?;
    let other = server.new_session("other")?;
    made.session.detach_clients()?;
    let ((_first, terminal, client), (_second, _, bystander)) =
        (attach(&made.session)?, attach(&made.session)?);
    let info = client.info()?;
    assert_eq!(
        (&info.session, &info.pane, info.width, info.is_watcher()),
        (&made.session, &made.pane, Some(100), false)
    );
    client.switch_to(&other.session)?;
    assert_eq!(
        (client.info()?.session, bystander.info()?.session),
        (other.session, made.session.clone())
    );
    assert_eq!(
        server
            .query(ClientInfo::in_session(SessionInfo::name().eq("other")))?
            .one()?
            .client,
        client
    );
    assert!(
        server
            .messages()?
            .iter()
            .any(|line| line.contains("switch-client"))
    );

    client.detach()?;
    assert_eq!(terminal.wait_for_exit(LONG)?, Exit::Code(0));
    fails!(client.message("gone"), NotFound);
    made.session.detach_clients()?;
    eventually!(server.clients()?.is_empty());
    Ok(())
}

#[test]
fn messages_numbers_and_redraws_reach_the_screen() -> Outcome {
    let (server, made) = session()?;
    made.session.options().set("display-time", 0)?;
    server.session_options().set("display-panes-time", 60_000)?;
    let (_outer, terminal, client) = attach(&made.session)?;
    client.message("-100% C# #{pid} ##;")?;
    terminal.wait_for_text("-100% C# #{pid} ##;", LONG)?;

    std::fs::write(client.name().to_str().unwrap(), "\x1b[5;5Hscribble")?;
    terminal.wait_for_text("scribble", LONG)?;
    terminal.send_text(" ")?;
    client.refresh()?;
    terminal.wait_until(|screen| !screen.contains("scribble"), LONG)?;
    client.show_pane_numbers()?;
    terminal.wait_for_text("100x29", LONG)?;
    Ok(())
}

#[test]
fn clients_are_locked_and_suspended() -> Outcome {
    let (server, made) = session()?;
    let (_outer, terminal, client) = attach(&made.session)?;
    made.session
        .options()
        .set("lock-command", "echo locked; read key")?;
    let locks: [&(dyn Fn() -> Result<()> + Sync); 3] =
        [&|| client.lock(), &|| made.session.lock(), &|| {
            server.lock()
        }];
    for lock in locks {
        answering(&terminal, "locked", "\r", lock)?;
        terminal.wait_until(|screen| screen.contains("[main]"), LONG)?;
    }
    client.suspend()?;
    terminal.wait_until(|screen| !screen.contains("[main]"), LONG)?;
    Ok(())
}

#[test]
fn dialogs_return_what_the_person_did() -> Outcome {
    let (server, made) = session()?;
    let (_outer, terminal, client) = attach(&made.session)?;
    let popup = Popup::new()
        .dir("/usr")
        .size(Size::Cells(40), Size::Percent(50))
        .shell("echo in $PWD; read code; exit $code");
    assert_eq!(
        answering(&terminal, "in /usr", "7\r", || client.popup(popup, LONG))?,
        7
    );
    let menu = || client.menu("Pick", ["first", "-C# #{pid}", ""], LONG);
    assert_eq!(answering(&terminal, "-C# #{pid}", "2", menu)?, Some(1));
    assert_eq!(answering(&terminal, "first", "q", menu)?, None);

    if is_since(&server, "3.3")? {
        let typed = "a\"; kill-server; '$HOME' ~ #{pid} %1 é\\";
        let prompt = || client.prompt("Name, C# 100%?", LONG);
        assert_eq!(
            answering(&terminal, "Name, C# 100%?", &format!("{typed}\r"), prompt)?,
            Some(typed.into())
        );
        assert_eq!(answering(&terminal, "Name,", "\x03", prompt)?, None);
        for (key, answer) in [("y", true), ("n", false)] {
            assert_eq!(
                answering(&terminal, "Sure?", key, || client.confirm("Sure?", LONG))?,
                answer
            );
        }
        fails!(client.prompt("First?", SHORT * 10), WaitTimedOut);
        fails!(client.prompt("Second?", LONG), InvalidInput);
        answering(&terminal, "First?", "\x03", || Ok(()))?;
        assert_eq!(server.prompt_history()?.len(), 1);
        server.clear_prompt_history()?;
        assert!(server.prompt_history()?.is_empty());
    } else {
        fails!(client.prompt("Name?", LONG), Unsupported);
        fails!(client.popup(Popup::new().title("t"), LONG), Unsupported);
    }
    fails!(
        client.popup(Popup::new().shell("echo still open; exec cat"), SHORT),
        WaitTimedOut
    );
    terminal.wait_for_text("still open", LONG)?;
    client.close_popup()?;
    terminal.wait_until(|screen| !screen.contains("still open"), LONG)?;
    assert!(
        server
            .environment()
            .all()?
            .keys()
            .all(|name| !name.contains("tmuxkit_"))
    );
    Ok(())
}

#[test]
fn attach_takes_the_terminal_outside_and_switches_inside() -> Outcome {
    if is_child() {
        return Ok(builder()
            .socket_path(env::var("SOCKET")?)
            .build()?
            .session_named(env::var("SESSION")?)?
            .attach()?);
    }
    let ((server, made), (_outer, outside)) = (session()?, session()?);
    let other = server.new_session("other")?.session;
    let test = child("clients::attach_takes_the_terminal_outside_and_switches_inside");
    let words: Vec<_> = [test.get_program()]
        .into_iter()
        .chain(test.get_args())
        .map(quote)
        .collect();
    let line = |session| {
        format!(
            "TERM=screen TMUXKIT_CHILD=1 SOCKET={} SESSION={session} {}",
            quote(server.socket_path()),
            words.join(" ")
        )
    };
    outside
        .pane
        .respawn(Respawn::new().shell(line("main")).keep_on_exit())?;
    eventually!(made.session.info()?.attached == 1);
    assert_eq!(made.pane.run(line("other"))?.status, 0);
    assert_eq!(server.clients()?.one()?.session, other);
    other.detach_clients()?;
    assert_eq!(outside.pane.wait_for_exit(LONG)?, Exit::Code(0));
    Ok(())
}
