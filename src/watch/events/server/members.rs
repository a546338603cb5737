//! Who uses the hooks, so that the last to leave can remove them.
//!
//! A hidden variable lists the streams. Each is named by a [`Stage`] on tmux's machine, whose FIFO
//! it holds open. A process that is killed lets go of that, and one that is only paused does not.
//!
//! A live stream can still be struck off, as when its folder is cleaned away. It then finds that it
//! is not listed, and joins again.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;

use super::journal::{self, Position, compute};
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::format::{Format, plain, quoted_variable, variable, variable_without};
use crate::command::{Call, Command, Daemon, Failure, Guard, Obstacle, Operate, Rows, refuse_if};
use crate::host::Stage;

const MEMBERS: &str = "tmuxkit_events_members";
const TAG: &str = "<Members>";

/// The longest that leaving may take. After that the next stream removes what is left.
const LEAVING: Duration = Duration::from_secs(2);

/// A stream's place in the list. Dropping it leaves, and removes the hooks if nobody else is left.
pub(super) struct Membership {
    daemon: Daemon,
    stage: Stage,
}

/// The stages of the streams that are listed.
#[derive(Default)]
pub(super) struct Members(Vec<PathBuf>);

impl Membership {
    pub fn join(daemon: &Daemon) -> Result<Self> {
        let stage = daemon.host().stage(daemon.pid())?;
        stage.show()?;
        let list = variable(MEMBERS).followed_by(plain(listed_as(stage.path())));
        // It is made first, so that it leaves even if the answer is lost.
        let membership = Self {
            daemon: daemon.clone(),
            stage,
        };
        daemon.run(compute(MEMBERS, list))?;
        Ok(membership)
    }

    pub fn is_among(&self, members: &Members) -> bool {
        members.0.iter().any(|path| path == self.stage.path())
    }

    /// Sets the hooks, unless somebody else has done so since `seen`. A call that the daemon gets
    /// to only after this stream has left does nothing either.
    pub fn set_hooks(&self, daemon: &Daemon, seen: &Position) -> Result<()> {
        let pattern = plain(format_args!("*{}*", listed_as(self.stage.path())));
        let has_left = variable(MEMBERS).matches(pattern).negated();
        let call = daemon.call();
        let call = call.guard(skip_if(has_left.or(seen.is_of_another_epoch())));
        run_unless_skipped(call.then_all(journal::install()?)).map(drop)
    }

    /// Strikes off each other stream whose process has gone.
    pub fn strike_off_the_dead(&self, daemon: &Daemon, members: &Members) -> Result<()> {
        let others = members.0.iter().filter(|path| *path != self.stage.path());
        // A remote machine gives the FIFO only a moment to open, which a busy one can miss.
        let has_gone = |path: &&PathBuf| (0..2).all(|_| !daemon.host().is_attended(path));
        for path in others.filter(has_gone) {
            strike_off(daemon, path)?;
            daemon.host().clear_stage(path);
        }
        Ok(())
    }

    fn leave(&self, daemon: &Daemon) -> Result<()> {
        let was_last = strike_off(daemon, self.stage.path())?;
        if was_last {
            return Ok(());
        }
        let rows = daemon.call().then(Members::command()).rows()?;
        self.strike_off_the_dead(daemon, &Members::read(&rows)?)
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        // The call that joined may still be under way, and have failed for lack of time.
        let limits = self.daemon.limits().tidying().with_timeout(LEAVING);
        let _ = (self.daemon.under(limits)).operate(|daemon| self.leave(daemon));
    }
}

/// Takes a stream off the list. If that empties it, this removes everything and gives true.
fn strike_off(daemon: &Daemon, stage: &Path) -> Result<bool> {
    let others = variable_without(MEMBERS, &listed_as(stage));
    let call = daemon.call().then(compute(MEMBERS, others));
    let call = call.guard(skip_if(variable(MEMBERS)));
    let call = call.then_all(journal::remove());
    run_unless_skipped(call.then(journal::unset(MEMBERS)))
}

/// A guard for commands that are not wanted, because of what another stream has done.
pub(super) fn skip_if<'a>(condition: Format) -> Guard<'a> {
    let overtaken = || Error::protocol("another stream of events came in between");
    refuse_if(condition, overtaken).marked(Obstacle::Overtaken)
}

/// Runs a call that has a [`skip_if`], and tells whether all of it ran.
pub(super) fn run_unless_skipped(call: Call<'_>) -> Result<bool> {
    match call.try_run() {
        Ok(()) => Ok(true),
        Err(Failure::Blocked(Obstacle::Overtaken, _)) => Ok(false),
        Err(failure) => Err(failure.into_error()),
    }
}

/// A stage's path in hexadecimal between two marks, which no format or pattern misreads.
fn listed_as(stage: &Path) -> String {
    let bytes = stage.as_os_str().as_bytes().iter();
    let digits: String = bytes.map(|byte| format!("{byte:02x}")).collect();
    format!("_{digits}_")
}

fn path_from(digits: &[u8]) -> Option<PathBuf> {
    let byte = |pair: &[u8]| u8::from_str_radix(pair.to_str().ok()?, 16).ok();
    let bytes = digits.chunks(2).map(byte).collect::<Option<Vec<u8>>>()?;
    (!bytes.is_empty()).then(|| OsString::from_vec(bytes).into())
}

impl Members {
    pub fn command() -> Command {
        let list = quoted_variable(MEMBERS);
        Command::print(plain(TAG).followed_by(list).followed_by("|"))
    }

    pub fn read(rows: &Rows) -> Result<Self> {
        let lists = rows.each(TAG, |fields| fields.next::<Text>(MEMBERS))?;
        let words = lists.iter().flat_map(|list| list.as_bytes().split_str("_"));
        Ok(Self(words.filter_map(path_from).collect()))
    }
}
