//! What all of this process's watches of one pane share, since a pane has only one pipe.

use std::sync::{Arc, Mutex, Weak};

use super::feed::Feed;
use super::source::Source;
use super::worker::Worker;
use crate::base::error::Result;
use crate::base::fork::Owner;
use crate::base::lock::{lock, lock_by};
use crate::base::text::Text;
use crate::command::Operate;
use crate::objects::pane::Pane;

/// The panes that this process watches.
///
/// Two `Server`s that were built apart have nothing else in common, and their watches must share a
/// pane's pipe too. tmux could tell the second one that the pipe is ours, but not give it the
/// bytes.
static WATCHED: Mutex<Vec<Weak<SharedPipe>>> = Mutex::new(Vec::new());

pub(super) struct SharedPipe {
    pane: Pane,
    owner: Owner,
    /// Locked while a watch opens or closes.
    worker: Mutex<Option<Worker>>,
    /// The open feeds. The worker needs this lock to finish, and then empties it.
    feeds: Arc<Mutex<Vec<Arc<Feed<u8>>>>>,
}

impl SharedPipe {
    pub fn of(pane: &Pane) -> Arc<Self> {
        let mut watched = lock(&WATCHED);
        watched.retain(|shared| shared.strong_count() > 0);
        let mut known = watched.iter().filter_map(Weak::upgrade);
        if let Some(shared) =
            known.find(|shared| shared.pane == *pane && shared.owner.is_this_process())
        {
            return shared;
        }
        let shared = Arc::new(Self {
            pane: pane.clone(),
            owner: Owner::default(),
            worker: Mutex::default(),
            feeds: Arc::default(),
        });
        watched.push(Arc::downgrade(&shared));
        shared
    }

    /// Adds a watch's feed. The source is opened unless another watch already reads the pane.
    pub fn join(
        &self,
        feed: Arc<Feed<u8>>,
        caller: &Pane,
        open: impl FnOnce() -> Result<Source>,
    ) -> Result<()> {
        let deadline = caller.limits().step();
        let Some(mut worker) = lock_by(&self.worker, deadline) else {
            let what = "another watch of the pane to open or close";
            return Err(deadline.missed(what, Text::default()));
        };
        let mut feeds = lock(&self.feeds);
        if !feeds.is_empty() {
            feeds.push(feed);
            return Ok(());
        }
        drop(feeds);
        *worker = None;

        let source = open()?;
        lock(&self.feeds).push(feed);
        *worker = Some(
            self.relay(source)
                .inspect_err(|_| lock(&self.feeds).clear())?,
        );
        Ok(())
    }

    /// Removes a watch's feed, and stops reading the pane if that was the last.
    pub fn leave(&self, feed: &Arc<Feed<u8>>) {
        if !self.owner.is_this_process() {
            return;
        }
        let mut worker = lock(&self.worker);
        lock(&self.feeds).retain(|other| !Arc::ptr_eq(other, feed));
        if lock(&self.feeds).is_empty() {
            *worker = None;
        }
    }

    /// Starts copying the pane's output to every feed. They are all closed when it ends.
    fn relay(&self, source: Source) -> Result<Worker> {
        let (feeds, ending) = (self.feeds.clone(), self.feeds.clone());
        let deliver = move |bytes: &[u8]| lock(&feeds).iter().for_each(|feed| feed.push(bytes));
        let finish = move |end: Result<()>| {
            for feed in lock(&ending).drain(..) {
                feed.close(end.clone());
            }
        };
        Worker::spawn(|stop| source.follow(stop, deliver), finish)
    }
}
