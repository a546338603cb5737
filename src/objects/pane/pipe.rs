//! Copying a pane's output to a file or a command.

use std::ffi::OsStr;
use std::path::Path;

use super::Pane;
use crate::base::error::{Error, Result};
use crate::command::format::variable;
use crate::command::{Failure, Obstacle, Operate, escape, refuse_if};
use crate::host::tools::{COPY, SYSTEM_PATH};
use crate::objects::quirks;

impl Pane {
    /// Appends everything that the pane prints from now on to a file.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let timeout = std::time::Duration::from_secs(30);
    /// let log = server.dir().join("pane.log");
    /// pane.pipe_to_file(&log)?;
    /// pane.send_line("echo hello")?;
    ///
    /// // The file is written in the background.
    /// let is_logged = || std::fs::read_to_string(&log).is_ok_and(|text| text.contains("hello"));
    /// pane.wait_until(|_| is_logged(), timeout)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`pipe_to_command`](Self::pipe_to_command), and [`Io`](Error::Io) if the file cannot be
    /// written.
    pub fn pipe_to_file(&self, path: impl AsRef<Path>) -> Result<()> {
        self.operate(|pane| {
            let host = pane.daemon.host();
            let path = host.absolute("path", path.as_ref())?;
            let line = format!(
                "PATH=$PATH:{SYSTEM_PATH}; exec {COPY} >>{}",
                escape::shell(&path)?
            );
            host.require_tool("dd")?;
            // If the shell could not open the file, nobody would see its complaint.
            host.require_appendable(&path)?;
            pane.pipe_to_command(line)
        })
    }

    /// Feeds everything that the pane prints from now on to a `/bin/sh` command. tmux formats in
    /// the command are not expanded.
    ///
    /// If the command does not read its input, the daemon buffers the output without limit.
    /// [`watch`](Self::watch) has a limit.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.pipe_to_command("cat >/dev/null")?;
    /// assert_eq!(pane.format("#{pane_pipe}")?, "1");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), [`PaneDead`](Error::PaneDead), and [`PaneBusy`](Error::PaneBusy)
    /// if its one pipe is taken.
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
        let open = self
            .command("pipe-pane")
            .arg(ways)
            .operand(escape::timeless(command)?);
        self.call()
            .guard(quirks::refuse_dead(self))
            .guard(taken.on(self.target()).marked(Obstacle::Piped))
            .then(open)
            .try_run()
    }

    /// Closes the pane's pipe, whoever opened it. Nothing happens if there is none.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.pipe_to_file(server.dir().join("pane.log"))?;
    /// pane.stop_pipe()?;
    /// assert_eq!(pane.format("#{pane_pipe}")?, "0");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`PaneDead`](Error::PaneDead).
    pub fn stop_pipe(&self) -> Result<()> {
        self.call()
            .guard(quirks::refuse_dead(self))
            .then(self.command("pipe-pane"))
            .run()
    }
}
