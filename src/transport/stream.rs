//! Connecting, writing and waiting on descriptors, each by a deadline.

use std::io::{ErrorKind, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SendFlags, SocketAddrUnix, SocketType};
use rustix::process::Pid;

use super::Fault;
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::Error;

/// Connects without blocking: a stopped daemon's backlog fills, and a plain `connect` then hangs.
pub(crate) fn connect(socket: &Path, deadline: Deadline) -> Result<UnixStream, Fault> {
    let attempt = || {
        let fd = open()?;
        rustix::net::connect(&fd, &SocketAddrUnix::new(socket)?)?;
        Ok(UnixStream::from(fd))
    };
    let mut pace = Pace::new(deadline);
    loop {
        match attempt() {
            Ok(stream) => return Ok(stream),
            Err(Errno::NOENT | Errno::CONNREFUSED) => return Err(Fault::Absent),
            Err(Errno::AGAIN | Errno::INTR) if pace.pause() => {}
            Err(Errno::AGAIN | Errno::INTR) => return Err(Fault::Timeout),
            Err(errno) => return Err(Error::unsent(format!("connect to {socket:?}"), errno).into()),
        }
    }
}

#[cfg(not(target_vendor = "apple"))]
fn open() -> Result<std::os::fd::OwnedFd, Errno> {
    use rustix::net::SocketFlags;
    rustix::net::socket_with(
        AddressFamily::UNIX,
        SocketType::STREAM,
        SocketFlags::CLOEXEC | SocketFlags::NONBLOCK,
        None,
    )
}

#[cfg(target_vendor = "apple")]
fn open() -> Result<std::os::fd::OwnedFd, Errno> {
    let fd = rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
    rustix::io::fcntl_setfd(&fd, rustix::io::FdFlags::CLOEXEC)?;
    rustix::io::ioctl_fionbio(&fd, true)?;
    rustix::net::sockopt::set_socket_nosigpipe(&fd, true)?;
    Ok(fd)
}

/// A closed peer must be an error even in a program that has restored `SIGPIPE`.
#[cfg(not(target_vendor = "apple"))]
pub(super) const QUIETLY: SendFlags = SendFlags::NOSIGNAL;
#[cfg(target_vendor = "apple")]
pub(super) const QUIETLY: SendFlags = SendFlags::empty();

/// Whether the daemon has gone or is going. One on its way out hangs up on every new connection.
pub(crate) fn is_closing(socket: &Path) -> bool {
    let deadline = Deadline::after(Duration::from_millis(250));
    match connect(socket, deadline) {
        Ok(stream) => wait_for(stream.as_fd(), PollFlags::IN, deadline).is_ok(),
        Err(fault) => matches!(fault, Fault::Absent),
    }
}

/// The process that listens on the socket. The system tells even if that is stopped, on Linux.
pub(crate) fn listener(socket: &Path) -> Option<Pid> {
    let _connection = connect(socket, Deadline::after(Duration::ZERO)).ok()?;
    #[cfg(target_os = "linux")]
    return rustix::net::sockopt::socket_peercred(_connection)
        .ok()
        .map(|peer| peer.pid);
    #[cfg(not(target_os = "linux"))]
    None
}

/// Waits until one of `fds` is ready.
pub(crate) fn wait(fds: &mut [PollFd<'_>], deadline: Deadline) -> Result<(), Fault> {
    while !deadline.passed() {
        let slice = Timespec::try_from(deadline.remaining().min(Duration::from_secs(3600))).ok();
        match rustix::event::poll(fds, slice.as_ref()) {
            Ok(0) | Err(Errno::INTR) => {}
            Ok(_) => return Ok(()),
            Err(errno) => return Err(Error::io("wait for tmux", errno).into()),
        }
    }
    Err(Fault::Timeout)
}

pub(crate) fn wait_for(
    fd: BorrowedFd<'_>,
    ready: PollFlags,
    deadline: Deadline,
) -> Result<(), Fault> {
    wait(&mut [PollFd::from_borrowed_fd(fd, ready)], deadline)
}

/// Reads what is there. `None` means nothing yet, and `Some(0)` the end.
pub(crate) fn read_some(mut source: impl Read, buffer: &mut [u8]) -> Result<Option<usize>, Error> {
    match source.read(buffer) {
        Ok(count) => Ok(Some(count)),
        Err(error) => match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::Interrupted => Ok(None),
            ErrorKind::ConnectionReset => Ok(Some(0)),
            _ => Err(Error::io("read from tmux", error)),
        },
    }
}

/// Writes what fits and returns the rest, or `None` if the peer has closed. That is no error yet:
/// its reason may be waiting to be read.
pub(super) fn write_some<'a>(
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

/// False if the peer closed first.
pub(super) fn write_all(
    stream: &UnixStream,
    mut bytes: &[u8],
    deadline: Deadline,
) -> Result<bool, Fault> {
    loop {
        match write_some(stream, bytes)? {
            Some(rest @ [_, ..]) => bytes = rest,
            done => return Ok(done.is_some()),
        }
        wait_for(stream.as_fd(), PollFlags::OUT, deadline)?;
    }
}

/// Whether the peer has closed without reading all that it was sent. Ask before reading.
pub(super) fn was_reset(stream: &UnixStream) -> bool {
    matches!(stream.take_error(), Ok(Some(_)))
}
