//! Names for the buffers, variables and markers that this crate makes in tmux for a moment.

use std::hash::{BuildHasher, RandomState};

/// How all those names start.
pub(crate) const PREFIX: &str = "tmuxkit_";

/// A name that no other call, in this process or another, will use.
pub(crate) fn unique() -> String {
    // Every `RandomState` has keys of its own. 48 bits are plenty, and keep the name short.
    let random = RandomState::new().hash_one(std::process::id()) >> 16;
    format!("{PREFIX}{random:012x}")
}
