//! A process that uses the pane. It takes the steps that `start.rs`, `handover.rs` and `follow.rs`
//! take, and the real `next` functions and ledger decide which.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use super::super::clearing::{CTRL_C, TEST};
use super::super::closing::Closing;
use super::super::handover;
use super::super::ledger::{Change, Ended, Entry, Interest, Ledger, Route};
use super::super::look::{Found, Look};
use super::super::status::{self, Observation, StatusWait};
use super::super::transcript::RunOutput;
use super::super::turn::{Action, Turn};
use super::super::typed;
use super::pane::{Command, Keys, Pane};
use super::world::{Millis, World};
use crate::drive::prompt::{Next, PromptWait, Reason};
use crate::host::{Progress, Step};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Failure {
    /// `PaneBusy`, which promises that the command has not started and never will.
    Busy,
    TimedOut,
    /// A step has failed, and may have taken effect.
    Broken,
    /// `NotFound`, for a job whose status cannot be had.
    Lost,
}

pub type Result<T> = std::result::Result<T, Failure>;

pub struct Process<'w> {
    pub world: &'w World,
    pub id: u64,
    is_remote: bool,
    /// A process that has crashed takes no more steps, and so tidies nothing.
    pub has_crashed: Cell<bool>,
    /// When its call's time is up.
    deadline: Cell<Millis>,
}

/// What a `Job` holds.
pub struct Job {
    pub entry: Entry,
    status: StatusWait,
    prompt: Option<PromptWait>,
    closing: Closing,
}

impl Job {
    pub fn of(entry: &Entry) -> Self {
        Self {
            entry: entry.clone(),
            status: StatusWait::default(),
            prompt: None,
            closing: Closing::default(),
        }
    }
}

impl<'w> Process<'w> {
    pub fn new(world: &'w World, id: u64) -> Self {
        Self {
            world,
            id,
            is_remote: world.one_in(2),
            has_crashed: false.into(),
            deadline: 0.into(),
        }
    }

    /// Ends its last call, and begins one that has this long.
    pub fn begin_call(&self, timeout: Millis) {
        self.world.pane.borrow_mut().release(self.id);
        self.deadline.set(self.world.now() + timeout);
    }

    /// Takes one step, on the way to which the process may be paused or crash.
    async fn step<T>(&self, may_fail: bool, effect: impl FnOnce(&mut Pane) -> T) -> Result<T> {
        let world = self.world;
        if !self.has_crashed.get() && world.fires("crash", 500) {
            self.has_crashed.set(true);
            world.pane.borrow_mut().release(self.id);
        }
        if self.has_crashed.get() || (may_fail && world.fires("unsent step", 200)) {
            return Err(Failure::Broken);
        }
        world
            .sleep(if world.fires("pause", 80) {
                100..12_000
            } else {
                1..6
            })
            .await;
        let mut pane = world.pane.borrow_mut();
        pane.catch_up(world.now());
        let answer = effect(&mut pane);
        match may_fail && world.fires("lost answer", 100) {
            true => Err(Failure::Broken),
            false => Ok(answer),
        }
    }

    async fn tmux<T>(&self, effect: impl FnOnce(&mut Pane) -> T) -> Result<T> {
        self.step(true, effect).await
    }

    async fn host<T>(&self, effect: impl FnOnce(&mut Pane) -> T) -> Result<T> {
        self.step(self.is_remote, effect).await
    }

    fn is_late(&self) -> bool {
        self.has_crashed.get() || self.world.now() >= self.deadline.get()
    }

    /// As `Pace::pause`, for a wait that ends at `end` or with the call.
    async fn pause_before(&self, end: Millis) -> bool {
        let has_time = !self.is_late() && self.world.now() < end;
        if has_time {
            self.world
                .sleep(if self.world.one_in(2) { 1..20 } else { 20..500 })
                .await;
        }
        has_time
    }

    async fn pause(&self) -> bool {
        self.pause_before(Millis::MAX).await
    }

    async fn progress(&self, stage: &Path) -> Result<Progress> {
        self.host(|pane| pane.progress(stage, self.world.now()))
            .await
    }

