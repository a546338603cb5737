//! Sending commands that the caller has written.

use super::Server;
use crate::base::error::Result;
use crate::base::text::Text;
use crate::command::{Command, Operate};

impl Server {
    /// Runs one raw command and returns what it printed.
    ///
    /// A raw command goes to tmux without the checks that typed methods make. It runs on whichever
    /// daemon is there, even one that has restarted since you read the ids in it. It is not checked
    /// against the daemon's release, and [`protect_caller`](crate::ServerBuilder::protect_caller)
    /// does not stop it. `new-session` and `start-server` start a daemon, as they do at a shell.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use tmuxkit::Command;
    ///
    /// server.new_session("work")?;
    /// let names = server.cmd(Command::new("list-sessions").args(["-F", "#{session_name}"]))?;
    /// assert_eq!(names, "work\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error). Any refusal by tmux is one.
    pub fn cmd(&self, command: Command) -> Result<Text> {
        self.tmux.one(&command, None).map(Text::from)
    }

    /// Runs raw commands in order, in one invocation, until one fails. Returns all their output.
    ///
    /// A group is not a transaction: what ran before a failure stays done. If a command does not
    /// parse, none in its invocation runs. `run-shell`, `source-file`, `load-buffer`,
    /// `save-buffer`, `show-buffer` and `kill-server` each take an invocation of their own.
    ///
    /// The daemon serves nobody else meanwhile, so one invocation holds at most 5,000 commands. On
    /// 3.2a, a command that does not parse may stop a group of over 50 only when its turn is near.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use tmuxkit::Command;
    ///
    /// let output = server.group([
    ///     Command::new("set-option").args(["-s", "@colour", "blue"]),
    ///     Command::new("show-options").args(["-sv", "@colour"]),
    /// ])?;
    /// assert_eq!(output, "blue\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`cmd`](Self::cmd). [`Error::failed_command`](crate::Error::failed_command) tells which
    /// command failed. [`InvalidInput`](crate::Error::InvalidInput) for too many commands, and then
    /// none has run.
    pub fn group(&self, commands: impl IntoIterator<Item = Command>) -> Result<Text> {
        self.operate(|server| server.tmux.group(&Vec::from_iter(commands)).map(Text::from))
    }

    /// Runs independent raw commands in order, and returns one outcome for each.
    ///
    /// Up to 500 commands share one invocation however many of them fail, with the same exceptions
    /// as in a [`group`](Self::group). Other clients are served between invocations. If tmux does
    /// not answer one in time, its commands get the error, and so do the rest, which are not sent.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::Command;
    ///
    /// let outcomes = server.batch([
    ///     Command::new("has-session").args(["-t", "=missing"]),
    ///     Command::new("has-session").args(["-t", "=work"]),
    /// ]);
    /// assert!(outcomes[0].is_err());
    /// assert!(outcomes[1].is_ok());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn batch(&self, commands: impl IntoIterator<Item = Command>) -> Vec<Result<Text>> {
        self.tmux.batch(&Vec::from_iter(commands))
    }
}
