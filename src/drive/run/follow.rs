//! Following a job to its end: looking at it, and doing what [`status`](super::status) decides.

use std::time::Duration;

use super::clearing::{SHOWING, TEST, test_result};
use super::handover::CHECK_UP;
use super::job::{Job, not_found};
use super::ledger::{Change, Ended, Ledger, Live};
use super::logged::IN_AN_ERROR;
use super::look::{Found, Look, prompt_within};
use super::script;
use super::status::{Action, Observation};
use super::transcript::{RunOutput, Transcript};
use crate::base::error::{Error, Kind, Result};
use crate::base::pace::{Pace, Pacing};
use crate::base::text::Text;
use crate::command::Operate;
use crate::drive::prompt::{Buffer, Prompt, PromptWait, Trust};
use crate::host::{Attendance, Progress, Runner, Step};

/// Long enough for a line that does not look like a prompt to be taken for one.
const SETTLED: Duration = Duration::from_millis(1300);

/// Gives the change that a follower makes to the ledger once it knows how its job ended.
type Record = fn(u64, Ended) -> Change;

impl Job {
    /// Returns the job's status and output if it has ended. See [`Job`] for an example.
    ///
    /// # Errors
    /// The [usual errors](Error). [`PaneDead`](Error::PaneDead) if the pane's program ended before
    /// the job did, or the pane has gone. [`NotFound`](Error::NotFound) if the pane no longer
    /// remembers the job, or if the job was cut short and later commands have replaced its status.
    pub fn try_wait(&self) -> Result<Option<RunOutput>> {
        self.operate_waiting(self.limits().timeout, |job, _| job.check(Change::End))
    }

    /// Waits for the job to end. Meanwhile, others who would start a job in the pane wait for their
    /// turn. See [`Job`] for an example.
    ///
    /// # Errors
    /// As [`try_wait`](Self::try_wait). [`WaitTimedOut`](Error::WaitTimedOut) holds the output so
    /// far; the job goes on, and can be waited for again.
    pub fn wait(&self, timeout: Duration) -> Result<RunOutput> {
        self.operate_waiting(timeout, |job, _| job.follow(job.attend(), Change::End))
    }

    /// Returns what the job has printed so far, or all of it if it has ended.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// let job = pane.start("printf listening; sleep 100")?;
    /// pane.wait_for_text("listening", patience)?;
    /// assert_eq!(job.output()?, "listening");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`try_wait`](Self::try_wait).
    pub fn output(&self) -> Result<Text> {
        self.operate_waiting(self.limits().timeout, |job, _| match job.try_wait()? {
            Some(ran) => Ok(ran.output),
            None => job.so_far(usize::MAX),
        })
    }

    /// Has others who would start a job in the pane wait for their turn.
    pub(super) fn attend(&self) -> Option<Attendance> {
        self.pane.daemon.host().attend(self.entry.stage()?)
    }

    /// Waits for the job to end. While its stage shows that it runs, tmux is seldom asked.
    pub(super) fn follow(&self, turn: Option<Attendance>, record: Record) -> Result<RunOutput> {
        self.follow_or(turn, record, Pacing::ONE, |ran| ran, || Ok(None))
    }

    /// The same, unless `look` finds something else first.
    pub(super) fn follow_or<T>(
        &self,
        turn: Option<Attendance>,
        record: Record,
        pacing: Pacing,
        ended: fn(RunOutput) -> T,
        mut look: impl FnMut() -> Result<Option<T>>,
    ) -> Result<T> {
        let deadline = self.deadline(Duration::MAX);
        let (mut pace, mut check_up) = (Pace::new(deadline).by(pacing), deadline.at_most(CHECK_UP));
        let mut log = self.log_reader().map_err(|error| self.closed(error))?;
        loop {
            let (is_last, is_running) = (deadline.passed(), !self.may_have_ended());
            if !is_running || check_up.passed() {
                if let Some(ran) = self.check(record)? {
                    return Ok(ended(ran));
                }
                check_up = deadline.at_most(CHECK_UP);
            }
            if let Some(found) = look()? {
                return Ok(found);
            }
            if is_last {
                let what = format!("the command in pane {} to end", self.pane);
                return Err(deadline.missed(what, self.so_far(IN_AN_ERROR)?));
            }
            let mut collected = Ok(());
            pace.pause_with(|due| match &turn {
                // The log has a cap, so the output is taken from it as it comes.
                _ if log.is_some() => collected = self.collect(&mut log, u64::MAX, due),
                Some(turn) if is_running => turn.rest(due),
                _ => due.sleep(),
            });
            collected?;
        }
    }

