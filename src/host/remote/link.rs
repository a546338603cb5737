//! The way to a remote machine, and the processes on this side that make it up.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use super::launcher::{Launcher, Purpose};
use super::ssh::SshSetup;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::fork::Owner;
use crate::base::lock::{lock, lock_by, try_lock};
use crate::base::operation::Limits;
use crate::base::shell_word::shell_word;
use crate::host::scratch::fresh_path;
use crate::host::script::Script;
use crate::host::shell::Shell;
use crate::host::{Fault, Host, Scratch, Watchdog, child, watchdog};

/// Ends the watchdog's process group, which every process of the launcher is in, and removes the
/// link's folder.
const END_LINK: &str = r#"kill -s TERM 0; kill -s CONT 0; rm -rf "$tk_1""#;

/// How many shells share one of ssh's connections, beside the one that holds it. sshd allows ten
/// sessions unless it is told otherwise, and is a moment late in counting one that has ended.
const SEATS: usize = 8;
/// How many shells are kept for later calls. A thread that is in `run` uses two.
const MOST_IDLE: usize = 64;
/// How long the machine has to show that it is there, once a step has run out of time.
const LAST_CALL: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Link {
    launcher: Launcher,
    idle: Mutex<Vec<Shell>>,
    /// The shell of the process that holds the connection. It only shows that this is alive, and is
    /// `None` once the link has been given up.
    first: Mutex<Option<Shell>>,
    /// ssh's connections, of which `first` holds the first.
    connections: Mutex<Vec<Connection>>,
    setup: SshSetup,
    /// The socket here that leads to the daemon's, or `None` if none does.
    pub forward: OnceLock<Option<PathBuf>>,
    watchdog: Watchdog,
    /// It holds ssh's sockets.
    dir: Scratch,
    /// A child that has inherited the link finds it down, and makes its own.
    owner: Owner,
}

/// One login, which several `ssh` share.
#[derive(Debug)]
struct Connection {
    control: PathBuf,
    /// Each shell on it has a copy.
    seat: Arc<()>,
    holder: Option<Shell>,
}

/// A shell that nobody else uses. It goes back to its link on drop, unless it has failed.
#[derive(Debug)]
pub(super) struct Loan {
    link: Arc<Link>,
    shell: Option<Shell>,
    limits: Limits,
}

impl Link {
    pub fn connect(launcher: &Launcher, deadline: Deadline) -> Result<Self> {
        let dir = Host::local(deadline.limits().detached()).scratch_for_socket()?;
        let watchdog = Watchdog::arm(watchdog::local_shell()?, END_LINK, &[dir.path()], deadline)?;
        let link = Self {
            launcher: launcher.clone(),
            idle: Mutex::default(),
            first: Mutex::default(),
            connections: Mutex::default(),
            setup: match launcher.is_ssh() {
                true => SshSetup::prepare(dir.path(), deadline),
                false => SshSetup::default(),
            },
            forward: OnceLock::new(),
            watchdog,
            dir,
            owner: Owner::default(),
        };
        *lock(&link.first) = Some(link.open(Purpose::First, &link.control(), deadline)?);
        lock(&link.connections).push(Connection {
            control: link.control(),
            seat: Arc::default(),
            holder: None,
        });
        Ok(link)
    }

    fn control(&self) -> PathBuf {
        self.dir.path().join("control")
    }

    fn group(&self) -> i32 {
        self.watchdog.pid().cast_signed()
    }

    fn open(&self, purpose: Purpose, control: &Path, deadline: Deadline) -> Result<Shell> {
        let mut command = self.launcher.shell(purpose, control, &self.setup);
        command.process_group(self.group());
        Shell::open(command, self.launcher.name(), deadline)
    }

    /// Opens a shell on a connection that has room, or else on a new one.
    fn open_further(&self, deadline: Deadline) -> Result<Shell, Fault> {
        let mut connections = lock_by(&self.connections, deadline).ok_or(Fault::Timeout)?;
        connections.retain(|it| it.holder.as_ref().is_none_or(Shell::is_quiet));
        let has_room = |it: &&Connection| Arc::strong_count(&it.seat) <= SEATS;
        let found = (connections.iter()).find(|it| has_room(it) || !self.launcher.is_ssh());
        let (control, seat) = match found {
            Some(found) => (found.control.clone(), found.seat.clone()),
            None => {
                let (control, seat) = (fresh_path(self.dir.path(), "control"), Arc::default());
                connections.push(Connection {
                    holder: Some(self.open(Purpose::First, &control, deadline)?),
                    control: control.clone(),
                    seat: Arc::clone(&seat),
                });
                (control, seat)
            }
        };
        drop(connections);
        let mut shell = self.open(Purpose::Further, &control, deadline)?;
        shell.seat = Some(seat);
        Ok(shell)
    }

    /// The command that starts a shell on the caller's terminal. It shares no connection, since the
    /// `ssh` that holds one would have to read the terminal, and is not in front on it.
    pub fn on_terminal(&self) -> Command {
        (self.launcher).shell(Purpose::Terminal, Path::new("none"), &self.setup)
    }

