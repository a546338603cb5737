//! Decides which events and gaps a look amounts to. It does no I/O.
//!
//! The journal's entries come first. The reading then shows whatever no hook has told. But tmux
//! runs most hooks a moment after their change, so a reading can also be ahead of the journal. What
//! only a reading shows is therefore held back until the next look finds no new entry.

use std::collections::BTreeSet;
use std::mem;

use super::hooks::Hook;
use super::journal::Position;
use super::look::Look;
use super::model::Model;
use super::reading::{Hider, Reading};
use super::replay::replay;
use crate::base::error::Result;
use crate::command::Daemon;
use crate::watch::events::buffers::BufferList;
use crate::watch::events::event::Event;

/// On a server that is never still, a reading is believed after this many looks in a row.
const MOST_DOUBTS: u32 = 3;
/// How many views may wait for a hook that is held up behind one of the user's.
const MOST_EARLY_VIEWS: usize = 10_000;

pub(super) struct Tracker {
    pub position: Position,
    model: Model,
    /// The model as the last reading would have it, with the events for that.
    held_back: Option<Model>,
    /// How many looks in a row have held something back.
    doubts: u32,
    hidden: BTreeSet<(Hook, Hider)>,
    buffers: BufferList,
}

impl Tracker {
    /// Starts from `look`. The handles in events belong to `daemon`.
    pub fn new(daemon: &Daemon, look: Look) -> Self {
        let mut model = Model::new(daemon, &look.reading);
        model.gap(u64::from(!look.reading.hidden.is_empty()));
        Self {
            position: look.journal.end,
            model,
            held_back: None,
            doubts: 0,
            hidden: look.reading.hidden,
            buffers: look.buffers,
        }
    }

    /// Whether nothing is waiting for another look.
    pub fn is_settled(&self) -> bool {
        self.held_back.is_none()
    }

    /// What has not been taken yet, in order.
    pub fn take_events(&mut self) -> Vec<Result<Event>> {
        mem::take(&mut self.model.queued)
    }

    pub fn advance(&mut self, look: Look) {
        let reading = look.reading;
        let held_back = self.held_back.take();
        match look.journal.entries_since(&self.position) {
            Ok(entries) => {
                if let Some(model) = held_back.filter(|_| entries.is_empty()) {
                    self.believe(model);
                }
                let is_newly_hidden = !reading.hidden.is_subset(&self.hidden);
                self.model.gap(u64::from(is_newly_hidden));
                replay(&mut self.model, entries, &reading);
                self.cross_check(&reading);
            }
            Err(lost) => {
                self.model.gap(lost);
                self.model.start_again_from(&reading);
            }
        }
        let buffers = self.buffers.changes(&look.buffers);
        self.model.queued.extend(buffers.into_iter().map(Ok));
        self.buffers = look.buffers;
        self.hidden = reading.hidden;
        self.position = look.journal.end;
    }

    /// Tells of the end of all that was there, because the daemon has gone.
    pub fn finish(&mut self) {
        if let Some(model) = self.held_back.take() {
            self.believe(model);
        }
        self.model.match_up(&Reading::default());
    }

    /// Finds what `reading` shows and the journal has not told.
    fn cross_check(&mut self, reading: &Reading) {
        let told = self.take_events();
        let mut model = self.model.clone();
        self.model.queued = told;
        model.match_up(reading);
        let untold = mem::take(&mut model.queued);

        // Where a hidden hook has missed a change, it may have missed others that left no trace.
        let hidden = self.hidden.union(&reading.hidden);
        let hidden = BTreeSet::from_iter(hidden.map(|(hook, _)| *hook));
        let mut hooks = untold.iter().flatten().filter_map(hook_for);
        let mut lost = u64::from(hooks.any(|hook| hidden.contains(&hook)));
        lost += model.write_off_skipped();
        if hidden.contains(&Hook::WindowLinked) || model.early_views() > MOST_EARLY_VIEWS {
            lost += model.write_off_unlinked();
        }
        model.gap(lost);
        model.queued.extend(untold);

        if model.queued.is_empty() || self.doubts >= MOST_DOUBTS {
            self.believe(model);
        } else {
            self.held_back = Some(model);
            self.doubts += 1;
        }
    }

    /// Goes on from `model`, whose events follow those that are queued.
    fn believe(&mut self, mut model: Model) {
        model.queued.splice(..0, self.take_events());
        self.model = model;
        self.doubts = 0;
    }
}

/// The hook that tells of such an event.
fn hook_for(event: &Event) -> Option<Hook> {
    Some(match event {
        Event::SessionCreated { .. } => Hook::SessionCreated,
        Event::SessionRenamed { .. } => Hook::SessionRenamed,
        Event::SessionClosed { .. } => Hook::SessionClosed,
        Event::WindowLinked { .. } => Hook::WindowLinked,
        Event::WindowUnlinked { .. } => Hook::WindowUnlinked,
        Event::WindowRenamed { .. } => Hook::WindowRenamed,
        Event::ActiveWindowChanged { .. } => Hook::SessionWindowChanged,
        Event::LayoutChanged { .. } | Event::PaneAdded { .. } | Event::PaneRemoved { .. } => {
            Hook::WindowLayoutChanged
        }
        Event::ActivePaneChanged { .. } => Hook::WindowPaneChanged,
        Event::PaneDied { .. } => Hook::PaneDied,
        Event::PaneModeChanged { .. } => Hook::PaneModeChanged,
        Event::ClientAttached { .. } => Hook::ClientSessionChanged,
        Event::ClientDetached { .. } => Hook::ClientDetached,
        Event::BufferChanged { .. } | Event::BufferDeleted { .. } | Event::Other { .. } => {
            return None;
        }
    })
}

#[cfg(test)]
#[path = "../../../../tests/inside/tracker.rs"]
mod tests;
