//! Making lines of plain text out of what a program sends to tmux's terminal.

use std::collections::VecDeque;
use std::{fmt, mem};

use bstr::ByteSlice;

use crate::base::text::Text;

const LONGEST_LINE: usize = 1 << 20;

const BELL: u8 = 0x07;
const BACKSPACE: u8 = 0x08;
const ESCAPE: u8 = 0x1b;
/// Either of these ends any sequence.
const CANCEL: u8 = 0x18;
const SUBSTITUTE: u8 = 0x1a;

#[derive(Default)]
pub(super) struct Plain {
    within: Within,
    line: Vec<u8>,
    /// A carriage return has come, so any more text starts the line again.
    has_returned: bool,
}

/// What the next byte is part of.
#[derive(Default, Clone, Copy)]
enum Within {
    #[default]
    Text,
    /// Right after `ESC`.
    Escape,
    /// A sequence such as `ESC ( B`.
    Short,
    /// `ESC [`, up to its letter.
    Control,
    /// `ESC ]`, up to a bell or `ESC \`.
    Command,
    /// Any other string, up to `ESC \`. Among them is tmux's own `ESC k`, which names a window.
    String,
}

impl Plain {
    /// Adds the lines that `bytes` complete to `lines`.
    pub fn read(&mut self, bytes: &[u8], lines: &mut VecDeque<Text>) {
        for &byte in bytes {
            self.within = match (self.within, byte) {
                (_, ESCAPE) => Within::Escape,
                (_, CANCEL | SUBSTITUTE) | (Within::Command, BELL) => Within::Text,
                (within @ (Within::Command | Within::String), _) => within,
                (within, ..b' ' | 0x7f) => {
                    self.control(byte, lines);
                    within
                }
                (Within::Text, _) => {
                    self.print(byte, lines);
                    Within::Text
                }
                (Within::Escape, b'[') => Within::Control,
                (Within::Escape, b']') => Within::Command,
                (Within::Escape, b'P' | b'X' | b'^' | b'_' | b'k') => Within::String,
                (Within::Escape | Within::Short, ..b'0') => Within::Short,
                (Within::Control, ..b'@') => Within::Control,
                (Within::Escape | Within::Short | Within::Control, _) => Within::Text,
            };
        }
    }

    /// The line that has no end, if there is one.
    pub fn rest(&mut self) -> Option<Text> {
        Some(mem::take(&mut self.line).into()).filter(|line: &Text| !line.is_empty())
    }

    fn control(&mut self, byte: u8, lines: &mut VecDeque<Text>) {
        match byte {
            b'\n' => lines.push_back(mem::take(&mut self.line).into()),
            b'\r' => self.has_returned = true,
            b'\t' => self.print(byte, lines),
            BACKSPACE if !self.has_returned => {
                let last = self.line.char_indices().next_back();
                self.line.truncate(last.map_or(0, |(start, ..)| start));
            }
            _ => {}
        }
    }

    fn print(&mut self, byte: u8, lines: &mut VecDeque<Text>) {
        /// The most bytes by which a line waits for the end of a character.
        const CHARACTER: usize = 3;
        if mem::take(&mut self.has_returned) {
            self.line.clear();
        }
        let continues_a_character = (0x80..0xc0).contains(&byte);
        if self.line.len() >= LONGEST_LINE + if continues_a_character { CHARACTER } else { 0 } {
            lines.push_back(mem::take(&mut self.line).into());
        }
        self.line.push(byte);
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

    /// The lines of `output`, when it comes a byte at a time.
    fn lines(output: &str) -> Vec<Text> {
        let mut plain = Plain::default();
        let mut lines = VecDeque::new();
        for byte in output.bytes() {
            plain.read(&[byte], &mut lines);
        }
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
