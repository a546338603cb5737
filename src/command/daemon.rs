//! What commands are sent to: a server's settings, and one life of its daemon.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::answer::Signature;
use super::format::{plain, variable};
use super::observers::Observers;
use super::pool::Pool;
use super::{Call, Command, Guard, Operate, refuse_if};
use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result};
use crate::base::operation::Limits;
use crate::base::release::Since;
use crate::base::version::Version;
use crate::host::{CallerIdentity, Host, HostId};
use crate::transport::Endpoint;

/// A release, and the flag that names a kind of scope in it.
type ScopeKind = (Version, Option<&'static str>);

/// A server's address and settings.
#[derive(Clone)]
pub struct Tmux {
    pub(crate) endpoint: Arc<Endpoint>,
    /// The endpoint's host, under the limits of this server's handles.
    host: Host,
    /// The caller whose pane no call may harm.
    pub(crate) protected: Option<CallerIdentity>,
    /// It is found when the first daemon is met, because the socket may not exist before.
    home: Arc<OnceLock<Arc<Home>>>,
    pub(super) observers: Arc<Observers>,
    pub(super) pool: Arc<Pool>,
    /// The names of the options that each kind of scope can have, as far as tmux has been asked.
    pub(crate) option_names: Arc<Mutex<BTreeMap<ScopeKind, BTreeSet<String>>>>,
    /// The widths that its daemon has told so far.
    #[cfg(feature = "screen")]
    pub(super) widths: Arc<Mutex<super::widths::Widths>>,
}

impl Tmux {
    pub(crate) fn new(endpoint: Endpoint, protected: Option<CallerIdentity>) -> Arc<Self> {
        Arc::new(Self {
            host: endpoint.host.clone(),
            pool: Arc::new(Pool::on(&endpoint.host)),
            endpoint: Arc::new(endpoint),
            protected,
            home: Arc::default(),
            observers: Arc::default(),
            option_names: Arc::default(),
            #[cfg(feature = "screen")]
            widths: Arc::default(),
        })
    }

    pub(crate) fn host(&self) -> &Host {
        &self.host
    }

    /// The same server, held to other limits.
    pub(crate) fn with_limits(&self, limits: Limits) -> Arc<Self> {
        Arc::new(Self {
            host: self.host.under(limits),
            ..self.clone()
        })
    }

    /// The same server, whose calls `cancel` ends too.
    pub(crate) fn with_cancel(&self, cancel: &Cancel) -> Arc<Self> {
        let mut limits = self.host.limits().clone();
        if !limits.cancels.iter().any(|known| known.is_same(cancel)) {
            limits.cancels.push(cancel.clone());
        }
        self.with_limits(limits)
    }

    fn home(&self) -> &Arc<Home> {
        self.home.get_or_init(|| {
            Arc::new(Home {
                host: self.host().id(),
                socket: self.host().resolve(self.endpoint.socket()),
            })
        })
    }

    /// A call to whichever daemon is there.
    pub(crate) fn call(self: &Arc<Self>) -> Call<'_> {
        Call::new(self, None)
    }
}

impl fmt::Debug for Tmux {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.endpoint.fmt(f)
    }
}

/// One life of a server's daemon, which is the tmux process that holds the sessions. Ids mean
/// something only within one.
#[derive(Debug, Clone)]
pub struct Daemon(Arc<Life>);

#[derive(Debug)]
struct Life {
    tmux: Arc<Tmux>,
    home: Arc<Home>,
    pid: u32,
    /// Unset until the daemon first answers, because `$TMUX` tells only the pid.
    details: Arc<OnceLock<Details>>,
}

/// Where a daemon listens, however the way to it was written.
#[derive(Debug, PartialEq, Eq)]
struct Home {
    host: HostId,
    /// The socket, with symbolic links followed.
    socket: PathBuf,
}

/// What a daemon says of itself beside its pid.
#[derive(Debug, Clone)]
pub(crate) struct Details {
    /// When it started, in seconds since 1970.
    pub started: u64,
    pub version: Version,
}

impl Daemon {
    pub(crate) fn new(tmux: &Arc<Tmux>, pid: u32) -> Self {
        Self(Arc::new(Life {
            tmux: tmux.clone(),
            home: tmux.home().clone(),
            pid,
            details: Arc::default(),
        }))
    }

    pub(crate) fn host(&self) -> &Host {
        self.tmux().host()
    }

