//! Creating sessions.

use std::ffi::{OsStr, OsString};

use super::Session;
use super::survival::{Company, Survival};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::release::IGNORES_SIZE;
use crate::command::format::variable;
use crate::command::{Call, Command, Failure, Obstacle};
use crate::objects::name::{Name, Named};
use crate::objects::program::{Program, program_options, supervision_options};
use crate::objects::server::Server;
use crate::objects::spawn::{self, Created};
use crate::objects::{quirks, window};

/// The options for creating a session with [`Server::new_session`]. A name converts into one.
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
    name: Option<OsString>,
    window_name: Option<OsString>,
    size: Option<(u32, u32)>,
    grouped_with: Option<Session>,
    program: Program,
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
    pub fn window_name(self, name: impl AsRef<OsStr>) -> Self {
        Self {
            window_name: Some(name.as_ref().into()),
            ..self
        }
    }

    /// Sets the size, in cells, that the session's windows have while no client is attached to it.
    #[must_use]
    pub fn size(self, width: u32, height: u32) -> Self {
        Self {
            size: Some((width, height)),
            ..self
        }
    }

    /// Makes the new session share the windows of `session`, instead of having a window of its own.
    /// It cannot then have a program or a window name.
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
    pub fn grouped_with(self, session: &Session) -> Self {
        Self {
            grouped_with: Some(session.clone()),
            ..self
        }
    }
}

program_options!(NewSession, keep_on_exit);
supervision_options!(NewSession, Session, "session");

impl<S: AsRef<OsStr>> From<S> for NewSession {
    fn from(name: S) -> Self {
        Self::named(name)
    }
}

impl NewSession {
    /// Refuses what is wrong whatever the daemon, and gives the `new-session` command and its
    /// names.
    fn checked(&self) -> Result<Checked<'_>> {
        let name = Named::Session.check_optional(self.name.as_deref())?;
        let window_name = Named::Window.check_optional(self.window_name.as_deref())?;
        let mut command = Command::new("new-session")
            .arg("-d")
            .opt("-s", name.map(Name::literal))
            .opt("-n", window_name.map(Name::literal));
        if let Some((width, height)) = self.size {
            command = command.args(window::size_flags(width, height)?);
        }
        let program = &self.program;
        program.tags.iter().try_for_each(|(_, tag)| tag.check())?;
        let needs_a_window =
            program.run.is_some() || program.keep_on_exit || program.held || window_name.is_some();
        if self.grouped_with.is_some() && needs_a_window {
            return Err(Error::invalid(
                "new session",
                "a grouped session has no window of its own to run a program in or to name",
            ));
        }
        Ok(Checked {
            command,
            name,
            window_name,
        })
    }

    /// Creates a session that shares the windows of `other`.
    fn create_grouped(&self, server: &Server, other: &Session) -> Result<Created> {
        let checked = self.checked()?;
        server.daemon()?.require_same(&other.daemon)?;
        let group = other.id().to_string();
        let command = spawn::printing(checked.command.clone().args(["-t", &group]));
        let created: Created = quirks::unless_size_is_manual(server, |size_guard| {
            Survival::ensure(server, Company::Grouped, |survival| {
                // tmux would take a missing session for the name of a new group.
                let call = other.daemon.call().require(&other.target());
                let call = survival.check(checked.guard_names(call).guard(size_guard.clone()));
                let rows = self.program.start(call, command.clone())?.try_rows()?;
                Ok(rows.first()?)
            })
        })?;
        if !self.program.tags.is_empty() {
            let tagged = spawn::tagging(&created, &self.program).and_then(Call::run);
            if tagged.is_err() {
                // The first error is the one to report.
                let _ = other
                    .daemon
                    .tidying()
                    .run(created.session.command("kill-session"));
            }
            tagged?;
        }
        Ok(created)
    }

    /// Creates a session with a window of its own, and a daemon too if there is none.
    fn create_alone(&self, server: &Server) -> Result<Created> {
        let checked = self.checked()?;
        // A daemon must not keep a directory that may be deleted. So it starts in `/`, and is told
        // the caller's.
        let mut program = self.program.clone();
        if program.dir.is_none() {
            program.dir = server.tmux.host().default_dir();
        }
        spawn::dir::require_usable_if_up(server)?;
        let created = quirks::unless_size_is_manual(server, |size_guard| {
            Survival::ensure(server, Company::Alone, |survival| {
                let new_call = || {
                    let call = server.tmux.call().start_in(Some(OsStr::new("/")));
                    survival.check(checked.guard_names(call).guard(size_guard.clone()))
                };
                match self.size {
                    Some(size) => checked.create_sized(new_call, &program, size),
                    None => checked.create(new_call(), &program),
                }
            })
        })?;
        created.named(checked.window_name)
    }
}

