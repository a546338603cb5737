//! Where a new or moved window goes.

use crate::base::error::{Error, Kind, Result};
use crate::command::{Call, Command};
use crate::objects::session::Session;

/// Where in a session a window goes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Position {
    /// The first free index, from `base-index`.
    #[default]
    Free,
    /// This index, which must be free.
    Index(u32),
    /// Before the window at this index, moving others up as needed.
    Before(u32),
    /// After the window at this index, moving others up as needed.
    After(u32),
}

impl Position {
    /// Points `command` at this position in `session`.
    pub(crate) fn aim<'a>(
        self,
        call: Call<'a>,
        command: Command,
        session: &Session,
    ) -> Result<(Call<'a>, Command)> {
        let (flag, index) = match self {
            Self::Free => return Ok((call, command.arg("-t").arg(session.target()))),
            Self::Index(index) => (None, index),
            Self::Before(index) => (Some("-b"), index),
            Self::After(index) => (Some("-a"), index),
        };
        // tmux would read a larger number as a window's name.
        if index >= i32::MAX as u32 {
            return Err(Error::invalid(
                "window index",
                format!("{index} is too large"),
            ));
        }
        let target = format!("{session}:{index}");
        let command = command.args(flag).args(["-t", &target]);
        if flag.is_none() {
            return Ok((call, command));
        }
        // With no window at the index, tmux would go by the current one.
        let (place, moved) = (target.clone(), format!("#{{!=:#{{window_index}},{index}}}"));
        let call = call.require(&session.target());
        Ok((
            call.refuse_if(Some(&target), moved, move || {
                Error::not_found(Kind::Winlink, &place)
            }),
            command,
        ))
    }
}

impl Call<'_> {
    /// Stops if `when` holds for `source`, and tmux finds that in another session of `destination`'s
    /// group. tmux refuses that too, but only after renumbering one of them, which it later dies of.
    pub fn outside_group(self, source: &str, when: &str, destination: &Session) -> Self {
        let group =
            format!("#{{S:#{{?#{{==:#{{session_id}},{destination}}},#{{session_group}},}}}}");
        let sibling = format!(
            "#{{&&:#{{!=:#{{session_id}},{destination}}},#{{==:#{{session_group}},{group}}}}}"
        );
        self.refuse_if(Some(source), format!("#{{?session_grouped,#{{&&:{when},{sibling}}},0}}"), || {
            Error::invalid("session", "it is grouped with the window's session, and so shares all its windows already")
        })
    }
}
