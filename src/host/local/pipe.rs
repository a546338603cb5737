//! FIFOs, and the [`OutputPipe`] that is made of two.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use rustix::fs::OFlags;

use super::Local;
use super::files::{failed_to, open_at_once};
use crate::base::error::Result;
use crate::host::Files;
use crate::host::pipe::{OutputPipe, Source};
use crate::host::scratch::{PREFIX, Scratch, fresh_path};
use crate::host::stream::{self, Received};

struct Fifos {
    /// The command removes it, once it has opened both FIFOs.
    _dir: Scratch,
    data: File,
    life: File,
}

impl Drop for Fifos {
    /// A line ends the command as closing `life` does, and also while a child has a copy of that.
    /// Only a watch's thread holds this, so no child drops it.
    fn drop(&mut self) {
        let _ = self.life.write(b"\n");
    }
}

pub(super) fn open(machine: &Local) -> Result<OutputPipe> {
    let dir = fresh_path(&machine.temp_dir(), PREFIX);
    let fifos = Fifos {
        _dir: Scratch::make(machine, dir.clone())?,
        data: fifo(&dir.join("data"), OFlags::RDONLY)?,
        life: fifo(&dir.join("life"), OFlags::RDWR)?,
    };
    let source = Box::new(fifos);
    Ok(OutputPipe { dir, source })
}

impl Source for Fifos {
    fn read(&mut self, buffer: &mut [u8]) -> Result<Received> {
        stream::read_some(&self.data, buffer)
    }

    fn fd(&self) -> BorrowedFd<'_> {
        self.data.as_fd()
    }
}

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
