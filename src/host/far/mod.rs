//! A host that is reached through a [`Launcher`].
//!
//! Everything is done there by a [`Script`] for a [`Shell`], with POSIX tools. The shells share a
//! [`Link`], which is made afresh when it has been lost. No script is ever sent twice.

mod files;
mod launcher;
mod link;
mod pipe;
mod process;
mod script;
mod shell;
mod socket;
mod stage;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, TryLockError};

use bstr::ByteSlice;

use super::{Fault, Output};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::operation::Limits;
use crate::base::pace::Pace;
use crate::base::text::digits;
pub(super) use files::Folder;
pub use launcher::Launcher;
use link::Link;
pub(super) use pipe::Relay;
pub(super) use process::Undertaker;
pub(super) use script::Script;
use shell::Shell;
pub(super) use socket::Misplaced;
pub(super) use stage::{Attendant, Report};

/// Prints the [`Facts`], each followed by a NUL.
const FACTS: &str = r#"
base=$(cd -P "${TMUX_TMPDIR:-/tmp}" 2>/dev/null || cd -P /tmp; pwd)
machine=; read -r machine </etc/machine-id
procfs=; [ ! -r /proc/self/stat ] || procfs=yes
for fact in "$(id -u)" "$(uname -s -m)" "$(uname -n)" "$machine" "$procfs" \
    "$(pwd)" "$PATH" "${TMPDIR:-/tmp}" "$base"
do printf '%s\000' "$fact"; done"#;

#[derive(Debug)]
pub(super) struct Far {
    launcher: Launcher,
    limits: Limits,
    pub facts: Facts,
    link: Mutex<Arc<Link>>,
    /// The tmux binary, once it has been found.
    program: OnceLock<PathBuf>,
    /// The mark that each program was found to hold.
    marks: Mutex<BTreeMap<PathBuf, usize>>,
    /// The daemon's socket, with the links on the way to its folder followed.
    pub resolved_socket: OnceLock<PathBuf>,
}

/// What is learned of the machine when it is first reached.
#[derive(Debug)]
pub(super) struct Facts {
    pub user: u32,
    pub is_linux: bool,
    /// Whether it has Linux's `/proc`.
    pub has_procfs: bool,
    /// The kind of processor, such as `x86_64`.
    pub architecture: String,
    /// Whether it has this machine's name, and so may be this machine.
    pub is_namesake: bool,
    /// Tells it from any other machine, or other way to one.
    pub identity: Arc<[u8]>,
    /// Where the launcher starts a program.
    pub dir: PathBuf,
    pub path: OsString,
    pub temp: PathBuf,
    /// The folder that holds tmux's own `tmux-<uid>`.
    pub socket_base: PathBuf,
}

impl Facts {
    fn parse(printed: &[u8], launcher: &Launcher) -> Option<Self> {
        let facts: Vec<&[u8]> = printed.split_str("\0").collect();
        let [
            user,
            system,
            name,
            machine,
            procfs,
            dir,
            path,
            temp,
            base,
            _,
        ] = facts[..]
        else {
            return None;
        };
        let (system, architecture) = system.split_once_str(" ").unwrap_or((system, b""));
        let absolute =
            |path| Some(PathBuf::from(OsStr::from_bytes(path))).filter(|it| it.is_absolute());
        Some(Self {
            user: digits(user)?,
            is_linux: system == b"Linux",
            has_procfs: system == b"Linux" && !procfs.is_empty(),
            architecture: architecture.to_str_lossy().into(),
            is_namesake: name == rustix::system::uname().nodename().to_bytes(),
            identity: [&launcher.spelling(), name, b"\0", machine, b"\0"]
                .concat()
                .into(),
            dir: absolute(dir).unwrap_or_else(|| "/".into()),
            path: OsStr::from_bytes(path).into(),
            temp: absolute(temp).unwrap_or_else(|| "/tmp".into()),
            socket_base: absolute(base)?,
        })
    }
}

impl Far {
    pub fn connect(launcher: Launcher, limits: Limits) -> Result<Self> {
        launcher.check()?;
        let deadline = limits.step();
        let link = Link::connect(&launcher, deadline)?;
        let facts = Facts::parse(&link.ask(&Script::new(FACTS), deadline)?, &launcher);
        let no_tools = "its shell could not run `id` and `uname`";
        Ok(Self {
            facts: facts.ok_or_else(|| Error::unreachable(launcher.name(), no_tools, true))?,
            launcher,
            limits,
            link: Mutex::new(Arc::new(link)),
            program: OnceLock::new(),
            marks: Mutex::default(),
            resolved_socket: OnceLock::new(),
        })
    }

