//! Keeps kills, respawns and input away from the caller's own pane.

use crate::base::error::{Error, Result};
use crate::base::id::{PaneId, SessionId, WindowId};
use crate::command::Call;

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

impl Reach {
    fn describe(self) -> String {
        match self {
            Self::Pane(id) => format!("pane {id}"),
            Self::Window(id) => format!("window {id}"),
            Self::Session(id) => format!("session {id}"),
            Self::Server => "the server".into(),
            Self::OtherPanes(id) => format!("the panes beside {id}"),
            Self::OtherWindows(_, id) => format!("the windows beside {id}"),
            Self::OtherSessions(id) => format!("the sessions beside {id}"),
        }
    }
}

impl Call<'_> {
    /// Stops if `reach` takes in the protected pane. tmux judges that in the same invocation, so
    /// the pane cannot move in between.
    pub fn sparing(self, reach: Reach) -> Result<Self> {
        let socket = self.tmux.endpoint.socket();
        let Some(caller) = self
            .tmux
            .protected
            .as_ref()
            .filter(|caller| self.host().may_hold(caller, socket))
        else {
            return Ok(self);
        };
        let refuse = move |reason| Error::Protected {
            target: reach.describe(),
            reason,
        };
        let own = caller.pane_id().ok_or_else(|| {
            refuse("$TMUX or $TMUX_PANE is malformed, so any pane may be the caller's own")
        })?;
        let hit = move || refuse("that would reach the caller's own pane");
        let in_window = format!("#{{P:#{{?#{{==:#{{pane_id}},{own}}},1,}}}}");
        let unless = |variable: &str, id: String, inner: &str| {
            format!("#{{?#{{==:#{{{variable}}},{id}}},,{inner}}}")
        };
        let (target, condition) = match reach {
            Reach::Pane(id) | Reach::OtherPanes(id) if id == own => {
                return if matches!(reach, Reach::Pane(_)) {
                    Err(hit())
                } else {
                    Ok(self)
                };
            }
            Reach::Pane(_) => return Ok(self),
            Reach::Server => return Err(hit()),
            Reach::OtherPanes(id) => (id.to_string(), in_window),
            Reach::Window(id) => (id.to_string(), in_window),
            Reach::Session(id) => (format!("{id}:"), format!("#{{W:{in_window}}}")),
            Reach::OtherWindows(session, id) => (
                format!("{session}:"),
                format!("#{{W:{}}}", unless("window_id", id.to_string(), &in_window)),
            ),
            Reach::OtherSessions(id) => (
                format!("{id}:"),
                format!(
                    "#{{S:{}}}",
                    unless("session_id", id.to_string(), &format!("#{{W:{in_window}}}"))
                ),
            ),
        };
        Ok(self
            .require(&target)
            .refuse_if(Some(&target), condition, hit))
    }
}
