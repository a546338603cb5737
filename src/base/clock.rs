//! The one clock. Nothing else reads the time or sleeps, and `.ci/clock` keeps it so.

#![allow(clippy::disallowed_methods, reason = "this is the clock")]

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

/// Tells the time and sleeps. Clones are the same clock, and the default is the system's.
#[derive(Debug, Clone)]
pub(crate) struct Clock(pub Arc<dyn Time>);

/// What drives a [`Clock`]. A test can bring its own.
pub(crate) trait Time: Debug + Send + Sync + RefUnwindSafe {
    fn now(&self) -> Instant;

    fn sleep(&self, length: Duration);
}

#[derive(Debug)]
struct System;

impl Time for System {
    fn now(&self) -> Instant {
        Instant::now()
    }

    fn sleep(&self, length: Duration) {
        thread::sleep(length);
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self(Arc::new(System))
    }
}

impl Clock {
    pub fn now(&self) -> Instant {
        self.0.now()
    }

    pub fn since(&self, earlier: Instant) -> Duration {
        self.now().saturating_duration_since(earlier)
    }

    /// How long ago a time of the calendar was, such as a file's. It is zero for one to come.
    pub fn age_of(&self, time: SystemTime) -> Duration {
        time.elapsed().unwrap_or_default()
    }

    /// Only a [`Deadline`](super::deadline::Deadline) sleeps, so that a cancel ends every sleep.
    pub(super) fn sleep(&self, length: Duration) {
        self.0.sleep(length);
    }
}
