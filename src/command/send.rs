//! Sending a [`Call`], and making a result of what came back.

use std::borrow::Cow;
use std::mem;

use super::call::Role;
use super::{Call, Command, Failure, escape, guard, refusal, trace};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::host::Fault;
use crate::transport::{INPUT_LIMIT, Reply, Request};

/// tmux takes 16,364 bytes of arguments. The transport may add a few.
const ARGV_BYTES: usize = 16_200;
/// 3.7 takes 1,000 arguments, but its client parses them all too, so a script is quicker long
/// before.
const ARGV_COUNT: usize = 150;

/// What a reply means to the code that asked for it.
pub(crate) enum Verdict<T> {
    Done(T),
    /// A guard or tmux itself refused, and the reply says why.
    Refused,
    /// The reply reports success, but lacks its end.
    CutShort,
    Failed(Error),
}

/// The commands of a call, in the form that a client is given them.
struct Payload<'a> {
    args: Vec<Vec<u8>>,
    stdin: Cow<'a, [u8]>,
}

impl Call<'_> {
    pub fn run(self) -> Result<()> {
        self.output().map(drop)
    }

    /// Runs the call for what it prints.
    pub fn output(self) -> Result<Vec<u8>> {
        self.try_output().map_err(Failure::into_error)
    }

    /// As [`run`](Self::run), for a caller that knows a way round some obstacle.
    pub fn try_run(self) -> Result<(), Failure> {
        self.try_output().map(drop)
    }

    /// As [`output`](Self::output), for a caller that knows a way round some obstacle.
    pub fn try_output(self) -> Result<Vec<u8>, Failure> {
        self.try_finish(|reply| match reply.status {
            0 => Verdict::Done(mem::take(&mut reply.stdout)),
            _ => Verdict::Refused,
        })
    }

    /// Sends the call and lets `judge` say what the reply means.
    pub fn finish<T>(&self, judge: impl FnOnce(&mut Reply) -> Verdict<T>) -> Result<T> {
        self.try_finish(judge).map_err(Failure::into_error)
    }

    pub(super) fn try_finish<T>(
        &self,
        judge: impl FnOnce(&mut Reply) -> Verdict<T>,
    ) -> Result<T, Failure> {
        let deadline = Deadline::after(self.timeout);
        let result = trace::in_span(self, || {
            let mut reply = self.send(deadline)?;
            match judge(&mut reply) {
                Verdict::Done(value) => Ok(value),
                Verdict::Refused => Err(self.refusal(&reply)),
                Verdict::CutShort => Err(self.cut_short().into()),
                Verdict::Failed(error) => Err(error.into()),
            }
        });
        let timed_out = matches!(result, Err(Failure::Other(Error::Timeout { .. })));
        if !self.is_passive() && !timed_out {
            self.tmux.changed(deadline);
        }
        result
    }

    /// Runs the commands in a client that has this process's terminal, with no deadline.
    pub fn interact(self) -> Result<()> {
        let reply = self
            .tmux
            .endpoint
            .interact(&self.argv())
            .map_err(|fault| self.fault(fault))?;
        match reply.status {
            0 => Ok(()),
            _ => Err(self.refusal(&reply).into_error()),
        }
    }

    /// The commands as the arguments of a tmux client.
    pub fn argv(&self) -> Vec<Vec<u8>> {
        let mut argv = Vec::new();
        for command in self.commands() {
            if !argv.is_empty() {
                argv.push(b";".to_vec());
            }
            argv.extend(command.words.iter().map(|word| escape::argument(word)));
        }
        argv
    }

    /// Refuses what could not be sent.
    pub fn check(&self) -> Result<()> {
        self.commands().try_for_each(escape::check)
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
        self.asked().all(Command::is_passive)
    }

    fn send(&self, deadline: Deadline) -> Result<Reply> {
        self.check()?;
        let Payload { args, stdin } = self.payload()?;
        let request = Request {
            args,
            stdin: &stdin,
            deadline,
            start_in: self.start_in,
            path: self.path,
            passive: self.is_passive(),
            confirm: !self.confirmed && !self.commands().any(Command::ends_output),
        };
        self.tmux
            .endpoint
            .send(&request)
            .map_err(|fault| self.fault(fault))
    }

    /// A command line if the commands fit in one, and otherwise a script, which has no limit.
    fn payload(&self) -> Result<Payload<'_>> {
        // Each command has a `;` with it. Each argument has a NUL, and perhaps a backslash.
        let lengths = self
            .commands()
            .flat_map(|command| &command.words)
            .map(Vec::len);
        let count = self.steps.len() + lengths.clone().count();
        let bytes = lengths.sum::<usize>() + 2 * count;
        if bytes.max(self.stdin.len()) > INPUT_LIMIT {
            return Err(Error::TooLarge {
                what: "the input for tmux".into(),
                limit: INPUT_LIMIT,
            });
        }
        if count <= ARGV_COUNT && bytes <= ARGV_BYTES {
            return Ok(Payload {
                args: self.argv(),
                stdin: self.stdin.into(),
            });
        }
        if !self.stdin.is_empty() {
            return Err(Error::TooLarge {
                what: "the command line".into(),
                limit: ARGV_BYTES,
            });
        }
        let args: &[&str] = match self.start_in {
            Some(_) => &["start-server", ";", "source-file", "-"],
            None => &["source-file", "-"],
        };
        // The script is one line, so it too stops at the first failure.
        let script = escape::script(self.commands())? + "\n";
        Ok(Payload {
            args: args.iter().copied().map(Vec::from).collect(),
            stdin: script.into_bytes().into(),
        })
    }

    /// The commands, for a message.
    fn describe(&self) -> String {
        const SHOWN: usize = 4;
        let mut lines: Vec<String> = self.asked().take(SHOWN).map(Command::to_string).collect();
        if lines.is_empty() {
            return "display-message".into();
        }
        if self.asked().nth(SHOWN).is_some() {
            lines.push("...".into());
        }
        lines.join(" \\; ")
    }

    fn cut_short(&self) -> Error {
        self.fault(if self.tmux.endpoint.is_closing() {
            Fault::Absent
        } else {
            Fault::Lost
        })
    }

    fn refusal(&self, reply: &Reply) -> Failure {
        let step = guard::tripped(&reply.stderr).and_then(|position| self.steps.get(position));
        match step.map(|step| &step.role) {
            Some(Role::Guard(guard)) => guard.failure(),
            _ => refusal::classify(reply, self.asked().chain(self.commands()), self.describe()),
        }
    }
}
