//! Addresses, and the life of a daemon.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::path::PathBuf;
use std::{env, fs, io, panic, process, thread};

use rustix::process::getuid;

use crate::fixture::*;

#[test]
fn status_tells_running_absent_and_stale_apart() -> Outcome {
    let server = TestServer::new()?;
    let ServerStatus::Running(info) = server.status()? else {
        panic!("not running")
    };
    signal(info.pid, Sig::KILL)?;
    eventually!(!is_running(info.pid));
    assert_eq!(server.status()?, ServerStatus::StaleSocket);
    assert!(!server.is_alive()?);

    server.start()?;
    let pid = server.info()?.pid;
    assert_ne!(pid, info.pid);
    assert!(server.is_alive()?);
    assert!(is_running(pid));
    server.kill()?;
    assert!(!is_running(pid));
    assert!(!server.socket_path().exists());
    assert_eq!(server.status()?, ServerStatus::NotRunning);
    Ok(())
}

#[test]
fn start_leaves_an_empty_daemon_up_with_empty_listings() -> Outcome {
    let owner = TestServer::new()?;
    owner.kill()?;
    let server = reach(&owner).config("/dev/null").build()?;
    server.start()?;
    assert!(server.sessions()?.is_empty());
    assert!(server.windows()?.is_empty());
    assert!(server.panes()?.is_empty());
    assert!(server.clients()?.is_empty());
    assert!(server.snapshot()?.sessions().is_empty());
    assert!(server.buffers().list()?.is_empty());
    fails!(server.pane("%0".parse()?), NotFound);
    fails!(server.window("@0".parse()?), NotFound);
    fails!(server.session("$0".parse()?), NotFound);
    fails!(server.window_named("x"), NotFound);
    Ok(())
}

#[test]
fn every_call_says_when_no_daemon_is_up() -> Outcome {
    for stale in [false, true] {
        let (server, made) = session()?;
        let pid = server.info()?.pid;
        if stale {
            signal(pid, Sig::KILL)?
        } else {
            server.kill()?
        }
        eventually!(!is_running(pid));
        let results = [
            server.sessions().map(drop),
            server.windows().map(drop),
            server.panes().map(drop),
            server.clients().map(drop),
            server.snapshot().map(drop),
            server.session_named("main").map(drop),
            server.pane(made.pane.id()).map(drop),
            server.cmd(command(["list-keys"])).map(drop),
            server.bindings("root").list().map(drop),
            server.options().set("escape-time", 1),
            server.channel("c").signal(),
            server.kill(),
            made.session.rename("x"),
            made.session.new_window("x").map(drop),
            made.link.select(),
            made.pane.send_text("x"),
            made.pane.kill(),
        ];
        for (at, result) in results.into_iter().enumerate() {
            assert!(
                result
                    .as_ref()
                    .is_err_and(|error| error.is_daemon_not_up() && !error.is_retryable()),
                "{at}: {result:?}"
            );
        }
        assert!(!server.is_alive()?);
    }
    Ok(())
}

#[test]
fn a_session_can_be_made_right_after_the_daemon_is_told_to_go() -> Outcome {
    let server = TestServer::new()?;
    for round in 0..20 {
        let made = server.new_session("again")?;
        if round % 2 == 0 {
            server.cmd(command(["kill-server"]))?;
        } else {
            server.options().set("exit-empty", true)?;
            made.session.kill()?;
        }
    }
    assert_eq!(server.new_session("last")?.session.info()?.name, "last");
    Ok(())
}

#[test]
fn a_bad_address_or_config_is_refused() -> Outcome {
    let long = format!("/{}", "x".repeat(107));
    assert_contains(fails!(Server::from_socket(long), InvalidInput), "too long");
    fails!(Server::from_socket(""), InvalidInput);
    fails!(Server::from_name("a/b"), InvalidInput);
    fails!(Server::from_name(""), InvalidInput);

    let owner = TestServer::new()?;
    let missing = owner.dir().join("missing");
    fails!(reach(&owner).config(missing).build(), Io);
    Ok(())
}

