//! This machine's files. Any that a caller names may be a FIFO or a device, so each of those is
//! used by a deadline.

use std::env;
use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt};
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use rustix::fs::{Access, Mode, OFlags};

use super::Local;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::host::files::Attempt;
use crate::host::{Fault, Files, Sink, stream};

impl Files for Local {
    fn absolute(&self, what: &'static str, path: &Path) -> Result<PathBuf> {
        path::absolute(path).map_err(|error| Error::invalid(what, format!("{path:?}: {error}")))
    }

    fn current_dir(&self) -> PathBuf {
        env::current_dir().unwrap_or_default()
    }

    /// That is `$PWD` if it is right, because it keeps the symbolic links that led there.
    fn working_dir(&self) -> PathBuf {
        let Ok(real) = env::current_dir() else {
            return env::home_dir().unwrap_or_else(|| "/".into());
        };
        let is_right =
            |dir: &PathBuf| dir.is_absolute() && fs::canonicalize(dir).is_ok_and(|dir| dir == real);
        let told = env::var_os("PWD").map(PathBuf::from);
        told.filter(is_right).unwrap_or(real)
    }

    fn default_dir(&self) -> Option<PathBuf> {
        Some(self.working_dir()).filter(|dir| matches!(self.why_not_enter(dir), Ok(None)))
    }

    fn temp_dir(&self) -> PathBuf {
        path::absolute(env::temp_dir()).unwrap_or_else(|_| "/tmp".into())
    }

    fn why_not_enter(&self, dir: &Path) -> Result<Option<String>> {
        let entered = rustix::fs::access(dir.join("."), Access::EXEC_OK);
        Ok(entered.err().map(|errno| format!("{dir:?}: {errno}")))
    }

    fn exists(&self, path: &Path) -> Result<bool> {
        path.try_exists().map_err(failed_to("look for", path))
    }

    fn is_fifo(&self, path: &Path) -> Result<bool> {
        let about = path.metadata().map_err(failed_to("look for", path))?;
        Ok(about.file_type().is_fifo())
    }

    fn require_file(&self, verb: &str, path: &Path) -> Result<()> {
        path.metadata().map(drop).map_err(failed_to(verb, path))
    }

    fn touch(&self, path: &Path) -> Result<()> {
        if fs::metadata(path).is_ok_and(|meta| !meta.is_file() && !meta.is_dir()) {
            return Ok(());
        }
        let opened = File::options().append(true).create(true).open(path);
        opened.map(drop).map_err(failed_to("write", path))
    }

    fn make_dir(&self, path: &Path) -> Result<()> {
        let made = DirBuilder::new().mode(0o700).create(path);
        made.map_err(failed_to("make the folder", path))
    }

    fn remove_dir(&self, path: &Path) {
        let _ = fs::remove_dir_all(path);
    }

    fn read(&self, path: &Path, limit: usize, deadline: Deadline) -> Attempt<Vec<u8>> {
        /// The longest wait for more, because on macOS `poll` never reports that a FIFO has ended.
        const MOMENT: Duration = Duration::from_millis(50);
        let file = match open_at_once(path, OFlags::RDONLY) {
            Ok(file) => file,
            Err(error) => return Ok(Err(error)),
        };
        let mut bytes = Vec::new();
        let mut capped = (&file).take((limit as u64).saturating_add(1));
        stream::wait_to_read(&file, deadline)?;
        loop {
            match capped.read_to_end(&mut bytes) {
                Ok(_) if bytes.len() > limit => {
                    return Err(Error::too_large(format!("the file {path:?}"), limit).into());
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                read => return Ok(read.map(|_| bytes)),
            }
            match stream::wait_to_read(&file, deadline.at_most(MOMENT)) {
                Err(Fault::Timeout) if !deadline.passed() => {}
                waited => waited?,
            }
        }
    }

    fn write(&self, path: &Path, contents: &[u8]) -> Result<()> {
        fs::write(path, contents).map_err(failed_to("write", path))
    }

    fn create(&self, path: &Path, flags: i32, _: Deadline) -> Attempt<Sink> {
        let asked = OFlags::from_bits_retain(flags as _) & (OFlags::APPEND | OFlags::TRUNC);
        let sink = |file: OwnFile| -> Sink { Box::new(move |bytes, by| file.add(bytes, by)) };
        Ok(OwnFile::open(path, asked).map(sink))
    }
}

/// Makes the error for something that could not be done with `path`, and so has changed nothing.
pub(super) fn failed_to(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::unsent(format!("{verb} {path:?}"), error)
}

/// Opens a file without waiting, even if it is a FIFO. Reads and writes never block either.
pub(super) fn open_at_once(path: &Path, access: OFlags) -> io::Result<File> {
    let flags = access | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::from_raw_mode(0o644))?.into())
}

/// A file of the caller's that is being written, whichever machine tmux is on.
pub(crate) struct OwnFile {
    file: File,
    action: String,
}

impl OwnFile {
    /// Makes the file, or empties it.
    pub fn create(path: &Path) -> Result<Self> {
        Self::open(path, OFlags::TRUNC).map_err(|error| Error::io(format!("write {path:?}"), error))
    }

    fn open(path: &Path, flags: OFlags) -> io::Result<Self> {
        let file = open_at_once(path, flags | OFlags::WRONLY | OFlags::CREATE)?;
        let action = format!("write {path:?}");
        Ok(Self { file, action })
    }

    pub fn write(&self, bytes: &[u8], deadline: Deadline) -> Result<()> {
        deadline.limits().note_change();
        let added = self.add(bytes, deadline);
        added.map_err(|fault| fault.into_error(&self.action, deadline))
    }

    fn add(&self, mut bytes: &[u8], deadline: Deadline) -> Result<(), Fault> {
        while !bytes.is_empty() {
            stream::wait_to_write(&self.file, deadline)?;
            match (&self.file).write(bytes) {
                Ok(count) => bytes = &bytes[count..],
                Err(error) if stream::is_not_yet(&error) => {}
                Err(error) => return Err(Error::io(&self.action, error).into()),
            }
        }
        Ok(())
    }
}
