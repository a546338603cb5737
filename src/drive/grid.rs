//! A pane's text together with where its cursor and history stood at the same instant.

use bstr::ByteSlice;

use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text;
use crate::command::{Call, Command, unique};
use crate::objects::pane::Pane;
use crate::record::declare::row;

/// How many rows of history to read when there is no reason to read them all.
pub(super) const SHALLOW: u32 = 100;

row! {
    #[derive(Debug, Clone, PartialEq)]
    pub(super) Scroll {
        history: u32 = "history_size",
        limit: u32 = "history_limit",
        cursor_x: u32 = "cursor_x",
        cursor_y: u32 = "cursor_y",
        width: u32 = "pane_width",
        alternate: bool = "alternate_on",
        dead: bool = "pane_dead",
    }
}

impl Scroll {
    /// How many of its oldest rows tmux drops at a time when the history is full.
    pub fn trim(&self) -> u32 {
        (self.limit / 10).max(1)
    }

    /// Whether rows may have been dropped. tmux does not count them.
    pub fn may_have_trimmed(&self) -> bool {
        self.history > self.limit.saturating_sub(self.trim())
    }
}

/// A pane's lines, with wrapped rows joined.
#[derive(PartialEq)]
pub(super) struct Look {
    pub scroll: Scroll,
    pub text: Vec<u8>,
}

/// A pane's rows, each ending in a line feed unless it wrapped.
pub(super) struct Grid {
    pub scroll: Scroll,
    /// The number of the first row, counting from the oldest row of history.
    pub first: usize,
    pub rows: Vec<Vec<u8>>,
    /// The screen that a full-screen program is covering.
    pub covered: Vec<u8>,
}

impl Pane {
    fn captures(&self, depth: Option<u32>, wait: Deadline) -> (Call<'_>, Command) {
        let capture = self.command("capture-pane").args([
            "-p",
            "-S",
            &depth.map_or("-".into(), |depth| format!("-{depth}")),
        ]);
        (
            self.daemon
                .call()
                .within(wait)
                .show::<Scroll>(&self.target())
                .then(capture.clone().arg("-J")),
            capture,
        )
    }

    /// The screen and `depth` rows of history, or all of it.
    pub(super) fn look(&self, depth: Option<u32>, wait: Deadline) -> Result<Look> {
        let rows = self.captures(depth, wait).0.rows()?;
        Ok(Look {
            scroll: rows.first()?,
            text: cut(&rows.bytes, b"|\n")?.1.into(),
        })
    }

    /// As [`look`](Self::look), row by row. tmux does not say which rows wrapped, so they are
    /// captured both apart and joined.
    pub(super) fn grid(&self, depth: Option<u32>, wait: Deadline) -> Result<Grid> {
        let ((call, capture), marker) = (self.captures(depth, wait), unique());
        let apart = capture
            .arg("-N")
            .flag("-T", self.daemon.has(Since::CAPTURE_TRIM)?);
        let (divider, covered) = (
            Command::print(&marker),
            self.command("capture-pane").arg("-paqJ"),
        );
        let read = call
            .support(divider.clone())
            .then(apart)
            .support(divider)
            .then(covered)
            .rows()?;
        let divider = format!("{marker}\n").into_bytes();
        let (mut joined, rest) = cut(cut(&read.bytes, b"|\n")?.1, &divider)?;
        let (apart, covered) = cut(rest, &divider)?;
        let rows = text::lines(apart).map(|row| {
            let ends_line = joined.get(row.len()) == Some(&b'\n');
            joined = joined
                .get(row.len() + usize::from(ends_line)..)
                .unwrap_or_default();
            if ends_line {
                [row, b"\n"].concat()
            } else {
                row.to_vec()
            }
        });
        let scroll: Scroll = read.first()?;
        Ok(Grid {
            first: depth.map_or(0, |depth| scroll.history.saturating_sub(depth)) as usize,
            rows: rows.collect(),
            covered: covered.into(),
            scroll,
        })
    }
}

fn cut<'a>(output: &'a [u8], at: &[u8]) -> Result<(&'a [u8], &'a [u8])> {
    output
        .split_once_str(at)
        .ok_or_else(|| Error::protocol("a capture is missing"))
}
