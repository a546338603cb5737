//! Deadlines, caps and the tmux binary.

use std::path::Path;
use std::time::Duration;
use std::{env, fs, process};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::fixture::*;

#[test]
fn a_deadline_holds_against_a_stopped_daemon() -> Outcome {
    let (server, made) = session()?;
    let hasty = server.with_timeout(SHORT);
    let pid = server.info()?.pid;
    signal(pid, Sig::STOP)?;
    fails!(hasty.sessions(), Timeout);
    // This is more than the socket holds, so it blocks while it is being written.
    fails!(hasty.buffers().set("big", vec![b'x'; 4 << 20]), Timeout);
    let error = hasty.is_alive().unwrap_err();
    assert!(matches!(error, Error::Timeout { .. }), "{error:?}");
    assert!(!error.is_retryable());
    fails!(made.pane.wait_for_text("never", Duration::ZERO), Timeout);
    signal(pid, Sig::CONT)?;
    assert_eq!(server.sessions()?.len(), 1);
    Ok(())
}

#[test]
fn a_deadline_holds_when_even_connecting_would_block() -> Outcome {
    skip_if_far!("it uses the socket's file itself");
    let (server, _) = session()?;
    let hasty = reach(&server).timeout(SHORT).build()?;
    let impatient = reach(&server)
        .transport(Transport::Socket)
        .timeout(Duration::from_millis(1))
        .build()?;
    let pid = server.info()?.pid;
    signal(pid, Sig::STOP)?;
    // These fill the socket's backlog.
    for _ in 0..300 {
        fails!(impatient.sessions(), Timeout);
    }
    fails!(hasty.sessions(), Timeout);
    signal(pid, Sig::CONT)?;
    assert_eq!(server.sessions()?.len(), 1);
    Ok(())
}

#[test]
fn output_over_the_cap_fails_and_is_not_cut() -> Outcome {
    let server = TestServer::new()?;
    let capped = reach(&server)
        .output_limit(100_000)
        .timeout(Duration::MAX)
        .build()?;
    server.buffers().set("b", vec![b'x'; 100_000])?;
    assert_eq!(capped.buffers().get("b")?.as_bytes().len(), 100_000);
    server.buffers().append("b", "x")?;
    fails!(capped.buffers().get("b"), TooLarge);
    Ok(())
}

/// A server in `owner`'s folder that has no daemon, and runs `binary` for tmux.
fn with_binary(owner: &TestServer, binary: impl AsRef<Path>) -> Result<Server> {
    Server::builder()
        .socket_path(owner.dir().join("other"))
        .binary(binary.as_ref())
        .build()
}

#[test]
fn a_missing_tmux_is_named() -> Outcome {
    let owner = TestServer::new()?;
    for missing in ["no-such-tmux", "/no/such/tmux"] {
        let server = with_binary(&owner, missing)?;
        assert_contains(fails!(server.sessions(), Io), "install tmux");
    }
    Ok(())
}

#[test]
fn an_old_tmux_is_named() -> Outcome {
    let owner = TestServer::new()?;
    let old = script(
        &owner.dir().join("old"),
        r#"[ "$1" = -V ] && exec echo tmux 3.1c; echo 'usage: tmux [-2CluvV]' >&2; exit 1"#,
    )?;
    for result in [
        with_binary(&owner, &old)?.start(),
        with_binary(&owner, &old)?.sessions().map(drop),
    ] {
        let message = fails!(result, Unsupported);
        assert_contains(&message, "3.2a");
        assert_contains(&message, "3.1c");
    }
    Ok(())
}

#[test]
fn a_client_that_is_terminated_has_not_succeeded() -> Outcome {
    let server = TestServer::new()?;
    let pid_file = server.dir().join("pid");
    let binary = script(
        &server.dir().join("tmux"),
        &format!(
            "echo $$ >{}; exec {} \"$@\"",
            quote(&pid_file),
            quote(tmux())
        ),
    )?;
    let through = reach(&server)
        .binary(binary)
        .transport(Transport::Process)
        .build()?;
    // tmux's client exits with status 0 when it is terminated.
    let kill = format!("kill $(cat {}); sleep 5", quote(&pid_file));
    fails!(through.cmd(command(["run-shell", &kill])), Protocol);
    Ok(())
}

