//! Who started a tool.

use std::fmt::Display;

use super::*;

/// The pane, the session and the client. One that is not found is `-`, and one that is ambiguous is
/// its matches.
fn who(server: &Server, task: &str) -> Result<String> {
    fn show(part: Result<impl Display>) -> Result<String> {
        match part {
            Err(Error::NotFound { .. }) => Ok("-".into()),
            Err(Error::Ambiguous { matches, .. }) => Ok(matches.join("|")),
            part => Ok(part?.to_string()),
        }
    }
    if task == "late" {
        server.channel("started").signal()?;
        server.channel("go").wait(LONG)?;
    }
    let caller = server.caller()?;
    let parts = [
        show(caller.pane())?,
        show(caller.session())?,
        show(caller.client())?,
    ];
    Ok(parts.join(" "))
}

fn all_of(made: &Created, person: &TestClient) -> String {
    format!("{} {} {}", made.pane, made.session, person.client())
}

fn either(first: &TestClient, second: &TestClient) -> String {
    format!("{}|{}", first.client(), second.client())
}

/// Has `other` type while a late tool waits to look, and returns what the tool then says.
fn said_after(tool: &Tool, other: &TestClient) -> Outcome<String> {
    let server = other.client().server();
    server.channel("started").wait(LONG)?;
    be_last(other)?;
    server.channel("go").signal()?;
    tool.said()
}

/// Gives the server the environment of one that was started in another server's pane.
fn inherit(server: &Server, pane: &Pane) -> Result<()> {
    server.environment().set("TMUX_PANE", pane.to_string())
}

#[test]
fn a_program_or_a_popup_knows_who_pressed_its_key() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        inherit(server, &made.pane.split(Direction::Right)?)?;
        let people = [server.attach(&made.session)?, server.attach(&made.session)?];
        for command in [tool.as_a_program("late")?, tool.in_a_popup("late")?] {
            for (person, other) in [(&people[0], &people[1]), (&people[1], &people[0])] {
                other.client().close_popup()?;
                press(person, command.clone())?;
                assert_eq!(said_after(tool, other)?, all_of(made, person));
            }
        }
        Ok(())
    };
    with_tool(test, who)
}

#[test]
fn a_plain_job_or_popup_knows_its_session_and_who_alone_shows_it() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        inherit(server, &made.pane)?;
        let person = server.attach(&made.session)?;
        let other = server.attach(&server.new_session("other")?.session)?;
        for command in [tool.as_a_job("late"), tool.in_a_plain_popup("late")] {
            press(&person, command)?;
            let alone = format!("- {} {}", made.session, person.client());
            assert_eq!(said_after(tool, &other)?, alone);
        }
        other.client().switch_to(&made.session)?;
        press(&person, tool.as_a_job("late"))?;
        let both = format!("- {} {}", made.session, either(&person, &other));
        assert_eq!(said_after(tool, &other)?, both);
        Ok(())
    };
    with_tool(test, who)
}

#[test]
fn in_a_pane_the_client_is_the_one_that_shows_it() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        let ask = || made.pane.run(tool.line("")).map(|_| tool.said());
        let elsewhere = server.new_session("elsewhere")?.session;
        let other = server.attach(&elsewhere)?;
        assert_eq!(ask()??, format!("{} {} -", made.pane, made.session));

        let person = server.attach(&made.session)?;
        be_last(&other)?;
        assert_eq!(ask()??, all_of(made, &person));

        // Both sessions now have the window, and only one shows it.
        let link = made.window.link_into(&elsewhere, Position::Free)?;
        assert_eq!(ask()??, all_of(made, &person));
        link.select()?;
        let sessions = format!("{elsewhere}|{}", made.session);
        let clients = either(&other, &person);
        assert_eq!(ask()??, format!("{} {sessions} {clients}", made.pane));

        // `$TMUX` still names the session that the window has left.
        made.session.new_window("stays")?;
        made.link.unlink()?;
        let moved = format!("{} {elsewhere} {}", made.pane, other.client());
        assert_eq!(ask()??, moved);
        made.pane
            .run(format!("(unset TMUX_PANE; {})", tool.line("")))?;
        assert_eq!(tool.said()?, moved);
        Ok(())
    };
    with_tool(test, who)
}

#[test]
fn somebody_who_may_only_look_has_not_started_a_tool_in_a_pane() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        let (person, viewer) = (server.attach(&made.session)?, server.attach(&made.session)?);
        let restrict = command(["refresh-client", "-f", "read-only", "-t"]);
        server.cmd(restrict.arg(viewer.client().name()))?;
        made.pane.run(tool.line(""))?;
        assert_eq!(tool.said()?, all_of(made, &person));
        Ok(())
    };
    with_tool(test, who)
}

