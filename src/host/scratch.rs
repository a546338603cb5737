//! Private folders, for handing files to the programs that tmux starts.

use std::fs::{self, DirBuilder, File, Permissions};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::fs::{Mode, OFlags};
use tempfile::TempDir;

use super::far::Folder;
use super::{Host, stream};
use crate::base::error::{Error, Result};

const PREFIX: &str = "tmuxkit-";

/// A folder that only this user can enter. It is removed on drop.
#[derive(Debug)]
pub(crate) struct Scratch(Place);

#[derive(Debug)]
enum Place {
    Near(TempDir),
    Far(Folder),
}

/// The reading end of a FIFO. It never blocks.
#[derive(Debug)]
pub(crate) struct Fifo(File);

impl Host {
    /// A new folder among the temporary files.
    pub fn scratch(&self) -> Result<Scratch> {
        if let Some(far) = &self.far {
            return far.folder(&far.facts.temp, PREFIX).map(Scratch::from);
        }
        Scratch::within(&env::temp_dir())
    }

    /// A new folder whose path leaves room for a socket's name, as `$TMPDIR` may not.
    pub fn scratch_for_socket(&self) -> Result<Scratch> {
        if let Some(far) = &self.far {
            return far.folder(Path::new("/tmp"), PREFIX).map(Scratch::from);
        }
        Scratch::within(Path::new("/tmp"))
    }
}

impl Scratch {
    fn within(parent: &Path) -> Result<Self> {
        Self::named(parent, PREFIX)
    }

    /// A new folder in `parent`, whose name starts with `prefix`.
    pub(super) fn named(parent: &Path, prefix: &str) -> Result<Self> {
        tempfile::Builder::new()
            .prefix(prefix)
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(parent)
            .map(|dir| Self(Place::Near(dir)))
            .map_err(|error| Error::unsent(format!("make a folder in {parent:?}"), error))
    }

    pub fn path(&self) -> &Path {
        match &self.0 {
            Place::Near(dir) => dir.path(),
            Place::Far(folder) => &folder.path,
        }
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path().join(name);
        match &self.0 {
            Place::Near(_) => fs::write(&path, contents)
                .map_err(|error| Error::unsent(format!("write {path:?}"), error)),
            Place::Far(folder) => folder.far.write(&path, contents.as_ref(), false),
        }
    }

    /// Makes a folder in it that only this user can enter, and returns its path.
    pub fn make_dir(&self, name: &str) -> Result<PathBuf> {
        let path = self.path().join(name);
        match &self.0 {
            Place::Near(_) => DirBuilder::new()
                .mode(0o700)
                .create(&path)
                .map_err(|error| Error::unsent(format!("make the folder {path:?}"), error))?,
            Place::Far(folder) => folder.far.make_dir(&path)?,
        }
        Ok(path)
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.path().join(name);
        match &self.0 {
            Place::Near(_) => {
                fs::read(&path).map_err(|error| Error::io(format!("read {path:?}"), error))
            }
            Place::Far(folder) => folder.far.read_own(&path),
        }
    }

    /// Leaves the folder in place when this is dropped.
    pub(super) fn keep(&mut self) {
        match &mut self.0 {
            Place::Near(dir) => dir.disable_cleanup(true),
            Place::Far(folder) => folder.is_kept = true,
        }
    }

    /// Makes a FIFO and opens its reading end, without waiting for a writer.
    pub(super) fn fifo(&self, name: &str) -> Result<Fifo> {
        let path = self.path().join(name);
        make_fifo(&path)
            .and_then(|()| Fifo::open(&path))
            .map_err(|error| Error::unsent(format!("make the FIFO {path:?}"), error))
    }
}

impl From<Folder> for Scratch {
    fn from(folder: Folder) -> Self {
        Self(Place::Far(folder))
    }
}

#[cfg(not(target_vendor = "apple"))]
pub(super) fn make_fifo(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::mkfifoat(
        rustix::fs::CWD,
        path,
        Mode::RUSR | Mode::WUSR,
    )?)
}

/// rustix has no `mkfifo` on macOS. If the program runs and fails, opening the FIFO reports that.
#[cfg(target_vendor = "apple")]
pub(super) fn make_fifo(path: &Path) -> io::Result<()> {
    let mut mkfifo = std::process::Command::new("/usr/bin/mkfifo");
    let ran = mkfifo.arg(path).output().map(drop);
    ran.map_err(|error| io::Error::new(error.kind(), super::tools::unusable("mkfifo", error)))
}

/// Opens a file without waiting, even if it is a FIFO. Reads and writes never block either.
pub(super) fn open_at_once(path: &Path, access: OFlags) -> io::Result<File> {
    let flags = access | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}

impl Fifo {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        open_at_once(path, OFlags::RDONLY).map(Self)
    }

    /// Reads what has been written.
    pub fn read(&self, buffer: &mut [u8]) -> Result<stream::Received> {
        stream::read_some(&self.0, buffer)
    }
}

impl AsFd for Fifo {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
