//! Following a pane's output, a session's events, or a format's value.

mod control;
mod end;
mod event;
mod events;
mod feed;
mod format;
mod output;
mod readings;
mod state;
mod tap;
mod worker;

pub use event::Event;
pub use events::Events;
pub use format::FormatWatch;
pub use output::{PaneWatch, WatchOptions};
