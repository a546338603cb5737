//! Keeps kills, respawns and input away from the caller's own pane.

use std::fmt;

use crate::base::error::{Error, Result};
use crate::base::id::{PaneId, SessionId, WindowId};
use crate::command::format::{any_pane, any_session, any_window, variable};
use crate::command::{Daemon, Guard, Operate, refuse_if};

/// The panes that a call would hit.
#[derive(Clone, Copy)]
pub(crate) enum Reach {
    Pane(PaneId),
    Window(WindowId),
    Session(SessionId),
    Server,
    OtherPanes(PaneId),
    OtherWindows(SessionId, WindowId),
    OtherSessions(SessionId),
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pane(id) => write!(f, "pane {id}"),
            Self::Window(id) => write!(f, "window {id}"),
            Self::Session(id) => write!(f, "session {id}"),
            Self::Server => f.write_str("the server"),
            Self::OtherPanes(id) => write!(f, "the panes beside {id}"),
            Self::OtherWindows(_, id) => write!(f, "the windows beside {id}"),
            Self::OtherSessions(id) => write!(f, "the sessions beside {id}"),
        }
    }
}

/// Refuses a call whose `reach` takes in the protected pane, if the server has one.
///
/// Where the ids alone show that, the refusal is this function's own error. Otherwise it is the
/// guard's, so that the pane cannot move between the check and the call.
pub(crate) fn refuse_caller(daemon: &Daemon, reach: Reach) -> Result<Option<Guard<'static>>> {
    let protected = daemon.tmux().protected.as_ref();
    let Some(caller) = protected.filter(|caller| {
        daemon
            .host()
            .may_hold(caller, daemon.socket(), daemon.pid())
    }) else {
        return Ok(None);
    };
    let refusal = move |reason| Error::Protected {
        target: reach.to_string(),
        reason,
    };
    let Some(own) = caller.pane_id() else {
        return Err(refusal(
            "$TMUX or $TMUX_PANE is malformed, so any pane may be the caller's own",
        ));
    };
    let hit = move || refusal("that would reach the caller's own pane");

    let in_window = any_pane(variable("pane_id").equals(own));
    let guard = match reach {
        Reach::Server => return Err(hit()),
        Reach::Pane(id) if id == own => return Err(hit()),
        Reach::Pane(_) => return Ok(None),
        Reach::OtherPanes(id) if id == own => return Ok(None),
        Reach::OtherPanes(id) => refuse_if(in_window, hit).on_existing(id.to_string()),
        Reach::Window(id) => refuse_if(in_window, hit).on_existing(id.to_string()),
        Reach::Session(id) => refuse_if(any_window(in_window), hit).on_existing(format!("{id}:")),
        Reach::OtherWindows(session, kept) => {
            let in_another = variable("window_id").differs_from(kept).and(in_window);
            refuse_if(any_window(in_another), hit).on_existing(format!("{session}:"))
        }
        Reach::OtherSessions(kept) => {
            let in_another = variable("session_id")
                .differs_from(kept)
                .and(any_window(in_window));
            refuse_if(any_session(in_another), hit).on_existing(format!("{kept}:"))
        }
    };
    Ok(Some(guard.even_in_doubt()))
}
