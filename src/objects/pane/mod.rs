//! Panes.

mod arrange;
pub(crate) mod capture;
mod float;
mod margin;
mod mode;
mod pipe;
mod size;
mod split;
pub(crate) mod store;
mod zoom;

use std::ffi::OsStr;
use std::path::PathBuf;

use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result};
use crate::base::id::PaneId;
use crate::base::text::Text;
use crate::command::format::Format;
use crate::command::{Call, Command, Operate};
use crate::objects::handle::handle;
use crate::objects::name::Named;
use crate::objects::program::Respawn;
use crate::objects::protect::{Reach, refuse_caller};
use crate::objects::quirks::{self, Leaving};
use crate::objects::session::Session;
use crate::objects::spawn;
use crate::objects::window::Window;
use crate::record::declare::record;
pub use capture::Capture;
pub use float::Float;
pub use mode::{Chooser, CopyAction};
pub use size::{Direction, Resize, Size};
pub use split::{Placement, Split};

handle! {
    /// A pane: one terminal with one program in it.
    Pane(PaneId) -> PaneInfo { field: pane, variable: "pane_id", sigil: b'%', target: "{}" }
}

record! {
    /// One pane, as tmux described it when it was read.
    PaneInfo {
        /// The pane itself.
        pane: Pane = "pane_id",
        /// The window that holds the pane.
        window: Window = "window_id",
        /// The pane's index among the window's panes.
        index: u32 = "pane_index",
        /// The pane's title.
        title: Text = "pane_title",
        /// The name of the foreground program. It does not prove that the program runs. In a pane
        /// that has just been made or is dead, it may be the program that the pane was given. In a
        /// new pane it may also be `tmux`.
        command: Text = "pane_current_command",
        /// The foreground program's working directory, if it can be read and has not been removed.
        path: Option<PathBuf> = "pane_current_path",
        /// The id of the process that tmux started in the pane.
        pid: Option<u32> = "pane_pid",
        /// The pane's width in cells.
        width: u32 = "pane_width",
        /// The pane's height in cells.
        height: u32 = "pane_height",
        /// The window's column in which the pane starts. Only a floating pane's can be negative.
        left: i32 = "pane_left",
        /// The window's row in which the pane starts.
        top: i32 = "pane_top",
        /// Whether the pane is its window's active pane.
        active: bool = "pane_active",
        /// Whether the pane's program has ended.
        dead: bool = "pane_dead",
        /// The mode that the pane is in, such as `copy-mode`.
        mode: Option<Text> = "pane_mode",
    }
}

impl Pane {
    /// Returns the same pane, whose calls and waits `cancel` ends with
    /// [`Cancelled`](Error::Cancelled). See [`Cancel`] for an example.
    #[must_use]
    pub fn with_cancel(&self, cancel: &Cancel) -> Self {
        self.through(self.tmux().with_cancel(cancel))
    }

