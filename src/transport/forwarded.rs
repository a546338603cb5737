//! Finding out about a daemon that no connection reaches directly.
//!
//! ssh accepts any connection to a forwarded socket, and simply closes it if nobody listens at the
//! other end, if forwarding is forbidden, or if the network has failed. So only a client that runs
//! beside the daemon can tell what became of it.
//!
//! A new connection also costs a round trip before the first word is sent. A client in a shell that
//! is already open does not, so a call that has no standing connection takes that way.

use std::path::Path;
use std::sync::atomic::Ordering;

use super::inbox::Inbox;
use super::wire::{Incoming, Outbox};
use super::{Endpoint, Reply, Request, process};
use crate::base::deadline::Deadline;
use crate::base::error::Error;
use crate::base::lock::lock;
use crate::host::{Fault, Overtime, dial, step, stream};

/// A command that does nothing, and that any user may run. It is `list-clients`, spelled so that no
/// alias catches it.
const NOTHING: &[u8] = b"list-clien";

impl Endpoint {
    fn ask_nothing(&self, deadline: Deadline) -> Result<Reply, Fault> {
        let request = Request {
            args: vec![NOTHING.into(), b"-F".into(), Vec::new()],
            stdin: &[],
            deadline,
            start_in: None,
            path: None,
            passive: true,
            only_reads: true,
            needs_status: false,
            runner: None,
            framing: usize::MAX,
        };
        process::run_client(self, &request, None)
    }

    /// Finds out whether a client works, unless that is known. The binary may be missing, or older
    /// than the daemon.
    pub(super) fn try_client(&self, deadline: Deadline) -> Result<(), Fault> {
        if lock(&self.may_use_client).is_none() {
            let works = self.client_works(deadline)?;
            *lock(&self.may_use_client) = Some(works);
        }
        Ok(())
    }

    fn client_works(&self, deadline: Deadline) -> Result<bool, Fault> {
        match self.ask_nothing(deadline) {
            Ok(reply) => Ok(reply.status == 0),
            Err(Fault::Lost | Fault::Other(Error::Io { .. } | Error::InvalidInput { .. })) => {
                Ok(false)
            }
            Err(fault) => Err(self.explain(fault, deadline)),
        }
    }

    /// Whether `answer` is from a client that stood in for a connection, and clients have stopped
    /// working, as after an upgrade. The daemon has then not read the request.
    pub(super) fn has_lost_its_client(&self, answer: &Result<Reply, Fault>, by: Deadline) -> bool {
        let has_failed = match answer {
            Ok(reply) => reply.was_not_started() && reply.stdout.is_empty(),
            Err(fault) => matches!(fault, Fault::Lost),
        };
        let answers = || {
            let here = self.host.way_to(self.socket());
            here.is_ok_and(|here| matches!(step(by, || self.answers_through(&here, by)), Ok(true)))
        };
        // The failure counts only if a daemon was there both before and after it.
        let is_lost = has_failed
            && self.may_use_client()
            && answers()
            && matches!(self.client_works(by), Ok(false))
            && answers();
        if is_lost {
            *lock(&self.may_use_client) = Some(false);
        }
        is_lost
    }

    pub fn may_use_client(&self) -> bool {
        *lock(&self.may_use_client) == Some(true)
    }

    /// Whether a client would answer sooner than a new connection.
    pub fn prefers_client(&self) -> bool {
        self.may_use_client() && self.host.has_an_idle_shell()
    }

    /// Has a client call on the daemon. `Lost` means that the daemon is leaving.
    pub(super) fn knock_by_client(&self, deadline: Deadline) -> Result<(), Fault> {
        let answer = self.ask_nothing(deadline).map(drop);
        self.speaks.store(answer.is_ok(), Ordering::Relaxed);
        answer
    }

    pub(super) fn require_daemon(&self, deadline: Deadline) -> Result<(), Fault> {
        let answer = self.knock_by_client(deadline);
        answer.map_err(|fault| self.explain(fault, deadline))
    }

    /// Whether the socket `here` leads to the daemon, and that speaks our version of the protocol.
    pub(super) fn is_forwarded_by(&self, here: &Path, deadline: Deadline) -> Result<bool, Fault> {
        let answers = || step(deadline, || self.answers_through(here, deadline));
        if answers()? {
            self.speaks.store(true, Ordering::Relaxed);
            return Ok(true);
        }
        // The silence counts only if a daemon was there both before and after it.
        self.require_daemon(deadline)?;
        Ok(answers()? || self.require_daemon(deadline).map(|()| false)?)
    }

    fn answers_through(&self, here: &Path, deadline: Deadline) -> Result<bool, Fault> {
        let connection = match dial(here, deadline) {
            Err(Fault::Absent) => return Ok(false),
            connection => connection?,
        };
        let opening = Outbox::plain_opening(0, "", &[NOTHING.into()]);
        stream::write_all(&connection, &opening.0, deadline)?;
        match Inbox::new().next(self, &connection, &mut Overtime::after(deadline)) {
            Err(Fault::Lost) => Ok(false),
            message => Ok(message? != Incoming::OtherVersion),
        }
    }
}
