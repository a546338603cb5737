//! What a pane shows of a job: the text between its two markers.

use std::cmp::Ordering;
use std::time::Duration;

use bstr::ByteSlice;

use super::ledger::{Ended, Ledger, Phase};
use super::marker::{LastMarker, Markers, is_first_marker, is_last_marker};
use crate::base::error::Result;
use crate::base::pace::Pace;
use crate::base::text::{self, Text};
use crate::command::{Call, Command, Operate, PREFIX, Row, Rows};
use crate::drive::grid::{Depth, SHALLOW, Scroll, after_the_row};
use crate::drive::prompt::{Fingerprint, holds_a_prompt, is_a_bare_prompt};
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
    /// Whether some of the output may be missing or out of place: the history was too short or was
    /// cleared, the command moved the cursor out of its own lines, or the shell sends stdout and
    /// stderr to the terminal by different ways.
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
        height: u32 = "pane_height",
        cursor_y: u32 = "cursor_y",
        alternate: bool = "alternate_on",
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
    /// The lines before the first marker.
    older: Vec<u8>,
    end: Option<LastMarker>,
    /// How the cursor's row lies to the last row that has text.
    cursor: Ordering,
    scroll: Scroll,
}

impl Transcript {
    /// Reads the screen and the newest history.
    pub fn glance(pane: &Pane, id: u64) -> Result<Self> {
        Self::read(pane, id, pane.capturing(SHALLOW))
    }

