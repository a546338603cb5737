//! The options for a new session.

use std::ffi::{OsStr, OsString};

use super::Session;
use crate::objects::program::{Program, program_options, supervision_options};

/// The options for creating a session with [`Server::new_session`](crate::Server::new_session).
/// A name converts into one.
///
/// The program and the [`dir`](Self::dir) are for the first pane alone: a window that
/// [`Session::new_window`] adds later starts in the caller's directory. Variables set with
/// [`env`](Self::env) go into the session's environment, and so reach its later windows and panes
/// too, except for those that tmux sets afresh in each pane, such as `PATH` and `TERM`.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// use tmuxkit::NewSession;
///
/// let options = NewSession::named("work")
///     .window_name("editor")
///     .size(120, 40)
///     .dir(server.dir())
///     .env("STAGE", "test");
/// let work = server.new_session(options)?;
/// assert_eq!(work.window.info()?.name, "editor");
/// assert_eq!(work.window.info()?.width, 120);
///
/// let later = work.session.new_window("later")?;
/// assert_eq!(later.pane.run("echo $STAGE")?.output, "test\n");
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct NewSession {
    pub(super) name: Option<OsString>,
    pub(super) window_name: Option<OsString>,
    pub(super) size: Option<(u32, u32)>,
    pub(super) window_index: Option<u32>,
    pub(super) group: Option<Group>,
    pub(super) program: Program,
}

/// The group that a new session goes into.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Group {
    Of(Session),
    Named(OsString),
}

impl NewSession {
    /// Returns the options for a session that tmux names.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the options for a session with this name.
    #[must_use]
    pub fn named(name: impl AsRef<OsStr>) -> Self {
        Self {
            name: Some(name.as_ref().into()),
            ..Self::default()
        }
    }

    /// Names the session's first window.
    #[must_use]
    pub fn window_name(mut self, name: impl AsRef<OsStr>) -> Self {
        self.window_name = Some(name.as_ref().into());
        self
    }

    /// Gives the session's first window this index. The default is the option `base-index`.
    #[must_use]
    pub fn window_index(mut self, index: u32) -> Self {
        self.window_index = Some(index);
        self
    }

    /// Sets the size, in cells, that the session's windows have while no client is attached to it.
    #[must_use]
    pub fn size(mut self, width: u32, height: u32) -> Self {
        self.size = Some((width, height));
        self
    }

    /// Makes the new session share the windows of `session`, instead of having a window of its own.
    /// It cannot then have a program, or a name or an index for its window.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::NewSession;
    ///
    /// let view = server.new_session(NewSession::named("view").grouped_with(&work.session))?;
    /// let logs = work.session.new_window("logs")?;
    /// assert_eq!(view.session.window_named("logs")?, logs.window);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn grouped_with(mut self, session: &Session) -> Self {
        self.group = Some(Group::Of(session.clone()));
        self
    }

    /// As [`grouped_with`](Self::grouped_with), for the group with this name. If there is none, the
    /// session starts it, with one window that runs the default shell.
    ///
    /// tmux cannot start a group while it would take the name for that of a session, or for the
    /// start of one. That gives [`InvalidInput`](crate::Error::InvalidInput).
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use tmuxkit::NewSession;
    ///
    /// let left = server.new_session(NewSession::named("left").in_group("desk"))?;
    /// let right = server.new_session(NewSession::named("right").in_group("desk"))?;
    /// assert_eq!(left.window, right.window);
    /// assert_eq!(right.session.info()?.group.unwrap(), "desk");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn in_group(mut self, name: impl AsRef<OsStr>) -> Self {
        self.group = Some(Group::Named(name.as_ref().into()));
        self
    }
}

program_options!(NewSession, keep_on_exit);
supervision_options!(NewSession, Session, "session");

impl<S: AsRef<OsStr>> From<S> for NewSession {
    fn from(name: S) -> Self {
        Self::named(name)
    }
}
