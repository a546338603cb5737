//! When a server's stream looks: on a timer, and after each change made through its `Server`.

use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use super::subscription::Subscription;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::lock::{lock, lock_by};
use crate::base::pace::Pacing;
use crate::command::{Daemon, Observer, Operate};
use crate::watch::end::unless_gone;
use crate::watch::follower::may_pass;
use crate::watch::worker::{self, Woken};

/// The time that the thread gives to catching up, which dropping the stream waits for. It doubles
/// after each timeout, so that a long journal gets through a slow connection.
const CATCHING_UP: Duration = Duration::from_secs(2);
/// How many answers in a row may be unreadable. From 3.7 a daemon that is held up cuts one short.
const MOST_UNREADABLE: u32 = 5;

/// A subscription, until its stream ends.
type Shared = Mutex<Option<Subscription>>;

/// What a stream's thread works with. Dropping it ends the subscription.
pub(super) struct Poller {
    daemon: Daemon,
    subscription: Arc<Shared>,
    _observer: Arc<Subscriptions>,
}

/// The subscriptions of one `Server`.
#[derive(Default)]
struct Subscriptions(Mutex<Vec<Weak<Shared>>>);

impl Poller {
    pub fn new(daemon: &Daemon, subscription: Subscription) -> Self {
        let subscription = Arc::new(Mutex::new(Some(subscription)));
        let observer = daemon.tmux().observers.of_type::<Subscriptions>();
        let mut all = lock(&observer.0);
        all.retain(|other| other.strong_count() > 0);
        all.push(Arc::downgrade(&subscription));
        drop(all);
        Self {
            daemon: daemon.detached(),
            subscription,
            _observer: observer,
        }
    }

    /// Keeps looking until the daemon has gone, or until `stop`.
    pub fn run(self, stop: &UnixStream) -> Result<()> {
        let (limits, clock) = (self.daemon.limits(), self.daemon.clock());
        let mut pause = Pacing::BACKGROUND.pause(Duration::ZERO, Duration::ZERO);
        let (mut patience, mut unreadable) = (CATCHING_UP, 0);
        while worker::wait(stop, [], limits.deadline(pause)) != Woken::Stop {
            let mut subscription = lock(&self.subscription);
            let Some(subscription) = &mut *subscription else {
                break;
            };
            let started = clock.now();
            match subscription.catch_up(limits.with_timeout(patience.min(limits.timeout))) {
                Ok(()) => (patience, unreadable) = (CATCHING_UP, 0),
                Err(Error::Timeout { .. }) => patience = patience.saturating_mul(2),
                Err(Error::Protocol { .. }) if unreadable < MOST_UNREADABLE => unreadable += 1,
                Err(error) if may_pass(&error) => {}
                Err(error) => {
                    unless_gone::<()>(&self.daemon, Err(error))?;
                    subscription.finish();
                    break;
                }
            }
            pause = Pacing::BACKGROUND.pause(subscription.since_change(), clock.since(started));
        }
        Ok(())
    }
}

impl Drop for Poller {
    fn drop(&mut self) {
        // A caller that is looking may hold the last reference, and the hooks must not wait for it.
        let subscription = lock(&self.subscription).take();
        drop(subscription);
    }
}

impl Observer for Subscriptions {
    fn look(&self, deadline: Deadline) {
        let all = lock(&self.0).clone();
        for shared in all.iter().filter_map(Weak::upgrade) {
            let mut locked = lock_by(&shared, deadline).filter(|_| !deadline.passed());
            if let Some(subscription) = locked.as_deref_mut().and_then(Option::as_mut) {
                // It has the caller's time and cancels, but its changes are not the caller's.
                let mut limits = deadline.limits().detached();
                limits.cancels.clone_from(&deadline.limits().cancels);
                // The stream's own thread meets any error that lasts.
                let _ = subscription.catch_up(limits.with_timeout(deadline.remaining()));
            }
        }
    }
}