#[test]
fn a_file_where_the_socket_would_be_survives() -> Outcome {
    let owner = TestServer::new()?;
    let file = owner.dir().join("notes");
    // This one is built before the file is there, so it can find out only later.
    let early = builder().socket_path(&file).build()?;
    fs::write(&file, "precious")?;
    fails!(Server::from_socket(&file), InvalidInput);
    fails!(early.start(), InvalidInput);
    fails!(early.new_session("x"), InvalidInput);
    assert_eq!(fs::read_to_string(&file)?, "precious");
    Ok(())
}

#[test]
fn a_socket_whose_folder_is_missing_or_a_file_is_an_error() -> Outcome {
    let owner = TestServer::new()?;
    let nowhere = builder()
        .socket_path(owner.dir().join("no/such/socket"))
        .config("/dev/null")
        .build()?;
    assert_contains(fails!(nowhere.new_session("x"), Io), "no/such");

    // A folder that is a file is neither "no socket" nor "nobody listening".
    let file = owner.dir().join("notes");
    fs::write(&file, "")?;
    let under_a_file = builder().socket_path(file.join("socket")).build()?;
    fails!(under_a_file.is_alive(), Io);
    Ok(())
}

/// The same command, without root's right to override permissions.
fn bound_by_permissions(command: &process::Command) -> process::Command {
    let mut bound = process::Command::new("setpriv");
    bound
        .arg("--bounding-set=-dac_override,-dac_read_search")
        .arg(command.get_program())
        .args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => bound.env(name, value),
            None => bound.env_remove(name),
        };
    }
    bound
}

#[test]
fn a_permission_error_is_an_error() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    let is_root = getuid().is_root();
    if is_root {
        skip_unless!(IS_LINUX, "permissions can bind root only on Linux");
        skip_unless_installed!("setpriv");
    }
    let parent = |child: &mut process::Command| {
        let server = TestServer::new()?;
        child.env("SOCKET", server.socket_path());
        if is_root {
            *child = bound_by_permissions(child);
        }
        // The folder must be opened up again even after a failure, or the daemon would be left.
        fs::set_permissions(server.dir(), fs::Permissions::from_mode(0o000))?;
        let passed = panic::catch_unwind(panic::AssertUnwindSafe(|| passes(child)));
        fs::set_permissions(server.dir(), fs::Permissions::from_mode(0o700))?;
        passed.unwrap_or_else(|failure| panic::resume_unwind(failure))
    };
    let child = || {
        let server = builder().socket_path(env::var("SOCKET")?).build()?;
        match server.is_alive() {
            Err(Error::Io { cause, .. }) => {
                assert_eq!(cause.kind(), io::ErrorKind::PermissionDenied);
            }
            other => panic!("expected Io, got {other:?}"),
        }
        Ok(())
    };
    with_child(parent, child)
}

/// Runs `body` in a process whose `TMUX_TMPDIR`, and working directory, is a new private folder.
/// It is given the folder where tmux then keeps its named sockets.
fn with_private_names(body: impl FnOnce(PathBuf) -> Outcome) -> Outcome {
    let parent = |child: &mut process::Command| {
        // Not `TMPDIR`, which can be too long for a socket.
        let dir = tempfile::tempdir_in("/tmp")?;
        passes(child.env("TMUX_TMPDIR", dir.path()).current_dir(dir.path()))
    };
    let child = || {
        let base = fs::canonicalize(env::var("TMUX_TMPDIR")?)?;
        body(base.join(format!("tmux-{}", getuid().as_raw())))
    };
    with_child(parent, child)
}

#[test]
fn the_default_name_and_a_relative_path_resolve_by_tmuxs_rules() -> Outcome {
    with_private_names(|sockets| {
        assert_eq!(Server::new()?.socket_path(), sockets.join("default"));
        let here = env::current_dir()?.join("here");
        assert_eq!(Server::from_socket("here")?.socket_path(), here);
        Ok(())
    })
}

