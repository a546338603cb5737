//! Reading a store from some offset on, across its segments, and as it grows.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::contents::name_of;
use super::{Contents, Flow, SEGMENT, Store, Tap};
use crate::base::deadline::Deadline;
use crate::base::error::Result;
use crate::host::Host;
use crate::host::stream::{self, Received};

/// How long a segment that is large enough to be closed may be silent before the next is looked
/// for, by a tap that is not told of new files.
const CLOSING: Duration = Duration::from_millis(10);

/// How often such a tap's store is listed while bytes keep coming.
const LISTING: Duration = Duration::from_secs(1);
/// How long a tap may give nothing of bytes that the store is seen to have.
const STALL: Duration = Duration::from_secs(10);

/// Holds a store open for as long as it lives, and reads it.
pub(crate) struct Reader {
    store: Store,
    tap: Box<dyn Tap>,
    /// The offset of the next byte.
    offset: u64,
    /// The start of the segment that the tap is on, once it is on one.
    segment: Option<u64>,
    /// What the store held when it was last listed.
    known: Contents,
    listed: Instant,
    /// Whether any bytes have come since then.
    has_read: bool,
    /// Since when the tap has given nothing, though the store has more.
    stalled: Option<Instant>,
}

/// What comes next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Piece {
    /// This many bytes, and at least one.
    Bytes(usize),
    /// This many bytes were removed before they had been read.
    Gap(u64),
    /// Nothing, and the store has been seen to have no more yet.
    Silence,
    /// Nothing, though the store has more or could not be listed.
    Delay,
    /// Nothing, because the wait was stopped.
    Stopped,
    /// The pane's pipe has closed, and all that came through it has been read.
    End,
}

impl Store {
    /// A reader at the end of `contents`, which it has just had. `None` if it has gone.
    pub fn reader(&self, contents: Contents) -> Result<Option<Reader>> {
        Ok(self.tap()?.map(|tap| Reader {
            store: self.clone(),
            tap,
            offset: contents.stored.end,
            segment: None,
            known: contents,
            listed: self.host.limits().clock.now(),
            has_read: false,
            stalled: None,
        }))
    }
}

impl Reader {
    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// What the store held when it was last listed.
    pub fn known(&self) -> &Contents {
        &self.known
    }

    /// Has a reader that has read nothing yet start at `offset`.
    pub fn start_at(&mut self, offset: u64) {
        self.offset = offset;
    }

    /// Holds its later steps to the limits of `host`.
    pub fn move_to(&mut self, host: &Host) {
        self.store = self.store.on(host);
    }

    /// The next piece, for which it waits until `due`, or until `stop` is readable.
    pub fn next(
        &mut self,
        buffer: &mut [u8],
        stop: Option<BorrowedFd>,
        due: Deadline,
    ) -> Result<Piece> {
        let is_stale = !self.tap.is_told_of_files() && due.clock().since(self.listed) >= LISTING;
        if is_stale && self.has_read && !self.try_to_list()? {
            return Ok(Piece::Delay);
        }
        // Whether the store has been listed since `due`.
        let mut is_final = false;
        loop {
            if let Some(piece) = self.take(buffer)? {
                self.stalled = None;
                return Ok(piece);
            }
            let is_behind = self.offset < self.known.stored.end;
            if !is_behind && self.known.flow != Flow::Open {
                return self.store.require_sound(&self.known).map(|()| Piece::End);
            }
            match (is_final, is_behind) {
                (true, true) => return self.bear_delay(due),
                (true, false) => return Ok(Piece::Silence),
                _ => {}
            }
            let woken = if self.tap.has_other_files() {
                Woken::Due
            } else if self.may_be_at_a_segments_end() {
                self.wait(stop, due.at_most(CLOSING))
            } else {
                self.wait(stop, due)
            };
            if woken == Woken::Stop {
                return Ok(Piece::Stopped);
            }
            if woken == Woken::Due {
                is_final = due.passed();
                if !self.try_to_list()? {
                    return Ok(Piece::Delay);
                }
            }
        }
    }

    /// Finds out what the store holds now.
    pub fn list(&mut self) -> Result<()> {
        let removed = || {
            let cause = "it was removed before all of it had been read";
            self.store.failure("read", io::ErrorKind::NotFound, cause)
        };
        self.listed = self.store.host.limits().clock.now();
        self.known = self.store.contents()?.ok_or_else(removed)?;
        self.has_read = false;
        Ok(())
    }

    /// As [`list`](Self::list), but a failure that may pass gives false.
    pub fn try_to_list(&mut self) -> Result<bool> {
        match self.list() {
            Err(error) if error.is_timeout() || error.is_retryable() => Ok(false),
            listed => listed.map(|()| true),
        }
    }

    /// What can be had without waiting, by what is known of the store.
    fn take(&mut self, buffer: &mut [u8]) -> Result<Option<Piece>> {
        let segment = self.known.segment_of(self.offset);
        if let Some(start) = segment.filter(|&start| self.segment < Some(start)) {
            self.tap.turn_to(&name_of(start), self.offset - start)?;
            self.segment = segment;
        }
        if let Received::Bytes(count) = self.tap.read(buffer)? {
            self.offset += count as u64;
            self.has_read = true;
            return Ok(Some(Piece::Bytes(count)));
        }
        if segment.is_some() {
            return Ok(None);
        }
        // Bytes of the old segment may still be on their way, so the old tap is of no more use.
        let Some(tap) = self.store.tap()? else {
            return self.list().map(|()| None);
        };
        let lost = self.known.stored.start - self.offset;
        (self.tap, self.segment, self.offset) = (tap, None, self.known.stored.start);
        Ok(Some(Piece::Gap(lost)))
    }

    /// The store has just answered, so a tap that stays silent for long has broken.
    fn bear_delay(&mut self, due: Deadline) -> Result<Piece> {
        let since = *self.stalled.get_or_insert(due.clock().now());
        if due.clock().since(since) < STALL {
            return Ok(Piece::Delay);
        }
        let cause = "the `tail` that follows it has stopped";
        Err(self.store.failure("read", io::ErrorKind::BrokenPipe, cause))
    }

    fn may_be_at_a_segments_end(&self) -> bool {
        let is_large = |start| self.offset - start >= SEGMENT;
        !self.tap.is_told_of_files() && self.has_read && self.segment.is_some_and(is_large)
    }

    fn wait(&self, stop: Option<BorrowedFd>, due: Deadline) -> Woken {
        let all = [self.tap.fd()].into_iter().chain(stop);
        let mut fds = Vec::from_iter(all.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)));
        match stream::wait(&mut fds, due) {
            _ if fds[1..].iter().any(|stop| !stop.revents().is_empty()) => Woken::Stop,
            Ok(()) => Woken::Readable,
            Err(_) => Woken::Due,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Woken {
    Stop,
    Readable,
    /// The store should be listed.
    Due,
}
