//! A daemon's socket: where it lives by tmux's own rules, connecting to it, and what state it is
//! in.

use std::borrow::Cow;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::Access;
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketType};

use super::far::Misplaced;
use super::stream::{self, Received};
use super::{Fault, Host};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;

/// What `sockaddr_un` holds, less the NUL.
const PATH_LIMIT: usize = if cfg!(target_os = "linux") { 107 } else { 103 };

/// How long a daemon that is on its way out may take to hang up on a new connection.
const HANGING_UP: Duration = Duration::from_millis(250);

/// How long a daemon may take to show that it has accepted a connection.
const ACCEPTING: Duration = Duration::from_secs(1);

/// Where a daemon's socket is, or will be.
#[derive(Debug, Clone)]
pub(crate) struct Address {
    /// The absolute path.
    pub path: PathBuf,
    /// Whether it was given by name, and so is in tmux's own `tmux-<uid>` folder.
    named: bool,
}

impl Address {
    /// tmux's own folder, if the socket is in it.
    fn user_dir(&self) -> Option<&Path> {
        self.path.parent().filter(|_| self.named)
    }

    /// Refuses a place where a daemon could not listen, or would do harm.
    fn check(&self, host: &Host) -> Result<()> {
        let refuse = |reason: String| Err(Error::invalid("socket path", reason));
        let path = &self.path;
        let length = path.as_os_str().len();
        if length > PATH_LIMIT {
            return refuse(format!(
                "{path:?} is too long: {length} bytes, where a socket allows {PATH_LIMIT}"
            ));
        }
        if path.as_os_str().as_encoded_bytes().contains(&0) {
            return refuse("it holds a NUL byte".into());
        }
        let misplaced = match &host.far {
            Some(far) => far.check_socket(path, self.named)?,
            None => self.misplaced(),
        };
        match misplaced {
            None => Ok(()),
            Some(Misplaced::Taken) => refuse(format!(
                "{path:?} is a regular file or a folder, not a socket; tmux would replace it"
            )),
            Some(Misplaced::Unsafe) => refuse(format!(
                "{:?} has unsafe permissions: it must be this user's own folder, closed to others",
                path.parent().unwrap_or(path)
            )),
        }
    }

    fn misplaced(&self) -> Option<Misplaced> {
        if fs::metadata(&self.path).is_ok_and(|meta| !meta.file_type().is_socket()) {
            return Some(Misplaced::Taken);
        }
        let dir = fs::symlink_metadata(self.user_dir()?).ok()?;
        (!is_private_dir(&dir)).then_some(Misplaced::Unsafe)
    }
}

/// Tells a socket's file from one that has replaced it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct SocketFile {
    device: u64,
    inode: u64,
}

fn is_private_dir(meta: &fs::Metadata) -> bool {
    const OTHERS: u32 = 0o007;
    meta.is_dir() && meta.uid() == rustix::process::getuid().as_raw() && meta.mode() & OTHERS == 0
}

/// `tmux-<uid>` in `$TMUX_TMPDIR` if that exists, or else in `/tmp`, with links resolved.
fn user_dir() -> PathBuf {
    let mut bases = env::var_os("TMUX_TMPDIR")
        .into_iter()
        .chain(["/tmp".into()]);
    let base = bases
        .find_map(|base| fs::canonicalize(base).ok())
        .unwrap_or_else(|| "/tmp".into());
    base.join(format!("tmux-{}", rustix::process::getuid().as_raw()))
}

impl Host {
    /// The address that `tmux -S path` would use.
    pub fn socket_at(&self, path: &Path) -> Result<Address> {
        let address = Address {
            path: self.absolute("socket path", path)?,
            named: false,
        };
        address.check(self)?;
        Ok(address)
    }

    /// The address that `tmux -L name` would use.
    pub fn socket_named(&self, name: &OsStr) -> Result<Address> {
        if Path::new(name).file_name() != Some(name) {
            return Err(Error::invalid(
                "socket name",
                format!("{name:?} is not a plain file name"),
            ));
        }
        let dir = match &self.far {
            Some(far) => far.facts.socket_base.join(format!("tmux-{}", self.user())),
            None => user_dir(),
        };
        let address = Address {
            path: dir.join(name),
            named: true,
        };
        address.check(self)?;
        Ok(address)
    }

    /// The names of the sockets in tmux's own folder that somebody listens on, sorted.
    pub fn live_socket_names(&self) -> Result<Vec<OsString>> {
        let dir = user_dir();
        let entries: Vec<fs::DirEntry> = match fs::read_dir(&dir).and_then(Iterator::collect) {
            Ok(entries) => entries,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(Error::unsent(format!("read {dir:?}"), error)),
        };
        let is_live = |entry: &&fs::DirEntry| {
            entry.file_type().is_ok_and(|kind| kind.is_socket())
                && !self.nobody_listens(&entry.path(), self.limits.step_of(Duration::ZERO))
        };
        let mut names: Vec<_> = entries
            .iter()
            .filter(is_live)
            .map(fs::DirEntry::file_name)
            .collect();
        names.sort();
        Ok(names)
    }

