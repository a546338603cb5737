//! Following a job to its end, and collecting its status and output.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::RunOutput;
use super::cut_short::Fate;
use super::job::{Job, not_found};
use super::ledger::{Ended, Interest, Ledger, Live, State};
use super::transcript::Transcript;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Kind, Result};
use crate::base::pace::Pace;
use crate::base::text::Text;
use crate::command::Operate;
use crate::host::{Attendance, Progress, Step};

/// How often tmux is asked whether the pane still lives, while a stage shows that its job runs.
const CHECK_UP: Duration = Duration::from_millis(500);
/// How long the last marker may take to come through the terminal.
const LAST_MARKER: Duration = Duration::from_secs(5);
/// Where only tmux can tell of the end, a look is followed by a rest this many times as long.
const REST_RATIO: u32 = 20;
const LONGEST_REST: Duration = Duration::from_millis(700);
/// A job counts as watched if no more time than this passes between two looks at it.
const WATCHED: Duration = Duration::from_millis(1500);

/// What becomes of a job's entry once its status is known.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Collect {
    Keep,
    /// It is taken away, unless somebody has asked for the job.
    Finally,
}

/// What can be told of a job without asking tmux.
#[derive(Clone, Copy, PartialEq)]
enum Hint {
    Running,
    /// It may have ended.
    Look,
    /// Only tmux can tell, and it has just been asked.
    Rest,
}

/// What a [`Job`] and its clones remember from look to look.
#[derive(Default)]
pub(super) struct Memory {
    ran: OnceLock<RunOutput>,
    /// What the stage said once it had a status, and when.
    ended: OnceLock<(Progress, Instant)>,
    looks: Mutex<Looks>,
}

#[derive(Default)]
struct Looks {
    /// When the job was last seen not to have ended.
    unfinished: Option<Instant>,
    /// When asking tmux is worth it again.
    due: Option<Instant>,
    /// The newest output, for the error if the pane goes.
    shown: Text,
}

impl Memory {
    fn looks(&self) -> MutexGuard<'_, Looks> {
        self.looks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps `progress` if it can change no more.
    pub fn note(&self, progress: Progress) {
        if let Step::Ended(_) = progress.step {
            self.ended.get_or_init(|| (progress, Instant::now()));
        }
    }

    pub fn saw_it_unfinished(&self) {
        self.looks().unfinished = Some(Instant::now());
    }

    /// Whether the job was seen unfinished so lately that nobody can have used its shell since.
    pub fn is_watched(&self) -> bool {
        let unfinished = self.looks().unfinished;
        unfinished.is_some_and(|seen| seen.elapsed() < WATCHED)
    }
}

impl Job {
    /// What the stage says of the job. A typed job's shell reports only on the screen.
    pub(super) fn progress(&self) -> Result<Option<Progress>> {
        if let Some(&(progress, read)) = self.memory.ended.get() {
            let age = progress.age + read.elapsed();
            return Ok(Some(Progress { age, ..progress }));
        }
        let staged = self.live.as_ref().filter(|live| !live.typed);
        let progress = |live: &Live| self.pane.daemon.host().progress(&live.stage);
        let progress = staged.map(progress).transpose()?;
        Ok(progress.inspect(|&progress| self.memory.note(progress)))
    }

    /// Whether [`try_wait`](Self::try_wait) is worth calling. This asks tmux nothing.
    pub(in crate::drive) fn may_have_ended(&self) -> bool {
        self.hint() == Hint::Look
    }

    /// Whether only its pane's text tells of its end.
    pub(in crate::drive) fn is_typed(&self) -> bool {
        self.live.as_ref().is_some_and(|live| live.typed)
    }

    /// Whether its shell seems to have logged a status. This is cheap enough to ask very often.
    pub(in crate::drive) fn seems_finished(&self) -> bool {
        let host = self.pane.daemon.host();
        let has_status = |live: &Live| !live.typed && host.may_have_status(&live.stage);
        self.live.as_ref().is_some_and(has_status)
    }

    fn hint(&self) -> Hint {
        let step = self.progress().ok().flatten().map(|progress| progress.step);
        let due = self.memory.looks().due;
        match step {
            Some(step) if step.is_in_use() => {
                self.memory.saw_it_unfinished();
                Hint::Running
            }
            Some(Step::Ended(_)) => Hint::Look,
            _ if due.is_some_and(|due| Instant::now() < due) => Hint::Rest,
            _ => Hint::Look,
        }
    }

    pub(super) fn follow(
        &self,
        attendance: Option<Attendance>,
        collect: Collect,
        deadline: Deadline,
    ) -> Result<RunOutput> {
        let mut pace = Pace::new(deadline);
        let mut checked = Instant::now();
        loop {
            let hint = self.hint();
            let is_last = deadline.passed();
            if is_last || checked.elapsed() > CHECK_UP || hint == Hint::Look {
                if let Some(ran) = self.check(collect, deadline)? {
                    return Ok(ran);
                }
                checked = Instant::now();
            }
            if is_last {
                let what = format!("the command in pane {} to end", self.pane);
                return Err(deadline.missed(what, self.so_far()?));
            }
            pace.pause_with(|due| match &attendance {
                Some(attendance) if hint == Hint::Running => attendance.rest(due),
                _ => due.sleep(),
            });
        }
    }

