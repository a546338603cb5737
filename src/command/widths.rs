//! How many columns a daemon gives each character.
//!
//! That depends on its release, its C library and its options, so it is asked. Its answers are
//! kept.

use std::collections::HashMap;
use std::sync::Arc;

use crate::base::text::Text;

/// The widths of some characters on one daemon.
#[derive(Debug, Clone, Default)]
pub(crate) struct Widths {
    pub(super) daemon: u32,
    /// The daemon's option `codepoint-widths`.
    pub(super) overrides: Text,
    pub(super) asked: Arc<HashMap<char, u8>>,
}

impl Widths {
    /// The width of a character of the text that these were asked for.
    pub fn of(&self, letter: char) -> u8 {
        self.known(letter).unwrap_or(1)
    }

    pub(super) fn known(&self, letter: char) -> Option<u8> {
        // All systems agree on these: the common alphabets, box drawing, and East Asian scripts.
        match letter {
            ..'\u{80}' => Some(1),
            _ if !self.overrides.is_empty() => self.asked.get(&letter).copied(),
            '®'..='ſ' | 'Α'..='ω' | 'Ѐ'..='ѿ' | '─'..='▟' => Some(1),
            'ぁ'..='ゔ' | 'ァ'..='ヺ' | '一'..='龥' | '가'..='힣' => Some(2),
            _ => self.asked.get(&letter).copied(),
        }
    }
}
