//! The environment that tmux gives to new panes.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::Scope;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::{Command, escape};
use crate::objects::program::check_variable;

/// The global environment or a session's; see [`Server::environment`](crate::Server::environment).
///
/// Changes reach only panes that are made afterwards. Values are exact bytes.
#[derive(Debug, Clone)]
pub struct Environment {
    scope: Scope,
}

/// What an environment says of a variable. Its `Debug` hides the value.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum EnvValue {
    /// New panes get this value.
    Set(Text),
    /// New panes do not get the variable, even if the global environment has it.
    Removed,
    /// Formats and configuration files see this value, and new panes do not.
    Hidden(Text),
}

impl EnvValue {
    /// The value, unless it is removed.
    #[must_use]
    pub fn value(&self) -> Option<&Text> {
        match self {
            Self::Set(value) | Self::Hidden(value) => Some(value),
            Self::Removed => None,
        }
    }
}

impl fmt::Debug for EnvValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Set(_) => "Set(..)",
            Self::Removed => "Removed",
            Self::Hidden(_) => "Hidden(..)",
        })
    }
}

impl Environment {
    pub(super) fn new(scope: Scope) -> Self {
        Self { scope }
    }

    /// What this very environment says of a variable, or `None` if nothing.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn get(&self, name: impl AsRef<OsStr>) -> Result<Option<EnvValue>> {
        Ok(self.all()?.remove(&name.as_ref().as_bytes().into()))
    }

    /// Every variable of this very environment.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "show-environment")]
    pub fn all(&self) -> Result<BTreeMap<Text, EnvValue>> {
        // A quote in a value gets a backslash, so no value can hold this.
        const DIVIDER: &str = "<\"\"\"hidden>";
        let show = || self.scope.command("show-environment").arg("-s");
        let divider = Command::print(DIVIDER);
        let output = self
            .scope
            .call()
            .then(show())
            .support(divider)
            .then(show().arg("-h"))
            .output()?;
        let (shown, hidden) = output
            .split_once_str(format!("{DIVIDER}\n").as_bytes())
            .unwrap_or((&output, &[]));
        let mut variables = BTreeMap::new();
        for (mut rest, wrap) in [
            (shown, EnvValue::Set as fn(Text) -> EnvValue),
            (hidden, EnvValue::Hidden),
        ] {
            while !rest.is_empty() {
                let (name, value) = next(&mut rest)
                    .ok_or_else(|| Error::protocol("an environment variable is cut short"))?;
                variables.insert(name, value.map_or(EnvValue::Removed, wrap));
            }
        }
        Ok(variables)
    }

    /// Sets a variable.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) for a name that is empty
    /// or has `=`, or a NUL byte.
    #[doc(alias = "set-environment")]
    pub fn set(&self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Result<()> {
        self.change(None, name.as_ref(), Some(value.as_ref()))
    }

    /// Sets a variable that only tmux sees; see [`EnvValue::Hidden`].
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn set_hidden(&self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Result<()> {
        self.change(Some("-h"), name.as_ref(), Some(value.as_ref()))
    }

    /// Keeps a variable from new panes; see [`EnvValue::Removed`].
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn mark_removed(&self, name: impl AsRef<OsStr>) -> Result<()> {
        self.change(Some("-r"), name.as_ref(), None)
    }

    /// Forgets a variable, so that a session's panes get the global value again.
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn unset(&self, name: impl AsRef<OsStr>) -> Result<()> {
        self.change(Some("-u"), name.as_ref(), None)
    }

    fn change(&self, flag: Option<&str>, name: &OsStr, value: Option<&OsStr>) -> Result<()> {
        check_variable(name)?;
        self.scope
            .call()
            .then(
                self.scope
                    .command("set-environment")
                    .args(flag)
                    .operand(name)
                    .args(value),
            )
            .run()
    }
}

/// Takes one `NAME="value"; export NAME;` or `unset NAME;` off `rest`.
fn next(rest: &mut &[u8]) -> Option<(Text, Option<Text>)> {
    let (line, after) = rest.split_once_str("\n")?;
    if !line.contains(&b'=') {
        *rest = after;
        return Some((
            line.strip_prefix(b"unset ")?.strip_suffix(b";")?.into(),
            None,
        ));
    }
    let (name, quoted) = rest.split_once_str(b"=\"")?;
    let (value, export) = escape::until(quoted, b'"')?;
    *rest = export.split_once_str("\n")?.1;
    Some((
        name.into(),
        Some(escape::unescape(value).into_owned().into()),
    ))
}
