//! Deciding, look by look, how a wait for a prompt goes on. Nothing here looks at a pane.

use std::time::Instant;

use super::facts::{Facts, View};
use super::judge::{Prompt, Reason, STARTING, Trust};

/// What one wait for a prompt remembers. It starts afresh once it has found one.
pub(in crate::drive) struct PromptWait {
    trust: Trust,
    last: Option<LastLook>,
}

struct LastLook {
    /// When the first look was taken.
    began: Instant,
    /// What tmux showed, and since when it has.
    view: (View, Instant),
    /// Why that was no prompt, and since when this has been the reason.
    reason: (Option<Reason>, Instant),
}

#[derive(Debug, PartialEq)]
pub(in crate::drive) enum Next {
    /// Two looks in a row have shown this prompt, or one has that saw the shell at rest both before
    /// and after it read the screen.
    Ready(Prompt),
    /// One has, and the next should follow at once. A look reads the screen before it sees the
    /// shell at rest, so it may lack what the shell was drawing.
    Confirm,
    Pause(Reason),
    /// The reason has lasted so long that it may not pass soon.
    GiveUp(Reason),
}

impl PromptWait {
    pub fn new(trust: Trust) -> Self {
        Self { trust, last: None }
    }

    pub fn next(&mut self, facts: &Facts, now: Instant) -> Next {
        let last = self.last.take();
        let last = last.as_ref();
        let unchanged = last.filter(|last| last.view.0 == facts.view);
        let changed = unchanged.map_or(now, |last| last.view.1);
        let verdict = self.trust.judge(facts, now - changed);
        let reason = verdict.as_ref().err().map(|&(reason, _)| reason);
        let alike = last.filter(|last| last.reason.0 == reason);
        let since = alike.map_or(now, |last| last.reason.1);
        let began = last.map_or(now, |last| last.began);
        let pause = |reason, patience| match now - since > patience || now - began > STARTING {
            true => Next::GiveUp(reason),
            false => Next::Pause(reason),
        };
        // A shell can also rest inside a job, and one behind a wrapper cannot be seen to rest.
        let needs_no_second =
            facts.was_steady && self.trust == Trust::Proof && !facts.jobs.is_one_uncollected;
        let next = match verdict {
            Ok(prompt) if needs_no_second => return Next::Ready(prompt),
            Ok(_) if alike.is_none() => Next::Confirm,
            Ok(prompt) if unchanged.is_some() => return Next::Ready(prompt),
            Ok(_) => pause(Reason::Coming, STARTING),
            Err((reason, patience)) => pause(reason, patience),
        };
        self.last = Some(LastLook {
            began,
            view: (facts.view.clone(), changed),
            reason: (reason, since),
        });
        next
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::base::clock::Clock;

    #[test]
    fn one_look_is_enough_only_at_a_shell_that_was_seen_at_rest_outside_any_job() {
        for (trust, screen, was_steady, has_a_job, answer) in [
            (Trust::Proof, "$ ", true, false, "Ready"),
            (Trust::Proof, "$ ", false, false, "Confirm"),
            (Trust::Proof, "$ ", true, true, "Confirm"),
            (Trust::Vouched, "$ ", true, false, "Confirm"),
            (Trust::Proof, "$ l", true, false, "Pause"),
        ] {
            let mut facts = Facts::of("bash", screen);
            (facts.was_steady, facts.jobs.is_one_uncollected) = (was_steady, has_a_job);
            let next = PromptWait::new(trust).next(&facts, Clock::default().now());
            assert!(format!("{next:?}").starts_with(answer), "{next:?}");
        }
    }

    #[test]
    fn each_series_of_looks_has_its_answers() {
        /// The time in milliseconds, the program in front, the screen, and how the answer starts.
        type Look = (u64, &'static str, &'static str, &'static str);
        let series: [&[Look]; 6] = [
            &[
                (0, "bash", "$ ", "Confirm"),
                (1, "bash", "$ ", "Ready"),
                // What was typed at that prompt may not show yet.
                (2, "bash", "$ ", "Confirm"),
            ],
            &[
                (0, "bash", "$ ", "Confirm"),
                (1, "bash", "$\n$ ", "Pause(Coming)"),
                (2, "bash", "$\n$ ", "Ready"),
            ],
            &[
                (0, "bash", "$ l", "Pause(Coming)"),
                (200, "bash", "$ ls", "Pause(Coming)"),
                (400, "bash", "$ ls", "Pause(Coming)"),
                (500, "bash", "$ ls", "Confirm"),
                (501, "bash", "$ ls", "Ready"),
            ],
            &[
                (0, "vi", "~", "Pause(Program)"),
                (1000, "vi", "~~", "Pause(Program)"),
                (1001, "vi", "~", "GiveUp(Program)"),
                (9000, "bash", "$ ", "Confirm"),
            ],
            &[
                (0, "vi", "~", "Pause(Program)"),
                (900, "bash", "Name? ", "Pause(Question)"),
                (1800, "bash", "Name? ", "Pause(Question)"),
            ],
            &[
                (0, "vi", "~", "Pause(Program)"),
                (15_001, "bash", "Name? ", "GiveUp(Question)"),
            ],
        ];
        for looks in series {
            let (mut wait, start) = (PromptWait::new(Trust::Proof), Clock::default().now());
            for &(time, program, screen, answer) in looks {
                let now = start + Duration::from_millis(time);
                let next = wait.next(&Facts::of(program, screen), now);
                let next = format!("{next:?}");
                assert!(next.starts_with(answer), "{looks:?} at {time}: {next}");
            }
        }
    }
}
