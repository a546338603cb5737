//! The clipboard of a client's terminal.

use std::ffi::OsStr;

use bstr::ByteSlice;

use super::Client;
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::command::{Operate, unique};
use crate::objects::buffer;

impl Client {
    /// Sends a paste buffer to the clipboard of the client's terminal, as the sequence OSC 52. That
    /// works through ssh too. A terminal does not answer, and its own settings may make it ignore
    /// the sequence. A tmux that runs with a newer ncurses than it was built for may send nothing.
    ///
    /// This reads the buffer, and what the terminal can do, before it sends.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// server.buffers().set("commit", "20909f1")?;
    /// if let Err(error) = client.copy_to_clipboard("commit") {
    ///     client.message(format!("copied to tmux only: {error}"))?;
    /// }
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error); [`InvalidInput`](Error::InvalidInput) if tmux knows of no
    /// clipboard in that terminal; [`Unsupported`](Error::Unsupported) on 3.2a.
    #[doc(alias = "set-buffer", alias = "osc52")]
    pub fn copy_to_clipboard(&self, buffer: impl AsRef<OsStr>) -> Result<()> {
        self.operate(|client| {
            client.daemon.require(Since::CLIPBOARD)?;
            let contents = client.server().buffers().get(buffer)?;
            client.require_clipboard()?;

            // Only a buffer that is being filled can be sent, so this fills a copy.
            let copy = unique();
            let load = client
                .command("load-buffer", "-t")
                .args(["-w", "-b", &copy, "-"]);
            let call = client.call()?.stdin(contents.as_bytes()).then(load);
            let sent = buffer::discard(call, copy.as_ref()).run();
            if sent.is_err() {
                // The first error is the one to report.
                let _ = buffer::discard(client.daemon.tidying().call(), copy.as_ref()).run();
            }
            sent
        })
    }

    /// Without the capability `Ms`, tmux would send nothing and report success.
    fn require_clipboard(&self) -> Result<()> {
        let list = self.command("show-messages", "-t").arg("-T");
        if !self.info()?.control
            && self
                .daemon
                .call()
                .then(list)
                .output()?
                .contains_str(" Ms: (string)")
        {
            return Ok(());
        }
        let reason = "tmux knows of no clipboard in its terminal; \
                      add `clipboard` to the option `terminal-features`, and attach again";
        Err(Error::invalid("client", reason))
    }
}
