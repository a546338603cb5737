//! Threads that run commands in the same pane take turns.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::base::deadline::{Deadline, Pace};
use crate::base::error::Result;
use crate::objects::pane::Pane;

/// The right to run a command in a pane. It is given up on drop.
pub(super) struct Turn<'a>(&'a Pane);

fn panes_in_use() -> MutexGuard<'static, Vec<Pane>> {
    static IN_USE: Mutex<Vec<Pane>> = Mutex::new(Vec::new());
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Turn<'a> {
    pub fn take(pane: &'a Pane, deadline: Deadline) -> Result<Self> {
        let mut pace = Pace::new(deadline);
        loop {
            if let Some(turn) = Self::try_take(pane) {
                return Ok(turn);
            }
            if !pace.pause() {
                return Err(pane.busy("another `run` is using it"));
            }
        }
    }

    fn try_take(pane: &'a Pane) -> Option<Self> {
        let mut in_use = panes_in_use();
        if in_use.contains(pane) {
            return None;
        }
        in_use.push(pane.clone());
        Some(Self(pane))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        panes_in_use().retain(|pane| pane != self.0);
    }
}
