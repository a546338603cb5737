//! What the daemon remembers: its message log, and the history of its prompts.

use bstr::ByteSlice;

use super::Server;
use crate::base::error::Result;
use crate::base::release::Since;
use crate::base::text::{self, Text};
use crate::command::{Command, Failure, Obstacle, Operate};

impl Server {
    /// Returns the daemon's message log, newest first.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// work.session.rename("play")?;
    /// let log = server.messages()?;
    /// assert!(log.iter().any(|message| message.contains("rename-session")));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error). Before 3.6, [`Unsupported`](crate::Error::Unsupported)
    /// unless a client is attached.
    #[doc(alias = "show-messages")]
    pub fn messages(&self) -> Result<Vec<Text>> {
        self.operate(|server| {
            let call = server.call().then(Command::new("show-messages"));
            match call.try_output() {
                Ok(output) => Ok(text::lines(&output).map(Text::from).collect()),
                Err(Failure::Blocked(Obstacle::NoClient, _)) => {
                    Err(server.info()?.version.lacks(Since::MESSAGES_ALONE))
                }
                Err(failure) => Err(failure.into_error()),
            }
        })
    }

    /// Returns what has been entered at tmux's command prompt, oldest first.
    ///
    /// It reads the daemon's release first.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// # if server.info()?.version < "3.3".parse()? { return Ok(()); }
    /// # work.session.options().set("assume-paste-time", 0)?;
    /// # terminal.send_text("\x02:")?;
    /// # terminal.wait_until(|screen| !screen.contains("[work]"), patience)?;
    /// # terminal.send_line("rename-session play")?;
    /// # terminal.wait_for_text("[play]", patience)?;
    /// // Somebody has renamed a session at the prompt.
    /// assert_eq!(server.prompt_history()?, ["rename-session play"]);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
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

    /// Makes tmux forget what has been entered at every kind of prompt.
    ///
    /// It reads the daemon's release first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # if server.info()?.version < "3.3".parse()? { return Ok(()); }
    /// server.clear_prompt_history()?;
    /// assert!(server.prompt_history()?.is_empty());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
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
