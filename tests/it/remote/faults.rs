//! Launchers and networks that fail.

use std::io::Read;
use std::net::TcpListener;
use std::thread;
use std::time::Duration;

use super::*;

/// Long enough to connect on a busy machine.
const PATIENT: Duration = Duration::from_secs(4);

fn failure_of(launcher: Launcher, timeout: Duration) -> String {
    let builder = Server::builder().socket_path("/nonexistent/socket");
    fails!(
        builder.launcher(launcher).timeout(timeout).build(),
        Unreachable
    )
}

#[test]
fn a_failure_to_connect_names_its_cause() -> Outcome {
    skip_without_sshd!();
    let sshd = Sshd::start("")?;
    let with = |option: &str| sshd.launcher().args(["-o", option]);

    let mute = TcpListener::bind((LOOPBACK, 0))?;
    let port = format!("Port={}", mute.local_addr()?.port());
    assert_contains(failure_of(with(&port), SHORT), "no answer came");
    // Nothing listens on the port of tcpmux.
    assert_contains(failure_of(with("Port=1"), LONG), "Connection refused");

    let unknown = with("UserKnownHostsFile=/dev/null");
    assert_contains(failure_of(unknown, LONG), "Host key verification failed");
    // The server offers passwords, and the caller's option must not bring a prompt back.
    let refused = with("PubkeyAuthentication=no").args(["-o", "BatchMode=no"]);
    assert_contains(failure_of(refused, LONG), "Permission denied");
    Ok(())
}

#[test]
fn a_command_that_fails_or_finds_no_tmux_says_so() -> Outcome {
    let failing = Launcher::exec(["sh", "-c", "echo no such container >&2; exit 1"]);
    assert_contains(failure_of(failing, LONG), "no such container");
    let missing = Launcher::exec(["/no/such/launcher"]);
    assert_contains(failure_of(missing, LONG), "/no/such/launcher");

    let owner = TestServer::new()?;
    let builder = reach(&owner).launcher(Launcher::exec(["env"]));
    let server = builder.binary("no-such-tmux").build()?;
    assert_contains(fails!(server.sessions(), Io), "no-such-tmux");
    Ok(())
}

#[test]
fn a_call_that_is_cut_off_is_not_sent_again_and_the_next_reconnects() -> Outcome {
    skip_without_sshd!();
    for transport in TRANSPORTS {
        let (owner, made) = session()?;
        let sshd = Sshd::start("")?;
        let server = through(&sshd, &owner, transport).build()?;
        let pane = server.pane(made.pane.id())?;
        let job = pane.start("read word; echo got $word")?;
        let mut watch = pane.watch()?;

        let count = command(["set-option", "-ga", "@count", "x"]);
        let cut_off = thread::scope(|scope| -> Outcome<_> {
            let call = scope.spawn(|| server.group([count, command(["wait-for", "never"])]));
            eventually!(owner.format("#{@count}")? == "x");
            sshd.cut();
            Ok(call.join().unwrap())
        })?;
        assert_contains(fails!(cut_off, Unreachable), "may have run");
        let ended = watch.read_to_end(&mut Vec::new()).unwrap_err();
        assert_contains(ended.to_string(), "connection was cut");

        pane.send_line("it")?;
        assert_eq!(job.wait(LONG)?.output, "it\ngot it\n");
        assert_eq!(server.format("#{@count}")?, "x");
        assert_eq!((server.transport()?, sshd.connections()), (transport, 2));
        eventually!(pane.format("#{pane_pipe}")? == "0");
    }
    Ok(())
}

