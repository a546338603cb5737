//! `wait-for` channels.

use std::thread;

use crate::fixture::*;

/// Runs `wait` on another thread, and `then` once tmux has it as a waiter.
fn while_waiting<T: Send>(
    server: &Server,
    wait: impl FnOnce() -> T + Send,
    then: impl FnOnce() -> Outcome,
) -> Outcome<T> {
    let waits = || {
        server
            .messages()
            .unwrap()
            .iter()
            .filter(|line| line.contains("wait-for c"))
            .count()
    };
    let before = waits();
    thread::scope(|scope| {
        let waiter = scope.spawn(wait);
        eventually!(waits() > before);
        then()?;
        Ok(waiter.join().unwrap())
    })
}

#[test]
fn a_signal_is_kept_for_one_wait_however_often_it_is_sent() -> Outcome {
    let server = TestServer::new()?;
    let channel = server.channel("-odd #{name};");
    for signals in 1..=3 {
        (0..signals).try_for_each(|_| channel.signal())?;
        channel.wait(LONG)?;
        // A wait that timed out must not swallow the next round's signal.
        fails!(channel.wait(SHORT), WaitTimedOut);
    }
    // Nor may two that time out together leave a signal behind.
    for waiters in [2, 1] {
        thread::scope(|scope| {
            (0..waiters)
                .for_each(|_| drop(scope.spawn(|| fails!(channel.wait(SHORT), WaitTimedOut))))
        });
    }
    assert!(
        server
            .environment()
            .all()?
            .keys()
            .all(|name| !name.contains("tmuxkit_"))
    );
    Ok(())
}

#[test]
fn waiters_are_woken_by_signals_alone() -> Outcome {
    let (server, made) = session()?;
    let (channel, _client) = (server.channel("c"), attach(&made.session)?);
    let plain = || server.cmd(command(["wait-for", "c"]));
    while_waiting(&server, plain, || Ok(channel.signal()?))??;
    fails!(channel.wait(SHORT), WaitTimedOut);
    while_waiting(
        &server,
        || channel.wait(LONG),
        || Ok(server.cmd(command(["wait-for", "-S", "c"])).map(drop)?),
    )??;

    let outlasting = || channel.wait(SHORT * 10);
    let timing_out = || {
        Ok(channel
            .wait(SHORT)
            .is_err()
            .then_some(())
            .ok_or("signalled")?)
    };
    fails!(
        while_waiting(&server, outlasting, timing_out)?,
        WaitTimedOut
    );
    Ok(())
}

#[test]
fn a_daemon_that_ends_is_not_a_signal() -> Outcome {
    let endings: [fn(&Server, &Created) -> Outcome; 3] = [
        |server, _| Ok(server.kill()?),
        |server, _| signal(server.info()?.pid, rustix::process::Signal::KILL),
        |server, made| {
            Ok(server
                .options()
                .set("exit-empty", true)
                .and_then(|()| made.session.kill())?)
        },
    ];
    for end in endings {
        let (server, made) = session()?;
        let _client = attach(&made.session)?;
        fails!(
            while_waiting(
                &server,
                || server.channel("c").wait(LONG),
                || end(&server, &made)
            )?,
            DaemonNotUp
        );
    }
    Ok(())
}
