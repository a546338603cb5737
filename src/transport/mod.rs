//! The one seam to the outside: arguments and stdin go in, a status and bytes come out, by a
//! deadline.

pub(crate) mod address;
pub(crate) mod control;
mod files;
mod process;
mod socket;
pub(crate) mod stream;
mod wire;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use crate::base::deadline::Deadline;
use crate::base::error::Error;
use crate::base::id::PaneId;
pub(crate) use files::{read_file, write_file};

/// The most bytes that one call may send to tmux.
pub(crate) const INPUT_LIMIT: usize = 64 << 20;

/// How commands reach the daemon. Results and errors are the same either way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transport {
    /// Start a `tmux` client for each call.
    #[default]
    Process,
    /// Speak to the daemon's socket, as that client would. It is over ten times faster.
    ///
    /// The protocol is private to tmux. A daemon that speaks another version of it is reached
    /// through [`Process`](Self::Process); [`Server::transport`](crate::Server::transport) tells
    /// which is in use.
    Socket,
}

/// Where a daemon is, and how to reach it.
#[derive(Debug)]
pub(crate) struct Endpoint {
    pub socket: PathBuf,
    /// Whether the socket is in tmux's own `tmux-<uid>` folder.
    pub named: bool,
    pub binary: PathBuf,
    pub configs: Vec<PathBuf>,
    pub transport: Transport,
    pub output_limit: usize,
    /// The caller's pane if it is on this server: tmux's default target for raw commands.
    pub own_pane: Option<PaneId>,
    /// Whether a daemon here has been seen to speak our protocol version.
    pub speaks: AtomicBool,
}

/// One invocation of tmux.
#[derive(Debug)]
pub(crate) struct Request<'a> {
    pub args: Vec<Vec<u8>>,
    pub stdin: &'a [u8],
    pub deadline: Deadline,
    /// Start a daemon if there is none, with this as its working directory.
    pub start_in: Option<&'a OsStr>,
    /// The client's `PATH`, which tmux gives to new panes over any `-e PATH=`.
    pub path: Option<&'a OsStr>,
    /// The commands read nothing of the client's environment.
    pub passive: bool,
    /// One more command may be added to the end, to show that the end was reached.
    pub confirm: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Reply {
    pub status: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Why there is no reply. The command layer adds which command it was.
#[derive(Debug)]
pub(crate) enum Fault {
    /// Nobody listens.
    Absent,
    /// The connection ended before the answer.
    Lost,
    Timeout,
    Overflow,
    Other(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Endpoint {
    pub fn send(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let answer = if request.start_in.is_some() && !self.socket.exists() {
            Err(Fault::Absent)
        } else {
            self.send_to_running(request)
        };
        match (answer, request.start_in) {
            (Err(Fault::Absent), Some(dir)) => {
                address::prepare(self, request.deadline)?;
                process::send(self, request, Some(dir))
            }
            (Err(Fault::Lost), _) if stream::is_closing(&self.socket) => Err(Fault::Absent),
            (answer, _) => answer,
        }
    }

    /// `Absent` here means that no daemon has read the request, so it may be sent to a new one.
    fn send_to_running(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        if self.in_use(request.deadline)? == Transport::Socket
            && let Some(reply) = socket::send(self, request)?
        {
            return Ok(reply);
        }
        // The client says the same of a daemon that was already leaving as of one that died under
        // its command. Only the first kind leaves a byte on an earlier connection unread.
        let witness = request
            .start_in
            .map(|_| stream::connect(&self.socket, request.deadline))
            .transpose()?;
        let taken = witness
            .as_ref()
            .map(|witness| stream::write_all(witness, &[0], request.deadline))
            .transpose()?;
        match process::send(self, request, None) {
            Err(Fault::Lost)
                if taken == Some(false) || witness.as_ref().is_some_and(stream::was_reset) =>
            {
                Err(Fault::Absent)
            }
            answer => answer,
        }
    }

    pub fn in_use(&self, deadline: Deadline) -> Result<Transport, Fault> {
        let socket = self.transport == Transport::Socket && socket::speaks(self, deadline)?;
        Ok(if socket {
            Transport::Socket
        } else {
            Transport::Process
        })
    }
}
