//! A process that cleans up after a test server if this process is killed.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use super::child::Reaped;
use super::far::Undertaker;
use super::{Host, Scratch};
use crate::base::error::{Error, Result};

/// Reads the daemon's pid, and then waits for its stdin to close, as it does when this process
/// dies. `$0` is tmux, `$1` the socket and `$2` the folder.
const SCRIPT: &str =
    r#"read -r pid; read -r _; kill -CONT "$pid"; "$0" -N -S "$1" kill-server; rm -rf "$2""#;

/// Ends a daemon and removes its folder if this process dies.
#[derive(Debug)]
pub(crate) struct Watchdog(Kind);

#[derive(Debug)]
enum Kind {
    Near {
        /// First, so that it is killed before its stdin closes.
        _process: Reaped,
        stdin: PipeWriter,
        /// While this is open a write cannot raise `SIGPIPE`, even if the watchdog has been killed.
        _reader: PipeReader,
    },
    Far(Undertaker),
}

impl Host {
    pub fn watchdog(&self, tmux: &Path, socket: &Path, dir: &Scratch) -> Result<Watchdog> {
        if let Some(far) = &self.far {
            return Ok(Watchdog(Kind::Far(far.undertaker(
                tmux,
                socket,
                dir.path(),
            )?)));
        }
        let failed = |error| Error::unsent("start the test server's watchdog", error);
        let (reader, stdin) = io::pipe().map_err(failed)?;
        let process = Command::new("/bin/sh")
            .args(["-c", SCRIPT])
            .args([tmux, socket, dir.path()])
            // In a process group of its own, it outlives a kill of the test's whole group.
            .process_group(0)
            .stdin(reader.try_clone().map_err(failed)?)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map_err(failed)?;
        Ok(Watchdog(Kind::Near {
            _process: Reaped(process),
            stdin,
            _reader: reader,
        }))
    }
}

impl Watchdog {
    /// Names the daemon, which may have to be woken before it can be told to end.
    pub fn brief(&mut self, daemon: u32) -> Result<()> {
        match &mut self.0 {
            Kind::Near { stdin, .. } => writeln!(stdin, "{daemon}")
                .map_err(|error| Error::io("brief the test server's watchdog", error)),
            Kind::Far(undertaker) => undertaker.brief(daemon),
        }
    }
}
