//! Reading what a pane shows.

mod styled;

use std::ops::{Bound, RangeBounds};

use bstr::ByteSlice;

use super::Pane;
use crate::base::error::{Error, Result};
use crate::base::text::{self, Text};

/// What to capture; see [`Pane::capture_with`]. The default is the screen as plain rows.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let timeout = std::time::Duration::from_secs(30);
/// use tmuxkit::{Capture, NewSession};
///
/// let program = "echo a line that is too long for one row; read line";
/// let pane = server.new_session(NewSession::new().size(20, 5).shell(program))?.pane;
/// pane.wait_for_text("row", timeout)?;
///
/// let text = pane.capture_with(Capture::new().history().joined())?;
/// assert_eq!(text, "a line that is too long for one row\n");
/// # Ok::<(), tmuxkit::Error>(())
/// ```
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
    /// Captures the screen as plain rows.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Captures all the history as well as the screen.
    #[must_use]
    pub fn history(self) -> Self {
        self.rows(..)
    }

    /// Captures these rows. Row 0 is the top of the screen, and -1 is the last row of history. So
    /// `-100..` is the screen and a hundred rows before it. An end beyond what exists stops at the
    /// nearest row.
    #[must_use]
    pub fn rows(mut self, rows: impl RangeBounds<i32>) -> Self {
        self.rows = (rows.start_bound().cloned(), rows.end_bound().cloned());
        self
    }

    /// Joins rows that wrapped back into lines.
    #[must_use]
    pub fn joined(mut self) -> Self {
        self.joined = true;
        self
    }

    /// Keeps colours and attributes, as escape sequences. Spaces at the end of a line are kept too
    /// if they can be seen, as in an inverse or coloured bar.
    #[must_use]
    pub fn escapes(mut self) -> Self {
        self.escapes = true;
        self
    }

    /// Captures the ordinary screen that a full-screen program, such as an editor, is covering.
    ///
    /// Despite the name, which follows tmux's manual, this is not the full-screen program's own
    /// screen: a capture without this option gives that. The result is empty when no such program
    /// is running.
    #[must_use]
    pub fn alternate(mut self) -> Self {
        self.alternate = true;
        self
    }

    /// The first row to capture, or `None` for the start of the history.
    fn first_row(&self) -> Option<i32> {
        match self.rows.start_bound() {
            Bound::Included(&row) => Some(row),
            Bound::Excluded(&row) => Some(row.saturating_add(1)),
            Bound::Unbounded => None,
        }
    }

    /// The last row to capture, or `None` for the bottom of the screen.
    fn last_row(&self) -> Option<i32> {
        match self.rows.end_bound() {
            Bound::Included(&row) => Some(row),
            Bound::Excluded(&row) => Some(row.saturating_sub(1)),
            Bound::Unbounded => None,
        }
    }
}

impl Pane {
    /// Returns the pane's screen as plain text.
    ///
    /// Every line ends in a line feed. Spaces at the ends of lines and blank lines at the end are
    /// dropped, because releases disagree about them. Up to tmux 3.5a, a tab comes back as spaces.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let timeout = std::time::Duration::from_secs(30);
    /// use tmuxkit::NewSession;
    ///
    /// let pane = server.new_session(NewSession::new().shell("echo hello; read line"))?.pane;
    /// pane.wait_for_text("hello", timeout)?;
    /// assert_eq!(pane.capture()?, "hello\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "capture-pane")]
    pub fn capture(&self) -> Result<Text> {
        self.capture_with(Capture::new())
    }

    /// Returns the pane's text as [`capture`](Self::capture) does, but with history, a range of
    /// rows, joined lines or colours.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let timeout = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Capture, NewSession};
    ///
    /// let program = "echo one; echo two; echo three; read line";
    /// let pane = server.new_session(NewSession::new().shell(program))?.pane;
    /// pane.wait_for_text("three", timeout)?;
    /// assert_eq!(pane.capture_with(Capture::new().rows(0..2))?, "one\ntwo\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) for an empty range.
    pub fn capture_with(&self, capture: Capture) -> Result<Text> {
        let first = capture.first_row();
        let last = capture.last_row();
        if let (Some(first), Some(last)) = (first, last)
            && first > last
        {
            return Err(Error::invalid("range of rows", "it is empty"));
        }
        let start = match first {
            // The top of the screen is tmux's default, and `-` is the start of the history.
            Some(0) => None,
            Some(row) => Some(row_argument(row)),
            None => Some("-".into()),
        };
        let command = self
            .command("capture-pane")
            .arg("-p")
            .opt("-S", start)
            .opt("-E", last.map(row_argument))
            .flag("-J", capture.joined)
            .flag("-eN", capture.escapes)
            .flag("-aq", capture.alternate);
        let output = self.call().then(command).output()?;
        let tidy = if capture.escapes { styled::tidy } else { tidy };
        Ok(tidy(&output).into())
    }
}

/// Writes a row's number for tmux, which ignores one that is larger than an `i16` holds.
fn row_argument(row: i32) -> String {
    row.clamp(-i32::MAX, i16::MAX.into()).to_string()
}

/// Drops the spaces and tabs at the end of a line.
pub(crate) fn trim_spaces(line: &[u8]) -> &[u8] {
    match line.rfind_not_byteset(" \t") {
        Some(last) => &line[..=last],
        None => &[],
    }
}

/// Drops the spaces at the end of each line.
pub(crate) fn trim_lines(text: &[u8]) -> Vec<u8> {
    text.split(|&byte| byte == b'\n')
        .map(trim_spaces)
        .collect::<Vec<_>>()
        .join(&b'\n')
}

/// Drops the spaces at the end of each line, and the blank lines at the end.
pub(crate) fn tidy(capture: &[u8]) -> Vec<u8> {
    let mut tidy = Vec::with_capacity(capture.len());
    for line in text::lines(capture.trim_ascii_end()) {
        tidy.extend_from_slice(trim_spaces(line));
        tidy.push(b'\n');
    }
    tidy
}
