//! A server's settings.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Server;
use crate::base::error::{Error, Result};
use crate::base::operation::{Length, Limits};
use crate::command::Tmux;
use crate::host::{Address, CallerIdentity, Host, Launcher};
use crate::transport::{Endpoint, Transport};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const DEFAULT_OUTPUT_LIMIT: usize = 64 * 1024 * 1024;

/// The settings of a [`Server`]. [`Server::builder`] returns one with the defaults.
///
/// ```
/// # let private = tmuxkit::testing::TestServer::new()?;
/// # let socket = private.dir().join("app.sock");
/// use std::time::Duration;
///
/// use tmuxkit::{Server, Transport};
///
/// let server = Server::builder()
///     .socket_path(&socket)
///     .config("/dev/null")
///     .transport(Transport::Socket)
///     .timeout(Duration::from_secs(5))
///     .output_limit(1024 * 1024)
///     .build()?;
/// assert_eq!(server.socket_path(), socket);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct ServerBuilder {
    pub(crate) socket: Option<Socket>,
    pub(crate) binary: Option<PathBuf>,
    pub(crate) configs: Vec<PathBuf>,
    pub(crate) transport: Option<Transport>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) output_limit: Option<usize>,
    pub(crate) protected: Option<CallerIdentity>,
    pub(crate) launcher: Option<Launcher>,
    /// The machine, if it has been reached already.
    pub(crate) host: Option<Host>,
}

#[derive(Debug, Clone)]
pub(crate) enum Socket {
    Path(PathBuf),
    Name(OsString),
}

impl ServerBuilder {
    /// Uses the socket at `path`.
    #[must_use]
    pub fn socket_path(mut self, path: impl AsRef<Path>) -> Self {
        self.socket = Some(Socket::Path(path.as_ref().into()));
        self
    }

    /// Uses the socket that `tmux -L name` would use.
    #[must_use]
    pub fn socket_name(mut self, name: impl AsRef<OsStr>) -> Self {
        self.socket = Some(Socket::Name(name.as_ref().into()));
        self
    }

    /// Sets the tmux program to run: a path, or a name to find on `PATH`. The default is `tmux`.
    #[must_use]
    pub fn binary(mut self, binary: impl AsRef<Path>) -> Self {
        self.binary = Some(binary.as_ref().into());
        self
    }

    /// Sets the file that a new daemon reads instead of the user's configuration.
    #[must_use]
    #[doc(alias = "-f")]
    pub fn config(mut self, file: impl AsRef<Path>) -> Self {
        self.configs = vec![file.as_ref().into()];
        self
    }

    /// Sets how long a call may take, with all its exchanges with tmux. The default is 30 seconds.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Sets the most bytes that a call may return. The default is 64 MiB.
    #[must_use]
    pub fn output_limit(mut self, bytes: usize) -> Self {
        self.output_limit = Some(bytes);
        self
    }

    /// Sets how commands reach the daemon. The default is [`Transport::Process`].
    #[must_use]
    pub fn transport(mut self, transport: Transport) -> Self {
        self.transport = Some(transport);
        self
    }

    /// Reaches tmux on another machine, in a container, or under another user. See [`Launcher`] for
    /// an example.
    ///
    /// Every path then names a file on tmux's side, and a relative one starts where the launcher
    /// does. Only [`Buffers::load`](crate::Buffers::load), [`save`](crate::Buffers::save) and
    /// recordings use the caller's files. `$TMUX` is not read, so with no socket the server is that
    /// side's default.
    #[must_use]
    #[doc(alias = "ssh", alias = "remote")]
    pub fn launcher(mut self, launcher: Launcher) -> Self {
        self.launcher = Some(launcher);
        self
    }

