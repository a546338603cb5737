//! A daemon's socket on the far side, and the one here that ssh forwards to it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::link::lock;
use super::{Far, Script};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::host::Fault;

/// Prints a word for what is wrong with the socket `$1`, or else its folder with links followed.
/// `$2` is set if the folder is tmux's own.
const CHECK: &str = r#"dir=${1%/*}
if [ -e "$1" ] && [ ! -S "$1" ]; then printf taken; exit; fi
if [ "$2" ] && { [ -e "$dir" ] || [ -L "$dir" ]; }; then
    set -f; set -- $(ls -dn "$dir")
    case $1:$3 in d??????---*:"$(id -u)") ;; *) printf unsafe; exit; esac
fi
cd -P "${dir:-/}" 2>/dev/null && printf %s "$PWD"; :"#;

/// What is wrong with the place for a socket.
pub(in crate::host) enum Misplaced {
    /// Some other kind of file is there.
    Taken,
    /// tmux's own folder is open to others.
    Unsafe,
}

impl Far {
    pub fn check_socket(&self, socket: &Path, named: bool) -> Result<Option<Misplaced>> {
        let script = Script::new(CHECK)
            .arg(socket)
            .arg(if named { "named" } else { "" });
        let printed = self.require(&format!("examine {socket:?}"), &script)?;
        let resolved = match (&printed[..], socket.file_name()) {
            (b"taken", _) => return Ok(Some(Misplaced::Taken)),
            (b"unsafe", _) => return Ok(Some(Misplaced::Unsafe)),
            (dir @ [b'/', ..], Some(name)) => Path::new(OsStr::from_bytes(dir)).join(name),
            _ => socket.into(),
        };
        self.resolved_socket.get_or_init(|| resolved);
        Ok(None)
    }

    /// Makes sure that a daemon can create `socket`.
    pub fn prepare_socket(&self, socket: &Path, named: bool) -> Result<()> {
        let script = Script::new(
            r#"export LC_ALL=C; dir=${1%/*}; dir=${dir:-/}
            [ ! "$2" ] || [ -d "$dir" ] || mkdir -m 700 "$dir" || [ -d "$dir" ] || exit
            ls -d "$dir/." || exit
            [ -w "$dir" ] || { echo 'Permission denied' >&2; exit 1; }"#,
        );
        let script = script.arg(socket).arg(if named { "named" } else { "" });
        self.require(&format!("create the socket {socket:?}"), &script)
            .map(drop)
    }

    pub fn remove_socket(&self, socket: &Path) -> Result<()> {
        let script = Script::new(r#"rm -f "$1""#).arg(socket);
        self.require(&format!("remove {socket:?}"), &script)
            .map(drop)
    }

    /// The socket here that leads to `socket`, or `None` if forwarding cannot be had.
    ///
    /// Once for each connection, `works` is asked whether the daemon answers through it.
    pub fn forward(
        &self,
        socket: &Path,
        deadline: Deadline,
        works: impl FnOnce(&Path) -> Result<bool, Fault>,
    ) -> Result<Option<PathBuf>, Fault> {
        let link = self.link(deadline)?;
        if let Some(known) = link.forward.get() {
            return Ok(known.clone());
        }
        let here = match link.listen_for(socket, deadline)? {
            Some(here) => works(&here)?.then_some(here),
            None => None,
        };
        Ok(link.forward.get_or_init(|| here).clone())
    }

    /// The socket that [`forward`](Self::forward) has given for the present connection.
    pub fn forwarded(&self) -> Result<PathBuf> {
        let link = lock(&self.link).clone();
        let lost = || Error::unreachable(self.launcher.name(), "the connection was lost", true);
        link.forward.get().cloned().flatten().ok_or_else(lost)
    }

    /// Refuses a connection that has been cut or has gone silent, so that the next call makes
    /// another.
    pub fn confirm(&self) -> Result<()> {
        let link = lock(&self.link).clone();
        link.confirm()
    }
}
