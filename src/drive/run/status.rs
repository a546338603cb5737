//! Deciding whether a job has ended, and how. Nothing here touches a pane.

use std::time::{Duration, Instant};

use super::cut_short::LaterUse;
use super::ledger::{Ended, Live, Phase, Route};
use super::look::{Found, Look};
use super::transcript::{RunOutput, Transcript};
use super::typed;
use crate::drive::prompt::{Fingerprint, Prompt, Trust};
use crate::host::{Progress, Step};

/// How long the last marker may take to come through the terminal.
const LAST_MARKER: Duration = Duration::from_secs(5);
/// How long a shell that has been asked for its status may take to tell it.
const ANSWER: Duration = Duration::from_secs(2);
/// A job counts as watched if no more time than this passes between two looks at it.
const WATCHED: Duration = Duration::from_millis(1500);
/// The status of a command that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// What one look at a job finds, in the order in which it is read. Whoever removes a stage has put
/// the status in the ledger by then.
pub(super) struct Observation {
    /// The shell's prompt, if [`Action::FindPrompt`] has just found one.
    pub prompt: Found,
    /// What the stage says. A typed job's counts as gone.
    pub progress: Progress,
    pub transcript: Transcript,
    /// Whether a typed job's lines end in a prompt, and the process that it was typed at has ended.
    pub has_left_wrapper: bool,
}

#[derive(Debug, PartialEq)]
pub(super) enum Action {
    /// It may go on for any time.
    Wait,
    /// It has ended, and a look after a short pause should tell how.
    Pause,
    /// It seems to have been cut short. Look again if the shell is at its prompt.
    FindPrompt(Trust),
    /// Ask the shell at that prompt for `$?`, and note how many lines the job printed.
    Ask {
        lines: usize,
        saw_ctrl_c: bool,
    },
    Finish(Ended, RunOutput),
    /// Its status cannot be had. The words follow its name in the error.
    Lose(&'static str),
    /// The pane's program ended before the job did.
    Died,
}

/// What the follower of a job remembers from look to look.
#[derive(Default)]
pub(super) struct StatusWait {
    /// When the job was last seen not to have ended.
    pub unfinished: Option<Instant>,
    /// The lines that stood above the first marker. Only the caller that staged the job knows them.
    pub above: Vec<Fingerprint>,
    /// Whether it has found text at a prompt that looked bare.
    pub has_found_text: bool,
    /// When this follower asked the shell, and the output then. Without the first marker, no later
    /// look can tell that from what follows it.
    asked: Option<(Instant, RunOutput)>,
}

const LOST: Action = Action::Lose(", whose status was lost before anybody asked for it,");

impl StatusWait {
    pub fn next(&mut self, observed: &Observation, now: Instant) -> Action {
        let (progress, seen) = (observed.progress, &observed.transcript);
        let live = match seen.phase() {
            Some(Phase::Live(live)) => live,
            Some(&Phase::Ended(ended)) => return self.finish(ended, seen),
            Some(Phase::Queued(..)) | None => return Action::Lose(""),
        };
        let lives = seen.first == Some(live.first);
        let status = match (progress.step, seen.status()) {
            (step, _) if step.is_in_use() && lives => return Action::Wait,
            (Step::Ended(status), _) | (_, Some(status)) => status,
            _ if !lives => return Action::Died,
            (Step::Unstarted, _) => return LOST,
            _ => return self.without_a_status(live, observed, now),
        };
        let ended = match seen.has_end() || live.asked.is_some() {
            true if live.asked.is_some() => live.ended(status, live.asked, progress.split),
            true => {
                let output = || Fingerprint::of_letters(seen.so_far().as_bytes());
                Ended {
                    output: seen.has_start.then(output),
                    ..live.ended(
                        status,
                        None,
                        progress.split || seen.has_strayed(&self.above),
                    )
                }
            }
            false if lives && progress.age < LAST_MARKER => return Action::Pause,
            // Ctrl-C can come just before the marker. What follows from now on is not the job's.
            false => {
                let count = match (seen.later_use(&[live.prompt], false), seen.ctrl_c()) {
                    (LaterUse::AfterCtrlC(count), _) => count,
                    (_, Some(line)) => line + 1,
                    (_, None) => seen.lines().count(),
                };
                live.ended(status, Some(count), true)
            }
        };
        self.finish(ended, seen)
    }

    fn finish(&self, ended: Ended, seen: &Transcript) -> Action {
        let status = ended.status;
        let ran = match self.asked.clone() {
            Some((_, ran)) if !seen.has_start => RunOutput { status, ..ran },
            _ => seen.output(ended),
        };
        Action::Finish(ended, ran)
    }

