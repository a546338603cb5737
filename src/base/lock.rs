//! Locking. No holder of our locks leaves anything half done, so a panic elsewhere need not spread.

use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use super::deadline::Deadline;
use super::pace::Pace;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn try_lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match mutex.try_lock() {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

/// Locks a mutex that another thread may hold for a whole step, or gives up at the deadline.
pub(crate) fn lock_by<'m, T>(mutex: &'m Mutex<T>, deadline: Deadline) -> Option<MutexGuard<'m, T>> {
    Pace::new(deadline).find(|| Ok(try_lock(mutex))).ok()?
}
