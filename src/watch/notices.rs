//! A pane's output as the notices that are in it.

use std::os::fd::{AsFd, BorrowedFd};
use std::task::Poll;
use std::time::Duration;

use super::decoded::Decoded;
use super::notice::{Notice, NoticeFinder};
use super::output::PaneWatch;
use crate::base::error::Result;

/// The [`Notice`]s that a pane's program gives; see [`PaneWatch::notices`].
///
/// It is also an iterator, which blocks until there is a notice or the pane ends.
#[derive(Debug)]
pub struct Notices(Decoded<NoticeFinder>);

impl PaneWatch {
    /// Turns the watch into one that gives the program's bells, titles, desktop notifications and
    /// progress, each once and in order.
    ///
    /// They are read from the program's own bytes, so no option of tmux's has to allow them. One
    /// that is wrapped for tmux to pass through counts too. A notice's text is cut at 64 KiB.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::NewSession;
    /// use tmuxkit::watch::Notice;
    ///
    /// let agent = NewSession::new().shell(r"printf '\033]9;I need you\007'; read answer");
    /// let pane = server.new_session(agent.logged())?.pane;
    /// let mut notices = pane.log()?.watch_from(0)?.notices();
    /// let notice = notices.recv_timeout(patience)?;
    /// assert!(matches!(notice, Some(Notice::Notify { body, .. }) if body == "I need you"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    #[doc(alias = "bell", alias = "OSC")]
    pub fn notices(self) -> Notices {
        Notices(Decoded::new(self))
    }
}

impl Notices {
    /// Waits up to `timeout` for the next notice. Returns `None` once the pane has ended and every
    /// notice has been read.
    ///
    /// # Errors
    /// As [`PaneWatch::recv_timeout`]. A notice that a [`Gap`](crate::Error::Gap) cuts into is
    /// dropped, though the bell that ends it can be taken for one that rang.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Option<Notice>> {
        self.0.recv_timeout(timeout)
    }

    /// As [`recv_timeout`](Self::recv_timeout), but never waits. The descriptor tells only of new
    /// output, so call this until it is [`Pending`](Poll::Pending) before you poll that.
    ///
    /// # Errors
    /// As [`PaneWatch::try_recv`].
    pub fn try_recv(&mut self) -> Result<Poll<Option<Notice>>> {
        self.0.try_recv()
    }

    /// Returns the offset that follows the last notice or [`Gap`](crate::Error::Gap) that it has
    /// given. A watch from there, by [`Log::watch_from`](super::Log::watch_from), gives the next.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::NewSession;
    /// use tmuxkit::watch::Notice;
    ///
    /// let program = NewSession::new().shell(r"printf '\033]2;title\007\007'; read line");
    /// let log = server.new_session(program.logged())?.pane.log()?;
    /// let mut first = log.watch_from(0)?.notices();
    /// first.recv_timeout(patience)?;
    ///
    /// let mut later = log.watch_from(first.offset())?.notices();
    /// assert_eq!(later.recv_timeout(patience)?, Some(Notice::Bell));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn offset(&self) -> u64 {
        self.0.offset
    }
}

impl Iterator for Notices {
    type Item = Result<Notice>;

    fn next(&mut self) -> Option<Self::Item> {
        self.recv_timeout(Duration::MAX).transpose()
    }
}

/// The descriptor of the [`PaneWatch`].
impl AsFd for Notices {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.watch.as_fd()
    }
}
