//! Sides and sizes of panes.

use std::fmt;

use crate::base::error::{Error, Result};

/// A side of a pane.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// To the left of the pane.
    Left,
    /// To the right of the pane.
    Right,
    /// Above the pane.
    Up,
    /// Below the pane.
    Down,
}

impl Direction {
    pub(super) fn flag(self) -> &'static str {
        match self {
            Self::Left => "-L",
            Self::Right => "-R",
            Self::Up => "-U",
            Self::Down => "-D",
        }
    }
}

/// The most cells that a [`Size`] can have.
const MAX_CELLS: u32 = 10_000;

/// A width or a height.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Size {
    /// This many cells, from 1 to 10,000.
    Cells(u32),
    /// This percentage of the available room, from 1 to 100.
    Percent(u32),
}

impl Size {
    pub(crate) fn argument(self) -> Result<String> {
        match self {
            Self::Cells(1..=MAX_CELLS) | Self::Percent(1..=100) => Ok(self.to_string()),
            _ => Err(Error::invalid(
                "size",
                format!("{self} is not from 1 to {MAX_CELLS} cells, or from 1% to 100%"),
            )),
        }
    }

    /// As [`argument`](Self::argument), with `margin` more cells if it is a number of cells.
    pub(super) fn argument_with(self, margin: u32) -> Result<String> {
        let argument = self.argument()?;
        Ok(match self {
            Self::Cells(cells) => cells.saturating_add(margin).to_string(),
            Self::Percent(_) => argument,
        })
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cells(cells) => write!(f, "{cells}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

/// A change to a pane's size; see [`Pane::resize`](crate::Pane::resize).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Resize {
    /// Gives the pane this width. A percentage is of the window's width.
    Width(Size),
    /// Gives the pane this height. A percentage is of the window's height.
    Height(Size),
    /// Moves the pane's border this many cells in a direction.
    By(Direction, u32),
}
