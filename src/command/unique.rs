//! Names for the buffers, variables and markers that this crate makes in tmux for a moment.

use crate::base::random::random;

/// How all those names start.
pub(crate) const PREFIX: &str = "tmuxkit_";

/// A name that no other call, in this process or another, will use.
pub(crate) fn unique() -> String {
    format!("{PREFIX}{:012x}", random())
}
