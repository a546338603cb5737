//! What differs for a daemon that is reached through a launcher.
//!
//! ssh accepts any connection to a forwarded socket, and simply closes it if nobody listens on the
//! far side, if forwarding is forbidden, or if the network has failed. So only a client that runs
//! there can tell what became of the daemon.

use std::path::Path;
use std::sync::atomic::Ordering;

use super::inbox::Inbox;
use super::wire::{self, Incoming, Outbox, Outgoing};
use super::{Endpoint, Reply, Request, process};
use crate::base::deadline::Deadline;
use crate::base::pace::Pace;
use crate::host::{Fault, Host, stream};

/// A command that does nothing, and that any user may run.
const NOTHING: &[u8] = b"list-clients";

impl Endpoint {
    pub(super) fn send_launched(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let Some(dir) = request.start_in else {
            return self
                .send_to_running(request)
                .map_err(|fault| self.explain(fault, request));
        };
        // A daemon on its way out would take a new client down with it.
        let mut pace = Pace::new(request.deadline);
        loop {
            match self.knock(request.deadline) {
                Err(Fault::Lost) if pace.pause() => {}
                Err(Fault::Lost) => return Err(Fault::Timeout),
                Err(Fault::Absent) => {
                    break self.host.prepare_socket(&self.address, request.deadline)?;
                }
                answer => break answer?,
            }
        }
        process::send(self, request, Some(dir)).map_err(|fault| self.explain(fault, request))
    }

    /// Has a client there call on the daemon. `Lost` means that the daemon is leaving.
    pub(super) fn knock(&self, deadline: Deadline) -> Result<(), Fault> {
        let request = Request {
            args: vec![NOTHING.into(), b"-F".into(), Vec::new()],
            stdin: &[],
            deadline,
            start_in: None,
            path: None,
            passive: true,
            needs_status: false,
            framing: usize::MAX,
        };
        let answer = process::send(self, &request, None).map(drop);
        self.speaks.store(answer.is_ok(), Ordering::Relaxed);
        answer
    }

    /// The cause of a `fault` that may be the network's.
    pub(super) fn explain_launched(&self, fault: Fault, deadline: Deadline) -> Fault {
        if !matches!(fault, Fault::Lost | Fault::Timeout) || deadline.is_cancelled() {
            return fault;
        }
        if let Err(error) = self.host.confirm_connection() {
            return error.into();
        }
        match fault {
            Fault::Lost if self.is_closing() => Fault::Absent,
            fault => fault,
        }
    }

    /// Whether the daemon can be spoken to through a forwarded socket.
    pub(super) fn is_forwarded(&self, deadline: Deadline) -> Result<bool, Fault> {
        let knock = || {
            self.knock(deadline)
                .map_err(|fault| self.explain_launched(fault, deadline))
        };
        let works = |here: &Path| {
            if self.answers_through(here, deadline)? {
                self.speaks.store(true, Ordering::Relaxed);
                return Ok(true);
            }
            // The silence counts only if a daemon was there both before and after it.
            knock()?;
            Ok(self.answers_through(here, deadline)? || knock().map(|()| false)?)
        };
        if !wire::KNOWN_PLATFORM || !self.host.forward(self.socket(), deadline, works)? {
            return Ok(false);
        }
        // A request that met no daemon could not be told from one that a daemon died under.
        if !self.speaks.load(Ordering::Relaxed) {
            knock()?;
        }
        Ok(true)
    }

    fn answers_through(&self, here: &Path, deadline: Deadline) -> Result<bool, Fault> {
        let connection = match Host::local(deadline.limits().clone()).connect(here, deadline) {
            Err(Fault::Absent) => return Ok(false),
            connection => connection?,
        };
        let mut outbox = Outbox::default();
        outbox.push_identity(0, "", Path::new("/"));
        outbox.push(Outgoing::Identified, &[]);
        outbox.push_command(&[NOTHING.into()]);
        stream::write_all(&connection, &outbox.0, deadline)?;
        match Inbox::new().next(self, &connection, deadline) {
            Ok(message) => Ok(message != Incoming::OtherVersion),
            Err(Fault::Lost) => Ok(false),
            Err(fault) => Err(fault),
        }
    }
}
