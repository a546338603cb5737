//! Reading the escape sequences of `capture-pane -e`.
//!
//! These are tmux's own dialect, and not a terminal's: it writes an overline as `5:3`, and gives
//! each colour a sequence to itself.

use std::borrow::Cow;
use std::sync::Arc;

use anstyle::{Ansi256Color, Color, Effects, RgbColor, Style};

use super::Cell;
use crate::command::escape;

/// The sequence that ends a link.
pub(super) const LINK_END: &str = "\x1b]8;;\x1b\\";

/// Every printable ASCII character, so that the cell for one needs no memory of its own.
const ASCII: &str = concat!(
    r##" !"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\]^_`"##,
    "abcdefghijklmnopqrstuvwxyz{|}~",
);

/// The characters that draw lines between shift-out and shift-in, and what each then shows.
const LINE_LETTERS: &str = "+,-.0`abcdefghijklmnopqrstuvwxyz{|}~";
const LINE_SHAPES: &str = "→←↑↓▮◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";

/// What `letter` shows while lines are drawn, if that is something else.
pub(super) fn line_shape(letter: char) -> Option<char> {
    LINE_SHAPES.chars().nth(LINE_LETTERS.find(letter)?)
}

/// The style in which the next cells are drawn.
#[derive(Default)]
pub(super) struct Pen {
    style: Style,
    overlined: bool,
    link: Option<Arc<str>>,
    pub draws_lines: bool,
}

impl Pen {
    /// Takes in the sequence that `text` starts with, and returns what follows that. `None` if it
    /// starts with none.
    pub fn take_sequence<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        match text.as_bytes() {
            [shift @ (b'\x0e' | b'\x0f'), ..] => {
                self.draws_lines = *shift == b'\x0e';
                text.get(1..)
            }
            [b'\x1b', b'[', codes @ ..] => text.get(2 + self.take_codes(codes)..),
            [b'\x1b', b']', ..] => {
                let (command, rest) = text.split_once("\x1b\\")?;
                let address = command.splitn(3, ';').nth(2).filter(|to| !to.is_empty());
                let address = address.map(|address| escape::unescape(address.as_bytes()));
                self.link = address.map(|address| String::from_utf8_lossy(&address).into());
                Some(rest)
            }
            _ => None,
        }
    }

    /// The cell that it makes of `letter`.
    pub fn cell(&self, letter: char, width: u8) -> Cell {
        let shape = self.draws_lines.then(|| line_shape(letter));
        self.cell_of(Cow::Owned(shape.flatten().unwrap_or(letter).into()), width)
    }

    /// The same, more quickly, for a printable ASCII character while it draws no lines.
    pub fn ascii_cell(&self, letter: u8) -> Cell {
        let place = usize::from(letter.saturating_sub(b' '));
        self.cell_of(Cow::Borrowed(ASCII.get(place..place + 1).unwrap_or(" ")), 1)
    }

    fn cell_of(&self, text: Cow<'static, str>, width: u8) -> Cell {
        Cell {
            text,
            width,
            style: self.style,
            overlined: self.overlined,
            link: self.link.clone(),
        }
    }

    /// Takes in the numbers of a style's sequence. Returns its length, with the `m` that ends it.
    fn take_codes(&mut self, text: &[u8]) -> usize {
        // No sequence has more codes than this.
        let mut codes = [0_u16; 16];
        let mut last = 0;
        for (length, &byte) in (1..).zip(text) {
            let Some(code) = codes.get_mut(last) else {
                return length;
            };
            match byte {
                b'0'..=b'9' => *code = code.wrapping_mul(10).wrapping_add((byte - b'0').into()),
                b':' => *code = code.wrapping_add(VARIANT / 10),
                b';' => last += 1,
                _ => {
                    self.apply(&codes[..=last]);
                    return length;
                }
            }
        }
        text.len()
    }

    fn apply(&mut self, codes: &[u16]) {
        let style = self.style;
        let basic = |code: u16, first: u16| {
            Ansi256Color((code - first) as u8)
                .into_ansi()
                .map(Color::Ansi)
        };
        self.style = match *codes {
            [38, ref colour @ ..] => style.fg_color(extended(colour)),
            [48, ref colour @ ..] => style.bg_color(extended(colour)),
            [58, ref colour @ ..] => style.underline_color(extended(colour)),
            [code @ 30..=37] => style.fg_color(basic(code, 30)),
            [code @ 40..=47] => style.bg_color(basic(code, 40)),
            [code @ 90..=97] => style.fg_color(basic(code, 90 - 8)),
            [code @ 100..=107] => style.bg_color(basic(code, 100 - 8)),
            [39] => style.fg_color(None),
            [49] => style.bg_color(None),
            _ => return codes.iter().for_each(|&code| self.apply_attribute(code)),
        };
    }

    fn apply_attribute(&mut self, code: u16) {
        match code {
            0 => {
                self.style = Style::new();
                self.overlined = false;
            }
            OVERLINE => self.overlined = true,
            code => self.style |= effect(code),
        }
    }
}

/// What is added to a code that has a colon, so that `4:3` is told from `43`.
const VARIANT: u16 = 1000;
const OVERLINE: u16 = VARIANT + 53;

fn effect(code: u16) -> Effects {
    match (code / VARIANT, code % VARIANT) {
        (0, 1) => Effects::BOLD,
        (0, 2) => Effects::DIMMED,
        (0, 3) => Effects::ITALIC,
        (0, 4) => Effects::UNDERLINE,
        (0, 5) => Effects::BLINK,
        (0, 7) => Effects::INVERT,
        (0, 8) => Effects::HIDDEN,
        (0, 9) => Effects::STRIKETHROUGH,
        (1, 42) => Effects::DOUBLE_UNDERLINE,
        (1, 43) => Effects::CURLY_UNDERLINE,
        (1, 44) => Effects::DOTTED_UNDERLINE,
        (1, 45) => Effects::DASHED_UNDERLINE,
        _ => Effects::new(),
    }
}

/// One of the 256 colours, or one of red, green and blue.
fn extended(codes: &[u16]) -> Option<Color> {
    match *codes {
        [5, number] => Some(Ansi256Color(number as u8).into()),
        [2, red, green, blue] => Some(RgbColor(red as u8, green as u8, blue as u8).into()),
        _ => None,
    }
}
