//! A server's settings.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::Server;
use crate::base::error::{Error, Result};
use crate::command::Tmux;
use crate::host::caller::{self, CallerIdentity};
use crate::host::os::absolute;
use crate::transport::{Endpoint, Transport, address};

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
        let socket = match self.socket {
            Some(socket) => socket,
            None => match caller::socket_from_env() {
                Err(Error::NotInsideTmux) => Socket::Name("default".into()),
                found => Socket::Path(found?),
            },
        };
        let (socket, named) = match socket {
            Socket::Path(path) => (absolute("socket path", &path)?, false),
            Socket::Name(name) if Path::new(&name).file_name() == Some(&name) => {
                (address::user_dir().join(name), true)
            }
            Socket::Name(name) => {
                return Err(Error::invalid(
                    "socket name",
                    format!("{name:?} is not a plain file name"),
                ));
            }
        };
        address::check(&socket, named)?;
        let binary = match self.binary {
            Some(path) if path.file_name() != Some(path.as_os_str()) => {
                absolute("tmux binary", &path)?
            }
            name => name.unwrap_or_else(|| "tmux".into()),
        };
        let configs = self.configs.iter().map(|file| {
            file.metadata()
                .map_err(|error| Error::unsent(format!("find the config file {file:?}"), error))?;
            absolute("config file", file)
        });
        let endpoint = Endpoint {
            own_pane: CallerIdentity::from_env()
                .filter(|caller| caller.is_on(Some(&socket)) == Some(true))
                .and_then(|caller| caller.pane_id()),
            socket,
            named,
            binary,
            configs: configs.collect::<Result<_>>()?,
            transport: self.transport.unwrap_or_default(),
            output_limit: self.output_limit.unwrap_or(64 << 20),
            speaks: false.into(),
        };
        let timeout = self.timeout.unwrap_or(Duration::from_secs(30));
        Ok(Server {
            tmux: Arc::new(Tmux {
                endpoint,
                timeout,
                protected: self.protected,
                observers: Vec::new().into(),
            }),
        })
    }
}