#[test]
fn a_named_server_is_found_by_tmux_and_by_discovery() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    with_private_names(|sockets| {
        assert!(Server::discover()?.is_empty());
        let server = builder()
            .socket_name("café one")
            .config("/dev/null")
            .build()?;
        // No `TestServer` owns this daemon, so it is killed before anything can fail.
        server.start()?;
        let stale = UnixListener::bind(sockets.join("stale")).map(drop);
        let found = Server::discover();
        let theirs = process::Command::new(tmux())
            .args(["-u", "-L", "café one", "display", "-p", "#{socket_path}"])
            .output();
        server.kill()?;

        stale?;
        let theirs = String::from_utf8(theirs?.stdout)?;
        assert_eq!(theirs, format!("{}\n", server.socket_path().display()));
        let found = found?;
        let found: Vec<_> = found.iter().map(Server::socket_path).collect();
        assert_eq!(found, [server.socket_path()]);
        assert_eq!(fs::metadata(&sockets)?.mode() & 0o777, 0o700);
        Ok(())
    })
}

#[test]
fn a_folder_of_sockets_that_others_can_write_to_is_refused() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    with_private_names(|sockets| {
        // This one is built while the folder is safe, so it can find out only later.
        let early = builder().socket_name("early").config("/dev/null").build()?;
        fs::create_dir_all(&sockets)?;
        fs::set_permissions(&sockets, fs::Permissions::from_mode(0o777))?;
        assert_contains(fails!(Server::from_name("any"), InvalidInput), "unsafe");
        fails!(early.start(), InvalidInput);
        Ok(())
    })
}

#[test]
fn a_test_server_goes_on_drop_and_on_panic_even_if_stopped() -> Outcome {
    for panics in [false, true] {
        let (server, _) = session()?;
        let pid = server.info()?.pid;
        let dir = server.dir().to_owned();
        signal(pid, Sig::STOP)?;
        let ended = thread::spawn(move || {
            let _server = server;
            assert!(!panics, "on purpose");
        });
        assert_eq!(ended.join().is_err(), panics);
        assert!(!is_running(pid));
        assert!(!dir.exists());
    }
    Ok(())
}

#[test]
fn a_stopped_test_server_goes_even_if_its_socket_does_not_tell_its_pid() -> Outcome {
    skip_if_far!("it uses the socket's file itself");
    let (server, made) = session()?;
    // Until then the pane's process is a copy of the daemon.
    made.pane.wait_for_shell(LONG)?;
    let pid = server.info()?.pid;
    signal(pid, Sig::STOP)?;
    // Only on Linux does a socket tell, so this leaves what other systems have.
    fs::remove_file(server.socket_path())?;
    drop(server);
    let leaked = is_running(pid);
    if leaked {
        signal(pid, Sig::KILL)?;
    }
    assert!(!leaked);
    Ok(())
}

#[test]
fn a_test_server_goes_when_its_process_is_killed() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    let parent = |child: &mut process::Command| {
        let (mut child, said) = until_ready(child)?;
        let (pid, dir) = said.split_once(' ').unwrap();
        let pid = pid.parse()?;
        assert!(is_running(pid));
        child.kill()?;
        child.wait()?;
        eventually!(!is_running(pid) && !fs::exists(dir)?);
        Ok(())
    };
    let child = || {
        let (server, _) = session()?;
        ready(format!("{} {}", server.info()?.pid, server.dir().display()))
    };
    with_child(parent, child)
}

#[test]
fn shell_commands_give_their_exact_output_and_disturb_no_pane() -> Outcome {
    let (server, made) = session()?;
    let ran = server.run_shell(r"printf '#{pid} 100%%\t\377\n'; echo oops >&2; exit 3")?;
    assert_eq!(ran.status, 3);
    assert_eq!(ran.output.as_bytes(), b"#{pid} 100%\t\xff\noops\n");
    let capped = reach(&server).output_limit(1000).build()?;
    fails!(capped.run_shell("yes"), TooLarge);
    // tmux's own `run-shell` can show its output in a pane, as a mode.
    assert_eq!(made.pane.info()?.mode, None);
    Ok(())
}

#[test]
fn if_shell_runs_the_branch_that_the_condition_picks() -> Outcome {
    let (server, _) = session()?;
    let say = |text| command(["display-message", "-p", text]);
    // This holds only if tmux has not expanded the format in it.
    let literal = "test '#{pid}' = '#'{pid}";
    let said = server.if_shell(literal, say("it's so;"), Some(say("no")))?;
    assert_eq!(said, "it's so;\n");
    let said = server.if_shell("false", say("yes"), Some(say("no")))?;
    assert_eq!(said, "no\n");
    assert_eq!(server.if_shell("false", say("yes"), None)?, "");
    Ok(())
}

