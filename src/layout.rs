//! Arranging panes in a window, and windows in a session.
//!
//! [`Pane::split`](crate::Pane::split) takes a [`Split`] or just a [`Direction`]. A whole window is
//! arranged by a [`NamedLayout`], by a [`LayoutTree`] of rows and columns, or by a [`Layout`] that
//! was read earlier.
//!
//! ```
//! # let server = tmuxkit::testing::TestServer::new()?;
//! # let work = server.new_session("work")?;
//! use tmuxkit::layout::{Direction, NamedLayout, Split};
//!
//! let side = work.pane.split(Split::new(Direction::Right).cells(20))?;
//! let saved = work.window.layout()?;
//! work.window.select_layout(NamedLayout::EvenVertical)?;
//! work.window.apply_layout(&saved)?;
//! assert_eq!(side.info()?.width, 20);
//! # Ok::<(), tmuxkit::Error>(())
//! ```

pub use crate::objects::pane::{Direction, Float, Placement, Resize, Size, Split};
pub use crate::objects::window::{Layout, LayoutTree, NamedLayout, Position};
