//! Creating windows.

use std::ffi::{OsStr, OsString};

use super::Position;
use crate::base::error::{Error, Result};
use crate::base::release::DIES_OF_MANUAL_SIZE;
use crate::command::{Call, Command};
use crate::objects::name::{Name, Named};
use crate::objects::program::{Program, program_options};
use crate::objects::server::Server;
use crate::objects::session::{Created, Session};

/// How to create a window; see [`Session::new_window`]. A name converts into one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct NewWindow {
    name: Option<OsString>,
    position: Position,
    select: bool,
    program: Program,
}

impl NewWindow {
    /// A window that tmux names after its program.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// A window with this name.
    #[must_use]
    pub fn named(name: impl AsRef<OsStr>) -> Self {
        Self {
            name: Some(name.as_ref().into()),
            ..Self::default()
        }
    }

    /// Where it goes. The default is the first free index.
    #[must_use]
    pub fn at(self, position: Position) -> Self {
        Self { position, ..self }
    }

    /// Makes it the session's current window.
    #[must_use]
    pub fn select(self) -> Self {
        Self {
            select: true,
            ..self
        }
    }
}

program_options!(NewWindow, keep_on_exit);

impl<S: AsRef<OsStr>> From<S> for NewWindow {
    fn from(name: S) -> Self {
        Self::named(name)
    }
}

/// Runs `create`, which must pass its call through the guard that it is given. From 3.3 to 3.6,
/// making a window kills the daemon while the global `window-size` is `manual`.
pub(crate) fn unless_fatal(
    server: &Server,
    create: impl Fn(fn(Call<'_>) -> Call<'_>) -> Result<Created>,
) -> Result<Created> {
    const OPTION: &str = "window-size";
    let guarded = create(|call| {
        let fatal = format!(
            "#{{&&:#{{==:#{{{OPTION}}},manual}},#{{m:{DIES_OF_MANUAL_SIZE},#{{version}}}}}}"
        );
        // With no such pane, the format sees the global value, or else that of a client's window.
        call.refuse_if(Some("%4294967295"), fatal, || {
            Error::invalid(
                OPTION,
                "this tmux would crash making a window while it is `manual` globally; set it on each window instead",
            )
        })
    });
    match guarded {
        Err(Error::InvalidInput { what: OPTION, .. })
            if server
                .window_options()
                .get::<String>(OPTION)
                .is_ok_and(|size| size.is_some_and(|size| size != "manual")) =>
        {
            create(|call| call)
        }
        created => created,
    }
}

impl Session {
    /// Creates a window in this session. Without a directory it starts in the caller's.
    ///
    /// # Errors
    /// The [usual errors](crate::Error), [`AlreadyExists`](crate::Error::AlreadyExists) for a taken
    /// index, and [`InvalidInput`](crate::Error::InvalidInput) for a missing directory or a name
    /// that tmux would change.
    #[doc(alias = "new-window")]
    pub fn new_window(&self, options: impl Into<NewWindow>) -> Result<Created> {
        let NewWindow {
            name,
            position,
            select,
            program,
        } = options.into();
        let name = name
            .as_deref()
            .map(|name| Named::Window.check(name))
            .transpose()?;
        let command = Command::new("new-window")
            .flag("-d", !select)
            .opt("-n", name.map(Name::literal));
        unless_fatal(&self.server(), |guard| {
            let (call, command) = position.aim(
                guard(self.daemon.call().keeping(name)),
                command.clone(),
                self,
            )?;
            program.create(call, command)
        })
    }
}
