//! Cutting what a daemon sends into messages.

use std::os::unix::net::UnixStream;
use std::thread;
use std::time::Instant;

use super::Endpoint;
use super::wire::{self, Incoming};
use crate::base::deadline::Deadline;
use crate::base::error::Error;
use crate::host::Fault;
use crate::host::stream::{self, Received};

/// The bytes that have come on one connection.
pub(super) struct Inbox {
    /// It has room for the longest message after the start of another.
    buffer: Box<[u8]>,
    /// The bytes from `start` to `end` have been read and not yet given out.
    start: usize,
    end: usize,
    /// Until this has passed, it keeps trying to read and does not sleep.
    eager: Option<Instant>,
}

impl Inbox {
    pub fn new() -> Self {
        Self {
            buffer: vec![0; 2 * wire::LONGEST].into(),
            start: 0,
            end: 0,
            eager: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    pub fn expect_by(&mut self, time: Instant) {
        self.eager = Some(time);
    }

    pub fn next(
        &mut self,
        endpoint: &Endpoint,
        connection: &UnixStream,
        deadline: Deadline,
    ) -> Result<Incoming<'_>, Fault> {
        let length = loop {
            match wire::whole_length(&self.buffer[self.start..self.end])? {
                Some(length) => break length,
                None => self.fill(endpoint, connection, deadline)?,
            }
        };
        let message = &self.buffer[self.start..][..length];
        self.start += length;
        Ok(wire::decode(message)?)
    }

    fn fill(
        &mut self,
        endpoint: &Endpoint,
        connection: &UnixStream,
        deadline: Deadline,
    ) -> Result<(), Fault> {
        self.buffer.copy_within(self.start..self.end, 0);
        self.end -= self.start;
        self.start = 0;
        let room = &mut self.buffer[self.end..];
        let mut received = Received::Nothing;
        while received == Received::Nothing && Some(deadline.clock().now()) < self.eager {
            thread::yield_now();
            received = stream::read_some(connection, room)?;
        }
        if received == Received::Nothing {
            stream::wait_to_read(connection, deadline)?;
            received = stream::read_some(connection, room)?;
        }
        match received {
            Received::Bytes(count) => self.end += count,
            Received::Nothing => {}
            Received::End if self.end == 0 || endpoint.is_closing() => return Err(Fault::Lost),
            Received::End => {
                return Err(Error::protocol("the connection ended inside a message").into());
            }
        }
        Ok(())
    }
}
