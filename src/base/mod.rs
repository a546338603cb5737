//! Plain values that every other layer uses. Nothing here talks to tmux or looks at its machine.
//!
//! `text` is at the bottom, then `id` and `version`, then `error`, and then the rest.

pub(crate) mod cancel;
pub(crate) mod deadline;
pub(crate) mod error;
pub(crate) mod id;
pub(crate) mod key;
mod parse;
pub(crate) mod random;
pub(crate) mod release;
pub(crate) mod siphash;
pub(crate) mod text;
pub(crate) mod version;
