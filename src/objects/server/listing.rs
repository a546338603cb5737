//! Listing a server's objects, and looking one up.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::Server;
use crate::base::error::{Error, Kind, Result};
use crate::base::id::{PaneId, SessionId, WindowId};
use crate::base::text::Text;
use crate::command::Command;
use crate::objects::client::ClientInfo;
use crate::objects::pane::{Pane, PaneInfo};
use crate::objects::session::{Session, SessionInfo};
use crate::objects::window::{self, Linked, Window, WindowInfo};
use crate::record::declare::row;
use crate::record::selection::Selection;

row! {
    SessionName {
        session: Session = "session_id",
        name: Text = "session_name",
    }
}

impl Server {
    /// Every session.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-sessions")]
    pub fn sessions(&self) -> Result<Selection<SessionInfo>> {
        self.tmux
            .call()
            .list(Command::new("list-sessions"))
            .map(Selection::new)
    }

    /// Every window, once for each of its links.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-windows")]
    pub fn windows(&self) -> Result<Selection<Linked<WindowInfo>>> {
        self.tmux
            .call()
            .list(Command::new("list-windows").arg("-a"))
            .map(Selection::new)
    }

    /// Every pane, once for each link of its window.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-panes")]
    pub fn panes(&self) -> Result<Selection<Linked<PaneInfo>>> {
        self.tmux
            .call()
            .list(Command::new("list-panes").arg("-a"))
            .map(Selection::new)
    }

    /// Every attached client.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-clients")]
    pub fn clients(&self) -> Result<Selection<ClientInfo>> {
        self.tmux
            .call()
            .list(Command::new("list-clients"))
            .map(Selection::new)
    }

    /// The session with this id.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`NotFound`](Error::NotFound).
    #[doc(alias = "has-session")]
    pub fn session(&self, id: SessionId) -> Result<Session> {
        self.tmux.call().read(&format!("{id}:"))
    }

    /// The window with this id, however many sessions share it.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`NotFound`](Error::NotFound).
    pub fn window(&self, id: WindowId) -> Result<Window> {
        self.tmux.call().read(&id.to_string())
    }

    /// The pane with this id, however many sessions share its window.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`NotFound`](Error::NotFound).
    pub fn pane(&self, id: PaneId) -> Result<Pane> {
        self.tmux.call().read(&id.to_string())
    }

    /// The session with exactly this name, which is never read as a prefix, a pattern or an id.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`NotFound`](Error::NotFound).
    pub fn session_named(&self, name: impl AsRef<OsStr>) -> Result<Session> {
        let name = name.as_ref();
        let sessions: Vec<SessionName> = self.tmux.call().list(Command::new("list-sessions"))?;
        for row in sessions {
            if row.name.as_bytes() == name.as_bytes() {
                return Ok(row.session);
            }
        }
        Err(Error::not_found(Kind::Session, format_args!("{name:?}")))
    }

    /// The window with exactly this name, in any session.
    ///
    /// # Errors
    /// The [usual errors](Error), [`NotFound`](Error::NotFound), and [`Ambiguous`](Error::Ambiguous)
    /// if two different windows have the name.
    pub fn window_named(&self, name: impl AsRef<OsStr>) -> Result<Window> {
        let command = Command::new("list-windows").arg("-a");
        let rows = self.tmux.call().list(command)?;
        window::named(rows, name.as_ref())
    }
}
