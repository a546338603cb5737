//! Which characters each release of tmux keeps in one cell.
//!
//! A capture does not show where one cell ends, so this repeats the choice that tmux made.

use std::ops::RangeInclusive;

use super::release::Since;
use super::version::Version;

const JOINER: char = '\u{200d}';
/// It asks for the character before it to be drawn as an emoji.
const SELECTOR: char = '\u{fe0f}';
const FLAG_LETTERS: RangeInclusive<char> = '🇦'..='🇿';
const SKIN_TONES: RangeInclusive<char> = '\u{1f3fb}'..='\u{1f3ff}';

/// What becomes of a character that follows a cell.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Join {
    Apart,
    Joins,
    /// It joins, and makes a narrow cell wide.
    Widens,
}

/// The rules of one daemon.
#[derive(Clone, Copy)]
pub(crate) struct Joining {
    era: Era,
    /// The most bytes that a cell holds.
    capacity: usize,
    selector_widens: bool,
    /// Whether a cell that was made wide leaves its second column in a capture, as a space.
    pub leaves_a_space: bool,
}

/// Each joins what the ones before it do, and more.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Era {
    /// Characters that have no width.
    Marks,
    /// What follows a joiner.
    Joiners,
    /// A selector, and any skin tone or letter of a flag.
    Modifiers,
    /// Those two only where they belong, and the parts of a Korean syllable.
    Fitting,
    /// A flag's letters only in pairs.
    Pairs,
}

impl Joining {
    /// `selector_option` is `variation-selector-always-wide`, where the release has that.
    pub fn of(version: &Version, selector_option: Option<bool>) -> Self {
        let eras = [
            (Since::FLAGS_IN_PAIRS, Era::Pairs),
            (Since::FITTING_MODIFIERS, Era::Fitting),
            (Since::EMOJI_SPACED, Era::Modifiers),
            (Since::JOINED_EMOJI, Era::Joiners),
        ];
        let era = eras.into_iter().find(|&(since, _)| version.has(since));
        let era = era.map_or(Era::Marks, |(_, era)| era);
        Self {
            era,
            capacity: if era >= Era::Fitting { 32 } else { 21 },
            selector_widens: selector_option.unwrap_or(era >= Era::Modifiers),
            leaves_a_space: version.is_between(Since::EMOJI_SPACED..Since::EMOJI_UNSPACED),
        }
    }

    /// What became of `next`, whose own width is `width`, after a cell with the text `cell`.
    pub fn decide(self, cell: &str, next: char, width: u8) -> Join {
        if next.is_ascii() || cell.is_empty() || cell.len() + next.len_utf8() > self.capacity {
            return Join::Apart;
        }
        match next {
            SELECTOR if self.selector_widens => Join::Widens,
            JOINER | SELECTOR => Join::Joins,
            _ if width == 0 => Join::Joins,
            _ if self.modifies(cell, next) => Join::Widens,
            '\u{1160}'..='\u{11ff}' | '\u{d7b0}'..='\u{d7ff}' if self.era >= Era::Fitting => {
                Join::Joins
            }
            _ if self.era >= Era::Joiners && cell.ends_with(JOINER) => Join::Joins,
            _ => Join::Apart,
        }
    }

    fn modifies(self, cell: &str, next: char) -> bool {
        let is_flag = |letter: &char| FLAG_LETTERS.contains(letter);
        let is_tone = |letter: &char| SKIN_TONES.contains(letter);
        let first = cell.chars().next().unwrap_or_default();
        let is_toned = (has_skin(first) && is_tone(&next)) || (is_tone(&first) && has_skin(next));
        let is_flagged = is_flag(&first) && is_flag(&next);
        match self.era {
            Era::Marks | Era::Joiners => false,
            Era::Modifiers => cell.len() > 1 && (is_flag(&next) || is_tone(&next)),
            Era::Fitting => is_toned || is_flagged,
            Era::Pairs => is_toned || (is_flagged && cell.chars().filter(is_flag).count() == 1),
        }
    }
}

/// Whether tmux lets this emoji take a skin tone. Unicode allows it of more.
fn has_skin(emoji: char) -> bool {
    matches!(
        u32::from(emoji),
        0x1f44b..=0x1f450
            | 0x1f466..=0x1f469
            | 0x1f46e
            | 0x1f470..=0x1f478
            | 0x1f47c
            | 0x1f481..=0x1f483
            | 0x1f485..=0x1f487
            | 0x1f4aa
            | 0x1f575
            | 0x1f57a
            | 0x1f590
            | 0x1f595..=0x1f596
            | 0x1f645..=0x1f647
            | 0x1f64b..=0x1f64f
            | 0x1f6b4..=0x1f6b6
            | 0x1f926
            | 0x1f937..=0x1f939
            | 0x1f93d..=0x1f93e
            | 0x1f9b5..=0x1f9b6
            | 0x1f9b8..=0x1f9b9
            | 0x1f9cd..=0x1f9cf
            | 0x1f9d1..=0x1f9df
    )
}
