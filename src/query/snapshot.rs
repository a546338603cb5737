//! A whole server, read in one instant.

use std::collections::HashMap;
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
/// Nothing on it talks to tmux, and each step up or down is a hash lookup. Every id in it refers to
/// something that is in it too.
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
        let rows = rows.into_iter().filter(|row| {
            let next = at.len();
            *at.entry(row.row_id()).or_insert(next) == next
        });
        Self {
            rows: rows.collect(),
            at,
        }
    }

    fn get(&self, id: Id) -> Option<&T> {
        self.rows.get(*self.at.get(&id)?)
    }
}

fn positions<T, Id: Hash + Eq>(rows: &[T], key: impl Fn(&T) -> Id) -> HashMap<Id, Vec<usize>> {
    let mut positions: HashMap<_, Vec<_>> = HashMap::new();
    rows.iter()
        .enumerate()
        .for_each(|(at, row)| positions.entry(key(row)).or_default().push(at));
    positions
}

fn pick<'a, T>(
    rows: &'a [T],
    positions: Option<&'a Vec<usize>>,
) -> impl ExactSizeIterator<Item = &'a T> {
    positions
        .map_or(&[][..], Vec::as_slice)
        .iter()
        .map(|&at| &rows[at])
}

impl Server {
    /// Reads the whole server in one invocation, and so in one instant.
    ///
    /// # Errors
    /// The [usual errors](Error). A blocking `after-list-*` hook lets the server change partway; that
    /// is detected and the server read again, and five such readings give [`Protocol`](Error::Protocol).
    pub fn snapshot(&self) -> Result<Snapshot> {
        for _ in 0..READINGS {
            let Some(rows) = commands()
                .into_iter()
                .fold(self.tmux.call(), |call, command| call.then(command))
                .listing()?
            else {
                return Ok(Snapshot::default());
            };
            let snapshot = Snapshot::new(&rows)?;
            if snapshot.is_whole() {
                return Ok(snapshot);
            }
        }
        Err(Error::protocol(
            "the server changed during each of five readings; does an `after-list-*` hook block?",
        ))
    }
}

pub(crate) fn commands() -> [Command; 4] {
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
        let (panes, clients) = (
            Table::new(rows.all::<PaneInfo>()?),
            rows.all::<ClientInfo>()?,
        );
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
        let session_whole = |session: &SessionInfo| {
            let mut links = self.links_in(session.session.id());
            links.len() == session.window_count as usize
                && links.any(|link| {
                    link.index == session.active_index && link.window == session.active_window
                })
        };
        self.sessions().iter().all(session_whole)
            && self.links_by_session.len() == self.sessions().len()
            && self
                .windows()
                .iter()
                .all(|window| self.panes_in(window.window.id()).len() == window.pane_count as usize)
            && self.panes_by_window.len() == self.windows().len()
            && self.clients.iter().all(|client| {
                self.session(client.session.id()).is_some()
                    && self
                        .pane(client.pane.id())
                        .is_some_and(|pane| pane.window == client.window)
            })
    }

    /// Every session.
    #[must_use]
    pub fn sessions(&self) -> &Selection<SessionInfo> {
        &self.sessions.rows
    }

    /// Every window, once however it is linked.
    #[must_use]
    pub fn windows(&self) -> &Selection<WindowInfo> {
        &self.windows.rows
    }

    /// Every pane, once however its window is linked.
    #[must_use]
    pub fn panes(&self) -> &Selection<PaneInfo> {
        &self.panes.rows
    }

    /// Every place that a window has in a session.
    #[must_use]
    pub fn links(&self) -> &Selection<Winlink> {
        &self.links
    }

    /// Every attached client.
    #[must_use]
    pub fn clients(&self) -> &Selection<ClientInfo> {
        &self.clients
    }

    /// The session with this id.
    #[must_use]
    pub fn session(&self, id: SessionId) -> Option<&SessionInfo> {
        self.sessions.get(id)
    }

    /// The window with this id.
    #[must_use]
    pub fn window(&self, id: WindowId) -> Option<&WindowInfo> {
        self.windows.get(id)
    }

    /// The pane with this id.
    #[must_use]
    pub fn pane(&self, id: PaneId) -> Option<&PaneInfo> {
        self.panes.get(id)
    }

    /// A session's windows, each with its link, in the order of their indexes.
    pub fn windows_in(&self, session: SessionId) -> impl Iterator<Item = (&Winlink, &WindowInfo)> {
        self.links_in(session)
            .filter_map(|link| Some((link, self.window(link.window.id())?)))
    }

    /// The sessions that a window is in, once for each of its links.
    pub fn sessions_of(&self, window: WindowId) -> impl Iterator<Item = (&Winlink, &SessionInfo)> {
        pick(&self.links, self.links_by_window.get(&window))
            .filter_map(|link| Some((link, self.session(link.session.id())?)))
    }

    /// A window's panes, in the order of their indexes.
    pub fn panes_in(&self, window: WindowId) -> impl ExactSizeIterator<Item = &PaneInfo> {
        pick(self.panes(), self.panes_by_window.get(&window))
    }

    /// The clients attached to a session.
    pub fn clients_of(&self, session: SessionId) -> impl ExactSizeIterator<Item = &ClientInfo> {
        pick(&self.clients, self.clients_by_session.get(&session))
    }

    fn links_in(&self, session: SessionId) -> impl ExactSizeIterator<Item = &Winlink> {
        pick(&self.links, self.links_by_session.get(&session))
    }
}
