//! Answering a request for a password.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use super::message;
use super::probe::Probe;
use super::read::{Streak, TO_STAY};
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
    /// Types a password and Enter, but only while the terminal hides it. `Ok` means that the
    /// program has read it.
    ///
    /// The terminal must collect a line and not echo it, as it does for `sudo`, `ssh` and `gpg`. A
    /// line editor has no echo either, but shows what it gets, so a shell's prompt is refused. The
    /// secret reaches tmux on stdin. It is in no argument, message log, file, trace or error, and
    /// no buffer keeps it.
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
        let (mut wait, mut pace) = (SecretWait::default(), Pace::new(deadline));
        loop {
            let probe = self.probe()?;
            match wait.next(&probe.readers, self.clock().now()) {
                Next::Send(terminal) => return Ok((probe, terminal)),
                Next::Pause if pace.pause() => {}
                _ => {
                    let why = match probe.readers.terminal {
                        Some(it) if it.hides_a_line() => "its program is not seen to be reading",
                        Some(_) => "its terminal is not hiding a line of input",
                        None => "its terminal cannot be examined",
                    };
                    let error = self.busy(format!("{why}, so the secret was not sent"));
                    return Err(deadline.unless_cancelled(error));
                }
            }
        }
    }
}

/// A wait until somebody reads a hidden line. One that nobody reads would be left for the next
/// program.
#[derive(Default)]
struct SecretWait {
    in_the_open: Streak,
    may_read: Streak,
}

#[derive(Debug)]
enum Next {
    Send(Terminal),
    Pause,
    Refuse,
}

impl SecretWait {
    fn next(&mut self, readers: &Readers, now: Instant) -> Next {
        let hiding = readers.terminal.filter(|it| it.hides_a_line());
        let reads = matches!(readers.waiting(), Waiting::Blocked | Waiting::Listening);
        let may_read = hiding.is_some()
            && readers.waiting() == Waiting::Asleep
            && readers.queue.has_a_reader != Some(false);
        let may_read = self.may_read.after(may_read, now) >= Some(TO_STAY);
        let in_the_open = self.in_the_open.after(reads && hiding.is_none(), now);
        match hiding {
            Some(terminal) if reads || may_read => Next::Send(terminal),
            _ if in_the_open >= Some(TO_HIDE) => Next::Refuse,
            _ => Next::Pause,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::clock::Clock;
    use crate::host::Doing::*;

    #[test]
    fn a_secret_needs_a_hidden_line_that_may_be_read() {
        for (modes, threads, has_a_reader, at_first, later) in [
            ("-echo", &[Reads][..], None, "Send", "Send"),
            ("-echo", &[Hidden], None, "Pause", "Send"),
            ("-echo", &[Selects], Some(false), "Pause", "Pause"),
            ("-echo", &[Hidden, Runs], None, "Pause", "Pause"),
            ("-echo", &[Elsewhere], None, "Pause", "Pause"),
            ("", &[Reads], None, "Pause", "Refuse"),
            ("-echo -icanon", &[Listens], None, "Pause", "Refuse"),
        ] {
            let mut readers = Readers::of(modes, Some(false), threads);
            readers.queue.has_a_reader = has_a_reader;
            let (mut wait, start) = (SecretWait::default(), Clock::default().now());
            for (now, expected) in [(start, at_first), (start + TO_HIDE, later)] {
                let next = format!("{:?}", wait.next(&readers, now));
                assert!(next.starts_with(expected), "{modes} {threads:?}: {next}");
            }
        }
    }
}
