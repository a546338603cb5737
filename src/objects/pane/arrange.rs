//! Selecting, sizing and moving panes.

use super::{Direction, Pane, Placement, Size};
use crate::base::error::Result;
use crate::command::format::{Format, any_pane, variable};
use crate::command::{Call, Command};
use crate::objects::quirks;
use crate::objects::session::Session;
use crate::objects::window::{Position, Winlink};

/// A change to a pane's size; see [`Pane::resize`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Resize {
    /// To this width. A percentage is of the window.
    Width(Size),
    /// To this height.
    Height(Size),
    /// Moves its border this many cells in a direction.
    By(Direction, u32),
}

impl Pane {
    /// Makes it its window's active pane. The session's current window stays as it is.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    #[doc(alias = "select-pane")]
    pub fn select(&self) -> Result<()> {
        self.daemon.run(self.command("select-pane"))
    }

    /// Makes the pane on that side of it active, wrapping round, and returns the active pane.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn select_toward(&self, direction: Direction) -> Result<Self> {
        let call = self
            .daemon
            .call()
            .then(self.command("select-pane").arg(direction.flag()));
        call.list(
            self.command("list-panes")
                .arg("-f")
                .arg(variable("pane_active")),
        )?
        .pop()
        .ok_or_else(|| crate::base::error::Error::not_found(crate::base::error::Kind::Pane, self))
    }

    /// Changes its size as far as its neighbours allow. After any change of size, tmux may take a
    /// quarter of a second to tell the program.
    ///
    /// # Errors
    /// The [usual errors](crate::Error); [`InvalidInput`](crate::Error::InvalidInput) for an impossible size;
    /// [`Unsupported`](crate::Error::Unsupported) on 3.7 if the window has a floating pane.
    #[doc(alias = "resize-pane")]
    pub fn resize(&self, resize: Resize) -> Result<()> {
        let (flag, size) = match resize {
            Resize::Width(size) => ("-x", size),
            Resize::Height(size) => ("-y", size),
            Resize::By(direction, cells) => (direction.flag(), Size::Cells(cells)),
        };
        let resize = self.command("resize-pane").args([flag, &size.argument()?]);
        self.rearranging()?.then(resize).run()
    }

    /// Makes it active and fills the window with it, until [`Window::unzoom`](crate::Window::unzoom).
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and
    /// [`Unsupported`](crate::Error::Unsupported) on 3.7 if the window has a floating pane.
    pub fn zoom(&self) -> Result<()> {
        // tmux only has a toggle.
        let toggle = self.command("resize-pane").arg("-Z");
        let zoom = self.when(variable("window_zoomed_flag").negated(), toggle)?;
        self.rearranging()?
            .then(self.command("select-pane"))
            .then(zoom)
            .run()
    }

    /// Exchanges its place with `other`'s, in any window.
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and [`InvalidInput`](crate::Error::InvalidInput) across servers.
    #[doc(alias = "swap-pane")]
    pub fn swap_with(&self, other: &Self) -> Result<()> {
        self.daemon.require_same(&other.daemon)?;
        self.daemon.run(
            other
                .command("swap-pane")
                .args(["-d", "-s", &self.target()]),
        )
    }

    /// Moves it beside `other`, in any window.
    ///
    /// # Errors
    /// As [`swap_with`](Self::swap_with), and [`NoSpace`](crate::Error::NoSpace).
    #[doc(alias = "join-pane", alias = "move-pane")]
    pub fn join(&self, other: &Self, placement: impl Into<Placement>) -> Result<()> {
        self.daemon.require_same(&other.daemon)?;
        let join = placement
            .into()
            .apply(other.command("join-pane").args(["-s", &self.target()]))?;
        self.daemon
            .call()
            .require(&self.target())
            .require(&other.target())
            .then(quirks::close_tree_before_join(self)?)
            .then(quirks::close_tree_before_join(other)?)
            .then(join)
            .run()
    }

    /// Moves it into a window of its own in `session`, and returns that window's link.
    ///
    /// # Errors
    /// As [`Window::link_into`](crate::Window::link_into).
    #[doc(alias = "break-pane")]
    pub fn break_out(&self, session: &Session, position: Position) -> Result<Winlink> {
        self.daemon.require_same(&session.daemon)?;
        let command = Command::new("break-pane")
            .args(["-d", "-s", &self.target()])
            .opt("-n", quirks::name_for_break(&self.daemon)?)
            .args(position.arguments(session)?);
        // A pane that is alone moves with its window, and some releases then print no link.
        let is_alone = variable("window_panes").equals(1);
        let holds_it = any_pane(variable("pane_id").equals(self.id()));
        let list = session.command("list-windows").arg("-f").arg(holds_it);
        let call = self.daemon.call().guard(quirks::refuse_within_group(
            &self.target(),
            is_alone,
            session,
        ));
        position
            .check(call, session)
            .then(command)
            .support(list.printing::<Winlink>())
            .rows()?
            .first()
    }

    /// Makes it the server's one marked pane.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn mark(&self) -> Result<()> {
        let toggle = self.command("select-pane").arg("-m");
        let mark = self.when(variable("pane_marked").negated(), toggle)?;
        self.daemon.call().require(&self.target()).then(mark).run()
    }

    /// Takes the mark off it, if it has it.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn unmark(&self) -> Result<()> {
        let clear = self.command("select-pane").arg("-M");
        let unmark = self.when(variable("pane_marked"), clear)?;
        self.daemon
            .call()
            .require(&self.target())
            .then(unmark)
            .run()
    }

    /// A call that will move the panes of its window.
    fn rearranging(&self) -> Result<Call<'_>> {
        let guard = quirks::refuse_rearranging_floats(&self.daemon, &self.target())?;
        Ok(self.daemon.call().guard(guard))
    }

    /// A command that runs `command` only if `condition` holds for this pane.
    fn when(&self, condition: Format, command: Command) -> Result<Command> {
        Command::when(Some(&self.target()), condition, &[command])
    }
}
