//! One staged command: starting it, waiting for its status, and finding its output.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::RunOutput;
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::{Error, Result};
use crate::base::text::{Text, digits};
use crate::command::{escape, unique};
use crate::drive::grid::{Depth, SHALLOW};
use crate::drive::prompt::{Patience, Prompt};
use crate::host::{Fifo, Scratch};
use crate::objects::pane::Pane;
use crate::objects::pane::capture::{tidy, trim_lines};

/// How often tmux is asked whether the pane still lives. The status itself comes through a file.
const CHECK_UP: Duration = Duration::from_millis(500);
/// How long the last marker may take to come through the terminal.
const LAST_MARKER: Duration = Duration::from_secs(5);
/// The least time that an interrupted shell is given to come back and tell its status.
const RECOVERY: Duration = Duration::from_secs(2);

pub(super) struct Job<'a> {
    pane: &'a Pane,
    deadline: Deadline,
    marker: String,
    /// The folder, quoted for the shell.
    at: String,
    /// It is dropped before `held`, because a shell that opened the FIFO after that would hang.
    dir: Scratch,
    held: Fifo,
    /// The size of the history before the command.
    history: u32,
}

/// How far the script has got, as its file `status` tells.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    NotStarted,
    Running,
    Ended(i32),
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
    /// The marker has been lost, so the text may lack its start.
    truncated: bool,
}

impl<'a> Job<'a> {
    /// Stages `command`, and has the shell at `prompt` start on it.
    pub fn start(
        pane: &'a Pane,
        prompt: &Prompt,
        command: &OsStr,
        deadline: Deadline,
    ) -> Result<Self> {
        let dir = pane.daemon.host().scratch()?;
        let at = escape::shell(dir.path())?;
        let marker = unique();
        let mut command = command.as_bytes().replace("\r\n", "\n");
        command.push(b'\n');
        let staging = |error| Error::unsent("stage the command", error);
        dir.write("command", command).map_err(staging)?;
        dir.write("run", prompt.dialect.script(&at, &marker))
            .map_err(staging)?;
        let held = dir.fifo("held")?;

        let job = Self {
            pane,
            deadline,
            marker,
            at,
            dir,
            held,
            history: prompt.history,
        };
        pane.send_line(prompt.dialect.start(&job.at))?;
        Ok(job)
    }

    pub fn wait(&self) -> Result<RunOutput> {
        match self.ending()? {
            Ending::Status(status) => self.finished(status),
            Ending::Abandoned => self.abandoned(),
        }
    }

    fn progress(&self) -> Progress {
        let Ok(text) = self.dir.read("status") else {
            return Progress::NotStarted;
        };
        text.strip_suffix(b"\n")
            .and_then(digits)
            .map_or(Progress::Running, Progress::Ended)
    }

    fn ending(&self) -> Result<Ending> {
        let mut pace = Pace::new(self.deadline);
        let mut checked = Instant::now();
        let mut so_far = Text::default();
        loop {
            // The status is read again after the FIFO, because the shell records it and then lets
            // go.
            let released = self.progress() != Progress::NotStarted && self.held.is_released();
            match self.progress() {
                Progress::Ended(status) => return Ok(Ending::Status(status)),
                _ if released => return Ok(Ending::Abandoned),
                _ => {}
            }
            if checked.elapsed() > CHECK_UP {
                so_far = self.check_up(so_far)?;
                checked = Instant::now();
            }
            if !pace.pause() {
                return Err(self.timed_out()?);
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

    fn timed_out(&self) -> Result<Error> {
        let so_far = match self.progress() {
            Progress::NotStarted => self.pane.capture()?,
            _ => tidy(&self.shown()?.text).into(),
        };
        let what = format!("the command in pane {} to end", self.pane);
        Ok(Error::waited(what, self.deadline.limit, so_far))
    }

    /// The status is here, and the last marker may still be on its way through the terminal.
    fn finished(&self, status: i32) -> Result<RunOutput> {
        let end = format!("[/{}]", self.marker);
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
        let closed = |error| self.closed(error, so_far.clone());
        let prompt = self
            .pane
            .prompt(deadline, Patience::Short)
            .map_err(closed)?;
        let shown = self.shown().map_err(closed)?;
        let mut output = tidy(&shown.text);
        if !prompt.line.is_empty() {
            drop_last_line(&mut output);
        }
        let output = Text::from(output);

        self.pane
            .send_line(prompt.dialect.record_status(&self.at))
            .map_err(closed)?;
        let mut pace = Pace::new(deadline);
        loop {
            if let Progress::Ended(status) = self.progress() {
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
        let (_, rest) = text.split_once_str(&format!("[{}]", self.marker))?;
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
            && let Some(grown) = look.scroll.history.checked_sub(self.history)
        {
            look = self.pane.look(Depth::Rows(grown), self.deadline)?;
        }
        let output = self.after_marker(&look.text);
        Ok(Shown {
            text: trim_lines(output.unwrap_or(&look.text)),
            truncated: output.is_none(),
        })
    }
}

/// Drops the last of some lines that each end in a line feed.
fn drop_last_line(lines: &mut Vec<u8>) {
    lines.pop();
    lines.truncate(lines.rfind_byte(b'\n').map_or(0, |end| end + 1));
}
