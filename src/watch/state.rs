//! What events are derived from: two readings of a session, compared.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::Event;
use crate::base::error::Result;
use crate::base::text::Text;
use crate::command::{Call, Command, PREFIX, Rows};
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
        created: std::time::SystemTime = "buffer_created",
        sample: Text = "buffer_sample",
    }
}

in_window!(WindowState);

pub(super) struct State {
    sessions: Vec<SessionState>,
    windows: Vec<Linked<WindowState>>,
    panes: Vec<PaneState>,
    clients: Vec<ClientInfo>,
    buffers: Vec<BufferState>,
}

/// Each object before and after: first those that have gone, then the rest in order.
fn pairs<'a, T, K: Hash + Eq>(
    old: &'a [T],
    new: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<(Option<&'a T>, Option<&'a T>)> {
    let (before, after): (HashMap<_, _>, HashSet<_>) = (
        old.iter().map(|row| (key(row), row)).collect(),
        new.iter().map(&key).collect(),
    );
    let mut seen = HashSet::new();
    let rows = old
        .iter()
        .filter(|row| !after.contains(&key(row)))
        .map(|row| (row, None))
        .chain(new.iter().map(|row| (row, Some(row))));
    rows.filter(|(row, _)| seen.insert(key(row)))
        .map(|(row, now)| (before.get(&key(row)).copied(), now))
        .collect()
}

impl State {
    /// Reads through `call`. The handles belong to `session`'s own server.
    pub fn read(call: Call<'_>, session: &Session) -> Result<Self> {
        let call = call
            .then(
                session
                    .command("list-windows")
                    .printing::<Linked<WindowState>>(),
            )
            .then(
                session
                    .command("list-panes")
                    .arg("-s")
                    .printing::<PaneState>(),
            )
            .then(Command::new("list-sessions").printing::<SessionState>())
            .then(Command::new("list-clients").printing::<ClientInfo>())
            .then(Command::new("list-buffers").printing::<BufferState>());
        let rows = Rows {
            daemon: session.daemon.clone(),
            ..call.rows()?
        };
        let mut state = Self {
            sessions: rows.all()?,
            windows: rows.all()?,
            panes: rows.all()?,
            clients: rows.all()?,
            buffers: rows.all()?,
        };
        state.clients.retain(|client| !client.is_watcher());
        state
            .buffers
            .retain(|buffer| !buffer.name.as_bytes().starts_with(PREFIX.as_bytes()));
        Ok(state)
    }

    /// What happened between `self` and `new`.
    pub fn changes(&self, new: &Self) -> Vec<Event> {
        let mut events = Vec::new();
        for pair in pairs(&self.sessions, &new.sessions, |row| &row.session) {
            events.extend(match pair {
                (None, Some(now)) => Some(Event::SessionCreated {
                    session: now.session.clone(),
                    name: now.name.clone(),
                }),
                (Some(then), None) => Some(Event::SessionClosed {
                    session: then.session.clone(),
                }),
                (Some(then), Some(now)) if then.name != now.name => Some(Event::SessionRenamed {
                    session: now.session.clone(),
                    name: now.name.clone(),
                }),
                _ => None,
            });
        }
        for pair in pairs(&self.windows, &new.windows, |row| &row.link) {
            events.extend(match pair {
                (None, Some(now)) => Some(Event::WindowLinked {
                    link: now.link.clone(),
                    name: now.name.clone(),
                }),
                (Some(then), None) => Some(Event::WindowUnlinked {
                    link: then.link.clone(),
                }),
                _ => None,
            });
        }
        for pair in pairs(&self.panes, &new.panes, |row| (&row.pane, &row.window)) {
            match pair {
                (None, Some(now)) => events.push(Event::PaneAdded {
                    pane: now.pane.clone(),
                    window: now.window.clone(),
                }),
                (Some(then), None) => events.push(Event::PaneRemoved {
                    pane: then.pane.clone(),
                    window: then.window.clone(),
                }),
                (Some(then), Some(now)) if then.mode != now.mode => {
                    events.push(Event::PaneModeChanged {
                        pane: now.pane.clone(),
                        mode: now.mode.clone(),
                    })
                }
                _ => {}
            }
            let died = pair
                .1
                .filter(|now| now.dead && pair.0.is_none_or(|then| !then.dead));
            events.extend(died.map(|now| Event::PaneDied {
                pane: now.pane.clone(),
            }));
        }
        for pair in pairs(&self.windows, &new.windows, |row| &row.link.window) {
            let (Some(then), Some(now)) = pair else {
                continue;
            };
            let window = || now.link.window.clone();
            events.extend((then.name != now.name).then(|| Event::WindowRenamed {
                window: window(),
                name: now.name.clone(),
            }));
            events.extend(
                (then.layout != now.layout).then(|| Event::LayoutChanged { window: window() }),
            );
            events.extend((then.pane != now.pane).then(|| Event::ActivePaneChanged {
                window: window(),
                pane: now.pane.clone(),
            }));
        }
        events.extend(
            new.current()
                .filter(|link| Some(*link) != self.current())
                .map(|link| Event::ActiveWindowChanged { link: link.clone() }),
        );
        for pair in pairs(&self.clients, &new.clients, |row| &row.client) {
            events.extend(match pair {
                (Some(then), None) => Some(Event::ClientDetached {
                    client: then.client.clone(),
                }),
                (then, Some(now)) if then.is_none_or(|then| then.session != now.session) => {
                    Some(Event::ClientAttached {
                        client: now.client.clone(),
                        session: now.session.clone(),
                    })
                }
                _ => None,
            });
        }
        for pair in pairs(&self.buffers, &new.buffers, |row| &row.name) {
            events.extend(match pair {
                (Some(then), None) => Some(Event::BufferDeleted {
                    name: then.name.clone(),
                }),
                (then, Some(now)) if then != Some(now) => Some(Event::BufferChanged {
                    name: now.name.clone(),
                }),
                _ => None,
            });
        }
        events
    }

    fn current(&self) -> Option<&Winlink> {
        self.windows
            .iter()
            .find(|row| row.current)
            .map(|row| &row.link)
    }
}
