//! Reading all that a REPL prints, from its pane's store.
//!
//! The store is behind the program by no fixed time. So once the program waits, a *mark* is printed
//! on its terminal. That follows all its output, and no terminal shows it.

use std::path::Path;
use std::time::Duration;

use bstr::ByteSlice;

use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::random::random;
use crate::command::{Failure, Operate};
use crate::host::store::{Piece, Store};
use crate::objects::pane::Pane;
use crate::objects::pane::store::Member;

/// The most that a REPL may print in one turn.
pub(super) const LONGEST: usize = 256 << 20;
/// How long a mark may take before the pane is looked at, and the mark printed again. Ctrl-C has a
/// terminal drop its output.
const CHECK_UP: Duration = Duration::from_secs(1);
/// Output that has paused for this long may have ended.
const PAUSE: Duration = Duration::from_millis(2);

const CUT_OFF: &str = "its pipe was closed or replaced, so the REPL's answer cannot be read";

/// What becomes of the output that comes before a mark.
#[derive(Clone, Copy, PartialEq)]
enum Earlier {
    Kept,
    Dropped,
}

#[derive(Default)]
pub(super) struct ReplOutput {
    /// After a failure there is none, until the next [`join`](Self::join).
    member: Option<Member>,
    /// What has been printed since it last [began](Self::begin), without marks.
    pub bytes: Vec<u8>,
}

impl ReplOutput {
    /// Makes sure that it has the pane's store, within the operation that `pane` is in.
    pub fn join(&mut self, pane: &Pane) -> Result<()> {
        if let Some(member) = &mut self.member {
            let is_its = |(store, _): &(Store, _)| store.id() == member.reader.store().id();
            if let Some((store, contents)) = pane.store()?.filter(is_its) {
                member.reader.move_to(pane.daemon.host());
                return store.require_sound(&contents);
            }
        }
        self.member = None;
        let mut member = pane.join_store().map_err(Failure::into_error)?;
        member.require_sound()?;
        member.detach(pane.limits().timeout);
        self.member = Some(member);
        Ok(())
    }

    /// Drops all that has been printed on `tty` so far.
    pub fn begin(&mut self, pane: &Pane, tty: &Path, deadline: Deadline) -> Result<()> {
        self.bytes = Vec::new();
        let end = self.read_to_a_mark(pane, tty, deadline, Earlier::Dropped)?;
        self.bytes.drain(..end);
        Ok(())
    }

    /// Reads all that has been printed on `tty` so far.
    pub fn catch_up(&mut self, pane: &Pane, tty: &Path, deadline: Deadline) -> Result<()> {
        (self.read_to_a_mark(pane, tty, deadline, Earlier::Kept)).map(drop)
    }

    /// Reads until `due`, or until output has come and paused.
    pub fn listen(&mut self, pane: &Pane, due: Deadline) -> Result<()> {
        let mut until = due;
        while self.read(pane, until)? && !due.passed() {
            until = due.at_most(PAUSE);
        }
        Ok(())
    }

    /// Prints a mark, and reads up to it. Returns where it was.
    fn read_to_a_mark(
        &mut self,
        pane: &Pane,
        tty: &Path,
        deadline: Deadline,
        earlier: Earlier,
    ) -> Result<usize> {
        // It has no letter, since a terminal can be set to change those.
        let mark = format!("\x1b]7770;{}\x1b\\", random());
        pane.daemon.host().print_on(tty, &mark)?;
        let mut silence = deadline.at_most(CHECK_UP);
        loop {
            // The mark may have come in part.
            let mut start = self.bytes.len().saturating_sub(mark.len());
            if earlier == Earlier::Dropped {
                self.bytes.drain(..start);
                start = 0;
            }
            match self.read(pane, silence) {
                Ok(true) => silence = deadline.at_most(CHECK_UP),
                Err(Error::Gap { .. }) if earlier == Earlier::Dropped => {}
                read => drop(read?),
            }
            if let Some(at) = self.bytes[start..].find(&mark).map(|at| start + at) {
                self.bytes.drain(at..at + mark.len());
                return Ok(at);
            }
            if deadline.passed() {
                return Err(pane.timed_out("the REPL's output to be stored", deadline));
            }
            if silence.passed() {
                pane.tty()?;
                pane.daemon.host().print_on(tty, &mark)?;
                silence = deadline.at_most(CHECK_UP);
            }
        }
    }

    /// Whether any bytes have come by `due`.
    fn read(&mut self, pane: &Pane, due: Deadline) -> Result<bool> {
        let member = self.member.as_mut().ok_or_else(|| pane.busy(CUT_OFF))?;
        let mut buffer = [0; 16 << 10];
        match member.reader.next(&mut buffer, None, due) {
            Ok(Piece::Bytes(_)) if self.bytes.len() > LONGEST => {
                Err(Error::too_large("the REPL's answer", LONGEST))
            }
            Ok(Piece::Bytes(count)) => {
                self.bytes.extend_from_slice(&buffer[..count]);
                Ok(true)
            }
            Ok(Piece::Silence | Piece::Delay | Piece::Stopped) => Ok(false),
            Ok(Piece::Gap(lost)) => Err(Error::Gap {
                lost,
                unit: "bytes",
            }),
            ended => {
                // To say that it leaves, it would have to connect again.
                member.is_counted &= !matches!(ended, Err(Error::Unreachable { .. }));
                self.member = None;
                pane.tty()?;
                Err(ended.err().unwrap_or_else(|| pane.busy(CUT_OFF)))
            }
        }
    }
}
