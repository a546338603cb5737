//! Pacing the looks of one wait by its pane's output.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::ear::Ear;
use crate::base::deadline::Deadline;
use crate::base::pace::{Budget, LIVELY, Pace};
use crate::host::store::{Piece, Reader, Store};
use crate::host::{Bell, Host};

/// A reader that is opened takes round trips, so it must have this long to be of use.
const WORTH_READING: Duration = Duration::from_secs(2);

pub(super) struct Listener<'a> {
    pace: Pace<'a>,
    budget: Budget,
    ear: Ear,
    bell: Option<Bell>,
    /// Where no bell can ring, a long wait reads the store instead, and drops what it gets.
    reader: Option<Reader>,
    /// The store that it has last tried to read.
    tried: Option<PathBuf>,
}

impl<'a> Listener<'a> {
    pub fn new(pace: Pace<'a>) -> Self {
        Self {
            budget: Budget::new(pace.deadline.clock().now()),
            pace,
            ear: Ear::default(),
            bell: None,
            reader: None,
            tried: None,
        }
    }

    /// As [`Pace::pause`], after a look that has `named` the pane's store.
    pub fn pause(&mut self, host: &Host, named: Option<&Path>) -> bool {
        let (deadline, cost) = (self.pace.deadline, self.pace.cost());
        if deadline.passed() {
            return false;
        }
        self.ear.turn_to(host, named, &mut self.bell);
        let is_long = deadline.elapsed() >= LIVELY && deadline.remaining() >= WORTH_READING;
        if !self.ear.is_listening() && is_long && self.tried.as_deref() != named {
            self.tried = named.map(Into::into);
            self.reader = named.and_then(|dir| read(&Store::at(host, dir)?));
            // The pane may have printed since the look.
            return self.pace.pause_with(|_| {});
        }
        if !self.ear.is_listening() && self.reader.is_none() {
            return self.pace.pause();
        }
        let silent = self.budget.since_spent(deadline.clock().now());
        self.pace.pause_between_signs(silent, |due| {
            let has_heard = match self.bell.as_ref().filter(|_| self.ear.is_listening()) {
                Some(bell) => hears_a_ring(&mut self.ear, bell, due),
                None => hears_bytes(&mut self.reader, due),
            };
            if has_heard {
                let (free, clock) = (self.budget.free_at(), due.clock());
                due.at_most(free.saturating_duration_since(clock.now()))
                    .sleep();
                self.budget.spend(cost, clock.now());
            }
        })
    }
}

/// The wait's own looks report whatever is wrong, so a failure here only leaves it to its timer.
fn read(store: &Store) -> Option<Reader> {
    store.reader(store.contents().ok()??).ok()?
}

fn hears_a_ring(ear: &mut Ear, bell: &Bell, due: Deadline) -> bool {
    while !ear.has_heard() && !due.passed() {
        bell.wait(due);
    }
    ear.forget()
}

/// `reader` is taken away once it can bring no more.
fn hears_bytes(reader: &mut Option<Reader>, due: Deadline) -> bool {
    let mut buffer = vec![0; 256 << 10];
    match reader.as_mut().map(|it| it.next(&mut buffer, None, due)) {
        Some(Ok(Piece::Bytes(_) | Piece::Gap(_))) => true,
        Some(Ok(Piece::Silence | Piece::Delay)) => false,
        _ => reader.take().is_some(),
    }
}

#[cfg(all(test, target_os = "linux"))]
#[path = "../../../tests/inside/waking.rs"]
#[allow(clippy::disallowed_methods)]
mod tests;
