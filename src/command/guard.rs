//! Guards: checks that tmux makes in the same invocation as the commands that they protect.
//!
//! A guard is `if-shell -F CONDITION unknown-word`. If the condition holds, tmux fails to parse the
//! word and drops the rest of the invocation. Nothing can change between the check and the commands
//! after it, and it costs no round trip.

use std::rc::Rc;

use bstr::ByteSlice;

use super::Command;
use super::format::Format;
use crate::base::error::Error;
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
}

/// A reason for which a call stopped, and which its caller may know a way round.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// The daemon has no session, and the command needs one to start from.
    NoSession,
    /// No client is attached, and the command needs one.
    NoClient,
    /// This release would ignore the size of a new session.
    SizeIgnored,
    /// `window-size` is `manual`, perhaps globally.
    ManualSize,
    /// Keys would reach other panes too.
    Synchronized,
    /// The pane would swallow input.
    InputBlocked,
    /// The pane's one pipe is taken.
    Piped,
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

    pub(super) fn required_target(&self) -> Option<&str> {
        self.target.as_deref().filter(|_| self.target_must_exist)
    }

    /// The command that makes the check, as the step at `position` of a call.
    pub(super) fn command(&self, position: usize) -> Command {
        Command::new("if-shell")
            .arg("-F")
            .opt("-t", self.target.as_ref())
            .arg(&self.condition)
            .arg(format!("{REFUSED}{position}."))
    }

    pub(super) fn failure(&self) -> Failure {
        Failure::new(self.obstacle, (self.error)())
    }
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
