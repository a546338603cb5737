//! A remote daemon's socket, and the one here that ssh forwards to it.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use super::Remote;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::operation::Limits;
use crate::host::script::Script;
use crate::host::socket::{Address, Misplaced, Sockets, Trial};
use crate::host::{Fault, dial};

/// Prints a word for what is wrong with the socket `$1`, or else its folder with links followed.
/// `$2` is set if the folder is tmux's own.
const CHECK: &str = r#"dir=${1%/*}
if [ -e "$1" ] && [ ! -S "$1" ]; then printf taken; exit; fi
if [ "$2" ] && { [ -e "$dir" ] || [ -L "$dir" ]; }; then
    set -f; set -- $(ls -dn "$dir")
    case $1:$3 in d??????---*:"$(id -u)") ;; *) printf unsafe; exit; esac
fi
cd -P "${dir:-/}" 2>/dev/null && printf %s "$PWD"; :"#;

/// Makes sure that a daemon can create the socket `$1`. `$2` is as for [`CHECK`].
const MAKE_ROOM: &str = r#"export LC_ALL=C; dir=${1%/*}; dir=${dir:-/}
[ ! "$2" ] || [ -d "$dir" ] || mkdir -m 700 "$dir" || [ -d "$dir" ] || exit
ls -d "$dir/." || exit
[ -w "$dir" ] || { echo 'Permission denied' >&2; exit 1; }"#;

impl Remote {
    fn about(&self, verb: &str, Address { path, named }: &Address, body: &str) -> Result<Vec<u8>> {
        let named = if *named { "named" } else { "" };
        self.require(
            &format!("{verb} {path:?}"),
            &Script::new(body).arg(path).arg(named),
        )
    }
}

impl Sockets for Remote {
    fn connects_directly(&self) -> bool {
        false
    }

    fn socket_dir(&self) -> PathBuf {
        let facts = self.facts();
        facts.socket_base.join(format!("tmux-{}", facts.user))
    }

    fn misplaced(&self, address: &Address) -> Result<Option<Misplaced>> {
        let printed = self.about("examine", address, CHECK)?;
        let resolved = match (&printed[..], address.path.file_name()) {
            (b"taken", _) => return Ok(Some(Misplaced::Taken)),
            (b"unsafe", _) => return Ok(Some(Misplaced::Unsafe)),
            (dir @ [b'/', ..], Some(name)) => Path::new(OsStr::from_bytes(dir)).join(name),
            _ => address.path.clone(),
        };
        self.shared.resolved_socket.get_or_init(|| resolved);
        Ok(None)
    }

    fn make_room(&self, address: &Address) -> Result<()> {
        self.about("create the socket", address, MAKE_ROOM)
            .map(drop)
    }

    fn resolve(&self, socket: &Path) -> PathBuf {
        let resolved = self.shared.resolved_socket.get();
        resolved.map_or(socket, PathBuf::as_path).into()
    }

    fn remove_socket(&self, socket: &Path) -> Result<()> {
        self.act("remove", socket, Script::new(r#"rm -f "$1""#))
    }

    /// `works` is asked once for each connection.
    fn open_way(&self, socket: &Path, deadline: Deadline, works: Trial) -> Result<bool, Fault> {
        let link = self.link(deadline)?;
        if let Some(known) = link.forward.get() {
            return Ok(known.is_some());
        }
        let here = match link.listen_for(socket, deadline)? {
            Some(here) => works(&here)?.then_some(here),
            None => None,
        };
        Ok(link.forward.get_or_init(|| here).is_some())
    }

    fn is_known_to_lack_a_way(&self) -> bool {
        self.last_link().forward.get() == Some(&None)
    }

    fn way_to<'s>(&self, _socket: &'s Path) -> Result<Cow<'s, Path>> {
        let lost =
            || Error::unreachable(self.shared.launcher.name(), "the connection was lost", true);
        let here = self.last_link().forward.get().cloned().flatten();
        here.map(Cow::Owned).ok_or_else(lost)
    }

    fn confirm_way(&self, limits: &Limits) -> Result<()> {
        self.last_link().confirm(limits)
    }

    fn connect(&self, socket: &Path, deadline: Deadline) -> Result<UnixStream, Fault> {
        match dial(&self.way_to(socket)?, deadline) {
            // It is ssh that no longer listens.
            Err(Fault::Absent) => Err(Fault::Lost),
            dialled => dialled,
        }
    }
}
