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
            Some(Phase::Queued(_)) | None => return Action::Lose(""),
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
            true => live.ended(status, live.asked, progress.split),
            false if lives && progress.age < LAST_MARKER => return Action::Pause,
            // Ctrl-C can come just before the marker. What follows from now on is not the job's.
            false => match seen.later_use(&[live.prompt], false) {
                LaterUse::AfterCtrlC(count) => live.ended(status, Some(count), true),
                _ => live.ended(status, Some(seen.lines().count()), true),
            },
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
            LaterUse::AfterCtrlC(count) => interrupted(count),
            LaterUse::None if !is_removed && is_untouched(prompt, look, live, watched) => {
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
fn is_untouched(prompt: &Prompt, look: &Look, live: &Live, watched: bool) -> bool {
    let line = prompt.line.trim_end().as_bytes();
    // A prompt that shows the status or the time differs from the one at which the job started.
    let is_whole = live.prompt.is(line) || (watched && !live.prompt.starts(line));
    prompt.bare || line.is_empty() || (is_whole && !look.facts.view.has_text_after_cursor())
}

#[cfg(test)]
mod tests {
    use super::super::transcript::Standing;
    use super::*;
    use crate::base::clock::Clock;
    use crate::drive::prompt::{Next, PromptWait};

    const STAGED: &str = "1:anyone:staged:LIVE:";
    const ASKED: &str = "1:anyone:staged:LIVE:2";
    const KNOWN: &str = "1:anyone:ended:3:0::false";
    const TYPED: &str = "1:anyone:typed:LIVE:";

    /// In `screen`, `<` is the job's first marker, and `>` the last with the status 3.
    fn observe(entry: &str, step: Step, screen: &str, at_prompt: bool) -> Observation {
        let name = "tmuxkit_000000000001";
        let screen = screen.replace('<', &format!("[{name}]\n"));
        let screen = screen.replace('>', &format!("\n[/{name} 3]\n"));
        let look = Look::of(&screen, entry, &[], step);
        let standing = Standing {
            first: look.facts.view.report.pid,
            ledger: look.ledger.to_string().into(),
            ..Standing::default()
        };
        let (mut wait, start) = (PromptWait::new(Trust::Proof), Clock::default().now());
        let mut next = |seconds| wait.next(&look.facts, start + Duration::from_secs(seconds));
        let prompt = match [next(0), next(1)] {
            [_, Next::Ready(prompt) | Next::Confirm(prompt)] if at_prompt => Some((prompt, look)),
            _ => None,
        };
        Observation {
            prompt,
            progress: Progress {
                step,
                ..Progress::default()
            },
            transcript: Transcript::new(1, standing, screen.as_bytes()),
            has_left_wrapper: false,
        }
    }

    fn describe(action: Action) -> String {
        match action {
            Action::Finish(_, ran) if ran.truncated => format!("{} {}...", ran.status, ran.output),
            Action::Finish(_, ran) => format!("{} {}", ran.status, ran.output),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn each_observation_has_its_action() {
        use Step::{Abandoned, Ended, Gone, Running, Unstarted};
        for (entry, step, screen, at_prompt, expected) in [
            (STAGED, Running, "<a\n", false, "Wait"),
            (STAGED, Ended(3), "old\n<a\n>$ ", false, "3 a\n"),
            (STAGED, Ended(3), "<a\n", false, "Pause"),
            (STAGED, Ended(3), "a\n>$ ", false, "3 a\n..."),
            (STAGED, Ended(3), "[tmuxkit_2]\nolder\n>$ ", false, "3 ..."),
            (
                STAGED,
                Ended(3),
                "older\n[/tmuxkit_2 0]\na\n>$ ",
                false,
                "3 a\n...",
            ),
            (KNOWN, Gone, "<a\n[tmuxkit_2]\nlater\n", false, "3 a\n..."),
            (STAGED, Unstarted, "$ ", false, "status was lost"),
            (STAGED, Abandoned, "<a\n^C\n$ ", false, "FindPrompt(Proof)"),
            (
                STAGED,
                Abandoned,
                "<a\n^C\n$ ",
                true,
                "Ask { lines: 2, saw_ctrl_c: true }",
            ),
            (
                STAGED,
                Abandoned,
                "<a\n^C\n$ ls\nb\n$ ",
                false,
                "130 a\n^C\n",
            ),
            (
                STAGED,
                Abandoned,
                "<a\n$ ls\nb\n$ ",
                false,
                "status was lost",
            ),
            (
                ASKED,
                Ended(130),
                "<a\n^C\n$ printf\n$ ",
                false,
                "130 a\n^C\n",
            ),
            (
                ASKED,
                Abandoned,
                "<a\n^C\n$ printf\n$ ",
                true,
                "status was lost",
            ),
            (STAGED, Gone, "<a\n>$ ", false, "3 a\n"),
            (STAGED, Gone, "<a\n", false, "FindPrompt(Proof)"),
            (STAGED, Gone, "<a\n$ ", true, "folder was removed"),
            (TYPED, Gone, "<a\n", false, "Wait"),
            (
                TYPED,
                Gone,
                "old\n[?tmuxkit_000000000001:]\n^C\n>$ ",
                false,
                "3 ...",
            ),
            (
                TYPED,
                Gone,
                "^C\n$ probe\n[?tmuxkit_000000000001:]\n$ ",
                false,
                "Wait",
            ),
            (TYPED, Gone, "<a\nother% ", false, "Wait"),
            (TYPED, Gone, "[?tmuxkit_000000000001:]\n$ ", false, "Wait"),
            (TYPED, Gone, "<a\n^C\nother% ", false, "FindPrompt(Vouched)"),
            (TYPED, Gone, "<a\n>$ ", false, "3 a\n"),
            (KNOWN, Gone, "<a\n>$ ", false, "3 a\n"),
            (
                "1:anyone:staged:/respawned:7:7:0:1-0:",
                Running,
                "$ ",
                false,
                "Died",
            ),
            ("", Gone, "<a\n>$ ", false, "Lose(\"\")"),
        ] {
            let observed = observe(entry, step, screen, at_prompt);
            let action = describe(StatusWait::default().next(&observed, Clock::default().now()));
            let is_whole = |text: &str| !text.ends_with("...");
            let fits = action.contains(expected) && is_whole(&action) == is_whole(expected);
            assert!(fits, "{entry} at {step:?} with {screen:?}: {action}");
        }
    }

    #[test]
    fn only_the_age_of_the_status_ends_the_wait_for_the_last_marker() {
        for (screen, result) in [
            ("<a\n", "0 a\n..."),
            ("<a\n^C\n$ ls\nb\n$ ", "0 a\n^C\n..."),
        ] {
            let mut observed = observe(STAGED, Step::Ended(0), screen, false);
            observed.progress.age = LAST_MARKER;
            let action = StatusWait::default().next(&observed, Clock::default().now());
            assert_eq!(describe(action), result);
        }
    }

    #[test]
    fn a_shell_that_has_been_asked_gets_time_to_answer() {
        let (mut wait, start) = (StatusWait::default(), Clock::default().now());
        let mut next = |entry, step, screen, time| {
            describe(wait.next(&observe(entry, step, screen, true), start + time))
        };
        let (before, after) = ("tail\n^C\n$ ", "tail\n^C\n$ printf\n$ ");
        assert!(next(STAGED, Step::Abandoned, before, Duration::ZERO).starts_with("Ask"));
        assert_eq!(next(ASKED, Step::Abandoned, before, ANSWER / 2), "Pause");
        assert!(next(ASKED, Step::Abandoned, after, ANSWER).starts_with("Lose"));
        assert_eq!(
            next(ASKED, Step::Ended(130), after, ANSWER),
            "130 tail\n^C\n..."
        );
    }
}
