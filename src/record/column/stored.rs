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
use crate::command::{Column, Daemon, Fields, escape};
use crate::host::Host;

/// How tmux holds the value of a variable.
#[derive(Clone, Copy)]
pub(crate) enum Stored {
    Exactly,
    AsName,
    AsTitle,
    AsWorkingDir,
}

impl Stored {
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
            Self::AsWorkingDir => !Host::is_marked_as_removed(Path::new(OsStr::from_bytes(text))),
        }
    }
}

/// Reads the next column of a row, which holds `variable`, as its value.
pub(crate) fn read<T: Column>(fields: &mut Fields<'_>, variable: &str) -> Result<T> {
    match Stored::of(variable) {
        Stored::Exactly => fields.next(variable),
        Stored::AsName => fields.next(variable).map(|Name(value)| value),
        Stored::AsTitle => fields.next(variable).map(|Title(value)| value),
        Stored::AsWorkingDir => fields.next(variable).map(|WorkingDir(value)| value),
    }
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

struct Name<T>(T);

impl<T: Column> Column for Name<T> {
    const QUOTED: bool = T::QUOTED;

    fn parse(bytes: &[u8], daemon: &Daemon) -> Option<Self> {
        T::parse(&as_written(bytes), daemon).map(Self)
    }
}

struct Title<T>(T);

impl<T: Column> Column for Title<T> {
    const QUOTED: bool = T::QUOTED;

    fn parse(bytes: &[u8], daemon: &Daemon) -> Option<Self> {
        if bytes.contains(&b'\\') && daemon.has(Since::ESCAPED_TITLES).ok()? {
            T::parse(&as_written(bytes), daemon).map(Self)
        } else {
            T::parse(bytes, daemon).map(Self)
        }
    }
}

struct WorkingDir<T>(T);

impl<T: Column> Column for WorkingDir<T> {
    const QUOTED: bool = T::QUOTED;

    fn parse(bytes: &[u8], daemon: &Daemon) -> Option<Self> {
        let dir = Path::new(OsStr::from_bytes(bytes));
        let is_removed = daemon.host().was_removed(dir);
        T::parse(if is_removed { b"" } else { bytes }, daemon).map(Self)
    }
}
