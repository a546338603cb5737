//! Windows.

mod create;
mod layout;
mod link;
mod linked;
mod lookup;
mod position;
mod size;
pub(crate) mod told;

use std::ffi::OsStr;
use std::time::SystemTime;

use crate::base::error::Result;
use crate::base::id::WindowId;
use crate::base::text::Text;
use crate::command::format::variable;
use crate::command::{Call, Command, Operate, Remedy};
use crate::objects::handle::handle;
use crate::objects::name::Named;
use crate::objects::pane::{Pane, PaneInfo};
use crate::objects::program::Respawn;
use crate::objects::protect::{Reach, refuse_caller};
use crate::objects::quirks::{self, Leaving};
use crate::objects::session::Session;
use crate::objects::spawn;
use crate::record::declare::record;
use crate::record::selection::Selection;
pub use create::NewWindow;
pub use layout::{Layout, LayoutTree, NamedLayout};
pub use link::Winlink;
pub(crate) use linked::{InWindow, in_window};
pub use linked::{LinkFlags, Linked};
pub(crate) use lookup::named;
pub use position::Position;
pub(crate) use size::{may_follow_a_client, refuse_ignored_size, size_flags};

handle! {
    /// A window: a screenful of panes. It may be linked into several sessions; see [`Winlink`].
    Window(WindowId) -> WindowInfo {
        field: window, variable: "window_id", sigil: b'@', target: "{}"
    }
}

record! {
    /// One window, as tmux described it when it was read. Its index belongs to a [`Winlink`].
    WindowInfo {
        /// The window itself.
        window: Window = "window_id",
        /// The window's name.
        name: Text = "window_name",
        /// The window's width in cells.
        width: u32 = "window_width",
        /// The window's height in cells.
        height: u32 = "window_height",
        /// How many panes the window has.
        pane_count: u32 = "window_panes",
        /// Whether one pane is zoomed to fill the window.
        zoomed: bool = "window_zoomed_flag",
        /// When a pane in the window last printed.
        activity: SystemTime = "window_activity",
    }
}

in_window!(WindowInfo, PaneInfo);

impl Window {
    /// Lists the window's panes, in the order of their indexes.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let right = work.pane.split(tmuxkit::Direction::Right)?;
    /// let panes = work.window.panes()?;
    /// assert_eq!(panes[0].pane, work.pane);
    /// assert_eq!(panes[1].pane, right);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    #[doc(alias = "list-panes")]
    pub fn panes(&self) -> Result<Selection<PaneInfo>> {
        let list = self.command("list-panes");
        self.call().list(list).map(Selection::new)
    }

