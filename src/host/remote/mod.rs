//! A host that is reached through a [`Launcher`].
//!
//! Everything is done there by a [`Script`] for a [`Shell`], with POSIX tools. The shells share a
//! [`Link`], which is made afresh when it has been lost. No script is ever sent twice.

mod chain;
mod files;
mod launcher;
mod link;
mod process;
mod procfs;
mod programs;
mod socket;
mod ssh;
mod stage;
mod store;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use bstr::ByteSlice;

use super::child::Ran;
use super::script::Script;
use super::shell::Shell;
use super::{Fault, Host, HostId, Machine, Output};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::lock::{lock, lock_by};
use crate::base::operation::Limits;
use crate::base::text::digits;
pub use launcher::Launcher;
use link::{Link, Loan};

/// Prints the [`Facts`], each followed by a NUL.
const FACTS: &str = r#"
base=$(cd -P "${TMUX_TMPDIR:-/tmp}" 2>/dev/null || cd -P /tmp; pwd)
machine=; read -r machine </etc/machine-id
dir=$(cd "$(pwd)" || cd "${HOME:-/}" || cd /; pwd)
procfs=; [ ! -r /proc/self/stat ] || procfs=yes
for fact in "$(id -u)" "$(uname -s -m)" "$(uname -n)" "$machine" "$procfs" \
    "$dir" "$PATH" "${TMPDIR:-/tmp}" "$base"
do printf '%s\000' "$fact"; done"#;

#[derive(Debug, Clone)]
pub(super) struct Remote {
    shared: Arc<Shared>,
    limits: Limits,
}

/// What all of a machine's handles have in common, whatever their limits.
#[derive(Debug)]
struct Shared {
    launcher: Launcher,
    facts: Facts,
    /// It is locked only for an instant, so that nobody has to wait for it by a deadline.
    link: Mutex<Arc<Link>>,
    /// It is locked by the thread that is making a new link.
    connecting: Mutex<()>,
    /// The tmux binary, once it has been found.
    program: OnceLock<PathBuf>,
    /// The mark that each program was found to hold.
    marks: Mutex<BTreeMap<PathBuf, usize>>,
    /// The daemon's socket, with the links on the way to its folder followed.
    resolved_socket: OnceLock<PathBuf>,
}

/// What is learned of the machine when it is first reached.
#[derive(Debug)]
pub(super) struct Facts {
    pub user: u32,
    pub is_linux: bool,
    /// Whether it has Linux's `/proc`, and that may be used.
    pub has_procfs: bool,
    /// The kind of processor, such as `x86_64`.
    pub architecture: String,
    /// Whether it has this machine's name, and so may be this machine.
    pub is_namesake: bool,
    /// Tells it from any other machine, or other way to one.
    pub identity: HostId,
    /// Where the launcher starts a program, or the home folder if its user cannot enter that.
    pub dir: PathBuf,
    pub path: OsString,
    pub temp: PathBuf,
    /// The folder that holds tmux's own `tmux-<uid>`.
    pub socket_base: PathBuf,
}

impl Facts {
    fn parse(printed: &[u8], launcher: &Launcher) -> Option<Self> {
        let facts: Vec<&[u8]> = printed.split_str("\0").collect();
        let (&[user, system, name, machine, procfs], places) = facts.split_first_chunk()?;
        let [dir, path, temp, base, _] = places.try_into().ok()?;
        let (system, architecture) = system.split_once_str(" ").unwrap_or((system, b""));
        let identity = [&launcher.spelling(), name, b"\0", machine, b"\0"].concat();
        let absolute =
            |path| Some(PathBuf::from(OsStr::from_bytes(path))).filter(|it| it.is_absolute());
        Some(Self {
            user: digits(user)?,
            is_linux: system == b"Linux",
            has_procfs: system == b"Linux" && !procfs.is_empty() && super::procfs::may_be_used(),
            architecture: architecture.to_str_lossy().into(),
            is_namesake: name == rustix::system::uname().nodename().to_bytes(),
            identity: HostId(identity.into()),
            dir: absolute(dir).unwrap_or_else(|| "/".into()),
            path: OsStr::from_bytes(path).into(),
            temp: absolute(temp).unwrap_or_else(|| "/tmp".into()),
            socket_base: absolute(base)?,
        })
    }
}

