//! Finding a window by its name.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::{Linked, Window, in_window};
use crate::base::error::{Error, Kind, Result};
use crate::base::text::Text;
use crate::record::declare::row;

row! {
    pub(crate) WindowName {
        window: Window = "window_id",
        name: Text = "window_name",
    }
}

in_window!(WindowName);

/// The one window among `rows` with this name, however often it is linked.
pub(crate) fn named(mut rows: Vec<Linked<WindowName>>, name: &OsStr) -> Result<Window> {
    rows.retain(|row| row.name.as_bytes() == name.as_bytes());
    let target = format!("{name:?}");
    let Some(first) = rows.first() else {
        return Err(Error::not_found(Kind::Window, target));
    };
    if rows.iter().all(|row| row.window == first.window) {
        return Ok(first.window.clone());
    }
    Err(Error::Ambiguous {
        kind: Kind::Window,
        target,
        matches: rows.iter().map(Linked::place).collect(),
        advice: "look one up by its id with `server.window(id)`",
    })
}
