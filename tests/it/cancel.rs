//! Ending calls and waits from another thread. No wait here would end by itself.

use std::io::Read;
use std::thread;
use std::time::Duration;

use crate::fixture::*;

const FOR_EVER: Duration = Duration::MAX;

/// Cancels `wait` once it has had time to begin, and checks that it ends for that reason.
fn is_cancelled<T: std::fmt::Debug>(
    server: &Server,
    wait: impl FnOnce(&Server) -> Result<T>,
) -> Outcome {
    let cancel = Cancel::new();
    let server = server.with_timeout(FOR_EVER).with_cancel(&cancel);
    thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(SHORT);
            cancel.cancel();
        });
        fails!(wait(&server), Cancelled);
    });
    Ok(())
}

#[test]
fn every_wait_on_a_pane_ends() -> Outcome {
    let server = TestServer::new()?;
    let token = server
        .new_session(NewSession::new().argv(["cat"]))?
        .pane
        .token()?;
    let waits: [fn(Pane) -> Result<()>; 10] = [
        |pane| pane.wait_for_text("never", FOR_EVER).map(drop),
        |pane| pane.wait_until(|_| false, FOR_EVER).map(drop),
        |pane| pane.wait_for_quiet(FOR_EVER, FOR_EVER).map(drop),
        |pane| pane.wait_for_exit(FOR_EVER).map(drop),
        |pane| pane.wait_for_shell(FOR_EVER),
        |pane| pane.send_line_with_pause("", FOR_EVER),
        |pane| pane.watch()?.recv_timeout(FOR_EVER).map(drop),
        |pane| pane.watch()?.plain_lines().recv_timeout(FOR_EVER).map(drop),
        |pane| {
            pane.watch_format("x", FOR_EVER)?
                .try_for_each(|value| value.map(drop))
        },
        |pane| {
            pane.session()?
                .events()?
                .try_for_each(|event| event.map(drop))
        },
    ];
    for wait in waits {
        is_cancelled(&server, |server| wait(server.resume(&token)?))?;
    }
    Ok(())
}

#[test]
fn a_call_to_a_stopped_daemon_ends() -> Outcome {
    let (server, _) = session()?;
    let daemon = server.info()?.pid;
    signal(daemon, Sig::STOP)?;
    is_cancelled(&server, Server::panes)?;
    signal(daemon, Sig::CONT)?;
    assert_eq!(server.panes()?.len(), 1);
    Ok(())
}

#[test]
fn a_cancelled_wait_on_a_channel_swallows_no_signal() -> Outcome {
    let (server, _) = session()?;
    is_cancelled(&server, |server| server.channel("c").wait(FOR_EVER))?;
    fails!(server.channel("c").wait(Duration::ZERO), WaitTimedOut);
    server.channel("c").signal()?;
    server.channel("c").wait(LONG)?;
    assert_no_scratch_variables(&server)
}

#[test]
fn a_cancelled_handle_sends_nothing_and_others_go_on() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane)?;
    let (first, second) = (Cancel::new(), Cancel::new());
    let pane = made.pane.with_cancel(&first).with_cancel(&second);
    assert_eq!(pane, made.pane);
    pane.send_text("before")?;
    first.cancel();
    fails!(pane.send_text("after"), Cancelled);
    fails!(pane.kill(), Cancelled);
    assert_eq!(recorder.received()?, b"before");
    Ok(())
}

#[test]
fn cancelling_one_watch_leaves_another_of_the_same_pane() -> Outcome {
    let (_server, made) = session()?;
    let program = NewWindow::new().argv(["echo", "hi"]).held().drain_on_exit();
    let pane = made.session.new_window(program)?.pane;
    let cancel = Cancel::new();
    let mut cancelled = pane.with_cancel(&cancel).watch()?;
    let mut other = pane.watch()?;
    cancel.cancel();
    pane.release()?;
    let mut output = String::new();
    other.read_to_string(&mut output)?;
    assert_eq!(output, "hi\r\n");
    fails!(cancelled.try_recv(), Cancelled);
    Ok(())
}

#[test]
fn another_timeout_reaches_handles_and_leaves_the_first_server_alone() -> Outcome {
    let (server, made) = session()?;
    let brief = Duration::from_millis(1500);
    let pane = server.with_timeout(brief).pane(made.pane.id())?;
    let daemon = server.info()?.pid;
    signal(daemon, Sig::STOP)?;
    let timed_out = pane.capture();
    signal(daemon, Sig::CONT)?;
    assert!(matches!(timed_out, Err(Error::Timeout { after, .. }) if after == brief));
    assert!(server.run_shell("sleep 1.6")?.success());
    Ok(())
}
