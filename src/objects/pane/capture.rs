//! Reading what a pane shows.

use std::ops::{Bound, RangeBounds};

use bstr::ByteSlice;

use super::Pane;
use crate::base::error::{Error, Result};
use crate::base::text::{self, Text};

/// What to capture; see [`Pane::capture_with`]. By default, the screen as plain rows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Capture {
    rows: (Bound<i32>, Bound<i32>),
    joined: bool,
    escapes: bool,
    alternate: bool,
}

impl Default for Capture {
    fn default() -> Self {
        Self {
            rows: (Bound::Included(0), Bound::Unbounded),
            joined: false,
            escapes: false,
            alternate: false,
        }
    }
}

impl Capture {
    /// The screen as plain rows.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// All the history too.
    #[must_use]
    pub fn history(self) -> Self {
        self.rows(..)
    }

    /// These rows: 0 is the top of the screen, and -1 the last row of history. So `-100..` is the
    /// screen and a hundred rows before it. An end beyond what exists stops at the nearest row.
    #[must_use]
    pub fn rows(self, rows: impl RangeBounds<i32>) -> Self {
        Self {
            rows: (rows.start_bound().cloned(), rows.end_bound().cloned()),
            ..self
        }
    }

    /// Joins rows that wrapped back into lines.
    #[must_use]
    pub fn joined(self) -> Self {
        Self {
            joined: true,
            ..self
        }
    }

    /// Keeps colours and attributes, as escape sequences.
    #[must_use]
    pub fn escapes(self) -> Self {
        Self {
            escapes: true,
            ..self
        }
    }

    /// The screen that a full-screen program is covering, instead of the program's own. It is
    /// empty when there is no such program.
    #[must_use]
    pub fn alternate(self) -> Self {
        Self {
            alternate: true,
            ..self
        }
    }
}

impl Pane {
    /// The screen as plain text.
    ///
    /// Every line ends in a line feed. Spaces at the ends of lines and blank lines at the end are
    /// dropped, because releases disagree about them. A tab is spaces up to 3.5a.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "capture-pane")]
    pub fn capture(&self) -> Result<Text> {
        self.capture_with(Capture::new())
    }

    /// As [`capture`](Self::capture), with history, a range of rows, joined lines or colours.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) for an empty range.
    pub fn capture_with(&self, capture: Capture) -> Result<Text> {
        let row = |bound, inward: i32| match bound {
            Bound::Included(row) => Some(row),
            Bound::Excluded(row) => Some(i32::saturating_add(row, inward)),
            Bound::Unbounded => None,
        };
        let (first, last) = (row(capture.rows.0, 1), row(capture.rows.1, -1));
        if first.zip(last).is_some_and(|(first, last)| first > last) {
            return Err(Error::invalid("range of rows", "it is empty"));
        }
        // tmux ignores a row beyond what an `i16` holds.
        let name = |row: Option<i32>| {
            row.map_or("-".into(), |row| {
                row.clamp(-i32::MAX, i16::MAX.into()).to_string()
            })
        };
        let command = self
            .command("capture-pane")
            .arg("-p")
            .opt("-S", (first != Some(0)).then(|| name(first)))
            .opt("-E", last.map(|_| name(last)))
            .flag("-J", capture.joined)
            .flag("-e", capture.escapes)
            .flag("-aq", capture.alternate);
        Ok(tidy(&self.daemon.call().then(command).output()?).into())
    }
}

pub(crate) fn trim_spaces(line: &[u8]) -> &[u8] {
    &line[..line.rfind_not_byteset(" \t").map_or(0, |last| last + 1)]
}

/// Drops the spaces at the end of each line.
pub(crate) fn trim_lines(text: &[u8]) -> Vec<u8> {
    text.split(|&byte| byte == b'\n')
        .map(trim_spaces)
        .collect::<Vec<_>>()
        .join(&b'\n')
}

/// Drops those spaces, and the blank lines at the end.
pub(crate) fn tidy(capture: &[u8]) -> Vec<u8> {
    let mut tidy = Vec::with_capacity(capture.len());
    for line in text::lines(capture.trim_ascii_end()) {
        tidy.extend_from_slice(trim_spaces(line));
        tidy.push(b'\n');
    }
    tidy
}
