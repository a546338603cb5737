//! The directions, sizes and places that a layout is measured in.

/// The direction in which the parts of a row or a column follow one another.
#[derive(Clone, Copy)]
pub(super) enum Axis {
    /// From left to right, as in a row.
    Horizontal,
    /// From top to bottom, as in a column.
    Vertical,
}

/// The size of a rectangle, in cells.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub width: u64,
    pub height: u64,
}

/// The top left corner of a rectangle, in cells from that of the window.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub x: u64,
    pub y: u64,
}

/// The thickness of the line between two panes, in cells.
const BORDER: u64 = 1;

/// The cells that the borders take up between this many neighbours.
pub(super) fn borders_between(neighbours: usize) -> u64 {
    neighbours.saturating_sub(1) as u64 * BORDER
}

impl Axis {
    /// The character before the parts in a layout's text.
    pub fn opening_bracket(self) -> char {
        match self {
            Self::Horizontal => '{',
            Self::Vertical => '[',
        }
    }

    /// The character after the parts in a layout's text.
    pub fn closing_bracket(self) -> char {
        match self {
            Self::Horizontal => '}',
            Self::Vertical => ']',
        }
    }

    /// The rectangle that has `length` along this axis and `breadth` across it.
    pub fn extent(self, length: u64, breadth: u64) -> Extent {
        match self {
            Self::Horizontal => Extent {
                width: length,
                height: breadth,
            },
            Self::Vertical => Extent {
                width: breadth,
                height: length,
            },
        }
    }
}

impl Extent {
    pub fn new(width: u32, height: u32) -> Self {
        Self {
            width: width.into(),
            height: height.into(),
        }
    }

    pub fn along(self, axis: Axis) -> u64 {
        match axis {
            Axis::Horizontal => self.width,
            Axis::Vertical => self.height,
        }
    }

    pub fn across(self, axis: Axis) -> u64 {
        match axis {
            Axis::Horizontal => self.height,
            Axis::Vertical => self.width,
        }
    }
}

impl Corner {
    pub const ORIGIN: Self = Self { x: 0, y: 0 };

    /// The corner of the next part along `axis`, past this part's `length` and one border.
    pub fn next(self, axis: Axis, length: u64) -> Self {
        let step = length + BORDER;
        match axis {
            Axis::Horizontal => Self {
                x: self.x + step,
                ..self
            },
            Axis::Vertical => Self {
                y: self.y + step,
                ..self
            },
        }
    }
}
