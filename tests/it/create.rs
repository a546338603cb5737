//! Making sessions, windows and panes, and the programs in them.

use std::path::PathBuf;
use std::{env, fs, process, thread};

use crate::fixture::*;

/// A program that prints its directory, environment and arguments. Its path needs quoting.
struct Reporter {
    dir: PathBuf,
    program: PathBuf,
}

impl Reporter {
    fn new(server: &TestServer) -> Outcome<Self> {
        let dir = server.dir().join("C# proj;");
        fs::create_dir(&dir)?;
        let body = r#"printf '<%s>' "$PWD" "$A" "$PATH" "$TERM" "$@"; echo end; exec /bin/cat"#;
        let program = script(&dir.join("my prog"), body)?;
        Ok(Self { dir, program })
    }

    /// Waits for it to print what [`with_settings`] gave it, and then these arguments.
    fn expect(&self, pane: &Pane, args: &str) -> Outcome {
        let dir = self.dir.display();
        let report = format!("<{dir}><-x; #{{pid}} $y></only/here><dumb>{args}end");
        Ok(pane.wait_for_text(report, LONG).map(drop)?)
    }
}

/// Gives a directory and an environment to the options of a session, a window or a split.
macro_rules! with_settings {
    ($options:expr, $reporter:expr) => {
        $options
            .dir(&$reporter.dir)
            .env("A", "-x; #{pid} $y")
            .env("PATH", "/only/here")
            .env("TERM", "dumb")
    };
}

#[test]
fn a_sessions_program_gets_its_directory_and_environment() -> Outcome {
    let server = TestServer::new()?;
    let reporter = Reporter::new(&server)?;
    // tmux would give a command of one word to a shell, which would split this one at its spaces.
    let options = with_settings!(NewSession::new(), reporter).argv([&reporter.program]);
    reporter.expect(&server.new_session(options)?.pane, "")
}

#[test]
fn a_windows_program_gets_its_directory_environment_and_arguments() -> Outcome {
    let (server, made) = session()?;
    let reporter = Reporter::new(&server)?;
    let argv = [reporter.program.to_str().unwrap(), "a b;", "$x"];
    let options = with_settings!(NewWindow::new(), reporter).argv(argv);
    reporter.expect(&made.session.new_window(options)?.pane, "<a b;><$x>")
}

#[test]
fn a_splits_shell_command_gets_its_directory_and_environment() -> Outcome {
    let (server, made) = session()?;
    let reporter = Reporter::new(&server)?;
    let line = "'./my prog' $((1 + 1))";
    let options = with_settings!(Split::new(Direction::Down), reporter).shell(line);
    reporter.expect(&made.pane.split(options)?, "<2>")
}

#[test]
fn the_default_shell_gets_the_path_given() -> Outcome {
    let server = TestServer::new()?;
    let made = server.new_session(NewSession::new().env("PATH", "/a:/b"))?;
    assert_eq!(made.pane.run("echo $PATH")?.output, "/a:/b\n");
    Ok(())
}

#[test]
fn a_new_daemon_does_not_keep_the_callers_directory() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    let parent = |child: &mut process::Command| {
        let dir = tempfile::tempdir()?;
        passes(child.current_dir(dir.path()))
    };
    let child = || {
        let here = env::current_dir()?;
        let server = TestServer::new()?;
        server.kill()?;
        let made = server.new_session(NewSession::new())?;
        let window = made.session.new_window("w")?;
        for pane in [made.pane, window.pane] {
            assert_eq!(pane.run("pwd")?.output, format!("{}\n", here.display()));
        }
        // The daemon must go on working once the directory that it was started from has gone.
        fs::remove_dir(&here)?;
        let elsewhere = server.new_session(NewSession::new().dir("/usr"))?;
        assert_eq!(elsewhere.pane.run("pwd")?.output, "/usr\n");
        Ok(())
    };
    with_child(parent, child)
}

#[test]
fn a_new_daemon_has_the_callers_path_and_not_its_first_panes() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    let server = TestServer::new()?;
    server.kill()?;
    server.new_session(NewSession::new().env("PATH", "/bin"))?;
    let callers = EnvValue::Set(env::var("PATH")?.into());
    assert_eq!(server.environment().get("PATH")?, Some(callers));
    Ok(())
}

#[test]
fn a_name_that_is_taken_is_refused() -> Outcome {
    let (server, _) = session()?;
    fails!(server.new_session("main"), AlreadyExists);
    assert_eq!(server.panes()?.len(), 1);
    let second = server.new_session("second")?.session;
    fails!(second.rename("main"), AlreadyExists);
    Ok(())
}

