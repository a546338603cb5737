//! Having the daemon run shell commands and configuration files.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Server;
use crate::base::error::Result;
use crate::base::text::Text;
use crate::command::{Command, Operate, escape};
use crate::objects::quirks;

impl Server {
    /// Runs the tmux commands in a file. The path is never read as a pattern.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let file = server.dir().join("extra.conf");
    /// std::fs::write(&file, "set-option -g history-limit 5000\n")?;
    /// server.source_file(&file)?;
    /// assert_eq!(server.session_options().get::<u32>("history-limit")?, Some(5000));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error). If the file does not parse, nothing in it runs; if a line
    /// fails, the others still do. Both are [`Tmux`](crate::Error::Tmux) or the line's own error.
    #[doc(alias = "source-file")]
    pub fn source_file(&self, path: impl AsRef<Path>) -> Result<()> {
        self.operate(|server| {
            let host = server.tmux.host();
            let path = host.absolute("path", path.as_ref())?;
            host.require_file("read", &path)?;
            let pattern = escape::pattern(path.as_os_str().as_bytes());
            server
                .call()
                .then(Command::new("source-file").operand(OsStr::from_bytes(&pattern)))
                .run()
        })
    }

    /// Runs `then` if the `/bin/sh` command `condition` succeeds, and `otherwise` if it does not.
    /// Returns what the chosen command printed. Formats in the condition are not expanded.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let work = server.new_session("work")?;
    /// use tmuxkit::Command;
    ///
    /// let say = |text| Command::new("display-message").args(["-p", text]);
    /// let answer = server.if_shell("test -d /", say("yes"), Some(say("no")))?;
    /// assert_eq!(answer, "yes\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](crate::Error), and that of the command that ran.
    #[doc(alias = "if-shell")]
    pub fn if_shell(
        &self,
        condition: impl AsRef<OsStr>,
        then: Command,
        otherwise: Option<Command>,
    ) -> Result<Text> {
        let branches = [then].into_iter().chain(otherwise).map(quirks::branch);
        let command = branches.fold(quirks::if_shell(condition.as_ref()), Command::nested);
        self.call().then(command).output().map(Text::from)
    }
}