#[test]
fn source_file_takes_any_path_and_reports_bad_lines() -> Outcome {
    let (server, _) = session()?;
    let file = server.dir().join("my [conf] #{x}*;");
    fs::write(&file, "set -g @sourced yes\n")?;
    server.source_file(&file)?;
    assert_eq!(server.session_options().get("@sourced")?, Some(true));
    fs::write(&file, "no-such-command\n")?;
    assert!(fails!(server.source_file(&file), Tmux).contains("no-such-command"));
    fails!(server.source_file(server.dir().join("missing")), Io);
    Ok(())
}

#[test]
fn the_access_list_is_read_and_changed_from_3_3() -> Outcome {
    let (server, _) = session()?;
    let access = || -> Result<Option<Access>> {
        let mut rules = server.access_list()?.into_iter();
        let rule = rules.find(|rule| rule.user == "nobody");
        Ok(rule.map(|rule| rule.access))
    };
    if is_since(&server, "3.3")? {
        for granted in [Access::ReadOnly, Access::ReadWrite] {
            server.grant_access("nobody", granted)?;
            assert_eq!(access()?, Some(granted));
        }
        server.revoke_access("nobody")?;
        assert_eq!(access()?, None);
        fails!(server.grant_access("no such user", Access::ReadOnly), Tmux);
    } else {
        assert_contains(fails!(access(), Unsupported), "3.3");
        fails!(server.grant_access("nobody", Access::ReadOnly), Unsupported);
        fails!(server.revoke_access("nobody"), Unsupported);
    }
    Ok(())
}

#[test]
fn reading_the_log_with_no_client_needs_3_6() -> Outcome {
    let (server, _) = session()?;
    let log = server.messages();
    if is_since(&server, "3.6")? {
        assert!(log?.iter().any(|line| line.contains("new-session")));
    } else {
        fails!(log, Unsupported);
    }
    Ok(())
}

#[test]
fn a_command_that_a_daemon_dies_under_has_failed_and_is_not_sent_again() -> Outcome {
    for ending in ["kill -9 #{pid}", "kill #{pid}; sleep 1"] {
        let (server, _) = session()?;
        server
            .hooks()
            .set("after-new-session", command(["run-shell", ending]))?;
        fails!(server.new_session("fatal"), DaemonNotUp);
        // Sent again, the command would have started a new daemon.
        assert!(!server.is_alive()?);
    }
    Ok(())
}

#[test]
fn an_if_shell_that_a_daemon_dies_under_has_failed() -> Outcome {
    let (server, _) = session()?;
    let dying = format!("kill {}; sleep 1", server.info()?.pid);
    fails!(
        server.if_shell(dying, command(["new-window"]), None),
        DaemonNotUp
    );
    Ok(())
}

#[test]
fn an_isolated_server_passes_on_none_of_the_developers_settings() -> Outcome {
    let server = testing::TestServer::isolated()?;
    let pane = server.new_session(NewSession::new().size(300, 80))?.pane;
    let dir = server.dir().display();
    let shown = pane.run("env; ls -A ~ $XDG_CONFIG_HOME $XDG_RUNTIME_DIR")?;
    assert_eq!(shown.status, 0);
    for line in [
        format!("HOME={dir}/home"),
        format!("XDG_CONFIG_HOME={dir}/config"),
        "TERM=tmux-256color".into(),
        "COLORTERM=truecolor".into(),
        "TZ=UTC0".into(),
    ] {
        assert!(
            shown.output.lines().any(|shown| shown == line),
            "{line}: {}",
            shown.output
        );
    }
    // cargo sets many such variables for a test, and sshd others.
    let is_inherited = |line: &str| {
        ["CARGO", "SSH_", "LC_"]
            .iter()
            .any(|name| line.starts_with(name))
    };
    assert_eq!(shown.output.lines().find(|line| is_inherited(line)), None);
    assert_eq!(pane.run("locale charmap")?.output, "UTF-8\n");
    Ok(())
}
