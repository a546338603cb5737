//! How a request reaches a daemon: arguments and stdin go in, and a status and bytes come out, by
//! a deadline.

pub(crate) mod control;
mod deliver;
mod endpoint;
mod exchange;
mod forwarded;
mod inbox;
mod process;
mod socket;
mod standing;
mod wire;

use std::ffi::OsStr;
use std::path::Path;

use crate::base::deadline::Deadline;
use crate::base::error::Result;
pub(crate) use crate::host::OwnFile;
use crate::host::{Host, Runner};
pub(crate) use endpoint::Endpoint;
pub(crate) use standing::{NEXT, Standing};

/// The most bytes that one call may send to tmux.
pub(crate) const INPUT_LIMIT: usize = 64 << 20;

/// How commands reach the daemon. Results and errors are the same either way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transport {
    /// Start a `tmux` client for each call.
    #[default]
    Process,
    /// Speak to the daemon's socket, as that client would. On a small server a call is then about
    /// twenty times faster. On a large one the daemon's own work takes most of the time either way.
    ///
    /// Calls in quick succession share a connection. It is closed within 100 ms of the last of
    /// them, or 750 ms through ssh, by a thread that then ends.
    ///
    /// The protocol is private to tmux. A daemon that speaks another version of it is reached
    /// through [`Process`](Self::Process); [`Server::transport`](crate::Server::transport) tells
    /// which is in use.
    Socket,
}

/// One invocation of tmux.
#[derive(Debug)]
pub(crate) struct Request<'a> {
    pub args: Vec<Vec<u8>>,
    pub stdin: &'a [u8],
    pub deadline: Deadline<'a>,
    /// Start a daemon if there is none, with this as its working directory.
    pub start_in: Option<&'a OsStr>,
    /// The client's `PATH`, which tmux gives to new panes over any `-e PATH=`.
    pub path: Option<&'a OsStr>,
    /// The commands read nothing of the client's environment.
    pub passive: bool,
    /// The commands change nothing, whatever a daemon makes of them.
    pub only_reads: bool,
    /// Only the exit status tells the outcome, so it cannot be inferred from the output.
    pub needs_status: bool,
    /// What must run its client. With one, it goes by a client whichever the transport.
    pub runner: Option<&'a dyn Runner>,
    /// How many bytes over the output limit the reply may be, for what the request adds of its own.
    pub framing: usize,
}

/// What an invocation printed, and the status that its client would exit with.
pub(crate) type Reply = crate::host::Output;

/// The whole of a file of the caller's, within the input limit.
pub(crate) fn read_file(path: &Path, deadline: Deadline) -> Result<Vec<u8>> {
    Host::local(deadline.limits().clone()).read_file(path, INPUT_LIMIT, deadline)
}

/// Replaces the contents of a file of the caller's.
pub(crate) fn write_file(path: &Path, bytes: &[u8], deadline: Deadline) -> Result<()> {
    OwnFile::create(path)?.write(bytes, deadline)
}
