//! Options.

use std::collections::BTreeMap;
use std::ffi::OsString;

use super::entry::{entries, without_index};
use super::{FromOption, Scope, ToOption};
use crate::base::error::{Error, Result};
use crate::base::lock::lock;
use crate::base::parse::plain_type_name;
use crate::base::text::Text;
use crate::command::{Call, Command, Failure, Operate, escape};

/// The options at one scope, such as [`Session::options`](crate::Session::options).
///
/// A scope is the place where an option is set: globally, or on one session, window or pane. A name
/// that starts with `@` is a user option, which tmux only stores. One entry of an array is named
/// `name[3]`. Values are exact bytes, and formats in them are left unexpanded.
///
/// Besides the [usual errors](Error), every method that takes a name gives
/// [`NotFound`](Error::NotFound) for an unknown name and [`Ambiguous`](Error::Ambiguous) for the
/// start of several.
#[derive(Debug, Clone)]
pub struct Options {
    pub(super) scope: Scope,
}

impl Options {
    pub(super) fn new(scope: Scope) -> Self {
        Self { scope }
    }

    /// Returns the value that is in force at this scope, whether it is set here or inherited. The
    /// result is `None` only for a user option or an array's entry that is not set.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let options = work.session.options();
    /// assert_eq!(options.get::<bool>("status")?, Some(true));
    /// assert_eq!(options.get::<u32>("base-index")?, Some(0));
    /// assert_eq!(options.get::<String>("@project")?, None);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// See [`Options`]. [`InvalidInput`](Error::InvalidInput) if the value is not a `T`, or is an
    /// array.
    #[doc(alias = "show-options", alias = "show-window-options")]
    pub fn get<T: FromOption>(&self, name: &str) -> Result<Option<T>> {
        self.one(name, true)
    }

    /// Returns the value that is set at this very scope, or `None` if the option is inherited or
    /// unset. An empty value is `Some`.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let options = work.session.options();
    /// assert_eq!(options.get_local::<u32>("base-index")?, None);
    /// options.set("base-index", 1)?;
    /// assert_eq!(options.get_local::<u32>("base-index")?, Some(1));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`get`](Self::get).
    pub fn get_local<T: FromOption>(&self, name: &str) -> Result<Option<T>> {
        self.one(name, false)
    }

    /// Returns the entries of an array option that are in force at this scope, by index.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// server.options().set("command-alias[100]", "zoom=resize-pane -Z")?;
    /// let aliases = server.options().array("command-alias")?;
    /// assert_eq!(aliases[&100], "zoom=resize-pane -Z");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// See [`Options`]. [`InvalidInput`](Error::InvalidInput) if it is not an array.
    pub fn array(&self, name: &str) -> Result<BTreeMap<u32, Text>> {
        let output = self.show(name, true)?;
        let mut values = BTreeMap::new();
        for entry in entries(&output) {
            let Some(value) = entry.text() else { continue };
            let Some(index) = entry.index else {
                return Err(Error::invalid("option", format!("{name} is not an array")));
            };
            values.insert(index, value);
        }
        Ok(values)
    }