#[test]
fn a_hooks_program_knows_what_the_hook_is_about() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        let person = server.attach(&made.session)?;
        let elsewhere = server.new_session("elsewhere")?;
        let other = server.attach(&elsewhere.session)?;
        let on = |hook, event: &dyn Fn() -> Result<()>| -> Outcome<String> {
            server.hooks().set(hook, tool.as_a_program("")?)?;
            be_last(&other)?;
            event()?;
            let said = tool.said()?;
            server.hooks().unset(hook)?;
            Ok(said)
        };
        let here = all_of(made, &person);
        assert_eq!(on("session-renamed", &|| made.session.rename("new"))?, here);
        assert_eq!(on("window-renamed", &|| made.window.rename("new"))?, here);
        assert_eq!(
            on("after-rename-window", &|| made.window.rename("x"))?,
            here
        );
        assert_eq!(
            on("alert-bell", &|| made.session.hooks().fire("alert-bell"))?,
            here
        );

        // tmux runs these for whatever was used last.
        let doomed = server.new_session("doomed")?;
        assert_eq!(on("session-closed", &|| doomed.session.kill())?, "- - -");
        let ending = made
            .pane
            .split(Split::new(Direction::Down).shell("read line"))?;
        assert_eq!(on("pane-exited", &|| ending.send_line(""))?, "- - -");
        let killed = made.pane.split(Direction::Down)?;
        assert_eq!(on("after-kill-pane", &|| killed.kill())?, "- - -");
        let copy = || server.cmd(command(["set-buffer", "text"])).map(drop);
        assert_eq!(on("after-set-buffer", &copy)?, "- - -");
        let leaving = server.attach(&made.session)?;
        assert_eq!(
            on("client-detached", &|| leaving.client().detach())?,
            "- - -"
        );

        let switch = || person.client().switch_to(&elsewhere.session);
        let client = match is_since(server, "3.3")? {
            true => person.client().to_string(),
            false => either(&person, &other),
        };
        let there = format!("{} {} {client}", elsewhere.pane, elsewhere.session);
        assert_eq!(on("client-session-changed", &switch)?, there);
        Ok(())
    };
    with_tool(test, who)
}

#[test]
fn a_hook_on_a_shared_window_does_not_pick_the_session_that_was_used_last() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        let twin = NewSession::named("twin").grouped_with(&made.session);
        let twin = server.new_session(twin)?.session;
        let (person, other) = (server.attach(&made.session)?, server.attach(&twin)?);
        be_last(&other)?;
        server
            .hooks()
            .set("window-renamed", tool.as_a_program("")?)?;
        made.window.rename("new")?;
        let (sessions, clients) = (format!("{}|{twin}", made.session), either(&person, &other));
        assert_eq!(tool.said()?, format!("{} {sessions} {clients}", made.pane));

        press(&person, tool.as_a_program("")?)?;
        assert_eq!(tool.said()?, all_of(made, &person));
        Ok(())
    };
    with_tool(test, who)
}

#[test]
fn a_program_that_no_key_has_started_knows_nobody() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        let person = server.attach(&made.session)?;
        let program = tool.as_a_program("")?;
        server.cmd(program.clone())?;
        assert_eq!(tool.said()?, "- - -");
        server.if_shell("true", program.clone(), None)?;
        assert_eq!(tool.said()?, "- - -");
        let file = server.dir().join("tool.conf");
        fs::write(&file, program.to_script())?;
        server.source_file(file)?;
        assert_eq!(tool.said()?, "- - -");

        // A popup is on some client, however it was opened.
        server.cmd(tool.in_a_popup("")?)?;
        assert_eq!(tool.said()?, all_of(made, &person));
        Ok(())
    };
    with_tool(test, who)
}

#[test]
fn a_popup_that_a_client_was_given_knows_that_client() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        let person = server.attach(&made.session)?;
        let other = server.attach(&server.new_session("other")?.session)?;
        be_last(&other)?;
        for popup in [
            Popup::new().argv(tool.argv("")),
            Popup::new().shell(tool.line("")),
        ] {
            assert_eq!(person.client().popup(popup, LONG)?, 0);
            assert_eq!(tool.said()?, all_of(made, &person));
        }
        Ok(())
    };
    with_tool(test, who)
}

#[test]
fn the_status_line_knows_a_client_only_if_it_is_alone_or_passed_on() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        inherit(server, &made.pane)?;
        let options = made.session.options();
        options.set("status-interval", 0)?;
        let person = server.attach(&made.session)?;
        // tmux may run it again, and only the first run reports.
        let ask = |name: &str, before: &str| -> Outcome<String> {
            let once = quote(server.dir().join(name));
            let job = format!("#(mkdir {once} && {before} {})", tool.line(""));
            options.set("status-right", job)?;
            tool.said()
        };
        assert_eq!(
            ask("a", "")?,
            format!("- {} {}", made.session, person.client())
        );

        let elsewhere = server.new_session("other")?.session;
        let other = server.attach(&elsewhere)?;
        let clients = either(&person, &other);
        assert_eq!(
            ask("b", "")?,
            format!("- {}|{elsewhere} {clients}", made.session)
        );
        let passed = "TMUXKIT_CALLER=#{pid}:::#{client_pid}";
        assert_eq!(ask("c", passed)?, all_of(made, &person));
        Ok(())
    };
    with_tool(test, who)
}

