//! The machine that tmux runs on.
//!
//! tmux names files, processes and terminals, and those belong to its machine. The layers above
//! reach them only through a [`Host`], and `clippy.toml` keeps it so.
//!
//! A host is a [`Machine`], which has a [`local`] and a [`remote`] form. Each file beside this one
//! declares a part of that interface, with the logic that the two forms share.

mod bell;
mod caller;
mod census;
mod child;
mod clues;
mod dial;
mod files;
mod front;
mod local;
mod portable;
mod probe;
mod process;
mod procfs;
mod programs;
mod readers;
mod remote;
mod scratch;
mod script;
mod shell;
mod signal;
mod socket;
mod stage;
mod step;
pub(crate) mod store;
pub(crate) mod stream;
pub(crate) mod tools;
mod watchdog;

use std::ffi::OsString;
use std::fmt::Debug;
use std::ops::Deref;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::base::error::Result;
use crate::base::operation::Limits;
pub(crate) use bell::{Bell, Cord};
pub use caller::{CallerIdentity, Relation};
pub(crate) use census::{Census, Entry, Identity, State, Subject};
pub(crate) use child::Output;
pub(crate) use clues::{Clues, Told};
pub(crate) use dial::dial;
pub(crate) use files::{Files, Sink};
pub(crate) use front::{Activity, Front, Leader, Terminal, unless_too_slow};
pub(crate) use local::files::OwnFile;
pub(crate) use programs::{Joined, Runner};
pub(crate) use readers::{Doing, Queue, Readers, Waiting};
pub use remote::Launcher;
pub(crate) use scratch::Scratch;
pub use signal::Signal;
pub(crate) use signal::{Delivery, Recipient};
pub(crate) use socket::{Address, SocketFile};
pub(crate) use stage::{Attendance, Progress, Stage, Step};
pub(crate) use step::{Overtime, step};
pub(crate) use stream::Fault;
pub(crate) use watchdog::Watchdog;
use {process::Processes, programs::Programs, socket::Sockets, stage::Stages, store::Stores};

/// The machine that a server's daemon runs on, and the limits that each step on it is held to.
#[derive(Debug, Clone)]
pub(crate) struct Host(Arc<dyn Machine>);

/// What a [`Host`] can do. A method that is given a deadline keeps to that. Any other keeps to the
/// machine's own [`limits`](Self::limits).
pub(crate) trait Machine:
    Files + Processes + Programs + Sockets + Stages + Stores + Debug + Send + Sync + RefUnwindSafe
{
    fn limits(&self) -> &Limits;

    /// The same machine, with steps that are held to other limits.
    fn under(&self, limits: Limits) -> Host;

    fn id(&self) -> HostId;

    /// Whether it is known to run Linux.
    fn is_linux(&self) -> bool;

    /// Whether a question about its files, processes or terminals costs no round trip, so that one
    /// which is only a hint is worth asking.
    fn is_cheap_to_ask(&self) -> bool;

    /// The user as whom the caller acts on it.
    fn user(&self) -> u32;

    /// The environment that tmux's own client would report.
    fn environment(&self) -> std::vec::IntoIter<(OsString, OsString)>;
}

/// Tells one machine from another. A pid or a socket path means something only together with it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct HostId(Arc<[u8]>);

impl HostId {
    /// What stands for it in a token, before the socket's path. It is empty for the local machine.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl Host {
    /// The machine that this process runs on.
    pub fn local(limits: Limits) -> Self {
        Self(Arc::new(local::Local::new(limits)))
    }

    /// Connects to the machine that `launcher` leads to.
    pub fn launched(launcher: Launcher, limits: Limits) -> Result<Self> {
        Ok(Self(Arc::new(remote::Remote::connect(launcher, limits)?)))
    }
}

impl Deref for Host {
    type Target = dyn Machine;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}
