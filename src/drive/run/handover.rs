//! Handing a staged job's command to the shell, once the line that sources its script is typed.

use std::time::Duration;

use super::closing::Closing;
use super::job::Job;
use super::look::prompt_within;
use super::transcript::Transcript;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::text::Text;
use crate::command::Operate;
use crate::drive::prompt::{Prompt, PromptWait, STARTING, Trust};
use crate::host::{Progress, Runner, Stage, Step};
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

/// Hands `command` to the shell at whose `prompt` the line of `job` was typed. `seen` is a glance
/// since then. After an error the command never starts, unless a remote host failed
/// [midway](Stage::hand_over).
pub(super) fn hand_over(
    job: &Job,
    stage: &Stage,
    prompt: &Prompt,
    command: &[u8],
    mut seen: Option<Transcript>,
) -> Result<()> {
    let pane = &job.pane;
    let (deadline, text) = (pane.deadline(STARTING), prompt.dialect.handed(command));
    let called_off = || {
        let reason = "its shell did not start the command in time, so it was called off";
        deadline.unless_cancelled(pane.busy(reason))
    };
    let (mut pace, mut check_up) = (Pace::new(deadline), deadline.at_most(CHECK_UP));
    let mut handed = None::<Progress>;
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
                handed = give(job, stage, &text, seen.take())?;
                step = Ok(handed.map_or(Step::Unstarted, |progress| progress.step));
            }
            Action::TakeBack if stage.take_back() => break,
            Action::CallOff => break,
            Action::TakeBack | Action::Begun => return Ok(()),
        }
    }
    Err(unless_gone(pane, step.err().unwrap_or_else(called_off)))
}

/// Gives `text` to a shell that is ready, and has `job` remember what it needs of that moment.
fn give(
    job: &Job,
    stage: &Stage,
    text: &[u8],
    seen: Option<Transcript>,
) -> Result<Option<Progress>> {
    // Until tmux has read the first marker, the screen would pass for the job's output.
    let (id, has_start) = (job.entry.id, |seen: &Transcript| seen.has_start);
    let wait = || Transcript::until(&job.pane, id, FIRST_MARKER, has_start);
    let seen = seen.filter(has_start).map_or_else(wait, Ok)?;
    job.memory().status.above = seen.above();
    if job.tmux().uses_clients() {
        job.memory().closing = Closing::of(seen.ledger, id);
    }
    let mut close = |runner: &dyn Runner| job.try_to_close(false, Some(runner));
    let may_close = job.memory().closing.is_worth_a_try();
    let handed = stage.hand_over(text, may_close.then_some(&mut close))?;
    Ok(handed.inspect(|&progress| job.note(progress)))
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