    /// Makes ready for a new daemon at `address`. `tmux -S` does none of this itself.
    pub fn prepare_socket(&self, address: &Address, deadline: Deadline) -> Result<(), Fault> {
        if let Some(far) = &self.far {
            far.prepare_socket(&address.path, address.named)?;
            return Ok(address.check(self)?);
        }
        if let Some(dir) = address.user_dir()
            && let Err(error) = DirBuilder::new().mode(0o700).create(dir)
            && error.kind() != ErrorKind::AlreadyExists
        {
            return Err(Error::unsent(format!("create {dir:?}"), error).into());
        }
        address.check(self)?;

        // 3.2a says nothing when it cannot create the socket.
        let socket = &address.path;
        let dir = socket.parent().unwrap_or(Path::new("/"));
        rustix::fs::access(dir, Access::WRITE_OK | Access::EXEC_OK)
            .map_err(|errno| Error::unsent(format!("create the socket {socket:?}"), errno))?;

        // A daemon on its way out still listens, and would take the new client down with it.
        let is_clear = || self.nobody_listens(socket, deadline) || !self.is_closing(socket);
        // One that stays stuck uses up the time, and tmux might take its socket for a stale one.
        if Pace::new(deadline).until(is_clear) && !deadline.passed() {
            Ok(())
        } else {
            Err(Fault::Timeout)
        }
    }

    /// Whether there is a file at `socket`, with or without a daemon behind it.
    pub fn socket_exists(&self, socket: &Path) -> bool {
        if let Some(far) = &self.far {
            return far.exists(socket).unwrap_or(true);
        }
        socket.exists()
    }

    /// The file at `socket`, if there is one and it is this user's.
    pub fn own_socket(&self, socket: &Path) -> Option<SocketFile> {
        let meta = fs::metadata(self.way_to(socket).ok()?).ok()?;
        (meta.uid() == rustix::process::geteuid().as_raw()).then(|| SocketFile {
            device: meta.dev(),
            inode: meta.ino(),
        })
    }

    /// Whether a socket here leads to the far `socket`. `works` tries a new one out.
    pub fn forward(
        &self,
        socket: &Path,
        deadline: Deadline,
        works: impl FnOnce(&Path) -> Result<bool, Fault>,
    ) -> Result<bool, Fault> {
        match &self.far {
            Some(far) => Ok(far.forward(socket, deadline, works)?.is_some()),
            None => Ok(false),
        }
    }

    #[cfg(feature = "tracing")]
    pub fn is_forwarding(&self) -> bool {
        self.far.as_ref().is_some_and(|far| far.forwarded().is_ok())
    }

