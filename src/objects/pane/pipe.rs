//! Copying a pane's output to a file or a command.

use std::ffi::OsStr;
use std::path::Path;

use super::Pane;
use crate::base::error::{Error, Result};
use crate::command::format::variable;
use crate::command::{Failure, Obstacle, escape, refuse_if};
use crate::objects::quirks;

impl Pane {
    /// Appends everything that the pane prints from now on to a file.
    ///
    /// # Errors
    /// As [`pipe_to_command`](Self::pipe_to_command), and [`Io`](Error::Io) if the file cannot be written.
    pub fn pipe_to_file(&self, path: impl AsRef<Path>) -> Result<()> {
        let host = self.daemon.host();
        let path = host.absolute("path", path.as_ref())?;
        let line = format!("exec cat >>{}", escape::shell(&path)?);
        // The shell's complaint would go nowhere.
        host.require_appendable(&path)?;
        self.pipe_to_command(line)
    }

    /// Feeds everything that the pane prints from now on to a `/bin/sh` command. Formats are not expanded.
    ///
    /// The daemon buffers without limit for a command that does not read; [`watch`](Self::watch) is bounded.
    ///
    /// # Errors
    /// The [usual errors](Error), [`PaneDead`](Error::PaneDead), and [`PaneBusy`](Error::PaneBusy) if
    /// its one pipe is taken.
    #[doc(alias = "pipe-pane")]
    pub fn pipe_to_command(&self, command: impl AsRef<OsStr>) -> Result<()> {
        if command.as_ref().is_empty() {
            return Err(Error::invalid("command", "it is empty"));
        }
        self.open_pipe("-O", command.as_ref())
            .map_err(Failure::into_error)
    }

    /// Starts `command` on the pane's pipe. `ways` are `pipe-pane`'s flags for its direction.
    pub(crate) fn open_pipe(&self, ways: &str, command: &OsStr) -> Result<(), Failure> {
        let taken = refuse_if(variable("pane_pipe"), || {
            self.busy("its output already goes to a pipe or a watch; `stop_pipe` closes that")
        });
        self.daemon
            .call()
            .guard(quirks::refuse_dead(self))
            .guard(taken.on(self.target()).marked(Obstacle::Piped))
            .then(
                self.command("pipe-pane")
                    .arg(ways)
                    .operand(escape::timeless(command)?),
            )
            .try_run()
    }

    /// Closes the pane's pipe, whoever opened it. It does nothing if there is none.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`PaneDead`](Error::PaneDead).
    pub fn stop_pipe(&self) -> Result<()> {
        self.daemon
            .call()
            .guard(quirks::refuse_dead(self))
            .then(self.command("pipe-pane"))
            .run()
    }
}
