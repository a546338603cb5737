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
//! # A script, step by step
//!
//! The script starts a web server in one pane, checks something in another, and reports.
//!
//! It begins with a [`Server`]. [`Server::new`] is the one that plain `tmux` would use, and
//! [`current_pane`] finds the pane that a program runs in. Here it is a private one, from
//! [`testing`]. Creating a session also gives its first window and pane:
//!
//! ```
//! use tmuxkit::NewSession;
//! use tmuxkit::testing::TestServer;
//!
//! let server = TestServer::new()?;
//! let work = server.new_session(NewSession::named("work").dir(server.dir()))?;
//! assert_eq!(work.session.info()?.name, "work");
//! # Ok::<(), tmuxkit::Error>(())
//! ```
//!
//! Next it splits the pane, starts a program there, and waits for that to be ready. The pane is
//! kept when the program ends, so that its status can be read:
//!
//! ```
//! # let server = tmuxkit::testing::TestServer::new()?;
//! # let work = server.new_session("work")?;
//! use std::time::Duration;
//!
//! use tmuxkit::{Direction, Split};
//!
//! let patience = Duration::from_secs(10);
//! let program = "echo listening; read request; exit 3"; // Stands in for the web server.
//! let split = Split::new(Direction::Right).percent(30).shell(program).keep_on_exit();
//! let web = work.pane.split(split)?;
//! web.wait_for_text("listening", patience)?;
//! # Ok::<(), tmuxkit::Error>(())
//! ```
//!
//! [`Pane::run`] runs commands in the first pane's own shell, and returns what each printed and
//! how it ended. The shell's state lasts from one to the next:
//!
//! ```
//! # let server = tmuxkit::testing::TestServer::new()?;
//! # let work = server.new_session("work")?;
//! work.pane.run("export PORT=8080")?;
//! let check = work.pane.run("echo checking port $PORT; test $PORT -lt 1024")?;
//! assert_eq!(check.output, "checking port 8080\n");
//! assert_eq!(check.status, 1);
//! # Ok::<(), tmuxkit::Error>(())
//! ```
//!
//! Last it types at the web server, waits for it to end, and asks tmux which panes have died:
//!
//! ```
//! # let server = tmuxkit::testing::TestServer::new()?;
//! # let patience = std::time::Duration::from_secs(10);
//! # let program = tmuxkit::NewSession::new().shell("read request; exit 3").keep_on_exit();
//! # let web = server.new_session(program)?.pane;
//! use tmuxkit::{Exit, PaneInfo};
//!
//! web.send_line("quit")?;
//! assert_eq!(web.wait_for_exit(patience)?, Exit::Code(3));
//! assert_eq!(server.query(PaneInfo::dead().eq(true))?.one()?.pane, web);
//! # Ok::<(), tmuxkit::Error>(())
//! ```
//!
//! # Where to look
//!
//! | to | see |
//! |---|---|
//! | act on something | the handles: [`Session`], [`Window`], [`Winlink`], [`Pane`], [`Client`] |
//! | read about it | the records, such as [`PaneInfo`]; [`Snapshot`]; [`Filter`] |
//! | configure it | [`Options`], [`Hooks`], [`Environment`], [`Bindings`], [`Layout`] |
//! | follow it | [`Pane::watch`], [`Session::events`], [`Pane::watch_format`] |
//! | reach another machine | [`Launcher`] |
//! | go faster | [`Transport::Socket`], [`Server::group`], [`Server::batch`] |
//! | handle a failure | [`Error`] |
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
//! | `screen` | styled cells, golden text, the mouse and recordings, from `Pane::screen` on |
//! | `svg` | that, and `Screen::to_svg` |
//! | `serde` | serializing ids, records and snapshots; filters both ways |
//! | `tracing` | a debug span named `tmux` for each invocation |
//!
//! The span has the fields `command`, `transport`, `duration_us` and `outcome`. It never holds a
//! command's arguments.

#![forbid(unsafe_code)]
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

mod drive;

mod query;
mod watch;

#[cfg(feature = "screen")]
mod screen;

#[cfg(feature = "serde")]
mod serial;
pub mod testing;

/// The crate of the styles that a [`Cell`] has.
#[cfg(feature = "screen")]
pub use anstyle;
pub use base::cancel::Cancel;
pub use base::error::{Error, FailedCommand, Kind, Result};
pub use base::id::{PaneId, SessionId, WindowId};
pub use base::key::{Chord, Key};
pub use base::text::Text;
pub use base::version::Version;
pub use command::Command;
pub use drive::stop::Process;
pub use drive::wait_set::{Done, WaitSet};
pub use drive::{
    Exit, Found, Input, Job, NewOutput, OutputCursor, PaneDetails, Run, RunOutput, Wait,
};
pub use host::{CallerIdentity, Launcher, Relation, Signal};
pub use objects::buffer::{BufferInfo, Buffers};
pub use objects::channel::Channel;
pub use objects::client::{Border, Client, ClientInfo, Popup};
pub use objects::name::safe_name;
pub use objects::new_pane::NewPane;
pub use objects::pane::{
    Capture, Chooser, CopyAction, Direction, Float, Pane, PaneInfo, Placement, Resize, Size, Split,
};
pub use objects::program::Respawn;
pub use objects::server::{
    Access, AccessRule, Server, ServerBuilder, ServerInfo, ServerStatus, current_pane,
};
pub use objects::session::{Attach, NewSession, Session, SessionInfo};
pub use objects::settings::{
    Binding, BindingInfo, Bindings, EnvValue, Environment, FromOption, HookInfo, Hooks, Options,
    ToOption,
};
pub use objects::spawn::Created;
pub use objects::token::{Resumable, Token};
pub use objects::window::{
    Layout, LayoutTree, LinkFlags, Linked, NamedLayout, NewWindow, Position, Window, WindowInfo,
    Winlink,
};
pub use query::snapshot::Snapshot;
pub use query::{LocalPart, Plan, Pushdown, Query, Record};
pub use record::filter::{Condition, Field, Filter, Operand, TreeFilter};
pub use record::selection::{Listed, Selection};
#[cfg(feature = "screen")]
pub use screen::{Button, Cell, Modes, Mouse, Point, Recording, Screen};
pub use transport::Transport;
pub use watch::{Event, Events, FormatWatch, PaneWatch, PlainLines, WatchOptions};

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
        Concepts: "../docs/concepts.md",
        Driving: "../docs/driving.md",
        Errors: "../docs/errors.md",
        FromPython: "../docs/from-python.md",
        Queries: "../docs/queries.md",
        Remote: "../docs/remote.md",
        Running: "../docs/running.md",
        #[cfg(feature = "screen")]
        Screen: "../docs/screen.md",
        #[cfg(feature = "serde")]
        Serde: "../docs/serde.md",
        Stopping: "../docs/stopping.md",
        Supervising: "../docs/supervising.md",
        #[cfg(feature = "svg")]
        Testing: "../docs/testing.md",
        Tokens: "../docs/tokens.md",
        Waiting: "../docs/waiting.md",
        Watching: "../docs/watching.md",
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
