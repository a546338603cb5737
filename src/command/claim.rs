//! Whether the pane in `$TMUX_PANE` is really the caller's.
//!
//! A server that is started in another server's pane keeps that pane's `TMUX_PANE`, and passes it
//! on to each job and popup. There the id names some other pane, or none.

use super::format::{Format, any, any_session, variable};
use super::{Guard, refuse_if};
use crate::base::error::Error;
use crate::base::id::PaneId;

/// The caller's word that it runs in a pane.
#[derive(Debug, Clone)]
pub(crate) struct Claim {
    pub pane: PaneId,
    /// The processes that may be the first of the caller's pane.
    pub lineage: Vec<u32>,
}

impl Claim {
    /// Holds for the pane whose first process the caller descends from.
    pub fn is_above(lineage: &[u32]) -> Format {
        let is_it = |&pid: &u32| variable("pane_pid").equals(pid);
        any(&Vec::from_iter(lineage.iter().map(is_it)))
    }

    /// Holds, for the pane, if the claim is not to be believed.
    ///
    /// A value that the server would not pass on was set for that pane, or on purpose, as in
    /// `run-shell 'TMUX_PANE=#{pane_id} tool'`.
    pub fn is_doubtful(&self) -> Format {
        let is_passed_on = any_session(variable("TMUX_PANE").equals(self.pane));
        Self::is_above(&self.lineage).choose(0, is_passed_on)
    }

    pub(super) fn guard(&self) -> Guard<'static> {
        let inherited = || Error::MalformedEnv {
            reason: "$TMUX_PANE is left over from the pane in which the server was started; \
                     to know the pane in a job or a popup, start it with `Command::program` \
                     or `Command::popup`",
        };
        refuse_if(self.is_doubtful(), inherited).on(self.pane.to_string())
    }
}
