//! Decides what the thread that follows a pane's output does next, and how its watch ends.
//!
//! That the output has stopped proves nothing. tmux leaves open the pipe of a pane that is kept
//! after its program ends, and anybody can close the pipe of a pane that lives. So only tmux's word
//! that the pane has ended gives a clean end, and only once the store has the last output.

use std::time::Duration;

use crate::base::error::Error;

/// After this much silence the program's process is looked for, and then ever less often.
pub(super) const SILENCE: Duration = Duration::from_millis(250);
const LONGEST_SILENCE: Duration = Duration::from_secs(1);

/// How far the output has got.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Follower {
    /// The program is taken to be running, and has printed nothing for this long.
    Running(Duration),
    /// The program has ended, and its last output may still be on its way.
    Draining,
    /// Nothing was on its way any more, so what is there now is the last.
    Drained,
    /// No more output can come.
    Closed,
}

/// What the last [`Action`] has shown.
#[derive(Debug, Clone)]
pub(super) enum Observation {
    Output,
    Silence,
    /// The source of the output has ended.
    Closed,
    ProcessRuns,
    /// The process has gone, which it also does when the pane is respawned.
    ProcessGone,
    PaneLives,
    /// The pane is dead or gone, or its daemon has exited.
    PaneEnded,
    StoreCopies,
    StoreRests,
    /// tmux could not be asked about the pane, or the store could not be looked at.
    Failed(Error),
}

#[derive(Debug)]
pub(super) enum Action {
    /// Waits this long for output.
    Listen(Duration),
    /// Looks for the program's process, which costs the daemon nothing.
    CheckProcess,
    AskTmux,
    /// Looks whether output is still on its way into the store.
    CheckStore,
    End(Ending),
}

#[derive(Debug)]
pub(super) enum Ending {
    Clean,
    /// The output has stopped while the pane lives on.
    CutOff,
    Failed(Error),
}

impl Follower {
    pub const START: (Self, Action) = (Self::Running(Duration::ZERO), Action::Listen(SILENCE));

    pub fn next(self, observation: Observation) -> (Self, Action) {
        use Observation as Seen;
        let action = match (self, observation) {
            (_, Seen::Closed) => return (Self::Closed, Action::AskTmux),
            (Self::Running(_), Seen::Output) => return Self::START,
            (Self::Running(_), Seen::PaneEnded) => {
                return (Self::Draining, Action::Listen(SILENCE));
            }
            (Self::Running(silent), Seen::Silence) => {
                return (Self::Running(silent + pause(silent)), Action::CheckProcess);
            }
            (Self::Running(_), Seen::ProcessGone) => Action::AskTmux,
            (Self::Running(_) | Self::Draining, Seen::Failed(error)) if !may_pass(&error) => {
                Action::End(Ending::Failed(error))
            }
            (Self::Running(silent), _) => Action::Listen(pause(silent)),
            (Self::Draining, Seen::Silence) => Action::CheckStore,
            (Self::Draining, Seen::StoreRests) => {
                return (Self::Drained, Action::Listen(Duration::ZERO));
            }
            (Self::Drained, Seen::Silence) | (Self::Closed, Seen::PaneEnded) => {
                Action::End(Ending::Clean)
            }
            (Self::Draining | Self::Drained, _) => {
                return (Self::Draining, Action::Listen(SILENCE));
            }
            (Self::Closed, Seen::Failed(error)) => Action::End(Ending::Failed(error)),
            (Self::Closed, _) => Action::End(Ending::CutOff),
        };
        (self, action)
    }
}

fn pause(silent: Duration) -> Duration {
    silent.clamp(SILENCE, LONGEST_SILENCE)
}

/// Whether a watch's thread should pass over `error`, because its next question may be answered.
pub(super) fn may_pass(error: &Error) -> bool {
    error.is_timeout() || error.is_retryable() || matches!(error, Error::Cancelled)
}

#[cfg(test)]
#[path = "../../tests/inside/follower.rs"]
mod tests;
