//! Reading ids and versions from a caller's text.
//!
//! An [`Error`] can hold ids and versions, so their parsers, which return one, sit above all three.

use std::str::FromStr;

use super::error::{Error, Result};
use super::id::{PaneId, SessionId, WindowId};
use super::version::Version;

macro_rules! parse_id {
    ($id:ident, $what:literal) => {
        impl FromStr for $id {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                Self::from_bytes(text.as_bytes()).ok_or_else(|| {
                    let sigil = char::from(Self::SIGIL);
                    let reason = format!("{text:?} is not `{sigil}` followed by digits");
                    Error::invalid($what, reason)
                })
            }
        }
    };
}

parse_id!(SessionId, "session id");
parse_id!(WindowId, "window id");
parse_id!(PaneId, "pane id");

impl FromStr for Version {
    type Err = Error;

    /// Reads `3.3a`, or the `tmux 3.3a` that `tmux -V` prints.
    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim().trim_start_matches("tmux ");
        Self::from_name(name)
            .ok_or_else(|| Error::invalid("version", format!("{name:?} is not a tmux version")))
    }
}
