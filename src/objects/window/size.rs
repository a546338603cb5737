//! The sizes that a window can have.

use crate::base::error::{Error, Result};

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
