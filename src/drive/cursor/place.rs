//! A place in a pane's output, and finding it again in a later reading. Nothing here talks to tmux.
//!
//! tmux does not number its rows, and drops old ones without counting them. So a place is known by
//! the rows just above it.

use std::collections::HashMap;

use crate::base::text;
use crate::drive::grid::{Grid, SHALLOW_ROWS};
use crate::objects::pane::capture::{tidy, trim_spaces};

/// How many rows above a place are remembered.
const ANCHOR: usize = 8;

/// Where the terminal's cursor was in one reading, and what was around it.
#[derive(Clone)]
pub(super) struct Place {
    /// The cursor's row, counting from the oldest row of history.
    pub row: usize,
    above: Vec<Vec<u8>>,
    /// The text from that row on.
    seen: Vec<u8>,
    screen: Vec<u8>,
    /// What could come into view without being new: the end of the history, and a covered screen.
    behind: Vec<u8>,
    width: u32,
    alternate: bool,
}

impl Place {
    pub fn of(grid: &Grid) -> Self {
        let cursor = grid.cursor();
        let above = &grid.rows[cursor.saturating_sub(ANCHOR)..cursor];
        let history = &grid.rows[grid.top().saturating_sub(SHALLOW_ROWS as usize)..grid.top()];
        Self {
            row: grid.first + cursor,
            above: above.iter().map(|row| content(row).into()).collect(),
            seen: grid.text_from(cursor),
            screen: grid.screen(),
            behind: [tidy(&history.concat()), tidy(&grid.covered)].concat(),
            width: grid.scroll.width,
            alternate: grid.scroll.alternate,
        }
    }

    /// How many rows of history a reading must have to take in this place, if `grid` has too few.
    pub fn needs_more_than(&self, grid: &Grid) -> Option<u32> {
        let oldest = self.row - self.above.len();
        if grid.first == 0 {
            None
        } else if grid.scroll.may_have_trimmed() {
            Some(grid.scroll.limit)
        } else {
            (grid.first > oldest).then(|| grid.scroll.history - oldest as u32)
        }
    }

    /// The text that `grid` has after this place, or `None` if the place cannot be found in it.
    pub fn new_in(&self, grid: &Grid) -> Option<Vec<u8>> {
        // A full-screen program draws anywhere, so there is no place to keep.
        if self.alternate && grid.scroll.alternate {
            let unchanged = grid.screen().trim_ascii_end() == self.screen.trim_ascii_end();
            return unchanged.then(Vec::new);
        }
        let text = grid.text_from(self.find(grid)?);
        Some(match text.strip_prefix(self.seen.as_slice()) {
            Some(added) => added.into(),
            None => without(&text, text::lines(&self.seen)),
        })
    }

    /// For a place that is lost: the lines on the screen that were nowhere in sight before.
    pub fn surely_new_in(&self, grid: &Grid) -> Vec<u8> {
        let screen = grid.screen();
        let mut old = text::lines(&self.screen);
        if self.was_cleared(grid) {
            // A line is then old only if it is where it was.
            let new: Vec<_> = text::lines(&screen)
                .filter(|line| old.next() != Some(line))
                .collect();
            new.join(&b'\n')
        } else if self.alternate && grid.scroll.alternate {
            without(&screen, old)
        } else {
            without(&screen, old.chain(text::lines(&self.behind)))
        }
    }

    fn was_cleared(&self, grid: &Grid) -> bool {
        !self.alternate
            && !grid.scroll.alternate
            && grid.scroll.history == 0
            && grid.scroll.width == self.width
            && grid.cursor() < self.row
    }

    /// Where in `grid` our row is. A full history has moved up by some number of whole trims, so
    /// each such row is tried, and only one may fit.
    fn find(&self, grid: &Grid) -> Option<usize> {
        let trimmed = grid.scroll.may_have_trimmed();
        if grid.scroll.alternate != self.alternate || (trimmed && self.above.is_empty()) {
            return None;
        }
        let unmoved = self.row.checked_sub(grid.first)?;
        let mut rows: Vec<usize> = if trimmed {
            (0..=unmoved)
                .rev()
                .step_by(grid.scroll.trim() as usize)
                .collect()
        } else {
            vec![unmoved]
        };
        rows.retain(|&row| self.fits_at(row, grid));
        if rows.len() > 1 {
            let seen = text::lines(&self.seen).next().unwrap_or_default();
            rows.retain(|&row| grid.rows.get(row).is_some_and(|row| row.starts_with(seen)));
        }
        match rows[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// Whether the cursor has reached `row`, and the rows above it are the ones remembered.
    fn fits_at(&self, row: usize, grid: &Grid) -> bool {
        let Some(first) = row.checked_sub(self.above.len()) else {
            return false;
        };
        row <= grid.cursor()
            && grid.rows[first..row]
                .iter()
                .map(|row| content(row))
                .eq(&self.above)
    }
}

/// `text` less its lines that are among `old`, each as often as it is there.
fn without<'a>(text: &[u8], old: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut left: HashMap<&[u8], usize> = HashMap::new();
    for line in old {
        *left.entry(line).or_default() += 1;
    }
    let mut new = Vec::new();
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        match left.get_mut(content(line)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => new.extend_from_slice(line),
        }
    }
    new
}

/// A row without the blanks and the line feed at its end.
fn content(row: &[u8]) -> &[u8] {
    trim_spaces(row.strip_suffix(b"\n").unwrap_or(row))
}

#[cfg(test)]
mod tests;
