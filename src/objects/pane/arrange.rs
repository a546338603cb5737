//! Selecting, sizing and moving panes.

use super::margin::Margin;
use super::{Direction, Pane, Placement, Resize, Size};
use crate::base::error::{Error, Kind, Result};
use crate::base::release::Since;
use crate::command::format::{Format, any_pane, variable};
use crate::command::{Call, Command, Operate, Remedy};
use crate::objects::quirks::{self, Leaving};
use crate::objects::session::Session;
use crate::objects::window::told::wait_until_told;
use crate::objects::window::{Position, Winlink};

impl Pane {
    /// Makes the pane its window's active pane. The session's current window stays as it is.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let right = work.pane.split(tmuxkit::Direction::Right)?;
    /// right.select()?;
    /// assert_eq!(work.window.active_pane()?, right);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "select-pane")]
    pub fn select(&self) -> Result<()> {
        self.daemon.run(self.command("select-pane"))
    }

    /// Makes the neighbour on one side of this pane active, and returns the active pane. At the
    /// window's edge it wraps round to the other side.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// use tmuxkit::Direction;
    ///
    /// let below = pane.split(Direction::Down)?;
    /// assert_eq!(pane.select_toward(Direction::Down)?, below);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn select_toward(&self, direction: Direction) -> Result<Self> {
        let select = self.command("select-pane").arg(direction.flag());
        let list_active = self
            .command("list-panes")
            .printing_where::<Self>(variable("pane_active"));
        let mut active: Vec<Self> = self
            .call()
            .then(select)
            .support(list_active)
            .rows()?
            .all()?;
        active
            .pop()
            .ok_or_else(|| Error::not_found(Kind::Pane, self))
    }

    /// Changes the pane's size as far as its neighbours allow. As
    /// [`Window::resize`](crate::Window::resize) does, it returns once the programs' terminals have
    /// their new sizes.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// use tmuxkit::{Direction, Resize, Size};
    ///
    /// pane.split(Direction::Right)?;
    /// pane.resize(Resize::Width(Size::Cells(20)))?;
    /// pane.resize(Resize::By(Direction::Right, 5))?;
    /// assert_eq!(pane.info()?.width, 25);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error); [`InvalidInput`](Error::InvalidInput) for an impossible size;
    /// [`Unsupported`](Error::Unsupported) from 3.7 if the window has a floating pane.
    #[doc(alias = "resize-pane")]
    pub fn resize(&self, resize: Resize) -> Result<()> {
        self.operate(|pane| {
            pane.set_size(resize)?;
            wait_until_told(&pane.daemon, &pane.target())
        })
    }

    fn set_size(&self, resize: Resize) -> Result<()> {
        let (flag, size) = match resize {
            Resize::Width(size) => ("-x", size),
            Resize::Height(size) => ("-y", size),
            Resize::By(direction, cells) => (direction.flag(), Size::Cells(cells)),
        };
        let margin = match resize {
            Resize::Width(Size::Cells(_)) => Some(Margin::beside_now()),
            Resize::Height(Size::Cells(_)) if !self.daemon.has(Since::RESIZE_PAST_STATUS)? => {
                Some(Margin::above_or_below())
            }
            _ => None,
        };
        let start = || {
            Ok(self
                .rearranging()?
                .remedy(quirks::unzoom_before_resize(self)?))
        };
        self.allowing_for(margin, start, |call, margin| {
            let size = size.argument_with(margin)?;
            call.then(self.command("resize-pane").args([flag, &size]))
                .try_run()
        })
    }

    /// Gives the pane and its neighbours in the same row or column equal sizes. If they have those
    /// already, it evens out the next larger part of the layout.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session(tmuxkit::NewSession::new().size(81, 24))?.pane;
    /// use tmuxkit::{Direction, Split};
    ///
    /// pane.split(Split::new(Direction::Right).cells(10))?.even_out()?;
    /// assert_eq!(pane.info()?.width, 40);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`zoom`](Self::zoom).
    #[doc(alias = "select-layout")]
    pub fn even_out(&self) -> Result<()> {
        self.operate(|pane| {
            pane.rearranging()?
                .then(pane.command("select-layout").arg("-E"))
                .run()
        })
    }

    /// Exchanges the places of this pane and `other`, which may be in any window.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// let right = pane.split(tmuxkit::Direction::Right)?;
    /// pane.swap_with(&right)?;
    /// assert_eq!(right.info()?.left, 0);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) across servers.
    #[doc(alias = "swap-pane")]
    pub fn swap_with(&self, other: &Self) -> Result<()> {
        self.operate(|pane| {
            pane.daemon.require_same(&other.daemon)?;
            let swap = other
                .command("swap-pane")
                .args(["-d", "-s", &pane.target()]);
            pane.daemon.run(swap)
        })
    }

    /// Moves this pane beside `other`, which may be in any window. Within a window that has a
    /// floating pane, it may also keep the room that it left.
    ///
    /// For a size in cells, it then reads the pane and corrects its size.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let logs = work.session.new_window("logs")?.pane;
    /// logs.join(&work.pane, tmuxkit::Direction::Down)?;
    /// assert_eq!(logs.window()?, work.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`swap_with`](Self::swap_with), and [`NoSpace`](Error::NoSpace).
    #[doc(alias = "join-pane", alias = "move-pane")]
    pub fn join(&self, other: &Self, placement: impl Into<Placement>) -> Result<()> {
        self.operate(|pane| {
            pane.daemon.require_same(&other.daemon)?;
            let other = &pane.bring(other);
            let placement = placement.into();
            let start = || {
                Ok(pane
                    .call()
                    .require(&pane.target())
                    .require(&other.target())
                    .guard(quirks::refuse_splitting_floats(other)?)
                    .guard(quirks::refuse_emptying_a_group(Leaving::Pane(pane))?))
            };
            other.allowing_for(placement.margin(), start, |call, margin| {
                let join = other.command("join-pane").args(["-s", &pane.target()]);
                call.remedy([quirks::close_tree_before_join(pane)?])
                    .remedy([quirks::close_tree_before_join(other)?])
                    .then(placement.apply(join, margin)?)
                    .try_run()
            })?;
            if placement.is_in_cells() {
                pane.trim_to(&placement)?;
            }
            Ok(())
        })
    }

    /// Takes back the room that the pane left, which a join within one window may add to its size.
    fn trim_to(&self, placement: &Placement) -> Result<()> {
        let info = self.info()?;
        let trim = placement.trim(info.width, info.height);
        match trim.map(|resize| self.set_size(resize)) {
            // The pane has moved, and a floating pane forbids more.
            None | Some(Err(Error::Unsupported { .. })) => Ok(()),
            Some(resized) => resized,
        }
    }

    /// Moves the pane into a window of its own in `session`, and returns that window's link.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::{Direction, Position};
    ///
    /// let logs = work.pane.split(Direction::Down)?;
    /// let link = logs.break_out(&work.session, Position::Free)?;
    /// assert_eq!(link.window.panes()?.one()?.pane, logs);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Window::link_into`](crate::Window::link_into).
    #[doc(alias = "break-pane")]
    pub fn break_out(&self, session: &Session, position: Position) -> Result<Winlink> {
        self.operate(|pane| {
            pane.daemon.require_same(&session.daemon)?;
            let command = Command::new("break-pane")
                .args(["-d", "-s", &pane.target()])
                .opt("-n", quirks::name_for_break(&pane.daemon)?)
                .args(position.arguments(session)?);
            // A pane that is alone moves with its window, and some releases then print no link.
            let is_alone = variable("window_panes").equals(1);
            let holds_it = any_pane(variable("pane_id").equals(pane.id()));
            let list = session.command("list-windows");
            let within_group = quirks::refuse_within_group(&pane.target(), is_alone, session);
            let call = pane
                .call()
                .guard(within_group)
                .guard(quirks::refuse_emptying_a_group(Leaving::Pane(pane))?);
            position
                .check(call, session)
                .then(command)
                .support(list.printing_where::<Winlink>(holds_it))
                .rows()?
                .first()
        })
    }

    /// Makes this pane the marked pane. A server has at most one, so any other pane loses the mark.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.mark()?;
    /// assert_eq!(pane.format("#{pane_marked}")?, "1");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn mark(&self) -> Result<()> {
        let toggle = self.command("select-pane").arg("-m");
        let mark = self.when(variable("pane_marked").negated(), toggle)?;
        self.call().require(&self.target()).remedy([mark]).run()
    }

    /// Takes the mark off this pane. If another pane is marked, that one stays marked.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.mark()?;
    /// pane.unmark()?;
    /// assert_eq!(pane.format("#{pane_marked}")?, "0");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn unmark(&self) -> Result<()> {
        let clear = self.command("select-pane").arg("-M");
        let unmark = self.when(variable("pane_marked"), clear)?;
        self.call().require(&self.target()).remedy([unmark]).run()
    }

    /// Starts a call that will move the panes of this pane's window.
    pub(super) fn rearranging(&self) -> Result<Call<'_>> {
        let guard = quirks::refuse_rearranging_floats(&self.daemon, &self.target())?;
        Ok(self.call().guard(guard))
    }

    /// Runs `command` only if `condition` holds for this pane.
    pub(super) fn when(&self, condition: Format, command: Command) -> Result<Remedy> {
        Remedy::new(&self.target(), condition, command)
    }
}
