//! Letting watches look at a server right after a call that may have changed it.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use crate::base::deadline::Deadline;
use crate::base::fork::Owner;
use crate::base::lock::lock;

/// Something that wants to look at the server right after each call that may have changed it.
pub(crate) trait Observer: Any + Send + Sync {
    /// Looks, and gives up at `deadline`.
    fn look(&self, deadline: Deadline);
}

/// The observers of one server. There is at most one of each type, however many watches share it.
#[derive(Debug, Default)]
pub(crate) struct Observers {
    all: Mutex<Vec<Weak<dyn Observer>>>,
    /// A child that has inherited them leaves them to its parent.
    owner: Owner,
}

impl Observers {
    fn lock(&self) -> MutexGuard<'_, Vec<Weak<dyn Observer>>> {
        let mut observers = lock(&self.all);
        observers.retain(|observer| observer.strong_count() > 0);
        observers
    }

    /// The observer of type `T`, which is made if there is none. It observes for as long
    /// as somebody holds it.
    pub fn of_type<T: Observer + Default>(&self) -> Arc<T> {
        if !self.owner.is_this_process() {
            return Arc::default();
        }
        let mut observers = self.lock();
        let known = observers.iter().find_map(|observer| {
            let observer: Arc<dyn Any + Send + Sync> = observer.upgrade()?;
            observer.downcast().ok()
        });
        known.unwrap_or_else(|| {
            let observer = Arc::default();
            observers.push(Arc::<T>::downgrade(&observer));
            observer
        })
    }

    /// Tells the observers that a call, which must end by `deadline`, may have changed the server.
    pub(super) fn changed(&self, deadline: Deadline) {
        if !self.owner.is_this_process() {
            return;
        }
        // A call that waits on purpose has a deadline far beyond the server's timeout.
        let deadline = deadline.at_most(deadline.limits().timeout);
        let observers = self.lock().clone();
        for observer in observers.iter().filter_map(Weak::upgrade) {
            observer.look(deadline);
        }
    }
}
