//! Keeping one server's watches of a pane abreast of one another.
//!
//! Each has a thread of its own. Once one has given some bytes, another must not act as if they had
//! not come, or what it says it has lost would depend on how those threads were scheduled.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use super::feed::Feed;
use crate::base::deadline::Deadline;
use crate::base::lock::lock;
use crate::command::{Daemon, Observer, Operate};
use crate::host::store::Store;

/// The longest that a watch waits for its thread to come as far as another's.
const PATIENCE: Duration = Duration::from_secs(2);

/// The furthest offset in one store that any of the server's watches has given.
pub(super) struct Furthest {
    offset: Arc<AtomicU64>,
    _all: Arc<ByStore>,
}

/// Those of one server, by the id of their store.
#[derive(Default)]
struct ByStore(Mutex<HashMap<u64, Weak<AtomicU64>>>);

/// It is among the server's observers only so that its watches find it.
impl Observer for ByStore {
    fn look(&self, _: Deadline) {}
}

impl Furthest {
    pub fn of(daemon: &Daemon, store: &Store) -> Self {
        let all = daemon.tmux().observers.of_type::<ByStore>();
        let mut known = lock(&all.0);
        known.retain(|_, offset| offset.strong_count() > 0);
        let offset = known.get(&store.id()).and_then(Weak::upgrade);
        let offset = offset.unwrap_or_default();
        known.insert(store.id(), Arc::downgrade(&offset));
        drop(known);
        Self { offset, _all: all }
    }

    /// Does `read` once `feed` has come that far, and notes how far that has got.
    pub fn abreast<T>(&self, feed: &Feed<u8>, deadline: Deadline, read: impl FnOnce() -> T) -> T {
        let furthest = self.offset.load(Ordering::Relaxed);
        feed.wait_to_reach(furthest, deadline.at_most(PATIENCE));
        let result = read();
        self.offset
            .fetch_max(feed.unread().start, Ordering::Relaxed);
        result
    }
}
