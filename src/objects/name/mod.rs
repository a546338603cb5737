//! Which names and titles tmux can store so that they read back as they were written.

mod known;

use std::ffi::{OsStr, OsString};

use crate::base::error::{Error, Result};
use crate::base::release::STRICT_ABOUT_NAMES;
use crate::command::format::{plain, variable};
use crate::command::{Call, Guard, escape, refuse_if};
use crate::record::column::stored;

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

    /// Whether tmux would lose `letter`, or could not find the object by a name that has it.
    fn alters(self, letter: char) -> bool {
        letter.is_control()
            || (self == Self::Session && matches!(letter, '.' | ':'))
            || (self == Self::Buffer && letter == '\\')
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
            if self.alters(letter) {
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

impl<'a> Name<'a> {
    pub fn as_str(self) -> &'a str {
        self.text
    }

    /// Escapes the name for an argument in which tmux expands formats.
    pub fn literal(self) -> OsString {
        escape::literal(self.text)
    }

    /// Whether the name would read as another if tmux stored it unescaped, as it does a window's
    /// first name before 3.7.
    pub fn looks_escaped(self) -> bool {
        stored::as_written(self.text.as_bytes()) != self.text.as_bytes()
    }

    /// Adds the checks that need a daemon to `call`.
    pub fn check(self, call: Call<'_>) -> Call<'_> {
        call.guard(self.refuse_unknown_characters())
            .guard(self.refuse_where_strict())
    }

    /// As [`check`](Self::check), for each of `names` that is given.
    pub fn check_all(names: impl IntoIterator<Item = Option<Self>>, call: Call<'_>) -> Call<'_> {
        let given = names.into_iter().flatten();
        given.fold(call, |call, name| name.check(call))
    }

    /// Refuses what the one strict release rejects or ignores, and every other keeps.
    fn refuse_where_strict(self) -> Option<Guard<'static>> {
        let fault = match self.of {
            Named::Window if self.text.contains(['.', ':']) => "`.` or `:` in it",
            Named::Title if self.text.is_empty() => "an empty one",
            _ => return None,
        };
        let what = self.of.what();
        let is_strict = variable("version").equals(STRICT_ABOUT_NAMES);
        Some(refuse_if(is_strict, move || {
            let reason = format!("tmux {STRICT_ABOUT_NAMES} alone would not keep {fault}");
            Error::invalid(what, reason)
        }))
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
/// What some tmux would change or show escaped becomes `_`: `.`, `:`, `\`, control characters, the
/// `$` of `$name`, bytes that are not UTF-8, and characters newer than Unicode 13, which an older
/// system does not know. The result is never empty, and at most 4,096 bytes.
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
        let is_unsafe = matches!(letter, char::REPLACEMENT_CHARACTER | '.' | ':' | '\\')
            || !known::is_widely_known(letter)
            || escape::starts_variable(&text.as_bytes()[at..]);
        if is_unsafe {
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
