//! Options.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::sync::{Mutex, PoisonError};

use bstr::ByteSlice;

use super::{FromOption, Scope, ToOption};
use crate::base::error::{Error, Result};
use crate::base::text::{self, Text};
use crate::base::version::Version;
use crate::command::escape;

/// The options at one scope, such as [`Session::options`](crate::Session::options).
///
/// A name that starts with `@` is the user's own. One entry of an array is named `name[3]`. Values
/// are exact bytes, and formats in them are left unexpanded.
///
/// Besides the [usual errors](Error), every method gives [`NotFound`](Error::NotFound) for an
/// unknown name and [`Ambiguous`](Error::Ambiguous) for the start of several.
#[derive(Debug, Clone)]
pub struct Options {
    pub(super) scope: Scope,
}

/// One line of `show-options`: `name[index]* value`.
pub(super) struct Entry<'a> {
    pub name: String,
    pub index: Option<u32>,
    /// Still escaped. An empty array has none.
    pub value: Option<&'a [u8]>,
}

pub(super) fn entries(output: &[u8]) -> impl Iterator<Item = Entry<'_>> {
    text::lines(output).map(|line| {
        let (name, value) = line
            .split_once_str(" ")
            .map_or((line, None), |(name, value)| (name, Some(value)));
        let name = String::from_utf8_lossy(name);
        let name = name.trim_end_matches('*');
        let indexed = name
            .strip_suffix(']')
            .and_then(|name| name.rsplit_once('['));
        Entry {
            name: indexed.map_or(name, |(name, _)| name).into(),
            index: indexed.and_then(|(_, index)| index.parse().ok()),
            value,
        }
    })
}

