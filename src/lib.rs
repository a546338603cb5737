//! A synchronous, typed client for tmux 3.2a and newer.

#![forbid(unsafe_code)]

#[cfg(not(unix))]
compile_error!("tmuxkit needs a Unix system, as tmux does");

mod caller;
mod command;
mod deadline;
mod error;
mod id;
mod os;
mod text;
mod transport;
mod version;

pub use caller::{CallerIdentity, Relation};
pub use command::Command;
pub use error::{Error, FailedCommand, Kind, Result};
pub use id::{PaneId, SessionId, WindowId};
pub use text::Text;
pub use transport::Transport;
pub use version::Version;

/// Property tests give the same cases on every run, and write no files.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
