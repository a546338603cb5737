//! Time limits, and how often to look while waiting within one.

use std::thread;
use std::time::{Duration, Instant};

use super::cancel::Cancel;
use super::error::Error;
use super::text::Text;

/// How long anything that can be cancelled blocks at a time.
const SLICE: Duration = Duration::from_millis(15);
/// A cancel leaves a call this long to finish, so that an ordinary one has a known outcome.
const GRACE: Duration = Duration::from_millis(40);

/// For this long a wait is eager: each pause is a fraction of the time waited so far.
const EAGER_FOR: Duration = Duration::from_secs(1);
const EAGER_DIVISOR: u32 = 4;
const SHORTEST_EAGER: Duration = Duration::from_micros(100);
const LONGEST_EAGER: Duration = Duration::from_millis(6);

/// After that, each pause is this many times as long as the look before it.
const IDLE_RATIO: u32 = 120;
const SHORTEST_IDLE: Duration = Duration::from_millis(25);
const LONGEST_IDLE: Duration = Duration::from_millis(500);

/// A time limit, which a [`Cancel`] can bring forward. It stores a length, not an instant, so that
/// `Duration::MAX` cannot overflow.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Deadline<'a> {
    start: Instant,
    pub limit: Duration,
    cancels: &'a [Cancel],
}

impl<'a> Deadline<'a> {
    pub fn after(limit: Duration) -> Self {
        Self {
            start: Instant::now(),
            limit,
            cancels: &[],
        }
    }

    /// For a call that is bounded only by the server's own timeout.
    pub fn never() -> Self {
        Self::after(Duration::MAX)
    }

    /// The same limit, which also passes once any of `cancels` is thrown.
    pub fn or_cancelled(self, cancels: &'a [Cancel]) -> Self {
        Self { cancels, ..self }
    }

    /// A deadline that is `limit` from now, or this one if that is sooner.
    pub fn at_most(self, limit: Duration) -> Self {
        Self::after(self.remaining().min(limit)).or_cancelled(self.cancels)
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn remaining(&self) -> Duration {
        let limit = if self.is_cancelled() {
            self.limit.min(GRACE)
        } else {
            self.limit
        };
        limit.saturating_sub(self.elapsed())
    }

    pub fn passed(&self) -> bool {
        self.remaining().is_zero()
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancels.iter().any(Cancel::is_cancelled)
    }

    /// How long to block before asking again whether it has [`passed`](Self::passed).
    pub fn slice(&self) -> Duration {
        match self.cancels {
            [] => self.remaining(),
            _ => self.remaining().min(SLICE),
        }
    }

    /// Sleeps until it has passed.
    pub fn sleep(&self) {
        while !self.passed() {
            thread::sleep(self.slice());
        }
    }

    /// The error for a wait for `what` that it has ended.
    pub fn missed(&self, what: impl Into<String>, screen: Text) -> Error {
        self.unless_cancelled(Error::waited(what, self.limit, screen))
    }

    /// `error`, which says that time ran out, unless a cancel was the cause.
    pub fn unless_cancelled(&self, error: Error) -> Error {
        if self.is_cancelled() {
            Error::Cancelled
        } else {
            error
        }
    }
}

/// Paces a polling loop: eager for a second, then slow enough to cost about 1% of a core.
#[derive(Debug)]
pub(crate) struct Pace<'a> {
    pub deadline: Deadline<'a>,
    woke: Instant,
    longest: Duration,
}

impl<'a> Pace<'a> {
    pub fn new(deadline: Deadline<'a>) -> Self {
        Self {
            deadline,
            woke: Instant::now(),
            longest: Duration::MAX,
        }
    }

    /// Never sleeps longer than this.
    pub fn at_most(self, longest: Duration) -> Self {
        Self { longest, ..self }
    }

    /// Sleeps until the next look is due. False, without sleeping, once the deadline has passed.
    pub fn pause(&mut self) -> bool {
        self.pause_with(|due| due.sleep())
    }

    /// As [`pause`](Self::pause), but `rest` passes the time, and may return early.
    pub fn pause_with(&mut self, rest: impl FnOnce(Deadline)) -> bool {
        let waited = self.deadline.elapsed();
        let last_look = self.woke.elapsed();
        if self.deadline.passed() {
            return false;
        }
        let pause = if waited < EAGER_FOR {
            (waited / EAGER_DIVISOR).clamp(SHORTEST_EAGER, LONGEST_EAGER)
        } else {
            (last_look * IDLE_RATIO).clamp(SHORTEST_IDLE, LONGEST_IDLE)
        };
        rest(self.deadline.at_most(pause.min(self.longest)));
        self.woke = Instant::now();
        true
    }

    /// Whether `done` came to hold in time.
    pub fn until(mut self, mut done: impl FnMut() -> bool) -> bool {
        while !done() {
            if !self.pause() {
                return false;
            }
        }
        true
    }
}
