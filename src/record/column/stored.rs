//! The variables whose text, as tmux gives it, is not quite their value.
//!
//! tmux doubles each backslash in a name as it stores it, and up to 3.4 it puts one before `$name`.
//! From 3.7 it doubles those in a title too. Linux adds a mark to a directory that was removed.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::base::error::Result;
use crate::base::release::Since;
use crate::command::{Column, Fields, escape};
use crate::host::Host;

/// How tmux holds the value of a variable.
#[derive(Clone, Copy)]
pub(crate) enum Storage {
    Exactly,
    AsName,
    AsTitle,
    AsWorkingDir,
}

impl Storage {
    pub fn of(variable: &str) -> Self {
        match variable {
            "session_name" | "session_group" | "window_name" => Self::AsName,
            "pane_title" => Self::AsTitle,
            "pane_current_path" => Self::AsWorkingDir,
            _ => Self::Exactly,
        }
    }

    /// Whether comparing `text` with what tmux holds gives the same answer as comparing it with
    /// the value.
    pub fn compares_exactly(self, text: &[u8]) -> bool {
        match self {
            Self::Exactly => true,
            Self::AsName => !text.contains(&b'\\') && !text.contains(&b'$'),
            Self::AsTitle => !text.contains(&b'\\'),
            Self::AsWorkingDir => !Host::is_marked_as_removed(as_path(text)),
        }
    }
}

/// Reads the next column of a row, which holds `variable`, as its value.
pub(crate) fn read<T: Column>(fields: &mut Fields<'_>, variable: &str) -> Result<T> {
    let storage = Storage::of(variable);
    fields.next_by(variable, |bytes, daemon| {
        let is_escaped = || daemon.has(Since::ESCAPED_TITLES).ok();
        let is_removed = || daemon.host().was_removed(as_path(bytes));
        match storage {
            Storage::AsName => T::parse(&as_written(bytes), daemon),
            Storage::AsTitle if is_escaped()? => T::parse(&as_written(bytes), daemon),
            Storage::AsWorkingDir if is_removed() => T::parse(b"", daemon),
            _ => T::parse(bytes, daemon),
        }
    })
}

fn as_path(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}

/// The text that tmux was given, if it made `stored` of it.
///
/// Before 3.7 a window's first name is stored unescaped. So a name with a backslash that tmux
/// cannot have added, such as `C:\temp`, is left as it is.
pub(crate) fn as_written(stored: &[u8]) -> Cow<'_, [u8]> {
    if !stored.contains(&b'\\') {
        return stored.into();
    }
    let mut written = Vec::with_capacity(stored.len());
    let mut rest = stored;
    loop {
        let (byte, after) = match rest {
            [] => return written.into(),
            [b'\\', b'\\', after @ ..] => (b'\\', after),
            [b'\\', b'$', after @ ..] if escape::starts_variable(&rest[1..]) => (b'$', after),
            [b'\\', ..] => return stored.into(),
            [byte, after @ ..] => (*byte, after),
        };
        written.push(byte);
        rest = after;
    }
}
