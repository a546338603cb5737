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

/// The system's own Python, where it has one, and not a version manager's script.
fn python() -> PathBuf {
    let own = Path::new("/usr/bin/python3");
    find_program(own).unwrap_or_else(|| "python3".into())
}
