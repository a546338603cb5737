//! Taking a pane's screen, and then following its output from that very byte.
//!
//! If the pane has no store yet, one invocation takes the screen and opens the pipe, and tmux reads
//! nothing in between. A pipe that is open cannot be replaced without losing bytes, so then the
//! screen's place in the store has to be [located](super::align).

use std::io::ErrorKind;
use std::ops::Range;
use std::time::Duration;

use super::Screen;
use super::align::{Bounds, locate};
use super::read::Still;
use crate::base::error::{Error, Result};
use crate::command::{Failure, Operate};
use crate::host::store::{Piece, Reader};
use crate::objects::pane::Pane;
use crate::watch::PaneWatch;

/// How long tmux's last bytes are given to reach the store, as they nearly always do.
const MOMENT: Duration = Duration::from_millis(5);
/// The time between two stills.
const APART: Duration = Duration::from_millis(100);

const NO_PLACE: &str = "its output never paused, and did not show at which byte the screen was \
                        taken; `screen` and `watch` give each by itself";

/// A still, and the bytes that have been read after it.
struct Joint {
    still: Still,
    later: Vec<u8>,
    /// Whether it is known that none of those is in the still already.
    is_exact: bool,
}

impl Pane {
    /// Returns the screen, and a watch of every byte that the program prints after it. None is lost
    /// or doubled. Needs the `screen` feature.
    ///
    /// A terminal of the pane's size that is given [`to_ansi`](Screen::to_ansi) and then the
    /// watch's bytes shows what the pane does. If tmux had half of an escape sequence, the watch
    /// starts with the whole of it.
    ///
    /// Beside another watch or a log this takes a tenth of a second or more, because the screen's
    /// place in the output has to be found.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let pane = server.new_session(tmuxkit::NewSession::new().argv(["cat", "-"]))?.pane;
    /// pane.send_text("before")?; // The terminal echoes it.
    /// pane.wait_for_text("before", patience)?;
    ///
    /// let (screen, mut watch) = pane.mirror()?;
    /// pane.send_text("!")?;
    /// assert_eq!(screen.to_string(), "before\n");
    /// assert_eq!(watch.recv_timeout(patience)?, Some(b"!".to_vec()));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error) and [`PaneDead`](Error::PaneDead). [`PaneBusy`](Error::PaneBusy)
    /// if somebody else has the pane's pipe. It is also given if that place cannot be told within
    /// the timeout, as in an endless row of dots.
    pub fn mirror(&self) -> Result<(Screen, PaneWatch)> {
        self.operate(|pane| pane.mirror_or_guess(None).map_err(Failure::into_error))
    }

    /// As [`mirror`](Self::mirror). If the place is still not known after `patience`, it gives a
    /// watch that may repeat the last of what the screen shows.
    pub(super) fn mirror_or_guess(
        &self,
        patience: Option<Duration>,
    ) -> Result<(Screen, PaneWatch), Failure> {
        let status = self.living_program()?;
        let height = status.height;
        let opening = self.join_store_after(&|pane, call| pane.still_commands(call, height));
        let (mut member, rows) = opening?;
        member.require_sound()?;
        let Joint { still, later, .. } = match rows {
            Some(rows) => Joint {
                still: self.read_still(&rows, height)?,
                later: Vec::new(),
                is_exact: true,
            },
            None => self.find_a_joint(&mut member.reader, patience)?,
        };
        let first = [still.pending, later].concat();
        Ok((still.screen, self.watch_on(status.pid, member, &first)?))
    }

    fn find_a_joint(&self, reader: &mut Reader, patience: Option<Duration>) -> Result<Joint> {
        let deadline = self.deadline(Duration::MAX);
        let mut has_tried = false;
        loop {
            let joint = match self.try_for_a_joint(reader) {
                // The earlier tries have used the time up.
                Err(error) if error.is_timeout() && has_tried => None,
                joint => joint?,
            };
            has_tried = true;
            let will_guess = patience.is_some_and(|patience| deadline.elapsed() >= patience);
            match joint {
                Some(joint) if joint.is_exact || will_guess => return Ok(joint),
                // Another try would end in a timeout, which would not name the cause.
                _ if deadline.remaining() <= (4 * APART).min(deadline.timeout() / 2) => {
                    return Err(deadline.unless_cancelled(self.busy(NO_PLACE)));
                }
                _ => {}
            }
        }
    }

    /// `None` if the store is held up, or has dropped some of the bytes that were needed.
    fn try_for_a_joint(&self, reader: &mut Reader) -> Result<Option<Joint>> {
        let start = end_after(self, Duration::ZERO, reader)?;
        let first = self.still()?;
        let after_first = end_after(self, MOMENT, reader)?;
        self.deadline(APART).sleep();
        let is_copying = reader.store().is_copying()?;
        let before_second = end_after(self, Duration::ZERO, reader)?;
        if is_copying && before_second == after_first {
            return Ok(None);
        }
        let second = self.still()?;
        let from_start = |offset: u64| (offset - start) as usize;
        let bounds = Bounds {
            after_first: from_start(after_first),
            before_second: from_start(before_second),
        };
        let (mut stream, mut place) = (Vec::new(), None);
        for pause in [MOMENT, APART] {
            let end = end_after(self, pause, reader)?;
            if !read_on(self, reader, start..end, &mut stream)? {
                return Ok(None);
            }
            place = locate(&first, &second, &stream, bounds);
            if place.is_some() {
                break;
            }
        }
        Ok(Some(Joint {
            still: second,
            later: stream.split_off(place.unwrap_or(bounds.before_second)),
            is_exact: place.is_some(),
        }))
    }
}

/// Where the store ends after `pause`.
fn end_after(pane: &Pane, pause: Duration, reader: &mut Reader) -> Result<u64> {
    pane.deadline(pause).sleep();
    reader.list()?;
    reader.store().require_sound(reader.known())?;
    Ok(reader.known().stored.end)
}

/// Reads at least as far as the end of `wanted`, and adds all from its start to `stream`. False if
/// some of that has been dropped.
fn read_on(
    pane: &Pane,
    reader: &mut Reader,
    wanted: Range<u64>,
    stream: &mut Vec<u8>,
) -> Result<bool> {
    let (deadline, mut buffer) = (pane.deadline(Duration::MAX), vec![0; 64 << 10]);
    while reader.offset() < wanted.end {
        let too_early = wanted.start.saturating_sub(reader.offset());
        match reader.next(&mut buffer, None, deadline.at_most(APART))? {
            Piece::Bytes(count) => stream.extend(&buffer[count.min(too_early as usize)..count]),
            Piece::Gap(lost) if lost > too_early => return Ok(false),
            _ if deadline.passed() => {
                let late = Error::io("read the pane's output", ErrorKind::TimedOut);
                return Err(deadline.unless_cancelled(late));
            }
            _ => {}
        }
    }
    Ok(true)
}
