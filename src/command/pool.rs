//! A server's standing connections, between two calls.
//!
//! A daemon does not exit while any connection is open. So none is kept for long, and a thread
//! closes those that nobody comes back for. That thread lives only while calls keep coming.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{fmt, mem};

use super::answer::Signature;
use crate::base::release::Since;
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

const NEAR: Terms = Terms {
    idle: Duration::from_millis(100),
    lifetime: Duration::from_millis(250),
};
/// Over a network a new connection costs a round trip.
const FAR: Terms = Terms {
    idle: Duration::from_millis(750),
    lifetime: Duration::from_millis(750),
};

/// How often idle connections are examined.
const TICK: Duration = Duration::from_millis(10);
/// How long calls hold back, so that a daemon which wants to exit is left with no connection.
const LULL: Duration = Duration::from_millis(50);

/// Each call on a connection is sourced from the one before it. Where tmux limits that to 50, the
/// rest is left for the user's hooks.
const CALLS_WHERE_LIMITED: usize = 40;
const CALLS: usize = 200;

/// Whether a daemon has a reason to stay.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Outlook {
    /// It has a session that it stays up for.
    Working,
    /// It has none and stays all the same, or has not said.
    #[default]
    Idle,
    /// Only its connections keep it from exiting.
    Leaving,
}

/// A standing connection, and the daemon that it is known to reach.
pub(super) struct Line {
    pub standing: Standing,
    pub lease: Lease,
}

/// What lasts from one call on a [`Line`] to the next.
pub(super) struct Lease {
    pub signature: Signature,
    opened: Instant,
    calls: usize,
}

impl Lease {
    pub fn new(signature: Signature) -> Self {
        Self {
            signature,
            opened: Instant::now(),
            calls: 0,
        }
    }

    fn has_run_out(&self, terms: Terms) -> bool {
        let is_limited = self.signature.details.version.has(Since::SOURCE_DEPTH);
        let most = if is_limited {
            CALLS_WHERE_LIMITED
        } else {
            CALLS
        };
        self.calls >= most || self.opened.elapsed() > terms.lifetime
    }
}

/// Dropping it closes its connections and ends its thread.
pub(super) struct Pool(Arc<Shared>);

struct Shared {
    terms: Terms,
    state: Mutex<State>,
    dropped: Condvar,
}

#[derive(Default)]
struct State {
    /// Each with the time at which it was put back. The newest is the last.
    idle: Vec<(Line, Instant)>,
    /// When the latest call ended that could have used one.
    last_call: Option<Instant>,
    outlook: Outlook,
    lull_ends: Option<Instant>,
    keeper: Option<JoinHandle<()>>,
    /// Whether that thread is to go on.
    is_kept: bool,
}

impl State {
    fn is_busy(&self, terms: Terms) -> bool {
        self.last_call
            .is_some_and(|ended| ended.elapsed() < terms.idle)
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Closes connections as they go out of use, until none is left.
    fn keep(&self) {
        let is_wanted = |(line, since): &(Line, Instant)| {
            since.elapsed() < self.terms.idle
                && !line.lease.has_run_out(self.terms)
                && line.standing.is_quiet()
        };
        let mut state = self.lock();
        while state.is_kept {
            let woken = self.dropped.wait_timeout(state, TICK);
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
            state.idle.retain(is_wanted);
            state.is_kept &= state.is_busy(self.terms) || !state.idle.is_empty();
        }
    }
}

impl Pool {
    pub fn on(host: &Host) -> Self {
        Self(Arc::new(Shared {
            terms: if host.is_cheap_to_ask() { NEAR } else { FAR },
            state: Mutex::default(),
            dropped: Condvar::new(),
        }))
    }

    /// Whether calls are coming so closely that a connection is worth keeping.
    pub fn is_busy(&self) -> bool {
        self.0.lock().is_busy(self.0.terms)
    }

    pub fn has_line(&self) -> bool {
        !self.0.lock().idle.is_empty()
    }

    pub fn note_call(&self) {
        self.0.lock().last_call = Some(Instant::now());
    }

    /// A connection that no other call can get until it is [`put`](Self::put) back.
    pub fn take(&self) -> Option<Line> {
        self.0.lock().idle.pop().map(|(line, _)| line)
    }

    /// Keeps `line` for a later call, or closes it.
    pub fn put(&self, mut line: Line) {
        line.lease.calls += 1;
        let mut state = self.0.lock();
        if line.lease.has_run_out(self.0.terms) || state.outlook != Outlook::Working {
            return;
        }
        if !state.is_kept {
            // An earlier thread has let go of the lock for good, so this takes no time.
            state.keeper.take().map(JoinHandle::join);
            let shared = self.0.clone();
            let keeper = thread::Builder::new().name("tmuxkit-pool".into());
            state.keeper = keeper.spawn(move || shared.keep()).ok();
            state.is_kept = state.keeper.is_some();
        }
        if state.is_kept {
            state.idle.push((line, Instant::now()));
        }
    }

    pub fn close_idle(&self) {
        let idle = mem::take(&mut self.0.lock().idle);
        drop(idle);
    }

    pub fn has_seen_work(&self) -> bool {
        self.0.lock().outlook == Outlook::Working
    }

    pub fn note_outlook(&self, outlook: Outlook) {
        let mut state = self.0.lock();
        state.outlook = outlook;
        // Calls from several threads can overlap for ever, and so keep a daemon from exiting.
        if outlook == Outlook::Leaving {
            state.lull_ends = Some(Instant::now() + LULL);
            state.idle.clear();
        }
    }

    /// How long a call should still hold back.
    pub fn lull(&self) -> Option<Duration> {
        let ends = self.0.lock().lull_ends?;
        ends.checked_duration_since(Instant::now())
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let keeper = {
            let mut state = self.0.lock();
            state.idle.clear();
            state.is_kept = false;
            state.keeper.take()
        };
        self.0.dropped.notify_all();
        keeper.map(JoinHandle::join);
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").finish_non_exhaustive()
    }
}
