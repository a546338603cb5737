//! The *store*: a private folder that takes a pane's one pipe, and that any number of readers
//! follow at their own pace.
//!
//! tmux runs the *keeper*, `keeper.sh`, as the pipe's command. The keeper writes the output into
//! *segments*, removes the old ones, and removes the folder when nobody needs it. It depends on no
//! caller, and no reader can hold it up.
//!
//! A log outlives the release that started it, so the folder is a stored format.
//! `docs/formats.md` describes each file in it.

mod contents;
mod copiers;
mod reader;
mod tail;

use std::io;
use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::stream::Received;
use super::{Bell, Cord, Host, tools};
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::random::random;
pub(crate) use contents::{Contents, Flow};
use contents::{FIRST_NAME, name_of};
pub(super) use contents::{Listing, start_of};
pub(crate) use reader::{Piece, Reader};

const VERSION: &str = "1";
const PREFIX: &str = "tmuxkit-store-";

/// How many of its newest bytes a log keeps, unless it has been told otherwise.
const FOR_A_LOG: u64 = 64 << 20;
/// The same for a store that has only watches, whose threads keep up with it.
const FOR_WATCHES: u64 = 16 << 20;
/// A segment is closed once it has this many bytes. It may have 2 MiB more by then.
const SEGMENT: u64 = 1 << 20;

/// The FIFOs of a store. Requests go to the first.
pub(super) const FIFOS: [&str; 3] = ["requests", "data", "copy"];
/// How long a keeper may be silent before [`Store::answer`] has its caller look for the cause.
const SILENCE: Duration = Duration::from_millis(250);

/// How long a keeper that has ended its store is waited for to remove the folder.
const REMOVING: Duration = Duration::from_secs(1);

/// What a machine does with stores. Each `dir` has a store's name, which [`Store`] has checked.
pub(crate) trait Stores {
    /// Makes a folder that only this user can enter, with the [`FIFOS`] and these files.
    fn make_store(&self, dir: &Path, files: &[(&str, &str)]) -> Result<()>;

    /// `None` unless the file `kept` is there, after all else has been read.
    fn list_store(&self, dir: &Path) -> Result<Option<Listing>>;

    /// Makes the file `ticket` with `text` in it, and writes `line` to the keeper. Nothing happens
    /// if the store has gone.
    fn post_request(&self, dir: &Path, ticket: &str, text: &str, line: &str) -> Result<()>;

    /// A tap that needs no process, if the machine has one.
    fn direct_tap(&self, _dir: &Path) -> Option<Box<dyn Tap>> {
        None
    }

    /// Has `bell` ring whenever the store changes, if the machine can tell that for nothing.
    fn tie_bell(&self, _dir: &Path, _bell: &Bell) -> Option<Cord> {
        None
    }
}

/// Holds a store open, and gives the bytes of one segment at a time. It never blocks.
pub(crate) trait Tap: Send + Sync {
    /// Goes on with another segment, of which it passes over `skipped` bytes. One that has gone
    /// gives nothing. Any segment before must have been read to its end.
    fn turn_to(&mut self, name: &str, skipped: u64) -> Result<()>;

    /// It never gives [`Received::End`], since a segment may always grow.
    fn read(&mut self, buffer: &mut [u8]) -> Result<Received>;

    /// It becomes readable when there may be more, once a read has found nothing.
    fn fd(&self) -> BorrowedFd<'_>;

    /// Whether it is told when a file of the store comes or goes.
    fn is_told_of_files(&self) -> bool {
        false
    }

    /// Whether it has been told that since this was last asked.
    fn has_other_files(&self) -> bool {
        false
    }
}

/// One store, which may have gone.
#[derive(Debug, Clone)]
pub(crate) struct Store {
    host: Host,
    dir: PathBuf,
    id: u64,
}

/// What a keeper can be asked to do.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Request<'a> {
    /// Stay until a matching `Leave`, or until the asker's [`Reader`] has gone.
    Join,
    Leave,
    /// Stay until `Stop`.
    Log,
    Keep(u64),
    Stop,
    /// Append all later output to this file, which is quoted for a shell.
    Copy(&'a str),
}

/// The name of a file that the keeper removes once it has carried out a request.
pub(crate) struct Ticket(String);

impl Store {
    /// Makes a store that has no keeper yet. The caller removes it if it never gets one.
    pub fn make(host: &Host) -> Result<Self> {
        let id = random();
        let store = Self {
            host: host.clone(),
            dir: host.temp_dir().join(format!("{PREFIX}{id:012x}")),
            id,
        };
        let settings = format!("first={FIRST_NAME} segment={SEGMENT}");
        let settings = format!("{settings} for_a_log={FOR_A_LOG} for_watches={FOR_WATCHES}");
        let keeper = format!("{settings}\n{}", include_str!("keeper.sh"));
        let files = [
            ("version", &*format!("{VERSION}\n")),
            ("keeper", &keeper),
            ("keep", &format!("{FOR_WATCHES}\n")),
            (&name_of(0), ""),
            ("open", ""),
            ("sound", ""),
            ("kept", ""),
        ];
        let made = host.make_store(&store.dir, &files);
        made.inspect_err(|_| store.remove()).map(|()| store)
    }

    /// The store at `dir`, if that has a store's name. The path comes from an option, which anybody
    /// can set to anything.
    pub fn at(host: &Host, dir: &Path) -> Option<Self> {
        let name = dir.file_name().filter(|_| dir.is_absolute())?.to_str()?;
        Some(Self {
            host: host.clone(),
            dir: dir.into(),
            id: u64::from_str_radix(name.strip_prefix(PREFIX)?, 16).ok()?,
        })
    }

