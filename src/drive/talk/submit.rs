//! Giving a program one message, and then Enter.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use super::message;
use super::probe::Probe;
use super::read::{ReadWait, ReadyWait, Streak, waits};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::command::Operate;
use crate::drive::input::{Way, after_some_input};
use crate::host::{Terminal, Waiting};
use crate::objects::pane::Pane;

/// Some programs take whatever comes in one quick burst for a paste, and its Enter for a new line.
const BEFORE_ENTER: Duration = Duration::from_millis(10);

/// A program that leaves input unread for this long was not waiting for it.
const TO_WAKE: Duration = Duration::from_secs(1);

/// How many bytes a second a program must read of one paste, beyond the handle's timeout.
const SLOW: u64 = 64 << 10;
/// The same for a whole message, which it may draw again after each piece.
const SLOWEST: u64 = 1000;

pub(super) const TEXT_SENT: &str = "the text was sent, and Enter was not";

impl Pane {
    /// Gives the program in front one message, of any number of lines, and then Enter. `Ok` means
    /// that it has read both.
    ///
    /// It waits until the program takes input, and pastes the text. It presses Enter once all of
    /// that has been read, so an input box cannot take the two for one paste. Each line end
    /// arrives as a line feed. A single line may have one at its end, which stands for the Enter.
    ///
    /// It waits for the handle's timeout. A long message that is being read has up to a second more
    /// for each 1,000 bytes. The manual's page `limits.md` has the limits.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let greeter = "read name; echo Hello, $name.; read more";
    /// let pane = server.new_session(tmuxkit::NewSession::new().shell(greeter))?.pane;
    /// pane.submit("Zoë")?;
    /// pane.wait_for_text("Hello, Zoë.", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`send_text`](Self::send_text). [`InvalidInput`](Error::InvalidInput), with nothing
    /// typed, for text that cannot arrive as one message. That is text with a control character
    /// other than a tab, or several lines for a program that reads by lines.
    /// [`WaitTimedOut`](Error::WaitTimedOut) if the program does not read, and [`Io`](Error::Io)
    /// if it stops taking keys before the Enter. Both say how much was sent.
    #[doc(alias = "sendline")]
    pub fn submit(&self, text: impl AsRef<OsStr>) -> Result<()> {
        let text = message::plain("message", text.as_ref().as_bytes())?;
        let timeout = self
            .limits()
            .timeout
            .saturating_add(time_for(&text, SLOWEST));
        self.operate_waiting(timeout, |pane, deadline| {
            let patience = || deadline.at_most(pane.limits().timeout);
            let (mut probe, terminal) = pane.wait_to_type(patience())?;
            if let Some(why) = message::why_not_whole(&text, terminal, probe.tty.marks_pastes) {
                return Err(Error::invalid("message", why));
            }
            if terminal.canonical {
                pane.write(&message::ended(&text, terminal), Way::Unlogged)?;
                return pane.wait_for_enter(&probe, "the line was sent, with Enter", patience());
            }
            if !text.is_empty() {
                probe = pane.paste_in_pieces(&text, probe, terminal, deadline)?;
            }
            pane.write(b"\r", Way::Typed).map_err(after_some_input)?;
            pane.wait_for_enter(&probe, "the text was read, and Enter was sent", patience())
        })
    }

    fn wait_to_type(&self, deadline: Deadline) -> Result<(Probe, Terminal)> {
        // This refuses at once a pane that would refuse the text.
        self.write(b"", Way::Typed)?;
        let (mut wait, mut pace) = (ReadyWait::default(), Pace::new(deadline));
        loop {
            let probe = self.probe()?;
            if let Some(terminal) = wait.next(&probe.readers, self.clock().now()) {
                return Ok((probe, terminal));
            }
            if !pace.pause() {
                let sent = match probe.readers.terminal {
                    Some(_) => "nothing was sent, neither the text nor Enter",
                    None => "its terminal cannot be examined, so nothing was sent",
                };
                return Err(self.not_read(sent, deadline));
            }
        }
    }

