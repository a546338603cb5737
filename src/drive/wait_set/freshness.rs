//! Telling from listings alone that a pane's text cannot have changed.
//!
//! A program can redraw a line and leave the cursor where it was, so the only sure sign of output
//! is the time of the window's last activity. tmux gives that in whole seconds. So a capture stays
//! good only if it was taken once that second was over, and only while the row stays the same.

use std::time::{Duration, Instant};

use super::survey::PaneRow;

/// A second that a row names is surely over this long after the row was read.
const SETTLING: Duration = Duration::from_millis(1050);

/// No capture is trusted for longer, in case something changes a pane and leaves no sign.
const TRUSTED_FOR: Duration = Duration::from_secs(10);

/// What listings have shown of a pane, and when its text was read.
#[derive(Default)]
pub(super) struct Freshness {
    /// The latest row, and a time by which it had first been read.
    row: Option<(PaneRow, Instant)>,
    /// A time before the text was last read.
    read: Option<Instant>,
}

impl Freshness {
    pub fn row(&self) -> Option<&PaneRow> {
        self.row.as_ref().map(|(row, _)| row)
    }

    /// Takes in what the latest listing showed of the pane, if anything.
    pub fn note_row(&mut self, listed: Option<&PaneRow>, now: Instant) {
        if self.row() != listed {
            self.row = listed.map(|listed| (listed.clone(), now));
        }
    }

    pub fn note_read(&mut self, asked: Instant) {
        self.read = Some(asked);
    }

    pub fn note_output(&mut self) {
        self.read = None;
    }

    pub fn may_have_changed(&self, now: Instant) -> bool {
        match (&self.row, self.read) {
            (Some((_, since)), Some(read)) => read < *since + SETTLING || now > read + TRUSTED_FOR,
            _ => true,
        }
    }
}
