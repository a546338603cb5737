//! Where a daemon is, and connecting to it.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::Transport;
use crate::base::deadline::Deadline;
use crate::base::id::PaneId;
use crate::host::stream::{self, Received};
use crate::host::{Address, Fault, Host};

/// How long a daemon may take to show that it has accepted a connection.
const ACCEPTING: Duration = Duration::from_secs(1);

/// Where a daemon is, and how to reach it. All of a server's handles share one, so each step takes
/// its limits from the deadline that it is given.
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
    /// Whether a daemon here has been seen to speak our version of the socket protocol. Where
    /// connections are forwarded, it is also unset when no daemon answers.
    pub speaks: AtomicBool,
    /// Where connections are forwarded: whether a client beside the daemon may take the place of a
    /// new one. It may while it is seen to work, and `None` means that none has been tried.
    pub may_use_client: Mutex<Option<bool>>,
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
            may_use_client: Some(false).into(),
            ..*self
        }
    }

    pub(super) fn connect(&self, deadline: Deadline) -> Result<UnixStream, Fault> {
        self.host.connect(self.socket(), deadline)
    }

    /// Connects, and gives [`Fault::Absent`] if the daemon leaves without accepting the connection.
    /// Once it has accepted, it stays for as long as the connection is open, unless it is killed.
    ///
    /// This finds out before anything is sent. Afterwards only Linux tells whether a peer that has
    /// closed had read what it was sent.
    pub(super) fn connect_and_hold(&self, deadline: Deadline) -> Result<UnixStream, Fault> {
        let connection = self.connect(deadline)?;
        // Connections are taken in order, and a daemon closes one that has ended. So when a later
        // one is closed, the first has been either accepted or closed too.
        let later = self.connect(deadline)?;
        // It fails only if the daemon has hung up already, which the wait then sees.
        let _ = later.shutdown(Shutdown::Write);
        // If this runs out, the request goes ahead, and is never sent again on a guess.
        let _ = stream::wait_to_read(&later, deadline.at_most(ACCEPTING));
        match stream::peek(&connection) {
            Received::End => Err(Fault::Absent),
            Received::Bytes(_) | Received::Nothing => Ok(connection),
        }
    }
}
