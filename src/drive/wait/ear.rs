//! Hearing that a pane has printed, from its store.
//!
//! A wait never opens a store. Where there is one, output brings the next look forward. The look
//! itself still asks tmux, and a slow timer finds what happens without output.

use std::mem;
use std::path::{Path, PathBuf};

use crate::host::store::Store;
use crate::host::{Bell, Cord, Host};

#[derive(Default)]
pub(in crate::drive) struct Ear {
    /// The store that the pane last named.
    named: Option<PathBuf>,
    cord: Option<Cord>,
    has_heard: bool,
}

impl Ear {
    /// Listens to the store that a look has `named`, if its machine can ring. `bell` is made when
    /// it is first needed.
    pub fn turn_to(&mut self, host: &Host, named: Option<&Path>, bell: &mut Option<Bell>) {
        if self.named.as_deref() == named || !host.is_cheap_to_ask() {
            return;
        }
        self.named = named.map(Into::into);
        self.cord = named.and_then(|dir| {
            *bell = bell.take().or_else(|| Bell::new().ok());
            Store::at(host, dir)?.tie(bell.as_ref()?)
        });
        // The pane may have printed since that look.
        self.has_heard = self.is_listening();
    }

    /// Whether output would be heard.
    pub fn is_listening(&self) -> bool {
        self.cord.is_some()
    }

    /// Whether it has heard output since it last [forgot](Self::forget). Until it does, the bell
    /// rings at most once more.
    pub fn has_heard(&mut self) -> bool {
        self.has_heard = self.has_heard || self.cord.as_ref().is_some_and(Cord::has_rung);
        self.has_heard
    }

    /// Call this before a look. Returns whether it had heard any.
    pub fn forget(&mut self) -> bool {
        mem::take(&mut self.has_heard)
    }
}
