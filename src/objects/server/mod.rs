//! A tmux server: its address, and the calls that concern it as a whole.

mod access;
mod builder;
mod lifecycle;
mod listing;
mod logs;
mod raw;
mod shell;

use std::ffi::OsStr;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::base::deadline::Deadline;
use crate::base::error::Result;
use crate::base::release::Since;
use crate::base::text::Text;
use crate::command::{Command, Daemon, Tmux};
use crate::host::{Fault, Host};
use crate::objects::expand;
use crate::objects::pane::Pane;
use crate::transport::Transport;
pub use access::{Access, AccessRule};
pub use builder::ServerBuilder;
pub use lifecycle::{ServerInfo, ServerStatus};

/// The address of a tmux server, with the settings for talking to it.
///
/// Building one starts no process. It is cheap to clone, and stays usable across restarts of the
/// daemon.
#[derive(Clone)]
pub struct Server {
    pub(crate) tmux: Arc<Tmux>,
}

/// The pane that this process runs in, from `$TMUX` and `$TMUX_PANE`. It starts no process.
///
/// # Errors
/// [`NotInsideTmux`](crate::Error::NotInsideTmux) or [`MalformedEnv`](crate::Error::MalformedEnv).
pub fn current_pane() -> Result<Pane> {
    Server::builder().current_pane()
}

impl Server {
    /// The server that plain `tmux` would use: the one in `$TMUX`, or else the default.
    ///
    /// # Errors
    /// As [`ServerBuilder::build`].
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// The server at a socket path.
    ///
    /// # Errors
    /// As [`ServerBuilder::build`].
    #[doc(alias = "-S")]
    pub fn from_socket(path: impl AsRef<Path>) -> Result<Self> {
        Self::builder().socket_path(path).build()
    }

    /// The server that `tmux -L name` would use.
    ///
    /// # Errors
    /// As [`ServerBuilder::build`].
    #[doc(alias = "-L")]
    pub fn from_name(name: impl AsRef<OsStr>) -> Result<Self> {
        Self::builder().socket_name(name).build()
    }

    /// The server in `$TMUX`. This also works in a `run-shell` job, which has no pane.
    ///
    /// # Errors
    /// [`NotInsideTmux`](crate::Error::NotInsideTmux) or [`MalformedEnv`](crate::Error::MalformedEnv).
    pub fn from_env() -> Result<Self> {
        Self::from_socket(Host::local().caller_socket()?)
    }

    /// Starts on a server with settings other than the defaults.
    #[must_use]
    pub fn builder() -> ServerBuilder {
        ServerBuilder::default()
    }

    /// The socket's absolute path.
    #[must_use]
    pub fn socket_path(&self) -> &Path {
        self.tmux.endpoint.socket()
    }

    /// The transport that calls really use. With no daemon it is the one that was asked for.
    ///
    /// # Errors
    /// [`Timeout`](crate::Error::Timeout) or [`Io`](crate::Error::Io) if the daemon cannot be asked.
    pub fn transport(&self) -> Result<Transport> {
        let endpoint = &self.tmux.endpoint;
        match endpoint.in_use(Deadline::after(self.tmux.timeout)) {
            Ok(transport) => Ok(transport),
            Err(Fault::Absent) => Ok(endpoint.transport),
            Err(fault) => Err(self.tmux.call().fault(fault)),
        }
    }

    /// Expands a format that needs no target, such as `#{host}`.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    #[doc(alias = "display-message")]
    pub fn format(&self, format: impl AsRef<OsStr>) -> Result<Text> {
        expand::exact(self.tmux.call(), None, format.as_ref())
    }

    /// The server at whose address `daemon` runs, or ran.
    pub(super) fn of(daemon: &Daemon) -> Self {
        Self {
            tmux: daemon.tmux().clone(),
        }
    }

    /// The daemon that is there now.
    pub(crate) fn daemon(&self) -> Result<Daemon> {
        Ok(self.tmux.call().rows()?.daemon)
    }

    /// Runs a command that tmux has only from the release `since`, and returns what it printed.
    fn run_if_supported(&self, since: Since, command: Command) -> Result<Vec<u8>> {
        let daemon = self.daemon()?;
        daemon.require(since)?;
        daemon.call().then(command).output()
    }
}

impl ServerBuilder {
    /// As [`current_pane`](crate::current_pane), with this builder's settings. The socket is always
    /// the caller's.
    ///
    /// # Errors
    /// [`NotInsideTmux`](crate::Error::NotInsideTmux) or [`MalformedEnv`](crate::Error::MalformedEnv).
    pub fn current_pane(self) -> Result<Pane> {
        let place = self.host().caller_place()?;
        let server = self.socket_path(place.socket).build()?;
        let daemon = Daemon::new(&server.tmux, place.pid);
        Ok(Pane::new(&daemon, place.pane))
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Server").field(&self.socket_path()).finish()
    }
}
