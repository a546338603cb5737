//! How a pane's program ended.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::text::{Text, digits};
use crate::command::Operate;
use crate::objects::pane::Pane;
use crate::objects::quirks;
use crate::record::declare::row;

/// How a pane's program ended. It displays as `exit status 3`, `signal 9` or `unknown status`, and
/// parses from the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Exit {
    /// It exited with this status.
    Code(i32),
    /// It was ended by this signal.
    Signal(i32),
    /// tmux does not say how. Either the pane closed with the program, or a signal ended it on
    /// 3.2a.
    Unknown,
}

impl Exit {
    /// Whether the program is known to have exited with 0.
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

impl FromStr for Exit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_ascii_lowercase();
        let exit = match lower.split_whitespace().collect::<Vec<_>>()[..] {
            ["exit", "status", code] => code.parse().ok().map(Self::Code),
            ["signal", signal] => signal.parse().ok().map(Self::Signal),
            ["unknown", "status"] => Some(Self::Unknown),
            _ => None,
        };
        exit.ok_or_else(|| {
            let reason = format!("{text:?} is not `exit status N`, `signal N` or `unknown status`");
            Error::invalid("exit", reason)
        })
    }
}

row! {
    /// What tmux knows of a pane's process.
    #[derive(Clone, PartialEq)]
    pub(super) Ending {
        dead: bool = "pane_dead",
        status: Option<i32> = "pane_dead_status",
        signal: Option<Text> = "pane_dead_signal",
        pid: Option<u32> = "pane_pid",
    }
}

/// On macOS and the BSDs tmux names signals. These numbers are the same on all of them.
fn signal_number(signal: &Text) -> Option<i32> {
    /// The 32nd, which macOS lacks.
    const LAST: &str = if cfg!(target_os = "netbsd") {
        "pwr"
    } else {
        "thr"
    };
    const NAMES: [&str; 32] = [
        "hup", "int", "quit", "ill", "trap", "abrt", "emt", "fpe", "kill", "bus", "segv", "sys",
        "pipe", "alrm", "term", "urg", "stop", "tstp", "cont", "chld", "ttin", "ttou", "io",
        "xcpu", "xfsz", "vtalrm", "prof", "winch", "info", "usr1", "usr2", LAST,
    ];
    let signal = signal.as_bytes();
    let named = (1..)
        .zip(NAMES)
        .find(|(_, name)| signal.eq_ignore_ascii_case(name.as_bytes()));
    digits(signal).or(named.map(|(number, _)| number))
}

impl Ending {
    /// How the program ended, if tmux knows that yet.
    pub fn exit(&self) -> Option<Exit> {
        if !self.dead {
            return None;
        }
        let signal = || self.signal.as_ref().and_then(signal_number);
        self.status
            .map(Exit::Code)
            .or_else(|| signal().map(Exit::Signal))
    }
}

/// A wait for a program's end, taken one look at a time.
#[derive(Default)]
pub(super) struct ExitWait {
    /// Whether a look has found the pane.
    seen: bool,
    /// Whether the process is known to have been reaped, so that tmux will learn no more of it.
    reaped: bool,
}

impl ExitWait {
    /// Looks once. `listed` saves asking tmux, and must have been read after the last step. `None`
    /// means that the wait goes on. A step that tmux did not answer can be taken again.
    pub fn step(&mut self, pane: &Pane, listed: Option<Ending>) -> Result<Option<Exit>> {
        let ending = match listed.map_or_else(|| pane.call().read(&pane.target()), Ok) {
            Err(Error::NotFound { .. }) if self.seen => return Ok(Some(Exit::Unknown)),
            ending => ending?,
        };
        self.seen = true;
        if !ending.dead {
            self.reaped = false;
            return Ok(None);
        }
        if let Some(exit) = ending.exit() {
            return Ok(Some(exit));
        }
        if self.reaped {
            return Ok(Some(Exit::Unknown));
        }
        // The status comes when the daemon reaps the process, and it can miss the signal to do so.
        // The end of another child reminds it.
        let host = pane.daemon.host();
        self.reaped = !ending.pid.is_some_and(|pid| host.process_exists(pid));
        pane.call().support(quirks::run_unreported(":")).run()?;
        if self.reaped {
            return self.step(pane, None);
        }
        Ok(None)
    }
}

impl Pane {
    /// Waits until the pane's program ends.
    ///
    /// Make the pane with `keep_on_exit()`. Otherwise it closes and takes the status with it, and
    /// the result is [`Exit::Unknown`], or `NotFound` if it had closed before this call.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Exit, NewSession};
    ///
    /// let pane = server.new_session(NewSession::new().shell("exit 3").keep_on_exit())?.pane;
    /// assert_eq!(pane.wait_for_exit(patience)?, Exit::Code(3));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`WaitTimedOut`](Error::WaitTimedOut).
    pub fn wait_for_exit(&self, timeout: Duration) -> Result<Exit> {
        self.operate_waiting(timeout, |pane, deadline| {
            let mut wait = ExitWait::default();
            pane.wait_to_find("the program to end", Pace::new(deadline), || {
                wait.step(pane, None)
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_is_read_by_its_number_or_its_bsd_name() {
        for (said, number) in [
            ("10", Some(10)),
            ("term", Some(15)),
            ("urg", Some(16)),
            ("XCPU", Some(24)),
            ("usr1", Some(30)),
            ("USR2", Some(31)),
            ("", None),
        ] {
            assert_eq!(signal_number(&said.into()), number, "{said}");
        }
    }
}
