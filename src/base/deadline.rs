//! Time limits, and how often to look while waiting within one.

use std::thread;
use std::time::{Duration, Instant};

/// For this long a wait is eager: each pause is a fraction of the time waited so far.
const EAGER_FOR: Duration = Duration::from_secs(1);
const EAGER_DIVISOR: u32 = 4;
const SHORTEST_EAGER: Duration = Duration::from_micros(100);
const LONGEST_EAGER: Duration = Duration::from_millis(6);

/// After that, each pause is this many times as long as the look before it.
const IDLE_RATIO: u32 = 120;
const SHORTEST_IDLE: Duration = Duration::from_millis(25);
const LONGEST_IDLE: Duration = Duration::from_millis(500);

/// A time limit. It stores a length, not an instant, so that `Duration::MAX` cannot overflow.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Deadline {
    start: Instant,
    pub limit: Duration,
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        Self {
            start: Instant::now(),
            limit,
        }
    }

    /// For a call that is bounded only by the server's own timeout.
    pub fn never() -> Self {
        Self::after(Duration::MAX)
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn remaining(&self) -> Duration {
        self.limit.saturating_sub(self.elapsed())
    }

    pub fn passed(&self) -> bool {
        self.remaining().is_zero()
    }
}

/// Paces a polling loop: eager for a second, then slow enough to cost about 1% of a core.
#[derive(Debug)]
pub(crate) struct Pace {
    pub deadline: Deadline,
    woke: Instant,
    longest: Duration,
}

impl Pace {
    pub fn new(deadline: Deadline) -> Self {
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
        thread::sleep(pause.min(self.longest).min(self.deadline.remaining()));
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
