//! A wait for text, taken one look at a time, so that a single wait and a set of waits share it.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::needle::{Match, Needle};
use super::{Found, LastSeen, Seen, Start, Wait};
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text;
use crate::drive::cursor::OutputCursor;
use crate::drive::grid::{Captures, Depth, Form, Look, SCREEN_ONLY, SHALLOW, SHALLOW_ROWS};
use crate::objects::pane::Pane;
use crate::objects::pane::capture::tidy;

/// A wait for text that has begun.
pub(in crate::drive) struct Search {
    needle: Needle,
    /// Whether this release puts a space after some emoji.
    adds_spaces: bool,
    /// Whether the history is left out.
    on_screen: bool,
    /// Whether it ends when the needle is not there.
    is_for_its_going: bool,
    /// Where new output starts, if only that counts.
    cursor: Option<Box<OutputCursor>>,
    /// The latest shallow look, if everything counts.
    last: Option<Look>,
    progress: LastSeen,
}

/// The text that a wait is to search, and whether the pane's program has ended.
struct Reading {
    text: Vec<u8>,
    /// Whether the first line may have started further up.
    is_cut: bool,
    dead: bool,
    store: Option<PathBuf>,
}

impl Reading {
    fn of(look: &Look, depth: Depth) -> Self {
        Self {
            text: tidy(&look.text),
            is_cut: !depth.covers(look.scroll.history),
            dead: look.scroll.dead,
            store: look.scroll.store.clone(),
        }
    }
}

impl Search {
    pub fn new(pane: &Pane, wait: Wait) -> Result<Self> {
        let cursor = match wait.since {
            Start::Ever => None,
            Start::Now => Some(Box::new(pane.output_cursor()?)),
            Start::Cursor(cursor) if cursor.pane() == pane => {
                pane.daemon.require_same(&cursor.pane().daemon)?;
                Some(cursor)
            }
            Start::Cursor(_) => return Err(Error::invalid("cursor", "it belongs to another pane")),
        };
        let spaced = Since::EMOJI_SPACED..Since::EMOJI_UNSPACED;
        Ok(Self {
            needle: wait.needle,
            on_screen: wait.on_screen,
            is_for_its_going: wait.is_for_its_going,
            adds_spaces: pane.daemon.is_between(spaced)?,
            cursor,
            last: None,
            progress: LastSeen::default(),
        })
    }

    pub fn describe(&self) -> String {
        match self.is_for_its_going {
            true => format!("{} to go", self.needle.describe()),
            false => self.needle.describe(),
        }
    }

    /// The store that the pane named at the last step.
    pub fn store(&self) -> Option<&Path> {
        self.progress.store.as_deref()
    }

    /// The form of the captures with which each step begins.
    pub fn form(&self) -> Form {
        match self.cursor {
            Some(_) => Form::Grid,
            None => Form::Look,
        }
    }

    /// How much history those captures have.
    pub fn depth(&self) -> Depth {
        if self.on_screen && self.cursor.is_none() {
            SCREEN_ONLY
        } else {
            SHALLOW
        }
    }

    /// Looks once. `shallow` saves asking tmux, unless more history is needed. `None` means that
    /// the wait goes on. A step that tmux did not answer can be taken again.
    pub fn step(&mut self, pane: &Pane, shallow: Option<Captures>) -> Result<Option<Found>> {
        let reading = self.read(pane, shallow);
        let matched = reading.as_ref().ok().and_then(|read| self.first_in(read));
        let seen = reading.map(|reading| Seen {
            text: reading.text.into(),
            holds: matched.is_some() != self.is_for_its_going,
            dead: reading.dead,
            store: reading.store,
        });
        let found = self.progress.judge(pane, seen)?;
        Ok(match (found, matched) {
            (Some(found), Some(matched)) => Some(found.with(matched)),
            (found, _) => found,
        })
    }

    fn read(&mut self, pane: &Pane, shallow: Option<Captures>) -> Result<Reading> {
        let Some(cursor) = &mut self.cursor else {
            let look = match shallow {
                Some(captures) => captures.into_look()?,
                None => pane.look(self.depth())?,
            };
            if self.on_screen {
                return Ok(Reading::of(&look, Depth::All));
            }
            return self.unseen(pane, look);
        };
        let grid = match shallow {
            Some(captures) => captures.into_grid()?,
            None => pane.grid(SHALLOW)?,
        };
        let grid = cursor.deep_enough(pane, grid)?;
        let fresh = cursor.fresh_in(&grid);
        Ok(Reading {
            text: if self.on_screen {
                still_shown(&fresh, &grid.screen())
            } else {
                fresh
            },
            is_cut: false,
            dead: grid.scroll.dead,
            store: grid.scroll.store,
        })
    }

