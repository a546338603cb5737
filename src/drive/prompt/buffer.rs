//! What the screen shows of a shell's *edit buffer*: all that has been typed and has not run yet.
//!
//! A buffer can have many rows, and its last can be empty or look like a prompt. So the cursor's
//! row proves nothing alone. The screen must also show that the buffer starts in that row.

use bstr::ByteSlice;

use super::facts::{Facts, View};
use super::fingerprint::Fingerprint;
use super::line;

impl Facts {
    /// Whether the screen shows that the buffer is empty. `bare` tells whether the cursor's row
    /// looks so.
    pub(super) fn shows_an_empty_buffer(&self, bare: bool) -> bool {
        let view = &self.view;
        let hides_keys = (self.front.terminal).is_some_and(|it| it.canonical && !it.echoes);
        if hides_keys || view.has_text_after_cursor() || view.has_text_below_cursor() {
            return false;
        }
        let is_clean = bare || view.line().is_empty();
        match self.jobs.rows_since_one_ended {
            // What follows a job is a new prompt, and Ctrl-C has shown how tall a tall one is.
            Some(1) => is_clean,
            Some(rows) => is_clean && view.knows(Fingerprint::of_tall(rows, view.line())),
            None => bare && view.shows_no_earlier_prompt(),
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

    /// Whether text follows the cursor in its row, other than a prompt at the right edge.
    pub fn has_text_after_cursor(&self) -> bool {
        const GAP: &str = "   ";
        const RIGHT_MARGIN: u32 = 4;
        let row = &self.cursor_row;
        let is_on_the_right =
            row.after.starts_with(GAP) && row.end + RIGHT_MARGIN >= self.report.width;
        !self.report.under_cursor.trim().is_empty() || !(row.after.is_empty() || is_on_the_right)
    }

    pub fn has_text_below_cursor(&self) -> bool {
        self.rows_below_cursor().any(|row| !row.is_empty())
    }
}
