//! The ids that tmux gives to sessions, windows and panes.

use std::fmt;
use std::str::FromStr;

use crate::base::error::Error;

/// Parses digits only: `str::parse` would also take a sign.
pub(crate) fn digits<T: FromStr>(text: &[u8]) -> Option<T> {
    text.iter()
        .all(u8::is_ascii_digit)
        .then(|| str::from_utf8(text).ok()?.parse().ok())?
}

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $sigil:literal, $what:literal) => {
        $(#[$doc])*
        ///
        /// It is unique for the life of one daemon. Ids start again with each new daemon.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            pub(crate) fn from_bytes(text: &[u8]) -> Option<Self> {
                digits(text.strip_prefix($sigil.as_bytes())?).map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&format!(concat!($sigil, "{}"), self.0))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                Self::from_bytes(text.as_bytes()).ok_or_else(|| {
                    Error::invalid($what, format!("{text:?} is not `{}` followed by digits", $sigil))
                })
            }
        }
    };
}

id! {
    /// A session's id, such as `$1`.
    SessionId, "$", "session id"
}
id! {
    /// A window's id, such as `@1`.
    WindowId, "@", "window id"
}
id! {
    /// A pane's id, such as `%1`.
    PaneId, "%", "pane id"
}
