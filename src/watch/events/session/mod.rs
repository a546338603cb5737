//! A session's events.
//!
//! They come from comparing readings, on every release. From 3.8 a control client says when to
//! read. Before that no control client is safe, and a timer does.

mod reading;
mod subscribers;

use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use super::event::Event;
use super::stream::{Events, Watched};
use crate::base::error::Result;
use crate::base::pace::{LIVELY, Pacing};
use crate::command::Operate;
use crate::objects::quirks;
use crate::objects::session::Session;
use crate::watch::control::{Connection, Notification};
use crate::watch::end::unless_gone;
use crate::watch::worker::{self, Woken};
use subscribers::{Subscriber, Subscribers, Timing};

/// The longest that a stream's thread gives a reading. Dropping the stream waits for that.
const LONGEST_READING: Duration = Duration::from_secs(2);

/// The pause when tmux announces changes. It does not announce that a kept pane has died.
const ANNOUNCED_IDLE: Duration = Duration::from_secs(1);
/// A wait of no time would not look whether the thread has been told to stop.
const SHORTEST_WAIT: Duration = Duration::from_millis(5);

/// What a stream's thread works with.
struct Poller {
    subscribers: Arc<Subscribers>,
    subscriber: Arc<Subscriber>,
    connection: Option<Connection>,
}

impl Session {
    /// Follows what changes in this session and on its server, until the session or daemon ends.
    ///
    /// The stream reads the server's state again and again, and its events are the differences
    /// between those readings. So a change that somebody else makes and undoes between two readings
    /// is not seen. [`Server::events`](crate::Server::events) sees those too, but sets hooks.
    ///
    /// There is a reading after each change made through this [`Server`](crate::Server), within
    /// that call's timeout. All the server's streams share it. A timer adds one every 20 ms in the
    /// second after a change, and every 250 ms otherwise. On a large or slow server the timer slows
    /// down, and readings can be up to 2 s apart.
    ///
    /// Before tmux 3.8 no client attaches. From 3.8 a client in control mode does, and there is a
    /// reading whenever tmux announces a change to it, with the idle timer at 1 s. That client
    /// changes no size, selection or environment; see
    /// [`ClientInfo::is_watcher`](crate::ClientInfo::is_watcher).
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::Event;
    ///
    /// let mut events = work.session.events()?;
    /// work.session.new_window("logs")?;
    ///
    /// while let Some(event) = events.recv_timeout(patience)? {
    ///     if let Event::WindowLinked { name, .. } = event {
    ///         assert_eq!(name, "logs");
    ///         break;
    ///     }
    /// }
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    #[doc(alias = "control mode")]
    pub fn events(&self) -> Result<Events> {
        let poller = self.operate(Poller::new)?;
        let feed = poller.subscriber.feed.clone();
        Events::start(feed, Watched::Session(self.clone()), |stop| {
            poller.run(stop)
        })
    }
}

impl Poller {
    fn new(session: &Session) -> Result<Self> {
        let daemon = &session.daemon;
        let attaches = daemon.host().takes_descriptors() && quirks::control_client_is_safe(daemon)?;
        let connection = attaches.then(|| Connection::attach(session, false));
        let subscribers = daemon.tmux().observers.of_type::<Subscribers>();
        Ok(Self {
            connection: connection.transpose()?,
            subscriber: subscribers.add(session)?,
            subscribers,
        })
    }

    /// Keeps the readings coming until the stream ends, or until `stop`.
    fn run(mut self, stop: &UnixStream) -> Result<()> {
        let daemon = self.subscriber.session.daemon.detached();
        let time_limit = daemon.limits().timeout.min(LONGEST_READING);
        let opened = daemon.clock().now();
        while !self.subscriber.feed.is_closed() {
            if let Some(error) = self.subscriber.failure() {
                unless_gone::<()>(&daemon, Err(error))?;
                self.subscriber.close();
                break;
            }
            let fds = self.connection.iter().flat_map(Connection::fds);
            let pause = self.until_due(self.subscribers.last());
            let since = match worker::wait(stop, fds, daemon.deadline(pause.max(SHORTEST_WAIT))) {
                Woken::Stop => break,
                Woken::Readable => {
                    self.hear();
                    daemon.clock().now()
                }
                // A reading that somebody else has taken meanwhile, or is taking, will do.
                Woken::TimedOut => match self.subscribers.last() {
                    None => opened,
                    Some(last) if self.until_due(Some(last)).is_zero() => last.started,
                    Some(_) => continue,
                },
            };
            self.subscribers
                .refresh(since, daemon.limits().step_of(time_limit));
        }
        Ok(())
    }

    /// How long until the timer's next reading, if the one before was `last`.
    fn until_due(&self, last: Option<Timing>) -> Duration {
        let Some(last) = last else {
            return Pacing::BACKGROUND.pause(Duration::ZERO, Duration::ZERO);
        };
        let cost = last.ended - last.started;
        let since_change = self.subscriber.since_change();
        let pause = match self.connection {
            Some(_) if since_change >= LIVELY => ANNOUNCED_IDLE,
            _ => Pacing::BACKGROUND.pause(since_change, cost),
        };
        pause.saturating_sub(self.subscriber.session.clock().since(last.ended))
    }

    /// Passes on the notifications that have no typed event.
    fn hear(&mut self) {
        let Some(connection) = &mut self.connection else {
            return;
        };
        let open = connection.read(|line| {
            if let Notification::Other(line) = line {
                let event = Event::Other { line: line.into() };
                self.subscriber.feed.push(&[Ok(event)]);
            }
        });
        // Somebody may have detached our client. The timer still works.
        if !open.unwrap_or(false) {
            self.connection = None;
        }
    }
}
