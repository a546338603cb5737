//! The lines that a shell prints round a job.
//!
//! `printf` puts each together from its parts, so neither the echo of a typed line nor a shell's
//! trace ever shows one.

use bstr::ByteSlice;

use crate::base::text::digits;
use crate::command::PREFIX;

/// How a typed line starts. A line editor in vi's command mode takes the `i` for a key and starts
/// inserting, so the shell reads an assignment to one of two names, and both are harmless. The
/// space keeps the line out of most shells' history.
pub(super) const LEAD: &str = " i_tmuxkit= ";

/// The markers of one job.
#[derive(Debug, Clone, Copy)]
pub(super) struct Markers {
    pub id: u64,
}

/// Whether `row` is the last marker of some job.
pub(super) fn is_last_marker(row: &[u8]) -> bool {
    row.starts_with_str(format!("[/{PREFIX}")) && row.ends_with_str("]")
}

/// Whether `line` holds the first marker of some job.
pub(super) fn is_first_marker(line: &[u8]) -> bool {
    line.contains_str(format!("[{PREFIX}"))
}

/// What follows all the jobs whose markers are in `text`. That is nothing if the last has no end.
pub(super) fn after_every_job(text: &[u8]) -> &[u8] {
    let last = text.rsplit_once_str(&format!("[/{PREFIX}"));
    let rest = last.map_or(text, |(_, it)| {
        it.split_once_str("\n").unwrap_or_default().1
    });
    if is_first_marker(rest) { &[] } else { rest }
}

impl Markers {
    pub fn name(self) -> String {
        format!("{PREFIX}{:012x}", self.id)
    }

    /// How the shell's answer to the probe of a typed job starts.
    pub fn answer(self) -> String {
        format!("[?{}:", self.name())
    }

    /// The arguments with which `printf` prints the first marker, having erased any old text below
    /// the cursor.
    pub fn start(self) -> String {
        format!(r"'\r\033[J[%s]\n' {}", self.name())
    }

    /// Those for the last marker, which first ends any escape sequence that was left open. The
    /// status must follow as one more.
    pub fn end(self) -> String {
        format!(r"'\033\134\n[/%s %s]\n' {}", self.name())
    }

    /// What follows the line of the first marker.
    pub fn after_start(self, text: &[u8]) -> Option<&[u8]> {
        let (_, rest) = text.split_once_str(&format!("[{}]", self.name()))?;
        let rest = rest.trim_start_with(|letter| letter == ' ');
        Some(rest.strip_prefix(b"\n").unwrap_or(rest))
    }

    /// What comes before the last marker.
    pub fn before_end(self, text: &[u8]) -> Option<&[u8]> {
        let (output, _) = self.split_at_end(text)?;
        // The marker starts with a line feed of its own.
        Some(output.strip_suffix(b"\n").unwrap_or(output))
    }

    pub fn status(self, text: &[u8]) -> Option<i32> {
        let (_, status) = self.split_at_end(text)?;
        digits(status.strip_prefix(b" ")?)
    }

    /// What comes before a whole last marker, and what that holds after the name.
    fn split_at_end(self, text: &[u8]) -> Option<(&[u8], &[u8])> {
        let (before, rest) = text.split_once_str(&format!("[/{}", self.name()))?;
        let (inside, _) = rest.split_once_str("]")?;
        Some((before, inside))
    }
}
