//! Keys, for pressing and for binding.

use std::fmt;
use std::str::FromStr;

use super::error::{Error, Result};
use super::text::digits;

macro_rules! keys {
    ($($(#[$doc:meta])* $key:ident: $($name:literal)|+,)*) => {
        /// A key. It displays as tmux names it, and parses from that or a plainer name, in any case.
        ///
        /// ```
        /// use tmuxkit::Key;
        ///
        /// assert_eq!("ctrl+c".parse::<Key>()?, Key::Ctrl('c'));
        /// assert_eq!("C-Left".parse::<Key>()?, Key::Left.ctrl());
        /// assert!("Entre".parse::<Key>().is_err());
        /// # Ok::<(), tmuxkit::Error>(())
        /// ```
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Key {
            /// A printable character.
            Char(char),
            /// Control and a letter, or one of `@ [ \ ] ^ _ ?`.
            Ctrl(char),
            /// Alt, or Meta, and a printable character.
            Alt(char),
            /// A function key, from 1 to 12.
            F(u8),
            /// Any other key with modifiers, from [`ctrl`](Self::ctrl), [`alt`](Self::alt) and
            /// [`shift`](Self::shift).
            Chord(Chord),
            $($(#[$doc])* $key,)*
        }

        /// Each named key with its names, tmux's first.
        const NAMED: &[(Key, &[&str])] = &[$((Key::$key, &[$($name),+]),)*];
    };
}

keys! {
    /// Enter, or Return.
    Enter: "Enter" | "Return",
    /// Tab.
    Tab: "Tab",
    /// Shift and Tab.
    BackTab: "BTab" | "BackTab",
    /// Escape.
    Escape: "Escape" | "Esc",
    /// Backspace.
    Backspace: "BSpace" | "Backspace",
    /// The space bar.
    Space: "Space" | " ",
    /// The up arrow.
    Up: "Up",
    /// The down arrow.
    Down: "Down",
    /// The left arrow.
    Left: "Left",
    /// The right arrow.
    Right: "Right",
    /// Home.
    Home: "Home",
    /// End.
    End: "End",
    /// Page Up.
    PageUp: "PPage" | "PageUp" | "PgUp",
    /// Page Down.
    PageDown: "NPage" | "PageDown" | "PgDn",
    /// Insert.
    Insert: "IC" | "Insert",
    /// Delete.
    Delete: "DC" | "Delete" | "Del",
}

/// A key with modifiers; see [`Key::Chord`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Chord {
    ctrl: bool,
    alt: bool,
    shift: bool,
    base: Base,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Base {
    Char(char),
    F(u8),
    /// A position in [`NAMED`].
    Named(usize),
}

impl Key {
    /// This key with Control held.
    #[must_use]
    pub fn ctrl(self) -> Self {
        Chord {
            ctrl: true,
            ..self.chord()
        }
        .key()
    }

    /// This key with Alt, or Meta, held.
    #[must_use]
    pub fn alt(self) -> Self {
        Chord {
            alt: true,
            ..self.chord()
        }
        .key()
    }

    /// This key with Shift held.
    #[must_use]
    pub fn shift(self) -> Self {
        Chord {
            shift: true,
            ..self.chord()
        }
        .key()
    }

    fn chord(self) -> Chord {
        let plain = |base| Chord {
            ctrl: false,
            alt: false,
            shift: false,
            base,
        };
        match self {
            Self::Char(' ') => Self::Space.chord(),
            Self::Char(letter) => plain(Base::Char(letter)),
            Self::Ctrl(letter) => Chord {
                ctrl: true,
                ..Self::Char(letter.to_ascii_lowercase()).chord()
            },
            Self::Alt(letter) => Chord {
                alt: true,
                ..Self::Char(letter).chord()
            },
            Self::F(number) => plain(Base::F(number)),
            Self::Chord(chord) => chord,
            named => plain(Base::Named(
                NAMED.iter().position(|(key, _)| *key == named).unwrap_or(0),
            )),
        }
    }

    /// Its name, if tmux has such a key.
    pub(crate) fn name(self) -> Result<String> {
        match self.chord().base {
            Base::Char(letter) if letter.is_control() => Err(Error::invalid(
                "key",
                "a control character is not a key; use a named key or `Key::Ctrl`",
            )),
            Base::F(number) if !(1..=12).contains(&number) => {
                Err(Error::invalid("key", format!("there is no F{number}")))
            }
            _ => Ok(self.to_string()),
        }
    }

    /// Its name, if an ordinary terminal has bytes for it. tmux would type the name, or drop the key.
    pub(crate) fn name_to_press(self) -> Result<String> {
        let Chord {
            ctrl, shift, base, ..
        } = self.chord();
        let has_bytes = match base {
            Base::Char(letter) => {
                !shift && (!ctrl || letter.is_ascii_alphabetic() || "@[\\]^_?".contains(letter))
            }
            Base::F(_) => true,
            Base::Named(at) => match NAMED[at].0 {
                Self::Space => !shift,
                Self::Enter | Self::Tab | Self::Escape | Self::Backspace | Self::BackTab => {
                    !ctrl && !shift
                }
                _ => true,
            },
        };
        if has_bytes {
            self.name()
        } else {
            Err(Error::invalid(
                "key",
                format!("a terminal has no bytes for {self}; use `send_bytes`"),
            ))
        }
    }
}

impl Chord {
    /// The plainest `Key` that means this.
    fn key(mut self) -> Key {
        match self.base {
            Base::Char(letter) if self.ctrl => self.base = Base::Char(letter.to_ascii_lowercase()),
            Base::Char(letter) if self.shift && letter.is_ascii_alphabetic() => {
                (self.shift, self.base) = (false, Base::Char(letter.to_ascii_uppercase()));
            }
            Base::Named(at) if self.shift && NAMED[at].0 == Key::Tab => {
                (self.shift, self.base) = (false, Key::BackTab.chord().base)
            }
            _ => {}
        }
        match (self.ctrl, self.alt, self.shift, self.base) {
            (false, false, false, Base::Char(letter)) => Key::Char(letter),
            (true, false, false, Base::Char(letter)) => Key::Ctrl(letter),
            (false, true, false, Base::Char(letter)) => Key::Alt(letter),
            (false, false, false, Base::F(number)) => Key::F(number),
            (false, false, false, Base::Named(at)) => NAMED[at].0,
            _ => Key::Chord(self),
        }
    }
}

impl From<char> for Key {
    fn from(letter: char) -> Self {
        Self::Char(letter)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Chord {
            ctrl,
            alt,
            shift,
            base,
        } = self.chord();
        [(ctrl, "C-"), (alt, "M-"), (shift, "S-")]
            .iter()
            .filter(|(held, _)| *held)
            .try_for_each(|(_, prefix)| f.write_str(prefix))?;
        match base {
            Base::Char(letter) => write!(f, "{letter}"),
            Base::F(number) => write!(f, "F{number}"),
            Base::Named(at) => f.write_str(NAMED[at].1[0]),
        }
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unknown = || {
            Error::invalid(
                "key",
                format!(
                    "{text:?} is not a key; try `Enter`, `Up`, `F5`, `C-c`, or `send_text` for text"
                ),
            )
        };
        let mut rest = if text == " " { text } else { text.trim() };
        let mut modifiers: Vec<fn(Self) -> Self> = Vec::new();
        if let Some(key) = rest.strip_prefix('^').filter(|key| !key.is_empty()) {
            modifiers.push(Self::ctrl);
            rest = key;
        }
        while let Some((modifier, key)) = rest
            .split_once(['-', '+'])
            .filter(|(_, key)| !key.is_empty())
        {
            modifiers.push(match modifier.to_ascii_lowercase().as_str() {
                "c" | "ctrl" | "control" => Self::ctrl,
                "m" | "alt" | "meta" => Self::alt,
                "s" | "shift" => Self::shift,
                _ => return Err(unknown()),
            });
            rest = key;
        }
        let named = NAMED
            .iter()
            .find(|(_, names)| names.iter().any(|name| name.eq_ignore_ascii_case(rest)));
        let function = || Some(Self::F(digits(rest.strip_prefix(['F', 'f'])?.as_bytes())?));
        let key = named
            .map(|(key, _)| *key)
            .or_else(function)
            .or_else(|| rest.parse().ok().map(Self::Char))
            .ok_or_else(unknown)?;
        key.name()?;
        Ok(modifiers
            .into_iter()
            .fold(key, |key, modifier| modifier(key)))
    }
}