#[test]
fn a_bad_position_makes_no_window() -> Outcome {
    let (server, made) = session()?;
    let new_window_at = |position| made.session.new_window(NewWindow::new().at(position));
    fails!(new_window_at(Position::Index(0)), AlreadyExists);
    fails!(new_window_at(Position::After(9)), NotFound);
    fails!(new_window_at(Position::Index(u32::MAX)), InvalidInput);
    assert_eq!(server.panes()?.len(), 1);
    Ok(())
}

#[test]
fn a_split_that_does_not_fit_makes_no_pane() -> Outcome {
    let (server, made) = session()?;
    let too_much = Split::new(Direction::Up).percent(101);
    fails!(made.pane.split(too_much), InvalidInput);
    made.window.resize(2, 2)?;
    fails!(made.pane.split(Direction::Right), NoSpace);
    assert_eq!(server.panes()?.len(), 1);
    Ok(())
}

#[test]
fn bad_options_make_no_session() -> Outcome {
    let (server, made) = session()?;
    for options in [
        NewSession::named("a.b"),
        NewSession::named(""),
        NewSession::new().dir("/no/such"),
        NewSession::new().dir("/etc/passwd"),
        NewSession::new().size(0, 10),
        NewSession::new().argv([""; 0]),
        NewSession::new().argv(["a\0b", "c"]).keep_on_exit(),
        NewSession::new().env("A=B", "c"),
        NewSession::new().env("SHELL", "/bin/zsh"),
        NewSession::new().grouped_with(&made.session).shell("true"),
    ] {
        fails!(server.new_session(options), InvalidInput);
    }
    assert_eq!(server.panes()?.len(), 1);
    Ok(())
}

#[test]
fn splits_go_where_asked() -> Outcome {
    let server = TestServer::new()?;
    let made = server.new_session(NewSession::named("s").size(100, 40))?;
    for (split, shape) in [
        (Split::new(Direction::Right).percent(30), (70, 0, 30, 40)),
        (Split::new(Direction::Left).cells(10), (0, 0, 10, 40)),
        (Split::new(Direction::Up).cells(5).full(), (0, 0, 100, 5)),
    ] {
        let new = made.pane.split(split)?.info()?;
        assert_eq!((new.left, new.top, new.width, new.height), shape);
        assert!(!new.active);
    }
    Ok(())
}

#[test]
fn a_new_pane_or_window_is_selected_only_when_asked() -> Outcome {
    let (_server, Created { session, pane, .. }) = session()?;
    pane.split(Direction::Right)?;
    session.new_window("background")?;
    assert_eq!(session.active_pane()?, pane);

    let chosen = pane.split(Split::new(Direction::Down).select())?;
    assert_eq!(session.active_pane()?, chosen);
    let front = session.new_window(NewWindow::new().at(Position::Before(0)).select())?;
    assert_eq!(session.active_link()?, front.link);
    assert_eq!(front.link.index, 0);
    Ok(())
}

#[test]
fn a_kept_pane_tells_how_even_the_quickest_program_ended() -> Outcome {
    let (server, made) = session()?;
    // A hook that blocks gives the program time to end before any later command runs.
    let block = command(["run-shell", "sleep 0.02"]);
    server.hooks().set("after-new-window", block)?;
    for code in 0..10 {
        let exit = format!("exit {code}");
        let session = NewSession::new().shell(&exit).keep_on_exit();
        let window = NewWindow::new().shell(&exit).keep_on_exit();
        let split = Split::new(Direction::Down).shell(&exit).keep_on_exit();
        for pane in [
            server.new_session(session)?.pane,
            made.session.new_window(window)?.pane,
            made.pane.split(split)?,
        ] {
            assert_eq!(pane.wait_for_exit(LONG)?, Exit::Code(code));
            pane.kill()?;
        }
    }
    // Only the new panes were set to be kept.
    assert_eq!(made.pane.options().get("remain-on-exit")?, Some(false));
    Ok(())
}

#[test]
fn a_kept_pane_tells_which_signal_ended_it_from_3_3() -> Outcome {
    let (server, made) = session()?;
    let options = NewWindow::new().shell("kill -9 $$").keep_on_exit();
    let killed = made.session.new_window(options)?.pane;
    let expected = if is_since(&server, "3.3")? {
        Exit::Signal(9)
    } else {
        Exit::Unknown
    };
    assert_eq!(killed.wait_for_exit(LONG)?, expected);
    Ok(())
}