#[test]
fn a_run_whose_host_goes_midway_does_not_say_that_nothing_was_sent() -> Outcome {
    skip_without_sshd!();
    for transport in TRANSPORTS {
        let (owner, made) = session()?;
        let sshd = Sshd::start("")?;
        let server = through(&sshd, &owner, transport).build()?;
        let pane = server.pane(made.pane.id())?;
        let result = thread::scope(|scope| -> Outcome<_> {
            // By then the caller mostly sleeps, so what fails is its attempt to connect again.
            let run = scope.spawn(|| pane.run("sleep 1.3; echo ran$((1)); read _"));
            made.pane.wait_for_text("ran1", LONG)?;
            drop(sshd);
            Ok(run.join().unwrap())
        })?;
        let may_have_run = matches!(result, Err(Error::Unreachable { unsent: false, .. }));
        assert!(may_have_run, "{result:?}");
        // A new call has really sent nothing.
        let next = pane.run("true");
        let is_unsent = matches!(next, Err(Error::Unreachable { unsent: true, .. }));
        assert!(is_unsent, "{next:?}");
    }
    Ok(())
}

#[test]
fn a_run_whose_link_goes_silent_loses_its_turn_and_keeps_its_result() -> Outcome {
    skip_without_sshd!();
    let (owner, Created { pane, .. }) = session()?;
    let sshd = Sshd::start("")?;
    let far = through(&sshd, &owner, Transport::Process)
        .build()?
        .pane(pane.id())?;
    thread::scope(|scope| {
        let cut_off = scope.spawn(|| far.run("echo mine$((1)); read x; (exit 4)"));
        pane.wait_for_text("mine1", LONG)?;
        let job = pane.job()?.ok_or("no job")?;
        // The shell on the other side stays, and so still attends to the job.
        sshd.silence();
        pane.send_line("")?;
        let next = pane.run(Run::new("echo next").timeout(LONG / 3));
        sshd.cut();
        assert_eq!(next?.output, "next\n");
        assert_eq!(job.wait(LONG)?.status, 4);
        // It connects again if it was between two steps.
        let ran = cut_off.join().unwrap().map(|ran| ran.status);
        assert!(
            matches!(ran, Ok(4) | Err(Error::Unreachable { unsent: false, .. })),
            "{ran:?}"
        );
        Ok(())
    })
}

