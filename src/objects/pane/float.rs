//! Floating panes.

use super::{Pane, Size};
use crate::base::error::Result;
use crate::base::release::Since;
use crate::command::{Failure, Operate};
use crate::objects::program::{Program, program_options, supervision_options};
use crate::objects::{quirks, spawn};

/// The width and height that tmux gives a floating pane unless it is told others.
const DEFAULT_SIZE: (Size, Size) = (Size::Percent(50), Size::Percent(25));

/// How to make a floating pane; see [`Pane::float`].
///
/// ```
/// use tmuxkit::{Float, Size};
///
/// let monitor = Float::new()
///     .size(Size::Percent(80), Size::Cells(10))
///     .at(4, 2)
///     .select()
///     .argv(["top"]);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Float {
    size: Option<(Size, Size)>,
    at: Option<(i32, i32)>,
    select: bool,
    program: Program,
}

impl Float {
    /// Describes a floating pane that tmux sizes and places.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the pane's width and height.
    #[must_use]
    pub fn size(mut self, width: Size, height: Size) -> Self {
        self.size = Some((width, height));
        self
    }

    /// Sets the column and row of the pane's top left corner.
    #[must_use]
    pub fn at(mut self, left: i32, top: i32) -> Self {
        self.at = Some((left, top));
        self
    }

    /// Makes the new pane the active one.
    #[must_use]
    pub fn select(mut self) -> Self {
        self.select = true;
        self
    }
}

program_options!(Float, keep_on_exit);
supervision_options!(Float, Pane, "pane");

impl Pane {
    /// Makes a pane that floats above this pane's window, and returns it. Any zoom in the window
    /// ends.
    ///
    /// tmux can die of resizing, zooming, rotating or laying out a window that has a floating
    /// pane, so those calls give [`Unsupported`](crate::Error::Unsupported) until the pane is
    /// gone. 3.7 can also hang if the window is only a few cells wide or high.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::{Error, Float, Size};
    ///
    /// match work.pane.float(Float::new().size(Size::Cells(30), Size::Cells(8)).at(5, 3)) {
    ///     Ok(floating) => assert_eq!(floating.window()?, work.window),
    ///     Err(Error::Unsupported { .. }) => println!("this tmux is older than 3.7"),
    ///     Err(error) => return Err(error),
    /// }
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`split`](Self::split), and [`Unsupported`](crate::Error::Unsupported) before 3.7.
    #[doc(alias = "new-pane")]
    pub fn float(&self, options: Float) -> Result<Self> {
        self.operate(|pane| {
            pane.daemon.require(Since::FLOATING_PANES)?;
            spawn::dir::require_usable(&pane.daemon)?;
            let target = pane.target();
            let mut command = pane.command("new-pane").flag("-d", !options.select);
            if let Some((width, height)) = options.size {
                command = command.args(["-x", &width.argument()?, "-y", &height.argument()?]);
            }
            if let Some((left, top)) = options.at {
                command = command.args(["-X", &left.to_string(), "-Y", &top.to_string()]);
            }
            let (width, height) = options.size.unwrap_or(DEFAULT_SIZE);
            let call = pane
                .call()
                .require(&target)
                .guard(quirks::refuse_empty_float(&target, "width", width))
                .guard(quirks::refuse_empty_float(&target, "height", height))
                .remedy([quirks::unzoom_before_float(&target)?]);
            let created =
                spawn::create(call, command, &options.program).map_err(Failure::into_error)?;
            Ok(created.pane)
        })
    }
}
