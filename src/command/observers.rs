//! Letting watches look at a server right after a call that may have changed it.

use std::sync::{Mutex, PoisonError, Weak};

use super::Tmux;
use crate::base::deadline::Deadline;

/// Something that wants to look at the server right after each call that may have changed it.
pub(crate) trait Observer: Send + Sync {
    fn look(&self);
}

/// The observers of one server.
#[derive(Debug, Default)]
pub(super) struct Observers(Mutex<Vec<Weak<dyn Observer>>>);

impl Tmux {
    pub(crate) fn observe(&self, observer: Weak<dyn Observer>) {
        self.observers
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(observer);
    }

    /// Tells the observers that a call, which must end by `deadline`, may have changed the server.
    pub(super) fn changed(&self, deadline: Deadline) {
        let mut observers = self
            .observers
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        observers.retain(|observer| observer.strong_count() > 0);
        let live: Vec<_> = observers.iter().filter_map(Weak::upgrade).collect();
        drop(observers);
        for observer in live.iter().take_while(|_| !deadline.passed()) {
            observer.look();
        }
    }
}
