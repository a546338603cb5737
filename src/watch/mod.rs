//! Following a pane's output, a session's events, or a format's value.

mod control;
mod events;
mod feed;
mod format;
mod output;
mod state;
mod tap;

pub use events::{Event, Events};
pub use format::FormatWatch;
pub use output::{PaneWatch, WatchOptions};
