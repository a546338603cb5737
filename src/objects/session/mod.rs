//! Sessions.

mod clients;
mod create;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::base::error::{Error, Kind, Result};
use crate::base::id::SessionId;
use crate::base::text::Text;
use crate::objects::handle::handle;
use crate::objects::name::Named;
use crate::objects::pane::{Pane, PaneInfo};
use crate::objects::protect::{Reach, refuse_caller};
use crate::objects::quirks;
use crate::objects::server::Server;
use crate::objects::window::{self, Linked, Window, WindowInfo, Winlink};
use crate::record::declare::record;
use crate::record::selection::Selection;
pub use create::NewSession;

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
        /// Its name.
        name: Text = "session_name",
        /// The directory that it was created in.
        path: Option<PathBuf> = "session_path",
        /// How many window links it has.
        window_count: u32 = "session_windows",
        /// Its current window.
        active_window: Window = "window_id",
        /// The index of its current window.
        active_index: u32 = "window_index",
        /// How many clients are attached to it.
        attached: u32 = "session_attached",
        /// The name of its group, if it shares its windows with other sessions.
        group: Option<Text> = "session_group",
        /// When it was created.
        created: SystemTime = "session_created",
        /// When it was last used.
        activity: SystemTime = "session_activity",
        /// When a client last attached, if one ever has.
        last_attached: Option<SystemTime> = "session_last_attached",
    }
}

impl Session {
    /// The server that it is on.
    #[must_use]
    pub fn server(&self) -> Server {
        Server::of(&self.daemon)
    }

    /// Its windows, in the order of their indexes.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-windows")]
    pub fn windows(&self) -> Result<Selection<Linked<WindowInfo>>> {
        self.daemon
            .call()
            .list(self.command("list-windows"))
            .map(Selection::new)
    }

    /// The panes of all its windows.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-panes")]
    pub fn panes(&self) -> Result<Selection<Linked<PaneInfo>>> {
        self.daemon
            .call()
            .list(self.command("list-panes").arg("-s"))
            .map(Selection::new)
    }

    /// Its window with exactly this name.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Ambiguous`](Error::Ambiguous) if two different windows have it.
    pub fn window_named(&self, name: impl AsRef<OsStr>) -> Result<Window> {
        let rows = self.daemon.call().list(self.command("list-windows"))?;
        window::named(rows, name.as_ref())
    }

    /// The link at this index.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn link_at(&self, index: u32) -> Result<Winlink> {
        let links: Vec<Winlink> = self.daemon.call().list(self.command("list-windows"))?;
        let found = links.into_iter().find(|link| link.index == index);
        found.ok_or_else(|| Error::not_found(Kind::Winlink, format_args!("{self}:{index}")))
    }

    /// Its current window, with the index that it is current at.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "active_window")]
    pub fn active_link(&self) -> Result<Winlink> {
        self.read()
    }

    /// The active pane of its current window.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn active_pane(&self) -> Result<Pane> {
        self.read()
    }

    /// Renames it.
    ///
    /// # Errors
    /// The [usual errors](Error), [`AlreadyExists`](Error::AlreadyExists), and
    /// [`InvalidInput`](Error::InvalidInput) for a name that tmux would change; see
    /// [`safe_name`](crate::safe_name).
    #[doc(alias = "rename-session")]
    pub fn rename(&self, name: impl AsRef<OsStr>) -> Result<()> {
        let name = Named::Session.check(name.as_ref())?;
        self.daemon
            .call()
            .guard(name.refuse_unknown_characters())
            .then(self.command("rename-session").operand(name.literal()))
            .run()
    }

    /// Ends it, and those of its windows that no other session has.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Protected`](Error::Protected).
    #[doc(alias = "kill-session")]
    pub fn kill(&self) -> Result<()> {
        let protection = refuse_caller(&self.daemon, Reach::Session(self.id))?;
        let unzoom = quirks::unzoom_before_kill(&self.daemon, |link| link.session == *self)?;
        self.daemon
            .call()
            .guard(protection)
            .then_all(unzoom)
            .then(self.command("kill-session"))
            .run()
    }

    /// Ends every other session.
    ///
    /// # Errors
    /// As [`kill`](Self::kill).
    pub fn kill_others(&self) -> Result<()> {
        let protection = refuse_caller(&self.daemon, Reach::OtherSessions(self.id))?;
        let unzoom = quirks::unzoom_before_kill(&self.daemon, |link| link.session != *self)?;
        self.daemon
            .call()
            .guard(protection)
            .then_all(unzoom)
            .then(self.command("kill-session").arg("-a"))
            .run()
    }

    /// Clears the bell, activity and silence flags of its windows.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn clear_alerts(&self) -> Result<()> {
        self.daemon.run(self.command("kill-session").arg("-C"))
    }

    /// Makes the next window current, wrapping round, and returns it.
    ///
    /// # Errors
    /// The [usual errors](Error); [`Tmux`](Error::Tmux) if there is no other window.
    #[doc(alias = "next-window")]
    pub fn select_next(&self) -> Result<Winlink> {
        self.select_with("next-window")
    }

    /// Makes the previous window current, wrapping round, and returns it.
    ///
    /// # Errors
    /// As [`select_next`](Self::select_next).
    #[doc(alias = "previous-window")]
    pub fn select_previous(&self) -> Result<Winlink> {
        self.select_with("previous-window")
    }

    /// Goes back to the window that was current before, and returns it.
    ///
    /// # Errors
    /// As [`select_next`](Self::select_next).
    #[doc(alias = "last-window")]
    pub fn select_last(&self) -> Result<Winlink> {
        self.select_with("last-window")
    }

    /// Runs a command that changes the current window, and returns the new one.
    fn select_with(&self, command: &str) -> Result<Winlink> {
        self.daemon
            .call()
            .then(self.command(command))
            .read(&self.target())
    }

    /// Closes the gaps between its windows' indexes.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn renumber(&self) -> Result<()> {
        let mut call = self.daemon.call();
        for session in quirks::renumbered_with(self)? {
            call = call
                .require(&session.target())
                .then(session.command("move-window").arg("-r"));
        }
        call.run()
    }
}
