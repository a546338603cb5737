//! Having the daemon run a shell command, outside any pane.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::run::RunOutput;
use crate::base::error::{Error, Result};
use crate::base::text::digits;
use crate::command::{Command, escape};
use crate::objects::program::in_bourne_shell;
use crate::objects::server::Server;

impl Server {
    /// Has the daemon run a `/bin/sh` command, with its environment and `$TMUX`, and waits for it.
    ///
    /// The output is stdout and stderr together, byte for byte. Formats are not expanded.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let ran = server.run_shell("printf 'a  \\n'; exit 3")?;
    /// assert_eq!(ran.output, "a  \n");
    /// assert_eq!(ran.status, 3);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error). The server's timeout and output limit apply to the command.
    #[doc(alias = "run-shell")]
    pub fn run_shell(&self, command: impl AsRef<OsStr>) -> Result<RunOutput> {
        // Some releases show the output, and any failure, in somebody's pane. So the command, its
        // output and its status all go through files, and tmux sees none of them.
        let scratch = self.tmux.host().scratch()?;
        let at = escape::shell(scratch.path())?;
        scratch.write("command", command.as_ref().as_bytes())?;

        let limit = self.tmux.endpoint.output_limit;
        let one_too_many = limit.min(i32::MAX as usize) + 1;
        let line = format!(
            "{{ /bin/sh {at}/command 2>&1 </dev/null; echo $? >{at}/status; }} 2>/dev/null \
             | head -c {one_too_many} >{at}/output; :"
        );
        let line = in_bourne_shell(line.as_ref());
        self.tmux
            .call()
            .then(Command::new("run-shell").operand(escape::literal(line)))
            .run()?;

        let output = scratch.read("output")?;
        if output.len() > limit {
            return Err(Error::TooLarge {
                what: "the output of the shell command".into(),
                limit,
            });
        }
        let status = scratch.read("status")?;
        let status = digits(status.trim_ascii())
            .ok_or_else(|| Error::protocol("the shell command left no status"))?;
        Ok(RunOutput {
            status,
            output: output.into(),
            truncated: false,
        })
    }
}
