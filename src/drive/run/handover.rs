//! Handing a staged job's command to the shell, once the line that sources its script is typed.

use std::time::Duration;

use super::look::prompt_within;
use super::transcript::Transcript;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::text::Text;
use crate::command::Operate;
use crate::drive::prompt::{Fingerprint, Prompt, PromptWait, STARTING, Trust};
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

/// Hands `command` to the shell at whose `prompt` the line was typed. Returns how far that had got
/// then, or a moment after, and what stood above the first marker before. After an error the command
/// never starts, unless a remote host failed [midway](Stage::hand_over).
pub(super) fn hand_over(
    pane: &Pane,
    stage: &Stage,
    prompt: &Prompt,
    id: u64,
    command: &[u8],
) -> Result<(Progress, Vec<Fingerprint>)> {
    let (deadline, text) = (pane.deadline(STARTING), prompt.dialect.handed(command));
    let called_off = || {
        let reason = "its shell did not start the command in time, so it was called off";
        deadline.unless_cancelled(pane.busy(reason))
    };
    let (mut pace, mut check_up) = (Pace::new(deadline), deadline.at_most(CHECK_UP));
    let (mut handed, mut above) = (None::<Progress>, Vec::new());
    // A shell that is not ready is handed nothing, and asking first could cost a round trip.
    let mut step = Ok(match pane.daemon.host().is_cheap_to_ask() {
        true => Step::Unstarted,
        false => Step::Ready,
    });
    loop {
        match next(handed.is_some(), step.as_ref().ok().copied()) {
            Action::Wait(past) if check_up.passed() && !deadline.passed() => {
                step = refuse_a_new_prompt(pane, stage, prompt).map(|()| past);
                check_up = deadline.at_most(CHECK_UP);
            }
            Action::Wait(past) => {
                if !pace.pause_with(|due| step = stage.step_after(past, due)) {
                    step = Err(called_off());
                }
            }
            Action::HandOver => {
                // Until tmux has read the first marker, the screen would pass for the job's output.
                above = Transcript::until(pane, id, FIRST_MARKER, |seen| seen.has_start)?.above();
                handed = stage.hand_over(&text)?;
                step = Ok(handed.map_or(Step::Unstarted, |progress| progress.step));
            }
            Action::TakeBack if stage.take_back() => break,
            Action::CallOff => break,
            Action::TakeBack | Action::Begun => return Ok((handed.unwrap_or_default(), above)),
        }
    }
    Err(unless_gone(pane, step.err().unwrap_or_else(called_off)))
}

/// A shell that is back at its prompt has read our line, and could not do what it says.
fn refuse_a_new_prompt(pane: &Pane, stage: &Stage, old: &Prompt) -> Result<()> {
    let found = prompt_within(pane, &mut PromptWait::new(Trust::Proof), Duration::ZERO)?;
    if found.is_some_and(|(prompt, _)| prompt.bare && prompt.place != old.place) {
        return Err(pane.busy(format!(
            "its shell could not start the command from {:?}; it may be restricted, or see other \
             files than this process does, which `Run::assume_shell` allows",
            stage.path()
        )));
    }
    Ok(())
}

/// `error`, unless there is time to find that the pane or its daemon has gone. That makes the shell
/// let go of its stage, and others sweep the stage away.
pub(super) fn unless_gone(pane: &Pane, error: Error) -> Error {
    let has_time = !pane.deadline(Duration::MAX).passed();
    let is_dead = || pane.info().map(|info| info.dead);
    let ask = || match is_dead() {
        // The daemon may have ended under the question, with another in its place by now.
        Err(Error::Protocol { .. }) => is_dead(),
        answer => answer,
    };
    match has_time.then(ask) {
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
