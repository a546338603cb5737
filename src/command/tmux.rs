//! What all of a server's handles share: its address and its settings.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use super::observers::Observers;
use super::pool::Pool;
use crate::base::cancel::Cancel;
use crate::base::id::PaneId;
use crate::base::operation::Limits;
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
    pub(crate) observers: Arc<Observers>,
    pub(super) pool: Arc<Pool>,
    /// The release of the daemon that answered last. It lets a call that has no handle keep clear
    /// of that release's leaks. Another may have taken its place, so no result may rest on it.
    pub(super) last_version: Arc<Mutex<Option<Version>>>,
    /// The names of the options that each kind of scope can have, as far as tmux has been asked.
    pub(crate) option_names: Arc<Mutex<BTreeMap<ScopeKind, BTreeSet<String>>>>,
    /// The first process and the terminal that some panes had at the last look. It tells only where
    /// to look first.
    pub(crate) terminals: Arc<Mutex<BTreeMap<PaneId, (u32, PathBuf)>>>,
    /// The widths that its daemon has told so far.
    pub(super) widths: Arc<Mutex<super::widths::Widths>>,
}

/// Where a daemon listens, however the way to it was written.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Home {
    host: HostId,
    /// The socket, with symbolic links followed.
    socket: PathBuf,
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
            last_version: Arc::default(),
            option_names: Arc::default(),
            terminals: Arc::default(),
            widths: Arc::default(),
        })
    }

    pub(crate) fn host(&self) -> &Host {
        &self.host
    }

    /// Whether its calls may each start a client, so that it is worth joining steps.
    pub(crate) fn uses_clients(&self) -> bool {
        self.endpoint.uses_clients()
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

    pub(super) fn home(&self) -> &Arc<Home> {
        self.home.get_or_init(|| {
            Arc::new(Home {
                host: self.host().id(),
                socket: self.host().resolve(self.endpoint.socket()),
            })
        })
    }
}

impl fmt::Debug for Tmux {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.endpoint.fmt(f)
    }
}
