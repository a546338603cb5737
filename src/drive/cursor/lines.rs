//! Comparing the lines of two readings of a screen.

use std::collections::HashMap;
use std::ops::Range;

use super::digest::Digest;
use crate::objects::pane::capture::trim_spaces;

/// Some rows that wrap into each other.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Line {
    /// The number of its first row.
    pub row: usize,
    /// Of its [`content`].
    pub digest: Digest,
}

impl Line {
    /// The lines in `rows`, the first of which has the number `row`.
    pub fn all_in(rows: &[Vec<u8>], mut row: usize) -> Vec<Self> {
        let mut lines = Vec::new();
        for rows in by_lines(rows) {
            let digest = Digest::of(content(&rows.concat()));
            lines.push(Self { row, digest });
            row += rows.len();
        }
        lines
    }
}

fn by_lines(rows: &[Vec<u8>]) -> impl Iterator<Item = &[Vec<u8>]> {
    rows.split_inclusive(|row| row.ends_with(b"\n"))
}

/// The text of each line in `rows`, with no blanks before its line feed.
pub(super) fn texts(rows: &[Vec<u8>]) -> impl Iterator<Item = Vec<u8>> {
    by_lines(rows).map(|rows| match rows.concat() {
        text if text.ends_with(b"\n") => [content(&text), b"\n"].concat(),
        text => text,
    })
}

/// Lines that have moved up together over others, without those going into the history.
pub(super) struct Shift {
    /// Which of the old lines were overwritten. The lines that moved came right after them.
    pub overwritten: Range<usize>,
    /// How many lines moved.
    moved: usize,
}

impl Shift {
    /// Finds a shift by two consecutive lines that each reading has once, and `new` further up.
    pub fn between(old: &[Digest], new: &[Digest]) -> Option<Self> {
        let (from, to) = old.windows(2).find_map(|pair| {
            let from = only_place(pair, old)?;
            let to = only_place(pair, new)?;
            (to < from).then_some((from, to))
        })?;
        let above = old[..from].iter().rev().zip(new[..to].iter().rev());
        let above = above.take_while(|(old, new)| old == new).count();
        let below = old[from..].iter().zip(&new[to..]);
        let below = below.take_while(|(old, new)| old == new).count();
        let overwritten = to - above..from - above;
        // If nothing has gone, the lines have only been put in another order.
        let has_gone = |line| !new.contains(line);
        old[overwritten.clone()]
            .iter()
            .any(has_gone)
            .then_some(Self {
                overwritten,
                moved: above + below,
            })
    }
}

fn only_place(pair: &[Digest], lines: &[Digest]) -> Option<usize> {
    let mut places = lines.windows(2).enumerate().filter(|(_, at)| *at == pair);
    let (place, _) = places.next()?;
    places.next().is_none().then_some(place)
}

/// The `old` lines, with any that have [shifted](Shift) put in the rows where `new` has them.
pub(super) fn aligned(old: &[Line], new: &[Line]) -> Vec<Line> {
    let old_texts: Vec<_> = old.iter().map(|line| line.digest).collect();
    let new_texts: Vec<_> = new.iter().map(|line| line.digest).collect();
    let Some(Shift { overwritten, moved }) = Shift::between(&old_texts, &new_texts) else {
        return old.into();
    };
    let Range { start, end } = overwritten;
    [
        &old[..start],
        &new[start..start + moved],
        &old[end + moved..],
    ]
    .concat()
}

/// `text` less its lines that are among `old`, each as often as it is there.
pub(super) fn without(text: &[u8], old: Vec<Digest>) -> Vec<u8> {
    let mut left: HashMap<Digest, usize> = HashMap::new();
    for line in old {
        *left.entry(line).or_default() += 1;
    }
    let mut new = Vec::new();
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        match left.get_mut(&Digest::of(content(line))) {
            Some(count) if *count > 0 => *count -= 1,
            _ => new.extend_from_slice(line),
        }
    }
    new
}

/// A row without the blanks and the line feed at its end.
pub(super) fn content(row: &[u8]) -> &[u8] {
    trim_spaces(row.strip_suffix(b"\n").unwrap_or(row))
}
