//! The host's files, and the paths that are given to tmux.

use std::io;
use std::path::{Path, PathBuf};

use super::{Fault, Host};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};

/// Adds bytes to a file that is open.
pub(crate) type Sink = Box<dyn Fn(&[u8], Deadline) -> Result<(), Fault>>;

/// What came of using a file. The file's own error is kept apart, so that a daemon can be told it.
pub(crate) type Attempt<T> = Result<io::Result<T>, Fault>;

pub(crate) trait Files {
    /// `path` from the root. `what` names it in an error.
    fn absolute(&self, what: &'static str, path: &Path) -> Result<PathBuf>;

    /// The directory that a program starts in, by whichever path is the quickest to find.
    fn current_dir(&self) -> PathBuf;

    /// The same directory, by the path that tmux's own client would report.
    fn working_dir(&self) -> PathBuf {
        self.current_dir()
    }

    /// Where a new session starts if the caller names no directory.
    fn default_dir(&self) -> Option<PathBuf> {
        Some(self.working_dir())
    }

    fn temp_dir(&self) -> PathBuf;

    /// Why a program cannot start in `dir`, if it cannot.
    fn why_not_enter(&self, dir: &Path) -> Result<Option<String>>;

    fn exists(&self, path: &Path) -> Result<bool>;

    fn is_fifo(&self, path: &Path) -> Result<bool>;

    /// Refuses a path that names nothing. `verb` says in the error what could not be done with it.
    fn require_file(&self, verb: &str, path: &Path) -> Result<()>;

    /// Appends nothing to a file, and so creates one that is missing. A FIFO or a device is left
    /// alone, since opening it would block, or end its reader.
    fn touch(&self, path: &Path) -> Result<()>;

    /// Makes a folder that only this user can enter.
    fn make_dir(&self, path: &Path) -> Result<()>;

    /// Removes a folder of our own if it can, even after a cancel or a timeout.
    fn remove_dir(&self, path: &Path);

    /// The whole of a file that has at most `limit` bytes.
    fn read(&self, path: &Path, limit: usize, deadline: Deadline) -> Attempt<Vec<u8>>;

    /// Replaces the contents of a file of our own.
    fn write(&self, path: &Path, contents: &[u8]) -> Result<()>;

    /// Opens a file that a daemon wants to write. `flags` are its system's own, and only those that
    /// say where the bytes go are heeded.
    fn create(&self, path: &Path, flags: i32, deadline: Deadline) -> Attempt<Sink>;
}

impl Host {
    /// `dir` from the root, if a program can start in it. tmux would quietly pick another.
    pub fn start_dir(&self, dir: &Path) -> Result<PathBuf> {
        let dir = self.absolute("directory", dir)?;
        match self.why_not_enter(&dir)? {
            Some(reason) => Err(Error::invalid("directory", reason)),
            None => Ok(dir),
        }
    }

    /// Whether `dir` ends as Linux's name for a process's directory does once that is removed.
    pub fn is_marked_as_removed(dir: &Path) -> bool {
        dir.as_os_str().as_encoded_bytes().ends_with(b" (deleted)")
    }

    /// Whether `dir`, which was reported as a process's directory, is known to stand for one that
    /// is removed. A directory can also really have such a name.
    pub fn was_removed(&self, dir: &Path) -> bool {
        // With a slash at its end, a path names only a directory.
        Self::is_marked_as_removed(dir) && matches!(self.exists(&dir.join("")), Ok(false))
    }

    /// Whether a process is seen to be in a directory that has been removed. Only Linux shows that.
    pub fn has_lost_its_dir(&self, process: u32) -> bool {
        self.is_linux() && (self.working_dir_of(process)).is_some_and(|dir| self.was_removed(&dir))
    }

    /// As [`read`](Files::read), with one error for whatever goes wrong.
    pub fn read_file(&self, path: &Path, limit: usize, deadline: Deadline) -> Result<Vec<u8>> {
        let action = format!("read {path:?}");
        let read = self.read(path, limit, deadline);
        read.map_err(|fault| fault.into_error(&action, deadline))?
            .map_err(|error| Error::io(action, error))
    }

    /// Refuses a file that cannot be appended to, and creates one that is missing.
    pub fn require_appendable(&self, path: &Path) -> Result<()> {
        self.noting_change(self.touch(path))
    }

    /// Passes on the result of a step that changes what a user can see, unless it was never sent.
    pub fn noting_change<T>(&self, result: Result<T>) -> Result<T> {
        if !result.as_ref().is_err_and(Error::is_unsent) {
            self.limits().note_change();
        }
        result
    }
}
