//! Finding and running a remote machine's programs.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;

use super::Remote;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::host::child::{self, Ran, cannot_run};
use crate::host::script::Script;
use crate::host::shell::Shell;
use crate::host::{Fault, Machine, Output, Programs, Watchdog, watchdog};

/// The script that runs `command`. Unless `input` is empty, it is the command's stdin.
pub(super) fn script_for(command: &Command, input: &[u8]) -> Script {
    match input {
        [] => Script::running(command),
        input => Script::running(command).input(input),
    }
}

pub(super) fn unless_killed(output: Output) -> Ran {
    /// From here a shell's status means that the program was killed.
    const SIGNALLED: i32 = 129;
    if output.status >= SIGNALLED && output.stdout.is_empty() {
        return Err(Fault::Lost);
    }
    Ok(output)
}

impl Programs for Remote {
    fn find_program(&self, binary: &Path, deadline: Deadline) -> Result<PathBuf> {
        if let Some(program) = self.shared.program.get() {
            return Ok(program.clone());
        }
        let script = Script::new(r#"p=$(command -v -- "$1") && [ -x "$p" ] && printf %s "$p""#);
        let found = self.attempt("look for tmux", &script.arg(binary), deadline)?;
        if found.stdout.is_empty() {
            let place = format!("not found through {}", self.shared.launcher.name());
            let missing = io::Error::new(io::ErrorKind::NotFound, place);
            return Err(cannot_run(binary.as_os_str(), missing));
        }
        let program = self.facts().dir.join(OsStr::from_bytes(&found.stdout));
        Ok(self.shared.program.get_or_init(|| program).clone())
    }

    fn require_tool(&self, tool: &str) -> Result<()> {
        let deadline = self.limits.step();
        let found = self.with_shell(deadline, |shell| shell.require_tools(&[tool], deadline));
        found.map_err(|fault| fault.into_error("look for a tool", deadline))
    }

    fn run(&self, command: Command, input: &[u8], limit: usize, deadline: Deadline) -> Ran {
        unless_killed(self.run_script(&script_for(&command, input), limit, deadline)?)
    }

    fn run_on_terminal(&self, command: Command) -> Ran {
        /// The status with which `ssh` reports a failure of its own.
        const SSH_FAILED: i32 = 255;
        // The program takes as long as it likes, and its complaints must still be read after that.
        let folder = self.under(self.limits.detached()).scratch_for_socket()?;
        let at = folder.path().display();
        let redirect = format!("exec 2>{at}/said; unset TMUX TMUX_PANE");
        folder.write("run", Script::running(&command).within(&redirect, ""))?;

        let (launcher, link) = (&self.shared.launcher, self.link(self.limits.step())?);
        let mut command = link.on_terminal();
        command.arg(folder.path().join("run"));
        let output = child::run_on_terminal(command, &self.limits, |pid| {
            let end_it = format!("kill {pid}");
            Watchdog::arm(watchdog::local_shell()?, &end_it, &[], self.limits.step())
        })?;
        match folder.read("said") {
            Ok(stderr) if output.status != SSH_FAILED => Ok(Output { stderr, ..output }),
            _ => {
                let reason = output.stderr.trim_ascii().to_str_lossy();
                Err(Error::unreachable(launcher.name(), reason, false).into())
            }
        }
    }

    fn for_a_terminal(&self, command: Command) -> Result<Command> {
        let words = [command.get_program()]
            .into_iter()
            .chain(command.get_args());
        let script = ["-c", r#"unset TMUX TMUX_PANE; exec "$0" "$@""#].map(OsStr::new);
        let deadline = self.limits.step();
        let link = self.link(deadline);
        let link = link.map_err(|fault| fault.into_error("reach tmux's machine", deadline))?;
        Ok(link.on_any_terminal(script.into_iter().chain(words)))
    }

    fn has_an_idle_shell(&self) -> bool {
        self.last_link().has_an_idle_shell()
    }

    fn own_shell(&self, deadline: Deadline) -> Result<Shell, Fault> {
        self.link(deadline)?.take(deadline)
    }
}