    /// The first match in `reading`. One in a line that may be cut is taken only if there is no
    /// other, because its groups may be cut too.
    fn first_in(&self, reading: &Reading) -> Option<Match> {
        let first = self.find(&reading.text)?;
        if !reading.is_cut {
            return Some(first);
        }
        self.find(whole_lines(&reading.text)).or(Some(first))
    }

    fn find(&self, text: &[u8]) -> Option<Match> {
        let found = self.needle.find(text);
        if found.is_none() && self.adds_spaces {
            return self.needle.find(&text.replace("\u{fe0f} ", "\u{fe0f}"));
        }
        found
    }

    /// The text of the shallow `look`, if the needle is in it. Otherwise, text that takes in
    /// everything printed since the last look, which at first is all the history.
    fn unseen(&mut self, pane: &Pane, look: Look) -> Result<Reading> {
        let last = self.last.as_ref();
        let mut reading = Reading::of(&look, SHALLOW);
        let is_enough = !reading.is_cut
            || last.is_some_and(|last| scrolled_little(last, &look))
            || self.find(whole_lines(&reading.text)).is_some();
        if !is_enough {
            reading = look_back(pane, last, &look)?;
        }
        self.last = Some(look);
        Ok(reading)
    }
}

/// The lines of `fresh` that are on `screen`. Those can only be among its last.
fn still_shown(fresh: &[u8], screen: &[u8]) -> Vec<u8> {
    let lines: Vec<_> = fresh.lines_with_terminator().collect();
    let scrolled_off = lines.len().saturating_sub(screen.lines().count());
    let top = screen.lines_with_terminator().next().unwrap_or_default();
    let mut shown = Vec::new();
    for line in &lines[scrolled_off..] {
        if screen.contains_str(line.trim_ascii_end()) {
            shown.extend_from_slice(line);
        } else if line.ends_with(top) {
            // It has wrapped, and its start is in the history.
            shown.extend_from_slice(top);
        }
    }
    shown
}

/// A reading that takes in all that was printed since `before`, where `now` is too shallow.
fn look_back(pane: &Pane, before: Option<&Look>, now: &Look) -> Result<Reading> {
    if let Some(before) = before
        && let Some(grown) = rows_scrolled(before, now)
    {
        // More may scroll by meanwhile, so this asks for twice what is needed.
        let rows = grown.saturating_add(SHALLOW_ROWS).saturating_mul(2);
        let look = pane.look(Depth::Rows(rows))?;
        if rows_scrolled(before, &look).is_some_and(|grown| grown + SHALLOW_ROWS <= rows) {
            return Ok(Reading::of(&look, Depth::Rows(rows)));
        }
    }
    Ok(Reading::of(&pane.look(Depth::All)?, Depth::All))
}

/// The text of a shallow look without its first line, which may have started further up.
fn whole_lines(text: &[u8]) -> &[u8] {
    text.split_once_str("\n").map_or(&[], |(_, rest)| rest)
}

/// How many rows have gone into the history between two looks, if its size tells.
fn rows_scrolled(before: &Look, now: &Look) -> Option<u32> {
    let grown = now.scroll.history.checked_sub(before.scroll.history)?;
    (!now.scroll.may_have_trimmed()).then_some(grown)
}

/// Whether the shallow look `now` surely takes in all that was printed since `before`.
fn scrolled_little(before: &Look, now: &Look) -> bool {
    const COMPARED: usize = 8;
    const LITTLE: u32 = SHALLOW_ROWS / 2;
    if !now.scroll.may_have_trimmed() {
        return rows_scrolled(before, now).is_some_and(|grown| grown < LITTLE);
    }
    // The size of a full history tells how far it has moved only to within some whole trims. So
    // the top of `now` must also be in `before`, and in one place only unless nothing has moved.
    let old: Vec<_> = text::lines(whole_lines(&before.text)).collect();
    let top: Vec<_> = text::lines(whole_lines(&now.text)).take(COMPARED).collect();
    let grown = i64::from(now.scroll.history) - i64::from(before.scroll.history);
    if grown == 0 {
        return now.text == before.text || (!top.is_empty() && old.starts_with(&top));
    }
    grown.rem_euclid(now.scroll.trim().into()) < LITTLE.into()
        && old.windows(COMPARED).filter(|lines| *lines == top).count() == 1
}
