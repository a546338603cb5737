//! A synchronous, typed client for tmux 3.2a and newer.

#![forbid(unsafe_code)]

#[cfg(not(unix))]
compile_error!("tmuxkit needs a Unix system, as tmux does");

mod buffer;
mod caller;
mod channel;
mod client;
mod command;
mod deadline;
mod error;
mod filter;
mod format;
mod handle;
mod id;
mod key;
mod name;
mod os;
mod pane;
mod program;
mod protect;
mod query;
mod record;
mod selection;
#[cfg(feature = "serde")]
mod serial;
mod server;
mod session;
mod settings;
mod snapshot;
pub mod testing;
mod text;
mod transport;
mod version;
mod watch;
mod window;

pub use buffer::{BufferInfo, Buffers};
pub use caller::{CallerIdentity, Relation};
pub use channel::Channel;
pub use client::{Client, ClientInfo, Popup};
pub use command::Command;
pub use error::{Error, FailedCommand, Kind, Result};
pub use filter::{Condition, Field, Filter, Operand, TreeFilter};
pub use id::{PaneId, SessionId, WindowId};
pub use key::{Chord, Key};
pub use name::safe_name;
pub use pane::{
    Capture, Chooser, CopyAction, Direction, Exit, Float, Found, NewOutput, OutputCursor, Pane, PaneInfo, Placement,
    Resize, Run, RunOutput, Size, Split, Wait,
};
pub use program::Respawn;
pub use query::{LocalPart, Plan, Pushdown, Query, Record};
pub use selection::{Listed, Selection};
pub use server::{Access, AccessRule, Server, ServerBuilder, ServerInfo, ServerStatus, current_pane};
pub use session::{Created, NewSession, Session, SessionInfo};
pub use settings::{
    Binding, BindingInfo, Bindings, EnvValue, Environment, FromOption, HookInfo, Hooks, Options, ToOption,
};
pub use snapshot::Snapshot;
pub use text::Text;
pub use transport::Transport;
pub use version::Version;
pub use watch::{Event, Events, FormatWatch, PaneWatch, WatchOptions};
pub use window::{Layout, LayoutTree, Linked, NamedLayout, NewWindow, Position, Window, WindowInfo, Winlink};

/// Property tests give the same cases on every run, and write no files.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
