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
use std::fmt::Debug;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;

use super::scratch::fresh_path;
use super::{Host, Joined, Runner, Scratch};
use crate::base::deadline::Deadline;
use crate::base::error::Result;
use crate::base::text::digits;

/// How a stage's name starts. The pid of its pane's first process and a dash follow.
pub(super) const PREFIX: &str = "tmuxkit-job";
pub(super) const ACTION: &str = "stage the command";

/// A command's folder, in the hands of the caller that made it. It is removed on drop, unless it is
/// [kept](Self::keep).
pub(crate) struct Stage {
    /// It is dropped before the FIFOs, because a shell that opened one after that could hang.
    pub(super) dir: Scratch,
    pub(super) attendance: Attendance,
}

/// Shows other processes that this one is waiting for a command. It ends with the process.
pub(crate) type Attendance = Box<dyn Attend>;

/// What a machine does with stages. Each `dir` has a stage's name, which [`Host`] has checked.
pub(crate) trait Stages {
    fn new_stage(&self, dir: PathBuf) -> Result<Stage>;

    fn attend_to(&self, dir: &Path) -> Option<Attendance>;

    /// It is true if that cannot be told, so that nobody's turn is taken away on a guess.
    fn may_be_attended(&self, dir: &Path) -> bool;

    fn read_progress(&self, dir: &Path) -> Result<Progress>;

    /// A hint that the shell has logged a status. It costs at most one system call.
    fn may_have_status(&self, _dir: &Path) -> bool {
        false
    }

    /// Removes `dir` if it is this user's, and has `go` or `held`. Those may be empty files, which
    /// a shell makes if it opens a FIFO while its stage is being removed.
    fn remove_stage(&self, dir: &Path);

    /// Removes each stage in `parent` whose first process has ended, and that is neither attended
    /// nor [in use](Step::is_in_use).
    fn remove_deserted(&self, parent: &Path);
}

/// What a caller does with the stage that it attends to.
pub(crate) trait Attend: Debug + Send + Sync {
    /// Makes sure that other processes see it attended. To save a round trip, a stage may otherwise
    /// be made only when it is filled.
    fn show(&self) -> Result<()> {
        Ok(())
    }

    /// Writes the script, and makes the files that it opens.
    fn fill(&self, script: &str) -> Result<()>;

    /// As [`fill`](Self::fill), before the client that is to type the line. That client's stdin
    /// ends once the shell is [`Ready`](Step::Ready), or after a moment. A failure to fill it may
    /// be the client's, which then has not run.
    fn fill_for_a_client(&self, script: &str) -> Result<Box<dyn Runner + '_>>;

    /// How far the shell has got. If it is still at `step`, which is before the command's start,
    /// this first waits for a moment, and at most until `due`.
    fn step_after(&self, step: Step, due: Deadline) -> Result<Step>;

    /// As [`Stage::hand_over`].
    fn give(&self, command: &[u8]) -> Result<Option<Progress>>;

    /// The same. If that saves a round trip, it also makes `call`, a moment later.
    fn give_before(&self, command: &[u8], _call: Joined) -> Result<Option<Progress>> {
        self.give(command)
    }

    /// Calls off a command that has been handed over. False if the shell may have taken it.
    fn take_back(&self) -> bool;

    /// Sleeps until `due`, or until a shell that is in the script, or yet to come to it, gets on.
    fn rest(&self, due: Deadline) {
        due.sleep();
    }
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

impl Host {
    /// Where stages are made. Their paths get typed, so this avoids a `$TMPDIR` whose name a line
    /// editor could take for keys, or a shell for more than a name.
    fn stage_parent(&self) -> PathBuf {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+ ".contains(byte);
        let temp =
            Some(self.temp_dir()).filter(|it| it.as_os_str().as_bytes().iter().all(is_plain));
        temp.unwrap_or_else(|| "/tmp".into())
    }

    /// A new stage, for a pane whose first process is `first`.
    pub fn stage(&self, first: u32) -> Result<Stage> {
        let prefix = format!("{PREFIX}{first}-");
        self.new_stage(fresh_path(&self.stage_parent(), &prefix))
    }

    /// Attends to the stage at `dir`, whichever process made it, if it is there.
    pub fn attend(&self, dir: &Path) -> Option<Attendance> {
        first_process(dir).and_then(|_| self.attend_to(dir))
    }

    /// Whether some process may be attending to the stage at `dir`.
    pub fn is_attended(&self, dir: &Path) -> bool {
        first_process(dir).is_some() && self.may_be_attended(dir)
    }

    pub fn progress(&self, dir: &Path) -> Result<Progress> {
        first_process(dir).map_or(Ok(Progress::default()), |_| self.read_progress(dir))
    }

    /// Removes the stage at `dir`, if it is this user's.
    pub fn clear_stage(&self, dir: &Path) {
        if first_process(dir).is_some() {
            self.remove_stage(dir);
        }
    }

    /// Removes the stages that panes have left behind by going before their jobs were collected.
    pub fn sweep_stages(&self) {
        self.remove_deserted(&self.stage_parent());
    }
}

/// The pid in the name of a stage. A path that has none is no stage's. Such a path can come from
/// an option, which anybody can set to anything.
pub(super) fn first_process(dir: &Path) -> Option<u32> {
    let name = dir.file_name().map(OsStr::as_bytes)?;
    let (pid, _) = name.strip_prefix(PREFIX.as_bytes())?.split_once_str("-")?;
    digits(pid)
}

/// `released` tells whether no shell had `held` open, just before the log was read.
pub(super) fn read_log(log: &[u8], released: bool, age: Duration) -> Progress {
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

impl Stage {
    /// Whether `file` is the FIFO of some stage, which may have been removed since.
    pub fn is_held_file(file: &Path) -> bool {
        let is_held = |name: &OsStr| name.as_bytes().starts_with(b"held");
        file.file_name().is_some_and(is_held) && file.parent().and_then(first_process).is_some()
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// Hands the command to a shell that is [`Ready`](Step::Ready), or is in a moment. Returns how
    /// far that has got, or `None` if it was not ready and has been handed nothing. After an error
    /// the command never starts, unless the host could not be reached or its answer was not
    /// awaited.
    ///
    /// It may also make a `call` that is of use only if the command ends at once.
    pub fn hand_over(&self, command: &[u8], call: Option<Joined>) -> Result<Option<Progress>> {
        self.dir.host.noting_change(match call {
            Some(call) => self.give_before(command, call),
            None => self.give(command),
        })
    }

    /// Leaves the folder for [`Host::clear_stage`].
    pub fn keep(mut self) -> Attendance {
        self.dir.is_kept = true;
        self.attendance
    }
}

impl Deref for Stage {
    type Target = dyn Attend;

    fn deref(&self) -> &Self::Target {
        &*self.attendance
    }
}
