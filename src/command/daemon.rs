//! One life of a server's daemon, and the fence that keeps its calls from any other.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::answer::{Details, Signature};
use super::claim::Claim;
use super::format::{plain, variable};
use super::tmux::{Home, Tmux};
use super::{Guard, Operate, refuse_if};
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::version::Version;
use crate::host::Host;
use crate::transport::Transport;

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
    /// What each call must prove until then.
    claim: Option<Claim>,
}

impl Daemon {
    pub(crate) fn new(tmux: &Arc<Tmux>, pid: u32) -> Self {
        Self::claimed(tmux, pid, None)
    }

    /// A daemon whose calls do nothing unless `claim` is true.
    pub(crate) fn claimed(tmux: &Arc<Tmux>, pid: u32, claim: Option<Claim>) -> Self {
        Self(Arc::new(Life {
            tmux: tmux.clone(),
            home: tmux.home().clone(),
            pid,
            details: Arc::default(),
            claim,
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

    /// Its details. It is asked for them if no call has brought them yet, which is so only for the
    /// caller's own pane. A process for that question would double the time of a short tool.
    pub(crate) fn details(&self) -> Result<&Details> {
        let is_unknown = || self.0.details.get().is_none();
        let by_process = self.tmux().endpoint.transport == Transport::Process;
        if is_unknown() && by_process && self.host().connects_directly() {
            match self.by_socket().call().rows() {
                // Perhaps only the tmux program may use the socket.
                Err(error) if error.is_unsent() || matches!(error, Error::DaemonNotUp { .. }) => {}
                asked => drop(asked?),
            }
        }
        if is_unknown() {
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

    /// The same daemon, reached through its socket. That is for questions of our own, where a
    /// process for each would cost too much.
    pub(crate) fn by_socket(&self) -> Self {
        let direct = Tmux::new(self.tmux().endpoint.by_socket(), None);
        self.through(direct.with_limits(self.limits().clone()))
    }

    /// The guards that start each of its calls.
    pub(super) fn first_guards(&self) -> impl Iterator<Item = Guard<'_>> {
        let proof = self.unproven().map(Claim::guard);
        [self.fence()].into_iter().chain(proof)
    }

    fn unproven(&self) -> Option<&Claim> {
        (self.0.claim.as_ref()).filter(|_| self.0.details.get().is_none())
    }

    /// The *fence*: the guard that stops a call on any other daemon.
    fn fence(&self) -> Guard<'_> {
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

    /// Whether its first guards would let the daemon pass that gave `signature`.
    pub(super) fn signed(&self, signature: &Signature) -> bool {
        let is_same = |details: &Details| details.started == signature.details.started;
        self.unproven().is_none()
            && self.pid() == signature.pid
            && self.0.details.get().is_none_or(is_same)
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
            claim: self.0.claim.clone(),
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
