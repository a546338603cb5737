//! Layouts as trees, and their text form: `WxH,X,Y` and then a pane number, `{row}` or `[column]`.

use super::SIZE_LIMIT;
use crate::base::error::{Error, Result};

const DEPTH_LIMIT: usize = 64;

/// Panes in nested rows and columns. Each part has a weight: its share of the room.
///
/// ```
/// use tmuxkit::LayoutTree::{self, Pane};
///
/// let sidebar = LayoutTree::column([(1, Pane), (1, Pane)]);
/// let layout = LayoutTree::row([(70, Pane), (30, sidebar)]).fit(101, 41)?;
/// assert!(layout.to_string().ends_with(",101x41,0,0{70x41,0,0,0,30x41,71,0[30x20,71,0,1,30x20,71,21,2]}"));
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LayoutTree {
    /// One pane.
    Pane,
    /// Parts from left to right.
    Row(Vec<(u32, LayoutTree)>),
    /// Parts from top to bottom.
    Column(Vec<(u32, LayoutTree)>),
}

impl LayoutTree {
    /// Weighted parts from left to right.
    #[must_use]
    pub fn row(parts: impl IntoIterator<Item = (u32, Self)>) -> Self {
        Self::Row(parts.into_iter().collect())
    }

    /// Weighted parts from top to bottom.
    #[must_use]
    pub fn column(parts: impl IntoIterator<Item = (u32, Self)>) -> Self {
        Self::Column(parts.into_iter().collect())
    }

    /// How many panes it arranges.
    #[must_use]
    pub fn pane_count(&self) -> usize {
        self.split().map_or(1, |(_, parts)| {
            parts.iter().map(|(_, part)| part.pane_count()).sum()
        })
    }

    /// The axis that its parts lie along (0 across, 1 down), and the parts.
    fn split(&self) -> Option<(usize, &[(u32, Self)])> {
        match self {
            Self::Pane => None,
            Self::Row(parts) => Some((0, parts)),
            Self::Column(parts) => Some((1, parts)),
        }
    }

    /// The fewest cells that it needs along each axis.
    fn least(&self, depth: usize) -> Result<[u64; 2]> {
        let Some((axis, parts)) = self.split() else {
            return Ok([1, 1]);
        };
        if depth >= DEPTH_LIMIT || parts.is_empty() || parts.iter().any(|(weight, _)| *weight == 0)
        {
            return Err(invalid(
                "a row or column is empty, has a weight of 0, or nests more than 64 deep",
            ));
        }
        let mut total = [0, 0];
        for (_, part) in parts {
            let least = part.least(depth + 1)?;
            total[axis] += least[axis] + 1;
            total[1 - axis] = total[1 - axis].max(least[1 - axis]);
        }
        total[axis] -= 1;
        Ok(total)
    }
}

const BRACKETS: [(char, char); 2] = [('{', '}'), ('[', ']')];

fn invalid(reason: impl Into<String>) -> Error {
    Error::invalid("layout", reason)
}

pub(super) fn write(tree: &LayoutTree, width: u32, height: u32) -> Result<String> {
    let ([wide, high], size) = (tree.least(0)?, [width.into(), height.into()]);
    if wide > size[0] || high > size[1] {
        return Err(invalid(format!(
            "it needs {wide}x{high} cells and has {width}x{height}"
        )));
    }
    let mut text = String::new();
    write_cell(tree, size, [0, 0], &mut 0, &mut text)?;
    Ok(text)
}

fn write_cell(
    tree: &LayoutTree,
    size: [u64; 2],
    mut at: [u64; 2],
    panes: &mut u32,
    text: &mut String,
) -> Result<()> {
    if let Some((_, [(_, only)])) = tree.split() {
        return write_cell(only, size, at, panes, text);
    }
    *text += &format!("{}x{},{},{}", size[0], size[1], at[0], at[1]);
    let Some((axis, parts)) = tree.split() else {
        *text += &format!(",{panes}");
        *panes += 1;
        return Ok(());
    };
    let least = parts
        .iter()
        .map(|(_, part)| Ok(part.least(0)?[axis]))
        .collect::<Result<Vec<_>>>()?;
    // One cell between neighbours is the border. Each part leaves those after it what they need.
    let (mut room, mut needed) = (
        size[axis] + 1 - parts.len() as u64,
        least.iter().sum::<u64>(),
    );
    let mut weights: u64 = parts.iter().map(|(weight, _)| u64::from(*weight)).sum();
    for (index, ((weight, part), least)) in parts.iter().zip(least).enumerate() {
        needed -= least;
        let mut share = size;
        share[axis] = ((room * u64::from(*weight) + weights / 2) / weights)
            .max(least)
            .min(room - needed);
        text.push(if index == 0 { BRACKETS[axis].0 } else { ',' });
        write_cell(part, share, at, panes, text)?;
        (room, weights) = (room - share[axis], weights - u64::from(*weight));
        at[axis] += share[axis] + 1;
    }
    text.push(BRACKETS[axis].1);
    Ok(())
}

pub(super) fn read(text: &str) -> Result<LayoutTree> {
    let mut rest = text;
    let cell = read_cell(&mut rest, 0).filter(|_| rest.is_empty());
    cell.map(|(_, tree)| tree).ok_or_else(|| {
        invalid(format!(
            "its cells do not parse or add up, {} bytes before the end",
            rest.len()
        ))
    })
}

fn eat(rest: &mut &str, letter: char) -> Option<()> {
    rest.strip_prefix(letter).map(|after| *rest = after)
}

fn number(rest: &mut &str) -> Option<u32> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    digits.parse().ok()
}

fn read_cell(rest: &mut &str, depth: usize) -> Option<([u32; 2], LayoutTree)> {
    let size = [number(rest)?, eat(rest, 'x').and_then(|()| number(rest))?];
    for _offset in 0..2 {
        eat(rest, ',').and_then(|()| number(rest))?;
    }
    if depth > DEPTH_LIMIT || size.iter().any(|cells| !(1..=SIZE_LIMIT).contains(cells)) {
        return None;
    }
    let Some(axis) = BRACKETS
        .iter()
        .position(|(open, _)| eat(rest, *open).is_some())
    else {
        // The pane's number is optional: digits before an `x` are the next cell's width.
        let mut ahead = *rest;
        if eat(&mut ahead, ',')
            .and_then(|()| number(&mut ahead))
            .is_some()
            && !ahead.starts_with('x')
        {
            *rest = ahead;
        }
        return Some((size, LayoutTree::Pane));
    };
    let mut parts = Vec::new();
    while parts.is_empty() || eat(rest, ',').is_some() {
        let (share, part) =
            read_cell(rest, depth + 1).filter(|(share, _)| share[1 - axis] == size[1 - axis])?;
        parts.push((share[axis], part));
    }
    eat(rest, BRACKETS[axis].1)?;
    let filled = parts
        .iter()
        .map(|(cells, _)| u64::from(*cells) + 1)
        .sum::<u64>()
        == u64::from(size[axis]) + 1;
    (filled && parts.len() > 1).then_some((
        size,
        if axis == 0 {
            LayoutTree::Row(parts)
        } else {
            LayoutTree::Column(parts)
        },
    ))
}
