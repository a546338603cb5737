//! The user's hooks and aliases do not change what a typed call gives.

use std::fs;

use crate::fixture::*;

/// Goes through the typed API on a server with one session, and notes each result.
struct Tour {
    server: TestServer,
    first: Created,
    notes: Vec<String>,
}

/// Makes a call, and notes it with its result, be that an error or not.
macro_rules! note {
    ($tour:ident, $($call:expr),+ $(,)?) => {$(
        let result = $call.map_err(|error: Error| error.to_string());
        $tour.notes.push(format!("{} = {result:?}", stringify!($call)));
    )+};
}

impl Tour {
    /// The notes from a server on which `set_up` has been done.
    fn after(set_up: impl FnOnce(&TestServer, &Session) -> Outcome) -> Outcome<Vec<String>> {
        let (server, first) = session()?;
        set_up(&server, &first.session)?;
        let mut tour = Self {
            server,
            first,
            notes: Vec::new(),
        };
        tour.reading()?;
        tour.settings()?;
        tour.buffers()?;
        tour.arranging()?;
        tour.ending()?;
        assert_no_scratch_variables(&tour.server)?;
        let left = tour.server.session_options().all()?.into_keys();
        assert_eq!(left.filter(|name| name.contains("tmuxkit")).count(), 0);
        Ok(tour.notes)
    }

    fn reading(&mut self) -> Outcome {
        let program = "stty -echo; echo ready; while read line; do echo got $line; done";
        let pane = self
            .first
            .session
            .new_window(NewWindow::named("echo").shell(program))?
            .pane;
        pane.wait_for_text("ready", LONG)?;
        let mut cursor = pane.output_cursor()?;
        note!(
            self,
            pane.send_text("a"),
            pane.send_keys([Key::Char('b')]),
            pane.paste("c"),
            pane.send_line("d"),
            pane.wait_for_text("got abcd", LONG)
                .map(|found| found.screen),
            pane.capture(),
            pane.capture_with(Capture::new().history().joined()),
            pane.format("#{window_name} 100%"),
            pane.format("#{pane_width}"),
            pane.info().map(|info| (info.width, info.dead)),
            self.first.pane.run("echo out; false"),
            self.server.run_shell("echo out"),
            self.server.format("#{exit-empty}"),
            self.server.panes().map(|panes| panes.len()),
            self.server.clients(),
            self.server.snapshot().map(|all| all.windows().len()),
            self.server
                .query(WindowInfo::name().eq("echo"))
                .map(|found| found.len()),
        );
        // The line feed may come after the text that was waited for.
        note!(self, cursor.read().map(|new| (new.text.trim(), new.lost)));
        Ok(())
    }

    fn settings(&mut self) -> Outcome {
        let options = self.first.session.options();
        let environment = self.first.session.environment();
        let bindings = self.server.bindings("own");
        let hooks = self.first.pane.hooks();
        let channel = self.server.channel("c");
        note!(
            self,
            options.set("@a", "1"),
            options.append("@a", "2"),
            options.set("status-left", "x"),
            options.set("history-limit", "many"),
            options.set("no-such-option", "1"),
            options.get::<String>("@a"),
            options.get::<String>("@unset"),
            options.get_local::<String>("status-right"),
            options.array("update-environment"),
            options.unset("status-left"),
            options.all(),
            environment.set("KEY", "value"),
            environment
                .get("KEY")
                .map(|found| found.and_then(|found| found.value().cloned())),
            environment.all(),
            bindings.bind(Key::F(1), command(["display", "bound"])),
            bindings.list(),
            bindings.unbind(Key::F(1)),
            hooks.set("pane-died", command(["display", "died"])),
            hooks.list(),
            hooks.unset("pane-died"),
            channel.signal(),
            channel.wait(LONG),
        );
        Ok(())
    }

    fn buffers(&mut self) -> Outcome {
        let buffers = self.server.buffers();
        let file = self.server.dir().join("saved");
        note!(
            self,
            buffers.set("a", "one"),
            buffers.append("a", " two"),
            buffers.rename("a", "b"),
            buffers.get("b"),
            buffers.get("a"),
            buffers.save("b", &file),
            buffers.delete("b"),
            buffers.list(),
        );
        assert_eq!(
            fs::read(file).ok(),
            Some(b"one two".into()),
            "{:#?}",
            self.notes
        );
        Ok(())
    }

    fn arranging(&mut self) -> Outcome {
        let Created {
            session,
            window,
            pane,
            link,
            ..
        } = self.first.clone();
        let below = pane.split(Split::new(Direction::Down).argv(["cat"]).keep_on_exit())?;
        note!(
            self,
            session.rename("renamed"),
            window.rename("renamed"),
            window.resize(100, 40),
            window.select_layout(NamedLayout::EvenHorizontal),
            below.resize(Resize::Width(Size::Cells(30))),
            below.set_title("title"),
            below.zoom(),
            window.unzoom(),
            below.mark(),
            below.unmark(),
            below.select_toward(Direction::Left),
            below.copy_mode(),
            below.send_text("blocked"),
            below.leave_mode(),
            below.pipe_to_file("/dev/null"),
            below.stop_pipe(),
            window.layout().map(|layout| layout.tree().cloned()),
            link.select(),
            session.new_window(NewWindow::new().at(Position::Index(0))),
            self.server.new_session("renamed"),
            self.server.new_session("other"),
            window.link_into(&session, Position::Index(7)),
            window.links(),
            below.break_out(&session, Position::Index(9)),
        );
        Ok(())
    }

