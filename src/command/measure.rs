//! Asking a daemon for the [`Widths`] of characters.

use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::ByteSlice;

use super::format::{Format, plain};
use super::widths::Widths;
use super::{Command, Daemon, Operate};
use crate::base::error::{Error, Result};
use crate::base::lock::lock;
use crate::base::text::{Text, digits};

const TAG: &str = "<Width>";
/// So many take the daemon a few milliseconds.
const PER_INVOCATION: usize = 1000;

impl Daemon {
    /// The width of every character in `text`, given the option `codepoint-widths`.
    pub(crate) fn widths(&self, text: &str, overrides: &Text) -> Result<Widths> {
        let mut widths = lock(&self.tmux().widths).clone();
        if widths.daemon != self.pid() || widths.overrides != *overrides {
            widths = Widths {
                daemon: self.pid(),
                overrides: overrides.clone(),
                asked: Arc::default(),
            };
        }
        let unknown = beyond_ascii(text).filter(|&letter| widths.known(letter).is_none());
        let unknown = Vec::from_iter(unknown.collect::<BTreeSet<_>>());
        for letters in unknown.chunks(PER_INVOCATION) {
            let told = self.ask_widths(letters)?;
            Arc::make_mut(&mut widths.asked).extend(letters.iter().copied().zip(told));
        }
        lock(&self.tmux().widths).clone_from(&widths);
        Ok(widths)
    }

    fn ask_widths(&self, letters: &[char]) -> Result<Vec<u8>> {
        let column = |letter: &char| {
            plain(TAG)
                .followed_by(plain(letter).width())
                .followed_by("|")
        };
        let format = letters
            .iter()
            .map(column)
            .fold(plain(""), Format::followed_by);
        let printed = self.call().then(Command::print(format)).rows()?;
        let columns = printed.bytes.split_str(TAG).skip(1);
        let told: Vec<u8> = columns
            .map_while(|column| digits(column.split_once_str("|")?.0))
            .collect();
        if told.len() != letters.len() {
            return Err(Error::protocol(
                "the daemon did not tell a character's width",
            ));
        }
        Ok(told)
    }
}

/// The characters of `text` that are not ASCII. Most of a capture is, and that is passed over fast.
fn beyond_ascii(mut text: &str) -> impl Iterator<Item = char> {
    std::iter::from_fn(move || {
        let mut letters = text.get(text.as_bytes().find_non_ascii_byte()?..)?.chars();
        let letter = letters.next();
        text = letters.as_str();
        letter
    })
}