/// Runs `body` as a program would that is in a pane of another server, and in the C locale.
fn inside_another_tmux(body: impl FnOnce() -> Outcome) -> Outcome {
    let parent = |child: &mut process::Command| {
        let (outer, _) = session()?;
        let inside = format!("{},{},0", outer.socket_path().display(), outer.info()?.pid);
        child
            .env("LC_ALL", "C")
            .env("LANG", "C")
            .env("TMUX", inside)
            .env("TMUX_PANE", "%0");
        passes(child)?;
        assert_eq!(outer.panes()?.len(), 1);
        Ok(())
    };
    with_child(parent, body)
}

#[test]
fn the_callers_locale_and_pane_do_not_change_a_result() -> Outcome {
    inside_another_tmux(|| {
        let (server, _) = session()?;
        let latest = server.new_session("naïve 日本")?;
        assert_eq!(latest.session.info()?.name, "naïve 日本");
        // The other server's `%0` must not become the default target here.
        let default = server.cmd(command(["display-message", "-p", "#{pane_id}"]))?;
        assert_eq!(default, format!("{}\n", latest.pane));
        Ok(())
    })
}

#[test]
fn no_descriptor_thread_child_or_variable_is_left_behind() -> Outcome {
    skip_if_far!("it counts or kills this machine's processes");
    skip_unless!(IS_LINUX, "only Linux's /proc shows what a process holds");
    inside_another_tmux(|| {
        let environment: Vec<_> = env::vars_os().collect();
        let before = resources();
        {
            let (server, made) = session()?;
            let hasty = reach(&server).timeout(SHORT).build()?;
            fails!(hasty.cmd(command(["wait-for", "never"])), Timeout);
            let capped = reach(&server).output_limit(1).build()?;
            fails!(capped.panes(), TooLarge);
            made.pane.run("true")?;
            let _output = made.pane.watch()?;
            let _events = made.session.events()?;
            assert_ne!(resources(), before);
        }
        eventually!(resources() == before);
        assert_eq!(env::vars_os().collect::<Vec<_>>(), environment);
        Ok(())
    })
}

#[test]
fn running_out_of_descriptors_is_retryable() -> Outcome {
    skip_if_far!("it counts or kills this machine's processes");
    in_own_process(|| {
        let server = TestServer::new()?;
        let usual = getrlimit(Resource::Nofile);
        let none = Rlimit {
            current: Some(0),
            ..usual
        };
        setrlimit(Resource::Nofile, none)?;
        let starved = server.sessions();
        setrlimit(Resource::Nofile, usual)?;
        assert!(starved.unwrap_err().is_retryable());
        assert!(server.sessions()?.is_empty());
        Ok(())
    })
}

const SECRET: &str = "hunter2";

/// Asserts that a call failed, and that neither form of its error holds the secret. Returns the
/// error.
#[track_caller]
fn without_secret<T: std::fmt::Debug>(result: Result<T>) -> Result<()> {
    let error = result.unwrap_err();
    let said = format!("{error} {error:?}");
    assert!(!said.contains(SECRET), "{said}");
    Err(error)
}

