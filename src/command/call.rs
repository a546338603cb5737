//! One invocation of tmux: commands, the guards before them, and what came of it.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;

use super::{Command, Daemon, Tmux, escape, refusal};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::digits;
use crate::host::{Fault, Host};
use crate::transport::{INPUT_LIMIT, Reply, Request};

/// A guard fails by running this, plus its number, as a command. tmux does not know it, and ends
/// the invocation there.
const REFUSED: &str = "tmuxkit-refused-";

/// tmux takes 16,364 bytes of arguments. The transport may add a few.
const ARGV_BYTES: usize = 16_200;
/// 3.7 takes 1,000 arguments, but its client parses them all too, so a script is quicker long before.
const ARGV_COUNT: usize = 150;

type Refusal<'a> = Box<dyn Fn() -> Error + 'a>;

enum Role<'a> {
    /// What the caller asked for, and what an error shows.
    Asked,
    Support,
    Guard(Refusal<'a>),
}

/// Commands that run in order, with nothing in between, until one fails.
#[must_use]
pub(crate) struct Call<'a> {
    pub tmux: &'a Arc<Tmux>,
    pub daemon: Option<&'a Daemon>,
    steps: Vec<(Command, Role<'a>)>,
    stdin: &'a [u8],
    path: Option<&'a OsStr>,
    start_in: Option<&'a OsStr>,
    timeout: Duration,
    /// The commands print something of their own that shows they reached their end.
    confirmed: bool,
}

impl<'a> Call<'a> {
    pub(super) fn new(tmux: &'a Arc<Tmux>, daemon: Option<&'a Daemon>) -> Self {
        let timeout = tmux.timeout;
        let call = Self {
            tmux,
            daemon,
            steps: Vec::new(),
            stdin: &[],
            path: None,
            start_in: None,
            timeout,
            confirmed: false,
        };
        daemon.into_iter().fold(call, |call, daemon| {
            call.refuse_if(None, daemon.fence(), || daemon.stale())
        })
    }

