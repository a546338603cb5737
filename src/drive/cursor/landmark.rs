//! A few remembered rows, by which a place is recognised in a later reading.

use std::ops::Range;

use super::digest::{Digest, Start};
use super::lines::content;
use crate::drive::grid::Grid;

/// How many whole rows are remembered.
const ROWS: usize = 8;

/// Some consecutive rows, and where they were.
#[derive(Debug, Clone)]
pub(super) struct Landmark {
    /// The first row's number, counting from the oldest row of history.
    pub first: usize,
    pub rows: Vec<Digest>,
    /// What the row after them starts with.
    pub next: Start,
}

impl Landmark {
    /// The rows above the one at `index` in `grid`.
    pub fn above(grid: &Grid, index: usize) -> Self {
        let start = index.saturating_sub(ROWS);
        let rows = grid.rows[start..index].iter();
        Self {
            first: grid.first + start,
            rows: rows.map(|row| Digest::of(content(row))).collect(),
            next: Start::of(b""),
        }
    }

    /// As [`above`](Self::above), with what the row at `index` has so far.
    pub fn at(grid: &Grid, index: usize) -> Self {
        let next = grid.rows.get(index).map(|row| content(row));
        Self {
            next: Start::of(next.unwrap_or_default()),
            ..Self::above(grid, index)
        }
    }

    /// Whether `grid` has it where it would be after the history lost `dropped` rows.
    pub fn is_in(&self, grid: &Grid, dropped: usize) -> bool {
        // With no rows it would fit anywhere, so it counts only if nothing can have moved.
        if self.rows.is_empty() && grid.scroll.may_have_trimmed() {
            return false;
        }
        self.first
            .checked_sub(dropped + grid.first)
            .and_then(|start| grid.rows.get(start..start + self.len()))
            .is_some_and(|rows| self.matches(rows))
    }

    /// Whether `grid` has it in no place at all.
    pub fn is_missing_from(&self, grid: &Grid) -> bool {
        self.rows.is_empty() || !grid.rows.windows(self.len()).any(|rows| self.matches(rows))
    }

    /// Where it would be after the history lost each number of rows in `drops`, if anywhere.
    pub fn rivals(&self, drops: impl Iterator<Item = usize>) -> Option<Rivals<'_>> {
        let runs: Vec<_> = drops
            .filter_map(|dropped| self.first.checked_sub(dropped))
            .map(|start| start..start + self.len())
            .collect();
        (!runs.is_empty()).then_some(Rivals {
            landmark: self,
            runs,
        })
    }

    /// How many rows it takes to recognise it.
    fn len(&self) -> usize {
        self.rows.len() + 1
    }

    fn matches(&self, rows: &[Vec<u8>]) -> bool {
        rows.split_last().is_some_and(|(next, rows)| {
            let rows = rows.iter().map(|row| Digest::of(content(row)));
            self.next.strip_from(next).is_some() && rows.eq(self.rows.iter().copied())
        })
    }
}

/// The other places in a history where a landmark could be.
pub(super) struct Rivals<'a> {
    landmark: &'a Landmark,
    pub runs: Vec<Range<usize>>,
}

impl Rivals<'_> {
    /// Whether `rows`, which were read for all the runs in order, fail to rule out every one.
    pub fn may_be_in(&self, rows: &[Vec<u8>]) -> bool {
        let len = self.landmark.len();
        rows.len() != self.runs.len() * len
            || rows.chunks(len).any(|run| self.landmark.matches(run))
    }
}
