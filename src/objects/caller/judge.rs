//! Deciding who the caller is, from its clues and from one look at the server.

use std::fmt::Display;

use super::Caller;
use crate::base::error::{Error, Kind, Result};
use crate::base::id::PaneId;
use crate::base::text::Text;
use crate::host::{Clues, Told};
use crate::objects::client::ClientInfo;
use crate::objects::pane::Pane;
use crate::objects::session::Session;
use crate::objects::window::Window;
use crate::record::declare::row;

row! {
    pub(super) SessionSeen {
        session: Session = "session_id",
        /// What its jobs inherit as their `TMUX_PANE`.
        passes_on: Text = "TMUX_PANE",
    }
}

row! {
    /// The caller's pane, in one of the sessions that have its window.
    pub(super) Link {
        pane: Pane = "pane_id",
        window: Window = "window_id",
        session: Session = "session_id",
    }
}

#[derive(Default)]
pub(super) struct Seen {
    pub sessions: Vec<SessionSeen>,
    pub clients: Vec<ClientInfo>,
    /// It is empty unless the caller's pane is known.
    pub links: Vec<Link>,
}

impl Seen {
    pub fn judge(&self, clues: &Clues) -> Caller {
        let named = clues.told.as_ref().and_then(|told| told.client.as_ref());
        let named = named.map(|name| {
            Vec::from_iter(self.clients.iter().filter(|row| row.client.is_called(name)))
        });
        // A popup lies over whatever its client shows.
        let is_about_no_place = |told: &Told| told.session.is_none() && told.pane.is_none();
        let beneath = match &named {
            Some(named) if clues.told.as_ref().is_some_and(is_about_no_place) => named.first(),
            _ => None,
        };
        let pane = (self.links.first().map(|link| &link.pane)).or(beneath.map(|row| &row.pane));
        let sessions = match beneath {
            Some(row) => vec![&row.session],
            None => self.sessions_of(clues),
        };
        let clients = named
            .clone()
            .unwrap_or_else(|| self.clients_of(&sessions, clues));
        let is_attached = |session: &&Session| clients.iter().any(|row| row.session == **session);
        let sessions = preferring(sessions, is_attached);
        Caller {
            pane: only(Kind::Pane, pane),
            session: only(Kind::Session, sessions),
            client: only(Kind::Client, clients.iter().map(|row| &row.client)),
            everybody: (named.is_none())
                .then(|| self.clients.iter().map(|row| row.client.clone()).collect()),
        }
    }

    /// The sessions in which the caller may have been started.
    fn sessions_of(&self, clues: &Clues) -> Vec<&Session> {
        let all = self.sessions.iter().map(|row| &row.session);
        let told = clues.told.as_ref().and_then(|told| told.session);
        let goes_by_pane = clues.told.is_some() || self.is_in_a_pane(clues);
        let may_be = |session: &&Session| match (told, clues.session) {
            (Some(id), _) => session.id() == id,
            _ if goes_by_pane => self.links.iter().any(|link| link.session == **session),
            (None, Some(id)) => session.id() == id,
            // A job of the status line has none, and runs for some attached client.
            (None, None) => self.clients.iter().any(|row| row.session == **session),
        };
        all.filter(may_be).collect()
    }

    /// Whether the caller runs in a pane, or did until that was closed.
    fn is_in_a_pane(&self, clues: &Clues) -> bool {
        let is_inherited = |pane| {
            let mut values = self.sessions.iter().map(|row| row.passes_on.as_bytes());
            values.any(|value| PaneId::from_bytes(value) == Some(pane))
        };
        let has_its_own = clues.pane.is_some_and(|pane| !is_inherited(pane));
        clues.told.is_none() && (has_its_own || !self.links.is_empty())
    }

    /// The clients that may have started the caller, if tmux has named none.
    fn clients_of(&self, sessions: &[&Session], clues: &Clues) -> Vec<&ClientInfo> {
        let attached = self.clients.iter();
        let attached = attached.filter(|row| sessions.contains(&&row.session));
        let can_type = |row: &&ClientInfo| !row.read_only;
        let shows_it = |row: &&ClientInfo| self.links.iter().any(|link| link.window == row.window);
        match self.is_in_a_pane(clues) {
            true => preferring(preferring(attached.collect(), can_type), shows_it),
            false => attached.collect(),
        }
    }
}

/// Those `candidates` that are `likelier`, or all of them if none is.
fn preferring<T>(mut candidates: Vec<T>, likelier: impl Fn(&T) -> bool) -> Vec<T> {
    if candidates.iter().any(&likelier) {
        candidates.retain(likelier);
    }
    candidates
}

/// The one candidate, if there is just one.
fn only<'a, T: Clone + Display + 'a>(
    kind: Kind,
    candidates: impl IntoIterator<Item = &'a T>,
) -> Result<T> {
    const TARGET: &str = "that started this process";
    match Vec::from_iter(candidates)[..] {
        [one] => Ok(one.clone()),
        [] => Err(Error::not_found(kind, TARGET)),
        ref several => Err(Error::Ambiguous {
            kind,
            target: TARGET.into(),
            matches: several.iter().map(ToString::to_string).collect(),
            advice: "bind a key to `Command::program` or `Command::popup`, \
                     or pass `#{client_name}` on to `Server::client_named`",
        }),
    }
}
