//! Resolving and checking the paths that are given to tmux.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::{env, io};

use rustix::fs::Access;
use rustix::io::Errno;

use super::{Host, cannot_run};
use crate::base::error::{Error, Result};

impl Host {
    /// `path` from the root. `what` names it in an error.
    pub fn absolute(&self, what: &'static str, path: &Path) -> Result<PathBuf> {
        path::absolute(path).map_err(|error| Error::invalid(what, format!("{path:?}: {error}")))
    }

    /// The directory that tmux's own client would report. That is `$PWD` if it is right, because
    /// it keeps the symbolic links that led there.
    pub fn working_dir(&self) -> PathBuf {
        let Ok(real) = env::current_dir() else {
            return env::home_dir().unwrap_or_else(|| "/".into());
        };
        let is_right =
            |dir: &PathBuf| dir.is_absolute() && fs::canonicalize(dir).is_ok_and(|dir| dir == real);
        env::var_os("PWD")
            .map(PathBuf::from)
            .filter(is_right)
            .unwrap_or(real)
    }

    /// The environment that tmux's own client would report.
    pub fn environment(&self) -> impl Iterator<Item = (OsString, OsString)> {
        env::vars_os()
    }

    /// Where a new session starts if the caller names no directory.
    pub fn default_dir(&self) -> Option<PathBuf> {
        Some(self.working_dir()).filter(|dir| enter(dir).is_ok())
    }

    /// `dir` from the root, if a program can start in it. tmux would quietly pick another.
    pub fn start_dir(&self, dir: &Path) -> Result<PathBuf> {
        let dir = self.absolute("directory", dir)?;
        enter(&dir).map_err(|errno| Error::invalid("directory", format!("{dir:?}: {errno}")))?;
        Ok(dir)
    }

    /// Whether `dir` ends as Linux's name for a process's directory does once that is removed.
    pub fn is_marked_as_removed(dir: &Path) -> bool {
        dir.as_os_str().as_encoded_bytes().ends_with(b" (deleted)")
    }

    /// Whether `dir`, which was reported as a process's directory, stands for one that is removed.
    /// A directory can also really have such a name.
    pub fn was_removed(&self, dir: &Path) -> bool {
        Self::is_marked_as_removed(dir) && !dir.is_dir()
    }

    /// Whether a process is seen to be in a directory that has been removed. Only Linux shows that.
    pub fn has_lost_its_dir(&self, process: u32) -> bool {
        fs::read_link(format!("/proc/{process}/cwd")).is_ok_and(|dir| self.was_removed(&dir))
    }

    /// Refuses a path that names nothing. `verb` says in the error what could not be done with it.
    pub fn require_file(&self, verb: &str, path: &Path) -> Result<()> {
        match path.metadata() {
            Ok(_) => Ok(()),
            Err(error) => Err(Error::unsent(format!("{verb} {path:?}"), error)),
        }
    }

    /// Refuses a file that cannot be appended to, and creates one that is missing.
    pub fn require_appendable(&self, path: &Path) -> Result<()> {
        // Opening a FIFO or a device would block, or end its reader.
        if path
            .metadata()
            .is_ok_and(|meta| !meta.is_file() && !meta.is_dir())
        {
            return Ok(());
        }
        match File::options().append(true).create(true).open(path) {
            Ok(_) => Ok(()),
            Err(error) => Err(Error::unsent(format!("write {path:?}"), error)),
        }
    }

    /// Finds `binary` on this process's `PATH`. A client may be given another `PATH`, and must not
    /// be looked for on that one.
    pub fn find_program(&self, binary: &Path) -> Result<PathBuf> {
        if binary.is_absolute() {
            return Ok(binary.into());
        }
        let can_run =
            |file: &PathBuf| rustix::fs::access(file, Access::EXEC_OK).is_ok() && file.is_file();
        let search_path = env::var_os("PATH").unwrap_or_default();
        let found = match env::split_paths(&search_path)
            .map(|dir| dir.join(binary))
            .find(can_run)
        {
            Some(file) => path::absolute(file),
            None => Err(io::Error::new(io::ErrorKind::NotFound, "not found on PATH")),
        };
        found.map_err(|error| cannot_run(binary.as_os_str(), error))
    }

    /// `path` with its symbolic links followed, or as it is if it leads nowhere.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        fs::canonicalize(path).unwrap_or_else(|_| path.into())
    }
}

fn enter(dir: &Path) -> Result<(), Errno> {
    rustix::fs::access(dir.join("."), Access::EXEC_OK)
}
