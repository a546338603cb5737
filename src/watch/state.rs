//! What events are derived from: two readings of a session, compared.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;
use std::time::SystemTime;

use super::event::Event;
use crate::base::error::Result;
use crate::base::id::SessionId;
use crate::base::text::Text;
use crate::command::{Call, Command, Daemon, PREFIX, Rows};
use crate::objects::client::ClientInfo;
use crate::objects::pane::Pane;
use crate::objects::session::Session;
use crate::objects::window::{Linked, Window, Winlink, in_window};
use crate::record::declare::row;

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

row! {
    #[derive(PartialEq)]
    BufferState {
        name: Text = "buffer_name",
        size: u32 = "buffer_size",
        created: SystemTime = "buffer_created",
        sample: Text = "buffer_sample",
    }
}

in_window!(WindowState);

/// One reading of a session.
pub(super) struct State {
    windows: Vec<Linked<WindowState>>,
    panes: Vec<PaneState>,
    server: Arc<ServerState>,
}

/// The part of a reading that is the same for every session.
struct ServerState {
    sessions: Vec<SessionState>,
    clients: Vec<ClientInfo>,
    buffers: Vec<BufferState>,
}

impl ServerState {
    fn from_rows(rows: &Rows) -> Result<Self> {
        let mut state = Self {
            sessions: rows.all()?,
            clients: rows.all()?,
            buffers: rows.all()?,
        };
        state.clients.retain(|client| !client.is_watcher());
        state
            .buffers
            .retain(|buffer| !buffer.name.as_bytes().starts_with(PREFIX.as_bytes()));
        Ok(state)
    }
}

fn by_session<T>(rows: Vec<T>, session: impl Fn(&T) -> &Session) -> HashMap<SessionId, Vec<T>> {
    let mut groups: HashMap<_, Vec<T>> = HashMap::new();
    for row in rows {
        groups.entry(session(&row).id()).or_default().push(row);
    }
    groups
}

/// What became of one object between two readings.
enum Fate<'a, T> {
    Gone(&'a T),
    New(&'a T),
    Kept { then: &'a T, now: &'a T },
}

/// The fate of each object, once: first those that have gone, then the rest in order.
fn fates<'a, T, K: Hash + Eq>(
    old: &'a [T],
    new: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<Fate<'a, T>> {
    let before: HashMap<K, &T> = old.iter().map(|row| (key(row), row)).collect();
    let after: HashSet<K> = new.iter().map(&key).collect();
    let mut seen = HashSet::new();
    let mut fates = Vec::new();
    for then in old {
        if !after.contains(&key(then)) && seen.insert(key(then)) {
            fates.push(Fate::Gone(then));
        }
    }
    for now in new {
        if seen.insert(key(now)) {
            fates.push(match before.get(&key(now)) {
                Some(then) => Fate::Kept { then, now },
                None => Fate::New(now),
            });
        }
    }
    fates
}

impl State {
    /// Reads each of `sessions`, which must differ, through `call`. The handles belong to `daemon`.
    pub fn read(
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
        let call = call
            .then(Command::new("list-sessions").printing::<SessionState>())
            .then(Command::new("list-clients").printing::<ClientInfo>())
            .then(Command::new("list-buffers").printing::<BufferState>());
        let rows = Rows {
            daemon: daemon.clone(),
            ..call.rows()?
        };
        let server = Arc::new(ServerState::from_rows(&rows)?);
        let mut windows = by_session(rows.all()?, |row: &Linked<WindowState>| &row.link.session);
        let mut panes = by_session(rows.all()?, |row: &PaneState| &row.session);
        let mut states = HashMap::new();
        for id in sessions.iter().map(|session| session.id()) {
            let state = Self {
                windows: windows.remove(&id).unwrap_or_default(),
                panes: panes.remove(&id).unwrap_or_default(),
                server: server.clone(),
            };
            states.insert(id, Arc::new(state));
        }
        Ok(states)
    }

    /// What happened between `self` and `new`.
    pub fn changes(&self, new: &Self) -> Vec<Event> {
        let mut events = Vec::new();
        self.compare_sessions(new, &mut events);
        self.compare_links(new, &mut events);
        self.compare_panes(new, &mut events);
        self.compare_windows(new, &mut events);
        if let Some(link) = new.current()
            && self.current() != Some(link)
        {
            events.push(Event::ActiveWindowChanged { link: link.clone() });
        }
        self.compare_clients(new, &mut events);
        self.compare_buffers(new, &mut events);
        events
    }

