//! Which way a request takes to a daemon, and whether there is one to take it.

use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::Duration;

use rustix::io::Errno;

use super::{Endpoint, Reply, Request, Transport, process, socket, wire};
use crate::base::deadline::Deadline;
use crate::base::error::Error;
use crate::base::pace::Pace;
use crate::host::stream::{self, Sent};
use crate::host::{Fault, step};

/// How long it may take to find out whether a daemon is leaving.
const KNOCKING: Duration = Duration::from_secs(5);

impl Endpoint {
    /// Sends `request`, to a new daemon if there is none and the request may start one.
    pub fn deliver(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let deadline = request.deadline;
        let explain = |fault| self.explain(fault, deadline);
        let Some(dir) = request.start_in else {
            return self.deliver_to_running(request).map_err(explain);
        };
        // Only a direct connection shows that a request was not read, and so may be sent again.
        if self.host.connects_directly() && self.host.exists(self.socket())? {
            match self.deliver_to_running(request) {
                Err(Fault::Absent) => {}
                answer => return answer.map_err(explain),
            }
        }
        if self.has_daemon(deadline)? {
            return process::run_client(self, request, Some(dir)).map_err(explain);
        }
        let host = self.host.under(deadline.limits().clone());
        host.prepare_socket(&self.address)?;
        process::run_client(self, request, Some(dir))
    }

    /// The cause of a `fault`, which may be the network's. A request that is lost with its daemon
    /// has changed nothing that is still there.
    pub(super) fn explain(&self, fault: Fault, deadline: Deadline) -> Fault {
        if matches!(fault, Fault::Lost | Fault::Timeout)
            && let Err(error) = self.host.confirm_way(deadline.limits())
        {
            return error.into();
        }
        match fault {
            Fault::Lost if self.is_closing_by(deadline) => Fault::Absent,
            fault => fault,
        }
    }

    /// `Absent` here means that no daemon has read the request, so it may be sent to a new one.
    pub(super) fn deliver_to_running(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let by_socket = || step(request.deadline, || socket::act_as_client(self, request));
        if self.goes_by_socket(request)?
            && let Some(reply) = by_socket()?
        {
            return Ok(reply);
        }
        if request.start_in.is_none() {
            let answer = self.deliver_by_client(request);
            return match self.has_lost_its_client(&answer, request.deadline) {
                true => by_socket()?.ok_or(Fault::Lost),
                false => answer,
            };
        }
        // The client says the same of a daemon that was already leaving as of one that died under
        // its command. An earlier connection finds the first kind out, and keeps an idle daemon
        // from leaving. One that is killed before it reads the request leaves this byte unread.
        let witness = self.connect_and_hold(request.deadline)?;
        let sent = stream::write_all(&witness, &[0], request.deadline)?;
        match self.deliver_by_client(request) {
            Err(Fault::Lost) if sent == Sent::PeerClosed || stream::was_reset(&witness) => {
                Err(Fault::Absent)
            }
            answer => answer,
        }
    }

    /// Sends `request` through a client that may not start a daemon.
    fn deliver_by_client(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let is_refused = |answer: &Result<Reply, Fault>| {
            matches!(answer, Err(Fault::Absent)) && self.host.socket_is_held(self.socket())
        };
        let answer = process::run_client(self, request, None);
        if !is_refused(&answer) {
            return answer;
        }
        // On macOS and the BSDs the client takes a full backlog for no server. It sent nothing, so
        // it can try again once the daemon takes connections.
        self.connect(request.deadline)?;
        let answer = process::run_client(self, request, None);
        if is_refused(&answer) {
            let action = format!("connect to {:?}", self.socket());
            return Err(Error::unsent(action, Errno::AGAIN).into());
        }
        answer
    }

    /// A reading is as good a test of the daemon's version as any, and saves a connection.
    fn goes_by_socket(&self, request: &Request<'_>) -> Result<bool, Fault> {
        let is_its_own_test = request.only_reads && self.host.connects_directly();
        Ok(match self.transport {
            _ if request.runner.is_some() => false,
            Transport::Socket if is_its_own_test => wire::KNOWN_PLATFORM,
            _ => self.in_use(request.deadline)? == Transport::Socket && !self.prefers_client(),
        })
    }

    /// Whether a request may go by a client, and so be given a runner.
    pub fn uses_clients(&self) -> bool {
        self.transport == Transport::Process
            || self.may_use_client()
            || self.host.is_known_to_lack_a_way()
    }

    /// The transport that requests really take.
    pub fn in_use(&self, deadline: Deadline) -> Result<Transport, Fault> {
        if self.transport == Transport::Socket && self.can_be_spoken_to(deadline)? {
            Ok(Transport::Socket)
        } else {
            Ok(Transport::Process)
        }
    }

    fn can_be_spoken_to(&self, deadline: Deadline) -> Result<bool, Fault> {
        let works = |here: &Path| self.is_forwarded_by(here, deadline);
        if !wire::KNOWN_PLATFORM || !self.host.open_way(self.socket(), deadline, &works)? {
            return Ok(false);
        }
        if self.host.connects_directly() {
            return socket::speaks(self, deadline);
        }
        // A request that met no daemon could not be told from one that a daemon died under.
        if !self.speaks.load(Ordering::Relaxed) {
            self.require_daemon(deadline)?;
        }
        self.try_client(deadline)?;
        Ok(true)
    }

    /// As the host's own `knock`. If the host cannot tell, a client there calls on the daemon.
    fn knock(&self, deadline: Deadline) -> Result<(), Fault> {
        let answer = self.host.knock(self.socket(), deadline);
        answer.unwrap_or_else(|| self.knock_by_client(deadline))
    }

    /// Whether a daemon takes clients. This waits for one that is on its way out, which still
    /// listens and would take a new client down with it.
    fn has_daemon(&self, deadline: Deadline) -> Result<bool, Fault> {
        let mut pace = Pace::new(deadline);
        loop {
            match self.knock(deadline) {
                Err(Fault::Lost) if pace.pause() => {}
                Err(Fault::Lost) => return Err(Fault::Timeout),
                Err(Fault::Absent) => return Ok(false),
                answer => return answer.map(|()| true),
            }
        }
    }

    /// As [`is_closing_by`](Self::is_closing_by), under the limits that the server was built with.
    pub fn is_closing(&self) -> bool {
        self.is_closing_by(self.host.limits().step())
    }

    /// Whether the daemon is seen to have gone or to be going, once the step that had `deadline`
    /// has failed. That step may have left no time.
    pub fn is_closing_by(&self, deadline: Deadline) -> bool {
        let aftermath = deadline.limits().aftermath();
        let longer =
            std::cmp::max_by_key(deadline.at_most(KNOCKING), aftermath, Deadline::remaining);
        matches!(self.knock(longer), Err(Fault::Absent | Fault::Lost))
    }

    /// Removes the socket's file, unless a daemon listens on it.
    pub fn remove_stale_socket(&self, deadline: Deadline) -> Result<(), Error> {
        let failed = |fault: Fault| fault.into_error("remove the daemon's socket", deadline);
        if self.has_daemon(deadline).map_err(failed)? {
            return Ok(());
        }
        let host = self.host.under(deadline.limits().clone());
        host.noting_change(host.remove_socket(self.socket()))
    }
}
