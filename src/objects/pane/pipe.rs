//! Copying a pane's output to a file or a command.

use std::ffi::OsStr;
use std::path::Path;

use super::Pane;
use crate::base::error::{Error, Result};
use crate::command::format::variable;
use crate::command::{Call, Failure, Obstacle, Operate, escape, refuse_if};
use crate::host::store::Request;
use crate::host::tools::{COPY, SYSTEM_PATH};
use crate::objects::quirks;

/// Why a pane's pipe cannot be had.
pub(super) const TAKEN: &str =
    "its output already goes to a pipe, a watch or a log; `stop_pipe` closes that";

impl Pane {
    /// Appends everything that the pane prints from now on to a file.
    ///
    /// The file has no limit, and stays when the pane goes. Watches and a [`log`](Self::log) can
    /// follow the pane beside it, but a pane has only one such file. A FIFO gets the pipe to
    /// itself.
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
    /// The [usual errors](Error), [`PaneDead`](Error::PaneDead), [`PaneBusy`](Error::PaneBusy) if
    /// the output already goes to a file or a command, and [`Io`](Error::Io) if the file cannot be
    /// written.
    pub fn pipe_to_file(&self, path: impl AsRef<Path>) -> Result<()> {
        self.operate(|pane| {
            let host = pane.daemon.host();
            let path = host.absolute("path", path.as_ref())?;
            let file = escape::shell(&path)?;
            host.require_tool("dd")?;
            // If the shell could not open the file, nobody would see its complaint.
            host.require_appendable(&path)?;
            let alone =
                || pane.pipe_to_command(format!("PATH=$PATH:{SYSTEM_PATH}; exec {COPY} >>{file}"));
            // Its reader could hold up the store for ever.
            if host.is_fifo(&path)? {
                return alone();
            }
            let is_dead = quirks::refuse_dead(pane).on_existing(pane.target());
            pane.call().guard(is_dead).run()?;
            let member = match pane.join_store().map_err(Failure::into_error) {
                // A machine that can have no store can still give the file the pipe to itself.
                Err(error @ (Error::Io { .. } | Error::InvalidInput { .. }))
                    if !error.is_timeout() && !error.is_retryable() =>
                {
                    return alone().map_err(|_| error);
                }
                member => member?,
            };
            let store = member.reader.store();
            let ticket = store.post(Request::Copy(&file))?;
            match store.answer(&ticket, || Ok(()))? {
                Some(contents) if contents.copies_for(&ticket) => Ok(()),
                _ => Err(pane.busy("its output already goes to a file; `stop_pipe` ends that")),
            }
        })
    }

    /// Feeds everything that the pane prints from now on to a `/bin/sh` command. tmux formats in
    /// the command are not expanded.
    ///
    /// The command has the pane's one pipe to itself, so it shuts out watches and logs. If it does
    /// not read its input, the daemon buffers the output without limit.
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
        self.opening_pipe(self.call(), "-O", command)?.run()
    }

    /// Has `call` start `command` on the pane's pipe. `ways` are `pipe-pane`'s flags for its
    /// direction.
    pub(super) fn opening_pipe<'a>(
        &'a self,
        call: Call<'a>,
        ways: &str,
        command: impl AsRef<OsStr>,
    ) -> Result<Call<'a>> {
        let taken = refuse_if(variable("pane_pipe"), || self.busy(TAKEN));
        let open = self
            .command("pipe-pane")
            .arg(ways)
            .operand(escape::timeless(command)?);
        Ok(call
            .guard(quirks::refuse_dead(self))
            .guard(taken.on(self.target()).marked(Obstacle::Piped))
            .then(open))
    }

    /// Closes the pane's pipe, whoever opened it, and so ends its watches and its log too. Nothing
    /// happens if there is none.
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
            .support(self.unnaming_store())
            .run()
    }
}
