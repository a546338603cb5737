//! The private folder through which a shell is handed a command, and reports on it.
//!
//! | name | what it is |
//! |---|---|
//! | `run` | the script that the shell sources |
//! | `command` | an empty file, which loses its name and then gets the command's text |
//! | `go` | a FIFO that is open for as long as some caller *attends* to the command |
//! | `held` | a FIFO that the shell has open for as long as it is in the script |
//! | `log` | the shell's report, a line at a time: `split`, `ready`, `begun` and the status |
//!
//! The shell opens `command`, logs `ready`, and reads `go`. A line there starts the command, and
//! the end of input calls it off. So a caller that is killed at any instant leaves no command half
//! handed over, no file with its text, and no lock.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, io};

use bstr::ByteSlice;
use rustix::fs::OFlags;

use super::far::{Attendant, Report};
use super::scratch::{make_fifo, open_at_once};
use super::stream::{self, Received};
use super::{Fifo, Host, Probes, Scratch};
use crate::base::clock::Clock;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::digits;

/// How a stage's name starts. The pid of its pane's first process and a dash follow.
const PREFIX: &str = "tmuxkit-job";
/// More than a shell ever logs.
const LONGEST_LOG: u64 = 256;
/// The length of each line of the log but the status, which is shorter.
const WORD_LINE: u64 = "ready\n".len() as u64;

/// A command's folder, in the hands of the caller that made it. It is removed on drop, unless it is
/// [kept](Self::keep).
pub(crate) struct Stage {
    /// It is dropped before the FIFOs, because a shell that opened one after that could hang.
    dir: Scratch,
    attendance: Attendance,
    host: Host,
}

/// Shows other processes that this one is waiting for a command. It ends with the process.
#[derive(Debug)]
pub(crate) struct Attendance(Hold);

#[derive(Debug)]
enum Hold {
    Near { go: File, held: Fifo },
    Far(Attendant),
}

/// How far the shell has got with a stage's command.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Progress {
    pub step: Step,
    /// Whether stdout and stderr reach the terminal by different ways.
    pub split: bool,
    /// How long ago the shell last reported.
    pub age: Duration,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Step {
    /// The folder is not there.
    #[default]
    Gone,
    /// The shell has not come to the command yet, or the command was called off.
    Unstarted,
    /// The shell is waiting to be handed the command.
    Ready,
    Running,
    /// The shell left the script and logged no status: it was interrupted, replaced or ended.
    Abandoned,
    Ended(i32),
}

impl Step {
    /// Whether the shell is inside the script, and the command has not ended.
    pub fn is_in_use(self) -> bool {
        matches!(self, Self::Ready | Self::Running)
    }
}

/// Where stages are made. Their paths get typed, so this avoids a `$TMPDIR` whose name a line
/// editor could take for keys, or a shell for more than a name.
fn parent(host: &Host) -> PathBuf {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+ ".contains(byte);
    let far_temp = host.far.as_ref().map(|far| far.facts.temp.clone());
    let temp = far_temp.unwrap_or_else(env::temp_dir);
    if temp.is_absolute() && temp.as_os_str().as_bytes().iter().all(is_plain) {
        temp
    } else {
        "/tmp".into()
    }
}

impl Host {
    /// A new stage, for a pane whose first process is `first`.
    pub fn stage(&self, first: u32) -> Result<Stage> {
        let prefix = format!("{PREFIX}{first}-");
        if let Some(far) = &self.far {
            let (folder, attendant) = far.stage(&parent(self), &prefix)?;
            return Ok(Stage {
                dir: folder.into(),
                attendance: Attendance(Hold::Far(attendant)),
                host: self.clone(),
            });
        }
        let dir = Scratch::named(&parent(self), &prefix)?;
        let go = dir.path().join("go");
        let go = make_fifo(&go)
            .and_then(|()| open_at_once(&go, OFlags::RDWR))
            .map_err(staging)?;
        let held = dir.fifo("held")?;
        Ok(Stage {
            dir,
            attendance: Attendance(Hold::Near { go, held }),
            host: self.clone(),
        })
    }

    /// Attends to the stage at `dir`, whichever process made it, if it is there.
    pub fn attend(&self, dir: &Path) -> Option<Attendance> {
        if let Some(far) = &self.far {
            first_process(dir)?;
            return Some(Attendance(Hold::Far(far.attend(dir)?)));
        }
        is_a_stage(dir).then_some(())?;
        Some(Attendance(Hold::Near {
            go: open_at_once(&dir.join("go"), OFlags::RDONLY).ok()?,
            held: Fifo::open(&dir.join("held")).ok()?,
        }))
    }

