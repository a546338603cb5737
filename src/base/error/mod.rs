//! The one error type.

mod message;
#[cfg(test)]
#[path = "../../../tests/inside/error.rs"]
mod tests;

use std::fmt;
use std::io;
use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use rustix::io::Errno;

use self::message::{During, Matches, Screen, doubt};
use crate::base::id::PaneId;
use crate::base::text::Text;
use crate::base::version::Version;

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Everything that can go wrong.
///
/// Any call that talks to tmux can give [`DaemonNotUp`](Self::DaemonNotUp),
/// [`Timeout`](Self::Timeout), [`TooLarge`](Self::TooLarge), [`Tmux`](Self::Tmux),
/// [`Io`](Self::Io) or [`Protocol`](Self::Protocol). A call on a handle can also give
/// [`Stale`](Self::Stale) or [`NotFound`](Self::NotFound), and one through a launcher
/// [`Unreachable`](Self::Unreachable). The `# Errors` section of a method calls these *the usual
/// errors* and names what it adds.
///
/// Messages never hold typed text, buffer contents or environment values. An error that has a
/// screen shows it as lines, in its message and also when `unwrap` or a test prints it.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let work = server.new_session("work")?;
/// use tmuxkit::{Error, Kind};
///
/// let error = server.new_session("work").unwrap_err();
/// assert!(matches!(error, Error::AlreadyExists { kind: Kind::Session, .. }));
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no socket, or nobody listens on it.
    #[non_exhaustive]
    #[error(
        "no tmux server is running on {socket:?}; \
         start one with `Server::start` or `Server::new_session`"
    )]
    DaemonNotUp {
        /// The socket that was tried.
        socket: PathBuf,
    },
    /// The object does not exist, or no longer does.
    #[non_exhaustive]
    #[error("{}{kind} {target} was not found", During(.command))]
    NotFound {
        /// What sort of object was looked for.
        kind: Kind,
        /// The id, name or filter that it was looked for by.
        target: String,
        /// The command that named the object, if the caller wrote that command.
        command: Option<FailedCommand>,
    },
    /// One object was asked for and several match.
    #[non_exhaustive]
    #[error("{kind} {target} is ambiguous{}; {advice}", Matches(.matches))]
    Ambiguous {
        /// What sort of object was looked for.
        kind: Kind,
        /// The id, name or filter that it was looked for by.
        target: String,
        /// Every match. Window links read `session:index`.
        matches: Vec<String>,
        /// What to do instead, such as a call that does not need a unique match.
        advice: &'static str,
    },
    /// A name or index is taken.
    #[non_exhaustive]
    #[error("{}{kind} {target} already exists; choose another", During(.command))]
    AlreadyExists {
        /// What sort of object holds it.
        kind: Kind,
        /// The name or index.
        target: String,
        /// The command that asked for the name or index, if the caller wrote that command.
        command: Option<FailedCommand>,
    },
    /// There is no room for another pane.
    #[non_exhaustive]
    #[error("{command}: no space for a new pane; enlarge the window or even out its layout")]
    NoSpace {
        /// The command that tried to split or join a pane.
        command: FailedCommand,
    },
    /// The handle belongs to an earlier daemon on this socket. Nothing was done.
    #[non_exhaustive]
    #[error(
        "the tmux server on {socket:?} is no longer the one (pid {pid}) \
         that this handle came from; look the object up again"
    )]
    Stale {
        /// The socket.
        socket: PathBuf,
        /// The process id of the earlier daemon.
        pid: u32,
    },
    /// The process does not run inside tmux, or not inside the server that was asked.
    #[error(
        "not inside tmux: $TMUX is not set; \
         name a server with `Server::from_socket` or `Server::from_name`"
    )]
    NotInsideTmux,
    /// `$TMUX` or `$TMUX_PANE` is not what tmux sets, or was only inherited.
    #[non_exhaustive]
    #[error("cannot tell where in tmux this process runs: {reason}")]
    MalformedEnv {
        /// What is wrong.
        reason: &'static str,
    },
    /// An argument was refused before anything changed.
    #[non_exhaustive]
    #[error("invalid {what}: {reason}")]
    InvalidInput {
        /// The argument.
        what: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// This tmux is too old for the call. Nothing changed.
    #[non_exhaustive]
    #[error("{what} needs tmux {needs} or newer, and this is {found}")]
    Unsupported {
        /// The capability.
        what: &'static str,
        /// The first release that has it.
        needs: Version,
        /// The release in use.
        found: Version,
    },
    /// The pane's program has ended.
    #[non_exhaustive]
    #[error("the program in pane {pane} has ended{}", Screen(.screen))]
    PaneDead {
        /// The pane.
        pane: PaneId,
        /// The last text seen, if the call was waiting on the pane.
        screen: Text,
    },
    /// The pane is in a state in which it cannot take the call.
    #[non_exhaustive]
    #[error("pane {pane} is busy: {reason}")]
    PaneBusy {
        /// The pane.
        pane: PaneId,
        /// What is in the way, and how to clear it.
        reason: String,
    },
    /// The call would hit the pane that this process runs in.
    #[non_exhaustive]
    #[error("refused to touch {target}: {reason}")]
    Protected {
        /// What the call named.
        target: String,
        /// Why it is protected.
        reason: &'static str,
    },
    /// tmux did not answer in time. The command may still run.
    #[non_exhaustive]
    #[error("{}", message::silence(command, *after))]
    Timeout {
        /// The command line, or `run-shell` alone for a shell command that has begun.
        command: String,
        /// The time allowed.
        after: Duration,
    },
    /// A wait ran out of time before its condition held.
    #[non_exhaustive]
    #[error("gave up after {after:?} waiting for {what}{}", Screen(.screen))]
    WaitTimedOut {
        /// The condition.
        what: String,
        /// The time allowed.
        after: Duration,
        /// The last screen; for [`Pane::run`](crate::Pane::run), the output so far.
        screen: Text,
    },
    /// A [`Cancel`](crate::Cancel) ended the call or the wait. A command that was already sent may
    /// still run.
    #[error("the call was cancelled")]
    Cancelled,
    /// Some of a stream is missing here: it was read too slowly, a log no longer has it, or
    /// [`Server::events`](crate::Server::events) was not told of it. The stream remains usable.
    #[non_exhaustive]
    #[error(
        "the watch dropped {lost} {unit} because it was read too slowly, or they were not kept for it"
    )]
    Gap {
        /// How much is missing at this point of the stream. For events it can be an estimate.
        lost: u64,
        /// `"bytes"` or `"events"`.
        unit: &'static str,
    },
    /// Something is larger than its limit.
    #[non_exhaustive]
    #[error("{what} is over the limit of {limit} bytes")]
    TooLarge {
        /// What was too large.
        what: String,
        /// The limit, in bytes.
        limit: usize,
    },
    /// tmux refused a command, for a reason that has no variant of its own.
    #[non_exhaustive]
    #[error("{command} failed: {message}")]
    Tmux {
        /// What was refused.
        command: FailedCommand,
        /// tmux's words.
        message: String,
    },
    /// A call to the operating system failed.
    #[non_exhaustive]
    #[error("could not {action}: {cause}")]
    Io {
        /// What was being done.
        action: String,
        /// The system's error.
        cause: Arc<io::Error>,
        /// Whether the failure came before the call had sent anything that could make a change.
        unsent: bool,
        /// `cause` again. An `Arc` of an error is an error itself, so as the source it would not
        /// downcast to `io::Error`. A `Pin` is not one, and thiserror looks through it.
        #[doc(hidden)]
        source: Pin<Arc<io::Error>>,
    },
    /// The [`Launcher`](crate::Launcher) failed, or its connection was lost. This says nothing of
    /// the daemon. The next call connects again.
    #[non_exhaustive]
    #[error("`{launcher}` failed: {reason}{}", doubt(*.unsent))]
    Unreachable {
        /// The launcher, such as `ssh box`.
        launcher: String,
        /// What went wrong, in the launcher's own words where it has any.
        reason: String,
        /// Whether the failure came before the call had sent anything that could make a change.
        unsent: bool,
    },
    /// tmux's reply could not be read.
    #[non_exhaustive]
    #[error("unreadable reply from tmux: {detail}")]
    Protocol {
        /// What was wrong with it.
        detail: String,
    },
}

