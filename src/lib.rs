//! A synchronous, typed client for tmux 3.2a and newer.
//!
//! A call reaches the object that you named or fails, text arrives byte for byte or is refused,
//! and every call has a deadline unless you ask for one that blocks.
//!
//! # Terms
//!
//! - The **daemon** is tmux's background process, which holds the sessions. A [`Server`] is the
//!   address of one, and stays usable when the daemon restarts.
//! - An **invocation** is one run of a tmux client. It can hold many commands, and the daemon does
//!   nothing else between them.
//! - A **handle**, such as a [`Pane`], names one object on one daemon, and has the methods that act
//!   on it.
//! - A **record**, such as a [`PaneInfo`], holds what tmux said of an object at one instant.
//!
//! # A tool, step by step
//!
//! The tool runs a command in a pane beside its own, and passes on the result. It is the example
//! `beside`, and the README has it whole.
//!
//! It begins with its own pane, which [`current_pane`] gives. Here that is a pane of a private
//! server from [`testing`]. [`Server::new`] is the server that plain `tmux` would use.
//!
//! ```
//! use tmuxkit::testing::TestServer;
//!
//! let server = TestServer::new()?;
//! let here = server.new_session("work")?.pane;
//! assert_eq!(here.session()?.info()?.name, "work");
//! # Ok::<(), tmuxkit::Error>(())
//! ```
//!
//! It splits that pane, and tags the new one. A tag lives with tmux, so the tool's next run finds
//! the pane again:
//!
//! ```
//! # let server = tmuxkit::testing::TestServer::new()?;
//! # let here = server.new_session("work")?.pane;
//! use tmuxkit::PaneInfo;
//! use tmuxkit::layout::{Direction, Split};
//! use tmuxkit::query::Query;
//!
//! let pane = here.split(Split::new(Direction::Right).tag("beside", here.to_string()))?;
//!
//! let tagged = Query::<PaneInfo>::tagged("beside", here.to_string());
//! assert_eq!(here.server().query(tagged)?.one()?.pane, pane);
//! # Ok::<(), tmuxkit::Error>(())
//! ```
//!
//! [`Pane::run`] runs the command in that pane's own shell, and returns what it printed and how it
//! ended. The shell's state lasts from one command to the next:
//!
//! ```
//! # let server = tmuxkit::testing::TestServer::new()?;
//! # let pane = server.new_session("work")?.pane;
//! pane.run("export PORT=8080")?;
//! let ran = pane.run("echo checking port $PORT; test $PORT -lt 1024")?;
//! assert_eq!(ran.output, "checking port 8080\n");
//! assert_eq!(ran.status, 1);
//! # Ok::<(), tmuxkit::Error>(())
//! ```
//!
//! # What a call costs
//!
//! A call is one invocation, which by default is one `tmux` process. Where a call must read before
//! it writes, its page says so. Calls that wait, that follow a pane's output, or that run or talk
//! with a program take as many as they need.
//!
//! # Where to look
//!
//! | to | see |
//! |---|---|
//! | act on something | the handles: [`Session`], [`Window`], [`Winlink`], [`Pane`], [`Client`] |
//! | read about it | the records, such as [`PaneInfo`], and [`query`] |
//! | run a command, type, or wait | [`drive`] |
//! | arrange or configure it | [`layout`], [`settings`] |
//! | follow it | [`watch`] |
//! | write a plugin | [`Server::caller`], [`Command::program`], [`testing::TestClient`] |
//! | reach another machine | [`Launcher`] |
//! | go faster | [`Transport::Socket`], [`Server::group`], [`Server::batch`] |
//! | handle a failure | [`Error`] |
//!
//! Most names in those modules were first released at the root, as `tmuxkit::Run` was, and those
//! paths still work.
//!
//! Searching these pages for a tmux command, such as `split-window`, finds its method.
//!
//! # Features
//!
//! All are off by default.
//!
//! | feature | adds |
//! |---|---|
//! | `regex` | `Wait::regex` and `Field::regex` |
//! | `screen` | styled cells, golden text, the mouse, mirrors and recordings, in the module `screen` |
//! | `svg` | that, and `Screen::to_svg` |
//! | `serde` | serializing ids, records and snapshots; filters both ways |
//! | `tracing` | a debug span named `tmux` for each invocation |
//!
//! The span has the fields `command`, `transport`, `duration_us` and `outcome`. It never holds a
//! command's arguments.

