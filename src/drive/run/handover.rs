//! Handing a staged job's command to the shell, once the line that sources its script is typed.

use std::time::Duration;

use super::ledger::{Entry, Interest};
use super::look::prompt_within;
use super::transcript::Transcript;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::text::Text;
use crate::drive::prompt::{Prompt, PromptWait, Trust};
use crate::host::{Progress, Stage, Step};
use crate::objects::pane::Pane;

/// How often tmux is asked what has become of a shell whose stage shows no news.
pub(super) const CHECK_UP: Duration = Duration::from_millis(500);
/// How long the first marker may take to come through the terminal.
const FIRST_MARKER: Duration = Duration::from_secs(2);

#[derive(Debug, PartialEq)]
pub(super) enum Action {
    /// Wait for the shell to get past this step.
    Wait(Step),
    HandOver,
    /// Call the command off, unless the shell has taken it.
    TakeBack,
    /// The command has not begun, and never will.
    CallOff,
    Begun,
}

/// `step` is how far the shell has got, or `None` if the wait for it has failed.
pub(super) fn next(is_handed: bool, step: Option<Step>) -> Action {
    match (is_handed, step) {
        (false, Some(Step::Unstarted)) => Action::Wait(Step::Unstarted),
        (false, Some(Step::Ready)) => Action::HandOver,
        (false, _) | (true, Some(Step::Unstarted)) => Action::CallOff,
        (true, Some(Step::Ready)) => Action::Wait(Step::Ready),
        (true, None) => Action::TakeBack,
        (true, Some(_)) => Action::Begun,
    }
}

/// A stage whose starting line has been typed at `prompt`.
pub(super) struct Handover<'a> {
    pub pane: &'a Pane,
    pub stage: &'a Stage,
    pub prompt: &'a Prompt,
    pub deadline: Deadline<'a>,
}

impl Handover<'_> {
    /// Returns how far the shell had got when it was handed `text`, or a moment after. After an
    /// error the command never starts, unless a remote host failed [midway](Stage::hand_over).
    pub fn make(&self, entry: &Entry, text: &[u8]) -> Result<Progress> {
        let is_shared = entry.interest != Interest::Caller;
        let mut handed: Option<Progress> = None;
        // A shell that is not ready is handed nothing, and asking first could cost a round trip.
        let mut step = Ok(if is_shared {
            Step::Unstarted
        } else {
            Step::Ready
        });
        loop {
            match next(handed.is_some(), step.as_ref().ok().copied()) {
                Action::Wait(past) => step = self.wait_past(past),
                Action::HandOver => {
                    if is_shared {
                        self.wait_for_first_marker(entry.id)?;
                    }
                    handed = self.stage.hand_over(text)?;
                    step = Ok(handed.map_or(Step::Unstarted, |progress| progress.step));
                }
                Action::TakeBack if self.stage.take_back() => break,
                Action::CallOff => break,
                Action::TakeBack | Action::Begun => return Ok(handed.unwrap_or_default()),
            }
        }
        let error = step.err().unwrap_or_else(|| self.called_off());
        Err(unless_gone(self.pane, self.deadline, error))
    }

    fn called_off(&self) -> Error {
        let reason = "its shell did not start the command in time, so it was called off";
        self.deadline.unless_cancelled(self.pane.busy(reason))
    }

    fn wait_past(&self, step: Step) -> Result<Step> {
        let mut pace = Pace::new(self.deadline);
        let mut check_up = self.deadline.at_most(CHECK_UP);
        let mut now = Ok(step);
        while pace.pause_with(|due| now = self.stage.step_after(step, due)) {
            if now.as_ref().ok() != Some(&step) {
                return now;
            }
            if check_up.passed() && !self.deadline.passed() {
                self.refuse_a_new_prompt(step)?;
                check_up = self.deadline.at_most(CHECK_UP);
            }
        }
        Err(self.called_off())
    }

    /// A shell that is back at its prompt has read our line, and could not do what it says.
    fn refuse_a_new_prompt(&self, step: Step) -> Result<()> {
        let mut wait = PromptWait::default();
        let found = prompt_within(self.pane, &mut wait, Trust::Proof, Duration::ZERO)?;
        let is_new = |(it, _): (Prompt, _)| it.bare && it.place != self.prompt.place;
        if step == Step::Unstarted && found.is_some_and(is_new) {
            return Err(self.pane.busy(format!(
                "its shell could not start the command from {:?}; it may be restricted, or see \
                 other files than this process does, which `Run::assume_shell` allows",
                self.stage.path()
            )));
        }
        Ok(())
    }

    /// Until tmux has read the first marker, what the pane shows would pass for the job's output.
    fn wait_for_first_marker(&self, id: u64) -> Result<()> {
        let mut pace = Pace::new(self.deadline.at_most(FIRST_MARKER));
        while !Transcript::glance(self.pane, id)?.has_start && pace.pause() {}
        Ok(())
    }
}

/// `error`, unless there is time to find that the pane or its daemon has gone. That makes the shell
/// let go of its stage, and others sweep the stage away.
pub(super) fn unless_gone(pane: &Pane, deadline: Deadline, error: Error) -> Error {
    match (!deadline.passed()).then(|| pane.info().map(|info| info.dead)) {
        Some(Ok(true) | Err(Error::NotFound { .. })) => pane.dead(Text::default()),
        Some(Err(cause)) if cause.is_gone() => cause,
        _ => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_called_off_only_while_it_surely_has_not_begun() {
        use Action::{Begun, CallOff, HandOver, TakeBack, Wait};
        for (step, before, after) in [
            (Some(Step::Unstarted), Wait(Step::Unstarted), CallOff),
            (Some(Step::Ready), HandOver, Wait(Step::Ready)),
            (Some(Step::Running), CallOff, Begun),
            (Some(Step::Abandoned), CallOff, Begun),
            (Some(Step::Ended(0)), CallOff, Begun),
            (Some(Step::Gone), CallOff, Begun),
            (None, CallOff, TakeBack),
        ] {
            assert_eq!(
                [next(false, step), next(true, step)],
                [before, after],
                "{step:?}"
            );
        }
    }
}
