//! Talking with the program in a pane.

mod questions;
mod reading;
mod repl;
mod secrets;
mod submit;

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::fixture::*;

/// A server whose calls wait for as long as the tests do, since a program may be slow to start.
fn patient() -> Outcome<TestServer> {
    Ok(TestServer::with(Server::builder().timeout(LONG))?)
}

/// The same pane, through a handle that does not wait long for a program that never reads.
fn impatient(pane: &Pane) -> Outcome<Pane> {
    let server = reach(&pane.server()).timeout(Duration::from_secs(5));
    Ok(server.build()?.pane(pane.id())?)
}

/// A pane that runs `script`, once that has printed `ready`.
fn running(server: &TestServer, script: &str) -> Outcome<Pane> {
    let pane = server.new_session(NewSession::new().shell(script))?.pane;
    pane.wait_for_text("ready", LONG)?;
    Ok(pane)
}

#[test]
fn a_remote_machine_needs_no_perl() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let server = patient()?;
    script(&server.dir().join("perl"), "exit 127")?;
    let path = format!("PATH={}:{}", server.dir().display(), std::env::var("PATH")?);
    let remote = reach(&server).launcher(Launcher::exec(["env", &path]));
    let asks = "stty -echo; echo ready; read pin; stty -icanon; printf '> '; read name";
    let pane = running(
        &server,
        &format!("{asks}; echo \"$name has $pin.\"; exec cat"),
    )?;
    let pane = remote.timeout(LONG).build()?.pane(pane.id())?;

    pane.send_secret("1234")?;
    pane.wait_for_text("> ", LONG)?;
    pane.submit("Ann")?;
    pane.wait_for_text("Ann has 1234.", LONG)?;
    Ok(())
}

/// The system's own Python, where it has one, and not a version manager's script.
fn python() -> PathBuf {
    let own = Path::new("/usr/bin/python3");
    find_program(own).unwrap_or_else(|| "python3".into())
}
