//! A wait for a pane to stand still, taken one look at a time.

use std::path::Path;
use std::time::{Duration, Instant};

use super::{Found, LastSeen, Seen};
use crate::base::error::Result;
use crate::command::Operate;
use crate::drive::grid::Look;
use crate::objects::pane::Pane;
use crate::objects::pane::capture::tidy;

pub(in crate::drive) struct Quiet {
    wanted: Duration,
    /// How the pane last looked, and since when.
    last: Option<(Look, Instant)>,
    progress: LastSeen,
}

impl Quiet {
    pub fn new(wanted: Duration) -> Self {
        Self {
            wanted,
            last: None,
            progress: LastSeen::default(),
        }
    }

    /// With longer pauses it could miss a change that is undone, or end late.
    pub fn longest_pause(&self) -> Duration {
        self.wanted / 4
    }

    /// The store that the pane named at the last step.
    pub fn store(&self) -> Option<&Path> {
        self.progress.store.as_deref()
    }

    /// Takes in a `look` at the screen that was `asked` for. `None` means that the wait goes on.
    pub fn step(
        &mut self,
        pane: &Pane,
        look: Result<Look>,
        asked: Instant,
    ) -> Result<Option<Found>> {
        let seen = look.map(|look| {
            let same = self.last.take().filter(|(last, _)| *last == look);
            let (look, since) = self.last.insert(same.unwrap_or((look, pane.clock().now())));
            Seen {
                holds: !look.scroll.dead && asked.saturating_duration_since(*since) >= self.wanted,
                text: tidy(&look.text).into(),
                dead: look.scroll.dead,
                store: look.scroll.store.clone(),
            }
        });
        self.progress.judge(pane, seen)
    }
}
