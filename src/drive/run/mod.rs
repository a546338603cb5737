//! Running a command in a pane's own shell.
//!
//! The command is never typed. It is staged in a private folder, and one short line has the shell
//! source a script that prints a marker, sources the command, records the status and prints another
//! marker. The script holds a FIFO open meanwhile. When Ctrl-C makes the shell abandon the script,
//! the FIFO closes with no status recorded, and the status is asked for with a second line.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::grid::SHALLOW;
use super::shell::Prompt;
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::{escape, unique};
use crate::host::{Fifo, Scratch};
use crate::objects::pane::Pane;
use crate::objects::pane::capture::{tidy, trim_lines};

/// A command for [`Pane::run`]. A string converts into one.
#[derive(Clone, PartialEq, Eq)]
pub struct Run {
    command: OsString,
    timeout: Option<Duration>,
}

/// How a command ended, and what it printed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunOutput {
    /// The exit status as the shell gives it: 128 and the signal's number for a signal.
    pub status: i32,
    /// Its stdout and stderr together.
    pub output: Text,
    /// Whether some of the output is missing, because the history was too short or was cleared.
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
    /// A command in the language of the pane's shell. It may have several lines.
    #[must_use]
    pub fn new(command: impl AsRef<OsStr>) -> Self {
        Self {
            command: command.as_ref().into(),
            timeout: None,
        }
    }

    /// How long to wait for it. The default is the server's timeout.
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
    /// be able to read this process's temporary folder, and anything half typed at it is cancelled with Ctrl-C.
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text), and [`PaneBusy`](Error::PaneBusy) if another program is in
    /// front. [`WaitTimedOut`](Error::WaitTimedOut) holds the output so far; the command goes on
    /// until you press [`Key::Ctrl('c')`](crate::Key::Ctrl).
    pub fn run(&self, command: impl Into<Run>) -> Result<RunOutput> {
        let Run { command, timeout } = command.into();
        if command.as_bytes().contains(&0) {
            return Err(Error::invalid("command", "it holds a NUL byte"));
        }
        drop(self.harmful()?);
        let deadline = Deadline::after(timeout.unwrap_or(self.daemon.tmux().timeout));
        let _turn = Turn::take(self, deadline)?;
        let prompt = self.bare_prompt(deadline)?;
        let job = Job::stage(self, &prompt, &command, deadline)?;
        self.send_line(prompt.dialect.start(&job.at))?;
        match job.wait()? {
            Some(status) => job.finished(status),
            None => job.abandoned(),
        }
    }
}

/// Threads that run in the same pane take turns.
struct Turn<'a>(&'a Pane);

static RUNNING: Mutex<Vec<Pane>> = Mutex::new(Vec::new());

impl<'a> Turn<'a> {
    fn take(pane: &'a Pane, deadline: Deadline) -> Result<Self> {
        let taken = Pace::new(deadline).until(|| {
            let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
            !running.contains(pane) && {
                running.push(pane.clone());
                true
            }
        });
        if taken {
            Ok(Self(pane))
        } else {
            Err(pane.busy("another `run` is using it"))
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        RUNNING
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|pane| pane != self.0);
    }
}

struct Job<'a> {
    pane: &'a Pane,
    deadline: Deadline,
    marker: String,
    /// The folder, quoted for the shell.
    at: String,
    /// Dropped before `held`: a shell that opened the FIFO after that would hang.
    dir: Scratch,
    held: Fifo,
    /// The size of the history before the command.
    history: u32,
}

impl<'a> Job<'a> {
    fn stage(pane: &'a Pane, prompt: &Prompt, command: &OsStr, deadline: Deadline) -> Result<Self> {
        let dir = pane.daemon.host().scratch()?;
        let (at, marker) = (escape::shell(dir.path())?, unique());
        let script = prompt.dialect.script(&at, &marker);
        let command = [&command.as_bytes().replace("\r\n", "\n")[..], b"\n"].concat();
        dir.write("command", command)
            .and_then(|()| dir.write("run", script))
            .map_err(|error| Error::unsent("stage the command", error))?;
        let history = prompt.history;
        Ok(Self {
            pane,
            deadline,
            marker,
            at,
            held: dir.fifo("held")?,
            dir,
            history,
        })
    }

    /// `None` before the script starts, and `Some(None)` until it has recorded a status.
    fn status(&self) -> Option<Option<i32>> {
        let text = self.dir.read("status").ok()?;
        Some(text.strip_suffix(b"\n").and_then(crate::base::text::digits))
    }

