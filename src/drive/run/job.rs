//! One staged command: starting it, waiting for its status, and finding its output.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::RunOutput;
use super::ledger::Ledger;
use super::script::Script;
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::{escape, unique};
use crate::drive::grid::{Depth, SHALLOW};
use crate::drive::prompt::{Patience, Prompt, STARTING};
use crate::host::Stage;
use crate::objects::pane::Pane;
use crate::objects::pane::capture::{tidy, trim_lines};

/// How often tmux is asked whether the pane still lives. The status itself comes through a file.
const CHECK_UP: Duration = Duration::from_millis(500);
/// How long a command runs before it is noted in the ledger. A quicker one saves two calls to tmux.
const NOTED_AFTER: Duration = Duration::from_millis(100);
/// How long the command's file is kept after the shell has come through the gate. Opening that file
/// is the very next thing that the shell does.
const OPENING: Duration = Duration::from_millis(250);
/// How long the last marker may take to come through the terminal.
const LAST_MARKER: Duration = Duration::from_secs(5);
/// The least time that an interrupted shell is given to come back and tell its status.
const RECOVERY: Duration = Duration::from_secs(2);

pub(super) struct Job<'a> {
    pane: &'a Pane,
    deadline: Deadline<'a>,
    /// The prompt at which the command was started.
    prompt: Prompt,
    script: Script,
    stage: Stage,
    /// The pane's other runs that have not ended.
    others: Ledger,
    /// Whether this run may be in the pane's ledger.
    noted: bool,
}

/// How the shell left the script.
enum Ending {
    Status(i32),
    /// It recorded no status: it was interrupted, replaced or ended.
    Abandoned,
}

/// What the pane shows after the first marker.
struct Shown {
    text: Vec<u8>,
    /// The marker has been lost, or the output does not keep in step with the markers.
    truncated: bool,
}

impl<'a> Job<'a> {
    /// Stages `command`, and returns once the shell at `prompt` has started on it. After an error
    /// it never starts.
    pub fn start(
        pane: &'a Pane,
        prompt: Prompt,
        command: &OsStr,
        deadline: Deadline<'a>,
    ) -> Result<Self> {
        let others = prompt.ledger.tidy(pane)?;
        let stage = pane.daemon.host().stage()?;
        let script = Script {
            dialect: prompt.dialect,
            at: escape::shell(stage.path())?,
            marker: unique(),
        };
        let mut command = command.as_bytes().replace("\r\n", "\n");
        command.push(b'\n');
        stage.fill(&script.text(), &command)?;

        let job = Self {
            pane,
            deadline,
            prompt,
            script,
            stage,
            others,
            noted: false,
        };
        let started = pane
            .send_line(job.script.starting_line())
            .and_then(|()| job.entering());
        match started {
            Err(error) if job.stage.call_off()? => Err(error),
            // The shell may have come through the gate at the last instant.
            _ => Ok(job),
        }
    }

    /// Waits for the shell to come through the gate.
    fn entering(&self) -> Result<()> {
        let mut pace = Pace::new(Deadline::after(self.deadline.remaining().min(STARTING)));
        let mut checked = Instant::now();
        while !self.stage.is_entered() {
            if checked.elapsed() > CHECK_UP {
                self.refuse_a_new_prompt()?;
                checked = Instant::now();
            }
            if !pace.pause() {
                let reason = "its shell did not start the command in time, so it was called off";
                return Err(self.pane.busy(reason));
            }
        }
        Ok(())
    }

    /// A shell that is back at its prompt has read our line, and could not do what it says.
    fn refuse_a_new_prompt(&self) -> Result<()> {
        let glance = Deadline::after(Duration::ZERO);
        match self.pane.prompt(glance, Patience::Full) {
            Ok(prompt) if prompt.bare && prompt.has_moved_from(&self.prompt) => {
                Err(self.pane.busy(format!(
                    "its shell could not start the command from {:?}; it may be restricted, or \
                     see other files than this process does",
                    self.stage.path()
                )))
            }
            Ok(_) | Err(Error::WaitTimedOut { .. } | Error::PaneBusy { .. }) => Ok(()),
            Err(error) => Err(self.closed(error, Text::default())),
        }
    }

    pub fn wait(mut self) -> Result<RunOutput> {
        let entered = Instant::now();
        let outcome = self.ending().and_then(|ending| match ending {
            Ending::Status(status) => self.finished(status),
            Ending::Abandoned => self.abandoned(),
        });
        let goes_on = match &outcome {
            Ok(_) | Err(Error::PaneDead { .. }) => false,
            Err(_) => {
                let opening = Deadline::after(OPENING.saturating_sub(entered.elapsed()));
                !Pace::new(opening).until(|| !self.stage.is_in_use())
            }
        };
        if goes_on && self.note() {
            self.stage.leave();
        } else if self.noted {
            // If this fails, the next run in the pane finds the folder gone and drops the entry.
            let _ = self.others.store(self.pane);
        }
        outcome
    }

    /// Puts this run in the pane's ledger, and says whether it is there. The command is running, so
    /// a failure here is no reason to stop waiting for it.
    fn note(&mut self) -> bool {
        if !self.noted {
            let ledger = self.others.with(self.prompt.pid, self.stage.path());
            self.noted = ledger.store(self.pane).is_ok();
        }
        self.noted
    }

