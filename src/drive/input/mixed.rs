//! Text and keys in one sequence.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use crate::base::error::Result;
use crate::base::key::{Encoding, Key};

/// Longer than vim and fzf wait for the rest of a sequence.
const AFTER_ESCAPE: Duration = Duration::from_millis(150);

/// Text and keys for [`Pane::send`](crate::Pane::send).
///
/// ```
/// use tmuxkit::{Input, Key};
///
/// let edit = Input::new().text("ihello").key(Key::Escape).text(":wq").key(Key::Enter);
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Input {
    pub(super) strokes: Vec<Stroke>,
    pub(super) after_escape: Duration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stroke {
    Key(Key),
    /// One byte of text.
    Byte(u8),
}

impl Default for Input {
    fn default() -> Self {
        Self {
            strokes: Vec::new(),
            after_escape: AFTER_ESCAPE,
        }
    }
}

impl Input {
    /// Creates an input that has nothing in it yet.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds text, which is typed exactly as it is.
    #[must_use]
    pub fn text(mut self, text: impl AsRef<OsStr>) -> Self {
        let bytes = text.as_ref().as_bytes().iter();
        self.strokes.extend(bytes.copied().map(Stroke::Byte));
        self
    }

    /// Adds a key.
    #[must_use]
    pub fn key(mut self, key: Key) -> Self {
        self.strokes.push(Stroke::Key(key));
        self
    }

    /// Sets how long to pause once the program has read an Escape. The default is 150 ms. A program
    /// that waits longer for what may follow needs more: readline waits for 500 ms, and ncurses for
    /// a second.
    ///
    /// An Escape that the key `[` or `O` follows is taken to spell a sequence, and gets no pause.
    /// Give that character as text if it is not meant so.
    #[must_use]
    pub fn after_escape(mut self, pause: Duration) -> Self {
        self.after_escape = pause;
        self
    }

    /// The runs of strokes that have no pause in them.
    pub(super) fn bursts(&self) -> impl Iterator<Item = &[Stroke]> {
        self.strokes.chunk_by(|before, after| {
            *before != Stroke::Key(Key::Escape)
                || matches!(after, Stroke::Key(Key::Char('[' | 'O')))
                || self.after_escape.is_zero()
        })
    }
}

/// The text is left out, since it may be a password.
impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").finish_non_exhaustive()
    }
}

impl Stroke {
    pub fn suits_any_encoding(&self) -> bool {
        match self {
            Self::Key(key) => key.suits_any_encoding(),
            Self::Byte(_) => true,
        }
    }

    /// The flags with which `send-keys` takes its [`names`](Self::names).
    pub fn flags(&self) -> &'static [&'static str] {
        match self {
            Self::Key(_) => &[],
            Self::Byte(_) => &["-H"],
        }
    }

    pub fn names(&self, encoding: Encoding) -> Result<Vec<String>> {
        match self {
            Self::Key(key) => key.names_to_press(encoding),
            Self::Byte(byte) => Ok(vec![format!("{byte:x}")]),
        }
    }
}
