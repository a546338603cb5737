//! A command that has started, and that any process can wait for.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::RunOutput;
use super::follow::{Collect, Memory};
use super::ledger::{Entry, Interest, Ledger, Live, State};
use super::transcript::Transcript;
use crate::base::error::{Error, Kind, Result};
use crate::base::id::PaneId;
use crate::base::pace::Pace;
use crate::base::text::Text;
use crate::command::{Daemon, Operate, operate_through};
use crate::host::Step;
use crate::objects::pane::Pane;
use crate::objects::token::{Resumable, Saved, Token};

/// How long a program is given to come to the front before Ctrl-C is pressed. A shell can lose the
/// signal while it is starting one.
const STARTING_A_PROGRAM: Duration = Duration::from_millis(200);

/// A command that was started in a pane's shell by [`Pane::start`].
///
/// It runs on when this is dropped, and when this process ends. Any process can get it again from
/// its [`token`](Self::token) or from [`Pane::job`]. A pane remembers its last 32 jobs.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let pane = server.new_session("work")?.pane;
/// # let patience = std::time::Duration::from_secs(30);
/// let job = pane.start("read name; echo hello $name")?;
/// assert_eq!(job.try_wait()?, None);
/// pane.send_line("world")?;
/// assert_eq!(job.wait(patience)?.output, "world\nhello world\n");
/// # Ok::<(), tmuxkit::Error>(())
/// ```
#[derive(Clone)]
pub struct Job {
    pub(super) pane: Pane,
    pub(super) id: u64,
    /// Its entry, unless it had ended when this was made.
    pub(super) live: Option<Live>,
    pub(super) memory: Arc<Memory>,
}

impl Job {
    pub(super) fn of(pane: &Pane, entry: &Entry) -> Self {
        Self {
            pane: pane.clone(),
            id: entry.id,
            live: entry.live().cloned(),
            memory: Arc::default(),
        }
    }

    /// Returns the pane that it was started in.
    #[must_use]
    pub fn pane(&self) -> &Pane {
        &self.pane
    }

    /// Returns the job's status and output if it has ended. See [`Job`] for an example.
    ///
    /// # Errors
    /// The [usual errors](Error). [`PaneDead`](Error::PaneDead) if the pane's program ended before
    /// the job did, or the pane has gone. [`NotFound`](Error::NotFound) if the pane no longer
    /// remembers the job, or if the job was cut short and later commands have replaced its status.
    pub fn try_wait(&self) -> Result<Option<RunOutput>> {
        let deadline = self.pane.daemon.deadline(Duration::MAX);
        self.check(Collect::Keep, deadline)
    }

    /// Waits for the job to end. Meanwhile, others who would start a job in the pane wait for their
    /// turn. See [`Job`] for an example.
    ///
    /// # Errors
    /// As [`try_wait`](Self::try_wait). [`WaitTimedOut`](Error::WaitTimedOut) holds the output so
    /// far; the job goes on, and can be waited for again.
    pub fn wait(&self, timeout: Duration) -> Result<RunOutput> {
        self.operate_waiting(timeout, |job, deadline| {
            let attend = |live: &Live| job.pane.daemon.host().attend(&live.stage);
            job.follow(job.live.as_ref().and_then(attend), Collect::Keep, deadline)
        })
    }

    /// Returns what the job has printed so far, or all of it if it has ended.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let job = pane.start("echo listening; sleep 100")?;
    /// pane.wait_for_text("listening", patience)?;
    /// assert_eq!(job.output()?, "listening\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`try_wait`](Self::try_wait).
    pub fn output(&self) -> Result<Text> {
        match self.try_wait()? {
            Some(ran) => Ok(ran.output),
            None => self.so_far(),
        }
    }

    /// Presses Ctrl-C, unless the job has ended. It never reaches a later job. A program may take
    /// its time to end, or ignore the signal.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let job = pane.start("sleep 100")?;
    /// job.interrupt()?;
    /// assert_eq!(job.wait(patience)?.status, 130);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`try_wait`](Self::try_wait) and [`Pane::send_text`]. [`PaneBusy`](Error::PaneBusy) if
    /// the job is a shell, and a later job is running in that.
    pub fn interrupt(&self) -> Result<()> {
        let daemon = &self.pane.daemon;
        let deadline = daemon.deadline(daemon.limits().timeout);
        drop(self.pane.harmful()?);
        self.let_it_start();
        loop {
            let ledger = Transcript::glance(&self.pane, self.id)
                .map_err(|error| self.closed(error))?
                .ledger;
            if self.try_wait()?.is_some() {
                return Ok(());
            }
            let later = ledger
                .entries
                .iter()
                .skip_while(|entry| entry.id != self.id);
            if later.skip(1).any(|entry| entry.live().is_some()) {
                return Err(self.pane.busy("a later job is running inside this one"));
            }
            if self.pane.type_unless_replaced(&ledger, b"\x03")? {
                return Ok(());
            }
            if deadline.passed() {
                return Err(deadline.unless_cancelled(self.pane.busy("other callers are using it")));
            }
        }
    }