    async fn is_attended(&self, stage: &Path) -> bool {
        self.host(|pane| pane.is_attended(stage)).await != Ok(false)
    }

    async fn clear_stage(&self, stage: &Path) {
        let _ = self.host(|pane| pane.stage(stage).is_removed = true).await;
    }

    pub async fn ledger(&self) -> Result<Ledger> {
        self.tmux(|pane| pane.ledger()).await
    }

    pub async fn update(&self, mut ledger: Ledger, change: &Change) -> Result<()> {
        while ledger.after(change).entries != ledger.entries
            && !self.tmux(|pane| pane.store(&ledger, change)).await?
        {
            self.world.count("overtaken");
            ledger = self.ledger().await?;
        }
        Ok(())
    }

    async fn look(&self, caller: Option<u64>) -> Result<Look> {
        let front = || {
            self.host(|pane| {
                let mut now = pane.facts();
                pane.examine(&mut now, self.is_remote);
                now
            })
        };
        let before = match self.world.one_in(2) {
            true => front().await.ok(),
            false => None,
        };
        let view = self.tmux(|pane| pane.facts()).await?.view;
        let mut facts = front().await?;
        facts.view = view;
        facts.was_steady = before.is_some_and(|before| before.front == facts.front);
        let mut look = Look::new(facts);
        for entry in &look.ledger.entries {
            if let Some(stage) = entry.stage()
                && caller.is_some_and(|id| id != entry.id)
                && self.is_attended(stage).await
            {
                look.attended.push(entry.id);
            }
            if let Some(stage) = entry.log()
                && let Ok(progress) = self.progress(stage).await
            {
                look.steps.insert(entry.id, progress.step);
            }
        }
        Ok(look.completed())
    }

    /// As `Caller::start`, and its drop. `id` is the new job's.
    pub async fn start(
        &self,
        id: u64,
        route: Route,
        interest: Interest,
        command: Command,
    ) -> Result<Job> {
        let stage = PathBuf::from(format!("/tmp/tmuxkit-job100-{id}"));
        self.host(|pane| pane.stage(&stage).maker = Some(self.id))
            .await?;
        let mut turn = Turn::new(id, route, interest);
        let mut job = match self.take_turn(&mut turn, &stage, command).await {
            Ok(entry) => Job::of(&entry),
            Err(failure) => {
                self.clear_stage(&stage).await;
                self.world.pane.borrow_mut().release(self.id);
                if let Ok(ledger) = self.ledger().await {
                    let _ = self.update(ledger, &Change::Remove(id)).await;
                }
                return Err(failure);
            }
        };
        while route == Route::Typed && typed::is_pending(&self.tmux(|it| it.transcript(id)).await?)
        {
            self.pause().await.then_some(()).ok_or(Failure::TimedOut)?;
        }
        if route == Route::Staged && self.world.one_in(2) {
            job.closing = Closing::of(self.world.pane.borrow().ledger(), id);
            if self.is_remote {
                self.try_to_close(&mut job, false).await;
            }
        }
        job.status.unfinished = Some(self.world.instant());
        Ok(job)
    }

