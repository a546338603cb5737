//! Taking turns at a pane's shell, between threads and between processes.
//!
//! A caller that finds another at work joins a queue in the [`Ledger`]. An entry holds others up
//! only while its stage is attended, so a caller that is killed is simply passed over.

use std::mem;
use std::time::Duration;

use super::job::Job;
use super::ledger::{Entry, Interest, Ledger, Live, State};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::base::random::random;
use crate::command::Operate;
use crate::drive::prompt::{Dialect, Fingerprint, Patience, Prompt, Sighting, Trust};
use crate::host::{Attendance, Host, Stage, Step};
use crate::objects::pane::Pane;

/// The longest pause between two looks at the queue.
const QUEUE_PAUSE: Duration = Duration::from_millis(25);

/// How long tmux is given to take away the entry of a caller that has failed.
const LEAVING: Duration = Duration::from_secs(2);

/// A job that has started, and that its caller still attends to.
pub(super) struct Started {
    pub job: Job,
    pub attendance: Option<Attendance>,
}

/// One caller's try at starting a job. Unless that starts, the drop takes its entry away.
pub(super) struct Turn<'a> {
    pub pane: &'a Pane,
    pub id: u64,
    pub deadline: Deadline<'a>,
    trust: Trust,
    interest: Interest,
    /// It is made once the pane has been seen.
    stage: Option<Stage>,
    /// Whether the ledger may hold this caller's entry.
    entered: bool,
    /// The jobs of others that have been looked at, in case they had ended.
    looked_at: Vec<u64>,
}

impl<'a> Turn<'a> {
    pub fn new(pane: &'a Pane, trust: Trust, interest: Interest, deadline: Deadline<'a>) -> Self {
        Self {
            pane,
            id: random(),
            deadline,
            trust,
            interest,
            stage: None,
            entered: false,
            looked_at: Vec::new(),
        }
    }

