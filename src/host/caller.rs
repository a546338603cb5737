//! Where in tmux this process runs, read from `$TMUX` and `$TMUX_PANE`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::base::id::{PaneId, SessionId};
use crate::base::text::digits;

/// The pane that a process runs in, as its `TMUX` and `TMUX_PANE` variables tell it.
///
/// That process is called *the caller*. None of these methods talks to tmux, so none can tell a
/// `TMUX_PANE` that a job has only inherited. [`Server::caller`](crate::Server::caller) can.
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
struct Place {
    socket: PathBuf,
    pid: u32,
    pane: PaneId,
}

impl Place {
    fn parse(tmux: &OsStr, pane: &OsStr) -> Result<Self, &'static str> {
        let Inside { socket, pid, .. } = Inside::parse(tmux).ok_or(BAD_TMUX)?;
        let pane = PaneId::from_bytes(pane.as_bytes()).ok_or(BAD_PANE)?;
        Ok(Self { socket, pid, pane })
    }
}

/// The daemon that `$TMUX` names. Popups and `run-shell` jobs have that too, though they have no
/// pane.
pub(super) struct Inside {
    pub socket: PathBuf,
    pub pid: u32,
    pub session: Option<SessionId>,
}

impl Inside {
    /// Cuts at the last two commas, because the path may hold commas too.
    pub fn parse(tmux: &OsStr) -> Option<Self> {
        let (rest, session) = tmux.as_bytes().rsplit_once_str(",")?;
        let (socket, pid) = rest.rsplit_once_str(",")?;
        let socket = PathBuf::from(OsStr::from_bytes(socket));
        let pid = digits(pid).filter(|&pid| pid != 0)?;
        let session = match session {
            b"-1" => None,
            number => Some(SessionId(digits(number)?)),
        };
        socket.is_absolute().then_some(Self {
            socket,
            pid,
            session,
        })
    }
}

/// How a pane relates to the caller, as [`CallerIdentity::relation_to`] tells it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Relation {
    /// The pane is surely the caller's own.
    Own,
    /// The pane is another one, or cannot be shown to be the caller's.
    Other,
}

pub(super) const BAD_TMUX: &str = "$TMUX is not `absolute socket path,pid,session number`";
pub(super) const BAD_PANE: &str = "$TMUX_PANE is not `%` followed by digits";
pub(super) const NO_TMUX: &str = "$TMUX_PANE is set but $TMUX is not";
pub(super) const NO_PANE: &str = "$TMUX is set but $TMUX_PANE is not; \
                                  in a job or a popup use `Server::from_env` and `Server::caller`";

impl CallerIdentity {
    /// Returns the identity of this process, or `None` outside tmux.
    ///
    /// ```
    /// match tmuxkit::CallerIdentity::from_env() {
    ///     Some(caller) => println!("inside tmux, in pane {:?}", caller.pane_id()),
    ///     None => println!("outside tmux"),
    /// }
    /// ```
    #[must_use]
    pub fn from_env() -> Option<Self> {
        Self::from_values(env::var_os("TMUX"), env::var_os("TMUX_PANE"))
    }

    /// Returns the identity that these values of `TMUX` and `TMUX_PANE` describe.
    ///
    /// An empty value counts as absent. If both are absent, there is no identity. If one is absent
    /// or either is unreadable, the identity is [malformed](Self::is_malformed).
    ///
    /// ```
    /// use tmuxkit::CallerIdentity;
    ///
    /// assert_eq!(CallerIdentity::from_values(None, None), None);
    /// let half = CallerIdentity::from_values(None, Some("%3".into()));
    /// assert!(half.is_some_and(|caller| caller.is_malformed()));
    /// ```
    #[must_use]
    pub fn from_values(tmux: Option<OsString>, pane: Option<OsString>) -> Option<Self> {
        let present = |value: Option<OsString>| value.filter(|value| !value.is_empty());
        let place = match (present(tmux), present(pane)) {
            (None, None) => return None,
            (None, Some(_)) => Err(NO_TMUX),
            (Some(_), None) => Err(NO_PANE),
            (Some(tmux), Some(pane)) => Place::parse(&tmux, &pane),
        };
        Some(Self(place))
    }

