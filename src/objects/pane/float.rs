//! Floating panes.

use super::{Pane, Size};
use crate::base::error::Result;
use crate::base::release::Since;
use crate::command::Failure;
use crate::objects::program::{Program, program_options};
use crate::objects::{quirks, spawn};

/// The width and height that tmux gives a floating pane unless it is told others.
const DEFAULT_SIZE: (Size, Size) = (Size::Percent(50), Size::Percent(25));

/// How to make a floating pane; see [`Pane::float`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Float {
    size: Option<(Size, Size)>,
    at: Option<(i32, i32)>,
    select: bool,
    program: Program,
}

impl Float {
    /// A floating pane that tmux sizes and places.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Its width and height.
    #[must_use]
    pub fn size(self, width: Size, height: Size) -> Self {
        Self {
            size: Some((width, height)),
            ..self
        }
    }

    /// The column and row of its top left corner.
    #[must_use]
    pub fn at(self, left: i32, top: i32) -> Self {
        Self {
            at: Some((left, top)),
            ..self
        }
    }

    /// Makes it the active pane.
    #[must_use]
    pub fn select(self) -> Self {
        Self {
            select: true,
            ..self
        }
    }
}

program_options!(Float, keep_on_exit);

impl Pane {
    /// Makes a pane that floats above this one's window, and returns it. It ends any zoom.
    ///
    /// tmux 3.7 can die of resizing, zooming, rotating or laying out a window that has a floating pane,
    /// so there those calls give [`Unsupported`](crate::Error::Unsupported) until it is gone. 3.7 can also
    /// hang if the window is only a few cells wide or high.
    ///
    /// # Errors
    /// As [`split`](Self::split), and [`Unsupported`](crate::Error::Unsupported) before 3.7.
    #[doc(alias = "new-pane")]
    pub fn float(&self, options: Float) -> Result<Self> {
        self.daemon.require(Since::FLOATING_PANES)?;
        let target = self.target();
        let mut command = self.command("new-pane").flag("-d", !options.select);
        if let Some((width, height)) = options.size {
            command = command.args(["-x", &width.argument()?, "-y", &height.argument()?]);
        }
        if let Some((left, top)) = options.at {
            command = command.args(["-X", &left.to_string(), "-Y", &top.to_string()]);
        }
        let (width, height) = options.size.unwrap_or(DEFAULT_SIZE);
        let call = self
            .daemon
            .call()
            .require(&target)
            .guard(quirks::refuse_empty_float(&target, "width", width))
            .guard(quirks::refuse_empty_float(&target, "height", height))
            .then(quirks::unzoom_before_float(&target)?);
        let created = spawn::create(call, command, &options.program);
        Ok(created.map_err(Failure::into_error)?.pane)
    }
}
