//! Tidying a capture that has escape sequences, where a space may be something to see.

use bstr::ByteSlice;

use crate::base::text::{self, digits};

/// Drops the blanks at the end of each line that show as nothing, and the empty lines at the end.
/// Every escape sequence stays, since a style carries on into the next line.
pub(super) fn tidy(capture: &[u8]) -> Vec<u8> {
    let mut style = Style::default();
    let mut tidy = Vec::with_capacity(capture.len());
    for line in text::lines(capture) {
        let mut pieces = Vec::new();
        let mut shown = 0;
        let mut rest = line;
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(piece_length(rest));
            pieces.push(piece);
            if is_sequence(piece) {
                style.apply(piece);
            } else if style.shows_blanks() || !matches!(piece, b" " | b"\t") {
                shown = pieces.len();
            }
            rest = after;
        }
        let (shown, unseen) = pieces.split_at(shown);
        let sequences = unseen.iter().filter(|piece| is_sequence(piece));
        tidy.extend(shown.iter().chain(sequences).copied().flatten());
        tidy.push(b'\n');
    }
    let end = tidy.rfind_not_byteset("\n").map_or(0, |last| last + 2);
    tidy.truncate(end);
    tidy
}

/// Whether `piece` takes no cell: an escape sequence, or a shift to or from line drawing.
fn is_sequence(piece: &[u8]) -> bool {
    matches!(piece, [b'\x1b' | b'\x0e' | b'\x0f', ..])
}

/// The length of the style, the link or the one byte that `text` starts with.
fn piece_length(text: &[u8]) -> usize {
    let through = |end: &str| text.find(end).map_or(text.len(), |at| at + end.len());
    match text {
        [b'\x1b', b'[', ..] => through("m"),
        [b'\x1b', b']', ..] => through("\x1b\\"),
        _ => 1,
    }
}

/// The parts of a style that show on a blank cell.
#[derive(Default)]
struct Style {
    background: bool,
    /// Inverse, or a line under, through or over. tmux turns these off only all at once.
    marked: bool,
}

impl Style {
    fn shows_blanks(&self) -> bool {
        self.background || self.marked
    }

    fn apply(&mut self, sequence: &[u8]) {
        let Some([codes @ .., b'm']) = sequence.strip_prefix(b"\x1b[") else {
            return;
        };
        for code in codes.split_str(";") {
            match digits::<u8>(code) {
                Some(0) => *self = Self::default(),
                Some(4 | 7 | 9) => self.marked = true,
                Some(40..=47 | 100..=107) => self.background = true,
                Some(49) => self.background = false,
                // The rest of the sequence is a colour's numbers.
                Some(38 | 58) => return,
                Some(48) => {
                    self.background = true;
                    return;
                }
                // tmux writes a kind of underline as `4:3`, and an overline as `5:3`.
                None => self.marked |= code.contains(&b':'),
                Some(_) => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_blanks_that_show_are_kept() {
        for (capture, expected) in [
            ("a  \n  \n\n", "a\n"),
            ("  \n", ""),
            ("\x1b[7m  \x1b[0m  \n", "\x1b[7m  \x1b[0m\n"),
            ("\x1b[7m \n  \n\x1b[0m \n", "\x1b[7m \n  \n\x1b[0m\n"),
            ("\x1b[31ma  \x1b[39m \n", "\x1b[31ma\x1b[39m\n"),
            ("\x1b[38;5;7m  \n", "\x1b[38;5;7m\n"),
            ("\x1b[48;5;0m \x1b[49m \n", "\x1b[48;5;0m \x1b[49m\n"),
            ("\x1b[1;4:3m \n", "\x1b[1;4:3m \n"),
            ("a \x1b]8;;\x1b\\ \n", "a\x1b]8;;\x1b\\\n"),
        ] {
            assert_eq!(tidy(capture.as_bytes()).as_bstr(), expected, "{capture:?}");
        }
    }
}
