//! Running programs on tmux's machine.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, io};

use super::child::Ran;
use super::shell::Shell;
use super::tools::unusable;
use super::{Fault, Output};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};

/// The most that a tool may print.
const OUTPUT_LIMIT: usize = 64 << 20;

/// Runs a tmux client together with some other step on its machine, which saves a process or a
/// round trip.
pub(crate) trait Runner {
    /// As [`Programs::run`].
    fn run(&self, client: Command, input: &[u8], limit: usize, deadline: Deadline) -> Ran;
}

impl fmt::Debug for dyn Runner + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Runner")
    }
}

/// Makes a call to tmux through the [`Runner`] that it is given.
pub(crate) type Joined<'a> = &'a mut dyn FnMut(&dyn Runner) -> Result<()>;

pub(crate) trait Programs {
    /// Finds `binary` on the `PATH` that the caller has there. A client may be given another
    /// `PATH`, and must not be looked for on that one.
    fn find_program(&self, binary: &Path, deadline: Deadline) -> Result<PathBuf>;

    /// Refuses to go on without a tool that a program of tmux's will need. Nobody would hear that
    /// one complain.
    fn require_tool(&self, tool: &str) -> Result<()>;

    /// Runs `command`, and collects at most `limit` bytes from it. Unless `input` is empty, it
    /// replaces the command's stdin.
    fn run(&self, command: Command, input: &[u8], limit: usize, deadline: Deadline) -> Ran;

    /// Runs `command` on this process's terminal, for as long as it takes.
    fn run_on_terminal(&self, command: Command) -> Ran;

    /// What this process can start in order to run `command` on a terminal of its own choice.
    fn for_a_terminal(&self, command: Command) -> Result<Command> {
        Ok(command)
    }

    /// Whether it tells how a program has ended. A process that ignores `SIGCHLD` never learns
    /// that of its children.
    fn reports_status(&self, _deadline: Deadline) -> Result<bool, Fault> {
        Ok(true)
    }

    /// Whether a program can be started in a shell that is open already.
    fn has_an_idle_shell(&self) -> bool {
        false
    }

    /// A shell that nobody else uses, and whose stdin closes when this process dies.
    fn own_shell(&self, deadline: Deadline) -> Result<Shell, Fault>;

    /// Runs a tool in the C locale. It is an error only if that does not start, or does not finish.
    fn run_tool(&self, mut command: Command, deadline: Deadline) -> Result<Output> {
        let tool = command.get_program().to_string_lossy().into_owned();
        command.env("LC_ALL", "C");
        let cause = match self.run(command, &[], OUTPUT_LIMIT, deadline) {
            Ok(output) if output.was_not_started() => {
                io::Error::other(String::from_utf8_lossy(output.stderr.trim_ascii()))
            }
            Ok(output) => return Ok(output),
            Err(Fault::Other(Error::Io { cause, .. })) => io::Error::new(cause.kind(), cause),
            Err(Fault::Other(error)) => return Err(error),
            Err(Fault::Timeout) => io::ErrorKind::TimedOut.into(),
            Err(Fault::Overflow) => io::Error::other("it printed over 64 MiB"),
            Err(Fault::Lost | Fault::Absent) => io::Error::other("it was killed"),
        };
        Err(deadline.unless_cancelled(unusable(&tool, cause)))
    }
}