    fn ending(&mut self) -> Outcome {
        let extra = self.first.session.new_window("extra")?;
        let split = extra.pane.split(Direction::Right)?;
        note!(
            self,
            split.respawn(Respawn::new()),
            split.kill(),
            split.kill(),
            split.capture(),
            extra.window.kill(),
            extra.window.kill(),
            self.first.link.kill_others(),
            self.first.session.kill_others(),
            self.server.windows().map(|windows| windows.len()),
        );
        Ok(())
    }
}

/// Asserts that the tour goes the same after `set_up` as on a plain server.
fn changes_no_result(set_up: impl FnOnce(&TestServer, &Session) -> Outcome) -> Outcome {
    let plain = Tour::after(|_, _| Ok(()))?;
    let lived_in = Tour::after(set_up)?;
    assert_eq!(plain.len(), lived_in.len());
    for (plain, lived_in) in plain.iter().zip(&lived_in) {
        assert_eq!(lived_in, plain);
    }
    Ok(())
}

/// Gives `action` to each hook that follows a command. `entry` is an index
/// in brackets or nothing, and `scope` is the flags of `set-hook`.
fn hook_everything(server: &TestServer, scope: &str, entry: &str, action: &str) -> Outcome {
    let hooks = server.cmd(command(["show-hooks", "-g"]))?;
    let follows_a_command = |name: &str| {
        (name.starts_with("after-") && name != "after-queue") || name == "command-error"
    };
    let mut names: Vec<_> = hooks
        .lines()
        .filter(|name| follows_a_command(name))
        .collect();
    assert!(names.len() > 30, "{names:?}");
    // This one comes last, or it would fire as the others are set.
    names.sort_by_key(|name| name == "after-set-hook");
    let lines = names
        .iter()
        .map(|name| format!("set-hook {scope} {name}{entry} '{action}'\n"));
    let file = server.dir().join("hooks.conf");
    fs::write(&file, lines.collect::<String>())?;
    // The last hook fires at once, and may fail.
    let _ = server.source_file(&file);
    let set = server.cmd(Command::new("show-hooks").args(scope.split(' ')))?;
    assert_eq!(
        set.lines().filter(|line| line.contains('[')).count(),
        names.len()
    );
    Ok(())
}

#[test]
fn hooks_that_print_change_no_result() -> Outcome {
    changes_no_result(|server, _| hook_everything(server, "-g", "", r#"display -p "@hook said""#))
}

#[test]
fn a_sessions_own_hooks_at_any_index_change_no_result() -> Outcome {
    changes_no_result(|server, session| {
        hook_everything(
            server,
            &format!("-t {session}"),
            "[7]",
            r#"display -p "@hook said""#,
        )
    })
}

#[test]
fn hooks_that_fail_change_no_result() -> Outcome {
    changes_no_result(|server, _| hook_everything(server, "-g", "", "select-pane -t %99"))
}

#[test]
fn an_alias_for_every_command_changes_no_result() -> Outcome {
    changes_no_result(|server, _| {
        let names = server.cmd(command(["list-commands", "-F", "#{command_list_name}"]))?;
        // People also give an alias to the singular, as in `list-session`.
        let names = names.to_string();
        let singulars = names.lines().filter_map(|name| name.strip_suffix('s'));
        for (index, name) in (100..).zip(names.lines().chain(singulars)) {
            let alias = format!("{name}=confirm-before {name}");
            server
                .options()
                .set(&format!("command-alias[{index}]"), alias)?;
        }
        Ok(())
    })
}

#[test]
fn a_raw_command_still_goes_by_the_users_aliases() -> Outcome {
    let (server, _) = session()?;
    server.options().set(
        "command-alias[100]",
        "list-panes=display-message -p aliased",
    )?;
    assert_eq!(server.cmd(command(["list-panes"]))?, "aliased\n");
    assert_eq!(server.panes()?.len(), 1);
    Ok(())
}

#[test]
fn a_raw_command_whose_hook_fails_is_not_reported_as_having_done_nothing() -> Outcome {
    let (server, _) = session()?;
    server
        .hooks()
        .set("after-set-option", command(["select-pane", "-t", "%99"]))?;
    let set = |name| command(["set-option", "-g", name, "1"]);
    assert_contains(fails!(server.cmd(set("@a")), Tmux), "hook");
    fails!(server.group([set("@b"), set("@c")]), Tmux);
    fails!(server.if_shell("true", set("@d"), None), Tmux);
    for name in ["@a", "@b", "@c", "@d"] {
        assert_eq!(server.session_options().get(name)?, Some(true), "{name}");
    }
    Ok(())
}

#[test]
fn a_hook_that_is_kept_out_of_a_capture_still_fires_once() -> Outcome {
    let (server, made) = session()?;
    server.hooks().set(
        "after-capture-pane",
        command(["set-option", "-ga", "@fired", "x"]),
    )?;
    made.pane.capture()?;
    assert_eq!(
        server.session_options().get("@fired")?,
        Some(String::from("x"))
    );
    Ok(())
}
