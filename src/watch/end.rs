//! Telling a watched object that has gone from one that cannot be reached.

use std::io;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::command::{Daemon, Operate};

/// How long a daemon that has closed its socket may take to exit.
const EXITING: Duration = Duration::from_secs(1);

/// Decides how a watch ends when a call to `daemon` has failed with `error`. It ends cleanly only
/// on evidence that its object has gone.
///
/// That the daemon does not answer at its address is no such evidence. A daemon outlives a socket
/// that is removed or replaced, and so do its sessions.
pub(super) fn confirm(daemon: &Daemon, error: Error) -> Result<()> {
    let host = daemon.host();
    let socket = daemon.socket();
    let has_exited = || host.process_has_ended(daemon.pid());
    // A daemon that is told to go ends its sessions at once, but waits for its clients to leave.
    let is_leaving = || host.socket_is_held(socket) && host.is_closing(socket);
    let pace = Pace::new(daemon.deadline(EXITING));
    let has_gone = match error {
        Error::NotFound { .. } => true,
        Error::DaemonNotUp { .. } => pace.until(|| has_exited() || is_leaving()),
        Error::Stale { .. } => pace.until(has_exited),
        error => return Err(error),
    };
    if has_gone {
        return Ok(());
    }
    let cause = format!(
        "its socket was removed or replaced, but process {} is still running",
        daemon.pid()
    );
    Err(Error::io(
        format!("reach the daemon at {socket:?}"),
        io::Error::new(io::ErrorKind::NotConnected, cause),
    ))
}
