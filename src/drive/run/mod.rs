//! Running a command in a pane's own shell.
//!
//! A command that has started is a [`Job`]. The shell prints a [`marker`] before and after it, and
//! its output is what the pane shows between the two. Nothing about a job lives only in this
//! process: its pane lists it in a [`ledger`], which [`store`] reads and changes.
//!
//! The command takes one of two [routes](Route). A *staged* one is handed to the shell through a
//! private folder, its *stage*, where the shell also logs the status. A *typed* one is all typed.
//!
//! [`Pane::run`] goes through three loops. Each observes, has a pure `next` decide, and acts.
//!
//! 1. [`start`] takes a [`look`] at the shell and the ledger, and does what [`turn`] decides. It
//!    waits for its turn and for a prompt, is [`clearing`] that if need be, and then types a line
//!    and lists the job.
//! 2. [`handover`] watches the stage, and hands a staged command to the shell or calls it off.
//! 3. [`follow`] reads the stage and a [`transcript`] of the pane, and does what [`status`]
//!    decides. It puts the status in the ledger, and returns that with the output.
//!
//! [`Pane::start`] returns after the second, and [`Job::wait`] is the third alone. What the shell
//! is told is in [`script`], [`typed`] and [`command`]. If an [`interrupt`] has left a job with no
//! status, [`cut_short`] reads the screen for what became of it. The output of a [`logged`] job is
//! what a [`cutter`] finds between its markers in the pane's log. The third loop can also stop at a
//! [`question`].
//!
//! Where each invocation is a process, a short `run` takes three: one look, the typing together
//! with the first glance, and the [`closing`]. On a remote machine each is one round trip.

mod clearing;
mod closing;
mod collected;
mod command;
mod cut_short;
mod cutter;
mod follow;
mod handover;
mod interrupt;
mod job;
mod ledger;
mod logged;
mod look;
mod marker;
mod question;
mod script;
mod start;
mod status;
mod store;
mod transcript;
mod turn;
mod typed;

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use bstr::ByteSlice;

use crate::base::error::{Error, Result};
use crate::command::Operate;
use crate::objects::pane::Pane;
pub(crate) use cutter::Cutter;
pub use job::Job;
use ledger::{Change, Interest, Route};
pub(crate) use logged::EndInLog;
pub use question::Outcome;
use start::Started;
pub use transcript::RunOutput;

/// A command for [`Pane::run`] or [`Pane::start`]. A string converts into one.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let pane = server.new_session("work")?.pane;
/// use std::time::Duration;
///
/// use tmuxkit::Run;
///
/// let build = Run::new("echo building").timeout(Duration::from_secs(600));
/// assert!(pane.run(build)?.success());
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Run {
    command: OsString,
    timeout: Option<Duration>,
    route: Route,
    is_logged: bool,
}

impl Run {
    /// Takes a command in the language of the pane's shell. It may have several lines.
    #[must_use]
    pub fn new(command: impl AsRef<OsStr>) -> Self {
        Self {
            command: command.as_ref().into(),
            timeout: None,
            route: Route::Staged,
            is_logged: false,
        }
    }

    /// Sets how long `run` waits for the command to end, and `start` for it to start. The default
    /// is the server's timeout.
    #[must_use]
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// Vouches that a POSIX shell is at its prompt where that cannot be seen: behind `ssh`, `su`, a
    /// container's client or a wrapper with a terminal of its own.
    ///
    /// The command is typed, so the shell needs no file of ours, and its text shows in the pane. A
    /// harmless line goes first. If no shell answers that within 2 s, the command is not typed and
    /// the error is [`PaneBusy`](Error::PaneBusy). Over 1 MiB is [`TooLarge`](Error::TooLarge).
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// use tmuxkit::Run;
    ///
    /// let ran = pane.run(Run::new("echo \"it's here\"\n(exit 3)").assume_shell())?;
    /// assert_eq!((ran.status, ran.output.to_str()), (3, Some("it's here\n")));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn assume_shell(mut self) -> Self {
        self.route = Route::Typed;
        self
    }

    /// Takes the output from the pane's [`log`](Pane::log), and not from its screen. It can then
    /// have any length, and keeps its tabs and the spaces at the ends of its lines.
    /// [`Job::watch`] gives it while it is being printed.
    ///
    /// Escape sequences are left out, and text after a carriage return replaces its line. The log
    /// is started if the pane has none, and stays. What it drops while nobody is waiting for the
    /// job is lost, and the output is then [`truncated`](RunOutput::truncated).
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// use tmuxkit::Run;
    ///
    /// let ran = pane.run(Run::new(r"printf 'a\tb \n'; seq 10000").logged())?;
    /// assert!(ran.output.starts_with("a\tb \n1\n") && !ran.truncated);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn logged(mut self) -> Self {
        self.is_logged = true;
        self
    }
}

