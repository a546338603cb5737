//! Where sockets live, by tmux's own rules, and which places are safe to start a daemon in.

use std::env;
use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::Access;

use super::{Endpoint, Fault, stream};
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::{Error, Result};

/// What `sockaddr_un` holds, less the NUL.
const PATH_LIMIT: usize = if cfg!(target_os = "linux") { 107 } else { 103 };

/// `tmux-<uid>` in `$TMUX_TMPDIR` if that exists, or else in `/tmp`, with links resolved.
pub(crate) fn user_dir() -> PathBuf {
    let bases = env::var_os("TMUX_TMPDIR")
        .into_iter()
        .chain(["/tmp".into()]);
    let base = bases
        .filter_map(|base| fs::canonicalize(base).ok())
        .next()
        .unwrap_or_else(|| "/tmp".into());
    base.join(format!("tmux-{}", rustix::process::getuid().as_raw()))
}

pub(crate) fn check(socket: &Path, named: bool) -> Result<()> {
    let refuse = |reason: String| Err(Error::invalid("socket path", reason));
    let length = socket.as_os_str().len();
    if length > PATH_LIMIT {
        return refuse(format!(
            "{socket:?} is too long: {length} bytes, where a socket allows {PATH_LIMIT}"
        ));
    }
    if socket.as_os_str().as_encoded_bytes().contains(&0) {
        return refuse("it holds a NUL byte".into());
    }
    if fs::metadata(socket).is_ok_and(|meta| !meta.file_type().is_socket()) {
        return refuse(format!(
            "{socket:?} is a regular file or a folder, not a socket; tmux would replace it"
        ));
    }
    let dir = socket
        .parent()
        .filter(|_| named)
        .and_then(|dir| Some((dir, fs::symlink_metadata(dir).ok()?)));
    match dir {
        Some((dir, meta))
            if !meta.is_dir()
                || meta.uid() != rustix::process::getuid().as_raw()
                || meta.mode() & 0o007 != 0 =>
        {
            refuse(format!(
                "{dir:?} has unsafe permissions: it must be this user's own folder, closed to others"
            ))
        }
        _ => Ok(()),
    }
}

/// Makes ready for a new daemon: `tmux -S` does none of this itself.
pub(super) fn prepare(endpoint: &Endpoint, deadline: Deadline) -> Result<(), Fault> {
    if let Some(dir) = endpoint.socket.parent().filter(|_| endpoint.named)
        && let Err(error) = DirBuilder::new().mode(0o700).create(dir)
        && error.kind() != ErrorKind::AlreadyExists
    {
        return Err(Error::unsent(format!("create {dir:?}"), error).into());
    }
    check(&endpoint.socket, endpoint.named)?;
    // 3.2a says nothing when it cannot create the socket.
    rustix::fs::access(
        endpoint.socket.parent().unwrap_or(Path::new("/")),
        Access::WRITE_OK | Access::EXEC_OK,
    )
    .map_err(|errno| Error::unsent(format!("create the socket {:?}", endpoint.socket), errno))?;
    // A daemon on its way out still listens, and would take the new client down with it.
    let clear = || {
        matches!(
            stream::connect(&endpoint.socket, deadline),
            Err(Fault::Absent)
        ) || !stream::is_closing(&endpoint.socket)
    };
    if Pace::new(deadline).until(clear) {
        Ok(())
    } else {
        Err(Fault::Timeout)
    }
}
