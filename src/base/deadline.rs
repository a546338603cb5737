//! The time that one step or one wait of an operation has.

use std::time::{Duration, Instant};

use super::clock::Clock;
use super::error::Error;
use super::operation::{Allowance, Limits};
use super::text::Text;

/// How long anything that can be cancelled blocks at a time.
const SLICE: Duration = Duration::from_millis(15);
/// A cancel leaves a step this long to finish, so that an ordinary one has a known outcome.
const GRACE: Duration = Duration::from_millis(40);

/// A time limit, which a [`Cancel`](crate::Cancel) can bring forward. Only [`Limits`] give one. It
/// stores a length, not an instant, so that `Duration::MAX` cannot overflow.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Deadline<'a> {
    limits: &'a Limits,
    start: Instant,
    allowed: Allowance,
}

impl Limits {
    /// The deadline of a wait that begins now, and lasts `limit` if the operation does.
    pub fn deadline(&self, limit: Duration) -> Deadline<'_> {
        self.starting(self.time_to_wait(limit))
    }

    /// The deadline of a step that begins now.
    pub fn step(&self) -> Deadline<'_> {
        self.step_of(self.timeout)
    }

    /// The same, for a step that has a `timeout` of its own.
    pub fn step_of(&self, timeout: Duration) -> Deadline<'_> {
        self.starting(self.time_for_a_step(timeout))
    }

    /// The deadline for finding out why a step has failed, even if that took all the time.
    pub fn aftermath(&self) -> Deadline<'_> {
        self.starting(Allowance::whole(self.time_to_tidy()))
    }

    fn starting(&self, allowed: Allowance) -> Deadline<'_> {
        Deadline {
            limits: self,
            start: self.clock.now(),
            allowed,
        }
    }
}

impl<'a> Deadline<'a> {
    pub fn limits(&self) -> &'a Limits {
        self.limits
    }

    pub fn clock(&self) -> &'a Clock {
        &self.limits.clock
    }

    /// A deadline that is `limit` from now, or this one if that is sooner.
    pub fn at_most(self, limit: Duration) -> Self {
        self.limits.starting(Allowance {
            time: self.remaining().min(limit),
            timeout: self.timeout().min(limit),
        })
    }

    /// The timeout that an error names, of which earlier steps may have used a part.
    pub fn timeout(&self) -> Duration {
        self.allowed.timeout
    }

    pub fn elapsed(&self) -> Duration {
        self.clock().since(self.start)
    }

    pub fn remaining(&self) -> Duration {
        let time = if self.is_cancelled() {
            self.allowed.time.min(GRACE)
        } else {
            self.allowed.time
        };
        time.saturating_sub(self.elapsed())
    }

    /// How long ago its time ran out.
    pub fn overdue(&self) -> Duration {
        self.elapsed().saturating_sub(self.allowed.time)
    }

    pub fn passed(&self) -> bool {
        self.remaining().is_zero()
    }

    pub fn is_cancelled(&self) -> bool {
        self.limits.is_cancelled()
    }

    /// How long to block before asking again whether it has [`passed`](Self::passed).
    pub fn slice(&self) -> Duration {
        match self.limits.cancels[..] {
            [] => self.remaining(),
            _ => self.remaining().min(SLICE),
        }
    }

    /// Sleeps until it has passed.
    pub fn sleep(&self) {
        while !self.passed() {
            self.clock().sleep(self.slice());
        }
    }

    /// The error for a wait for `what` that it has ended.
    pub fn missed(&self, what: impl Into<String>, screen: Text) -> Error {
        self.unless_cancelled(Error::waited(what, self.timeout(), screen))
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