    /// The path on this machine that leads to `socket`.
    fn way_to<'s>(&self, socket: &'s Path) -> Result<Cow<'s, Path>> {
        match &self.far {
            Some(far) => far.forwarded().map(Cow::Owned),
            None => Ok(socket.into()),
        }
    }

    /// Removes `socket`, unless a daemon listens on it. For a far one, the caller must have seen
    /// that none does.
    pub fn remove_stale_socket(&self, socket: &Path, deadline: Deadline) -> Result<()> {
        if let Some(far) = &self.far {
            return far.remove_socket(socket);
        }
        if self.nobody_listens(socket, deadline)
            && let Err(error) = fs::remove_file(socket)
            && error.kind() != ErrorKind::NotFound
        {
            return Err(Error::io(format!("remove {socket:?}"), error));
        }
        Ok(())
    }

    /// Whether some process is known to have `socket` open, even if it takes no connections.
    pub fn socket_is_held(&self, socket: &Path) -> bool {
        !self.is_far() && is_held(socket) == Ok(true)
    }

    /// Connects without blocking. A stopped daemon's backlog fills, and a plain `connect` then
    /// hangs.
    pub fn connect(&self, socket: &Path, deadline: Deadline) -> Result<UnixStream, Fault> {
        if self.is_far() {
            return Self::local(self.limits.clone())
                .connect(&self.way_to(socket)?, deadline)
                .map_err(|fault| match fault {
                    // It is ssh that no longer listens.
                    Fault::Absent => Fault::Lost,
                    fault => fault,
                });
        }
        let attempt = || match dial(socket, SocketType::STREAM) {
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
                Err(errno) => {
                    return Err(Error::unsent(format!("connect to {socket:?}"), errno).into());
                }
            }
        }
    }

    /// Connects, and gives [`Fault::Absent`] if the daemon leaves without accepting the connection.
    /// Once it has accepted, it stays for as long as the connection is open, unless it is killed.
    ///
    /// This finds out before anything is sent. Afterwards only Linux tells whether a peer that has
    /// closed had read what it was sent.
    pub fn connect_and_hold(&self, socket: &Path, deadline: Deadline) -> Result<UnixStream, Fault> {
        let connection = self.connect(socket, deadline)?;
        // Connections are taken in order, and a daemon closes one that has ended. So when a later
        // one is closed, the first has been either accepted or closed too.
        let later = self.connect(socket, deadline)?;
        // It fails only if the daemon has hung up already, which the wait then sees.
        let _ = later.shutdown(Shutdown::Write);
        // If this runs out, the request goes ahead, and is never sent again on a guess.
        let _ = stream::wait_to_read(&later, deadline.at_most(ACCEPTING));
        match stream::peek(&connection) {
            Received::End => Err(Fault::Absent),
            Received::Bytes(_) | Received::Nothing => Ok(connection),
        }
    }

    fn nobody_listens(&self, socket: &Path, deadline: Deadline) -> bool {
        matches!(self.connect(socket, deadline), Err(Fault::Absent))
    }

    /// Whether the daemon has gone or is going. One on its way out hangs up on every new
    /// connection, without a word.
    pub fn is_closing(&self, socket: &Path) -> bool {
        match self.greeting(socket) {
            // A daemon says something at once to a user who has no access. It also does to a client
            // that it accepted just before it was told to go, but then not to the next.
            Received::Bytes(_) => self.greeting(socket) == Received::End,
            greeting => greeting == Received::End,
        }
    }

    /// What a new connection gets without asking.
    fn greeting(&self, socket: &Path) -> Received {
        let deadline = self.limits.aftermath().at_most(HANGING_UP);
        match self.connect(socket, deadline) {
            Ok(connection) => {
                // If the wait runs out, there is nothing to see.
                let _ = stream::wait_to_read(&connection, deadline);
                stream::peek(&connection)
            }
            Err(Fault::Absent) => Received::End,
            Err(_) => Received::Nothing,
        }
    }

    /// The daemon that was started on `socket`, even if it is stopped.
    pub fn listener(&self, socket: &Path) -> Option<u32> {
        if self.is_far() {
            return self.find_daemon(socket);
        }
        let connection = self.connect(socket, self.limits.step_of(Duration::ZERO));
        let told = connection.ok().as_ref().and_then(peer);
        told.or_else(|| self.find_daemon(socket))
    }
}

/// macOS and the BSDs refuse a connection when the backlog is full, just as when the socket is
/// stale. But every system compares the two sockets' types before it looks at the backlog, so a
/// socket of the wrong type tells the two apart. The daemon notices nothing.
fn is_held(socket: &Path) -> Result<bool, Errno> {
    match dial(socket, SocketType::DGRAM) {
        Ok(_) | Err(Errno::PROTOTYPE) => Ok(true),
        Err(Errno::NOENT | Errno::CONNREFUSED) => Ok(false),
        Err(errno) => Err(errno),
    }
}

fn dial(socket: &Path, kind: SocketType) -> Result<OwnedFd, Errno> {
    let fd = open(kind)?;
    rustix::net::connect(&fd, &SocketAddrUnix::new(socket)?)?;
    Ok(fd)
}

/// The process at the other end. Only on Linux can that be asked without unsafe code.
#[cfg(target_os = "linux")]
fn peer(connection: &UnixStream) -> Option<u32> {
    let peer = rustix::net::sockopt::socket_peercred(connection).ok()?;
    peer.pid.as_raw_pid().try_into().ok()
}

#[cfg(not(target_os = "linux"))]
fn peer(_connection: &UnixStream) -> Option<u32> {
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

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::net::UnixListener;
    use std::thread;

    use super::*;

    #[test]
    fn a_daemon_that_turns_a_user_away_is_not_closing() -> Result<(), Box<dyn std::error::Error>> {
        let host = Host::local(crate::base::operation::Limits::new(Duration::MAX));
        let dir = host.scratch_for_socket()?;
        let socket = dir.path().join("socket");
        let listener = UnixListener::bind(&socket)?;
        // A copy is kept here, so that the thread's end does not close it.
        let accepting = listener.try_clone()?;
        thread::spawn(move || {
            for mut client in accepting.incoming().take(2).flatten() {
                let _ = client.write_all(b"access not allowed");
            }
        });
        assert!(!host.is_closing(&socket));
        assert!(host.is_closing(&dir.path().join("missing")));
        Ok(())
    }
}
