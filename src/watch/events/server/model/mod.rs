//! The *model*: the server as a stream's reader has been told of it.
//!
//! Each method brings one part of it up to date, and queues the events for that. It queues none if
//! nothing differs, so a change that both a hook and a reading show is told once.

mod panes;
mod sessions;
mod windows;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use super::entry::{Place, View};
use super::ids::Ids;
use super::reading::{Link, Reading};
use crate::base::error::{Error, Result};
use crate::base::id::{PaneId, SessionId, WindowId};
use crate::base::text::Text;
use crate::command::Daemon;
use crate::objects::client::Client;
use crate::objects::pane::Pane;
use crate::objects::session::Session;
use crate::objects::window::{Window, Winlink};
use crate::watch::events::event::Event;

#[derive(Clone)]
pub(super) struct Model {
    /// The daemon that the handles in events belong to.
    pub daemon: Daemon,
    sessions: BTreeMap<SessionId, KnownSession>,
    windows: BTreeMap<WindowId, KnownWindow>,
    panes: BTreeMap<PaneId, KnownPane>,
    clients: Vec<(Client, SessionId)>,
    /// The views of new windows, kept until the hook runs that tells of their first link.
    early: BTreeMap<WindowId, Vec<(Place, View)>>,
    session_ids: Ids,
    window_ids: Ids,
    pane_ids: Ids,
    /// The events that have yet to be taken, with a `Gap` wherever some are missing.
    pub queued: Vec<Result<Event>>,
}

#[derive(Clone)]
struct KnownSession {
    name: Text,
    current: Option<(u32, WindowId)>,
}

#[derive(Clone, Default)]
struct KnownWindow {
    name: Text,
    links: BTreeSet<Link>,
    layout: Option<Text>,
    active: Option<PaneId>,
    panes: BTreeSet<PaneId>,
}

#[derive(Clone)]
struct KnownPane {
    window: WindowId,
    mode: Option<Text>,
    life: Life,
}

#[derive(Clone, Copy, PartialEq)]
enum Life {
    Running,
    /// Its death has been told, and the hook for that has yet to run.
    SeenDead,
    Dead,
}

impl Model {
    /// The model of a server that is as `reading` has it, with nothing to tell.
    pub fn new(daemon: &Daemon, reading: &Reading) -> Self {
        let mut model = Self {
            daemon: daemon.clone(),
            sessions: BTreeMap::new(),
            windows: BTreeMap::new(),
            panes: BTreeMap::new(),
            clients: Vec::new(),
            early: BTreeMap::new(),
            session_ids: Ids::default(),
            window_ids: Ids::default(),
            pane_ids: Ids::default(),
            queued: Vec::new(),
        };
        model.start_again_from(reading);
        model.queued.clear();
        model
    }

    /// Makes it as `reading` has it.
    pub fn match_up(&mut self, reading: &Reading) {
        for (&session, name) in &reading.sessions {
            self.session_ids.note(session.0);
            self.add_session(session, name, reading.current.get(&session).copied());
            self.rename_session(session, name);
        }
        for window in Vec::from_iter(self.windows.keys().copied()) {
            let now = reading.windows.get(&window);
            self.keep_links(window, |link| now.is_some_and(|it| it.links.contains(link)));
            if now.is_none() {
                self.remove_if_unlinked(window);
            }
        }
        for (&window, now) in &reading.windows {
            for &link in &now.links {
                self.add_link(window, link, &now.name);
            }
            self.rename_window(window, &now.name);
            self.fill_window(window, &now.view, now.active);
            self.activate_pane(window, now.active);
        }
        for (&session, &(index, window)) in &reading.current {
            self.activate_window(session, index, window);
        }
        self.keep_clients(|client| reading.clients.iter().any(|now| now.0 == *client));
        for (client, session) in &reading.clients {
            self.attach(client, *session);
        }
        for session in Vec::from_iter(self.sessions.keys().copied()) {
            if !reading.sessions.contains_key(&session) {
                self.close_session(session);
            }
        }
    }

    /// As [`match_up`](Self::match_up), after a time of which nothing is known.
    pub fn start_again_from(&mut self, reading: &Reading) {
        self.early.clear();
        self.match_up(reading);
        self.ids().into_iter().for_each(Ids::restart);
        // The hooks for these deaths have run already, so the next tells of another.
        for pane in self.panes.values_mut() {
            if pane.life == Life::SeenDead {
                pane.life = Life::Dead;
            }
        }
    }

    /// Gives up on the objects whose ids were skipped, and tells how many there are.
    pub fn write_off_skipped(&mut self) -> u64 {
        self.ids().into_iter().map(Ids::write_off).sum()
    }

    /// How many views are waiting for their window's first link.
    pub fn early_views(&self) -> usize {
        self.early.values().map(Vec::len).sum()
    }

    /// Gives up on the windows whose first link was never told, and tells how many there are.
    pub fn write_off_unlinked(&mut self) -> u64 {
        mem::take(&mut self.early).len() as u64
    }

    fn ids(&mut self) -> [&mut Ids; 3] {
        [
            &mut self.session_ids,
            &mut self.window_ids,
            &mut self.pane_ids,
        ]
    }

    /// Queues a `Gap`, or widens the one that was queued last.
    pub fn gap(&mut self, missing: u64) {
        match self.queued.last_mut() {
            _ if missing == 0 => {}
            Some(Err(Error::Gap { lost, .. })) => *lost = lost.saturating_add(missing),
            _ => self.queued.push(Err(Error::Gap {
                lost: missing,
                unit: "events",
            })),
        }
    }

    fn tell(&mut self, event: Event) {
        self.queued.push(Ok(event));
    }

    fn winlink(&self, window: WindowId, (session, index): Link) -> Winlink {
        Winlink {
            session: Session::new(&self.daemon, session),
            index,
            window: Window::new(&self.daemon, window),
        }
    }

    fn handles(&self, window: WindowId, pane: PaneId) -> (Window, Pane) {
        let daemon = &self.daemon;
        (Window::new(daemon, window), Pane::new(daemon, pane))
    }
}