#[test]
fn a_temporary_folder_that_takes_no_files_is_not_blamed_on_ssh() -> Outcome {
    skip_without_sshd!();
    skip_unless!(
        IS_LINUX,
        "it needs a folder in which even root can make nothing"
    );
    let parent = |child: &mut process::Command| {
        let (owner, _) = session()?;
        let sshd = Sshd::start(r#"ForceCommand TMPDIR=/sys exec sh -c "$SSH_ORIGINAL_COMMAND""#)?;
        child.env("CONFIG", sshd.config()).env("TMPDIR", "/sys");
        passes(child.env("SOCKET", owner.socket_path()))
    };
    with_child(parent, || {
        // The caller's own is not needed at all.
        let server = childs_server()?;
        let pane = server.panes()?.one()?.pane.clone();
        for said in [
            fails!(pane.run("true"), Io),
            fails!(pane.watch(), Io),
            fails!(server.run_shell("true"), Io),
        ] {
            assert_contains(&said, "mkdir: ");
            assert_contains(&said, "/sys/tmuxkit-");
        }
        Ok(())
    })
}

#[test]
fn a_silent_connection_is_told_from_a_stuck_daemon_and_is_replaced() -> Outcome {
    skip_without_sshd!();
    for transport in TRANSPORTS {
        let (owner, made) = session()?;
        let sshd = Sshd::start("")?;
        let server = through(&sshd, &owner, transport).build()?;
        let pane = server.pane(made.pane.id())?;
        let hasty = server.with_timeout(PATIENT / 4);

        let daemon = owner.info()?.pid;
        signal(daemon, Sig::STOP)?;
        let stuck = hasty.sessions();
        signal(daemon, Sig::CONT)?;
        fails!(stuck, Timeout);

        pane.info()?;
        sshd.silence();
        assert_contains(fails!(hasty.sessions(), Unreachable), "silent");
        assert_eq!(pane.run("echo back")?.output, "back\n");
        assert_eq!(sshd.connections(), 2);
    }
    Ok(())
}

#[test]
fn a_remote_tool_that_is_stuck_is_a_timeout_and_leaves_the_pane_free() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let (owner, made) = session()?;
    let (tools, trap) = (owner.dir().join("tools"), owner.dir().join("trap"));
    fs::create_dir(&tools)?;
    fs::write(&trap, "")?;
    // The first `mkfifo` hangs until the connection is closed.
    let hang = format!("rm {} 2>/dev/null && exec sleep 600", quote(&trap));
    let mkfifo = quote(find_program("mkfifo").ok_or("mkfifo is not installed")?);
    let fake = format!(r#"{hang}; exec {mkfifo} "$@""#);
    script(&tools.join("mkfifo"), &fake)?;
    let path = format!("PATH={}:{}", tools.display(), env::var("PATH")?);
    let remote = reach(&owner).launcher(Launcher::exec(["env", &path]));
    let pane = remote.timeout(PATIENT).build()?.pane(made.pane.id())?;

    let stuck = pane.run("word=lost");
    assert!(stuck.as_ref().is_err_and(Error::is_timeout), "{stuck:?}");
    assert_contains(fails!(stuck, Io), "stage the command");
    assert_eq!(pane.run("echo ${word-free}")?.output, "free\n");
    Ok(())
}

#[test]
fn a_host_that_has_gone_never_reads_as_a_missing_daemon() -> Outcome {
    skip_without_sshd!();
    for transport in TRANSPORTS {
        let owner = TestServer::new()?;
        // A window without a name of its own would soon give an event.
        let made = owner.new_session(NewSession::new().window_name("named"))?;
        let sshd = Sshd::start("")?;
        let server = through(&sshd, &owner, transport).build()?;
        let pane = server.pane(made.pane.id())?;
        let mut events = pane.session()?.events()?;
        let mut waits = WaitSet::new();
        waits.exit((), &pane);
        drop(sshd);

        fails!(server.is_alive(), Unreachable);
        fails!(server.sessions(), Unreachable);
        fails!(server.new_session("new"), Unreachable);
        fails!(server.kill(), Unreachable);
        fails!(pane.run("true"), Unreachable);
        fails!(pane.terminate(SHORT), Unreachable);
        fails!(events.recv_timeout(LONG), Unreachable);
        fails!(waits.next(LONG)?.ok_or("no wait")?.1, Unreachable);
    }
    Ok(())
}

#[test]
fn no_ssh_outlives_a_killed_caller_even_on_a_silent_network() -> Outcome {
    skip_without_sshd!();
    let parent = |child: &mut process::Command| {
        let (owner, _) = session()?;
        let sshd = Sshd::start("")?;
        let config = sshd.config().display().to_string();
        child
            .env("CONFIG", &config)
            .env("SOCKET", owner.socket_path());
        let (mut child, _) = until_ready(child)?;
        assert!(processes_mentioning(&config)? >= 2);
        sshd.silence();
        child.kill()?;
        child.wait()?;
        eventually!(processes_mentioning(&config)? == 0);
        Ok(())
    };
    with_child(parent, || {
        let _watch = childs_server()?.panes()?.one()?.pane.watch()?;
        ready("")
    })
}

#[test]
fn the_users_own_master_is_left_alone_and_ours_ends_with_its_server() -> Outcome {
    skip_without_sshd!();
    let (owner, _) = session()?;
    let sshd = Sshd::start("")?;
    let theirs = sshd.dir.path().join("master");
    let config = fs::read_to_string(sshd.config())?;
    let sharing = format!(
        "ControlMaster auto\nControlPersist 60\nControlPath {}",
        theirs.display()
    );
    fs::write(
        sshd.config(),
        format!("{config}{sharing}\nRequestTTY force\nRemoteCommand false\n"),
    )?;

    let server = through(&sshd, &owner, Transport::Socket).build()?;
    assert_eq!(server.run_shell("echo there")?.output, "there\n");
    assert!(!theirs.exists());
    drop(server);
    eventually!(processes_mentioning(&sshd.config().display().to_string())? == 0);
    Ok(())
}
