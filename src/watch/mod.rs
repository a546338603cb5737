//! Following a pane's output, a session's events, or a format's value.

mod control;
mod end;
mod event;
mod events;
mod feed;
mod format;
mod lines;
mod output;
mod plain;
mod readings;
mod state;
mod tap;
mod worker;

pub use event::Event;
pub use events::Events;
pub use format::FormatWatch;
pub use lines::PlainLines;
pub use output::{PaneWatch, WatchOptions};
