//! Sharing out a window's cells among the parts of a tree, and writing the result as tmux's text.

use super::geometry::{BORDER, Cells, borders_between};
use super::tree::{Branch, DEPTH_LIMIT, LayoutTree};
use crate::base::error::{Error, Result};

/// The text of `tree` in a window of this size, without the checksum.
pub(super) fn body(tree: &LayoutTree, width: u32, height: u32) -> Result<String> {
    let size = Cells::new(width, height);
    let least = least_extent(tree, 0)?;
    if least.x > size.x || least.y > size.y {
        let Cells { x, y } = least;
        let reason = format!("it needs {x}x{y} cells and has {width}x{height}");
        return Err(Error::invalid("layout", reason));
    }
    let mut writer = Writer::default();
    writer.part(tree, size, Cells::new(0, 0))?;
    Ok(writer.text)
}

/// The smallest rectangle that holds `tree`, which is nested `depth` deep.
fn least_extent(tree: &LayoutTree, depth: usize) -> Result<Cells> {
    let Some((axis, parts)) = tree.branch() else {
        return Ok(Cells::new(1, 1));
    };
    let has_weightless_part = parts.iter().any(|(weight, _)| *weight == 0);
    if depth >= DEPTH_LIMIT || parts.is_empty() || has_weightless_part {
        return Err(Error::invalid(
            "layout",
            "a row or column is empty, has a weight of 0, or nests more than 64 deep",
        ));
    }
    let mut length = borders_between(parts.len());
    let mut breadth = 0;
    for (_, part) in parts {
        let least = least_extent(part, depth + 1)?;
        length += least.along(axis);
        breadth = breadth.max(least.across(axis));
    }
    Ok(axis.cells(length, breadth))
}

/// Divides `length` among the parts of `branch` by weight, giving each at least what it needs.
fn share_out((axis, parts): Branch<'_>, length: u64) -> Result<Vec<u64>> {
    let mut needs = Vec::new();
    for (_, part) in parts {
        needs.push(least_extent(part, 0)?.along(axis));
    }

    // These three count only the parts that have no share yet.
    let mut room = length - borders_between(parts.len());
    let mut total_need: u64 = needs.iter().sum();
    let mut total_weight: u64 = parts.iter().map(|(weight, _)| u64::from(*weight)).sum();

    let mut shares = Vec::new();
    for ((weight, _), need) in parts.iter().zip(needs) {
        let weight = u64::from(*weight);
        total_need -= need;
        // Adding half of the divisor rounds to the nearest cell.
        let fair = (room * weight + total_weight / 2) / total_weight;
        let share = fair.max(need).min(room - total_need);
        shares.push(share);
        room -= share;
        total_weight -= weight;
    }
    Ok(shares)
}

#[derive(Default)]
struct Writer {
    text: String,
    /// The number to give the next pane.
    next_pane: u32,
}

impl Writer {
    fn part(&mut self, tree: &LayoutTree, size: Cells, corner: Cells) -> Result<()> {
        match tree.branch() {
            None => {
                self.rectangle(size, corner);
                self.text += &format!(",{}", self.next_pane);
                self.next_pane += 1;
                Ok(())
            }
            // A row or column of one part is written as that part.
            Some((_, [(_, only)])) => self.part(only, size, corner),
            Some(branch) => self.branch(branch, size, corner),
        }
    }

    fn branch(&mut self, branch: Branch<'_>, size: Cells, mut corner: Cells) -> Result<()> {
        let (axis, parts) = branch;
        let lengths = share_out(branch, size.along(axis))?;
        self.rectangle(size, corner);
        let (mut separator, closing) = axis.brackets();
        for ((_, part), length) in parts.iter().zip(lengths) {
            self.text.push(separator);
            self.part(part, axis.cells(length, size.across(axis)), corner)?;
            corner = axis.cells(corner.along(axis) + length + BORDER, corner.across(axis));
            separator = ',';
        }
        self.text.push(closing);
        Ok(())
    }

    fn rectangle(&mut self, size: Cells, corner: Cells) {
        self.text += &format!("{}x{},{},{}", size.x, size.y, corner.x, corner.y);
    }
}
