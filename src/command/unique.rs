//! Names for the buffers, variables and markers that this crate makes in tmux for a moment.

use std::hash::{BuildHasher, RandomState};

/// How all those names start.
pub(crate) const PREFIX: &str = "tmuxkit_";

/// A name that no other call, in this process or another, will use.
pub(crate) fn unique() -> String {
    format!("{PREFIX}{:012x}", random())
}

/// A random number of 48 bits. That is plenty, and keeps a name short.
pub(crate) fn random() -> u64 {
    // Every `RandomState` has keys of its own.
    RandomState::new().hash_one(std::process::id()) >> 16
}
