//! The example `live_view`, run as a user would.

use std::io::Read;
use std::process::{self, Stdio};
use std::thread;

use crate::examples::program;
use crate::fixture::*;

/// What follows the drawing of a screen that shows `before`.
fn after_the_screen(shown: &[u8]) -> Outcome<String> {
    let shown = String::from_utf8(shown.into())?;
    let (drawing, rest) = shown.split_once("<").ok_or(shown.clone())?;
    assert_eq!(drawing.matches("before").count(), 1, "{drawing:?}");
    Ok(rest.replace('\r', ""))
}

/// Starts the example, and returns once it is following the pane.
fn start_viewer(args: &[String]) -> Outcome<process::Child> {
    let viewer = program("live_view");
    let mut command = process::Command::new(viewer.get_program());
    for (name, value) in viewer.get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let mut child = command.args(args).stdout(Stdio::piped()).spawn()?;
    // It has its watch before it draws anything.
    child
        .stdout
        .as_mut()
        .ok_or("no stdout")?
        .read_exact(&mut [0])?;
    Ok(child)
}

#[test]
fn views_here_and_through_ssh_show_all_beside_a_log_though_another_is_killed() -> Outcome {
    skip_from_release!("3.8", "a log goes when its program ends");
    skip_if_far!("the example is given a socket of this machine");
    skip_unless_installed!(SSHD);
    let (server, sshd) = (TestServer::new()?, Sshd::start("")?);
    let play = "stty -echo; echo before; read go; printf '<'; seq 0 19999";
    let options = NewSession::new().shell(play).logged().drain_on_exit();
    let pane = server.new_session(options)?.pane;
    pane.wait_for_text("before", LONG)?;
    let here = vec![
        server.socket_path().display().to_string(),
        pane.id().to_string(),
    ];
    let ssh = [
        "-F".into(),
        sshd.config().display().to_string(),
        LOOPBACK.into(),
    ];
    let through_ssh = [&here[..], &ssh].concat();

    let mut killed = start_viewer(&here)?;
    let viewers = [start_viewer(&here)?, start_viewer(&through_ssh)?];
    killed.kill()?;
    killed.wait()?;
    pane.send_line("")?;
    let finish = |viewer: process::Child| thread::spawn(|| viewer.wait_with_output());
    for viewer in viewers.map(finish) {
        let ended = assert_cmd::assert::Assert::new(viewer.join().unwrap()?).success();
        assert!(after_the_screen(&ended.get_output().stdout)? == numbers(0..20_000));
    }
    let mut logged = Vec::new();
    pane.log()?.watch_from(0)?.read_to_end(&mut logged)?;
    assert!(after_the_screen(&logged)? == numbers(0..20_000));

    let late = program("live_view").args(&through_ssh).assert().code(1);
    assert_contains(&late.get_output().stderr, "has ended");
    Ok(())
}

#[test]
fn it_says_how_it_is_used() {
    let refused = program("live_view").assert().code(2);
    assert_contains(&refused.get_output().stderr, "usage: live_view");
}
