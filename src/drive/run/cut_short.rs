//! A job that reports no status, because Ctrl-C or `exec` made its shell drop the rest of the line.
//!
//! Once the shell is back at its prompt, it is asked for `$?`. That is the job's status only if no
//! other command has run since, and the screen has to show whether one has.

use std::time::Duration;

use bstr::ByteSlice;

use super::RunOutput;
use super::job::Job;
use super::ledger::{Ended, Live, State};
use super::marker::{Markers, is_first_marker};
use super::script;
use super::transcript::Transcript;
use super::typed;
use crate::base::error::Result;
use crate::base::pace::Pace;
use crate::base::text;
use crate::command::Operate;
use crate::drive::prompt::{Fingerprint, Prompt, Trust, is_a_bare_prompt};
use crate::host::Step;
use crate::objects::pane::capture::tidy;

/// How long the shell is given to tell its status, before the job counts as open again.
const ANSWER: Duration = Duration::from_secs(2);
/// The status of a command that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// What has become of a job.
pub(super) enum Fate {
    /// It may be running, or its shell cannot be asked yet.
    Open,
    Ended(Ended, RunOutput),
    /// Its status can no longer be had.
    Lost,
}

/// What follows a job's first marker.
struct Lines {
    text: Vec<u8>,
    has_start: bool,
}

/// What those lines show of commands after the job.
#[derive(Debug, PartialEq)]
enum Sequel {
    None,
    /// Ctrl-C ended the job, which printed this many lines, and then the shell was used.
    AfterCtrlC(usize),
    /// The shell may have been used, and nothing shows how the job ended.
    Unknown,
}

impl Lines {
    fn of(seen: &Transcript) -> Self {
        Self {
            text: tidy(&seen.text),
            has_start: seen.has_start,
        }
    }

    fn count(&self) -> usize {
        text::lines(&self.text).count()
    }

    /// The first line on which the terminal has echoed Ctrl-C.
    fn ctrl_c(&self) -> Option<usize> {
        text::lines(&self.text).position(|line| line.contains_str("^C"))
    }

    /// Looks for a line at which one of `prompts` has been used.
    fn sequel(&self, prompts: &[Fingerprint], watched: bool) -> Sequel {
        let ctrl_c = self.ctrl_c();
        let last = self.count().saturating_sub(1);
        let is_used = |(number, line): &(usize, &[u8])| {
            let is_used =
                |prompt: &Fingerprint| prompt.starts(line) && (*number < last || !prompt.is(line));
            is_first_marker(line) || prompts.iter().any(is_used)
        };
        let lines = text::lines(&self.text).enumerate();
        let used = lines.skip(ctrl_c.map_or(0, |line| line + 1)).find(is_used);
        match (ctrl_c, used) {
            (Some(_), Some((number, _))) => Sequel::AfterCtrlC(number),
            // A job's own output can look like a used prompt.
            (None, _) if watched => Sequel::None,
            (None, Some(_)) => Sequel::Unknown,
            (None, None) if !self.has_start => Sequel::Unknown,
            (_, None) => Sequel::None,
        }
    }

    /// The fate of a job that printed the first `count` lines.
    fn ended(&self, status: i32, count: usize, live: &Live, split: bool) -> Fate {
        let output: Vec<_> = self.text.lines_with_terminator().take(count).collect();
        let ended = Ended {
            status,
            history: live.history,
            lines: Some(count),
            split,
        };
        let ran = RunOutput {
            status,
            output: output.concat().into(),
            truncated: !self.has_start || split,
        };
        Fate::Ended(ended, ran)
    }
}

impl Job {
    /// Finds out what it can of a job that has no status. A staged one has left its script.
    pub(super) fn fate(&self, live: &Live, seen: &Transcript, split: bool) -> Result<Fate> {
        let watched = self.memory.is_watched();
        let settled = |lines: &Lines, prompts: &[Fingerprint]| match lines.sequel(prompts, watched)
        {
            Sequel::None => None,
            Sequel::AfterCtrlC(count) => Some(lines.ended(INTERRUPTED, count, live, split)),
            Sequel::Unknown => Some(Fate::Lost),
        };
        let lines = Lines::of(seen);
        if live.typed {
            if !self.seems_back(live, &lines) {
                return Ok(Fate::Open);
            }
        } else if live.asked.is_none()
            && let Some(fate) = settled(&lines, &[live.prompt])
        {
            return Ok(fate);
        }

        let trust = if live.typed {
            Trust::Vouched
        } else {
            Trust::Proof
        };
        let Some(prompt) = self.pane.prompt_now(trust)? else {
            return Ok(Fate::Open);
        };
        let seen = self.transcript(live)?;
        let has_moved_on = seen.ledger != prompt.ledger
            || prompt.ledger.find(self.id).and_then(|entry| entry.live()) != Some(live);
        if has_moved_on || self.answer(live, &seen)?.is_some() {
            return Ok(Fate::Open);
        }
        if live.asked.is_some() {
            // Behind a wrapper, the question may still be on its way.
            let may_come = live.typed && watched;
            return Ok(if may_come { Fate::Open } else { Fate::Lost });
        }
        let lines = Lines::of(&seen);
        if let Some(fate) = settled(&lines, &[live.prompt, Fingerprint::of(&prompt.line)]) {
            return Ok(fate);
        }
        let count = lines
            .count()
            .saturating_sub((!prompt.line.is_empty()).into());
        let saw_ctrl_c = lines.ctrl_c().is_some();
        if !is_untouched(&prompt, live, watched) {
            return Ok(match saw_ctrl_c {
                true => lines.ended(INTERRUPTED, count, live, split),
                false => Fate::Lost,
            });
        }
        Ok(match self.ask(live, &prompt, count, saw_ctrl_c)? {
            Some(status) => lines.ended(status, count, live, split),
            None => Fate::Open,
        })
    }

