//! Having the daemon run shell commands and configuration files, and reading its logs.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use super::Server;
use crate::base::error::Result;
use crate::base::release::Since;
use crate::base::text::{self, Text};
use crate::command::{Command, Failure, Obstacle, escape};

impl Server {
    /// Runs the tmux commands in a file. The path is never read as a pattern.
    ///
    /// # Errors
    /// The [usual errors](crate::Error). If the file does not parse, nothing in it runs; if a line fails,
    /// the others still do. Both are [`Tmux`](crate::Error::Tmux) or the line's own error.
    #[doc(alias = "source-file")]
    pub fn source_file(&self, path: impl AsRef<Path>) -> Result<()> {
        let host = self.tmux.host();
        let path = host.absolute("path", path.as_ref())?;
        host.require_file("read", &path)?;
        let pattern = escape::pattern(path.as_os_str().as_bytes());
        self.tmux
            .call()
            .then(Command::new("source-file").operand(OsStr::from_bytes(&pattern)))
            .run()
    }

    /// Runs `then` if the shell command `condition` succeeds, and `otherwise` if it does not.
    /// Returns what that printed. Formats in the condition are not expanded.
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and that of the command that ran.
    #[doc(alias = "if-shell")]
    pub fn if_shell(
        &self,
        condition: impl AsRef<OsStr>,
        then: Command,
        otherwise: Option<Command>,
    ) -> Result<Text> {
        let branches = [Some(then), otherwise]
            .into_iter()
            .flatten()
            .map(|command| escape::script([&command]));
        let command = Command::new("if-shell")
            .operand(escape::literal(condition))
            .args(branches.collect::<Result<Vec<_>>>()?);
        self.tmux.call().then(command).output().map(Text::from)
    }

    /// The daemon's message log, newest first.
    ///
    /// # Errors
    /// The [usual errors](crate::Error). Before 3.6, [`Unsupported`](crate::Error::Unsupported) unless a client is
    /// attached.
    #[doc(alias = "show-messages")]
    pub fn messages(&self) -> Result<Vec<Text>> {
        match self
            .tmux
            .call()
            .then(Command::new("show-messages"))
            .try_output()
        {
            Ok(output) => Ok(text::lines(&output).map(Text::from).collect()),
            Err(Failure::Blocked(Obstacle::NoClient, _)) => {
                Err(self.info()?.version.lacks(Since::MESSAGES_ALONE))
            }
            Err(failure) => Err(failure.into_error()),
        }
    }

    /// What has been entered at the command prompt, oldest first.
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and [`Unsupported`](crate::Error::Unsupported) before 3.3.
    #[doc(alias = "show-prompt-history")]
    pub fn prompt_history(&self) -> Result<Vec<Text>> {
        let output = self.since(
            Since::PROMPT_HISTORY,
            Command::new("show-prompt-history").args(["-T", "command"]),
        )?;
        Ok(text::lines(&output)
            .filter_map(|line| Some(line.split_once_str(": ")?.1.into()))
            .collect())
    }

    /// Forgets what has been entered at every kind of prompt.
    ///
    /// # Errors
    /// As [`prompt_history`](Self::prompt_history).
    #[doc(alias = "clear-prompt-history")]
    pub fn clear_prompt_history(&self) -> Result<()> {
        self.since(Since::PROMPT_HISTORY, Command::new("clear-prompt-history"))
            .map(drop)
    }

    /// Runs a command that only some releases have.
    pub(super) fn since(&self, since: Since, command: Command) -> Result<Vec<u8>> {
        let daemon = self.daemon()?;
        daemon.require(since)?;
        daemon.call().then(command).output()
    }
}
