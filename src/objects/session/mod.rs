//! Sessions.

mod clients;
mod create;
mod options;
mod survival;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::base::error::{Error, Kind, Result};
use crate::base::id::SessionId;
use crate::base::text::Text;
use crate::command::Operate;
use crate::objects::handle::handle;
use crate::objects::name::Named;
use crate::objects::pane::{Pane, PaneInfo};
use crate::objects::protect::{Reach, refuse_caller};
use crate::objects::quirks;
use crate::objects::window::{self, Linked, Window, WindowInfo, Winlink};
use crate::record::declare::record;
use crate::record::selection::Selection;
pub use clients::Attach;
pub use options::NewSession;

handle! {
    /// A session: a numbered list of windows that clients attach to.
    Session(SessionId) -> SessionInfo {
        field: session, variable: "session_id", sigil: b'$', target: "{}:"
    }
}

record! {
    /// One session, as tmux described it when it was read.
    SessionInfo {
        /// The session itself.
        session: Session = "session_id",
        /// The session's name.
        name: Text = "session_name",
        /// The directory that the session was created in.
        path: Option<PathBuf> = "session_path",
        /// How many windows the session has. A window that is linked twice counts twice.
        window_count: u32 = "session_windows",
        /// The session's current window.
        active_window: Window = "window_id",
        /// The index of the current window.
        active_index: u32 = "window_index",
        /// How many clients are attached to the session.
        attached: u32 = "session_attached",
        /// The name of the session's group, if it shares its windows with other sessions.
        group: Option<Text> = "session_group",
        /// When the session was created.
        created: SystemTime = "session_created",
        /// When the session was last used.
        activity: SystemTime = "session_activity",
        /// When a client last attached, if one ever has.
        last_attached: Option<SystemTime> = "session_last_attached",
    }
}

impl Session {
    /// Lists the session's windows, in the order of their indexes.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.session.new_window("logs")?;
    /// let windows = work.session.windows()?;
    /// assert_eq!(windows.len(), 2);
    /// assert_eq!(windows[1].name, "logs");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-windows")]
    pub fn windows(&self) -> Result<Selection<Linked<WindowInfo>>> {
        let list = self.command("list-windows");
        self.call().list(list).map(Selection::new)
    }

    /// Lists the panes of all the session's windows.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.pane.split(tmuxkit::Direction::Right)?;
    /// work.session.new_window("logs")?;
    /// assert_eq!(work.session.panes()?.len(), 3);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-panes")]
    pub fn panes(&self) -> Result<Selection<Linked<PaneInfo>>> {
        let list = self.command("list-panes").arg("-s");
        self.call().list(list).map(Selection::new)
    }

    /// Returns the session's window with exactly this name.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let logs = work.session.new_window("logs")?;
    /// assert_eq!(work.session.window_named("logs")?, logs.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Ambiguous`](Error::Ambiguous) if two different windows have
    /// it.
    pub fn window_named(&self, name: impl AsRef<OsStr>) -> Result<Window> {
        let rows = self.call().list(self.command("list-windows"))?;
        window::named(rows, name.as_ref())
    }

