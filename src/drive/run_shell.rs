//! Having the daemon run a shell command, outside any pane.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use super::run::RunOutput;
use crate::base::error::{Error, Result};
use crate::command::{Command, escape};
use crate::host::os;
use crate::objects::server::Server;

impl Server {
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
        let status = crate::base::text::digits(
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
}