    fn host(&self) -> &'a Host {
        self.pane.daemon.host()
    }

    pub fn stage(&mut self, first: u32) -> Result<&Stage> {
        let stage = match self.stage.take() {
            Some(stage) => stage,
            None => self.host().stage(first)?,
        };
        Ok(self.stage.insert(stage))
    }

    /// Waits until no caller is ahead, the shell is at its prompt, and the status of each earlier
    /// job is safe.
    pub fn prompt(&mut self) -> Result<Prompt> {
        loop {
            let is_due = |ledger: &Ledger| self.is_behind(ledger) || self.unseen(ledger).is_some();
            let (deadline, trust) = (self.deadline, self.trust);
            match self.pane.sight(deadline, Patience::Short, trust, &is_due)? {
                Sighting::Due { ledger, first } if self.is_behind(&ledger) => {
                    self.queue(ledger, first)?;
                }
                Sighting::Due { ledger, .. } => {
                    if let Some(entry) = self.unseen(&ledger) {
                        self.look_at(entry)?;
                    }
                }
                Sighting::Prompt(prompt) => match self.uncollected(&prompt.ledger) {
                    Some(entry) => self.look_at(entry)?,
                    None => return Ok(prompt),
                },
            }
        }
    }

    /// Whether another caller is waiting for its job, or was in the queue before this one.
    fn is_behind(&self, ledger: &Ledger) -> bool {
        let place = ledger.entries.iter().position(|entry| entry.id == self.id);
        ledger.entries.iter().enumerate().any(|(at, entry)| {
            let comes_first = entry.live().is_some() || place.is_none_or(|place| at < place);
            let is_attended = |stage| self.host().is_attended(stage);
            entry.id != self.id && comes_first && entry.stage().is_some_and(is_attended)
        })
    }

    /// A typed job that has not been looked at. Only the screen tells whether it has ended.
    fn unseen<'l>(&self, ledger: &'l Ledger) -> Option<&'l Entry> {
        ledger.entries.iter().find(|entry| {
            entry.live().is_some_and(|live| live.typed) && !self.looked_at.contains(&entry.id)
        })
    }

    /// A staged job that has ended, and whose status somebody may still ask for.
    fn uncollected<'l>(&self, ledger: &'l Ledger) -> Option<&'l Entry> {
        ledger.entries.iter().find(|entry| {
            let has_ended = |step| matches!(step, Step::Ended(_) | Step::Abandoned);
            entry.interest != Interest::Caller
                && !self.looked_at.contains(&entry.id)
                && self.step(entry).is_some_and(has_ended)
        })
    }

    /// How far a staged job has got, if that can be told.
    fn step(&self, entry: &Entry) -> Option<Step> {
        let live = entry.live().filter(|live| !live.typed)?;
        Some(self.host().progress(&live.stage).ok()?.step)
    }

    /// Has the ledger record the status of an earlier job, if it has one.
    fn look_at(&mut self, entry: &Entry) -> Result<()> {
        self.looked_at.push(entry.id);
        match Job::of(self.pane, entry).try_wait() {
            // If it is the pane that has gone, the next look finds that out.
            Ok(_) | Err(Error::NotFound { .. } | Error::PaneDead { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Joins the queue, and waits until no caller is ahead.
    fn queue(&mut self, mut ledger: Ledger, first: u32) -> Result<()> {
        let entry = self.queued(first)?;
        self.entered = true;
        ledger = ledger.update(self.pane, |entries| put(entries, entry.clone()))?;
        let mut pace = Pace::new(self.deadline).at_most(QUEUE_PAUSE);
        while self.is_behind(&ledger) {
            if !pace.pause() {
                return Err(self.overtaken());
            }
            // A caller's stage is let go when it has finished, and also when it is killed.
            if !self.is_behind(&ledger) {
                ledger = Ledger::read(self.pane)?;
            }
        }
        Ok(())
    }

    /// The error for a caller that others have kept waiting until its deadline.
    fn overtaken(&self) -> Error {
        let busy = self.pane.busy("another caller's job is using it");
        self.deadline.unless_cancelled(busy)
    }

    fn queued(&mut self, first: u32) -> Result<Entry> {
        let stage = self.stage(first)?;
        stage.show()?;
        let stage = stage.path().into();
        Ok(self.entry(State::Queued(stage)))
    }

    fn entry(&self, state: State) -> Entry {
        Entry {
            id: self.id,
            interest: self.interest,
            state,
        }
    }

    /// Types `keys` at `prompt` and keeps this caller's place. False if the pane has moved on, and
    /// nothing was typed.
    pub fn type_at(&mut self, prompt: &Prompt, keys: &[u8]) -> Result<bool> {
        let entry = self.queued(prompt.first)?;
        let ledger = prompt.ledger.changed(|entries| put(entries, entry));
        self.type_and_store(prompt, keys, ledger)
    }

    /// Types the `line` that starts the job at `prompt`, and lists the job in the same invocation.
    /// `None` if the pane has moved on, and nothing was typed.
    pub fn start_at(&mut self, prompt: &Prompt, line: &[u8]) -> Result<Option<Entry>> {
        let stage = self.stage(prompt.first)?.path().into();
        let entry = self.entry(State::Live(Live {
            stage,
            typed: self.trust == Trust::Vouched,
            first: prompt.first,
            front: prompt.pid,
            history: prompt.history,
            prompt: Fingerprint::of(&prompt.line),
            asked: None,
        }));
        let (done, rest): (Vec<_>, Vec<_>) = (prompt.ledger.entries.iter().cloned())
            .partition(|other| other.id != self.id && self.is_done_with(other, prompt));
        let ledger = prompt.ledger.changed(|entries| {
            *entries = rest;
            for ended in entries.iter_mut().filter(|other| other.stage().is_none()) {
                ended.interest = Interest::Past;
            }
            put(entries, entry.clone());
        });
        if !self.type_and_store(prompt, line, ledger)? {
            return Ok(None);
        }
        for stage in done.iter().filter_map(Entry::stage) {
            self.host().clear_stage(stage);
        }
        Ok(Some(entry))
    }

    /// Whether nobody can want an entry once another job has started.
    fn is_done_with(&self, entry: &Entry, prompt: &Prompt) -> bool {
        match &entry.state {
            State::Queued(stage) => !self.host().is_attended(stage),
            State::Ended(_) => entry.interest == Interest::Caller,
            State::Live(live) if live.first != prompt.first => true,
            State::Live(_) => self.step(entry).is_some_and(|step| match step {
                Step::Ended(_) => entry.interest == Interest::Caller,
                step => !step.is_in_use(),
            }),
        }
    }

    fn type_and_store(&mut self, prompt: &Prompt, keys: &[u8], ledger: Ledger) -> Result<bool> {
        let before = mem::replace(&mut self.entered, true);
        let typed = self.pane.type_at(prompt, keys, &ledger)?;
        if !typed {
            self.entered = before;
            if self.deadline.passed() {
                return Err(self.overtaken());
            }
        }
        Ok(typed)
    }

    /// As [`prompt`](Self::prompt), and drops what may have been typed there. Ctrl-C is the one key
    /// that does so in every shell and editing mode, and the terminal takes it before any key
    /// binding can.
    pub fn cleared_prompt(&mut self) -> Result<Prompt> {
        let mut prompt = self.prompt()?;
        let mut was_ignored = false;
        loop {
            if let Some(user) = prompt.stranger {
                return Err(self.pane.busy(format!(
                    "its shell belongs to another user (uid {user}), who cannot read the \
                     command's private folder; `Run::assume_shell` needs none"
                )));
            }
            if prompt.bare || prompt.line.is_empty() {
                return Ok(prompt);
            }
            if prompt.fragile {
                return Err(self.pane.busy(
                    "text seems to be typed at its prompt, and Ctrl-C would also end a program \
                     that runs beside the shell",
                ));
            }
            let was_pressed = self.type_at(&prompt, b"\x03")?;
            let before = mem::replace(&mut prompt, self.prompt()?);
            if !was_pressed {
                continue;
            }
            if prompt.line != before.line {
                return Ok(prompt);
            }
            if !prompt.has_moved_from(&before) {
                if prompt.dialect != Dialect::Fish {
                    let reason = "text seems to be typed at its prompt, and Ctrl-C left it";
                    return Err(self.pane.busy(reason));
                }
                // Only fish draws no new prompt for Ctrl-C on an empty line. It also misses one
                // that comes as it is waking, so once shows nothing.
                if !mem::replace(&mut was_ignored, true) {
                    continue;
                }
            }
            self.pane.remember_as_bare(&prompt)?;
            return Ok(prompt);
        }
    }

    /// Leaves the job's entry and stage to whoever collects its status.
    pub fn started(mut self, entry: &Entry) -> Started {
        self.entered = false;
        let job = Job::of(self.pane, entry);
        job.memory.saw_it_unfinished();
        Started {
            job,
            attendance: self.stage.take().map(Stage::keep),
        }
    }
}

/// Puts `entry` in the place of the one with its id, or else at the end.
fn put(entries: &mut Vec<Entry>, entry: Entry) {
    match entries.iter_mut().find(|other| other.id == entry.id) {
        Some(place) => *place = entry,
        None => entries.push(entry),
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        // This calls the command off.
        self.stage = None;
        if !self.entered {
            return;
        }
        let mut limits = self.pane.limits().tidying();
        limits.timeout = limits.timeout.min(LEAVING);
        let pane = self.pane.under(limits);
        let leave = |entries: &mut Vec<Entry>| entries.retain(|entry| entry.id != self.id);
        // If this fails, the next caller finds the stage gone and drops the entry.
        let _ = Ledger::read(&pane).and_then(|ledger| ledger.update(&pane, leave));
    }
}
