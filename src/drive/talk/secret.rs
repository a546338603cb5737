//! Answering a request for a password.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use super::message;
use super::probe::Probe;
use super::read::Streak;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::command::Operate;
use crate::drive::input::Way;
use crate::host::{Readers, Terminal, Waiting};
use crate::objects::pane::Pane;

/// How long a program may read in the open before it is taken not to be about to ask for a secret.
const TO_HIDE: Duration = Duration::from_secs(1);

impl Pane {
    /// Types a password and Enter, but only while the terminal hides it. `Ok` means that the program
    /// has read it.
    ///
    /// The terminal must collect a line and not echo it, as it does for `sudo`, `ssh` and `gpg`. A
    /// line editor has no echo either, but shows what it gets, so a shell's prompt is refused. The
    /// secret reaches tmux on stdin. It is in no argument, message log, file, trace or error, and no
    /// buffer keeps it.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let login = "printf 'Password: '; stty -echo; read word; echo ${#word} letters; read _";
    /// let pane = server.new_session(tmuxkit::NewSession::new().shell(login))?.pane;
    /// pane.wait_for_text("Password: ", patience)?;
    /// pane.send_secret("secret")?;
    /// assert!(!pane.wait_for_text("6 letters", patience)?.screen.contains("secret"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text). [`InvalidInput`](Error::InvalidInput) for a secret with
    /// several lines or a control character. [`PaneBusy`](Error::PaneBusy), with nothing typed, if
    /// the program reads in the open for a second, or asks for no secret within the handle's
    /// timeout. [`WaitTimedOut`](Error::WaitTimedOut) if the secret was sent and is not read.
    #[doc(alias = "waitnoecho", alias = "password")]
    pub fn send_secret(&self, secret: impl AsRef<OsStr>) -> Result<()> {
        let secret = message::plain("secret", secret.as_ref().as_bytes())?;
        if secret.contains(&b'\n') {
            return Err(Error::invalid("secret", "it has more than one line"));
        }
        self.operate_waiting(self.limits().timeout, |pane, deadline| {
            let (probe, terminal) = pane.wait_until_hidden(deadline)?;
            pane.write(&message::ended(&secret, terminal), Way::Secret)?;
            pane.wait_for_enter(&probe, "the secret was sent", deadline)
        })
    }

    fn wait_until_hidden(&self, deadline: Deadline) -> Result<(Probe, Terminal)> {
        // This refuses at once a pane that would refuse the secret.
        self.write(b"", Way::Typed)?;
        let (mut in_the_open, mut pace) = (Streak::default(), Pace::new(deadline));
        loop {
            let probe = self.probe()?;
            if let Some(terminal) = hiding(&probe.readers) {
                return Ok((probe, terminal));
            }
            let reads = matches!(
                probe.readers.waiting(),
                Waiting::Blocked | Waiting::Listening
            );
            if in_the_open.after(reads, self.clock().now()) >= Some(TO_HIDE) || !pace.pause() {
                let why = match probe.readers.terminal {
                    Some(terminal) if terminal.hides_a_line() => "its program is not reading",
                    Some(_) => "its terminal is not hiding a line of input",
                    None => "its terminal cannot be examined",
                };
                let error = self.busy(format!("{why}, so the secret was not sent"));
                return Err(deadline.unless_cancelled(error));
            }
        }
    }
}

/// The terminal, if it hides a line that somebody may be reading. One that nobody reads would be
/// left for the next program.
fn hiding(readers: &Readers) -> Option<Terminal> {
    let may_read = !readers.threads.is_empty() && readers.waiting() != Waiting::No;
    readers.terminal.filter(|it| it.hides_a_line() && may_read)
}
