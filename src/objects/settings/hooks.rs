//! Hooks: commands that tmux runs when something happens.

use std::ops::Range;
use std::slice;

use bstr::ByteSlice;

use super::Scope;
use super::entry::{entries, without_index};
use super::options::{self, Options};
use crate::base::error::{Error, Kind, Result};
use crate::base::siphash;
use crate::base::text::Text;
use crate::command::{Command, Operate, PREFIX, escape, operate_through};

/// The index that [`Server::events`](crate::Server::events) takes in each hook that it uses. It is
/// far above those that `set-hook -a` gives out. Every process must use the same.
pub(crate) const EVENTS_INDEX: u32 = 999_901;

/// The indexes among which [`Hooks::ensure`] finds one for each id. Every release must find the
/// same.
const ENSURED_INDEXES: Range<u64> = 1_000_000..2_000_000_000;

/// An entry that holds a command for an instant, to have it parsed.
const ON_TRIAL: &str = "alert-silence[999998]";

/// The hooks at one scope, such as [`Session::hooks`](crate::Session::hooks).
///
/// A hook is a list of commands that tmux runs when something happens, and `name[3]` names one of
/// those commands. Errors are as for [`Options`].
///
/// tmux would set any option as a hook. So a call that changes or fires one reads first, to learn
/// which hooks there are.
#[derive(Debug, Clone)]
pub struct Hooks {
    options: Options,
}

/// One command of a hook.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookInfo {
    /// The hook's name, such as `pane-died`.
    pub name: String,
    /// The command's index in the hook's list.
    pub index: u32,
    /// The command, in tmux's configuration language.
    pub command: Text,
}

operate_through!(Hooks, options);

impl Hooks {
    pub(super) fn new(scope: Scope) -> Self {
        Self {
            options: Options::new(scope),
        }
    }

    /// Makes `command` a hook's only command. If the name is `name[index]`, only the command at
    /// that index is replaced.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// # let timeout = std::time::Duration::from_secs(30);
    /// use tmuxkit::Command;
    ///
    /// let signal = Command::new("wait-for").args(["-S", "renamed"]);
    /// work.session.hooks().set("session-renamed", signal)?;
    /// work.session.rename("play")?;
    /// server.channel("renamed").wait(timeout)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// See [`Options`]. [`InvalidInput`](Error::InvalidInput) if tmux does not know the command;
    /// the hook is then unchanged.
    #[doc(alias = "set-hook")]
    pub fn set(&self, name: &str, command: Command) -> Result<()> {
        self.put(None, name, &command)
    }

    /// Adds `command` to a hook, and keeps the commands that the hook has at this scope.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::Command;
    ///
    /// let hooks = work.session.hooks();
    /// hooks.set("client-attached", Command::new("refresh-client"))?;
    /// hooks.append("client-attached", Command::new("display-panes"))?;
    /// assert_eq!(hooks.list()?.len(), 2);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn append(&self, name: &str, command: Command) -> Result<()> {
        self.put(Some("-a"), name, &command)
    }

    /// Makes `command` the one that `id` has in a hook, beside everybody else's commands.
    ///
    /// A plugin is loaded again with each reload of the configuration, and this leaves it one
    /// command however often it is called, even by several processes at once. The id, such as the
    /// plugin's name, picks an index of a million or more, so the command runs after appended ones.
    /// [`list`](Self::list) shows that index, and [`unset`](Self::unset) takes it.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use tmuxkit::Command;
    ///
    /// let hooks = server.hooks();
    /// hooks.append("client-attached", Command::new("display-panes"))?;
    /// for _ in 0..3 {
    ///     hooks.ensure("client-attached", "greeter", Command::program(["greet", "--all"])?)?;
    /// }
    /// assert_eq!(hooks.list()?.len(), 2);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`set`](Self::set), and [`InvalidInput`](Error::InvalidInput) for a name with an index.
    pub fn ensure(&self, name: &str, id: &str, command: Command) -> Result<()> {
        if without_index(name) != name {
            let reason = format!("{name} has an index, and `ensure` takes that from the id");
            return Err(Error::invalid("hook name", reason));
        }
        let Range { start, end } = ENSURED_INDEXES;
        let index = start + siphash::hash(id.as_bytes()) % (end - start);
        self.put(None, &format!("{name}[{index}]"), &command)
    }

    /// Removes a hook, or one of its commands, from this scope.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let hooks = work.session.hooks();
    /// hooks.set("client-attached", tmuxkit::Command::new("display-panes"))?;
    /// hooks.unset("client-attached")?;
    /// assert!(hooks.list()?.is_empty());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// See [`Options`].
    pub fn unset(&self, name: &str) -> Result<()> {
        self.operate(|this| {
            this.require_hook(name)?;
            let unset = this.options.changing("set-hook", Some("-u"), name)?;
            this.options.change_after([], name, unset, "option value")
        })
    }

    /// Runs a hook's commands now, whether they are set at this scope or inherited.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// let greet = tmuxkit::Command::new("set-buffer").args(["-b", "greeting", "hello"]);
    /// work.session.hooks().set("client-attached", greet)?;
    /// work.session.hooks().fire("client-attached")?;
    /// assert_eq!(server.buffers().get("greeting")?, "hello");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// See [`Options`], and [`Tmux`](Error::Tmux) if a command in the hook fails.
    pub fn fire(&self, name: &str) -> Result<()> {
        self.operate(|this| {
            this.require_hook(name)?;
            let scope = &this.options.scope;
            let fire = scope
                .command("set-hook")
                .arg("-R")
                .operand(options::checked(name)?);
            scope.call().then(fire).run()
        })
    }

    /// Lists the commands of every hook that is set at this very scope. Those that
    /// [`Server::events`](crate::Server::events) has set are left out.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// work.session.hooks().set("client-attached", tmuxkit::Command::new("display-panes"))?;
    /// let hooks = work.session.hooks().list()?;
    /// assert_eq!(hooks[0].name, "client-attached");
    /// assert_eq!(hooks[0].command, "display-panes");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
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
        let mut hooks = Vec::new();
        for entry in entries(&output) {
            if let Some(index) = entry.index
                && let Some(command) = entry.value
                && !entry.name.starts_with('@')
                && !(index == EVENTS_INDEX && command.contains_str(PREFIX))
            {
                hooks.push(HookInfo {
                    name: entry.name,
                    index,
                    command: escape::undo_dollars(command).into(),
                });
            }
        }
        Ok(hooks)
    }

    fn put(&self, flag: Option<&str>, name: &str, command: &Command) -> Result<()> {
        self.operate(|this| {
            this.require_hook(name)?;
            let commands = slice::from_ref(command);
            // tmux empties the hook before it parses the new command, so that is tried elsewhere.
            // Unlike `set-hook`, this has no hook of its own.
            let set = |flags| Command::new("set-window-option").args([flags, ON_TRIAL]);
            let trial = [set("-g").running(commands)?, set("-gu")];
            let change = this.options.changing("set-hook", flag, name)?;
            this.options
                .change_after(trial, name, change.running(commands)?, "command")
        })
    }

    /// Refuses a name that is not a hook's. `set-hook` would set any option, and fires an unknown
    /// name without complaint.
    fn require_hook(&self, name: &str) -> Result<()> {
        let list = |flags| Command::new("show-hooks").arg(flags);
        let call = self.options.scope.call();
        let output = call.then(list("-g")).then(list("-gw")).output()?;
        let hook = without_index(name);
        if entries(&output).any(|entry| entry.name == hook) {
            return Ok(());
        }
        Err(Error::not_found(
            Kind::Option,
            format!("{name} (as a hook)"),
        ))
    }
}
