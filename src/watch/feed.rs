//! A thread that reads for a watch, and the bounded queue between it and the caller.

use std::collections::VecDeque;
use std::os::unix::net::UnixStream;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::text::Text;

/// No holder of our locks leaves anything half done, so a panic elsewhere need not spread.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A queue that never blocks its writer. When full it drops its oldest items, so the gap is always
/// exactly where the reader is.
pub(super) struct Feed<T> {
    queue: Mutex<Queue<T>>,
    arrived: Condvar,
    capacity: usize,
    unit: &'static str,
}

struct Queue<T> {
    items: VecDeque<T>,
    lost: u64,
    end: Option<Result<()>>,
}

impl<T: Clone> Feed<T> {
    pub fn new(capacity: usize, unit: &'static str) -> Self {
        Self {
            queue: Mutex::new(Queue {
                items: VecDeque::new(),
                lost: 0,
                end: None,
            }),
            arrived: Condvar::new(),
            capacity,
            unit,
        }
    }

    pub fn push(&self, items: &[T]) {
        let mut queue = lock(&self.queue);
        let excess = (queue.items.len() + items.len()).saturating_sub(self.capacity);
        let old = excess.min(queue.items.len());
        queue.items.drain(..old);
        queue.lost += excess as u64;
        queue.items.extend(items[excess - old..].iter().cloned());
        drop(queue);
        self.arrived.notify_one();
    }

    /// Nothing more will come. The reader gets `end` after what is queued.
    pub fn close(&self, end: Result<()>) {
        lock(&self.queue).end.get_or_insert(end);
        self.arrived.notify_all();
    }

    pub fn is_closed(&self) -> bool {
        lock(&self.queue).end.is_some()
    }

    /// From one to `most` items, or `None` at the end.
    pub fn take(&self, most: usize, timeout: Duration) -> Result<Option<Vec<T>>> {
        let idle = |queue: &mut Queue<T>| queue.items.is_empty() && queue.end.is_none();
        let (mut queue, _) = self
            .arrived
            .wait_timeout_while(lock(&self.queue), timeout, idle)
            .unwrap_or_else(PoisonError::into_inner);
        if queue.lost > 0 {
            return Err(Error::Gap {
                lost: std::mem::take(&mut queue.lost),
                unit: self.unit,
            });
        }
        let count = most.min(queue.items.len());
        if count > 0 {
            let (front, back) = queue.items.as_slices();
            let taken = [
                &front[..count.min(front.len())],
                &back[..count.saturating_sub(front.len())],
            ]
            .concat();
            queue.items.drain(..count);
            return Ok(Some(taken));
        }
        match &mut queue.end {
            Some(end) => std::mem::replace(end, Ok(())).map(|()| None),
            None => Err(Error::waited(
                format!("{} from the watch", self.unit),
                timeout,
                Text::default(),
            )),
        }
    }
}

/// A thread that is told to stop, and waited for, on drop.
pub(super) struct Worker {
    stop: Option<UnixStream>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    /// `work` is given a descriptor that becomes readable when it should return.
    pub fn spawn(work: impl FnOnce(UnixStream) + Send + 'static) -> Result<Self> {
        let failed = |error| Error::io("start a watch's thread", error);
        let (stop, stopped) = UnixStream::pair().map_err(failed)?;
        let thread = thread::Builder::new()
            .name("tmuxkit-watch".into())
            .spawn(|| work(stopped))
            .map_err(failed)?;
        Ok(Self {
            stop: Some(stop),
            thread: Some(thread),
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop.take();
        self.thread.take().map(JoinHandle::join);
    }
}

/// Waits until `stop` or one of `sources` is readable. `None` on a stop, and `Some(false)` if time ran out.
pub(super) fn readable(
    stop: &UnixStream,
    sources: &[std::os::fd::BorrowedFd<'_>],
    timeout: Duration,
) -> Option<bool> {
    use rustix::event::{PollFd, PollFlags};
    let mut fds = vec![PollFd::new(stop, PollFlags::IN)];
    fds.extend(
        sources
            .iter()
            .map(|fd| PollFd::from_borrowed_fd(*fd, PollFlags::IN)),
    );
    let ready =
        crate::host::stream::wait(&mut fds, crate::base::deadline::Deadline::after(timeout))
            .is_ok();
    fds[0].revents().is_empty().then_some(ready)
}
