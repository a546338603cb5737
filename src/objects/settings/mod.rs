//! Options, hooks, environment and key bindings. Each is written once, as a view at some scope.

mod bindings;
mod entry;
mod environment;
mod hooks;
mod options;
mod value;

use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::command::{Call, Command, Daemon, Operate, Tmux, operate_through};
use crate::objects::pane::Pane;
use crate::objects::server::Server;
use crate::objects::session::Session;
use crate::objects::window::Window;
pub use bindings::{Binding, BindingInfo, Bindings};
pub use environment::{EnvValue, Environment};
pub(crate) use hooks::EVENTS_INDEX;
pub use hooks::{HookInfo, Hooks};
pub use options::Options;
pub use value::{FromOption, ToOption};

/// Where a setting lives.
#[derive(Debug, Clone)]
enum Scope {
    /// On the server, under these flags.
    Global(Arc<Tmux>, &'static str),
    /// On the session, window or pane `target`.
    Object {
        daemon: Daemon,
        flag: Option<&'static str>,
        target: String,
    },
}

impl Scope {
    fn global(server: &Server, flags: &'static str) -> Self {
        Self::Global(server.tmux.clone(), flags)
    }

    fn object(daemon: &Daemon, flag: Option<&'static str>, target: String) -> Self {
        Self::Object {
            daemon: daemon.clone(),
            flag,
            target,
        }
    }

    fn call(&self) -> Call<'_> {
        match self {
            Self::Global(tmux, _) => tmux.call(),
            Self::Object { daemon, target, .. } => daemon.call().require(target),
        }
    }

    fn command(&self, name: &str) -> Command {
        match self {
            Self::Global(_, flags) => Command::new(name).arg(flags),
            Self::Object { flag, target, .. } => Command::new(name).args(flag).args(["-t", target]),
        }
    }
}

impl Operate for Scope {
    fn tmux(&self) -> &Arc<Tmux> {
        match self {
            Self::Global(tmux, _) => tmux,
            Self::Object { daemon, .. } => daemon.tmux(),
        }
    }

    fn through(&self, tmux: Arc<Tmux>) -> Self {
        let mut same = self.clone();
        match &mut same {
            Self::Global(own, _) => *own = tmux,
            Self::Object { daemon, .. } => *daemon = daemon.through(tmux),
        }
        same
    }
}

operate_through!(Options, scope);

impl Server {
    /// Returns the server's own options, such as `escape-time`. The name of any other of tmux's
    /// options means that option's global value.
    #[must_use]
    pub fn options(&self) -> Options {
        Options::new(Scope::global(self, "-sg"))
    }

    /// Returns the global options that sessions inherit, as `set -g` has them.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// server.session_options().set("history-limit", 50_000)?;
    /// assert_eq!(work.session.options().get("history-limit")?, Some(50_000));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn session_options(&self) -> Options {
        Options::new(Scope::global(self, "-g"))
    }

    /// Returns the user option `@name` as `set -g` has set it, which is how people configure a
    /// plugin. The `@` may be left out. The result is `None` if the option is not set.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use tmuxkit::Key;
    ///
    /// server.session_options().set("@finder-key", "C-f")?;
    /// assert_eq!(server.user_option("@finder-key")?, Some(Key::Ctrl('f')));
    /// assert_eq!(server.user_option("@finder-depth")?.unwrap_or(3), 3);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Options::get`].
    #[doc(alias = "show-options")]
    pub fn user_option<T: FromOption>(&self, name: &str) -> Result<Option<T>> {
        match name.strip_prefix('@').unwrap_or(name) {
            "" => Err(Error::invalid("option name", "it is empty")),
            name => self.session_options().get(&format!("@{name}")),
        }
    }

    /// Returns the global options that windows and panes inherit, as `set -gw` has them.
    #[must_use]
    pub fn window_options(&self) -> Options {
        Options::new(Scope::global(self, "-gw"))
    }

    /// Returns the global hooks.
    #[must_use]
    pub fn hooks(&self) -> Hooks {
        Hooks::new(Scope::global(self, "-g"))
    }

    /// Returns the global environment. Each session's own environment is laid over it.
    #[must_use]
    pub fn environment(&self) -> Environment {
        Environment::new(Scope::global(self, "-g"))
    }
}

impl Session {
    /// Returns the session's options.
    #[must_use]
    pub fn options(&self) -> Options {
        Options::new(Scope::object(&self.daemon, None, self.target()))
    }

    /// Returns the session's hooks.
    #[must_use]
    pub fn hooks(&self) -> Hooks {
        Hooks::new(Scope::object(&self.daemon, None, self.target()))
    }

    /// Returns the environment that the session's new panes get, on top of the global one.
    #[must_use]
    pub fn environment(&self) -> Environment {
        Environment::new(Scope::object(&self.daemon, None, self.target()))
    }
}

impl Window {
    /// Returns the window's options.
    #[must_use]
    pub fn options(&self) -> Options {
        Options::new(Scope::object(&self.daemon, Some("-w"), self.target()))
    }

    /// Returns the window's hooks.
    #[must_use]
    pub fn hooks(&self) -> Hooks {
        Hooks::new(Scope::object(&self.daemon, Some("-w"), self.target()))
    }
}

impl Pane {
    /// Returns the pane's options.
    #[must_use]
    pub fn options(&self) -> Options {
        Options::new(Scope::object(&self.daemon, Some("-p"), self.target()))
    }

    /// Returns the pane's hooks.
    #[must_use]
    pub fn hooks(&self) -> Hooks {
        Hooks::new(Scope::object(&self.daemon, Some("-p"), self.target()))
    }
}
