//! Bringing the bytes of a remote FIFO to this process.

use std::os::fd::{AsFd, BorrowedFd};

use super::{Remote, succeeded};
use crate::base::error::{Error, Result};
use crate::base::operation::Limits;
use crate::host::Programs;
use crate::host::pipe::{OutputPipe, Source};
use crate::host::scratch::{PREFIX, fresh_path};
use crate::host::script::Script;
use crate::host::shell::Shell;
use crate::host::stream::{self, Received};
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

/// A shell that has become the copier of `data`.
struct Copier {
    shell: Shell,
    /// It outlives the call that made it, and no cancel may cut short the wait for its status.
    limits: Limits,
}

pub(super) fn open(remote: &Remote) -> Result<OutputPipe> {
    let deadline = remote.limits.step();
    let dir = fresh_path(&remote.facts().temp, PREFIX);
    let copy = Script::new(&format!("{START}; exec {COPY}")).arg(&dir);
    let start = || {
        let mut shell = remote.own_shell(deadline)?;
        shell.require_tools(&copy.tools, deadline)?;
        let made = shell.change(&Script::new(OPEN).arg(&dir), deadline)?;
        succeeded(made).map_err(|cause| Error::unsent(ACTION, cause))?;
        shell.finish_with(&copy, deadline).map(|()| shell)
    };
    let source = Box::new(Copier {
        shell: start().map_err(|fault| fault.into_error(ACTION, deadline))?,
        limits: remote.limits.detached(),
    });
    Ok(OutputPipe { dir, source })
}

impl Source for Copier {
    /// The output has ended only if the launcher exits with 0.
    fn read(&mut self, buffer: &mut [u8]) -> Result<Received> {
        let Self { shell, limits } = self;
        match stream::read_some(&shell.stdout, buffer)? {
            Received::End if shell.exit_code(limits) != Some(0) => Err(shell.lost(limits)),
            received => Ok(received),
        }
    }

    fn fd(&self) -> BorrowedFd<'_> {
        self.shell.stdout.as_fd()
    }
}
