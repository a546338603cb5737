//! Recording what a pane prints, with its times.
//!
//! One thread notes when each piece of output comes. Another writes the file, since it may have to
//! wait for the disk, or for tmux to tell a size.

mod cast;
mod size;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use crate::base::clock::Clock;
use crate::base::error::{Error, Result};
use crate::base::thread::Thread;
use crate::command::{Failure, Obstacle, Operate};
use crate::objects::pane::Pane;
use crate::transport::OwnFile;
use crate::watch::PaneWatch;
use cast::Cast;
use size::Gauge;

/// How long either thread waits for output before it looks about.
const TICK: Duration = Duration::from_millis(20);
/// How many pieces of output may wait to be written. The watch keeps more.
const BACKLOG: usize = 64;
/// How long output that has reached the store is given to reach the recording.
const SILENCE: Duration = Duration::from_millis(250);
/// How long a program that goes on printing is waited for.
const LINGER: Duration = Duration::from_secs(1);

/// How long the screen's place in the output is looked for. After that a few bytes may be doubled.
const FINDING: Duration = Duration::from_secs(1);

/// Some output, and when it came.
type Piece = (Instant, Vec<u8>);

/// A recording that is under way; see [`Pane::record`].
///
/// Dropping it stops it at once. The file is then whole, but may lack the latest output.
#[derive(Debug)]
#[must_use = "a recording stops when it is dropped"]
pub struct Recording {
    pane: Pane,
    stop: Arc<OnceLock<Stop>>,
    threads: Vec<Thread<Result<()>>>,
}

/// When to stop listening, unless the output ends first.
#[derive(Debug)]
struct Stop {
    asked: Instant,
    at_the_latest: Duration,
    after_silence: Duration,
}

impl Pane {
    /// Records the screen as it is, and then what the pane's program prints, with its times and
    /// each change of size. Needs the `screen` feature.
    ///
    /// The file is in asciicast's version 2, which `asciinema play` reads. It is on the caller's
    /// machine, even with a launcher, and one that is there already is replaced. To record from the
    /// first byte to the last, make the pane with [`held`](crate::Split::held) and
    /// [`drain_on_exit`](crate::Split::drain_on_exit).
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::NewSession;
    ///
    /// let program = NewSession::new().argv(["echo", "hello"]).held().drain_on_exit();
    /// let pane = server.new_session(program)?.pane;
    /// let file = server.dir().join("hello.cast");
    ///
    /// let recording = pane.record(&file)?;
    /// pane.release()?;
    /// pane.wait_for_exit(patience)?;
    /// recording.finish()?;
    /// assert!(std::fs::read_to_string(file)?.contains(r#","o","hello"#));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`watch`](Self::watch), and [`Io`](Error::Io) if the file cannot be written.
    #[doc(alias = "asciinema", alias = "asciicast")]
    pub fn record(&self, file: impl AsRef<Path>) -> Result<Recording> {
        self.operate(|pane| {
            let (screen, watch) = match pane.mirror_or_guess(Some(FINDING)) {
                // Only a control client can follow such a pane, and nothing joins that to a screen.
                Err(Failure::Blocked(Obstacle::Piped, _)) => {
                    let watch = pane.watch()?;
                    (pane.screen()?, watch)
                }
                mirror => mirror.map_err(Failure::into_error)?,
            };
            let clock = pane.clock().clone();
            let start = clock.now();
            let gauge = Gauge::new(pane)?;
            let file = OwnFile::create(file.as_ref())?;
            let mut cast = Cast::begin(file, gauge.size, pane.limits().detached())?;
            cast.output(Duration::ZERO, &screen.to_ansi())?;

            let mut recording = Recording {
                pane: pane.clone(),
                stop: Arc::default(),
                threads: Vec::new(),
            };
            let (sender, receiver) = mpsc::sync_channel(BACKLOG);
            let stop = recording.stop.clone();
            let listeners_clock = clock.clone();
            recording.spawn(move || listen(watch, &listeners_clock, &stop, &sender))?;
            recording.spawn(move || write(cast, gauge, &clock, start, &receiver))?;
            Ok(recording)
        })
    }
}

