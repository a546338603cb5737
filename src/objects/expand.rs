//! Expanding the caller's own formats, byte for byte.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::Text;
use crate::command::format::{plain, quoted_variable};
use crate::command::{Call, Command, Daemon, escape, unique};

pub(crate) fn expand(
    daemon: &Daemon,
    target: &str,
    format: &OsStr,
    wait: Deadline,
) -> Result<Text> {
    let call = || daemon.call().within(wait).require(target);
    // `display-message` reads `%` as a time, once more at each level of nesting.
    if !format.as_bytes().contains(&b'%') {
        let marker = format!("<{}>", unique());
        let framed = [marker.as_ref(), format, marker.as_ref()]
            .into_iter()
            .collect::<OsString>();
        let rows = call()
            .then(
                Command::new("display-message")
                    .args(["-p", "-t", target])
                    .operand(framed),
            )
            .rows()?;
        let value = between(&rows.bytes, &marker)?;
        let escapes = daemon.is_between(Since::ESCAPED_OUTPUT..Since::EXACT_OUTPUT)?;
        if !(escapes && value.contains(&b'\\')) {
            return Ok(value.into());
        }
    }
    exact(call(), Some(target), format)
}

/// Only a variable can be quoted, so the value passes through a hidden one.
pub(crate) fn exact(call: Call<'_>, target: Option<&str>, format: &OsStr) -> Result<Text> {
    let (name, marker) = (unique(), unique());
    let framed = [marker.as_ref(), format, OsStr::new("."), marker.as_ref()]
        .into_iter()
        .collect::<OsString>();
    let set = Command::new("set-environment")
        .args(["-g", "-h", "-F"])
        .opt("-t", target)
        .args(["--", &name])
        .arg(framed);
    let value = take_variable(call.support(set), &name)?;
    let value = between(&value, &marker)?;
    Ok(value.strip_suffix(b".").unwrap_or(value).into())
}

/// Reads one of our variables out of the global environment, and removes it.
pub(crate) fn take_variable(call: Call<'_>, name: &str) -> Result<Vec<u8>> {
    let marker = format!("<{name}>");
    let show = Command::print(
        plain(&marker)
            .followed_by(quoted_variable(name))
            .followed_by(plain(&marker)),
    );
    let rows = call
        .then(show)
        .support(Command::new("set-environment").args(["-g", "-u", name]))
        .rows()?;
    Ok(escape::unescape(between(&rows.bytes, &marker)?).into())
}

/// tmux stops at a `#{` or `#(` that is never closed, and the second marker is then missing.
fn between<'a>(output: &'a [u8], marker: &str) -> Result<&'a [u8]> {
    let value = output
        .split_once_str(marker.as_bytes())
        .and_then(|(_, rest)| rest.split_once_str(marker.as_bytes()));
    value
        .map(|(value, _)| value)
        .ok_or_else(|| Error::invalid("format", "tmux gave up partway; is a `#{` left open?"))
}
