//! Creating windows.

use std::ffi::{OsStr, OsString};

use super::{Position, may_follow_a_client, refuse_ignored_size};
use crate::base::error::Result;
use crate::command::format::variable;
use crate::command::{Command, Failure, Obstacle, Operate};
use crate::objects::name::{Name, Named};
use crate::objects::program::{Program, program_options, supervision_options};
use crate::objects::quirks;
use crate::objects::session::Session;
use crate::objects::spawn::{self, Created};

/// The options for creating a window with [`Session::new_window`]. A name converts into one.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let work = server.new_session("work")?;
/// use tmuxkit::{NewWindow, Position};
///
/// let options = NewWindow::named("build")
///     .at(Position::Index(5))
///     .dir(server.dir())
///     .env("PROFILE", "release")
///     .select();
/// let build = work.session.new_window(options)?;
/// assert_eq!(work.session.active_link()?.index, 5);
/// assert_eq!(build.pane.run("echo $PROFILE")?.output, "release\n");
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct NewWindow {
    name: Option<OsString>,
    position: Position,
    select: bool,
    program: Program,
}

impl NewWindow {
    /// Returns the options for a window that tmux names after its program.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns the options for a window with this name.
    #[must_use]
    pub fn named(name: impl AsRef<OsStr>) -> Self {
        Self {
            name: Some(name.as_ref().into()),
            ..Self::default()
        }
    }

    /// Sets where in the session the window goes. The default is the first free index.
    #[must_use]
    pub fn at(self, position: Position) -> Self {
        Self { position, ..self }
    }

    /// Makes the new window the session's current window.
    #[must_use]
    pub fn select(mut self) -> Self {
        self.select = true;
        self
    }
}

program_options!(NewWindow, keep_on_exit);
supervision_options!(NewWindow, Window, "window");

impl<S: AsRef<OsStr>> From<S> for NewWindow {
    fn from(name: S) -> Self {
        Self::named(name)
    }
}

impl Session {
    /// Creates a window in this session, and returns it with its pane and its link.
    ///
    /// Pass a name, or a [`NewWindow`] to say more. Unless that says otherwise, the window starts
    /// in the caller's directory and does not become the current window.
    ///
    /// A pane that is held, logged or tagged is made first, and gets its program in later
    /// invocations.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let logs = work.session.new_window("logs")?;
    /// assert_eq!(logs.window.info()?.name, "logs");
    /// assert_eq!(logs.link.index, 1);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error), [`AlreadyExists`](crate::Error::AlreadyExists) for a taken
    /// index, and [`InvalidInput`](crate::Error::InvalidInput) for a missing directory or a name
    /// that tmux would change.
    #[doc(alias = "new-window")]
    pub fn new_window(&self, options: impl Into<NewWindow>) -> Result<Created> {
        self.operate(|session| {
            let options = options.into();
            let (position, program) = (options.position, options.program);
            let name = Named::Window.check_optional(options.name.as_deref())?;
            let command = Command::new("new-window")
                .flag("-d", !options.select)
                .opt("-n", name.map(Name::literal))
                .args(position.arguments(session)?);
            spawn::dir::require_usable(&session.daemon)?;
            let created = quirks::unless_size_is_manual(&session.server(), |guard| {
                let new_call = || {
                    let call = Name::check_all([name], session.call());
                    position.check(call.guard(guard.clone()), session)
                };
                let borrows_size = variable("session_attached").choose(0, may_follow_a_client());
                let call = new_call().guard(refuse_ignored_size(borrows_size).on(session.target()));
                match spawn::create(call, command.clone(), &program) {
                    Err(Failure::Blocked(Obstacle::SizeIgnored, _)) => {}
                    created => return created,
                }
                let Some((width, height)) = session.own_size()? else {
                    return spawn::create(new_call(), command.clone(), &program);
                };
                let resize = |new: &Created| new.window.resize_unpinned(width, height);
                spawn::create_in_steps(new_call(), command.clone(), &program, resize)
            })?;
            created.named(name)
        })
    }

    /// The width and height that this session was given for its windows, if any.
    fn own_size(&self) -> Result<Option<(u32, u32)>> {
        let size = self.options().get_local::<String>("default-size")?;
        Ok(size.and_then(|size| {
            let (width, height) = size.split_once('x')?;
            Some((width.parse().ok()?, height.parse().ok()?))
        }))
    }
}