    /// The same with `args` for that shell. It needs nothing of this link, which it may outlast.
    pub fn on_any_terminal<'a>(&self, args: impl Iterator<Item = &'a OsStr>) -> Command {
        let setup = self.setup.without_files();
        let mut command = (self.launcher).shell(Purpose::Terminal, Path::new("none"), &setup);
        for arg in args {
            match self.launcher.is_ssh() {
                true => command.arg(OsStr::from_bytes(&shell_word(arg.as_bytes()))),
                false => command.arg(arg),
            };
        }
        command
    }

    pub fn is_up(&self) -> bool {
        let is_quiet =
            |first: MutexGuard<Option<Shell>>| first.as_ref().is_some_and(Shell::is_quiet);
        // Whoever is using it will find out.
        self.owner.is_this_process() && try_lock(&self.first).is_none_or(is_quiet)
    }

    /// Refuses a connection that has been cut or has gone silent, and gives it up.
    ///
    /// Others share the connection, and silence counts against it only after a fair time. So a call
    /// that is cancelled or has little time left does not ask, and a later cancel is not heeded.
    pub fn confirm(&self, limits: &Limits) -> Result<()> {
        let tidying = limits.tidying();
        let deadline = tidying.aftermath().at_most(LAST_CALL);
        let first = (!limits.is_cancelled() && self.owner.is_this_process())
            .then(|| lock_by(&self.first, deadline));
        let Some(mut first) = first.flatten() else {
            return Ok(());
        };
        let failed = |reason| Error::unreachable(self.launcher.name(), reason, false);
        let error = match first.as_mut() {
            None => failed("the connection was lost"),
            Some(_) if deadline.remaining() < LAST_CALL / 2 => return Ok(()),
            Some(shell) => match shell.change(&Script::new(":"), deadline) {
                Ok(_) => return Ok(()),
                Err(Fault::Other(error)) => error,
                Err(_) => failed("the connection has gone silent"),
            },
        };
        *first = None;
        self.watchdog.fire();
        Err(error)
    }

    /// The `fault` of a step, unless the connection turns out to be its cause.
    fn blame(&self, fault: Fault, deadline: Deadline) -> Fault {
        let confirmed = self.confirm(deadline.limits());
        confirmed.map_or_else(Fault::Other, |()| fault)
    }

    pub fn has_an_idle_shell(&self) -> bool {
        self.is_up() && !lock(&self.idle).is_empty()
    }

    /// Takes a shell that is idle, or else opens another.
    pub fn take(&self, deadline: Deadline) -> Result<Shell, Fault> {
        let idle = lock(&self.idle).pop().filter(Shell::is_quiet);
        match idle.map_or_else(|| self.open_further(deadline), Ok) {
            Err(_) if deadline.passed() => Err(self.blame(Fault::Timeout, deadline)),
            shell => shell.map_err(|fault| self.blame(fault, deadline)),
        }
    }

    pub fn lend(self: Arc<Self>, deadline: Deadline) -> Result<Loan, Fault> {
        Ok(Loan {
            shell: Some(self.take(deadline)?),
            link: self,
            limits: deadline.limits().clone(),
        })
    }

    /// Has ssh listen here for the remote `socket`. It finds out only on use whether sshd allows
    /// that.
    pub fn listen_for(&self, socket: &Path, deadline: Deadline) -> Result<Option<PathBuf>, Fault> {
        // ssh reads `:`, `%`, `$` and more in the path.
        let is_plain = |letter: char| letter.is_alphanumeric() || "/._-+, @=".contains(letter);
        let plain = socket.to_str().filter(|path| path.chars().all(is_plain));
        let Some(socket) = plain.filter(|_| self.launcher.is_ssh()) else {
            return Ok(None);
        };
        let here = self.dir.path().join("socket");
        let ends = format!("{}:{socket}", here.display());
        let mut ssh = Command::new("ssh");
        // This only talks to the first `ssh`, so it needs no config and no real destination.
        ssh.args(["-F", "/dev/null", "-O", "forward", "-S"])
            .arg(self.control())
            .args(["-L", &ends, "-N", "unused"])
            .process_group(self.group())
            .stdin(Stdio::null());
        let output = child::run(ssh, &[], usize::MAX, deadline)?;
        Ok((output.status == 0).then_some(here))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if !self.owner.is_this_process() {
            return;
        }
        let limits = self.dir.host.limits();
        if self.is_up() {
            let deadline = limits.step_of(LAST_CALL);
            for shell in &mut *lock(&self.idle) {
                shell.flush(deadline);
            }
        }
        self.watchdog.fire();
        self.watchdog.wait(limits.step_of(LAST_CALL));
    }
}

impl Loan {
    /// Does `work` with the shell, which is given up if that fails.
    pub fn with<T>(
        &mut self,
        deadline: Deadline,
        work: impl FnOnce(&mut Shell) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        // A shell that has been asked nothing is still of use.
        if deadline.passed() {
            return Err(Fault::Timeout);
        }
        let done = self.shell.as_mut().ok_or(Fault::Lost).and_then(work);
        self.shell.take_if(|_| done.is_err());
        done.map_err(|fault| self.link.blame(fault, deadline))
    }

    /// Starts a script whose answer nobody needs. That takes no time, so none need be left.
    pub fn post(&mut self, script: &Script) {
        let deadline = self.limits.aftermath();
        (self.shell).take_if(|shell| shell.post(script, deadline).is_err());
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let mut idle = lock(&self.link.idle);
        if idle.len() < MOST_IDLE {
            return idle.extend(self.shell.take());
        }
        drop(idle);
        if let Some(shell) = &mut self.shell {
            shell.flush(self.limits.tidying().step_of(LAST_CALL));
        }
    }
}
