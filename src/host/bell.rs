//! Waking a thread when a [`Store`](super::store::Store) changes.

use std::any::Any;
use std::fmt;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::stream;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};

/// What one thread waits on, for any number of stores. Clones are the same bell.
///
/// Its descriptor is readable from a ring until it is [reset](Self::reset).
#[derive(Debug, Clone)]
pub(crate) struct Bell(Arc<(UnixStream, UnixStream)>);

/// Ties a bell to one store, until it is dropped.
pub(crate) struct Cord {
    pub(super) signs: Arc<Signs>,
    /// What the machine needs for that.
    pub(super) _tie: Box<dyn Any + Send + Sync>,
}

/// What has happened to a store since its [`Cord`] was last asked.
pub(super) struct Signs {
    bell: Bell,
    has_rung: AtomicBool,
    /// Whether a file has come or gone.
    has_other_files: AtomicBool,
}

impl Bell {
    pub fn new() -> Result<Self> {
        let made = stream::pair().and_then(|pair| pair.1.set_nonblocking(true).map(|()| pair));
        let pair = made.map_err(|error| Error::unsent("make a socket to wait on", error))?;
        Ok(Self(Arc::new(pair)))
    }

    /// Sleeps until it rings, or until `due`, and resets it.
    pub fn wait(&self, due: Deadline) {
        let _ = stream::wait_to_read(self, due);
        self.reset();
    }

    /// Ask its cords after this, so that no ring is missed.
    pub(super) fn reset(&self) {
        let _ = stream::read_some(&self.0.1, &mut [0; 1024]);
    }
}

impl AsFd for Bell {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.1.as_fd()
    }
}

#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "only Linux rings")
)]
impl Signs {
    pub fn new(bell: &Bell) -> Self {
        Self {
            bell: bell.clone(),
            has_rung: false.into(),
            has_other_files: false.into(),
        }
    }

    /// Rings the bell, unless nobody has asked about the last ring yet.
    pub fn ring(&self, has_other_files: bool) {
        self.has_other_files
            .fetch_or(has_other_files, Ordering::SeqCst);
        if !self.has_rung.swap(true, Ordering::SeqCst) {
            let _ = stream::write_some(&self.bell.0.0, b".");
        }
    }
}

impl Cord {
    /// Whether the store has changed since this was last asked. Only then can it ring again.
    pub fn has_rung(&self) -> bool {
        self.signs.has_rung.swap(false, Ordering::SeqCst)
    }

    /// Whether a file has come or gone since this was last asked.
    pub(super) fn has_other_files(&self) -> bool {
        self.signs.has_other_files.swap(false, Ordering::SeqCst)
    }
}

impl fmt::Debug for Cord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cord").finish_non_exhaustive()
    }
}
