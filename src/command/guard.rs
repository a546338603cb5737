//! Guards: checks that tmux makes in the same invocation as the commands that they protect.
//!
//! A guard unsets an option whose name is a format. If the condition surely does not hold, the name
//! is that of a user option which nobody sets, so nothing happens. Otherwise it is no option's
//! name, and tmux drops the rest of the invocation. Nothing can change between the check and the
//! commands after it, and it costs no round trip.
//!
//! From 3.7 tmux may give up on a format partway, and the name is then no option's either.
//! `if-shell` could fail safely too, but tmux never frees a branch that it has taken.

use std::ffi::OsStr;
use std::rc::Rc;

use bstr::ByteSlice;

use super::format::{Format, plain};
use super::{Command, escape};
use crate::base::error::{Error, FailedCommand, Result};
use crate::base::text::digits;

/// How a guard's word starts. Its position in its call and a dot follow.
const REFUSED: &str = "tmuxkit-no-";
/// What comes before that word if the condition surely holds.
const HOLDS: &str = "!";

/// A condition under which the rest of a [`Call`](super::Call) must not run, and the error for it.
#[derive(Clone)]
#[must_use]
pub(crate) struct Guard<'a> {
    condition: Format,
    target: Option<String>,
    target_must_exist: bool,
    error: Rc<dyn Fn() -> Error + 'a>,
    obstacle: Option<Obstacle>,
    /// Whether `error` is also the one for a condition that tmux gave up on.
    covers_doubt: bool,
}

/// Why a guard stopped a call.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Holds,
    /// tmux gave up on the condition.
    Doubt,
}

/// A reason for which a call stopped, and which its caller may know a way round.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// The daemon has no session, and the command needs one to start from.
    NoSession,
    /// No client is attached, and the command needs one.
    NoClient,
    /// The caller's user may only attach and list clients.
    ReadOnly,
    /// tmux would not give a new window the size that was asked for.
    SizeIgnored,
    /// `window-size` is `manual`, perhaps globally.
    ManualSize,
    /// Keys would reach other panes too.
    Synchronized,
    /// The pane would swallow input.
    InputBlocked,
    /// The pane's one pipe is taken.
    Piped,
    /// Another caller has changed the pane since this one looked at it.
    Overtaken,
    /// Several sessions have the window.
    Shared,
}

/// Why a call failed, for a caller that may try another way.
#[derive(Debug)]
pub(crate) enum Failure {
    /// It met an obstacle. The error is the one to report if there is no way round.
    Blocked(Obstacle, Error),
    Other(Error),
}

/// A guard that stops a call with `error` if `condition` holds.
pub(crate) fn refuse_if<'a>(condition: Format, error: impl Fn() -> Error + 'a) -> Guard<'a> {
    Guard {
        condition,
        target: None,
        target_must_exist: false,
        error: Rc::new(error),
        obstacle: None,
        covers_doubt: false,
    }
}

impl Guard<'_> {
    /// Expands the condition for `target`. If that is missing, tmux takes some other or none.
    pub fn on(mut self, target: impl Into<String>) -> Self {
        self.target = Some(target.into());
        self
    }

    /// As [`on`](Self::on), but a missing target stops the call with `NotFound`.
    pub fn on_existing(self, target: impl Into<String>) -> Self {
        Self {
            target_must_exist: true,
            ..self.on(target)
        }
    }

    /// Lets the caller tell this refusal from others.
    pub fn marked(mut self, obstacle: Obstacle) -> Self {
        self.obstacle = Some(obstacle);
        self
    }

    /// Gives the guard's own error, too, if tmux cannot tell whether the condition holds.
    pub fn even_in_doubt(mut self) -> Self {
        self.covers_doubt = true;
        self
    }

    pub(super) fn required_target(&self) -> Option<&str> {
        self.target.as_deref().filter(|_| self.target_must_exist)
    }

    /// The command that checks it, as the part at `position` of a call.
    pub(super) fn command(&self, position: usize) -> Command {
        let target = self.target.as_deref().map(OsStr::new);
        stop_if(
            target,
            self.condition.clone(),
            &format!("{REFUSED}{position}."),
        )
    }

    pub(super) fn failure(&self, cause: Cause) -> Failure {
        match cause {
            Cause::Doubt if !self.covers_doubt => held_up(),
            _ => Failure::new(self.obstacle, (self.error)()),
        }
    }
}

/// The failure for a guard whose condition tmux gave up on.
pub(super) fn held_up() -> Failure {
    let reason = "the daemon was held up while it checked that a command was safe, \
                  so the command did not run";
    Error::protocol(reason).into()
}

/// A command that is run only if a condition holds, and that puts an end to that condition.
#[must_use]
pub(crate) struct Remedy {
    pub(super) command: Command,
    /// It stops the call if the condition is still there afterwards.
    pub(super) guard: Guard<'static>,
}

impl Remedy {
    /// Runs `command` if `condition` holds for `target`.
    pub fn new(target: &str, condition: Format, command: Command) -> Result<Self> {
        let failed = FailedCommand {
            line: command.to_string(),
            index: None,
        };
        let no_effect = move || Error::Tmux {
            command: failed.clone(),
            message: "tmux did not carry it out".into(),
        };
        Ok(Self {
            command: Command::when(Some(target), condition.clone(), &[command])?,
            guard: refuse_if(condition, no_effect).on(target),
        })
    }
}

/// A command that stops its invocation, with a complaint about `word`, unless `condition` surely
/// does not hold.
pub(super) fn stop_if(target: Option<&OsStr>, condition: Format, word: &str) -> Command {
    // Unlike `set-option`, this has no hook.
    Command::new("set-window-option")
        .arg("-gu")
        .opt("-t", target)
        .arg(condition.choose(HOLDS, "@").followed_by(plain(word)))
        .unaliased()
}

/// The position of the guard that stopped a call and why it did, if tmux's complaint is about one.
pub(super) fn tripped(stderr: &[u8]) -> Option<(usize, Cause)> {
    let (before, rest) = stderr.split_once_str(REFUSED)?;
    let (position, _) = rest.split_once_str(".")?;
    let holds = before.ends_with_str(HOLDS);
    let cause = if holds { Cause::Holds } else { Cause::Doubt };
    Some((digits(position)?, cause))
}

/// Whether tmux gave up on all of some guard's format, its word included.
pub(super) fn tripped_blank(stderr: &[u8]) -> bool {
    stderr.lines().any(|line| line == b"invalid option: ")
}

impl Failure {
    pub(super) fn new(obstacle: Option<Obstacle>, error: Error) -> Self {
        match obstacle {
            Some(obstacle) => Self::Blocked(obstacle, error),
            None => Self::Other(error),
        }
    }

    pub fn error(&self) -> &Error {
        match self {
            Self::Blocked(_, error) | Self::Other(error) => error,
        }
    }

    pub fn into_error(self) -> Error {
        match self {
            Self::Blocked(_, error) | Self::Other(error) => error,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl Command {
    /// A command that runs `commands` only if `condition` surely holds, for `target`, when its turn
    /// comes.
    pub(crate) fn when(target: Option<&str>, condition: Format, commands: &[Self]) -> Result<Self> {
        let commands: Vec<_> = commands.iter().cloned().map(Self::unaliased).collect();
        Ok(Self::new("if-shell")
            .arg("-F")
            .opt("-t", target)
            .arg(condition.surely())
            .arg(escape::script(&commands)?)
            .unaliased())
    }
}
