//! Remembering text without keeping it, so that a cursor can be written in a token.

use crate::base::siphash;
use crate::base::text;

/// Forty bits that stand for some text. Tokens hold them, so the way to make them may never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Digest(pub u64);

impl Digest {
    pub fn of(text: &[u8]) -> Self {
        match text {
            [] => Self(0),
            _ => Self(siphash::hash(text) >> 24),
        }
    }

    pub fn of_lines(text: &[u8]) -> Vec<Self> {
        text::lines(text).map(Self::of).collect()
    }

    pub fn is_blank(self) -> bool {
        self.0 == 0
    }
}

/// Some text that later text may start with.
#[derive(Debug, Clone, Copy)]
pub(super) struct Start {
    pub length: usize,
    pub digest: Digest,
}

impl Start {
    pub fn of(text: &[u8]) -> Self {
        Self {
            length: text.len(),
            digest: Digest::of(text),
        }
    }

    /// What follows it in `text`, if that starts with it.
    pub fn strip_from(self, text: &[u8]) -> Option<&[u8]> {
        let (start, rest) = text.split_at_checked(self.length)?;
        (Digest::of(start) == self.digest).then_some(rest)
    }
}
