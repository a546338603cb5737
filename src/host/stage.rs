//! The private folder through which a shell is handed a command, and reports on it.
//!
//! | name | what it is |
//! |---|---|
//! | `run` | the script that the shell sources |
//! | `command` | the caller's command, which the script sources |
//! | `gate/` | where the shell makes the file `in` as it starts the command |
//! | `held` | a FIFO that the shell has open for as long as it is in the script |
//! | `status` | the command's status and a line feed, once it has ended |
//! | `split` | there if stdout and stderr reach the terminal by different ways |
//!
//! The gate settles whether the command starts. A folder can be removed only while it is empty, and
//! no file can be made in it afterwards, so either the shell gets in or the caller calls it off.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::Path;
use std::{env, io};

use rustix::fs::FlockOperation;

use super::{Fifo, Host, Scratch};
use crate::base::error::{Error, Result};
use crate::base::text::digits;

/// A command's folder. It is removed on drop, unless it is [left](Self::leave).
pub(crate) struct Stage {
    /// It is dropped before `held`, because a shell that opened the FIFO after that could hang.
    dir: Scratch,
    held: Fifo,
    /// The folder, locked so that no other process clears it away while this one needs it.
    lock: File,
}

impl Host {
    /// A new stage. Its path gets typed, so it avoids a `$TMPDIR` whose name a line editor could
    /// take for keys, or a shell for more than a name.
    pub fn stage(&self) -> Result<Stage> {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+ ".contains(byte);
        let temp = env::temp_dir();
        let dir = if temp.is_absolute() && temp.as_os_str().as_bytes().iter().all(is_plain) {
            Scratch::within(&temp)?
        } else {
            Scratch::within(Path::new("/tmp"))?
        };
        let held = dir.fifo("held")?;
        let lock = File::open(dir.path()).map_err(staging)?;
        // Where the file system has no locks, nobody else gets one either.
        let _ = rustix::fs::flock(&lock, FlockOperation::NonBlockingLockExclusive);
        Ok(Stage { dir, held, lock })
    }

    /// Whether a shell is inside the command of the stage at `dir`, whichever process made that.
    pub fn stage_is_in_use(&self, dir: &Path) -> bool {
        match Fifo::open(&dir.join("held")) {
            Ok(held) => !held.is_released() && status(dir).is_none(),
            Err(error) => error.kind() != ErrorKind::NotFound,
        }
    }

    /// Removes the stage at `dir` if nobody needs it any more, and says whether it is gone.
    pub fn clear_stage(&self, dir: &Path) -> bool {
        match fs::symlink_metadata(dir) {
            Err(error) => return error.kind() == ErrorKind::NotFound,
            Ok(about) if !about.is_dir() => return true,
            Ok(about) if about.uid() != rustix::process::geteuid().as_raw() => return false,
            Ok(_) => {}
        }
        // The path comes from an option, which anybody can set to anything.
        let held = dir.join("held");
        let is_fifo = fs::symlink_metadata(&held).is_ok_and(|held| held.file_type().is_fifo());
        if !is_fifo || !Stage::is_held_file(&held) {
            return true;
        }
        let Ok(lock) = File::open(dir) else {
            return false;
        };
        rustix::fs::flock(&lock, FlockOperation::NonBlockingLockExclusive).is_ok()
            && !self.stage_is_in_use(dir)
            && fs::remove_dir_all(dir).is_ok()
    }
}

impl Stage {
    /// Whether `file` is the FIFO of some stage, which may have been removed since.
    pub fn is_held_file(file: &Path) -> bool {
        let starts = |name: Option<&OsStr>, start: &str| {
            name.is_some_and(|name| name.as_bytes().starts_with(start.as_bytes()))
        };
        starts(file.file_name(), "held")
            && starts(file.parent().and_then(Path::file_name), Scratch::PREFIX)
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// Writes the script and the command, and opens the gate.
    pub fn fill(&self, script: &str, command: &[u8]) -> Result<()> {
        let dir = self.path();
        fs::write(dir.join("run"), script)
            .and_then(|()| fs::write(dir.join("command"), command))
            // If the shell made this file, its `umask` could keep us from reading it.
            .and_then(|()| fs::write(dir.join("status"), ""))
            .and_then(|()| fs::create_dir(dir.join("gate")))
            .map_err(staging)
    }

    /// Whether the shell has come through the gate.
    pub fn is_entered(&self) -> bool {
        self.path().join("gate/in").exists()
    }

    /// Shuts the gate, so that the command never starts. False if it has started already.
    pub fn call_off(&self) -> Result<bool> {
        match fs::remove_dir(self.path().join("gate")) {
            Ok(()) => Ok(true),
            Err(_) if self.is_entered() => Ok(false),
            Err(error) => Err(Error::io("call off the command", error)),
        }
    }

    /// Whether no shell is in the script.
    pub fn is_released(&self) -> bool {
        self.held.is_released()
    }

    /// Whether a shell is in the script, and the command has not ended.
    pub fn is_in_use(&self) -> bool {
        !self.is_released() && self.status().is_none()
    }

    pub fn status(&self) -> Option<i32> {
        status(self.path())
    }

    pub fn has_split_output(&self) -> bool {
        self.path().join("split").exists()
    }

    /// Leaves the folder for [`Host::clear_stage`], without the command's text.
    pub fn leave(mut self) {
        if fs::remove_file(self.path().join("command")).is_ok() {
            self.dir.keep();
        }
        // A child that another thread is just starting shares the lock, so closing is not enough.
        let _ = rustix::fs::flock(&self.lock, FlockOperation::Unlock);
    }
}

fn status(dir: &Path) -> Option<i32> {
    digits(fs::read(dir.join("status")).ok()?.strip_suffix(b"\n")?)
}

fn staging(error: io::Error) -> Error {
    Error::unsent("stage the command", error)
}
