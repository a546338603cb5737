//! The reader's end of a stream of events.

use std::fmt;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use super::event::Event;
use crate::base::deadline::Deadline;
use crate::base::error::Result;
use crate::command::Operate;
use crate::objects::server::Server;
use crate::objects::session::Session;
use crate::watch::feed::Feed;
use crate::watch::worker::Worker;

/// How many unread events are kept.
const CAPACITY: usize = 10_000;

/// The events that are yet to be read. An error among them is a `Gap` at that point.
pub(super) type EventFeed = Feed<Result<Event>>;

pub(super) fn new_feed() -> Result<Arc<EventFeed>> {
    Feed::new(CAPACITY, "events").map(Arc::new)
}

/// A stream of [`Event`]s, as [`Server::events`] and [`Session::events`] follow them.
///
/// The stream is also an [`Iterator`]. Reading it that way has no deadline: it blocks until
/// something changes or the stream ends. Use [`recv_timeout`](Self::recv_timeout) to limit the
/// wait.
pub struct Events {
    feed: Arc<EventFeed>,
    watched: Watched,
    _worker: Worker,
}

/// The handle that a stream came from. Its cancels end the reader's waits.
pub(super) enum Watched {
    Session(Session),
    Server(Server),
}

impl Watched {
    fn deadline(&self, limit: Duration) -> Deadline<'_> {
        match self {
            Self::Session(session) => session.deadline(limit),
            Self::Server(server) => server.deadline(limit),
        }
    }
}

impl Events {
    /// Starts the thread that does `work`, which fills `feed` until its argument is readable.
    pub(super) fn start(
        feed: Arc<EventFeed>,
        watched: Watched,
        work: impl FnOnce(&UnixStream) -> Result<()> + Send + 'static,
    ) -> Result<Self> {
        let ending = feed.clone();
        Ok(Self {
            _worker: Worker::spawn(work, move |end| ending.close(end))?,
            feed,
            watched,
        })
    }

    /// Waits up to `timeout` for the next event. Returns `None` once the watched session or the
    /// daemon has ended, and every event has been read.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::Event;
    ///
    /// let mut events = work.session.events()?;
    /// work.session.kill()?;
    ///
    /// let mut last = None;
    /// while let Some(event) = events.recv_timeout(patience)? {
    ///     last = Some(event);
    /// }
    /// assert!(matches!(last, Some(Event::SessionClosed { .. })));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`WaitTimedOut`](crate::Error::WaitTimedOut) leaves the stream usable. So does
    /// [`Gap`](crate::Error::Gap), which means that over 10,000 events were unread and the oldest
    /// were dropped, or that [`Server::events`] may have missed some. Any other error ends the
    /// stream, such as [`Io`](crate::Error::Io) for a daemon that lives on after its socket was
    /// removed.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Option<Event>> {
        only(self.feed.take(1, self.watched.deadline(timeout))?)
    }

    /// As [`recv_timeout`](Self::recv_timeout), but never waits. It is [`Pending`](Poll::Pending)
    /// if there is no event.
    ///
    /// # Errors
    /// As [`recv_timeout`](Self::recv_timeout), except that it cannot time out.
    pub fn try_recv(&mut self) -> Result<Poll<Option<Event>>> {
        match self.feed.poll(1, self.watched.deadline(Duration::ZERO))? {
            Poll::Ready(taken) => only(taken).map(Poll::Ready),
            Poll::Pending => Ok(Poll::Pending),
        }
    }
}

/// The one item that was taken from a feed, unless that has ended.
fn only(taken: Option<Vec<Result<Event>>>) -> Result<Option<Event>> {
    taken.and_then(|mut items| items.pop()).transpose()
}

/// A descriptor to give to `poll` or an event loop. It is readable for as long as
/// [`try_recv`](Events::try_recv) has an event, an error or the end to give. Never read from it.
impl AsFd for Events {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.feed.as_fd()
    }
}

impl Iterator for Events {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Self::Item> {
        self.recv_timeout(Duration::MAX).transpose()
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let watched: &dyn fmt::Debug = match &self.watched {
            Watched::Session(session) => session,
            Watched::Server(server) => server,
        };
        f.debug_tuple("Events").field(watched).finish()
    }
}
