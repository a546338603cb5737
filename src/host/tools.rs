//! The programs, other than tmux and `/bin/sh`, that are run on tmux's machine.
//!
//! One that is missing must give an error that names it. Its silence would pass for an answer.

use std::process::Command;
use std::{env, io};

use super::paths::can_run;
use super::{Fault, Host, Output};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};

/// Every program that some script needs. `docs/systems.md` says what each is for.
pub(super) const TOOLS: [&str; 16] = [
    "cat", "dd", "grep", "head", "id", "ls", "mkdir", "mkfifo", "ps", "readlink", "rm", "sleep",
    "stty", "tr", "uname", "wc",
];

/// A shell command that copies stdin to stdout, each piece as it comes.
///
/// `cat` will not do. BusyBox's and uutils' have the kernel do the copying, which holds a FIFO's
/// lock while it waits for input. The FIFO's reader then hangs, and not even `SIGKILL` ends it.
pub(crate) const COPY: &str = "dd bs=65536 2>/dev/null";

/// Where the system's own tools are, whatever `PATH` a daemon was started with.
pub(crate) const SYSTEM_PATH: &str = "/usr/bin:/bin";

/// How the action of an error about a tool ends.
const PLACE: &str = "on tmux's machine";

/// The most that a tool may print.
const OUTPUT_LIMIT: usize = 64 << 20;

/// The tools that a shell script runs.
pub(super) fn used_in(script: &str) -> Vec<&'static str> {
    let words = || script.split(|letter: char| letter.is_whitespace() || ";|&()".contains(letter));
    let is_used = |tool: &&str| words().any(|word| word == *tool);
    TOOLS.into_iter().filter(is_used).collect()
}

/// The error for a tool that could not be run.
pub(super) fn unusable(tool: &str, cause: impl Into<io::Error>) -> Error {
    Error::io(format!("run `{tool}` {PLACE}"), cause)
}

pub(crate) fn missing(tool: &str) -> Error {
    let reason = match tool {
        "sleep" => "none that takes fractions was found on PATH",
        _ => "it was not found on PATH",
    };
    unusable(tool, io::Error::new(io::ErrorKind::NotFound, reason))
}

/// Whether `error` says that a tool could not be run.
pub(crate) fn is_unusable(error: &Error) -> bool {
    matches!(error, Error::Io { action, .. } if action.ends_with(PLACE))
}

impl Host {
    /// Runs a tool in the C locale. It is an error only if that does not start, or does not finish.
    pub(super) fn run_tool(&self, mut command: Command, deadline: Deadline) -> Result<Output> {
        /// With these a shell says that it could not start a program.
        const NOT_STARTED: [i32; 2] = [126, 127];
        let tool = command.get_program().to_string_lossy().into_owned();
        command.env("LC_ALL", "C");
        let cause = match self.run(command, &[], OUTPUT_LIMIT, deadline) {
            Ok(output) if NOT_STARTED.contains(&output.status) => {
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

    /// Refuses to go on without a tool that a program of tmux's will need. Nobody would hear that
    /// one complain.
    pub fn require_tool(&self, tool: &str) -> Result<()> {
        if let Some(far) = &self.far {
            return far.require_tool(tool);
        }
        let path = env::var_os("PATH").unwrap_or_default();
        let mut dirs = env::split_paths(SYSTEM_PATH).chain(env::split_paths(&path));
        let is_there = dirs.any(|dir| can_run(&dir.join(tool)));
        is_there.then_some(()).ok_or_else(|| missing(tool))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_is_used_only_where_its_name_is_a_whole_word() {
        let script = r#"n=$(wc -c <"$1/head"); { rm "$ps" && cat;} | tk_sleep"#;
        assert_eq!(used_in(script), ["cat", "rm", "wc"]);
    }

    #[test]
    fn the_manual_names_every_tool() {
        let manual = include_str!("../../docs/systems.md");
        for tool in TOOLS {
            assert!(manual.contains(&format!("`{tool}`")), "{tool}");
        }
    }
}
