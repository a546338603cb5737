//! What commands are sent to: a server's settings, and one life of its daemon.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};
use std::time::Duration;

use super::{Call, Command};
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::version::Version;
use crate::host::{CallerIdentity, Host};
use crate::transport::Endpoint;

/// A server's address and settings.
#[derive(Debug)]
pub struct Tmux {
    pub(crate) endpoint: Endpoint,
    pub(crate) timeout: Duration,
    pub(crate) protected: Option<CallerIdentity>,
    pub(crate) observers: Mutex<Vec<Weak<dyn Observer>>>,
}

/// Something that wants to look at the server right after each call that may have changed it.
pub(crate) trait Observer: Send + Sync {
    fn look(&self);
}

impl Tmux {
    pub(crate) fn new(
        endpoint: Endpoint,
        timeout: Duration,
        protected: Option<CallerIdentity>,
    ) -> Arc<Self> {
        Arc::new(Self {
            endpoint,
            timeout,
            protected,
            observers: Mutex::default(),
        })
    }

    pub(crate) fn host(&self) -> &Host {
        &self.endpoint.host
    }

    /// A call to whichever daemon is there.
    pub(crate) fn call(self: &Arc<Self>) -> Call<'_> {
        Call::new(self, None)
    }

    pub(crate) fn observe(&self, observer: Weak<dyn Observer>) {
        self.observers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(observer);
    }

    pub(super) fn changed(&self) {
        let mut observers = self
            .observers
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        observers.retain(|observer| observer.strong_count() > 0);
        let live: Vec<_> = observers.iter().filter_map(Weak::upgrade).collect();
        drop(observers);
        live.iter().for_each(|observer| observer.look());
    }
}

/// One life of a server's daemon. Ids mean something only within one.
#[derive(Debug, Clone)]
pub struct Daemon(Arc<Life>);

#[derive(Debug)]
struct Life {
    tmux: Arc<Tmux>,
    pid: u32,
    /// The start time and version. `$TMUX` tells neither.
    known: OnceLock<(u64, Version)>,
}

impl Daemon {
    pub(crate) fn new(tmux: &Arc<Tmux>, pid: u32, known: Option<(u64, Version)>) -> Self {
        Self(Arc::new(Life {
            tmux: tmux.clone(),
            pid,
            known: known.map_or_else(OnceLock::new, OnceLock::from),
        }))
    }

    pub(crate) fn tmux(&self) -> &Arc<Tmux> {
        &self.0.tmux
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

    pub(crate) fn known(&self) -> Result<&(u64, Version)> {
        if self.0.known.get().is_none() {
            self.call().rows()?;
        }
        self.0
            .known
            .get()
            .ok_or_else(|| Error::protocol("the daemon did not tell its version"))
    }

    pub(crate) fn learn(&self, known: (u64, Version)) {
        self.0.known.get_or_init(|| known);
    }

    pub(crate) fn has(&self, since: Since) -> Result<bool> {
        Ok(self.known()?.1.has(since))
    }

    pub(crate) fn is_between(&self, releases: Range<Since>) -> Result<bool> {
        Ok(self.known()?.1.is_between(releases))
    }

    pub(crate) fn require(&self, since: Since) -> Result<()> {
        self.known()?.1.require(since)
    }

    /// The same daemon, reached through its socket: for polling, where a process is too dear.
    pub(crate) fn direct(&self) -> Self {
        let Tmux {
            endpoint, timeout, ..
        } = &**self.tmux();
        let endpoint = endpoint.by_socket();
        let tmux = Tmux {
            endpoint,
            timeout: *timeout,
            protected: None,
            observers: Mutex::default(),
        };
        Self::new(&Arc::new(tmux), self.pid(), self.0.known.get().cloned())
    }

    /// A format that is true on any other daemon.
    pub(super) fn fence(&self) -> String {
        match self.0.known.get() {
            Some((started, _)) => {
                format!("#{{!=:#{{pid}}:#{{start_time}},{}:{started}}}", self.pid())
            }
            None => format!("#{{!=:#{{pid}},{}}}", self.pid()),
        }
    }

    pub(super) fn stale(&self) -> Error {
        Error::Stale {
            socket: self.tmux().endpoint.socket().into(),
            pid: self.pid(),
        }
    }

    /// Refuses a second handle whose id would mean something else here.
    pub(crate) fn require_same(&self, other: &Self) -> Result<()> {
        if self == other {
            Ok(())
        } else if self.host().id() == other.host().id() && self.socket() == other.socket() {
            self.call().rows()?;
            Err(other.stale())
        } else {
            Err(Error::invalid(
                "handle",
                "the two objects are on different servers",
            ))
        }
    }
}

impl PartialEq for Daemon {
    fn eq(&self, other: &Self) -> bool {
        if Arc::ptr_eq(&self.0, &other.0) {
            return true;
        }
        let starts = self.0.known.get().zip(other.0.known.get());
        self.pid() == other.pid()
            && self.host().id() == other.host().id()
            && starts.is_none_or(|(ours, theirs)| ours.0 == theirs.0)
            && self.host().is_same_path(self.socket(), other.socket())
    }
}

impl Eq for Daemon {}

impl Hash for Daemon {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.pid().hash(state);
    }
}
