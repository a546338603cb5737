//! Sending a [`Call`], and making a result of what came back.

use std::mem;

use super::answer::{Answer, Ending};
use super::call::Role;
use super::payload::{self, Payload};
use super::table::Effect;
use super::table::Trait::{ByStatus, EndsOutput, RunsOthers};
use super::{Call, Command, Daemon, Failure, Operate, guard, hooks, refusal, trace};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::host::Fault;
use crate::transport::Request;

/// Room for what a call prints of its own, which does not count against the output limit.
const FRAMING: usize = 4096;

/// What an answer means to the code that asked for it.
pub(super) enum Verdict<T> {
    Done(T),
    /// A guard or tmux itself refused, and the reply says why.
    Refused,
    Failed(Error),
}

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
        let runs_others = self.asks_for(RunsOthers);
        self.try_finish(
            |answer| match (answer.reached_its_end, answer.has_complaint()) {
                (false, true) => Verdict::Refused,
                // Some of the others may have run, so the error must not be one that says nothing
                // did.
                (true, true) if runs_others => {
                    let message = refusal::message(
                        &answer.reply,
                        self.asked().any(|command| command.is("source-file")),
                    );
                    Verdict::Failed(refusal::after_running(message, self.describe()))
                }
                _ => Verdict::Done(mem::take(&mut answer.reply.stdout)),
            },
        )
    }

    /// Runs a dialog for the status that it gives the client. Any status is an answer.
    pub fn status(self) -> Result<i32> {
        self.finish(|answer| {
            if answer.reached_its_end {
                Verdict::Done(answer.reply.status)
            } else {
                Verdict::Refused
            }
        })
    }

    /// Sends the call and lets `judge` say what the answer means. It is given only an answer that
    /// reached its end or has a complaint, unless the call can print no mark.
    pub(super) fn finish<T>(&self, judge: impl FnOnce(&mut Answer) -> Verdict<T>) -> Result<T> {
        self.try_finish(judge).map_err(Failure::into_error)
    }

    pub(super) fn try_finish<T>(
        &self,
        judge: impl FnOnce(&mut Answer) -> Verdict<T>,
    ) -> Result<T, Failure> {
        let limits = self.tmux.limits();
        if limits.is_cancelled() {
            return Err(Error::Cancelled.into());
        }
        let deadline = limits.step_of(self.timeout);
        let mut result = trace::in_span(self, || {
            let mut answer = self.answer(deadline)?;
            match judge(&mut answer) {
                Verdict::Done(value) => Ok(value),
                Verdict::Refused => Err(self.refusal(&answer)),
                Verdict::Failed(error) => Err(error.into()),
            }
        });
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
            self.tmux.changed(deadline);
        }
        result
    }

    /// Runs the commands in a client that has this process's terminal, with no deadline.
    pub fn interact(self) -> Result<()> {
        if self.tmux.limits().is_cancelled() {
            return Err(Error::Cancelled);
        }
        let reply = self
            .tmux
            .endpoint
            .interact(&self.argv())
            .map_err(|fault| self.fault(fault))?;
        refusal::require_access(&reply, self.tmux.endpoint.socket())?;
        match reply.status {
            0 => Ok(()),
            _ => Err(self
                .refusal(&Answer::new(reply, self.timeout, Ending::Nothing))
                .into_error()),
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
        commands
    }

    /// Sends the call, and again with hooks turned off if one would print into what it reads.
    fn answer(&self, deadline: Deadline) -> Result<Answer> {
        let typed = self
            .steps
            .iter()
            .filter(|step| !matches!(step.role, Role::Raw));
        let version = self.daemon.and_then(Daemon::known_version);
        let probes = hooks::probes(typed.map(|step| &step.command), version)?;
        let mut answer = self.first_answer(&probes, deadline)?;
        if !probes.is_empty() && hooks::found(&probes, &mut answer.reply) {
            answer = self.answer_unheard(deadline)?;
        }
        if answer.reply.printed() > self.tmux.endpoint.output_limit {
            return Err(self.fault(Fault::Overflow));
        }
        Ok(answer)
    }

    /// Sends `probes` and the call, by a standing connection if it can have one.
    fn first_answer(&self, probes: &[Command], deadline: Deadline) -> Result<Answer> {
        let pool = &self.tmux.pool;
        if let Some(lull) = pool.lull().filter(|_| self.start_in.is_none()) {
            deadline.at_most(lull.min(deadline.remaining() / 2)).sleep();
        }
        let answer = match self.send_standing(probes, deadline)? {
            Some(answer) => self.accept(answer),
            None => self.send(&self.with_ending(probes), FRAMING, deadline),
        };
        pool.note_call();
        answer
    }

    /// Runs the commands with no hook firing. They then run once more, after the mark, because the
    /// user's hooks are still due.
    fn answer_unheard(&self, deadline: Deadline) -> Result<Answer> {
        let daemon = match self.daemon.filter(|it| it.known_version().is_some()) {
            Some(daemon) => daemon.clone(),
            None => {
                let ask = Call::new(self.tmux, self.daemon);
                ask.timeout(deadline.remaining()).rows()?.daemon
            }
        };
        let mut commands = hooks::unheard(&self.with_ending(&[]), daemon.version()?)?;
        commands.extend(self.fenced(&[]));
        let second_copy = self.tmux.endpoint.output_limit.saturating_add(FRAMING);
        let mut answer = self.send(&commands, second_copy, deadline)?;
        hooks::take_preamble(&mut answer.reply);
        Ok(answer)
    }

    /// Sends `commands` by a client or a connection of their own.
    fn send(&self, commands: &[Command], framing: usize, deadline: Deadline) -> Result<Answer> {
        let Payload { args, stdin } = self.payload(commands)?;
        let request = Request {
            framing,
            ..self.request(args, &stdin, deadline)
        };
        let sent = self.tmux.endpoint.send(&request);
        let reply = sent.map_err(|fault| self.fault(fault))?;
        self.accept(Answer::new(reply, deadline.elapsed(), self.ending()))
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
            needs_status: self.asks_for(ByStatus),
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
        Payload::new(commands, self.stdin, self.start_in.is_some())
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

    fn refusal(&self, answer: &Answer) -> Failure {
        let reply = &answer.reply;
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