impl Error {
    /// Returns whether this is [`Error::NotFound`].
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.session.kill()?;
    /// assert!(work.session.info().is_err_and(|error| error.is_not_found()));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::NotFound { .. })
    }

    /// Returns whether this is [`Error::DaemonNotUp`].
    #[must_use]
    pub fn is_daemon_not_up(&self) -> bool {
        matches!(self, Self::DaemonNotUp { .. })
    }

    /// Returns whether the command surely did not run and the cause can pass by itself.
    ///
    /// That holds only when, before the call had changed anything, the system was short of
    /// processes, descriptors or memory, or a signal interrupted it.
    #[must_use]
    pub fn is_retryable(&self) -> bool {
        let Self::Io {
            cause,
            unsent: true,
            ..
        } = self
        else {
            return false;
        };
        matches!(
            Errno::from_io_error(cause),
            Some(Errno::AGAIN | Errno::INTR | Errno::MFILE | Errno::NFILE | Errno::NOMEM)
        )
    }

    /// Returns the command that tmux refused, if the error records it.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # server.new_session("work")?;
    /// let kill = tmuxkit::Command::new("kill-session").args(["-t", "gone"]);
    /// let error = server.group([kill]).unwrap_err();
    /// assert!(error.failed_command().is_some_and(|failed| failed.line.contains("kill-session")));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn failed_command(&self) -> Option<&FailedCommand> {
        match self {
            Self::NotFound { command, .. } | Self::AlreadyExists { command, .. } => {
                command.as_ref()
            }
            Self::NoSpace { command } | Self::Tmux { command, .. } => Some(command),
            _ => None,
        }
    }

    /// Returns whether time ran out: for tmux's answer, a wait, a file, or a step on a remote host.
    #[must_use]
    pub fn is_timeout(&self) -> bool {
        match self {
            Self::Timeout { .. } | Self::WaitTimedOut { .. } => true,
            Self::Io { cause, .. } => cause.kind() == io::ErrorKind::TimedOut,
            _ => false,
        }
    }

    /// Returns whether the object is gone, alone or with its daemon. That is
    /// [`NotFound`](Self::NotFound), [`DaemonNotUp`](Self::DaemonNotUp) or [`Stale`](Self::Stale).
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// server.kill()?;
    /// assert!(work.pane.info().is_err_and(|error| error.is_gone()));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn is_gone(&self) -> bool {
        matches!(
            self,
            Self::NotFound { .. } | Self::DaemonNotUp { .. } | Self::Stale { .. }
        )
    }

    pub(crate) fn is_unsent(&self) -> bool {
        matches!(
            self,
            Self::Io { unsent: true, .. } | Self::Unreachable { unsent: true, .. }
        )
    }

    pub(crate) fn invalid(what: &'static str, reason: impl Into<String>) -> Self {
        Self::InvalidInput {
            what,
            reason: reason.into(),
        }
    }

    pub(crate) fn not_found(kind: Kind, target: impl fmt::Display) -> Self {
        Self::NotFound {
            kind,
            target: target.to_string(),
            command: None,
        }
    }

    pub(crate) fn too_large(what: impl Into<String>, limit: usize) -> Self {
        let what = what.into();
        Self::TooLarge { what, limit }
    }

    pub(crate) fn protocol(detail: impl Into<String>) -> Self {
        Self::Protocol {
            detail: detail.into(),
        }
    }

    pub(crate) fn io(action: impl Into<String>, cause: impl Into<io::Error>) -> Self {
        Self::from_system(action.into(), Arc::new(cause.into()), false)
    }

    pub(crate) fn unsent(action: impl Into<String>, cause: impl Into<io::Error>) -> Self {
        Self::from_system(action.into(), Arc::new(cause.into()), true)
    }

    pub(crate) fn from_system(action: String, cause: Arc<io::Error>, unsent: bool) -> Self {
        Self::Io {
            action,
            source: Pin::new(cause.clone()),
            cause,
            unsent,
        }
    }

    pub(crate) fn unreachable(
        launcher: impl Into<String>,
        reason: impl Into<String>,
        unsent: bool,
    ) -> Self {
        Self::Unreachable {
            launcher: launcher.into(),
            reason: reason.into(),
            unsent,
        }
    }

    pub(crate) fn waited(what: impl Into<String>, after: Duration, screen: Text) -> Self {
        Self::WaitTimedOut {
            what: what.into(),
            after,
            screen,
        }
    }
}

/// A command that tmux refused.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FailedCommand {
    /// The command, quoted for a shell, with private text hidden.
    pub line: String,
    /// The command's position in a [`group`](crate::Server::group), counted from 0.
    pub index: Option<usize>,
}

impl fmt::Display for FailedCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.line)?;
        if let Some(index) = self.index {
            write!(f, " (command {} of the group)", index + 1)?;
        }
        Ok(())
    }
}

/// The sort of object that an error is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A session.
    Session,
    /// A window.
    Window,
    /// A window's place in a session.
    Winlink,
    /// A pane.
    Pane,
    /// An attached client.
    Client,
    /// A paste buffer.
    Buffer,
    /// An option or hook.
    Option,
    /// A key binding.
    Binding,
    /// A command that was started in a pane's shell.
    Job,
    /// A log of a pane's output.
    Log,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Session => "session",
            Self::Window => "window",
            Self::Winlink => "window link",
            Self::Pane => "pane",
            Self::Client => "client",
            Self::Buffer => "buffer",
            Self::Option => "option",
            Self::Binding => "key binding",
            Self::Job => "job",
            Self::Log => "log",
        })
    }
}