    fn ending(&mut self) -> Result<Ending> {
        let mut pace = Pace::new(self.deadline);
        let mut checked = Instant::now();
        let mut note_due = Some(Deadline::after(NOTED_AFTER));
        let mut so_far = Text::default();
        loop {
            // The status is read after the FIFO, because the shell records it and then lets go.
            let released = self.stage.is_released();
            match self.stage.status() {
                Some(status) => return Ok(Ending::Status(status)),
                None if released => return Ok(Ending::Abandoned),
                None => {}
            }
            if note_due.take_if(|due| due.passed()).is_some() {
                self.note();
            }
            if checked.elapsed() > CHECK_UP {
                so_far = self.check_up(so_far)?;
                checked = Instant::now();
            }
            if !pace.pause() {
                return Err(self.timed_out(tidy(&self.shown()?.text).into()));
            }
        }
    }

    /// Refuses a pane that has died, and brings the output `so_far` up to date.
    fn check_up(&self, so_far: Text) -> Result<Text> {
        let look = self
            .pane
            .look(SHALLOW, self.deadline)
            .map_err(|error| self.closed(error, so_far))?;
        let so_far = tidy(self.after_marker(&look.text).unwrap_or(&look.text)).into();
        if look.scroll.dead {
            Err(self.pane.dead(so_far))
        } else {
            Ok(so_far)
        }
    }

    fn timed_out(&self, so_far: Text) -> Error {
        let what = format!("the command in pane {} to end", self.pane);
        Error::waited(what, self.deadline.limit, so_far)
    }

    /// The status is here, and the last marker may still be on its way through the terminal.
    fn finished(&self, status: i32) -> Result<RunOutput> {
        let end = format!("[/{}]", self.script.marker);
        let mut pace = Pace::new(Deadline::after(LAST_MARKER));
        loop {
            let shown = self
                .shown()
                .map_err(|error| self.closed(error, Text::default()))?;
            if let Some((output, _)) = shown.text.split_once_str(&end) {
                // The marker starts with a line feed of its own.
                let output = output.strip_suffix(b"\n").unwrap_or(output).into();
                return Ok(RunOutput {
                    status,
                    output,
                    truncated: shown.truncated,
                });
            }
            if !pace.pause() {
                return Ok(RunOutput {
                    status,
                    output: tidy(&shown.text).into(),
                    truncated: true,
                });
            }
        }
    }

    /// If the shell comes back to its prompt, the output is all but the prompt's line, and the
    /// shell is asked for the status.
    fn abandoned(&self) -> Result<RunOutput> {
        let deadline = Deadline::after(self.deadline.remaining().max(RECOVERY));
        let so_far: Text = self
            .shown()
            .map(|shown| tidy(&shown.text).into())
            .unwrap_or_default();
        // The command has started, which `PaneBusy` would deny.
        let closed = |error| match error {
            Error::PaneBusy { .. } | Error::WaitTimedOut { .. } => self.timed_out(so_far.clone()),
            error => self.closed(error, so_far.clone()),
        };
        let prompt = self.pane.prompt(deadline, Patience::Full).map_err(closed)?;
        let shown = self.shown().map_err(closed)?;
        let mut output = tidy(&shown.text);
        if !prompt.line.is_empty() {
            drop_last_line(&mut output);
        }
        let output = Text::from(output);

        // Ctrl-C can change the status, so it is pressed only if text has surely been typed ahead.
        let dialect = prompt.dialect;
        if prompt.line != self.prompt.line && prompt.line.starts_with(&self.prompt.line) {
            self.pane.clear_prompt(prompt, deadline).map_err(closed)?;
        }
        self.pane
            .send_line(self.script.status_line(dialect))
            .map_err(closed)?;
        let mut pace = Pace::new(deadline);
        loop {
            if let Some(status) = self.stage.status() {
                return Ok(RunOutput {
                    status,
                    output,
                    truncated: shown.truncated,
                });
            }
            if !pace.pause() {
                let what = format!("the shell in pane {} to give a status", self.pane);
                return Err(Error::waited(what, deadline.limit, output));
            }
        }
    }

    /// A pane that closes under a command has died.
    fn closed(&self, error: Error, so_far: Text) -> Error {
        match error {
            Error::NotFound { .. } | Error::PaneDead { .. } => self.pane.dead(so_far),
            error => error,
        }
    }

    /// What follows the line of the first marker.
    fn after_marker<'t>(&self, text: &'t [u8]) -> Option<&'t [u8]> {
        let (_, rest) = text.split_once_str(&format!("[{}]", self.script.marker))?;
        let rest = rest.trim_start_with(|letter| letter == ' ');
        Some(rest.strip_prefix(b"\n").unwrap_or(rest))
    }

    fn shown(&self) -> Result<Shown> {
        let mut look = self.pane.look(SHALLOW, self.deadline)?;
        if self.after_marker(&look.text).is_none() && !SHALLOW.covers(look.scroll.history) {
            look = self.pane.look(Depth::All, self.deadline)?;
        }
        // If the marker was erased and not trimmed away, the older history is not this command's.
        if self.after_marker(&look.text).is_none()
            && !look.scroll.may_have_trimmed()
            && let Some(grown) = look.scroll.history.checked_sub(self.prompt.history)
        {
            look = self.pane.look(Depth::Rows(grown), self.deadline)?;
        }
        let output = self.after_marker(&look.text);
        Ok(Shown {
            text: trim_lines(output.unwrap_or(&look.text)),
            truncated: output.is_none() || self.stage.has_split_output(),
        })
    }
}

/// Drops the last of some lines that each end in a line feed.
fn drop_last_line(lines: &mut Vec<u8>) {
    lines.pop();
    lines.truncate(lines.rfind_byte(b'\n').map_or(0, |end| end + 1));
}
