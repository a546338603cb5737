//! Typing for a job, only if the pane is still as the caller saw it.

use super::ledger::Ledger;
use crate::base::error::Result;
use crate::command::{Failure, Obstacle};
use crate::drive::input::Way;
use crate::drive::prompt::Prompt;
use crate::objects::pane::Pane;

impl Pane {
    /// Types `keys` at `prompt`, and makes `next` the ledger in the same invocation. False if the
    /// cursor or the ledger has changed since, and nothing was done.
    pub(super) fn type_at(&self, prompt: &Prompt, keys: &[u8], next: &Ledger) -> Result<bool> {
        let guard = Ledger::refuse(self, prompt.ledger.is_replaced().or(prompt.is_left()));
        // Only a command that is typed whole has more than one line. It may hold a secret.
        let way = if keys.contains(&b'\n') {
            Way::Unlogged
        } else {
            Way::Reserved
        };
        was_typed(self.write_after(keys, way, |call| next.store(call.guard(guard), self)))
    }

    /// Types `keys`. False if the ledger is no longer `ledger`, and nothing was done.
    pub(super) fn type_unless_replaced(&self, ledger: &Ledger, keys: &[u8]) -> Result<bool> {
        let guard = Ledger::refuse(self, ledger.is_replaced());
        was_typed(self.write_after(keys, Way::Typed, |call| call.guard(guard)))
    }
}

fn was_typed(sent: Result<(), Failure>) -> Result<bool> {
    match sent {
        Ok(()) => Ok(true),
        Err(Failure::Blocked(Obstacle::Overtaken, _)) => Ok(false),
        Err(failure) => Err(failure.into_error()),
    }
}
