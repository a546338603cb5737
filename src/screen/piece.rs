//! Cutting a program's output where tmux is between characters and sequences.

use bstr::ByteSlice;

const ESCAPE: u8 = 0x1b;
/// Each of these breaks off a sequence.
const BREAKS: [u8; 3] = [ESCAPE, 0x18, 0x1a];

/// What tmux takes in as a whole.
#[derive(Debug, PartialEq)]
pub(super) enum Piece<'a> {
    /// A character, which may be a control character.
    Letter(char),
    /// An escape sequence that holds no string.
    Sequence(&'a str),
    /// Bytes that are not UTF-8.
    Invalid,
    /// A string such as a title, or a sequence that was broken off. It draws no text.
    Unseen,
}

impl<'a> Piece<'a> {
    /// The piece that `output` starts with, and its length. `None` if its end has not come.
    pub fn first_of(output: &'a [u8]) -> Option<(Self, usize)> {
        match *output {
            [] | [ESCAPE] => None,
            [ESCAPE, b'[', ..] => Self::sequence(output, 2, b'@'),
            [ESCAPE, b'P', ..] => Some((Self::Unseen, output.find(b"\x1b\\")? + 2)),
            [ESCAPE, b']', ..] => Self::string(output, true),
            // tmux takes `k` to start a window's name.
            [ESCAPE, b'X' | b'^' | b'_' | b'k', ..] => Self::string(output, false),
            [ESCAPE, ..] => Self::sequence(output, 1, b'0'),
            [byte @ ..0x80, ..] => Some((Self::Letter(byte.into()), 1)),
            [lead, ..] => match bstr::decode_utf8(output) {
                (Some(letter), length) => Some((Self::Letter(letter), length)),
                (None, length) if length == output.len() && matches!(lead, 0xc2..=0xf4) => None,
                (None, length) => Some((Self::Invalid, length)),
            },
        }
    }

    /// A sequence that ends with the first byte after its `opening` that is `lowest_end` or above.
    fn sequence(output: &'a [u8], opening: usize, lowest_end: u8) -> Option<(Self, usize)> {
        for (at, &byte) in output.iter().enumerate().skip(opening) {
            if byte >= lowest_end && byte <= b'~' {
                let text = str::from_utf8(&output[..=at]).ok();
                return Some((text.map_or(Self::Unseen, Self::Sequence), at + 1));
            }
            if byte < b' ' && BREAKS.contains(&byte) {
                return Some((Self::Unseen, at));
            }
        }
        None
    }

    fn string(output: &[u8], ends_at_a_bell: bool) -> Option<(Self, usize)> {
        let ends = |byte: &u8| BREAKS.contains(byte) || (ends_at_a_bell && *byte == 0x07);
        let end = 2 + output[2..].iter().position(ends)?;
        let length = match output[end..] {
            [ESCAPE] => return None,
            [ESCAPE, b'\\', ..] => end + 2,
            [ESCAPE, ..] => end,
            _ => end + 1,
        };
        Some((Self::Unseen, length))
    }
}
