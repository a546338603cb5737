//! The bounded queue between a watch's thread and its reader.

use std::collections::VecDeque;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::mem;
use std::ops::Range;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Condvar, Mutex, PoisonError};
use std::task::Poll;

use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::fork::Owner;
use crate::base::lock::lock;
use crate::base::text::Text;

/// A queue that never blocks its writer. When full it drops its oldest items, so the gap is always
/// exactly where the reader is.
pub(super) struct Feed<T> {
    queue: Mutex<Queue<T>>,
    arrived: Condvar,
    taken: Condvar,
    /// A pipe that holds one byte for as long as the reader has something to take.
    flag: (PipeReader, PipeWriter),
    capacity: usize,
    unit: &'static str,
    owner: Owner,
}

struct Queue<T> {
    items: VecDeque<T>,
    /// How many items were dropped since the reader was last told.
    lost: u64,
    /// How many items come before those that are lost or queued. It is below 0 while there are
    /// items from before counting began.
    position: i128,
    /// How the feed ended, once it has.
    end: Option<Result<()>>,
    /// Whether the byte is in the pipe.
    is_flagged: bool,
}

impl<T> Queue<T> {
    fn reached(&self) -> i128 {
        self.position + i128::from(self.lost) + self.items.len() as i128
    }

    fn is_idle(&self) -> bool {
        self.items.is_empty() && self.lost == 0 && self.end.is_none()
    }
}

impl<T: Clone> Feed<T> {
    pub fn new(capacity: usize, unit: &'static str) -> Result<Self> {
        Ok(Self {
            queue: Mutex::new(Queue {
                items: VecDeque::new(),
                lost: 0,
                position: 0,
                end: None,
                is_flagged: false,
            }),
            arrived: Condvar::new(),
            taken: Condvar::new(),
            flag: io::pipe().map_err(|error| Error::unsent("make a watch's pipe", error))?,
            capacity,
            unit,
            owner: Owner::default(),
        })
    }

    pub fn push(&self, items: &[T]) {
        if items.is_empty() {
            return;
        }
        let mut queue = lock(&self.queue);
        let excess = (queue.items.len() + items.len()).saturating_sub(self.capacity);
        let dropped_old = excess.min(queue.items.len());
        let dropped_new = excess - dropped_old;
        queue.items.drain(..dropped_old);
        queue.lost += excess as u64;
        queue.items.extend(items[dropped_new..].iter().cloned());
        self.update_flag(&mut queue);
        drop(queue);
        self.arrived.notify_one();
    }

    /// Tells the reader of `count` items that are missing after those in the queue. Those are
    /// dropped too, so that the gap is where the reader is.
    pub fn lose(&self, count: u64) {
        if count > 0 {
            let mut queue = lock(&self.queue);
            queue.lost += queue.items.len() as u64 + count;
            queue.items.clear();
            self.update_flag(&mut queue);
            self.arrived.notify_one();
        }
    }

    /// Has the reader count from `position`. Nothing may have been pushed or lost yet.
    pub fn move_to(&self, position: impl Into<i128>) {
        lock(&self.queue).position = position.into();
    }

    /// The positions of the items that have come, and that the reader has not been told of.
    pub fn unread(&self) -> Range<u64> {
        // A child of `fork` could wait for the lock for ever.
        if !self.owner.is_this_process() {
            return 0..0;
        }
        let queue = lock(&self.queue);
        queue.position.max(0) as u64..queue.reached().max(0) as u64
    }

    /// Waits until the items up to `position` have come, or the feed is closed.
    pub fn wait_to_reach(&self, position: u64, deadline: Deadline) {
        if !self.owner.is_this_process() {
            return;
        }
        let mut queue = lock(&self.queue);
        while queue.reached() < position.into() && queue.end.is_none() && !deadline.passed() {
            let woken = self.arrived.wait_timeout(queue, deadline.slice());
            (queue, _) = woken.unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Whether the reader leaves fewer than `count` items by `deadline`, or the feed is closed.
    pub fn comes_below(&self, count: usize, deadline: Deadline) -> bool {
        let is_full = |queue: &mut Queue<T>| queue.items.len() >= count && queue.end.is_none();
        let waited = (self.taken).wait_timeout_while(lock(&self.queue), deadline.slice(), is_full);
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    /// Nothing more will come. The reader gets `end` after what is queued.
    pub fn close(&self, end: Result<()>) {
        if !self.owner.is_this_process() {
            return;
        }
        let mut queue = lock(&self.queue);
        queue.end.get_or_insert(end);
        self.update_flag(&mut queue);
        drop(queue);
        self.arrived.notify_all();
        self.taken.notify_all();
    }

    pub fn is_closed(&self) -> bool {
        lock(&self.queue).end.is_some()
    }

    /// From one to `most` items, or `None` at the end.
    pub fn take(&self, most: usize, deadline: Deadline) -> Result<Option<Vec<T>>> {
        match self.poll(most, deadline)? {
            Poll::Ready(taken) => Ok(taken),
            Poll::Pending => {
                let what = format!("{} from the watch", self.unit);
                Err(deadline.missed(what, Text::default()))
            }
        }
    }

    /// As [`take`](Self::take), but running out of time is no error.
    pub fn poll(&self, most: usize, deadline: Deadline) -> Result<Poll<Option<Vec<T>>>> {
        if !self.owner.is_this_process() {
            let reason = "it was opened before a `fork`, and only the parent can read it";
            return Err(Error::invalid("watch", reason));
        }
        let mut queue = lock(&self.queue);
        while queue.is_idle() && !deadline.passed() {
            let woken = self.arrived.wait_timeout(queue, deadline.slice());
            (queue, _) = woken.unwrap_or_else(PoisonError::into_inner);
        }
        if deadline.is_cancelled() {
            return Err(Error::Cancelled);
        }
        if queue.lost > 0 {
            let (lost, unit) = (mem::take(&mut queue.lost), self.unit);
            queue.position += i128::from(lost);
            self.update_flag(&mut queue);
            return Err(Error::Gap { lost, unit });
        }
        let count = most.min(queue.items.len());
        if count > 0 {
            let (front, back) = queue.items.as_slices();
            let from_front = count.min(front.len());
            let taken = [&front[..from_front], &back[..count - from_front]].concat();
            queue.items.drain(..count);
            queue.position += count as i128;
            self.taken.notify_one();
            self.update_flag(&mut queue);
            return Ok(Poll::Ready(Some(taken)));
        }
        match &mut queue.end {
            Some(end) => {
                // An error is reported once. After it the feed has simply ended.
                mem::replace(end, Ok(()))?;
                Ok(Poll::Ready(None))
            }
            None => Ok(Poll::Pending),
        }
    }

    /// Both ends of the pipe are ours and it never holds more than one byte, so nothing here
    /// blocks.
    fn update_flag(&self, queue: &mut Queue<T>) {
        let (reader, writer) = &self.flag;
        queue.is_flagged = match (queue.is_idle(), queue.is_flagged) {
            (false, false) => (&*writer).write_all(b".").is_ok(),
            (true, true) => (&*reader).read_exact(&mut [0]).is_err(),
            (_, unchanged) => unchanged,
        };
    }
}

/// It is readable for as long as [`Feed::poll`] would not be pending.
impl<T> AsFd for Feed<T> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.flag.0.as_fd()
    }
}
