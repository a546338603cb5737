//! This machine's sockets. A connection reaches one directly, so what befalls it tells of the
//! daemon.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use rustix::fs::Access;

use super::Local;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::host::dial::{dial, is_held, peer};
use crate::host::socket::{Address, Misplaced, Sockets};
use crate::host::stream::{self, Received};
use crate::host::{Fault, Files, Host};

/// How long a daemon that is on its way out may take to hang up on a new connection.
const HANGING_UP: Duration = Duration::from_millis(250);

impl Sockets for Local {
    fn connects_directly(&self) -> bool {
        true
    }

    fn socket_dir(&self) -> PathBuf {
        let chosen = env::var_os("TMUX_TMPDIR").and_then(|base| fs::canonicalize(base).ok());
        let base = chosen.unwrap_or_else(|| self.resolve(Path::new("/tmp")));
        base.join(format!("tmux-{}", rustix::process::getuid().as_raw()))
    }

    fn misplaced(&self, address: &Address) -> Result<Option<Misplaced>> {
        const OTHERS: u32 = 0o007;
        if fs::metadata(&address.path).is_ok_and(|meta| !meta.file_type().is_socket()) {
            return Ok(Some(Misplaced::Taken));
        }
        let user = rustix::process::getuid().as_raw();
        let is_open =
            |dir: fs::Metadata| !dir.is_dir() || dir.uid() != user || dir.mode() & OTHERS != 0;
        let is_unsafe = address.named && fs::symlink_metadata(address.dir()).is_ok_and(is_open);
        Ok(is_unsafe.then_some(Misplaced::Unsafe))
    }

    fn make_room(&self, address: &Address) -> Result<()> {
        let dir = address.dir();
        if let Some(Err(error)) = address.named.then(|| self.make_dir(dir))
            && dir.symlink_metadata().is_err()
        {
            return Err(error);
        }
        // What is wrong with a folder that is somebody else's is for the check to say.
        if self.misplaced(address)?.is_some() {
            return Ok(());
        }
        rustix::fs::access(dir, Access::WRITE_OK | Access::EXEC_OK)
            .map_err(|errno| Error::unsent(format!("create the socket {:?}", address.path), errno))
    }

    fn resolve(&self, socket: &Path) -> PathBuf {
        fs::canonicalize(socket).unwrap_or_else(|_| socket.into())
    }

    fn remove_socket(&self, socket: &Path) -> Result<()> {
        match fs::remove_file(socket) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(|error| Error::io(format!("remove {socket:?}"), error)),
        }
    }

    fn way_to<'s>(&self, socket: &'s Path) -> Result<Cow<'s, Path>> {
        Ok(socket.into())
    }

    fn connect(&self, socket: &Path, deadline: Deadline) -> Result<UnixStream, Fault> {
        dial(socket, deadline)
    }

    fn knock(&self, socket: &Path, deadline: Deadline) -> Option<Result<(), Fault>> {
        // A daemon says something at once to a user who has no access. It also does to a client
        // that it accepted just before it was told to go, but then not to the next.
        let greeting = greeting(socket, deadline).and_then(|first| match first {
            Received::Bytes(_) => greeting(socket, deadline),
            first => Ok(first),
        });
        Some(greeting.and_then(|it| (it != Received::End).then_some(()).ok_or(Fault::Lost)))
    }

    fn socket_is_held(&self, socket: &Path) -> bool {
        is_held(socket) == Ok(true)
    }

    fn peer_at(&self, socket: &Path) -> Option<u32> {
        peer(&dial(socket, self.limits.step_of(Duration::ZERO)).ok()?)
    }
}

/// What a new connection gets without asking. A daemon on its way out hangs up on each.
fn greeting(socket: &Path, deadline: Deadline) -> Result<Received, Fault> {
    let connection = dial(socket, deadline)?;
    // If the wait runs out, there is nothing to see.
    let _ = stream::wait_to_read(&connection, deadline.at_most(HANGING_UP));
    Ok(stream::peek(&connection))
}

impl Host {
    /// The names of the sockets in tmux's own folder that somebody listens on, sorted. It is for a
    /// host that [connects directly](Sockets::connects_directly).
    pub fn live_socket_names(&self) -> Result<Vec<OsString>> {
        let dir = self.socket_dir();
        let mut entries: Vec<fs::DirEntry> = match fs::read_dir(&dir).and_then(Iterator::collect) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            entries => entries.map_err(|error| Error::unsent(format!("read {dir:?}"), error))?,
        };
        let at_once = self.limits().step_of(Duration::ZERO);
        entries.retain(|entry| {
            entry.file_type().is_ok_and(|kind| kind.is_socket())
                && !matches!(dial(&entry.path(), at_once), Err(Fault::Absent))
        });
        entries.sort_by_key(fs::DirEntry::file_name);
        Ok(entries.iter().map(fs::DirEntry::file_name).collect())
    }
}
