//! Ending a `run` in one invocation, which reads its output and takes its entry away.
//!
//! tmux does that only if both markers are on the screen, and nobody else has changed the ledger.
//! Any other job is read first, and settled afterwards. Nothing here touches a pane.

use super::ledger::{Entry, Interest, Ledger};
use super::transcript::Transcript;
use crate::host::Step;

/// How far that has got.
#[derive(Default)]
pub(super) struct Closing {
    /// The ledger as it was when the job began, while that is worth a try.
    ledger: Option<Ledger>,
    removal: Removal,
    /// What that invocation read, until it is used.
    glance: Option<Transcript>,
}

/// What is known of the entry's removal.
#[derive(Default, PartialEq)]
enum Removal {
    #[default]
    Untried,
    /// It may have gone, since an answer can be lost.
    Tried,
    Done,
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

    pub fn is_worth_a_try(&self) -> bool {
        self.ledger.is_some()
    }

    /// The ledger for a try. Once the job `has_ended` there is only one more.
    pub fn begin(&mut self, has_ended: bool) -> Option<Ledger> {
        let ledger = self.ledger.clone()?;
        self.ledger.take_if(|_| has_ended);
        self.removal = Removal::Tried;
        Some(ledger)
    }

    /// Notes that a try has read `glance`, and taken the entry away.
    pub fn finish(&mut self, glance: Transcript) {
        (self.ledger, self.removal, self.glance) = (None, Removal::Done, Some(glance));
    }

    pub fn is_done(&self) -> bool {
        self.removal == Removal::Done
    }

    pub fn take_glance(&mut self) -> Option<Transcript> {
        self.glance.take()
    }

    /// `seen` as it would be if no try had taken `entry` away.
    pub fn with_entry(&self, mut seen: Transcript, entry: &Entry, step: Step) -> Transcript {
        let may_have_taken_it = match self.removal {
            Removal::Untried => false,
            Removal::Tried => matches!(step, Step::Ended(_)) || seen.has_end(),
            Removal::Done => true,
        };
        if may_have_taken_it && seen.phase().is_none() {
            seen.ledger.entries.push(entry.clone());
        }
        seen
    }
}
