//! A whole server, read in one instant.

use std::collections::HashMap;
use std::hash::Hash;

use super::listing::{self, keep_each_once};
use crate::base::error::{Error, Result};
use crate::base::id::{PaneId, SessionId, WindowId};
use crate::command::{Command, Operate, Rows};
use crate::objects::client::ClientInfo;
use crate::objects::pane::PaneInfo;
use crate::objects::server::Server;
use crate::objects::session::SessionInfo;
use crate::objects::window::{Linked, WindowInfo, Winlink};
use crate::record::selection::Selection;
use crate::record::table::Table;

/// How often to read before giving up on a server whose hooks keep tearing the reading.
const READINGS: usize = 5;

/// Every session, window, pane and client of a server, each once, and the links between them.
///
/// [`Server::snapshot`] reads one. None of its methods talks to tmux, and each step to a parent or
/// child is a hash lookup. Every id in a snapshot refers to something that is in it too.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    sessions: Selection<SessionInfo>,
    windows: Selection<WindowInfo>,
    panes: Selection<PaneInfo>,
    links: Selection<Winlink>,
    clients: Selection<ClientInfo>,
    session_places: HashMap<SessionId, usize>,
    window_places: HashMap<WindowId, usize>,
    pane_places: HashMap<PaneId, usize>,
    links_by_session: HashMap<SessionId, Vec<usize>>,
    links_by_window: HashMap<WindowId, Vec<usize>>,
    panes_by_window: HashMap<WindowId, Vec<usize>>,
    clients_by_session: HashMap<SessionId, Vec<usize>>,
}

/// Where each of `rows` is, by its id.
fn places<T: Table>(rows: &[T]) -> HashMap<T::Id, usize> {
    rows.iter().map(T::row_id).zip(0..).collect()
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
        let read = self.operate(|server| server.snapshot_beside(None))?;
        Ok(read.map(|(snapshot, _)| snapshot).unwrap_or_default())
    }

    /// A snapshot, and all that its invocation printed, with `extra` in it. `None` if the daemon
    /// has no session.
    pub(super) fn snapshot_beside(
        &self,
        extra: Option<Command>,
    ) -> Result<Option<(Snapshot, Rows)>> {
        for _ in 0..READINGS {
            let call = self.call().then_all(listing::whole_server());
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

impl Snapshot {
    fn new(rows: &Rows) -> Result<Self> {
        let linked = rows.all::<Linked<WindowInfo>>()?.into_iter();
        let (links, mut windows): (Vec<_>, Vec<_>) = linked.map(|it| (it.link, it.record)).unzip();
        let (sessions, mut panes) = (rows.all::<SessionInfo>()?, rows.all::<PaneInfo>()?);
        let clients = rows.all::<ClientInfo>()?;
        keep_each_once(&mut windows, |window| window);
        keep_each_once(&mut panes, |pane| pane);
        Ok(Self {
            session_places: places(&sessions),
            window_places: places(&windows),
            pane_places: places(&panes),
            links_by_session: positions(&links, |link| link.session.id()),
            links_by_window: positions(&links, |link| link.window.id()),
            panes_by_window: positions(&panes, |pane| pane.window.id()),
            clients_by_session: positions(&clients, |client| client.session.id()),
            sessions: Selection::new(sessions),
            windows: Selection::new(windows),
            panes: Selection::new(panes),
            links: Selection::new(links),
            clients: Selection::new(clients),
        })
    }

    /// Whether the four listings agree with each other.
    fn is_whole(&self) -> bool {
        let has_its_windows = |session: &SessionInfo| {
            let is_current = |link: &Winlink| {
                link.index == session.active_index && link.window == session.active_window
            };
            let mut links = self.links_in(session.session.id());
            links.len() == session.window_count as usize && links.any(is_current)
        };
        let has_its_panes = |window: &WindowInfo| {
            self.panes_in(window.window.id()).len() == window.pane_count as usize
        };
        let shows_what_is_listed = |client: &ClientInfo| {
            let pane = self.pane(client.pane.id());
            self.session(client.session.id()).is_some()
                && pane.is_some_and(|pane| pane.window == client.window)
        };
        self.sessions.iter().all(has_its_windows)
            && self.windows.iter().all(has_its_panes)
            && self.clients.iter().all(shows_what_is_listed)
            && self.links_by_session.len() == self.sessions.len()
            && self.panes_by_window.len() == self.windows.len()
    }

    /// Returns every session.
    #[must_use]
    pub fn sessions(&self) -> &Selection<SessionInfo> {
        &self.sessions
    }

    /// Returns every window once, however many sessions it is in.
    #[must_use]
    pub fn windows(&self) -> &Selection<WindowInfo> {
        &self.windows
    }

    /// Returns every pane once, however many sessions its window is in.
    #[must_use]
    pub fn panes(&self) -> &Selection<PaneInfo> {
        &self.panes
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
        self.sessions.get(*self.session_places.get(&id)?)
    }

    /// Returns the window with this id.
    #[must_use]
    pub fn window(&self, id: WindowId) -> Option<&WindowInfo> {
        self.windows.get(*self.window_places.get(&id)?)
    }

    /// Returns the pane with this id.
    #[must_use]
    pub fn pane(&self, id: PaneId) -> Option<&PaneInfo> {
        self.panes.get(*self.pane_places.get(&id)?)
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
