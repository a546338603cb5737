//! A pane's output as lines of plain text.

use std::os::fd::{AsFd, BorrowedFd};
use std::task::Poll;
use std::time::Duration;

use super::decoded::{Decoded, Decoder};
use super::output::PaneWatch;
use crate::base::error::Result;
use crate::base::plain::Plain;
use crate::base::text::Text;

/// The lines that a pane's program prints, as plain text; see [`PaneWatch::plain_lines`].
///
/// It is also an iterator, which blocks until there is a line or the pane ends.
#[derive(Debug)]
pub struct PlainLines(Decoded<Plain>);

impl Decoder for Plain {
    type Item = Text;
    const WHAT: &'static str = "a line";

    fn decode(&mut self, byte: u8) -> Option<Text> {
        self.read(byte)
    }

    fn last(&mut self) -> Option<Text> {
        self.rest()
    }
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
        PlainLines(Decoded::new(self))
    }
}

impl PlainLines {
    /// Waits up to `timeout` for the next line. Returns `None` once the pane has ended and every
    /// line has been read.
    ///
    /// # Errors
    /// As [`PaneWatch::recv_timeout`]. The line in which a [`Gap`](crate::Error::Gap) starts is
    /// dropped.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Option<Text>> {
        self.0.recv_timeout(timeout)
    }

    /// As [`recv_timeout`](Self::recv_timeout), but never waits. The descriptor tells only of new
    /// output, so call this until it is [`Pending`](Poll::Pending) before you poll that.
    ///
    /// # Errors
    /// As [`PaneWatch::try_recv`].
    pub fn try_recv(&mut self) -> Result<Poll<Option<Text>>> {
        self.0.try_recv()
    }

    /// Returns the offset that follows the last line or [`Gap`](crate::Error::Gap) that it has
    /// given. A watch from there, by [`Log::watch_from`](super::Log::watch_from), gives the next.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::NewSession;
    ///
    /// let program = NewSession::new().shell(r"printf 'one\ntwo\n'; read line");
    /// let log = server.new_session(program.logged())?.pane.log()?;
    /// let mut first = log.watch_from(0)?.plain_lines();
    /// first.recv_timeout(patience)?;
    ///
    /// let mut later = log.watch_from(first.offset())?.plain_lines();
    /// assert_eq!(later.recv_timeout(patience)?, Some("two".into()));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn offset(&self) -> u64 {
        self.0.offset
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
        self.0.watch.as_fd()
    }
}
