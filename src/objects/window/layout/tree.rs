//! Layouts as trees of rows and columns.

use super::geometry::Axis;

/// How deep rows and columns may nest.
pub(super) const DEPTH_LIMIT: usize = 64;

/// Panes in nested rows and columns. Each part has a weight, which is its share of the room.
///
/// A tree has no size of its own. [`Window::arrange`](crate::Window::arrange) stretches one over a
/// window, and [`fit`](Self::fit) turns one into a [`Layout`](crate::Layout) of a given size.
///
/// ```
/// use tmuxkit::LayoutTree::{self, Pane};
///
/// // One wide pane on the left, and two equal ones stacked on the right.
/// let sidebar = LayoutTree::column([(1, Pane), (1, Pane)]);
/// let tree = LayoutTree::row([(70, Pane), (30, sidebar)]);
/// assert_eq!(tree.pane_count(), 3);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LayoutTree {
    /// One pane.
    Pane,
    /// Parts from left to right, each as `(weight, part)`.
    Row(Vec<(u32, LayoutTree)>),
    /// Parts from top to bottom, each as `(weight, part)`.
    Column(Vec<(u32, LayoutTree)>),
}

/// A row or a column, for code that treats the two alike: its direction, and its parts.
pub(super) type Branch<'a> = (Axis, &'a [(u32, LayoutTree)]);

impl LayoutTree {
    /// Makes a row from `(weight, part)` pairs, from left to right.
    #[must_use]
    pub fn row(parts: impl IntoIterator<Item = (u32, Self)>) -> Self {
        Self::Row(parts.into_iter().collect())
    }

    /// Makes a column from `(weight, part)` pairs, from top to bottom.
    #[must_use]
    pub fn column(parts: impl IntoIterator<Item = (u32, Self)>) -> Self {
        Self::Column(parts.into_iter().collect())
    }

    /// Returns how many panes the tree arranges.
    #[must_use]
    pub fn pane_count(&self) -> usize {
        match self {
            Self::Pane => 1,
            Self::Row(parts) | Self::Column(parts) => {
                parts.iter().map(|(_, part)| part.pane_count()).sum()
            }
        }
    }

    /// The row or column that this is, or `None` for a pane.
    pub(super) fn branch(&self) -> Option<Branch<'_>> {
        match self {
            Self::Pane => None,
            Self::Row(parts) => Some((Axis::Horizontal, parts)),
            Self::Column(parts) => Some((Axis::Vertical, parts)),
        }
    }
}
