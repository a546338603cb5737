//! What a pane runs, and starting it. Shared by everything that makes or respawns a pane.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::command::{Call, Command, escape};
use crate::host::Host;

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Program {
    pub dir: Option<PathBuf>,
    pub env: Vec<(OsString, OsString)>,
    pub run: Option<Launch>,
    pub keep_on_exit: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Launch {
    Argv(Vec<OsString>),
    Shell(OsString),
}

/// Gives an option type with a `program` field the methods that fill it in.
macro_rules! program_options {
    ($name:ident $(, $keep:ident)?) => {
        impl $name {
            /// Starts in this directory, which must exist. A new pane otherwise starts in the caller's.
            #[must_use]
            pub fn dir(mut self, dir: impl AsRef<::std::path::Path>) -> Self {
                self.program.dir = Some(dir.as_ref().into());
                self
            }

            /// Sets an environment variable. tmux keeps `SHELL` and `TMUX_PANE` for itself.
            #[must_use]
            pub fn env(mut self, name: impl AsRef<::std::ffi::OsStr>, value: impl AsRef<::std::ffi::OsStr>) -> Self {
                self.program.env.push((name.as_ref().into(), value.as_ref().into()));
                self
            }

            /// Runs this program with these arguments. No shell reads them.
            #[must_use]
            pub fn argv(mut self, argv: impl IntoIterator<Item = impl AsRef<::std::ffi::OsStr>>) -> Self {
                let argv = argv.into_iter().map(|arg| arg.as_ref().into()).collect();
                self.program.run = Some($crate::objects::program::Launch::Argv(argv));
                self
            }

            /// Runs this command line in tmux's `default-shell`.
            #[must_use]
            pub fn shell(mut self, command: impl AsRef<::std::ffi::OsStr>) -> Self {
                self.program.run = Some($crate::objects::program::Launch::Shell(command.as_ref().into()));
                self
            }

            $(
                /// Keeps the pane, with its screen and exit status, when the program ends, however soon.
                #[must_use]
                #[doc(alias = "remain-on-exit")]
                pub fn $keep(mut self) -> Self {
                    self.program.keep_on_exit = true;
                    self
                }
            )?
        }
    };
}
pub(crate) use program_options;

pub(crate) fn check_variable(name: &OsStr) -> Result<()> {
    if name.is_empty()
        || name
            .as_bytes()
            .iter()
            .any(|byte| *byte == b'=' || byte.is_ascii_control())
    {
        return Err(Error::invalid(
            "environment variable",
            "a name cannot be empty, or hold `=` or a control character",
        ));
    }
    Ok(())
}

impl Program {
    fn value_of(&self, name: &str) -> Option<&OsStr> {
        self.env
            .iter()
            .rfind(|(key, _)| key == name)
            .map(|(_, value)| value.as_os_str())
    }

    /// The directory, as an absolute path that a program can start in. tmux would quietly pick another.
    pub fn checked_dir(&self, host: &Host) -> Result<Option<PathBuf>> {
        self.dir
            .as_deref()
            .map(|dir| host.start_dir(dir))
            .transpose()
    }

    /// Adds the environment and the program, which must come last.
    pub fn finish(&self, mut command: Command) -> Result<Command> {
        for (name, value) in &self.env {
            check_variable(name)?;
            if name == "SHELL" || name == "TMUX_PANE" {
                return Err(Error::invalid(
                    "environment variable",
                    format!("tmux overwrites {name:?}; run `env` in the argv to set it"),
                ));
            }
            command = command.arg("-e").arg(
                [name, OsStr::new("="), value]
                    .into_iter()
                    .collect::<OsString>(),
            );
        }
        Ok(match &self.run {
            None => command,
            Some(Launch::Shell(line)) => command.operand(line),
            Some(Launch::Argv(argv)) => match argv.as_slice() {
                [] => return Err(Error::invalid("argv", "it is empty")),
                // tmux gives a lone argument to a shell to split and expand.
                [program] => command
                    .args(["--", "/bin/sh", "-c", "exec \"$0\""])
                    .arg(program),
                _ => command.arg("--").args(argv),
            },
        })
    }

    /// Adds `command`, with everything that says what to start, to `call`.
    pub fn start<'a>(&'a self, call: Call<'a>, command: Command) -> Result<Call<'a>> {
        // One message of tmux's protocol must hold it.
        const PATH_LIMIT: usize = 16_000;
        let path = self.value_of("PATH");
        if path.is_some_and(|path| path.len() > PATH_LIMIT) {
            return Err(Error::TooLarge {
                what: "PATH".into(),
                limit: PATH_LIMIT,
            });
        }
        let dir = self.checked_dir(call.host())?;
        let command = self.finish(command.opt("-c", dir.map(escape::literal)))?;
        Ok(call.path(path).then(command))
    }

    /// Whether it sets a variable that tmux overwrites when given to `new-session`.
    pub fn is_overwritten_in_a_new_session(&self) -> bool {
        let names = [
            "PATH",
            "TERM",
            "TERM_PROGRAM",
            "TERM_PROGRAM_VERSION",
            "COLORTERM",
            "TMUX",
        ];
        names.iter().any(|name| self.value_of(name).is_some())
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.env.iter().map(|(name, _)| name).collect();
        f.debug_struct("Program")
            .field("dir", &self.dir)
            .field("env", &names)
            .field("run", &self.run)
            .field("keep_on_exit", &self.keep_on_exit)
            .finish()
    }
}

/// What to run in place of a pane's program; see [`Pane::respawn`](crate::Pane::respawn). By default, the same again.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Respawn {
    pub(crate) program: Program,
}

impl Respawn {
    /// Runs the same program again, in the same directory.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }
}

program_options!(Respawn, keep_on_exit);
