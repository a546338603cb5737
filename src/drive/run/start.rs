//! Starting a job: looking at the pane, and doing what the caller's [`Turn`] decides.
//!
//! Both routes take the same three steps at the shell:
//!
//! | step | staged | typed |
//! |---|---|---|
//! | prepare it | a test or Ctrl-C, unless its buffer is seen to be empty | a probe, which only a POSIX shell answers |
//! | type a line, and list the job | the line sources a script | the line is the command |
//! | see the job begin | hand the command over | wait for the first marker |

use std::cell::OnceCell;
use std::time::Duration;

use super::handover::{CHECK_UP, hand_over, unless_gone};
use super::job::Job;
use super::ledger::{Change, Entry, InLog, Interest, Ledger, Phase, Route};
use super::look::Look;
use super::marker::Markers;
use super::script::Repairs;
use super::transcript::Transcript;
use super::turn::{Action, Turn};
use super::{script, typed};
use crate::base::error::{Error, Kind, Result};
use crate::base::pace::Pace;
use crate::base::random::random;
use crate::command::Operate;
use crate::drive::prompt::{Dialect, Observer, Prompt};
use crate::host::store::Store;
use crate::host::{Attendance, Runner, Stage};
use crate::objects::pane::Pane;

/// The longest pause between two looks at the caller ahead.
const QUEUE_PAUSE: Duration = Duration::from_millis(25);
/// How long tmux is given to take away the entry of a caller that has failed.
const LEAVING: Duration = Duration::from_secs(2);

/// A job that has started, and its caller's hold on the turn.
pub(super) type Started = (Job, Option<Attendance>);

/// Returns once the shell has begun on `command`, within the time of the pane's operation.
pub(super) fn start(
    pane: &Pane,
    route: Route,
    interest: Interest,
    command: &[u8],
    log: Option<Store>,
) -> Result<Started> {
    let mut caller = Caller {
        pane,
        command,
        log,
        turn: Turn::new(random(), route, interest),
        stage: OnceCell::new(),
        probed: Dialect::Posix,
    };
    caller.take_turn().map_err(|error| match error {
        Error::Io { .. } => unless_gone(pane, error),
        error => error,
    })
}

/// One caller's try at starting a job. Unless that starts, the drop takes its entry away.
struct Caller<'a> {
    pane: &'a Pane,
    command: &'a [u8],
    /// The store of the pane's log, if the job is to be logged.
    log: Option<Store>,
    turn: Turn,
    /// It is made just before the caller first enters the ledger.
    stage: OnceCell<Stage>,
    /// What the probe has shown of the shell.
    probed: Dialect,
}

/// The entry that was listed with some keys, and a glance that was taken just after them.
struct Typed {
    entry: Entry,
    seen: Option<Transcript>,
}

