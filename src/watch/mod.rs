//! Following a pane's output, a server's events, or a format's value.
//!
//! | to follow | call | which gives |
//! |---|---|---|
//! | what a pane prints from now on | [`Pane::watch`](crate::Pane::watch) | a [`PaneWatch`] |
//! | what it has printed, from any process | [`Pane::log`](crate::Pane::log) | a [`Log`] |
//! | one command's output | [`Job::watch`](crate::Job::watch) | a [`PaneWatch`] |
//! | its lines | [`PaneWatch::plain_lines`] | [`PlainLines`] |
//! | its bells, titles and notifications | [`PaneWatch::notices`] | [`Notices`] |
//! | what changes on a server | [`Server::events`](crate::Server::events) | [`Events`] |
//! | what changes in a session | [`Session::events`](crate::Session::events) | [`Events`] |
//! | a format's value | [`Pane::watch_format`](crate::Pane::watch_format) | a [`FormatWatch`] |
//!
//! Each stream has `recv_timeout`, which returns `None` once the watched object has gone.
//!
//! ```
//! # let server = tmuxkit::testing::TestServer::new()?;
//! # let work = server.new_session("work")?;
//! # let patience = std::time::Duration::from_secs(30);
//! use tmuxkit::watch::Event;
//!
//! let mut events = work.session.events()?;
//! work.session.kill()?;
//! let mut last = None;
//! while let Some(event) = events.recv_timeout(patience)? {
//!     last = Some(event);
//! }
//! assert!(matches!(last, Some(Event::SessionClosed { .. })));
//! # Ok::<(), tmuxkit::Error>(())
//! ```

mod control;
mod decoded;
mod end;
mod events;
mod feed;
mod follower;
mod format;
mod furthest;
mod job;
mod lines;
mod log;
mod notice;
mod notices;
mod output;

mod source;
mod worker;

pub use events::{Event, Events};
pub use format::FormatWatch;
pub use lines::PlainLines;
pub use log::Log;
pub use notice::{Notice, ProgressState};
pub use notices::Notices;
pub use output::{PaneWatch, WatchOptions};
