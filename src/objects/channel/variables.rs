//! The hidden variables in which a channel's users keep what tmux does not.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::base::error::Result;
use crate::base::siphash;
use crate::command::format::{Format, plain, variable, variable_without};
use crate::command::{Command, PREFIX, unique};

/// A command that runs `commands` if `condition` is known to hold.
///
/// From 3.7 a format that takes too long expands to nothing from there on, and a comparison of two
/// such nothings holds. The `1` that is chosen here comes last, so it is lost too.
pub(super) fn when(condition: Format, commands: &[Command]) -> Result<Command> {
    Command::when(None, condition, commands)
}

fn unset(name: &str) -> Command {
    Command::new("set-environment").args(["-g", "-u", name])
}

/// A variable that is set for as long as some command has yet to run.
pub(super) struct Flag(String);

impl Flag {
    pub fn new() -> Self {
        Self(unique())
    }

    pub fn is_set(&self) -> Format {
        variable(&self.0)
    }

    pub fn set(&self) -> Command {
        Command::new("set-environment").args(["-g", "-h", &self.0, "1"])
    }

    pub fn clear(&self) -> Command {
        unset(&self.0)
    }
}

/// One waiter's entry in a variable that lists a channel's waiters.
///
/// A withdrawal clears the list. So a waiter that wakes with its ticket still there was woken by a
/// real signal.
pub(super) struct Ticket {
    list: String,
    entry: String,
}

impl Ticket {
    pub fn new(channel: &OsStr) -> Self {
        Self {
            list: list_name(channel),
            entry: unique(),
        }
    }

    pub fn is_listed(&self) -> Format {
        variable(&self.list).matches(plain(format_args!("*{}*", self.entry)))
    }

    pub fn enlist(&self) -> Command {
        self.set_list(variable(&self.list).followed_by(plain(&self.entry)))
    }

    /// Takes the ticket off the list, and removes the list if that leaves it empty.
    pub fn hand_back(&self) -> Result<[Command; 2]> {
        Ok([
            self.set_list(variable_without(&self.list, &self.entry)),
            when(variable(&self.list).equals(""), &[self.clear_list()])?,
        ])
    }

    pub fn clear_list(&self) -> Command {
        unset(&self.list)
    }

    fn set_list(&self, value: Format) -> Command {
        Command::new("set-environment")
            .args(["-g", "-h", "-F", &self.list])
            .arg(value)
    }
}

/// The name of a channel's list. Every process must find the same, so it may never change.
fn list_name(channel: &OsStr) -> String {
    let length = (channel.len() as u64).to_le_bytes();
    let hash = siphash::hash(&[&length, channel.as_bytes()].concat());
    format!("{PREFIX}{hash:x}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_channels_list_has_the_name_that_every_release_gives_it() {
        for (channel, list) in [
            ("", "tmuxkit_bd60acb658c79e45"),
            ("ready", "tmuxkit_2106519d0bbf220f"),
            ("exactly8", "tmuxkit_187f973fb044a510"),
            ("-odd #{name}; café", "tmuxkit_88c35b18571bc569"),
        ] {
            assert_eq!(list_name(channel.as_ref()), list);
        }
    }
}