    /// Returns the link to the window at this index of the session.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let logs = work.session.new_window("logs")?;
    /// assert_eq!(work.session.link_at(1)?.window, logs.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn link_at(&self, index: u32) -> Result<Winlink> {
        let links: Vec<Winlink> = self.call().list(self.command("list-windows"))?;
        let found = links.into_iter().find(|link| link.index == index);
        found.ok_or_else(|| Error::not_found(Kind::Winlink, format_args!("{self}:{index}")))
    }

    /// Returns the link to the session's current window, which holds the window and its index.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let logs = work.session.new_window("logs")?;
    /// logs.link.select()?;
    /// assert_eq!(work.session.active_link()?.window, logs.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "active_window")]
    pub fn active_link(&self) -> Result<Winlink> {
        self.read()
    }

    /// Returns the active pane of the session's current window.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let work = server.new_session("work")?;
    /// assert_eq!(work.session.active_pane()?, work.pane);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn active_pane(&self) -> Result<Pane> {
        self.read()
    }

    /// Renames the session.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.session.rename("play")?;
    /// assert_eq!(work.session.info()?.name, "play");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), [`AlreadyExists`](Error::AlreadyExists), and
    /// [`InvalidInput`](Error::InvalidInput) for a name that tmux would change; see
    /// [`safe_name`](crate::safe_name).
    #[doc(alias = "rename-session")]
    pub fn rename(&self, name: impl AsRef<OsStr>) -> Result<()> {
        let name = Named::Session.check(name.as_ref())?;
        name.check(self.call())
            .then(self.command("rename-session").operand(name.literal()))
            .run()
    }

    /// Ends the session, and those of its windows that no other session has.
    ///
    /// tmux only hangs up on the panes' programs, which sends them `SIGHUP`. A process that ignores
    /// the signal, or has left its terminal, outlives the call.
    ///
    /// On tmux 3.4, which can die of a zoomed window, this and [`kill_others`](Self::kill_others)
    /// read the windows first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let work = server.new_session("work")?;
    /// work.session.kill()?;
    /// assert!(server.sessions()?.is_empty());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Protected`](Error::Protected).
    #[doc(alias = "kill-session")]
    pub fn kill(&self) -> Result<()> {
        self.kill_sessions(false)
    }

    /// Ends every other session on the server. As with [`kill`](Self::kill), processes can outlive
    /// their panes.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// server.new_session("play")?;
    /// work.session.kill_others()?;
    /// assert_eq!(server.sessions()?.one()?.session, work.session);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`kill`](Self::kill).
    pub fn kill_others(&self) -> Result<()> {
        self.kill_sessions(true)
    }

    /// Ends this session, or else all the `others`.
    fn kill_sessions(&self, others: bool) -> Result<()> {
        let reach = match others {
            true => Reach::OtherSessions(self.id),
            false => Reach::Session(self.id),
        };
        self.operate(|this| {
            let call = this.call().guard(refuse_caller(&this.daemon, reach)?);
            let is_reached = |link: &Winlink| (link.session != *this) == others;
            call.remedy(quirks::unzoom_before_kill(&this.daemon, is_reached)?)
                .then(this.command("kill-session").flag("-a", others))
                .run()
        })
    }

    /// Clears the bell, activity and silence flags of the session's windows.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let build = work.session.new_window("build")?;
    /// build.pane.run(r"printf '\a'")?;
    /// assert_eq!(build.window.format("#{window_bell_flag}")?, "1");
    /// work.session.clear_alerts()?;
    /// assert_eq!(build.window.format("#{window_bell_flag}")?, "0");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn clear_alerts(&self) -> Result<()> {
        self.daemon.run(self.command("kill-session").arg("-C"))
    }

    /// Makes the next window current, and returns its link. After the last window comes the first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let logs = work.session.new_window("logs")?;
    /// assert_eq!(work.session.select_next()?, logs.link);
    /// assert_eq!(work.session.select_next()?, work.link);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error); [`Tmux`](Error::Tmux) if there is no other window.
    #[doc(alias = "next-window")]
    pub fn select_next(&self) -> Result<Winlink> {
        self.select_with("next-window")
    }

    /// Makes the previous window current, and returns its link. Before the first window comes the
    /// last.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.session.new_window("second")?;
    /// let third = work.session.new_window("third")?;
    /// assert_eq!(work.session.select_previous()?, third.link);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`select_next`](Self::select_next).
    #[doc(alias = "previous-window")]
    pub fn select_previous(&self) -> Result<Winlink> {
        self.select_with("previous-window")
    }

    /// Goes back to the window that was current before, and returns its link.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.session.new_window("logs")?.link.select()?;
    /// assert_eq!(work.session.select_last()?, work.link);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`select_next`](Self::select_next).
    #[doc(alias = "last-window")]
    pub fn select_last(&self) -> Result<Winlink> {
        self.select_with("last-window")
    }

    /// Runs a command that changes the current window, and returns the new one.
    fn select_with(&self, command: &str) -> Result<Winlink> {
        self.call().then(self.command(command)).read(&self.target())
    }

    /// Closes the gaps between the indexes of the session's windows. The other sessions of its
    /// group, if it has one, are renumbered too.
    ///
    /// It reads the session's group first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::{NewWindow, Position};
    ///
    /// let logs = work.session.new_window(NewWindow::new().at(Position::Index(7)))?;
    /// work.session.renumber()?;
    /// assert_eq!(work.session.link_at(1)?.window, logs.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn renumber(&self) -> Result<()> {
        self.operate(|this| {
            let mut call = this.call();
            for session in quirks::renumbered_with(this)? {
                call = call
                    .require(&session.target())
                    .then(session.command("move-window").arg("-r"));
            }
            call.run()
        })
    }
}
