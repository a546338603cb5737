//! What a pane shows of a job: the text between its two markers.

use std::time::Duration;

use bstr::ByteSlice;

use super::ledger::{Ended, Ledger, Phase};
use super::marker::{Markers, after_every_job, is_first_marker, is_last_marker};
use crate::base::error::Result;
use crate::base::pace::Pace;
use crate::base::text::{self, Text};
use crate::command::Operate;
use crate::drive::grid::{Depth, SHALLOW, Scroll, after_the_row};
use crate::objects::pane::Pane;
use crate::objects::pane::capture::trim_lines;
use crate::record::declare::row;

/// How a command ended, and what it printed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunOutput {
    /// The exit status as the shell gives it. For a signal that is 128 plus the signal's number,
    /// or 256 plus it in ksh93.
    pub status: i32,
    /// What it wrote to stdout and stderr, together.
    pub output: Text,
    /// Whether some of the output may be missing: the history was too short or was cleared, or the
    /// shell sends stdout and stderr to the terminal by different ways.
    pub truncated: bool,
}

impl RunOutput {
    /// Whether the status is 0.
    #[must_use]
    pub fn success(&self) -> bool {
        self.status == 0
    }
}

row! {
    #[derive(Default)]
    pub(super) Standing {
        first: Option<u32> = "pane_pid",
        dead: bool = "pane_dead",
        history: u32 = "history_size",
        limit: u32 = "history_limit",
        ledger: Text = "@tmuxkit-jobs",
    }
}

/// A pane's ledger and text at one instant.
pub(super) struct Transcript {
    pub ledger: Ledger,
    /// The pane's first process, unless the pane is dead.
    pub first: Option<u32>,
    /// The lines after the first marker, or all that were read if that is not among them.
    pub text: Vec<u8>,
    /// Whether the first marker was found.
    pub has_start: bool,
    pub markers: Markers,
    scroll: Scroll,
}

impl Transcript {
    /// Reads the screen and the newest history.
    pub fn glance(pane: &Pane, id: u64) -> Result<Self> {
        Self::to_depth(pane, id, SHALLOW)
    }

    /// Glances until `holds`, the pane is dead or `limit` has passed, and returns the last glance.
    pub fn until(
        pane: &Pane,
        id: u64,
        limit: Duration,
        holds: impl Fn(&Self) -> bool,
    ) -> Result<Self> {
        let mut pace = Pace::new(pane.deadline(limit));
        loop {
            let seen = Self::glance(pane, id)?;
            if holds(&seen) || seen.first.is_none() || !pace.pause() {
                return Ok(seen);
            }
        }
    }

    /// Reads as far back as the job goes.
    pub fn deepen(mut self, pane: &Pane) -> Result<Self> {
        let history = match self.phase() {
            Some(Phase::Live(live)) => live.history,
            Some(Phase::Ended(ended)) => ended.history,
            _ => return Ok(self),
        };
        if !self.has_start && !SHALLOW.covers(self.scroll.history) {
            self = Self::to_depth(pane, self.markers.id, Depth::All)?;
        }
        // If the marker was erased and not trimmed away, the older history is not this command's.
        if !self.has_start
            && !self.scroll.may_have_trimmed()
            && let Some(grown) = self.scroll.history.checked_sub(history)
        {
            self = Self::to_depth(pane, self.markers.id, Depth::Rows(grown))?;
        }
        Ok(self)
    }

    fn to_depth(pane: &Pane, id: u64, depth: Depth) -> Result<Self> {
        let call = pane.call().show::<Standing>(&pane.target());
        let rows = call.then(pane.capturing(depth).arg("-J")).rows()?;
        let standing = rows.first()?;
        Ok(Self::new(id, standing, after_the_row(&rows.bytes)?))
    }

    pub fn new(id: u64, standing: Standing, capture: &[u8]) -> Self {
        let markers = Markers { id };
        let after_start = markers.after_start(capture);
        Self {
            ledger: Ledger::parse(&standing.ledger),
            first: standing.first.filter(|_| !standing.dead),
            text: trim_lines(after_start.unwrap_or(capture)),
            has_start: after_start.is_some(),
            markers,
            scroll: Scroll {
                history: standing.history,
                limit: standing.limit,
                ..Scroll::default()
            },
        }
    }

    /// What the ledger says of the job.
    pub fn phase(&self) -> Option<&Phase> {
        Some(&self.ledger.find(self.markers.id)?.phase)
    }

    pub fn has_end(&self) -> bool {
        self.markers.before_end(&self.text).is_some()
    }

    /// The status in the last marker. A job that 0.2.0 has staged has none there.
    pub fn status(&self) -> Option<i32> {
        self.markers.status(&self.text)
    }

    /// Its lines, without the blank ones at the end.
    pub fn lines(&self) -> impl Iterator<Item = &[u8]> {
        text::lines(self.text.trim_ascii_end())
    }

    /// The first `count` of those, as far as they may be the job's.
    pub fn first_lines(&self, count: usize) -> Text {
        let lines = self.lines().take(count).flat_map(|line| [line, b"\n"]);
        self.without_older(&bstr::concat(lines))
    }

    /// What may be the job's of `text`. If its first marker has not come yet or was overwritten,
    /// that can hold older jobs.
    fn without_older(&self, text: &[u8]) -> Text {
        match self.has_start {
            true => text.into(),
            // What erases the marker erases the probe before it, so this job has not begun.
            false if self.text.contains_str(self.markers.answer()) => Text::default(),
            false => after_every_job(text).into(),
        }
    }

    /// The output of a job that has not been seen to end.
    pub fn so_far(&self) -> Text {
        match self.markers.before_end(&self.text) {
            Some(output) => self.without_older(output),
            None => self.first_lines(usize::MAX),
        }
    }

    /// The output of a job that has ended. Text counts only if a marker shows that it is the job's.
    pub fn output(&self, ended: Ended) -> RunOutput {
        let (output, whole) = match ended.lines {
            None if self.has_end() => (self.so_far(), self.has_start),
            count if self.has_start => {
                // Whatever the count, it ends at the latest where the next marker is.
                let is_output = |line: &&[u8]| !is_first_marker(line) && !is_last_marker(line);
                let own = self.lines().take_while(is_output).count();
                let output = self.first_lines(own.min(count.unwrap_or(own)));
                (output, count.is_some_and(|count| count <= own))
            }
            _ => (Text::default(), false),
        };
        RunOutput {
            status: ended.status,
            output,
            truncated: !whole || ended.partial,
        }
    }
}
