//! Random numbers, for names that must not be taken.

use std::hash::{BuildHasher, RandomState};

/// A random number of 48 bits. That is plenty, and keeps a name short.
pub(crate) fn random() -> u64 {
    // Every `RandomState` has keys of its own.
    RandomState::new().hash_one(std::process::id()) >> 16
}
