//! tmux commands as values: how they are escaped, guarded and sent, and how replies are read.
//!
//! One run of a tmux client is an *invocation*. It can hold many commands, and the daemon does
//! nothing else between them. A [`Call`] builds one, and a [`Guard`] in it stops the commands after
//! it when a condition holds.

mod answer;
mod argv;
mod call;
mod claim;
mod daemon;
mod display;
pub(crate) mod escape;
pub(crate) mod format;
mod group;
mod guard;
mod hooks;
mod measure;
mod nature;
mod observers;
mod operate;
mod payload;
mod pool;
mod refusal;
mod rows;
mod script;
mod send;
mod standing;
mod table;
mod tmux;
mod trace;
mod unique;
pub(crate) mod widths;

pub use argv::Command;
pub(crate) use call::{Call, IfHooked};
pub(crate) use claim::Claim;
pub(crate) use daemon::Daemon;
pub(crate) use guard::{Failure, Guard, Obstacle, Remedy, refuse_if};
pub(crate) use observers::Observer;
pub(crate) use operate::{Operate, operate_through};
pub(crate) use rows::{Column, Fields, Row, Rows, column_format};
pub(crate) use tmux::Tmux;
pub(crate) use unique::{PREFIX, unique};
