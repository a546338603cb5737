//! Sending a [`Call`], and making a result of what came back.
//!
//! There is one way down to tmux, and each part of it has one job:
//!
//! 1. [`Call::send`] takes the step's deadline from the operation, and tells that what came of it.
//! 2. [`Call::answer`] keeps the user's hooks out of the answer. It uses a
//!    [standing connection](super::standing) if it can, and else [`Call::answer_alone`].
//! 3. [`Endpoint::deliver`](crate::transport::Endpoint::deliver) picks the transport, and starts a
//!    daemon if the call may.

use super::answer::{Answer, Ending};
use super::call::{IfHooked, Part, Role};
use super::payload::{self, Payload};
use super::table::Effect;
use super::table::Trait::{ByStatus, EndsOutput, RunsOthers};
use super::{Call, Command, Daemon, Failure, Operate, guard, hooks, refusal, trace};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::host::Fault;
use crate::transport::{Reply, Request};

/// Room for what a call prints of its own, which does not count against the output limit.
const FRAMING: usize = 4096;

impl Call<'_> {
    pub fn run(self) -> Result<()> {
        self.output().map(drop)
    }

    /// Runs the call for what it prints. A hook that fails beside it does not make it fail.
    pub fn output(self) -> Result<Vec<u8>> {
        self.try_output().map_err(Failure::into_error)
    }

    /// As [`run`](Self::run), for a caller that knows a way round some obstacle.
    pub fn try_run(self) -> Result<(), Failure> {
        self.try_output().map(drop)
    }

    /// As [`output`](Self::output), for a caller that knows a way round some obstacle.
    pub fn try_output(self) -> Result<Vec<u8>, Failure> {
        self.send(|answer| match answer.has_complaint() {
            true if !answer.reached_its_end => Err(self.refusal(&answer.reply)),
            // Some of the others may have run, so the error must not be one that says nothing did.
            true if self.asks_for(RunsOthers) => {
                let sources = self.asked().any(|command| command.is("source-file"));
                let message = refusal::message(&answer.reply, sources);
                Err(refusal::after_running(message, self.describe()).into())
            }
            _ => Ok(answer.reply.stdout),
        })
    }

    /// Runs the call for its reply, whatever status that has. A dialog's answer is its status.
    pub fn reply(self) -> Result<Reply> {
        let replied = self.send(|answer| match answer.reached_its_end {
            true => Ok(answer.reply),
            false => Err(self.refusal(&answer.reply)),
        });
        replied.map_err(Failure::into_error)
    }

    /// Sends the call and lets `judge` say what the answer means. It is given only an answer that
    /// reached its end or has a complaint, unless the call can print no mark.
    pub(super) fn send<T>(
        &self,
        judge: impl FnOnce(Answer) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let limits = self.tmux.limits();
        if limits.is_cancelled() {
            return Err(Error::Cancelled.into());
        }
        let deadline = limits.step_of(self.timeout);
        if let Some(since) = self.commands().find_map(|command| command.needs) {
            self.known_daemon(deadline)?.require(since)?;
        }
        let mut result = trace::in_span(self, || judge(self.answer(deadline)?));
        // The operation may have left it less time than it asked for.
        if let Err(Failure::Other(Error::Timeout { after, .. })) = &mut result {
            *after = deadline.timeout();
        }
        let error = result.as_ref().err().map(Failure::error);
        if !self.only_reads() && !error.is_some_and(Error::is_unsent) {
            limits.note_change();
        }
        let timed_out = matches!(error, Some(Error::Timeout { .. } | Error::Cancelled));
        if !self.is_passive() && !timed_out {
            self.tmux.observers.changed(deadline);
        }
        result
    }

    /// Runs the commands in a client that has this process's terminal, with no deadline.
    pub fn interact(self) -> Result<()> {
        if self.tmux.limits().is_cancelled() {
            return Err(Error::Cancelled);
        }
        let endpoint = &self.tmux.endpoint;
        let reply = endpoint.interact(&self.argv());
        let reply = reply.map_err(|fault| self.fault(fault))?;
        refusal::require_access(&reply, endpoint.socket())?;
        match reply.status {
            0 => Ok(()),
            _ => Err(self.refusal(&reply).into_error()),
        }
    }

    /// The commands as the arguments of a tmux client.
    pub fn argv(&self) -> Vec<Vec<u8>> {
        payload::argv(&self.fenced(&[]))
    }

    /// Refuses what could not be sent.
    pub fn check(&self) -> Result<()> {
        self.payload(&self.with_ending(&[])).map(drop)
    }

    /// The error for a call that got no answer.
    pub fn fault(&self, fault: Fault) -> Error {
        let endpoint = &self.tmux.endpoint;
        match fault {
            Fault::Absent => Error::DaemonNotUp {
                socket: endpoint.socket().into(),
            },
            Fault::Lost => Error::protocol(format!(
                "`{}` ended without an answer and may have run; \
                 its client was killed, or is too old for the daemon",
                self.describe()
            )),
            Fault::Timeout if self.tmux.limits().is_cancelled() => Error::Cancelled,
            Fault::Timeout => Error::Timeout {
                command: self.describe(),
                after: self.timeout,
            },
            Fault::Overflow => Error::TooLarge {
                what: format!("the output of `{}`", self.describe()),
                limit: endpoint.output_limit,
            },
            Fault::Other(error) => error,
        }
    }

    fn is_passive(&self) -> bool {
        self.asked()
            .all(|command| command.effect() <= Effect::Types)
    }

    pub(super) fn ending(&self) -> Ending {
        if self.commands().any(|command| command.has(EndsOutput)) {
            Ending::Nothing
        } else {
            self.ending
        }
    }

    fn with_ending(&self, probes: &[Command]) -> Vec<Command> {
        let mut commands = self.fenced(probes);
        commands.extend(self.ending().command());
        // The daemon holds a first line back until the client has opened its stream, unless a
        // second follows. That would be one more exchange for a call that prints only its mark.
        if self.ending() == Ending::Mark && !self.only_reads() {
            commands.push(Command::print("."));
        }
        commands
    }

    /// Sends the call, and again with hooks turned off if one would print into what it reads.
    fn answer(&self, deadline: Deadline) -> Result<Answer> {
        let is_probed =
            |it: &&Part| self.if_hooked != IfHooked::Ignore && !matches!(it.role, Role::Raw);
        let typed = self.parts.iter().filter(is_probed);
        let version = self.daemon.and_then(Daemon::known_version);
        let probes =
            |is_careful| hooks::probes(typed.clone().map(|it| &it.command), version, is_careful);
        let mut sent = probes(!self.only_reads())?;
        let mut answer = self.answer_after(&sent, deadline)?;
        if hooks::have_failed_mutely(&sent, &answer.reply) {
            sent = probes(true)?;
            answer = self.answer_after(&sent, deadline)?;
        }
        let mut answer = self.accept(answer)?;
        if !sent.is_empty() && hooks::found(&sent, &mut answer.reply) {
            if self.if_hooked == IfHooked::Fail {
                return Err(Error::protocol("a hook would print into a capture"));
            }
            answer = self.answer_unheard(deadline)?;
        }
        if answer.reply.printed() > self.tmux.endpoint.output_limit {
            return Err(self.fault(Fault::Overflow));
        }
        Ok(answer)
    }

    fn answer_after(&self, probes: &[Command], deadline: Deadline) -> Result<Answer> {
        #[cfg(test)]
        if let Some(saboteur) = &deadline.limits().saboteur {
            saboteur.note_invocation();
        }
        let answer = match self.answer_standing(probes, deadline)? {
            Some(answer) => Ok(answer),
            None => self.answer_alone(&self.with_ending(probes), FRAMING, deadline),
        };
        self.tmux.pool.note_call();
        answer
    }

    /// Runs the commands with no hook firing. They then run once more, after the mark, because the
    /// user's hooks are still due.
    fn answer_unheard(&self, deadline: Deadline) -> Result<Answer> {
        let daemon = self.known_daemon(deadline)?;
        let mut commands = hooks::unheard(&self.with_ending(&[]), daemon.version()?)?;
        commands.extend(self.fenced(&[]));
        let second_copy = self.tmux.endpoint.output_limit.saturating_add(FRAMING);
        let mut answer = self.accept(self.answer_alone(&commands, second_copy, deadline)?)?;
        hooks::take_preamble(&mut answer.reply);
        Ok(answer)
    }

    /// The daemon that the call goes to. It is asked first, unless its release is known.
    fn known_daemon(&self, deadline: Deadline) -> Result<Daemon> {
        if let Some(daemon) = self.daemon.filter(|it| it.known_version().is_some()) {
            return Ok(daemon.clone());
        }
        let ask = Call::new(self.tmux, self.daemon);
        Ok(ask.timeout(deadline.remaining()).rows()?.daemon)
    }

    /// Sends `commands` by a client or a connection of their own.
    fn answer_alone(
        &self,
        commands: &[Command],
        framing: usize,
        deadline: Deadline,
    ) -> Result<Answer> {
        let Payload { args, stdin } = self.payload(commands)?;
        let request = Request {
            framing,
            ..self.request(args, &stdin, deadline)
        };
        let sent = self.tmux.endpoint.deliver(&request);
        let reply = sent.map_err(|fault| self.fault(fault))?;
        Ok(Answer::new(reply, deadline.elapsed(), self.ending()))
    }

    pub(super) fn request<'r>(
        &'r self,
        args: Vec<Vec<u8>>,
        stdin: &'r [u8],
        deadline: Deadline<'r>,
    ) -> Request<'r> {
        Request {
            args,
            stdin,
            deadline,
            start_in: self.start_in,
            path: self.path,
            passive: self.is_passive(),
            only_reads: self.only_reads(),
            needs_status: self.asks_for(ByStatus),
            runner: self.runner,
            framing: FRAMING,
        }
    }

    /// Refuses an answer that shows neither the call's end nor a failure.
    fn accept(&self, answer: Answer) -> Result<Answer> {
        refusal::require_access(&answer.reply, self.tmux.endpoint.socket())?;
        if self.ending() != Ending::Nothing && !answer.reached_its_end && !answer.has_complaint() {
            return Err(self.cut_short());
        }
        Ok(answer)
    }

    fn payload(&self, commands: &[Command]) -> Result<Payload<'_>> {
        // A client that stands in for a connection may show no more than that would. A runner needs
        // the client's stdin, and is given only text of our own.
        let stands_in = self.runner.is_none() && self.tmux.endpoint.may_use_client();
        Payload::new(commands, self.stdin, self.start_in.is_some(), stands_in)
    }

    /// The commands, for a message.
    pub(super) fn describe(&self) -> String {
        const SHOWN: usize = 4;
        let mut lines: Vec<String> = self.asked().take(SHOWN).map(Command::to_string).collect();
        if lines.is_empty() {
            return "display-message".into();
        }
        if self.asked().nth(SHOWN).is_some() {
            lines.push("...".into());
        }
        refusal::shortened(lines.join(" \\; "))
    }

    /// The error for a reply that has no complaint, and lacks its end.
    pub fn cut_short(&self) -> Error {
        self.fault(if self.tmux.endpoint.is_closing() {
            Fault::Absent
        } else {
            Fault::Lost
        })
    }

    /// Why a guard or tmux itself has refused the call.
    pub(super) fn refusal(&self, reply: &Reply) -> Failure {
        let tripped = guard::tripped(&reply.stderr);
        if let Some(failure) = tripped.and_then(|(at, cause)| self.stopped_at(at, cause)) {
            return failure;
        }
        if guard::tripped_blank(&reply.stderr) {
            return guard::held_up();
        }
        refusal::classify(reply, self.asked().chain(self.commands()), self.describe())
    }
}