    /// The same store, with steps that are held to the limits of `host`.
    pub fn on(&self, host: &Host) -> Self {
        Self {
            host: host.clone(),
            ..self.clone()
        }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// What tells it from any other store that its pane has had.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The command for the pane's pipe, where `at` is the [`dir`](Self::dir) quoted for a shell. It
    /// first gives up its stdout, because tmux would type what is printed there into the pane.
    pub fn command(at: &str) -> String {
        format!("exec >/dev/null; cd {at} && . ./keeper")
    }

    /// `None` if it has gone.
    pub fn contents(&self) -> Result<Option<Contents>> {
        let Some(listing) = self.host.list_store(&self.dir)? else {
            return Ok(None);
        };
        let version = String::from_utf8_lossy(listing.version.trim_ascii());
        if version != VERSION {
            let cause = format!("it has format {version:?}, and this tmuxkit reads {VERSION}");
            return Err(self.failure("read", io::ErrorKind::InvalidData, cause));
        }
        Ok(Contents::of(listing))
    }

    /// Refuses a store that has stopped taking its pane's output before that ended.
    pub fn require_sound(&self, contents: &Contents) -> Result<()> {
        let (kind, cause) = match contents.flow {
            Flow::Open | Flow::Ended => return Ok(()),
            Flow::Full => (
                io::ErrorKind::StorageFull,
                "the disk is full, or a limit on files has been reached; `stop_pipe` starts afresh",
            ),
            Flow::Killed => (
                io::ErrorKind::BrokenPipe,
                "the process that wrote it was killed",
            ),
        };
        Err(self.failure("keep", kind, cause))
    }

    pub(crate) fn failure(
        &self,
        verb: &str,
        kind: io::ErrorKind,
        cause: impl Into<String>,
    ) -> Error {
        let action = format!("{verb} the pane's output in {:?}", self.dir);
        Error::io(action, io::Error::new(kind, cause.into()))
    }

    /// Sends a request, and does not wait for the keeper.
    pub fn post(&self, request: Request) -> Result<Ticket> {
        let ticket = format!("ticket-{:012x}", random());
        let (word, number, text) = match request {
            Request::Join => ("join", 0, String::new()),
            Request::Leave => ("leave", 0, String::new()),
            Request::Log => ("log", 0, String::new()),
            Request::Keep(bytes) => ("keep", bytes.min(FIRST_NAME), String::new()),
            Request::Stop => ("stop", 0, String::new()),
            Request::Copy(file) => ("copy", 0, format!("file={file}\n")),
        };
        let line = format!("{word} {ticket} {number}\n");
        let posted = self.host.post_request(&self.dir, &ticket, &text, &line);
        match request {
            Request::Join | Request::Leave => posted,
            _ => self.host.noting_change(posted),
        }?;
        Ok(Ticket(ticket))
    }

    /// What it holds once the keeper has dealt with `ticket`, or `None` if it has gone. If the
    /// keeper is slow, `check_up` is called now and then, and may end the wait with an error.
    pub fn answer(
        &self,
        ticket: &Ticket,
        mut check_up: impl FnMut() -> Result<()>,
    ) -> Result<Option<Contents>> {
        let deadline = self.host.limits().step();
        let (mut pace, mut silence) = (Pace::new(deadline), deadline.at_most(SILENCE));
        loop {
            let Some(contents) = self.contents()? else {
                return Ok(None);
            };
            if let Some(tool) = contents.missing_tool() {
                return Err(tools::missing(tool));
            }
            if !contents.has(&ticket.0) {
                return Ok(Some(contents));
            }
            if contents.flow == Flow::Killed {
                self.require_sound(&contents)?;
            }
            if !pace.pause() {
                let late = self.failure("keep", io::ErrorKind::TimedOut, "its keeper is silent");
                return Err(deadline.unless_cancelled(late));
            }
            if silence.passed() {
                check_up()?;
                silence = deadline.at_most(SILENCE);
            }
        }
    }

    /// Sends a request, and returns the [`answer`](Self::answer). If that is the store's end, its
    /// keeper is given a moment to remove the output from the disk.
    pub fn ask(&self, request: Request) -> Result<Option<Contents>> {
        let answer = self.answer(&self.post(request)?, || Ok(()))?;
        if answer.is_none() {
            let is_gone = || !matches!(self.host.exists(&self.dir), Ok(true));
            Pace::new(self.host.limits().deadline(REMOVING)).until(is_gone);
        }
        Ok(answer)
    }

    /// Has `bell` ring whenever the store changes, if its machine can tell that for nothing.
    pub fn tie(&self, bell: &Bell) -> Option<Cord> {
        self.host.tie_bell(&self.dir, bell)
    }

    /// Removes a store that has no keeper.
    pub fn remove(&self) {
        self.host.remove_dir(&self.dir);
    }

    /// `None` if it has gone.
    fn tap(&self) -> Result<Option<Box<dyn Tap>>> {
        match self.host.direct_tap(&self.dir) {
            None => tail::open(&self.host, &self.dir),
            tap => Ok(tap),
        }
    }
}

impl Contents {
    /// Whether it is copying to the file that `ticket` asked for.
    pub fn copies_for(&self, ticket: &Ticket) -> bool {
        self.after("copy-") == Some(&ticket.0)
    }
}
