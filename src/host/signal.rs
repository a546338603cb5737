//! Sending signals.

use std::io;

use rustix::io::Errno;
use rustix::process::{Pid, Signal as Raw};

use super::census::Identity;
use super::far::Far;
use super::process::to_pid;
use super::{Host, Probes, procfs};

/// A signal for [`Pane::signal`](crate::Pane::signal). It has no number, because those differ
/// between systems.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Signal {
    /// `SIGINT`, which Ctrl-C sends.
    Interrupt,
    /// `SIGTERM`, which asks a program to end.
    Terminate,
    /// `SIGHUP`, which says that the terminal has gone. Many servers reload on it.
    Hangup,
    /// `SIGKILL`, which no program can catch or ignore.
    Kill,
    /// `SIGQUIT`, which Ctrl-\ sends.
    Quit,
    /// `SIGSTOP`, which suspends a program.
    Stop,
    /// `SIGCONT`, which resumes a suspended program.
    Continue,
    /// `SIGUSR1`.
    User1,
    /// `SIGUSR2`.
    User2,
}

impl Signal {
    /// Its name for `kill`.
    fn name(self) -> &'static str {
        match self {
            Self::Interrupt => "INT",
            Self::Terminate => "TERM",
            Self::Hangup => "HUP",
            Self::Kill => "KILL",
            Self::Quit => "QUIT",
            Self::Stop => "STOP",
            Self::Continue => "CONT",
            Self::User1 => "USR1",
            Self::User2 => "USR2",
        }
    }

    fn raw(self) -> Raw {
        match self {
            Self::Interrupt => Raw::INT,
            Self::Terminate => Raw::TERM,
            Self::Hangup => Raw::HUP,
            Self::Kill => Raw::KILL,
            Self::Quit => Raw::QUIT,
            Self::Stop => Raw::STOP,
            Self::Continue => Raw::CONT,
            Self::User1 => Raw::USR1,
            Self::User2 => Raw::USR2,
        }
    }
}

/// What a signal is sent to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Recipient {
    Process(Identity),
    /// All of a process group at one instant, so that a child that is being forked gets it too.
    Group(u32),
}

/// What came of sending a signal.
#[derive(Debug)]
pub(crate) enum Delivery {
    Delivered,
    /// The recipient no longer exists.
    Gone,
    /// The system refused, as it does for another user's process.
    Refused(io::Error),
}

impl Host {
    /// Sends a signal if it can. The caller finds out what came of it by watching the process.
    pub fn signal(&self, process: u32, signal: Signal) {
        match (&self.far, other(process)) {
            (Some(far), Ok(_)) => drop(far.signal_all(&[(signal.name(), process.to_string())])),
            (None, Ok(pid)) => drop(rustix::process::kill_process(pid, signal.raw())),
            (_, Err(_)) => {}
        }
    }

    /// Sends signals in order, and tells what came of each.
    ///
    /// The recipients must come from a census that was just taken. Only a local `/proc` is quick
    /// enough to check a process's start time again.
    pub fn signal_all(&self, batch: &[(Recipient, Signal)]) -> Vec<Delivery> {
        if let Some(far) = &self.far {
            return send_far(far, batch);
        }
        let send = |&(recipient, signal): &(Recipient, Signal)| match self.send(recipient, signal) {
            Ok(()) => Delivery::Delivered,
            Err(Errno::SRCH) => Delivery::Gone,
            Err(error) => Delivery::Refused(error.into()),
        };
        batch.iter().map(send).collect()
    }

    /// Kills a process that cannot be kept stopped, and returns the children that it had at the
    /// last instant. Only a local `/proc` is quick enough to tell them.
    pub fn kill_parent(&self, parent: Identity) -> Vec<Identity> {
        let recipient = Recipient::Process(parent);
        let is_held =
            matches!(self.probes, Probes::Procfs) && self.send(recipient, Signal::Stop).is_ok();
        let children = match is_held {
            true => procfs::local::children(parent.pid),
            false => Vec::new(),
        };
        // If this fails, the next census still has the process.
        self.signal_all(&[(recipient, Signal::Kill)]);
        children
            .into_iter()
            .filter_map(procfs::local::identity)
            .collect()
    }

    fn send(&self, recipient: Recipient, signal: Signal) -> Result<(), Errno> {
        match recipient {
            Recipient::Group(id) => rustix::process::kill_process_group(other(id)?, signal.raw()),
            Recipient::Process(process) => {
                if matches!(self.probes, Probes::Procfs) && procfs::local::is_replaced(process) {
                    return Err(Errno::SRCH);
                }
                rustix::process::kill_process(other(process.pid)?, signal.raw())
            }
        }
    }
}

fn send_far(far: &Far, batch: &[(Recipient, Signal)]) -> Vec<Delivery> {
    let word = |recipient| match recipient {
        Recipient::Process(Identity { pid, .. }) => other(pid).map(|_| pid.to_string()),
        Recipient::Group(id) => other(id).map(|_| format!("-{id}")),
    };
    let allowed: Vec<_> = batch
        .iter()
        .filter_map(|&(recipient, signal)| Some((signal.name(), word(recipient).ok()?)))
        .collect();
    let mut sent = far.signal_all(&allowed).into_iter();
    let delivery = |&(recipient, _): &(Recipient, Signal)| {
        let sent = word(recipient).ok().and_then(|_| sent.next());
        sent.unwrap_or_else(|| Delivery::Refused(Errno::PERM.into()))
    };
    batch.iter().map(delivery).collect()
}

/// `id`, unless it is 0 or 1. To `kill`, those groups mean the caller's own and every process.
fn other(id: u32) -> Result<Pid, Errno> {
    to_pid(id).filter(|pid| !pid.is_init()).ok_or(Errno::PERM)
}
