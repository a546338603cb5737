//! Speaks to the daemon's socket as tmux's own client would. One connection runs one invocation.

use std::collections::HashMap;
use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::atomic::Ordering;

use rustix::event::PollFlags;
use rustix::io::Errno;

use super::wire::{self, Incoming, Outbox, Outgoing};
use super::{Endpoint, Fault, Reply, Request, files, stream};
use crate::base::deadline::Deadline;
use crate::base::error::Error;

/// Whether the daemon speaks our protocol version, asked without sending a command: a daemon of
/// another version objects to the first message, and ours hangs up when we do.
pub(super) fn speaks(endpoint: &Endpoint, deadline: Deadline) -> Result<bool, Fault> {
    if !wire::KNOWN_PLATFORM || endpoint.speaks.load(Ordering::Relaxed) {
        return Ok(wire::KNOWN_PLATFORM);
    }
    let stream = stream::connect(&endpoint.socket, deadline)?;
    let mut outbox = Outbox::default();
    outbox.push(
        Outgoing::Flags,
        &[&(wire::FLAG_UTF8 | wire::FLAG_NO_START).to_ne_bytes()],
    );
    stream::write_all(&stream, &outbox.0, deadline)?;
    // It fails only if the daemon has hung up already, which the read reports.
    let _ = stream.shutdown(Shutdown::Write);
    let speaks = match receive(&stream, deadline, |message| {
        Ok(Some(message != Incoming::OtherVersion))
    }) {
        Err(Fault::Lost) => true,
        answer => answer?,
    };
    endpoint.speaks.store(speaks, Ordering::Relaxed);
    Ok(speaks)
}

/// Runs `request`. `None` means that a daemon of another version threw it away unread.
pub(super) fn send(endpoint: &Endpoint, request: &Request<'_>) -> Result<Option<Reply>, Fault> {
    let stream = stream::connect(&endpoint.socket, request.deadline)?;
    let mut outbox = Outbox(Vec::with_capacity(1024));
    let cwd = if request.passive {
        env::current_dir().unwrap_or_default()
    } else {
        crate::host::os::working_dir()
    };
    identify(&mut outbox, 0, "", &cwd);
    if !request.passive {
        for (name, value) in
            env::vars_os().filter(|(name, _)| name != "TMUX" && name != "TMUX_PANE")
        {
            outbox.push_text(
                Outgoing::Environ,
                &[name.as_bytes(), b"=", value.as_bytes()].concat(),
            );
        }
    }
    if let Some(path) = request.path {
        outbox.push_text(Outgoing::Environ, &[b"PATH=", path.as_bytes()].concat());
    }
    if let Some(pane) = endpoint.own_pane {
        outbox.push_text(Outgoing::Environ, format!("TMUX_PANE={pane}").as_bytes());
    }
    outbox.push(Outgoing::Identified, &[]);
    outbox.push_command(&request.args);
    let mut unread = !stream::write_all(&stream, &outbox.0, request.deadline)?;
    if request.start_in.is_some() {
        stream::wait_for(stream.as_fd(), PollFlags::IN, request.deadline)?;
        unread |= stream::was_reset(&stream);
    }

    let mut exchange = Exchange {
        stream: &stream,
        request,
        limit: endpoint.output_limit,
        sinks: HashMap::new(),
        reply: Reply::default(),
    };
    let mut first = true;
    let understood = receive(&stream, request.deadline, |message| {
        match (std::mem::take(&mut first), message) {
            (true, Incoming::OtherVersion) => Ok(Some(false)),
            (_, message) => Ok(exchange.handle(message)?.then_some(true)),
        }
    });
    let understood = match understood {
        Err(Fault::Lost) if unread && first && stream::is_closing(&endpoint.socket) => {
            return Err(Fault::Absent);
        }
        understood => understood?,
    };
    endpoint.speaks.store(understood, Ordering::Relaxed);
    Ok(understood.then_some(exchange.reply))
}

/// The messages that every client starts with.
pub(super) fn identify(outbox: &mut Outbox, flags: u64, term: &str, cwd: &Path) {
    outbox.push(
        Outgoing::Flags,
        &[&(flags | wire::FLAG_UTF8 | wire::FLAG_NO_START).to_ne_bytes()],
    );
    outbox.push_text(Outgoing::Term, term.as_bytes());
    outbox.push_text(Outgoing::TtyName, b"");
    outbox.push_text(Outgoing::Cwd, cwd.as_os_str().as_bytes());
    outbox.push(Outgoing::Pid, &[&std::process::id().to_ne_bytes()]);
}

