//! Where in tmux this process runs, read from `$TMUX` and `$TMUX_PANE`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Host;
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

/// What a complete identity says.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Place {
    pub socket: PathBuf,
    pub pid: u32,
    pub pane: PaneId,
}

impl Place {
    fn parse(tmux: &OsStr, pane: &OsStr) -> Result<Self, &'static str> {
        let Inside { socket, pid } = Inside::parse(tmux).ok_or(BAD_TMUX)?;
        let pane = PaneId::from_bytes(pane.as_bytes())
            .ok_or("$TMUX_PANE is not `%` followed by digits")?;
        Ok(Self { socket, pid, pane })
    }
}

/// The daemon that `$TMUX` names. Popups and `run-shell` jobs have that too, though they have no pane.
struct Inside {
    socket: PathBuf,
    pid: u32,
}

impl Inside {
    /// Cuts at the last two commas, because the path may hold commas too.
    fn parse(tmux: &OsStr) -> Option<Self> {
        let (rest, session) = tmux.as_bytes().rsplit_once_str(",")?;
        let (socket, pid) = rest.rsplit_once_str(",")?;
        let socket = PathBuf::from(OsStr::from_bytes(socket));
        let pid = digits(pid).filter(|&pid| pid != 0)?;
        let session_reads = session == b"-1" || digits::<u32>(session).is_some();
        (session_reads && socket.is_absolute()).then_some(Self { socket, pid })
    }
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
        let place = match (present(tmux), present(pane)) {
            (None, None) => return None,
            (None, Some(_)) => Err("$TMUX_PANE is set but $TMUX is not"),
            (Some(_), None) => {
                Err("$TMUX is set but $TMUX_PANE is not; in a run-shell job use `Server::from_env`")
            }
            (Some(tmux), Some(pane)) => Place::parse(&tmux, &pane),
        };
        Some(Self(place))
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

    /// `None` if it cannot be told.
    fn is_on(&self, server_socket: Option<&Path>) -> Option<bool> {
        same_socket(self.socket()?, server_socket?)
    }
}

impl Host {
    /// The pane on this host that the caller runs in.
    pub fn caller_place(&self) -> Result<Place> {
        let identity = CallerIdentity::from_env().ok_or(Error::NotInsideTmux)?;
        identity.0.map_err(|reason| Error::MalformedEnv { reason })
    }

    /// The socket on this host that the caller's `$TMUX` names.
    pub fn caller_socket(&self) -> Result<PathBuf> {
        let tmux = env::var_os("TMUX")
            .filter(|value| !value.is_empty())
            .ok_or(Error::NotInsideTmux)?;
        let inside = Inside::parse(&tmux).ok_or(Error::MalformedEnv { reason: BAD_TMUX })?;
        Ok(inside.socket)
    }

    /// The caller's pane, if it is surely on the server at `socket`.
    pub fn caller_pane_on(&self, socket: &Path) -> Option<PaneId> {
        CallerIdentity::from_env()
            .filter(|caller| caller.is_on(Some(socket)) == Some(true))?
            .pane_id()
    }

    /// Whether the caller runs inside this daemon, in a pane or not.
    pub fn caller_is_inside(&self, socket: &Path, pid: u32) -> bool {
        let inside = env::var_os("TMUX").and_then(|tmux| Inside::parse(&tmux));
        inside.is_some_and(|inside| {
            inside.pid == pid && same_socket(&inside.socket, socket) == Some(true)
        })
    }

    /// False only when `caller` is surely not on the server at `socket`.
    pub fn may_hold(&self, caller: &CallerIdentity, socket: &Path) -> bool {
        caller.may_be_on(Some(socket))
    }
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
