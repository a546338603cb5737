//! What to tell tmux so that a key reaches a program with all its modifiers.
//!
//! An ordinary terminal has no bytes for many keys, such as Shift with Enter. A program can ask for
//! *extended keys*, an encoding that has. Given a key that the pane's encoding lacks, tmux types
//! its name, drops it or drops a modifier, and reports success.

use super::{Base, Chord, Key, NAMED};
use crate::base::error::{Error, Result};

/// How tmux encodes keys for a pane.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// As an ordinary terminal does.
    Ordinary,
    /// Extended, except for what an ordinary terminal has some bytes for (xterm's mode 1).
    PartlyExtended,
    /// Extended for every key with a modifier (xterm's mode 2).
    Extended,
    /// The user has turned extended keys on, but this release does not say whether the program has
    /// asked for them. So the sequence is spelled out, and tmux has no choice to get wrong.
    SpelledOut,
}

impl Key {
    /// Whether tmux gets this key right from its name, whatever the pane's encoding.
    pub(crate) fn suits_any_encoding(self) -> bool {
        let chord = self.chord().with_tab_for_back_tab();
        chord.is_ordinary() && !chord.needs_own_escape()
    }

    /// The names to give `send-keys`, in order, to press this key.
    pub(crate) fn names_to_press(self, encoding: Encoding) -> Result<Vec<String>> {
        self.name()?;
        if let Base::Event(_) = self.chord().base {
            let reason = format!("{self} can be bound, and not pressed; use `send_bytes`");
            return Err(Error::invalid("key", reason));
        }
        let chord = self.chord().with_tab_for_back_tab();
        let as_it_is = || vec![Self::Chord(chord).to_string()];
        match encoding {
            _ if self.suits_any_encoding() => Ok(vec![chord.key().to_string()]),
            Encoding::Extended => Ok(as_it_is()),
            _ if chord.is_ordinary() => {
                let without_alt = Chord {
                    alt: false,
                    ..chord
                };
                let keys = [Self::Escape, without_alt.key()];
                Ok(keys.iter().map(Self::to_string).collect())
            }
            Encoding::PartlyExtended if !chord.falls_back_to_ordinary() => Ok(as_it_is()),
            Encoding::SpelledOut => Ok(chord.spelled_out()),
            Encoding::Ordinary | Encoding::PartlyExtended => Err(Error::invalid(
                "key",
                format!(
                    "a terminal has no bytes for {self}, unless `extended-keys` is on and the \
                     program has asked for such keys; use `send_bytes`"
                ),
            )),
        }
    }

    /// Whether a terminal that collects lines hands one over at this key.
    pub(crate) fn ends_line(self) -> bool {
        let without_alt = Chord {
            alt: false,
            ..self.chord()
        };
        matches!(without_alt.key(), Self::Enter | Self::Ctrl('m' | 'j' | 'd'))
    }

    /// How many bytes an ordinary terminal sends for this key. For an extended key, the most.
    pub(crate) fn length(self) -> usize {
        let chord = self.chord().with_tab_for_back_tab();
        let modified = chord.ctrl || chord.alt || chord.shift;
        let bare = Chord {
            ctrl: false,
            alt: false,
            shift: false,
            ..chord
        };
        let escape = usize::from(chord.alt);
        match bare.key() {
            _ if !chord.is_ordinary() => "\x1b[27;8;1114111~".len(),
            Self::Char(letter) => escape + letter.len_utf8(),
            Self::Tab if chord.shift => escape + "\x1b[Z".len(),
            _ if chord.character().is_some() => escape + 1,
            Self::F(5..) if modified => "\x1b[15;5~".len(),
            Self::F(5..) => "\x1b[15~".len(),
            _ if modified => "\x1b[1;5A".len(),
            Self::F(_) | Self::Up | Self::Down | Self::Left | Self::Right => "\x1b[A".len(),
            _ => "\x1b[1~".len(),
        }
    }
}

impl Chord {
    /// tmux loses the modifiers of `BTab`, and keeps those of `S-Tab`.
    fn with_tab_for_back_tab(self) -> Self {
        if self.base != Key::BackTab.chord().base {
            return self;
        }
        Self {
            shift: true,
            base: Key::Tab.chord().base,
            ..self
        }
    }

    /// What the key types with no modifier. Keys that send an escape sequence have no character.
    fn character(self) -> Option<char> {
        match self.base {
            Base::Char(letter) => Some(letter),
            Base::F(_) | Base::Event(_) => None,
            Base::Named(at) => match NAMED[at].key {
                Key::Enter => Some('\r'),
                Key::Tab => Some('\t'),
                Key::Escape => Some('\x1b'),
                Key::Backspace => Some('\x7f'),
                Key::Space => Some(' '),
                _ => None,
            },
        }
    }

    /// Whether an ordinary terminal has bytes for it.
    fn is_ordinary(self) -> bool {
        match self.character() {
            None => true,
            Some('\t') => !self.ctrl,
            Some(letter) => {
                let has_control_code = letter.is_ascii_alphabetic() || " @[\\]^_?".contains(letter);
                !self.shift && (!self.ctrl || has_control_code)
            }
        }
    }

    /// An ordinary terminal sends Alt as an Escape before the key. tmux leaves that out for `BTab`,
    /// and does not understand `M-` before a character that its system does not know.
    fn needs_own_escape(self) -> bool {
        let is_risky = |letter: char| !letter.is_ascii() || (letter == '\t' && self.shift);
        self.alt && self.character().is_some_and(is_risky)
    }

    /// Whether [`Encoding::PartlyExtended`] sends the bytes of some plainer key for it.
    fn falls_back_to_ordinary(self) -> bool {
        if self.ctrl {
            matches!(self.character(), Some(' ' | '/' | '2'..='8' | '@'..='~'))
        } else {
            self.alt
        }
    }

    /// The names of the keys that type `ESC [ character ; modifiers u`.
    fn spelled_out(self) -> Vec<String> {
        let mut character = self.character().unwrap_or_default();
        if self.shift {
            character.make_ascii_uppercase();
        }
        let modifiers = 1 + u8::from(self.shift) + 2 * u8::from(self.alt) + 4 * u8::from(self.ctrl);
        let rest = format!("[{};{modifiers}u", u32::from(character));
        let mut names = vec![Key::Escape.to_string()];
        names.extend(rest.chars().map(String::from));
        names
    }
}
