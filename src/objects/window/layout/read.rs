//! Reading tmux's text for a layout into a tree.

use super::geometry::{Axis, Cells, borders_between};
use super::tree::{DEPTH_LIMIT, LayoutTree};
use crate::base::error::{Error, Result};
use crate::objects::window::size::is_valid_side;

/// The tree that `body`, a layout's text after the checksum, describes.
pub(super) fn tree(body: &str) -> Result<LayoutTree> {
    let mut reader = Reader { rest: body };
    match reader.part(0) {
        Some(whole) if reader.rest.is_empty() => Ok(whole.tree),
        _ => {
            let unread = reader.rest.len();
            let reason = format!("its cells do not parse or add up, {unread} bytes before the end");
            Err(Error::invalid("layout", reason))
        }
    }
}

/// A pane, a row or a column, with the size that the text gives it.
struct Part {
    size: Cells,
    tree: LayoutTree,
}

/// A method that returns `None` leaves `rest` where it found the text to be wrong.
#[derive(Clone, Copy)]
struct Reader<'a> {
    rest: &'a str,
}

impl Reader<'_> {
    /// Reads a part that is nested `depth` deep.
    fn part(&mut self, depth: usize) -> Option<Part> {
        let width = self.number()?;
        let height = self.number_after('x')?;
        // The corner follows from the sizes.
        let _x = self.number_after(',')?;
        let _y = self.number_after(',')?;
        if depth > DEPTH_LIMIT || !is_valid_side(width) || !is_valid_side(height) {
            return None;
        }

        let size = Cells::new(width, height);
        let tree = if self.skip(Axis::Horizontal.brackets().0) {
            LayoutTree::Row(self.parts(Axis::Horizontal, size, depth)?)
        } else if self.skip(Axis::Vertical.brackets().0) {
            LayoutTree::Column(self.parts(Axis::Vertical, size, depth)?)
        } else {
            self.skip_pane_number();
            LayoutTree::Pane
        };
        Some(Part { size, tree })
    }

    /// Reads the parts of a row or column, and its closing bracket. There must be two or more, and
    /// they must fill `size` exactly. The weight of each is its length.
    fn parts(&mut self, axis: Axis, size: Cells, depth: usize) -> Option<Vec<(u32, LayoutTree)>> {
        let mut parts = Vec::new();
        let mut total_length = 0;
        loop {
            let part = self.part(depth + 1)?;
            if part.size.across(axis) != size.across(axis) {
                return None;
            }
            let length = part.size.along(axis);
            total_length += length;
            parts.push((u32::try_from(length).ok()?, part.tree));
            if !self.skip(',') {
                break;
            }
        }
        if !self.skip(axis.brackets().1) {
            return None;
        }
        let is_filled = total_length + borders_between(parts.len()) == size.along(axis);
        (is_filled && parts.len() > 1).then_some(parts)
    }

    /// A pane's number is optional: digits before an `x` are the width of the next part.
    fn skip_pane_number(&mut self) {
        let mut ahead = *self;
        if ahead.number_after(',').is_some() && !ahead.rest.starts_with('x') {
            *self = ahead;
        }
    }

    fn number_after(&mut self, separator: char) -> Option<u32> {
        if !self.skip(separator) {
            return None;
        }
        self.number()
    }

    fn number(&mut self) -> Option<u32> {
        let length = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, after) = self.rest.split_at(length);
        self.rest = after;
        digits.parse().ok()
    }

    /// Moves past `expected` if it comes next, and says whether it did.
    fn skip(&mut self, expected: char) -> bool {
        let Some(after) = self.rest.strip_prefix(expected) else {
            return false;
        };
        self.rest = after;
        true
    }
}
