//! Creating sessions.

use std::ffi::{OsStr, OsString};

use super::Session;
use crate::base::error::{Error, Result};
use crate::base::release::IGNORES_SIZE;
use crate::command::format::variable;
use crate::command::{Call, Command, Failure, Guard, Obstacle, refuse_if};
use crate::objects::name::{Name, Named};
use crate::objects::program::{Program, program_options};
use crate::objects::quirks;
use crate::objects::server::Server;
use crate::objects::spawn::{self, Created};
use crate::objects::window::{self};

/// How to create a session; see [`Server::new_session`]. A name converts into one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct NewSession {
    name: Option<OsString>,
    window_name: Option<OsString>,
    size: Option<(u32, u32)>,
    grouped_with: Option<Session>,
    program: Program,
}

impl NewSession {
    /// A session that tmux names.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// A session with this name.
    #[must_use]
    pub fn named(name: impl AsRef<OsStr>) -> Self {
        Self {
            name: Some(name.as_ref().into()),
            ..Self::default()
        }
    }

    /// Names its first window.
    #[must_use]
    pub fn window_name(self, name: impl AsRef<OsStr>) -> Self {
        Self {
            window_name: Some(name.as_ref().into()),
            ..self
        }
    }

    /// The size of its windows, in cells, while no client is attached.
    #[must_use]
    pub fn size(self, width: u32, height: u32) -> Self {
        Self {
            size: Some((width, height)),
            ..self
        }
    }

    /// Shares `session`'s windows instead of making one. It cannot then have a program or a window name.
    #[must_use]
    pub fn grouped_with(self, session: &Session) -> Self {
        Self {
            grouped_with: Some(session.clone()),
            ..self
        }
    }
}

program_options!(NewSession, keep_on_exit);

impl<S: AsRef<OsStr>> From<S> for NewSession {
    fn from(name: S) -> Self {
        Self::named(name)
    }
}

impl NewSession {
    /// Refuses what is wrong whatever the daemon, and gives the `new-session` command and the
    /// guards for its names.
    fn checked(&self) -> Result<Checked> {
        let name = Named::Session.check_optional(self.name.as_deref())?;
        let window_name = Named::Window.check_optional(self.window_name.as_deref())?;
        let mut command = Command::new("new-session")
            .arg("-d")
            .opt("-s", name.map(Name::literal))
            .opt("-n", window_name.map(Name::literal));
        if let Some((width, height)) = self.size {
            command = command.args(window::size_flags(width, height)?);
        }
        let needs_a_window =
            self.program.run.is_some() || self.program.keep_on_exit || window_name.is_some();
        if self.grouped_with.is_some() && needs_a_window {
            return Err(Error::invalid(
                "new session",
                "a grouped session has no window of its own to run a program in or to name",
            ));
        }
        let names = [name, window_name].into_iter().flatten();
        Ok(Checked {
            command,
            guards: names.filter_map(Name::refuse_unknown_characters).collect(),
        })
    }

    /// Creates a session that shares the windows of `other`.
    fn create_grouped(&self, server: &Server, other: &Session) -> Result<Created> {
        let checked = self.checked()?;
        server.daemon()?.require_same(&other.daemon)?;
        let command = spawn::printing(
            checked
                .command
                .clone()
                .args(["-t", &other.id().to_string()]),
        );
        quirks::unless_size_is_manual(server, |guard| {
            // tmux would take a missing session for the name of a new group.
            let call = checked
                .guard(other.daemon.call().require(&other.target()))
                .guard(guard);
            Ok(self
                .program
                .start(call, command.clone())?
                .try_rows()?
                .first()?)
        })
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
        quirks::unless_size_is_manual(server, |guard| {
            let call = || {
                checked
                    .guard(server.tmux.call().start_in(Some(OsStr::new("/"))))
                    .guard(guard.clone())
            };
            // The daemon's release is not known yet, so the invocation itself finds out.
            let first_try = call().guard(self.size.map(|_| refuse_ignored_size()));
            let command = checked.command.clone();
            let created = if program.is_overwritten_in_a_new_session() {
                spawn::create_in_steps(first_try, command, &program, |_| Ok(()))
            } else {
                spawn::create(first_try, command, &program)
            };
            match (created, self.size) {
                (Err(Failure::Blocked(Obstacle::SizeIgnored, _)), Some((width, height))) => {
                    spawn::create_in_steps(call(), checked.command.clone(), &program, |new| {
                        new.window.resize(width, height)?;
                        new.window.options().unset("window-size")
                    })
                }
                (created, _) => created,
            }
        })
    }
}

/// A [`NewSession`] that has passed the checks that need no daemon.
struct Checked {
    command: Command,
    guards: Vec<Guard<'static>>,
}

impl Checked {
    fn guard<'a>(&self, call: Call<'a>) -> Call<'a> {
        self.guards.iter().cloned().fold(call, Call::guard)
    }
}

fn refuse_ignored_size() -> Guard<'static> {
    let error = || Error::invalid("size", "this tmux would ignore it");
    refuse_if(variable("version").equals(IGNORES_SIZE), error).marked(Obstacle::SizeIgnored)
}

impl Server {
    /// Creates a detached session, starting a daemon if there is none.
    ///
    /// # Errors
    /// The [usual errors](Error), [`AlreadyExists`](Error::AlreadyExists), and
    /// [`InvalidInput`](Error::InvalidInput) for a missing directory or a name that tmux would
    /// change; see [`safe_name`](crate::safe_name).
    #[doc(alias = "new-session")]
    pub fn new_session(&self, options: impl Into<NewSession>) -> Result<Created> {
        let options = options.into();
        match &options.grouped_with {
            Some(other) => options.create_grouped(self, other),
            None => options.create_alone(self),
        }
    }

    /// The session with the name in `options`, created if it is missing. Callers that race get the same one.
    ///
    /// # Errors
    /// As [`new_session`](Self::new_session); [`InvalidInput`](Error::InvalidInput) without a name.
    pub fn find_or_create_session(&self, options: impl Into<NewSession>) -> Result<Session> {
        let options = options.into();
        let name = options
            .name
            .clone()
            .ok_or_else(|| Error::invalid("new session", "finding one needs a name"))?;
        let deadline = crate::base::deadline::Deadline::after(self.tmux.timeout);
        loop {
            match self.session_named(&name) {
                Err(error) if error.is_gone() => {}
                found => return found,
            }
            match self.new_session(options.clone()) {
                Err(Error::AlreadyExists { .. }) if !deadline.passed() => {}
                created => return created.map(|created| created.session),
            }
        }
    }
}
