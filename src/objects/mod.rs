//! The things that a tmux server holds, each as a typed handle, and the server itself.

pub(crate) mod buffer;
pub(crate) mod caller;
pub(crate) mod channel;
pub(crate) mod client;
mod example;
pub(crate) mod expand;
pub(crate) mod handle;
pub(crate) mod name;
pub(crate) mod new_pane;
pub(crate) mod pane;
pub(crate) mod program;
pub(crate) mod protect;
pub(crate) mod quirks;
pub(crate) mod server;
pub(crate) mod session;
pub(crate) mod settings;
pub(crate) mod spawn;
pub(crate) mod tag;
pub(crate) mod token;
pub(crate) mod tool;
pub(crate) mod window;
