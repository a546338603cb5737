//! Private folders, for handing files to the programs that tmux starts.

use std::path::{Path, PathBuf};

use super::{Host, Machine};
use crate::base::error::Result;
use crate::base::fork::Owner;
use crate::base::random::random;

pub(super) const PREFIX: &str = "tmuxkit-";

/// A folder that only this user can enter. It is removed on drop, unless it is kept.
#[derive(Debug)]
pub(crate) struct Scratch {
    pub(super) host: Host,
    path: PathBuf,
    pub(super) is_kept: bool,
    owner: Owner,
}

/// A path in `parent` that nothing has, and that any shell reads as it stands if it does `parent`.
pub(super) fn fresh_path(parent: &Path, prefix: &str) -> PathBuf {
    parent.join(format!("{prefix}{:012x}", random()))
}

impl Host {
    /// A new folder among the temporary files.
    pub fn scratch(&self) -> Result<Scratch> {
        Scratch::make(&**self, fresh_path(&self.temp_dir(), PREFIX))
    }

    /// A new folder whose path leaves room for a socket's name, as `$TMPDIR` may not.
    pub fn scratch_for_socket(&self) -> Result<Scratch> {
        Scratch::make(&**self, fresh_path(Path::new("/tmp"), PREFIX))
    }
}

impl Scratch {
    pub(super) fn make(machine: &dyn Machine, path: PathBuf) -> Result<Self> {
        machine.make_dir(&path)?;
        Ok(Self::adopt(machine, path))
    }

    /// Takes charge of a folder that is made in some other way.
    pub(super) fn adopt(machine: &dyn Machine, path: PathBuf) -> Self {
        Self {
            host: machine.under(machine.limits().clone()),
            path,
            is_kept: false,
            owner: Owner::default(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        self.host.write(&self.path.join(name), contents.as_ref())
    }

    /// Makes a folder in it that only this user can enter, and returns its path.
    pub fn make_dir(&self, name: &str) -> Result<PathBuf> {
        let path = self.path.join(name);
        self.host.make_dir(&path).map(|()| path)
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let deadline = self.host.limits().step();
        (self.host).read_file(&self.path.join(name), usize::MAX, deadline)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.is_kept && self.owner.is_this_process() {
            self.host.remove_dir(&self.path);
        }
    }
}
