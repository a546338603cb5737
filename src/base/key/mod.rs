//! Keys, for pressing and for binding.

mod event;
mod press;

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::error::{Error, Result};
use super::text::digits;
use event::Event;
pub(crate) use press::Encoding;

/// A key to press or to bind.
///
/// A key displays as tmux names it. It parses from that name or a plainer one, and the names of
/// keys and modifiers may be in any letter case.
///
/// Every printable name that tmux lists in a binding parses. The mouse, as in `WheelUpPane`, the
/// keypad, as in `KP0`, `User0` and `Any` can be bound and not pressed. A key that an ordinary
/// terminal cannot tell from another parses as that one: `S-Tab` as `BTab`, `S-a` as `A`, and `C-A`
/// as `C-a`.
///
/// ```
/// use tmuxkit::Key;
///
/// assert_eq!("ctrl+c".parse::<Key>()?, Key::Ctrl('c'));
/// assert_eq!("C-Left".parse::<Key>()?, Key::Left.ctrl());
/// assert_eq!("alt+mousedown1status".parse::<Key>()?.to_string(), "M-MouseDown1Status");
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
    /// [`shift`](Self::shift), or one that only comes from parsing its name.
    Chord(Chord),
    /// Enter, or Return.
    Enter,
    /// Tab.
    Tab,
    /// Shift and Tab.
    BackTab,
    /// Escape.
    Escape,
    /// Backspace.
    Backspace,
    /// The space bar.
    Space,
    /// The up arrow.
    Up,
    /// The down arrow.
    Down,
    /// The left arrow.
    Left,
    /// The right arrow.
    Right,
    /// Home.
    Home,
    /// End.
    End,
    /// Page Up.
    PageUp,
    /// Page Down.
    PageDown,
    /// Insert.
    Insert,
    /// Delete.
    Delete,
}

/// A key that has a name, as opposed to a character or a number.
struct NamedKey {
    key: Key,
    /// What tmux calls it.
    name: &'static str,
    /// What else it parses from.
    aliases: &'static [&'static str],
}

impl NamedKey {
    const fn new(key: Key, name: &'static str, aliases: &'static [&'static str]) -> Self {
        Self { key, name, aliases }
    }

    fn is_called(&self, text: &str) -> bool {
        self.name.eq_ignore_ascii_case(text)
            || self
                .aliases
                .iter()
                .any(|alias| alias.eq_ignore_ascii_case(text))
    }
}

/// One row for each variant of [`Key`] that has no field.
const NAMED: &[NamedKey] = &[
    NamedKey::new(Key::Enter, "Enter", &["Return"]),
    NamedKey::new(Key::Tab, "Tab", &[]),
    NamedKey::new(Key::BackTab, "BTab", &["BackTab"]),
    NamedKey::new(Key::Escape, "Escape", &["Esc"]),
    NamedKey::new(Key::Backspace, "BSpace", &["Backspace"]),
    NamedKey::new(Key::Space, "Space", &[" "]),
    NamedKey::new(Key::Up, "Up", &[]),
    NamedKey::new(Key::Down, "Down", &[]),
    NamedKey::new(Key::Left, "Left", &[]),
    NamedKey::new(Key::Right, "Right", &[]),
    NamedKey::new(Key::Home, "Home", &[]),
    NamedKey::new(Key::End, "End", &[]),
    NamedKey::new(Key::PageUp, "PPage", &["PageUp", "PgUp"]),
    NamedKey::new(Key::PageDown, "NPage", &["PageDown", "PgDn"]),
    NamedKey::new(Key::Insert, "IC", &["Insert"]),
    NamedKey::new(Key::Delete, "DC", &["Delete", "Del"]),
];

/// The numbers of the function keys that tmux knows.
const FUNCTION_KEYS: RangeInclusive<u8> = 1..=12;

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
    Event(Event),
}

impl Key {
    /// Returns this key with Control held.
    ///
    /// ```
    /// use tmuxkit::Key;
    ///
    /// assert_eq!(Key::Char('c').ctrl(), Key::Ctrl('c'));
    /// assert_eq!(Key::Left.ctrl().alt().to_string(), "C-M-Left");
    /// ```
    #[must_use]
    pub fn ctrl(self) -> Self {
        Chord {
            ctrl: true,
            ..self.chord()
        }
        .key()
    }

    /// Returns this key with Alt, or Meta, held.
    #[must_use]
    pub fn alt(self) -> Self {
        Chord {
            alt: true,
            ..self.chord()
        }
        .key()
    }

    /// Returns this key with Shift held.
    ///
    /// ```
    /// use tmuxkit::Key;
    ///
    /// assert_eq!(Key::Tab.shift(), Key::BackTab);
    /// assert_eq!(Key::Up.shift().to_string(), "S-Up");
    /// ```
    #[must_use]
    pub fn shift(self) -> Self {
        Chord {
            shift: true,
            ..self.chord()
        }
        .key()
    }

