//! Watching a format's value.

use std::ffi::{OsStr, OsString};
use std::task::Poll;
use std::time::{Duration, Instant};

use super::end::unless_gone;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::{Daemon, Operate};
use crate::objects::expand::expand;
use crate::objects::pane::Pane;
use crate::objects::session::Session;
use crate::objects::window::Window;

/// A format's value and each change to it, as [`Pane::watch_format`] follows them.
///
/// The watch asks tmux only while it is being read. It is also an [`Iterator`]. Reading it that way
/// has no deadline: it blocks until the value changes or the object goes. Use
/// [`recv_timeout`](Self::recv_timeout) to limit the wait.
#[derive(Debug)]
pub struct FormatWatch {
    daemon: Daemon,
    target: String,
    format: OsString,
    interval: Duration,
    /// When tmux was last asked.
    asked: Instant,
    value: Text,
    /// Whether the caller has yet to be given `value`.
    unread: bool,
}

/// Gives a handle its `watch_format`.
macro_rules! watch_format {
    ($($handle:ident = $field:literal),*) => {$(
        impl $handle {
            #[doc = concat!("Follows the value of a tmux format for this ", $field, ".")]
            ///
            /// The watch yields the present value first. After that it asks tmux every `interval`,
            /// and yields the value whenever it has changed.
            ///
            /// ```
            /// # let server = tmuxkit::testing::TestServer::new()?;
            /// # let work = server.new_session("work")?;
            /// # let patience = std::time::Duration::from_secs(30);
            /// let interval = std::time::Duration::from_millis(20);
            #[doc = concat!("let mut name = work.", $field, r##".watch_format("#W", interval)?;"##)]
            /// assert!(name.recv_timeout(patience)?.is_some());
            /// work.window.rename("editor")?;
            /// assert_eq!(name.recv_timeout(patience)?, Some("editor".into()));
            /// # Ok::<(), tmuxkit::Error>(())
            /// ```
            ///
            /// # Errors
            /// As [`format`](Self::format), and [`InvalidInput`](Error::InvalidInput) for an
            /// interval of zero.
            pub fn watch_format(
                &self,
                format: impl AsRef<OsStr>,
                interval: Duration,
            ) -> Result<FormatWatch> {
                FormatWatch::new(&self.daemon, self.target(), format.as_ref(), interval)
            }
        }
    )*};
}
watch_format!(Session = "session", Window = "window", Pane = "pane");

impl FormatWatch {
    fn new(daemon: &Daemon, target: String, format: &OsStr, interval: Duration) -> Result<Self> {
        if interval.is_zero() {
            return Err(Error::invalid("interval", "it must be longer than zero"));
        }
        let value = daemon.operate(|daemon| expand(daemon, &target, format))?;
        Ok(Self {
            daemon: daemon.clone(),
            target,
            format: format.into(),
            interval,
            asked: daemon.clock().now(),
            value,
            unread: true,
        })
    }

    /// Waits up to `timeout` for the next value. Returns `None` once the session, window or pane
    /// has gone.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`WaitTimedOut`](Error::WaitTimedOut). A daemon that lives
    /// on after its socket was removed gives [`Io`](Error::Io). All of them leave the watch usable.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Option<Text>> {
        let daemon = self.daemon.clone();
        daemon.operate_waiting(timeout, |daemon, deadline| {
            self.next_value(daemon, deadline)
        })
    }

    fn next_value(&mut self, daemon: &Daemon, deadline: Deadline) -> Result<Option<Text>> {
        while !self.unread {
            let since = daemon.clock().since(self.asked);
            let until_due = self.interval.saturating_sub(since);
            let is_due_in_time = until_due <= deadline.remaining();
            deadline.at_most(until_due).sleep();
            if !is_due_in_time {
                return Err(self.timed_out(deadline));
            }
            self.asked = daemon.clock().now();
            let value = expand(daemon, &self.target, &self.format);
            let Some(value) = unless_gone(&daemon.tidying(), value)? else {
                return Ok(None);
            };
            if value != self.value {
                self.value = value;
                self.unread = true;
            } else if deadline.passed() {
                return Err(self.timed_out(deadline));
            }
        }
        self.unread = false;
        Ok(Some(self.value.clone()))
    }

    /// As [`recv_timeout`](Self::recv_timeout), but asks tmux only if that is due, and is
    /// [`Pending`](Poll::Pending) if the value has not changed. This watch has no thread, and so no
    /// descriptor to poll.
    ///
    /// # Errors
    /// As [`recv_timeout`](Self::recv_timeout), except for `WaitTimedOut`.
    pub fn try_recv(&mut self) -> Result<Poll<Option<Text>>> {
        match self.recv_timeout(Duration::ZERO) {
            Err(Error::WaitTimedOut { .. }) => Ok(Poll::Pending),
            value => value.map(Poll::Ready),
        }
    }

    fn timed_out(&self, deadline: Deadline) -> Error {
        let what = format!("{:?} to change", self.format);
        deadline.missed(what, Text::default())
    }
}

impl Iterator for FormatWatch {
    type Item = Result<Text>;

    fn next(&mut self) -> Option<Self::Item> {
        self.recv_timeout(Duration::MAX).transpose()
    }
}