    /// Adds a glance to `call`, whose rows are then for [`of`](Self::of).
    pub fn glance_in<'a>(call: Call<'a>, pane: &Pane) -> Call<'a> {
        Self::read_in(call, pane, pane.capturing(SHALLOW))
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
        let origin = match self.phase() {
            Some(Phase::Live(live)) => live.origin,
            Some(Phase::Ended(ended)) => ended.origin,
            _ => return Ok(self),
        };
        let id = self.markers.id;
        if !self.has_start && !SHALLOW.covers(self.scroll.history) {
            self = Self::read(pane, id, pane.capturing(Depth::All))?;
        }
        if self.has_start || self.scroll.may_have_trimmed() || self.scroll.history < origin.history
        {
            return Ok(self);
        }
        // The marker was erased, and not trimmed away. The rows before its place are not the job's,
        // unless they too may have been erased, as `clear` does. A typed job may not have begun.
        let before_end = self.markers.before_end(&self.text).unwrap_or(&self.text);
        let has_older = origin.history > 0 || before_end.contains_str(PREFIX.trim_end_matches('_'));
        let is_pending = self.text.contains_str(self.markers.answer());
        let older = origin.history
            + if has_older && !is_pending {
                origin.row
            } else {
                0
            };
        let start = i64::from(older) - i64::from(self.scroll.history);
        let capture = pane.command("capture-pane");
        let mut own = Self::read(pane, id, capture.args(["-p", "-S", &start.to_string()]))?;
        own.end = own.end.or(self.end.map(LastMarker::misplaced));
        Ok(own)
    }

    fn read(pane: &Pane, id: u64, capture: Command) -> Result<Self> {
        Self::of(id, &Self::read_in(pane.call(), pane, capture).rows()?)
    }

    fn read_in<'a>(call: Call<'a>, pane: &Pane, capture: Command) -> Call<'a> {
        call.show::<Standing>(&pane.target())
            .then(capture.arg("-J"))
    }

    pub fn of(id: u64, rows: &Rows) -> Result<Self> {
        // A hook of the commands before the row may have printed.
        let own = rows.bytes.find(Standing::TAG).unwrap_or_default();
        Ok(Self::new(
            id,
            rows.first()?,
            after_the_row(&rows.bytes[own..])?,
        ))
    }

    pub fn new(id: u64, standing: Standing, capture: &[u8]) -> Self {
        let (markers, capture) = (Markers { id }, trim_lines(capture));
        let split = markers.split_at_start(&capture);
        let (older, text) = split.unwrap_or((b"", &capture));
        let misplaced = || markers.last(older).map(LastMarker::misplaced);
        // Each row ends in a line feed, and those below the cursor are rows of the screen.
        let line_feeds = capture.iter().rev().take_while(|&&byte| byte == b'\n');
        let rows_from_cursor = standing.height.saturating_sub(standing.cursor_y);
        Self {
            ledger: Ledger::parse(&standing.ledger),
            first: standing.first.filter(|_| !standing.dead),
            text: text.into(),
            has_start: split.is_some(),
            markers,
            older: older.into(),
            end: markers.last(text).or_else(misplaced),
            cursor: line_feeds.count().cmp(&(rows_from_cursor as usize)),
            scroll: Scroll {
                history: standing.history,
                limit: standing.limit,
                cursor_y: standing.cursor_y,
                alternate: standing.alternate,
                ..Scroll::default()
            },
        }
    }

    /// The lines above the first marker, from the nearest to the first that is off the screen.
    pub fn above(&self) -> Vec<Fingerprint> {
        self.older_lines()
            .take(self.scroll.cursor_y as usize)
            .collect()
    }

    fn older_lines(&self) -> impl Iterator<Item = Fingerprint> {
        // A glance, or a history that is full, can start in the middle of a line.
        let Scroll { history, limit, .. } = self.scroll;
        let is_cut = !SHALLOW.covers(history) || history + self.scroll.trim() >= limit;
        let lines = Vec::from_iter(text::lines(&self.older).skip(is_cut.into()));
        lines.into_iter().rev().map(Fingerprint::of_letters)
    }

    /// Whether a job that has just ended has left text outside its markers. `above` is what stood
    /// above them when it began.
    pub fn has_strayed(&self, above: &[Fingerprint]) -> bool {
        // A multiplexer behind a wrapper keeps its status line below the cursor, and a shell that
        // is being typed at may list completions there.
        let has_text_below =
            self.cursor == Ordering::Less && !self.scroll.alternate && !self.is_being_typed_at();
        has_text_below
            || above
                .iter()
                .zip(self.older_lines())
                .any(|(then, now)| *then != now)
    }

    /// Whether the first prompt after the last marker has text after it.
    fn is_being_typed_at(&self) -> bool {
        let output = self.markers.before_end(&self.text).unwrap_or_default();
        let mut later =
            text::lines(&self.text[output.len()..]).map(|it| format!("{} ", it.as_bstr()));
        later
            .find(|line| holds_a_prompt(line))
            .is_some_and(|line| !is_a_bare_prompt(&line))
    }

    /// What the ledger says of the job.
    pub fn phase(&self) -> Option<&Phase> {
        Some(&self.ledger.find(self.markers.id)?.phase)
    }

    pub fn has_end(&self) -> bool {
        self.end.is_some()
    }

    /// The status in the last marker.
    pub fn status(&self) -> Option<i32> {
        self.end?.status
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
            false => self.markers.after_all_older(text).into(),
        }
    }

    /// The output of a job that has not been seen to end.
    pub fn so_far(&self) -> Text {
        let mut lines = match self.markers.before_end(&self.text) {
            Some(output) => return self.without_older(output),
            // The job has gone back above its first marker, and what follows is not its own.
            None if self.has_end() => return Text::default(),
            None => self.first_lines(usize::MAX).into_bytes(),
        };
        // The last line is not finished until the cursor has left it.
        if self.cursor != Ordering::Greater {
            lines.pop();
        }
        lines.into()
    }

    /// The output of a job that has ended. Text counts only if a marker shows that it is the job's.
    pub fn output(&self, ended: Ended) -> RunOutput {
        let (output, whole) = match (ended.lines, self.end) {
            (None, Some(end)) => (self.so_far(), self.has_start && end.is_in_place),
            (count, _) if self.has_start => {
                // Whatever the count, it ends at the latest where the next marker is.
                let is_output = |line: &&[u8]| !is_first_marker(line) && !is_last_marker(line);
                let own = self.lines().take_while(is_output).count();
                let output = self.first_lines(own.min(count.unwrap_or(own)));
                (output, count.is_some_and(|count| count <= own))
            }
            _ => (Text::default(), false),
        };
        let is_unchanged = |known| known == Fingerprint::of_letters(output.as_bytes());
        let is_overwritten = self.has_start && !ended.output.is_none_or(is_unchanged);
        RunOutput {
            status: ended.status,
            output: if is_overwritten {
                Text::default()
            } else {
                output
            },
            truncated: !whole || ended.partial || is_overwritten,
        }
    }
}
