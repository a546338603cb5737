//! The readings that all the event streams of one `Server` share.
//!
//! One invocation reads for all of them, so a change costs the same however many are open.

use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use super::event::Event;
use super::feed::{Feed, lock};
use super::state::State;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::command::{Daemon, Observer, Operate};
use crate::objects::session::Session;

/// How many unread events are kept.
const CAPACITY: usize = 10_000;

/// One stream's share of the readings.
pub(super) struct Subscriber {
    pub session: Session,
    pub feed: Feed<Event>,
    /// The session's daemon, reached through its socket.
    direct: Daemon,
    seen: Mutex<Seen>,
}

struct Seen {
    state: Arc<State>,
    /// When a reading last differed from the one before it.
    changed: Instant,
    /// Why a reading failed. It takes time to find out what that means, so no caller does it.
    failure: Option<Error>,
}

impl Subscriber {
    pub fn since_change(&self) -> Duration {
        self.session.clock().since(lock(&self.seen).changed)
    }

    pub fn failure(&self) -> Option<Error> {
        lock(&self.seen).failure.clone()
    }

    /// Tells of the session's end, which is the stream's too.
    pub fn close(&self) {
        self.feed.push(&[Event::SessionClosed {
            session: self.session.clone(),
        }]);
        self.feed.close(Ok(()));
    }

    fn is_open(&self) -> bool {
        !self.feed.is_closed() && self.failure().is_none()
    }

    fn update(&self, state: &Arc<State>) {
        let mut seen = lock(&self.seen);
        let events = seen.state.changes(state);
        seen.state = state.clone();
        if !events.is_empty() {
            seen.changed = self.session.clock().now();
            self.feed.push(&events);
        }
    }

    fn fail(&self, error: &Error) {
        match error {
            Error::NotFound { .. } => self.close(),
            // The next reading makes up for this one.
            Error::Timeout { .. } => {}
            error if error.is_retryable() => {}
            error => lock(&self.seen).failure = Some(error.clone()),
        }
    }
}

/// Takes the readings one at a time, so that every stream sees them in order.
#[derive(Default)]
pub(super) struct Readings {
    subscribers: Mutex<Vec<Weak<Subscriber>>>,
    progress: Mutex<Progress>,
    finished: Condvar,
}

#[derive(Default)]
struct Progress {
    under_way: bool,
    last: Option<Timing>,
}

/// When a reading was taken.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub started: Instant,
    pub ended: Instant,
    /// False if it ran out of time.
    complete: bool,
}

/// The right to take a reading. It passes on when dropped, so also after a panic.
struct Turn<'a>(&'a Readings);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock(&self.0.progress).under_way = false;
        self.0.finished.notify_all();
    }
}

impl Readings {
    /// Reads `session` for the first time, and includes it in every reading from then on.
    pub fn subscribe(&self, session: &Session) -> Result<Arc<Subscriber>> {
        let direct = session.daemon.by_socket();
        let states = State::read(direct.call(), &session.daemon, &[session])?;
        let state = states.into_values().next();
        let seen = Seen {
            state: state.ok_or_else(|| Error::protocol("no reading of the session"))?,
            changed: session.clock().now(),
            failure: None,
        };
        let subscriber = Arc::new(Subscriber {
            session: session.clone(),
            feed: Feed::new(CAPACITY, "events")?,
            direct: direct.detached(),
            seen: Mutex::new(seen),
        });
        lock(&self.subscribers).push(Arc::downgrade(&subscriber));
        Ok(subscriber)
    }

    pub fn last(&self) -> Option<Timing> {
        lock(&self.progress).last
    }

    /// Makes sure, if it can by `deadline`, that there has been a reading that started after
    /// `since`.
    pub fn refresh(&self, since: Instant, deadline: Deadline) {
        let Some(_turn) = self.turn(since, deadline) else {
            return;
        };
        let started = deadline.clock().now();
        let mut open = self.open_subscribers();
        // After a restart, streams of the daemon that has gone may still be open.
        while let Some(first) = open.first() {
            let daemon = first.session.daemon.clone();
            let (same, others): (Vec<_>, Vec<_>) = open
                .into_iter()
                .partition(|subscriber| subscriber.session.daemon == daemon);
            read_for(&same, deadline);
            open = others;
        }
        lock(&self.progress).last = Some(Timing {
            started,
            ended: deadline.clock().now(),
            complete: !deadline.passed(),
        });
    }

    /// Waits for the reading under way. `None` if no other is needed, or there is no time for it.
    fn turn(&self, since: Instant, deadline: Deadline) -> Option<Turn<'_>> {
        let is_needed = |progress: &Progress| {
            let serves = |last: Timing| last.complete && last.started > since;
            !progress.last.is_some_and(serves)
        };
        let mut progress = lock(&self.progress);
        while progress.under_way && is_needed(&progress) && !deadline.passed() {
            let woken = self.finished.wait_timeout(progress, deadline.slice());
            (progress, _) = woken.unwrap_or_else(PoisonError::into_inner);
        }
        if progress.under_way || !is_needed(&progress) || deadline.passed() {
            return None;
        }
        progress.under_way = true;
        Some(Turn(self))
    }

    fn open_subscribers(&self) -> Vec<Arc<Subscriber>> {
        let mut subscribers = lock(&self.subscribers);
        subscribers.retain(|subscriber| subscriber.strong_count() > 0);
        let live = subscribers.iter().filter_map(Weak::upgrade);
        live.filter(|subscriber| subscriber.is_open()).collect()
    }
}

impl Observer for Readings {
    fn look(&self, deadline: Deadline) {
        self.refresh(deadline.clock().now(), deadline);
    }
}

/// Takes one reading for `subscribers`, which are of one daemon.
fn read_for(subscribers: &[Arc<Subscriber>], deadline: Deadline) {
    let Some(first) = subscribers.first().filter(|_| !deadline.passed()) else {
        return;
    };
    let mut ids = HashSet::new();
    let sessions: Vec<&Session> = subscribers
        .iter()
        .map(|subscriber| &subscriber.session)
        .filter(|session| ids.insert(session.id()))
        .collect();
    let call = first.direct.call().timeout(deadline.remaining());
    match State::read(call, &first.session.daemon, &sessions) {
        Ok(states) => {
            for subscriber in subscribers {
                if let Some(state) = states.get(&subscriber.session.id()) {
                    subscriber.update(state);
                }
            }
        }
        // One session that has gone stops the reading for all. Halving finds which.
        Err(Error::NotFound { .. }) if sessions.len() > 1 => {
            let half = &sessions[..sessions.len() / 2];
            let (some, others): (Vec<_>, Vec<_>) = subscribers
                .iter()
                .cloned()
                .partition(|subscriber| half.contains(&&subscriber.session));
            read_for(&some, deadline);
            read_for(&others, deadline);
        }
        Err(error) => {
            for subscriber in subscribers {
                subscriber.fail(&error);
            }
        }
    }
}
