//! Splitting panes.

use std::fmt;

use super::Pane;
use crate::base::error::{Error, Result};
use crate::command::{Command, Failure};
use crate::objects::program::{Program, program_options};
use crate::objects::spawn;

/// A side of a pane.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Direction {
    /// To its left.
    Left,
    /// To its right.
    Right,
    /// Above it.
    Up,
    /// Below it.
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

/// A width or a height.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Size {
    /// This many cells.
    Cells(u32),
    /// This share of the room, from 1 to 100.
    Percent(u32),
}

impl Size {
    pub(crate) fn argument(self) -> Result<String> {
        match self {
            Self::Cells(1..=10_000) | Self::Percent(1..=100) => Ok(self.to_string()),
            _ => Err(Error::invalid(
                "size",
                format!("{self} is not from 1 to 10000 cells, or from 1% to 100%"),
            )),
        }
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

/// Where a pane goes beside another; see [`Pane::join`]. A [`Direction`] converts into one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Placement {
    direction: Direction,
    size: Option<Size>,
    full: bool,
    select: bool,
}

/// How to split a pane; see [`Pane::split`]. A [`Direction`] converts into one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Split {
    placement: Placement,
    program: Program,
}

macro_rules! placement_options {
    ($name:ident $(.$field:ident)?) => {
        impl $name {
            /// Gives the pane this many cells. The default is half the room.
            #[must_use]
            pub fn cells(mut self, cells: u32) -> Self {
                self$(.$field)?.size = Some(Size::Cells(cells));
                self
            }

            /// Gives the pane this share of the room.
            #[must_use]
            pub fn percent(mut self, percent: u32) -> Self {
                self$(.$field)?.size = Some(Size::Percent(percent));
                self
            }

            /// Spans the whole window on that side, not just the other pane.
            #[must_use]
            pub fn full(mut self) -> Self {
                self$(.$field)?.full = true;
                self
            }

            /// Makes the pane the active one.
            #[must_use]
            pub fn select(mut self) -> Self {
                self$(.$field)?.select = true;
                self
            }
        }

        impl From<Direction> for $name {
            fn from(direction: Direction) -> Self {
                Self::new(direction)
            }
        }
    };
}
placement_options!(Placement);
placement_options!(Split.placement);
program_options!(Split, keep_on_exit);

impl Placement {
    /// On this side of the other pane.
    #[must_use]
    pub fn new(direction: Direction) -> Self {
        Self {
            direction,
            size: None,
            full: false,
            select: false,
        }
    }

    pub(super) fn apply(&self, command: Command) -> Result<Command> {
        Ok(command
            .arg(
                if matches!(self.direction, Direction::Left | Direction::Right) {
                    "-h"
                } else {
                    "-v"
                },
            )
            .flag(
                "-b",
                matches!(self.direction, Direction::Left | Direction::Up),
            )
            .flag("-f", self.full)
            .flag("-d", !self.select)
            .opt("-l", self.size.map(Size::argument).transpose()?))
    }
}

impl Split {
    /// A new pane on this side.
    #[must_use]
    pub fn new(direction: Direction) -> Self {
        Self {
            placement: Placement::new(direction),
            program: Program::default(),
        }
    }
}

impl Pane {
    /// Splits it and returns the new pane. Without a directory that starts in the caller's.
    ///
    /// # Errors
    /// The [usual errors](Error), [`NoSpace`](Error::NoSpace), and
    /// [`InvalidInput`](Error::InvalidInput) for a missing directory or an impossible size.
    #[doc(alias = "split-window")]
    pub fn split(&self, options: impl Into<Split>) -> Result<Self> {
        let Split { placement, program } = options.into();
        let command = placement.apply(self.command("split-window"))?;
        let created = spawn::create(self.daemon.call(), command, &program);
        Ok(created.map_err(Failure::into_error)?.pane)
    }
}
