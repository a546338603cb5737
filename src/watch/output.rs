//! Watching a pane's output.

use std::fmt;
use std::io;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use super::feed::{Feed, Worker, lock};
use super::tap::Tap;
use crate::base::error::{Error, Result};
use crate::objects::pane::Pane;
use crate::objects::quirks;

/// How to watch a pane; see [`Pane::watch_with`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WatchOptions {
    buffer: usize,
    risk_control: bool,
}

impl Default for WatchOptions {
    fn default() -> Self {
        Self {
            buffer: 8 << 20,
            risk_control: false,
        }
    }
}

impl WatchOptions {
    /// A buffer of 8 MiB.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// How many unread bytes to keep before the oldest are dropped.
    #[must_use]
    pub fn buffer(self, bytes: usize) -> Self {
        Self {
            buffer: bytes,
            ..self
        }
    }

    /// On 3.7, reads a pane that already has a pipe through a control client, as 3.8 does unasked.
    ///
    /// While any control client is attached, a 3.7 daemon dies if some session changes its current
    /// window and is destroyed in the same instant.
    #[must_use]
    pub fn risk_control_client(self) -> Self {
        Self {
            risk_control: true,
            ..self
        }
    }
}

/// The bytes that a pane's program prints, exactly; see [`Pane::watch`].
///
/// As an [`io::Read`] it blocks without limit, and gives a [`Gap`](Error::Gap) inside the `io::Error`.
pub struct PaneWatch {
    pane: Pane,
    feed: Arc<Feed<u8>>,
    shared: Arc<Shared>,
}

/// What all of this process's watches of one pane share, since a pane has only one pipe.
#[derive(Default)]
struct Shared {
    /// Locked while a watch opens or closes.
    worker: Mutex<Option<Worker>>,
    /// The open feeds. The worker empties this when it ends.
    feeds: Arc<Mutex<Vec<Arc<Feed<u8>>>>>,
}

static WATCHED: Mutex<Vec<(Pane, Weak<Shared>)>> = Mutex::new(Vec::new());

impl Shared {
    fn of(pane: &Pane) -> Arc<Self> {
        let mut watched = lock(&WATCHED);
        watched.retain(|(_, shared)| shared.strong_count() > 0);
        watched
            .iter()
            .find(|(other, _)| other == pane)
            .and_then(|(_, shared)| shared.upgrade())
            .unwrap_or_else(|| {
                let shared = Arc::default();
                watched.push((pane.clone(), Arc::downgrade(&shared)));
                shared
            })
    }
}

impl Pane {
    /// Follows everything that the pane's program prints, from now until it ends.
    ///
    /// It uses the pane's pipe and attaches no client. A thread keeps that drained, so the daemon
    /// stores nothing for a slow reader. Dropping the watch, or the death of this process, closes
    /// the pipe. Any number of watches in one process can share a pane.
    ///
    /// # Errors
    /// The [usual errors](Error) and [`PaneDead`](Error::PaneDead). A pipe that somebody else set is
    /// never disturbed: from 3.8 such a pane is read through a control client, and before that it
    /// is [`Unsupported`](Error::Unsupported).
    #[doc(alias = "pipe-pane")]
    pub fn watch(&self) -> Result<PaneWatch> {
        self.watch_with(WatchOptions::new())
    }

    /// As [`watch`](Self::watch), with another buffer size.
    ///
    /// # Errors
    /// As [`watch`](Self::watch), and [`InvalidInput`](Error::InvalidInput) for a buffer of 0 bytes.
    pub fn watch_with(&self, options: WatchOptions) -> Result<PaneWatch> {
        if options.buffer == 0 {
            return Err(Error::invalid(
                "watch buffer",
                "it must hold at least one byte",
            ));
        }
        self.daemon
            .call()
            .require(&self.target())
            .guard(quirks::refuse_dead(self))
            .run()?;
        let watch = PaneWatch {
            pane: self.clone(),
            feed: Arc::new(Feed::new(options.buffer, "bytes")),
            shared: Shared::of(self),
        };
        let mut worker = lock(&watch.shared.worker);
        let mut feeds = lock(&watch.shared.feeds);
        if feeds.is_empty() {
            drop(feeds);
            worker.take();
            let (tap, feeds) = (
                Tap::open(self, options.risk_control)?,
                watch.shared.feeds.clone(),
            );
            lock(&feeds).push(watch.feed.clone());
            *worker = Some(Worker::spawn(move |stop| {
                let end = tap.run(&stop, |bytes| {
                    lock(&feeds).iter().for_each(|feed| feed.push(bytes))
                });
                lock(&feeds)
                    .drain(..)
                    .for_each(|feed| feed.close(end.clone()));
            })?);
        } else {
            feeds.push(watch.feed.clone());
            drop(feeds);
        }
        drop(worker);
        Ok(watch)
    }
}

impl PaneWatch {
    /// The next bytes, or `None` once the pane has ended and everything has been read.
    ///
    /// # Errors
    /// [`WaitTimedOut`](Error::WaitTimedOut) and [`Gap`](Error::Gap) leave the watch usable.
    /// [`PaneBusy`](Error::PaneBusy) ends it: somebody closed or replaced the pipe.
    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Option<Vec<u8>>> {
        self.feed.take(1 << 20, timeout)
    }
}

impl io::Read for PaneWatch {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() {
            return Ok(0);
        }
        let bytes = self
            .feed
            .take(buffer.len(), Duration::MAX)
            .map_err(io::Error::other)?
            .unwrap_or_default();
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}

impl Drop for PaneWatch {
    fn drop(&mut self) {
        let mut worker = lock(&self.shared.worker);
        let mut feeds = lock(&self.shared.feeds);
        feeds.retain(|feed| !Arc::ptr_eq(feed, &self.feed));
        if feeds.is_empty() {
            drop(feeds);
            worker.take();
        }
    }
}

impl fmt::Debug for PaneWatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PaneWatch").field(&self.pane).finish()
    }
}
