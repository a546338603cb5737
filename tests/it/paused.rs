//! A daemon that is paused again and again, as under a CPU quota. From 3.7 tmux then gives up on
//! the format that it was expanding.

use std::thread;
use std::time::{Duration, Instant};

use crate::fixture::*;

const WINDOWS: usize = 41;

/// Calls `check` over and over while the daemon runs for 3 ms at a time, and is paused in between
/// for longer than a format may take.
fn while_pausing(server: &Server, check: impl Fn() -> Outcome) -> Outcome {
    const FOR: Duration = Duration::from_secs(3);
    let daemon = server.info()?.pid;
    let pause = || {
        thread::sleep(Duration::from_millis(3));
        signal(daemon, Sig::STOP).unwrap();
        thread::sleep(Duration::from_millis(110));
        signal(daemon, Sig::CONT).unwrap();
    };
    while_churning(pause, || {
        let start = Instant::now();
        while start.elapsed() < FOR {
            check()?;
        }
        Ok(())
    })
}

/// A server whose one session has many windows, and the last of them.
fn crowded() -> Outcome<(TestServer, Created)> {
    let (server, mut last) = session()?;
    for _ in 1..WINDOWS {
        last = last
            .session
            .new_window(NewWindow::named("w").argv(["cat", "-"]))?;
    }
    Ok((server, last))
}

#[test]
fn the_callers_session_is_never_killed() -> Outcome {
    let (owner, last) = crowded()?;
    let tmux = format!("{},1,0", owner.socket_path().display());
    let caller = CallerIdentity::from_values(Some(tmux.into()), Some(last.pane.to_string().into()));
    // By socket the daemon spends the most of its time in the guard.
    let server = reach(&owner)
        .transport(Transport::Socket)
        .protect_caller(caller.unwrap())
        .build()?;
    let session = server.session(last.session.id())?;
    while_pausing(&owner, || match session.kill() {
        // The second is the refusal of a call whose check of the daemon was cut off.
        Err(Error::Protected { .. } | Error::Protocol { .. }) => Ok(()),
        other => panic!("{other:?}"),
    })?;
    assert_eq!(owner.windows()?.len(), WINDOWS);
    Ok(())
}

#[test]
fn a_query_has_all_its_rows_or_fails() -> Outcome {
    let (owner, _) = crowded()?;
    let server = reach(&owner).transport(Transport::Socket).build()?;
    let everything = PaneInfo::width()
        .one_of(60..=80)
        .and(PaneInfo::dead().eq(false));
    assert_eq!(server.explain(&everything)?.local, []);
    while_pausing(&owner, || {
        match server.query(&everything) {
            Ok(panes) => assert_eq!(panes.len(), WINDOWS),
            failed => drop(fails!(failed, Protocol)),
        }
        Ok(())
    })
}

#[test]
fn a_format_is_whole_or_fails() -> Outcome {
    let (owner, last) = crowded()?;
    let server = reach(&owner).transport(Transport::Socket).build()?;
    let session = server.session(last.session.id())?;
    while_pausing(&owner, || {
        match session.format("#{W:#{P:x}}") {
            Ok(value) => assert_eq!(value, "x".repeat(WINDOWS)),
            Err(error) => assert!(
                matches!(error, Error::InvalidInput { .. } | Error::Protocol { .. }),
                "{error}"
            ),
        }
        Ok(())
    })
}
