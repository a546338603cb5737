//! Endurance. The short forms run with the suite, and
//! `cargo test --release --test it soak -- --ignored` runs the long ones.

mod jobs;
mod limits;
mod listening;
mod mixed;
mod watches;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Keeps other soaks waiting. Each fills the machine, and would starve another past its timeouts.
fn take_the_machine() -> MutexGuard<'static, ()> {
    static MACHINE: Mutex<()> = Mutex::new(());
    MACHINE.lock().unwrap_or_else(PoisonError::into_inner)
}
