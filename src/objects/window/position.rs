//! Where a new or moved window goes.

use crate::base::error::{Error, Kind, Result};
use crate::command::format::variable;
use crate::command::{Call, refuse_if};
use crate::objects::session::Session;

/// The first index that is refused. tmux would read a larger number as a window's name.
const INDEX_LIMIT: u32 = i32::MAX as u32;

/// Where in a session a window goes.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let work = server.new_session("work")?;
/// use tmuxkit::{NewWindow, Position};
///
/// let first = work.session.new_window(NewWindow::new().at(Position::Before(0)))?;
/// assert_eq!(first.link.index, 0);
/// assert_eq!(work.session.link_at(1)?.window, work.window);
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Position {
    /// At the first free index, counting from the `base-index` option.
    #[default]
    Free,
    /// At this index, which must be free.
    Index(u32),
    /// Before the window at this index, moving others up as needed.
    Before(u32),
    /// After the window at this index, moving others up as needed.
    After(u32),
}

impl Position {
    /// The arguments that point a command at this position in `session`.
    pub(crate) fn arguments(self, session: &Session) -> Result<Vec<String>> {
        let target = match self {
            Self::Free => session.target(),
            Self::Index(index) | Self::Before(index) | Self::After(index) => {
                index_target(session, index)?
            }
        };
        Ok(match self {
            Self::Free | Self::Index(_) => vec!["-t".into(), target],
            Self::Before(_) => vec!["-b".into(), "-t".into(), target],
            Self::After(_) => vec!["-a".into(), "-t".into(), target],
        })
    }

    /// The index that a window put here should get, unless tmux is left to choose.
    pub(super) fn expected_index(self) -> Option<u32> {
        match self {
            Self::Free => None,
            Self::Index(index) | Self::Before(index) => Some(index),
            Self::After(index) => Some(index + 1),
        }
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

fn index_target(session: &Session, index: u32) -> Result<String> {
    if index >= INDEX_LIMIT {
        return Err(Error::invalid(
            "window index",
            format!("{index} is too large"),
        ));
    }
    Ok(format!("{session}:{index}"))
}
