//! A connection that runs one invocation after another.
//!
//! An invocation that ends by sourcing the file [`NEXT`] makes the daemon ask its client for that
//! file. The answer can wait, and is the next invocation's script. So the question shows that every
//! command before it has run. A command that fails drops it, and the connection then ends as any
//! other does, with tmux's own words and status.

use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use super::exchange::Exchange;
use super::inbox::Inbox;
use super::wire::{Incoming, Outbox};
use super::{Endpoint, Reply, Request, Transport, socket};
use crate::base::deadline::Deadline;
use crate::base::fork::Owner;
use crate::base::operation::Limits;
use crate::base::thread::Thread;
use crate::host::stream::{self, Received, Sent};
use crate::host::{Fault, Overtime, SocketFile};

/// The daemon asks only for a path that exists. This one always does, and nobody else sources it.
pub(crate) const NEXT: &str = "/.";

/// How long a caller waits for the daemon to read the last answer on a connection.
const PARTING: Duration = Duration::from_millis(20);
/// How long a thread then waits for it.
const LINGERING: Duration = Duration::from_secs(10);

/// A connection on which the daemon is waiting for a script.
pub(crate) struct Standing {
    connection: UnixStream,
    inbox: Inbox,
    /// The file through which it was made.
    socket: SocketFile,
    /// The stream on which the daemon has asked for [`NEXT`], while it has nothing else to say.
    question: Option<i32>,
    /// Whether a forwarder is in between, which stays connected until the daemon has read
    /// everything.
    is_forwarded: bool,
    owner: Owner,
}

/// How an invocation ended that was to leave its connection standing.
pub(crate) struct Round {
    pub reply: Reply,
    /// Whether the daemon asked for the next script.
    pub went_on: bool,
    /// The connection, if it can take another.
    pub standing: Option<Standing>,
}

impl Endpoint {
    /// The socket's file, if a connection to it may stand. tmux checks another user's right to
    /// write only when a connection starts, so only the daemon's owner gets one.
    pub fn lets_stand(&self, deadline: Deadline) -> Result<Option<SocketFile>, Fault> {
        Ok(match self.in_use(deadline)? {
            Transport::Socket => self.host.own_socket(self.socket()),
            Transport::Process => None,
        })
    }

    /// Runs `request` on a new connection to `socket`. It must print something before it sources
    /// [`NEXT`]. `None` means that a daemon of another version threw it away unread.
    pub fn send_and_stand(
        &self,
        socket: SocketFile,
        request: &Request<'_>,
    ) -> Result<Option<Round>, Fault> {
        let explain = |fault| self.explain(fault, request.deadline);
        let connection = self.connect(request.deadline).map_err(explain)?;
        let opening = socket::opening(self, request);
        stream::write_all(&connection, &opening.0, request.deadline)?;
        let standing = Standing {
            connection,
            inbox: Inbox::new(),
            socket,
            question: None,
            is_forwarded: !self.host.connects_directly(),
            owner: Owner::default(),
        };
        standing.converse(self, request, true).map_err(explain)
    }
}

impl Standing {
    /// Whether a new connection to `socket` would reach the same daemon.
    pub fn leads_to(&self, socket: SocketFile) -> bool {
        self.socket == socket && self.is_quiet()
    }

    /// Whether the daemon has neither hung up nor said that it is ending.
    pub fn is_quiet(&self) -> bool {
        self.inbox.is_empty() && stream::peek(&self.connection) == Received::Nothing
    }

    /// Runs `script`, with the stdin and limits of `request`. `None` means that the daemon had hung
    /// up, and did not get it.
    pub fn send(
        mut self,
        endpoint: &Endpoint,
        script: &[u8],
        request: &Request<'_>,
    ) -> Result<Option<Round>, Fault> {
        let Some(stream) = self.question.take() else {
            return Ok(None);
        };
        // The daemon runs a script only once it has the message that ends it.
        let mut outbox = Outbox::default();
        outbox.push_file(stream, script);
        if stream::write_all(&self.connection, &outbox.0, request.deadline)? == Sent::PeerClosed {
            return Ok(None);
        }
        self.converse(endpoint, request, false)
            .map_err(|fault| endpoint.explain(fault, request.deadline))
    }

    /// Listens until the daemon asks for the next script, or ends the connection.
    fn converse(
        mut self,
        endpoint: &Endpoint,
        request: &Request<'_>,
        is_new: bool,
    ) -> Result<Option<Round>, Fault> {
        let connection = &self.connection;
        let mut exchange = Exchange::new(endpoint, connection, request);
        if !is_new {
            exchange.resume();
        }
        let mut time = Overtime::after(request.deadline);
        let mut went_on = false;
        let mut question = None;
        let mut may_be_refused = is_new;
        let stands = loop {
            match self.inbox.next(endpoint, connection, &mut time)? {
                Incoming::OtherVersion if may_be_refused => {
                    socket::note_other_version(endpoint);
                    return Ok(None);
                }
                Incoming::ReadOpen { stream, path, .. } if path == NEXT.as_bytes() => {
                    went_on = true;
                    question = Some(stream);
                }
                message => {
                    if exchange.handle(message)? {
                        break false;
                    }
                }
            }
            may_be_refused = false;
            // The first thing that is printed on a stream can come after the question.
            let has_all_output = !is_new || exchange.has_printed();
            match question {
                // A hook has complained. Ending the connection brings its words and the status.
                Some(stream) if has_all_output && exchange.has_stderr() => {
                    question = None;
                    exchange.ignore_further_output();
                    decline(connection, stream);
                }
                Some(_) if has_all_output => break true,
                _ => {}
            }
        };
        self.question = question.filter(|_| stands);
        Ok(Some(Round {
            reply: exchange.into_reply(),
            went_on,
            standing: stands.then_some(self),
        }))
    }
}

/// Answers the question on `stream` with an empty script.
fn decline(connection: &UnixStream, stream: i32) {
    let mut outbox = Outbox::default();
    outbox.push_file(stream, &[]);
    // It fails only if the daemon has hung up.
    let _ = stream::write_some(connection, &outbox.0);
}

/// Hangs up once the daemon has read the last answer. It dies if a write fails just as it reads an
/// answer, and one that is ending writes unasked.
fn part(connection: &UnixStream) {
    let wait = |connection: &UnixStream, time| {
        stream::wait_to_read(connection, Limits::new(time).step()).is_ok()
    };
    if wait(connection, PARTING) {
        hang_up(connection);
        return;
    }
    // The daemon now sees the end whenever it gets to it, and its writes still succeed.
    let _ = connection.shutdown(Shutdown::Write);
    let _ = (connection.try_clone())
        .and_then(|copy| Thread::spawn("tmuxkit-parting", move || wait(&copy, LINGERING)));
}

/// Closing a connection would not end it while a child has a copy.
fn hang_up(connection: &UnixStream) {
    let _ = connection.shutdown(Shutdown::Both);
}

impl Drop for Standing {
    /// tmux never frees a client that hangs up while it is being asked for a file.
    fn drop(&mut self) {
        // A second answer to one question kills the daemon.
        if !self.owner.is_this_process() {
            return;
        }
        if let Some(stream) = self.question {
            decline(&self.connection, stream);
        }
        match self.question.is_some() && !self.is_forwarded {
            true => part(&self.connection),
            false => hang_up(&self.connection),
        }
    }
}