impl Recording {
    /// Waits for the output that is on its way, and ends the recording.
    ///
    /// If the program has ended, that is all of its output. Otherwise it is what the screen shows,
    /// and what comes until the pane has been silent for a quarter of a second, or for a second at
    /// most.
    ///
    /// # Errors
    /// The error that stopped the recording early, such as [`Io`](Error::Io) for a full disk or
    /// [`Gap`](Error::Gap) for one that was too slow. The file has all that came before it.
    pub fn finish(mut self) -> Result<()> {
        self.pane.clone().operate(|pane| {
            // The recording ends even if this fails, so the call cannot be made again.
            pane.limits().note_change();
            let asked = pane.clock().now();
            let has_ended = match pane.info() {
                Err(error) if error.is_gone() => true,
                info => info?.dead,
            };
            // The output has the same way to come as that answer had.
            let way = pane.clock().since(asked);
            if has_ended {
                return self.stop(pane.limits().step().remaining(), Duration::MAX);
            }
            wait_for_the_store(pane)?;
            self.stop(LINGER + way, SILENCE + way)
        })
    }

    fn spawn(&mut self, work: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
        let thread = Thread::spawn("tmuxkit-record", work);
        let thread = thread.map_err(|error| Error::io("start a recording's thread", error))?;
        self.threads.push(thread);
        Ok(())
    }

    fn stop(&mut self, at_the_latest: Duration, after_silence: Duration) -> Result<()> {
        self.stop.get_or_init(|| Stop {
            asked: self.pane.clock().now(),
            at_the_latest,
            after_silence,
        });
        let lost = || Error::io("go on recording", io::Error::other("its thread has gone"));
        let ends = self
            .threads
            .drain(..)
            .map(|thread| thread.join().ok_or_else(lost)?);
        ends.collect::<Vec<_>>().into_iter().collect()
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let _ = self.stop(Duration::ZERO, Duration::ZERO);
    }
}

/// Waits until the store has what the screen shows, if the pane still has one.
fn wait_for_the_store(pane: &Pane) -> Result<()> {
    let deadline = pane.limits().step();
    match pane.store() {
        Ok(Some((store, _))) if !store.catch_up(deadline)? => {
            let late = store.failure("keep", io::ErrorKind::TimedOut, "its processes are held up");
            Err(deadline.unless_cancelled(late))
        }
        Err(error) if !error.is_gone() => Err(error),
        _ => Ok(()),
    }
}

fn listen(
    mut watch: PaneWatch,
    clock: &Clock,
    stop: &OnceLock<Stop>,
    pieces: &SyncSender<Piece>,
) -> Result<()> {
    let mut heard = clock.now();
    loop {
        match watch.recv_timeout(TICK) {
            Ok(Some(bytes)) => {
                // If the other thread has ended, it has the reason.
                if pieces.send((clock.now(), bytes)).is_err() {
                    return Ok(());
                }
                heard = clock.now();
            }
            Err(Error::WaitTimedOut { .. }) => {}
            ended => return ended.map(drop),
        }
        if let Some(stop) = stop.get()
            && (clock.since(stop.asked) >= stop.at_the_latest
                || clock.since(heard.max(stop.asked)) >= stop.after_silence)
        {
            return Ok(());
        }
    }
}

fn write(
    mut cast: Cast,
    mut gauge: Gauge,
    clock: &Clock,
    start: Instant,
    pieces: &Receiver<Piece>,
) -> Result<()> {
    loop {
        let batch: Vec<Piece> = match pieces.recv_timeout(TICK) {
            Ok(first) => [first]
                .into_iter()
                .chain(pieces.try_iter().take(BACKLOG))
                .collect(),
            Err(RecvTimeoutError::Timeout) => Vec::new(),
            Err(RecvTimeoutError::Disconnected) => return cast.end(),
        };
        let time = batch.first().map_or(clock.now(), |&(time, _)| time);
        // The size is read after the output has come and written before it, so a program's answer
        // to a new size is never played at the old one.
        let change = gauge.change(!batch.is_empty());
        if let Ok(Some(size)) = change {
            cast.resize(time - start, size)?;
        }
        batch
            .iter()
            .try_for_each(|(time, bytes)| cast.output(*time - start, bytes))?;
        change?;
    }
}
