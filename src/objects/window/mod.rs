//! Windows.

mod create;
mod layout;
mod link;
mod linked;
mod lookup;
mod position;
mod size;

use std::ffi::OsStr;
use std::time::SystemTime;

use crate::base::error::Result;
use crate::base::id::WindowId;
use crate::base::text::Text;
use crate::command::format::variable;
use crate::command::{Call, Command};
use crate::objects::handle::handle;
use crate::objects::name::Named;
use crate::objects::pane::{Pane, PaneInfo};
use crate::objects::program::Respawn;
use crate::objects::protect::{Reach, refuse_caller};
use crate::objects::server::Server;
use crate::objects::session::Session;
use crate::objects::{quirks, spawn};
use crate::record::declare::record;
use crate::record::selection::Selection;
pub use create::NewWindow;
pub use layout::{Layout, LayoutTree, NamedLayout};
pub use link::Winlink;
pub use linked::Linked;
pub(crate) use linked::{InWindow, in_window};
pub(crate) use lookup::named;
pub use position::Position;
pub(crate) use size::size_flags;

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
        /// Its name.
        name: Text = "window_name",
        /// Its width in cells.
        width: u32 = "window_width",
        /// Its height in cells.
        height: u32 = "window_height",
        /// How many panes it has.
        pane_count: u32 = "window_panes",
        /// Whether one pane is zoomed to fill it.
        zoomed: bool = "window_zoomed_flag",
        /// When a pane in it last printed.
        activity: SystemTime = "window_activity",
    }
}

in_window!(WindowInfo, PaneInfo);

impl Window {
    /// The server that it is on.
    #[must_use]
    pub fn server(&self) -> Server {
        Server::of(&self.daemon)
    }

    /// Its panes, in the order of their indexes.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    #[doc(alias = "list-panes")]
    pub fn panes(&self) -> Result<Selection<PaneInfo>> {
        self.daemon
            .call()
            .list(self.command("list-panes"))
            .map(Selection::new)
    }

    /// Every place that it has in any session.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn links(&self) -> Result<Selection<Winlink>> {
        let command = Command::new("list-windows")
            .args(["-a", "-f"])
            .arg(variable("window_id").equals(self.id));
        self.daemon
            .call()
            .require(&self.target())
            .list(command)
            .map(Selection::new)
    }

    /// A session that it is in now. Among several, tmux chooses the one used last.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn session(&self) -> Result<Session> {
        self.read()
    }

    /// Its active pane.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn active_pane(&self) -> Result<Pane> {
        self.read()
    }

    /// Goes back to the pane that was active before, and returns it.
    ///
    /// # Errors
    /// The [usual errors](crate::Error); [`Tmux`](crate::Error::Tmux) if there is none.
    #[doc(alias = "last-pane")]
    pub fn select_last_pane(&self) -> Result<Pane> {
        self.daemon
            .call()
            .then(self.command("last-pane"))
            .read(&self.target())
    }

    /// Renames it, which also stops tmux from renaming it after its program.
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and [`InvalidInput`](crate::Error::InvalidInput) for a name that tmux
    /// would change; see [`safe_name`](crate::safe_name).
    #[doc(alias = "rename-window")]
    pub fn rename(&self, name: impl AsRef<OsStr>) -> Result<()> {
        let name = Named::Window.check(name.as_ref())?;
        self.daemon
            .call()
            .guard(name.refuse_unknown_characters())
            .then(self.command("rename-window").operand(name.literal()))
            .run()
    }

    /// Ends it and its panes, in every session that has it.
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and [`Protected`](crate::Error::Protected).
    #[doc(alias = "kill-window")]
    pub fn kill(&self) -> Result<()> {
        let protection = refuse_caller(&self.daemon, Reach::Window(self.id))?;
        let unzoom = quirks::unzoom_before_kill(&self.daemon, |link| link.window == *self)?;
        self.daemon
            .call()
            .guard(protection)
            .then_all(unzoom)
            .then(self.command("kill-window"))
            .run()
    }

    /// Ends all its panes but the first, and starts a program afresh in that one.
    ///
    /// # Errors
    /// As [`Pane::respawn`].
    #[doc(alias = "respawn-window")]
    pub fn respawn(&self, options: Respawn) -> Result<()> {
        let guard = refuse_caller(&self.daemon, Reach::Window(self.id))?;
        let steps = quirks::RespawnWindow::of(self)?;
        let call = self.daemon.call().guard(guard).then(steps.kill_others);
        spawn::respawn(call, steps.respawn_first, &steps.first, &options.program)
    }

    /// Fixes its size in cells. It no longer follows the size of attached clients.
    ///
    /// # Errors
    /// The [usual errors](crate::Error); [`InvalidInput`](crate::Error::InvalidInput) outside 1 to 10,000;
    /// [`Unsupported`](crate::Error::Unsupported) on 3.7 if the window has a floating pane, or for a wider size
    /// while one of several panes is in a mode.
    #[doc(alias = "resize-window")]
    pub fn resize(&self, width: u32, height: u32) -> Result<()> {
        let resize = self
            .command("resize-window")
            .args(size_flags(width, height)?);
        self.rearranging()?
            .guard(quirks::refuse_widening_a_mode(self, width)?)
            .then(resize)
            .run()
    }

    /// Moves each pane to the place of the one before it, and the first to the end.
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and
    /// [`Unsupported`](crate::Error::Unsupported) on 3.7 if the window has a floating pane.
    #[doc(alias = "rotate-window")]
    pub fn rotate_up(&self) -> Result<()> {
        self.rearranging()?
            .then(self.command("rotate-window").arg("-U"))
            .run()
    }

    /// Moves each pane to the place of the one after it, and the last to the start.
    ///
    /// # Errors
    /// As [`rotate_up`](Self::rotate_up).
    pub fn rotate_down(&self) -> Result<()> {
        self.rearranging()?
            .then(self.command("rotate-window").arg("-D"))
            .run()
    }

    /// Shows all its panes again after [`Pane::zoom`]. It does nothing if none is zoomed.
    ///
    /// # Errors
    /// The [usual errors](crate::Error).
    pub fn unzoom(&self) -> Result<()> {
        self.daemon
            .call()
            .require(&self.target())
            .then(Self::unzoom_command(&self.target())?)
            .run()
    }

    /// The command that unzooms the window of `target`. tmux itself has only a toggle.
    pub(super) fn unzoom_command(target: &str) -> Result<Command> {
        let toggle = Command::new("resize-pane").args(["-Z", "-t", target]);
        Command::when(Some(target), variable("window_zoomed_flag"), &[toggle])
    }

    /// Starts a call that will move the window's panes.
    fn rearranging(&self) -> Result<Call<'_>> {
        let guard = quirks::refuse_rearranging_floats(&self.daemon, &self.target())?;
        Ok(self.daemon.call().guard(guard))
    }
}