#[test]
fn waiting_for_a_program_that_goes_on_times_out() -> Outcome {
    let (_server, made) = session()?;
    fails!(made.pane.wait_for_exit(SHORT), WaitTimedOut);
    Ok(())
}

#[test]
fn a_pane_that_closes_takes_its_status_with_it() -> Outcome {
    let (_server, made) = session()?;
    let pane = made.session.new_window("closing")?.pane;
    // This hook closes the pane when the wait first looks at it.
    let looked_at = format!("#{{==:#{{hook_flag_t}},{pane}}}");
    let kill = format!("kill-pane -t {pane}");
    let hook = command(["if-shell", "-F", &looked_at, &kill]);
    made.session.hooks().set("after-display-message", hook)?;
    assert_eq!(pane.wait_for_exit(LONG)?, Exit::Unknown);
    Ok(())
}

#[test]
fn respawning_keeps_the_pane_and_replaces_the_program() -> Outcome {
    let (_server, made) = session()?;
    let options = Respawn::new()
        .shell("echo $WHO; read line; exit 4")
        .env("WHO", "second")
        .keep_on_exit();
    made.pane.respawn(options)?;
    // tmux can lose what a program prints just before it ends.
    made.pane.wait_for_text("second", LONG)?;
    made.pane.send_line("")?;
    assert_eq!(made.pane.wait_for_exit(LONG)?, Exit::Code(4));

    // Respawning a window leaves it one pane.
    made.pane.split(Direction::Down)?;
    let options = Respawn::new().shell("exit 5").keep_on_exit();
    made.window.respawn(options)?;
    let only = made.window.panes()?.one()?.pane.clone();
    assert_eq!(only.wait_for_exit(LONG)?, Exit::Code(5));
    Ok(())
}

#[test]
fn racing_callers_find_or_create_one_session() -> Outcome {
    let server = TestServer::new()?;
    server.kill()?;
    let sessions = thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(|| server.find_or_create_session("shared")))
            .map(|thread| thread.join().unwrap())
    });
    let only = server.sessions()?.one()?.session.clone();
    for session in sessions {
        assert_eq!(session?, only);
    }
    Ok(())
}

#[test]
fn a_session_that_would_be_destroyed_unattached_is_refused() -> Outcome {
    let server = TestServer::new()?;
    server.session_options().set("destroy-unattached", "on")?;
    let message = fails!(server.new_session("doomed"), InvalidInput);
    assert_contains(message, "destroy-unattached");
    Ok(())
}

#[test]
fn only_the_global_destroy_unattached_counts_beside_a_client() -> Outcome {
    const OPTION: &str = "destroy-unattached";
    let (server, made) = session()?;
    let _person = server.attach(&made.session)?;
    made.session.options().set(OPTION, "on")?;
    server.new_session("fine")?.session.kill()?;

    made.session.options().set(OPTION, "off")?;
    server.session_options().set(OPTION, "on")?;
    let grouped = NewSession::new().grouped_with(&made.session);
    for options in [NewSession::new(), grouped.clone()] {
        assert_contains(fails!(server.new_session(options), InvalidInput), OPTION);
    }
    if is_since(&server, "3.4")? {
        server.session_options().set(OPTION, "keep-last")?;
        assert_contains(fails!(server.new_session(grouped), InvalidInput), OPTION);
        assert_eq!(server.new_session("last")?.session.info()?.name, "last");
    }
    Ok(())
}

#[test]
fn a_config_that_would_end_the_first_session_is_named() -> Outcome {
    for option in ["exit-unattached", "destroy-unattached"] {
        let server = TestServer::new()?;
        server.kill()?;
        let config = server.dir().join("ending.conf");
        fs::write(&config, format!("set-option -g {option} on\n"))?;
        let configured = reach(&server).config(&config).build()?;
        assert_contains(fails!(configured.new_session("a"), InvalidInput), option);
    }
    Ok(())
}

#[test]
fn exit_unattached_is_harmless_while_a_client_is_attached() -> Outcome {
    let (server, made) = session()?;
    let _person = server.attach(&made.session)?;
    server.options().set("exit-empty", "on")?;
    server.options().set("exit-unattached", "on")?;
    assert_eq!(server.new_session("kept")?.session.info()?.name, "kept");
    Ok(())
}

