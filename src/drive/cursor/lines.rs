//! Comparing the lines of two readings of a screen.

use std::collections::HashMap;
use std::ops::Range;

use crate::base::text;
use crate::objects::pane::capture::trim_spaces;

/// Some rows that wrap into each other.
#[derive(Clone)]
pub(super) struct Line {
    /// The number of its first row.
    pub row: usize,
    pub text: Vec<u8>,
}

impl Line {
    /// The lines in `rows`, the first of which has the number `row`.
    pub fn all_in(rows: &[Vec<u8>], mut row: usize) -> Vec<Self> {
        let mut lines = Vec::new();
        for rows in rows.split_inclusive(|row| row.ends_with(b"\n")) {
            let mut text = rows.concat();
            if text.ends_with(b"\n") {
                text = [content(&text), b"\n"].concat();
            }
            lines.push(Self { row, text });
            row += rows.len();
        }
        lines
    }

    /// Whether `lines` has the same text in the same row.
    pub fn is_among(&self, lines: &[Self]) -> bool {
        let is_same = |line: &Self| line.row == self.row && line.content() == self.content();
        lines.iter().any(is_same)
    }

    pub fn content(&self) -> &[u8] {
        content(&self.text)
    }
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
    pub fn between(old: &[&[u8]], new: &[&[u8]]) -> Option<Self> {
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

fn only_place(pair: &[&[u8]], lines: &[&[u8]]) -> Option<usize> {
    let mut places = lines.windows(2).enumerate().filter(|(_, at)| *at == pair);
    let (place, _) = places.next()?;
    places.next().is_none().then_some(place)
}

/// The `old` lines, with any that have [shifted](Shift) put in the rows where `new` has them.
pub(super) fn aligned(old: &[Line], new: &[Line]) -> Vec<Line> {
    let old_texts: Vec<_> = old.iter().map(Line::content).collect();
    let new_texts: Vec<_> = new.iter().map(Line::content).collect();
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
pub(super) fn without<'a>(text: &[u8], old: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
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

pub(super) fn has_line(text: &[u8], wanted: &[u8]) -> bool {
    text::lines(text).any(|line| line == wanted)
}

/// A row without the blanks and the line feed at its end.
pub(super) fn content(row: &[u8]) -> &[u8] {
    trim_spaces(row.strip_suffix(b"\n").unwrap_or(row))
}
