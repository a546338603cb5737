//! What one command is like: what the table says of its name, and what its flags change.

use super::table::Effect::{self, Acts, Sets, Types};
use super::table::Trait::{self, ByStatus, EndsOutput, RunsOthers, Waits};
use super::table::{TABLE, TableRow};
use super::{Command, PREFIX};

impl Command {
    fn row(&self) -> Option<&'static TableRow> {
        TABLE.get(self.place?)
    }

    /// Its name as tmux is given it.
    pub(crate) fn spelling(&self) -> &[u8] {
        let row = self.row().filter(|_| self.is_ours);
        row.map_or(self.name(), |row| row.2.as_bytes())
    }

    /// Whether tmux would read its name as `name`.
    pub(super) fn is(&self, name: &str) -> bool {
        self.row().is_some_and(|row| row.0 == name)
    }

    pub(super) fn effect(&self) -> Effect {
        let is_our_buffer = |name: &[u8]| name.starts_with(PREFIX.as_bytes());
        match self.row() {
            Some(("display-message", ..)) if !self.has_flag("-p") => Types,
            // An action in copy mode can leave the mode, or make a buffer.
            Some(("send-keys", ..)) if self.has_flag("-X") => Acts,
            Some(("set-buffer" | "load-buffer", ..))
                if self.value_of("-b").is_some_and(is_our_buffer) =>
            {
                Types
            }
            row => row.map_or(Acts, |row| row.3),
        }
    }

    pub(super) fn has(&self, wanted: Trait) -> bool {
        match (self.row(), wanted) {
            (Some(("save-buffer", ..)), EndsOutput) => {
                self.words.last().is_some_and(|path| path == b"-")
            }
            (Some(("if-shell", ..)), RunsOthers) => !self.has_flag("-F"),
            (Some(("set-hook", ..)), RunsOthers) => self.has_flag("-R"),
            (row, _) => row.is_some_and(|row| row.4.contains(&wanted)),
        }
    }

    /// Whether it is the same from a client that has run other commands.
    pub(super) fn suits_any_client(&self) -> bool {
        self.effect() <= Sets && !(self.is("display-message") && self.target().is_none())
    }

    /// Whether it can fail, and let the commands after it run all the same.
    pub(super) fn may_fail_late(&self) -> bool {
        self.has(Waits) || self.has(RunsOthers) || self.has(ByStatus) || self.is("if-shell")
    }
}
