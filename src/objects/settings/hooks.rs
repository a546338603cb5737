//! Hooks: commands that tmux runs when something happens.

use super::Scope;
use super::options::{self, Options};
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::{Command, escape};

/// The hooks at one scope, such as [`Session::hooks`](crate::Session::hooks).
///
/// Each hook is a list of commands; `name[3]` names one of them. Errors are as for [`Options`].
#[derive(Debug, Clone)]
pub struct Hooks {
    options: Options,
}

/// One command of a hook.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookInfo {
    /// The hook, such as `pane-died`.
    pub name: String,
    /// The command's place in its list.
    pub index: u32,
    /// The command, in tmux's configuration language.
    pub command: Text,
}

impl Hooks {
    pub(super) fn new(scope: Scope) -> Self {
        Self {
            options: Options::new(scope),
        }
    }

    /// Makes `command` the only one of a hook, or replaces the one at `name[index]`.
    ///
    /// # Errors
    /// See [`Options`]. [`InvalidInput`](Error::InvalidInput) if tmux does not know the command; the
    /// hook is then unchanged.
    #[doc(alias = "set-hook")]
    pub fn set(&self, name: &str, command: Command) -> Result<()> {
        self.put(None, name, &command)
    }

    /// Adds `command` to a hook.
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn append(&self, name: &str, command: Command) -> Result<()> {
        self.put(Some("-a"), name, &command)
    }

    /// Removes a hook, or one command of it, from this scope.
    ///
    /// # Errors
    /// See [`Options`].
    pub fn unset(&self, name: &str) -> Result<()> {
        self.require_hook(name)?;
        self.options.change("set-hook", Some("-u"), name, None)
    }

    /// Runs a hook now, as it is in force at this scope.
    ///
    /// # Errors
    /// See [`Options`], and the error of any command in the hook.
    pub fn fire(&self, name: &str) -> Result<()> {
        self.require_hook(name)?;
        let scope = &self.options.scope;
        scope
            .call()
            .then(
                scope
                    .command("set-hook")
                    .arg("-R")
                    .operand(options::checked(name)?),
            )
            .run()
    }

    /// The commands of every hook set at this very scope.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "show-hooks")]
    pub fn list(&self) -> Result<Vec<HookInfo>> {
        let scope = &self.options.scope;
        let mut call = scope.call().then(scope.command("show-hooks"));
        if matches!(scope, Scope::Global(..)) {
            call = call.then(scope.command("show-hooks").arg("-w"));
        }
        let output = call.output()?;
        let hooks = options::entries(&output)
            .filter(|entry| !entry.name.starts_with('@'))
            .filter_map(|entry| {
                Some(HookInfo {
                    name: entry.name,
                    index: entry.index?,
                    command: escape::undo_dollars(entry.value?).into(),
                })
            });
        Ok(hooks.collect())
    }

    fn put(&self, flag: Option<&str>, name: &str, command: &Command) -> Result<()> {
        self.require_hook(name)?;
        // tmux empties the hook before it parses the new command.
        self.options
            .scope
            .call()
            .tmux()
            .require_parses(std::slice::from_ref(command))?;
        self.options.change(
            "set-hook",
            flag,
            name,
            Some(escape::script([command])?.into()),
        )
    }

    /// `set-hook` would set any option, and fires an unknown name without complaint.
    fn require_hook(&self, name: &str) -> Result<()> {
        let list = |flags| Command::new("show-hooks").arg(flags);
        let output = self
            .options
            .scope
            .call()
            .then(list("-g"))
            .then(list("-gw"))
            .output()?;
        let bare = name.split('[').next();
        let known = options::entries(&output).any(|entry| Some(entry.name.as_str()) == bare);
        if known {
            Ok(())
        } else {
            Err(Error::not_found(
                crate::base::error::Kind::Option,
                format_args!("{name} (as a hook)"),
            ))
        }
    }
}