#[test]
fn a_sessions_size_holds_beside_a_client_of_another_session() -> Outcome {
    const REPORT: &str = "stty size; exec cat";
    let (server, made) = session()?;
    let person = server.attach(&made.session)?;
    let first = server.new_session(NewSession::new().size(40, 10).shell(REPORT))?;
    // The client in use is the one that tmux would size a window after.
    person.terminal().send_text("typed")?;
    made.pane.wait_for_text("typed", LONG)?;
    let later = first.session.new_window(NewWindow::new().shell(REPORT))?;
    for new in [&first, &later] {
        let info = new.window.info()?;
        assert_eq!((info.width, info.height), (40, 10));
        new.pane.wait_for_text("10 40", LONG)?;
    }
    // The size is not pinned.
    person.client().switch_to(&first.session)?;
    eventually!(first.window.info()?.width == 80);
    Ok(())
}

#[test]
fn a_pane_is_not_respawned_in_a_directory_that_was_removed() -> Outcome {
    let (server, made) = session()?;
    let dir = server.dir().join("gone");
    fs::create_dir(&dir)?;
    let live = made.session.new_window(NewWindow::new().dir(&dir))?;
    let ending = NewWindow::new().dir(&dir).shell("true").keep_on_exit();
    let dead = made.session.new_window(ending)?.pane;
    dead.wait_for_exit(LONG)?;
    live.pane.wait_for_shell(LONG)?;
    live.pane.split(Direction::Down)?;
    let pid = live.pane.info()?.pid;
    fs::remove_dir(&dir)?;

    assert_contains(
        fails!(live.pane.respawn(Respawn::new()), InvalidInput),
        "gone",
    );
    fails!(dead.respawn(Respawn::new()), InvalidInput);
    fails!(live.window.respawn(Respawn::new()), InvalidInput);
    assert_eq!(live.pane.info()?.pid, pid);
    assert_eq!(live.window.panes()?.len(), 2);

    live.pane.respawn(Respawn::new().dir("/usr"))?;
    live.pane.respawn(Respawn::new())?;
    assert_eq!(live.pane.run("pwd")?.output, "/usr\n");
    Ok(())
}

#[test]
fn a_daemon_whose_directory_was_removed_starts_nothing_in_it() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    skip_unless!(IS_LINUX, "only Linux shows that the directory has gone");
    let server = TestServer::new()?;
    server.kill()?;
    let dir = server.dir().join("gone");
    fs::create_dir(&dir)?;
    let line = format!("{} -f /dev/null new-session -d cat", tmux_line(&server));
    let mut start = process::Command::new("/bin/sh");
    assert!(
        start
            .args(["-c", &line])
            .current_dir(&dir)
            .status()?
            .success()
    );
    fs::remove_dir(&dir)?;

    const REPORT: &str = "echo in $(pwd -P); exec cat";
    let session = server.sessions()?.into_one()?.session;
    let pane = session.active_pane()?;
    let options = NewSession::new().dir("/usr").shell(REPORT);
    let window = NewWindow::new().dir("/usr").shell(REPORT);
    let split = Split::new(Direction::Down).dir("/usr").shell(REPORT);
    let respawn = Respawn::new().dir("/usr").shell(REPORT);
    for started in [
        server.new_session(options).map(|new| new.pane),
        session.new_window(window).map(|new| new.pane),
        pane.split(split),
        pane.respawn(respawn).map(|()| pane.clone()),
    ] {
        if is_since(&server, "3.7")? {
            assert_contains(fails!(started, InvalidInput), "removed");
        } else {
            started?.wait_for_text("in /usr", LONG)?;
        }
    }
    Ok(())
}

#[test]
fn shell_commands_are_for_bin_sh_whatever_the_default_shell() -> Outcome {
    skip_unless_installed!("fish");
    let (server, _) = session()?;
    server.environment().set("HOME", server.dir())?;
    server
        .session_options()
        .set("default-shell", find_program("fish").unwrap())?;
    assert_eq!(server.run_shell("a=1; echo ${a}")?.output, "1\n");
    let say = |text| command(["display-message", "-p", text]);
    let condition = r"a='\\ #{pid}!'; case ${#a} in 10) true;; *) false;; esac";
    assert_eq!(
        server.if_shell(condition, say("yes"), Some(say("no")))?,
        "yes\n"
    );
    assert_eq!(server.if_shell("! :", say("yes"), Some(say("no")))?, "no\n");
    Ok(())
}
