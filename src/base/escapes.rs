//! Telling text from escape sequences, in what a program sends to tmux's terminal.
//!
//! The parsers that other terminals share do not know tmux's own `ESC k`, and would take a window's
//! name for text.

pub(crate) const BELL: u8 = 0x07;
const ESCAPE: u8 = 0x1b;
/// Either of these ends any sequence.
const CANCEL: u8 = 0x18;
const SUBSTITUTE: u8 = 0x1a;

/// Reads a byte at a time, so it does not matter how the bytes are split between reads.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) enum Scanner {
    #[default]
    InText,
    AfterEscape,
    /// A sequence such as `ESC ( B`.
    InShort,
    /// `ESC [`, up to its letter.
    InControl,
    /// `ESC ]`, up to a bell or `ESC \`.
    InCommand,
    /// Any other string, up to `ESC \`. Among them is `ESC k`, which names a window.
    InString,
}

/// What one byte is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Text,
    /// A control character that takes effect, such as a line feed or a bell.
    Control,
    /// A byte of an *operating system command*, such as the one that sets a title.
    Command,
    /// The byte that ends such a command.
    CommandEnd,
    /// Any other byte of a sequence.
    Other,
}

impl Scanner {
    pub fn next(&mut self, byte: u8) -> Part {
        use Scanner::*;
        let (next, part) = match (*self, byte) {
            (InCommand, ESCAPE) => (AfterEscape, Part::CommandEnd),
            (InCommand, BELL | CANCEL | SUBSTITUTE) => (InText, Part::CommandEnd),
            (_, ESCAPE) => (AfterEscape, Part::Other),
            (_, CANCEL | SUBSTITUTE) => (InText, Part::Other),
            (InCommand, b' '..) => (InCommand, Part::Command),
            (same @ (InCommand | InString), _) => (same, Part::Other),
            (same, ..b' ' | 0x7f) => (same, Part::Control),
            (InText, _) => (InText, Part::Text),
            (AfterEscape, b'[') => (InControl, Part::Other),
            (AfterEscape, b']') => (InCommand, Part::Other),
            (AfterEscape, b'P' | b'X' | b'^' | b'_' | b'k') => (InString, Part::Other),
            (AfterEscape | InShort, ..b'0') => (InShort, Part::Other),
            (InControl, ..b'@') => (InControl, Part::Other),
            (AfterEscape | InShort | InControl, _) => (InText, Part::Other),
        };
        *self = next;
        part
    }
}
