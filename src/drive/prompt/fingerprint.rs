//! Knowing a prompt or an output again, without keeping its text.

use std::fmt;

use bstr::ByteSlice;

use crate::base::siphash;

/// The length and a hash of some text, without the spaces at its end.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::drive) struct Fingerprint {
    length: usize,
    hash: u64,
}

impl Fingerprint {
    pub fn of(prompt: impl AsRef<[u8]>) -> Self {
        let text = prompt.as_ref().trim_end_with(char::is_whitespace);
        Self {
            length: text.len(),
            hash: siphash::hash(text),
        }
    }

    /// Of `text` without its spaces and line ends, which a change of the pane's width can move.
    pub fn of_letters(text: &[u8]) -> Self {
        let letters = text.iter().filter(|byte| !byte.is_ascii_whitespace());
        Self::of(Vec::from_iter(letters.copied()))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (length, hash) = text.split_once('-')?;
        Some(Self {
            length: length.parse().ok()?,
            hash: u64::from_str_radix(hash, 16).ok()?,
        })
    }

    /// Whether `line` is the prompt alone. An empty prompt is never recognized.
    pub fn is(self, line: &[u8]) -> bool {
        self.length > 0 && self == Self::of(line)
    }

    /// Whether `line` is the prompt, with or without more after it.
    pub fn starts(self, line: &[u8]) -> bool {
        line.get(..self.length).is_some_and(|start| self.is(start))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:x}", self.length, self.hash)
    }
}