#![forbid(unsafe_code)]
#![expect(
    private_bounds,
    reason = "a private supertrait seals a trait, and keeps its own items from other crates"
)]
// Only `host` and `transport` may touch tmux's machine. `clippy.toml` lists what does.
#![warn(clippy::disallowed_methods, clippy::disallowed_types)]

#[cfg(not(unix))]
compile_error!("tmuxkit needs a Unix system, as tmux does");

// The layers, from the bottom up. Each imports only from those before it.
mod base;

#[allow(clippy::disallowed_methods, clippy::disallowed_types)]
mod host;

#[allow(clippy::disallowed_methods, clippy::disallowed_types)]
mod transport;

mod command;

mod record;

mod objects;

pub mod layout;
pub mod settings;

pub mod drive;

pub mod query;
pub mod watch;

#[cfg(feature = "screen")]
pub mod screen;

#[cfg(feature = "serde")]
mod serial;
pub mod testing;

pub use base::cancel::Cancel;
pub use base::error::{Error, FailedCommand, Kind, Result};
pub use base::id::{PaneId, SessionId, WindowId};
pub use base::text::Text;
pub use base::version::Version;
pub use command::Command;
pub use host::{CallerIdentity, Launcher, Relation};
pub use objects::buffer::{BufferInfo, Buffers};
pub use objects::caller::Caller;
pub use objects::channel::Channel;
pub use objects::client::{Border, Client, ClientInfo, Popup};
pub use objects::name::safe_name;
pub use objects::new_pane::NewPane;
pub use objects::pane::{Pane, PaneInfo};
pub use objects::program::Respawn;
pub use objects::server::{Server, ServerBuilder, ServerInfo, ServerStatus, current_pane};
pub use objects::session::{Attach, NewSession, Session, SessionInfo};
pub use objects::spawn::Created;
pub use objects::token::{Resumable, Token};
pub use objects::window::{LinkFlags, Linked, NewWindow, Window, WindowInfo, Winlink};
pub use transport::Transport;

// These names were released at the root, so they stay. A new name lives in its module only.
#[cfg(feature = "screen")]
#[doc(no_inline)]
pub use screen::{Button, Cell, Modes, Mouse, Point, Recording, Screen, anstyle};
#[doc(no_inline)]
pub use {
    drive::{
        Capture, Chooser, Chord, CopyAction, Done, Exit, Found, Input, Job, Key, NewOutput,
        OutputCursor, PaneDetails, Process, Run, RunOutput, Signal, Wait, WaitSet,
    },
    layout::{
        Direction, Float, Layout, LayoutTree, NamedLayout, Placement, Position, Resize, Size, Split,
    },
    query::{
        Condition, Field, Filter, Listed, LocalPart, Operand, Plan, Pushdown, Query, Record,
        Selection, Snapshot, TreeFilter,
    },
    settings::{
        Access, AccessRule, Binding, BindingInfo, Bindings, EnvValue, Environment, FromOption,
        HookInfo, Hooks, Options, ToOption,
    },
    watch::{Event, Events, FormatWatch, PaneWatch, PlainLines, WatchOptions},
};

#[cfg(test)]
#[path = "../tests/inside/sweep/mod.rs"]
#[allow(clippy::disallowed_methods)]
mod sweep;

/// The manual's examples run as tests.
#[cfg(doctest)]
mod manual {
    macro_rules! pages {
        ($($(#[$only:meta])? $page:ident: $file:literal,)*) => {
            $($(#[$only])? #[doc = include_str!($file)] struct $page;)*
        };
    }
    pages! {
        Readme: "../README.md",
        Workspace: "../docs/workspace.md",
        Agents: "../docs/agents.md",
        Talking: "../docs/talking.md",
        Plugins: "../docs/plugins.md",
        #[cfg(feature = "svg")]
        Testing: "../docs/testing.md",
        Remote: "../docs/remote.md",
    }
}

/// Property tests give the same cases on every run, and write no files.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
