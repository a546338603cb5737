//! Telling a watched object that has gone from one that cannot be reached.

use std::io;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::command::{Daemon, Operate};

/// How long a daemon that has closed its socket may take to exit.
const EXITING: Duration = Duration::from_secs(1);

/// What a call to `daemon` gave, or `None` if it failed and there is evidence that its object has
/// gone. Only that lets a watch end cleanly.
///
/// That the daemon does not answer at its address is no such evidence. A daemon outlives a socket
/// that is removed or replaced, and so do its sessions.
pub(super) fn unless_gone<T>(daemon: &Daemon, result: Result<T>) -> Result<Option<T>> {
    let host = daemon.host();
    let socket = daemon.socket();
    let has_exited = || host.process_has_ended(daemon.pid());
    // A daemon that is told to go ends its sessions at once, but waits for its clients to leave.
    let is_leaving = || host.socket_is_held(socket) && host.is_closing(socket);
    let pace = Pace::new(daemon.deadline(EXITING));
    let has_gone = match result {
        Err(Error::NotFound { .. }) => true,
        Err(Error::DaemonNotUp { .. }) => pace.until(|| has_exited() || is_leaving()),
        Err(Error::Stale { .. }) => pace.until(has_exited),
        result => return result.map(Some),
    };
    if has_gone {
        return Ok(None);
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
