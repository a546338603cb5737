//! Deciding how to empty a shell's edit buffer. Nothing here touches a pane.
//!
//! Ctrl-C is the one key that empties it in every shell and editing mode, and the terminal takes
//! that before any key binding can. The proof that it has worked is a new prompt.

use std::time::{Duration, Instant};

use crate::drive::prompt::{Dialect, Fingerprint, Prompt, holds_a_prompt};

pub(super) const CTRL_C: &str = "\x03";
/// fish draws nothing for Ctrl-C at an empty buffer, so it is first given something to drop. The
/// second is for vi's command mode, where a space is not text.
const FILLERS: [&str; 2] = [" ", "i "];
/// fish misses a Ctrl-C that comes just as it wakes.
const TRIES_IN_FISH: usize = 3;
/// How long a shell that is at rest may take to show what a key has done.
const SHOWING: Duration = Duration::from_millis(500);

#[derive(Debug, PartialEq)]
pub(super) enum Next {
    Press(&'static str),
    Pause,
    /// The buffer is empty. These kinds of prompt have turned out to be bare.
    Done(Vec<Fingerprint>),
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
        let (Some((_, first)), Some((keys, before))) = (self.pressed.first(), self.pressed.last())
        else {
            return match prompt {
                _ if prompt.is_empty => Next::Done(Vec::new()),
                _ if prompt.fragile => by_its_looks(prompt, FRAGILE),
                _ => Next::Press(if is_fish { FILLERS[0] } else { CTRL_C }),
            };
        };
        let has_moved = prompt.place != before.place;
        // fish alone can change its line where that stands.
        let has_shown = has_moved || (is_fish && prompt.line != before.line);
        // A trap on Ctrl-C keeps the buffer, and what it prints can leave the cursor on a new row.
        let lacks_its_prompt = prompt.line.is_empty() && holds_a_prompt(&before.line);
        let tries = self.pressed.iter().filter(|it| it.0 == CTRL_C).count();
        match keys.as_str() {
            CTRL_C if has_shown && !lacks_its_prompt => Next::Done(lessons(first, prompt)),
            keys if has_shown && keys != CTRL_C => Next::Press(CTRL_C),
            _ if now - *self.since.get_or_insert(now) < SHOWING => Next::Pause,
            keys if keys == FILLERS[0] => Next::Press(FILLERS[1]),
            CTRL_C if is_fish && tries < TRIES_IN_FISH => Next::Press(CTRL_C),
            _ if is_fish => Next::Refuse(LEFT),
            _ => by_its_looks(first, LEFT),
        }
    }
}

const FRAGILE: &str = "Ctrl-C would also end a program that runs beside the shell";
const LEFT: &str = "Ctrl-C left it";

/// Where Ctrl-C is of no use, a row that looks bare has to do.
fn by_its_looks(prompt: &Prompt, otherwise: &'static str) -> Next {
    match prompt.bare {
        true => Next::Done(Vec::new()),
        false => Next::Refuse(otherwise),
    }
}

/// What a `new` prompt shows of the `old` one, so that the next like it needs no Ctrl-C.
fn lessons(old: &Prompt, new: &Prompt) -> Vec<Fingerprint> {
    if old.line != new.line {
        return Vec::new();
    }
    let is_odd = !new.bare && !new.line.trim().is_empty();
    let rows = new.place.row.checked_sub(old.place.row);
    let is_tall = |&height: &u32| height > 1 && Some(height) == rows;
    let tall = old.rows_since_a_job.filter(is_tall);
    let tall = tall.map(|rows| Fingerprint::of_tall(rows, &new.line));
    let odd = is_odd.then(|| Fingerprint::of(&new.line));
    odd.into_iter().chain(tall).collect()
}
