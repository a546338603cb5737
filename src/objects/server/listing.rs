//! Listing a server's objects, and looking one up.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::Server;
use crate::base::error::{Error, Kind, Result};
use crate::base::id::{PaneId, SessionId, WindowId};
use crate::base::text::Text;
use crate::command::{Command, Failure, Obstacle, Operate};
use crate::objects::client::{Client, ClientInfo};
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
    /// Lists every session.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// server.new_session("play")?;
    /// server.new_session("work")?;
    /// let sessions = server.sessions()?;
    /// assert_eq!(sessions.len(), 2);
    /// assert!(sessions.iter().any(|session| session.name == "work"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-sessions")]
    pub fn sessions(&self) -> Result<Selection<SessionInfo>> {
        let list = Command::new("list-sessions");
        self.call().list(list).map(Selection::new)
    }

    /// Lists every window. A window that has several [links](crate::Winlink) is listed once for
    /// each.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let logs = work.session.new_window("logs")?;
    /// let windows = server.windows()?;
    /// let row = windows.by_id(logs.window.id())?;
    /// assert_eq!(row.name, "logs");
    /// assert_eq!(row.session_name, "work");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-windows")]
    pub fn windows(&self) -> Result<Selection<Linked<WindowInfo>>> {
        let list = Command::new("list-windows").arg("-a");
        self.call().list(list).map(Selection::new)
    }

    /// Lists every pane. A pane whose window has several [links](crate::Winlink) is listed once for
    /// each.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.pane.split(tmuxkit::Direction::Right)?;
    /// assert_eq!(server.panes()?.len(), 2);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-panes")]
    pub fn panes(&self) -> Result<Selection<Linked<PaneInfo>>> {
        let list = Command::new("list-panes").arg("-a");
        self.call().list(list).map(Selection::new)
    }

    /// Lists every attached client.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// // Somebody has attached a terminal to the session "work".
    /// let clients = server.clients()?;
    /// assert_eq!(clients.one()?.session, work.session);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-clients")]
    pub fn clients(&self) -> Result<Selection<ClientInfo>> {
        self.operate(|server| {
            let list = Command::new("list-clients");
            let rows = server
                .call()
                .then(list.clone().printing::<ClientInfo>())
                .try_rows();
            let clients = match rows {
                Ok(rows) => rows.all(),
                Err(Failure::Blocked(Obstacle::NoSession, _)) => Ok(Vec::new()),
                Err(Failure::Blocked(Obstacle::ReadOnly, _)) => server.call().list_bare(list),
                Err(failure) => Err(failure.into_error()),
            };
            clients.map(Selection::new)
        })
    }

    /// Returns the session with this id.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let id = work.session.id();
    /// assert_eq!(server.session(id)?, work.session);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`NotFound`](Error::NotFound).
    #[doc(alias = "has-session")]
    pub fn session(&self, id: SessionId) -> Result<Session> {
        self.call().read(&format!("{id}:"))
    }

    /// Returns the window with this id, however many sessions share it.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let id = work.window.id();
    /// assert_eq!(server.window(id)?, work.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`NotFound`](Error::NotFound).
    pub fn window(&self, id: WindowId) -> Result<Window> {
        self.call().read(&id.to_string())
    }

    /// Returns the pane with this id, however many sessions share its window.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// assert_eq!(server.pane("%0".parse()?)?, work.pane);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`NotFound`](Error::NotFound).
    pub fn pane(&self, id: PaneId) -> Result<Pane> {
        self.call().read(&id.to_string())
    }

    /// Returns the session with exactly this name. The name is never read as a prefix, a pattern or
    /// an id.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let work = server.new_session("work")?;
    /// assert_eq!(server.session_named("work")?, work.session);
    /// assert!(server.session_named("wor").is_err_and(|error| error.is_not_found()));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`NotFound`](Error::NotFound).
    pub fn session_named(&self, name: impl AsRef<OsStr>) -> Result<Session> {
        let name = name.as_ref();
        let sessions: Vec<SessionName> = self.call().list(Command::new("list-sessions"))?;
        let is_it = |row: &SessionName| row.name.as_bytes() == name.as_bytes();
        let found = sessions.into_iter().find(is_it).map(|row| row.session);
        found.ok_or_else(|| Error::not_found(Kind::Session, format_args!("{name:?}")))
    }

    /// Returns the attached client with exactly this [name](Client::name), as the formats
    /// `#{client_name}` and `#{hook_client}` give it.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// assert_eq!(server.client_named(client.name())?, *client);
    /// assert!(server.client_named("/dev/null").is_err_and(|error| error.is_not_found()));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`NotFound`](Error::NotFound).
    pub fn client_named(&self, name: impl AsRef<OsStr>) -> Result<Client> {
        let name = name.as_ref();
        let mut clients = self.clients()?.into_iter().map(|row| row.client);
        let found = clients.find(|client| client.name().as_bytes() == name.as_bytes());
        found.ok_or_else(|| Error::not_found(Kind::Client, format_args!("{name:?}")))
    }

    /// Returns the window with exactly this name, in any session.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let logs = work.session.new_window("logs")?;
    /// assert_eq!(server.window_named("logs")?, logs.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), [`NotFound`](Error::NotFound), and
    /// [`Ambiguous`](Error::Ambiguous) if two different windows have the name.
    pub fn window_named(&self, name: impl AsRef<OsStr>) -> Result<Window> {
        let command = Command::new("list-windows").arg("-a");
        let rows = self.call().list(command)?;
        window::named(rows, name.as_ref())
    }
}