/// Gives each message to `handle` until that returns a value.
fn receive<T>(
    stream: &UnixStream,
    deadline: Deadline,
    mut handle: impl FnMut(Incoming<'_>) -> Result<Option<T>, Fault>,
) -> Result<T, Fault> {
    let (mut buffer, mut filled) = ([0; 32 << 10], 0);
    loop {
        stream::wait_for(stream.as_fd(), PollFlags::IN, deadline)?;
        match stream::read_some(stream, &mut buffer[filled..])? {
            Some(0) if filled == 0 => return Err(Fault::Lost),
            Some(0)
                if stream
                    .peer_addr()
                    .is_ok_and(|peer| peer.as_pathname().is_some_and(stream::is_closing)) =>
            {
                return Err(Fault::Lost);
            }
            Some(0) => return Err(Error::protocol("the connection ended inside a message").into()),
            count => filled += count.unwrap_or(0),
        }
        let mut used = 0;
        while let Some((message, length)) = wire::decode(&buffer[used..filled])? {
            if let Some(value) = handle(message)? {
                return Ok(value);
            }
            used += length;
        }
        buffer.copy_within(used..filled, 0);
        filled -= used;
    }
}

enum Sink {
    Stdout,
    Stderr,
    File(File),
}

/// The client's side of one running command: it reads and writes streams for the daemon.
struct Exchange<'a> {
    stream: &'a UnixStream,
    request: &'a Request<'a>,
    limit: usize,
    sinks: HashMap<i32, Sink>,
    reply: Reply,
}

impl Exchange<'_> {
    /// True once the command has ended.
    fn handle(&mut self, message: Incoming<'_>) -> Result<bool, Fault> {
        match message {
            Incoming::Exit { status, message } => {
                self.reply.status = status;
                self.reply.stderr.extend_from_slice(message);
                return Ok(true);
            }
            // The commands may not have reached their end, unless the caller checks that for itself.
            Incoming::Shutdown => {
                return if self.request.confirm {
                    Err(Fault::Lost)
                } else {
                    Ok(true)
                };
            }
            Incoming::ReadOpen { stream, fd, path } => self.read(stream, fd, path)?,
            Incoming::WriteOpen {
                stream,
                fd,
                flags,
                path,
            } => {
                let sink = match (fd, path) {
                    (1, _) | (-1, b"/dev/stdout") => Ok(Sink::Stdout),
                    (2, _) | (-1, b"/dev/stderr") => Ok(Sink::Stderr),
                    (-1, _) => files::create(path, flags).map(Sink::File),
                    _ => Err(Errno::BADF.into()),
                };
                let errno = errno(&sink);
                self.sinks.extend(sink.map(|sink| (stream, sink)));
                self.send(Outgoing::WriteReady, stream, &errno)?;
            }
            Incoming::Write { stream, data } => match self.sinks.get(&stream) {
                Some(Sink::Stdout) => self.reply.stdout.extend_from_slice(data),
                Some(Sink::Stderr) => self.reply.stderr.extend_from_slice(data),
                Some(Sink::File(file)) => files::write(file, data, self.request.deadline)?,
                None => return Err(Error::protocol("a write to a stream that is not open").into()),
            },
            Incoming::WriteClose { stream } => drop(self.sinks.remove(&stream)),
            Incoming::OtherVersion => {
                return Err(Error::protocol("a version message in mid-command").into());
            }
            Incoming::Nothing => {}
        }
        if self.reply.stdout.len() + self.reply.stderr.len() > self.limit {
            Err(Fault::Overflow)
        } else {
            Ok(false)
        }
    }

    fn read(&self, stream: i32, fd: i32, path: &[u8]) -> Result<(), Fault> {
        let file = match (fd, path) {
            (0, _) | (-1, b"/dev/stdin") => Ok(None),
            (-1, _) => files::try_read(Path::new(OsStr::from_bytes(path)), self.request.deadline)?
                .map(Some),
            _ => Err(Errno::BADF.into()),
        };
        if let Ok(file) = &file {
            for chunk in file
                .as_deref()
                .unwrap_or(self.request.stdin)
                .chunks(wire::PAYLOAD_LIMIT - 4)
            {
                self.send(Outgoing::Read, stream, chunk)?;
            }
        }
        self.send(Outgoing::ReadDone, stream, &errno(&file))
    }

    fn send(&self, kind: Outgoing, stream: i32, rest: &[u8]) -> Result<(), Fault> {
        let mut outbox = Outbox(Vec::with_capacity(20 + rest.len()));
        outbox.push(kind, &[&stream.to_ne_bytes(), rest]);
        stream::write_all(self.stream, &outbox.0, self.request.deadline).map(drop)
    }
}

fn errno<T>(result: &io::Result<T>) -> [u8; 4] {
    result
        .as_ref()
        .err()
        .map_or(0, |error| {
            error.raw_os_error().unwrap_or(Errno::IO.raw_os_error())
        })
        .to_ne_bytes()
}
