//! Making lines of plain text out of what a program sends to tmux's terminal.

use std::{fmt, mem};

use bstr::ByteSlice;

use crate::base::escapes::{Part, Scanner};
use crate::base::text::Text;

const LONGEST_LINE: usize = 1 << 20;

const BACKSPACE: u8 = 0x08;

#[derive(Default)]
pub(crate) struct Plain {
    scanner: Scanner,
    line: Vec<u8>,
    /// A carriage return has come, so any more text starts the line again.
    has_returned: bool,
}

/// The text of all of `bytes`, with a line feed after each whole line. No line is cut.
pub(crate) fn text_of(bytes: &[u8]) -> Vec<u8> {
    let (mut plain, mut text) = (Plain::default(), Vec::with_capacity(bytes.len()));
    for &byte in bytes {
        if plain.ends_a_line(byte) {
            text.append(&mut plain.line);
            text.push(b'\n');
        }
    }
    text.append(&mut plain.line);
    text
}

impl Plain {
    /// The line that `byte` completes.
    pub fn read(&mut self, byte: u8) -> Option<Text> {
        if self.ends_a_line(byte) {
            return Some(mem::take(&mut self.line).into());
        }
        (self.line.len() > LONGEST_LINE).then(|| {
            let rest = self.line.split_off(self.start_of_last_character());
            mem::replace(&mut self.line, rest).into()
        })
    }

    /// The line that has no end, if there is one.
    pub fn rest(&mut self) -> Option<Text> {
        Some(mem::take(&mut self.line).into()).filter(|line: &Text| !line.is_empty())
    }

    /// Applies `byte` to the line, and tells whether that is now whole.
    fn ends_a_line(&mut self, byte: u8) -> bool {
        match (self.scanner.next(byte), byte) {
            (Part::Control, b'\n') => return true,
            (Part::Control, b'\r') => self.has_returned = true,
            (Part::Control, BACKSPACE) if !self.has_returned => {
                self.line.truncate(self.start_of_last_character());
            }
            (Part::Text, _) | (Part::Control, b'\t') => {
                if mem::take(&mut self.has_returned) {
                    self.line.clear();
                }
                self.line.push(byte);
            }
            _ => {}
        }
        false
    }

    fn start_of_last_character(&self) -> usize {
        let last = self.line.char_indices().next_back();
        last.map_or(0, |(start, ..)| start)
    }
}

impl fmt::Debug for Plain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plain").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(output: &str) -> Vec<Text> {
        let mut plain = Plain::default();
        let lines = Vec::from_iter(output.bytes().filter_map(|byte| plain.read(byte)));
        lines.into_iter().chain(plain.rest()).collect()
    }

    #[test]
    fn sequences_and_controls_are_left_out() {
        for output in [
            "a\tb é\r\n",
            "\x1b[1;38:5:9ma\tb\x1b[m é\x1b[K\r\r\n",
            "\x1b]0;a title\x07a\tb \x1b]8;;http://x/\x1b\\é\x1b]8;;\x1b\\\n",
            "\x1bkname\x1b\\\x1b(B\x1b7a\tb é\x07\x1b[?25h",
            "\x1bP1$r\n\x1b\\a\tb é\n",
            "10% of a long line\ra\tb é\r\n",
            "a\tb 日\x08 \x08é\n",
            "\x1b[3\x18a\tb é\n",
        ] {
            assert_eq!(lines(output), ["a\tb é"], "{output:?}");
        }
    }

    #[test]
    fn empty_lines_are_kept() {
        assert_eq!(lines("\r\na\r\n\r\n"), ["", "a", ""]);
    }

    #[test]
    fn whole_text_keeps_its_tabs_its_last_spaces_and_its_long_lines() {
        let long = "x".repeat(2 * LONGEST_LINE);
        let output = format!("a\tb  \r\n\x1b[1m{long}\r\n5%\rdone");
        assert!(text_of(output.as_bytes()) == format!("a\tb  \n{long}\ndone").as_bytes());
    }

    #[test]
    fn a_long_line_is_cut_between_characters() {
        let long = "日".repeat(LONGEST_LINE / 2);
        let lines = lines(&long);
        let parts: Option<Vec<&str>> = lines.iter().map(Text::to_str).collect();
        assert_eq!(
            (lines.len(), parts.map(|parts| parts.concat())),
            (2, Some(long))
        );
    }
}