impl Caller<'_> {
    fn take_turn(&mut self) -> Result<Started> {
        let (pane, deadline) = (self.pane, self.pane.deadline(Duration::MAX));
        let busy = |reason: &str| Err(deadline.unless_cancelled(pane.busy(reason)));
        let (mut observer, mut pace) = (Observer::default(), Pace::new(deadline));
        loop {
            let look = Look::take(pane, &mut observer, Some(self.turn.id))?;
            match self.turn.next(&look, pane.clock().now()) {
                Action::LookAgain => continue,
                Action::Pause(_) if pace.pause() => continue,
                Action::Pause(reason) | Action::GiveUp(reason) => return busy(&reason),
                Action::Queue(ahead) => {
                    if !self.turn.is_listed(&look) {
                        Ledger::join(pane, &self.queued(&look)?)?;
                    }
                    let Some(ahead) = ahead else { continue };
                    // A caller's stage is let go when it has finished, and also when it is killed.
                    let has_left = || !pane.daemon.host().is_attended(&ahead);
                    let wait = Pace::new(deadline.at_most(CHECK_UP)).at_most(QUEUE_PAUSE);
                    if !wait.until(has_left) && deadline.passed() {
                        return busy("another caller's job is using it");
                    }
                }
                Action::PassOver(entry) if entry.live().is_some() => {
                    // Its caller will find the result there, if it ever comes back.
                    look.ledger.update(pane, &Change::Share(entry.id))?;
                    self.collect(&entry)?;
                }
                Action::PassOver(entry) => {
                    look.ledger.update(pane, &Change::Leave(entry.id))?;
                }
                Action::CallOff => drop(look.ledger.press_ctrl_c(pane)?),
                Action::Collect(entry) => self.collect(&entry)?,
                Action::Prepare(keys, prompt) => self.prepare(&look, keys, prompt)?,
                Action::Start(prompt, is_bare) => {
                    if is_bare {
                        look.facts.view.remember_as_bare(pane)?;
                    }
                    if let Some(typed) = self.type_the_line(&look, prompt.dialect)? {
                        return self.see_it_begin(&look, &prompt, typed);
                    }
                }
            }
            if deadline.passed() {
                return busy("it did not come free for the command in time");
            }
            // Something has just happened in the pane, so the pauses start short again.
            pace = Pace::new(deadline.at_most(Duration::MAX));
        }
    }

    fn collect(&self, entry: &Entry) -> Result<()> {
        match Job::of(self.pane, entry).try_wait() {
            // If it is the pane that has gone, the next look finds that out.
            Ok(_) | Err(Error::NotFound { .. } | Error::PaneDead { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn prepare(&mut self, look: &Look, keys: String, prompt: Prompt) -> Result<()> {
        let (entry, spoiled) = (self.queued(look)?, self.turn.spoiled(look));
        let typed = self.type_and_list(look, &keys, entry, spoiled, None)?;
        if typed.is_some() && self.turn.note(keys, prompt) {
            self.probed = typed::wait_for_answer(self.pane, Markers { id: self.turn.id })?;
        }
        Ok(())
    }

    /// `None` if the pane has moved on, and nothing was done.
    fn type_the_line(&self, look: &Look, dialect: Dialect) -> Result<Option<Typed>> {
        let (host, markers) = (self.pane.daemon.host(), Markers { id: self.turn.id });
        let (stage, repairs) = (self.stage(look)?, Repairs::of(&look.facts, dialect));
        let mut runner = None;
        let line = match self.turn.route {
            Route::Staged => {
                if dialect == Dialect::Fish {
                    host.require_tool("cat")?;
                }
                let script = script::text(dialect, stage.path(), markers, repairs)?;
                match self.pane.tmux().uses_clients() {
                    true => runner = Some(stage.fill_for_a_client(&script)?),
                    false => stage.fill(&script)?,
                }
                script::starting_line(dialect, stage.path())?
            }
            Route::Typed => typed::command_line(self.probed, markers, repairs, self.command),
        };
        let mut entry = self.turn.job(look, stage.path(), &line);
        if let (Phase::Live(live), Some(log)) = (&mut entry.phase, &self.log) {
            live.origin.log = Some(self.place_in(log)?);
        }
        self.type_and_list(
            look,
            &line,
            entry,
            self.turn.done_with(look),
            runner.as_deref(),
        )
    }

    /// Where a job that starts now is in `log`.
    fn place_in(&self, log: &Store) -> Result<InLog> {
        let stopped = || Error::not_found(Kind::Log, format_args!("of pane {}", self.pane));
        let contents = log.contents()?.ok_or_else(stopped)?;
        log.require_sound(&contents)?;
        Ok(InLog {
            store: log.id(),
            start: contents.stored.end,
            end: None,
            is_partial: false,
        })
    }

    /// Types `keys`, lists `entry` and takes away the entries that are `done`, all or none.
    /// With a `runner` it also glances at the job.
    fn type_and_list<'l>(
        &self,
        look: &Look,
        keys: &str,
        entry: Entry,
        done: impl Iterator<Item = &'l Entry>,
        runner: Option<&dyn Runner>,
    ) -> Result<Option<Typed>> {
        let (pane, done) = (self.pane, Vec::from_iter(done));
        let change = Change::Replace(entry.clone(), done.iter().map(|entry| entry.id).collect());
        let seen = match runner {
            Some(runner) => look
                .type_and_glance(pane, keys, &change, (entry.id, runner))
                .map_err(|error| Job::of(pane, &entry).closed(error))?
                .map(Result::ok),
            None => look.type_at(pane, keys, &change)?.then_some(None),
        };
        if seen.is_some() {
            let stages = done.into_iter().filter_map(Entry::stage);
            stages.for_each(|stage| pane.daemon.host().clear_stage(stage));
        }
        Ok(seen.map(|seen| Typed { entry, seen }))
    }

    fn see_it_begin(&mut self, look: &Look, prompt: &Prompt, typed: Typed) -> Result<Started> {
        let Typed { entry, seen } = typed;
        let (pane, job) = (self.pane, Job::of(self.pane, &entry));
        if self.turn.route == Route::Staged {
            hand_over(&job, self.stage(look)?, prompt, self.command, seen)?;
        }
        // From here on the command cannot be called off. Its entry and its stage stay for whoever
        // collects its status.
        let attendance = self.stage.take().map(Stage::keep);
        if self.turn.route == Route::Typed {
            typed::wait_for_start(pane, entry.id).map_err(|error| job.closed(error))?;
        }
        job.saw_it_unfinished();
        Ok((job, attendance))
    }

    fn queued(&self, look: &Look) -> Result<Entry> {
        let stage = self.stage(look)?;
        stage.show()?;
        Ok(self.turn.queued(look, stage.path()))
    }

    fn stage(&self, look: &Look) -> Result<&Stage> {
        if let Some(stage) = self.stage.get() {
            return Ok(stage);
        }
        let stage = self.pane.daemon.host().stage(look.facts.view.first())?;
        Ok(self.stage.get_or_init(|| stage))
    }
}

impl Drop for Caller<'_> {
    fn drop(&mut self) {
        // Dropping the stage calls the command off.
        if self.stage.take().is_some() {
            let mut limits = self.pane.limits().tidying();
            limits.timeout = limits.timeout.min(LEAVING);
            let (pane, leave) = (self.pane.under(limits), Change::Remove(self.turn.id));
            // If this fails, the next caller finds the stage gone and drops the entry.
            let _ = Ledger::read(&pane).and_then(|ledger| ledger.update(&pane, &leave));
        }
    }
}
