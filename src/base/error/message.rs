//! How errors read.

use std::fmt;

use super::{Error, FailedCommand};
use crate::base::text::Text;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DaemonNotUp { socket } => write!(
                f,
                "no tmux server is running on {socket:?}; \
                 start one with `Server::start` or `Server::new_session`"
            ),
            Self::NotFound {
                kind,
                target,
                command,
            } => write!(f, "{}{kind} {target} was not found", During(command)),
            Self::Ambiguous {
                kind,
                target,
                matches,
                advice,
            } => write!(
                f,
                "{kind} {target} is ambiguous{}; {advice}",
                Matches(matches)
            ),
            Self::AlreadyExists {
                kind,
                target,
                command,
            } => write!(
                f,
                "{}{kind} {target} already exists; choose another",
                During(command)
            ),
            Self::NoSpace { command } => write!(
                f,
                "{command}: no space for a new pane; enlarge the window or even out its layout"
            ),
            Self::Stale { socket, pid } => write!(
                f,
                "the tmux server on {socket:?} is no longer the one (pid {pid}) \
                 that this handle came from; look the object up again"
            ),
            Self::NotInsideTmux => f.write_str(
                "not inside tmux: $TMUX is not set; \
                 name a server with `Server::from_socket` or `Server::from_name`",
            ),
            Self::MalformedEnv { reason } => {
                write!(f, "cannot tell where in tmux this process runs: {reason}")
            }
            Self::InvalidInput { what, reason } => write!(f, "invalid {what}: {reason}"),
            Self::Unsupported { what, needs, found } => {
                write!(f, "{what} needs tmux {needs} or newer, and this is {found}")
            }
            Self::PaneDead { pane, screen } => {
                write!(f, "the program in pane {pane} has ended{}", Screen(screen))
            }
            Self::PaneBusy { pane, reason } => write!(f, "pane {pane} is busy: {reason}"),
            Self::Protected { target, reason } => write!(f, "refused to touch {target}: {reason}"),
            Self::Timeout { command, after } => write!(
                f,
                "tmux did not answer `{command}` within {after:?}; it may still run"
            ),
            Self::WaitTimedOut {
                what,
                after,
                screen,
            } => write!(
                f,
                "gave up after {after:?} waiting for {what}{}",
                Screen(screen)
            ),
            Self::Cancelled => f.write_str("the call was cancelled"),
            Self::Gap { lost, unit } => write!(
                f,
                "the watch dropped {lost} {unit} because it was read too slowly"
            ),
            Self::TooLarge { what, limit } => {
                write!(f, "{what} is over the limit of {limit} bytes")
            }
            Self::Tmux { command, message } => write!(f, "{command} failed: {message}"),
            Self::Io { action, cause, .. } => write!(f, "could not {action}: {cause}"),
            Self::Unreachable {
                launcher,
                reason,
                unsent,
            } => {
                let doubt = if *unsent {
                    ""
                } else {
                    "; a command may have run"
                };
                write!(f, "`{launcher}` failed: {reason}{doubt}")
            }
            Self::Protocol { detail } => write!(f, "unreadable reply from tmux: {detail}"),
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
