//! What each entry of the journal means for the model.

use std::collections::HashMap;

use super::entry::Entry;
use super::hooks::Hook;
use super::model::Model;
use super::reading::{Link, Reading};
use crate::base::id::{SessionId, WindowId};
use crate::command::Column;
use crate::objects::client::Client;
use crate::transport::control;

/// Takes `entries` into `model`. The `reading` is of a time after them, and fills in what hooks do
/// not tell.
pub(super) fn replay(model: &mut Model, entries: &[Entry], reading: &Reading) {
    let links = entries.iter().filter(|it| it.hook == Hook::WindowLinked);
    let last_links = links.filter_map(|it| Some((it.session.zip(it.window)?, it.number)));
    let unlinks = entries.iter().filter(|it| it.hook == Hook::WindowUnlinked);
    let last_unlinks = unlinks.filter_map(|it| Some((it.window?, it.number)));
    let mut replay = Replay {
        model,
        reading,
        last_links: last_links.collect(),
        last_unlinks: last_unlinks.collect(),
    };
    for entry in entries {
        replay.take(entry);
    }
}

struct Replay<'a> {
    model: &'a mut Model,
    reading: &'a Reading,
    /// The number of the last entry that links each window into each session.
    last_links: HashMap<(SessionId, WindowId), u64>,
    /// The number of the last entry that unlinks each window from any session.
    last_unlinks: HashMap<WindowId, u64>,
}

impl Replay<'_> {
    fn take(&mut self, entry: &Entry) {
        let (model, target) = (&mut *self.model, entry.target);
        if let Some((place, view)) = target.zip(entry.view.as_ref()) {
            model.see(place, view);
        }
        // A new session's first window is linked before the session's own hook runs.
        if let Some(session) = entry.session {
            model.meet_session(session, &entry.session_name);
        }
        match (entry.hook, entry.session, entry.window) {
            (Hook::SessionRenamed, Some(session), _) => {
                model.rename_session(session, &entry.session_name);
            }
            (Hook::SessionClosed, Some(session), _) => model.close_session(session),
            (Hook::SessionWindowChanged, Some(session), _) => {
                if let Some(place) = target.filter(|place| place.session == session) {
                    model.activate_window(session, place.index, place.window);
                }
            }
            (Hook::WindowLinked, Some(session), Some(window)) => self.link(entry, session, window),
            (Hook::WindowUnlinked, Some(session), Some(window)) => {
                self.unlink(entry, session, window);
            }
            (Hook::WindowRenamed, _, Some(window)) => {
                model.rename_window(window, &entry.window_name);
            }
            (Hook::WindowPaneChanged, _, Some(window)) => {
                if let Some(place) = target.filter(|place| place.window == window) {
                    model.activate_pane(window, place.pane);
                }
            }
            (Hook::PaneDied, ..) => {
                if let Some(pane) = entry.pane {
                    model.hear_of_death(pane);
                }
            }
            (Hook::ClientSessionChanged, ..) => self.attach(entry),
            (Hook::ClientDetached, ..) => {
                model.keep_clients(|client| *client.name() != entry.client_name);
            }
            // The view, or the session's name, is all that the others have to tell.
            _ => {}
        }
    }

    /// The hook does not tell the index, so that is taken from wherever the link was seen.
    fn link(&mut self, entry: &Entry, session: SessionId, window: WindowId) {
        let model = &mut *self.model;
        // Any change to a group of sessions links all their windows again.
        let is_news = model.has_session(session) && !model.is_linked(window, session);
        if !is_news || !(model.has_window(window) || model.meet_window(window)) {
            return;
        }
        let link = link_at_target(entry)
            .or_else(|| model.early_link(window, session))
            .or_else(|| self.reading.links(window, session).next());
        match link {
            Some(link) => model.add_link(window, link, &entry.window_name),
            None => model.gap(1),
        }
    }

    fn unlink(&mut self, entry: &Entry, session: SessionId, window: WindowId) {
        if !self.model.has_window(window) {
            // No hook has told of its link, if the user's own hook made it or hides ours.
            self.link(entry, session, window);
        }
        let is_later = |number: &u64| *number > entry.number;
        // A window that moves within a session, or is linked there twice, is still there. The
        // reading tells where, unless a later entry has linked it again.
        let is_relinked = self
            .last_links
            .get(&(session, window))
            .is_some_and(is_later);
        let read = self.reading.links(window, session).filter(|_| !is_relinked);
        let left = Vec::from_iter(read.chain(link_at_target(entry)));

        let model = &mut *self.model;
        if model.is_linked(window, session) {
            model.keep_links(window, |link| link.0 != session || left.contains(link));
            for link in left {
                model.add_link(window, link, &entry.window_name);
            }
        } else if model.has_window(window) && model.has_session(session) {
            // It has left a place that was never seen.
            model.gap(1);
        }
        let lives_on = self.last_unlinks.get(&window).is_some_and(is_later)
            || self.reading.windows.contains_key(&window);
        if !lives_on {
            model.remove_if_unlinked(window);
        }
    }

    /// A handle needs the client's pid, which the hook tells only as a rule.
    fn attach(&mut self, entry: &Entry) {
        if entry.client_term == control::TERM {
            return;
        }
        let model = &mut *self.model;
        let seen = model.clients().iter().chain(&self.reading.clients);
        let mut seen = seen.map(|(client, _)| client);
        let client = Client::parse(entry.client.as_bytes(), &model.daemon)
            .or_else(|| seen.find(|it| *it.name() == entry.client_name).cloned());
        match client.zip(entry.target) {
            Some((client, place)) => model.attach(&client, place.session),
            // 3.2a names no client, and the next reading tells of one that stays.
            None if entry.client_name.is_empty() => {}
            None => model.gap(1),
        }
    }
}

/// The link that `entry` is about, if that was still there to be the hook's target.
fn link_at_target(entry: &Entry) -> Option<Link> {
    let place = entry.target?;
    let is_it = entry.session.zip(entry.window) == Some((place.session, place.window));
    is_it.then_some((place.session, place.index))
}
