//! Reading only what is new in a pane.

use std::collections::HashMap;
use std::fmt;

use super::grid::{Grid, SHALLOW};
use crate::base::deadline::Deadline;
use crate::base::error::Result;
use crate::base::text::{self, Text};
use crate::objects::pane::Pane;
use crate::objects::pane::capture::{tidy, trim_spaces};

/// How many rows above a place are remembered, to know it again after the history has moved.
const ANCHOR: usize = 8;

/// A place in a pane's output; see [`Pane::output_cursor`].
#[derive(Clone)]
pub struct OutputCursor {
    pane: Pane,
    /// The row that the terminal's cursor was in, counting from the oldest row of history.
    row: usize,
    above: Vec<Vec<u8>>,
    /// The text from that row on.
    seen: Vec<u8>,
    screen: Vec<u8>,
    /// What could come into view without being new: the end of the history, and a covered screen.
    behind: Vec<u8>,
    width: u32,
    alternate: bool,
}

/// What [`OutputCursor::read`] found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct NewOutput {
    /// The new text, with wrapped rows joined. The last line may be unfinished; the next read
    /// continues it, or gives it whole again if the program redrew it.
    pub text: Text,
    /// Whether the cursor lost its place, to a clear, a resize, a full-screen program or more output
    /// than the history holds. `text` is then all that the pane has, and may repeat or miss some.
    pub lost: bool,
}

impl Pane {
    /// Marks the present end of its output, to read only what comes after.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn output_cursor(&self) -> Result<OutputCursor> {
        Ok(OutputCursor::at(
            self,
            &self.grid(Some(SHALLOW), Deadline::never())?,
        ))
    }
}

impl Grid {
    /// Where in `rows` the terminal's cursor is.
    fn cursor(&self) -> usize {
        ((self.scroll.history + self.scroll.cursor_y) as usize - self.first).min(self.rows.len())
    }

    /// Where in `rows` the screen starts.
    fn top(&self) -> usize {
        (self.scroll.history as usize - self.first).min(self.rows.len())
    }

    /// The text from `start` on. A line is finished once the terminal's cursor has left it.
    fn text_from(&self, start: usize) -> Vec<u8> {
        let mut text = tidy(&self.rows[start..].concat());
        text.pop();
        let finished = self.rows[start..self.cursor().max(start)]
            .iter()
            .filter(|row| row.ends_with(b"\n"))
            .count();
        let lines = text.iter().filter(|&&byte| byte == b'\n').count();
        text.resize(text.len() + finished.saturating_sub(lines), b'\n');
        text
    }
}

/// `text` less its lines that are among `old`, each as often as it is there.
fn without<'a>(text: &[u8], old: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut left: HashMap<&[u8], usize> = HashMap::new();
    old.for_each(|line| *left.entry(line).or_default() += 1);
    let is_new = |line: &&[u8]| {
        left.get_mut(content(line))
            .filter(|count| **count > 0)
            .map(|count| *count -= 1)
            .is_none()
    };
    text.split_inclusive(|&byte| byte == b'\n')
        .filter(is_new)
        .flatten()
        .copied()
        .collect()
}

fn content(row: &[u8]) -> &[u8] {
    trim_spaces(row.strip_suffix(b"\n").unwrap_or(row))
}

impl OutputCursor {
    fn at(pane: &Pane, grid: &Grid) -> Self {
        let cursor = grid.cursor();
        let history = &grid.rows[grid.top().saturating_sub(SHALLOW as usize)..grid.top()];
        Self {
            pane: pane.clone(),
            row: grid.first + cursor,
            above: grid.rows[cursor.saturating_sub(ANCHOR)..cursor]
                .iter()
                .map(|row| content(row).into())
                .collect(),
            seen: grid.text_from(cursor),
            screen: grid.text_from(grid.top()),
            behind: [tidy(&history.concat()), tidy(&grid.covered)].concat(),
            width: grid.scroll.width,
            alternate: grid.scroll.alternate,
        }
    }

