//! How programs are started on another machine.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use super::ssh::{SshSetup, as_options};
use crate::base::error::{Error, Result};

/// These come after the caller's options, which so may change them.
const SSH_DEFAULTS: [&str; 2] = ["ServerAliveInterval=5", "StreamLocalBindMask=0177"];

/// The way to tmux on another machine, in a container, or under another user.
///
/// Give it to [`ServerBuilder::launcher`](crate::ServerBuilder::launcher). Nothing is installed on
/// that machine, which needs only tmux, `/bin/sh` and the standard programs that the manual's
/// page on systems lists.
///
/// ```
/// use tmuxkit::testing::TestServer;
/// use tmuxkit::{Launcher, Server};
///
/// // `env` stands in for `docker exec -i box`.
/// let server = TestServer::with(Server::builder().launcher(Launcher::exec(["env"])))?;
/// assert_eq!(server.new_session("work")?.pane.run("echo there")?.output, "there\n");
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Launcher {
    /// With one, `words` are options for `ssh`. Without, they are a whole command.
    destination: Option<OsString>,
    words: Vec<OsString>,
}

/// What one process of a launcher is for.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// It makes a connection that others share.
    First,
    Further,
    /// It has the caller's terminal.
    Terminal,
}

impl Launcher {
    /// Goes through the user's own `ssh`, with its config, keys and known hosts. `destination` is
    /// what that takes, such as `me@box` or an alias.
    ///
    /// It never asks for a password or about a host key. If it would have to, the error is
    /// [`Unreachable`](Error::Unreachable).
    ///
    /// ```no_run
    /// use tmuxkit::{Launcher, Server, Transport};
    ///
    /// let launcher = Launcher::ssh("me@localhost").args(["-p", "2222"]);
    /// let server = Server::builder().launcher(launcher).transport(Transport::Socket).build()?;
    /// println!("{} sessions", server.sessions()?.len());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn ssh(destination: impl AsRef<OsStr>) -> Self {
        Self {
            destination: Some(destination.as_ref().into()),
            words: Vec::new(),
        }
    }

    /// Goes through a command that runs the rest of its arguments as a program, and passes stdin
    /// and stdout on. `docker exec -i box`, `kubectl exec -i pod --` and `sudo -n -u user` are such
    /// commands. See [`Launcher`] for an example.
    ///
    /// Only for [`Session::attach`](crate::Session::attach) is its stdin a terminal, and it must
    /// then give the program one. A command that needs a flag for that can test its stdin:
    ///
    /// ```
    /// let docker = r#"t=; [ -t 0 ] && t=-t; exec docker exec -i $t box "$@""#;
    /// let launcher = tmuxkit::Launcher::exec(["sh", "-c", docker, "sh"]);
    /// ```
    #[must_use]
    pub fn exec(command: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let empty = Self {
            destination: None,
            words: Vec::new(),
        };
        empty.args(command)
    }

    /// Adds an option for `ssh`, or an argument to the command.
    #[must_use]
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.words.push(arg.as_ref().into());
        self
    }

    /// Adds several, as [`arg`](Self::arg) does.
    #[must_use]
    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    pub(super) fn is_ssh(&self) -> bool {
        self.destination.is_some()
    }

    pub(super) fn check(&self) -> Result<()> {
        let refuse = |reason: &str| Err(Error::invalid("launcher", reason));
        let mut words = self.destination.iter().chain(&self.words);
        if words.any(|word| word.as_bytes().contains(&0)) {
            return refuse("it holds a NUL byte");
        }
        match self.destination.as_deref().map(OsStr::as_bytes) {
            None if self.words.is_empty() => refuse("its command is empty"),
            Some([]) => refuse("its destination is empty"),
            Some([b'-', ..]) => refuse("its destination starts with `-`; give options to `arg`"),
            _ => Ok(()),
        }
    }

    /// All its words, each followed by a NUL.
    pub(super) fn spelling(&self) -> Vec<u8> {
        let words = self.destination.iter().chain(&self.words);
        words
            .flat_map(|word| [word.as_bytes(), b"\0"].concat())
            .collect()
    }

    /// What stands for it in a message. Options are left out, since they can hold secrets.
    pub(super) fn name(&self) -> String {
        match (&self.destination, self.words.first()) {
            (Some(destination), _) => format!("ssh {}", destination.display()),
            (None, program) => program.cloned().unwrap_or_default().display().to_string(),
        }
    }

    /// The command that starts `/bin/sh` there. `control` is the socket of ssh's shared connection.
    ///
    /// ssh hands its command to the login shell, whatever language that speaks. So anything that is
    /// added to this must mean the same in all of them.
    pub(super) fn shell(&self, purpose: Purpose, control: &Path, setup: &SshSetup) -> Command {
        let Some(destination) = &self.destination else {
            let mut words = self.words.iter();
            let mut command = Command::new(words.next().cloned().unwrap_or_default());
            command.args(words).arg("/bin/sh");
            return command;
        };
        let (master, terminal) = match purpose {
            Purpose::First => ("ControlMaster=yes", "-T"),
            Purpose::Further => ("ControlMaster=no", "-T"),
            Purpose::Terminal => ("ControlMaster=no", "-t"),
        };
        let mut ssh = setup.command();
        ssh.args(as_options([master]))
            .args(&self.words)
            .args(as_options(SSH_DEFAULTS))
            // Of these flags, the last counts.
            .args([terminal, "-S"])
            .arg(control)
            .arg("--")
            .arg(destination)
            .args(["exec", "/bin/sh"]);
        ssh
    }
}

impl fmt::Debug for Launcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Launcher").field(&self.name()).finish()
    }
}
