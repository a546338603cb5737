//! Finding and running this machine's programs.

use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use rustix::fs::Access;

use super::Local;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::host::Programs;
use crate::host::child::{self, Ran, Reaped, cannot_run};
use crate::host::shell::Shell;
use crate::host::tools::{self, SYSTEM_PATH};
use crate::host::{Fault, watchdog};

impl Programs for Local {
    fn find_program(&self, binary: &Path, _: Deadline) -> Result<PathBuf> {
        let missing = || io::Error::new(io::ErrorKind::NotFound, "not found on PATH");
        let found = on_path(binary).ok_or_else(missing).and_then(path::absolute);
        found.map_err(|error| cannot_run(binary.as_os_str(), error))
    }

    fn require_tool(&self, tool: &str) -> Result<()> {
        let is_there = env::split_paths(SYSTEM_PATH).any(|dir| can_run(&dir.join(tool)))
            || on_path(tool.as_ref()).is_some();
        is_there.then_some(()).ok_or_else(|| tools::missing(tool))
    }

    fn run(&self, command: Command, input: &[u8], limit: usize, deadline: Deadline) -> Ran {
        child::run(command, input, limit, deadline)
    }

    fn run_on_terminal(&self, command: Command) -> Ran {
        child::run_on_terminal(command, &self.limits, |_| Ok(()))
    }

    fn reports_status(&self, deadline: Deadline) -> Result<bool, Fault> {
        let mut sh = Command::new("/bin/sh");
        let spawned = sh.args(["-c", ":"]).stdin(Stdio::null()).spawn();
        let mut child = Reaped(spawned.map_err(|error| Error::unsent("run /bin/sh", error))?);
        Ok(child.exit_status(deadline)?.is_some())
    }

    fn own_shell(&self, _: Deadline) -> Result<Shell, Fault> {
        Ok(watchdog::local_shell()?)
    }
}

/// The file that `name` stands for on this process's `PATH`. An absolute one stands for itself.
pub(super) fn on_path(name: &Path) -> Option<PathBuf> {
    if name.is_absolute() {
        return Some(name.into());
    }
    let dirs = env::var_os("PATH").unwrap_or_default();
    let mut files = env::split_paths(&dirs).map(|dir| dir.join(name));
    files.find(|file| can_run(file))
}

fn can_run(file: &Path) -> bool {
    rustix::fs::access(file, Access::EXEC_OK).is_ok() && file.is_file()
}
