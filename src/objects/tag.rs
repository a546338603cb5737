//! Tags: user options that are given to a session, window or pane as it is made.

use std::ffi::{OsStr, OsString};

use crate::base::error::{Error, Result};

/// The name and the value of a user option, as the caller gave them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Tag {
    name: OsString,
    pub value: OsString,
}

/// Which of the things that are made together gets a tag.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tagged {
    Session,
    Window,
    Pane,
}

impl Tag {
    pub fn new(name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        Self {
            name: name.as_ref().into(),
            value: value.as_ref().into(),
        }
    }

    /// The option's name, with its `@`. It is safe in a format and in a script.
    pub fn option(&self) -> Result<String> {
        let is_allowed = |letter: char| match letter {
            '-' | '_' | '.' | '/' => true,
            '\0'..='\x7f' => letter.is_ascii_alphanumeric(),
            _ => !letter.is_whitespace() && !letter.is_control(),
        };
        let name = self.name.to_str().unwrap_or_default();
        let name = name.strip_prefix('@').unwrap_or(name);
        if name.is_empty() || !name.chars().all(is_allowed) {
            let reason = format!(
                "{:?} must be letters, digits, `-`, `_`, `.` and `/`, so that a format can name it",
                self.name
            );
            return Err(Error::invalid("tag name", reason));
        }
        Ok(format!("@{name}"))
    }

    /// Refuses a tag that could not be set.
    pub fn check(&self) -> Result<()> {
        if self.value.as_encoded_bytes().contains(&0) {
            return Err(Error::invalid("tag value", "it holds a NUL byte"));
        }
        self.option().map(drop)
    }
}
