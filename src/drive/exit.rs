//! How a pane's program ended.

use std::fmt;
use std::time::Duration;

use crate::base::deadline::{Deadline, Pace};
use crate::base::error::{Error, Result};
use crate::base::text::{Text, digits};
use crate::command::Command;
use crate::objects::pane::Pane;
use crate::record::declare::row;

/// How a pane's program ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Exit {
    /// It exited with this status.
    Code(i32),
    /// It was ended by this signal.
    Signal(i32),
    /// tmux does not say: the pane closed with it, or it was a signal on 3.2a.
    Unknown,
}

impl Exit {
    /// Whether it is known to have exited with 0.
    #[must_use]
    pub fn success(self) -> bool {
        self == Self::Code(0)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exit status {code}"),
            Self::Signal(signal) => write!(f, "signal {signal}"),
            Self::Unknown => f.write_str("unknown status"),
        }
    }
}

row! {
    Ending {
        dead: bool = "pane_dead",
        status: Option<i32> = "pane_dead_status",
        signal: Option<Text> = "pane_dead_signal",
        pid: Option<u32> = "pane_pid",
    }
}

/// The BSDs name signals. These numbers are the same on all of them.
fn signal_number(signal: &Text) -> Option<i32> {
    const NAMES: [&str; 15] = [
        "hup", "int", "quit", "ill", "trap", "abrt", "emt", "fpe", "kill", "bus", "segv", "sys",
        "pipe", "alrm", "term",
    ];
    let named = || {
        (1..)
            .zip(NAMES)
            .find(|(_, name)| name.as_bytes().eq_ignore_ascii_case(signal.as_bytes()))
    };
    digits(signal.as_bytes()).or_else(|| Some(named()?.0))
}

impl Pane {
    /// Waits until the pane's program ends. Make the pane with `keep_on_exit()`, or it closes and
    /// takes the status with it: that is [`Exit::Unknown`], or `NotFound` if it has closed already.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`WaitTimedOut`](Error::WaitTimedOut).
    pub fn wait_for_exit(&self, timeout: Duration) -> Result<Exit> {
        let mut pace = Pace::new(Deadline::after(timeout));
        let (mut seen, mut reaped) = (false, false);
        loop {
            let ending: Ending = match self
                .daemon
                .call()
                .within(pace.deadline)
                .read(&self.target())
            {
                Err(Error::NotFound { .. }) if seen => return Ok(Exit::Unknown),
                ending => ending?,
            };
            seen = true;
            match (
                ending.dead,
                ending.status,
                ending.signal.as_ref().and_then(signal_number),
            ) {
                (true, Some(code), _) => return Ok(Exit::Code(code)),
                (true, _, Some(signal)) => return Ok(Exit::Signal(signal)),
                (true, ..) if reaped => return Ok(Exit::Unknown),
                // The status comes when the daemon reaps the process, and it can miss the signal
                // to do so. Another child's end reminds it.
                (true, ..) => {
                    reaped = !ending
                        .pid
                        .is_some_and(|pid| self.daemon.host().process_exists(pid));
                    self.daemon
                        .call()
                        .within(pace.deadline)
                        .support(Command::new("run-shell").arg("true"))
                        .run()?;
                }
                _ => {}
            }
            if !reaped && !pace.pause() {
                return Err(self.timed_out("the program to end", pace.deadline));
            }
        }
    }
}
