//! Guards: checks that tmux makes in the same invocation as the commands that they protect.
//!
//! A guard is `if-shell -F CONDITION unknown-word`. If the condition holds, tmux fails to parse the
//! word and drops the rest of the invocation. Nothing can change between the check and the commands
//! after it, and it costs no round trip.
//!
//! From 3.7 tmux may give up on a condition partway, which then seems not to hold. So there a
//! second check follows, which stops the call unless the condition surely does not hold.

use std::ffi::OsStr;
use std::rc::Rc;

use bstr::ByteSlice;

use super::Command;
use super::format::Format;
use crate::base::error::{Error, FailedCommand, Result};
use crate::base::text::digits;

/// How the unknown word starts. The guard's position in its call and a dot follow.
const REFUSED: &str = "tmuxkit-refused-";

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

/// One of the two commands that make up a guard.
#[derive(Clone, Copy)]
pub(super) enum Check {
    /// It stops the call if the condition surely holds.
    Holds,
    /// It stops the call unless the condition surely does not hold.
    InDoubt,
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
    pub fn on(self, target: impl Into<String>) -> Self {
        Self {
            target: Some(target.into()),
            ..self
        }
    }

    /// As [`on`](Self::on), but a missing target stops the call with `NotFound`.
    pub fn on_existing(self, target: impl Into<String>) -> Self {
        Self {
            target_must_exist: true,
            ..self.on(target)
        }
    }

    /// Lets the caller tell this refusal from others.
    pub fn marked(self, obstacle: Obstacle) -> Self {
        Self {
            obstacle: Some(obstacle),
            ..self
        }
    }

    /// Gives the guard's own error, too, if tmux cannot tell whether the condition holds.
    pub fn even_in_doubt(self) -> Self {
        Self {
            covers_doubt: true,
            ..self
        }
    }

    pub(super) fn required_target(&self) -> Option<&str> {
        self.target.as_deref().filter(|_| self.target_must_exist)
    }

    /// The command that makes `check`, as the step at `position` of a call.
    pub(super) fn command(&self, check: Check, position: usize) -> Command {
        let target = self.target.as_deref().map(OsStr::new);
        let condition = self.condition.clone();
        let word = format!("{REFUSED}{position}.");
        match check {
            Check::Holds => if_shell(target, condition.surely()).arg(word),
            Check::InDoubt => unless_surely_not(target, condition, &word),
        }
    }

    pub(super) fn failure(&self, check: Check) -> Failure {
        match check {
            Check::InDoubt if !self.covers_doubt => Error::protocol(
                "the daemon was held up while it checked that a command was safe, \
                 so the command did not run",
            )
            .into(),
            _ => Failure::new(self.obstacle, (self.error)()),
        }
    }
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

/// A command that stops its invocation, by running the unknown `word`, unless `condition` surely
/// does not hold.
pub(super) fn unless_surely_not(target: Option<&OsStr>, condition: Format, word: &str) -> Command {
    // This is the start of `start-server`, which does nothing. On 3.2a an empty branch would fail.
    const NOTHING: &str = "start-s";
    if_shell(target, condition.surely_not()).args([NOTHING, word])
}

fn if_shell(target: Option<&OsStr>, condition: Format) -> Command {
    Command::new("if-shell")
        .arg("-F")
        .opt("-t", target)
        .arg(condition)
        .unaliased()
}

/// The position of the guard that stopped a call, if tmux's complaint is about one.
pub(super) fn tripped(stderr: &[u8]) -> Option<usize> {
    let (_, rest) = stderr.split_once_str(REFUSED)?;
    let (position, _) = rest.split_once_str(".")?;
    digits(position)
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