/// The names at each scope of each release met so far.
type Names = BTreeMap<(Version, Option<&'static str>), BTreeSet<String>>;
static NAMES: Mutex<Names> = Mutex::new(BTreeMap::new());

impl Options {
    pub(super) fn new(scope: Scope) -> Self {
        Self { scope }
    }

    /// The value in force here, whether set here or inherited. `None` only for a user option or an
    /// array's entry that is not set.
    ///
    /// # Errors
    /// See [`Options`]. [`InvalidInput`](Error::InvalidInput) if the value is not a `T`, or is an array.
    #[doc(alias = "show-options", alias = "show-window-options")]
    pub fn get<T: FromOption>(&self, name: &str) -> Result<Option<T>> {
        self.one(name, true)
    }

    /// The value set at this very scope, or `None` if it is inherited or unset. Empty is `Some`.
    ///
    /// # Errors
    /// As [`get`](Self::get).
    pub fn get_local<T: FromOption>(&self, name: &str) -> Result<Option<T>> {
        self.one(name, false)
    }

    /// The entries of an array that are in force here, by index.
    ///
    /// # Errors
    /// See [`Options`]. [`InvalidInput`](Error::InvalidInput) if it is not an array.
    pub fn array(&self, name: &str) -> Result<BTreeMap<u32, Text>> {
        let output = self.show(name, true)?;
        let values = entries(&output)
            .filter_map(|entry| Some((entry.index, escape::unquote(entry.value?).into_owned())));
        values
            .map(|(index, value)| {
                Ok((
                    index.ok_or_else(|| {
                        Error::invalid("option", format!("{name} is not an array"))
                    })?,
                    value.into(),
                ))
            })
            .collect()
    }

    /// Every option set at this very scope. An array's entries are named `name[index]`.
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn all(&self) -> Result<BTreeMap<String, Text>> {
        let output = self
            .scope
            .call()
            .then(self.scope.command("show-options"))
            .output()?;
        let values = entries(&output).filter_map(|Entry { name, index, value }| {
            Some((
                index.map_or_else(|| name.clone(), |index| format!("{name}[{index}]")),
                escape::unquote(value?).into_owned().into(),
            ))
        });
        Ok(values.collect())
    }

    /// Sets an option at this scope.
    ///
    /// # Errors
    /// See [`Options`]. [`InvalidInput`](Error::InvalidInput) for a value that the option does not
    /// take, or an option of another scope, which tmux would quietly set there instead.
    #[doc(alias = "set-option", alias = "set-window-option")]
    pub fn set(&self, name: &str, value: impl ToOption) -> Result<()> {
        let value = value.to_option();
        // tmux takes an empty value for a switch as "toggle".
        if value.is_empty()
            && !name.starts_with('@')
            && matches!(self.get::<bool>(name), Ok(Some(_)))
        {
            return Err(Error::invalid(
                "option value",
                format!("{name} cannot be empty"),
            ));
        }
        self.change("set-option", None, name, Some(value))
    }

    /// Adds to the end of a text option set at this scope, or adds an entry to an array.
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn append(&self, name: &str, value: impl ToOption) -> Result<()> {
        self.change("set-option", Some("-a"), name, Some(value.to_option()))
    }

    /// Removes the value at this scope, so that it is inherited again. A global option goes back to
    /// its default.
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn unset(&self, name: &str) -> Result<()> {
        self.change("set-option", Some("-u"), name, None)
    }

    fn one<T: FromOption>(&self, name: &str, inherited: bool) -> Result<Option<T>> {
        // tmux prints a missing entry as an empty one, so the whole array is read.
        let wanted = entries(name.as_bytes())
            .next()
            .filter(|entry| entry.index.is_some());
        let output = self.show(wanted.as_ref().map_or(name, |entry| &entry.name), inherited)?;
        let index = wanted.and_then(|entry| entry.index);
        let Some(entry) = entries(&output).find(|entry| index.is_none() || entry.index == index)
        else {
            return Ok(None);
        };
        let value = entry.value.filter(|_| entry.index == index);
        let value = value.ok_or_else(|| {
            Error::invalid(
                "option",
                format!("{name} is an array; read it with `array`"),
            )
        })?;
        let mismatch = || {
            Error::invalid(
                "option type",
                format!(
                    "the value of {name} is not a {}",
                    std::any::type_name::<T>()
                ),
            )
        };
        T::from_option(escape::unquote(value).into_owned().into())
            .map(Some)
            .ok_or_else(mismatch)
    }

    fn show(&self, name: &str, inherited: bool) -> Result<Vec<u8>> {
        // A user option that is not set is an error from 3.3, and nothing before.
        let command = self
            .scope
            .command("show-options")
            .flag("-A", inherited)
            .flag("-q", name.starts_with('@'));
        self.scope
            .call()
            .then(command.operand(checked(name)?))
            .output()
    }

    pub(super) fn change(
        &self,
        command: &str,
        flag: Option<&str>,
        name: &str,
        value: Option<OsString>,
    ) -> Result<()> {
        let command = self
            .scope
            .command(command)
            .args(flag)
            .operand(checked(name)?)
            .args(value);
        self.require_here(name)?;
        self.scope
            .call()
            .then(command)
            .run()
            .map_err(|error| match error {
                Error::Tmux { message, .. } => {
                    Error::invalid("option value", format!("{name}: {message}"))
                }
                error => error,
            })
    }

    /// tmux goes by an option's name and not by the flags, so `status` set on a window would change
    /// its session. Globally there is only one place for each option anyway.
    fn require_here(&self, name: &str) -> Result<()> {
        let Scope::Object {
            daemon,
            flag,
            target,
        } = &self.scope
        else {
            return Ok(());
        };
        if name.starts_with('@') {
            return Ok(());
        }
        let (key, bare) = (
            (daemon.version()?.clone(), *flag),
            name.split('[').next().unwrap_or(name),
        );
        let known = NAMES
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&key)
            .map(|names| names.contains(bare));
        let belongs = match known {
            Some(belongs) => belongs,
            None => {
                let output = self
                    .scope
                    .call()
                    .support(self.scope.command("show-options").args(["-A", "-H"]))
                    .output()?;
                let names = entries(&output).map(|entry| entry.name).collect();
                NAMES
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .entry(key)
                    .or_insert(names)
                    .contains(bare)
            }
        };
        if belongs {
            return Ok(());
        }
        self.show(bare, false)?;
        Err(Error::invalid(
            "option",
            format!(
                "{name} is not the full name of one that {target} can have; set it at its own scope"
            ),
        ))
    }
}

pub(super) fn checked(name: &str) -> Result<OsString> {
    let odd =
        |letter: char| letter.is_whitespace() || letter.is_control() || "\\$*".contains(letter);
    if name.is_empty() || name.contains(odd) {
        return Err(Error::invalid(
            "option name",
            format!("{name:?} is empty, or has a space, a control character, `\\`, `$` or `*`"),
        ));
    }
    Ok(escape::literal(name))
}
