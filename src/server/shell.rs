//! Having the daemon run shell commands and configuration files, and reading its logs.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Server;
use crate::command::{Command, escape};
use crate::error::{Error, Result};
use crate::os;
use crate::pane::RunOutput;
use crate::text::{self, Text};
use crate::version::Since;

impl Server {
    /// Runs the tmux commands in a file. The path is never read as a pattern.
    ///
    /// # Errors
    /// The [usual errors](Error). If the file does not parse, nothing in it runs; if a line fails,
    /// the others still do. Both are [`Tmux`](Error::Tmux) or the line's own error.
    #[doc(alias = "source-file")]
    pub fn source_file(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = os::absolute("path", path.as_ref())?;
        path.metadata()
            .map_err(|error| Error::unsent(format!("read {path:?}"), error))?;
        let pattern = escape::pattern(path.as_os_str().as_bytes());
        self.tmux
            .call()
            .then(Command::new("source-file").operand(OsStr::from_bytes(&pattern)))
            .run()
    }

    /// Has the daemon run a `/bin/sh` command, with its environment and `$TMUX`, and waits for it.
    ///
    /// The output is stdout and stderr together, byte for byte. Formats are not expanded.
    ///
    /// # Errors
    /// The [usual errors](Error). The server's timeout and output limit apply to the command.
    #[doc(alias = "run-shell")]
    pub fn run_shell(&self, command: impl AsRef<OsStr>) -> Result<RunOutput> {
        // Some releases show the output, and any failure, in somebody's pane. So tmux sees neither.
        let dir = os::private_dir(&std::env::temp_dir())?;
        let (at, limit) = (escape::shell(dir.path())?, self.tmux.endpoint.output_limit);
        let staging = |error| Error::io("stage a shell command", error);
        fs::write(dir.path().join("command"), command.as_ref().as_bytes()).map_err(staging)?;
        let most = limit.min(i32::MAX as usize) + 1;
        let line = format!(
            "{{ /bin/sh {at}/command 2>&1 </dev/null; echo $? >{at}/status; }} 2>/dev/null | head -c {most} >{at}/output; :"
        );
        self.tmux
            .call()
            .then(Command::new("run-shell").operand(escape::literal(line)))
            .run()?;
        let output = fs::read(dir.path().join("output")).map_err(staging)?;
        if output.len() > limit {
            return Err(Error::TooLarge {
                what: "the output of the shell command".into(),
                limit,
            });
        }
        let status = crate::id::digits(
            fs::read(dir.path().join("status"))
                .map_err(staging)?
                .trim_ascii(),
        );
        let status = status.ok_or_else(|| Error::protocol("the shell command left no status"))?;
        Ok(RunOutput {
            status,
            output: output.into(),
            truncated: false,
        })
    }

    /// Runs `then` if the shell command `condition` succeeds, and `otherwise` if it does not.
    /// Returns what that printed. Formats in the condition are not expanded.
    ///
    /// # Errors
    /// The [usual errors](Error), and that of the command that ran.
    #[doc(alias = "if-shell")]
    pub fn if_shell(
        &self,
        condition: impl AsRef<OsStr>,
        then: Command,
        otherwise: Option<Command>,
    ) -> Result<Text> {
        let branches = [Some(then), otherwise]
            .into_iter()
            .flatten()
            .map(|command| escape::script([&command]));
        let command = Command::new("if-shell")
            .operand(escape::literal(condition))
            .args(branches.collect::<Result<Vec<_>>>()?);
        self.tmux.call().then(command).output().map(Text::from)
    }

    /// The daemon's message log, newest first.
    ///
    /// # Errors
    /// The [usual errors](Error). Before 3.6, [`Unsupported`](Error::Unsupported) unless a client is
    /// attached.
    #[doc(alias = "show-messages")]
    pub fn messages(&self) -> Result<Vec<Text>> {
        match self
            .tmux
            .call()
            .then(Command::new("show-messages"))
            .output()
        {
            Err(Error::Tmux { message, .. }) if message == "no current client" => {
                Err(self.info()?.version.lacks(Since::MESSAGES_ALONE))
            }
            output => Ok(text::lines(&output?).map(Text::from).collect()),
        }
    }

    /// What has been entered at the command prompt, oldest first.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`Unsupported`](Error::Unsupported) before 3.3.
    #[doc(alias = "show-prompt-history")]
    pub fn prompt_history(&self) -> Result<Vec<Text>> {
        let output = self.since(
            Since::PROMPT_HISTORY,
            Command::new("show-prompt-history").args(["-T", "command"]),
        )?;
        Ok(text::lines(&output)
            .filter_map(|line| Some(text::split_once(line, b": ")?.1.into()))
            .collect())
    }

    /// Forgets what has been entered at every kind of prompt.
    ///
    /// # Errors
    /// As [`prompt_history`](Self::prompt_history).
    #[doc(alias = "clear-prompt-history")]
    pub fn clear_prompt_history(&self) -> Result<()> {
        self.since(Since::PROMPT_HISTORY, Command::new("clear-prompt-history"))
            .map(drop)
    }

    /// Runs a command that only some releases have.
    pub(super) fn since(&self, since: Since, command: Command) -> Result<Vec<u8>> {
        let daemon = self.daemon()?;
        daemon.require(since)?;
        daemon.call().then(command).output()
    }
}