    pub(crate) fn socket(&self) -> &Path {
        self.tmux().endpoint.socket()
    }

    pub(crate) fn pid(&self) -> u32 {
        self.0.pid
    }

    /// A call that does nothing unless this daemon is still the one there.
    pub(crate) fn call(&self) -> Call<'_> {
        Call::new(self.tmux(), Some(self))
    }

    pub(crate) fn run(&self, command: Command) -> Result<()> {
        self.call().then(command).run()
    }

    /// Its details. It is asked for them if no call has brought them yet.
    pub(crate) fn details(&self) -> Result<&Details> {
        if self.0.details.get().is_none() {
            self.call().rows()?;
        }
        self.0
            .details
            .get()
            .ok_or_else(|| Error::protocol("the daemon did not tell its version"))
    }

    pub(super) fn learn(&self, details: &Details) {
        self.0.details.get_or_init(|| details.clone());
    }

    /// Its version, if some call has brought that already.
    pub(super) fn known_version(&self) -> Option<&Version> {
        self.0.details.get().map(|details| &details.version)
    }

    pub(crate) fn version(&self) -> Result<&Version> {
        Ok(&self.details()?.version)
    }

    pub(crate) fn has(&self, since: Since) -> Result<bool> {
        Ok(self.version()?.has(since))
    }

    pub(crate) fn is_between(&self, releases: Range<Since>) -> Result<bool> {
        Ok(self.version()?.is_between(releases))
    }

    pub(crate) fn require(&self, since: Since) -> Result<()> {
        self.version()?.require(since)
    }

    /// The same daemon, reached through its socket. That is for polling, where a process for each
    /// look would cost too much.
    pub(crate) fn by_socket(&self) -> Self {
        let direct = Tmux::new(self.tmux().endpoint.by_socket(), None);
        self.through(direct.with_limits(self.limits().clone()))
    }

    /// The *fence*: the guard that starts each of its calls, and stops it on any other daemon.
    pub(super) fn fence(&self) -> Guard<'_> {
        let pid = self.pid();
        let is_another = match self.0.details.get() {
            None => variable("pid").differs_from(pid),
            Some(Details { started, .. }) => variable("pid")
                .followed_by(":")
                .followed_by(variable("start_time"))
                .differs_from(plain(format_args!("{pid}:{started}"))),
        };
        refuse_if(is_another, || self.stale())
    }

    /// Whether its fence would let the daemon pass that gave `signature`.
    pub(super) fn signed(&self, signature: &Signature) -> bool {
        let is_same = |details: &Details| details.started == signature.details.started;
        self.pid() == signature.pid && self.0.details.get().is_none_or(is_same)
    }

    fn stale(&self) -> Error {
        Error::Stale {
            socket: self.socket().into(),
            pid: self.pid(),
        }
    }

    /// Whether the two have the same fence, so that a call to one is a call to the other.
    pub(crate) fn has_fence_of(&self, other: &Self) -> bool {
        let started = |daemon: &Self| daemon.0.details.get().map(|details| details.started);
        self == other && started(self) == started(other)
    }

    /// Refuses a second handle whose id would mean something else here.
    pub(crate) fn require_same(&self, other: &Self) -> Result<()> {
        // A pid can come round again, so the start times must agree too.
        if self == other
            && (Arc::ptr_eq(&self.0.details, &other.0.details)
                || self.details()?.started == self.bring(other).details()?.started)
        {
            return Ok(());
        }
        if self.0.home != other.0.home {
            return Err(Error::invalid(
                "handle",
                "the two objects are on different servers",
            ));
        }
        // One of the two is stale. If it is this one, its fence says so.
        self.call().rows()?;
        Err(other.stale())
    }
}

impl Operate for Daemon {
    fn tmux(&self) -> &Arc<Tmux> {
        &self.0.tmux
    }

    fn through(&self, tmux: Arc<Tmux>) -> Self {
        Self(Arc::new(Life {
            tmux,
            home: self.0.home.clone(),
            pid: self.pid(),
            details: self.0.details.clone(),
        }))
    }
}

/// Daemons are equal if they have the same host, socket and pid. The start time is left out,
/// because a handle from `$TMUX` does not know it at first, and equality must never change.
impl PartialEq for Daemon {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.pid() == other.pid() && self.0.home == other.0.home)
    }
}

impl Eq for Daemon {}

impl Hash for Daemon {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.pid().hash(state);
    }
}
