//! A *look* is one invocation that reads the journal, the list of streams and the server's state.

use super::journal::{Journal, Position};
use super::members::Members;
use super::reading::{Listings, Reading};
use crate::base::error::Result;
use crate::command::Daemon;
use crate::watch::events::buffers::BufferList;

#[derive(Default)]
pub(super) struct Look {
    pub journal: Journal,
    pub members: Members,
    pub reading: Reading,
    pub buffers: BufferList,
}

impl Look {
    /// Looks at `daemon`, with the entries after `since`. The handles belong to `owner`.
    ///
    /// `has_sessions` is a guess, which saves a step if it is right.
    pub fn take(
        daemon: &Daemon,
        owner: &Daemon,
        since: Option<&Position>,
        mut has_sessions: bool,
    ) -> Result<Self> {
        let listings = Listings::new(daemon.version()?);
        loop {
            // A user's hook on a listing can let others in. With the journal first, the reading is
            // still never older than an entry.
            let call = daemon.call().then(Journal::command(since));
            let call = call.then(Members::command());
            let call = call.then_all(listings.commands(has_sessions));
            if let Some(mut rows) = call.then(BufferList::command()).listing()? {
                rows.daemon = owner.clone();
                let reading = listings.read(&rows)?;
                if has_sessions || reading.sessions.is_empty() {
                    return Ok(Self {
                        journal: Journal::read(&rows, since)?,
                        members: Members::read(&rows)?,
                        reading,
                        buffers: BufferList::read(&rows)?,
                    });
                }
            }
            has_sessions = !has_sessions;
        }
    }
}