    /// If the job has only just begun, waits a moment for a program to be in front.
    fn let_it_start(&self) {
        let Some(live) = &self.live else { return };
        let host = self.pane.daemon.host();
        let Ok(progress) = host.progress(&live.stage) else {
            return;
        };
        let tty = self.pane.format("#{pane_tty}").ok();
        let has_program = || {
            let front = |tty| host.front(live.first, Path::new(tty)).ok();
            let leader = tty.as_ref().and_then(front).and_then(|front| front.leader);
            !live.typed && leader.is_some_and(|leader| leader.pid != live.front && !leader.forked)
        };
        if live.typed || progress.step.is_in_use() {
            let left = STARTING_A_PROGRAM.saturating_sub(progress.age);
            Pace::new(self.pane.daemon.deadline(left)).until(has_program);
        }
    }

    /// Returns a [`Token`] from which any process can get this job.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Job, Token};
    ///
    /// let saved = pane.start("echo built; false")?.token()?.to_string();
    ///
    /// let token: Token<Job> = saved.parse()?;
    /// let ran = server.resume(&token)?.wait(patience)?;
    /// assert_eq!((ran.status, ran.output.to_str()), (1, Some("built\n")));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`Pane::token`].
    pub fn token(&self) -> Result<Token<Self>> {
        Token::new(&self.pane.daemon, &(self.pane.id(), self.id))
    }
}

impl Pane {
    /// Returns the pane's latest job, whichever process started it, even if it has ended.
    ///
    /// A [`run`](Self::run) counts while it lasts, and after a timeout. Once it has returned its
    /// output, it is no job any more.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// assert_eq!(pane.job()?, None);
    /// let started = pane.start("sleep 100")?;
    /// assert_eq!(pane.job()?, Some(started));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    pub fn job(&self) -> Result<Option<Job>> {
        let mut ledger = Ledger::read(self)?;
        loop {
            let Some(entry) = self.latest_job(&ledger)? else {
                return Ok(None);
            };
            if entry.interest != Interest::Caller {
                return Ok(Some(Job::of(self, entry)));
            }
            // Its `run` must now leave the status for others, unless it has just ended.
            let id = entry.id;
            ledger = ledger.update(self, |entries| {
                for entry in entries.iter_mut().filter(|entry| entry.id == id) {
                    entry.interest = Interest::Anyone;
                }
            })?;
        }
    }

    fn latest_job<'l>(&self, ledger: &'l Ledger) -> Result<Option<&'l Entry>> {
        for entry in ledger.entries.iter().rev() {
            let counts = match &entry.state {
                State::Queued(_) => false,
                State::Ended(_) => entry.interest != Interest::Past,
                State::Live(live) if live.typed => true,
                State::Live(live) => match self.daemon.host().progress(&live.stage)?.step {
                    Step::Unstarted | Step::Ready => false,
                    // Somebody may have collected it since the ledger was read.
                    Step::Gone => entry.interest != Interest::Caller,
                    _ => true,
                },
            };
            if counts {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }
}

operate_through!(Job, pane);

impl Resumable for Job {}

impl Saved for Job {
    const KIND: &'static str = "job";
    type Body = (PaneId, u64);

    fn find(daemon: &Daemon, (pane, id): Self::Body) -> Result<Self> {
        let pane = Pane::new(daemon, pane);
        match Ledger::read(&pane)?.find(id) {
            Some(entry) => Ok(Self::of(&pane, entry)),
            None => Err(not_found(&pane, id, "")),
        }
    }
}

/// The error for a job that its pane does not list. `detail` follows the job's name.
pub(super) fn not_found(pane: &Pane, id: u64, detail: &str) -> Error {
    Error::NotFound {
        kind: Kind::Job,
        target: format!("{id:012x} in pane {pane}{detail}"),
        command: None,
    }
}

impl PartialEq for Job {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.pane == other.pane
    }
}

impl Eq for Job {}

impl Hash for Job {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Job({:012x} in {})", self.id, self.pane)
    }
}
