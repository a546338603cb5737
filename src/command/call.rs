//! Building one invocation of tmux: its commands, and the guards among them.

use std::ffi::OsStr;
use std::sync::Arc;
use std::time::Duration;

use super::answer::Ending;
use super::guard::Check;
use super::{Command, Daemon, Guard, Remedy, Tmux};
use crate::base::deadline::Deadline;
use crate::base::release::Since;
use crate::host::Host;

/// How long after the end of a wait tmux still has to answer its last look.
const LAST_LOOK: Duration = Duration::from_secs(2);

/// Commands that run in order, with nothing in between, until one fails.
#[derive(Clone)]
#[must_use]
pub(crate) struct Call<'a> {
    pub(super) tmux: &'a Arc<Tmux>,
    /// The one daemon that may run it, if it matters which.
    pub(super) daemon: Option<&'a Daemon>,
    pub(super) steps: Vec<Step<'a>>,
    pub(super) stdin: &'a [u8],
    pub(super) path: Option<&'a OsStr>,
    pub(super) start_in: Option<&'a OsStr>,
    pub(super) timeout: Duration,
    pub(super) ending: Ending,
}

#[derive(Clone)]
pub(super) struct Step<'a> {
    pub command: Command,
    pub role: Role<'a>,
}

#[derive(Clone)]
pub(super) enum Role<'a> {
    /// What the caller asked for, and what an error shows.
    Asked,
    /// The same, in the caller's own words.
    Raw,
    /// What is needed to carry that out.
    Support,
    Guard(Guard<'a>, Check),
}

impl<'a> Call<'a> {
    pub(super) fn new(tmux: &'a Arc<Tmux>, daemon: Option<&'a Daemon>) -> Self {
        let call = Self {
            tmux,
            daemon,
            steps: Vec::new(),
            stdin: &[],
            path: None,
            start_in: None,
            timeout: tmux.timeout,
            ending: Ending::Mark,
        };
        call.guard(daemon.map(Daemon::fence))
    }

    pub fn tmux(&self) -> &'a Arc<Tmux> {
        self.tmux
    }

    pub fn host(&self) -> &'a Host {
        self.tmux.host()
    }

    /// Adds a command that the caller asked for.
    pub fn then(self, command: Command) -> Self {
        self.step(command.unaliased(), Role::Asked)
    }

    /// Adds a command that the caller wrote, to which the user's aliases apply.
    pub(super) fn then_raw(self, command: Command) -> Self {
        self.step(command, Role::Raw)
    }

    /// Adds commands that each run only if needed, and stops unless each has had its effect.
    pub fn remedy(mut self, remedies: impl IntoIterator<Item = Remedy>) -> Self {
        for remedy in remedies {
            self = self.then(remedy.command).guard(remedy.guard);
        }
        self
    }

    /// Adds several commands that the caller asked for.
    pub fn then_all(self, commands: impl IntoIterator<Item = Command>) -> Self {
        commands.into_iter().fold(self, Self::then)
    }

    /// Adds a command that errors need not mention.
    pub fn support(self, command: Command) -> Self {
        self.step(command.unaliased(), Role::Support)
    }

    /// Adds a guard for the commands after it. `None` adds nothing.
    pub fn guard(mut self, guard: impl Into<Option<Guard<'a>>>) -> Self {
        let Some(guard) = guard.into() else {
            return self;
        };
        if let Some(target) = guard.required_target() {
            self = self.require(target);
        }
        let version = self.daemon.and_then(Daemon::known_version);
        let checks: &[Check] = match version {
            Some(version) if !version.has(Since::FORMAT_TIME_LIMIT) => &[Check::Holds],
            _ => &[Check::Holds, Check::InDoubt],
        };
        for &check in checks {
            let command = guard.command(check, self.steps.len());
            self = self.step(command, Role::Guard(guard.clone(), check));
        }
        self
    }

    /// Stops if `target` is missing. Several commands would go on with another target instead.
    pub fn require(self, target: &str) -> Self {
        self.support(Command::new("has-session").args(["-t", target]))
    }

    pub fn stdin(self, stdin: &'a [u8]) -> Self {
        Self { stdin, ..self }
    }

    /// Gives the client this `PATH`, which tmux passes on to a new pane.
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

    /// For one look within a longer wait, so that a stopped daemon cannot hold it much past its
    /// end.
    pub fn within(self, wait: Deadline) -> Self {
        let timeout = self.timeout.min(wait.remaining().saturating_add(LAST_LOOK));
        self.timeout(timeout)
    }

    fn step(mut self, command: Command, role: Role<'a>) -> Self {
        self.steps.push(Step { command, role });
        self
    }

    pub(super) fn commands(&self) -> impl Iterator<Item = &Command> + Clone {
        self.steps.iter().map(|step| &step.command)
    }

    pub(super) fn asked(&self) -> impl Iterator<Item = &Command> + Clone {
        self.steps
            .iter()
            .filter(|step| matches!(step.role, Role::Asked | Role::Raw))
            .map(|step| &step.command)
    }
}
