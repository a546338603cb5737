//! The sizes that a window can have, and giving a new window the one that was asked for.

use super::Window;
use crate::base::error::{Error, Result};
use crate::command::format::{Format, any_session, variable};
use crate::command::{Guard, Obstacle, refuse_if};

/// The most cells that a window can have in either direction.
const SIZE_LIMIT: u32 = 10_000;

/// Whether a window can be this many cells wide, or high.
pub(super) fn is_valid_side(cells: u32) -> bool {
    (1..=SIZE_LIMIT).contains(&cells)
}

pub(super) fn check_size(width: u32, height: u32) -> Result<()> {
    if is_valid_side(width) && is_valid_side(height) {
        return Ok(());
    }
    let reason = format!("{width}x{height} is not between 1 and {SIZE_LIMIT} cells each way");
    Err(Error::invalid("size", reason))
}

/// The arguments that give `new-session` or `resize-window` this size.
pub(crate) fn size_flags(width: u32, height: u32) -> Result<[String; 4]> {
    check_size(width, height)?;
    Ok([
        "-x".into(),
        width.to_string(),
        "-y".into(),
        height.to_string(),
    ])
}

/// Holds if tmux may size a new window after a client, even that of another session.
pub(crate) fn may_follow_a_client() -> Format {
    any_session(variable("session_attached")).differs_from("")
}

/// Stops a call that makes a window if `ignored` holds, so that it can be made in steps instead.
pub(crate) fn refuse_ignored_size(ignored: Format) -> Guard<'static> {
    let error = || Error::invalid("size", "this tmux would ignore it");
    refuse_if(ignored, error).marked(Obstacle::SizeIgnored)
}

impl Window {
    /// Resizes the window, and leaves it free to follow the size of a client that attaches later.
    pub(crate) fn resize_unpinned(&self, width: u32, height: u32) -> Result<()> {
        self.set_size(width, height)?;
        self.options().unset("window-size")
    }
}
