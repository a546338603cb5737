//! The machine that tmux runs on.
//!
//! tmux names files, processes and terminals, and those belong to its machine. The layers above
//! reach them only through a [`Host`], and `clippy.toml` keeps it so.

mod caller;
mod census;
mod child;
mod far;
mod front;
mod paths;
mod pipe;
mod portable;
mod process;
mod procfs;
mod scratch;
mod signal;
mod socket;
mod stage;
mod step;
pub(crate) mod stream;
pub(crate) mod tools;
mod watchdog;

use std::sync::Arc;

use crate::base::error::Result;
use crate::base::operation::Limits;
pub use caller::{CallerIdentity, Relation};
pub(crate) use census::{Census, Entry, Identity, State, Subject};
pub(crate) use child::{Output, cannot_run};
use far::Far;
pub use far::Launcher;
pub(crate) use front::{Activity, Front, Leader, Terminal};
pub(crate) use pipe::OutputPipe;
pub(crate) use scratch::{Fifo, Scratch};
pub use signal::Signal;
pub(crate) use signal::{Delivery, Recipient};
pub(crate) use socket::{Address, SocketFile};
pub(crate) use stage::{Attendance, Progress, Stage, Step};
pub(crate) use step::step;
pub(crate) use stream::Fault;
pub(crate) use watchdog::Watchdog;

/// The machine that a server's daemon runs on.
#[derive(Debug, Clone)]
pub(crate) struct Host {
    probes: Probes,
    /// The way to it, unless it is the caller's own.
    far: Option<Arc<Far>>,
    limits: Limits,
}

/// Tells one machine from another. A pid or a socket path means something only together with it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum HostId {
    /// The machine that this process runs on.
    Local,
    Far(Arc<[u8]>),
}

impl HostId {
    /// What stands for it in a token, before the socket's path.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Local => b"",
            Self::Far(identity) => identity,
        }
    }
}

/// How processes and terminals are examined.
#[derive(Debug, Clone)]
enum Probes {
    /// By reading this machine's `/proc`, which starts no process.
    Procfs,
    /// By copying from the `/proc` of another machine, and running `stty` there.
    RemoteProcfs(Arc<Far>),
    /// By running `ps` and `stty`, as on macOS and the BSDs.
    Portable,
}

impl Probes {
    /// With `TMUXKIT_PROBES=portable` every machine is examined as if it had no `/proc`, so that
    /// Linux can test what macOS and the BSDs use.
    fn may_use_procfs() -> bool {
        std::env::var_os("TMUXKIT_PROBES").is_none_or(|probes| probes != "portable")
    }
}

impl Host {
    /// The machine that this process runs on.
    pub fn local(limits: Limits) -> Self {
        let probes = if Probes::may_use_procfs() && procfs::local::is_mounted() {
            Probes::Procfs
        } else {
            Probes::Portable
        };
        Self {
            probes,
            far: None,
            limits,
        }
    }

    /// What its steps are held to.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The same machine, with steps that are held to other limits.
    pub fn under(&self, limits: Limits) -> Self {
        Self {
            probes: self.probes.clone(),
            far: self.far.clone(),
            limits,
        }
    }

    /// Connects to the machine that `launcher` leads to.
    pub fn launched(launcher: Launcher, limits: Limits) -> Result<Self> {
        let far = Arc::new(Far::connect(launcher, limits.detached())?);
        let probes = if Probes::may_use_procfs() && far.facts.has_procfs {
            Probes::RemoteProcfs(far.clone())
        } else {
            Probes::Portable
        };
        let far = Some(far);
        Ok(Self {
            probes,
            far,
            limits,
        })
    }

    /// Whether it is reached through a launcher, so that each question about it takes a round trip.
    pub fn is_far(&self) -> bool {
        self.far.is_some()
    }

    /// Whether a question about its files, processes or terminals costs no round trip, so that one
    /// which is only a hint is worth asking.
    pub fn is_cheap_to_ask(&self) -> bool {
        self.far.is_none()
    }

    /// Whether a daemon on it can be handed this process's descriptors, as a control client needs.
    pub fn takes_descriptors(&self) -> bool {
        self.far.is_none()
    }

    /// Refuses a host whose connection has been cut or has gone silent.
    pub fn confirm_connection(&self) -> Result<()> {
        self.far.as_deref().map_or(Ok(()), Far::confirm)
    }

    pub fn id(&self) -> HostId {
        match &self.far {
            Some(far) => HostId::Far(far.facts.identity.clone()),
            None => HostId::Local,
        }
    }

    /// The user as whom the caller acts on it.
    fn user(&self) -> u32 {
        match &self.far {
            Some(far) => far.facts.user,
            None => rustix::process::geteuid().as_raw(),
        }
    }
}
