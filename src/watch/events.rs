//! A session's events.
//!
//! They come from comparing readings, on every release. From 3.8 a control client says when to
//! read. Before that no control client is safe, and a timer does.

use std::fmt;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::control::{Connection, Line};
use super::event::Event;
use super::feed::{Feed, lock};
use super::state::State;
use super::worker::{self, Wake, Worker};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::command::{Daemon, Observer};
use crate::objects::quirks;
use crate::objects::session::Session;

/// How many unread events are kept.
const CAPACITY: usize = 10_000;

/// For this long after a change, more are expected.
const LIVELY: Duration = Duration::from_secs(1);
/// The shortest pause between readings while more changes are expected.
const EAGER: Duration = Duration::from_millis(20);
/// The shortest and the longest pause otherwise.
const IDLE: Duration = Duration::from_millis(250);
const LONGEST_IDLE: Duration = Duration::from_secs(2);
/// The pause when tmux announces changes. It does not announce that a kept pane has died.
const ANNOUNCED_IDLE: Duration = Duration::from_secs(1);
/// On a slow server, how many times as long as a reading the pause after it is.
const EAGER_RATIO: u32 = 4;
const IDLE_RATIO: u32 = 100;

/// A stream of [`Event`]s, as [`Session::events`] follows them.
///
/// The stream is also an [`Iterator`]. Reading it that way has no deadline: it blocks until
/// something changes or the session ends. Use [`recv_timeout`](Self::recv_timeout) to limit the
/// wait.
pub struct Events {
    watcher: Arc<Watcher>,
    _worker: Worker,
}

struct Watcher {
    session: Session,
    /// The session's daemon, reached through its socket.
    direct: Daemon,
    last: Mutex<Reading>,
    feed: Feed<Event>,
}

struct Reading {
    state: State,
    /// When a reading last differed from the one before it.
    changed: Instant,
}

impl Session {
    /// Follows what changes in this session and on its server, until the session or daemon ends.
    ///
    /// The stream reads the server's state again and again, and its events are the differences
    /// between those readings. So a change that somebody else makes and undoes between two readings
    /// is not seen.
    ///
    /// There is a reading after each change made through this [`Server`](crate::Server). A timer
    /// adds one every 20 ms in the second after a change, and every 250 ms otherwise. On a large or
    /// slow server the timer slows down, and readings can be up to 2 s apart.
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
    /// The [usual errors](Error).
    #[doc(alias = "control mode")]
    pub fn events(&self) -> Result<Events> {
        let connection = if quirks::control_client_is_safe(&self.daemon)? {
            Some(Connection::attach(self, false)?)
        } else {
            None
        };
        let direct = self.daemon.by_socket();
        let last = Mutex::new(Reading {
            state: State::read(direct.call(), self)?,
            changed: Instant::now(),
        });
        let watcher = Arc::new(Watcher {
            session: self.clone(),
            direct,
            last,
            feed: Feed::new(CAPACITY, "events"),
        });
        self.daemon
            .tmux()
            .observe(Arc::<Watcher>::downgrade(&watcher));
        let reader = watcher.clone();
        Ok(Events {
            watcher,
            _worker: Worker::spawn(move |stop| reader.run(&stop, connection))?,
        })
    }
}

impl Watcher {
    fn run(&self, stop: &UnixStream, mut connection: Option<Connection>) {
        let mut pause = EAGER;
        while !self.feed.is_closed() {
            let fds = match &connection {
                Some(connection) => connection.fds().to_vec(),
                None => Vec::new(),
            };
            match worker::wait(stop, &fds, pause) {
                Wake::Stop => return,
                Wake::Readable => {
                    // Somebody may have detached our client. The timer still works.
                    if let Some(client) = &mut connection
                        && !self.hear(client)
                    {
                        connection = None;
                    }
                }
                Wake::TimedOut => {}
            }
            let started = Instant::now();
            self.look();
            let since_change = lock(&self.last).changed.elapsed();
            pause = next_pause(since_change, started.elapsed(), connection.is_some());
        }
    }

    /// Passes on the notifications that have no typed event. False if the client has gone.
    fn hear(&self, connection: &mut Connection) -> bool {
        let open = connection.read(|line| {
            if let Line::Other(line) = line {
                self.feed.push(&[Event::Other { line: line.into() }]);
            }
        });
        open.unwrap_or(false)
    }
}

/// How long to wait after a reading that took `cost`.
fn next_pause(since_change: Duration, cost: Duration, tmux_announces: bool) -> Duration {
    if since_change < LIVELY {
        (cost * EAGER_RATIO).max(EAGER)
    } else if tmux_announces {
        ANNOUNCED_IDLE
    } else {
        (cost * IDLE_RATIO).clamp(IDLE, LONGEST_IDLE)
    }
}

impl Observer for Watcher {
    fn look(&self) {
        let mut last = lock(&self.last);
        if self.feed.is_closed() {
            return;
        }
        let call = self.direct.call().within(Deadline::after(Duration::ZERO));
        match State::read(call, &self.session) {
            Ok(state) => {
                let events = last.state.changes(&state);
                last.state = state;
                if !events.is_empty() {
                    last.changed = Instant::now();
                }
                self.feed.push(&events);
            }
            Err(error) if error.is_gone() => {
                self.feed.push(&[Event::SessionClosed {
                    session: self.session.clone(),
                }]);
                self.feed.close(Ok(()));
            }
            Err(error) if error.is_retryable() || matches!(error, Error::Timeout { .. }) => {}
            Err(error) => self.feed.close(Err(error)),
        }
    }
}

impl Events {
    /// Waits up to `timeout` for the next event. Returns `None` once the session has ended and
    /// every event has been read.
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
    /// [`WaitTimedOut`](Error::WaitTimedOut) leaves the stream usable. So does [`Gap`](Error::Gap),
    /// which means that over 10,000 events were unread and the oldest were dropped. Any other error
    /// ends the stream.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Option<Event>> {
        let taken = self.watcher.feed.take(1, timeout)?;
        Ok(taken.and_then(|mut events| events.pop()))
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
        f.debug_tuple("Events")
            .field(&self.watcher.session)
            .finish()
    }
}
