//! Floating panes, and keeping 3.7 alive while it has one.

use super::{Pane, Size};
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::command::Call;
use crate::objects::program::{Program, program_options};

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
    /// so there those calls give [`Unsupported`](Error::Unsupported) until it is gone. 3.7 can also
    /// hang if the window is only a few cells wide or high.
    ///
    /// # Errors
    /// As [`split`](Self::split), and [`Unsupported`](Error::Unsupported) before 3.7.
    #[doc(alias = "new-pane")]
    pub fn float(&self, options: Float) -> Result<Self> {
        self.daemon.require(Since::FLOATING_PANES)?;
        let (target, mut command) = (
            self.target(),
            self.command("new-pane").flag("-d", !options.select),
        );
        if let Some((width, height)) = options.size {
            command = command.args(["-x", &width.argument()?, "-y", &height.argument()?]);
        }
        if let Some((left, top)) = options.at {
            command = command.args(["-X", &left.to_string(), "-Y", &top.to_string()]);
        }
        // 3.7 dies of a share of the window that rounds down to no cells, and of a zoom.
        let mut call = self.daemon.call().require(&target);
        let (width, height) = options
            .size
            .unwrap_or((Size::Percent(50), Size::Percent(25)));
        for (size, side) in [(width, "width"), (height, "height")] {
            if let Size::Percent(share) = size {
                let empty = format!("#{{e|<:#{{e|*:#{{window_{side}}},{share}}},100}}");
                call = call.refuse_if(Some(&target), empty, move || {
                    Error::invalid(
                        "size",
                        format!("{share}% of the window's {side} is less than one cell"),
                    )
                });
            }
        }
        Ok(options.program.create(call.unzoom(&target)?, command)?.pane)
    }
}

impl Call<'_> {
    /// Stops if the window of `target` has a floating pane, on the release that cannot rearrange one.
    pub fn unless_floating(self, target: &str) -> Result<Self> {
        self.unsupported_if(
            Since::FLOATING_PANES..Since::REARRANGING_FLOATS,
            target,
            "#{P:#{?pane_floating_flag,1,}}",
        )
    }
}
