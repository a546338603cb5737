//! The parts of an error's message that depend on its fields, and how it prints for debugging.

use std::fmt;
use std::time::Duration;

use super::{Error, FailedCommand};
use crate::base::text::Text;

/// As derived, except that a screen follows as lines.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        macro_rules! variants {
            ($($variant:ident { $($field:ident),* $(; $screen:ident)? })*) => {
                match self {$(
                    Self::$variant { $($field,)* $($screen,)? .. } => {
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

/// The end of a message about a failure that may have come after tmux was sent something.
pub(super) fn doubt(unsent: bool) -> &'static str {
    if unsent {
        ""
    } else {
        "; a command may have run"
    }
}

/// The message of a `Timeout`.
pub(super) fn silence(command: &str, after: Duration) -> String {
    match command {
        "run-shell" => format!("the shell command did not end within {after:?}; it may still run"),
        _ => format!("tmux did not answer `{command}` within {after:?}; it may still run"),
    }
}

/// The start of a message, which names the command if there is one.
pub(super) struct During<'a>(pub &'a Option<FailedCommand>);

impl fmt::Display for During<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(command) => write!(f, "{command} failed: "),
            None => Ok(()),
        }
    }
}

/// The part of a message that lists the matches, if there are any.
pub(super) struct Matches<'a>(pub &'a [String]);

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
pub(super) struct Screen<'a>(pub &'a Text);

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
