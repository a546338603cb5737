//! Signals, and what they are sent to.

use std::io;

use rustix::process::{Pid, Signal as Raw};

use super::census::Identity;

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
    /// Its name for `kill`, and its number on this machine.
    pub(super) fn spellings(self) -> (&'static str, Raw) {
        match self {
            Self::Interrupt => ("INT", Raw::INT),
            Self::Terminate => ("TERM", Raw::TERM),
            Self::Hangup => ("HUP", Raw::HUP),
            Self::Kill => ("KILL", Raw::KILL),
            Self::Quit => ("QUIT", Raw::QUIT),
            Self::Stop => ("STOP", Raw::STOP),
            Self::Continue => ("CONT", Raw::CONT),
            Self::User1 => ("USR1", Raw::USR1),
            Self::User2 => ("USR2", Raw::USR2),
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

impl Recipient {
    /// Its id, unless that is 0 or 1. To `kill`, those groups mean the caller's own and every
    /// process.
    pub(super) fn id(self) -> Option<Pid> {
        let (Self::Process(Identity { pid: id, .. }) | Self::Group(id)) = self;
        to_pid(id).filter(|id| !id.is_init())
    }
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

pub(super) fn to_pid(process: u32) -> Option<Pid> {
    Pid::from_raw(process.try_into().ok()?)
}
