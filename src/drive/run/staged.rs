//! Starting a job whose text is handed to the shell through a [`Stage`].

use std::time::{Duration, Instant};

use super::ledger::{Entry, Interest};
use super::marker::Markers;
use super::script;
use super::transcript::Transcript;
use super::turn::{Started, Turn};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::text::Text;
use crate::drive::prompt::{Dialect, Prompt, STARTING, Trust};
use crate::host::{Progress, Stage, Step};
use crate::objects::pane::Pane;

/// How often tmux is asked what has become of a shell that has not come to the script.
const CHECK_UP: Duration = Duration::from_millis(500);
/// How long the first marker may take to come through the terminal.
const FIRST_MARKER: Duration = Duration::from_secs(2);

/// Returns once the shell has started on `command`. After an error it never starts, unless a far
/// host failed during the [hand-over](Stage::hand_over).
pub(super) fn start(turn: Turn, command: &[u8]) -> Result<Started> {
    let pane = turn.pane;
    stage_and_hand_over(turn, command).map_err(|error| match error {
        // Others sweep a stage away once its pane has gone.
        Error::Io { .. } => require_alive(pane).err().unwrap_or(error),
        error => error,
    })
}

fn require_alive(pane: &Pane) -> Result<()> {
    match pane.info() {
        Ok(info) if !info.dead => Ok(()),
        Ok(_) | Err(Error::NotFound { .. }) => Err(pane.dead(Text::default())),
        Err(error) => Err(error),
    }
}

fn stage_and_hand_over(mut turn: Turn, command: &[u8]) -> Result<Started> {
    let (pane, id, deadline) = (turn.pane, turn.id, turn.deadline);
    loop {
        let prompt = turn.cleared_prompt()?;
        if prompt.dialect == Dialect::Fish {
            pane.daemon.host().require_tool("cat")?;
        }
        let stage = turn.stage(prompt.first)?;
        stage.fill(&script::text(prompt.dialect, stage.path(), Markers { id })?)?;
        let line = script::starting_line(prompt.dialect, stage.path())?;
        let Some(entry) = turn.start_at(&prompt, line.as_bytes())? else {
            continue;
        };
        let text = prompt.dialect.handed(command);
        let handover = Handover {
            pane,
            stage: turn.stage(prompt.first)?,
            prompt,
            deadline: deadline.at_most(STARTING),
        };
        let progress = handover.make(&entry, &text)?;
        let started = turn.started(&entry);
        started.job.memory.note(progress);
        return Ok(started);
    }
}

/// A stage whose starting line has been typed at `prompt`.
struct Handover<'a> {
    pane: &'a Pane,
    stage: &'a Stage,
    prompt: Prompt,
    deadline: Deadline<'a>,
}

impl Handover<'_> {
    /// Returns how far the shell had got when it was handed `text`, or a moment after.
    fn make(&self, entry: &Entry, text: &[u8]) -> Result<Progress> {
        let is_shared = entry.interest != Interest::Caller;
        // To a far host, asking first would cost a round trip.
        let mut must_wait = is_shared || !self.pane.daemon.host().is_far();
        let progress = loop {
            if must_wait && self.wait_out(Step::Unstarted)? != Step::Ready {
                return Err(self.called_off());
            }
            if is_shared {
                self.wait_for_first_marker(entry.id)?;
            }
            match self.stage.hand_over(text)? {
                Some(progress) => break progress,
                None if must_wait => return Err(self.called_off()),
                None => must_wait = true,
            }
        };
        if progress.step != Step::Ready {
            return Ok(progress);
        }
        match self.wait_out(Step::Ready) {
            Ok(Step::Unstarted) => Err(self.called_off()),
            Ok(Step::Ready) if self.stage.take_back() => Err(self.called_off()),
            Err(error) if self.stage.take_back() => Err(error),
            _ => Ok(progress),
        }
    }

    fn called_off(&self) -> Error {
        // A shell also lets go of the stage when it dies with its pane or its daemon.
        if !self.deadline.passed()
            && let Err(cause) = require_alive(self.pane)
        {
            return cause;
        }
        let reason = "its shell did not start the command in time, so it was called off";
        self.deadline.unless_cancelled(self.pane.busy(reason))
    }

    /// Waits for the shell to get past `step`, and returns where it is then or at the deadline.
    fn wait_out(&self, step: Step) -> Result<Step> {
        let mut pace = Pace::new(self.deadline);
        let mut checked = Instant::now();
        loop {
            let mut now = Ok(step);
            if !pace.pause_with(|due| now = self.stage.step_after(step, due)) {
                return self.stage.step_after(step, self.deadline);
            }
            if now.as_ref().ok() != Some(&step) {
                return now;
            }
            if checked.elapsed() > CHECK_UP {
                match step {
                    Step::Unstarted => self.refuse_a_new_prompt()?,
                    _ => require_alive(self.pane)?,
                }
                checked = Instant::now();
            }
        }
    }

    /// A shell that is back at its prompt has read our line, and could not do what it says.
    fn refuse_a_new_prompt(&self) -> Result<()> {
        match self.pane.prompt_at_a_glance(Trust::Proof) {
            Ok(Some(prompt)) if prompt.bare && prompt.has_moved_from(&self.prompt) => {
                Err(self.pane.busy(format!(
                    "its shell could not start the command from {:?}; it may be restricted, or \
                     see other files than this process does, which `Run::assume_shell` allows",
                    self.stage.path()
                )))
            }
            Ok(_) => Ok(()),
            Err(Error::NotFound { .. }) => Err(self.pane.dead(Text::default())),
            Err(error) => Err(error),
        }
    }

    /// Until tmux has read the first marker, what the pane shows would pass for the job's output.
    fn wait_for_first_marker(&self, id: u64) -> Result<()> {
        let mut pace = Pace::new(self.deadline.at_most(FIRST_MARKER));
        while !Transcript::glance(self.pane, id)?.has_start && pace.pause() {}
        Ok(())
    }
}
