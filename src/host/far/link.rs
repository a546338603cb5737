//! One connection to the far side, and the processes on this side that make it up.

use std::io::{self, PipeWriter};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};
use std::time::Duration;

use super::launcher::{Launcher, Purpose};
use super::script::Script;
use super::shell::Shell;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::operation::Limits;
use crate::host::{Fault, Host, Scratch};

/// Waits for its stdin to close, as it does when this process dies. Then it removes the folder `$0`
/// and ends its own process group, which every process of the launcher is in.
const WARDEN: &str = r#"trap '' TERM; read -r _; kill -s TERM 0; kill -s CONT 0; rm -rf "$0""#;

/// sshd allows ten sessions on a connection, unless it is told otherwise.
const MOST_IDLE: usize = 4;
/// How long the far side has to show that it is there, once a call has run out of time.
const LAST_CALL: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Link {
    launcher: Launcher,
    idle: Mutex<Vec<Shell>>,
    /// The shell of the process that holds the connection. It runs nothing that can block.
    first: Mutex<Shell>,
    /// The socket here that leads to the daemon's, or `None` if none does.
    pub forward: OnceLock<Option<PathBuf>>,
    warden: Warden,
    limits: Limits,
}

#[derive(Debug)]
struct Warden {
    process: Child,
    stdin: Mutex<Option<PipeWriter>>,
    /// It holds ssh's sockets.
    dir: Scratch,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Warden {
    fn start(limits: &Limits) -> Result<Self> {
        let failed = |error| Error::unsent("start the launcher's warden", error);
        let dir = Host::local(limits.clone()).scratch_for_socket()?;
        let (reader, stdin) = io::pipe().map_err(failed)?;
        let process = Command::new("/bin/sh")
            .args(["-c", WARDEN])
            .arg(dir.path())
            .process_group(0)
            .stdin(reader)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map_err(failed)?;
        Ok(Self {
            process,
            stdin: Mutex::new(Some(stdin)),
            dir,
        })
    }

    fn control(&self) -> PathBuf {
        self.dir.path().join("control")
    }

    fn open(&self, launcher: &Launcher, purpose: Purpose, deadline: Deadline) -> Result<Shell> {
        let mut command = launcher.shell(purpose, &self.control());
        command.process_group(self.process.id().cast_signed());
        Shell::open(command, launcher.name(), deadline)
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        lock(&self.stdin).take();
        let _ = self.process.wait();
    }
}

impl Link {
    pub fn connect(launcher: &Launcher, deadline: Deadline) -> Result<Self> {
        let warden = Warden::start(deadline.limits())?;
        Ok(Self {
            limits: deadline.limits().detached(),
            launcher: launcher.clone(),
            idle: Mutex::default(),
            first: Mutex::new(warden.open(launcher, Purpose::First, deadline)?),
            forward: OnceLock::new(),
            warden,
        })
    }

    pub fn is_up(&self) -> bool {
        let is_quiet = match self.first.try_lock() {
            Ok(first) => first.is_quiet(),
            // Whoever is using it will find out.
            Err(TryLockError::WouldBlock) => true,
            Err(TryLockError::Poisoned(_)) => false,
        };
        is_quiet && lock(&self.warden.stdin).is_some()
    }

    /// Runs a `script` that cannot block, in the first shell.
    pub fn ask(&self, script: &Script, deadline: Deadline) -> Result<Vec<u8>> {
        let mut first = lock(&self.first);
        let error = match first.run(script, usize::MAX, deadline) {
            Ok(output) => return Ok(output.stdout),
            Err(Fault::Other(error)) => error,
            Err(_) => {
                let reason = "the connection has gone silent";
                Error::unreachable(self.launcher.name(), reason, false)
            }
        };
        // The warden ends everything that uses the connection.
        lock(&self.warden.stdin).take();
        Err(error)
    }

    /// Refuses a connection that has been cut or has gone silent, and gives it up.
    pub fn confirm(&self) -> Result<()> {
        if lock(&self.warden.stdin).is_none() {
            let reason = "the connection was lost";
            return Err(Error::unreachable(self.launcher.name(), reason, false));
        }
        let nothing = Script::new(":");
        self.ask(&nothing, self.limits.step_of(LAST_CALL)).map(drop)
    }

    /// A shell that nobody else uses until it is [`put`](Self::put) back.
    pub fn take(&self, deadline: Deadline) -> Result<Shell> {
        let idle = lock(&self.idle).pop().filter(Shell::is_quiet);
        let open = || self.warden.open(&self.launcher, Purpose::Further, deadline);
        idle.map_or_else(open, Ok)
    }

    pub fn put(&self, mut shell: Shell) {
        let mut idle = lock(&self.idle);
        if idle.len() < MOST_IDLE {
            return idle.push(shell);
        }
        drop(idle);
        shell.flush(self.limits.step_of(LAST_CALL));
    }

    /// Has ssh listen here for the far `socket`. It finds out only on use whether sshd allows that.
    pub fn listen_for(&self, socket: &Path, deadline: Deadline) -> Result<Option<PathBuf>, Fault> {
        // ssh reads `:`, `%`, `$` and more in the path.
        let is_plain = |letter: char| letter.is_alphanumeric() || "/._-+, @=".contains(letter);
        let plain = socket.to_str().filter(|path| path.chars().all(is_plain));
        let Some(socket) = plain.filter(|_| self.launcher.is_ssh()) else {
            return Ok(None);
        };
        let here = self.warden.dir.path().join("socket");
        let mut ssh = Command::new("ssh");
        // This only talks to the first `ssh`, so it needs no config and no real destination.
        ssh.args(["-F", "/dev/null", "-O", "forward", "-S"])
            .arg(self.warden.control())
            .args([
                "-L",
                &format!("{}:{socket}", here.display()),
                "-N",
                "unused",
            ])
            .process_group(self.warden.process.id().cast_signed())
            .stdin(Stdio::null());
        let output = Host::local(deadline.limits().clone()).run(ssh, &[], usize::MAX, deadline)?;
        Ok((output.status == 0).then_some(here))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if self.is_up() {
            let deadline = self.limits.step_of(LAST_CALL);
            lock(&self.idle)
                .iter_mut()
                .for_each(|shell| shell.flush(deadline));
        }
    }
}
