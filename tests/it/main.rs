//! Tests against real tmux. `TMUXKIT_TEST_TMUX` and `TMUXKIT_TEST_TRANSPORT` choose which, and how.
//!
//! A test that cannot run here writes `skipped: TEST: REASON` to stderr; see `fixture/skip.rs`.

#[macro_use]
mod fixture;

mod access;
mod buffers;
mod cancel;
mod capture;
mod channels;
mod clients;
mod crashes;
mod create;
mod data;
mod details;
mod differential;
mod events;
mod examples;
mod forks;
mod groups;
mod growth;
mod handles;
mod held;
mod input;
mod layouts;
mod lived_in;
mod location;
mod logs;
mod manners;
mod manual;
mod parsers;
mod paused;
mod plugins;
mod protect;
mod query;
mod remote;
mod run;
mod runner;
#[cfg(feature = "serde")]
mod save_restore;
#[cfg(feature = "screen")]
mod screen;
#[cfg(feature = "serde")]
mod serde_forms;
mod server;
mod settings;
mod snapshot;
mod soak;
mod socket;
mod standing;
mod stopping;
mod supervisor;
mod surface;
mod tags;
mod talk;
mod tokens;
mod tools;
mod topology;
#[cfg(feature = "tracing")]
mod traces;
mod wait_set;
mod waits;
mod watch;