    /// Returns every option that is set at this very scope. An array's entries are named
    /// `name[index]`.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// pane.options().set("@role", "editor")?;
    /// assert_eq!(pane.options().all()?["@role"], "editor");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn all(&self) -> Result<BTreeMap<String, Text>> {
        let show = self.scope.command("show-options");
        let output = self.scope.call().then(show).output()?;
        let mut values = BTreeMap::new();
        for entry in entries(&output) {
            let Some(value) = entry.text() else { continue };
            let name = match entry.index {
                Some(index) => format!("{}[{index}]", entry.name),
                None => entry.name,
            };
            values.insert(name, value);
        }
        Ok(values)
    }

    /// Sets an option at this scope.
    ///
    /// For one of tmux's own options this can read first: once for each server, to learn which a
    /// session, a window or a pane has, and for each empty value.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.window.options().set("monitor-activity", true)?;
    /// assert_eq!(work.window.options().get("monitor-activity")?, Some(true));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// See [`Options`]. [`InvalidInput`](Error::InvalidInput) for a value that the option does not
    /// take, or an option of another scope, which tmux would quietly set there instead.
    #[doc(alias = "set-option", alias = "set-window-option")]
    pub fn set(&self, name: &str, value: impl ToOption) -> Result<()> {
        let value = value.to_option();
        self.operate(|options| {
            // tmux takes an empty value for a switch as "toggle".
            if value.is_empty() && options.is_switch(name)? {
                let reason = format!("{name} cannot be empty");
                return Err(Error::invalid("option value", reason));
            }
            options.change(None, name, Some(value))
        })
    }

    fn is_switch(&self, name: &str) -> Result<bool> {
        if name.starts_with('@') {
            return Ok(false);
        }
        match self.get::<Text>(name) {
            Err(Error::InvalidInput { .. }) => Ok(false),
            value => Ok(value?.is_some_and(|value| value == "on" || value == "off")),
        }
    }

    /// Adds to the end of a text option that is set at this scope, or adds an entry to an array.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let options = work.session.options();
    /// options.set("status-right", "%H:%M")?;
    /// options.append("status-right", " #h")?;
    /// assert_eq!(options.get("status-right")?, Some("%H:%M #h".to_string()));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn append(&self, name: &str, value: impl ToOption) -> Result<()> {
        self.change(Some("-a"), name, Some(value.to_option()))
    }

    /// Removes an option's value from this scope, so that the option is inherited again. A global
    /// option goes back to its default.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let options = work.session.options();
    /// options.set("base-index", 1)?;
    /// options.unset("base-index")?;
    /// assert_eq!(options.get("base-index")?, Some(0));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn unset(&self, name: &str) -> Result<()> {
        self.change(Some("-u"), name, None)
    }

    /// Reads an option that is not an array, or one entry of an array.
    fn one<T: FromOption>(&self, name: &str, inherited: bool) -> Result<Option<T>> {
        // tmux prints a missing entry as an empty one, so the whole array is read.
        let (option, index) = match entries(name.as_bytes()).next() {
            Some(wanted) if wanted.index.is_some() => (wanted.name, wanted.index),
            _ => (name.to_owned(), None),
        };
        let output = self.show(&option, inherited)?;
        let found = entries(&output).find(|entry| index.is_none() || entry.index == index);
        let Some(entry) = found else {
            return Ok(None);
        };
        let text = match entry.text() {
            Some(text) if entry.index == index => text,
            _ => {
                let reason = format!("{name} is an array; read it with `array`");
                return Err(Error::invalid("option", reason));
            }
        };
        let Some(value) = T::from_option(text) else {
            let reason = format!("the value of {name} is not a {}", plain_type_name::<T>());
            return Err(Error::invalid("option type", reason));
        };
        Ok(Some(value))
    }

    fn show(&self, name: &str, inherited: bool) -> Result<Vec<u8>> {
        // A user option that is not set is an error from 3.3, and nothing before.
        let show = self
            .scope
            .command("show-options")
            .flag("-A", inherited)
            .flag("-q", name.starts_with('@'))
            .operand(checked(name)?);
        self.scope.call().then(show).output()
    }

    fn change(&self, flag: Option<&str>, name: &str, value: Option<OsString>) -> Result<()> {
        let change = self.changing("set-option", flag, name)?.args(value);
        self.change_after([], name, change, "option value")
    }

    /// Builds `command`, which is `set-option` or `set-hook`, for this scope. It lacks its value.
    pub(super) fn changing(
        &self,
        command: &str,
        flag: Option<&str>,
        name: &str,
    ) -> Result<Command> {
        Ok(self
            .scope
            .command(command)
            .args(flag)
            .operand(checked(name)?))
    }

    /// Runs `change`, which is to the option `name`, unless one of `checks` fails. A refusal by
    /// tmux is blamed on the argument `what`.
    pub(super) fn change_after<const N: usize>(
        &self,
        checks: [Command; N],
        name: &str,
        change: Command,
        what: &'static str,
    ) -> Result<()> {
        self.operate(|options| {
            options.require_here(name)?;
            let call = checks.into_iter().fold(options.scope.call(), Call::support);
            match call.then(change).try_run() {
                Err(Failure::Other(Error::Tmux { message, .. })) => {
                    Err(Error::invalid(what, format!("{name}: {message}")))
                }
                result => result.map_err(Failure::into_error),
            }
        })
    }

    /// Refuses an option of another scope.
    ///
    /// tmux goes by an option's name and not by the flags, so `status` set on a window would change
    /// its session. Globally there is only one place for each option anyway.
    fn require_here(&self, name: &str) -> Result<()> {
        let Scope::Object { target, .. } = &self.scope else {
            return Ok(());
        };
        let option = without_index(name);
        if name.starts_with('@') || self.can_have(option)? {
            return Ok(());
        }
        // An unknown or ambiguous name gets tmux's own error.
        self.show(option, false)?;
        let reason = format!(
            "{name} is not the full name of one that {target} can have; set it at its own scope"
        );
        Err(Error::invalid("option", reason))
    }

    /// Whether this scope can have `option`. A server asks tmux once for each kind of scope.
    fn can_have(&self, option: &str) -> Result<bool> {
        let Scope::Object { daemon, flag, .. } = &self.scope else {
            return Ok(true);
        };
        let (kind, known) = (
            (daemon.version()?.clone(), *flag),
            &self.tmux().option_names,
        );
        if let Some(names) = lock(known).get(&kind) {
            return Ok(names.contains(option));
        }
        let show_all = self.scope.command("show-options").args(["-A", "-H"]);
        let output = self.scope.call().support(show_all).output()?;
        let names = entries(&output).map(|entry| entry.name).collect();
        Ok(lock(known).entry(kind).or_insert(names).contains(option))
    }
}

/// Checks the name of an option or a hook, and escapes it for tmux.
pub(super) fn checked(name: &str) -> Result<OsString> {
    let is_forbidden =
        |letter: char| letter.is_whitespace() || letter.is_control() || "\\$*".contains(letter);
    if name.is_empty() || name.contains(is_forbidden) {
        return Err(Error::invalid(
            "option name",
            format!("{name:?} is empty, or has a space, a control character, `\\`, `$` or `*`"),
        ));
    }
    Ok(escape::literal(name))
}
