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
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::Text;
use crate::command::{Call, Claim, Command, Daemon, Operate, Tmux, operate_through};
use crate::host::Fault;
use crate::objects::expand;
use crate::objects::pane::Pane;
use crate::transport::Transport;
pub use access::{Access, AccessRule};
pub use builder::ServerBuilder;
pub use lifecycle::{ServerInfo, ServerStatus};

/// The address of a tmux server, with the settings for talking to it.
///
/// Building a `Server` starts no process. It is cheap to clone, and stays usable across restarts of
/// the daemon.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// let work = server.new_session("work")?;
/// assert_eq!(server.session_named("work")?, work.session);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Clone)]
pub struct Server {
    pub(crate) tmux: Arc<Tmux>,
}

/// Returns the pane that this process runs in, as `$TMUX` and `$TMUX_PANE` name it, or the one for
/// which [`Command::program`] or [`Command::popup`] started it. This starts no process.
///
/// A job can inherit a `$TMUX_PANE` that names some other pane. tmux checks for that in each call
/// on the handle, which then does nothing and gives [`MalformedEnv`](Error::MalformedEnv).
/// [`Server::caller`] also gives the session and the client.
///
/// The first call that depends on tmux's release asks for that through the daemon's socket,
/// whichever the transport, so that it too starts only one process.
///
/// ```no_run
/// let pane = tmuxkit::current_pane()?;
/// pane.window()?.rename("building")?;
/// # Ok::<(), tmuxkit::Error>(())
/// ```
///
/// # Errors
/// [`NotInsideTmux`](Error::NotInsideTmux) or [`MalformedEnv`](Error::MalformedEnv).
pub fn current_pane() -> Result<Pane> {
    Server::builder().current_pane()
}

