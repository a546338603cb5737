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
    /// Returns the variable's value, or `None` if the variable is marked as removed.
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

    /// Returns what this very environment says of a variable, or `None` if it says nothing. A
    /// session's environment does not fall back on the global one here.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::EnvValue;
    ///
    /// server.environment().set("STAGE", "test")?;
    /// assert_eq!(server.environment().get("STAGE")?, Some(EnvValue::Set("test".into())));
    /// assert_eq!(work.session.environment().get("STAGE")?, None);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn get(&self, name: impl AsRef<OsStr>) -> Result<Option<EnvValue>> {
        let name = Text::from(name.as_ref().as_bytes());
        Ok(self.all()?.remove(&name))
    }

    /// Returns every variable of this very environment, the hidden and removed ones included.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.session.environment().set("STAGE", "test")?;
    /// let variables = work.session.environment().all()?;
    /// assert!(variables.keys().any(|name| *name == "STAGE"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "show-environment")]
    pub fn all(&self) -> Result<BTreeMap<Text, EnvValue>> {
        // A quote in a value gets a backslash, so no value can hold this.
        const DIVIDER: &str = "<\"\"\"hidden>";
        let show = || self.scope.command("show-environment").arg("-s");
        let call = self.scope.call().then(show());
        let call = call.support(Command::print(DIVIDER));
        let output = call.then(show().arg("-h")).output()?;
        let (shown, hidden) = output
            .split_once_str(format!("{DIVIDER}\n").as_bytes())
            .unwrap_or((&output, &[]));
        let mut variables = parse_listing(shown, EnvValue::Set)?;
        variables.extend(parse_listing(hidden, EnvValue::Hidden)?);
        Ok(variables)
    }

    /// Sets a variable for the panes that are made from now on.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.session.environment().set("STAGE", "test")?;
    /// let pane = work.session.new_window("job")?.pane;
    /// assert_eq!(pane.run("echo $STAGE")?.output, "test\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) for a name that is
    /// empty or has `=`, or a NUL byte.
    #[doc(alias = "set-environment")]
    pub fn set(&self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Result<()> {
        self.change(None, name.as_ref(), Some(value.as_ref()))
    }

    /// Sets a variable that only tmux sees; see [`EnvValue::Hidden`].
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.session.environment().set_hidden("THEME", "dark")?;
    /// assert_eq!(work.session.format("#{THEME}")?, "dark");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn set_hidden(&self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Result<()> {
        self.change(Some("-h"), name.as_ref(), Some(value.as_ref()))
    }

    /// Keeps a variable out of new panes; see [`EnvValue::Removed`].
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// server.environment().set("STAGE", "test")?;
    /// work.session.environment().mark_removed("STAGE")?;
    /// let pane = work.session.new_window("job")?.pane;
    /// assert_eq!(pane.run("echo ${STAGE-unset}")?.output, "unset\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn mark_removed(&self, name: impl AsRef<OsStr>) -> Result<()> {
        self.change(Some("-r"), name.as_ref(), None)
    }

    /// Makes this environment forget a variable. After that, a session's new panes get the global
    /// value again.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let environment = work.session.environment();
    /// environment.set("STAGE", "test")?;
    /// environment.unset("STAGE")?;
    /// assert_eq!(environment.get("STAGE")?, None);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn unset(&self, name: impl AsRef<OsStr>) -> Result<()> {
        self.change(Some("-u"), name.as_ref(), None)
    }

    fn change(&self, flag: Option<&str>, name: &OsStr, value: Option<&OsStr>) -> Result<()> {
        check_variable(name)?;
        let change = self.scope.command("set-environment").args(flag);
        let change = value.iter().fold(change.operand(name), Command::secret);
        self.scope.call().then(change).run()
    }
}

/// Reads the output of `show-environment -s`. `variant` says whether its values are hidden.
fn parse_listing(
    mut listing: &[u8],
    variant: fn(Text) -> EnvValue,
) -> Result<BTreeMap<Text, EnvValue>> {
    let mut variables = BTreeMap::new();
    while !listing.is_empty() {
        let (name, value) = take_listed(&mut listing)
            .ok_or_else(|| Error::protocol("an environment variable is cut short"))?;
        variables.insert(name, value.map_or(EnvValue::Removed, variant));
    }
    Ok(variables)
}

/// Takes one `NAME="value"; export NAME;` or `unset NAME;` off `rest`, as a name and any value.
fn take_listed(rest: &mut &[u8]) -> Option<(Text, Option<Text>)> {
    let (line, after_line) = rest.split_once_str("\n")?;
    if !line.contains(&b'=') {
        let name = line.strip_prefix(b"unset ")?.strip_suffix(b";")?;
        *rest = after_line;
        return Some((name.into(), None));
    }
    // A value can span several lines.
    let (name, quoted) = rest.split_once_str(b"=\"")?;
    let (value, export) = escape::until(quoted, b'"')?;
    (_, *rest) = export.split_once_str("\n")?;
    Some((name.into(), Some(escape::unescape(value)[..].into())))
}
