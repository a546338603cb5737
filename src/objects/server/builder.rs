//! A server's settings.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Server;
use crate::base::error::{Error, Result};
use crate::command::Tmux;
use crate::host::{Address, CallerIdentity, Host};
use crate::transport::{Endpoint, Transport};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const DEFAULT_OUTPUT_LIMIT: usize = 64 * 1024 * 1024;

/// The settings of a [`Server`]; see [`Server::builder`].
#[derive(Debug, Clone, Default)]
pub struct ServerBuilder {
    pub(crate) socket: Option<Socket>,
    pub(crate) binary: Option<PathBuf>,
    pub(crate) configs: Vec<PathBuf>,
    pub(crate) transport: Option<Transport>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) output_limit: Option<usize>,
    pub(crate) protected: Option<CallerIdentity>,
}

#[derive(Debug, Clone)]
pub(crate) enum Socket {
    Path(PathBuf),
    Name(OsString),
}

impl ServerBuilder {
    /// Uses the socket at `path`.
    #[must_use]
    pub fn socket_path(self, path: impl AsRef<Path>) -> Self {
        Self {
            socket: Some(Socket::Path(path.as_ref().into())),
            ..self
        }
    }

    /// Uses the socket that `tmux -L name` would.
    #[must_use]
    pub fn socket_name(self, name: impl AsRef<OsStr>) -> Self {
        Self {
            socket: Some(Socket::Name(name.as_ref().into())),
            ..self
        }
    }

    /// The tmux to run: a path, or a name to find on `PATH`. The default is `tmux`.
    #[must_use]
    pub fn binary(self, binary: impl AsRef<Path>) -> Self {
        Self {
            binary: Some(binary.as_ref().into()),
            ..self
        }
    }

    /// The file that a new daemon reads instead of the user's configuration.
    #[must_use]
    #[doc(alias = "-f")]
    pub fn config(self, file: impl AsRef<Path>) -> Self {
        Self {
            configs: vec![file.as_ref().into()],
            ..self
        }
    }

    /// How long tmux has to answer each call. The default is 30 seconds.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self {
            timeout: Some(timeout),
            ..self
        }
    }

    /// The most bytes that a call may return. The default is 64 MiB.
    #[must_use]
    pub fn output_limit(self, bytes: usize) -> Self {
        Self {
            output_limit: Some(bytes),
            ..self
        }
    }

    /// How commands reach the daemon. The default is [`Transport::Process`].
    #[must_use]
    pub fn transport(self, transport: Transport) -> Self {
        Self {
            transport: Some(transport),
            ..self
        }
    }

    /// Makes kills, respawns and input that would reach `caller`'s pane give
    /// [`Protected`](Error::Protected). If the identity is malformed, all of them do.
    ///
    /// **Raw commands are not checked**, and neither are hooks, key bindings or sourced files.
    #[must_use]
    pub fn protect_caller(self, caller: CallerIdentity) -> Self {
        Self {
            protected: Some(caller),
            ..self
        }
    }

    /// Resolves the socket's path. With none given it is the one in `$TMUX`, or else the default.
    ///
    /// # Errors
    /// [`InvalidInput`](Error::InvalidInput) if the path is too long for a socket, names something
    /// else, or is in a `tmux-<uid>` folder that others can enter. [`MalformedEnv`](Error::MalformedEnv)
    /// if `$TMUX` is needed and unreadable. [`Io`](Error::Io) if the config file is missing.
    pub fn build(self) -> Result<Server> {
        let host = self.host();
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
        };
        let timeout = self.timeout.unwrap_or(DEFAULT_TIMEOUT);
        Ok(Server {
            tmux: Tmux::new(endpoint, timeout, self.protected),
        })
    }

    /// The machine that the server is on.
    pub(crate) fn host(&self) -> Host {
        Host::local()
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