    async fn take_turn(&self, turn: &mut Turn, stage: &Path, command: Command) -> Result<Entry> {
        loop {
            let (id, look) = (turn.id, self.look(Some(turn.id)).await?);
            let queued = turn.queued(&look, stage);
            match turn.next(&look, self.world.instant()) {
                Action::LookAgain => continue,
                Action::Pause(_) if self.pause().await => continue,
                Action::Pause(_) | Action::GiveUp(_) => return Err(Failure::Busy),
                Action::Queue(ahead) => {
                    self.world.count("queued");
                    if !turn.is_listed(&look) {
                        self.tmux(|pane| pane.ledger += &format!(";{queued}"))
                            .await?;
                    }
                    let end = self.world.now() + 500;
                    while let Some(ahead) = &ahead
                        && self.is_attended(ahead).await
                        && self.pause_before(end).await
                    {}
                }
                Action::PassOver(entry) if entry.live().is_some() => {
                    self.world.count("passed over");
                    self.update(look.ledger, &Change::Share(entry.id)).await?;
                    self.collect(&entry).await?;
                }
                Action::PassOver(entry) => {
                    self.world.count("put out of the queue");
                    self.update(look.ledger, &Change::Leave(entry.id)).await?;
                }
                Action::CallOff => {
                    self.world.count("called off for another");
                    self.tmux(|pane| pane.press_unless_replaced(&look.ledger))
                        .await?;
                }
                Action::Collect(entry) => self.collect(&entry).await?,
                Action::Prepare(text, prompt) => {
                    let keys = match text.as_str() {
                        CTRL_C => Keys::CtrlC,
                        TEST => Keys::Test,
                        _ => Keys::Probe(id),
                    };
                    let spoiled = turn.spoiled(&look).collect();
                    if self.type_and_list(&look, keys, queued, spoiled).await? {
                        match turn.note(text, prompt) {
                            true => self.wait_for_answer(id).await?,
                            false => self.world.count("line cleared"),
                        }
                    }
                }
                Action::Start(..) => {
                    if let Some(entry) = self.type_the_line(turn, &look, stage, command).await? {
                        return Ok(entry);
                    }
                }
            }
            if self.is_late() {
                return Err(Failure::Busy);
            }
        }
    }

