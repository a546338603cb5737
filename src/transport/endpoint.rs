//! Where a daemon is, and which way a request takes to it.

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use rustix::io::Errno;

use super::{Reply, Request, Transport, process, socket};
use crate::base::deadline::Deadline;
use crate::base::error::Error;
use crate::base::id::PaneId;
use crate::host::stream::{self, Sent};
use crate::host::{Address, Fault, Host, step};

/// Where a daemon is, and how to reach it.
#[derive(Debug)]
pub(crate) struct Endpoint {
    pub host: Host,
    pub address: Address,
    pub binary: PathBuf,
    /// The files that a new daemon reads in place of the user's configuration.
    pub configs: Vec<PathBuf>,
    pub transport: Transport,
    pub output_limit: usize,
    /// The caller's pane if it is on this server. It is tmux's default target for raw commands.
    pub own_pane: Option<PaneId>,
    /// Whether a daemon here has been seen to speak our version of the socket protocol. On a far
    /// host it is also unset when no daemon answers.
    pub speaks: AtomicBool,
}

impl Endpoint {
    pub fn socket(&self) -> &Path {
        &self.address.path
    }

    /// The same daemon, reached through its socket whichever transport this one uses.
    pub fn by_socket(&self) -> Self {
        Self {
            host: self.host.clone(),
            address: self.address.clone(),
            binary: self.binary.clone(),
            configs: Vec::new(),
            transport: Transport::Socket,
            speaks: false.into(),
            ..*self
        }
    }

    /// Sends `request`, to a new daemon if there is none and the request may start one.
    pub fn send(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        if self.host.is_far() {
            return self.send_launched(request);
        }
        let answer = if request.start_in.is_some() && !self.host.socket_exists(self.socket()) {
            Err(Fault::Absent)
        } else {
            self.send_to_running(request)
        };
        match (answer, request.start_in) {
            (Err(Fault::Absent), Some(dir)) => {
                self.host.prepare_socket(&self.address, request.deadline)?;
                process::send(self, request, Some(dir))
            }
            (answer, _) => answer.map_err(|fault| self.explain(fault, request)),
        }
    }

    /// A request that is lost with its daemon has changed nothing that is still there.
    pub(super) fn explain(&self, fault: Fault, request: &Request<'_>) -> Fault {
        if self.host.is_far() {
            return self.explain_launched(fault, request.deadline);
        }
        match fault {
            Fault::Lost if self.is_closing() => Fault::Absent,
            fault => fault,
        }
    }

    /// `Absent` here means that no daemon has read the request, so it may be sent to a new one.
    pub(super) fn send_to_running(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        if self.in_use(request.deadline)? == Transport::Socket
            && let Some(reply) = step(request.deadline, || socket::send(self, request))?
        {
            return Ok(reply);
        }
        if request.start_in.is_none() {
            return self.send_by_client(request);
        }
        // The client says the same of a daemon that was already leaving as of one that died under
        // its command. An earlier connection finds the first kind out, and keeps an idle daemon
        // from leaving. One that is killed before it reads the request leaves this byte unread.
        let witness = self.connect_and_hold(request.deadline)?;
        let sent = stream::write_all(&witness, &[0], request.deadline)?;
        match self.send_by_client(request) {
            Err(Fault::Lost) if sent == Sent::PeerClosed || stream::was_reset(&witness) => {
                Err(Fault::Absent)
            }
            answer => answer,
        }
    }

    /// Sends `request` through a client that may not start a daemon.
    fn send_by_client(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let is_refused = |answer: &Result<Reply, Fault>| {
            matches!(answer, Err(Fault::Absent)) && self.host.socket_is_held(self.socket())
        };
        let answer = process::send(self, request, None);
        if !is_refused(&answer) {
            return answer;
        }
        // On macOS and the BSDs the client takes a full backlog for no server. It sent nothing, so
        // it can try again once the daemon takes connections.
        self.connect(request.deadline)?;
        let answer = process::send(self, request, None);
        if is_refused(&answer) {
            let action = format!("connect to {:?}", self.socket());
            return Err(Error::unsent(action, Errno::AGAIN).into());
        }
        answer
    }

    /// The transport that requests really take.
    pub fn in_use(&self, deadline: Deadline) -> Result<Transport, Fault> {
        let speaks = || match self.host.is_far() {
            true => self.is_forwarded(deadline),
            false => socket::speaks(self, deadline),
        };
        if self.transport == Transport::Socket && speaks()? {
            Ok(Transport::Socket)
        } else {
            Ok(Transport::Process)
        }
    }

    /// Whether the daemon has gone or is going.
    pub fn is_closing(&self) -> bool {
        /// How long a far client may take to find that out.
        const KNOCKING: Duration = Duration::from_secs(5);
        if self.host.is_far() {
            let answer = self.knock(self.host.limits().step_of(KNOCKING));
            return matches!(answer, Err(Fault::Absent | Fault::Lost));
        }
        self.host.is_closing(self.socket())
    }

    /// Removes the socket's file, unless a daemon listens on it.
    pub fn remove_stale_socket(&self, deadline: Deadline) -> Result<(), Error> {
        if self.host.is_far() && !matches!(self.knock(deadline), Err(Fault::Absent)) {
            return Ok(());
        }
        self.host.remove_stale_socket(self.socket(), deadline)
    }

    pub(super) fn connect(&self, deadline: Deadline) -> Result<UnixStream, Fault> {
        self.host.connect(self.socket(), deadline)
    }

    /// Connects for a request that starts a daemon if this one turns out to be leaving.
    pub(super) fn connect_and_hold(&self, deadline: Deadline) -> Result<UnixStream, Fault> {
        self.host.connect_and_hold(self.socket(), deadline)
    }
}