#[test]
fn private_text_stays_out_of_refusals() -> Outcome {
    let (server, made) = session()?;
    let gone = made.session.new_window("gone")?;
    gone.window.kill()?;
    fails!(without_secret(gone.pane.send_text(SECRET)), NotFound);

    let taken = NewWindow::new().at(Position::Index(0)).env("KEY", SECRET);
    fails!(
        without_secret(made.session.new_window(taken)),
        AlreadyExists
    );

    let with_nul = Split::new(Direction::Up).env("KEY", format!("{SECRET}\0"));
    fails!(without_secret(made.pane.split(with_nul)), InvalidInput);

    let raw = command(["send-keys", "-t", "%99", "-l", SECRET]);
    fails!(without_secret(server.cmd(raw)), NotFound);

    // This hook fails the call after tmux has printed the secret.
    server.environment().set("KEY", SECRET)?;
    let fail = command(["run-shell", "exit 1"]);
    server.hooks().set("after-show-environment", fail)?;
    let raw = command(["show-environment", "-g"]);
    fails!(without_secret(server.cmd(raw)), Tmux);
    Ok(())
}

#[test]
fn private_text_stays_out_of_timeouts() -> Outcome {
    let (server, _) = session()?;
    let hasty = server.with_timeout(SHORT);
    signal(server.info()?.pid, Sig::STOP)?;
    let options = NewSession::new().env("KEY", SECRET);
    for result in [
        hasty.buffers().set("name", SECRET),
        hasty.environment().set("KEY", SECRET),
        hasty.new_session(options).map(drop),
    ] {
        // A launcher has steps of its own, whose timeouts are another error.
        let is_tmuxs = |error: &Error| is_far() || matches!(error, Error::Timeout { .. });
        assert!(without_secret(result).is_err_and(|error| error.is_timeout() && is_tmuxs(&error)));
    }
    Ok(())
}

#[test]
fn private_text_stays_out_of_debug_forms() {
    let nested = format!("send-keys {SECRET}");
    for shown in [
        format!("{:?}", NewSession::new().env("KEY", SECRET)),
        format!("{:?}", Run::new(SECRET)),
        format!("{:?}", command(["if-shell", "true", &nested])),
    ] {
        assert!(!shown.contains(SECRET), "{shown}");
    }
}

#[test]
fn bytes_that_are_sent_stay_out_of_the_daemons_log() -> Outcome {
    let (server, made) = session()?;
    // Before 3.6 the log can be read only while a client is attached.
    let _person = server.attach(&made.session)?;
    made.pane.send_bytes(SECRET.as_bytes())?;
    let log = server.messages()?;
    let has = |text| log.iter().any(|line| line.contains(text));
    assert!(has("paste-buffer"), "{log:#?}");
    assert!(!has(SECRET), "{log:#?}");
    Ok(())
}

#[test]
fn a_variables_value_is_hidden_however_its_flag_is_written() {
    let assignment = format!("KEY={SECRET}");
    for words in [
        vec![format!("-de{assignment}")],
        vec!["-de".into(), assignment.clone()],
        vec![format!("-e{assignment}")],
        vec![format!("split-window -e {assignment}")],
    ] {
        let shown = Command::new("new-window").args(&words).to_string();
        assert!(
            !shown.contains(SECRET) && shown.contains("<hidden>"),
            "{shown}"
        );
    }
}

#[test]
fn a_new_daemon_does_not_keep_a_variable_in_its_command_line() -> Outcome {
    skip_unless!(IS_LINUX, "only Linux's /proc shows a command line");
    let server = TestServer::new()?;
    let typed = || {
        server
            .new_session(NewSession::new().env("KEY", SECRET))
            .map(drop)
    };
    let raw = || {
        server
            .cmd(command([
                "new-session",
                "-d",
                "-e",
                &format!("KEY={SECRET}"),
            ]))
            .map(drop)
    };
    for start in [&typed as &dyn Fn() -> Result<()>, &raw] {
        server.kill()?;
        start()?;
        let line = Text::from(fs::read(format!(
            "{}/proc/{}/cmdline",
            far_root(),
            server.info()?.pid
        ))?);
        assert!(line.contains("tmux") && !line.contains(SECRET), "{line:?}");
        let given = server.sessions()?.one()?.session.environment().get("KEY")?;
        assert_eq!(given, Some(EnvValue::Set(SECRET.into())));
    }
    Ok(())
}

