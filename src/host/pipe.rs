//! A stream of bytes from a shell command that tmux runs to this process.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};

use super::stream::{self, Received};
use super::tools::{self, COPY};
use crate::base::deadline::Deadline;
use crate::base::error::Result;

/// Brings the stdin of a shell command to this process.
///
/// The command copies into the FIFO `data` for as long as this process holds the FIFO `life` open.
/// So it ends by itself when this is dropped or the process dies, and we never have to close a
/// pane's pipe, which may be somebody else's by then.
pub(crate) struct OutputPipe {
    pub(super) dir: PathBuf,
    pub(super) source: Box<dyn Source>,
}

/// Holds `life` open, and gives the bytes of `data`. It never blocks.
pub(super) trait Source: Send + Sync {
    fn read(&mut self, buffer: &mut [u8]) -> Result<Received>;

    fn fd(&self) -> BorrowedFd<'_>;
}

impl OutputPipe {
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The shell command that feeds the pipe whose [`dir`](Self::dir), quoted, is `at`.
    ///
    /// It opens each FIFO both ways first, so that nothing blocks if this process has died already.
    /// It gives up its stdout before anything else, because tmux may type what is printed there
    /// into a pane. It writes a dot once all is ready, or a mark if it has nothing to copy with.
    pub fn command(at: &str) -> String {
        format!(
            "exec 3<&0 4<>{at}/data >{at}/data 4<>{at}/life <{at}/life 4<&-; \
             rm -rf {at}; command -v dd >/dev/null || {{ printf '?'; exit; }}; printf . || exit; \
             {COPY} <&3 & exec >&- 3<&-; read -r _; kill -KILL $!; wait"
        )
    }

    /// Whether the command says by `deadline` that it is ready. It says so once.
    pub fn becomes_ready(&mut self, deadline: Deadline) -> Result<bool> {
        // If the wait runs out, the read finds nothing.
        let _ = stream::wait_to_read(self, deadline);
        let mut said = [0];
        match (self.read(&mut said)?, said) {
            (Received::Bytes(_), [b'?']) => Err(tools::missing("dd")),
            (received, _) => Ok(received == Received::Bytes(1)),
        }
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> Result<Received> {
        self.source.read(buffer)
    }
}

impl AsFd for OutputPipe {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.source.fd()
    }
}