    /// Returns whether the variables are incomplete or unreadable. Such an identity has no pane,
    /// socket or process id.
    #[must_use]
    pub fn is_malformed(&self) -> bool {
        self.0.is_err()
    }

    /// Returns the id of the caller's pane, unless the identity is malformed.
    #[must_use]
    pub fn pane_id(&self) -> Option<PaneId> {
        self.0.as_ref().ok().map(|place| place.pane)
    }

    /// Returns the socket of the caller's server, unless the identity is malformed.
    #[must_use]
    pub fn socket(&self) -> Option<&Path> {
        self.0.as_ref().ok().map(|place| place.socket.as_path())
    }

    /// Returns the process id of the caller's daemon, unless the identity is malformed.
    #[must_use]
    pub fn server_pid(&self) -> Option<u32> {
        self.0.as_ref().ok().map(|place| place.pid)
    }

    /// Returns whether `pane`, on the server at `server_socket`, is the caller's own.
    ///
    /// The answer is [`Relation::Own`] only if the identity is complete, the pane ids are equal,
    /// and `server_socket` is confirmed to be the caller's socket.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let tmux = format!("{},{},0", server.socket_path().display(), server.info()?.pid);
    /// # let pane = work.pane.id().to_string();
    /// # let caller = tmuxkit::CallerIdentity::from_values(Some(tmux.into()), Some(pane.into()));
    /// # let caller = caller.unwrap();
    /// use tmuxkit::Relation;
    ///
    /// // `caller` is the identity of a process that runs in `work.pane`.
    /// let socket = server.socket_path();
    /// assert_eq!(caller.relation_to(work.pane.id(), Some(socket)), Relation::Own);
    /// assert_eq!(caller.relation_to(work.pane.id(), None), Relation::Other);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn relation_to(&self, pane: PaneId, server_socket: Option<&Path>) -> Relation {
        let own = self.pane_id() == Some(pane) && self.is_on(server_socket) == Some(true);
        if own { Relation::Own } else { Relation::Other }
    }

    /// Returns whether the caller may be on the server at `server_socket`.
    ///
    /// The answer is `false` only when the caller is surely on another server, so this is the check
    /// to make before doing harm.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let tmux = format!("{},{},0", server.socket_path().display(), server.info()?.pid);
    /// # let pane = work.pane.id().to_string();
    /// # let caller = tmuxkit::CallerIdentity::from_values(Some(tmux.into()), Some(pane.into()));
    /// # let caller = caller.unwrap();
    /// # let other_server = tmuxkit::testing::TestServer::new()?;
    /// // `caller` is the identity of a process that runs on `server`.
    /// assert!(caller.may_be_on(Some(server.socket_path())));
    /// assert!(caller.may_be_on(None));
    /// assert!(!caller.may_be_on(Some(other_server.socket_path())));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn may_be_on(&self, server_socket: Option<&Path>) -> bool {
        self.is_on(server_socket) != Some(false)
    }

    /// `None` if it cannot be told.
    fn is_on(&self, server_socket: Option<&Path>) -> Option<bool> {
        same_socket(self.socket()?, server_socket?)
    }
}

/// Sockets are the same if their paths are equal or they are the same file. `None` if the
/// server's cannot be examined.
pub(super) fn same_socket(callers: &Path, servers: &Path) -> Option<bool> {
    if callers == servers {
        return Some(true);
    }
    let file = |path| fs::metadata(path).ok().map(|meta| (meta.dev(), meta.ino()));
    let servers = file(servers)?;
    Some(file(callers) == Some(servers))
}