    /// Whether some process is attending to the stage at `dir`.
    pub fn is_attended(&self, dir: &Path) -> bool {
        if let Some(far) = &self.far {
            return first_process(dir).is_some() && far.is_attended(dir);
        }
        // A FIFO that has no reader cannot be opened like this.
        is_a_stage(dir) && open_at_once(&dir.join("go"), OFlags::WRONLY).is_ok()
    }

    pub fn progress(&self, dir: &Path) -> Result<Progress> {
        if let Some(far) = &self.far {
            let report = first_process(dir).map(|_| far.report(dir)).transpose()?;
            let read = |report: Report| read_log(&report.log, report.is_released, report.age);
            return Ok(report.flatten().map(read).unwrap_or_default());
        }
        let read =
            read_progress(dir, &self.limits.clock).and_then(|progress| match progress.step {
                // The shell may have entered the script between the reads of the FIFO and the log.
                Step::Abandoned => read_progress(dir, &self.limits.clock),
                _ => Ok(progress),
            });
        match read {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Progress::default()),
            read => read.map_err(|error| Error::io(format!("read the folder {dir:?}"), error)),
        }
    }

    /// Whether the log has a length that its words alone do not give it. This costs one system
    /// call, and is never so on a far host.
    pub fn may_have_status(&self, dir: &Path) -> bool {
        let is_words = |about: fs::Metadata| about.len().is_multiple_of(WORD_LINE);
        !self.is_far() && !fs::metadata(dir.join("log")).is_ok_and(is_words)
    }

    /// Removes the stage at `dir`, if it is this user's.
    pub fn clear_stage(&self, dir: &Path) {
        if let Some(far) = &self.far {
            return first_process(dir).map_or((), |_| far.clear_stage(dir));
        }
        let is_ours = |about: fs::Metadata| about.uid() == rustix::process::geteuid().as_raw();
        if is_or_was_a_stage(dir) && fs::symlink_metadata(dir).is_ok_and(is_ours) {
            let _ = fs::remove_dir_all(dir);
        }
    }

    /// Removes the stages that panes have left behind by going before their jobs were collected.
    pub fn sweep_stages(&self) {
        let stages: Vec<PathBuf> = match &self.far {
            Some(far) => far.deserted_stages(&parent(self), PREFIX),
            None => {
                let entries = fs::read_dir(parent(self)).into_iter().flatten().flatten();
                entries.map(|entry| entry.path()).collect()
            }
        };
        let has_ended = |first| match self.probes {
            // Looking for a zombie would start a `ps` for each stage, and only in a Linux container
            // does one stay.
            Probes::Portable => !self.process_exists(first),
            _ => self.process_has_ended(first),
        };
        for dir in stages {
            let is_idle = |progress: Progress| !progress.step.is_in_use();
            if first_process(&dir).is_some_and(has_ended)
                && !self.is_attended(&dir)
                && self.progress(&dir).is_ok_and(is_idle)
            {
                self.clear_stage(&dir);
            }
        }
    }
}

/// The pid in the name of a stage.
fn first_process(dir: &Path) -> Option<u32> {
    let name = dir.file_name().map(OsStr::as_bytes)?;
    let (pid, _) = name.strip_prefix(PREFIX.as_bytes())?.split_once_str("-")?;
    digits(pid)
}

/// Whether `dir` is a stage. Its path comes from an option, which anybody can set to anything.
fn is_a_stage(dir: &Path) -> bool {
    let is_fifo = |about: fs::Metadata| about.file_type().is_fifo();
    first_process(dir).is_some() && fs::symlink_metadata(dir.join("held")).is_ok_and(is_fifo)
}

/// A shell that opens a FIFO while its stage is being removed makes an empty file of that name,
/// which keeps the folder from going.
fn is_or_was_a_stage(dir: &Path) -> bool {
    let is_trace =
        |about: fs::Metadata| about.file_type().is_fifo() || (about.is_file() && about.len() == 0);
    let has = |name| fs::symlink_metadata(dir.join(name)).is_ok_and(is_trace);
    first_process(dir).is_some() && (has("go") || has("held"))
}

fn read_progress(dir: &Path, clock: &Clock) -> io::Result<Progress> {
    first_process(dir).ok_or(ErrorKind::NotFound)?;
    // The FIFO is read before the log, because the shell logs the status and then lets go.
    let released = is_released(&Fifo::open(&dir.join("held"))?);
    let file = open_at_once(&dir.join("log"), OFlags::RDONLY)?;
    let mut log = Vec::new();
    (&file).take(LONGEST_LOG).read_to_end(&mut log)?;
    let age = clock.age_of(file.metadata()?.modified()?);
    Ok(read_log(&log, released, age))
}