impl<S: AsRef<OsStr>> From<S> for Run {
    fn from(command: S) -> Self {
        Self::new(command)
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run")
            .field("timeout", &self.timeout)
            .field("assume_shell", &(self.route == Route::Typed))
            .field("logged", &self.is_logged)
            .finish_non_exhaustive()
    }
}

impl Pane {
    /// Runs a command in the pane's own shell, so that `cd` and `export` last, and waits for it.
    ///
    /// The output is what the terminal showed of that command alone, with wrapped rows joined and
    /// spaces at the ends of lines dropped. A syntax error or Ctrl-C gives a status. The shell must
    /// be able to read this process's temporary folder, and anything that has been typed or pasted
    /// at it and not entered is dropped.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.run("cd /usr")?;
    /// let ran = pane.run("pwd; test -e no-such-file")?;
    /// assert_eq!(ran.output, "/usr\n");
    /// assert_eq!(ran.status, 1);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text). [`PaneBusy`](Error::PaneBusy) means that the command has
    /// not started and never will: no shell was seen at its prompt, the shell is another user's, or
    /// it did not start the command in time. [`WaitTimedOut`](Error::WaitTimedOut) means that it
    /// has started, and holds the output so far; the command goes on, and [`job`](Self::job)
    /// returns it. [`PaneDead`](Error::PaneDead) may come after the command has run, as it does
    /// for one that ends in `exit`. [`Io`](Error::Io) names a program that tmux's machine lacks.
    pub fn run(&self, command: impl Into<Run>) -> Result<RunOutput> {
        let run = command.into();
        self.operate_waiting(self.timeout_of(&run), |pane, _| {
            let started = pane.launch(run, Interest::Caller);
            let ran = started.and_then(|(job, turn)| job.follow(turn, Change::Finish));
            // Only a pane that goes leaves a stage behind, so other runs need not pay for this.
            if let Err(error) = &ran
                && (error.is_gone() || matches!(error, Error::PaneDead { .. }))
            {
                pane.daemon.host().sweep_stages();
            }
            ran
        })
    }

    /// Starts a command as [`run`](Self::run) does, and returns once the shell has begun on it.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let build = pane.start("echo built")?;
    /// assert_eq!(build.wait(patience)?.output, "built\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn start(&self, command: impl Into<Run>) -> Result<Job> {
        let run = command.into();
        self.operate_waiting(self.timeout_of(&run), |pane, _| {
            pane.daemon.host().sweep_stages();
            Ok(pane.launch(run, Interest::Anyone)?.0)
        })
    }

    fn timeout_of(&self, run: &Run) -> Duration {
        run.timeout.unwrap_or(self.limits().timeout)
    }

    fn launch(&self, run: Run, interest: Interest) -> Result<Started> {
        if run.command.as_bytes().contains(&0) {
            return Err(Error::invalid("command", "it holds a NUL byte"));
        }
        // A protected pane is refused at once, and not only when there is a prompt to type at.
        drop(self.harmful()?);
        let command = run.command.as_bytes().replace("\r\n", "\n");
        if run.route == Route::Typed && command.len() > typed::LONGEST {
            return Err(Error::too_large("a command to be typed", typed::LONGEST));
        }
        let log = run.is_logged.then(|| self.start_log()).transpose()?;
        start::start(
            self,
            run.route,
            interest,
            &command,
            log.map(|(store, _)| store),
        )
    }
}

#[cfg(test)]
#[path = "../../../tests/inside/jobs/mod.rs"]
mod model;
