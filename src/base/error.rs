//! The one error type.

use std::fmt;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustix::io::Errno;

use super::id::PaneId;
use super::text::Text;
use super::version::Version;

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
    #[error(
        "no tmux server is running on {socket:?}; \
         start one with `Server::start` or `Server::new_session`"
    )]
    #[non_exhaustive]
    DaemonNotUp {
        /// The socket that was tried.
        socket: PathBuf,
    },
    /// The object does not exist, or no longer does.
    #[error("{}{kind} {target} was not found", During(command))]
    #[non_exhaustive]
    NotFound {
        /// What sort of object was looked for.
        kind: Kind,
        /// The id, name or filter that it was looked for by.
        target: String,
        /// The command that named the object, if the caller wrote that command.
        command: Option<FailedCommand>,
    },
    /// One object was asked for and several match.
    #[error("{kind} {target} is ambiguous{}; {advice}", Matches(matches))]
    #[non_exhaustive]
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
    #[error("{}{kind} {target} already exists; choose another", During(command))]
    #[non_exhaustive]
    AlreadyExists {
        /// What sort of object holds it.
        kind: Kind,
        /// The name or index.
        target: String,
        /// The command that asked for the name or index, if the caller wrote that command.
        command: Option<FailedCommand>,
    },
    /// There is no room for another pane.
    #[error("{command}: no space for a new pane; enlarge the window or even out its layout")]
    #[non_exhaustive]
    NoSpace {
        /// The command that tried to split or join a pane.
        command: FailedCommand,
    },
    /// The handle belongs to an earlier daemon on this socket. Nothing was done.
    #[error(
        "the tmux server on {socket:?} is no longer the one (pid {pid}) \
         that this handle came from; look the object up again"
    )]
    #[non_exhaustive]
    Stale {
        /// The socket.
        socket: PathBuf,
        /// The process id of the earlier daemon.
        pid: u32,
    },
    /// The process does not run inside tmux.
    #[error(
        "not inside tmux: $TMUX is not set; \
         name a server with `Server::from_socket` or `Server::from_name`"
    )]
    NotInsideTmux,
    /// `$TMUX` or `$TMUX_PANE` is not what tmux sets.
    #[error("cannot tell where in tmux this process runs: {reason}")]
    #[non_exhaustive]
    MalformedEnv {
        /// What is wrong.
        reason: &'static str,
    },
    /// An argument was refused before anything changed.
    #[error("invalid {what}: {reason}")]
    #[non_exhaustive]
    InvalidInput {
        /// The argument.
        what: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// This tmux is too old for the call. Nothing changed.
    #[error("{what} needs tmux {needs} or newer, and this is {found}")]
    #[non_exhaustive]
    Unsupported {
        /// The capability.
        what: &'static str,
        /// The first release that has it.
        needs: Version,
        /// The release in use.
        found: Version,
    },
    /// The pane's program has ended.
    #[error("the program in pane {pane} has ended{}", Screen(screen))]
    #[non_exhaustive]
    PaneDead {
        /// The pane.
        pane: PaneId,
        /// The last text seen, if the call was waiting on the pane.
        screen: Text,
    },
    /// The pane is in a state in which it cannot take the call.
    #[error("pane {pane} is busy: {reason}")]
    #[non_exhaustive]
    PaneBusy {
        /// The pane.
        pane: PaneId,
        /// What is in the way, and how to clear it.
        reason: String,
    },
    /// The call would hit the pane that this process runs in.
    #[error("refused to touch {target}: {reason}")]
    #[non_exhaustive]
    Protected {
        /// What the call named.
        target: String,
        /// Why it is protected.
        reason: &'static str,
    },
    /// tmux did not answer in time. The command may still run.
    #[error("tmux did not answer `{command}` within {after:?}; it may still run")]
    #[non_exhaustive]
    Timeout {
        /// The command line.
        command: String,
        /// The time allowed.
        after: Duration,
    },
    /// A wait ran out of time before its condition held.
    #[error("gave up after {after:?} waiting for {what}{}", Screen(screen))]
    #[non_exhaustive]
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
    /// A watch was read too slowly and dropped its oldest data. It remains usable.
    #[error("the watch dropped {lost} {unit} because it was read too slowly")]
    #[non_exhaustive]
    Gap {
        /// How much is missing at this point of the stream.
        lost: u64,
        /// `"bytes"` or `"events"`.
        unit: &'static str,
    },
    /// Something is larger than its limit.
    #[error("{what} is over the limit of {limit} bytes")]
    #[non_exhaustive]
    TooLarge {
        /// What was too large.
        what: String,
        /// The limit, in bytes.
        limit: usize,
    },
    /// tmux refused a command, for a reason that has no variant of its own.
    #[error("{command} failed: {message}")]
    #[non_exhaustive]
    Tmux {
        /// What was refused.
        command: FailedCommand,
        /// tmux's words.
        message: String,
    },
    /// A call to the operating system failed.
    #[error("could not {action}: {cause}")]
    #[non_exhaustive]
    Io {
        /// What was being done.
        action: String,
        /// The system's error.
        cause: Arc<io::Error>,
        /// Whether the failure came before tmux was sent anything.
        unsent: bool,
    },
    /// The [`Launcher`](crate::Launcher) failed, or its connection was lost. This says nothing of
    /// the daemon. The next call connects again.
    #[error("`{launcher}` failed: {reason}{}", doubt(*unsent))]
    #[non_exhaustive]
    Unreachable {
        /// The launcher, such as `ssh box`.
        launcher: String,
        /// What went wrong, in the launcher's own words where it has any.
        reason: String,
        /// Whether the failure came before tmux was sent anything.
        unsent: bool,
    },
    /// tmux's reply could not be read.
    #[error("unreadable reply from tmux: {detail}")]
    #[non_exhaustive]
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
    /// That holds only when, before anything was sent, the system was short of processes,
    /// descriptors or memory, or a signal interrupted it.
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

    /// Whether the object is gone for good, alone or with its daemon.
    pub(crate) fn is_gone(&self) -> bool {
        matches!(
            self,
            Self::NotFound { .. } | Self::DaemonNotUp { .. } | Self::Stale { .. }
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

    pub(crate) fn protocol(detail: impl Into<String>) -> Self {
        Self::Protocol {
            detail: detail.into(),
        }
    }

    pub(crate) fn io(action: impl Into<String>, cause: impl Into<io::Error>) -> Self {
        Self::Io {
            action: action.into(),
            cause: Arc::new(cause.into()),
            unsent: false,
        }
    }

    pub(crate) fn unsent(action: impl Into<String>, cause: impl Into<io::Error>) -> Self {
        Self::Io {
            action: action.into(),
            cause: Arc::new(cause.into()),
            unsent: true,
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

/// As derived, except that a screen follows as lines.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        macro_rules! variants {
            ($($variant:ident { $($field:ident),* $(; $screen:ident)? })*) => {
                match self {$(
                    Self::$variant { $($field,)* $($screen)? } => {
                        f.debug_struct(stringify!($variant))
                            $(.field(stringify!($field), $field))*
                            .finish()?;
                        $(write!(f, "{}", Screen($screen))?;)?
                    }
                )*}
            };
        }
        variants! {
            DaemonNotUp { socket }
            NotFound { kind, target, command }
            Ambiguous { kind, target, matches, advice }
            AlreadyExists { kind, target, command }
            NoSpace { command }
            Stale { socket, pid }
            NotInsideTmux {}
            MalformedEnv { reason }
            InvalidInput { what, reason }
            Unsupported { what, needs, found }
            PaneDead { pane; screen }
            PaneBusy { pane, reason }
            Protected { target, reason }
            Timeout { command, after }
            WaitTimedOut { what, after; screen }
            Cancelled {}
            Gap { lost, unit }
            TooLarge { what, limit }
            Tmux { command, message }
            Io { action, cause, unsent }
            Unreachable { launcher, reason, unsent }
            Protocol { detail }
        }
        Ok(())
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
        })
    }
}

/// The end of a message about a call that was cut off.
fn doubt(unsent: bool) -> &'static str {
    if unsent {
        ""
    } else {
        "; a command may have run"
    }
}

/// The start of a message, which names the command if there is one.
struct During<'a>(&'a Option<FailedCommand>);

impl fmt::Display for During<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(command) => write!(f, "{command} failed: "),
            None => Ok(()),
        }
    }
}

/// The part of a message that lists the matches, if there are any.
struct Matches<'a>(&'a [String]);

impl fmt::Display for Matches<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            Ok(())
        } else {
            write!(f, ": it matches {}", self.0.join(", "))
        }
    }
}

/// The end of a screen; the whole of it is in the error's field.
struct Screen<'a>(&'a Text);

impl fmt::Display for Screen<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LINES_SHOWN: usize = 100;
        let text = self.0.to_string();
        let lines: Vec<&str> = text.trim_end().lines().collect();
        if !lines.is_empty() {
            f.write_str("; last seen:")?;
        }
        let first = lines.len().saturating_sub(LINES_SHOWN);
        for line in &lines[first..] {
            write!(f, "\n  | {line}")?;
        }
        Ok(())
    }
}
