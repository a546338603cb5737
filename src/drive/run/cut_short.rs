//! Reading the screen after a job that was *cut short*: Ctrl-C or `exec` made its shell drop the
//! rest of the line, so it reported no status.
//!
//! Once the shell is back at its prompt, it can be asked for `$?`. That is the job's status only if
//! no other command has run since, and the screen has to show whether one has.

use bstr::ByteSlice;

use super::marker::is_first_marker;
use super::transcript::Transcript;
use crate::drive::prompt::{Fingerprint, is_a_bare_prompt};

/// What the lines after a job's first marker show of commands after the job.
#[derive(Debug, PartialEq)]
pub(super) enum LaterUse {
    None,
    /// Ctrl-C ended the job, which printed this many lines, and then the shell was used.
    AfterCtrlC(usize),
    /// The shell may have been used, and nothing shows how the job ended.
    Unknown,
}

impl Transcript {
    pub fn last_line(&self) -> &[u8] {
        self.lines().last().unwrap_or_default()
    }

    pub fn ends_in_a_prompt(&self) -> bool {
        is_a_bare_prompt(&format!("{} ", self.last_line().to_str_lossy()))
    }

    /// The first line on which the terminal has echoed Ctrl-C. Until a typed job has begun, the
    /// lines include older ones, up to the answer to its probe.
    pub fn ctrl_c(&self) -> Option<usize> {
        let answer = self.markers.answer();
        let older = self.lines().position(|line| line.contains_str(&answer));
        let mut lines = self.lines().enumerate().skip(older.unwrap_or_default());
        Some(lines.find(|(_, line)| line.contains_str("^C"))?.0)
    }

    /// Looks for a line at which one of `prompts` has been used. `watched` tells that the job was
    /// seen unfinished too lately for that.
    pub fn later_use(&self, prompts: &[Fingerprint], watched: bool) -> LaterUse {
        let ctrl_c = self.ctrl_c();
        let last = self.lines().count().saturating_sub(1);
        let is_used = |(number, line): &(usize, &[u8])| {
            let is_used =
                |prompt: &Fingerprint| prompt.starts(line) && (*number < last || !prompt.is(line));
            is_first_marker(line) || prompts.iter().any(is_used)
        };
        let lines = self.lines().enumerate();
        let used = lines.skip(ctrl_c.map_or(0, |line| line + 1)).find(is_used);
        match (ctrl_c, used) {
            (Some(_), Some((number, _))) => LaterUse::AfterCtrlC(number),
            // A job's own output can look like a used prompt.
            (None, _) if watched => LaterUse::None,
            (None, Some(_)) => LaterUse::Unknown,
            (None, None) if !self.has_start => LaterUse::Unknown,
            (_, None) => LaterUse::None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_used_prompt_after_the_job_is_told_from_its_output() {
        for (text, watched, later_use) in [
            ("out\n^C\n$\n", false, LaterUse::None),
            ("$ make\n^C\n$\n", false, LaterUse::None),
            ("out\n^C\n$ ls\na\n$\n", true, LaterUse::AfterCtrlC(2)),
            ("^C\n$ half\n", false, LaterUse::AfterCtrlC(1)),
            ("$ ls\na\n$\n", false, LaterUse::Unknown),
            ("$ make\n$\n", true, LaterUse::None),
        ] {
            let capture = format!("[tmuxkit_000000000001]\n{text}");
            let seen = Transcript::new(1, Default::default(), capture.as_bytes());
            let found = seen.later_use(&[Fingerprint::of("$ ")], watched);
            assert_eq!(found, later_use, "{text:?}");
        }
    }
}
