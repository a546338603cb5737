//! What a pane shows of a job: the text between its two markers.

use bstr::ByteSlice;

use super::RunOutput;
use super::ledger::{Ended, Ledger};
use super::marker::Markers;
use crate::base::error::{Error, Result};
use crate::base::text::{self, Text};
use crate::drive::grid::{Depth, SHALLOW, Scroll};
use crate::objects::pane::Pane;
use crate::objects::pane::capture::{tidy, trim_lines};
use crate::record::declare::row;

row! {
    Standing {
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
    markers: Markers,
    scroll: Scroll,
}

impl Transcript {
    /// Reads the screen and the newest history.
    pub fn glance(pane: &Pane, id: u64) -> Result<Self> {
        Self::to_depth(pane, id, SHALLOW)
    }

    /// Reads as far back as the job goes. The pane had `history` rows when that started.
    pub fn deepen(self, pane: &Pane, history: u32) -> Result<Self> {
        let id = self.markers.id;
        let mut read = self;
        if !read.has_start && !SHALLOW.covers(read.scroll.history) {
            read = Self::to_depth(pane, id, Depth::All)?;
        }
        // If the marker was erased and not trimmed away, the older history is not this command's.
        if !read.has_start
            && !read.scroll.may_have_trimmed()
            && let Some(grown) = read.scroll.history.checked_sub(history)
        {
            read = Self::to_depth(pane, id, Depth::Rows(grown))?;
        }
        Ok(read)
    }

    fn to_depth(pane: &Pane, id: u64, depth: Depth) -> Result<Self> {
        let call = pane.daemon.call();
        let rows = call
            .show::<Standing>(&pane.target())
            .then(pane.capturing(depth).arg("-J"))
            .rows()?;
        let standing: Standing = rows.first()?;
        let no_capture = || Error::protocol("a capture is missing");
        let (_, capture) = rows.bytes.split_once_str("|\n").ok_or_else(no_capture)?;
        let markers = Markers { id };
        let after_start = markers.after_start(capture);
        Ok(Self {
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
        })
    }

    pub fn has_end(&self) -> bool {
        self.markers.before_end(&self.text).is_some()
    }

    /// The status in the last marker, which only a job that was typed has there.
    pub fn status(&self) -> Option<i32> {
        self.markers.status(&self.text)
    }

    /// The output of a job that has not been seen to end.
    pub fn so_far(&self) -> Text {
        match self.markers.before_end(&self.text) {
            Some(output) => output.into(),
            None => tidy(&self.text).into(),
        }
    }

    /// The output of a job that has ended. Text counts only if a marker shows that it is the job's.
    pub fn output(&self, ended: Ended) -> RunOutput {
        let (output, whole) = match (ended.lines, self.markers.before_end(&self.text)) {
            (Some(count), _) if self.has_start => {
                let lines = self.text.lines_with_terminator().take(count);
                let kept = text::lines(&self.text).count() >= count;
                (lines.collect::<Vec<_>>().concat(), kept)
            }
            (None, Some(output)) => (output.into(), self.has_start),
            (None, None) if self.has_start => (tidy(&self.text), false),
            _ => (Vec::new(), false),
        };
        RunOutput {
            status: ended.status,
            output: output.into(),
            truncated: !whole || ended.split,
        }
    }
}
