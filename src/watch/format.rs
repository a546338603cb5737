//! Watching a format's value.

use std::ffi::{OsStr, OsString};
use std::time::Duration;

use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::Daemon;
use crate::objects::pane::Pane;
use crate::objects::session::Session;
use crate::objects::window::Window;

/// A format's value and each change to it; see [`Pane::watch_format`].
///
/// It asks tmux only while it is being read. As an iterator it blocks without limit.
#[derive(Debug)]
pub struct FormatWatch {
    daemon: Daemon,
    target: String,
    format: OsString,
    /// When to ask next.
    due: Deadline,
    value: Text,
    unread: bool,
}

macro_rules! watch_format {
    ($($handle:ident),*) => {$(
        impl $handle {
            /// Yields the value of a format now, and then whenever it has changed, asking every `interval`.
            ///
            /// # Errors
            /// As [`format`](Self::format), and [`InvalidInput`](Error::InvalidInput) for an interval of zero.
            pub fn watch_format(&self, format: impl AsRef<OsStr>, interval: Duration) -> Result<FormatWatch> {
                FormatWatch::new(&self.daemon, self.target(), format.as_ref(), interval)
            }
        }
    )*};
}
watch_format!(Session, Window, Pane);

impl FormatWatch {
    fn new(daemon: &Daemon, target: String, format: &OsStr, interval: Duration) -> Result<Self> {
        if interval.is_zero() {
            return Err(Error::invalid("interval", "it must be longer than zero"));
        }
        let value = crate::objects::expand::expand(daemon, &target, format, Deadline::never())?;
        Ok(Self {
            daemon: daemon.clone(),
            target,
            format: format.into(),
            due: Deadline::after(interval),
            value,
            unread: true,
        })
    }

    /// The next value, or `None` once the object has gone.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`WaitTimedOut`](Error::WaitTimedOut). All leave the watch usable.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Option<Text>> {
        let deadline = Deadline::after(timeout);
        while !std::mem::take(&mut self.unread) {
            if self.due.remaining() > deadline.remaining() {
                std::thread::sleep(deadline.remaining());
                return Err(Error::waited(
                    format!("{:?} to change", self.format),
                    timeout,
                    Text::default(),
                ));
            }
            std::thread::sleep(self.due.remaining());
            self.due = Deadline::after(self.due.limit);
            let value = match crate::objects::expand::expand(
                &self.daemon,
                &self.target,
                &self.format,
                deadline,
            ) {
                Err(error) if error.is_gone() => return Ok(None),
                value => value?,
            };
            self.unread = value != self.value;
            self.value = value;
            if !self.unread && deadline.passed() {
                return Err(Error::waited(
                    format!("{:?} to change", self.format),
                    timeout,
                    Text::default(),
                ));
            }
        }
        Ok(Some(self.value.clone()))
    }
}

impl Iterator for FormatWatch {
    type Item = Result<Text>;

    fn next(&mut self) -> Option<Self::Item> {
        self.recv_timeout(Duration::MAX).transpose()
    }
}