    /// Looks once, and returns how the job ended if it has.
    pub(super) fn check(&self, collect: Collect, wait: Deadline) -> Result<Option<RunOutput>> {
        if let Some(ran) = self.memory.ran.get() {
            return Ok(Some(ran.clone()));
        }
        let began = Instant::now();
        let ran = self
            .look(collect, wait)
            .map_err(|error| self.closed(error))?;
        if let Some(ran) = ran {
            return Ok(Some(self.memory.ran.get_or_init(|| ran).clone()));
        }
        self.memory.saw_it_unfinished();
        let rest = (began.elapsed() * REST_RATIO).min(LONGEST_REST);
        self.memory.looks().due = Some(Instant::now() + rest);
        Ok(None)
    }

    fn look(&self, collect: Collect, wait: Deadline) -> Result<Option<RunOutput>> {
        // The stage is read first. Whoever removes it has put the status in the ledger by then.
        let progress = self.progress()?;
        let seen = Transcript::glance(&self.pane, self.id)?;
        let live = match seen.ledger.find(self.id).map(|entry| entry.state.clone()) {
            Some(State::Live(live)) => live,
            Some(State::Ended(ended)) => {
                let seen = seen.deepen(&self.pane, ended.history)?;
                self.record(seen.ledger.clone(), Some(ended), collect);
                return Ok(Some(seen.output(ended)));
            }
            Some(State::Queued(_)) | None => return Err(not_found(&self.pane, self.id, "")),
        };
        let Progress { step, split, age } = progress.unwrap_or_default();
        self.memory.looks().shown = seen.so_far();
        let lives = seen.first == Some(live.first);
        if step.is_in_use() && lives {
            return Ok(None);
        }

        let mut seen = seen.deepen(&self.pane, live.history)?;
        let status = match step {
            Step::Ended(status) => Some(status),
            _ => seen.status(),
        };
        let fate = match status {
            Some(status) => {
                if lives && live.asked.is_none() {
                    let left = LAST_MARKER.saturating_sub(age);
                    seen = self.with_last_marker(seen, &live, left, wait)?;
                }
                let ended = Ended {
                    status,
                    history: live.history,
                    lines: live.asked,
                    split,
                };
                Fate::Ended(ended, seen.output(ended))
            }
            None if !lives => return Err(self.pane.dead(seen.so_far())),
            None if live.typed || step == Step::Abandoned => self.fate(&live, &seen, split)?,
            None => Fate::Lost,
        };
        match fate {
            Fate::Open => Ok(None),
            Fate::Ended(ended, ran) => {
                self.record(seen.ledger, Some(ended), collect);
                Ok(Some(ran))
            }
            Fate::Lost => {
                self.record(seen.ledger, None, collect);
                let detail = ", whose status was lost before anybody asked for it,";
                Err(not_found(&self.pane, self.id, detail))
            }
        }
    }

    /// The status is here, and the last marker may be on its way through the terminal for `left`.
    fn with_last_marker(
        &self,
        mut seen: Transcript,
        live: &Live,
        left: Duration,
        wait: Deadline,
    ) -> Result<Transcript> {
        let mut pace = Pace::new(self.pane.daemon.deadline(left));
        while !seen.has_end() && pace.pause() {
            seen = self.transcript(live)?;
        }
        if !seen.has_end() && wait.is_cancelled() {
            return Err(Error::Cancelled);
        }
        Ok(seen)
    }

    pub(super) fn transcript(&self, live: &Live) -> Result<Transcript> {
        Transcript::glance(&self.pane, self.id)?.deepen(&self.pane, live.history)
    }

    /// The output of a job that has not ended.
    pub(super) fn so_far(&self) -> Result<Text> {
        let Some(live) = &self.live else {
            return Ok(Text::default());
        };
        let seen = self.transcript(live);
        Ok(seen.map_err(|error| self.closed(error))?.so_far())
    }

    /// Puts how the job `ended` in the ledger, or takes its entry away, and removes its stage.
    fn record(&self, ledger: Ledger, ended: Option<Ended>, collect: Collect) {
        let updated = ledger.update(&self.pane, |entries| {
            entries.retain_mut(|entry| {
                if entry.id != self.id {
                    return true;
                }
                if let (Some(ended), Some(_)) = (ended, entry.live()) {
                    entry.state = State::Ended(ended);
                }
                let is_wanted = collect == Collect::Keep || entry.interest != Interest::Caller;
                is_wanted && entry.live().is_none()
            });
        });
        // After a failure the stage still has the status, and the next to look records it.
        if updated.is_ok() {
            self.clear_stage();
        }
    }

    fn clear_stage(&self) {
        if let Some(live) = &self.live {
            self.pane.daemon.host().clear_stage(&live.stage);
        }
    }

    /// A pane that closes under a job has died, and the job's stage is of no more use.
    pub(super) fn closed(&self, error: Error) -> Error {
        let error = match error {
            Error::NotFound { kind, .. } if kind != Kind::Job => {
                self.pane.dead(self.memory.looks().shown.clone())
            }
            error => error,
        };
        if matches!(error, Error::PaneDead { .. } | Error::Stale { .. }) {
            self.clear_stage();
        }
        error
    }
}
