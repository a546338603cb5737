//! A private tmux server for tests, yours and this crate's, and a real client to attach to it.
//!
//! ```
//! use tmuxkit::testing::TestServer;
//!
//! let server = TestServer::new()?;
//! let pane = server.new_session("test")?.pane;
//! assert_eq!(pane.run("echo hello")?.output, "hello\n");
//! # Ok::<(), tmuxkit::Error>(())
//! ```

mod client;
mod isolation;

use std::env;
use std::ffi::OsString;
use std::ops::Deref;
use std::path::Path;
use std::time::Duration;

use crate::base::error::{Error, Result};
use crate::base::fork::Owner;
use crate::base::pace::Pace;
use crate::command::Operate;
use crate::host::{Launcher, Scratch, Signal, Watchdog};
use crate::objects::server::{Server, ServerBuilder};
use crate::transport::Transport;
pub use client::TestClient;

/// None of the user's start-up files, no history file, and the same prompt for root as for anyone.
/// A test types faster than a person, and tmux would take its keys for a paste and skip their
/// bindings.
const CONFIG: &str = r#"set-option -s exit-empty off
set-option -g assume-paste-time 0
set-option -g default-shell /bin/sh
set-option -g default-command 'exec "$SHELL"'
set-environment -g PS1 '$ '
set-environment -g HISTFILE /dev/null
set-environment -g -u BASH_ENV
set-environment -g -u PROMPT_COMMAND
"#;

/// What an interactive `sh` reads. bash takes `PS1` out of the environment of all that it starts,
/// so where that is `sh` a pane's shell has bash's own prompt at first.
const SH_STARTUP: &str = r"case $PS1 in '\s-\v\$ ') PS1='$ '; esac";

/// How long the daemon has to end after each kind of signal.
const GRACE: Duration = Duration::from_secs(2);

/// A running server on a socket of its own. It derefs to [`Server`].
///
/// The server starts with no session, reads none of the user's configuration, and runs `/bin/sh`
/// with the prompt `$ ` in its panes. Any number can run at once. The daemon and its folder are
/// removed when this value is dropped, and also when the process is killed.
///
/// Three environment variables configure it. `TMUXKIT_TEST_TMUX` names the tmux binary.
/// `TMUXKIT_TEST_TRANSPORT` chooses the [`Transport`]: `process` or `socket`.
/// `TMUXKIT_TEST_LAUNCHER` gives a [`Launcher`], as `ssh OPTIONS DESTINATION` or as any other
/// command.
#[derive(Debug)]
pub struct TestServer {
    server: Server,
    /// The same address, without the caller's limits and protection.
    cleaner: Server,
    /// How to start another on the same machine.
    alike: ServerBuilder,
    watchdog: Watchdog,
    dir: Scratch,
    owner: Owner,
}

impl TestServer {
    /// Starts a private server.
    ///
    /// ```
    /// let server = tmuxkit::testing::TestServer::new()?;
    /// assert!(server.sessions()?.is_empty());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Server::start`].
    pub fn new() -> Result<Self> {
        Self::with(Server::builder())
    }

    /// Starts a private server with the settings in `builder`.
    ///
    /// Those settings win over the environment variables. The socket is always a private one, and a
    /// config file is read after this type's own settings.
    ///
    /// ```
    /// use tmuxkit::testing::TestServer;
    /// use tmuxkit::{Server, Transport};
    ///
    /// let server = TestServer::with(Server::builder().transport(Transport::Process))?;
    /// assert_eq!(server.transport()?, Transport::Process);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Server::start`] and [`ServerBuilder::build`].
    pub fn with(mut builder: ServerBuilder) -> Result<Self> {
        if builder.binary.is_none() {
            builder.binary = variable("TMUXKIT_TEST_TMUX").map(Into::into);
        }
        if builder.transport.is_none() {
            builder.transport = transport_from_env()?;
        }
        if builder.launcher.is_none() {
            builder.launcher = launcher_from_env()?;
        }
        let alike = ServerBuilder {
            binary: builder.binary.clone(),
            transport: builder.transport,
            launcher: builder.launcher.clone(),
            ..ServerBuilder::default()
        };
        let host = ServerBuilder {
            timeout: None,
            ..builder.clone()
        }
        .host()?;
        builder.host = Some(host.clone());
        let dir = host.scratch_for_socket()?;
        let config = dir.path().join("tmux.conf");
        dir.write("shrc", SH_STARTUP)?;
        let startup = dir.path().join("shrc");
        let read_startup = format!("set-environment -g ENV {}\n", startup.display());
        dir.write("tmux.conf", read_startup + CONFIG)?;
        builder.configs.insert(0, config);

        let builder = builder.socket_path(dir.path().join("socket"));
        let server = builder.clone().build()?;
        let cleaner = ServerBuilder {
            protected: None,
            output_limit: None,
            timeout: None,
            ..builder
        }
        .build()?;
        let program = server.tmux.endpoint.program()?;
        let watchdog = host.watchdog(&program, server.socket_path(), &dir)?;

        // From here on a failure drops this, which cleans up.
        let mut test = Self {
            server,
            cleaner,
            alike,
            watchdog,
            dir,
            owner: Owner::default(),
        };
        test.cleaner.start()?;
        test.watchdog.brief(test.cleaner.info()?.pid)?;
        Ok(test)
    }

