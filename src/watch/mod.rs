//! Following a pane's output, a session's events, or a format's value.
//!
//! [`Pane::watch`](crate::Pane::watch) gives a [`PaneWatch`],
//! [`Session::events`](crate::Session::events) gives [`Events`], and
//! [`Pane::watch_format`](crate::Pane::watch_format) gives a [`FormatWatch`]. Each has
//! `recv_timeout`, which returns `None` once the watched object has gone.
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
