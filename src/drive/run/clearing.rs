//! Deciding how to make sure that a shell's edit buffer is empty. Nothing here touches a pane.
//!
//! Ctrl-C is the one key that empties it in every shell and editing mode, and the proof that it has
//! worked is a new prompt. But it also fires the user's trap, which may end the shell. So a buffer
//! that only may have text is given a harmless [`TEST`] first.

use std::time::{Duration, Instant};

use crate::drive::prompt::{Buffer, Dialect, Prompt, holds_a_prompt};

pub(super) const CTRL_C: &str = "\x03";
/// A space, Ctrl-W and three spaces. That erases a word if there is one, rings no bell if there is
/// none, and shows when it is done.
pub(super) const TEST: &str = " \x17   ";
/// fish draws nothing for Ctrl-C at an empty buffer, so it is first given the test's spaces to
/// drop. In vi's command mode a space is not text, and it gets this.
const INSERT: &str = "i ";
/// fish misses a Ctrl-C that comes just as it wakes.
const TRIES_IN_FISH: usize = 3;
/// How long a shell that is at rest may take to show what a key has done.
pub(super) const SHOWING: Duration = Duration::from_millis(500);

#[derive(Debug, PartialEq)]
pub(super) enum Next {
    Press(&'static str),
    Pause,
    /// The buffer is empty. The flag tells that an odd prompt has turned out to be bare.
    Done(bool),
    /// The buffer may not be empty, for this reason.
    Refuse(&'static str),
}

#[derive(Default)]
pub(super) struct Clearing {
    /// The keys that have gone in, each with the prompt that it was pressed at.
    pressed: Vec<(String, Prompt)>,
    /// When the first look after the last of them was taken.
    since: Option<Instant>,
}

/// What the [`TEST`] has shown so far: whether the buffer was empty `before` it.
pub(super) fn test_result(before: &Prompt, now: &Prompt) -> Option<bool> {
    let is_same =
        now.place.row == before.place.row && now.line.trim_end() == before.line.trim_end();
    (!is_same || now.line.ends_with("   ")).then_some(is_same)
}

impl Clearing {
    pub fn note(&mut self, keys: String, prompt: Prompt) {
        self.pressed.push((keys, prompt));
        self.since = None;
    }

    pub fn has_begun(&self) -> bool {
        !self.pressed.is_empty()
    }

    pub fn next(&mut self, prompt: &Prompt, now: Instant) -> Next {
        let is_fish = prompt.dialect == Dialect::Fish;
        let interrupt = prompt.bars_ctrl_c.map_or(Next::Press(CTRL_C), Next::Refuse);
        let (Some((_, first)), Some((keys, before))) = (self.pressed.first(), self.pressed.last())
        else {
            return match prompt.buffer {
                Buffer::Empty => Next::Done(false),
                Buffer::InUse if !is_fish => interrupt,
                Buffer::InUse | Buffer::Unsure => Next::Press(TEST),
            };
        };
        // fish alone can change its line where that stands.
        let has_changed = prompt.place != before.place || (is_fish && prompt.line != before.line);
        // A trap on Ctrl-C may keep the buffer, and leave the cursor on a new row.
        let lacks_its_prompt = prompt.line.is_empty() && holds_a_prompt(&before.line);
        let is_odd = !prompt.bare && !prompt.line.is_empty() && prompt.line == first.line;
        let tries = self.pressed.iter().filter(|it| it.0 == CTRL_C).count();
        match (keys.as_str(), test_result(before, prompt)) {
            (TEST, Some(true)) if before.buffer == Buffer::Unsure => Next::Done(false),
            (TEST, Some(_)) => interrupt,
            (INSERT, _) if has_changed => interrupt,
            (CTRL_C, _) if has_changed && !lacks_its_prompt => Next::Done(is_odd),
            _ if now - *self.since.get_or_insert(now) < SHOWING => Next::Pause,
            (TEST, _) if is_fish => Next::Press(INSERT),
            (TEST, _) => interrupt,
            (CTRL_C, _) if is_fish && tries < TRIES_IN_FISH => interrupt,
            _ => Next::Refuse("Ctrl-C left it"),
        }
    }
}