impl Remote {
    pub fn connect(launcher: Launcher, limits: Limits) -> Result<Self> {
        launcher.check()?;
        let deadline = limits.step();
        let link = Arc::new(Link::connect(&launcher, deadline)?);
        let ask = |shell: &mut Shell| shell.run(&Script::new(FACTS), usize::MAX, deadline);
        let told = link
            .clone()
            .lend(deadline)
            .and_then(|mut loan| loan.with(deadline, ask));
        let told = told.map_err(|fault| fault.into_error("examine tmux's machine", deadline))?;
        let facts = Facts::parse(&told.stdout, &launcher);
        let no_tools = "its shell could not run `id` and `uname`";
        let shared = Arc::new(Shared {
            facts: facts.ok_or_else(|| Error::unreachable(launcher.name(), no_tools, true))?,
            launcher,
            link: Mutex::new(link),
            connecting: Mutex::default(),
            program: OnceLock::new(),
            marks: Mutex::default(),
            resolved_socket: OnceLock::new(),
        });
        Ok(Self { shared, limits })
    }

    pub fn facts(&self) -> &Facts {
        &self.shared.facts
    }

    /// The connection that was made last, which may have been lost since.
    fn last_link(&self) -> Arc<Link> {
        lock(&self.shared.link).clone()
    }

    /// The connection, which is made again if it has been lost.
    fn link(&self, deadline: Deadline) -> Result<Arc<Link>, Fault> {
        if deadline.passed() {
            return Err(Fault::Timeout);
        }
        let last = self.last_link();
        if last.is_up() {
            return Ok(last);
        }
        let Some(_connecting) = lock_by(&self.shared.connecting, deadline) else {
            let reason = "another thread was still trying to connect";
            let error = Error::unreachable(self.shared.launcher.name(), reason, true);
            return Err(deadline.unless_cancelled(error).into());
        };
        // Another thread may have connected in the meantime.
        if Arc::ptr_eq(&last, &self.last_link()) {
            let new = Link::connect(&self.shared.launcher, deadline)?;
            *lock(&self.shared.link) = Arc::new(new);
        }
        Ok(self.last_link())
    }

    /// Does `work` with a shell that nobody else is using.
    fn with_shell<T>(
        &self,
        deadline: Deadline,
        work: impl FnOnce(&mut Shell) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.link(deadline)?.lend(deadline)?.with(deadline, work)
    }

    fn run_script(&self, script: &Script, limit: usize, deadline: Deadline) -> Ran {
        self.with_shell(deadline, |shell| shell.run(script, limit, deadline))
    }

    /// Runs one of our own scripts. `action` says in an error what could not be done.
    pub fn attempt(&self, action: &str, script: &Script, deadline: Deadline) -> Result<Output> {
        let output = self.run_script(script, usize::MAX, deadline);
        output.map_err(|fault| fault.into_error(action, deadline))
    }

    /// As [`attempt`](Self::attempt), for a script that must succeed. Returns what it prints.
    fn require(&self, action: &str, script: &Script) -> Result<Vec<u8>> {
        let output = self.attempt(action, script, self.limits.step())?;
        succeeded(output).map_err(|cause| Error::unsent(action, cause))
    }

    /// Starts a script whose failure would change nothing. It neither waits for that nor
    /// reconnects.
    fn tidy(&self, script: &Script) {
        let (link, limits) = (self.last_link(), self.limits.tidying());
        if let Some(Ok(mut loan)) = link.is_up().then(|| link.lend(limits.step())) {
            loan.post(script);
        }
    }
}

impl Machine for Remote {
    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn under(&self, limits: Limits) -> Host {
        let shared = self.shared.clone();
        Host(Arc::new(Self { shared, limits }))
    }

    fn id(&self) -> HostId {
        self.facts().identity.clone()
    }

    fn is_linux(&self) -> bool {
        self.facts().is_linux
    }

    fn is_cheap_to_ask(&self) -> bool {
        false
    }

    fn user(&self) -> u32 {
        self.facts().user
    }

    fn environment(&self) -> std::vec::IntoIter<(OsString, OsString)> {
        vec![("PATH".into(), self.facts().path.clone())].into_iter()
    }
}

/// The stdout of a script that has succeeded, or else its complaint as an error.
fn succeeded(output: Output) -> io::Result<Vec<u8>> {
    if output.status == 0 {
        return Ok(output.stdout);
    }
    // A script that runs in the shell itself has only stdout to complain on.
    let said = Some(output.stderr).filter(|said| !said.is_empty());
    let said = said.unwrap_or(output.stdout);
    let said = said.trim_ascii().to_str_lossy();
    // The second is how dash and BusyBox say the first, when they cannot create a file.
    let kind = if said.contains("No such file") || said.contains("nonexistent") {
        io::ErrorKind::NotFound
    } else if said.contains("Permission denied") {
        io::ErrorKind::PermissionDenied
    } else {
        io::ErrorKind::Other
    };
    Err(io::Error::new(kind, said))
}
