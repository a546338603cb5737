//! Running a command in a pane's own shell.
//!
//! The command is never typed. It is staged in a private folder, and one short line has the shell
//! source a script that prints a marker, sources the command, records the status and prints another
//! marker. The script holds a FIFO open meanwhile. When Ctrl-C makes the shell abandon the script,
//! the FIFO closes with no status recorded, and the status is asked for with a second line.
//!
//! Until the shell enters the command, the caller can call it off. A run that takes a while is
//! noted in its pane's [`ledger`], so that any process can tell that the shell is still inside it.

mod job;
pub(super) mod ledger;
pub(super) mod script;
mod turn;

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::drive::prompt::Patience;
use crate::objects::pane::Pane;
use job::Job;
use turn::Turn;

/// A command for [`Pane::run`]. A string converts into one.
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
}

/// How a command ended, and what it printed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunOutput {
    /// The exit status as the shell gives it. For a signal that is 128 plus the signal's number,
    /// or 256 plus it in ksh93.
    pub status: i32,
    /// What it wrote to stdout and stderr, together.
    pub output: Text,
    /// Whether some of the output may be missing: the history was too short or was cleared, or the
    /// shell sends stdout and stderr to the terminal by different ways.
    pub truncated: bool,
}

impl RunOutput {
    /// Whether the status is 0.
    #[must_use]
    pub fn success(&self) -> bool {
        self.status == 0
    }
}

impl Run {
    /// Takes a command in the language of the pane's shell. It may have several lines.
    #[must_use]
    pub fn new(command: impl AsRef<OsStr>) -> Self {
        Self {
            command: command.as_ref().into(),
            timeout: None,
        }
    }

    /// Sets how long to wait for the command. The default is the server's timeout.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self {
            timeout: Some(timeout),
            ..self
        }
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
            .finish_non_exhaustive()
    }
}

impl Pane {
    /// Runs a command in the pane's own shell, so that `cd` and `export` last, and waits for it.
    ///
    /// The output is what the terminal showed of that command alone, with wrapped rows joined and
    /// spaces at the ends of lines dropped. A syntax error or Ctrl-C gives a status. The shell must
    /// be able to read this process's temporary folder, and anything half typed at it is cancelled
    /// with Ctrl-C.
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
    /// has started, and holds the output so far; the command goes on until you press
    /// [`Key::Ctrl('c')`](crate::Key::Ctrl).
    pub fn run(&self, command: impl Into<Run>) -> Result<RunOutput> {
        let Run { command, timeout } = command.into();
        if command.as_bytes().contains(&0) {
            return Err(Error::invalid("command", "it holds a NUL byte"));
        }
        // A protected pane is refused at once, and not only when there is a prompt to type at.
        drop(self.harmful()?);
        let deadline = Deadline::after(timeout.unwrap_or(self.daemon.tmux().timeout));
        let _turn = Turn::take(self, deadline)?;
        let prompt = self.prompt(deadline, Patience::Short)?;
        if let Some(user) = prompt.stranger {
            return Err(self.busy(format!(
                "its shell belongs to another user (uid {user}), who cannot read the command's \
                 private folder; `send_line` can type at it"
            )));
        }
        let prompt = self.clear_prompt(prompt, deadline)?;
        Job::start(self, prompt, &command, deadline)?.wait()
    }
}
