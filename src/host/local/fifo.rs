//! Making FIFOs.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::OFlags;

use super::files::{failed_to, open_at_once};
use crate::base::error::Result;

/// Makes a FIFO and opens it, without waiting for its other end.
pub(super) fn fifo(path: &Path, access: OFlags) -> Result<File> {
    let opened = make_fifo(path).and_then(|()| open_at_once(path, access));
    opened.map_err(failed_to("make the FIFO", path))
}

#[cfg(not(target_vendor = "apple"))]
fn make_fifo(path: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, Mode, mkfifoat};
    Ok(mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR)?)
}

/// rustix has no `mkfifo` on macOS. If the program runs and fails, opening the FIFO reports that.
#[cfg(target_vendor = "apple")]
fn make_fifo(path: &Path) -> io::Result<()> {
    use crate::host::tools::unusable;
    let mut mkfifo = std::process::Command::new("/usr/bin/mkfifo");
    let ran = mkfifo.arg(path).output().map(drop);
    ran.map_err(|error| io::Error::new(error.kind(), unusable("mkfifo", error)))
}
