//! What the screen shows of a shell's *edit buffer*: all that has been typed and has not run yet.
//!
//! A buffer can have many rows, and its last can be empty or look like a prompt. So the cursor's
//! row proves nothing alone. The screen must also show that the buffer starts in that row.

use bstr::ByteSlice;

use super::facts::{Facts, View};
use super::line;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::drive) enum Buffer {
    /// It is empty, or is the terminal's own line, which is erased whenever a line is typed.
    Empty,
    /// The cursor's row looks empty, and may be the end of a longer buffer.
    Unsure,
    /// It seems to hold text, or the shell to have read the start of a command.
    InUse,
}

impl Facts {
    /// `bare` tells whether the cursor's row looks like a prompt alone.
    pub(super) fn buffer(&self, bare: bool) -> Buffer {
        let (view, follows_a_job) = (&self.view, self.jobs.has_one_just_ended);
        let is_clean = bare || (view.line().is_empty() && !view.has_text_after_cursor());
        if !is_clean || view.follows_an_unfinished_line() {
            return Buffer::InUse;
        }
        match self.front.terminal {
            Some(terminal) if terminal.has_an_erasable_line() => Buffer::Empty,
            // What was typed during a job is in that line, and does not show after the prompt.
            Some(terminal) if terminal.canonical => Buffer::InUse,
            _ if view.has_text_below_cursor() => Buffer::InUse,
            _ if line::may_end_in_a_typed_sign(view.printed_line()) => Buffer::Unsure,
            _ if follows_a_job || (bare && view.shows_no_earlier_prompt()) => Buffer::Empty,
            _ => Buffer::Unsure,
        }
    }
}

impl View {
    /// Whether no row above the cursor can be the start of a buffer. One that has scrolled out of
    /// sight would have left the cursor on the last row.
    fn shows_no_earlier_prompt(&self) -> bool {
        let may_start_it = |row: &[u8]| line::holds_a_prompt(&format!("{} ", row.to_str_lossy()));
        self.report.cursor_y + 1 < self.report.height && !self.rows_above_cursor().any(may_start_it)
    }

    /// Whether the last text above the prompt is a command that would run with the next line. The
    /// prompt that asks for that line can look like any other.
    fn follows_an_unfinished_line(&self) -> bool {
        let has_text = |row: &&[u8]| *row != self.line().trim_end().as_bytes();
        let last = self.rows_above_cursor().filter(has_text).last();
        last.is_some_and(|row| line::is_unfinished(&row.to_str_lossy()))
    }

    /// Whether text follows the cursor in its row, other than a prompt at the right edge.
    pub fn has_text_after_cursor(&self) -> bool {
        const GAP: &str = "   ";
        const RIGHT_MARGIN: u32 = 4;
        let row = &self.cursor_row;
        let text = row.after.trim_start();
        let start = self.report.cursor_x as usize + row.after.len() - text.len();
        // Typed text has a gap between it and such a prompt, and starts on the left.
        let is_one_piece = !text.contains(GAP) || start >= self.report.width as usize / 2;
        let is_at_the_edge = row.end + RIGHT_MARGIN >= self.report.width;
        let is_on_the_right = row.after.starts_with(GAP) && is_at_the_edge && is_one_piece;
        !self.report.under_cursor.trim().is_empty() || !(row.after.is_empty() || is_on_the_right)
    }

    pub fn has_text_below_cursor(&self) -> bool {
        self.rows_below_cursor().any(|row| !row.is_empty())
    }
}
