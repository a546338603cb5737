//! The versions of tmux, and their order.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::text::digits;

/// The oldest release that this crate works with.
pub(super) const OLDEST: Number = Number::new(3, 2).lettered('a');

/// OpenBSD's own tmux is numbered after the system. Each row has a release of OpenBSD, and the
/// release of tmux that came out at about the same date. The newest is first.
const OPENBSD: [(Number, Number); 6] = [
    (Number::new(8, 0), Number::new(3, 8)),
    (Number::new(7, 9), Number::new(3, 7).lettered('b')),
    (Number::new(7, 8), Number::new(3, 6)),
    (Number::new(7, 6), Number::new(3, 5)),
    (Number::new(7, 5), Number::new(3, 4)),
    (Number::new(7, 1), Number::new(3, 3)),
];

/// The part of a version by which releases are ordered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Number {
    major: u32,
    minor: u32,
    letter: Option<char>,
}

/// A tmux release, such as `3.3a`.
///
/// Versions compare in the order of their release. `next-3.8` and `3.8-rc1` compare equal to `3.8`.
/// `master` is newer than every release, and `openbsd-7.8` counts as the release of about its date.
///
/// ```
/// use tmuxkit::Version;
///
/// let version: Version = "tmux 3.3a".parse()?;
/// assert_eq!(version.to_string(), "3.3a");
/// assert!(version > "3.3".parse()? && version < "3.10".parse()?);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Clone)]
pub struct Version {
    number: Number,
    text: Box<str>,
}

impl Version {
    /// Returns the number before the dot, of the release that this counts as. For `master` that is
    /// `u32::MAX`.
    #[must_use]
    pub fn major(&self) -> u32 {
        self.number.major
    }

    /// Returns the number after the dot, of the release that this counts as.
    #[must_use]
    pub fn minor(&self) -> u32 {
        self.number.minor
    }

    /// The version that tmux's own name for it, such as `3.3a`, stands for.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Some(Self {
            number: Number::of(name)?,
            text: name.into(),
        })
    }

    pub(super) fn from_number(number: Number) -> Self {
        let mut text = format!("{}.{}", number.major, number.minor);
        text.extend(number.letter);
        Self {
            number,
            text: text.into(),
        }
    }

    pub(super) fn number(&self) -> Number {
        self.number
    }

    /// The release after this one, lettered ones aside. Nothing comes after `master`.
    pub(super) fn next_release(&self) -> Self {
        let Number { major, minor, .. } = self.number;
        if major == u32::MAX {
            return self.clone();
        }
        Self::from_number(Number::new(major, minor.saturating_add(1)))
    }

    /// The release of OpenBSD, if this is that system's own tmux.
    pub(super) fn openbsd(&self) -> Option<Number> {
        Number::of(self.text.strip_prefix("openbsd-")?)
    }
}

impl Number {
    /// Later than every version, `master` included.
    pub const NEVER: Self = Self::new(u32::MAX, u32::MAX);

    pub const fn new(major: u32, minor: u32) -> Self {
        Self {
            major,
            minor,
            letter: None,
        }
    }

    pub const fn lettered(mut self, letter: char) -> Self {
        self.letter = Some(letter);
        self
    }

    fn of(name: &str) -> Option<Self> {
        if name == "master" {
            return Some(Self::new(u32::MAX, 0));
        }
        if let Some(system) = name.strip_prefix("openbsd-")
            && system.starts_with(char::is_numeric)
        {
            let system = Self::of(system)?;
            let row = OPENBSD.iter().find(|(first, _)| system >= *first);
            return match row {
                Some((_, release)) => Some(*release),
                None => Some(OLDEST),
            };
        }
        let (major, rest) = name.strip_prefix("next-").unwrap_or(name).split_once('.')?;
        let minor_length = rest.bytes().take_while(u8::is_ascii_digit).count();
        let (minor, rest) = rest.split_at(minor_length);
        Some(Self {
            major: digits(major.as_bytes())?,
            minor: digits(minor.as_bytes())?,
            letter: rest.chars().next().filter(char::is_ascii_lowercase),
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for Version {}

impl Hash for Version {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.number.hash(state);
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.number.cmp(&other.number)
    }
}
