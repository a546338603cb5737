//! A server's standing connections, between two calls.
//!
//! A daemon does not exit while any connection is open. So none is kept for long, and a thread
//! closes those that nobody comes back for. That thread lives only while calls keep coming.
//!
//! A [`Stock`] makes every decision, from the time that it is told. A [`Pool`] adds the clock, the
//! lock and the thread.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};
use std::{fmt, mem, thread};

use super::answer::Signature;
use crate::base::clock::Clock;
use crate::base::fork::Owner;
use crate::base::lock::{lock, try_lock};
use crate::base::release::Since;
use crate::base::thread::Thread;
use crate::host::Host;
use crate::transport::Standing;

/// How long connections are kept.
#[derive(Clone, Copy)]
struct Terms {
    /// One is kept only for calls that follow one another more closely than this.
    idle: Duration,
    /// How long one is used for. Nothing tells it that the daemon's last session has ended.
    lifetime: Duration,
}

const SHORT: Terms = Terms {
    idle: Duration::from_millis(100),
    lifetime: Duration::from_millis(250),
};
/// For a host where a new connection costs a round trip.
const LONG: Terms = Terms {
    idle: Duration::from_millis(750),
    lifetime: Duration::from_millis(750),
};

/// How often idle connections are examined.
const TICK: Duration = Duration::from_millis(10);
/// How long calls hold back, so that a daemon which wants to exit is left with no connection.
const HOLDING_BACK: Duration = Duration::from_millis(50);

/// Each call on a connection is sourced from the one before it. Where tmux limits that to 50, the
/// rest is left for the user's hooks.
const CALLS_WHERE_LIMITED: usize = 40;
const CALLS: usize = 200;

/// How many calls a server makes before any connection stands. A process that exits while one does
/// leaves some kilobytes in the daemon, and a tool that makes a few calls may be run very often.
const FIRST_CALLS: usize = 32;

/// Whether a daemon has a reason to stay.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Workload {
    /// It has a session that it stays up for.
    Working,
    /// It has none and stays all the same, or has not said.
    Idle,
    /// Only its connections keep it from exiting.
    Leaving,
}

/// What lasts from one call on a connection to the next.
pub(super) struct Lease {
    /// The daemon that the connection is known to reach.
    pub signature: Signature,
    opened: Instant,
    calls_left: usize,
}

impl Lease {
    pub fn new(signature: Signature, opened: Instant) -> Self {
        let is_limited = signature.details.version.has(Since::SOURCE_DEPTH);
        let calls_left = if is_limited {
            CALLS_WHERE_LIMITED
        } else {
            CALLS
        };
        Self {
            signature,
            opened,
            calls_left,
        }
    }

    fn holds(&self, terms: Terms, now: Instant) -> bool {
        self.calls_left > 0 && now - self.opened <= terms.lifetime
    }
}

/// The idle connections, each of which is a `C`, and what decides whether they are kept.
struct Stock<C> {
    terms: Terms,
    /// Each with the time at which it was put back. The newest is the last.
    idle: Vec<(C, Lease, Instant)>,
    /// When the latest call ended that could have used one.
    last_call: Option<Instant>,
    /// How many calls have ended.
    calls: usize,
    workload: Workload,
    /// When the daemon last said that it was leaving.
    left_at: Option<Instant>,
    /// Whether a thread is looking after the connections.
    is_tended: bool,
}

impl<C> Stock<C> {
    fn new(terms: Terms) -> Self {
        Self {
            terms,
            idle: Vec::new(),
            last_call: None,
            calls: 0,
            workload: Workload::Idle,
            left_at: None,
            is_tended: false,
        }
    }

    fn is_busy(&self, now: Instant) -> bool {
        self.had_a_call_within(self.terms.idle, now)
    }

    fn had_a_call_within(&self, time: Duration, now: Instant) -> bool {
        (self.last_call).is_some_and(|ended| now - ended < time)
    }

    fn take(&mut self) -> Option<(C, Lease)> {
        let (connection, lease, _) = self.idle.pop()?;
        Some((connection, lease))
    }

    /// Keeps a connection that has served a call, or closes it. True if a thread must be started.
    fn put(&mut self, connection: C, mut lease: Lease, now: Instant) -> bool {
        lease.calls_left = lease.calls_left.saturating_sub(1);
        if !lease.holds(self.terms, now) || self.workload != Workload::Working {
            return false;
        }
        self.idle.push((connection, lease, now));
        !mem::replace(&mut self.is_tended, true)
    }