#[test]
fn calls_work_in_a_process_that_ignores_sigchld() -> Outcome {
    skip_unless_installed!("bash");
    let parent = |child: &mut process::Command| {
        // A signal that is ignored stays so in the program that follows.
        let mut ignoring = process::Command::new("bash");
        ignoring
            .args(["-c", r#"trap '' CHLD; exec "$@""#, "bash"])
            .arg(child.get_program())
            .args(child.get_args())
            .env(CHILD_VARIABLE, "1")
            .env_remove("TMUX")
            .env_remove("TMUX_PANE");
        passes(&mut ignoring)
    };
    let child = || {
        assert!(process::Command::new("true").status().is_err());
        let (server, made) = session()?;
        assert_eq!(made.pane.run("echo hello")?.output, "hello\n");
        server.buffers().set("b", "x")?;
        assert_eq!(server.buffers().get("b")?, "x");
        fails!(server.buffers().get("missing"), NotFound);
        fails!(server.cmd(command(["kill-pane", "-t", "%99"])), NotFound);
        // Only the client's status tells these two apart.
        server.cmd(command(["run-shell", "exit 0"]))?;
        fails!(server.cmd(command(["run-shell", "exit 1"])), Tmux);
        Ok(server.kill()?)
    };
    with_child(parent, child)
}

#[test]
fn a_caller_that_is_killed_while_it_sets_a_buffer_leaves_all_of_it_or_none() -> Outcome {
    skip_if_far!("it counts or kills this machine's processes");
    const SIZE: usize = 10 << 20;
    let parent = |child: &mut process::Command| {
        let server = TestServer::new()?;
        server.buffers().set("b", "old")?;
        // This client kills its caller before it has read any of its input.
        let done = server.dir().join("done");
        let body = format!(
            "kill -9 $PPID; {} \"$@\" >/dev/null; : >{}",
            quote(tmux()),
            quote(&done)
        );
        let binary = script(&server.dir().join("tmux"), &body)?;
        let killed = child
            .env("BINARY", binary)
            .env("SOCKET", server.socket_path())
            .output()?;
        assert_eq!(killed.status.code(), None, "{killed:?}");
        eventually!(done.exists());
        assert_eq!(server.buffers().list()?[0].size as usize, SIZE);
        Ok(())
    };
    let child = || {
        let server = Server::builder()
            .socket_path(env::var("SOCKET")?)
            .binary(env::var("BINARY")?)
            .build()?;
        Ok(server.buffers().set("b", vec![b'x'; SIZE])?)
    };
    with_child(parent, child)
}

#[test]
fn a_buffer_that_is_cut_off_on_its_way_is_an_error() -> Outcome {
    let server = TestServer::new()?;
    server.buffers().set("b", vec![b'x'; 100_000])?;
    // A client that is terminated exits with 0, with only part of its output written.
    let body = format!("{} \"$@\" | head -c 50000", quote(tmux()));
    let binary = script(&server.dir().join("tmux"), &body)?;
    let through = reach(&server)
        .binary(binary)
        .transport(Transport::Process)
        .build()?;
    fails!(through.buffers().get("b"), Protocol);
    Ok(())
}

#[test]
fn a_shell_command_that_takes_too_long_is_told_from_a_stuck_daemon() -> Outcome {
    let server = TestServer::new()?;
    let hasty = server.with_timeout(std::time::Duration::from_secs(2));
    let slow = fails!(hasty.run_shell("exec sleep 5"), Timeout);
    assert_contains(slow, "the shell command did not end within");

    let daemon = server.info()?.pid;
    signal(daemon, Sig::STOP)?;
    let stuck = hasty.run_shell("true");
    signal(daemon, Sig::CONT)?;
    assert_contains(
        fails!(stuck, Timeout),
        "tmux did not answer `run-shell <hidden>`",
    );
    // The daemon starts that command now, with its caller and its folder gone.
    assert!(server.run_shell("sleep 0.2")?.success());
    assert_eq!(server.info()?.pid, daemon);
    Ok(())
}
