//! Breaking one step of a call, on a clock that skips the time for which a step hangs.

use std::sync::{Mutex, MutexGuard};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::base::clock::Time;
use crate::base::sabotage::{Sabotage, Saboteur};

/// Which step breaks, counted from 0, and how.
#[derive(Debug, Clone, Copy)]
pub struct Plan {
    pub step: usize,
    pub fault: Sabotage,
}

impl Plan {
    pub fn takes_effect(self) -> bool {
        matches!(
            self.fault,
            Sabotage::NoAnswer | Sabotage::Hang { takes_effect: true }
        )
    }

    fn fault_at(self, step: usize) -> Option<Sabotage> {
        // A daemon that has stopped does not answer the steps that follow either.
        let lasts = matches!(self.fault, Sabotage::Hang { .. }) && !self.takes_effect();
        (step == self.step || (lasts && step > self.step)).then_some(self.fault)
    }
}

/// The clock and the saboteur of one trial. It does nothing until it is armed.
#[derive(Debug)]
pub struct Wrecker {
    plan: Option<Plan>,
    tally: Mutex<Tally>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    /// The thread that is making the call. Those that outlive a call are left alone.
    caller: Option<ThreadId>,
    timeout: Duration,
    /// How long each step takes.
    round_trip: Duration,
    steps: usize,
    pub invocations: usize,
    skipped: Duration,
    slept: Duration,
    pub was_broken: bool,
}

impl Tally {
    /// The time that the call hung or slept for. The speed of this machine has no part in it.
    pub fn took(&self) -> Duration {
        self.skipped + self.slept
    }
}

impl Wrecker {
    pub fn new(plan: Option<Plan>) -> Self {
        let tally = Mutex::default();
        Self { plan, tally }
    }

    pub fn arm(&self) {
        self.tally().caller = Some(thread::current().id());
    }

    pub fn disarm(&self) -> Tally {
        let mut tally = self.tally();
        tally.caller = None;
        *tally
    }

    pub fn set_timeout(&self, timeout: Duration) {
        self.tally().timeout = timeout;
    }

    pub fn set_round_trip(&self, round_trip: Duration) {
        self.tally().round_trip = round_trip;
    }

    pub fn timeout(&self) -> Duration {
        self.tally().timeout
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().expect("nothing panics with it locked")
    }

    fn tally_of_the_call(&self) -> Option<MutexGuard<'_, Tally>> {
        Some(self.tally()).filter(|tally| tally.caller == Some(thread::current().id()))
    }
}

impl Saboteur for Wrecker {
    fn note_invocation(&self) {
        if let Some(mut tally) = self.tally_of_the_call() {
            tally.invocations += 1;
        }
    }

    fn before_step(&self, allowed: Duration) -> Option<Sabotage> {
        let mut tally = self.tally_of_the_call()?;
        let round_trip = tally.round_trip;
        tally.skipped += round_trip;
        let plan = self.plan?;
        let step = tally.steps;
        tally.steps += 1;
        let fault = plan.fault_at(step);
        tally.was_broken |= fault.is_some();
        if let Sabotage::Hang { .. } = plan.fault {
            // A slow first step shows up any later one that starts a deadline of its own.
            let slowness = tally.timeout.min(allowed) / 2;
            tally.skipped += match fault {
                Some(_) => allowed,
                None if step == 0 => slowness,
                None => Duration::ZERO,
            };
        }
        fault
    }
}

impl Time for Wrecker {
    fn now(&self) -> Instant {
        Instant::now() + self.tally().skipped
    }

    fn sleep(&self, length: Duration) {
        if let Some(mut tally) = self.tally_of_the_call() {
            tally.slept += length;
        }
        thread::sleep(length);
    }
}
