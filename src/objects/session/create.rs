//! Creating sessions.

use std::ffi::{OsStr, OsString};

use super::Session;
use crate::base::error::{Error, Result};
use crate::base::release::IGNORES_SIZE;
use crate::command::{Call, Command};
use crate::objects::name::{Name, Named};
use crate::objects::pane::Pane;
use crate::objects::program::{Program, program_options};
use crate::objects::server::Server;
use crate::objects::window::{self, Window, Winlink};
use crate::record::{Fields, Row};

/// A new window and everything that came with it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Created {
    /// The session that it is in.
    pub session: Session,
    /// The window.
    pub window: Window,
    /// Its pane.
    pub pane: Pane,
    /// Its place in the session.
    pub link: Winlink,
}

impl Row for Created {
    const TAG: &'static str = "<Created>";

    fn columns(template: &mut String) {
        Winlink::columns(template);
        Pane::columns(template);
    }

    fn read(fields: &mut Fields<'_>) -> Result<Self> {
        let link = Winlink::read(fields)?;
        Ok(Self {
            session: link.session.clone(),
            window: link.window.clone(),
            pane: Row::read(fields)?,
            link,
        })
    }
}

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

/// Sends `new-session`, in steps where one would not give the program what was asked for.
fn create<'a>(
    call: impl Fn() -> Call<'a>,
    command: &Command,
    program: &'a Program,
    size: Option<(u32, u32)>,
) -> Result<Created> {
    let create = |call| match program.is_overwritten_in_a_new_session() {
        true => program.create_idle(call, command.clone(), |_| Ok(())),
        false => program.create(call, command.clone()),
    };
    let Some((width, height)) = size else {
        return create(call());
    };
    // The daemon's release is not known yet, so the invocation itself finds out.
    let too_old = || Error::invalid(IGNORES_SIZE, "");
    match create(call().refuse_if(
        None,
        format!("#{{==:#{{version}},{IGNORES_SIZE}}}"),
        too_old,
    )) {
        Err(Error::InvalidInput {
            what: IGNORES_SIZE, ..
        }) => program.create_idle(call(), command.clone(), |new| {
            new.window.resize(width, height)?;
            new.window.options().unset("window-size")
        }),
        created => created,
    }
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
        let NewSession {
            name,
            window_name,
            size,
            grouped_with,
            mut program,
        } = options.into();
        let name = name
            .as_deref()
            .map(|name| Named::Session.check(name))
            .transpose()?;
        let window_name = window_name
            .as_deref()
            .map(|name| Named::Window.check(name))
            .transpose()?;
        let mut command = Command::new("new-session")
            .arg("-d")
            .opt("-s", name.map(Name::literal))
            .opt("-n", window_name.map(Name::literal));
        if let Some((width, height)) = size {
            command = command.args(window::size_flags(width, height)?);
        }
        if let Some(other) = &grouped_with {
            if program.run.is_some() || program.keep_on_exit || window_name.is_some() {
                return Err(Error::invalid(
                    "new session",
                    "a grouped session has no window of its own to run a program in or to name",
                ));
            }
            self.daemon()?.require_same(&other.daemon)?;
            // tmux would take a missing session for the name of a new group.
            let command = command.args([
                "-t",
                &other.id().to_string(),
                "-P",
                "-F",
                &crate::record::template::<Created>(),
            ]);
            return window::unless_fatal(self, |guard| {
                let call = guard(other.daemon.call().require(&other.target()).keeping(name));
                program.start(call, command.clone())?.rows()?.first()
            });
        }
        // A daemon must not keep a directory that may be deleted, so it starts in `/` and is told this one.
        if program.dir.is_none() {
            program.dir = self.tmux.host().default_dir();
        }
        window::unless_fatal(self, |guard| {
            let call = || {
                guard(
                    self.tmux
                        .call()
                        .start_in(Some(OsStr::new("/")))
                        .keeping(name)
                        .keeping(window_name),
                )
            };
            create(call, &command, &program, size)
        })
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
