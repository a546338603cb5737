//! Having the daemon run a shell command, outside any pane.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::run::RunOutput;
use crate::base::error::{Error, Result};
use crate::base::text::digits;
use crate::command::{Operate, escape};
use crate::host::tools::{self, COPY};
use crate::objects::quirks;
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
        self.operate(|server| {
            // Some releases would show the output, and any failure, in somebody's pane. So the
            // command, its output and its status all go through files.
            let scratch = server.tmux.host().scratch()?;
            let at = escape::shell(scratch.path())?;
            scratch.write("command", command.as_ref().as_bytes())?;

            let limit = server.tmux.endpoint.output_limit;
            // A limit on the file's size ends the copy, since OpenBSD's `head` cannot count bytes.
            let blocks = limit.min(i32::MAX as usize) / 512 + 1;
            let line = format!(
                "exec 2>/dev/null >{at}/output; \
             command -v dd >/dev/null || {{ echo missing >{at}/status; exit; }}; \
             {{ /bin/sh {at}/command 2>&1 </dev/null; echo $? >>{at}/status; }} \
             | (trap '' XFSZ; ulimit -f {blocks}; exec {COPY}) || echo cut >>{at}/status"
            );
            let mut ran = server.call().then(quirks::run_unreported(&line)).run();
            if let Err(Error::Timeout { command, .. }) = &mut ran {
                // The line is ours, and would tell the caller nothing.
                let host = server.tmux.host().under(server.limits().tidying());
                *command = match host.exists(&scratch.path().join("output")) {
                    Ok(true) => "run-shell".into(),
                    _ => "run-shell <hidden>".into(),
                };
            }
            ran?;

            let output = scratch.read("output")?;
            if output.len() > limit {
                return Err(Error::too_large("the output of the shell command", limit));
            }
            let status = scratch.read("status")?;
            if status.contains_str("missing") {
                return Err(tools::missing("dd"));
            }
            if status.contains_str("cut") {
                let cause = io::Error::other("`dd` could not write all of it, as on a full disk");
                return Err(Error::io("keep the output of the shell command", cause));
            }
            let killed = || io::Error::other("the shell that waited for it was killed");
            let status = digits(status.trim_ascii())
                .ok_or_else(|| Error::io("learn the status of the shell command", killed()))?;
            Ok(RunOutput {
                status,
                output: output.into(),
                truncated: false,
            })
        })
    }
}
