//! The directions, sizes and places that a layout is measured in.

/// The direction in which the parts of a row or a column follow one another.
#[derive(Clone, Copy)]
pub(super) enum Axis {
    /// From left to right, as in a row.
    Horizontal,
    /// From top to bottom, as in a column.
    Vertical,
}

/// A number of cells in each direction: a rectangle's size, or the place of its top left corner.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    pub x: u64,
    pub y: u64,
}

/// The thickness of the line between two panes, in cells.
pub(super) const BORDER: u64 = 1;

/// The cells that the borders take up between this many neighbours.
pub(super) fn borders_between(neighbours: usize) -> u64 {
    neighbours.saturating_sub(1) as u64 * BORDER
}

impl Axis {
    /// The characters before and after the parts in a layout's text.
    pub fn brackets(self) -> (char, char) {
        match self {
            Self::Horizontal => ('{', '}'),
            Self::Vertical => ('[', ']'),
        }
    }

    /// So many cells `along` this axis, and so many `across` it.
    pub fn cells(self, along: u64, across: u64) -> Cells {
        let (x, y) = match self {
            Self::Horizontal => (along, across),
            Self::Vertical => (across, along),
        };
        Cells { x, y }
    }
}

impl Cells {
    pub fn new(x: u32, y: u32) -> Self {
        Axis::Horizontal.cells(x.into(), y.into())
    }

    pub fn along(self, axis: Axis) -> u64 {
        axis.cells(self.x, self.y).x
    }

    pub fn across(self, axis: Axis) -> u64 {
        axis.cells(self.x, self.y).y
    }
}
