//! Sending commands that the caller has written.

use super::Server;
use crate::base::error::Result;
use crate::base::text::Text;
use crate::command::Command;

impl Server {
    /// Runs one raw command and returns what it printed.
    ///
    /// Raw commands have no guards: no fence, no version check, no
    /// [`protect_caller`](ServerBuilder::protect_caller). `new-session` and `start-server` start a
    /// daemon, as they do at a shell.
    ///
    /// # Errors
    /// The [usual errors](crate::Error). Any refusal by tmux is one.
    pub fn cmd(&self, command: Command) -> Result<Text> {
        self.tmux.one(&command, None).map(Text::from)
    }

    /// Runs raw commands in order, in one invocation, until one fails. Returns all their output.
    ///
    /// It is not a transaction: what ran before a failure stays done. If a command does not parse,
    /// none in its invocation runs. `run-shell`, `source-file`, `load-buffer`, `save-buffer`,
    /// `show-buffer` and `kill-server` each take an invocation of their own.
    ///
    /// # Errors
    /// As [`cmd`](Self::cmd). [`Error::failed_command`](crate::Error::failed_command) tells which command failed.
    pub fn group(&self, commands: impl IntoIterator<Item = Command>) -> Result<Text> {
        self.tmux.group(&Vec::from_iter(commands)).map(Text::from)
    }

    /// Runs independent raw commands in order and returns one outcome for each.
    ///
    /// They share one invocation however many fail, with the same exceptions as in a
    /// [`group`](Self::group). If tmux does not answer, each command of that invocation gets the error.
    #[must_use]
    pub fn batch(&self, commands: impl IntoIterator<Item = Command>) -> Vec<Result<Text>> {
        self.tmux.batch(&Vec::from_iter(commands))
    }
}
