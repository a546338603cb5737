//! A place in a pane's output, and finding it again in a later reading. Nothing here talks to tmux.
//!
//! tmux does not number its rows, and drops old ones without counting them. So a place is known by
//! [landmarks](Landmark). A program may redraw the rows above its cursor, so the whole screen is
//! remembered too, and compared row by row once the place is found.

use std::ops::Range;

use super::digest::{Digest, Start};
use super::landmark::{Landmark, Rivals};
use super::lines::{Line, Shift, aligned, texts, without};
use crate::base::text;
use crate::drive::grid::{Grid, SHALLOW_ROWS};
use crate::objects::pane::capture::tidy;

/// Where the terminal's cursor was in one reading, and what was around it.
#[derive(Debug, Clone)]
pub struct Place {
    /// The cursor's row, counting from the oldest row of history.
    pub(super) row: usize,
    /// The screen's top row, counted in the same way.
    pub(super) top: usize,
    /// The rows above the cursor's, with the start of that row.
    pub(super) at_cursor: Landmark,
    /// The same rows alone, for when the cursor's row is redrawn.
    pub(super) above_cursor: Landmark,
    /// The end of the history, which no program can redraw.
    pub(super) above_screen: Landmark,
    /// The screen's lines above the cursor's row.
    pub(super) lines: Vec<Line>,
    /// The text from the cursor's row on, and its lines.
    pub(super) seen: Start,
    pub(super) seen_lines: Vec<Digest>,
    /// The lines of the whole screen.
    pub(super) screen: Vec<Digest>,
    /// What could come into view without being new: the end of the history, and a covered screen.
    pub(super) behind: Vec<Digest>,
    pub(super) width: u32,
    pub(super) alternate: bool,
}

/// Where a place fits in a reading.
struct Fit<'a> {
    landmark: &'a Landmark,
    /// The fewest rows that the history can have lost since, for it to fit.
    dropped: usize,
    /// Whether it fits for no other number.
    is_certain: bool,
}

impl Place {
    pub(super) fn of(grid: &Grid) -> Self {
        let top = grid.top();
        let cursor = grid.cursor();
        let history = &grid.rows[top.saturating_sub(SHALLOW_ROWS as usize)..top];
        let seen = grid.text_from(cursor);
        Self {
            row: grid.first + cursor,
            top: grid.first + top,
            at_cursor: Landmark::at(grid, cursor),
            above_cursor: Landmark::above(grid, cursor),
            above_screen: Landmark::above(grid, top),
            lines: Line::all_in(&grid.rows[top..cursor], grid.first + top),
            seen: Start::of(&seen),
            seen_lines: Digest::of_lines(&seen),
            screen: Digest::of_lines(&grid.screen()),
            behind: Digest::of_lines(&[tidy(&history.concat()), tidy(&grid.covered)].concat()),
            width: grid.scroll.width,
            alternate: grid.scroll.alternate,
        }
    }

    /// How many rows of history a reading must have to take in this place, if `grid` has too few.
    pub(super) fn needs_more_than(&self, grid: &Grid) -> Option<u32> {
        if self.alternate || grid.scroll.alternate || self.fit(grid).is_some() {
            return None;
        }
        let dropped = self.drops(grid).find(|&rows| self.is_above(grid, rows))?;
        let oldest = self.above_screen.first.saturating_sub(dropped);
        Some(grid.scroll.history - oldest as u32)
    }

