//! Panes.

mod arrange;
pub(crate) mod capture;
mod float;
mod mode;
mod pipe;
mod split;

use std::ffi::OsStr;
use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::base::id::PaneId;
use crate::base::text::Text;
use crate::command::Call;
use crate::objects::handle::handle;
use crate::objects::name::Named;
use crate::objects::program::Respawn;
use crate::objects::protect::{Reach, refuse_caller};
use crate::objects::server::Server;
use crate::objects::session::Session;
use crate::objects::spawn;
use crate::objects::window::Window;
use crate::record::declare::record;
pub use arrange::Resize;
pub use capture::Capture;
pub use float::Float;
pub use mode::{Chooser, CopyAction};
pub use split::{Direction, Placement, Size, Split};

handle! {
    /// A pane: one terminal with one program in it.
    Pane(PaneId) -> PaneInfo { field: pane, variable: "pane_id", sigil: b'%', target: "{}" }
}

record! {
    /// One pane, as tmux described it when it was read.
    PaneInfo {
        /// The pane itself.
        pane: Pane = "pane_id",
        /// The window that it is in.
        window: Window = "window_id",
        /// Its place among the window's panes.
        index: u32 = "pane_index",
        /// Its title.
        title: Text = "pane_title",
        /// The name of the program in front. Just after a pane is made it may still be `tmux`.
        command: Text = "pane_current_command",
        /// That program's working directory, if it can be read.
        path: Option<PathBuf> = "pane_current_path",
        /// The process that tmux started in it.
        pid: Option<u32> = "pane_pid",
        /// Its width in cells.
        width: u32 = "pane_width",
        /// Its height in cells.
        height: u32 = "pane_height",
        /// The window's column in which it starts. Only a floating pane's can be negative.
        left: i32 = "pane_left",
        /// The window's row in which it starts.
        top: i32 = "pane_top",
        /// Whether it is its window's active pane.
        active: bool = "pane_active",
        /// Whether its program has ended.
        dead: bool = "pane_dead",
        /// The mode that it is in, such as `copy-mode`.
        mode: Option<Text> = "pane_mode",
    }
}

impl Pane {
    /// The server that it is on.
    #[must_use]
    pub fn server(&self) -> Server {
        Server::of(&self.daemon)
    }

    /// The window that it is in now.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn window(&self) -> Result<Window> {
        self.read()
    }

    /// A session that it is in now. Among several, tmux chooses the one used last.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn session(&self) -> Result<Session> {
        self.read()
    }

    /// Sets its title.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) for what some release
    /// would change: control characters, backslashes and bytes that are not UTF-8.
    pub fn set_title(&self, title: impl AsRef<OsStr>) -> Result<()> {
        let title = Named::Title.check(title.as_ref())?;
        self.daemon
            .call()
            .guard(title.refuse_unknown_characters())
            .then(self.command("select-pane").arg("-T").arg(title.literal()))
            .run()
    }

    /// Ends it, and its window if it is the last pane there.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Protected`](Error::Protected).
    #[doc(alias = "kill-pane")]
    pub fn kill(&self) -> Result<()> {
        self.harmful()?.then(self.command("kill-pane")).run()
    }

    /// Ends every other pane of its window.
    ///
    /// # Errors
    /// As [`kill`](Self::kill).
    pub fn kill_others(&self) -> Result<()> {
        self.daemon
            .call()
            .guard(refuse_caller(&self.daemon, Reach::OtherPanes(self.id))?)
            .then(self.command("kill-pane").arg("-a"))
            .run()
    }

    /// Ends its program, if that still runs, and starts one afresh in the same pane.
    ///
    /// # Errors
    /// The [usual errors](Error), [`Protected`](Error::Protected), and
    /// [`InvalidInput`](Error::InvalidInput) for a missing directory.
    #[doc(alias = "respawn-pane")]
    pub fn respawn(&self, options: Respawn) -> Result<()> {
        spawn::respawn(
            self.harmful()?,
            self.command("respawn-pane"),
            &self.target(),
            &options.program,
        )
    }

    /// Empties its history. The screen stays.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "clear-history")]
    pub fn clear_history(&self) -> Result<()> {
        self.daemon.run(self.command("clear-history"))
    }

    /// A call that may end this pane's program or type into it.
    pub(crate) fn harmful(&self) -> Result<Call<'_>> {
        let guard = refuse_caller(&self.daemon, Reach::Pane(self.id))?;
        Ok(self.daemon.call().guard(guard))
    }

    pub(crate) fn dead(&self, screen: Text) -> Error {
        Error::PaneDead {
            pane: self.id,
            screen,
        }
    }

    pub(crate) fn busy(&self, reason: impl Into<String>) -> Error {
        Error::PaneBusy {
            pane: self.id,
            reason: reason.into(),
        }
    }
}
