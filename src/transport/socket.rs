//! Speaks to the daemon's socket as tmux's own client would, with a connection for one invocation.

use std::env;
use std::net::Shutdown;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::Ordering;

use super::exchange::{Exchange, Progress};
use super::inbox::Inbox;
use super::wire::{self, Incoming, Outbox, Outgoing};
use super::{Endpoint, Reply, Request};
use crate::base::deadline::Deadline;
use crate::host::Fault;
use crate::host::stream::{self, Sent};

/// Whether the daemon speaks our version of the protocol. No command is sent to find out: a daemon
/// of another version objects to the first message, and ours hangs up when we do.
pub(super) fn speaks(endpoint: &Endpoint, deadline: Deadline) -> Result<bool, Fault> {
    if !wire::KNOWN_PLATFORM {
        return Ok(false);
    }
    if endpoint.speaks.load(Ordering::Relaxed) {
        return Ok(true);
    }
    let connection = endpoint.connect(deadline)?;
    let mut outbox = Outbox::default();
    outbox.push_flags(0);
    stream::write_all(&connection, &outbox.0, deadline)?;
    // It fails only if the daemon has hung up already, which the read reports.
    let _ = connection.shutdown(Shutdown::Write);
    let speaks = match Inbox::new().next(endpoint, &connection, deadline) {
        Ok(message) => message != Incoming::OtherVersion,
        Err(Fault::Lost) => true,
        Err(fault) => return Err(fault),
    };
    endpoint.speaks.store(speaks, Ordering::Relaxed);
    Ok(speaks)
}

pub(super) fn note_other_version(endpoint: &Endpoint) {
    endpoint.speaks.store(false, Ordering::Relaxed);
}

/// Runs `request`. `None` means that a daemon of another version threw it away unread.
pub(super) fn send(endpoint: &Endpoint, request: &Request<'_>) -> Result<Option<Reply>, Fault> {
    let deadline = request.deadline;
    let connection = match request.start_in {
        Some(_) => endpoint.connect_and_hold(deadline)?,
        None => endpoint.connect(deadline)?,
    };
    let sent = stream::write_all(&connection, &opening(endpoint, request).0, deadline)?;
    let mut unread = sent == Sent::PeerClosed;
    if request.start_in.is_some() {
        stream::wait_to_read(&connection, deadline)?;
        unread |= stream::was_reset(&connection);
    }

    let mut inbox = Inbox::new();
    let mut exchange = Exchange::new(endpoint, &connection, request);
    let mut progress = match inbox.next(endpoint, &connection, deadline) {
        Err(Fault::Lost) if unread && !endpoint.host.is_far() && endpoint.is_closing() => {
            return Err(Fault::Absent);
        }
        Ok(Incoming::OtherVersion) => {
            note_other_version(endpoint);
            return Ok(None);
        }
        first => exchange.handle(first?)?,
    };
    while progress == Progress::Running {
        progress = exchange.handle(inbox.next(endpoint, &connection, deadline)?)?;
    }
    Ok(Some(exchange.into_reply()))
}

/// All that a client says before it listens: who it is, and its command.
pub(super) fn opening(endpoint: &Endpoint, request: &Request<'_>) -> Outbox {
    let mut outbox = Outbox(Vec::with_capacity(1024));
    if request.passive && !endpoint.host.is_far() {
        outbox.push_identity(0, "", &env::current_dir().unwrap_or_default());
    } else {
        outbox.push_identity(0, "", &endpoint.host.working_dir());
        for (name, value) in endpoint.host.environment() {
            // tmux would take another server's pane id for one of its own.
            if name != "TMUX" && name != "TMUX_PANE" {
                outbox.push_variable(name.as_bytes(), value.as_bytes());
            }
        }
    }
    if let Some(path) = request.path {
        outbox.push_variable(b"PATH", path.as_bytes());
    }
    if let Some(pane) = endpoint.own_pane {
        outbox.push_variable(b"TMUX_PANE", pane.to_string().as_bytes());
    }
    outbox.push(Outgoing::Identified, &[]);
    outbox.push_command(&request.args);
    outbox
}
