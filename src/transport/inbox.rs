//! Cutting what a daemon sends into messages.

use std::os::unix::net::UnixStream;

use super::Endpoint;
use super::wire::{self, Incoming};
use crate::base::error::Error;
use crate::host::stream::{self, Received};
use crate::host::{Fault, Overtime};

const FIRST_ROOM: usize = 2048;

/// The bytes that have come on one connection.
pub(super) struct Inbox {
    /// It grows until it has room for the longest message after the start of another. Most replies
    /// are short, and a short program pays for each page that it touches.
    buffer: Vec<u8>,
    /// The bytes from `start` to `end` have been read and not yet given out.
    start: usize,
    end: usize,
}

impl Inbox {
    pub fn new() -> Self {
        Self {
            buffer: vec![0; FIRST_ROOM],
            start: 0,
            end: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    pub fn next(
        &mut self,
        endpoint: &Endpoint,
        connection: &UnixStream,
        time: &mut Overtime,
    ) -> Result<Incoming<'_>, Fault> {
        let length = loop {
            if let Some(length) = wire::whole_length(&self.buffer[self.start..self.end])? {
                break length;
            }
            if self.end == self.buffer.len() {
                self.buffer.resize(2 * wire::LONGEST, 0);
            }
            self.buffer.copy_within(self.start..self.end, 0);
            self.end -= self.start;
            self.start = 0;
            time.wait(|by| stream::wait_to_read(connection, by))?;
            match stream::read_some(connection, &mut self.buffer[self.end..])? {
                Received::Bytes(count) => self.end += count,
                Received::Nothing => {}
                Received::End if self.end == 0 || endpoint.is_closing_by(time.deadline) => {
                    return Err(Fault::Lost);
                }
                Received::End => {
                    return Err(Error::protocol("the connection ended inside a message").into());
                }
            }
        };
        let message = &self.buffer[self.start..][..length];
        self.start += length;
        Ok(wire::decode(message)?)
    }
}
