//! Zooming a pane, and moving about without ending a zoom.

use super::Pane;
use crate::base::error::Result;
use crate::command::Operate;
use crate::command::format::variable;
use crate::objects::quirks;

impl Pane {
    /// Makes the pane active and fills the window with it, until
    /// [`Window::unzoom`](crate::Window::unzoom) is called.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let right = work.pane.split(tmuxkit::Direction::Right)?;
    /// right.zoom()?;
    /// assert_eq!(right.info()?.width, work.window.info()?.width);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and
    /// [`Unsupported`](crate::Error::Unsupported) from 3.7 if the window has a floating pane.
    pub fn zoom(&self) -> Result<()> {
        self.operate(|pane| {
            // tmux only has a toggle.
            let toggle = pane.command("resize-pane").arg("-Z");
            // A pane that is alone fills its window already, and tmux does not zoom it.
            let is_split = variable("window_panes").greater_than(1);
            let zoom = pane.when(
                is_split.and(variable("window_zoomed_flag").negated()),
                toggle,
            )?;
            pane.rearranging()?
                .then(pane.command("select-pane"))
                .remedy([zoom])
                .run()
        })
    }

    /// As [`select`](Self::select), but a window that is zoomed stays so, on this pane.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.pane.split(tmuxkit::Direction::Right)?.zoom()?;
    /// work.pane.select_keeping_zoom()?;
    /// assert!(work.window.info()?.zoomed);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn select_keeping_zoom(&self) -> Result<()> {
        self.daemon.run(self.command("select-pane").arg("-Z"))
    }

    /// As [`swap_with`](Self::swap_with), but a window that is zoomed stays so, on its active pane.
    ///
    /// # Errors
    /// As [`swap_with`](Self::swap_with) and [`zoom`](Self::zoom).
    pub fn swap_keeping_zoom(&self, other: &Self) -> Result<()> {
        self.operate(|pane| {
            pane.daemon.require_same(&other.daemon)?;
            let floats = quirks::refuse_rearranging_floats(&pane.daemon, &other.target())?;
            let swap = other.command("swap-pane").args(["-dZ", "-s"]);
            let call = pane.rearranging()?.guard(floats);
            call.then(swap.arg(pane.target())).run()
        })
    }
}
