//! A watch whose bytes are made into something else, such as lines.

use std::collections::VecDeque;
use std::task::Poll;
use std::time::Duration;

use super::output::PaneWatch;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::Operate;

/// Makes items of a pane's bytes. It starts afresh after a gap.
pub(super) trait Decoder: Default {
    type Item;
    /// What an error calls one item.
    const WHAT: &'static str;

    /// The item that `byte` completes.
    fn decode(&mut self, byte: u8) -> Option<Self::Item>;

    /// The item that only the end of the output completes.
    fn last(&mut self) -> Option<Self::Item> {
        None
    }
}

#[derive(Debug)]
pub(super) struct Decoded<D: Decoder> {
    pub watch: PaneWatch,
    decoder: D,
    /// The whole items that the caller has not been given yet, each with the offset after it.
    items: VecDeque<(D::Item, u64)>,
    /// The offset that follows the last item or gap that the caller has been given.
    pub offset: u64,
}

impl<D: Decoder> Decoded<D> {
    pub fn new(watch: PaneWatch) -> Self {
        Self {
            offset: watch.offset(),
            watch,
            decoder: D::default(),
            items: VecDeque::new(),
        }
    }

    pub fn recv_timeout(&mut self, timeout: Duration) -> Result<Option<D::Item>> {
        let daemon = self.watch.daemon().clone();
        let deadline = daemon.deadline(timeout);
        // Output with no item in it can go on for ever. Once time is up, only what is there counts.
        let mut last = None;
        let is_over = |watch: &PaneWatch| {
            deadline.passed() && watch.offset() > *last.get_or_insert(watch.arrived())
        };
        match self.poll(deadline, is_over)? {
            Poll::Ready(item) => Ok(item),
            Poll::Pending => {
                let what = format!("{} from the watch", D::WHAT);
                Err(deadline.missed(what, Text::default()))
            }
        }
    }

    pub fn try_recv(&mut self) -> Result<Poll<Option<D::Item>>> {
        let daemon = self.watch.daemon().clone();
        // An event loop may wait for the descriptor to become readable afresh, so all must be read.
        self.poll(daemon.deadline(Duration::ZERO), |_| false)
    }

    fn poll(
        &mut self,
        deadline: Deadline,
        mut is_over: impl FnMut(&PaneWatch) -> bool,
    ) -> Result<Poll<Option<D::Item>>> {
        loop {
            if let Some((item, end)) = self.items.pop_front() {
                self.offset = end;
                return Ok(Poll::Ready(Some(item)));
            }
            if is_over(&self.watch) {
                return Ok(Poll::Pending);
            }
            match self.watch.poll(deadline) {
                Ok(Poll::Ready(Some(bytes))) => self.decode(&bytes),
                Ok(Poll::Ready(None)) => {
                    self.offset = self.watch.offset();
                    return Ok(Poll::Ready(self.decoder.last()));
                }
                Ok(Poll::Pending) => return Ok(Poll::Pending),
                Err(gap @ Error::Gap { .. }) => {
                    (self.decoder, self.offset) = (D::default(), self.watch.offset());
                    return Err(gap);
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Takes in the `bytes` that the watch has just given.
    fn decode(&mut self, bytes: &[u8]) {
        let start = self.watch.offset().saturating_sub(bytes.len() as u64);
        for (end, &byte) in (start + 1..).zip(bytes) {
            if let Some(item) = self.decoder.decode(byte) {
                self.items.push_back((item, end));
            }
        }
    }
}