    fn chord(self) -> Chord {
        match self {
            Self::Char(' ') => Self::Space.chord(),
            Self::Char(letter) => Chord::of(Base::Char(letter)),
            Self::Ctrl(letter) => Chord {
                ctrl: true,
                ..Self::Char(letter.to_ascii_lowercase()).chord()
            },
            Self::Alt(letter) => Chord {
                alt: true,
                ..Self::Char(letter).chord()
            },
            Self::F(number) => Chord::of(Base::F(number)),
            Self::Chord(chord) => chord,
            named => Chord::of(Base::Named(
                NAMED.iter().position(|row| row.key == named).unwrap_or(0),
            )),
        }
    }

    /// The key's name, if tmux has such a key.
    pub(crate) fn name(self) -> Result<String> {
        match self.chord().base {
            Base::Char(letter) if letter.is_control() => Err(Error::invalid(
                "key",
                "a control character is not a key; use a named key or `Key::Ctrl`",
            )),
            Base::F(number) if !FUNCTION_KEYS.contains(&number) => {
                Err(Error::invalid("key", format!("there is no F{number}")))
            }
            _ => Ok(self.to_string()),
        }
    }
}

impl Chord {
    /// `base` with no modifier.
    fn of(base: Base) -> Self {
        Self {
            ctrl: false,
            alt: false,
            shift: false,
            base,
        }
    }

    /// The plainest `Key` that means this.
    fn key(mut self) -> Key {
        match self.base {
            Base::Char(letter) if self.ctrl => self.base = Base::Char(letter.to_ascii_lowercase()),
            Base::Char(letter) if self.shift && letter.is_ascii_alphabetic() => {
                self.shift = false;
                self.base = Base::Char(letter.to_ascii_uppercase());
            }
            Base::Named(at) if self.shift && NAMED[at].key == Key::Tab => {
                self.shift = false;
                self.base = Key::BackTab.chord().base;
            }
            _ => {}
        }
        match (self.ctrl, self.alt, self.shift, self.base) {
            (false, false, false, Base::Char(letter)) => Key::Char(letter),
            (true, false, false, Base::Char(letter)) => Key::Ctrl(letter),
            (false, true, false, Base::Char(letter)) => Key::Alt(letter),
            (false, false, false, Base::F(number)) => Key::F(number),
            (false, false, false, Base::Named(at)) => NAMED[at].key,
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
        for (held, prefix) in [(ctrl, "C-"), (alt, "M-"), (shift, "S-")] {
            if held {
                f.write_str(prefix)?;
            }
        }
        match base {
            Base::Char(letter) => write!(f, "{letter}"),
            Base::F(number) => write!(f, "F{number}"),
            Base::Named(at) => f.write_str(NAMED[at].name),
            Base::Event(event) => event.fmt(f),
        }
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unknown = || {
            let advice = "try `Enter`, `Up`, `F5`, `C-c`, or `send_text` for text";
            Error::invalid("key", format!("{text:?} is not a key; {advice}"))
        };
        let is_one_character = text.parse::<char>().is_ok();
        let mut rest = if is_one_character { text } else { text.trim() };
        let mut modifiers: Vec<fn(Self) -> Self> = Vec::new();
        if let Some(key) = rest.strip_prefix('^').filter(|key| !key.is_empty()) {
            modifiers.push(Self::ctrl);
            rest = key;
        }
        while let Some((modifier, key)) = rest
            .split_once(['-', '+'])
            .filter(|(_, key)| !key.is_empty())
        {
            match modifier.to_ascii_lowercase().as_str() {
                // Control goes first: it would undo a Shift that had made a letter a capital.
                "c" | "ctrl" | "control" => modifiers.insert(0, Self::ctrl),
                "m" | "alt" | "meta" => modifiers.push(Self::alt),
                "s" | "shift" => modifiers.push(Self::shift),
                _ => return Err(unknown()),
            }
            rest = key;
        }
        let mut key = unmodified_key(rest).ok_or_else(unknown)?;
        // This refuses a key that tmux does not have, such as F13.
        key.name()?;
        for modifier in modifiers {
            key = modifier(key);
        }
        Ok(key)
    }
}

/// Reads a key's name, a function key, an event, or one character.
fn unmodified_key(text: &str) -> Option<Key> {
    if let Some(row) = NAMED.iter().find(|row| row.is_called(text)) {
        return Some(row.key);
    }
    if let Some(number) = text.strip_prefix(['F', 'f'])
        && let Some(number) = digits(number.as_bytes())
    {
        return Some(Key::F(number));
    }
    if let Some(event) = Event::parse(text) {
        return Some(Chord::of(Base::Event(event)).key());
    }
    text.parse().ok().map(Key::Char)
}
