//! The socket transport keeps a connection between calls, and nothing but their speed shows it.

use std::{fs, process, thread};

use proptest::prelude::*;
use rustix::fs::{Mode, OFlags};

use crate::fixture::*;

/// A server that is reached by socket, and has one pane.
fn by_socket() -> Outcome<(TestServer, Pane)> {
    let server = TestServer::with(Server::builder().transport(Transport::Socket))?;
    let pane = server
        .new_session(NewSession::new().argv(["cat", "-"]))?
        .pane;
    Ok((server, pane))
}

/// Makes enough calls in a row for a connection to be left standing.
fn warm_up(pane: &Pane) -> Outcome {
    for _ in 0..36 {
        pane.info()?;
    }
    Ok(())
}

/// Runs a command by tmux's own client, of which the server under test knows nothing.
fn from_outside<const N: usize>(server: &Server, words: [&str; N]) -> Outcome {
    let outside = reach(server).transport(Transport::Process).build()?;
    outside.cmd(command(words))?;
    Ok(())
}

#[test]
fn calls_in_a_row_share_connections() -> Outcome {
    skip_if_far!("it uses the socket's file itself");
    const ROUNDS: usize = 200;
    let (owner, pane) = by_socket()?;
    let proxy = Proxy::to(&owner)?;
    let builder = builder().socket_path(&proxy.path);
    let pane = builder
        .transport(Transport::Socket)
        .build()?
        .pane(pane.id())?;
    for round in 0..ROUNDS {
        pane.options().set("@round", round.to_string())?;
        pane.send_text("x")?;
        pane.send_bytes(b"\r")?;
        pane.capture()?;
        assert_eq!(pane.format("#{@round}")?, round.to_string());
    }
    assert!(proxy.connections() < ROUNDS, "{}", proxy.connections());
    Ok(())
}

#[test]
fn the_daemon_exits_however_it_is_ended_and_whatever_is_being_called() -> Outcome {
    let calls: [Option<fn(&Pane)>; 4] = [
        None,
        Some(|pane| drop(pane.capture())),
        Some(|pane| drop(pane.server().sessions())),
        Some(|pane| drop(pane.server().info())),
    ];
    for end in ["kill-server", "kill-session"] {
        for call in calls {
            let (server, pane) = by_socket()?;
            server.options().set("exit-empty", true)?;
            let daemon = server.info()?.pid;
            let end_it = || -> Outcome {
                warm_up(&pane)?;
                from_outside(&server, [end])?;
                eventually!(!is_running(daemon));
                Ok(())
            };
            match call {
                Some(call) => while_crowding(8, || call(&pane), end_it)?,
                None => end_it()?,
            }
            fails!(pane.info(), DaemonNotUp);
        }
    }
    Ok(())
}

/// A daemon that is our child, since only its parent learns how it has ended.
struct OwnDaemon(process::Child);

impl Drop for OwnDaemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn a_daemon_that_is_slow_to_end_exits_cleanly() -> Outcome {
    skip_if_far!("it is the daemon's parent");
    let dir = tempfile::tempdir()?;
    let (socket, fifo) = (dir.path().join("s"), dir.path().join("fifo"));
    let made = process::Command::new("mkfifo").arg(&fifo).status()?;
    assert!(made.success());
    let mut start = process::Command::new(tmux());
    start.args(["-D", "-f", "/dev/null", "-S"]).arg(&socket);
    start.env_remove("TMUX").stdin(process::Stdio::null());
    let OwnDaemon(daemon) = &mut OwnDaemon(start.spawn()?);
    let builder = builder().socket_path(&socket);
    let server = builder.transport(Transport::Socket).build()?;
    eventually!(server.info().is_ok());
    let idle = NewSession::new().argv(["cat", "-"]);
    let pane = server.new_session(idle)?.pane;

    // The whole daemon waits for a file that a hook reads.
    let stall = format!("load-buffer {}", quote(&fifo));
    server.cmd(command(["set-hook", "-g", "session-closed", &stall]))?;
    warm_up(&pane)?;
    signal(daemon.id(), Sig::TERM)?;
    let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let open = || rustix::fs::open(&fifo, flags, Mode::empty()).ok();
    let mut writer = None;
    eventually!({
        writer = writer.or_else(open);
        writer.is_some()
    });
    drop((server, pane));
    drop(writer);

