//! Reading ids, versions and other values from text.
//!
//! An [`Error`] can hold ids, versions and text, so the parsers that return one sit above them all.

use std::any::type_name;
use std::fmt::Display;
use std::str::FromStr;

use super::error::{Error, Result};
use super::id::{PaneId, SessionId, WindowId};
use super::text::Text;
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

impl Text {
    /// Parses the text as a `T`, without the white space, such as a last line feed, at its ends.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// assert_eq!(pane.format("#{pane_width}")?.parse::<u32>()?, 80);
    /// assert_eq!(pane.run("echo 2.5")?.output.parse::<f64>()?, 2.5);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidInput`](Error::InvalidInput) if the text is not UTF-8, or is not a `T`.
    pub fn parse<T: FromStr<Err: Display>>(&self) -> Result<T> {
        let refusal = |cause: &dyn Display| {
            Error::invalid(
                "text",
                format!("it is not a {}: {cause}", plain_type_name::<T>()),
            )
        };
        let text = str::from_utf8(self.as_bytes().trim_ascii()).map_err(|cause| refusal(&cause))?;
        text.parse().map_err(|cause| refusal(&cause))
    }
}

/// The name of `T` for a message, without the modules that it is in.
pub(crate) fn plain_type_name<T>() -> &'static str {
    let whole = type_name::<T>();
    let path = whole.split('<').next().unwrap_or(whole);
    &whole[path.rfind("::").map_or(0, |at| at + 2)..]
}
