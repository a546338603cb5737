//! Watches that open and close while panes flood and sessions come and go.

use super::take_the_machine;
use crate::fixture::*;

/// Reads a watch to its end. A flooding pane is expected to outrun its reader.
fn drain(output: &mut PaneWatch) -> Outcome {
    loop {
        match output.recv_timeout(LONG) {
            Ok(Some(_)) | Err(Error::Gap { .. }) => {}
            Ok(None) => return Ok(()),
            Err(error) => return Err(error.into()),
        }
    }
}

/// Opens and closes both kinds of watch on flooding panes, while sessions come and go.
fn cycle_watches(cycles: usize) -> Outcome {
    let _machine = take_the_machine();
    let (server, _) = session()?;
    let pid = server.info()?.pid;
    let stranger = reach(&server).build()?;
    // Before 3.8, this kills a daemon that has a control client.
    let churn = || {
        let new = stranger
            .new_session(NewSession::new().argv(["cat", "-"]))
            .unwrap();
        let second = new
            .session
            .new_window(NewWindow::new().argv(["cat", "-"]))
            .unwrap()
            .link
            .to_string();
        stranger
            .group([
                command(["select-window", "-t", &second]),
                command(["kill-session", "-t", &second]),
            ])
            .unwrap();
    };
    while_churning(churn, || -> Outcome {
        for cycle in 0..cycles {
            let flood = server.new_session(NewSession::new().argv(["yes", "flood"]))?;
            let mut output = flood.pane.watch_with(WatchOptions::new().buffer(1 << 16))?;
            let mut events = flood.session.events()?;
            assert!(matches!(
                output.recv_timeout(LONG),
                Ok(Some(_)) | Err(Error::Gap { .. })
            ));
            match cycle % 5 {
                0 => flood.session.kill()?,
                1 => flood.window.kill()?,
                2 => flood.pane.kill()?,
                _ => {
                    drop((output, events));
                    if cycle % 5 == 4 {
                        crate::watch::kill_a_watcher(&server)?;
                        eventually!(server.pane("%0".parse()?)?.format("#{pane_pipe}")? == "0");
                    }
                    flood.session.kill()?;
                    continue;
                }
            }
            drain(&mut output)?;
            while events.recv_timeout(LONG)?.is_some() {}
        }
        Ok(())
    })?;
    assert_eq!(server.info()?.pid, pid);
    Ok(())
}

#[test]
fn watches_never_kill_the_daemon() -> Outcome {
    cycle_watches(some_of(20))
}

#[test]
#[ignore = "takes minutes"]
fn a_thousand_watches_never_kill_the_daemon() -> Outcome {
    cycle_watches(1000)
}
