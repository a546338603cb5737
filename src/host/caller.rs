//! Where in tmux this process runs, read from `$TMUX` and `$TMUX_PANE`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::id::PaneId;
use crate::base::text::digits;

/// The pane that a process runs in, as its environment tells it. Nothing here talks to tmux.
///
/// ```
/// use tmuxkit::CallerIdentity;
///
/// let caller = CallerIdentity::from_values(Some("/run/a,b,812,0".into()), Some("%3".into()));
/// assert_eq!(caller.and_then(|caller| caller.server_pid()), Some(812));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CallerIdentity(Result<Place, &'static str>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Place {
    pub socket: PathBuf,
    pub pid: u32,
    pub pane: PaneId,
}

/// How a pane relates to the caller.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Relation {
    /// It is surely the caller's own pane.
    Own,
    /// It is another pane, or cannot be shown to be the caller's.
    Other,
}

const BAD_TMUX: &str = "$TMUX is not `absolute socket path,pid,session number`";

impl CallerIdentity {
    /// This process's identity, or `None` outside tmux.
    #[must_use]
    pub fn from_env() -> Option<Self> {
        Self::from_values(env::var_os("TMUX"), env::var_os("TMUX_PANE"))
    }

    /// The identity that these values of `TMUX` and `TMUX_PANE` describe.
    ///
    /// An empty value counts as absent. With both absent there is no identity; with one absent or
    /// either unreadable it is [malformed](Self::is_malformed).
    #[must_use]
    pub fn from_values(tmux: Option<OsString>, pane: Option<OsString>) -> Option<Self> {
        let present = |value: Option<OsString>| value.filter(|value| !value.is_empty());
        Some(Self(match (present(tmux), present(pane)) {
            (None, None) => return None,
            (None, Some(_)) => Err("$TMUX_PANE is set but $TMUX is not"),
            (Some(_), None) => {
                Err("$TMUX is set but $TMUX_PANE is not; in a run-shell job use `Server::from_env`")
            }
            (Some(tmux), Some(pane)) => {
                parse_tmux(&tmux).ok_or(BAD_TMUX).and_then(|(socket, pid)| {
                    let pane = PaneId::from_bytes(pane.as_bytes())
                        .ok_or("$TMUX_PANE is not `%` followed by digits")?;
                    Ok(Place { socket, pid, pane })
                })
            }
        }))
    }

    /// Whether the variables are incomplete or unreadable. Such an identity has no fields.
    #[must_use]
    pub fn is_malformed(&self) -> bool {
        self.0.is_err()
    }

    /// The caller's pane.
    #[must_use]
    pub fn pane_id(&self) -> Option<PaneId> {
        self.0.as_ref().ok().map(|place| place.pane)
    }

    /// The socket of the caller's server.
    #[must_use]
    pub fn socket(&self) -> Option<&Path> {
        self.0.as_ref().ok().map(|place| place.socket.as_path())
    }

    /// The process id of the caller's daemon.
    #[must_use]
    pub fn server_pid(&self) -> Option<u32> {
        self.0.as_ref().ok().map(|place| place.pid)
    }

    /// [`Relation::Own`] only for a complete identity, the same pane id and a confirmed socket.
    #[must_use]
    pub fn relation_to(&self, pane: PaneId, server_socket: Option<&Path>) -> Relation {
        let own = self.pane_id() == Some(pane) && self.is_on(server_socket) == Some(true);
        if own { Relation::Own } else { Relation::Other }
    }

    /// False only when the caller is surely on another server. Use it before doing harm.
    #[must_use]
    pub fn may_be_on(&self, server_socket: Option<&Path>) -> bool {
        self.is_on(server_socket) != Some(false)
    }

    pub(crate) fn is_on(&self, server_socket: Option<&Path>) -> Option<bool> {
        same_socket(self.socket()?, server_socket?)
    }

    pub(crate) fn place(self) -> Result<Place> {
        self.0.map_err(|reason| Error::MalformedEnv { reason })
    }
}

/// The socket in `$TMUX`, which `run-shell` jobs have without a pane.
pub(crate) fn socket_from_env() -> Result<PathBuf> {
    let tmux = env::var_os("TMUX")
        .filter(|value| !value.is_empty())
        .ok_or(Error::NotInsideTmux)?;
    Ok(parse_tmux(&tmux)
        .ok_or(Error::MalformedEnv { reason: BAD_TMUX })?
        .0)
}

/// Whether `$TMUX` names this daemon. Popups and jobs have it too, though they have no pane.
pub(crate) fn is_inside(socket: &Path, pid: u32) -> bool {
    let ours = env::var_os("TMUX").and_then(|tmux| parse_tmux(&tmux));
    ours.is_some_and(|ours| ours.1 == pid && same_socket(&ours.0, socket) == Some(true))
}

/// Sockets are the same if their paths are equal or they are the same file. `None` if the
/// server's cannot be examined.
fn same_socket(callers: &Path, servers: &Path) -> Option<bool> {
    if callers == servers {
        return Some(true);
    }
    let file = |path| fs::metadata(path).ok().map(|meta| (meta.dev(), meta.ino()));
    let servers = file(servers)?;
    Some(file(callers) == Some(servers))
}

/// Cuts at the last two commas, because the path may hold commas too.
fn parse_tmux(value: &OsStr) -> Option<(PathBuf, u32)> {
    let mut parts = value.as_bytes().rsplitn(3, |&byte| byte == b',');
    let (session, pid, socket) = (
        parts.next()?,
        parts.next()?,
        Path::new(OsStr::from_bytes(parts.next()?)),
    );
    let pid = digits(pid).filter(|&pid| pid != 0)?;
    let session_reads = session == b"-1" || digits::<u32>(session).is_some();
    (session_reads && socket.is_absolute()).then(|| (socket.into(), pid))
}
