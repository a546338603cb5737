//! A [`Stage`] on this machine.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rustix::fs::OFlags;
use rustix::io::Errno;

use super::Local;
use super::fifo::fifo;
use super::files::open_at_once;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::host::child::{self, Ran};
use crate::host::stage::{ACTION, Attend, Stages, first_process, read_log};
use crate::host::stream::{self, Received};
use crate::host::{Attendance, Files, Machine, Processes, Progress, Runner, Scratch, Stage, Step};

/// More than a shell ever logs.
const LONGEST_LOG: u64 = 256;
/// The length of each line of the log but the status, which is shorter.
const WORD_LINE: u64 = "ready\n".len() as u64;

/// How long a client that has typed the line waits for the shell to be ready.
const MOMENT: Duration = Duration::from_millis(30);
/// The longest pause meanwhile. The shell wakes the caller sooner, where a FIFO can be polled.
const PAUSE: Duration = Duration::from_millis(3);

/// A stage's two FIFOs, held open.
#[derive(Debug)]
struct Fifos {
    machine: Local,
    dir: PathBuf,
    go: File,
    held: File,
}

impl Stages for Local {
    fn new_stage(&self, path: PathBuf) -> Result<Stage> {
        let dir = Scratch::make(self, path.clone())?;
        let attendance = Box::new(Fifos {
            machine: self.clone(),
            go: fifo(&path.join("go"), OFlags::RDWR)?,
            held: fifo(&path.join("held"), OFlags::RDONLY)?,
            dir: path,
        });
        Ok(Stage { dir, attendance })
    }

    fn attend_to(&self, dir: &Path) -> Option<Attendance> {
        has_fifos(dir).then_some(())?;
        Some(Box::new(Fifos {
            machine: self.clone(),
            go: open_at_once(&dir.join("go"), OFlags::RDONLY).ok()?,
            held: open_at_once(&dir.join("held"), OFlags::RDONLY).ok()?,
            dir: dir.into(),
        }))
    }

    fn may_be_attended(&self, dir: &Path) -> bool {
        // A FIFO that has no reader cannot be opened like this. Any other failure shows nothing.
        let open = || open_at_once(&dir.join("go"), OFlags::WRONLY);
        let errno = || Errno::from_io_error(&open().err()?);
        has_fifos(dir) && !matches!(errno(), Some(Errno::NXIO | Errno::NOENT))
    }

    fn read_progress(&self, dir: &Path) -> Result<Progress> {
        let read = self.look_at(dir).and_then(|progress| match progress.step {
            // The shell may have entered the script between the reads of the FIFO and the log.
            Step::Abandoned => self.look_at(dir),
            _ => Ok(progress),
        });
        match read {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Progress::default()),
            read => read.map_err(|error| Error::io(format!("read the folder {dir:?}"), error)),
        }
    }

    /// It looks for a length of the log that its words alone do not give it.
    fn may_have_status(&self, dir: &Path) -> bool {
        let is_words = |about: fs::Metadata| about.len().is_multiple_of(WORD_LINE);
        !fs::metadata(dir.join("log")).is_ok_and(is_words)
    }

    fn remove_stage(&self, dir: &Path) {
        let is_trace = |about: fs::Metadata| {
            about.file_type().is_fifo() || (about.is_file() && about.len() == 0)
        };
        let has = |name| fs::symlink_metadata(dir.join(name)).is_ok_and(is_trace);
        let is_ours = |about: fs::Metadata| about.uid() == self.user();
        if (has("go") || has("held")) && fs::symlink_metadata(dir).is_ok_and(is_ours) {
            self.remove_dir(dir);
        }
    }

    fn remove_deserted(&self, parent: &Path) {
        let host = self.under(self.limits.clone());
        // Looking for a zombie without `/proc` would start a `ps` for each stage, and only in a
        // Linux container does one stay.
        let has_ended = |first| match self.has_procfs() {
            true => host.process_has_ended(first),
            false => !self.process_exists(first),
        };
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        for dir in entries.map(|entry| entry.path()) {
            if first_process(&dir).is_some_and(has_ended)
                && !self.may_be_attended(&dir)
                && (self.read_progress(&dir)).is_ok_and(|progress| !progress.step.is_in_use())
            {
                self.remove_stage(&dir);
            }
        }
    }
}

impl Local {
    fn look_at(&self, dir: &Path) -> io::Result<Progress> {
        // The FIFO is read before the log, because the shell logs the status and then lets go.
        let released = is_released(&open_at_once(&dir.join("held"), OFlags::RDONLY)?);
        let file = open_at_once(&dir.join("log"), OFlags::RDONLY)?;
        let mut log = Vec::new();
        (&file).take(LONGEST_LOG).read_to_end(&mut log)?;
        let age = self.limits.clock.age_of(file.metadata()?.modified()?);
        Ok(read_log(&log, released, age))
    }
}

fn has_fifos(dir: &Path) -> bool {
    fs::symlink_metadata(dir.join("held")).is_ok_and(|about| about.file_type().is_fifo())
}

/// Whether no shell has `held` open. The bytes with which a shell wakes a caller are passed over.
fn is_released(held: &File) -> bool {
    let read = || stream::read_some(held, &mut [0; 16]);
    match read() {
        Ok(Received::Bytes(_)) => matches!(read(), Ok(Received::End)),
        first => matches!(first, Ok(Received::End)),
    }
}

impl Attend for Fifos {
    fn fill(&self, script: &str) -> Result<()> {
        let write = |name, text: &str| self.machine.write(&self.dir.join(name), text.as_bytes());
        write("run", script)?;
        write("command", "")?;
        // If the shell made the log, its `umask` could keep us from reading it.
        write("log", "")
    }

    fn fill_for_a_client(&self, script: &str) -> Result<Box<dyn Runner + '_>> {
        self.fill(script)?;
        Ok(Box::new(self))
    }

    fn step_after(&self, step: Step, due: Deadline) -> Result<Step> {
        let first = self.machine.read_progress(&self.dir)?.step;
        if first != step {
            return Ok(first);
        }
        self.rest(due);
        Ok(self.machine.read_progress(&self.dir)?.step)
    }

    fn give(&self, command: &[u8]) -> Result<Option<Progress>> {
        let progress = self.machine.read_progress(&self.dir)?;
        if progress.step != Step::Ready {
            return Ok(None);
        }
        let path = self.dir.join("command");
        let given = open_at_once(&path, OFlags::WRONLY).and_then(|mut file| {
            fs::remove_file(path)?;
            file.write_all(command)?;
            (&self.go).write_all(b"\n")
        });
        given.map_err(|error| Error::unsent(ACTION, error))?;
        Ok(Some(progress))
    }

    fn take_back(&self) -> bool {
        matches!((&self.go).read(&mut [0]), Ok(1))
    }

    fn rest(&self, due: Deadline) {
        let _ = stream::wait_to_read(&self.held, due);
    }
}

impl Runner for &Fifos {
    fn run(&self, client: Command, input: &[u8], limit: usize, deadline: Deadline) -> Ran {
        if !input.is_empty() {
            return child::run(client, input, limit, deadline);
        }
        child::run_holding_stdin(client, limit, deadline, || {
            let (moment, mut step) = (deadline.at_most(MOMENT), Step::Unstarted);
            while step == Step::Unstarted && !moment.passed() {
                step = (self.step_after(step, moment.at_most(PAUSE))).unwrap_or_default();
            }
        })
    }
}