/// A [`NewSession`] that has passed the checks that need no daemon.
struct Checked<'n> {
    command: Command,
    name: Option<Name<'n>>,
    window_name: Option<Name<'n>>,
}

impl Checked<'_> {
    /// Adds the guards for the session's name and its window's name to `call`.
    fn guard_names<'a>(&self, call: Call<'a>) -> Call<'a> {
        Name::check_all([self.name, self.window_name], call)
    }

    /// Creates the session at the end of `call`, with `program` in its pane.
    fn create<'a>(&self, call: Call<'a>, program: &'a Program) -> Result<Created, Failure> {
        let command = self.command.clone();
        if program.is_overwritten_in_a_new_session() {
            spawn::create_in_steps(call, command, program, |_| Ok(()))
        } else {
            spawn::create(call, command, program)
        }
    }

    /// As [`create`](Self::create), and the window has this size before `program` starts.
    fn create_sized<'a>(
        &self,
        new_call: impl Fn() -> Call<'a>,
        program: &'a Program,
        (width, height): (u32, u32),
    ) -> Result<Created, Failure> {
        // The daemon's release is not known yet, so the invocation itself finds out.
        let ignored = variable("version")
            .equals(IGNORES_SIZE)
            .or(window::may_follow_a_client());
        match self.create(
            new_call().guard(window::refuse_ignored_size(ignored)),
            program,
        ) {
            Err(Failure::Blocked(Obstacle::SizeIgnored, _)) => {
                let resize = |new: &Created| new.window.resize_unpinned(width, height);
                spawn::create_in_steps(new_call(), self.command.clone(), program, resize)
            }
            created => created,
        }
    }
}

impl Server {
    /// Creates a session with no client attached, and returns it with its first window and pane. It
    /// starts a daemon if there is none.
    ///
    /// Pass a name, or a [`NewSession`] to say more.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let work = server.new_session("work")?;
    /// assert_eq!(work.session.info()?.name, "work");
    /// assert_eq!(work.pane.run("echo hello")?.output, "hello\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), [`AlreadyExists`](Error::AlreadyExists), and
    /// [`InvalidInput`](Error::InvalidInput) for a missing directory or a name that tmux would
    /// change; see [`safe_name`](crate::safe_name). It is also `InvalidInput`, naming the option,
    /// if `destroy-unattached` or `exit-unattached` would end the session at once.
    #[doc(alias = "new-session")]
    pub fn new_session(&self, options: impl Into<NewSession>) -> Result<Created> {
        let options = options.into();
        match &options.grouped_with {
            Some(other) => options.create_grouped(self, other),
            None => options.create_alone(self),
        }
    }

    /// Returns the session with the name in `options`, and creates it if it is missing. Like
    /// [`new_session`](Self::new_session), it starts a daemon if there is none.
    ///
    /// The other options apply only to a session that is created. Callers that race get the same
    /// session.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let created = server.find_or_create_session("work")?;
    /// let found = server.find_or_create_session("work")?;
    /// assert_eq!(found, created);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`new_session`](Self::new_session); [`InvalidInput`](Error::InvalidInput) without a name.
    pub fn find_or_create_session(&self, options: impl Into<NewSession>) -> Result<Session> {
        let options = options.into();
        let Some(name) = &options.name else {
            return Err(Error::invalid("new session", "finding one needs a name"));
        };
        let deadline = Deadline::after(self.tmux.timeout);
        loop {
            match self.session_named(name) {
                Err(error) if error.is_gone() => {}
                found => return found,
            }
            match self.new_session(options.clone()) {
                // Another caller has won the race, so look again.
                Err(Error::AlreadyExists { .. }) if !deadline.passed() => {}
                created => return created.map(|created| created.session),
            }
        }
    }
}
