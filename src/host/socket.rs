//! A daemon's socket: where it lives by tmux's own rules, connecting to it, and what state it is
//! in.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use super::{Fault, Host};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::operation::Limits;

/// What `sockaddr_un` holds, less the NUL.
const PATH_LIMIT: usize = if cfg!(target_os = "linux") { 107 } else { 103 };

/// Where a daemon's socket is, or will be.
#[derive(Debug, Clone)]
pub(crate) struct Address {
    /// The absolute path.
    pub path: PathBuf,
    /// Whether it was given by name, and so is in tmux's own `tmux-<uid>` folder.
    pub(super) named: bool,
}

impl Address {
    pub(super) fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new("/"))
    }
}

/// What is wrong with the place for a socket.
pub(crate) enum Misplaced {
    /// Some other kind of file is there.
    Taken,
    /// tmux's own folder is open to others.
    Unsafe,
}

/// Tells a socket's file from one that has replaced it, by its device and its inode.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct SocketFile(u64, u64);

/// Tries out a socket of this machine's that should lead to a daemon.
pub(crate) type Trial<'a> = &'a dyn Fn(&Path) -> Result<bool, Fault>;

pub(crate) trait Sockets {
    /// Whether a connection reaches the daemon itself. One that is forwarded is closed in the same
    /// way whether nobody listens, forwarding is forbidden or the network has failed.
    fn connects_directly(&self) -> bool;

    /// tmux's own folder: `tmux-<uid>` in `$TMUX_TMPDIR` if that exists, or else in `/tmp`.
    fn socket_dir(&self) -> PathBuf;

    fn misplaced(&self, address: &Address) -> Result<Option<Misplaced>>;

    /// Makes sure that a daemon can create the socket. 3.2a says nothing when it cannot.
    fn make_room(&self, address: &Address) -> Result<()>;

    /// `socket` with its symbolic links followed, or as it is if it leads nowhere.
    fn resolve(&self, socket: &Path) -> PathBuf;

    /// Removes a socket on which the caller has seen that nobody listens.
    fn remove_socket(&self, socket: &Path) -> Result<()>;

    /// Makes a way to `socket` if one is needed and there is none, and tells whether it `works`.
    fn open_way(&self, _socket: &Path, _deadline: Deadline, _works: Trial) -> Result<bool, Fault> {
        Ok(true)
    }

    /// Whether no way to the socket has turned out to work.
    fn is_known_to_lack_a_way(&self) -> bool {
        false
    }

    /// The path on this machine that leads to `socket`.
    fn way_to<'s>(&self, socket: &'s Path) -> Result<Cow<'s, Path>>;

    /// Refuses a way to the machine that has been cut or has gone silent, and gives it up.
    fn confirm_way(&self, _limits: &Limits) -> Result<()> {
        Ok(())
    }

    fn connect(&self, socket: &Path, deadline: Deadline) -> Result<UnixStream, Fault>;

    /// Whether a daemon takes clients at `socket`, or `None` if only a client can find that out.
    /// [`Fault::Absent`] means that there is none, and [`Fault::Lost`] that it is leaving.
    fn knock(&self, _socket: &Path, _deadline: Deadline) -> Option<Result<(), Fault>> {
        None
    }

    /// Whether some process is known to have `socket` open, even if it takes no connections.
    fn socket_is_held(&self, _socket: &Path) -> bool {
        false
    }

    /// The process that listens on `socket`, if a connection tells.
    fn peer_at(&self, _socket: &Path) -> Option<u32> {
        None
    }
}

impl Host {
    /// Whether a daemon on it can be handed this process's descriptors, as a control client needs.
    pub fn takes_descriptors(&self) -> bool {
        self.connects_directly()
    }

    /// The address that `tmux -S path` would use.
    pub fn socket_at(&self, path: &Path) -> Result<Address> {
        let path = self.absolute("socket path", path)?;
        self.checked(Address { path, named: false })
    }

    /// The address that `tmux -L name` would use.
    pub fn socket_named(&self, name: &OsStr) -> Result<Address> {
        if Path::new(name).file_name() != Some(name) {
            let reason = format!("{name:?} is not a plain file name");
            return Err(Error::invalid("socket name", reason));
        }
        let path = self.socket_dir().join(name);
        self.checked(Address { path, named: true })
    }

    /// Refuses a place where a daemon could not listen, or would do harm.
    fn checked(&self, address: Address) -> Result<Address> {
        let path = &address.path;
        let length = path.as_os_str().len();
        let refuse = |reason: String| Err(Error::invalid("socket path", reason));
        if length > PATH_LIMIT {
            return refuse(format!(
                "{path:?} is too long: {length} bytes, where a socket allows {PATH_LIMIT}"
            ));
        }
        if path.as_os_str().as_encoded_bytes().contains(&0) {
            return refuse("it holds a NUL byte".into());
        }
        match self.misplaced(&address)? {
            None => Ok(address),
            Some(Misplaced::Taken) => refuse(format!(
                "{path:?} is a regular file or a folder, not a socket; tmux would replace it"
            )),
            Some(Misplaced::Unsafe) => refuse(format!(
                "{:?} has unsafe permissions: it must be this user's own folder, closed to others",
                address.dir()
            )),
        }
    }

    /// Makes ready for a new daemon at `address`. `tmux -S` does none of this itself.
    pub fn prepare_socket(&self, address: &Address) -> Result<()> {
        // The folder is checked last, since somebody else may have made it in the meantime.
        self.make_room(address)?;
        self.checked(address.clone()).map(drop)
    }

    /// The file that leads to `socket`, if there is one and it is this user's.
    pub fn own_socket(&self, socket: &Path) -> Option<SocketFile> {
        let meta = self.way_to(socket).ok()?.metadata().ok()?;
        let is_ours = meta.uid() == rustix::process::geteuid().as_raw();
        is_ours.then(|| SocketFile(meta.dev(), meta.ino()))
    }

    /// Whether the daemon is seen to have gone or to be going.
    pub fn is_closing(&self, socket: &Path) -> bool {
        let answer = self.knock(socket, self.limits().aftermath());
        matches!(answer, Some(Err(Fault::Absent | Fault::Lost)))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::unix::net::UnixListener;
    use std::thread;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_daemon_that_turns_a_user_away_is_not_closing() -> Result<(), Box<dyn std::error::Error>> {
        let host = Host::local(Limits::new(Duration::MAX));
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
