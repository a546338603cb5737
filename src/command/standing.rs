//! Sending a [`Call`] by a standing connection.
//!
//! The call that opens one is an ordinary call, which also has the daemon sign its answer. A
//! connection cannot outlive its daemon, so the later calls on it need no fence and no signature.
//! They need no mark either, since the daemon's request for the next script shows their end.

use bstr::ByteSlice;

use super::answer::{Answer, Ending};
use super::call::{Part, Role};
use super::format::{any_session, each_session, plain, variable};
use super::pool::{Lease, Workload};
use super::{Call, Command, Tmux, escape, payload};
use crate::base::deadline::Deadline;
use crate::base::error::Result;
use crate::host::{SocketFile, step};
use crate::transport::{INPUT_LIMIT, NEXT, Request, Standing};

/// How the line starts in which a daemon tells its [`Workload`].
const WORKLOAD: &str = "<tmuxkit-workload>";

fn source_next() -> Command {
    Command::new("source-file").arg(NEXT).unaliased()
}

/// The command that has the daemon tell its [`Workload`].
fn ask_workload() -> Command {
    // Older releases do not count their sessions.
    let has_session = variable("server_sessions").choose(1, each_session(1));
    let is_attached = any_session(variable("session_attached"));
    let has_work = variable("exit-unattached").choose(is_attached, has_session);
    let without_work = variable("exit-empty").choose("leaving", "idle");
    Command::print(plain(WORKLOAD).followed_by(has_work.choose("working", without_work)))
}

/// Takes the answer to [`ask_workload`] off the front of `output`.
fn take_workload(output: &mut Vec<u8>) -> Workload {
    let Some(line) = output.lines_with_terminator().next() else {
        return Workload::Idle;
    };
    let workload = match line.strip_prefix(WORKLOAD.as_bytes()) {
        Some(b"working\n") => Workload::Working,
        Some(b"leaving\n") => Workload::Leaving,
        _ => Workload::Idle,
    };
    output.drain(..line.len());
    workload
}

impl Tmux {
    /// Whether the next call is likely to find a standing connection.
    pub(crate) fn is_standing(&self) -> bool {
        self.pool.has_connection()
    }
}

impl Call<'_> {
    /// Sends `probes` and the call by a standing connection, or by one that is left standing.
    /// `None` means that nothing has been sent, and the call needs a connection of its own.
    pub(super) fn answer_standing(
        &self,
        probes: &[Command],
        deadline: Deadline,
    ) -> Result<Option<Answer>> {
        let pool = &self.tmux.pool;
        if let Some(pause) = pool.holding_back().filter(|_| self.start_in.is_none()) {
            deadline
                .at_most(pause.min(deadline.remaining() / 2))
                .sleep();
        }
        if self.runner.is_some() {
            return Ok(None);
        }
        if !self.can_share_a_connection() {
            // It may end the daemon, which must then be free to exit.
            pool.close_idle();
            return Ok(None);
        }
        if !pool.is_busy() {
            return Ok(None);
        }
        let socket = self.tmux.endpoint.lets_stand(deadline);
        let Some(socket) = socket.map_err(|fault| self.fault(fault))? else {
            return Ok(None);
        };
        let is_right = |(standing, lease): &(Standing, Lease)| {
            standing.leads_to(socket) && self.daemon.is_none_or(|it| it.signed(&lease.signature))
        };
        match pool.take().filter(is_right) {
            Some((standing, lease)) => self.reuse_connection(standing, lease, probes, deadline),
            None if self.tmux.endpoint.prefers_client() && !pool.is_in_a_run() => Ok(None),
            None => self.open_connection(socket, probes, deadline),
        }
    }

    fn can_share_a_connection(&self) -> bool {
        let suits = |part: &Part| match part.role {
            Role::Guard(..) => true,
            Role::Asked | Role::Support => part.command.suits_any_client(),
            // An alias can make it any command.
            Role::Raw => false,
        };
        self.start_in.is_none()
            && self.path.is_none()
            && self.stdin.len() <= INPUT_LIMIT
            && self.ending() != Ending::Nothing
            && self.parts.iter().all(suits)
    }

    fn reuse_connection(
        &self,
        standing: Standing,
        lease: Lease,
        probes: &[Command],
        deadline: Deadline,
    ) -> Result<Option<Answer>> {
        let next = source_next();
        let commands = probes.iter().chain(self.commands()).chain([&next]);
        if !payload::is_short(commands.clone()) {
            return Ok(None);
        }
        let script = escape::compact_script(commands)?;
        let request = self.request(Vec::new(), self.stdin, deadline);
        let round = step(deadline, || {
            standing.send(&self.tmux.endpoint, script.as_bytes(), &request)
        });
        let Some(round) = round.map_err(|fault| self.fault(fault))? else {
            return Ok(None);
        };
        let answer = Answer {
            reply: round.reply,
            reached_its_end: round.went_on,
            signature: Some(lease.signature.clone()),
            took: deadline.elapsed(),
        };
        if let Some(standing) = round.standing {
            self.tmux.pool.put(standing, lease);
        }
        Ok(Some(answer))
    }

    fn open_connection(
        &self,
        socket: SocketFile,
        probes: &[Command],
        deadline: Deadline,
    ) -> Result<Option<Answer>> {
        let pool = &self.tmux.pool;
        let mut commands = vec![ask_workload()];
        commands.extend(self.fenced(probes));
        commands.extend(Ending::Signed.command());
        // Sourcing a file takes the faults in the daemon's configuration, which may be kept for its
        // first session to show.
        commands.extend(pool.has_seen_work().then(source_next));
        if !payload::is_short(commands.iter()) {
            return Ok(None);
        }
        commands.iter().try_for_each(escape::check)?;
        let request = Request {
            // The later calls' hooks may read the environment.
            passive: false,
            ..self.request(payload::argv(&commands), self.stdin, deadline)
        };
        let round = step(deadline, || {
            self.tmux.endpoint.send_and_stand(socket, &request)
        });
        let Some(mut round) = round.map_err(|fault| self.fault(fault))? else {
            return Ok(None);
        };
        pool.note_workload(take_workload(&mut round.reply.stdout));
        let answer = Answer::new(round.reply, deadline.elapsed(), Ending::Signed);
        if let Some((standing, signature)) = round.standing.zip(answer.signature.clone()) {
            pool.put(standing, Lease::new(signature, deadline.clock().now()));
        }
        Ok(Some(answer))
    }
}
