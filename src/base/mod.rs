//! Plain values that every other layer uses. Nothing here talks to tmux or looks at its machine.
//!
//! `text` is at the bottom, then `id` and `version`, then `error`, and then the rest.

pub(crate) mod cancel;
pub(crate) mod clock;
pub(crate) mod deadline;
pub(crate) mod error;
pub(crate) mod escapes;
pub(crate) mod fork;
pub(crate) mod id;
pub(crate) mod joining;
pub(crate) mod key;
pub(crate) mod lock;
pub(crate) mod operation;
pub(crate) mod pace;
pub(crate) mod parse;
pub(crate) mod plain;
pub(crate) mod random;
pub(crate) mod release;
#[cfg(test)]
pub(crate) mod sabotage;
pub(crate) mod shell_word;
pub(crate) mod siphash;
pub(crate) mod text;
pub(crate) mod thread;
pub(crate) mod version;
