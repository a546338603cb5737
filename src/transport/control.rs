//! Attaches a control-mode client through the daemon's socket. Only for 3.7 and newer.

use std::io::IoSlice;
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage};

use super::wire::{self, Incoming, Outbox, Outgoing};
use super::{Endpoint, socket};
use crate::base::deadline::Deadline;
use crate::base::error::Error;
use crate::base::fork::Owner;
use crate::host::stream::{self, Received};
use crate::host::{Fault, step};

/// The terminal name by which our control clients are known in `list-clients`.
pub(crate) const TERM: &str = "tmuxkit";

/// An attached control client. It detaches on drop, and when this process dies.
#[derive(Debug)]
pub(crate) struct Control {
    /// First, so that it closes first: the daemon then drops the client before it next writes.
    pub connection: UnixStream,
    /// What tmux prints.
    pub output: UnixStream,
    /// The daemon's end of that, until it has printed something. macOS shuts down a socket that is
    /// on its way to a process, if no other process has it open.
    pub in_flight: Option<UnixStream>,
    owner: Owner,
}

impl Drop for Control {
    /// Closing the connection would not end it while a child has a copy.
    fn drop(&mut self) {
        if self.owner.is_this_process() {
            let _ = self.connection.shutdown(Shutdown::Both);
        }
    }
}

impl Control {
    /// False once the daemon has hung up, or sent anything but the client's new flags.
    pub fn is_attached(&self) -> Result<bool, Error> {
        let mut buffer = [0; 4096];
        let mut rest = match stream::read_some(&self.connection, &mut buffer)? {
            Received::Bytes(count) => &buffer[..count],
            Received::Nothing => return Ok(true),
            Received::End => return Ok(false),
        };
        while let Ok(Some(length)) = wire::whole_length(rest)
            && matches!(wire::decode(&rest[..length]), Ok(Incoming::Nothing))
        {
            rest = &rest[length..];
        }
        Ok(rest.is_empty())
    }
}

impl Endpoint {
    /// Runs `args`, which should attach, as a control client.
    pub fn control(&self, args: &[Vec<u8>], deadline: Deadline) -> Result<Control, Fault> {
        if !self.host.takes_descriptors() || !socket::speaks(self, deadline)? {
            let detail = "the daemon speaks an unknown version of the socket protocol";
            return Err(Error::protocol(detail).into());
        }
        step(deadline, || self.attach(args, deadline))
    }

    fn attach(&self, args: &[Vec<u8>], deadline: Deadline) -> Result<Control, Fault> {
        let failed = |error: std::io::Error| Error::unsent("open a control connection", error);
        let connection = self.connect(deadline)?;
        let (output, theirs) = stream::pair().map_err(failed)?;

        // Descriptors go first, so that the daemon never sees a control client without them.
        for kind in [Outgoing::Stdin, Outgoing::Stdout] {
            let mut outbox = Outbox::default();
            outbox.push(kind, &[]);
            let fds = [theirs.as_fd()];
            let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
            let mut rights = SendAncillaryBuffer::new(&mut space);
            rights.push(SendAncillaryMessage::ScmRights(&fds));
            rustix::net::sendmsg(
                &connection,
                &[IoSlice::new(&outbox.0)],
                &mut rights,
                stream::QUIETLY,
            )
            .map_err(|errno| failed(errno.into()))?;
        }
        let outbox = Outbox::plain_opening(wire::FLAG_CONTROL, TERM, args);
        stream::write_all(&connection, &outbox.0, deadline)?;
        Ok(Control {
            output,
            connection,
            in_flight: Some(theirs),
            owner: Owner::default(),
        })
    }
}
