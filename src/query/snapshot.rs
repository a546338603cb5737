//! A whole server, read in one instant.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;

use crate::base::error::{Error, Result};
use crate::base::id::{PaneId, SessionId, WindowId};
use crate::command::{Command, Rows};
use crate::objects::client::ClientInfo;
use crate::objects::pane::PaneInfo;
use crate::objects::server::Server;
use crate::objects::session::SessionInfo;
use crate::objects::window::{Linked, WindowInfo, Winlink};
use crate::record::selection::Selection;
use crate::record::table::Described;

/// How often to read before giving up on a server whose hooks keep tearing the reading.
const READINGS: usize = 5;

/// Every session, window, pane and client of a server, each once, and the links between them.
///
/// [`Server::snapshot`] reads one. None of its methods talks to tmux, and each step to a parent or
/// child is a hash lookup. Every id in a snapshot refers to something that is in it too.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    sessions: Table<SessionInfo, SessionId>,
    windows: Table<WindowInfo, WindowId>,
    panes: Table<PaneInfo, PaneId>,
    links: Selection<Winlink>,
    clients: Selection<ClientInfo>,
    links_by_session: HashMap<SessionId, Vec<usize>>,
    links_by_window: HashMap<WindowId, Vec<usize>>,
    panes_by_window: HashMap<WindowId, Vec<usize>>,
    clients_by_session: HashMap<SessionId, Vec<usize>>,
}

/// Rows without repeats, and where each id's is.
#[derive(Debug, Clone)]
struct Table<T, Id> {
    rows: Selection<T>,
    at: HashMap<Id, usize>,
}

impl<T, Id> Default for Table<T, Id> {
    fn default() -> Self {
        Self {
            rows: Selection::default(),
            at: HashMap::new(),
        }
    }
}

impl<T: Described<Id = Id>, Id: Hash + Eq> Table<T, Id> {
    fn new(rows: impl IntoIterator<Item = T>) -> Self {
        let mut at = HashMap::new();
        let mut distinct = Vec::new();
        for row in rows {
            if let Entry::Vacant(entry) = at.entry(row.row_id()) {
                entry.insert(distinct.len());
                distinct.push(row);
            }
        }
        Self {
            rows: Selection::new(distinct),
            at,
        }
    }

    fn get(&self, id: Id) -> Option<&T> {
        self.rows.get(*self.at.get(&id)?)
    }
}

/// For each key, where its rows are.
fn positions<T, Id: Hash + Eq>(rows: &[T], key: impl Fn(&T) -> Id) -> HashMap<Id, Vec<usize>> {
    let mut positions: HashMap<_, Vec<_>> = HashMap::new();
    for (at, row) in rows.iter().enumerate() {
        positions.entry(key(row)).or_default().push(at);
    }
    positions
}

/// The rows at `positions`.
fn pick<'a, T>(
    rows: &'a [T],
    positions: Option<&'a Vec<usize>>,
) -> impl ExactSizeIterator<Item = &'a T> {
    let positions = positions.map(Vec::as_slice).unwrap_or_default();
    positions.iter().map(|&at| &rows[at])
}

impl Server {
    /// Reads the whole server in one invocation, and so in one instant.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.session.new_window("logs")?;
    /// let snapshot = server.snapshot()?;
    /// assert_eq!(snapshot.sessions().len(), 1);
    /// assert_eq!(snapshot.windows().len(), 2);
    /// assert!(snapshot.pane(work.pane.id()).is_some());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error). An `after-list-*` hook that blocks lets the server change partway
    /// through. This call detects that and reads again, and gives [`Protocol`](Error::Protocol)
    /// after five such readings.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let read = self.snapshot_beside(None)?;
        Ok(read.map(|(snapshot, _)| snapshot).unwrap_or_default())
    }

    /// A snapshot, and all that its invocation printed, with `extra` in it. `None` if the daemon
    /// has no session.
    pub(super) fn snapshot_beside(
        &self,
        extra: Option<Command>,
    ) -> Result<Option<(Snapshot, Rows)>> {
        for _ in 0..READINGS {
            let call = self.tmux.call().then_all(commands());
            let Some(rows) = call.then_all(extra.clone()).listing()? else {
                return Ok(None);
            };
            let snapshot = Snapshot::new(&rows)?;
            if snapshot.is_whole() {
                return Ok(Some((snapshot, rows)));
            }
        }
        Err(Error::protocol(
            "the server changed during each of five readings; does an `after-list-*` hook block?",
        ))
    }
}

/// The listings that a snapshot is made from.
pub(super) fn commands() -> [Command; 4] {
    [
        Command::new("list-sessions").printing::<SessionInfo>(),
        Command::new("list-windows")
            .arg("-a")
            .printing::<Linked<WindowInfo>>(),
        Command::new("list-panes").arg("-a").printing::<PaneInfo>(),
        Command::new("list-clients").printing::<ClientInfo>(),
    ]
}

