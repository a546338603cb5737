//! Speaks to the daemon's socket as tmux's own client would, with a connection for one invocation.

use std::net::Shutdown;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::Ordering;

use super::exchange::Exchange;
use super::inbox::Inbox;
use super::wire::{self, Incoming, Outbox};
use super::{Endpoint, Reply, Request};
use crate::base::deadline::Deadline;
use crate::host::stream::{self, Sent};
use crate::host::{Fault, Overtime, step};

/// Whether the daemon speaks our version of the protocol. No command is sent to find out: a daemon
/// of another version objects to the first message, and ours hangs up when we do.
pub(super) fn speaks(endpoint: &Endpoint, deadline: Deadline) -> Result<bool, Fault> {
    if !wire::KNOWN_PLATFORM {
        return Ok(false);
    }
    if endpoint.speaks.load(Ordering::Relaxed) {
        return Ok(true);
    }
    let speaks = step(deadline, || {
        let connection = endpoint.connect(deadline)?;
        let mut outbox = Outbox::default();
        outbox.push_flags(0);
        stream::write_all(&connection, &outbox.0, deadline)?;
        // It fails only if the daemon has hung up already, which the read reports.
        let _ = connection.shutdown(Shutdown::Write);
        match Inbox::new().next(endpoint, &connection, &mut Overtime::after(deadline)) {
            Err(Fault::Lost) => Ok(true),
            message => Ok(message? != Incoming::OtherVersion),
        }
    })?;
    endpoint.speaks.store(speaks, Ordering::Relaxed);
    Ok(speaks)
}

pub(super) fn note_other_version(endpoint: &Endpoint) {
    endpoint.speaks.store(false, Ordering::Relaxed);
}

/// Runs `request`. `None` means that a daemon of another version threw it away unread.
pub(super) fn act_as_client(
    endpoint: &Endpoint,
    request: &Request<'_>,
) -> Result<Option<Reply>, Fault> {
    let deadline = request.deadline;
    let time = &mut Overtime::after(deadline);
    let connection = match request.start_in {
        Some(_) => endpoint.connect_and_hold(deadline)?,
        None => endpoint.connect(deadline)?,
    };
    let sent = stream::write_all(&connection, &opening(endpoint, request).0, deadline)?;
    // A request that no daemon has read may go on to start one.
    let mut may_go_on = false;
    if request.start_in.is_some() {
        time.wait(|by| stream::wait_to_read(&connection, by))?;
        may_go_on = sent == Sent::PeerClosed || stream::was_reset(&connection);
    }

    let mut inbox = Inbox::new();
    let mut exchange = Exchange::new(endpoint, &connection, request);
    let mut has_ended = match inbox.next(endpoint, &connection, time) {
        Err(Fault::Lost) if may_go_on && endpoint.is_closing_by(deadline) => {
            return Err(Fault::Absent);
        }
        Ok(Incoming::OtherVersion) => {
            note_other_version(endpoint);
            return Ok(None);
        }
        first => exchange.handle(first?)?,
    };
    endpoint.speaks.store(true, Ordering::Relaxed);
    while !has_ended {
        has_ended = exchange.handle(inbox.next(endpoint, &connection, time)?)?;
    }
    Ok(Some(exchange.into_reply()))
}

/// All that a client says before it listens: who it is, and its command.
pub(super) fn opening(endpoint: &Endpoint, request: &Request<'_>) -> Outbox {
    let mut outbox = Outbox(Vec::with_capacity(1024));
    if request.passive {
        outbox.push_identity(0, "", &endpoint.host.current_dir());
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
    outbox.push_command(&request.args);
    outbox
}
