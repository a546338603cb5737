//! Connecting to a socket of this machine's, which is a daemon's or leads to one.

use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketType};

use super::Fault;
use crate::base::deadline::Deadline;
use crate::base::error::Error;
use crate::base::pace::Pace;

/// Connects without blocking. A stopped daemon's backlog fills, and a plain `connect` then hangs.
pub(crate) fn dial(socket: &Path, deadline: Deadline) -> Result<UnixStream, Fault> {
    let attempt = || match try_once(socket, SocketType::STREAM) {
        Err(Errno::CONNREFUSED) if is_held(socket)? => Err(Errno::AGAIN),
        dialled => dialled,
    };
    let mut pace = Pace::new(deadline);
    loop {
        match attempt() {
            Ok(fd) => return Ok(fd.into()),
            Err(Errno::NOENT | Errno::CONNREFUSED) => return Err(Fault::Absent),
            Err(Errno::AGAIN | Errno::INTR) if pace.pause() => {}
            Err(Errno::AGAIN | Errno::INTR) => return Err(Fault::Timeout),
            Err(errno) => return Err(Error::unsent(format!("connect to {socket:?}"), errno).into()),
        }
    }
}

/// macOS and the BSDs refuse a connection when the backlog is full, just as when the socket is
/// stale. But every system compares the two sockets' types before it looks at the backlog, so a
/// socket of the wrong type tells the two apart. The daemon notices nothing.
pub(super) fn is_held(socket: &Path) -> Result<bool, Errno> {
    match try_once(socket, SocketType::DGRAM) {
        Ok(_) | Err(Errno::PROTOTYPE) => Ok(true),
        Err(Errno::NOENT | Errno::CONNREFUSED) => Ok(false),
        Err(errno) => Err(errno),
    }
}

fn try_once(socket: &Path, kind: SocketType) -> Result<OwnedFd, Errno> {
    let fd = open(kind)?;
    rustix::net::connect(&fd, &SocketAddrUnix::new(socket)?)?;
    Ok(fd)
}

/// The process at the other end. Only on Linux can that be asked without unsafe code.
#[cfg(target_os = "linux")]
pub(super) fn peer(connection: &UnixStream) -> Option<u32> {
    let peer = rustix::net::sockopt::socket_peercred(connection).ok()?;
    peer.pid.as_raw_pid().try_into().ok()
}

#[cfg(not(target_os = "linux"))]
pub(super) fn peer(_connection: &UnixStream) -> Option<u32> {
    None
}

#[cfg(not(target_vendor = "apple"))]
fn open(kind: SocketType) -> Result<OwnedFd, Errno> {
    let flags = rustix::net::SocketFlags::CLOEXEC | rustix::net::SocketFlags::NONBLOCK;
    rustix::net::socket_with(AddressFamily::UNIX, kind, flags, None)
}

#[cfg(target_vendor = "apple")]
fn open(kind: SocketType) -> Result<OwnedFd, Errno> {
    let fd = rustix::net::socket(AddressFamily::UNIX, kind, None)?;
    rustix::io::fcntl_setfd(&fd, rustix::io::FdFlags::CLOEXEC)?;
    rustix::io::ioctl_fionbio(&fd, true)?;
    rustix::net::sockopt::set_socket_nosigpipe(&fd, true)?;
    Ok(fd)
}