    /// Returns how the job ended, if it has and that can be told in the operation's time.
    fn check(&self, record: Record) -> Result<Option<RunOutput>> {
        self.find_status(record).map_err(|error| self.closed(error))
    }

    fn find_status(&self, record: Record) -> Result<Option<RunOutput>> {
        let (id, mut prompt) = (self.entry.id, None);
        let mut pace = Pace::new(self.deadline(Duration::MAX));
        while self.memory().ran.is_none() {
            let observed = self.observe(prompt.take())?;
            let action = self.memory().status.next(&observed, self.clock().now());
            let goes_on = match action {
                Action::Wait => false,
                Action::Pause => pace.pause(),
                Action::FindPrompt(trust) => {
                    let earlier = self.memory().prompt.take();
                    let mut wait = earlier.unwrap_or(PromptWait::new(trust));
                    prompt = prompt_within(&self.pane, &mut wait, SETTLED)?;
                    self.memory().prompt = Some(wait);
                    prompt.is_some()
                }
                Action::Ask { lines, saw_ctrl_c } => {
                    self.ask(&observed, lines, saw_ctrl_c)?;
                    pace.pause()
                }
                Action::Finish(ended, ran) => {
                    let Some((ended, ran)) = self.with_logged_output(ended, ran, &observed)? else {
                        break;
                    };
                    // A clone that has finished meanwhile has taken away what was collected.
                    if self.memory().ran.is_some() {
                        break;
                    }
                    self.settle(observed.transcript.ledger, &record(id, ended));
                    let mut memory = self.memory();
                    memory.ran.get_or_insert(ran);
                    (memory.in_log, memory.collected) = (ended.origin.log, None);
                    true
                }
                Action::Lose(detail) => {
                    self.settle(observed.transcript.ledger, &Change::Remove(id));
                    return Err(not_found(&self.pane, id, detail));
                }
                Action::Died => return Err(self.pane.dead(observed.transcript.so_far())),
            };
            if !goes_on {
                self.saw_it_unfinished();
                break;
            }
        }
        Ok(self.memory().ran.clone())
    }

    fn observe(&self, prompt: Found) -> Result<Observation> {
        let progress = self.progress()?;
        let transcript = self.transcript(progress.step)?;
        let may_have_left =
            self.is_typed() && !transcript.has_end() && transcript.ends_in_a_prompt();
        let has_ended = |live: &Live| self.pane.daemon.host().process_has_ended(live.front);
        Ok(Observation {
            has_left_wrapper: may_have_left && self.entry.live().is_some_and(has_ended),
            prompt,
            progress,
            transcript,
        })
    }

    /// Tries the [closing](super::closing) invocation, if it is worth a try.
    pub(super) fn try_to_close(&self, has_ended: bool, runner: Option<&dyn Runner>) -> Result<()> {
        let Some(ledger) = self.memory().closing.begin(has_ended) else {
            return Ok(());
        };
        if let Some(glance) = ledger.glance_and_remove(&self.pane, self.entry.id, runner)? {
            self.memory().closing.finish(glance);
        }
        Ok(())
    }

    /// What the pane shows of a job whose stage is at `step`. It is all of it unless that is in
    /// use.
    fn transcript(&self, step: Step) -> Result<Transcript> {
        // A remote client outlives a caller that gives up, and would still take the entry away.
        if matches!(step, Step::Ended(_)) && self.pane.daemon.host().is_cheap_to_ask() {
            // Whatever became of it, the next glance tells.
            let _ = self.try_to_close(true, None);
        }
        let with_entry = |seen| self.memory().closing.with_entry(seen, &self.entry, step);
        let read = self.memory().closing.take_glance();
        let seen = read.map_or_else(|| Transcript::glance(&self.pane, self.entry.id), Ok)?;
        self.memory().shown = seen.so_far();
        match step.is_in_use() {
            true => Ok(with_entry(seen)),
            false => with_entry(seen).deepen(&self.pane).map(with_entry),
        }
    }

