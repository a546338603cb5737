//! The one rule for how long to pause between two looks, and its settings.

use std::time::{Duration, Instant};

use super::deadline::Deadline;
use super::error::Result;

/// For this long after a sign of change, more is expected.
pub(crate) const LIVELY: Duration = Duration::from_secs(1);

/// How often to look. While things are lively, each pause is a part of the time waited so far.
/// After that it is a multiple of what the last look cost, which bounds the share of a core.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pacing {
    /// How many times as long as a lively pause the wait so far is.
    divisor: u32,
    lively: Rest,
    idle: Rest,
}

/// A pause that is `ratio` times as long as the look before it, within bounds.
#[derive(Debug, Clone, Copy)]
struct Rest {
    ratio: u32,
    shortest: Duration,
    longest: Duration,
}

impl Rest {
    const fn new(ratio: u32, shortest_ms: u64, longest_ms: u64) -> Self {
        Self {
            ratio,
            shortest: Duration::from_millis(shortest_ms),
            longest: Duration::from_millis(longest_ms),
        }
    }

    fn after(self, cost: Duration) -> Duration {
        let rest = cost.saturating_mul(self.ratio);
        rest.clamp(self.shortest, self.longest)
    }
}

impl Pacing {
    /// For one thing that a caller waits for. When idle it costs about 1% of a core.
    pub const ONE: Self = Self {
        divisor: 4,
        lively: Rest::new(0, 6, 6),
        idle: Rest::new(120, 25, 500),
    };
    /// For what should be noticed soon however long it takes to come. It costs up to 5% of a core.
    pub const EAGER: Self = Self {
        idle: Rest::new(20, 25, 500),
        ..Self::ONE
    };
    /// For many things at once, where a look costs too much to be eager with.
    pub const MANY: Self = Self {
        divisor: 1,
        lively: Rest::new(60, 25, 1000),
        idle: Rest::new(60, 25, 1000),
    };
    /// For a thread that watches with no end, and that nobody is waiting on.
    pub const BACKGROUND: Self = Self {
        divisor: 0,
        lively: Rest::new(4, 20, 2000),
        idle: Rest::new(100, 250, 2000),
    };

    /// The pause of a wait that output wakes, `silent` after the last of that. Its timer has only
    /// to find what prints nothing, such as a program's end, which mostly follows output closely.
    pub fn when_woken(silent: Duration, longest: Duration) -> Duration {
        (silent.saturating_mul(3)).clamp(Duration::from_millis(50), longest)
    }

    /// The pause after a look that took `cost`, `waited` after the last sign of change.
    pub fn pause(self, waited: Duration, cost: Duration) -> Duration {
        const SHORTEST: Duration = Duration::from_micros(100);
        if waited >= LIVELY {
            return self.idle.after(cost);
        }
        let rest = self.lively.after(cost);
        let part = waited.checked_div(self.divisor).unwrap_or(rest);
        part.clamp(SHORTEST, rest)
    }
}

/// Rations the looks that output brings forward. A few may come at once, and over time they take
/// about a twentieth of a core.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Budget {
    /// When all the looks so far will have been paid for.
    paid_at: Instant,
    last: Instant,
}

impl Budget {
    const RATIO: u32 = 20;
    /// How far ahead it may spend. No one look costs more, so none is followed by a longer pause.
    const CREDIT: Duration = Duration::from_millis(250);

    pub fn new(now: Instant) -> Self {
        Self {
            paid_at: now,
            last: now,
        }
    }

    /// When the next look may begin.
    pub fn free_at(self) -> Instant {
        self.paid_at.checked_sub(Self::CREDIT).unwrap_or(self.last)
    }

    pub fn spend(&mut self, cost: Duration, now: Instant) {
        let price = cost.saturating_mul(Self::RATIO).min(Self::CREDIT);
        (self.paid_at, self.last) = (self.paid_at.max(now) + price, now);
    }

    /// How long ago output last brought a look forward.
    pub fn since_spent(self, now: Instant) -> Duration {
        now.saturating_duration_since(self.last)
    }
}

/// Paces a loop that looks until a deadline.
#[derive(Debug)]
pub(crate) struct Pace<'a> {
    pub deadline: Deadline<'a>,
    woke: Instant,
    longest: Duration,
    pacing: Pacing,
}

impl<'a> Pace<'a> {
    pub fn new(deadline: Deadline<'a>) -> Self {
        Self {
            deadline,
            woke: deadline.clock().now(),
            longest: Duration::MAX,
            pacing: Pacing::ONE,
        }
    }

    pub fn by(self, pacing: Pacing) -> Self {
        Self { pacing, ..self }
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
        let pause = self.pacing.pause(self.deadline.elapsed(), self.cost());
        self.rest_for(pause, rest)
    }

    /// The same, where `rest` returns at any sign of change, and none has come for `silent`.
    pub fn pause_between_signs(&mut self, silent: Duration, rest: impl FnOnce(Deadline)) -> bool {
        self.rest_for(Pacing::when_woken(silent, LIVELY), rest)
    }

    /// How long the look since the last pause has taken.
    pub fn cost(&self) -> Duration {
        self.deadline.clock().since(self.woke)
    }

    fn rest_for(&mut self, pause: Duration, rest: impl FnOnce(Deadline)) -> bool {
        if self.deadline.passed() {
            return false;
        }
        rest(self.deadline.at_most(pause.min(self.longest)));
        self.woke = self.deadline.clock().now();
        true
    }

    /// What `look` finds in time, if anything.
    pub fn find<T>(mut self, mut look: impl FnMut() -> Result<Option<T>>) -> Result<Option<T>> {
        loop {
            let found = look()?;
            if found.is_some() || !self.pause() {
                return Ok(found);
            }
        }
    }

    /// Whether `done` came to hold in time.
    pub fn until(self, mut done: impl FnMut() -> bool) -> bool {
        matches!(self.find(|| Ok(done().then_some(()))), Ok(Some(())))
    }
}
