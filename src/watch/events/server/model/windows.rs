//! The model's windows and their links.

use super::{KnownWindow, Model};
use crate::base::id::{SessionId, WindowId};
use crate::base::text::Text;
use crate::objects::window::Window;
use crate::watch::events::event::Event;
use crate::watch::events::server::reading::Link;

impl Model {
    pub fn has_window(&self, id: WindowId) -> bool {
        self.windows.contains_key(&id)
    }

    /// Notes a window that a hook names. True unless it has been told of, or written off.
    pub fn meet_window(&mut self, id: WindowId) -> bool {
        self.window_ids.note(id.0) || self.early.contains_key(&id)
    }

    pub fn is_linked(&self, window: WindowId, session: SessionId) -> bool {
        let is_there = |known: &KnownWindow| known.links.iter().any(|link| link.0 == session);
        self.windows.get(&window).is_some_and(is_there)
    }

    /// Where a window that has no link yet was first seen in `session`.
    pub fn early_link(&self, window: WindowId, session: SessionId) -> Option<Link> {
        let mut places = self.early.get(&window)?.iter().map(|(place, _)| place);
        let place = places.find(|place| place.session == session)?;
        Some((session, place.index))
    }

    /// Gives a window a place. If it is new, its early views follow.
    pub fn add_link(&mut self, id: WindowId, link: Link, name: &Text) {
        self.window_ids.note(id.0);
        let known = self.windows.entry(id).or_insert_with(|| KnownWindow {
            name: name.clone(),
            ..KnownWindow::default()
        });
        if !known.links.insert(link) {
            return;
        }
        if let Some(session) = self.sessions.get_mut(&link.0) {
            session.current.get_or_insert((link.1, id));
        }
        let (link, name) = (self.winlink(id, link), name.clone());
        self.tell(Event::WindowLinked { link, name });
        for (place, view) in self.early.remove(&id).unwrap_or_default() {
            self.fill_window(id, &view, place.pane);
        }
    }

    pub fn keep_links(&mut self, id: WindowId, stays: impl Fn(&Link) -> bool) {
        let Some(known) = self.windows.get_mut(&id) else {
            return;
        };
        let gone;
        (known.links, gone) = known.links.iter().copied().partition(stays);
        for link in gone {
            let link = self.winlink(id, link);
            self.tell(Event::WindowUnlinked { link });
        }
    }

    /// Removes a window that has no link left, and its panes.
    pub fn remove_if_unlinked(&mut self, id: WindowId) {
        if let Some(known) = self.windows.get(&id).filter(|it| it.links.is_empty()) {
            for pane in known.panes.clone() {
                self.remove_pane(pane);
            }
            self.windows.remove(&id);
        }
    }

    pub fn rename_window(&mut self, id: WindowId, name: &Text) {
        if let Some(known) = self.windows.get_mut(&id).filter(|it| it.name != *name) {
            known.name = name.clone();
            let (window, name) = (Window::new(&self.daemon, id), name.clone());
            self.tell(Event::WindowRenamed { window, name });
        }
    }
}