    /// Starts a private server whose programs see none of the developer's settings.
    ///
    /// `HOME` is the empty folder `home` in [`dir`](Self::dir), and the XDG folders are beside it.
    /// `TERM` is `tmux-256color`, the locale is a plain UTF-8 one, and the time zone is UTC. Of the
    /// test's own environment, only what is needed to find and run programs is passed on.
    ///
    /// ```
    /// let server = tmuxkit::testing::TestServer::isolated()?;
    /// let pane = server.new_session("test")?.pane;
    /// assert_eq!(pane.run("echo $TERM; ls -A ~")?.output, "tmux-256color\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Server::start`].
    pub fn isolated() -> Result<Self> {
        let test = Self::new()?;
        isolation::isolate(&test.server, &test.dir)?;
        Ok(test)
    }

    /// Returns a folder for the test's own files, which is removed with the server. With a launcher
    /// it is on tmux's side.
    ///
    /// ```
    /// let server = tmuxkit::testing::TestServer::new()?;
    /// let dir = server.dir().to_owned();
    /// assert!(dir.is_dir());
    /// drop(server);
    /// assert!(!dir.exists());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }
}

/// The value of an environment variable, unless it is empty.
#[expect(
    clippy::disallowed_methods,
    reason = "the test's own settings are not tmux's machine"
)]
fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn transport_from_env() -> Result<Option<Transport>> {
    const VARIABLE: &str = "TMUXKIT_TEST_TRANSPORT";
    let Some(name) = variable(VARIABLE) else {
        return Ok(None);
    };
    match name.to_ascii_lowercase().to_str() {
        Some("process") => Ok(Some(Transport::Process)),
        Some("socket") => Ok(Some(Transport::Socket)),
        _ => Err(Error::invalid(
            VARIABLE,
            format!("{name:?} is neither `process` nor `socket`"),
        )),
    }
}

fn launcher_from_env() -> Result<Option<Launcher>> {
    const VARIABLE: &str = "TMUXKIT_TEST_LAUNCHER";
    let Some(line) = variable(VARIABLE) else {
        return Ok(None);
    };
    let words = line.to_str().and_then(|line| shell_words::split(line).ok());
    let words = words.ok_or_else(|| Error::invalid(VARIABLE, "it is not a shell's words"))?;
    Ok(Some(match &words[..] {
        [ssh, options @ .., destination] if ssh == "ssh" => {
            Launcher::ssh(destination).args(options)
        }
        command => Launcher::exec(command),
    }))
}

impl Deref for TestServer {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.server
    }
}

impl Drop for TestServer {
    /// Uses signals, because they work on a daemon that is stopped or stuck.
    fn drop(&mut self) {
        if !self.owner.is_this_process() {
            return;
        }
        let host = self.cleaner.tmux.host();
        let asked = || self.cleaner.info().ok().map(|info| info.pid);
        let Some(pid) = host.listener(self.socket_path()).or_else(asked) else {
            return;
        };
        let ends = || Pace::new(self.cleaner.deadline(GRACE)).until(|| host.process_has_ended(pid));
        host.signal(pid, Signal::Terminate);
        host.signal(pid, Signal::Continue);
        if !ends() {
            host.signal(pid, Signal::Kill);
            ends();
        }
    }
}
