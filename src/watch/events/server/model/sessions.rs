//! The model's sessions and clients.

use super::{KnownSession, Model};
use crate::base::id::{SessionId, WindowId};
use crate::base::text::Text;
use crate::objects::client::Client;
use crate::objects::session::Session;
use crate::watch::events::event::Event;

impl Model {
    pub fn has_session(&self, id: SessionId) -> bool {
        self.sessions.contains_key(&id)
    }

    /// Adds a session that a hook names, unless it has been seen before.
    pub fn meet_session(&mut self, id: SessionId, name: &Text) {
        if self.session_ids.note(id.0) {
            self.add_session(id, name, None);
        }
    }

    pub(super) fn add_session(
        &mut self,
        id: SessionId,
        name: &Text,
        current: Option<(u32, WindowId)>,
    ) {
        if !self.has_session(id) {
            let (session, name) = (Session::new(&self.daemon, id), name.clone());
            let known = KnownSession {
                name: name.clone(),
                current,
            };
            self.sessions.insert(id, known);
            self.tell(Event::SessionCreated { session, name });
        }
    }

    pub fn rename_session(&mut self, id: SessionId, name: &Text) {
        if let Some(known) = self.sessions.get_mut(&id).filter(|it| it.name != *name) {
            known.name = name.clone();
            let (session, name) = (Session::new(&self.daemon, id), name.clone());
            self.tell(Event::SessionRenamed { session, name });
        }
    }

    pub fn activate_window(&mut self, session: SessionId, index: u32, window: WindowId) {
        let is_linked = self.is_linked(window, session);
        if let Some(known) = self.sessions.get_mut(&session).filter(|_| is_linked)
            && known.current.replace((index, window)) != Some((index, window))
        {
            let link = self.winlink(window, (session, index));
            self.tell(Event::ActiveWindowChanged { link });
        }
    }

    /// Removes a session, after its links and the windows that were nowhere else.
    pub fn close_session(&mut self, id: SessionId) {
        if self.sessions.remove(&id).is_none() {
            return;
        }
        let windows = self.windows.keys().copied();
        for window in Vec::from_iter(windows.filter(|window| self.is_linked(*window, id))) {
            self.keep_links(window, |link| link.0 != id);
            self.remove_if_unlinked(window);
        }
        let session = Session::new(&self.daemon, id);
        self.tell(Event::SessionClosed { session });
    }

    pub fn clients(&self) -> &[(Client, SessionId)] {
        &self.clients
    }

    pub fn attach(&mut self, client: &Client, session: SessionId) {
        let attachment = (client.clone(), session);
        if self.has_session(session) && !self.clients.contains(&attachment) {
            self.clients.retain(|known| known.0 != *client);
            self.clients.push(attachment);
            let (client, session) = (client.clone(), Session::new(&self.daemon, session));
            self.tell(Event::ClientAttached { client, session });
        }
    }

    pub fn keep_clients(&mut self, stays: impl Fn(&Client) -> bool) {
        let gone = Vec::from_iter(self.clients.extract_if(.., |known| !stays(&known.0)));
        for (client, _) in gone {
            self.tell(Event::ClientDetached { client });
        }
    }
}
