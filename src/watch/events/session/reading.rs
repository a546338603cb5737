//! A reading of a session, and the events that are the differences between two.

use std::collections::HashMap;
use std::sync::Arc;

use crate::base::error::Result;
use crate::base::id::SessionId;
use crate::base::text::Text;
use crate::command::{Call, Command, Daemon};
use crate::objects::client::ClientInfo;
use crate::objects::pane::Pane;
use crate::objects::session::Session;
use crate::objects::window::{Linked, Window, Winlink, in_window};
use crate::record::declare::row;
use crate::watch::events::buffers::BufferList;
use crate::watch::events::compare::{Change, compare};
use crate::watch::events::event::Event;

row! {
    SessionState {
        session: Session = "session_id",
        name: Text = "session_name",
    }
}

row! {
    WindowState {
        window: Window = "window_id",
        name: Text = "window_name",
        layout: Text = "window_visible_layout",
        current: bool = "window_active",
        pane: Pane = "pane_id",
    }
}

row! {
    PaneState {
        session: Session = "session_id",
        pane: Pane = "pane_id",
        window: Window = "window_id",
        mode: Option<Text> = "pane_mode",
        dead: bool = "pane_dead",
    }
}

in_window!(WindowState);

/// One session, as it was at one instant.
#[derive(Default)]
pub(super) struct Reading {
    windows: Vec<Linked<WindowState>>,
    panes: Vec<PaneState>,
    server: Arc<ServerState>,
}

/// The part of a reading that is the same for every session.
#[derive(Default)]
struct ServerState {
    sessions: Vec<SessionState>,
    clients: Vec<ClientInfo>,
    buffers: BufferList,
}

impl Reading {
    /// Reads each of `sessions`, which must differ, through `call`. The handles belong to `daemon`.
    pub fn take(
        mut call: Call<'_>,
        daemon: &Daemon,
        sessions: &[&Session],
    ) -> Result<HashMap<SessionId, Arc<Self>>> {
        for session in sessions {
            let list_windows = session.command("list-windows");
            let list_panes = session.command("list-panes").arg("-s");
            call = call
                .then(list_windows.printing::<Linked<WindowState>>())
                .then(list_panes.printing::<PaneState>());
        }
        let mut rows = call
            .then(Command::new("list-sessions").printing::<SessionState>())
            .then(Command::new("list-clients").printing::<ClientInfo>())
            .then(BufferList::command())
            .rows()?;
        rows.daemon = daemon.clone();

        let mut server = ServerState {
            sessions: rows.all()?,
            clients: rows.all()?,
            buffers: BufferList::read(&rows)?,
        };
        server.clients.retain(|client| !client.is_watcher());
        let server = Arc::new(server);

        let mut readings: HashMap<SessionId, Self> = HashMap::new();
        for row in rows.all::<Linked<WindowState>>()? {
            let reading = readings.entry(row.link.session.id()).or_default();
            reading.windows.push(row);
        }
        for row in rows.all::<PaneState>()? {
            readings
                .entry(row.session.id())
                .or_default()
                .panes
                .push(row);
        }
        let complete = |(id, mut reading): (SessionId, Self)| {
            reading.server = server.clone();
            (id, Arc::new(reading))
        };
        Ok(readings.into_iter().map(complete).collect())
    }

    /// What happened between `self` and `new`.
    pub fn changes(&self, new: &Self) -> Vec<Event> {
        let (then, now) = (&self.server, &new.server);
        let sessions = compare(&then.sessions, &now.sessions, |row| &row.session);
        let links = compare(&self.windows, &new.windows, |row| &row.link);
        // A pane that moves to another window counts as removed from one and added to the other.
        let panes = compare(&self.panes, &new.panes, |row| (&row.pane, &row.window));
        let windows = compare(&self.windows, &new.windows, |row| &row.link.window);
        let current = new.current().filter(|link| self.current() != Some(link));
        let clients = compare(&then.clients, &now.clients, |row| &row.client);

        let mut events = Vec::new();
        events.extend(sessions.into_iter().filter_map(session_event));
        events.extend(links.into_iter().filter_map(link_event));
        events.extend(panes.into_iter().flat_map(pane_events));
        events.extend(windows.into_iter().flat_map(window_events));
        events.extend(current.map(|link| Event::ActiveWindowChanged { link: link.clone() }));
        events.extend(clients.into_iter().filter_map(client_event));
        events.extend(then.buffers.changes(&now.buffers));
        events
    }

    /// The session's current window.
    fn current(&self) -> Option<&Winlink> {
        let current = self.windows.iter().find(|row| row.current)?;
        Some(&current.link)
    }
}

fn session_event(change: Change<'_, SessionState>) -> Option<Event> {
    let (session, name) = (change.row().session.clone(), change.row().name.clone());
    match change {
        Change::Gone(_) => Some(Event::SessionClosed { session }),
        Change::There(None, _) => Some(Event::SessionCreated { session, name }),
        Change::There(Some(then), _) if then.name == name => None,
        Change::There(..) => Some(Event::SessionRenamed { session, name }),
    }
}

fn link_event(change: Change<'_, Linked<WindowState>>) -> Option<Event> {
    let (link, name) = (change.row().link.clone(), change.row().name.clone());
    match change {
        Change::Gone(_) => Some(Event::WindowUnlinked { link }),
        Change::There(None, _) => Some(Event::WindowLinked { link, name }),
        Change::There(..) => None,
    }
}

fn pane_events(change: Change<'_, PaneState>) -> Vec<Event> {
    let (pane, window) = (change.row().pane.clone(), change.row().window.clone());
    let Change::There(then, now) = change else {
        return vec![Event::PaneRemoved { pane, window }];
    };
    let has_died = now.dead && !then.is_some_and(|then| then.dead);
    let died = has_died.then(|| Event::PaneDied { pane: pane.clone() });
    let mode = now.mode.clone();
    let first = match then {
        None => Some(Event::PaneAdded { pane, window }),
        Some(then) => (then.mode != mode).then_some(Event::PaneModeChanged { pane, mode }),
    };
    first.into_iter().chain(died).collect()
}

fn window_events(change: Change<'_, Linked<WindowState>>) -> Vec<Event> {
    let Change::There(Some(then), now) = change else {
        return Vec::new();
    };
    let mut events = Vec::new();
    if then.name != now.name {
        let (window, name) = (now.window.clone(), now.name.clone());
        events.push(Event::WindowRenamed { window, name });
    }
    if then.layout != now.layout {
        let window = now.window.clone();
        events.push(Event::LayoutChanged { window });
    }
    if then.pane != now.pane {
        let (window, pane) = (now.window.clone(), now.pane.clone());
        events.push(Event::ActivePaneChanged { window, pane });
    }
    events
}

fn client_event(change: Change<'_, ClientInfo>) -> Option<Event> {
    let (client, session) = (change.row().client.clone(), change.row().session.clone());
    match change {
        Change::Gone(_) => Some(Event::ClientDetached { client }),
        Change::There(Some(then), _) if then.session == session => None,
        Change::There(..) => Some(Event::ClientAttached { client, session }),
    }
}
