//! Expanding the caller's own formats, byte for byte.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::Text;
use crate::command::format::{plain, quoted_variable, variable};
use crate::command::{Call, Command, Daemon, escape, unique};

/// Expands `format` for `target`, the quick way if that cannot change the result.
pub(crate) fn expand(daemon: &Daemon, target: &str, format: &OsStr) -> Result<Text> {
    let call = || daemon.call().require(target);
    // `display-message` reads `%` as a time, once more at each level of nesting.
    if !format.as_bytes().contains(&b'%') {
        let value = display(call(), target, format)?;
        let escapes = daemon.is_between(Since::ESCAPED_OUTPUT..Since::EXACT_OUTPUT)?;
        let may_be_escaped = escapes && value.as_bytes().contains(&b'\\');
        if !may_be_escaped {
            return Ok(value);
        }
    }
    exact(call(), Some(target), format)
}

/// Expands `format` by printing it. Some releases add escapes to what is printed.
fn display(call: Call<'_>, target: &str, format: &OsStr) -> Result<Text> {
    let marker = format!("<{}>", unique());
    let framed = frame(format, &marker);
    let print = Command::new("display-message")
        .args(["-p", "-t", target])
        .operand(framed);
    let rows = call.then(print).rows()?;
    Ok(between(&rows.bytes, &marker)?.into())
}

/// Expands `format` exactly. Only a variable can be quoted, so the value passes through a hidden
/// one.
pub(crate) fn exact(call: Call<'_>, target: Option<&str>, format: &OsStr) -> Result<Text> {
    let name = unique();
    let marker = unique();
    let framed = frame(&OsString::from_iter([format, OsStr::new(".")]), &marker);
    let set = Command::new("set-environment")
        .args(["-g", "-h", "-F"])
        .opt("-t", target)
        .args(["--", &name])
        .arg(framed);
    let [stored] = take_variables(call.support(set), [&name])?;
    let value = between(&stored, &marker)?;
    Ok(value.strip_suffix(b".").unwrap_or(value).into())
}

/// Reads some of this crate's variables out of the global environment, and removes them.
pub(crate) fn take_variables<const N: usize>(
    call: Call<'_>,
    names: [&str; N],
) -> Result<[Vec<u8>; N]> {
    let marker = |name| format!("<{name}>");
    let framed = names.iter().fold(plain(""), |line, name| {
        line.followed_by(plain(marker(name)))
            .followed_by(quoted_variable(name))
            .followed_by(plain(marker(name)))
    });
    let remove = |name| Command::new("set-environment").args(["-g", "-u", name]);
    let call = call.support(Command::print(framed));
    let rows = names
        .map(remove)
        .into_iter()
        .fold(call, Call::support)
        .rows()?;
    let mut values = [const { Vec::new() }; N];
    for (value, name) in values.iter_mut().zip(&names) {
        *value = escape::unescape(between(&rows.bytes, &marker(name))?).into();
    }
    Ok(values)
}

/// Returns what is between the first two markers in `output`.
///
/// tmux stops at a `#{` or `#(` that is never closed, and the second marker is then missing.
fn between<'a>(output: &'a [u8], marker: &str) -> Result<&'a [u8]> {
    let cut_short = || {
        Error::invalid(
            "format",
            "tmux gave up partway: a `#{` is left open, or from 3.7 it took over 100 ms",
        )
    };
    let (_, rest) = output.split_once_str(marker).ok_or_else(cut_short)?;
    let (value, _) = rest.split_once_str(marker).ok_or_else(cut_short)?;
    Ok(value)
}

/// `format` between two markers. tmux leaves out the second if it has run out of time by then.
fn frame(format: &OsStr, marker: &str) -> OsString {
    let end = variable("pid").choose(plain(marker), "");
    OsString::from_iter([marker.as_ref(), format, end.as_ref()])
}