    /// Returns what the pane has printed since the last read, and moves on.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn read(&mut self) -> Result<NewOutput> {
        let wait = Deadline::never();
        let (mut grid, new) = self.peek(wait)?;
        if new.is_none() && grid.first > 0 && !grid.scroll.alternate {
            grid = self.pane.grid(None, wait)?;
        }
        *self = Self::at(&self.pane, &grid);
        Ok(NewOutput {
            lost: new.is_none(),
            text: new
                .unwrap_or_else(|| {
                    grid.text_from(if grid.scroll.alternate { grid.top() } else { 0 })
                })
                .into(),
        })
    }

    /// For waits: only text that is surely new, and whether the pane is dead. Without its place,
    /// that is the lines on the screen that were nowhere in sight before.
    pub(super) fn fresh(&mut self, wait: Deadline) -> Result<(Vec<u8>, bool)> {
        let (grid, new) = self.peek(wait)?;
        let new = new.unwrap_or_else(|| {
            let (screen, alternate) = (
                grid.text_from(grid.top()),
                (self.alternate, grid.scroll.alternate),
            );
            let new = if alternate == (false, false)
                && grid.scroll.history == 0
                && grid.scroll.width == self.width
                && grid.cursor() < self.row
            {
                // It was cleared, so a line is old only if it is where it was.
                let mut old = text::lines(&self.screen);
                text::lines(&screen)
                    .filter(|line| old.next() != Some(line))
                    .collect::<Vec<_>>()
                    .join(&b'\n')
            } else {
                let behind = if alternate == (true, true) {
                    &[]
                } else {
                    &self.behind[..]
                };
                without(
                    &screen,
                    text::lines(&self.screen).chain(text::lines(behind)),
                )
            };
            *self = Self::at(&self.pane, &grid);
            new
        });
        Ok((new, grid.scroll.dead))
    }

    pub(super) fn pane(&self) -> &Pane {
        &self.pane
    }

    fn peek(&self, wait: Deadline) -> Result<(Grid, Option<Vec<u8>>)> {
        let (oldest, mut depth) = (self.row - self.above.len(), SHALLOW);
        let mut grid = self.pane.grid(Some(depth), wait)?;
        while grid.first > 0 && (grid.first > oldest || grid.scroll.may_have_trimmed()) {
            let needed = if grid.scroll.may_have_trimmed() {
                grid.scroll.limit
            } else {
                grid.scroll.history - oldest as u32
            };
            depth = needed.max(depth).saturating_mul(2).min(i32::MAX as u32);
            grid = self.pane.grid(Some(depth), wait)?;
        }
        // A full-screen program draws anywhere, so there is no place to keep.
        if self.alternate && grid.scroll.alternate {
            let unchanged =
                grid.text_from(grid.top()).trim_ascii_end() == self.screen.trim_ascii_end();
            return Ok((grid, unchanged.then(Vec::new)));
        }
        let new = self.find(&grid).map(|start| {
            let text = grid.text_from(start);
            text.strip_prefix(&self.seen[..])
                .map_or_else(|| without(&text, text::lines(&self.seen)), Vec::from)
        });
        Ok((grid, new))
    }

    /// Where our row is now. A full history has moved up by some number of whole trims, so each
    /// such place is tried, and only one may fit.
    fn find(&self, grid: &Grid) -> Option<usize> {
        let trimmed = grid.scroll.may_have_trimmed();
        if grid.scroll.alternate != self.alternate || (trimmed && self.above.is_empty()) {
            return None;
        }
        let places = (0..=self.row.checked_sub(grid.first)?)
            .rev()
            .step_by(grid.scroll.trim() as usize);
        let mut places: Vec<usize> = places.take(if trimmed { usize::MAX } else { 1 }).collect();
        places.retain(|&at| {
            let above = at
                .checked_sub(self.above.len())
                .filter(|_| at <= grid.cursor())
                .map(|from| &grid.rows[from..at]);
            above.is_some_and(|rows| {
                rows.iter()
                    .map(|row| content(row))
                    .eq(self.above.iter().map(Vec::as_slice))
            })
        });
        if places.len() > 1 {
            let seen = text::lines(&self.seen).next().unwrap_or_default();
            places.retain(|&at| grid.rows.get(at).is_some_and(|row| row.starts_with(seen)));
        }
        if let [only] = places[..] {
            Some(only)
        } else {
            None
        }
    }
}

impl fmt::Debug for OutputCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OutputCursor")
            .field("pane", &self.pane)
            .field("row", &self.row)
            .finish_non_exhaustive()
    }
}