    fn compare_sessions(&self, new: &Self, events: &mut Vec<Event>) {
        for fate in fates(&self.server.sessions, &new.server.sessions, |row| {
            &row.session
        }) {
            match fate {
                Fate::New(now) => events.push(Event::SessionCreated {
                    session: now.session.clone(),
                    name: now.name.clone(),
                }),
                Fate::Gone(then) => events.push(Event::SessionClosed {
                    session: then.session.clone(),
                }),
                Fate::Kept { then, now } if then.name != now.name => {
                    events.push(Event::SessionRenamed {
                        session: now.session.clone(),
                        name: now.name.clone(),
                    })
                }
                Fate::Kept { .. } => {}
            }
        }
    }

    fn compare_links(&self, new: &Self, events: &mut Vec<Event>) {
        for fate in fates(&self.windows, &new.windows, |row| &row.link) {
            match fate {
                Fate::New(now) => events.push(Event::WindowLinked {
                    link: now.link.clone(),
                    name: now.name.clone(),
                }),
                Fate::Gone(then) => events.push(Event::WindowUnlinked {
                    link: then.link.clone(),
                }),
                Fate::Kept { .. } => {}
            }
        }
    }

    /// A pane that moves to another window counts as removed from one and added to the other.
    fn compare_panes(&self, new: &Self, events: &mut Vec<Event>) {
        let died = |row: &PaneState| Event::PaneDied {
            pane: row.pane.clone(),
        };
        for fate in fates(&self.panes, &new.panes, |row| (&row.pane, &row.window)) {
            match fate {
                Fate::New(now) => {
                    events.push(Event::PaneAdded {
                        pane: now.pane.clone(),
                        window: now.window.clone(),
                    });
                    if now.dead {
                        events.push(died(now));
                    }
                }
                Fate::Gone(then) => events.push(Event::PaneRemoved {
                    pane: then.pane.clone(),
                    window: then.window.clone(),
                }),
                Fate::Kept { then, now } => {
                    if then.mode != now.mode {
                        events.push(Event::PaneModeChanged {
                            pane: now.pane.clone(),
                            mode: now.mode.clone(),
                        });
                    }
                    if now.dead && !then.dead {
                        events.push(died(now));
                    }
                }
            }
        }
    }

    fn compare_windows(&self, new: &Self, events: &mut Vec<Event>) {
        for fate in fates(&self.windows, &new.windows, |row| &row.link.window) {
            let Fate::Kept { then, now } = fate else {
                continue;
            };
            let window = &now.link.window;
            if then.name != now.name {
                events.push(Event::WindowRenamed {
                    window: window.clone(),
                    name: now.name.clone(),
                });
            }
            if then.layout != now.layout {
                events.push(Event::LayoutChanged {
                    window: window.clone(),
                });
            }
            if then.pane != now.pane {
                events.push(Event::ActivePaneChanged {
                    window: window.clone(),
                    pane: now.pane.clone(),
                });
            }
        }
    }

    fn compare_clients(&self, new: &Self, events: &mut Vec<Event>) {
        for fate in fates(&self.server.clients, &new.server.clients, |row| &row.client) {
            match fate {
                Fate::Gone(then) => events.push(Event::ClientDetached {
                    client: then.client.clone(),
                }),
                Fate::Kept { then, now } if then.session == now.session => {}
                Fate::New(now) | Fate::Kept { now, .. } => events.push(Event::ClientAttached {
                    client: now.client.clone(),
                    session: now.session.clone(),
                }),
            }
        }
    }

    fn compare_buffers(&self, new: &Self, events: &mut Vec<Event>) {
        for fate in fates(&self.server.buffers, &new.server.buffers, |row| &row.name) {
            match fate {
                Fate::Gone(then) => events.push(Event::BufferDeleted {
                    name: then.name.clone(),
                }),
                Fate::Kept { then, now } if then == now => {}
                Fate::New(now) | Fate::Kept { now, .. } => events.push(Event::BufferChanged {
                    name: now.name.clone(),
                }),
            }
        }
    }

    /// The session's current window.
    fn current(&self) -> Option<&Winlink> {
        self.windows
            .iter()
            .find(|row| row.current)
            .map(|row| &row.link)
    }
}
