//! Reading, writing and waiting on descriptors, each by a deadline.

use std::io::{self, ErrorKind, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::net::{RecvFlags, SendFlags};

use crate::base::deadline::Deadline;
use crate::base::error::Error;

/// A closed peer must be an error even in a program that has restored `SIGPIPE`. On macOS that is
/// an option of the socket, which [`pair`] sets.
#[cfg(not(target_vendor = "apple"))]
pub(crate) const QUIETLY: SendFlags = SendFlags::NOSIGNAL;
#[cfg(target_vendor = "apple")]
pub(crate) const QUIETLY: SendFlags = SendFlags::empty();

/// The longest that one `poll` is asked to wait. Some systems refuse a very long time.
const LONGEST_POLL: Duration = Duration::from_secs(3600);

/// Why tmux gave no answer. The command layer makes an [`Error`] of it that names the command.
#[derive(Debug)]
pub(crate) enum Fault {
    /// Nobody listens.
    Absent,
    /// The connection ended before the answer.
    Lost,
    /// The deadline passed.
    Timeout,
    /// The answer is over the output limit.
    Overflow,
    Other(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Fault {
    /// The error for a step that was not a call to tmux. `action` says what could not be done.
    pub fn into_error(self, action: &str, deadline: Deadline) -> Error {
        match self {
            Self::Other(error) => error,
            Self::Timeout => deadline.unless_cancelled(Error::io(action, ErrorKind::TimedOut)),
            Self::Overflow => Error::io(action, io::Error::other("too much was printed")),
            Self::Lost | Self::Absent => Error::io(action, io::Error::other("no answer came")),
        }
    }
}

/// What one read found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Received {
    /// This many bytes, and at least one.
    Bytes(usize),
    /// Nothing has come yet.
    Nothing,
    /// Nothing more will come.
    End,
}

/// Two connected sockets. The first is for this process, and never blocks or raises `SIGPIPE`.
pub(crate) fn pair() -> io::Result<(UnixStream, UnixStream)> {
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    #[cfg(target_vendor = "apple")]
    rustix::net::sockopt::set_socket_nosigpipe(&ours, true)?;
    Ok((ours, theirs))
}

/// Waits until one of `fds` is ready.
pub(crate) fn wait(fds: &mut [PollFd<'_>], deadline: Deadline) -> Result<(), Fault> {
    while !deadline.passed() {
        let slice = Timespec::try_from(deadline.slice().min(LONGEST_POLL)).ok();
        match rustix::event::poll(fds, slice.as_ref()) {
            Ok(0) | Err(Errno::INTR) => {}
            Ok(_) => return Ok(()),
            Err(errno) => return Err(Error::io("wait for tmux", errno).into()),
        }
    }
    Err(Fault::Timeout)
}

/// Waits until `source` has bytes or has ended.
pub(crate) fn wait_to_read(source: &impl AsFd, deadline: Deadline) -> Result<(), Fault> {
    wait(&mut [PollFd::new(source, PollFlags::IN)], deadline)
}

/// Waits until `sink` has room or has closed.
pub(crate) fn wait_to_write(sink: &impl AsFd, deadline: Deadline) -> Result<(), Fault> {
    wait(&mut [PollFd::new(sink, PollFlags::OUT)], deadline)
}

/// Reads what is there.
pub(crate) fn read_some(mut source: impl Read, buffer: &mut [u8]) -> Result<Received, Error> {
    match source.read(buffer) {
        Ok(0) => Ok(Received::End),
        Ok(count) => Ok(Received::Bytes(count)),
        Err(error) if is_not_yet(&error) => Ok(Received::Nothing),
        Err(error) if error.kind() == ErrorKind::ConnectionReset => Ok(Received::End),
        Err(error) => Err(Error::io("read from tmux", error)),
    }
}

/// Whether a read or a write has only to be tried again.
pub(super) fn is_not_yet(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// What a read would find, which is left there. A failure shows nothing, and is left for that read.
pub(crate) fn peek(stream: &UnixStream) -> Received {
    match rustix::net::recv(stream, &mut [0], RecvFlags::PEEK) {
        Ok((0, _)) | Err(Errno::CONNRESET | Errno::NOTCONN) => Received::End,
        Ok((count, _)) => Received::Bytes(count),
        Err(_) => Received::Nothing,
    }
}

/// Writes what fits and returns the rest, or `None` if the peer has closed. That is no error yet,
/// because the peer's reason may be waiting to be read.
pub(crate) fn write_some<'a>(
    stream: &UnixStream,
    bytes: &'a [u8],
) -> Result<Option<&'a [u8]>, Error> {
    match rustix::net::send(stream, bytes, QUIETLY) {
        Ok(count) => Ok(Some(&bytes[count..])),
        Err(Errno::AGAIN | Errno::INTR) => Ok(Some(bytes)),
        Err(Errno::PIPE | Errno::CONNRESET | Errno::NOTCONN) => Ok(None),
        Err(errno) => Err(Error::io("write to tmux", errno)),
    }
}

/// How far a write got.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sent {
    All,
    /// The peer closed before it had taken everything.
    PeerClosed,
}

pub(crate) fn write_all(
    stream: &UnixStream,
    mut bytes: &[u8],
    deadline: Deadline,
) -> Result<Sent, Fault> {
    loop {
        match write_some(stream, bytes)? {
            None => return Ok(Sent::PeerClosed),
            Some([]) => return Ok(Sent::All),
            Some(rest) => bytes = rest,
        }
        wait_to_write(stream, deadline)?;
    }
}

/// Whether the peer is known to have closed without reading all that it was sent. Only Linux tells.
/// Ask before reading.
pub(crate) fn was_reset(stream: &UnixStream) -> bool {
    matches!(stream.take_error(), Ok(Some(_)))
}