impl Server {
    /// Returns the server that plain `tmux` would use: the one in `$TMUX`, or else the default.
    ///
    /// ```no_run
    /// let server = tmuxkit::Server::new()?;
    /// for session in server.sessions()? {
    ///     println!("{}", session.name);
    /// }
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`ServerBuilder::build`].
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Returns the server whose socket is at `path`.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let path = server.socket_path();
    /// let server = tmuxkit::Server::from_socket(path)?;
    /// assert_eq!(server.socket_path(), path);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`ServerBuilder::build`].
    #[doc(alias = "-S")]
    pub fn from_socket(path: impl AsRef<Path>) -> Result<Self> {
        Self::builder().socket_path(path).build()
    }

    /// Returns the server that `tmux -L name` would use.
    ///
    /// ```no_run
    /// let server = tmuxkit::Server::from_name("builds")?;
    /// assert!(server.socket_path().ends_with("builds"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`ServerBuilder::build`].
    #[doc(alias = "-L")]
    pub fn from_name(name: impl AsRef<OsStr>) -> Result<Self> {
        Self::builder().socket_name(name).build()
    }

    /// Returns the server that `$TMUX` names. This also works in a `run-shell` job, which has no
    /// pane.
    ///
    /// ```no_run
    /// use tmuxkit::{Error, Server};
    ///
    /// match Server::from_env() {
    ///     Ok(server) => println!("inside the tmux at {}", server.socket_path().display()),
    ///     Err(Error::NotInsideTmux) => println!("outside tmux"),
    ///     Err(error) => return Err(error),
    /// }
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NotInsideTmux`](Error::NotInsideTmux) or
    /// [`MalformedEnv`](Error::MalformedEnv).
    pub fn from_env() -> Result<Self> {
        Self::from_socket(Self::builder().host()?.caller_socket()?)
    }

    /// Returns a [`ServerBuilder`], to make a server with settings other than the defaults.
    #[must_use]
    pub fn builder() -> ServerBuilder {
        ServerBuilder::default()
    }

    /// Returns the same server, whose calls and waits `cancel` ends with
    /// [`Cancelled`](Error::Cancelled). So it does for every handle, watch and job that comes
    /// from it. A switch that the server already has goes on working too.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use tmuxkit::{Cancel, Error};
    ///
    /// let cancel = Cancel::new();
    /// let work = server.with_cancel(&cancel).new_session("work")?;
    /// cancel.cancel();
    /// assert!(matches!(work.pane.capture(), Err(Error::Cancelled)));
    /// assert_eq!(server.sessions()?.len(), 1);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn with_cancel(&self, cancel: &Cancel) -> Self {
        Self {
            tmux: self.tmux.with_cancel(cancel),
        }
    }

    /// Returns the same server with another [`timeout`](ServerBuilder::timeout). Handles that come
    /// from it have that too.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use std::time::Duration;
    ///
    /// use tmuxkit::Error;
    ///
    /// let hasty = server.with_timeout(Duration::from_millis(50));
    /// assert!(matches!(hasty.run_shell("sleep 5"), Err(Error::Timeout { .. })));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        self.under(self.limits().with_timeout(timeout))
    }

    /// Returns the absolute path of the server's socket.
    #[must_use]
    pub fn socket_path(&self) -> &Path {
        self.tmux.endpoint.socket()
    }

    /// Returns the transport that calls really use, which may not be the one that was asked for.
    /// With no daemon running, it returns the one that was asked for.
    ///
    /// ```
    /// use tmuxkit::testing::TestServer;
    /// use tmuxkit::{Server, Transport};
    ///
    /// let server = TestServer::with(Server::builder().transport(Transport::Process))?;
    /// assert_eq!(server.transport()?, Transport::Process);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Timeout`](Error::Timeout) or [`Io`](Error::Io) if the daemon cannot be
    /// asked.
    pub fn transport(&self) -> Result<Transport> {
        let endpoint = &self.tmux.endpoint;
        match endpoint.in_use(self.tmux.limits().step()) {
            Ok(transport) => Ok(transport),
            Err(Fault::Absent) => Ok(endpoint.transport),
            Err(fault) => Err(self.call().fault(fault)),
        }
    }

    /// Expands a tmux format that needs no session, window or pane, such as `#{host}`.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let pid = server.format("#{pid}")?;
    /// assert_eq!(pid.to_string(), server.info()?.pid.to_string());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "display-message")]
    pub fn format(&self, format: impl AsRef<OsStr>) -> Result<Text> {
        expand::exact(self.call(), None, format.as_ref())
    }

    /// The server at whose address `daemon` runs, or ran.
    pub(super) fn of(daemon: &Daemon) -> Self {
        Self {
            tmux: daemon.tmux().clone(),
        }
    }

    /// A call to whichever daemon is there.
    pub(crate) fn call(&self) -> Call<'_> {
        self.tmux.call()
    }

    /// The daemon that is there now.
    pub(crate) fn daemon(&self) -> Result<Daemon> {
        Ok(self.call().rows()?.daemon)
    }

    /// Runs a command that tmux has only from the release `since`, and returns what it printed.
    fn run_if_supported(&self, since: Since, command: Command) -> Result<Vec<u8>> {
        self.operate(|server| {
            let daemon = server.daemon()?;
            daemon.require(since)?;
            daemon.call().then(command).output()
        })
    }
}

impl ServerBuilder {
    /// Returns the pane that this process runs in, as [`current_pane`](crate::current_pane) does,
    /// but with this builder's settings. The socket is always the one in `$TMUX`.
    ///
    /// ```no_run
    /// use tmuxkit::{Server, Transport};
    ///
    /// let pane = Server::builder().transport(Transport::Socket).current_pane()?;
    /// println!("running in {pane}");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`NotInsideTmux`](Error::NotInsideTmux) or
    /// [`MalformedEnv`](Error::MalformedEnv).
    pub fn current_pane(self) -> Result<Pane> {
        if self.launcher.is_some() {
            return Err(Error::invalid(
                "launcher",
                "this process's own pane is never behind one",
            ));
        }
        let host = self.host()?;
        let (clues, pane) = host.caller_place()?;
        let claim = clues.told_pane().is_none().then(|| Claim {
            pane,
            lineage: host.caller_lineage(clues.daemon),
        });
        let server = self.socket_path(clues.socket).build()?;
        Ok(Pane::new(
            &Daemon::claimed(&server.tmux, clues.daemon, claim),
            pane,
        ))
    }
}

operate_through!(Server, tmux);

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Server").field(&self.socket_path()).finish()
    }
}

/// Servers are equal if they have the same socket path and are reached by the same launcher, or by
/// none. Their other settings do not count.
impl PartialEq for Server {
    fn eq(&self, other: &Self) -> bool {
        self.socket_path() == other.socket_path() && self.tmux.host().id() == other.tmux.host().id()
    }
}

impl Eq for Server {}

impl Hash for Server {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.socket_path().hash(state);
    }
}
