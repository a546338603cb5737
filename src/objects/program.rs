//! What a pane runs, and starting it. Shared by everything that makes or respawns a pane.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::base::shell_word::shell_word;
use crate::command::{Call, Command, escape};
use crate::host::{Host, Told};
use crate::objects::tag::{Tag, Tagged};

/// What to start in a pane or a popup, and in what surroundings.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Program {
    pub dir: Option<PathBuf>,
    pub env: Vec<(OsString, OsString)>,
    /// `None` leaves the choice to tmux.
    pub run: Option<Launch>,
    pub keep_on_exit: bool,
    pub drain_on_exit: bool,
    pub held: bool,
    pub logged: bool,
    /// The tags to set before it starts.
    pub tags: Vec<(Tagged, Tag)>,
}

/// A program and its arguments, or a command line for a shell.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Launch {
    Argv(Vec<OsString>),
    Shell(OsString),
}

/// Gives an option type with a `program` field the methods that fill it in.
macro_rules! program_options {
    ($name:ident $(, $keep:ident)?) => {
        impl $name {
            /// Starts the program in this directory, which must exist.
            ///
            /// Without this, a new pane starts in the caller's working directory. A session does
            /// not pass its directory on to the windows and panes that this crate makes in it
            /// later.
            #[must_use]
            pub fn dir(mut self, dir: impl AsRef<::std::path::Path>) -> Self {
                self.program.dir = Some(dir.as_ref().into());
                self
            }

            /// Sets an environment variable for the program. `SHELL` and `TMUX_PANE` are refused,
            /// because tmux overwrites them.
            ///
            /// A variable that is given to a new session also reaches its later windows and panes,
            /// unless tmux sets it afresh in each pane, as it does `PATH` and `TERM`.
            #[must_use]
            pub fn env(
                mut self,
                name: impl AsRef<::std::ffi::OsStr>,
                value: impl AsRef<::std::ffi::OsStr>,
            ) -> Self {
                self.program.env.push((name.as_ref().into(), value.as_ref().into()));
                self
            }

            /// Runs this program with these arguments. No shell reads them.
            #[must_use]
            pub fn argv(
                mut self,
                argv: impl IntoIterator<Item = impl AsRef<::std::ffi::OsStr>>,
            ) -> Self {
                let argv = argv.into_iter().map(|arg| arg.as_ref().into()).collect();
                self.program.run = Some($crate::objects::program::Launch::Argv(argv));
                self
            }

            /// Runs this command line in tmux's `default-shell`.
            #[must_use]
            pub fn shell(mut self, command: impl AsRef<::std::ffi::OsStr>) -> Self {
                let line = command.as_ref().into();
                self.program.run = Some($crate::objects::program::Launch::Shell(line));
                self
            }

            $(
                /// Keeps the pane, with its screen and exit status, when the program ends, however
                /// soon.
                ///
                /// Before 3.7, tmux can drop what the program prints just before it ends. It also
                /// hangs up on a program that closes its terminal before it exits, as GNU's `cat`
                /// does, and the exit can then read as signal 1.
                /// [`drain_on_exit`](crate::Split::drain_on_exit) prevents both.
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

/// Gives the options for a new session, window or pane the methods that a supervisor needs.
macro_rules! supervision_options {
    ($name:ident, $tagged:ident, $what:literal) => {
        impl $name {
            #[doc = concat!("Sets the user option `@name` on the new ", $what, ", before its")]
            /// program starts. [`Query::tagged`](crate::Query::tagged) finds it again, and has an
            /// example.
            ///
            /// The name may have letters, digits, `-`, `_`, `.` and `/`. The value may have any
            /// byte but NUL.
            #[must_use]
            pub fn tag(
                mut self,
                name: impl AsRef<::std::ffi::OsStr>,
                value: impl AsRef<::std::ffi::OsStr>,
            ) -> Self {
                use $crate::objects::tag::{Tag, Tagged};
                self.program
                    .tags
                    .push((Tagged::$tagged, Tag::new(name, value)));
                self
            }

            /// Makes the pane, and starts nothing in it until
            /// [`Pane::release`](crate::Pane::release). A watch, a pipe or an option can so be
            /// there for the program's first byte.
            ///
            /// Until then the pane takes no input, and the program with its environment is in the
            /// pane option `@tmuxkit-held`.
            #[must_use]
            pub fn held(mut self) -> Self {
                self.program.held = true;
                self
            }

            /// Starts the pane's [`log`](crate::Pane::log) before its program, so that the log has
            /// the first byte.
            ///
            /// A log goes with its pane. Add [`drain_on_exit`](Self::drain_on_exit) to read it
            /// after the program has ended.
            #[must_use]
            pub fn logged(mut self) -> Self {
                self.program.logged = true;
                self
            }

            /// As [`keep_on_exit`](Self::keep_on_exit), and the program's last output always
            /// reaches the screen and any watch.
            ///
            /// A `/bin/sh` stays above the program for this, so the pane's
            /// [`pid`](crate::PaneInfo::pid) and [`command`](crate::PaneInfo::command) are that
            /// shell's. It passes the exit status on, but gives `SIGPIPE` as the status 141.
            #[must_use]
            pub fn drain_on_exit(mut self) -> Self {
                self.program.drain_on_exit = true;
                self.keep_on_exit()
            }
        }

        $crate::objects::new_pane::implement!($name);
    };
}
pub(crate) use supervision_options;

/// Refuses a name that an environment variable cannot have.
pub(crate) fn check_variable(name: &OsStr) -> Result<()> {
    let is_forbidden = |byte: &u8| *byte == b'=' || byte.is_ascii_control();
    if name.is_empty() || name.as_bytes().iter().any(is_forbidden) {
        return Err(Error::invalid(
            "environment variable",
            "a name cannot be empty, or hold `=` or a control character",
        ));
    }
    Ok(())
}

/// A command line that has `/bin/sh` run `script`, whichever shell reads the line. Exactly 3.5
/// gives the lines of `run-shell` and `if-shell` to the user's `default-shell`.
pub(super) fn in_bourne_shell(script: &OsStr) -> OsString {
    OsString::from_vec([b"exec /bin/sh -c ", &shell_word(script.as_bytes())[..]].concat())
}

/// The arguments that run `argv` with `told` as the value of [`Told::VARIABLE`].
pub(super) fn telling(told: &str, argv: Vec<OsString>) -> Result<Vec<OsString>> {
    if argv.is_empty() {
        return Err(Error::invalid("argv", "it is empty"));
    }
    let name = Told::VARIABLE;
    let script = format!(r#"unset TMUX_PANE; export {name}="$0"; exec "$@""#);
    let shell = ["/bin/sh", "-c", &script, told].map(OsString::from);
    Ok(shell.into_iter().chain(argv).collect())
}

impl Launch {
    /// Its arguments, where `/bin/sh` is the shell.
    pub fn into_argv(self) -> Vec<OsString> {
        match self {
            Self::Argv(argv) => argv,
            Self::Shell(line) => vec!["/bin/sh".into(), "-c".into(), line],
        }
    }

    /// Adds the program to `command`, as its last arguments.
    fn add_to(&self, command: Command) -> Result<Command> {
        match self {
            Self::Shell(line) => Ok(command.operand(line)),
            Self::Argv(argv) => match argv.as_slice() {
                [] => Err(Error::invalid("argv", "it is empty")),
                // tmux gives a lone argument to a shell to split and expand.
                [program] => Ok(command
                    .args(["--", "/bin/sh", "-c", "exec \"$0\""])
                    .arg(program)),
                _ => Ok(command.arg("--").args(argv)),
            },
        }
    }
}

impl Program {
    fn value_of(&self, name: &str) -> Option<&OsStr> {
        self.env
            .iter()
            .rfind(|(key, _)| key == name)
            .map(|(_, value)| value.as_os_str())
    }

    /// Returns the directory as an absolute path. One that a program cannot start in is refused,
    /// because tmux would quietly pick another.
    pub fn checked_dir(&self, host: &Host) -> Result<Option<PathBuf>> {
        self.dir
            .as_deref()
            .map(|dir| host.start_dir(dir))
            .transpose()
    }

    /// Adds the environment and the program to `command`. They must be its last arguments.
    pub fn finish(&self, mut command: Command) -> Result<Command> {
        for (name, value) in &self.env {
            check_variable(name)?;
            if name == "SHELL" || name == "TMUX_PANE" {
                return Err(Error::invalid(
                    "environment variable",
                    format!("tmux overwrites {name:?}; run `env` in the argv to set it"),
                ));
            }
            let assignment = OsString::from_iter([name, OsStr::new("="), value]);
            command = command.arg("-e").secret(assignment);
        }
        match &self.run {
            Some(Launch::Argv(argv)) if self.needs_env_to_start(argv) => {
                Ok(command.args(["--", "/usr/bin/env", "--"]).args(argv))
            }
            Some(launch) => launch.add_to(command),
            None => Ok(command),
        }
    }

    /// Whether `argv` is a lone program that `/bin/sh` must not start. Where that is bash, it takes
    /// its prompts out of the environment. `env` does not, but cannot start a name with `=` in it.
    fn needs_env_to_start(&self, argv: &[OsString]) -> bool {
        let has_a_prompt = self.value_of("PS1").or(self.value_of("PS2")).is_some();
        has_a_prompt && matches!(argv, [program] if !program.as_bytes().contains(&b'='))
    }

    /// Adds `command`, with everything that says what to start, to `call`.
    pub fn start<'a>(&'a self, call: Call<'a>, command: Command) -> Result<Call<'a>> {
        // One message of tmux's protocol must hold it.
        const PATH_LIMIT: usize = 16_000;
        let path = self.value_of("PATH");
        if path.is_some_and(|path| path.len() > PATH_LIMIT) {
            return Err(Error::too_large("PATH", PATH_LIMIT));
        }
        let dir = self.checked_dir(call.host())?;
        let command = command.opt("-c", dir.map(escape::literal));
        let command = self.finish(command)?;
        Ok(call.path(path).then(command))
    }

    /// Whether even tmux's default program must wait for something, or be wrapped.
    pub fn is_supervised(&self) -> bool {
        self.held || self.logged || self.drain_on_exit || !self.tags.is_empty()
    }

    /// Whether the environment has a variable that tmux overwrites when given to `new-session`.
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
            .field("drain_on_exit", &self.drain_on_exit)
            .field("held", &self.held)
            .field("logged", &self.logged)
            .field("tags", &self.tags)
            .finish()
    }
}

/// What to run in place of a pane's program; see [`Pane::respawn`](crate::Pane::respawn). The
/// default is the same program again.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let pane = server.new_session("work")?.pane;
/// # let timeout = std::time::Duration::from_secs(30);
/// use tmuxkit::{Exit, Respawn};
///
/// let job = Respawn::new().dir(server.dir()).env("CODE", "3").shell("read line; exit $CODE");
/// pane.respawn(job.keep_on_exit())?;
/// pane.send_line("go")?;
/// assert_eq!(pane.wait_for_exit(timeout)?, Exit::Code(3));
/// # Ok::<(), tmuxkit::Error>(())
/// ```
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