    /// Returns the window that holds the pane now.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// assert_eq!(work.pane.window()?, work.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn window(&self) -> Result<Window> {
        self.read()
    }

    /// Returns a session that holds the pane now. If the pane's window is linked into several
    /// sessions, tmux chooses the one that was used last.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// assert_eq!(work.pane.session()?, work.session);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn session(&self) -> Result<Session> {
        self.read()
    }

    /// Sets the pane's title.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.set_title("build log")?;
    /// assert_eq!(pane.info()?.title, "build log");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) for what tmux would
    /// change or ignore: control characters, bytes that are not UTF-8 and, on exactly 3.7, an empty
    /// title.
    pub fn set_title(&self, title: impl AsRef<OsStr>) -> Result<()> {
        let title = Named::Title.check(title.as_ref())?;
        title
            .check(self.call())
            .then(self.command("select-pane").arg("-T").arg(title.literal()))
            .run()
    }

    /// Removes the pane, and its window too if it is the last pane there.
    ///
    /// tmux only hangs up on the pane's program (`SIGHUP`). A process that ignores the signal, or
    /// that has left the terminal, outlives the pane. Call [`terminate`](Self::terminate) first to
    /// end those too.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let extra = work.pane.split(tmuxkit::Direction::Right)?;
    /// extra.kill()?;
    /// assert_eq!(work.window.panes()?.len(), 1);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Protected`](Error::Protected).
    #[doc(alias = "kill-pane")]
    pub fn kill(&self) -> Result<()> {
        self.operate(|pane| {
            pane.harmful()?
                .guard(quirks::refuse_emptying_a_group(Leaving::Pane(pane))?)
                .then(pane.command("kill-pane"))
                .run()
        })
    }

    /// Removes every other pane of this pane's window. As with [`kill`](Self::kill), their
    /// processes can outlive them.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let kept = work.pane.split(tmuxkit::Direction::Right)?;
    /// kept.kill_others()?;
    /// assert_eq!(work.window.panes()?.one()?.pane, kept);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`kill`](Self::kill).
    pub fn kill_others(&self) -> Result<()> {
        self.call()
            .guard(refuse_caller(&self.daemon, Reach::OtherPanes(self.id))?)
            .then(self.command("kill-pane").arg("-a"))
            .run()
    }

    /// Starts a program afresh in the same pane.
    ///
    /// If the old program still runs, tmux only hangs up on it (`SIGHUP`). A process that ignores
    /// the signal, or that has left the terminal, keeps running.
    ///
    /// On 3.2a it reads first, since that release does not tell a pane's directory.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let timeout = std::time::Duration::from_secs(30);
    /// use tmuxkit::Respawn;
    ///
    /// pane.respawn(Respawn::new().shell("echo restarted; read line"))?;
    /// pane.wait_for_text("restarted", timeout)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), [`Protected`](Error::Protected), and
    /// [`InvalidInput`](Error::InvalidInput) for a missing directory. Without a
    /// [`dir`](Respawn::dir), that is the directory in which the pane last started.
    /// A pane that is [`held`](Split::held) gives [`PaneBusy`](Error::PaneBusy).
    #[doc(alias = "respawn-pane")]
    pub fn respawn(&self, options: Respawn) -> Result<()> {
        self.operate(|pane| {
            let call = pane.harmful()?.guard(spawn::held::refuse(pane));
            spawn::respawn(call, pane, &pane.target(), &options.program)
        })
    }

    /// Empties the pane's history, which is the rows that have scrolled off the top of the screen.
    /// The screen stays as it is.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let timeout = std::time::Duration::from_secs(30);
    /// # let program = r"printf '1\n2\n3\n4\n5\n6\n7\nend'; read line";
    /// # let small = tmuxkit::NewSession::new().size(80, 5).shell(program);
    /// # let pane = server.new_session(small)?.pane;
    /// # pane.wait_until(|screen| screen.contains("end"), timeout)?;
    /// assert_ne!(pane.format("#{history_size}")?, "0");
    /// pane.clear_history()?;
    /// assert_eq!(pane.format("#{history_size}")?, "0");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "clear-history")]
    pub fn clear_history(&self) -> Result<()> {
        self.daemon.run(self.command("clear-history"))
    }

    /// Starts a call that may end this pane's program or type into it. A protected pane is refused.
    pub(crate) fn harmful(&self) -> Result<Call<'_>> {
        let guard = refuse_caller(&self.daemon, Reach::Pane(self.id))?;
        Ok(self.call().guard(guard))
    }

    /// Adds to `call` what removes this pane if `condition` holds for it.
    pub(crate) fn kill_if<'a>(&'a self, call: Call<'a>, condition: Format) -> Result<Call<'a>> {
        let kill = [self.command("kill-pane")];
        Ok(call
            .guard(quirks::refuse_emptying_a_group(Leaving::Pane(self))?)
            .then(Command::when(Some(&self.target()), condition, &kill)?))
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
