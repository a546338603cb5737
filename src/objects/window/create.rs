//! Creating windows.

use std::ffi::{OsStr, OsString};

use super::Position;
use crate::base::error::Result;
use crate::command::Command;
use crate::objects::name::{Name, Named};
use crate::objects::program::{Program, program_options};
use crate::objects::quirks;
use crate::objects::session::Session;
use crate::objects::spawn::{self, Created};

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
        let name = Named::Window.check_optional(name.as_deref())?;
        let command = Command::new("new-window")
            .flag("-d", !select)
            .opt("-n", name.map(Name::literal))
            .args(position.arguments(self)?);
        quirks::unless_size_is_manual(&self.server(), |guard| {
            let call = self
                .daemon
                .call()
                .guard(name.and_then(Name::refuse_unknown_characters))
                .guard(guard);
            spawn::create(position.check(call, self), command.clone(), &program)
        })
    }
}
