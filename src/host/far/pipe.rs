//! Bringing the bytes of a FIFO on the far side to this process.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;

use super::files::fresh_path;
use super::{Far, Script, Shell, explain, succeeded};
use crate::base::error::Result;
use crate::host::stream::Received;
use crate::host::tools::COPY;

const ACTION: &str = "make a FIFO for a pane's output";

/// Opens `life` on descriptor 7, and `data` on 6. Until the first byte has come, 5 keeps `data`
/// from reading as ended.
const OPEN: &str = r#"{ mkdir -m 700 "$1" && mkfifo "$1/data" "$1/life"; } 2>&1 &&
command exec 7<>"$1/life" 5<>"$1/data" 6<"$1/data""#;

/// Copies the first byte of `data` to stdout, and leaves the rest on stdin. A process beside it
/// holds `life` open until the shell's own stdin ends, and then frees a copier that has never met a
/// writer. OpenBSD's shell would keep a copy of stdout there, unless `exec` replaces it.
const START: &str = r#"exec 8<&0
{
    exec >/dev/null 2>&1 5<&- 6<&-; read -r _ <&8; exec 7<&-
    [ -p "$1/data" ] && printf . 1<>"$1/data"; rm -rf "$1"
} &
exec <&6 6<&- 7<&- 8<&-
dd bs=1 count=1 2>/dev/null
exec 5<&-"#;

/// The far half of an [`OutputPipe`](crate::host::OutputPipe).
pub(in crate::host) struct Relay {
    pub dir: PathBuf,
    shell: Shell,
}

impl Far {
    pub fn relay(&self) -> Result<Relay> {
        let deadline = self.deadline();
        let failed = |fault| explain(ACTION, fault);
        let dir = fresh_path(&self.facts.temp, "tmuxkit-");
        let (mut shell, _) = self.shell(deadline).map_err(failed)?;
        let make = Script::new(OPEN);
        let copy = Script::new(&format!("{START}; exec {COPY}")).arg(&dir);
        shell.require_tools(&copy.tools, deadline).map_err(failed)?;
        let mut made = shell.change(&make.arg(&dir), deadline).map_err(failed)?;
        made.stderr.append(&mut made.stdout);
        succeeded(ACTION, made)?;
        shell.finish_with(&copy, deadline).map_err(failed)?;
        Ok(Relay { dir, shell })
    }
}

impl Relay {
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<Received> {
        self.shell.read(buffer)
    }
}

impl AsFd for Relay {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.shell.as_fd()
    }
}
