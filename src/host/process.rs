//! Whether a process lives, and signals to it.

use rustix::io::Errno;
use rustix::process::Pid;

use super::{Host, Probes, portable, procfs};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Signal {
    Terminate,
    Continue,
    Kill,
}

fn to_pid(process: u32) -> Option<Pid> {
    Pid::from_raw(process.try_into().ok()?)
}

impl Host {
    /// Whether the process exists, if only as a zombie.
    pub fn process_exists(&self, process: u32) -> bool {
        to_pid(process)
            .is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(Errno::SRCH))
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

    /// Sends a signal if it can. The caller finds out what came of it by watching the process.
    pub fn signal(&self, process: u32, signal: Signal) {
        let signal = match signal {
            Signal::Terminate => rustix::process::Signal::TERM,
            Signal::Continue => rustix::process::Signal::CONT,
            Signal::Kill => rustix::process::Signal::KILL,
        };
        if let Some(pid) = to_pid(process) {
            let _ = rustix::process::kill_process(pid, signal);
        }
    }
}