    async fn collect(&self, entry: &Entry) -> Result<()> {
        match self.check(&mut Job::of(entry), Change::End).await {
            Ok(_) | Err(Failure::Lost) => self.world.count("collected for another"),
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    async fn wait_for_answer(&self, id: u64) -> Result<()> {
        let end = self.world.now() + 2000;
        let answer = format!("{id:012x}:");
        while !self.tmux(|pane| pane.screen.contains(&answer)).await? {
            self.pause_before(end)
                .await
                .then_some(())
                .ok_or(Failure::Busy)?;
        }
        Ok(())
    }

    async fn type_the_line(
        &self,
        turn: &Turn,
        look: &Look,
        stage: &Path,
        command: Command,
    ) -> Result<Option<Entry>> {
        let entry = turn.job(look, stage, "");
        let keys = match turn.route {
            Route::Staged => Keys::Source(turn.id, stage.into()),
            Route::Typed => Keys::Evaluate(turn.id, command),
        };
        let done = turn.done_with(look).collect();
        if !self.type_and_list(look, keys, entry.clone(), done).await? {
            self.world.count("overtaken");
            return Ok(None);
        }
        if turn.route == Route::Staged {
            self.hand_over(stage, command).await?;
        }
        Ok(Some(entry))
    }

    async fn type_and_list(
        &self,
        look: &Look,
        keys: Keys,
        entry: Entry,
        done: Vec<&Entry>,
    ) -> Result<bool> {
        let change = Change::Replace(entry, done.iter().map(|it| it.id).collect());
        if !self.tmux(|pane| pane.type_at(look, keys, &change)).await? {
            return Ok(false);
        }
        for stage in done.into_iter().filter_map(Entry::stage) {
            self.clear_stage(stage).await;
        }
        Ok(true)
    }

    async fn hand_over(&self, stage: &Path, command: Command) -> Result<()> {
        let (mut is_handed, mut step) = (false, Ok(Step::Ready));
        let hand = |pane: &mut Pane| {
            let is_ready = pane.progress(stage, self.world.now()).step == Step::Ready;
            pane.stage(stage).handed = is_ready.then_some(command);
            is_ready
        };
        let take_back = |pane: &mut Pane| pane.stage(stage).handed.take().is_some();
        loop {
            match handover::next(is_handed, step.ok()) {
                handover::Action::Wait(_) if !self.pause().await => step = Err(Failure::Busy),
                handover::Action::Wait(_) => step = self.progress(stage).await.map(|it| it.step),
                handover::Action::HandOver => {
                    is_handed = self.host(hand).await?;
                    step = Ok(if is_handed {
                        Step::Ready
                    } else {
                        Step::Unstarted
                    });
                }
                handover::Action::TakeBack if self.host(take_back).await == Ok(true) => {
                    self.world.count("taken back");
                    break;
                }
                handover::Action::CallOff => break,
                handover::Action::TakeBack | handover::Action::Begun => return Ok(()),
            }
        }
        Err(step.err().unwrap_or(Failure::Busy))
    }

    /// As `Job::wait` does before it follows.
    pub async fn attend(&self, job: &Job) {
        if let Some(stage) = job.entry.stage() {
            let _ = self
                .host(|pane| pane.stage(stage).follower = Some(self.id))
                .await;
        }
    }

    pub async fn follow(
        &self,
        job: &mut Job,
        record: fn(u64, Ended) -> Change,
    ) -> Result<RunOutput> {
        loop {
            if let Some(ran) = self.check(job, record).await? {
                return Ok(ran);
            }
            self.pause().await.then_some(()).ok_or(Failure::TimedOut)?;
        }
    }

    async fn check(
        &self,
        job: &mut Job,
        record: fn(u64, Ended) -> Change,
    ) -> Result<Option<RunOutput>> {
        let (id, mut prompt) = (job.entry.id, None);
        loop {
            let progress = match job.entry.log() {
                Some(stage) => self.progress(stage).await?,
                None => Progress::default(),
            };
            if let Step::Ended(_) = progress.step {
                self.try_to_close(job, true).await;
            }
            let seen = match job.closing.take_glance() {
                Some(seen) => seen,
                None => self.tmux(|pane| pane.transcript(id)).await?,
            };
            let observed = Observation {
                prompt: prompt.take(),
                progress,
                transcript: job.closing.with_entry(seen, &job.entry, progress.step),
                has_left_wrapper: false,
            };
            let goes_on = match job.status.next(&observed, self.world.instant()) {
                status::Action::Wait => false,
                status::Action::Pause => self.pause().await,
                status::Action::FindPrompt(trust) => {
                    let wait = job.prompt.get_or_insert(PromptWait::new(trust));
                    prompt = self.find_prompt(wait).await?;
                    prompt.is_some()
                }
                status::Action::Ask { lines, .. } => {
                    let ((_, look), log) = (observed.prompt.as_ref().unwrap(), job.entry.log());
                    let keys = log.map_or(Keys::PrintStatus(id), |it| Keys::LogStatus(it.into()));
                    if self
                        .tmux(|pane| pane.type_at(look, keys, &Change::Ask(id, lines)))
                        .await?
                    {
                        self.world.count("shell asked");
                    }
                    self.pause().await
                }
                status::Action::Finish(ended, ran) => {
                    self.settle(job, observed.transcript.ledger, &record(id, ended))
                        .await;
                    return Ok(Some(ran));
                }
                status::Action::Lose(_) => {
                    self.settle(job, observed.transcript.ledger, &Change::Remove(id))
                        .await;
                    return Err(Failure::Lost);
                }
                status::Action::Died => panic!("the pane never dies"),
            };
            if !goes_on {
                job.status.unfinished = Some(self.world.instant());
                return Ok(None);
            }
        }
    }

    async fn try_to_close(&self, job: &mut Job, has_ended: bool) {
        let (id, Some(ledger)) = (job.entry.id, job.closing.begin(has_ended)) else {
            return;
        };
        let close = |pane: &mut Pane| {
            let seen = Some(pane.transcript(id)).filter(|seen| seen.has_start && seen.has_end());
            seen.filter(|_| pane.store(&ledger, &Change::Remove(id)))
        };
        if let Ok(Some(seen)) = self.tmux(close).await {
            self.world.count("closed in one step");
            job.closing.finish(seen);
        }
    }

    async fn find_prompt(&self, wait: &mut PromptWait) -> Result<Found> {
        let end = self.world.now() + 1300;
        loop {
            let look = self.look(None).await?;
            match wait.next(&look.facts, self.world.instant()) {
                Next::Ready(prompt) => return Ok(Some((prompt, look))),
                Next::Confirm => {}
                Next::Pause(Reason::Coming) if self.pause_before(end).await => {}
                _ => return Ok(None),
            }
        }
    }

    async fn settle(&self, job: &Job, ledger: Ledger, change: &Change) {
        if let (Ok(()), Some(stage)) = (self.update(ledger, change).await, job.entry.stage()) {
            self.clear_stage(stage).await;
        }
    }
}