    /// The job may have been cut short. Where no stage tells of it, it may also be running.
    fn without_a_status(&mut self, live: &Live, observed: &Observation, now: Instant) -> Action {
        let (seen, split) = (&observed.transcript, observed.progress.split);
        let has_just_asked = self.asked.as_ref().is_some_and(|it| now - it.0 < ANSWER);
        if has_just_asked && live.asked.is_some() {
            return Action::Pause;
        }
        // If so, nobody can have used its shell since it ended.
        let watched = self.unfinished.is_some_and(|seen| now - seen < WATCHED);
        self.unfinished = watched.then_some(now);

        let is_typed = live.route == Route::Typed;
        let is_removed = !is_typed && observed.progress.step == Step::Gone;
        let lost = match is_removed {
            true => Action::Lose(", whose temporary folder was removed while it ran,"),
            false => LOST,
        };
        let output = |count| RunOutput {
            status: INTERRUPTED,
            output: seen.first_lines(count),
            truncated: !seen.has_start || split,
        };
        let interrupted = |count| match is_typed && typed::is_pending(seen) {
            // Ctrl-C may have come before its line, which is then still on its way.
            true => LOST,
            false => Action::Finish(live.ended(INTERRUPTED, Some(count), split), output(count)),
        };

        let Some((prompt, look)) = &observed.prompt else {
            return match seen.later_use(&[live.prompt], watched) {
                _ if is_typed && !seems_back(live, observed) => Action::Wait,
                _ if is_typed || live.asked.is_some() => Action::FindPrompt(live.route.trust()),
                LaterUse::None => Action::FindPrompt(Trust::Proof),
                LaterUse::AfterCtrlC(count) => interrupted(count),
                LaterUse::Unknown => lost,
            };
        };
        let prompt_lines = usize::from(!prompt.line.is_empty());
        let lines = seen.lines().count().saturating_sub(prompt_lines);
        let saw_ctrl_c = seen.ctrl_c().is_some();
        match seen.later_use(&[live.prompt, Fingerprint::of(&prompt.line)], watched) {
            _ if seen.ledger != look.ledger => Action::Pause,
            // Behind a wrapper, the question may still be on its way.
            _ if live.asked.is_some() && is_typed && watched => Action::Wait,
            _ if live.asked.is_some() => lost,
            // A test of the buffer has shown text. It would erase more, and could leave a bare row.
            _ if self.has_found_text => lost,
            LaterUse::AfterCtrlC(count) => interrupted(count),
            LaterUse::None
                if !is_removed && is_untouched(prompt, look, live, watched, saw_ctrl_c) =>
            {
                self.asked = Some((now, output(lines)));
                // If the first marker is still to come, this count is of other lines than the
                // job's.
                let lines = if seen.has_start { lines } else { usize::MAX };
                Action::Ask { lines, saw_ctrl_c }
            }
            LaterUse::None if saw_ctrl_c => interrupted(lines),
            LaterUse::None | LaterUse::Unknown => lost,
        }
    }
}

/// Whether the shell of a typed job seems to have come back to its prompt. Some other prompt is not
/// enough, because the job may itself be a shell.
fn seems_back(live: &Live, observed: &Observation) -> bool {
    let seen = &observed.transcript;
    let is_at_its_prompt = live.prompt.starts(seen.last_line()) || observed.has_left_wrapper;
    match seen.ctrl_c() {
        Some(_) => is_at_its_prompt || seen.ends_in_a_prompt(),
        None => is_at_its_prompt && !typed::is_pending(seen),
    }
}

/// Whether nothing has been typed at `prompt`. Ctrl-C would drop that, but change the status too.
fn is_untouched(
    prompt: &Prompt,
    look: &Look,
    live: &Live,
    watched: bool,
    saw_ctrl_c: bool,
) -> bool {
    let (line, view) = (prompt.line.trim_end().as_bytes(), &look.facts.view);
    if view.has_text_after_cursor() || view.has_text_below_cursor() {
        return false;
    }
    // An empty row may be the last of a paste, unless the job's own prompt was empty too.
    if line.is_empty() {
        return live.prompt == Fingerprint::of("") && !saw_ctrl_c;
    }
    // A prompt that shows the status or the time differs from the one at which the job started.
    let is_whole = live.prompt.is(line) || (watched && !live.prompt.starts(line));
    prompt.bare || is_whole
}

#[cfg(test)]
#[path = "../../../tests/inside/status.rs"]
mod tests;
