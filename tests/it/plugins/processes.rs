//! What a short tool costs by the default transport.

use super::*;

#[test]
fn each_call_of_a_plugin_is_one_process() -> Outcome {
    let (owner, made, person) = attached()?;
    let has_prompts = is_since(&owner, "3.3")?;
    let other = owner.new_session("other")?;
    let _last = owner.attach(&made.session)?;
    let (server, count) = counted(&owner)?;
    let takes = |name: &str, processes: usize, call: &dyn Fn() -> Outcome| -> Outcome {
        let before = count();
        call()?;
        assert_eq!(count() - before, processes, "{name}");
        Ok(())
    };
    macro_rules! each_takes {
        ($processes:expr; $($call:expr),* $(,)?) => {
            $(takes(stringify!($call), $processes, &|| $call.map(drop).map_err(Into::into))?;)*
        };
    }
    let name = person.client().name();
    let program = || Command::program(["true"]);
    each_takes! {
        1;
        server.client_named(name),
        server.user_option::<bool>("@flag"),
        server.session_options().set("@flag", true),
        server.buffers().push("copy"),
        server.bindings("root").bind(Key::F(5), program()?),
        server.bindings("root").bind(Key::F(5), Command::popup(Popup::new())?),
    }
    each_takes!(2; server.hooks().ensure("alert-bell", "mine", program()?));

    let per_call = if is_since(&owner, "3.4")? || uses_procfs() {
        1
    } else {
        2
    };
    let client = server.client_named(name)?;
    let (session, pane) = (
        server.session(other.session.id())?,
        server.pane(made.pane.id())?,
    );
    let window = server.window(other.window.id())?;
    each_takes!(1; client.info(), client.format("#S"));
    each_takes! {
        per_call;
        client.refresh(),
        client.refresh_status(),
        client.switch_to(&session),
        client.switch_to_pane(&pane),
        client.switch_to_window(&window),
        client.popup(Popup::new().argv(["true"]), LONG),
        client.close_popup(),
    }
    // From 3.8 a menu has to be polled.
    if !is_since(&owner, "next-3.8")? {
        each_takes!(per_call; person.answer(|| client.menu("Pick", ["first"], LONG), "first", "1"));
    }
    if has_prompts {
        each_takes! {
            per_call;
            person.answer(|| client.prompt("Name?", LONG), "Name?", "a\r"),
            person.answer(|| client.confirm("Sure?", LONG), "Sure?", "y"),
            client.message("hello"),
        }
    }
    Ok(())
}

#[test]
fn finding_the_caller_or_typing_into_the_current_pane_is_one_process() -> Outcome {
    let test = |server: &TestServer, made: &Created, tool: &Tool| {
        let person = server.attach(&made.session)?;
        let (_, count) = counted(server)?;
        for (task, processes) in [("nothing", 0), ("caller", 1), ("type", 1)] {
            let before = count();
            press(&person, tool.as_a_program(task)?)?;
            assert_eq!(tool.said()?, made.pane.to_string());
            assert_eq!(count() - before, processes, "{task}");
        }
        made.pane.wait_for_text("typed", LONG)?;
        Ok(())
    };
    with_tool(test, |server, task| {
        let counting = server.socket_path().with_file_name("counting-tmux");
        let builder = Server::builder().binary(counting);
        let pane = match task {
            "caller" => builder.build()?.caller()?.pane()?,
            _ => builder.current_pane()?,
        };
        if task == "type" {
            pane.send_text("typed")?;
        }
        Ok(pane.to_string())
    })
}
