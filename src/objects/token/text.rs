//! A token as a line of text. Users store it, so it may only ever be added to.
//!
//! Version 1 is `tmuxkit1.KIND.SERVER.PID.STARTED.BODY.CHECK`. All that follows the kind is numbers
//! in lower-case hexadecimal, and the last is a hash of the text before it.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use super::{Origin, Part, Resumable, Token};
use crate::base::error::{Error, Result};
use crate::base::siphash;
use crate::base::text::digits;

const NAME: &str = "tmuxkit";
const VERSION: u32 = 1;

/// The cursor of tmux's tallest pane takes under half of this.
const LONGEST: usize = 1 << 20;

fn check_of(text: &str) -> String {
    format!("{:08x}", siphash::hash(text.as_bytes()) >> 32)
}

fn invalid(reason: impl Into<String>) -> Error {
    Error::invalid("token", reason)
}

impl<T: Resumable> fmt::Display for Token<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut numbers = Vec::new();
        self.origin.write(&mut numbers);
        let mut text = format!("{NAME}{VERSION}.{}", T::KIND);
        text.extend(
            numbers
                .iter()
                .chain(&self.body)
                .map(|it| format!(".{it:x}")),
        );
        write!(f, "{text}.{}", check_of(&text))
    }
}

impl<T: Resumable> fmt::Debug for Token<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Token({self})")
    }
}

impl<T: Resumable> FromStr for Token<T> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() > LONGEST {
            return Err(invalid(format!("it is over {LONGEST} bytes long")));
        }
        // Some editors start a file with a byte order mark.
        let text = text.trim_start_matches('\u{feff}').trim();
        check_version(text)?;
        let mangled = || invalid("it has been changed or cut short");
        let (checked, _) = text
            .rsplit_once('.')
            .filter(|(checked, check)| check_of(checked) == *check)
            .ok_or_else(mangled)?;

        let mut words = checked.split('.').skip(1);
        let kind = words.next().ok_or_else(mangled)?;
        if kind != T::KIND {
            let wanted = T::KIND;
            return Err(invalid(format!(
                "it is for a {kind:.20}, and not a {wanted}"
            )));
        }
        let numbers: Vec<u64> = words
            .map(|word| u64::from_str_radix(word, 16))
            .collect::<Result<_, _>>()
            .map_err(|_| mangled())?;
        let mut numbers = numbers.iter();
        let token = Self {
            origin: Origin::read(&mut numbers).ok_or_else(mangled)?,
            body: numbers.copied().collect(),
            kind: PhantomData,
        };
        token.body()?;
        Ok(token)
    }
}

fn check_version(text: &str) -> Result<()> {
    let start = text
        .strip_prefix(NAME)
        .and_then(|rest| rest.split('.').next());
    match start.and_then(|version| digits::<u32>(version.as_bytes())) {
        Some(VERSION) => Ok(()),
        Some(version) => Err(invalid(format!(
            "it is in format {version}, and this release of tmuxkit reads format {VERSION}"
        ))),
        None => Err(invalid(format!(
            "it does not start with `{NAME}{VERSION}.`"
        ))),
    }
}
