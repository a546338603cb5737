//! The event streams of one `Server`, and the readings that they share.
//!
//! One invocation reads for all of them, so a change costs the same however many are open.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

use super::reading::Reading;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::lock::{lock, try_lock};
use crate::base::pace::Pace;
use crate::command::{Daemon, Observer, Operate};
use crate::objects::session::Session;
use crate::watch::events::event::Event;
use crate::watch::events::stream::{EventFeed, new_feed};
use crate::watch::follower::may_pass;

/// One stream's share of the readings.
pub(super) struct Subscriber {
    pub session: Session,
    pub feed: Arc<EventFeed>,
    /// The session's daemon, reached through its socket.
    direct: Daemon,
    seen: Mutex<Seen>,
}

struct Seen {
    reading: Arc<Reading>,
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
        let session = self.session.clone();
        self.feed.push(&[Ok(Event::SessionClosed { session })]);
        self.feed.close(Ok(()));
    }

    fn update(&self, reading: &Arc<Reading>) {
        let mut seen = lock(&self.seen);
        let events = seen.reading.changes(reading);
        seen.reading = reading.clone();
        if !events.is_empty() {
            seen.changed = self.session.clock().now();
            self.feed.push(&Vec::from_iter(events.into_iter().map(Ok)));
        }
    }

    fn fail(&self, error: &Error) {
        match error {
            Error::NotFound { .. } => self.close(),
            // The next reading makes up for this one.
            error if may_pass(error) => {}
            error => lock(&self.seen).failure = Some(error.clone()),
        }
    }
}

#[derive(Default)]
pub(super) struct Subscribers {
    all: Mutex<Vec<Weak<Subscriber>>>,
    /// Held while a reading is taken, so that every stream sees the readings in order.
    taking: Mutex<()>,
    last: Mutex<Option<Timing>>,
}

/// When a reading was taken.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub started: Instant,
    pub ended: Instant,
    /// False if it ran out of time, or its caller was cancelled.
    complete: bool,
}

impl Subscribers {
    /// Reads `session` for the first time, and includes it in every reading from then on.
    pub fn add(&self, session: &Session) -> Result<Arc<Subscriber>> {
        let direct = session.daemon.by_socket();
        let mut readings = Reading::take(direct.call(), &session.daemon, &[session])?;
        let reading = readings.remove(&session.id());
        let seen = Seen {
            reading: reading.ok_or_else(|| Error::protocol("no reading of the session"))?,
            changed: session.clock().now(),
            failure: None,
        };
        let subscriber = Arc::new(Subscriber {
            session: session.clone(),
            feed: new_feed()?,
            direct,
            seen: Mutex::new(seen),
        });
        lock(&self.all).push(Arc::downgrade(&subscriber));
        Ok(subscriber)
    }

    pub fn last(&self) -> Option<Timing> {
        *lock(&self.last)
    }

    /// Makes sure, if it can by `deadline`, that there has been a reading that started after
    /// `since`.
    pub fn refresh(&self, since: Instant, deadline: Deadline) {
        let Some(_taking) = self.wait_to_take(since, deadline) else {
            return;
        };
        let started = deadline.clock().now();
        read_for(self.open(), deadline);
        *lock(&self.last) = Some(Timing {
            started,
            ended: deadline.clock().now(),
            complete: !deadline.passed() && !deadline.is_cancelled(),
        });
    }

    /// Waits for the reading under way. `None` if no other is needed, or there is no time for it.
    fn wait_to_take(&self, since: Instant, deadline: Deadline) -> Option<MutexGuard<'_, ()>> {
        let serves = |last: Timing| last.complete && last.started > since;
        let is_needed = || !self.last().is_some_and(serves) && !deadline.passed();
        let mut taking = None;
        Pace::new(deadline).until(|| {
            taking = try_lock(&self.taking);
            taking.is_some() || !is_needed()
        });
        taking.filter(|_| is_needed())
    }

    fn open(&self) -> Vec<Arc<Subscriber>> {
        let mut all = lock(&self.all);
        all.retain(|subscriber| subscriber.strong_count() > 0);
        let is_open = |it: &Arc<Subscriber>| !it.feed.is_closed() && it.failure().is_none();
        all.iter()
            .filter_map(Weak::upgrade)
            .filter(is_open)
            .collect()
    }
}

impl Observer for Subscribers {
    fn look(&self, deadline: Deadline) {
        self.refresh(deadline.clock().now(), deadline);
    }
}

/// Takes a reading for `subscribers`.
fn read_for(subscribers: Vec<Arc<Subscriber>>, deadline: Deadline) {
    let Some(first) = subscribers.first().filter(|_| !deadline.passed()) else {
        return;
    };
    let read_apart = |belongs: &dyn Fn(&Session) -> bool| {
        let (some, others) = subscribers
            .iter()
            .cloned()
            .partition(|it| belongs(&it.session));
        read_for(some, deadline);
        read_for(others, deadline);
    };
    let daemon = &first.session.daemon;
    let mut known = HashSet::new();
    let mut sessions: Vec<_> = subscribers.iter().map(|it| &it.session).collect();
    sessions.retain(|session| known.insert((session.daemon.pid(), session.id())));
    // After a restart, streams of the daemon that has gone may still be open.
    if sessions.iter().any(|session| session.daemon != *daemon) {
        return read_apart(&|session| session.daemon == *daemon);
    }
    let direct = first.direct.under(deadline.limits().clone());
    match Reading::take(
        direct.call().timeout(deadline.remaining()),
        daemon,
        &sessions,
    ) {
        Ok(readings) => {
            for subscriber in &subscribers {
                if let Some(reading) = readings.get(&subscriber.session.id()) {
                    subscriber.update(reading);
                }
            }
        }
        // One session that has gone stops the reading for all. Halving finds which.
        Err(Error::NotFound { .. }) if sessions.len() > 1 => {
            read_apart(&|session| sessions[..sessions.len() / 2].contains(&session));
        }
        Err(error) => subscribers.iter().for_each(|it| it.fail(&error)),
    }
}
