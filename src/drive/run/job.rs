//! A command that has started, and that any process can wait for.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Instant;

use super::closing::Closing;
use super::collected::Collected;
use super::ledger::{Change, Entry, InLog, Interest, Ledger, Phase};
use super::status::StatusWait;
use super::transcript::RunOutput;
use crate::base::error::{Error, Kind, Result};
use crate::base::id::PaneId;
use crate::base::lock::lock;
use crate::base::text::Text;
use crate::command::{Daemon, Operate, operate_through};
use crate::drive::prompt::PromptWait;
use crate::drive::talk::QuestionWait;
use crate::host::{Progress, Step};
use crate::objects::pane::Pane;
use crate::objects::token::{Resumable, Saved, Token};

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
    /// Its entry, as that was when this was made.
    pub(super) entry: Entry,
    memory: Arc<Mutex<Memory>>,
}

/// What a [`Job`] and its clones remember, so that even the shortest waits add up to progress.
#[derive(Default)]
pub(super) struct Memory {
    pub ran: Option<RunOutput>,
    /// What the stage said once it had a status, and when.
    pub ended: Option<(Progress, Instant)>,
    /// The newest output, for the error if the pane goes.
    pub shown: Text,
    pub status: StatusWait,
    pub closing: Closing,
    pub prompt: Option<PromptWait>,
    pub question: Option<QuestionWait>,
    /// What has been read from the log, until `ran` has it.
    pub collected: Option<Collected>,
    /// Where it was in the log, once it has ended.
    pub in_log: Option<InLog>,
}

impl Job {
    pub(super) fn of(pane: &Pane, entry: &Entry) -> Self {
        Self {
            pane: pane.clone(),
            entry: entry.clone(),
            memory: Arc::default(),
        }
    }

    pub(super) fn memory(&self) -> MutexGuard<'_, Memory> {
        lock(&self.memory)
    }

    /// Returns the pane that it was started in.
    #[must_use]
    pub fn pane(&self) -> &Pane {
        &self.pane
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
        Token::new(&self.pane.daemon, &(self.pane.id(), self.entry.id))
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
        self.operate(|pane| {
            let mut ledger = Ledger::read(pane)?;
            while let Some(entry) = latest_job(pane, &ledger)? {
                if entry.interest != Interest::Caller {
                    return Ok(Some(Job::of(pane, entry)));
                }
                // Its `run` must now leave the status for others, unless it has just ended.
                let share = Change::Share(entry.id);
                ledger = ledger.update(pane, &share)?;
            }
            Ok(None)
        })
    }
}

fn latest_job<'l>(pane: &Pane, ledger: &'l Ledger) -> Result<Option<&'l Entry>> {
    for entry in ledger.entries.iter().rev() {
        let progress = entry.log().map(|stage| pane.daemon.host().progress(stage));
        let counts = match (&entry.phase, progress.transpose()?.map(|it| it.step)) {
            (Phase::Queued(..), _) | (_, Some(Step::Unstarted | Step::Ready)) => false,
            (Phase::Ended(_), _) => entry.interest != Interest::Past,
            // Somebody may have collected it since the ledger was read.
            (_, Some(Step::Gone)) => entry.interest != Interest::Caller,
            _ => true,
        };
        if counts {
            return Ok(Some(entry));
        }
    }
    Ok(None)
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
        self.entry.id == other.entry.id && self.pane == other.pane
    }
}

impl Eq for Job {}

impl Hash for Job {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.entry.id.hash(state);
    }
}

impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Job({:012x} in {})", self.entry.id, self.pane)
    }
}
