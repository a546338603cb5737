//! A session's events.
//!
//! They come from comparing readings, on every release. From 3.8 a control client says when to
//! read. Before that no control client is safe, and a timer does.

use std::fmt;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::control::{Connection, Line};
use super::feed::{Feed, Worker, lock, readable};
use super::state::State;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::{Daemon, Observer};
use crate::objects::client::Client;
use crate::objects::pane::Pane;
use crate::objects::quirks;
use crate::objects::session::Session;
use crate::objects::window::{Window, Winlink};

/// How many unread events are kept.
const CAPACITY: usize = 10_000;
/// How often to read in the second after a change, and otherwise.
const EAGER: Duration = Duration::from_millis(20);
const IDLE: Duration = Duration::from_millis(250);

/// Something that changed. Windows and panes are the watched session's; sessions, clients and
/// buffers are the whole server's.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// A session was created.
    #[non_exhaustive]
    SessionCreated {
        /// The session.
        session: Session,
        /// Its name.
        name: Text,
    },
    /// A session was renamed.
    #[non_exhaustive]
    SessionRenamed {
        /// The session.
        session: Session,
        /// Its new name.
        name: Text,
    },
    /// A session ended. For the watched session this is the last event.
    #[non_exhaustive]
    SessionClosed {
        /// The session.
        session: Session,
    },
    /// A window was created in, or linked or moved into, this place.
    #[non_exhaustive]
    WindowLinked {
        /// The place.
        link: Winlink,
        /// The window's name.
        name: Text,
    },
    /// A window ended, or was unlinked or moved from this place.
    #[non_exhaustive]
    WindowUnlinked {
        /// The place.
        link: Winlink,
    },
    /// A window was renamed.
    #[non_exhaustive]
    WindowRenamed {
        /// The window.
        window: Window,
        /// Its new name.
        name: Text,
    },
    /// The session has another current window.
    #[non_exhaustive]
    ActiveWindowChanged {
        /// The current window.
        link: Winlink,
    },
    /// A window's panes were resized, rearranged or zoomed.
    #[non_exhaustive]
    LayoutChanged {
        /// The window.
        window: Window,
    },
    /// A window has another active pane.
    #[non_exhaustive]
    ActivePaneChanged {
        /// The window.
        window: Window,
        /// The active pane.
        pane: Pane,
    },
    /// A pane was created in, or moved into, a window.
    #[non_exhaustive]
    PaneAdded {
        /// The pane.
        pane: Pane,
        /// The window.
        window: Window,
    },
    /// A pane closed, or left a window.
    #[non_exhaustive]
    PaneRemoved {
        /// The pane.
        pane: Pane,
        /// The window that it was in.
        window: Window,
    },
    /// A pane's program ended, and the pane was kept.
    #[non_exhaustive]
    PaneDied {
        /// The pane.
        pane: Pane,
    },
    /// A pane entered or left a mode.
    #[non_exhaustive]
    PaneModeChanged {
        /// The pane.
        pane: Pane,
        /// Its mode now, such as `copy-mode`.
        mode: Option<Text>,
    },
    /// A client attached, or switched to another session.
    #[non_exhaustive]
    ClientAttached {
        /// The client.
        client: Client,
        /// Its session now.
        session: Session,
    },
    /// A client detached.
    #[non_exhaustive]
    ClientDetached {
        /// The client.
        client: Client,
    },
    /// A paste buffer was created or changed.
    #[non_exhaustive]
    BufferChanged {
        /// Its name.
        name: Text,
    },
    /// A paste buffer was deleted.
    #[non_exhaustive]
    BufferDeleted {
        /// Its name.
        name: Text,
    },
    /// A control-mode notification that has no variant here. Only from 3.8.
    #[non_exhaustive]
    Other {
        /// The line as tmux sent it.
        line: Text,
    },
}

/// A stream of [`Event`]s; see [`Session::events`]. As an iterator it blocks without limit.
pub struct Events {
    watcher: Arc<Watcher>,
    _worker: Worker,
}

struct Watcher {
    session: Session,
    direct: Daemon,
    /// The last reading, and when one last differed from the one before.
    last: Mutex<(State, Instant)>,
    feed: Feed<Event>,
}

impl Session {
    /// Follows what changes in this session and on its server, until the session or daemon ends.
    ///
    /// Events are the differences between readings. There is one after each change made through
    /// this [`Server`](crate::Server), and otherwise every 20 to 250 ms, or from 3.8 whenever tmux
    /// announces a change. So something that others do and undo between two readings is not seen.
    ///
    /// Before 3.8 nothing attaches. From 3.8 a control client does, which changes no size, selection
    /// or environment; see [`ClientInfo::is_watcher`](crate::ClientInfo::is_watcher).
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "control mode")]
    pub fn events(&self) -> Result<Events> {
        let connection = quirks::control_client_is_safe(&self.daemon)?
            .then(|| Connection::attach(self, false))
            .transpose()?;
        let direct = self.daemon.by_socket();
        let last = Mutex::new((State::read(direct.call(), self)?, Instant::now()));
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
            let fds = connection
                .as_ref()
                .map_or(Vec::new(), |connection| connection.fds().into());
            let Some(announced) = readable(stop, &fds, pause) else {
                return;
            };
            let open = connection.as_mut().filter(|_| announced).map(|connection| {
                connection.read(|line| {
                    if let Line::Other(line) = line {
                        self.feed.push(&[Event::Other { line: line.into() }]);
                    }
                })
            });
            // Somebody may have detached our client. The timer still works.
            connection = connection.filter(|_| matches!(open, None | Some(Ok(true))));
            let started = Instant::now();
            self.look();
            pause = match (
                lock(&self.last).1.elapsed() < Duration::from_secs(1),
                &connection,
            ) {
                (true, _) => EAGER.max(started.elapsed() * 4),
                // tmux does not announce that a kept pane has died.
                (false, Some(_)) => IDLE * 4,
                (false, None) => (started.elapsed() * 100).clamp(IDLE, IDLE * 8),
            };
        }
    }
}

impl Observer for Watcher {
    fn look(&self) {
        let mut last = lock(&self.last);
        if self.feed.is_closed() {
            return;
        }
        match State::read(
            self.direct.call().within(Deadline::after(Duration::ZERO)),
            &self.session,
        ) {
            Ok(state) => {
                let events = last.0.changes(&state);
                *last = (
                    state,
                    if events.is_empty() {
                        last.1
                    } else {
                        Instant::now()
                    },
                );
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
    /// The next event, or `None` once the session has ended.
    ///
    /// # Errors
    /// [`WaitTimedOut`](Error::WaitTimedOut) and, after 10,000 unread events, [`Gap`](Error::Gap)
    /// leave the stream usable. Any other error ends it.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Option<Event>> {
        Ok(self
            .watcher
            .feed
            .take(1, timeout)?
            .and_then(|mut events| events.pop()))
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
