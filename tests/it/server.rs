//! Addresses, and the life of a daemon.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::{env, fs, panic};

use rustix::process::Signal;

use crate::fixture::*;

#[test]
fn status_tells_running_absent_and_stale_apart() -> Outcome {
    let server = TestServer::new()?;
    let ServerStatus::Running(info) = server.status()? else {
        panic!("not running")
    };
    signal(info.pid, Signal::KILL)?;
    eventually!(!is_running(info.pid));
    assert_eq!(
        (server.status()?, server.is_alive()?),
        (ServerStatus::StaleSocket, false)
    );

    server.start()?;
    let pid = server.info()?.pid;
    assert!(pid != info.pid && server.is_alive()?);
    server.kill()?;
    assert!(!is_running(pid) && !server.socket_path().exists());
    assert_eq!(server.status()?, ServerStatus::NotRunning);
    Ok(())
}

#[test]
fn start_leaves_an_empty_daemon_up_with_empty_listings() -> Outcome {
    let owner = TestServer::new()?;
    owner.kill()?;
    let server = reach(&owner).config("/dev/null").build()?;
    server.start()?;
    assert!(
        server.sessions()?.is_empty() && server.windows()?.is_empty() && server.panes()?.is_empty()
    );
    assert!(
        server.clients()?.is_empty()
            && server.snapshot()?.sessions().is_empty()
            && server.buffers().list()?.is_empty()
    );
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
            signal(pid, Signal::KILL)?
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
fn bad_addresses_are_refused_and_files_survive() -> Outcome {
    let owner = TestServer::new()?;
    assert!(
        fails!(
            Server::from_socket(format!("/{}", "x".repeat(107))),
            InvalidInput
        )
        .contains("too long")
    );
    fails!(Server::from_socket(""), InvalidInput);
    fails!(Server::from_name("a/b"), InvalidInput);
    fails!(Server::from_name(""), InvalidInput);
    fails!(
        reach(&owner).config(owner.dir().join("missing")).build(),
        Io
    );

    let file = owner.dir().join("notes");
    let early = builder().socket_path(&file).build()?;
    fs::write(&file, "precious")?;
    fails!(Server::from_socket(&file), InvalidInput);
    fails!(early.start(), InvalidInput);
    fails!(early.new_session("x"), InvalidInput);
    assert_eq!(fs::read_to_string(&file)?, "precious");

    let nowhere = builder()
        .socket_path(owner.dir().join("no/such/socket"))
        .config("/dev/null")
        .build()?;
    assert!(fails!(nowhere.new_session("x"), Io).contains("no/such"));
    // A folder that is a file is neither "no socket" nor "nobody listening".
    fails!(
        builder()
            .socket_path(file.join("socket"))
            .build()?
            .is_alive(),
        Io
    );
    Ok(())
}

#[test]
fn a_permission_error_is_an_error() -> Outcome {
    if is_child() {
        let error = builder()
            .socket_path(env::var("SOCKET")?)
            .build()?
            .is_alive()
            .unwrap_err();
        assert!(
            matches!(&error, Error::Io { cause, .. } if cause.kind() == std::io::ErrorKind::PermissionDenied),
            "{error:?}"
        );
        return Ok(());
    }
    let server = TestServer::new()?;
    let mut probe = child("server::a_permission_error_is_an_error");
    probe.env("SOCKET", server.socket_path());
    if rustix::process::getuid().is_root() {
        // Permissions bind root only once it has given up the right to override them.
        let mut bound = std::process::Command::new("setpriv");
        bound
            .arg("--bounding-set=-dac_override,-dac_read_search")
            .arg(probe.get_program())
            .args(probe.get_args());
        bound.envs(
            probe
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        probe = bound;
    }
    fs::set_permissions(server.dir(), fs::Permissions::from_mode(0o000))?;
    let passed = panic::catch_unwind(panic::AssertUnwindSafe(|| passes(&mut probe).unwrap()));
    fs::set_permissions(server.dir(), fs::Permissions::from_mode(0o700))?;
    assert!(passed.is_ok());
    Ok(())
}

#[test]
fn names_resolve_by_tmuxs_rules_and_running_servers_are_found() -> Outcome {
    if !is_child() {
        let dir = tempfile::tempdir_in("/tmp")?;
        let mut test = child("server::names_resolve_by_tmuxs_rules_and_running_servers_are_found");
        return passes(test.env("TMUX_TMPDIR", dir.path()).current_dir(dir.path()));
    }
    let base = fs::canonicalize(env::var("TMUX_TMPDIR")?)?;
    let dir = base.join(format!("tmux-{}", rustix::process::getuid().as_raw()));
    assert_eq!(Server::new()?.socket_path(), dir.join("default"));
    assert_eq!(
        Server::from_socket("here")?.socket_path(),
        base.join("here")
    );
    assert!(Server::discover()?.is_empty());

    let server = builder()
        .socket_name("café one")
        .config("/dev/null")
        .build()?;
    server.start()?;
    drop(std::os::unix::net::UnixListener::bind(dir.join("stale"))?);
    let found = Server::discover();
    let theirs = std::process::Command::new(tmux())
        .args(["-u", "-L", "café one", "display", "-p", "#{socket_path}"])
        .output();
    server.kill()?;
    assert_eq!(
        String::from_utf8(theirs?.stdout)?.trim_end(),
        server.socket_path().to_str().unwrap()
    );
    assert_eq!(
        found?.iter().map(Server::socket_path).collect::<Vec<_>>(),
        [server.socket_path()]
    );
    assert_eq!(fs::metadata(&dir)?.mode() & 0o777, 0o700);

    fs::set_permissions(&dir, fs::Permissions::from_mode(0o777))?;
    assert!(fails!(Server::from_name("any"), InvalidInput).contains("unsafe"));
    fails!(server.start(), InvalidInput);
    Ok(())
}

#[test]
fn a_test_server_goes_on_drop_and_on_panic_even_if_stopped() -> Outcome {
    for panics in [false, true] {
        let (server, _) = session()?;
        let (pid, dir) = (server.info()?.pid, server.dir().to_owned());
        signal(pid, Signal::STOP)?;
        let ended = std::thread::spawn(move || {
            let _server = server;
            assert!(!panics, "on purpose");
        });
        assert_eq!(ended.join().is_err(), panics);
        assert!(!is_running(pid) && !dir.exists());
    }
    Ok(())
}

#[test]
fn a_test_server_goes_when_its_process_is_killed() -> Outcome {
    if is_child() {
        let (server, _) = session()?;
        return ready(format_args!(
            "{} {}",
            server.info()?.pid,
            server.dir().display()
        ));
    }
    let (mut test, said) = until_ready(&mut child(
        "server::a_test_server_goes_when_its_process_is_killed",
    ))?;
    let (pid, dir) = said.split_once(' ').unwrap();
    assert!(is_running(pid.parse()?));
    test.kill()?;
    test.wait()?;
    eventually!(!is_running(pid.parse()?) && !fs::exists(dir)?);
    Ok(())
}

#[test]
fn shell_commands_give_their_exact_output_and_disturb_no_pane() -> Outcome {
    let (server, made) = session()?;
    let ran = server.run_shell(r"printf '#{pid} 100%%\t\377\n'; echo oops >&2; exit 3")?;
    assert_eq!(
        (ran.status, ran.output.as_bytes()),
        (3, &b"#{pid} 100%\t\xff\noops\n"[..])
    );
    fails!(
        reach(&server).output_limit(1000).build()?.run_shell("yes"),
        TooLarge
    );
    assert_eq!(made.pane.info()?.mode, None);

    let say = |text| command(["display-message", "-p", text]);
    assert_eq!(
        server.if_shell("test '#{pid}' = '#'{pid}", say("it's so;"), Some(say("no")))?,
        "it's so;\n"
    );
    assert_eq!(
        server.if_shell("false", say("yes"), Some(say("no")))?,
        "no\n"
    );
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
fn the_access_list_is_read_and_changed() -> Outcome {
    let (server, _) = session()?;
    if !is_since(&server, "3.3")? {
        assert!(fails!(server.access_list(), Unsupported).contains("3.3"));
        return Ok(());
    }
    let access = || {
        Ok::<_, Error>(
            server
                .access_list()?
                .into_iter()
                .find(|rule| rule.user == "nobody")
                .map(|rule| rule.access),
        )
    };
    for granted in [Access::ReadOnly, Access::ReadWrite] {
        server.grant_access("nobody", granted)?;
        assert_eq!(access()?, Some(granted));
    }
    server.revoke_access("nobody")?;
    assert_eq!(access()?, None);
    fails!(server.grant_access("no such user", Access::ReadOnly), Tmux);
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
        assert!(!server.is_alive()?);
    }
    let (server, _) = session()?;
    let dying = format!("kill {}; sleep 1", server.info()?.pid);
    fails!(
        server.if_shell(dying, command(["new-window"]), None),
        DaemonNotUp
    );
    Ok(())
}
