//! Files that tmux asks its client to read or write. Any of them may be a FIFO or a device.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;

use rustix::event::PollFlags;
use rustix::fs::{Mode, OFlags};

use super::{Fault, INPUT_LIMIT, stream};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};

const ALWAYS: OFlags = OFlags::NONBLOCK
    .union(OFlags::CLOEXEC)
    .union(OFlags::NOCTTY);

/// The whole of a file, within the input limit.
pub(crate) fn read_file(path: &Path, deadline: Deadline) -> Result<Vec<u8>> {
    settle(try_read(path, deadline), "read", path)
}

pub(crate) fn write_file(path: &Path, bytes: &[u8], deadline: Deadline) -> Result<()> {
    let file = settle(
        Ok(create(
            path.as_os_str().as_encoded_bytes(),
            OFlags::TRUNC.bits() as i32,
        )),
        "write",
        path,
    )?;
    settle(write(&file, bytes, deadline).map(Ok), "write", path)
}

fn settle<T>(outcome: Result<io::Result<T>, Fault>, verb: &str, path: &Path) -> Result<T> {
    let outcome = match outcome {
        Ok(outcome) => outcome,
        Err(Fault::Other(error)) => return Err(error),
        Err(_) => Err(ErrorKind::TimedOut.into()),
    };
    outcome.map_err(|error| Error::io(format!("{verb} {path:?}"), error))
}

/// As [`read_file`], with the file's own errors kept apart so that tmux can be told of them.
pub(super) fn try_read(path: &Path, deadline: Deadline) -> Result<io::Result<Vec<u8>>, Fault> {
    let file = match rustix::fs::open(path, ALWAYS | OFlags::RDONLY, Mode::empty()) {
        Ok(fd) => File::from(fd),
        Err(errno) => return Ok(Err(errno.into())),
    };
    let (mut bytes, mut capped) = (Vec::new(), (&file).take(INPUT_LIMIT as u64 + 1));
    loop {
        stream::wait_for(file.as_fd(), PollFlags::IN, deadline)?;
        match capped.read_to_end(&mut bytes) {
            Ok(_) if bytes.len() > INPUT_LIMIT => {
                return Err(Error::TooLarge {
                    what: format!("the file {path:?}"),
                    limit: INPUT_LIMIT,
                }
                .into());
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            read => return Ok(read.map(|_| bytes)),
        }
    }
}

pub(super) fn create(path: &[u8], flags: i32) -> io::Result<File> {
    let asked = OFlags::from_bits_retain(flags as _) & (OFlags::APPEND | OFlags::TRUNC);
    Ok(rustix::fs::open(
        path,
        ALWAYS | asked | OFlags::WRONLY | OFlags::CREATE,
        Mode::from_raw_mode(0o644),
    )?
    .into())
}

pub(super) fn write(mut file: &File, mut bytes: &[u8], deadline: Deadline) -> Result<(), Fault> {
    while !bytes.is_empty() {
        stream::wait_for(file.as_fd(), PollFlags::OUT, deadline)?;
        match file.write(bytes) {
            Ok(count) => bytes = &bytes[count..],
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            Err(error) => return Err(Error::io("write the file that tmux is saving", error).into()),
        }
    }
    Ok(())
}
