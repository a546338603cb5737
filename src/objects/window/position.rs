//! Where a new or moved window goes.

use crate::base::error::{Error, Kind, Result};
use crate::command::format::variable;
use crate::command::{Call, refuse_if};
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
    /// The arguments that point a command at this position in `session`.
    pub(crate) fn arguments(self, session: &Session) -> Result<Vec<String>> {
        let (flags, index) = match self {
            Self::Free => return Ok(vec!["-t".into(), session.target()]),
            Self::Index(index) => (&["-t"][..], index),
            Self::Before(index) => (&["-b", "-t"][..], index),
            Self::After(index) => (&["-a", "-t"][..], index),
        };
        // tmux would read a larger number as a window's name.
        if index >= i32::MAX as u32 {
            return Err(Error::invalid(
                "window index",
                format!("{index} is too large"),
            ));
        }
        let flags = flags.iter().map(ToString::to_string);
        Ok(flags.chain([format!("{session}:{index}")]).collect())
    }

    /// Stops `call` if this is beside an index with no window. tmux would go by the current one.
    pub(crate) fn check<'a>(self, call: Call<'a>, session: &Session) -> Call<'a> {
        let (Self::Before(index) | Self::After(index)) = self else {
            return call;
        };
        let target = format!("{session}:{index}");
        let missing = Error::not_found(Kind::Winlink, &target);
        let is_empty = variable("window_index").differs_from(index);
        call.require(&session.target())
            .guard(refuse_if(is_empty, move || missing.clone()).on(target))
    }
}
