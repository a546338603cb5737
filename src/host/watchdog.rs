//! The one way to clean up after this process if it is killed.

use std::net::Shutdown;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::script::Script;
use super::shell::Shell;
use super::{Host, Scratch};
use crate::base::deadline::Deadline;
use crate::base::error::Result;
use crate::base::operation::Limits;

const ACTION: &str = "start the process that cleans up after this one";

/// Has a shell run `$1` as it ends, with the other arguments as `$tk_1`, `$tk_2` and `$tk_3`.
const ARM: &str = r#"tk_last=$1 tk_1=${2-} tk_2=${3-} tk_3=${4-} tk_daemon=
trap '' HUP TERM PIPE; trap 'exec >/dev/null 2>&1; eval "$tk_last"' EXIT"#;

/// Ends a test server's daemon, which may have to be woken first, and removes its folder.
const END_SERVER: &str = r#"[ ! "$tk_daemon" ] || kill -s CONT "$tk_daemon"
"$tk_1" -N -S "$tk_2" kill-server; rm -rf "$tk_3""#;

/// A shell that runs a last command when its stdin closes, as that does when this process dies.
///
/// Dropping it kills the process that was started for it here. That calls a local one off, whereas
/// a remote one may take it for the end of its stdin.
#[derive(Debug)]
pub(crate) struct Watchdog {
    shell: Shell,
    limits: Limits,
}

impl Host {
    /// Starts a watchdog that ends the daemon at `socket`, and removes `dir`.
    pub fn watchdog(&self, tmux: &Path, socket: &Path, dir: &Scratch) -> Result<Watchdog> {
        let deadline = self.limits().step();
        let shell = self.own_shell(deadline);
        let shell = shell.map_err(|fault| fault.into_error(ACTION, deadline))?;
        Watchdog::arm(shell, END_SERVER, &[tmux, socket, dir.path()], deadline)
    }
}

/// Starts a local shell. In a process group of its own, it outlives a kill of the caller's group.
pub(super) fn local_shell() -> Result<Shell> {
    let mut sh = Command::new("/bin/sh");
    sh.process_group(0);
    Shell::start(sh, "/bin/sh".into())
}

impl Watchdog {
    /// Gives `shell` its `last` command, and up to three `words` for that, without waiting for it.
    pub(super) fn arm(
        mut shell: Shell,
        last: &str,
        words: &[&Path],
        deadline: Deadline,
    ) -> Result<Self> {
        let script = Script::new(ARM).arg(last).args(words);
        let posted = shell.post(&script, deadline);
        posted.map_err(|fault| fault.into_error(ACTION, deadline))?;
        let limits = deadline.limits().clone();
        Ok(Self { shell, limits })
    }

    pub(super) fn pid(&self) -> u32 {
        self.shell.process.0.id()
    }

    /// Has it run its last command now.
    pub(super) fn fire(&self) {
        let _ = self.shell.stdin.shutdown(Shutdown::Write);
    }

    /// Waits for that command to end.
    pub(super) fn wait(&mut self, deadline: Deadline) {
        let _ = self.shell.process.exit_status(deadline);
    }

    /// Names the daemon. The answer also shows that the shell has its last command.
    pub fn brief(&mut self, daemon: u32) -> Result<()> {
        let deadline = self.limits.step();
        let script = Script::new("tk_daemon=$1").arg(daemon.to_string());
        let told = self.shell.change(&script, deadline).map(drop);
        told.map_err(|fault| fault.into_error(ACTION, deadline))
    }
}