    /// For a place that fits in `grid`: where else it might, in the history that `grid` leaves out.
    pub(super) fn rivals_above(&self, grid: &Grid) -> Option<Rivals<'_>> {
        let drops = self.drops(grid).filter(|&rows| self.is_above(grid, rows));
        self.fit(grid)?.landmark.rivals(drops)
    }

    /// The text that `grid` has after this place, and the lines above it that have changed. `None`
    /// if the place cannot be found for certain.
    pub(super) fn new_in(&self, grid: &Grid) -> Option<Vec<u8>> {
        if self.alternate && grid.scroll.alternate {
            return self.is_same_screen(grid).then(Vec::new);
        }
        let fit = self.fit(grid).filter(|fit| fit.is_certain)?;
        Some(self.changes(grid, fit.dropped, &[]))
    }

    /// As [`new_in`](Self::new_in), for a wait, which must not match early. Lines that have only
    /// moved are left out, and of several rows that fit the last is taken.
    pub(super) fn awaited_in(&mut self, grid: &Grid) -> Option<Vec<u8>> {
        if self.alternate && grid.scroll.alternate {
            return self.is_same_screen(grid).then(Vec::new);
        }
        let dropped = self.fit(grid)?.dropped;
        let now = self.lines_now(grid, dropped);
        let mut displaced = aligned(&self.lines, &now);
        displaced.retain(|old| !now.contains(old));
        let new = self.changes(grid, dropped, &displaced);

        // A line that has given way to other text is new if it comes back. One that is only erased
        // may be in the middle of being redrawn.
        let screen = Digest::of_lines(&grid.screen());
        self.lines.retain(|old| {
            let replaces = |line: &Line| line.row == old.row && !line.digest.is_blank();
            now.contains(old) || screen.contains(&old.digest) || !now.iter().any(replaces)
        });
        Some(new)
    }

    /// For a place that is lost: the lines that were nowhere in sight before.
    pub(super) fn surely_new_in(&self, grid: &Grid) -> Vec<u8> {
        let screen = grid.screen();
        let mut old = self.screen.clone();
        if self.was_cleared(grid) {
            // A line is then old only if it is where it was.
            let mut old = old.into_iter();
            let mut now: Vec<_> = text::lines(&screen).collect();
            now.retain(|line| old.next() != Some(Digest::of(line)));
            return now.join(&b'\n');
        }
        if self.was_overrun(grid) {
            // Only the oldest rows can be left from the old screen.
            let all = grid.text_from(0);
            let lines = all.split_inclusive(|&byte| byte == b'\n');
            let (oldest, rest) = all.split_at(lines.take(old.len()).map(<[u8]>::len).sum());
            return [&without(oldest, old), rest].concat();
        }
        if self.alternate == grid.scroll.alternate
            && let Some(shift) = Shift::between(&old, &Digest::of_lines(&screen))
        {
            old.drain(shift.overwritten);
        }
        if !(self.alternate && grid.scroll.alternate) {
            old.extend(&self.behind);
        }
        without(&screen, old)
    }

    /// Whether so much was printed that the place has been dropped from the history.
    fn was_overrun(&self, grid: &Grid) -> bool {
        !self.alternate
            && !grid.scroll.alternate
            && grid.scroll.may_have_trimmed()
            && grid.scroll.width == self.width
            && self.above_screen.is_missing_from(grid)
    }

    fn was_cleared(&self, grid: &Grid) -> bool {
        !self.alternate
            && !grid.scroll.alternate
            && grid.scroll.history == 0
            && grid.scroll.width == self.width
            && grid.cursor() < self.row
    }

    /// A full-screen program draws anywhere, so there is no place to keep, only the screen.
    fn is_same_screen(&self, grid: &Grid) -> bool {
        let last = self.screen.iter().rposition(|line| !line.is_blank());
        let before = &self.screen[..last.map_or(0, |last| last + 1)];
        Digest::of_lines(grid.screen().trim_ascii_end()) == before
    }

    /// Each number of rows that the history may have lost with the place still in it. tmux drops
    /// whole trims, and only from a full history.
    fn drops(&self, grid: &Grid) -> impl Iterator<Item = usize> + use<> {
        let most = if grid.scroll.may_have_trimmed() {
            self.above_cursor.first
        } else {
            0
        };
        (0..=most).step_by(grid.scroll.trim() as usize)
    }

    /// Whether `grid` starts too late for the place, if the history has lost `dropped` rows.
    fn is_above(&self, grid: &Grid, dropped: usize) -> bool {
        self.above_screen.first.saturating_sub(dropped) < grid.first
    }

    /// Finds the place by the closest of its landmarks that `grid` still has.
    fn fit(&self, grid: &Grid) -> Option<Fit<'_>> {
        if self.alternate || grid.scroll.alternate {
            return None;
        }
        let is_reached = |dropped| self.row <= grid.first + grid.cursor() + dropped;
        self.fit_by(&self.at_cursor, grid, is_reached)
            .or_else(|| self.fit_by(&self.above_cursor, grid, is_reached))
            .or_else(|| {
                let is_redrawn = |dropped| self.may_be_redrawn(grid, dropped);
                self.fit_by(&self.above_screen, grid, is_redrawn)
            })
    }

    fn fit_by<'a>(
        &self,
        landmark: &'a Landmark,
        grid: &Grid,
        is_possible: impl Fn(usize) -> bool,
    ) -> Option<Fit<'a>> {
        let mut fits = self.drops(grid).filter(|&dropped| {
            !self.is_above(grid, dropped) && is_possible(dropped) && landmark.is_in(grid, dropped)
        });
        Some(Fit {
            landmark,
            dropped: fits.next()?,
            is_certain: fits.next().is_none(),
        })
    }

    /// Whether the screen can be the same one with some rows redrawn, and not cleared or rewrapped.
    fn may_be_redrawn(&self, grid: &Grid, dropped: usize) -> bool {
        let history = grid.scroll.history as usize;
        if grid.scroll.width != self.width || history + dropped < self.top {
            return false;
        }
        // A pane that keeps no history scrolls without a trace.
        if grid.scroll.limit == 0 {
            return false;
        }
        if self.top > 0 {
            return true;
        }
        // With no history to go by, something of the old screen must be left.
        let now = Digest::of_lines(&grid.text_from(0));
        if self.was_cleared(grid) {
            self.screen.first() == now.first()
        } else {
            let mut old = self.screen.iter();
            old.any(|line| !line.is_blank() && now.contains(line))
        }
    }

    /// Where in `grid` the rows are that [`lines`](Self::lines) were in.
    fn rows_now(&self, grid: &Grid, dropped: usize) -> Range<usize> {
        index(grid, self.top, dropped)..index(grid, self.row, dropped)
    }

    /// The lines that `grid` has in those rows.
    fn lines_now(&self, grid: &Grid, dropped: usize) -> Vec<Line> {
        let rows = self.rows_now(grid, dropped);
        let first = grid.first + rows.start + dropped;
        Line::all_in(&grid.rows[rows], first)
    }

    /// The changed lines above the place and the new text after it, less the lines of `moved`.
    fn changes(&self, grid: &Grid, dropped: usize, moved: &[Line]) -> Vec<u8> {
        let cursor = grid.first + grid.cursor() + dropped;
        let mut new = Vec::new();
        // In a pane of another width, tmux has wrapped the same text into other rows.
        if grid.scroll.width == self.width {
            let now = self.lines_now(grid, dropped);
            let before = aligned(&self.lines, &now);
            let texts = texts(&grid.rows[self.rows_now(grid, dropped)]);
            for (line, text) in now.iter().zip(texts) {
                let is_erased = line.row >= cursor && line.digest.is_blank();
                if !is_erased && !before.contains(line) {
                    new.extend(text);
                }
            }
        }
        let mut old: Vec<Digest> = moved.iter().map(|line| line.digest).collect();
        let after = grid.text_from(index(grid, self.row, dropped));
        let wraps_into_place = new.last().is_some_and(|&byte| byte != b'\n');
        match self.seen.strip_from(&after) {
            Some(added) if !wraps_into_place => new.extend_from_slice(added),
            _ => {
                new.extend_from_slice(&after);
                old.extend(&self.seen_lines);
            }
        }
        without(&new, old)
    }
}

/// Where in `grid` the row is that had the number `row` before the history lost `dropped` rows.
fn index(grid: &Grid, row: usize, dropped: usize) -> usize {
    row.saturating_sub(dropped + grid.first)
        .min(grid.rows.len())
}

#[cfg(test)]
#[path = "../../../tests/inside/place.rs"]
mod tests;
