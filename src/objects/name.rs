//! Which names and titles every release stores unchanged.

use std::ffi::{OsStr, OsString};

use crate::base::error::{Error, Result};
use crate::command::format::plain;
use crate::command::{Guard, escape, refuse_if};

/// The most bytes that a name can have.
const LONGEST: usize = 4096;

/// A width in cells that no name reaches, so that cutting a name to it leaves the name whole.
const WIDER_THAN_ANY: u32 = 9999;

/// What a name is for. The rules differ a little for each.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Named {
    Session,
    Window,
    Title,
    Buffer,
}

impl Named {
    fn what(self) -> &'static str {
        match self {
            Self::Session => "session name",
            Self::Window => "window name",
            Self::Title => "title",
            Self::Buffer => "buffer name",
        }
    }

    /// Whether some release would change or drop `letter`, which is the first character of `rest`.
    fn alters(self, letter: char, rest: &str) -> bool {
        letter.is_control()
            || letter == '\\'
            || (self == Self::Session && matches!(letter, '.' | ':'))
            || (self != Self::Title && escape::starts_variable(rest.as_bytes()))
    }

    fn refuse(self, reason: String) -> Error {
        Error::invalid(
            self.what(),
            format!("{reason}; `tmuxkit::safe_name` makes one that it keeps"),
        )
    }

    pub fn check_optional(self, name: Option<&OsStr>) -> Result<Option<Name<'_>>> {
        name.map(|name| self.check(name)).transpose()
    }

    pub fn check(self, name: &OsStr) -> Result<Name<'_>> {
        let text = name
            .to_str()
            .ok_or_else(|| self.refuse("tmux would not keep bytes that are not UTF-8".into()))?;
        if text.is_empty() && self != Self::Title {
            return Err(self.refuse("tmux would not keep an empty name".into()));
        }
        if text.len() > LONGEST {
            return Err(Error::invalid(
                self.what(),
                format!("it is over {LONGEST} bytes"),
            ));
        }
        for (at, letter) in text.char_indices() {
            if self.alters(letter, &text[at..]) {
                return Err(self.refuse(format!("tmux would not keep the {letter:?} at byte {at}")));
            }
        }
        Ok(Name { of: self, text })
    }
}

/// A name that has passed the checks that need no daemon.
#[derive(Clone, Copy)]
pub(crate) struct Name<'a> {
    of: Named,
    text: &'a str,
}

impl Name<'_> {
    /// Escapes the name for an argument in which tmux expands formats.
    pub fn literal(self) -> OsString {
        escape::literal(self.text)
    }

    /// Refuses the name unless the daemon knows all its characters. The daemon mangles those that
    /// its C library has no width for, and cutting text to a width drops the same ones.
    pub fn refuse_unknown_characters(self) -> Option<Guard<'static>> {
        let foreign: String = self
            .text
            .chars()
            .filter(|letter| !letter.is_ascii())
            .collect();
        if foreign.is_empty() {
            return None;
        }
        let what = self.of.what();
        let some_are_dropped = plain(&foreign)
            .cut_to(WIDER_THAN_ANY)
            .differs_from(plain(&foreign));
        Some(refuse_if(some_are_dropped, move || {
            Error::invalid(
                what,
                "it has a character that this tmux does not know and would not keep",
            )
        }))
    }
}

/// Makes any text, such as a folder's name, fit to name a session, window or buffer.
///
/// What tmux would change becomes `_`: `.`, `:`, `\`, control characters, the `$` of `$name`, and
/// bytes that are not UTF-8. The result is never empty, and at most 4,096 bytes.
///
/// ```
/// assert_eq!(tmuxkit::safe_name("example.com: café"), "example_com_ café");
/// ```
#[must_use]
pub fn safe_name(text: impl AsRef<OsStr>) -> String {
    let text = text.as_ref().to_string_lossy();
    let mut safe = String::new();
    for (at, letter) in text.char_indices() {
        if at + letter.len_utf8() > LONGEST {
            break;
        }
        if letter == char::REPLACEMENT_CHARACTER || Named::Session.alters(letter, &text[at..]) {
            // `$_` would read as a variable in its turn, so any dollar signs before it go too.
            let kept = safe.trim_end_matches('$').len();
            let dollars = safe.len() - kept;
            safe.truncate(kept);
            safe.push_str(&"_".repeat(dollars + 1));
        } else {
            safe.push(letter);
        }
    }
    if safe.is_empty() { "_".into() } else { safe }
}
