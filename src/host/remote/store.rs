//! A [`Store`](crate::host::store::Store) on a remote machine.

use std::path::Path;

use bstr::ByteSlice;

use super::Remote;
use crate::base::error::{Error, Result};
use crate::base::text::digits;
use crate::host::script::Script;
use crate::host::store::{FIFOS, Listing, Stores};

/// Makes the folder `$1`, with the FIFOs in `$2`. Each pair of later arguments is a file's name and
/// its text.
const MAKE: &str = r#"umask 077; mkdir "$1" && cd "$1" && mkfifo $2 && shift 2 || exit
while [ $# -gt 0 ]; do printf %s "$2" >"$1" && shift 2 || exit; done"#;

/// Prints a line for each field of a [`Listing`], or nothing if the store has gone. Where nothing
/// reaps it, a writer that has been killed stays as a zombie.
const LIST: &str = r#"export LC_ALL=C; [ -d "$1" ] || exit 0
cd "$1" || { [ ! -d "$1" ]; exit; }
has_ended() {
    kill -0 "$1" || { case $(kill -0 "$1" 2>&1) in *[Nn]'o such process'*) return 0; esac; }
    about=; read -r about <"/proc/$1/stat"; case ${about##*") "} in Z*) ;; *) false; esac
}
while [ -e kept ]; do
    lost=0 open=0 sound=0 version= keep= writer= newest=
    read -r writer <writer && has_ended "$writer" && lost=1
    [ ! -e open ] || open=1; [ ! -e sound ] || sound=1
    read -r version <version; read -r keep <keep
    set -- *
    for name; do case $name in [0-9]*) newest=$name; esac; done
    size=0; [ ! "$newest" ] || size=$(wc -c <"$newest") || { [ -e "$newest" ] && exit 1; continue; }
    [ ! -e kept ] || printf '%s\n' $lost $open $sound "$version" "$keep" "$*" $size
    break
done 2>/dev/null"#;

/// Makes the ticket `$2` in the store `$1`, with `$3` in it, and sends the line `$4`. Most keepers
/// have answered by the time that the next script comes.
const POST: &str = r#"umask 077; [ -p "$1/requests" ] || exit 0
{ printf %s "$3" >"$1/$2" && printf %s "$4" 1<>"$1/requests"; } || [ ! -e "$1/kept" ]"#;

impl Stores for Remote {
    fn make_store(&self, dir: &Path, files: &[(&str, &str)]) -> Result<()> {
        let script = Script::new(MAKE).arg(dir).arg(FIFOS.join(" "));
        let script = script.args(files.iter().flat_map(|(name, text)| [name, text]));
        self.require(&format!("make the folder {dir:?}"), &script)
            .map(drop)
    }

    fn list_store(&self, dir: &Path) -> Result<Option<Listing>> {
        let action = format!("read the folder {dir:?}");
        let printed = self.require(&action, &Script::new(LIST).arg(dir))?;
        let unreadable = || Error::protocol("the listing of a pane's store cannot be read");
        match Vec::from_iter(printed.lines())[..] {
            [] => Ok(None),
            [lost, open, sound, version, keep, names, size] => Ok(Some(Listing {
                has_lost_its_writer: lost == b"1",
                is_open: open == b"1",
                is_sound: sound == b"1",
                version: version.into(),
                keep: keep.into(),
                names: (names.to_str_lossy().split(' ').map(String::from)).collect(),
                newest_size: digits(size).ok_or_else(unreadable)?,
            })),
            _ => Err(unreadable()),
        }
    }

    fn post_request(&self, dir: &Path, ticket: &str, text: &str, line: &str) -> Result<()> {
        let script = Script::new(POST).arg(dir).args([ticket, text, line]);
        self.require(&format!("write to the folder {dir:?}"), &script)
            .map(drop)
    }
}