    /// Closes the connections that have gone out of use. False once the thread is to end.
    fn tend(&mut self, now: Instant, is_quiet: impl Fn(&C) -> bool) -> bool {
        self.idle.retain(|(connection, lease, since)| {
            now - *since < self.terms.idle && lease.holds(self.terms, now) && is_quiet(connection)
        });
        self.is_tended &= self.is_busy(now) || !self.idle.is_empty();
        self.is_tended
    }

    /// Closes every connection, and has the thread end.
    fn abandon(&mut self) {
        self.idle.clear();
        self.is_tended = false;
    }

    fn note_workload(&mut self, workload: Workload, now: Instant) {
        self.workload = workload;
        // Calls from several threads can overlap for ever, and so keep a daemon from exiting.
        if workload == Workload::Leaving {
            self.left_at = Some(now);
            self.idle.clear();
        }
    }

    fn holding_back(&self, now: Instant) -> Option<Duration> {
        HOLDING_BACK.checked_sub(now - self.left_at?)
    }
}

/// Dropping it closes its connections and ends its thread.
pub(super) struct Pool {
    clock: Clock,
    stock: Arc<Mutex<Stock<Standing>>>,
    thread: Mutex<Option<Thread<()>>>,
    owner: Owner,
}

impl Pool {
    pub fn on(host: &Host) -> Self {
        let terms = if host.is_cheap_to_ask() { SHORT } else { LONG };
        Self {
            clock: host.limits().clock.clone(),
            stock: Arc::new(Stock::new(terms).into()),
            thread: Mutex::default(),
            owner: Owner::default(),
        }
    }

    /// A child that has inherited the pool has no stock, and only closes its copies of the
    /// connections. The parent's thread may have held the lock, and then holds it for ever.
    fn stock(&self) -> Option<MutexGuard<'_, Stock<Standing>>> {
        if self.owner.is_this_process() {
            return Some(lock(&self.stock));
        }
        try_lock(&self.stock)?.abandon();
        None
    }

    /// Whether calls are coming so closely that a connection is worth keeping.
    pub fn is_busy(&self) -> bool {
        let is_busy =
            |stock: &Stock<_>| stock.calls >= FIRST_CALLS && stock.is_busy(self.clock.now());
        self.stock().is_some_and(|stock| is_busy(&stock))
    }

    /// Whether they are coming so closely that one is worth a round trip too.
    pub fn is_in_a_run(&self) -> bool {
        (self.stock()).is_some_and(|stock| stock.had_a_call_within(SHORT.idle, self.clock.now()))
    }

    pub fn has_connection(&self) -> bool {
        self.stock().is_some_and(|stock| !stock.idle.is_empty())
    }

    pub fn note_call(&self) {
        if let Some(mut stock) = self.stock() {
            stock.last_call = Some(self.clock.now());
            stock.calls = stock.calls.saturating_add(1);
        }
    }

    /// A connection that no other call can get until it is [`put`](Self::put) back.
    pub fn take(&self) -> Option<(Standing, Lease)> {
        self.stock()?.take()
    }

    /// Keeps `standing` for a later call, or closes it.
    pub fn put(&self, standing: Standing, lease: Lease) {
        if let Some(mut stock) = self.stock()
            && stock.put(standing, lease, self.clock.now())
        {
            let (shared, clock) = (self.stock.clone(), self.clock.clone());
            let tend = move || {
                while lock(&shared).tend(clock.now(), Standing::is_quiet) {
                    thread::park_timeout(TICK);
                }
            };
            let started = Thread::spawn("tmuxkit-pool", tend).inspect_err(|_| stock.abandon());
            // An earlier thread has let go of the lock for good, so this takes no time.
            mem::replace(&mut *lock(&self.thread), started.ok()).map(Thread::join);
        }
    }

    pub fn close_idle(&self) {
        if let Some(mut stock) = self.stock() {
            stock.idle.clear();
        }
    }

    pub fn has_seen_work(&self) -> bool {
        (self.stock()).is_some_and(|stock| stock.workload == Workload::Working)
    }

    pub fn note_workload(&self, workload: Workload) {
        if let Some(mut stock) = self.stock() {
            stock.note_workload(workload, self.clock.now());
        }
    }

    /// How long a call should still hold back.
    pub fn holding_back(&self) -> Option<Duration> {
        self.stock()?.holding_back(self.clock.now())
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if let Some(mut stock) = self.stock() {
            stock.abandon();
        }
        let thread = try_lock(&self.thread).and_then(|mut thread| thread.take());
        thread.map(Thread::join);
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").finish_non_exhaustive()
    }
}

#[cfg(test)]
#[path = "../../tests/inside/pool.rs"]
mod tests;
