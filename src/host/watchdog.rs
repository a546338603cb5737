//! A process that cleans up after a test server if this process is killed.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use super::child::Reaped;
use super::{Host, Scratch};
use crate::base::error::{Error, Result};

/// Reads the daemon's pid, and then waits for its stdin to close, as it does when this process
/// dies. `$0` is tmux, `$1` the socket and `$2` the folder.
const SCRIPT: &str =
    r#"read -r pid; read -r _; kill -CONT "$pid"; "$0" -N -S "$1" kill-server; rm -rf "$2""#;

/// Ends a daemon and removes its folder if this process dies. Dropping it calls that off.
#[derive(Debug)]
pub(crate) struct Watchdog(Reaped);

impl Host {
    pub fn watchdog(&self, tmux: &Path, socket: &Path, dir: &Scratch) -> Result<Watchdog> {
        Command::new("/bin/sh")
            .args(["-c", SCRIPT])
            .args([tmux, socket, dir.path()])
            // In a process group of its own, it outlives a kill of the test's whole group.
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map(|child| Watchdog(Reaped(child)))
            .map_err(|error| Error::unsent("start the test server's watchdog", error))
    }
}

impl Watchdog {
    /// Names the daemon, which may have to be woken before it can be told to end.
    pub fn brief(&mut self, daemon: u32) -> Result<()> {
        let Some(stdin) = &mut self.0.0.stdin else {
            return Ok(());
        };
        writeln!(stdin, "{daemon}")
            .map_err(|error| Error::io("brief the test server's watchdog", error))
    }
}
