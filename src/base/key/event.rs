//! What can be bound and not pressed: the mouse, the keypad and tmux's own kinds of key.

use std::fmt;

use crate::base::text::digits;

/// The names that stand alone. Those in brackets are control characters, from tmux 3.5.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "Any", "KP/", "KP*", "KP-", "KP+", "KP.", "KPEnter",
    "KP0", "KP1", "KP2", "KP3", "KP4", "KP5", "KP6", "KP7", "KP8", "KP9",
    "[NUL]", "[SOH]", "[STX]", "[ETX]", "[EOT]", "[ENQ]", "[ASC]", "[BEL]", "[BS]", "[LF]", "[VT]",
    "[FF]", "[SO]", "[SI]", "[DLE]", "[DC1]", "[DC2]", "[DC3]", "[DC4]", "[NAK]", "[SYN]", "[ETB]",
    "[CAN]", "[EM]", "[SUB]", "[FS]", "[GS]", "[RS]", "[US]",
];

/// What the mouse does, and whether a button's number follows.
const ACTIONS: &[(&str, bool)] = &[
    ("MouseDown", true),
    ("MouseUp", true),
    ("MouseDrag", true),
    ("MouseDragEnd", true),
    ("SecondClick", true),
    ("DoubleClick", true),
    ("TripleClick", true),
    ("WheelUp", false),
    ("WheelDown", false),
];

/// The buttons. 4 and 5 are the wheel.
const BUTTONS: [u8; 9] = [1, 2, 3, 6, 7, 8, 9, 10, 11];

/// Where it does that. An older tmux refuses those that it lacks.
#[rustfmt::skip]
const PLACES: &[&str] = &[
    "Pane", "Border", "Empty", "Status", "StatusLeft", "StatusRight", "StatusDefault",
    "ScrollbarUp", "ScrollbarSlider", "ScrollbarDown",
    "Control0", "Control1", "Control2", "Control3", "Control4",
    "Control5", "Control6", "Control7", "Control8", "Control9",
];

/// The last entry of the option `user-keys` that is a key.
const LAST_USER_KEY: u16 = 1000;

/// Its fields are positions in the tables above, or numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Event {
    Named(usize),
    User(u16),
    Mouse {
        action: usize,
        button: Option<u8>,
        place: usize,
    },
}

impl Event {
    /// Reads tmux's name for it, in any letter case.
    pub fn parse(text: &str) -> Option<Self> {
        let user = || {
            let number = digits(after(text, "User")?.as_bytes())?;
            (number <= LAST_USER_KEY).then_some(Self::User(number))
        };
        let mouse = || (0..ACTIONS.len()).find_map(|action| Self::parse_mouse(text, action));
        (position(NAMES, text).map(Self::Named))
            .or_else(user)
            .or_else(mouse)
    }

    fn parse_mouse(text: &str, action: usize) -> Option<Self> {
        let (name, has_button) = ACTIONS[action];
        let rest = after(text, name)?;
        let (number, place) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
        let button = match number {
            "" if !has_button => None,
            _ => Some(digits(number.as_bytes()).filter(|it| has_button && BUTTONS.contains(it))?),
        };
        let place = position(PLACES, place)?;
        Some(Self::Mouse {
            action,
            button,
            place,
        })
    }
}

fn position(names: &[&str], text: &str) -> Option<usize> {
    names
        .iter()
        .position(|name| name.eq_ignore_ascii_case(text))
}

/// What follows `start` in `text`.
fn after<'t>(text: &'t str, start: &str) -> Option<&'t str> {
    let (head, rest) = text.split_at_checked(start.len())?;
    head.eq_ignore_ascii_case(start).then_some(rest)
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Named(at) => f.write_str(NAMES[at]),
            Self::User(number) => write!(f, "User{number}"),
            Self::Mouse {
                action,
                button,
                place,
            } => {
                let button = button.map(|number| number.to_string()).unwrap_or_default();
                write!(f, "{}{button}{}", ACTIONS[action].0, PLACES[place])
            }
        }
    }
}
