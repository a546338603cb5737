//! Finding a process, and whether it lives.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;
use rustix::io::Errno;
use rustix::process::Pid;

use super::{Entry, Host, Probes, portable, procfs};

/// How long it may take to list every process.
const LISTING_TIME: Duration = Duration::from_secs(5);

pub(super) fn to_pid(process: u32) -> Option<Pid> {
    Pid::from_raw(process.try_into().ok()?)
}

impl Host {
    /// Whether the process exists, if only as a zombie.
    pub fn process_exists(&self, process: u32) -> bool {
        if let Some(far) = &self.far {
            return !far.has_gone(process);
        }
        to_pid(process)
            .is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(Errno::SRCH))
    }

    /// Whether the process has ended. A zombie counts, because in a container nobody may ever reap
    /// it.
    pub fn process_has_ended(&self, process: u32) -> bool {
        !self.process_exists(process)
            || match &self.probes {
                Probes::Procfs => procfs::local::is_zombie(process),
                Probes::RemoteProcfs(far) => procfs::remote::is_zombie(far, process),
                Probes::Portable => portable::is_zombie(self, process),
            }
    }

    /// The tmux daemon whose command line names `socket`, if there is exactly one.
    pub(super) fn find_daemon(&self, socket: &Path) -> Option<u32> {
        let deadline = self.limits.step_of(LISTING_TIME);
        let entries = match &self.probes {
            Probes::Procfs => procfs::local::daemons(),
            Probes::RemoteProcfs(far) => procfs::remote::daemons(far, deadline),
            Probes::Portable => portable::mentioning(self, socket, deadline),
        };
        let entries = entries.ok()?;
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
    use crate::host::Identity;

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
