//! Resolving and checking the paths that are given to tmux.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStringExt;
use std::path::{self, Path, PathBuf};
use std::{env, io};

use rustix::fs::Access;
use rustix::io::Errno;

use super::{Fault, Host, cannot_run};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};

impl Host {
    /// `path` from the root. `what` names it in an error.
    pub fn absolute(&self, what: &'static str, path: &Path) -> Result<PathBuf> {
        if let Some(far) = &self.far {
            if path.as_os_str().is_empty() || path.as_os_str().as_encoded_bytes().contains(&0) {
                return Err(Error::invalid(
                    what,
                    format!("{path:?} is empty or holds a NUL byte"),
                ));
            }
            return Ok(far.facts.dir.join(path).components().collect());
        }
        path::absolute(path).map_err(|error| Error::invalid(what, format!("{path:?}: {error}")))
    }

    /// The directory that tmux's own client would report. That is `$PWD` if it is right, because
    /// it keeps the symbolic links that led there.
    pub fn working_dir(&self) -> PathBuf {
        if let Some(far) = &self.far {
            return far.facts.dir.clone();
        }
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
        let variables: Vec<_> = match &self.far {
            Some(far) => vec![("PATH".into(), far.facts.path.clone())],
            None => env::vars_os().collect(),
        };
        variables.into_iter()
    }

    /// Where a new session starts if the caller names no directory.
    pub fn default_dir(&self) -> Option<PathBuf> {
        Some(self.working_dir()).filter(|dir| self.is_far() || enter(dir).is_ok())
    }

    /// `dir` from the root, if a program can start in it. tmux would quietly pick another.
    pub fn start_dir(&self, dir: &Path) -> Result<PathBuf> {
        let dir = self.absolute("directory", dir)?;
        if let Some(far) = &self.far {
            return far.require_dir(&dir).map(|()| dir);
        }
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
        let is_there = || match &self.far {
            Some(far) => far.is_dir(dir).unwrap_or(true),
            None => dir.is_dir(),
        };
        Self::is_marked_as_removed(dir) && !is_there()
    }

    /// Whether a process is seen to be in a directory that has been removed. Only Linux shows that.
    pub fn has_lost_its_dir(&self, process: u32) -> bool {
        if let Some(far) = &self.far {
            let dir = far.working_dir_of(process).map(OsString::from_vec);
            return dir.is_some_and(|dir| self.was_removed(dir.as_ref()));
        }
        fs::read_link(format!("/proc/{process}/cwd")).is_ok_and(|dir| self.was_removed(&dir))
    }

    /// Refuses a path that names nothing. `verb` says in the error what could not be done with it.
    pub fn require_file(&self, verb: &str, path: &Path) -> Result<()> {
        if let Some(far) = &self.far {
            return far.require_file(verb, path);
        }
        match path.metadata() {
            Ok(_) => Ok(()),
            Err(error) => Err(Error::unsent(format!("{verb} {path:?}"), error)),
        }
    }

    /// Refuses a file that cannot be appended to, and creates one that is missing.
    pub fn require_appendable(&self, path: &Path) -> Result<()> {
        if let Some(far) = &self.far {
            return far.require_appendable(path);
        }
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
        if let Some(far) = &self.far {
            return far.find_program(binary);
        }
        if binary.is_absolute() {
            return Ok(binary.into());
        }
        let search_path = env::var_os("PATH").unwrap_or_default();
        let found = match env::split_paths(&search_path)
            .map(|dir| dir.join(binary))
            .find(|file| can_run(file))
        {
            Some(file) => path::absolute(file),
            None => Err(io::Error::new(io::ErrorKind::NotFound, "not found on PATH")),
        };
        found.map_err(|error| cannot_run(binary.as_os_str(), error))
    }

    /// `socket` with its symbolic links followed, or as it is if it leads nowhere.
    pub fn resolve(&self, socket: &Path) -> PathBuf {
        let resolved = match &self.far {
            Some(far) => far.resolved_socket.get().cloned(),
            None => fs::canonicalize(socket).ok(),
        };
        resolved.unwrap_or_else(|| socket.into())
    }

    /// The contents of a file that a daemon has asked its client for, if the client is far away.
    pub fn read_far(
        &self,
        path: &Path,
        limit: usize,
        deadline: Deadline,
    ) -> Option<Result<io::Result<Vec<u8>>, Fault>> {
        let read = self.far.as_ref()?.read(path, limit, deadline);
        Some(read.map(|contents| contents.map_err(|error| number_of(&error).into())))
    }

    /// Creates a file for a daemon whose client is far away. `flags` are its system's own.
    pub fn create_far(&self, path: &Path, flags: i32) -> Option<io::Result<()>> {
        let far = self.far.as_ref()?;
        let append_flag = if far.facts.is_linux { 0x400 } else { 0x8 };
        let made = far.write(path, &[], flags & append_flag != 0);
        Some(made.map_err(|error| number_of(&error).into()))
    }

    /// Adds to such a file.
    pub fn append_far(&self, path: &Path, bytes: &[u8]) -> Option<Result<()>> {
        Some(self.far.as_ref()?.write(path, bytes, true))
    }
}

/// The number by which a daemon is told of a failure on its own machine. These are the same on
/// every system.
fn number_of(error: &Error) -> Errno {
    let Error::Io { cause, .. } = error else {
        return Errno::IO;
    };
    match cause.kind() {
        io::ErrorKind::NotFound => Errno::NOENT,
        io::ErrorKind::PermissionDenied => Errno::ACCESS,
        _ => Errno::IO,
    }
}

pub(super) fn can_run(file: &Path) -> bool {
    rustix::fs::access(file, Access::EXEC_OK).is_ok() && file.is_file()
}

fn enter(dir: &Path) -> Result<(), Errno> {
    rustix::fs::access(dir.join("."), Access::EXEC_OK)
}
