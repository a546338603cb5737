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

/// Has the whole screen scroll again, and leaves the cursor where it is. It is for `printf`.
const NO_REGION: &str = r"\0337\033[r\0338";

/// What a line feed becomes on its way through one terminal, through a raw one, or through two.
const LINE_FEEDS: [&str; 3] = ["\r\n", "\n", "\r\r\n"];

/// The markers of one job.
#[derive(Debug, Clone, Copy)]
pub(super) struct Markers {
    pub id: u64,
}

/// The last marker of a job, as a pane shows it.
#[derive(Debug, Clone, Copy)]
pub(super) struct LastMarker {
    /// A job that 0.2.0 has staged has none there.
    pub status: Option<i32>,
    /// Whether it has a row to itself, below the output.
    pub is_in_place: bool,
}

impl LastMarker {
    pub fn misplaced(self) -> Self {
        Self {
            is_in_place: false,
            ..self
        }
    }
}

/// Whether `row` is the last marker of some job.
pub(super) fn is_last_marker(row: &[u8]) -> bool {
    row.starts_with_str(format!("[/{PREFIX}")) && row.ends_with_str("]")
}

/// The job's name, if `row` is a last marker.
pub(super) fn name_in_last_marker(row: &[u8]) -> Option<&str> {
    let rest = row.strip_prefix(b"[/").filter(|_| is_last_marker(row))?;
    let length = rest
        .iter()
        .take_while(|&&it| it.is_ascii_alphanumeric() || it == b'_');
    rest[..length.count()].to_str().ok()
}

/// Whether `line` holds the first marker of some job.
pub(super) fn is_first_marker(line: &[u8]) -> bool {
    line.contains_str(format!("[{PREFIX}"))
}

impl Markers {
    pub fn name(self) -> String {
        format!("{PREFIX}{:012x}", self.id)
    }

    /// How the shell's answer to the probe of a typed job starts.
    pub fn answer(self) -> String {
        format!("[?{}:", self.name())
    }

    /// The arguments with which `printf` prints the first marker.
    ///
    /// It first undoes the modes that would lose output: a scrolling region, no wrapping, inserting
    /// and, if it `leaves_alternate`, that screen. It erases any old text below the cursor. It then
    /// saves the cursor, so that a job which restores that does not go back past the marker.
    pub fn start(self, leaves_alternate: bool) -> String {
        // Behind a wrapper the alternate screen may be another terminal's. Leaving one that is not
        // on would move the cursor, so it is entered first.
        let screen = if leaves_alternate {
            r"\033[?1049h\033[?1049l"
        } else {
            ""
        };
        let modes = r"\033[?7h\033[4l";
        format!(
            r"'{screen}{NO_REGION}{modes}\r\033[J[%s]\r\n\0337' {}",
            self.name()
        )
    }

    /// Those for the last marker. The status must follow as one more.
    ///
    /// It ends any escape sequence that was left open, and then shows whether it is
    /// [in place](LastMarker::is_in_place). It steps right before its line feed, so it is indented
    /// if line feeds no longer go back to the margin. It pushes aside any text in its row, and the
    /// rows below make room for the prompt, which a scrolling region could keep in the same row.
    pub fn end(self) -> String {
        format!(
            r"'\033\134\033[C\n\033[28\100[/%s %s]{NO_REGION}\r\n\033[L' {}",
            self.name()
        )
    }

    /// How the first marker ends in a log, for each way in which its line feed can get there.
    pub fn first_in_bytes(self) -> [String; 3] {
        LINE_FEEDS.map(|line_feed| format!("[{}]\r{line_feed}\x1b7", self.name()))
    }

    /// How the last marker starts there.
    pub fn last_in_bytes(self) -> [String; 3] {
        LINE_FEEDS.map(|line_feed| format!("\x1b\\\x1b[C{line_feed}\x1b[28@[/{}", self.name()))
    }

    /// What may be this job's of `text`, which lacks its first marker. That is what follows all
    /// other jobs, the line that started this one, and what is left of the marker. It is nothing if
    /// another job has no end.
    pub fn after_all_older(self, text: &[u8]) -> &[u8] {
        let name = self.name();
        let end_of_name = format!("{}]", &name[name.len() - 4..]);
        let traces = [&format!("[/{PREFIX}"), "_tmuxkit= ", &end_of_name];
        let rest = match traces.iter().filter_map(|trace| text.rfind(trace)).max() {
            Some(at) => text[at..].split_once_str("\n").unwrap_or_default().1,
            None => text,
        };
        let last_start = text.rfind(format!("[{PREFIX}"));
        let is_open = last_start.is_some_and(|at| !text[at..].contains_str(traces[0]));
        if is_open {
            &[]
        } else {
            rest.trim_start_with(|letter| letter == '\n')
        }
    }

    /// What comes before the first marker, and what follows its line.
    pub fn split_at_start(self, text: &[u8]) -> Option<(&[u8], &[u8])> {
        let (above, rest) = text.split_once_str(&format!("[{}]", self.name()))?;
        let rest = rest.trim_start_with(|letter| letter == ' ');
        Some((above, rest.strip_prefix(b"\n").unwrap_or(rest)))
    }

    /// What comes before the last marker.
    pub fn before_end(self, text: &[u8]) -> Option<&[u8]> {
        let (output, ..) = self.split_at_end(text)?;
        // The marker starts with a line feed of its own.
        let output = output.trim_end_with(|letter| letter == ' ');
        Some(output.strip_suffix(b"\n").unwrap_or(output))
    }

    pub fn last(self, text: &[u8]) -> Option<LastMarker> {
        let (before, inside, after) = self.split_at_end(text)?;
        let is_alone = before.last().is_none_or(|&byte| byte == b'\n')
            && after.first().is_none_or(|&byte| byte == b'\n');
        Some(LastMarker {
            status: inside.strip_prefix(b" ").and_then(digits),
            is_in_place: is_alone,
        })
    }

    /// What comes before a whole last marker, what that holds after the name, and what follows.
    fn split_at_end(self, text: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
        let (before, rest) = text.split_once_str(&format!("[/{}", self.name()))?;
        let (inside, after) = rest.split_once_str("]")?;
        Some((before, inside, after))
    }
}
