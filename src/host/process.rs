//! The host's processes and terminals.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use rustix::process::Pid;

use super::procfs::Procfs;
use super::{
    CallerIdentity, Delivery, Entry, Host, Identity, Output, Recipient, Signal, Terminal, portable,
};
use crate::base::error::Result;

/// How long one run of `ps` or `stty`, or one search for a daemon, may take.
pub(super) const PROBE_TIME: Duration = Duration::from_secs(5);

pub(crate) trait Processes {
    /// Its `/proc`. Without one, processes are examined with `ps`.
    fn procfs(&self) -> Option<&dyn Procfs>;

    /// The caller's pid, if the caller is known to be among its processes.
    fn caller_pid(&self) -> Option<u32> {
        None
    }

    /// A variable of the caller's, if that is known to speak of this machine.
    fn caller_variable(&self, _name: &str) -> Option<OsString> {
        None
    }

    /// False only when `caller` is surely not on the daemon `pid` at `socket`.
    fn may_hold(&self, caller: &CallerIdentity, socket: &Path, pid: u32) -> bool;

    /// False only when the process is known to have gone. A zombie has not.
    fn process_exists(&self, process: u32) -> bool;

    /// The name that Linux gives to a process's directory.
    fn working_dir_of(&self, process: u32) -> Option<PathBuf>;

    /// The session of a process, if it can be told. No column of `ps` has that on every system.
    fn session_of(&self, _process: u32) -> Option<u32> {
        None
    }

    /// Sends signals in order, and tells what came of each.
    ///
    /// The recipients must come from a census that was just taken. Only a local `/proc` is quick
    /// enough to check a process's start time again.
    fn signal_all(&self, batch: &[(Recipient, Signal)]) -> Vec<Delivery>;

    /// Kills a process that cannot be kept stopped, and returns the children that it had at the
    /// last instant. Only a local `/proc` is quick enough to tell them. If the signal fails, the
    /// next census still has the process.
    fn kill_parent(&self, parent: Identity) -> Vec<Identity> {
        self.signal_all(&[(Recipient::Process(parent), Signal::Kill)]);
        Vec::new()
    }

    /// Which of `marks` is the first that the file of a program holds.
    fn mark_in_program(&self, file: &Path, marks: &[&str]) -> Result<Option<usize>>;

    /// The state of a terminal, if it can be examined.
    fn terminal(&self, tty: &Path) -> Result<Option<Terminal>>;

    /// The width and the height that the program in a terminal finds.
    fn terminal_size(&self, tty: &Path) -> Option<(u32, u32)>;

    /// The state of a terminal, and then what `ps` says with `args`, in at most one round trip.
    fn terminal_and_ps(&self, tty: &Path, args: &[&OsStr]) -> Result<(Option<Terminal>, Output)>;
}

pub(super) fn to_pid(process: u32) -> Option<Pid> {
    Pid::from_raw(process.try_into().ok()?)
}

impl Host {
    /// Whether the process is known to have ended. A zombie has, because in a container nobody may
    /// ever reap it.
    pub fn process_has_ended(&self, process: u32) -> bool {
        !self.process_exists(process)
            || match self.procfs() {
                Some(procfs) => procfs.is_zombie(process, self.limits().step()),
                None => portable::is_zombie(self, process),
            }
    }

    /// Sends a signal if it can. The caller finds out what came of it by watching the process.
    pub fn signal(&self, pid: u32, signal: Signal) {
        self.signal_all(&[(Recipient::Process(Identity { started: 0, pid }), signal)]);
    }

    /// The daemon that was started on `socket`, even if it is stopped.
    pub fn listener(&self, socket: &Path) -> Option<u32> {
        self.peer_at(socket).or_else(|| self.find_daemon(socket))
    }

    /// The tmux daemon whose command line names `socket`, if there is exactly one.
    fn find_daemon(&self, socket: &Path) -> Option<u32> {
        let deadline = self.limits().step_of(PROBE_TIME);
        let entries = match self.procfs() {
            Some(procfs) => procfs.daemons(deadline).ok()?,
            None => portable::entries(self, socket.as_os_str().as_bytes(), deadline).ok()?,
        };
        let mut daemons = entries.iter().filter(|entry| is_daemon_on(socket, entry));
        let daemon = daemons.next().filter(|_| daemons.next().is_none())?;
        Some(daemon.id.pid)
    }
}

/// A daemon keeps the arguments of the client that started it, except on the BSDs, where it takes a
/// title. Unlike a client, it leads a session that has no terminal.
fn is_daemon_on(socket: &Path, entry: &Entry) -> bool {
    let line = entry.args.join(&b' ');
    let has_word = |before: &str, after: &str| {
        let path = socket.as_os_str().as_bytes();
        line.contains_str([before.as_bytes(), path, after.as_bytes()].concat())
    };
    let names_socket = has_word(" -u -S ", " ") || has_word(": server (", ")");
    entry.session == Some(entry.id.pid) && entry.terminal.is_none() && names_socket
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_daemon_is_told_from_its_clients_and_from_other_daemons() {
        let is_daemon = |session, terminal: Option<&str>, line: &str| {
            let entry = Entry {
                id: Identity {
                    started: 0,
                    pid: 71,
                },
                session: Some(session),
                terminal: terminal.map(Vec::from),
                args: line.split(' ').map(Vec::from).collect(),
                ..Entry::default()
            };
            is_daemon_on(Path::new("/tmp/a/s"), &entry)
        };
        for (session, terminal, line, expected) in [
            (71, None, "/bin/tmux -u -S /tmp/a/s -f x start-server", true),
            (71, None, "tmux: server (/tmp/a/s)", true),
            (60, None, "tmux -u -S /tmp/a/s -N list-sessions", false),
            (71, Some("ttys003"), "tmux -u -S /tmp/a/s attach", false),
            (71, None, "tmux -u -S /tmp/a/s2 start-server", false),
            (71, None, "tmux: client (/tmp/a/s)", false),
            (71, None, "tail -f /tmp/a/s ", false),
            (71, None, "", false),
        ] {
            assert_eq!(is_daemon(session, terminal, line), expected, "{line}");
        }
    }
}
