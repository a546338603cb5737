//! Where a daemon is, and which way a request takes to it.

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use super::{Reply, Request, Transport, process, socket};
use crate::base::deadline::Deadline;
use crate::base::id::PaneId;
use crate::host::stream::{self, Sent};
use crate::host::{Address, Fault, Host};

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
    /// Whether a daemon here has been seen to speak our version of the socket protocol.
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
            (Err(Fault::Lost), _) if self.is_closing() => Err(Fault::Absent),
            (answer, _) => answer,
        }
    }

    /// `Absent` here means that no daemon has read the request, so it may be sent to a new one.
    fn send_to_running(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        if self.in_use(request.deadline)? == Transport::Socket
            && let Some(reply) = socket::send(self, request)?
        {
            return Ok(reply);
        }
        if request.start_in.is_none() {
            return process::send(self, request, None);
        }
        // The client says the same of a daemon that was already leaving as of one that died under
        // its command. Only the first kind leaves a byte on an earlier connection unread.
        let witness = self.connect(request.deadline)?;
        let sent = stream::write_all(&witness, &[0], request.deadline)?;
        match process::send(self, request, None) {
            Err(Fault::Lost) if sent == Sent::PeerClosed || stream::was_reset(&witness) => {
                Err(Fault::Absent)
            }
            answer => answer,
        }
    }

    /// The transport that requests really take.
    pub fn in_use(&self, deadline: Deadline) -> Result<Transport, Fault> {
        if self.transport == Transport::Socket && socket::speaks(self, deadline)? {
            Ok(Transport::Socket)
        } else {
            Ok(Transport::Process)
        }
    }

    /// Whether the daemon has gone or is going.
    pub fn is_closing(&self) -> bool {
        self.host.is_closing(self.socket())
    }

    pub(super) fn connect(&self, deadline: Deadline) -> Result<UnixStream, Fault> {
        self.host.connect(self.socket(), deadline)
    }
}
