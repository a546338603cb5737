//! A logged job's bytes so far, and which of them are its output. Nothing here reads the log.

use bstr::ByteSlice;

use super::cutter::Cutter;
use super::ledger::Ended;
use crate::base::plain::text_of;
use crate::base::text::{self, Text};
use crate::host::store::Piece;

/// What has been read of a job's bytes.
pub(super) struct Collected {
    pub cutter: Cutter,
    pub bytes: Vec<u8>,
    /// Whether some were trimmed from the log first.
    pub has_a_gap: bool,
    /// Whether the log has stopped.
    pub is_cut_off: bool,
}

impl Collected {
    pub fn new(cutter: Cutter) -> Self {
        Self {
            cutter,
            bytes: Vec::new(),
            has_a_gap: false,
            is_cut_off: false,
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

    /// How many of the bytes are the job's, or `None` if that cannot be told. `shown` is the output
    /// that the screen has given.
    pub fn own_length(&self, ended: Ended, shown: &Text) -> Option<usize> {
        let (all, offset) = (self.bytes.len(), self.cutter.offset());
        match ended.origin.log?.end {
            _ if !self.cutter.has_begun() => None,
            Some(end) => all.checked_sub(offset.checked_sub(end)?.try_into().ok()?),
            None if ended.lines.is_none() => self.cutter.has_last_marker().then_some(all),
            None => length_through_last_line(&self.bytes, shown.as_bytes()),
        }
    }
}

/// How many of `bytes` there are up to the end of the last line that `shown` has. A job that is cut
/// short prints no last marker, and only the screen's rules tell its lines from the prompt.
fn length_through_last_line(bytes: &[u8], shown: &[u8]) -> Option<usize> {
    let letters = |line: &[u8]| Vec::from_iter(line.iter().copied().filter(u8::is_ascii_graphic));
    let Some(last) = text::lines(shown.trim_ascii_end()).last().map(letters) else {
        return Some(0);
    };
    let mut length = bytes.len();
    for line in bytes.lines_with_terminator().rev() {
        if letters(&text_of(line)) == last {
            return Some(length);
        }
        length -= line.len();
    }
    None
}
