//! Splitting panes.

use super::margin::Margin;
use super::{Direction, Pane, Resize, Size};
use crate::base::error::Result;
use crate::command::{Command, Operate};
use crate::objects::program::{Program, program_options, supervision_options};
use crate::objects::window::WindowInfo;
use crate::objects::{quirks, spawn};

/// Where a pane goes beside another; see [`Pane::join`]. A [`Direction`] converts into one.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let work = server.new_session("work")?;
/// use tmuxkit::{Direction, Placement};
///
/// let logs = work.session.new_window("logs")?.pane;
/// logs.join(&work.pane, Placement::new(Direction::Down).cells(5).full().select())?;
/// assert_eq!(logs.info()?.height, 5);
/// assert_eq!(work.window.active_pane()?, logs);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Placement {
    direction: Direction,
    size: Option<Size>,
    full: bool,
    select: bool,
}

/// How to split a pane; see [`Pane::split`]. A [`Direction`] converts into one.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let pane = server.new_session("work")?.pane;
/// # let timeout = std::time::Duration::from_secs(30);
/// use tmuxkit::{Direction, Split};
///
/// let split = Split::new(Direction::Right)
///     .cells(30)
///     .select()
///     .env("PORT", "8080")
///     .shell("echo listening on $PORT; read line");
/// let web = pane.split(split)?;
/// web.wait_for_text("listening on 8080", timeout)?;
/// assert_eq!(web.info()?.width, 30);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Split {
    placement: Placement,
    keep_zoom: bool,
    program: Program,
}

impl Placement {
    /// Puts the pane on this side of the other pane.
    #[must_use]
    pub fn new(direction: Direction) -> Self {
        Self {
            direction,
            size: None,
            full: false,
            select: false,
        }
    }

    /// Gives the pane this many cells, not counting a border's status line or a scrollbar. The
    /// default is half the room.
    #[must_use]
    pub fn cells(mut self, cells: u32) -> Self {
        self.size = Some(Size::Cells(cells));
        self
    }

    /// Gives the pane this percentage of the room.
    #[must_use]
    pub fn percent(mut self, percent: u32) -> Self {
        self.size = Some(Size::Percent(percent));
        self
    }

    /// Makes the pane span the whole window on that side, not just the other pane.
    #[must_use]
    pub fn full(mut self) -> Self {
        self.full = true;
        self
    }

    /// Makes the pane the active one.
    #[must_use]
    pub fn select(mut self) -> Self {
        self.select = true;
        self
    }

    /// The resize that gives a pane of this `width` and `height` its cells, if it has too many.
    pub(super) fn trim(&self, width: u32, height: u32) -> Option<Resize> {
        let size @ Size::Cells(cells) = self.size? else {
            return None;
        };
        match self.direction {
            Direction::Left | Direction::Right => (width > cells).then_some(Resize::Width(size)),
            Direction::Up | Direction::Down => (height > cells).then_some(Resize::Height(size)),
        }
    }

    pub(super) fn is_in_cells(&self) -> bool {
        matches!(self.size, Some(Size::Cells(_)))
    }

    /// What tmux may take out of the pane's size, if that is a number of cells.
    pub(super) fn margin(&self) -> Option<Margin> {
        self.is_in_cells().then(|| match self.direction {
            Direction::Left | Direction::Right => Margin::beside(),
            Direction::Up => Margin::above(self.full),
            Direction::Down => Margin::below(self.full),
        })
    }

    /// Adds the flags for this placement to a `split-window` or a `join-pane`, asking for `margin`
    /// more cells than the pane is to have.
    pub(super) fn apply(&self, command: Command, margin: u32) -> Result<Command> {
        let axis = match self.direction {
            Direction::Left | Direction::Right => "-h",
            Direction::Up | Direction::Down => "-v",
        };
        let goes_before = matches!(self.direction, Direction::Left | Direction::Up);
        let size = self
            .size
            .map(|size| size.argument_with(margin))
            .transpose()?;
        Ok(command
            .arg(axis)
            .flag("-b", goes_before)
            .flag("-f", self.full)
            .flag("-d", !self.select)
            .opt("-l", size))
    }
}

impl From<Direction> for Placement {
    fn from(direction: Direction) -> Self {
        Self::new(direction)
    }
}

impl Split {
    /// Puts the new pane on this side of the pane that is split.
    #[must_use]
    pub fn new(direction: Direction) -> Self {
        Self {
            placement: Placement::new(direction),
            keep_zoom: false,
            program: Program::default(),
        }
    }

    /// Gives the new pane this many cells, not counting a border's status line or a scrollbar. The
    /// default is half the room.
    #[must_use]
    pub fn cells(mut self, cells: u32) -> Self {
        self.placement = self.placement.cells(cells);
        self
    }

    /// Gives the new pane this percentage of the room.
    #[must_use]
    pub fn percent(mut self, percent: u32) -> Self {
        self.placement = self.placement.percent(percent);
        self
    }

    /// Makes the new pane span the whole window on that side, not just the pane that is split.
    #[must_use]
    pub fn full(mut self) -> Self {
        self.placement = self.placement.full();
        self
    }

    /// Makes the new pane the active one.
    #[must_use]
    pub fn select(mut self) -> Self {
        self.placement = self.placement.select();
        self
    }

    /// Leaves a zoomed window zoomed, on its active pane. Otherwise a split ends the zoom.
    #[must_use]
    pub fn keep_zoom(mut self) -> Self {
        self.keep_zoom = true;
        self
    }
}

program_options!(Split, keep_on_exit);
supervision_options!(Split, Pane, "pane");

impl From<Direction> for Split {
    fn from(direction: Direction) -> Self {
        Self::new(direction)
    }
}

impl Pane {
    /// Splits the pane in two and returns the new pane. Unless [`Split::dir`] says otherwise, the
    /// new pane starts in the caller's working directory.
    ///
    /// It takes more than one invocation to keep a zoom, or for a pane that is kept, held, logged
    /// or tagged.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let below = work.pane.split(tmuxkit::Direction::Down)?;
    /// assert_eq!(work.window.panes()?.len(), 2);
    /// assert!(below.info()?.top > work.pane.info()?.top);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error), [`NoSpace`](crate::Error::NoSpace), and
    /// [`InvalidInput`](crate::Error::InvalidInput) for a missing directory or an impossible
    /// size. From 3.8, [`Unsupported`](crate::Error::Unsupported) if the window has a floating
    /// pane.
    #[doc(alias = "split-window")]
    pub fn split(&self, options: impl Into<Split>) -> Result<Self> {
        self.operate(|pane| {
            let split = options.into();
            // tmux's own flag also zooms a window that was not zoomed.
            let zooms = split.keep_zoom && pane.read::<WindowInfo>()?.zoomed;
            spawn::dir::require_usable(&pane.daemon)?;
            let start = || Ok(pane.call().guard(quirks::refuse_splitting_floats(pane)?));
            pane.allowing_for(split.placement.margin(), start, |call, margin| {
                let command = pane.command("split-window").flag("-Z", zooms);
                let command = split.placement.apply(command, margin)?;
                Ok(spawn::create(call, command, &split.program)?.pane)
            })
        })
    }
}