impl Snapshot {
    fn new(rows: &Rows) -> Result<Self> {
        let (links, windows): (Vec<_>, Vec<_>) = rows
            .all::<Linked<WindowInfo>>()?
            .into_iter()
            .map(|row| (row.link, row.record))
            .unzip();
        let panes = Table::new(rows.all::<PaneInfo>()?);
        let clients = rows.all::<ClientInfo>()?;
        Ok(Self {
            links_by_session: positions(&links, |link| link.session.id()),
            links_by_window: positions(&links, |link| link.window.id()),
            panes_by_window: positions(&panes.rows, |pane| pane.window.id()),
            clients_by_session: positions(&clients, |client| client.session.id()),
            sessions: Table::new(rows.all::<SessionInfo>()?),
            windows: Table::new(windows),
            panes,
            links: Selection::new(links),
            clients: Selection::new(clients),
        })
    }

    /// Whether the four listings agree with each other.
    fn is_whole(&self) -> bool {
        self.sessions()
            .iter()
            .all(|session| self.session_is_whole(session))
            && self.links_by_session.len() == self.sessions().len()
            && self
                .windows()
                .iter()
                .all(|window| self.window_is_whole(window))
            && self.panes_by_window.len() == self.windows().len()
            && self
                .clients
                .iter()
                .all(|client| self.client_is_whole(client))
    }

    /// Whether all of the session's windows were listed, with its current one among them.
    fn session_is_whole(&self, session: &SessionInfo) -> bool {
        let is_current = |link: &Winlink| {
            link.index == session.active_index && link.window == session.active_window
        };
        let mut links = self.links_in(session.session.id());
        links.len() == session.window_count as usize && links.any(is_current)
    }

    /// Whether all of the window's panes were listed.
    fn window_is_whole(&self, window: &WindowInfo) -> bool {
        self.panes_in(window.window.id()).len() == window.pane_count as usize
    }

    /// Whether what the client shows was listed.
    fn client_is_whole(&self, client: &ClientInfo) -> bool {
        let pane = self.pane(client.pane.id());
        self.session(client.session.id()).is_some()
            && pane.is_some_and(|pane| pane.window == client.window)
    }

    /// Returns every session.
    #[must_use]
    pub fn sessions(&self) -> &Selection<SessionInfo> {
        &self.sessions.rows
    }

    /// Returns every window once, however many sessions it is in.
    #[must_use]
    pub fn windows(&self) -> &Selection<WindowInfo> {
        &self.windows.rows
    }

    /// Returns every pane once, however many sessions its window is in.
    #[must_use]
    pub fn panes(&self) -> &Selection<PaneInfo> {
        &self.panes.rows
    }

    /// Returns every place that a window has in a session.
    #[must_use]
    pub fn links(&self) -> &Selection<Winlink> {
        &self.links
    }

    /// Returns every attached client.
    #[must_use]
    pub fn clients(&self) -> &Selection<ClientInfo> {
        &self.clients
    }

    /// Returns the session with this id.
    #[must_use]
    pub fn session(&self, id: SessionId) -> Option<&SessionInfo> {
        self.sessions.get(id)
    }

    /// Returns the window with this id.
    #[must_use]
    pub fn window(&self, id: WindowId) -> Option<&WindowInfo> {
        self.windows.get(id)
    }

    /// Returns the pane with this id.
    #[must_use]
    pub fn pane(&self, id: PaneId) -> Option<&PaneInfo> {
        self.panes.get(id)
    }

    /// Returns a session's windows, each with its place in the session, in the order of their
    /// indexes.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let logs = work.session.new_window("logs")?;
    /// let snapshot = server.snapshot()?;
    /// let windows = snapshot.windows_in(work.session.id());
    /// let ids: Vec<_> = windows.map(|(_, info)| info.window.id()).collect();
    /// assert_eq!(ids, [work.window.id(), logs.window.id()]);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    pub fn windows_in(&self, session: SessionId) -> impl Iterator<Item = (&Winlink, &WindowInfo)> {
        self.links_in(session)
            .filter_map(|link| Some((link, self.window(link.window.id())?)))
    }

    /// Returns the sessions that a window is in, once for each place that it has in them.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let ops = server.new_session("ops")?;
    /// work.window.link_into(&ops.session, tmuxkit::Position::Free)?;
    /// assert_eq!(server.snapshot()?.sessions_of(work.window.id()).count(), 2);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    pub fn sessions_of(&self, window: WindowId) -> impl Iterator<Item = (&Winlink, &SessionInfo)> {
        pick(&self.links, self.links_by_window.get(&window))
            .filter_map(|link| Some((link, self.session(link.session.id())?)))
    }

    /// Returns a window's panes, in the order of their indexes.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let below = work.pane.split(tmuxkit::Direction::Down)?;
    /// let snapshot = server.snapshot()?;
    /// let panes = snapshot.panes_in(work.window.id());
    /// let ids: Vec<_> = panes.map(|info| info.pane.id()).collect();
    /// assert_eq!(ids, [work.pane.id(), below.id()]);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    pub fn panes_in(&self, window: WindowId) -> impl ExactSizeIterator<Item = &PaneInfo> {
        pick(self.panes(), self.panes_by_window.get(&window))
    }

    /// Returns the clients that are attached to a session.
    pub fn clients_of(&self, session: SessionId) -> impl ExactSizeIterator<Item = &ClientInfo> {
        pick(&self.clients, self.clients_by_session.get(&session))
    }

    fn links_in(&self, session: SessionId) -> impl ExactSizeIterator<Item = &Winlink> {
        pick(&self.links, self.links_by_session.get(&session))
    }
}
