//! A reading of the whole server: what is there at one instant, and what hides our hooks.

use std::collections::{BTreeMap, BTreeSet};

use super::entry::{PaneView, View};
use super::hooks::{Check, Hook, Level};
use crate::base::error::Result;
use crate::base::id::{PaneId, SessionId, WindowId};
use crate::base::text::Text;
use crate::base::version::Version;
use crate::command::format::plain;
use crate::command::{Command, Row, Rows};
use crate::objects::client::{Client, ClientInfo};
use crate::objects::pane::Pane;
use crate::objects::session::Session;
use crate::objects::window::Window;
use crate::record::declare::row;

row! {
    SessionRow {
        session: Session = "session_id",
        name: Text = "session_name",
    }
}

row! {
    PaneRow {
        session: Session = "session_id",
        index: u32 = "window_index",
        is_current: bool = "window_active",
        window: Window = "window_id",
        window_name: Text = "window_name",
        layout: Text = "window_visible_layout",
        pane: Pane = "pane_id",
        is_active: bool = "pane_active",
        mode: Option<Text> = "pane_mode",
        dead: bool = "pane_dead",
    }
}

/// A window's place: a session, and an index in it.
pub(super) type Link = (SessionId, u32);

#[derive(Default)]
pub(super) struct Reading {
    pub sessions: BTreeMap<SessionId, Text>,
    /// Each session's current window, with its index.
    pub current: BTreeMap<SessionId, (u32, WindowId)>,
    pub windows: BTreeMap<WindowId, WindowReading>,
    pub clients: Vec<(Client, SessionId)>,
    /// Each hook of ours that is hidden, with where it is.
    pub hidden: BTreeSet<(Hook, Hider)>,
}

pub(super) struct WindowReading {
    pub name: Text,
    pub links: BTreeSet<Link>,
    pub active: PaneId,
    pub view: View,
}

/// Something that has a hook of its own. For a pane, that may be its window's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hider {
    Session(SessionId),
    Pane(PaneId),
}

/// The commands of a reading, and the way to read their rows.
pub(super) struct Listings {
    of_sessions: Check,
    of_panes: Check,
}

impl Listings {
    pub fn new(version: &Version) -> Self {
        Self {
            of_sessions: Check::at(Level::Session, version),
            of_panes: Check::at(Level::Pane, version),
        }
    }

    /// A daemon with no session refuses to list its panes and clients.
    pub fn commands(&self, has_sessions: bool) -> Vec<Command> {
        let sessions = Command::new("list-sessions");
        let mut commands = vec![checking::<SessionRow>(sessions, &self.of_sessions)];
        if has_sessions {
            let panes = Command::new("list-panes").arg("-a");
            commands.push(checking::<PaneRow>(panes, &self.of_panes));
            commands.push(Command::new("list-clients").printing::<ClientInfo>());
        }
        commands
    }

    pub fn read(&self, rows: &Rows) -> Result<Reading> {
        let mut reading = Reading::default();
        for (row, hidden) in checked::<SessionRow>(rows, &self.of_sessions)? {
            reading.note_hidden(hidden, Hider::Session(row.session.id()));
            reading.sessions.insert(row.session.id(), row.name);
        }
        // A window's panes are listed again for each of its links.
        let mut panes = BTreeSet::new();
        for (row, hidden) in checked::<PaneRow>(rows, &self.of_panes)? {
            reading.note_hidden(hidden, Hider::Pane(row.pane.id()));
            let is_new = panes.insert(row.pane.id());
            reading.add(row, is_new);
        }
        let clients = rows.all::<ClientInfo>()?.into_iter();
        let people = clients.filter(|client| !client.is_watcher());
        reading.clients = people.map(|it| (it.client, it.session.id())).collect();
        Ok(reading)
    }
}

/// Has `command` print each object as a `T`, and then the column of `check`.
fn checking<T: Row>(command: Command, check: &Check) -> Command {
    let mut template = String::from(T::TAG);
    T::columns(&mut template);
    let template = plain(template).followed_by(check.column());
    command.arg("-F").arg(template)
}

fn checked<T: Row>(rows: &Rows, check: &Check) -> Result<Vec<(T, BTreeSet<Hook>)>> {
    rows.each(T::TAG, |fields| Ok((T::read(fields)?, check.read(fields)?)))
}

impl Reading {
    /// The links that `window` has in `session`.
    pub fn links(&self, window: WindowId, session: SessionId) -> impl Iterator<Item = Link> {
        let all = self.windows.get(&window).into_iter();
        let all = all.flat_map(|window| window.links.iter().copied());
        all.filter(move |link| link.0 == session)
    }

    fn note_hidden(&mut self, hooks: BTreeSet<Hook>, hider: Hider) {
        let hidden = hooks.into_iter().map(|hook| (hook, hider));
        self.hidden.extend(hidden);
    }

    fn add(&mut self, row: PaneRow, is_new_pane: bool) {
        let (session, id, pane) = (row.session.id(), row.window.id(), row.pane.id());
        if row.is_current {
            self.current.insert(session, (row.index, id));
        }
        let window = self.windows.entry(id).or_insert(WindowReading {
            name: row.window_name,
            links: BTreeSet::new(),
            active: pane,
            view: View {
                layout: row.layout,
                panes: Vec::new(),
            },
        });
        window.links.insert((session, row.index));
        if row.is_active {
            window.active = pane;
        }
        if is_new_pane {
            let (dead, mode) = (row.dead, row.mode);
            window.view.panes.push(PaneView { pane, dead, mode });
        }
    }
}