    /// Keeps a program from ending, or typing into, the pane that it runs in.
    ///
    /// Kills, respawns and input that would reach `caller`'s pane give
    /// [`Protected`](Error::Protected). If the identity is malformed, all of them do, whichever
    /// pane they would reach. [`CallerIdentity::from_env`] gives the identity of this process.
    ///
    /// **Raw commands are not checked**, and neither are hooks, key bindings or sourced files.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let socket = server.socket_path();
    /// # let tmux = format!("{},{},0", socket.display(), server.info()?.pid);
    /// # let pane = work.pane.to_string();
    /// # let caller = tmuxkit::CallerIdentity::from_values(Some(tmux.into()), Some(pane.into()));
    /// # let caller = caller.expect("both values are there");
    /// use tmuxkit::{Error, Server};
    ///
    /// // The caller runs in a pane of the session "work".
    /// let builder = Server::builder().socket_path(socket).protect_caller(caller);
    /// # let tmux = std::env::var_os("TMUXKIT_TEST_TMUX").filter(|path| !path.is_empty());
    /// # let builder = builder.binary(tmux.unwrap_or("tmux".into()));
    /// let session = builder.build()?.session_named("work")?;
    /// assert!(matches!(session.kill(), Err(Error::Protected { .. })));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn protect_caller(mut self, caller: CallerIdentity) -> Self {
        self.protected = Some(caller);
        self
    }

    /// Makes the [`Server`], without starting any process. If no socket was given, the server is
    /// the one in `$TMUX`, or else the default. With a [`launcher`](Self::launcher), this connects.
    ///
    /// # Errors
    /// [`InvalidInput`](Error::InvalidInput) if the path is too long for a socket, names something
    /// else, or is in a `tmux-<uid>` folder that others can enter.
    /// [`MalformedEnv`](Error::MalformedEnv) if `$TMUX` is needed and unreadable. [`Io`](Error::Io)
    /// if the config file is missing. [`Unreachable`](Error::Unreachable) if the launcher fails.
    pub fn build(self) -> Result<Server> {
        let length = Length::TimeoutPlus(Duration::ZERO);
        self.limits().operate(length, |limits| {
            let host = self.host_under(limits)?;
            self.build_on(host)
        })
    }

    fn build_on(self, host: Host) -> Result<Server> {
        let address = self.address(&host)?;
        let binary = match self.binary {
            None => "tmux".into(),
            // A bare name is looked up on `PATH`.
            Some(name) if name.file_name() == Some(name.as_os_str()) => name,
            Some(path) => host.absolute("tmux binary", &path)?,
        };
        let mut configs = Vec::new();
        for file in &self.configs {
            host.require_file("find the config file", file)?;
            configs.push(host.absolute("config file", file)?);
        }
        let endpoint = Endpoint {
            own_pane: host.caller_pane_on(&address.path),
            host,
            address,
            binary,
            configs,
            transport: self.transport.unwrap_or_default(),
            output_limit: self.output_limit.unwrap_or(DEFAULT_OUTPUT_LIMIT),
            speaks: false.into(),
            may_use_client: None.into(),
        };
        Ok(Server {
            tmux: Tmux::new(endpoint, self.protected),
        })
    }

    /// The machine that the server is on.
    pub(crate) fn host(&self) -> Result<Host> {
        self.host_under(self.limits())
    }

    fn limits(&self) -> Limits {
        Limits::new(self.timeout.unwrap_or(DEFAULT_TIMEOUT))
    }

    fn host_under(&self, limits: Limits) -> Result<Host> {
        match (&self.host, &self.launcher) {
            (Some(host), _) => Ok(host.under(limits)),
            (None, Some(launcher)) => Host::launched(launcher.clone(), limits),
            (None, None) => Ok(Host::local(limits)),
        }
    }

    fn address(&self, host: &Host) -> Result<Address> {
        match &self.socket {
            Some(Socket::Path(path)) => host.socket_at(path),
            Some(Socket::Name(name)) => host.socket_named(name),
            None => match host.caller_socket() {
                Err(Error::NotInsideTmux) => host.socket_named("default".as_ref()),
                socket => host.socket_at(&socket?),
            },
        }
    }
}
