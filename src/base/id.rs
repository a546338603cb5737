//! The ids that tmux gives to sessions, windows and panes.

use std::fmt;

use super::text::digits;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $sigil:literal) => {
        $(#[$doc])*
        ///
        /// An id is unique for the life of one daemon, and each new daemon starts counting again.
        /// It displays as tmux writes it, and parses from the same text.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The character that every id of this kind starts with.
            pub(crate) const SIGIL: u8 = $sigil.as_bytes()[0];

            /// Returns the number that follows the id's sign.
            #[must_use]
            pub fn number(self) -> u32 {
                self.0
            }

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
    };
}

id! {
    /// A session's id, such as `$1`.
    SessionId, "$"
}
id! {
    /// A window's id, such as `@1`.
    WindowId, "@"
}
id! {
    /// A pane's id, such as `%1`.
    ///
    /// ```
    /// use tmuxkit::PaneId;
    ///
    /// let id: PaneId = "%7".parse()?;
    /// assert_eq!(id.to_string(), "%7");
    /// assert!("@7".parse::<PaneId>().is_err());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    PaneId, "%"
}
