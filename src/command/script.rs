//! A command as text for tmux's parser: within another command, or in a file.

use super::{Command, escape};
use crate::base::error::Result;
use crate::base::text::Text;

impl Command {
    /// Adds an argument that is itself a command, as `if-shell`, `confirm-before`, `bind-key` and
    /// the items of `display-menu` take.
    ///
    /// The inner command gets its arguments byte for byte, at any depth. So the outer one expands
    /// no format in them, and puts no answer in the place of a `%%`.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// use tmuxkit::Command;
    ///
    /// let text = r#"it's "100%" #{sure}; $HOME"#;
    /// let copy = Command::new("set-buffer").args(["-b", "note", text]);
    /// server.cmd(Command::new("if-shell").args(["-F", "1"]).nested(copy))?;
    /// assert_eq!(server.buffers().get("note")?, text);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn nested(mut self, command: Self) -> Self {
        self.names_its_caller |= command.names_its_caller;
        self.needs = self.needs.or(command.needs);
        let script = escape::nested_script(&command);
        if command.hides_something() {
            self.secret(script)
        } else {
            self.arg(script)
        }
    }

    /// Returns the command as one line of a configuration file, with no line feed at its end.
    ///
    /// tmux reads each argument back byte for byte, and nothing is hidden. No argument can hold a
    /// NUL byte, so tmux refuses a line that was made from one.
    ///
    /// ```
    /// use tmuxkit::Command;
    ///
    /// let command = Command::new("set-option").args(["-g", "status-right", "#S ~ $USER"]);
    /// assert_eq!(command.to_script(), "set-option -g status-right '#S ~ $USER'");
    /// ```
    #[must_use]
    pub fn to_script(&self) -> Text {
        escape::line_of_a_file(self).into()
    }

    /// Adds an argument that runs `commands` in order, later. It is hidden, as they may be private.
    pub(crate) fn running(mut self, commands: &[Self]) -> Result<Self> {
        self.needs = commands.iter().find_map(|command| command.needs);
        Ok(self.secret(escape::script(commands)?))
    }
}
