//! What the daemon remembers: its message log, and the history of its prompts.

use bstr::ByteSlice;

use super::Server;
use crate::base::error::Result;
use crate::base::release::Since;
use crate::base::text::{self, Text};
use crate::command::{Command, Failure, Obstacle};

impl Server {
    /// The daemon's message log, newest first.
    ///
    /// # Errors
    /// The [usual errors](crate::Error). Before 3.6, [`Unsupported`](crate::Error::Unsupported) unless a client is
    /// attached.
    #[doc(alias = "show-messages")]
    pub fn messages(&self) -> Result<Vec<Text>> {
        let call = self.tmux.call().then(Command::new("show-messages"));
        match call.try_output() {
            Ok(output) => Ok(text::lines(&output).map(Text::from).collect()),
            Err(Failure::Blocked(Obstacle::NoClient, _)) => {
                Err(self.info()?.version.lacks(Since::MESSAGES_ALONE))
            }
            Err(failure) => Err(failure.into_error()),
        }
    }

    /// What has been entered at the command prompt, oldest first.
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and [`Unsupported`](crate::Error::Unsupported) before 3.3.
    #[doc(alias = "show-prompt-history")]
    pub fn prompt_history(&self) -> Result<Vec<Text>> {
        let command = Command::new("show-prompt-history").args(["-T", "command"]);
        let output = self.run_if_supported(Since::PROMPT_HISTORY, command)?;
        let mut entries = Vec::new();
        for line in text::lines(&output) {
            if let Some((_number, entry)) = line.split_once_str(": ") {
                entries.push(entry.into());
            }
        }
        Ok(entries)
    }

    /// Forgets what has been entered at every kind of prompt.
    ///
    /// # Errors
    /// As [`prompt_history`](Self::prompt_history).
    #[doc(alias = "clear-prompt-history")]
    pub fn clear_prompt_history(&self) -> Result<()> {
        let command = Command::new("clear-prompt-history");
        self.run_if_supported(Since::PROMPT_HISTORY, command)?;
        Ok(())
    }
}
