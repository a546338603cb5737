//! A terminal in memory that puts text where tmux would. It keeps no styles.

use std::collections::{BTreeMap, BTreeSet};

use super::pen::line_shape;
use super::piece::Piece;
use super::{Cell, Screen};

/// A character to stand for the text of each cell that is not ASCII.
///
/// The emulator joins no characters and has its own idea of their widths. Each stand-in is a single
/// character that is as wide to the emulator as its cell is to tmux.
pub(super) struct StandIns<'a> {
    /// By a text's first character, with the longest text first.
    texts: BTreeMap<char, Vec<(&'a str, char)>>,
    /// Whether one of them starts with ASCII, which few do.
    any_starts_with_ascii: bool,
}

impl<'a> StandIns<'a> {
    /// The stand-ins for what is on `screens`.
    pub fn of(screens: [&'a Screen; 2]) -> Self {
        let rows = screens.map(|screen| screen.rows.iter().chain(&screen.setup.covered));
        let cells = rows.into_iter().flatten().flatten();
        let cells = cells.filter(|cell| cell.text.len() > 1);
        let cells: BTreeSet<_> = cells.map(|cell: &Cell| (cell.text(), cell.width)).collect();
        let (mut narrow, mut wide) = ('\u{f0000}'..'\u{ffff0}', '\u{20000}'..'\u{2fff0}');
        let mut texts = BTreeMap::<_, Vec<_>>::new();
        // In reverse order a text comes before each that it starts with.
        for (text, width) in cells.into_iter().rev() {
            let stand_in = if width > 1 {
                wide.next()
            } else {
                narrow.next()
            };
            if let Some((first, stand_in)) = text.chars().next().zip(stand_in) {
                texts.entry(first).or_default().push((text, stand_in));
            }
        }
        Self {
            any_starts_with_ascii: texts.keys().any(char::is_ascii),
            texts,
        }
    }

    /// The stand-in for the text that `output` starts with, and that text's length.
    fn find(&self, first: char, output: &[u8]) -> Option<(char, usize)> {
        if first.is_ascii() && !self.any_starts_with_ascii {
            return None;
        }
        let mut texts = self.texts.get(&first)?.iter();
        let (text, stand_in) = texts.find(|(text, _)| output.starts_with(text.as_bytes()))?;
        Some((*stand_in, text.len()))
    }

    /// Whether two characters of an emulator may be the same to tmux. An emulator cannot know
    /// whether its program had switched to drawing lines, so a line is like the letter for it.
    fn are_alike(&self, shown: char, wanted: char) -> bool {
        let shape = line_shape(shown).unwrap_or(shown);
        let stand_in = self.find(shape, shape.encode_utf8(&mut [0; 4]).as_bytes());
        stand_in.is_some_and(|(stand_in, _)| stand_in == wanted)
    }
}

pub(super) struct Emulator<'a> {
    terminal: avt::Terminal,
    stand_ins: &'a StandIns<'a>,
    /// What the terminal has yet to be given. It is much quicker with many characters at once.
    queued: String,
    /// How many bytes it has taken in, and how many rows it has compared.
    pub work: usize,
}

impl<'a> Emulator<'a> {
    /// An emulator that shows what `drawing` draws on an empty terminal of the size of `screen`.
    pub fn new(screen: &Screen, mut drawing: &[u8], stand_ins: &'a StandIns) -> Option<Self> {
        let terminal = avt::Terminal::new(screen.width as usize, screen.rows.len());
        let mut emulator = Self {
            terminal: terminal.ok()?,
            stand_ins,
            queued: String::new(),
            work: 0,
        };
        while let Some(length) = emulator.take(drawing) {
            drawing = &drawing[length..];
        }
        emulator.flush();
        Some(emulator)
    }

    /// Takes in the character or sequence that `output` starts with, and returns its length. `None`
    /// if its end has not come.
    pub fn take(&mut self, output: &[u8]) -> Option<usize> {
        let (piece, mut length) = Piece::first_of(output)?;
        match piece {
            Piece::Letter('\x08') if self.is_past_the_end() => self.move_to_the_end(),
            Piece::Letter(letter) => match self.stand_ins.find(letter, output) {
                Some((stand_in, whole)) => {
                    self.queued.push(stand_in);
                    length = whole;
                }
                None if takes_no_column(letter) => {}
                None => self.queued.push(letter),
            },
            Piece::Sequence(sequence) => self.take_sequence(sequence),
            Piece::Invalid => {
                // Only some releases show a mark for it.
                let mark = self.stand_ins.find('\u{fffd}', "\u{fffd}".as_bytes());
                self.queued.extend(mark.map(|(stand_in, _)| stand_in));
            }
            Piece::Unseen => {}
        }
        self.work += length;
        if self.queued.len() > 256 {
            self.flush();
        }
        Some(length)
    }

    fn take_sequence(&mut self, sequence: &str) {
        match sequence.as_bytes() {
            // Styles are not kept, and tmux has no soft reset and lets no program resize it.
            [_, b'[', .., b'm' | b'p' | b't'] => {}
            // Past the last column tmux has nothing to erase.
            b"\x1b[K" | b"\x1b[0K" if self.is_past_the_end() => {}
            // tmux repeats a character only as far as the end of the row.
            [_, b'[', .., b'b'] => {
                let count = sequence.trim_matches(['\x1b', '[', 'b']).parse();
                let count = count.unwrap_or(1).max(1).min(self.columns_left());
                if count > 0 {
                    self.queued += &format!("\x1b[{count}b");
                }
            }
            _ => self.queued += sequence,
        }
    }

    /// Whether it has the text and the cursor of `other`, on the same one of its two screens.
    pub fn looks_like(&mut self, other: &Self) -> bool {
        self.flush();
        let (own, others) = (&self.terminal, &other.terminal);
        let (cursor, wanted) = (own.cursor(), others.cursor());
        if cursor.col != wanted.col
            || cursor.row != wanted.row
            || own.active_screen_kind() != others.active_screen_kind()
        {
            return false;
        }
        let are_alike = |(shown, wanted): (&avt::Cell, &avt::Cell)| {
            shown.char() == wanted.char() || self.stand_ins.are_alike(shown.char(), wanted.char())
        };
        // A difference is most often at the cursor or just above it.
        let mut rows = (0..=cursor.row).rev().chain(cursor.row + 1..own.size().1);
        rows.all(|row| {
            self.work += 1;
            let both = own.screen().row(row).zip(others.screen().row(row));
            both.is_some_and(|(own, other)| {
                let (own, other) = (own.cells(), other.cells());
                own == other || own.iter().zip(other).all(are_alike)
            })
        })
    }

    fn columns_left(&mut self) -> usize {
        self.flush();
        let (width, _) = self.terminal.size();
        width.saturating_sub(self.terminal.cursor().col)
    }

    fn is_past_the_end(&mut self) -> bool {
        self.columns_left() == 0
    }

    /// From past the last column a backspace takes tmux to that column, and others to the one
    /// before.
    fn move_to_the_end(&mut self) {
        self.queued += &format!("\x1b[{}G", self.terminal.size().0);
    }

    fn flush(&mut self) {
        if !self.queued.is_empty() {
            self.terminal.feed(self.queued.as_str());
            self.queued.clear();
        }
    }
}

/// Whether it is one of the common characters that have no width in tmux.
fn takes_no_column(letter: char) -> bool {
    matches!(
        letter,
        '\u{7f}'..='\u{9f}' | '\u{300}'..='\u{36f}' | '\u{200b}'..='\u{200f}' | '\u{fe00}'..='\u{fe0f}'
    )
}
