//! `wait-for` channels.

use std::thread;
use std::time::Duration;

use crate::fixture::*;

/// Runs `wait` on another thread, and `then` once tmux has it as a waiter on the channel `c`.
///
/// This goes by the message log, which before 3.6 can be read only while a client is attached.
fn while_waiting<T: Send>(
    server: &Server,
    wait: impl FnOnce() -> T + Send,
    then: impl FnOnce() -> Outcome,
) -> Outcome<T> {
    let waits = || -> Result<usize> {
        let log = server.messages()?;
        Ok(log
            .iter()
            .filter(|line| line.contains("wait-for c"))
            .count())
    };
    let before = waits()?;
    thread::scope(|scope| {
        let waiter = scope.spawn(wait);
        eventually!(waits()? > before);
        then()?;
        Ok(waiter.join().unwrap())
    })
}

#[test]
fn a_signal_is_kept_for_one_wait_however_often_it_is_sent() -> Outcome {
    let server = TestServer::new()?;
    let channel = server.channel("-odd #{name};");
    for signals in 1..=3 {
        for _ in 0..signals {
            channel.signal()?;
        }
        channel.wait(LONG)?;
        // A wait that timed out must not swallow the next round's signal.
        fails!(channel.wait(SHORT), WaitTimedOut);
    }
    assert_no_scratch_variables(&server)
}

#[test]
fn waits_that_time_out_together_leave_no_signal_behind() -> Outcome {
    let server = TestServer::new()?;
    let channel = server.channel("-odd #{name};");
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| fails!(channel.wait(SHORT), WaitTimedOut));
        }
    });
    fails!(channel.wait(SHORT), WaitTimedOut);
    assert_no_scratch_variables(&server)
}

#[test]
fn a_wait_of_no_time_finds_a_signal_that_is_there_and_only_that() -> Outcome {
    let server = TestServer::new()?;
    let channel = server.channel("-odd #{name};");
    for timeout in [0, 0, 1, 30].map(Duration::from_millis) {
        fails!(channel.wait(timeout), WaitTimedOut);
        channel.signal()?;
        channel.wait(timeout)?;
    }
    // The timers of the waits that found a signal run out meanwhile, and must not signal.
    fails!(channel.wait(SHORT), WaitTimedOut);
    assert_no_scratch_variables(&server)
}

#[test]
fn a_dozen_waits_that_time_out_in_turn_neither_make_nor_swallow_a_signal() -> Outcome {
    let server = TestServer::new()?;
    let channel = &server.channel("c");
    thread::scope(|scope| {
        for n in 0..12 {
            let timeout = Duration::from_millis(200 + 10 * n);
            scope.spawn(move || fails!(channel.wait(timeout), WaitTimedOut));
        }
    });
    fails!(channel.wait(Duration::ZERO), WaitTimedOut);
    channel.signal()?;
    channel.wait(Duration::ZERO)?;
    assert_no_scratch_variables(&server)
}

#[test]
fn a_wait_on_a_stopped_daemon_does_not_take_the_servers_timeout() -> Outcome {
    let owner = TestServer::new()?;
    let server = reach(&owner).timeout(LONG).build()?;
    signal(server.info()?.pid, Sig::STOP)?;
    match server.channel("c").wait(Duration::ZERO) {
        Err(Error::Timeout { after, .. }) => assert!(after < LONG, "{after:?}"),
        other => panic!("expected Timeout, got {other:?}"),
    }
    Ok(())
}

#[test]
fn signals_and_waits_work_with_tmuxs_own() -> Outcome {
    let (server, made) = session()?;
    let _person = server.attach(&made.session)?;
    let channel = server.channel("c");

    let raw_wait = || server.cmd(command(["wait-for", "c"]));
    while_waiting(&server, raw_wait, || Ok(channel.signal()?))??;
    // That waiter used the signal up.
    fails!(channel.wait(SHORT), WaitTimedOut);

    let raw_signal = || Ok(server.cmd(command(["wait-for", "-S", "c"])).map(drop)?);
    while_waiting(&server, || channel.wait(LONG), raw_signal)??;
    Ok(())
}

#[test]
fn a_wait_that_times_out_does_not_wake_another() -> Outcome {
    let (server, made) = session()?;
    let _person = server.attach(&made.session)?;
    let channel = server.channel("c");
    let longer = || channel.wait(SHORT * 10);
    let shorter = || {
        fails!(channel.wait(SHORT), WaitTimedOut);
        Ok(())
    };
    fails!(while_waiting(&server, longer, shorter)?, WaitTimedOut);
    Ok(())
}

/// Asserts that a wait fails when `end` ends the daemon under it.
fn is_not_a_signal(end: impl FnOnce(&Server, &Session) -> Outcome) -> Outcome {
    let (server, made) = session()?;
    let _person = server.attach(&made.session)?;
    let wait = || server.channel("c").wait(LONG);
    let waited = while_waiting(&server, wait, || end(&server, &made.session))?;
    fails!(waited, DaemonNotUp);
    Ok(())
}

#[test]
fn a_daemon_that_is_told_to_go_is_not_a_signal() -> Outcome {
    is_not_a_signal(|server, _| Ok(server.kill()?))
}

#[test]
fn a_daemon_that_is_killed_is_not_a_signal() -> Outcome {
    is_not_a_signal(|server, _| signal(server.info()?.pid, Sig::KILL))
}

#[test]
fn a_daemon_that_goes_with_its_last_session_is_not_a_signal() -> Outcome {
    is_not_a_signal(|server, session| {
        server.options().set("exit-empty", true)?;
        Ok(session.kill()?)
    })
}

#[test]
fn a_signal_wakes_a_waiter_while_a_key_has_a_popup_open() -> Outcome {
    let (server, _, person) = attached()?;
    let popup = command(["display-popup", "-E", "echo open; exec cat"]);
    server.bindings("root").bind(Key::F(5), popup)?;
    person.press(Key::F(5))?;
    person.until_shown("open")?;

    let channel = server.channel("ready");
    fails!(channel.wait(Duration::ZERO), WaitTimedOut);
    thread::scope(|scope| -> Outcome {
        let plain = command(["wait-for", "ready"]);
        let marked = [command(["set-option", "-g", "@waits", "1"]), plain];
        let waiter = scope.spawn(|| server.group(marked));
        eventually!(server.format("#{@waits}")? == "1");
        channel.signal()?;
        Ok(waiter.join().unwrap().map(drop)?)
    })?;
    fails!(channel.wait(Duration::ZERO), WaitTimedOut);
    assert_no_scratch_variables(&server)
}