    /// Returns the last probe, once the program is ready for Enter.
    fn paste_in_pieces(
        &self,
        text: &[u8],
        mut probe: Probe,
        terminal: Terminal,
        deadline: Deadline,
    ) -> Result<Probe> {
        let (mut count, mut read_for) = (0, Duration::ZERO);
        for piece in message::pieces(text, terminal, probe.tty.marks_pastes) {
            match self.write(piece, Way::Pasted) {
                Err(error) if count > 0 => return Err(after_some_input(error)),
                written => written?,
            }
            count += piece.len();
            let sent = match text.len() {
                all if all == count => TEXT_SENT.into(),
                all => format!("{count} of the text's {all} bytes were sent, and Enter was not"),
            };
            let patience = self.limits().timeout.saturating_add(time_for(piece, SLOW));
            (probe, read_for) =
                self.wait_until_read(piece, &probe, &sent, deadline.at_most(patience))?;
        }
        self.deadline(BEFORE_ENTER.saturating_sub(read_for)).sleep();
        Ok(probe)
    }

    /// Waits until the program that took keys `before` has read the `text` which was just sent.
    /// Returns the last probe, and how long ago it was first seen to be read. An error says `sent`.
    pub(super) fn wait_until_read(
        &self,
        text: &[u8],
        before: &Probe,
        sent: &str,
        deadline: Deadline,
    ) -> Result<(Probe, Duration)> {
        let mut wait = ReadWait::new(text.len(), self.daemon.host().line_limit());
        let mut pace = Pace::new(deadline);
        loop {
            let probe = self.probe()?;
            if has_moved_on(before, &probe) {
                let cause = format!(
                    "{sent}, since the program has stopped taking keys; \
                     `send_text` answers one that wants a single key"
                );
                let action = format!("give pane {self} all of the input");
                return Err(Error::io(action, io::Error::other(cause)));
            }
            if let Some(read_for) = wait.next(&probe.readers, self.clock().now()) {
                return Ok((probe, read_for));
            }
            let goes_on = match wait.is_counting(&probe.readers) {
                true => !deadline.passed(),
                false => pace.pause(),
            };
            if !goes_on {
                return Err(self.not_read(sent, deadline));
            }
        }
    }

    /// Waits until the terminal is rid of the Enter that was just sent. An error says `sent`.
    pub(super) fn wait_for_enter(
        &self,
        before: &Probe,
        sent: &str,
        deadline: Deadline,
    ) -> Result<()> {
        let (mut unread, mut was_waiting) = (Streak::default(), !is_busy(before));
        let taken = Pace::new(deadline).find(|| match self.probe() {
            // A program that was waiting has woken, and the message may well be why it has ended.
            Err(error) if is_an_end(&error) && was_waiting => Ok(Some(())),
            probe => {
                let is_taken = has_taken_enter(&probe?);
                was_waiting &= unread.after(!is_taken, self.clock().now()) < Some(TO_WAKE);
                Ok(is_taken.then_some(()))
            }
        });
        taken?.ok_or_else(|| self.not_read(sent, deadline))
    }

    fn not_read(&self, sent: &str, deadline: Deadline) -> Error {
        self.timed_out(&format!("input to be read ({sent})"), deadline)
    }
}

fn time_for(text: &[u8], bytes_a_second: u64) -> Duration {
    Duration::from_secs(text.len() as u64 / bytes_a_second)
}

/// Whether another job is in front, or the same one now reads lines. Enter would answer that.
fn has_moved_on(before: &Probe, now: &Probe) -> bool {
    let (before, now) = (&before.readers, &now.readers);
    let is_another = (before.group.zip(now.group)).is_some_and(|(one, other)| one != other);
    is_another || (waits(now) && now.terminal.is_some_and(|it| it.canonical))
}

/// Where nothing tells of a terminal's input, Enter was sent only to a program that seemed to wait
/// for it. That may now work for any time.
fn has_taken_enter(probe: &Probe) -> bool {
    probe.readers.terminal.is_some() && probe.readers.queue.has_input != Some(true)
}

fn is_busy(probe: &Probe) -> bool {
    probe.readers.waiting() == Waiting::No
}

/// Whether `error`, from a pane that has just been seen alive, says that its program has ended.
fn is_an_end(error: &Error) -> bool {
    matches!(
        error,
        Error::PaneDead { .. } | Error::NotFound { .. } | Error::DaemonNotUp { .. }
    )
}
