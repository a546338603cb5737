//! Questions about the host's processes. `/proc` answers where there is one, and `ps` elsewhere.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::census::{left_behind, suspects};
use super::front::unless_too_slow;
use super::step::PROBE_TIME;
use super::{
    Census, Entry, Front, Host, Identity, Readers, Recipient, Runner, Signal, State, Subject,
    portable,
};
use crate::base::deadline::Deadline;
use crate::base::error::Result;

impl Host {
    /// Lists every process. A probe that fails is an error, and never a shorter list.
    pub fn census(&self, subject: Subject, deadline: Deadline) -> Result<Census> {
        let entries = self.entries(deadline)?;
        let by_pid = entries.into_iter().map(|entry| (entry.id.pid, entry));
        let mut census: Census = by_pid.collect();

        let suspects = suspects(&census, subject);
        let pids = Vec::from_iter(suspects.iter().map(|entry| entry.id.pid));
        let from_pane = match self.procfs() {
            Some(procfs) => procfs.naming(subject, &pids, deadline)?,
            None => {
                let naming = portable::naming(self, subject, &suspects, deadline)?;
                let orphans = census.values_mut().filter(|it| pids.contains(&it.id.pid));
                for entry in orphans.filter(|entry| entry.group != 0) {
                    entry.session = entry.session.or_else(|| self.session_of(entry.id.pid));
                }
                [naming, left_behind(&census, subject)].concat()
            }
        };
        let caller = self.caller_pid();
        for (pid, entry) in &mut census {
            entry.is_from_pane = from_pane.contains(pid);
            entry.is_caller = caller == Some(*pid);
        }
        Ok(census)
    }

    /// Every process that the caller may see.
    pub(super) fn entries(&self, deadline: Deadline) -> Result<Vec<Entry>> {
        match self.procfs() {
            Some(procfs) => procfs.entries(deadline),
            None => portable::entries(self, b"", deadline),
        }
    }

    /// Examines the terminal `tty`, whose first process is `first`. What has gone, may not be
    /// examined or is too slow to answer is left out. A tool that cannot be run is an error.
    pub fn front(&self, first: u32, tty: &Path) -> Result<Front> {
        unless_too_slow(match self.procfs() {
            Some(procfs) => procfs.front(first, tty),
            None => portable::front(self, first, tty),
        })
    }

    /// Makes `call` between two examinations, which are as for [`front`](Self::front). It gives
    /// those unless one has failed, or would take a round trip. The call must go through the
    /// runner, if it is given one.
    pub fn fronts_around<T>(
        &self,
        first: u32,
        tty: &Path,
        call: impl Fn(Option<&dyn Runner>) -> T,
    ) -> (T, Option<[Front; 2]>) {
        let mut answer = None;
        let mut joined = |runner: &dyn Runner| {
            answer = Some(call(Some(runner)));
            Ok(())
        };
        let fronts = (self.procfs()).and_then(|it| it.fronts_around(first, tty, &mut joined));
        if let Some((answer, fronts)) = answer.zip(fronts) {
            return (answer, fronts.try_into().ok());
        }
        // It would save no round trip, and a shell can hang opening a terminal that has gone.
        let before = self
            .is_cheap_to_ask()
            .then(|| self.front(first, tty).ok())
            .flatten();
        let answer = call(None);
        let both = |before| Some([before, self.front(first, tty).ok()?]);
        (answer, before.and_then(both))
    }

    /// Finds who waits for the input of the terminal `tty`, whose first process is `first`. It
    /// takes none of that. What has gone or may not be examined is left out.
    pub fn readers(&self, first: u32, tty: &Path) -> Result<Readers> {
        match self.procfs() {
            Some(procfs) => procfs.readers(first, tty),
            None => portable::readers(self, first, tty),
        }
    }

    /// Where the program of a process can be read, or a name for it that is looked up on `PATH`.
    pub fn file_of(&self, process: &Entry) -> Option<PathBuf> {
        match self.procfs() {
            Some(_) => Some(format!("/proc/{}/exe", process.id.pid).into()),
            None => portable::file_of(process.args.first()?, b""),
        }
    }

    /// Whether the process is known to have ended. A zombie has, because in a container nobody may
    /// ever reap it.
    pub fn process_has_ended(&self, process: u32) -> bool {
        !self.process_exists(process)
            || (self.entry(process)).is_some_and(|entry| entry.state == State::Zombie)
    }

    /// Whether the process is known to be waiting for something to happen.
    pub fn is_asleep(&self, process: u32) -> bool {
        self.entry(process).is_some_and(|entry| entry.is_asleep)
    }

    /// Whether the process is known to be a live tmux. This starts no process to find out.
    pub fn is_running_tmux(&self, process: u32) -> bool {
        let stat = (self.procfs()).and_then(|procfs| procfs.stat_of(process, self.limits().step()));
        stat.is_some_and(|stat| stat.name.starts_with(b"tmux") && stat.state() != State::Zombie)
    }

    /// One process, if it can be examined. Its arguments may be left out.
    pub(super) fn entry(&self, process: u32) -> Option<Entry> {
        match self.procfs() {
            Some(procfs) => {
                let stat = procfs.stat_of(process, self.limits().step())?;
                Some(stat.into_entry(process, b""))
            }
            None => portable::entry(self, process),
        }
    }

    /// Sends a signal if it can. The caller finds out what came of it by watching the process.
    pub fn signal(&self, pid: u32, signal: Signal) {
        let _ = self.signal_all(&[(Recipient::Process(Identity { started: 0, pid }), signal)]);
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
