//! The machine that tmux runs on.

pub(crate) mod caller;
pub(crate) mod os;
