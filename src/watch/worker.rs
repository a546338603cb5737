//! The thread that reads for a watch, and how it is stopped.

use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::panic::{self, AssertUnwindSafe};

use rustix::event::{PollFd, PollFlags};

use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::fork::Owner;
use crate::base::thread::Thread;
use crate::host::stream;

/// A thread that is told to stop, and waited for, on drop.
pub(super) struct Worker {
    stop: UnixStream,
    thread: Option<Thread<()>>,
    owner: Owner,
}

impl Worker {
    /// `work` is given a descriptor that becomes readable when it should return. `finish` is told
    /// how it ended, even if that was by a panic, so that no reader is left waiting.
    pub fn spawn(
        work: impl FnOnce(&UnixStream) -> Result<()> + Send + 'static,
        finish: impl FnOnce(Result<()>) + Send + 'static,
    ) -> Result<Self> {
        let failed = |error| Error::io("start a watch's thread", error);
        let (stop, stopped) = UnixStream::pair().map_err(failed)?;
        let run = move || {
            let end = panic::catch_unwind(AssertUnwindSafe(|| work(&stopped)));
            let panicked = || Error::io("go on watching", io::Error::other("the thread panicked"));
            finish(end.unwrap_or_else(|_| Err(panicked())));
        };
        Ok(Self {
            stop,
            thread: Some(Thread::spawn("tmuxkit-watch", run).map_err(failed)?),
            owner: Owner::default(),
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if self.owner.is_this_process() {
            // Closing it would not end it while a child has a copy.
            let _ = self.stop.shutdown(Shutdown::Both);
            self.thread.take().map(Thread::join);
        }
    }
}

/// Why a worker's wait ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Woken {
    /// The worker should return.
    Stop,
    /// One of its sources is readable.
    Readable,
    TimedOut,
}

/// Waits until `stop` or one of `sources` is readable.
pub(super) fn wait<'a>(
    stop: &'a UnixStream,
    sources: impl IntoIterator<Item = BorrowedFd<'a>>,
    deadline: Deadline,
) -> Woken {
    let all = [stop.as_fd()].into_iter().chain(sources);
    let mut fds = Vec::from_iter(all.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)));
    let waited = stream::wait(&mut fds, deadline);
    match waited {
        _ if !fds[0].revents().is_empty() => Woken::Stop,
        Ok(()) => Woken::Readable,
        Err(_) => Woken::TimedOut,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::time::Duration;

    use super::*;
    use crate::base::operation::Limits;
    use crate::watch::feed::Feed;

    #[test]
    fn a_panic_reaches_the_reader_as_an_error() -> Result<()> {
        let feed = Arc::new(Feed::<u8>::new(1, "bytes")?);
        let ending = feed.clone();
        let _worker = Worker::spawn(|_| panic!("on purpose"), move |end| ending.close(end))?;
        let read = feed.take(1, Limits::new(Duration::from_secs(30)).step());
        assert!(matches!(read, Err(Error::Io { .. })), "{read:?}");
        Ok(())
    }
}
