//! Ending a `run` in one invocation, which reads its output and takes its entry away.
//!
//! tmux does that only if both markers are on the screen, and nobody else has changed the ledger.
//! Any other job is read first, and settled afterwards.

use super::job::Job;
use super::ledger::{Entry, Interest, Ledger};
use super::transcript::Transcript;
use crate::base::error::Result;
use crate::host::{Runner, Step};

/// How far that has got.
#[derive(Default)]
pub(super) struct Closing {
    /// The ledger as it was when the job began, while that is worth a try.
    pub ledger: Option<Ledger>,
    /// Whether the entry may have gone. The answer can be lost.
    was_tried: bool,
    /// Whether it surely has.
    pub is_done: bool,
    /// What that invocation read, until it is used.
    glance: Option<Transcript>,
}

impl Closing {
    /// For the job `id`, which `ledger` lists.
    pub fn of(ledger: Ledger, id: u64) -> Self {
        // Others may ask about a job that has been shared, and a log is read by its entry.
        let suits = |entry: &Entry| {
            entry.interest == Interest::Caller
                && entry.live().is_some_and(|live| live.origin.log.is_none())
        };
        Self {
            ledger: ledger.find(id).is_some_and(suits).then_some(ledger),
            ..Self::default()
        }
    }
}

impl Job {
    /// Tries that invocation, if it is worth a try.
    pub(super) fn try_to_close(&self, runner: Option<&dyn Runner>) -> Result<()> {
        let Some(ledger) = self.memory().closing.ledger.clone() else {
            return Ok(());
        };
        self.memory().closing.was_tried = true;
        let glance = ledger.glance_and_remove(&self.pane, self.entry.id, runner)?;
        let closing = &mut self.memory().closing;
        closing.ledger.take_if(|_| glance.is_some());
        (closing.is_done, closing.glance) = (glance.is_some(), glance);
        Ok(())
    }

    /// What the pane shows of a job whose stage is at `step`. It is all of it unless that is in use.
    pub(super) fn transcript(&self, step: Step) -> Result<Transcript> {
        let has_ended = matches!(step, Step::Ended(_));
        if has_ended {
            self.try_to_close(None)?;
            self.memory().closing.ledger = None;
        }
        let with_entry = |mut seen: Transcript| {
            if has_ended && self.memory().closing.was_tried && seen.phase().is_none() {
                seen.ledger.entries.push(self.entry.clone());
            }
            seen
        };
        let read = self.memory().closing.glance.take_if(|_| has_ended);
        let seen = read.map_or_else(|| Transcript::glance(&self.pane, self.entry.id), Ok)?;
        self.memory().shown = seen.so_far();
        match step.is_in_use() {
            true => Ok(seen),
            false => with_entry(seen).deepen(&self.pane).map(with_entry),
        }
    }
}
