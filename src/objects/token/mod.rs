//! Tokens: handles written down, for another process to pick up.

mod part;
mod text;

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::os::unix::ffi::OsStrExt;

use super::pane::Pane;
use super::server::Server;
use super::session::Session;
use super::window::Window;
use crate::base::error::{Error, Result};
use crate::base::id::{PaneId, SessionId, WindowId};
use crate::base::siphash;
use crate::command::{Daemon, Operate, Tmux};
pub(crate) use part::{Numbers, Part, part_of_fields};

/// A session, window, pane, [`Job`](crate::Job) or [`OutputCursor`](crate::OutputCursor), written
/// down so that any process can [`resume`](Server::resume) it.
///
/// Save a token where you would have saved an id. tmux gives out the same ids again after a
/// restart, so a saved `%3` can name somebody else's pane. A token also names the daemon, and is
/// refused then.
///
/// It displays as one line of ASCII letters, digits and dots, and parses from that, with or without
/// white space around it. With the `serde` feature it is that line as a string. Every later release
/// reads it.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let pane = server.new_session("work")?.pane;
/// use tmuxkit::{Error, Pane, Token};
///
/// let saved = pane.token()?.to_string();
///
/// // Later, in any process:
/// let token: Token<Pane> = saved.parse()?;
/// assert_eq!(server.resume(&token)?, pane);
///
/// server.kill()?;
/// server.new_session("another")?;
/// assert!(matches!(server.resume(&token), Err(Error::Stale { .. })));
/// # Ok::<(), tmuxkit::Error>(())
/// ```
pub struct Token<T> {
    origin: Origin,
    /// Numbers that read as the [`Body`](Saved::Body) of a `T`.
    body: Vec<u64>,
    kind: PhantomData<fn() -> T>,
}

/// The daemon that a token came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Origin {
    /// A hash of its machine and its socket.
    server: u64,
    pid: u32,
    started: u64,
}

part_of_fields! { Origin { server, pid, started } }

/// The types that have a [`Token`]. No other type can implement this.
pub trait Resumable: Saved {}

/// How a type is written in a token.
pub(crate) trait Saved: Sized {
    /// The word for it there.
    const KIND: &'static str;
    /// What tells it from others on its daemon.
    type Body: Part;

    /// Gets it back, if it is still there.
    fn find(daemon: &Daemon, body: Self::Body) -> Result<Self>;
}

/// The hash that stands for a server's machine and socket.
fn server_hash(tmux: &Tmux) -> u64 {
    let host = tmux.host();
    let socket = host.resolve(tmux.endpoint.socket());
    siphash::hash(&[host.id().as_bytes(), socket.as_os_str().as_bytes()].concat())
}

impl<T: Resumable> Token<T> {
    pub(crate) fn new(daemon: &Daemon, body: &T::Body) -> Result<Self> {
        let origin = daemon.operate(|daemon| {
            Ok(Origin {
                started: daemon.details()?.started,
                server: server_hash(daemon.tmux()),
                pid: daemon.pid(),
            })
        })?;
        let mut numbers = Vec::new();
        body.write(&mut numbers);
        Ok(Self {
            origin,
            body: numbers,
            kind: PhantomData,
        })
    }

    fn body(&self) -> Result<T::Body> {
        let mut numbers = self.body.iter();
        Part::read(&mut numbers)
            .filter(|_| numbers.next().is_none())
            .ok_or_else(|| Error::invalid("token", format!("it does not describe a {}", T::KIND)))
    }
}

impl Server {
    /// Returns what a [`Token`] stands for, with this server's settings. See there for an example.
    ///
    /// It reads which daemon is there, and then looks the object up.
    ///
    /// # Errors
    /// The [usual errors](Error), [`Stale`](Error::Stale) if the daemon has restarted since,
    /// [`NotFound`](Error::NotFound) if the object has gone, and
    /// [`InvalidInput`](Error::InvalidInput) for a token from another server.
    pub fn resume<T: Resumable>(&self, token: &Token<T>) -> Result<T> {
        self.operate(|this| {
            let daemon = this.daemon()?;
            let (Origin { pid, .. }, socket) = (token.origin, this.socket_path());
            if token.origin.server != server_hash(&this.tmux) {
                let reason = format!("it is from another server than the one on {socket:?}");
                return Err(Error::invalid("token", reason));
            }
            if pid != daemon.pid() || token.origin.started != daemon.details()?.started {
                return Err(Error::Stale {
                    socket: socket.into(),
                    pid,
                });
            }
            T::find(&daemon, token.body()?)
        })
    }
}

macro_rules! handle_tokens {
    ($($handle:ident($id:ident) = $kind:literal),*) => {$(
        impl $handle {
            #[doc = concat!("Returns a [`Token`] from which any process can get this ", $kind, ".")]
            ///
            /// # Errors
            /// The [usual errors](Error), but only for a handle from
            /// [`current_pane`](crate::current_pane) that has not yet heard from its daemon.
            pub fn token(&self) -> Result<Token<Self>> {
                Token::new(&self.daemon, &self.id())
            }
        }

        impl Resumable for $handle {}

        impl Saved for $handle {
            const KIND: &'static str = $kind;
            type Body = $id;

            fn find(daemon: &Daemon, id: $id) -> Result<Self> {
                Self::new(daemon, id).read()
            }
        }

        part_of_fields!($id { 0 });
    )*};
}
handle_tokens!(
    Session(SessionId) = "session",
    Window(WindowId) = "window",
    Pane(PaneId) = "pane"
);

// Deriving these would ask the same of `T`.

impl<T> Clone for Token<T> {
    fn clone(&self) -> Self {
        Self {
            body: self.body.clone(),
            ..*self
        }
    }
}

impl<T> PartialEq for Token<T> {
    fn eq(&self, other: &Self) -> bool {
        self.origin == other.origin && self.body == other.body
    }
}

impl<T> Eq for Token<T> {}

impl<T> Hash for Token<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.origin, &self.body).hash(state);
    }
}
