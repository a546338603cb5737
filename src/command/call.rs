//! Building one invocation of tmux: its commands, and the guards among them.

use std::ffi::OsStr;
use std::sync::Arc;
use std::time::Duration;

use super::answer::Ending;
use super::guard::Cause;
use super::table::{Effect, Trait};
use super::{Command, Daemon, Failure, Guard, Operate, Remedy, Tmux};
use crate::base::error::Result;
use crate::host::{Host, Runner};

/// Commands that run in order, with nothing in between, until one fails.
#[derive(Clone)]
#[must_use]
pub(crate) struct Call<'a> {
    pub(super) tmux: &'a Arc<Tmux>,
    /// The one daemon that may run it, if it matters which.
    pub(super) daemon: Option<&'a Daemon>,
    pub(super) parts: Vec<Part<'a>>,
    pub(super) stdin: &'a [u8],
    pub(super) path: Option<&'a OsStr>,
    pub(super) start_in: Option<&'a OsStr>,
    pub(super) runner: Option<&'a dyn Runner>,
    pub(super) if_hooked: IfHooked,
    pub(super) timeout: Duration,
    pub(super) ending: Ending,
}

/// What becomes of a call if a hook of the user's would print into its capture.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IfHooked {
    /// It is [sent again](super::hooks), so it must bear running twice.
    Repeat,
    /// It fails, and may have run.
    Fail,
    /// The hook's output stays in.
    Ignore,
}

#[derive(Clone)]
pub(super) struct Part<'a> {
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
    Guard(Guard<'a>),
}

impl<'a> Call<'a> {
    pub(super) fn new(tmux: &'a Arc<Tmux>, daemon: Option<&'a Daemon>) -> Self {
        Self {
            tmux,
            daemon,
            parts: Vec::new(),
            stdin: &[],
            path: None,
            start_in: None,
            runner: None,
            if_hooked: IfHooked::Repeat,
            timeout: tmux.limits().timeout,
            ending: Ending::Mark,
        }
    }

    pub fn tmux(&self) -> &'a Arc<Tmux> {
        self.tmux
    }

    pub fn host(&self) -> &'a Host {
        self.tmux.host()
    }

    /// Adds a command that the caller asked for.
    pub fn then(self, command: Command) -> Self {
        self.part(command.unaliased(), Role::Asked)
    }

    /// Adds a command that the caller wrote, to which the user's aliases apply.
    pub(super) fn then_raw(self, command: Command) -> Self {
        self.part(command, Role::Raw)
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
        self.part(command.unaliased(), Role::Support)
    }

    /// Adds a guard for the commands after it. `None` adds nothing.
    pub fn guard(mut self, guard: impl Into<Option<Guard<'a>>>) -> Self {
        let Some(guard) = guard.into() else {
            return self;
        };
        if let Some(target) = guard.required_target() {
            self = self.require(target);
        }
        let command = guard.command(self.parts.len());
        self.part(command, Role::Guard(guard))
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

    /// Has `runner` run its client. `None` changes nothing.
    pub fn run_by(self, runner: impl Into<Option<&'a dyn Runner>>) -> Self {
        let runner = runner.into();
        Self { runner, ..self }
    }

    pub fn if_hooked(self, if_hooked: IfHooked) -> Self {
        Self { if_hooked, ..self }
    }

    /// For a command that waits on purpose. It still ends with its operation.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    fn part(mut self, command: Command, role: Role<'a>) -> Self {
        self.parts.push(Part { command, role });
        self
    }

    /// Its daemon's first guards, then `probes`, and then its commands. Those guards are numbered
    /// after the parts, since a call does not always need them.
    pub(super) fn fenced(&self, probes: &[Command]) -> Vec<Command> {
        let guards = self.daemon.into_iter().flat_map(Daemon::first_guards);
        let guards = (self.parts.len()..).zip(guards);
        let rest = probes.iter().chain(self.commands()).cloned();
        guards
            .map(|(at, guard)| guard.command(at))
            .chain(rest)
            .collect()
    }

    /// The failure for a call that the guard at `position` has stopped.
    pub(super) fn stopped_at(&self, position: usize, cause: Cause) -> Option<Failure> {
        match self.parts.get(position).map(|part| &part.role) {
            Some(Role::Guard(guard)) => Some(guard.failure(cause)),
            Some(_) => None,
            None => {
                let guard = self.daemon?.first_guards().nth(position - self.parts.len());
                Some(guard?.failure(cause))
            }
        }
    }

    /// Whether it surely changes nothing. An alias can make any command of a raw one.
    pub(super) fn only_reads(&self) -> bool {
        self.parts.iter().all(|part| match part.role {
            Role::Guard(_) => true,
            Role::Asked | Role::Support => part.command.effect() == Effect::Reads,
            Role::Raw => false,
        })
    }

    pub(super) fn asks_for(&self, wanted: Trait) -> bool {
        self.asked().any(|command| command.has(wanted))
    }

    pub(super) fn commands(&self) -> impl Iterator<Item = &Command> + Clone {
        self.parts.iter().map(|part| &part.command)
    }

    pub(super) fn asked(&self) -> impl Iterator<Item = &Command> + Clone {
        self.parts
            .iter()
            .filter(|part| matches!(part.role, Role::Asked | Role::Raw))
            .map(|part| &part.command)
    }
}

impl Tmux {
    /// A call to whichever daemon is there.
    pub(crate) fn call(self: &Arc<Self>) -> Call<'_> {
        Call::new(self, None)
    }
}

impl Daemon {
    /// A call that does nothing unless this daemon is still the one there.
    pub(crate) fn call(&self) -> Call<'_> {
        Call::new(self.tmux(), Some(self))
    }

    pub(crate) fn run(&self, command: Command) -> Result<()> {
        self.call().then(command).run()
    }
}
