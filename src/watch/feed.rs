//! The bounded queue between a watch's thread and its reader.

use std::collections::VecDeque;
use std::mem;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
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
    /// How many items were dropped since the reader was last told.
    lost: u64,
    /// How the feed ended, once it has.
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
        let dropped_old = excess.min(queue.items.len());
        let dropped_new = excess - dropped_old;
        queue.items.drain(..dropped_old);
        queue.lost += excess as u64;
        queue.items.extend(items[dropped_new..].iter().cloned());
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
                lost: mem::take(&mut queue.lost),
                unit: self.unit,
            });
        }
        let count = most.min(queue.items.len());
        if count > 0 {
            let (front, back) = queue.items.as_slices();
            let from_front = count.min(front.len());
            let taken = [&front[..from_front], &back[..count - from_front]].concat();
            queue.items.drain(..count);
            return Ok(Some(taken));
        }
        match &mut queue.end {
            Some(end) => {
                // An error is reported once. After it the feed has simply ended.
                mem::replace(end, Ok(()))?;
                Ok(None)
            }
            None => Err(Error::waited(
                format!("{} from the watch", self.unit),
                timeout,
                Text::default(),
            )),
        }
    }
}