    eventually!(daemon.try_wait()?.is_some());
    assert_eq!(daemon.wait()?.code(), Some(0));
    Ok(())
}

#[test]
fn a_daemon_that_is_to_exit_unattached_does() -> Outcome {
    let (server, pane) = by_socket()?;
    server.options().set("exit-empty", true)?;
    let daemon = server.info()?.pid;
    while_crowding(
        8,
        || drop(pane.info()),
        || {
            from_outside(&server, ["set-option", "-s", "exit-unattached", "on"])?;
            eventually!(!is_running(daemon));
            Ok(())
        },
    )
}

#[test]
fn after_a_restart_handles_are_stale_and_the_server_works() -> Outcome {
    let (server, mut old) = by_socket()?;
    for end in [Sig::TERM, Sig::KILL] {
        let daemon = server.info()?.pid;
        warm_up(&old)?;
        signal(daemon, end)?;
        eventually!(!is_running(daemon));
        let new = server.new_session(NewSession::new())?.pane;
        assert_eq!(new.id(), old.id());
        let recorder = Recorder::new(&server, &new)?;
        for _ in 0..3 {
            warm_up(&new)?;
            fails!(old.send_text("x"), Stale);
            warm_up(&new)?;
            fails!(old.capture(), Stale);
        }
        assert_eq!(recorder.received()?, b"");
        old = new;
    }
    Ok(())
}

#[test]
fn a_daemon_whose_socket_has_been_replaced_is_no_longer_reached() -> Outcome {
    skip_if_far!("it uses the socket's file itself");
    let (server, pane) = by_socket()?;
    let (other, _) = session()?;
    let aside = server.dir().join("aside");
    let others = other.info()?.pid;

    warm_up(&pane)?;
    fs::rename(server.socket_path(), &aside)?;
    let removed = pane.info();
    fs::rename(&aside, server.socket_path())?;
    fails!(removed, DaemonNotUp);

    warm_up(&pane)?;
    fs::rename(server.socket_path(), &aside)?;
    fs::hard_link(other.socket_path(), server.socket_path())?;
    let (reached, replaced) = (server.info(), pane.info());
    fs::rename(&aside, server.socket_path())?;
    assert_eq!(reached?.pid, others);
    fails!(replaced, Stale);
    Ok(())
}

#[test]
fn no_reply_goes_to_a_later_call_and_no_command_is_sent_twice() -> Outcome {
    let (owner, pane) = by_socket()?;
    let recorder = Recorder::new(&owner, &pane)?;
    let daemon = owner.info()?.pid;
    let builder = reach(&owner).transport(Transport::Socket);
    let server = builder.output_limit(5000).build()?;
    let pane = server.pane(pane.id())?;
    let hasty = server.with_timeout(SHORT);
    let is_in_step = |word: &str| -> Outcome {
        for round in 0..3 {
            let text = format!("after {word} {round}");
            assert_eq!(pane.format(&text)?, text);
        }
        Ok(())
    };

    is_in_step("nothing")?;
    signal(daemon, Sig::STOP)?;
    let timed_out = hasty.options().set("@late", "yes");
    signal(daemon, Sig::CONT)?;
    fails!(timed_out, Timeout);
    is_in_step("a timeout")?;

    let cancel = Cancel::new();
    signal(daemon, Sig::STOP)?;
    let cancelled = thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(SHORT);
            cancel.cancel();
        });
        pane.with_cancel(&cancel).send_text("once")
    });
    signal(daemon, Sig::CONT)?;
    fails!(cancelled, Cancelled);
    is_in_step("a cancel")?;

    fails!(pane.format("#{p6000:pane_id}#{p6000:pane_id}"), TooLarge);
    is_in_step("an overflow")?;

    pane.set_input(false)?;
    fails!(pane.send_text("refused"), PaneBusy);
    is_in_step("a guard")?;
    pane.set_input(true)?;

    let received = Text::from(recorder.received()?);
    assert!(received == "once" || received.is_empty(), "{received:?}");
    Ok(())
}

#[test]
fn each_thread_gets_its_own_replies() -> Outcome {
    let (_server, pane) = by_socket()?;
    thread::scope(|scope| {
        for thread in 0..8 {
            let pane = &pane;
            scope.spawn(move || {
                for round in 0..200 {
                    let text = format!("{thread}:{round}");
                    assert_eq!(pane.format(&text).unwrap(), text);
                }
            });
        }
    });
    Ok(())
}