    /// The status, or `None` if the shell left the script without recording one.
    fn wait(&self) -> Result<Option<i32>> {
        let (mut pace, mut looked, mut so_far) =
            (Pace::new(self.deadline), Instant::now(), Text::default());
        loop {
            let released = self.status().is_some() && self.held.is_released();
            match self.status().flatten() {
                None if !released => {}
                status => return Ok(status),
            }
            if looked.elapsed() > Duration::from_millis(500) {
                let look = self
                    .pane
                    .look(Some(SHALLOW), self.deadline)
                    .map_err(|error| self.closed(error, so_far.clone()))?;
                (looked, so_far) = (
                    Instant::now(),
                    tidy(self.after_marker(&look.text).unwrap_or(&look.text)).into(),
                );
                if look.scroll.dead {
                    return Err(self.pane.dead(so_far));
                }
            }
            if !pace.pause() {
                let so_far = if self.status().is_some() {
                    tidy(&self.output()?.0).into()
                } else {
                    self.pane.capture()?
                };
                return Err(Error::waited(
                    format!("the command in pane {} to end", self.pane),
                    self.deadline.limit,
                    so_far,
                ));
            }
        }
    }

    fn finished(&self, status: i32) -> Result<RunOutput> {
        // The status is here, and the marker may still be on its way through the terminal.
        let end = format!("[/{}]", self.marker);
        let mut pace = Pace::new(Deadline::after(Duration::from_secs(5)));
        loop {
            let (output, truncated) = self
                .output()
                .map_err(|error| self.closed(error, Text::default()))?;
            if let Some((output, _)) = output.split_once_str(end.as_bytes()) {
                return Ok(RunOutput {
                    status,
                    output: output.strip_suffix(b"\n").unwrap_or(output).into(),
                    truncated,
                });
            } else if !pace.pause() {
                return Ok(RunOutput {
                    status,
                    output: tidy(&output).into(),
                    truncated: true,
                });
            }
        }
    }

    /// The shell was interrupted, replaced or ended. If it is back, its output is all but the prompt's line.
    fn abandoned(&self) -> Result<RunOutput> {
        let deadline = Deadline::after(self.deadline.remaining().max(Duration::from_secs(2)));
        let so_far = self
            .output()
            .map(|(output, _)| tidy(&output).into())
            .unwrap_or_default();
        let gone = |error| self.closed(error, Text::clone(&so_far));
        let prompt = self.pane.prompt(deadline, true).map_err(gone)?;
        let (output, truncated) = self.output().map_err(gone)?;
        let mut output = tidy(&output);
        if !prompt.line.is_empty() {
            output.pop();
            output.truncate(output.rfind_byte(b'\n').map_or(0, |at| at + 1));
        }

        self.pane
            .send_line(prompt.dialect.record_status(&self.at))
            .map_err(gone)?;
        Pace::new(deadline).until(|| self.status().flatten().is_some());
        match self.status().flatten() {
            Some(status) => Ok(RunOutput {
                status,
                output: output.into(),
                truncated,
            }),
            None => Err(Error::waited(
                format!("the shell in pane {} to give a status", self.pane),
                deadline.limit,
                output.into(),
            )),
        }
    }

    /// A pane that closes under a command has died.
    fn closed(&self, error: Error, so_far: Text) -> Error {
        if matches!(error, Error::NotFound { .. } | Error::PaneDead { .. }) {
            self.pane.dead(so_far)
        } else {
            error
        }
    }

    fn after_marker<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        let (_, rest) = text.split_once_str(format!("[{}]", self.marker).as_bytes())?;
        let rest = &rest[rest.iter().take_while(|byte| **byte == b' ').count()..];
        Some(rest.strip_prefix(b"\n").unwrap_or(rest))
    }

    /// Everything after the first marker, and whether that marker has been lost.
    fn output(&self) -> Result<(Vec<u8>, bool)> {
        let mut look = self.pane.look(Some(SHALLOW), self.deadline)?;
        if self.after_marker(&look.text).is_none() && look.scroll.history > SHALLOW {
            look = self.pane.look(None, self.deadline)?;
        }
        if let Some(output) = self.after_marker(&look.text) {
            return Ok((trim_lines(output), false));
        }
        // If the marker was erased and not trimmed away, the older history is not this command's.
        if let Some(grown) = look
            .scroll
            .history
            .checked_sub(self.history)
            .filter(|_| !look.scroll.may_have_trimmed())
        {
            look = self.pane.look(Some(grown), self.deadline)?;
        }
        Ok(self.after_marker(&look.text).map_or_else(
            || (trim_lines(&look.text), true),
            |output| (trim_lines(output), false),
        ))
    }
}
