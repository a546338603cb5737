//! The caller's own files, which tmux asks its client to read or write. Any of them may be a FIFO
//! or a device, so each is used by a deadline.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};

use super::INPUT_LIMIT;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::host::{Fault, stream};

const ALWAYS: OFlags = OFlags::NONBLOCK
    .union(OFlags::CLOEXEC)
    .union(OFlags::NOCTTY);

/// The whole of a file, within the input limit.
pub(crate) fn read_file(path: &Path, deadline: Deadline) -> Result<Vec<u8>> {
    let action = || format!("read {path:?}");
    try_read(path, deadline)
        .map_err(|fault| explain(fault, action(), deadline))?
        .map_err(|error| Error::io(action(), error))
}

/// Replaces the contents of a file.
pub(crate) fn write_file(path: &Path, bytes: &[u8], deadline: Deadline) -> Result<()> {
    OwnFile::create(path)?.write(bytes, deadline)
}

/// A file of the caller's that is being written.
pub(crate) struct OwnFile {
    file: File,
    action: String,
}

impl OwnFile {
    /// Makes the file, or empties it.
    pub fn create(path: &Path) -> Result<Self> {
        let action = format!("write {path:?}");
        match open_to_write(path.as_os_str().as_encoded_bytes(), OFlags::TRUNC) {
            Ok(file) => Ok(Self { file, action }),
            Err(error) => Err(Error::io(action, error)),
        }
    }

    pub fn write(&self, bytes: &[u8], deadline: Deadline) -> Result<()> {
        let written = write(&self.file, bytes, deadline);
        written.map_err(|fault| match fault {
            Fault::Other(Error::Io { cause, unsent, .. }) => {
                Error::from_system(self.action.clone(), cause, unsent)
            }
            fault => explain(fault, self.action.clone(), deadline),
        })
    }
}

/// With a file, a fault is either an error already or the deadline.
fn explain(fault: Fault, action: String, deadline: Deadline) -> Error {
    match fault {
        Fault::Other(error) => error,
        _ => deadline.unless_cancelled(Error::io(action, ErrorKind::TimedOut)),
    }
}

/// As [`read_file`], with the file's own errors kept apart so that tmux can be told of them.
pub(super) fn try_read(path: &Path, deadline: Deadline) -> Result<io::Result<Vec<u8>>, Fault> {
    let file = match rustix::fs::open(path, ALWAYS | OFlags::RDONLY, Mode::empty()) {
        Ok(fd) => File::from(fd),
        Err(errno) => return Ok(Err(errno.into())),
    };
    let mut bytes = Vec::new();
    let mut capped = (&file).take(INPUT_LIMIT as u64 + 1);
    stream::wait_to_read(&file, deadline)?;
    loop {
        match capped.read_to_end(&mut bytes) {
            Ok(_) if bytes.len() > INPUT_LIMIT => {
                return Err(Error::TooLarge {
                    what: format!("the file {path:?}"),
                    limit: INPUT_LIMIT,
                }
                .into());
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => wait_for_more(&file, deadline)?,
            read => return Ok(read.map(|_| bytes)),
        }
    }
}

/// Waits for a moment at most, because on macOS `poll` never reports that a FIFO has ended.
fn wait_for_more(file: &File, deadline: Deadline) -> Result<(), Fault> {
    const MOMENT: Duration = Duration::from_millis(50);
    let moment = deadline.at_most(MOMENT);
    match stream::wait_to_read(file, moment) {
        Err(Fault::Timeout) if !deadline.passed() => Ok(()),
        waited => waited,
    }
}

/// Opens a file that the daemon wants to write. Of its `flags`, only those that say where the bytes
/// go are heeded.
pub(super) fn create(path: &[u8], flags: i32) -> io::Result<File> {
    let asked = OFlags::from_bits_retain(flags as _);
    open_to_write(path, asked & (OFlags::APPEND | OFlags::TRUNC))
}

fn open_to_write(path: &[u8], flags: OFlags) -> io::Result<File> {
    let flags = flags | ALWAYS | OFlags::WRONLY | OFlags::CREATE;
    Ok(rustix::fs::open(path, flags, Mode::from_raw_mode(0o644))?.into())
}

pub(super) fn write(mut file: &File, mut bytes: &[u8], deadline: Deadline) -> Result<(), Fault> {
    while !bytes.is_empty() {
        stream::wait_to_write(file, deadline)?;
        match file.write(bytes) {
            Ok(count) => bytes = &bytes[count..],
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            Err(error) => return Err(Error::io("write the file that tmux is saving", error).into()),
        }
    }
    Ok(())
}