    pub fn host(&self) -> &'a Host {
        self.tmux.host()
    }

    pub fn then(mut self, command: Command) -> Self {
        self.steps.push((command, Role::Asked));
        self
    }

    /// Adds a command that errors need not mention.
    pub fn support(mut self, command: Command) -> Self {
        self.steps.push((command, Role::Support));
        self
    }

    /// Ends with a command whose output the caller checks for.
    pub fn confirm_with(mut self, command: Command) -> Self {
        self.confirmed = true;
        self.support(command)
    }

    /// Stops with `error` if the format `condition` holds for `target` at this point.
    pub fn refuse_if(
        mut self,
        target: Option<&str>,
        condition: impl AsRef<OsStr>,
        error: impl Fn() -> Error + 'a,
    ) -> Self {
        let word = format!("{REFUSED}{}.", self.steps.len());
        let guard = Command::new("if-shell")
            .arg("-F")
            .opt("-t", target)
            .arg(condition)
            .arg(word);
        self.steps.push((guard, Role::Guard(Box::new(error))));
        self
    }

    /// On `releases` alone, stops if `condition` holds for `target`, naming the release after them.
    pub fn unsupported_if(
        self,
        releases: Range<Since>,
        target: &str,
        condition: &str,
    ) -> Result<Self> {
        let fixed = releases.end;
        match self.daemon {
            Some(daemon) if daemon.is_between(releases)? => {
                let version = &daemon.known()?.1;
                Ok(self
                    .require(target)
                    .refuse_if(Some(target), condition, move || version.lacks(fixed)))
            }
            _ => Ok(self),
        }
    }

    /// Runs `commands` only if the format `condition` holds for `target` at this point.
    pub fn then_if(self, target: &str, condition: &str, commands: &[Command]) -> Result<Self> {
        Ok(self.then(Command::new("if-shell").args([
            "-F",
            "-t",
            target,
            condition,
            &escape::script(commands)?,
        ])))
    }

    /// Stops if `target` is missing. Several commands would go on with another target instead.
    pub fn require(self, target: &str) -> Self {
        self.support(Command::new("has-session").args(["-t", target]))
    }

    pub fn stdin(self, stdin: &'a [u8]) -> Self {
        Self { stdin, ..self }
    }

    pub fn path(self, path: Option<&'a OsStr>) -> Self {
        Self { path, ..self }
    }

    /// Lets the call start a daemon, in this directory.
    pub fn start_in(self, start_in: Option<&'a OsStr>) -> Self {
        Self { start_in, ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// For one look within a longer wait, so that a stopped daemon cannot hold it much past its end.
    pub fn within(self, wait: Deadline) -> Self {
        let timeout = self
            .timeout
            .min(wait.remaining().saturating_add(Duration::from_secs(2)));
        self.timeout(timeout)
    }

    pub fn run(self) -> Result<()> {
        self.output().map(drop)
    }

    pub fn output(self) -> Result<Vec<u8>> {
        self.finish(|reply| {
            if reply.status == 0 {
                Ok(std::mem::take(&mut reply.stdout))
            } else {
                Err(None)
            }
        })
    }

    /// Sends the call and lets `read` judge the reply. `Err(None)` stands for tmux's own refusal.
    pub fn finish<T>(
        &self,
        read: impl FnOnce(&mut Reply) -> Result<T, Option<Error>>,
    ) -> Result<T> {
        let result = self.traced(|| {
            let mut reply = self.send()?;
            read(&mut reply).map_err(|error| error.unwrap_or_else(|| self.refusal(&reply)))
        });
        if !self.is_passive() && !matches!(result, Err(Error::Timeout { .. })) {
            self.tmux.changed();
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
        if reply.status == 0 {
            Ok(())
        } else {
            Err(self.refusal(&reply))
        }
    }

    pub fn argv(&self) -> Vec<Vec<u8>> {
        let words = |command: &'_ Command| {
            command
                .words
                .iter()
                .map(|word| escape::argument(word))
                .collect::<Vec<_>>()
        };
        self.commands()
            .flat_map(|command| [b";".to_vec()].into_iter().chain(words(command)))
            .skip(1)
            .collect()
    }

    fn commands(&self) -> impl Iterator<Item = &Command> + Clone {
        self.steps.iter().map(|(command, _)| command)
    }

    fn asked(&self) -> impl Iterator<Item = &Command> + Clone {
        self.steps
            .iter()
            .filter(|(_, role)| matches!(role, Role::Asked))
            .map(|(command, _)| command)
    }

    fn is_passive(&self) -> bool {
        self.asked().all(Command::is_passive)
    }

    /// Refuses what could not be sent.
    pub fn check(&self) -> Result<()> {
        self.commands().try_for_each(escape::check)
    }

    fn send(&self) -> Result<Reply> {
        self.check()?;
        let words = self.commands().flat_map(|command| &command.words);
        let (count, bytes) = words.fold(
            (self.steps.len(), 2 * self.steps.len()),
            |(n, size), word| (n + 1, size + word.len() + 2),
        );
        if bytes.max(self.stdin.len()) > INPUT_LIMIT {
            return Err(Error::TooLarge {
                what: "the input for tmux".into(),
                limit: INPUT_LIMIT,
            });
        }
        let (args, stdin) = if count <= ARGV_COUNT && bytes <= ARGV_BYTES {
            (self.argv(), Cow::from(self.stdin))
        } else if self.stdin.is_empty() {
            // Too long for a command line, but a script has no limit. It is one line, so it too
            // stops at the first failure.
            let start = self
                .start_in
                .map(|_| ["start-server", ";"])
                .into_iter()
                .flatten();
            let script = escape::script(self.commands())? + "\n";
            (
                start.chain(["source-file", "-"]).map(Vec::from).collect(),
                script.into_bytes().into(),
            )
        } else {
            return Err(Error::TooLarge {
                what: "the command line".into(),
                limit: ARGV_BYTES,
            });
        };
        let request = Request {
            args,
            stdin: &stdin,
            deadline: Deadline::after(self.timeout),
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

    /// The commands, for a message.
    fn describe(&self) -> String {
        const SHOWN: usize = 4;
        let mut lines: Vec<String> = self
            .asked()
            .take(SHOWN + 1)
            .map(Command::to_string)
            .collect();
        lines
            .iter_mut()
            .skip(SHOWN)
            .for_each(|line| *line = "...".into());
        if lines.is_empty() {
            "display-message".into()
        } else {
            lines.join(" \\; ")
        }
    }

    /// The error for a reply that reports success and lacks its end.
    pub fn cut_short(&self) -> Error {
        self.fault(if self.tmux.endpoint.is_closing() {
            Fault::Absent
        } else {
            Fault::Lost
        })
    }

    pub fn fault(&self, fault: Fault) -> Error {
        let endpoint = &self.tmux.endpoint;
        match fault {
            Fault::Absent => Error::DaemonNotUp {
                socket: endpoint.socket().into(),
            },
            Fault::Lost => Error::protocol(format!(
                "`{}` ended without an answer and may have run; its client was killed, or is too old for the daemon",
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

    fn refusal(&self, reply: &Reply) -> Error {
        let guard = reply
            .stderr
            .split_once_str(REFUSED.as_bytes())
            .and_then(|(_, rest)| digits::<usize>(rest.split_once_str(".")?.0));
        match guard.and_then(|index| self.steps.get(index)) {
            Some((_, Role::Guard(error))) => error(),
            _ => refusal::classify(reply, self.asked().chain(self.commands()), self.describe()),
        }
    }

    #[cfg(not(feature = "tracing"))]
    fn traced<T>(&self, send: impl FnOnce() -> Result<T>) -> Result<T> {
        send()
    }

    #[cfg(feature = "tracing")]
    fn traced<T>(&self, send: impl FnOnce() -> Result<T>) -> Result<T> {
        use tracing::field::Empty;
        let span = tracing::debug_span!(
            "tmux",
            command = Empty,
            transport = Empty,
            duration_us = Empty,
            outcome = Empty
        );
        if span.is_disabled() {
            return send();
        }
        let start = std::time::Instant::now();
        let result = span.in_scope(send);
        span.record(
            "duration_us",
            u64::try_from(start.elapsed().as_micros()).unwrap_or(u64::MAX),
        );
        // Only names go in: an argument, or an error's fields, may hold the user's text.
        let name = self
            .asked()
            .last()
            .map_or(&b"display-message"[..], |command| &command.words[0]);
        let is_name = name
            .iter()
            .all(|byte| byte.is_ascii_lowercase() || *byte == b'-');
        span.record(
            "command",
            str::from_utf8(name)
                .ok()
                .filter(|_| is_name)
                .unwrap_or("other"),
        );
        let direct = self.tmux.endpoint.transport == crate::Transport::Socket
            && (self
                .tmux
                .endpoint
                .speaks
                .load(std::sync::atomic::Ordering::Relaxed)
                || result.as_ref().is_err_and(Error::is_daemon_not_up));
        span.record("transport", if direct { "socket" } else { "process" });
        let error = result.as_ref().err().map(|error| format!("{error:?}"));
        span.record(
            "outcome",
            error
                .as_deref()
                .and_then(|error| error.split(' ').next())
                .unwrap_or("ok"),
        );
        result
    }
}