    /// Whether the shell of a typed job seems to have come back to its prompt. Some other prompt is
    /// not enough, because the job may itself be a shell.
    fn seems_back(&self, live: &Live, lines: &Lines) -> bool {
        let last = text::lines(&lines.text).last().unwrap_or_default();
        let is_interrupted = lines.ctrl_c().is_some();
        if !is_interrupted && !lines.has_start && typed::is_pending(self.id, &lines.text) {
            return false;
        }
        let has_left_wrapper = || self.pane.daemon.host().process_has_ended(live.front);
        let is_a_prompt = is_a_bare_prompt(&format!("{} ", last.to_str_lossy()));
        live.prompt.starts(last) || (is_a_prompt && (is_interrupted || has_left_wrapper()))
    }

    /// The status, if the shell has given it.
    fn answer(&self, live: &Live, seen: &Transcript) -> Result<Option<i32>> {
        if live.typed {
            return Ok(seen.status());
        }
        Ok(match self.progress()?.map(|progress| progress.step) {
            Some(Step::Ended(status)) => Some(status),
            _ => None,
        })
    }

    /// Asks the shell at `prompt` for `$?`, and notes that the job printed `count` lines.
    fn ask(
        &self,
        live: &Live,
        prompt: &Prompt,
        count: usize,
        saw_ctrl_c: bool,
    ) -> Result<Option<i32>> {
        // The job may have replaced its shell with one of another dialect.
        let line = if live.typed {
            script::marking_line(Markers { id: self.id }, saw_ctrl_c)
        } else {
            script::logging_line(prompt.dialect, &live.stage, saw_ctrl_c)?
        };
        let ledger = prompt.ledger.changed(|entries| {
            for entry in entries.iter_mut().filter(|entry| entry.id == self.id) {
                entry.state = State::Live(Live {
                    asked: Some(count),
                    ..live.clone()
                });
            }
        });
        if !self.pane.type_at(prompt, line.as_bytes(), &ledger)? {
            return Ok(None);
        }
        let mut pace = Pace::new(self.pane.daemon.deadline(ANSWER));
        while pace.pause() {
            let seen = Transcript::glance(&self.pane, self.id)?;
            if let Some(status) = self.answer(live, &seen)? {
                return Ok(Some(status));
            }
            if seen
                .ledger
                .find(self.id)
                .is_none_or(|entry| entry.live().is_none())
            {
                break;
            }
        }
        Ok(None)
    }
}

/// Whether nothing has been typed at `prompt`. Ctrl-C would drop that, but change the status too.
fn is_untouched(prompt: &Prompt, live: &Live, watched: bool) -> bool {
    let line = prompt.line.trim_end().as_bytes();
    // A prompt that shows the status or the time differs from the one at which the job started.
    let is_new = watched && !live.prompt.starts(line);
    prompt.bare || line.is_empty() || (!prompt.text_follows && (live.prompt.is(line) || is_new))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_used_prompt_after_the_job_is_told_from_its_output() {
        let sequel = |text: &str, watched| {
            let lines = Lines {
                text: text.into(),
                has_start: true,
            };
            lines.sequel(&[Fingerprint::of("$ ")], watched)
        };
        assert_eq!(sequel("out\n^C\n$\n", false), Sequel::None);
        assert_eq!(sequel("$ make\n^C\n$\n", false), Sequel::None);
        assert_eq!(sequel("out\n^C\n$ ls\na\n$\n", true), Sequel::AfterCtrlC(2));
        assert_eq!(sequel("^C\n$ half\n", false), Sequel::AfterCtrlC(1));
        assert_eq!(sequel("$ ls\na\n$\n", false), Sequel::Unknown);
        assert_eq!(sequel("$ make\n$\n", true), Sequel::None);
    }
}