    /// Asks the shell for `$?`, unless the pane has moved on. The next look tells which.
    fn ask(&self, observed: &Observation, lines: usize, saw_ctrl_c: bool) -> Result<()> {
        let Some((prompt, look)) = &observed.prompt else {
            return Ok(());
        };
        let line = match self.entry.log() {
            // The job may have replaced its shell with one of another dialect.
            Some(stage) => script::logging_line(prompt.dialect, stage, saw_ctrl_c)?,
            None => script::marking_line(observed.transcript.markers, saw_ctrl_c),
        };
        let ask = |look: &Look| look.type_at(&self.pane, &line, &Change::Ask(self.entry.id, lines));
        // After Ctrl-C the job's own prompt has come back, and its lines show any use of that.
        if saw_ctrl_c || self.is_typed() || prompt.buffer != Buffer::Unsure {
            return ask(look).map(drop);
        }
        let tested = self.test_the_buffer(prompt, look)?;
        tested.as_ref().map(ask).transpose().map(drop)
    }

    /// A look at the same `prompt`, if a test shows that nothing was typed at it.
    fn test_the_buffer(&self, prompt: &Prompt, look: &Look) -> Result<Option<Look>> {
        if !look.type_at(&self.pane, TEST, &Change::None)? {
            return Ok(None);
        }
        let tested = Pace::new(self.deadline(SHOWING)).find(|| {
            let found = prompt_within(&self.pane, &mut PromptWait::new(Trust::Proof), SETTLED)?;
            Ok(found.and_then(|(now, look)| Some((test_result(prompt, &now)?, look))))
        })?;
        self.memory().status.has_found_text = matches!(tested, Some((false, _)));
        let is_untouched = |(was_empty, now): &(bool, Look)| {
            *was_empty && now.ledger.entries == look.ledger.entries
        };
        Ok(tested.filter(is_untouched).map(|(_, look)| look))
    }

    /// Makes the job's last `change` to the ledger, and removes its stage.
    fn settle(&self, ledger: Ledger, change: &Change) {
        // After a failure the stage still has the status, and the next to look records it.
        let is_settled = self.memory().closing.is_done();
        if is_settled || ledger.update(&self.pane, change).is_ok() {
            self.clear_stage();
        }
    }

    fn clear_stage(&self) {
        if let Some(stage) = self.entry.stage() {
            self.pane.daemon.host().clear_stage(stage);
        }
    }

    /// The output of a job that has not ended. Of a logged one it has the newest `most` bytes.
    fn so_far(&self, most: usize) -> Result<Text> {
        if let Some(output) = self
            .logged_so_far(most)
            .map_err(|error| self.closed(error))?
        {
            return Ok(output);
        }
        let seen = Transcript::glance(&self.pane, self.entry.id);
        let seen = seen.and_then(|seen| seen.deepen(&self.pane));
        Ok(seen.map_err(|error| self.closed(error))?.so_far())
    }

    /// A pane that closes under a job has died, and the job's stage is of no more use.
    pub(super) fn closed(&self, error: Error) -> Error {
        let error = match error {
            Error::NotFound { kind, .. } if kind != Kind::Job => {
                self.pane.dead(self.memory().shown.clone())
            }
            error => error,
        };
        if matches!(error, Error::PaneDead { .. } | Error::Stale { .. }) {
            self.clear_stage();
        }
        error
    }

    /// What the stage says of the job.
    fn progress(&self) -> Result<Progress> {
        if let Some((progress, read)) = self.memory().ended {
            let age = progress.age + self.clock().since(read);
            return Ok(Progress { age, ..progress });
        }
        let progress = |stage| self.pane.daemon.host().progress(stage);
        let progress = self.entry.log().map(progress).transpose()?;
        Ok(progress.inspect(|&it| self.note(it)).unwrap_or_default())
    }

    /// Keeps `progress` if it can change no more.
    pub(super) fn note(&self, progress: Progress) {
        if let Step::Ended(_) = progress.step {
            self.memory().ended = Some((progress, self.clock().now()));
        }
    }

    pub(super) fn saw_it_unfinished(&self) {
        self.memory().status.unfinished = Some(self.clock().now());
    }

    /// Whether [`try_wait`](Self::try_wait) is worth calling. This asks tmux nothing.
    pub(in crate::drive) fn may_have_ended(&self) -> bool {
        let is_running = self.progress().is_ok_and(|it| it.step.is_in_use());
        if is_running {
            self.saw_it_unfinished();
        }
        !is_running
    }

    /// Whether only its pane's text tells of its end.
    pub(in crate::drive) fn is_typed(&self) -> bool {
        self.entry.is_typed()
    }

    /// Whether its shell seems to have logged a status. This is cheap enough to ask very often.
    pub(in crate::drive) fn seems_finished(&self) -> bool {
        let has_status = |stage| self.pane.daemon.host().may_have_status(stage);
        self.entry.log().is_some_and(has_status)
    }
}
