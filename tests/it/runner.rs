//! Deadlines, caps and the tmux binary.

use std::time::Duration;

use rustix::process::Signal;

use crate::fixture::*;

#[test]
fn a_deadline_holds_against_a_stopped_daemon() -> Outcome {
    let (server, made) = session()?;
    let (hasty, pid) = (reach(&server).timeout(SHORT).build()?, server.info()?.pid);
    signal(pid, Signal::STOP)?;
    fails!(hasty.sessions(), Timeout);
    fails!(hasty.buffers().set("big", vec![b'x'; 4 << 20]), Timeout);
    assert!(!hasty.is_alive().unwrap_err().is_retryable());
    fails!(made.pane.wait_for_text("never", Duration::ZERO), Timeout);

    // Once the socket's backlog is full, even connecting would block.
    let impatient = reach(&server)
        .transport(Transport::Socket)
        .timeout(Duration::from_millis(1))
        .build()?;
    (0..300).for_each(|_| drop(fails!(impatient.sessions(), Timeout)));
    fails!(hasty.sessions(), Timeout);
    signal(pid, Signal::CONT)?;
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

#[test]
fn a_missing_or_old_tmux_is_named() -> Outcome {
    let owner = TestServer::new()?;
    let with = |binary: &std::path::Path| {
        Server::builder()
            .socket_path(owner.dir().join("other"))
            .binary(binary)
            .build()
    };
    for missing in ["no-such-tmux", "/no/such/tmux"] {
        assert!(fails!(with(missing.as_ref())?.sessions(), Io).contains("install tmux"));
    }
    let old = script(
        &owner.dir().join("old"),
        "[ \"$1\" = -V ] && exec echo tmux 3.1c; echo 'usage: tmux [-2CluvV]' >&2; exit 1",
    )?;
    for result in [with(&old)?.start(), with(&old)?.sessions().map(drop)] {
        let message = fails!(result, Unsupported);
        assert!(
            message.contains("3.2a") && message.contains("3.1c"),
            "{message}"
        );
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
    let kill = format!("kill $(cat {}); sleep 5", quote(&pid_file));
    fails!(through.cmd(command(["run-shell", &kill])), Protocol);
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_is_left_behind_in_any_locale_or_inside_another_tmux() -> Outcome {
    if !is_child() {
        let (outer, _) = session()?;
        let mut test = child("runner::nothing_is_left_behind_in_any_locale_or_inside_another_tmux");
        let inside = format!("{},{},0", outer.socket_path().display(), outer.info()?.pid);
        passes(
            test.env("LC_ALL", "C")
                .env("LANG", "C")
                .env("TMUX", inside)
                .env("TMUX_PANE", "%0"),
        )?;
        assert_eq!(outer.panes()?.len(), 1);
        return Ok(());
    }
    let (environment, before) = (std::env::vars_os().collect::<Vec<_>>(), resources());
    {
        let (server, _) = session()?;
        let latest = server.new_session("naïve 日本")?;
        assert_eq!(latest.session.info()?.name, "naïve 日本");
        // The other server's `%0` must not become the default target here.
        assert_eq!(
            server.cmd(command(["display-message", "-p", "#{pane_id}"]))?,
            format!("{}\n", latest.pane)
        );
        fails!(
            reach(&server)
                .timeout(SHORT)
                .build()?
                .cmd(command(["wait-for", "never"])),
            Timeout
        );
        fails!(reach(&server).output_limit(1).build()?.panes(), TooLarge);
        latest.pane.run("true")?;
        drop((latest.pane.watch()?, latest.session.events()?));
    }
    eventually!(resources() == before);
    assert_eq!(std::env::vars_os().collect::<Vec<_>>(), environment);
    Ok(())
}

#[test]
fn running_out_of_descriptors_is_retryable() -> Outcome {
    if !is_child() {
        return passes(&mut child(
            "runner::running_out_of_descriptors_is_retryable",
        ));
    }
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let (server, limit) = (TestServer::new()?, getrlimit(Resource::Nofile));
    setrlimit(
        Resource::Nofile,
        Rlimit {
            current: Some(0),
            ..limit
        },
    )?;
    let starved = server.sessions();
    setrlimit(Resource::Nofile, limit)?;
    assert!(starved.unwrap_err().is_retryable());
    assert!(server.sessions()?.is_empty());
    Ok(())
}

#[test]
fn private_text_stays_out_of_messages() -> Outcome {
    let (server, made) = session()?;
    let gone = made.session.new_window("gone")?;
    gone.window.kill()?;
    let hasty = reach(&server).timeout(SHORT).build()?;
    let mut said = vec![
        format!("{:?}", gone.pane.send_text("hunter2")),
        format!(
            "{:?}",
            made.session.new_window(
                NewWindow::new()
                    .at(Position::Index(0))
                    .env("KEY", "hunter2")
            )
        ),
        format!(
            "{:?}",
            made.pane
                .split(Split::new(Direction::Up).env("KEY", "hunter2\0"))
        ),
        format!(
            "{:?}",
            server.cmd(command(["send-keys", "-t", "%99", "-l", "hunter2"]))
        ),
        format!(
            "{:?} {:?}",
            NewSession::new().env("KEY", "hunter2"),
            Run::new("hunter2")
        ),
        format!("{:?}", command(["if-shell", "true", "send-keys hunter2"])),
    ];
    made.pane.send_bytes(b"hunter3")?;
    if let Ok(log) = server.messages() {
        assert!(log.iter().all(|line| !line.contains("hunter3")));
    }
    server.environment().set("KEY", "hunter2")?;
    server
        .hooks()
        .set("after-show-environment", command(["run-shell", "exit 1"]))?;
    said.push(fails!(server.environment().all(), Tmux));
    signal(server.info()?.pid, Signal::STOP)?;
    said.push(fails!(hasty.buffers().set("name", "hunter2"), Timeout));
    said.push(fails!(hasty.environment().set("KEY", "hunter2"), Timeout));
    said.push(fails!(
        hasty.new_session(NewSession::new().env("KEY", "hunter2")),
        Timeout
    ));
    assert!(
        said.iter().all(|message| !message.contains("hunter2")),
        "{said:#?}"
    );
    Ok(())
}
