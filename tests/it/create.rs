//! Making sessions, windows and panes, and the programs in them.

use std::{fs, thread};

use crate::fixture::*;

#[test]
fn programs_get_their_directory_environment_and_arguments() -> Outcome {
    let (server, made) = session()?;
    let dir = server.dir().join("C# proj;");
    fs::create_dir(&dir)?;
    let program = script(
        &dir.join("my prog"),
        r#"printf '<%s>' "$PWD" "$A" "$PATH" "$TERM" "$@"; echo end; exec /bin/cat"#,
    )?;
    macro_rules! filled {
        ($options:expr) => {
            $options
                .dir(&dir)
                .env("A", "-x; #{pid} $y")
                .env("PATH", "/only/here")
                .env("TERM", "dumb")
        };
    }
    let panes = [
        (
            server
                .new_session(filled!(NewSession::new()).argv([&program]))?
                .pane,
            "",
        ),
        (
            made.session
                .new_window(filled!(NewWindow::new()).argv([
                    program.as_os_str(),
                    "a b;".as_ref(),
                    "$x".as_ref(),
                ]))?
                .pane,
            "<a b;><$x>",
        ),
        (
            made.pane
                .split(filled!(Split::new(Direction::Down)).shell("'./my prog' $((1 + 1))"))?,
            "<2>",
        ),
    ];
    for (pane, args) in panes {
        pane.wait_for_text(
            format!(
                "<{}><-x; #{{pid}} $y></only/here><dumb>{args}end",
                dir.display()
            ),
            LONG,
        )?;
    }
    let shell = server
        .new_session(NewSession::new().env("PATH", "/a:/b"))?
        .pane;
    assert_eq!(shell.run("echo $PATH")?.output, "/a:/b\n");
    Ok(())
}

#[test]
fn a_new_daemon_does_not_keep_the_callers_directory_or_a_panes_path() -> Outcome {
    if !is_child() {
        let dir = tempfile::tempdir()?;
        return passes(
            child("create::a_new_daemon_does_not_keep_the_callers_directory_or_a_panes_path")
                .current_dir(dir.path()),
        );
    }
    let (server, here) = (TestServer::new()?, std::env::current_dir()?);
    server.kill()?;
    let made = server.new_session(NewSession::new().env("PATH", "/bin"))?;
    let window = made.session.new_window("w")?;
    for pane in [made.pane, window.pane] {
        assert_eq!(pane.run("pwd")?.output, format!("{}\n", here.display()));
    }
    assert_eq!(
        server.environment().get("PATH")?,
        server
            .environment()
            .get("PATH")?
            .filter(|path| path.value().unwrap() != "/bin")
    );
    fs::remove_dir(&here)?;
    assert_eq!(
        server
            .new_session(NewSession::new().dir("/usr"))?
            .pane
            .run("pwd")?
            .output,
        "/usr\n"
    );
    Ok(())
}

#[test]
fn bad_options_make_nothing() -> Outcome {
    let (server, made) = session()?;
    fails!(server.new_session("main"), AlreadyExists);
    fails!(
        made.session
            .new_window(NewWindow::new().at(Position::Index(0))),
        AlreadyExists
    );
    fails!(
        made.session
            .new_window(NewWindow::new().at(Position::After(9))),
        NotFound
    );
    fails!(
        made.session
            .new_window(NewWindow::new().at(Position::Index(u32::MAX))),
        InvalidInput
    );
    fails!(
        made.pane.split(Split::new(Direction::Up).percent(101)),
        InvalidInput
    );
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
    made.window.resize(2, 2)?;
    fails!(made.pane.split(Direction::Right), NoSpace);
    assert_eq!(server.panes()?.len(), 1);
    fails!(
        server.new_session("second")?.session.rename("main"),
        AlreadyExists
    );
    Ok(())
}

#[test]
fn splits_go_where_asked_and_leave_the_selection_alone() -> Outcome {
    let server = TestServer::new()?;
    let made = server.new_session(NewSession::named("s").size(100, 40))?;
    let shape = |pane: Pane| {
        pane.info()
            .map(|info| (info.left, info.top, info.width, info.height))
    };
    assert_eq!(
        shape(made.pane.split(Split::new(Direction::Right).percent(30))?)?,
        (70, 0, 30, 40)
    );
    assert_eq!(
        shape(made.pane.split(Split::new(Direction::Left).cells(10))?)?,
        (0, 0, 10, 40)
    );
    assert_eq!(
        shape(made.pane.split(Split::new(Direction::Up).cells(5).full())?)?,
        (0, 0, 100, 5)
    );
    made.session.new_window("background")?;
    assert_eq!(made.session.active_pane()?, made.pane);
    let chosen = made.pane.split(Split::new(Direction::Down).select())?;
    assert_eq!(made.session.active_pane()?, chosen);
    let front = made
        .session
        .new_window(NewWindow::new().at(Position::Before(0)).select())?;
    assert_eq!(
        (made.session.active_link()?, front.link.index),
        (front.link, 0)
    );
    Ok(())
}

#[test]
fn a_kept_pane_tells_how_even_the_quickest_program_ended() -> Outcome {
    let (server, made) = session()?;
    // A hook that blocks gives the program time to end before any later command runs.
    server
        .hooks()
        .set("after-new-window", command(["run-shell", "sleep 0.02"]))?;
    for code in 0..10 {
        let exit = format!("exit {code}");
        for pane in [
            server
                .new_session(NewSession::new().shell(&exit).keep_on_exit())?
                .pane,
            made.session
                .new_window(NewWindow::new().shell(&exit).keep_on_exit())?
                .pane,
            made.pane
                .split(Split::new(Direction::Down).shell(&exit).keep_on_exit())?,
        ] {
            assert_eq!(pane.wait_for_exit(LONG)?, Exit::Code(code));
            pane.kill()?;
        }
    }
    assert_eq!(made.pane.options().get("remain-on-exit")?, Some(false));

    let killed = made
        .session
        .new_window(NewWindow::new().shell("kill -9 $$").keep_on_exit())?
        .pane;
    assert_eq!(
        killed.wait_for_exit(LONG)?,
        if is_since(&server, "3.3")? {
            Exit::Signal(9)
        } else {
            Exit::Unknown
        }
    );
    fails!(made.pane.wait_for_exit(SHORT), WaitTimedOut);

    // This pane closes at the first look, and its status goes with it.
    let closing = made.session.new_window("closing")?;
    let (looked, kill) = (
        format!("#{{==:#{{hook_flag_t}},{}}}", closing.pane),
        format!("kill-pane -t {}", closing.pane),
    );
    closing.session.hooks().set(
        "after-display-message",
        command(["if-shell", "-F", &looked, &kill]),
    )?;
    assert_eq!(closing.pane.wait_for_exit(LONG)?, Exit::Unknown);
    Ok(())
}

#[test]
fn respawning_keeps_the_pane_and_replaces_the_program() -> Outcome {
    let (_server, made) = session()?;
    made.pane.respawn(
        Respawn::new()
            .shell("echo $WHO; exit 4")
            .env("WHO", "second")
            .keep_on_exit(),
    )?;
    assert_eq!(made.pane.wait_for_exit(LONG)?, Exit::Code(4));
    made.pane.wait_for_text("second", LONG)?;
    made.pane.split(Direction::Down)?;
    made.window
        .respawn(Respawn::new().shell("exit 5").keep_on_exit())?;
    assert_eq!(
        made.window.panes()?.one()?.pane.wait_for_exit(LONG)?,
        Exit::Code(5)
    );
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