    /// Lists every place that the window has in any session.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let play = server.new_session("play")?;
    /// work.window.link_into(&play.session, tmuxkit::Position::Free)?;
    /// assert_eq!(work.window.links()?.len(), 2);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn links(&self) -> Result<Selection<Winlink>> {
        self.operate(|window| {
            let list = Command::new("list-windows").arg("-a");
            let is_this = variable("window_id").equals(window.id);
            window
                .call()
                .require(&window.target())
                .list_where(list, is_this)
                .map(Selection::new)
        })
    }

    /// Returns a session that the window is in. Among several, tmux chooses the one used last.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let logs = work.session.new_window("logs")?.window;
    /// assert_eq!(logs.session()?, work.session);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn session(&self) -> Result<Session> {
        self.read()
    }

    /// Returns the window's active pane.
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
    /// The [usual errors](crate::Error).
    pub fn active_pane(&self) -> Result<Pane> {
        self.read()
    }

    /// Goes back to the pane that was active before, and returns it.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.pane.split(tmuxkit::Direction::Right)?.select()?;
    /// assert_eq!(work.window.select_last_pane()?, work.pane);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error); [`Tmux`](crate::Error::Tmux) if there is none.
    #[doc(alias = "last-pane")]
    pub fn select_last_pane(&self) -> Result<Pane> {
        self.call()
            .then(self.command("last-pane"))
            .read(&self.target())
    }

    /// Renames the window. This also stops tmux from renaming the window after its program.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.window.rename("editor")?;
    /// assert_eq!(work.window.info()?.name, "editor");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and [`InvalidInput`](crate::Error::InvalidInput) for a
    /// name that tmux would change; see [`safe_name`](crate::safe_name).
    #[doc(alias = "rename-window")]
    pub fn rename(&self, name: impl AsRef<OsStr>) -> Result<()> {
        let name = Named::Window.check(name.as_ref())?;
        name.check(self.call())
            .then(self.command("rename-window").operand(name.literal()))
            .run()
    }

    /// Ends the window and its panes, in every session that has it.
    ///
    /// tmux only hangs up on the panes' programs, which sends them `SIGHUP`. A process that ignores
    /// the signal, or has left its terminal, outlives the call.
    ///
    /// On tmux 3.4, which can die of a zoomed window, it reads the windows first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let logs = work.session.new_window("logs")?;
    /// logs.window.kill()?;
    /// assert_eq!(work.session.windows()?.one()?.window, work.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and [`Protected`](crate::Error::Protected).
    #[doc(alias = "kill-window")]
    pub fn kill(&self) -> Result<()> {
        self.operate(|window| {
            let protection = refuse_caller(&window.daemon, Reach::Window(window.id))?;
            let unzoom = quirks::unzoom_before_kill(&window.daemon, |link| link.window == *window)?;
            window
                .call()
                .guard(protection)
                .guard(quirks::refuse_emptying_a_group(Leaving::Window(window))?)
                .remedy(unzoom)
                .then(window.command("kill-window"))
                .run()
        })
    }

    /// Ends all the window's panes but the first, and starts a program afresh in that one.
    ///
    /// It reads the window's panes first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Direction, Respawn};
    ///
    /// work.pane.split(Direction::Right)?;
    /// work.window.respawn(Respawn::new().shell("echo afresh; read line"))?;
    /// assert_eq!(work.window.panes()?.one()?.pane, work.pane);
    /// work.pane.wait_for_text("afresh", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Pane::respawn`].
    #[doc(alias = "respawn-window")]
    pub fn respawn(&self, options: Respawn) -> Result<()> {
        self.operate(|window| {
            let guard = refuse_caller(&window.daemon, Reach::Window(window.id))?;
            let steps = quirks::RespawnWindow::of(window)?;
            let call = window.call().guard(guard);
            let call = call
                .guard(spawn::held::refuse(&steps.first))
                .then(steps.kill_others);
            spawn::respawn(call, &steps.first, &steps.target, &options.program)
        })
    }

    /// Fixes the window's size, in cells. The window stops following the size of attached clients.
    ///
    /// This returns once the terminal of each program in the window has its new size. tmux makes
    /// that take up to a quarter of a second after an earlier change.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.window.resize(120, 40)?;
    /// let info = work.window.info()?;
    /// assert_eq!((info.width, info.height), (120, 40));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error); [`InvalidInput`](crate::Error::InvalidInput) outside 1 to
    /// 10,000; [`Unsupported`](crate::Error::Unsupported) from 3.7 if the window has a floating
    /// pane, or for a wider size while one of several panes is in a mode.
    #[doc(alias = "resize-window")]
    pub fn resize(&self, width: u32, height: u32) -> Result<()> {
        self.operate(|window| {
            window.set_size(width, height)?;
            told::wait_until_told(&window.daemon, &window.target())
        })
    }

    fn set_size(&self, width: u32, height: u32) -> Result<()> {
        let resize = self
            .command("resize-window")
            .args(size_flags(width, height)?);
        self.rearranging()?
            .guard(quirks::refuse_widening_a_mode(self, width)?)
            .then(resize)
            .run()
    }

    /// Moves each pane to the place of the one before it, and the first pane to the end.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let first = work.pane;
    /// # let second = first.split(tmuxkit::Direction::Down)?;
    /// # let third = second.split(tmuxkit::Direction::Down)?;
    /// work.window.rotate_up()?;
    /// let order: Vec<_> = work.window.panes()?.into_iter().map(|row| row.pane).collect();
    /// assert_eq!(order, [second, third, first]);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and
    /// [`Unsupported`](crate::Error::Unsupported) from 3.7 if the window has a floating pane.
    #[doc(alias = "rotate-window")]
    pub fn rotate_up(&self) -> Result<()> {
        self.rearrange(self.command("rotate-window").arg("-U"))
    }

    /// Moves each pane to the place of the one after it, and the last pane to the start.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let first = work.pane;
    /// # let second = first.split(tmuxkit::Direction::Down)?;
    /// # let third = second.split(tmuxkit::Direction::Down)?;
    /// work.window.rotate_down()?;
    /// let order: Vec<_> = work.window.panes()?.into_iter().map(|row| row.pane).collect();
    /// assert_eq!(order, [third, first, second]);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`rotate_up`](Self::rotate_up).
    pub fn rotate_down(&self) -> Result<()> {
        self.rearrange(self.command("rotate-window").arg("-D"))
    }

    /// Shows all the window's panes again after [`Pane::zoom`]. It does nothing if no pane is
    /// zoomed.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.pane.split(tmuxkit::Direction::Right)?.zoom()?;
    /// work.window.unzoom()?;
    /// assert!(!work.window.info()?.zoomed);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn unzoom(&self) -> Result<()> {
        self.call()
            .require(&self.target())
            .remedy([Self::unzooming(&self.target())?])
            .run()
    }

    /// Unzooms the window of `target`. tmux itself has only a toggle.
    pub(super) fn unzooming(target: &str) -> Result<Remedy> {
        let toggle = Command::new("resize-pane").args(["-Z", "-t", target]);
        Remedy::new(target, variable("window_zoomed_flag"), toggle)
    }

    /// Starts a call that will move the window's panes.
    fn rearranging(&self) -> Result<Call<'_>> {
        let guard = quirks::refuse_rearranging_floats(&self.daemon, &self.target())?;
        Ok(self.call().guard(guard))
    }

    fn rearrange(&self, command: Command) -> Result<()> {
        self.operate(|window| window.rearranging()?.then(command).run())
    }
}
