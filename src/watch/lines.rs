//! A pane's output as lines of plain text.

use std::collections::VecDeque;
use std::os::fd::{AsFd, BorrowedFd};
use std::task::Poll;
use std::time::Duration;

use super::output::PaneWatch;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::plain::Plain;
use crate::base::text::Text;
use crate::command::Operate;

/// The lines that a pane's program prints, as plain text; see [`PaneWatch::plain_lines`].
///
/// It is also an iterator, which blocks until there is a line or the pane ends.
#[derive(Debug)]
pub struct PlainLines {
    watch: PaneWatch,
    plain: Plain,
    /// Lines that are whole, and that the caller has not been given yet.
    lines: VecDeque<Text>,
}

impl PaneWatch {
    /// Turns the watch into one that gives whole lines, without line ends or escape sequences.
    ///
    /// Text after a carriage return replaces the line so far, as on a progress bar, and a backspace
    /// takes a character away. Other movements of the cursor are dropped, so read a full-screen
    /// program with [`capture`](crate::Pane::capture) instead. A last line with no line end comes
    /// when the pane ends. A line is cut into several at 1 MiB.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use tmuxkit::NewSession;
    ///
    /// let build = NewSession::new().shell(r"printf '10%%\r\033[32mdone\033[m\nbye'");
    /// let pane = server.new_session(build.held().drain_on_exit())?.pane;
    /// let lines = pane.watch()?.plain_lines();
    /// pane.release()?;
    /// assert_eq!(lines.collect::<Result<Vec<_>, _>>()?, ["done", "bye"]);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn plain_lines(self) -> PlainLines {
        PlainLines {
            watch: self,
            plain: Plain::default(),
            lines: VecDeque::new(),
        }
    }
}

impl PlainLines {
    /// Waits up to `timeout` for the next line. Returns `None` once the pane has ended and every
    /// line has been read.
    ///
    /// # Errors
    /// As [`PaneWatch::recv_timeout`]. The line in which a [`Gap`](Error::Gap) starts is dropped.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Option<Text>> {
        let daemon = self.watch.daemon().clone();
        let deadline = daemon.deadline(timeout);
        match self.poll(deadline)? {
            Poll::Ready(line) => Ok(line),
            Poll::Pending => Err(deadline.missed("a line from the watch", Text::default())),
        }
    }

    /// As [`recv_timeout`](Self::recv_timeout), but never waits. The descriptor tells only of new
    /// output, so call this until it is [`Pending`](Poll::Pending) before you poll that.
    ///
    /// # Errors
    /// As [`PaneWatch::try_recv`].
    pub fn try_recv(&mut self) -> Result<Poll<Option<Text>>> {
        let daemon = self.watch.daemon().clone();
        self.poll(daemon.deadline(Duration::ZERO))
    }

    fn poll(&mut self, deadline: Deadline) -> Result<Poll<Option<Text>>> {
        while self.lines.is_empty() {
            match self.watch.poll(deadline) {
                Ok(Poll::Ready(Some(bytes))) => self.plain.read(&bytes, &mut self.lines),
                Ok(Poll::Ready(None)) => return Ok(Poll::Ready(self.plain.rest())),
                Ok(Poll::Pending) => return Ok(Poll::Pending),
                Err(gap @ Error::Gap { .. }) => {
                    self.plain = Plain::default();
                    return Err(gap);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Poll::Ready(self.lines.pop_front()))
    }
}

impl Iterator for PlainLines {
    type Item = Result<Text>;

    fn next(&mut self) -> Option<Self::Item> {
        self.recv_timeout(Duration::MAX).transpose()
    }
}

/// The descriptor of the [`PaneWatch`].
impl AsFd for PlainLines {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.watch.as_fd()
    }
}