    pub fn deadline(&self) -> Deadline<'_> {
        self.limits.step()
    }

    /// The connection, which is made again if it has been lost.
    fn link(&self, deadline: Deadline) -> Result<Arc<Link>> {
        let mut pace = Pace::new(deadline);
        let mut link = loop {
            match self.link.try_lock() {
                Ok(link) => break link,
                Err(TryLockError::Poisoned(poisoned)) => break poisoned.into_inner(),
                Err(TryLockError::WouldBlock) if pace.pause() => {}
                Err(TryLockError::WouldBlock) => {
                    let reason = "another thread was still trying to connect";
                    let error = Error::unreachable(self.launcher.name(), reason, true);
                    return Err(deadline.unless_cancelled(error));
                }
            }
        };
        if !link.is_up() {
            *link = Arc::new(Link::connect(&self.launcher, deadline)?);
        }
        Ok(link.clone())
    }

    /// A shell for the caller alone, and the connection that it is on.
    fn shell(&self, deadline: Deadline) -> Result<(Shell, Arc<Link>), Fault> {
        let link = self.link(deadline)?;
        match link.take(deadline) {
            Ok(shell) => Ok((shell, link)),
            Err(_) if deadline.is_cancelled() => Err(Fault::Timeout),
            Err(error) => {
                // If the connection is at fault, the next call must not use it.
                link.confirm()?;
                Err(if deadline.passed() {
                    Fault::Timeout
                } else {
                    error.into()
                })
            }
        }
    }

    fn run_script(
        &self,
        script: &Script,
        limit: usize,
        deadline: Deadline,
    ) -> Result<Output, Fault> {
        let (mut shell, link) = self.shell(deadline)?;
        match shell.run(script, limit, deadline) {
            Ok(output) => {
                link.put(shell);
                Ok(output)
            }
            Err(Fault::Overflow) => Err(Fault::Overflow),
            Err(fault) if deadline.is_cancelled() => Err(fault),
            Err(fault) => Err(link.confirm().map_or_else(Fault::Other, |()| fault)),
        }
    }

    /// As [`Host::run`](super::Host::run).
    pub fn run(
        &self,
        command: &Command,
        input: &[u8],
        limit: usize,
        deadline: Deadline,
    ) -> Result<Output, Fault> {
        /// From here a shell's status means that the program was killed.
        const SIGNALLED: i32 = 129;
        let script = Script::running(command);
        let script = match input {
            [] => script,
            input => script.input(input),
        };
        let output = self.run_script(&script, limit, deadline)?;
        if output.status >= SIGNALLED && output.stdout.is_empty() {
            return Err(Fault::Lost);
        }
        Ok(output)
    }

    /// Runs one of our own scripts. `action` says in an error what could not be done.
    fn attempt(&self, action: &str, script: &Script) -> Result<Output> {
        self.attempt_by(action, script, self.deadline())
    }

    /// The same, by a deadline of the caller's.
    pub fn attempt_by(&self, action: &str, script: &Script, deadline: Deadline) -> Result<Output> {
        let output = self.run_script(script, usize::MAX, deadline);
        output.map_err(|fault| deadline.unless_cancelled(explain(action, fault)))
    }

    /// As [`Host::require_tool`](super::Host::require_tool).
    pub fn require_tool(&self, tool: &str) -> Result<()> {
        let deadline = self.deadline();
        let failed = |fault| explain("look for a tool", fault);
        let (mut shell, link) = self.shell(deadline).map_err(failed)?;
        shell.require_tools(&[tool], deadline).map_err(failed)?;
        link.put(shell);
        Ok(())
    }

    /// As [`attempt`](Self::attempt), for a script that must succeed. Returns what it prints.
    fn require(&self, action: &str, script: &Script) -> Result<Vec<u8>> {
        succeeded(action, self.attempt(action, script)?)
    }

    /// Whether `script` succeeds, or `None` if it could not be run.
    fn test(&self, script: &Script) -> Option<bool> {
        Some(self.attempt("ask", script).ok()?.status == 0)
    }
}

fn explain(action: &str, fault: Fault) -> Error {
    match fault {
        Fault::Other(error) => error,
        _ => Error::io(action, io::ErrorKind::TimedOut),
    }
}

/// The stdout of a script that has succeeded, or else its complaint as an error.
fn succeeded(action: &str, output: Output) -> Result<Vec<u8>> {
    if output.status == 0 {
        return Ok(output.stdout);
    }
    let said = output.stderr.trim_ascii().to_str_lossy();
    // The second is how dash and BusyBox say the first, when they cannot create a file.
    let kind = if said.contains("No such file") || said.contains("nonexistent") {
        io::ErrorKind::NotFound
    } else if said.contains("Permission denied") {
        io::ErrorKind::PermissionDenied
    } else {
        io::ErrorKind::Other
    };
    Err(Error::unsent(action, io::Error::new(kind, said)))
}
