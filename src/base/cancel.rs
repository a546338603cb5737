//! Ending calls and waits from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A switch that ends calls and waits from another thread.
///
/// Give it to [`Server::with_cancel`](crate::Server::with_cancel) or
/// [`Pane::with_cancel`](crate::Pane::with_cancel). Clones are the same switch, and it cannot be
/// turned back. Nothing in tmux is stopped by it: a program or a [`Job`](crate::Job) goes on.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let pane = server.new_session("work")?.pane;
/// use std::time::Duration;
///
/// use tmuxkit::{Cancel, Error};
///
/// let cancel = Cancel::new();
/// let pane = pane.with_cancel(&cancel);
/// let waiting = std::thread::spawn(move || pane.wait_for_text("never", Duration::MAX));
/// cancel.cancel();
/// assert!(matches!(waiting.join().unwrap(), Err(Error::Cancelled)));
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Returns a switch that has not been thrown.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Ends the calls and waits that have this switch within 100 ms, and refuses all later ones.
    /// It only sets a flag, so a signal handler may call it.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Release);
    }

    /// Returns whether [`cancel`](Self::cancel) has been called.
    #[must_use]
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