/// `released` tells whether no shell had `held` open, just before the log was read.
fn read_log(log: &[u8], released: bool, age: Duration) -> Progress {
    let lines = || {
        log.lines_with_terminator()
            .filter_map(|line| line.strip_suffix(b"\n"))
    };
    let has = |word: &str| lines().any(|line| line == word.as_bytes());
    let step = match lines().find_map(digits) {
        Some(status) => Step::Ended(status),
        None if has("begun") && released => Step::Abandoned,
        None if has("begun") => Step::Running,
        None if has("ready") && !released => Step::Ready,
        None => Step::Unstarted,
    };
    Progress {
        step,
        split: has("split"),
        age,
    }
}

/// Whether no shell has `held` open. The bytes with which a shell wakes a caller are passed over.
fn is_released(held: &Fifo) -> bool {
    let read = || held.read(&mut [0; 16]);
    match read() {
        Ok(Received::Bytes(_)) => matches!(read(), Ok(Received::End)),
        first => matches!(first, Ok(Received::End)),
    }
}

impl Stage {
    /// Whether `file` is the FIFO of some stage, which may have been removed since.
    pub fn is_held_file(file: &Path) -> bool {
        let is_held = |name: &OsStr| name.as_bytes().starts_with(b"held");
        file.file_name().is_some_and(is_held) && file.parent().and_then(first_process).is_some()
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// How far the shell has got. If it is still at `step`, which is before the command's start,
    /// this first waits for a moment, and at most until `due`.
    pub fn step_after(&self, step: Step, due: Deadline) -> Result<Step> {
        if let Hold::Far(attendant) = &self.attendance.0 {
            let word = if step == Step::Ready {
                "begun"
            } else {
                "ready"
            };
            let log = attendant.log_past(self.path(), word)?;
            return Ok(read_log(&log, false, Duration::ZERO).step);
        }
        let now = || -> Result<Step> { Ok(self.host.progress(self.path())?.step) };
        let first = now()?;
        if first != step {
            return Ok(first);
        }
        self.attendance.rest(due);
        now()
    }

    /// Makes sure that other processes see it attended. A far stage is otherwise made only when it
    /// is filled, which saves a round trip.
    pub fn show(&self) -> Result<()> {
        match &self.attendance.0 {
            Hold::Near { .. } => Ok(()),
            Hold::Far(attendant) => attendant.make(self.path(), ""),
        }
    }

    /// Writes the script, and makes the files that it opens.
    pub fn fill(&self, script: &str) -> Result<()> {
        if let Hold::Far(attendant) = &self.attendance.0 {
            return attendant.make(self.path(), script);
        }
        // If the shell made the log, its `umask` could keep us from reading it.
        [("run", script), ("command", ""), ("log", "")]
            .into_iter()
            .try_for_each(|(name, text)| self.dir.write(name, text))
    }

    /// Hands the command to a shell that is [`Ready`](Step::Ready), or is in a moment. Returns how
    /// far that has got, or `None` if it was not ready and has been handed nothing. After an error
    /// the command never starts, unless a far host could not be reached or did not answer in time.
    pub fn hand_over(&self, command: &[u8]) -> Result<Option<Progress>> {
        let mut go = match &self.attendance.0 {
            Hold::Near { go, .. } => go,
            Hold::Far(attendant) => {
                let printed = attendant.hand_over(self.path(), command)?;
                let log = printed.strip_prefix(b"handed\n");
                return Ok(log.map(|log| read_log(log, false, Duration::ZERO)));
            }
        };
        let progress = self.host.progress(self.path())?;
        if progress.step != Step::Ready {
            return Ok(None);
        }
        let path = self.path().join("command");
        let mut file = open_at_once(&path, OFlags::WRONLY).map_err(staging)?;
        fs::remove_file(path)
            .and_then(|()| file.write_all(command))
            .and_then(|()| go.write_all(b"\n"))
            .map_err(staging)?;
        Ok(Some(progress))
    }

    /// Calls off a command that has been handed over. False if the shell has taken it.
    pub fn take_back(&self) -> bool {
        match &self.attendance.0 {
            Hold::Near { go, .. } => matches!({ go }.read(&mut [0]), Ok(1)),
            Hold::Far(attendant) => attendant.take_back(),
        }
    }

    /// Leaves the folder for [`Host::clear_stage`].
    pub fn keep(mut self) -> Attendance {
        self.dir.keep();
        self.attendance
    }
}

impl Attendance {
    /// Sleeps until `due`, or until a shell that is in the script, or yet to come to it, gets on.
    pub fn rest(&self, due: Deadline) {
        match &self.0 {
            Hold::Near { held, .. } => drop(stream::wait_to_read(held, due)),
            Hold::Far(_) => due.sleep(),
        }
    }
}

fn staging(error: io::Error) -> Error {
    Error::unsent("stage the command", error)
}