#[test]
fn a_call_that_is_held_up_holds_up_no_other() -> Outcome {
    let (server, pane) = by_socket()?;
    let wait = command(["wait-for", "gate"]);
    server.hooks().set("after-set-option", wait)?;
    warm_up(&pane)?;
    thread::scope(|scope| {
        let held_up = scope.spawn(|| pane.options().set("@set", "yes"));
        eventually!(pane.format("#{@set}")? == "yes");
        warm_up(&pane)?;
        assert!(!held_up.is_finished());
        server.cmd(command(["wait-for", "-S", "gate"]))?;
        Ok(held_up.join().unwrap()?)
    })
}

#[test]
fn hooks_that_fail_print_or_read_leave_the_calls_in_step() -> Outcome {
    let (server, pane) = by_socket()?;
    for hook in [
        command(["has-session", "-t", "=missing"]),
        command(["list-sessions"]),
        command(["source-file", "-"]),
        command(["source-file", "/dev/null"]),
        command(["load-buffer", "-"]),
    ] {
        server.hooks().set("after-set-option", hook)?;
        for round in 0..5 {
            pane.options().set("@round", round.to_string())?;
            assert_eq!(pane.format("#{@round}")?, round.to_string());
        }
    }
    Ok(())
}

#[test]
fn a_fault_in_the_config_is_still_kept_for_the_first_session() -> Outcome {
    skip_if_far!("it needs paths of a given length");
    let dir = tempfile::tempdir()?;
    let config = dir.path().join("tmux.conf");
    fs::write(&config, "set-option -g no-such-option 1\n")?;
    let server = TestServer::with(builder().transport(Transport::Socket).config(config))?;
    let waits_for_a_client = is_since(&server, "3.4")?;
    skip_unless!(!waits_for_a_client, "this tmux shows it only once attached");
    for _ in 0..5 {
        assert!(server.sessions()?.is_empty());
    }
    let pane = server.new_session("first")?.pane;
    assert_contains(fails!(pane.send_text("x"), PaneBusy), "no-such-option");
    Ok(())
}

#[test]
fn short_text_arrives_exactly_and_in_one_pane() -> Outcome {
    let (server, pane) = by_socket()?;
    server.options().set("extended-keys", true)?;
    let beside = Recorder::new(&server, &pane.split(Direction::Right)?)?;
    let recorder = Recorder::after(&server, &pane, r"printf '\033[>4;2m\033[?1h\033='")?;
    let mut texts: Vec<String> = (' '..='~').chain(['\r']).map(String::from).collect();
    texts.extend(["Enter", "-R", "a;", "0x41", "#{pid}", "%1", "$HOME", "a\\;"].map(String::from));
    for synchronized in [false, true] {
        let options = pane.window()?.options();
        options.set("synchronize-panes", synchronized)?;
        warm_up(&pane)?;
        texts.iter().try_for_each(|text| pane.send_text(text))?;
    }
    assert_eq!(Text::from(recorder.received()?), texts.concat().repeat(2));
    assert_eq!(beside.received()?, b"");
    Ok(())
}

#[test]
fn any_word_is_the_same_in_a_script() -> Outcome {
    let (_server, pane) = by_socket()?;
    let word = r#"([-a1 "'\\$%#~;{}=@:/.\n\té]|%if|%0|\$HOME){1,5}"#;
    seeded(300).run(&word, |word| {
        pane.options().set("@word", &word)?;
        prop_assert_eq!(pane.options().get::<String>("@word")?, Some(word));
        Ok(())
    })?;
    Ok(())
}

#[test]
fn nothing_outlives_the_last_handle() -> Outcome {
    skip_if_far!("it counts or kills this machine's processes");
    skip_unless!(IS_LINUX, "it counts threads in /proc");
    in_own_process(|| {
        let owner = TestServer::with(Server::builder().transport(Transport::Process))?;
        let id = owner.new_session(NewSession::new())?.pane.id();
        let before = resources();
        let pane = reach(&owner)
            .transport(Transport::Socket)
            .build()?
            .pane(id)?;

        // An idle server lets go by itself.
        warm_up(&pane)?;
        eventually!(resources() == before);

        warm_up(&pane)?;
        drop(pane);
        // A thread is listed for a moment after it has been joined.
        eventually!(resources() == before);
        Ok(())
    })
}
