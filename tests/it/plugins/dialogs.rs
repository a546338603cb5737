//! Dialogs that a tool opens on the client which started it.

use super::*;

fn ask(server: &Server, task: &str) -> Result<String> {
    let client = match task.split_once('@') {
        Some((_, name)) => server.client_named(name)?,
        None => server.caller()?.client()?,
    };
    Ok(match task.split('@').next() {
        Some("menu") => format!("{:?}", client.menu("Pick", ["first", "second"], LONG)?),
        Some("prompt") => format!("{:?}", client.prompt("Name?", LONG)?),
        Some("confirm") => format!("{:?}", client.confirm("Sure?", LONG)?),
        _ => format!("{:?}", client.popup(Popup::new().shell(IN_A_POPUP), LONG)?),
    })
}

const IN_A_POPUP: &str = "echo Code?; read code; exit $code";

/// A task, what it shows, the keys that answer it, and the answer.
const DIALOGS: [(&str, &str, &str, &str); 7] = [
    ("menu", "second", "2", "Some(1)"),
    ("menu", "second", "q", "None"),
    ("popup", "Code?", "7\r", "7"),
    ("prompt", "Name?", "a;b\r", r#"Some("a;b")"#),
    ("prompt", "Name?", "\x03", "None"),
    ("confirm", "Sure?", "y", "true"),
    ("confirm", "Sure?", "n", "false"),
];

/// Has `start` run the tool for each dialog, and checks the answers that `person` gives.
fn each_keeps_its_answer(
    tool: &Tool,
    person: &TestClient,
    start: impl Fn(&str) -> Outcome,
) -> Outcome {
    let server = person.client().server();
    for (task, shown, keys, answer) in DIALOGS {
        start(task)?;
        if matches!(task, "prompt" | "confirm") && !is_since(&server, "3.3")? {
            assert_contains(tool.said()?, "Unsupported");
            continue;
        }
        person.reply(shown, keys)?;
        assert_eq!(tool.said()?, answer, "{task}");
    }
    // Whatever was queued behind the tool has run by now.
    be_last(person)?;
    assert_no_scratch_variables(&server)
}

#[test]
fn dialogs_keep_their_answers_in_a_job_that_holds_up_its_client() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        let person = server.attach(&made.session)?;
        each_keeps_its_answer(tool, &person, |task| press(&person, tool.as_a_job(task)))
    };
    with_tool(test, ask)
}

#[test]
fn dialogs_keep_their_answers_in_a_program_and_in_a_pane() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        let person = server.attach(&made.session)?;
        each_keeps_its_answer(tool, &person, |task| {
            press(&person, tool.as_a_program(task)?)
        })?;
        each_keeps_its_answer(tool, &person, |task| {
            made.pane.wait_for_shell(LONG)?;
            Ok(made.pane.start(tool.line(task)).map(drop)?)
        })
    };
    with_tool(test, ask)
}

#[test]
fn dialogs_keep_their_answers_in_a_hook() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        let person = server.attach(&made.session)?;
        // The first holds up the client, and the second every other hook.
        for hook in ["after-set-buffer", "session-renamed"] {
            let names = std::cell::Cell::new(0);
            each_keeps_its_answer(tool, &person, |task| {
                server.hooks().set(hook, tool.as_a_job(task))?;
                let name = format!("name{}", names.replace(names.get() + 1));
                press(
                    &person,
                    match hook {
                        "after-set-buffer" => command(["set-buffer", "text"]),
                        _ => command(["rename-session", &name]),
                    },
                )
            })?;
        }
        Ok(())
    };
    with_tool(test, ask)
}

#[test]
fn a_tool_in_a_popup_is_refused_a_dialog_on_its_own_client_and_lives() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        let person = server.attach(&made.session)?;
        let tasks = ["menu", "popup", "prompt", "confirm"];
        let count = if is_since(server, "3.3")? { 4 } else { 2 };
        for task in &tasks[..count] {
            for command in [tool.in_a_plain_popup(task), tool.in_a_popup(task)?] {
                press(&person, command)?;
                assert_contains(tool.said()?, "Command::program");
            }
        }
        let other = server.attach(&made.session)?;
        press(
            &person,
            tool.in_a_popup(&format!("menu@{}", other.client()))?,
        )?;
        other.reply("second", "1")?;
        assert_eq!(tool.said()?, "Some(0)");
        assert_no_scratch_variables(server)
    };
    with_tool(test, ask)
}

#[test]
fn a_choice_that_comes_too_late_stores_nothing() -> Outcome {
    let (server, _, person) = attached()?;
    let cancel = Cancel::new();
    let client = server
        .with_cancel(&cancel)
        .client_named(person.client().name())?;
    std::thread::scope(|scope| -> Outcome {
        let menu = scope.spawn(|| client.menu("Pick", ["first"], LONG));
        person.until_shown("first")?;
        cancel.cancel();
        fails!(menu.join().unwrap(), Cancelled);
        Ok(())
    })?;
    person.reply("first", "1")?;
    be_last(&person)?;
    assert_no_scratch_variables(&server)
}
