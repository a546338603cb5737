//! Virtual time, seeded chance, and tasks that take turns on one thread.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use super::pane::Pane;

/// A time or a length of time, in milliseconds.
pub type Millis = u64;
pub type Task<'w> = Pin<Box<dyn Future<Output = ()> + 'w>>;
/// How often each thing has happened.
pub type Tally = BTreeMap<&'static str, u32>;

pub struct World {
    pub seed: u64,
    pub pane: RefCell<Pane>,
    pub tally: RefCell<Tally>,
    /// The commands whose callers were told that Ctrl-C had ended them.
    pub called_interrupted: RefCell<Vec<i32>>,
    /// Whether anything may go wrong.
    pub has_faults: Cell<bool>,
    chance: Cell<u64>,
    began: Instant,
    now: Cell<Millis>,
    /// When the next task is due.
    due: Cell<Millis>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            pane: RefCell::default(),
            tally: RefCell::default(),
            called_interrupted: RefCell::default(),
            has_faults: true.into(),
            chance: seed.into(),
            began: crate::base::clock::Clock::default().now(),
            now: 0.into(),
            due: 0.into(),
        }
    }

    pub fn now(&self) -> Millis {
        self.now.get()
    }

    pub fn instant(&self) -> Instant {
        self.began + Duration::from_millis(self.now())
    }

    pub fn roll(&self, range: Range<u64>) -> u64 {
        // These are the constants of Knuth's linear congruential generator.
        let state = self.chance.get().wrapping_mul(6364136223846793005);
        self.chance.set(state.wrapping_add(1442695040888963407));
        range.start + (self.chance.get() >> 33) % (range.end - range.start)
    }

    pub fn one_in(&self, times: u64) -> bool {
        self.roll(0..times) == 0
    }

    pub fn count(&self, what: &'static str) {
        *self.tally.borrow_mut().entry(what).or_default() += 1;
    }

    /// Whether `fault` fires now, as it does about once in so many `times`.
    pub fn fires(&self, fault: &'static str, times: u64) -> bool {
        let fires = self.has_faults.get() && self.one_in(times);
        if fires {
            self.count(fault);
        }
        fires
    }

    pub async fn sleep(&self, length: Range<Millis>) {
        self.until(self.roll(length), |_| false).await;
    }

    /// Whether `holds` came to hold within `limit`. It is asked after each earlier task has run.
    pub async fn until(&self, limit: Millis, holds: impl Fn(&Pane) -> bool) -> bool {
        let end = self.now().saturating_add(limit);
        poll_fn(|_| {
            let holds = holds(&self.pane.borrow());
            if holds || self.now() >= end {
                return Poll::Ready(holds);
            }
            self.due.set(self.due.get().min(end));
            Poll::Pending
        })
        .await
    }

    /// Runs `tasks` to their ends, and `shell` beside them. False if that takes over `limit`.
    pub fn run(&self, mut tasks: Vec<Task>, shell: &mut Task, limit: Millis) -> bool {
        let (mut context, end) = (Context::from_waker(Waker::noop()), self.now() + limit);
        loop {
            self.due.set(Millis::MAX);
            tasks.retain_mut(|task| task.as_mut().poll(&mut context).is_pending());
            assert!(shell.as_mut().poll(&mut context).is_pending());
            if tasks.is_empty() || self.due.get() > end {
                return tasks.is_empty();
            }
            self.now.set(self.due.get());
        }
    }
}
