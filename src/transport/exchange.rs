//! The client's side of one running invocation: it reads and writes streams for the daemon.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;

use rustix::io::Errno;

use super::wire::{self, Incoming, Outbox, Outgoing};
use super::{Endpoint, INPUT_LIMIT, Reply, Request};
use crate::base::error::Error;
use crate::host::{self, Fault, stream};

/// The daemon names a standard stream by its descriptor, and a file by its path with none.
const STDIN: i32 = 0;
const STDOUT: i32 = 1;
const STDERR: i32 = 2;
const NO_DESCRIPTOR: i32 = -1;

/// Where the bytes of one of the daemon's streams go.
enum Sink {
    Stdout,
    Stderr,
    File(host::Sink),
    Nowhere,
}

pub(super) struct Exchange<'a> {
    connection: &'a UnixStream,
    request: &'a Request<'a>,
    endpoint: &'a Endpoint,
    /// The open streams, by the numbers that the daemon gave them.
    sinks: BTreeMap<i32, Sink>,
    reply: Reply,
}

impl<'a> Exchange<'a> {
    pub fn new(
        endpoint: &'a Endpoint,
        connection: &'a UnixStream,
        request: &'a Request<'a>,
    ) -> Self {
        Self {
            connection,
            request,
            endpoint,
            sinks: BTreeMap::new(),
            reply: Reply::default(),
        }
    }

    /// Carries on where an earlier invocation has opened stdout.
    pub fn resume(&mut self) {
        self.sinks.insert(STDOUT, Sink::Stdout);
    }

    pub fn has_printed(&self) -> bool {
        !self.reply.stdout.is_empty()
    }

    pub fn has_stderr(&self) -> bool {
        self.sinks.contains_key(&STDERR)
    }

    pub fn ignore_further_output(&mut self) {
        self.sinks.insert(STDOUT, Sink::Nowhere);
    }

    pub fn into_reply(self) -> Reply {
        self.reply
    }

    /// Does what the daemon asks. True if the invocation has ended.
    pub fn handle(&mut self, message: Incoming<'_>) -> Result<bool, Fault> {
        match message {
            Incoming::Exit { status, message } => {
                self.reply.status = status;
                self.reply.stderr.extend_from_slice(message);
                return Ok(true);
            }
            // The commands may not have reached their end, which the caller checks for itself.
            Incoming::Shutdown => return Ok(true),
            Incoming::ReadOpen { stream, fd, path } => self.read(stream, fd, path)?,
            Incoming::WriteOpen {
                stream,
                fd,
                flags,
                path,
            } => self.open(stream, fd, flags, path)?,
            Incoming::Write { stream, data } => self.write(stream, data)?,
            Incoming::WriteClose { stream } => drop(self.sinks.remove(&stream)),
            Incoming::OtherVersion => {
                return Err(Error::protocol("a version message in mid-command").into());
            }
            Incoming::Nothing => {}
        }
        let limit = self.endpoint.output_limit;
        if self.reply.printed() > limit.saturating_add(self.request.framing) {
            return Err(Fault::Overflow);
        }
        Ok(false)
    }

    /// Sends the daemon all of stdin or of a file.
    fn read(&self, stream: i32, fd: i32, path: &[u8]) -> Result<(), Fault> {
        let contents = match (fd, path) {
            (STDIN, _) | (NO_DESCRIPTOR, b"/dev/stdin") => Ok(Cow::Borrowed(self.request.stdin)),
            (NO_DESCRIPTOR, _) => {
                // It is a file of the daemon's machine. A remote one must never get one of ours.
                let (host, path) = (&self.endpoint.host, OsStr::from_bytes(path));
                let read = host.read(path.as_ref(), INPUT_LIMIT, self.request.deadline)?;
                read.map(Cow::Owned)
            }
            _ => Err(Errno::BADF.into()),
        };
        if let Ok(contents) = &contents {
            for chunk in contents.chunks(wire::PAYLOAD_LIMIT - size_of_val(&stream)) {
                self.send(Outgoing::Read, stream, chunk)?;
            }
        }
        self.send(Outgoing::ReadDone, stream, &errno(&contents))
    }

    fn open(&mut self, stream: i32, fd: i32, flags: i32, path: &[u8]) -> Result<(), Fault> {
        let sink = match (fd, path) {
            (STDOUT, _) | (NO_DESCRIPTOR, b"/dev/stdout") => Ok(Sink::Stdout),
            (STDERR, _) | (NO_DESCRIPTOR, b"/dev/stderr") => Ok(Sink::Stderr),
            (NO_DESCRIPTOR, _) => {
                let (host, path) = (&self.endpoint.host, OsStr::from_bytes(path));
                self.request.deadline.limits().note_change();
                let made = host.create(path.as_ref(), flags, self.request.deadline)?;
                made.map(Sink::File)
            }
            _ => Err(Errno::BADF.into()),
        };
        let errno = errno(&sink);
        if let Ok(sink) = sink {
            self.sinks.insert(stream, sink);
        }
        self.send(Outgoing::WriteReady, stream, &errno)
    }

    fn write(&mut self, stream: i32, data: &[u8]) -> Result<(), Fault> {
        match self.sinks.get(&stream) {
            Some(Sink::Stdout) => self.reply.stdout.extend_from_slice(data),
            Some(Sink::Stderr) => self.reply.stderr.extend_from_slice(data),
            Some(Sink::File(add)) => add(data, self.request.deadline)?,
            Some(Sink::Nowhere) => {}
            None => return Err(Error::protocol("a write to a stream that is not open").into()),
        }
        Ok(())
    }

    /// Sends a message about `stream`. If the daemon has hung up, the next read reports that.
    fn send(&self, kind: Outgoing, stream: i32, rest: &[u8]) -> Result<(), Fault> {
        let mut outbox = Outbox::default();
        outbox.push(kind, &[&stream.to_ne_bytes(), rest]);
        stream::write_all(self.connection, &outbox.0, self.request.deadline).map(drop)
    }
}

/// The outcome of a file operation, as the daemon is told it: 0, or the system's error number.
/// An error that has only a kind gets a number which is the same on every system.
fn errno<T>(outcome: &io::Result<T>) -> [u8; 4] {
    let number = |error: &io::Error| {
        let by_kind = match error.kind() {
            io::ErrorKind::NotFound => Errno::NOENT,
            io::ErrorKind::PermissionDenied => Errno::ACCESS,
            _ => Errno::IO,
        };
        error.raw_os_error().unwrap_or(by_kind.raw_os_error())
    };
    outcome.as_ref().err().map_or(0, number).to_ne_bytes()
}
