//! A logged job's bytes so far, and which of them are its output. Nothing here reads the log.

use bstr::ByteSlice;

use super::cutter::Cutter;
use super::ledger::{Phase, Route};
use super::transcript::{RunOutput, Transcript};
use crate::base::plain::text_of;
use crate::base::text;
use crate::drive::prompt::{Fingerprint, holds_a_prompt};
use crate::host::store::{Piece, Store};

/// What has been read of a job's bytes.
pub(super) struct Collected {
    pub cutter: Cutter,
    pub bytes: Vec<u8>,
    /// Whether some were trimmed from the log first.
    pub has_a_gap: bool,
    /// Whether the log has stopped.
    pub is_cut_off: bool,
    /// The log, once tmux has named it.
    pub store: Option<Store>,
}

impl Collected {
    pub fn new(cutter: Cutter) -> Self {
        Self {
            cutter,
            bytes: Vec::new(),
            has_a_gap: false,
            is_cut_off: false,
            store: None,
        }
    }

    /// Takes in what a reader has found at `offset`. A clone of the job may have done so already.
    pub fn take(&mut self, offset: u64, piece: Piece, buffer: &[u8]) {
        let known = self.cutter.needed().saturating_sub(offset);
        match piece {
            Piece::Bytes(count) => {
                let new = &buffer[count.min(known as usize)..count];
                self.bytes.append(&mut self.cutter.take(new));
            }
            Piece::Gap(lost) if lost > known => {
                self.has_a_gap |= self.cutter.lose(lost - known) > 0;
            }
            Piece::End => self.is_cut_off = true,
            _ => {}
        }
    }

    /// Where the job's bytes end, or `None` if that cannot be told. `shown` is the output that the
    /// screen has given.
    pub fn end(&self, seen: &Transcript, shown: &RunOutput) -> Option<End> {
        let (all, offset) = (self.bytes.len(), self.cutter.offset());
        let sure = |length| {
            Some(End {
                length,
                is_sure: true,
            })
        };
        let live = match seen.phase()? {
            _ if !self.cutter.has_begun() => return None,
            Phase::Live(live) => live,
            Phase::Ended(ended) => {
                let beyond = offset.checked_sub(ended.origin.log?.end?)?;
                return sure(all.checked_sub(beyond.try_into().ok()?)?);
            }
            Phase::Queued(..) => return None,
        };
        // A typed job that was cut short gets its last marker later, after its prompt.
        let is_marked_late = live.route == Route::Typed && live.asked.is_some();
        match self.cutter.has_last_marker() {
            true if !is_marked_late => sure(all),
            false if self.is_cut_off || (seen.has_end() && !is_marked_late) => None,
            _ if seen.has_start && shown.output.as_bytes().trim_ascii().is_empty() => sure(0),
            _ => before_the_prompt(&self.bytes, shown.output.as_bytes(), live.prompt),
        }
    }
}

/// How many of the collected bytes are the job's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct End {
    pub length: usize,
    pub is_sure: bool,
}

/// Finds the end of a job that was cut short, and so printed no last marker. The screen's rules
/// have told its last line, which `shown` ends in. It ends where a prompt first follows that line.
fn before_the_prompt(bytes: &[u8], shown: &[u8], prompt: Fingerprint) -> Option<End> {
    /// The most lines that a prompt is taken to have.
    const PROMPT_LINES: usize = 3;
    let letters = |line: &[u8]| Fingerprint::of_letters(line);
    // The screen has such an echo over a progress bar, where the log has it after one.
    let has_an_echo = |line: &[u8]| line.contains_str("^C") || line.contains_str("^Z");
    let last = text::lines(shown.trim_ascii_end())
        .last()
        .unwrap_or_default();
    let (mut length, mut first_prompt) = (0, None);
    // The end of the latest line that is like the last, and how many have come since.
    let mut latest: Option<(usize, usize)> = None;
    for raw in bytes.lines_with_terminator() {
        let (line, start) = (text_of(raw), length);
        length += raw.len();
        if line.trim_ascii().is_empty() {
            continue;
        }
        if letters(&line) == letters(last) || (has_an_echo(last) && has_an_echo(raw)) {
            latest = Some((length, 0));
            continue;
        }
        first_prompt = first_prompt.or(prompt.starts(&line).then_some(start));
        if let Some((_, since)) = latest.as_mut().filter(|(_, since)| *since < PROMPT_LINES) {
            if prompt.starts(&line)
                || holds_a_prompt(&format!("{} ", line.trim_ascii_end().as_bstr()))
            {
                break;
            }
            *since += 1;
        }
    }
    let (length, is_sure) = match latest {
        Some((length, since)) => (length, since < PROMPT_LINES),
        None => (first_prompt?, false),
    };
    Some(End { length, is_sure })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_that_was_cut_short_ends_before_the_first_prompt_after_its_last_line() {
        // A `|` is at the end, and a `?` at one that is not sure.
        for (log, shown) in [
            ("a\r\n^C\r\n|$ ", "a\n^C\n"),
            ("a\r\n^C\r\n|", "a\n^C\n"),
            ("mine\r\n^C\r\n|$ sleep 9\r\n^C\r\n$ ", "mine\n^C\n"),
            ("a\r\n5/10 built\r^C\r\n|\r\n~/src\r\n1 % ", "^C10 built\n"),
            ("^C\r\n1\r\n2\r\n3\r\n^C\r\n|$ ", "3\n^C\n"),
            ("$ make\r\ny\r\nn\r\ny\r\n|$ echo y\r\ny\r\n$ ", "n\ny\n"),
            ("a\tb\r\n\x1b[A\x1b[2Kc\r\n|$ ", "c\n"),
            ("abc\x1b[2Dx\r\n?$ ", "axc\n"),
            ("last\r\n?1\r\n2\r\n3\r\n", "last\n"),
        ] {
            let bytes = log.replace(['|', '?'], "");
            let end = before_the_prompt(bytes.as_bytes(), shown.as_bytes(), Fingerprint::of("$ "));
            let (length, is_sure) = (log.find(['|', '?']).unwrap(), log.contains('|'));
            assert_eq!(end, Some(End { length, is_sure }), "{log:?}");
        }
        assert_eq!(
            before_the_prompt(b"a\r\n", b"b\n", Fingerprint::of("$ ")),
            None
        );
    }
}
