//! Finding a process, and whether it lives.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use bstr::ByteSlice;
use rustix::io::Errno;
use rustix::process::Pid;

use super::{Entry, Host, Probes, portable, procfs};
use crate::base::deadline::Deadline;
use crate::base::error::Result;
use crate::base::text::digits;

/// How long `ps` may take to list every process, and how much it may print.
const LISTING_TIME: Duration = Duration::from_secs(5);
const LISTING_BYTES: usize = 16 << 20;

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

    /// Replaces the words that `ps` gave with the true arguments, where a far host has those.
    pub fn make_arguments_exact(&self, entries: &mut [Entry]) -> Result<()> {
        let Some(far) = self.far.as_ref().filter(|far| far.facts.is_linux) else {
            return Ok(());
        };
        let processes: Vec<u32> = entries.iter().map(|entry| entry.id.pid).collect();
        for (entry, line) in entries.iter_mut().zip(far.command_lines(&processes)?) {
            if let Some(args) = line.strip_suffix(b"\0") {
                entry.args = args.split(|&byte| byte == 0).map(Vec::from).collect();
            }
        }
        Ok(())
    }

    /// Whether the process has ended. A zombie counts, because in a container nobody may ever reap
    /// it.
    pub fn process_has_ended(&self, process: u32) -> bool {
        !self.process_exists(process)
            || match self.probes {
                Probes::Procfs => procfs::is_zombie(process),
                Probes::Portable => portable::is_zombie(self, process),
            }
    }

    /// The tmux daemon whose command line names `socket`, if there is exactly one.
    pub(super) fn find_daemon(&self, socket: &Path) -> Option<u32> {
        let mut ps = Command::new("ps");
        ps.args(["-A", "-ww"])
            .args(["-o", "pid=", "-o", "stat=", "-o", "tty=", "-o", "args="])
            .stdin(Stdio::null());
        let deadline = Deadline::after(LISTING_TIME);
        let listing = self.run(ps, &[], LISTING_BYTES, deadline).ok()?.stdout;
        let mut daemons = listing.lines().filter_map(|line| daemon_on(socket, line));
        daemons.next().filter(|_| daemons.next().is_none())
    }
}

/// The pid in this line from `ps`, if the line is that of a daemon on `socket`.
///
/// A daemon keeps the arguments of the client that started it, except on the BSDs, where it takes a
/// title. Unlike a client, it leads a session that has no terminal.
fn daemon_on(socket: &Path, line: &[u8]) -> Option<u32> {
    let mut words = line.fields_with(|letter| letter.is_ascii_whitespace());
    let pid = digits(words.next()?)?;
    let leads_session = words.next()?.contains(&b's');
    let has_terminal = !matches!(words.next()?, b"?" | b"??" | b"-");
    let has_word = |before: &str, after: &str| {
        let path = socket.as_os_str().as_bytes();
        line.contains_str([before.as_bytes(), path, after.as_bytes()].concat())
    };
    let names_socket = has_word(" -u -S ", " ") || has_word(": server (", ")");
    (leads_session && !has_terminal && names_socket).then_some(pid)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_daemon_is_told_from_its_clients_and_from_other_daemons() {
        let found = |line: &str| daemon_on(Path::new("/tmp/a/s"), line.as_bytes());
        for daemon in [
            "   71 Ts   ?        /usr/bin/tmux -u -S /tmp/a/s -f conf start-server",
            "71 Ss ?? /opt/homebrew/bin/tmux -u -S /tmp/a/s start-server",
            "71 Is - tmux: server (/tmp/a/s) (tmux)",
        ] {
            assert_eq!(found(daemon), Some(71), "{daemon}");
        }
        for other in [
            "72 S ?? tmux -u -S /tmp/a/s -N list-sessions",
            "72 Ss+ ttys003 tmux -u -S /tmp/a/s attach",
            "72 Ss ?? tmux -u -S /tmp/a/s2 start-server",
            "72 Is - tmux: client (/tmp/a/s) (tmux)",
            "72 Ss ? tail -f /tmp/a/s ",
            "72 Ss",
        ] {
            assert_eq!(found(other), None, "{other}");
        }
    }
}