#[test]
fn there_is_no_caller_outside_the_server() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        fails!(server.caller(), NotInsideTmux);
        let (other, _) = session()?;
        made.pane.run(tool.line(&quote(other.socket_path())))?;
        assert_contains(tool.said()?, "NotInsideTmux");
        Ok(())
    };
    with_tool(test, |_, socket| {
        who(&builder().socket_path(socket).build()?, "")
    })
}

/// Types its task into what it takes for its own pane, in two ways.
fn mark_own_pane(_: &Server, task: &str) -> Result<String> {
    let pane = builder().current_pane()?;
    // Enough calls for a connection to be left standing, which is used without the fence.
    for _ in 0..20 {
        pane.server().sessions()?;
    }
    let typed = pane.send_text(task);
    assert_eq!(typed.is_ok(), pane.info().is_ok());
    typed.map(|()| pane.to_string())
}

#[test]
fn a_pane_that_was_only_inherited_is_not_the_current_pane() -> Outcome {
    let test = |server: &TestServer, _: &Created, tool: &Tool| {
        server.kill()?;
        let mut start = process::Command::new(tmux());
        start.arg("-S").arg(server.socket_path());
        start.args(["-f", "/dev/null", "new-session", "-d", "cat"]);
        assert!(start.env("TMUX_PANE", "%0").status()?.success());
        let bystander = server.panes()?.into_one()?.pane.clone();
        let made = server.new_session(NewSession::new().argv(["cat"]))?;
        let person = server.attach(&made.session)?;

        for command in [tool.as_a_job("wrong"), tool.in_a_plain_popup("wrong")] {
            press(&person, command)?;
            assert_contains(tool.said()?, "left over");
        }
        let on_purpose = format!("TMUX_PANE=#{{pane_id}} {}", tool.line("a"));
        for command in [command(["run-shell", &on_purpose]), tool.as_a_program("b")?] {
            press(&person, command)?;
            assert_eq!(tool.said()?, made.pane.to_string());
        }
        made.pane.wait_for_text("ab", LONG)?;
        bystander.send_text("end")?;
        assert_eq!(bystander.wait_for_text("end", LONG)?.screen, "end\n");
        Ok(())
    };
    with_tool(test, mark_own_pane)
}

#[test]
fn a_pane_that_has_the_inherited_id_is_still_the_current_pane_within() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        inherit(server, &made.pane)?;
        made.pane.run(tool.line(""))?;
        assert_eq!(tool.said()?, made.pane.to_string());
        made.pane.run(tool.line("detached"))?;
        assert_eq!(tool.said()?, made.pane.to_string());
        Ok(())
    };
    with_tool(test, |server, task| {
        if task == "detached" {
            // A shell's job leads a group, and cannot start a session. Its child can.
            let mut again = process::Command::new(env::current_exe().unwrap());
            again.args(env::args().skip(1)).env("TASK", "child");
            process::exit(again.status().unwrap().code().unwrap());
        }
        if task == "child" {
            rustix::process::setsid().unwrap();
        }
        let pane = builder().current_pane()?.info()?.pane;
        assert_eq!(server.caller()?.pane()?, pane);
        Ok(pane.to_string())
    })
}

#[test]
fn attach_switches_whoever_started_the_tool_or_nobody() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        let goal = server.new_session("goal")?.session;
        made.pane.run(tool.line(""))?;
        assert_contains(tool.said()?, "no current client");

        let (person, other) = (server.attach(&made.session)?, server.attach(&made.session)?);
        let sessions = || {
            Result::<_>::Ok([
                person.client().info()?.session,
                other.client().info()?.session,
            ])
        };
        press(&person, tool.as_a_job("late"))?;
        assert_contains(said_after(tool, &other)?, "Ambiguous");
        made.pane.run(tool.line(""))?;
        assert_contains(tool.said()?, "Ambiguous");
        assert_eq!(sessions()?, [made.session.clone(), made.session.clone()]);

        press(&person, tool.as_a_program("late")?)?;
        assert_eq!(said_after(tool, &other)?, "switched");
        assert_eq!(sessions()?, [goal, made.session.clone()]);
        Ok(())
    };
    with_tool(test, |server, task| {
        who(server, task)?;
        server.session_named("goal")?.attach()?;
        Ok("switched".into())
    })
}

#[test]
fn attach_switches_the_only_client_again_once_that_has_left_the_tools_session() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        server.new_session("first")?;
        let last = server.new_session("last")?.session;
        let person = server.attach(&made.session)?;
        made.pane.run(tool.line(""))?;
        assert_eq!(tool.said()?, "switched");
        assert_eq!(person.client().info()?.session, last);

        // Of two people who are both elsewhere, neither is known to have started it.
        let _other = server.attach(&last)?;
        made.pane.run(tool.line(""))?;
        assert_contains(tool.said()?, "NotFound");
        Ok(())
    };
    with_tool(test, |server, _| {
        server.session_named("first")?.attach()?;
        server.session_named("last")?.attach()?;
        Ok("switched".into())
    })
}
