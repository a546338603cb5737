//! Options, hooks, environment and key bindings. Each is written once, as a view at some scope.

mod bindings;
mod environment;
mod hooks;
mod options;
mod value;

use std::sync::Arc;

use crate::command::{Call, Command, Daemon, Tmux};
use crate::objects::pane::Pane;
use crate::objects::server::Server;
use crate::objects::session::Session;
use crate::objects::window::Window;
pub use bindings::{Binding, BindingInfo, Bindings};
pub use environment::{EnvValue, Environment};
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

macro_rules! views {
    ($($owner:ident, |$this:ident| { $($(#[$doc:meta])* $method:ident -> $view:ident = $scope:expr;)* })*) => {$(
        impl $owner {$(
            $(#[$doc])*
            #[must_use]
            pub fn $method(&self) -> $view {
                let $this = self;
                $view::new($scope)
            }
        )*}
    )*};
}

fn on(daemon: &Daemon, flag: Option<&'static str>, target: String) -> Scope {
    Scope::Object {
        daemon: daemon.clone(),
        flag,
        target,
    }
}

views! {
    Server, |server| {
        /// Its own options, such as `escape-time`. Any other of tmux's names means its global value.
        options -> Options = Scope::Global(server.tmux.clone(), "-sg");
        /// The global options that sessions inherit, as `set -g` has them.
        session_options -> Options = Scope::Global(server.tmux.clone(), "-g");
        /// The global options that windows and panes inherit, as `set -gw` has them.
        window_options -> Options = Scope::Global(server.tmux.clone(), "-gw");
        /// The global hooks.
        hooks -> Hooks = Scope::Global(server.tmux.clone(), "-g");
        /// The global environment, which every session's is laid over.
        environment -> Environment = Scope::Global(server.tmux.clone(), "-g");
    }
    Session, |session| {
        /// Its options.
        options -> Options = on(&session.daemon, None, session.target());
        /// Its hooks.
        hooks -> Hooks = on(&session.daemon, None, session.target());
        /// The environment that its new panes get, over the global one.
        environment -> Environment = on(&session.daemon, None, session.target());
    }
    Window, |window| {
        /// Its options.
        options -> Options = on(&window.daemon, Some("-w"), window.target());
        /// Its hooks.
        hooks -> Hooks = on(&window.daemon, Some("-w"), window.target());
    }
    Pane, |pane| {
        /// Its options.
        options -> Options = on(&pane.daemon, Some("-p"), pane.target());
        /// Its hooks.
        hooks -> Hooks = on(&pane.daemon, Some("-p"), pane.target());
    }
}
