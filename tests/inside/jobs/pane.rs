//! A pane as tmux and its host show it, and the shell that runs in it.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::super::ledger::{Change, Entry, Ledger};
use super::super::look::Look;
use super::super::marker::{LEAD, Markers};
use super::super::transcript::{Standing, Transcript};
use super::world::{Millis, World};
use crate::drive::prompt::Facts;
use crate::host::{Activity, Progress, Step};

const FIRST_PROCESS: u32 = 100;
pub const INTERRUPTED: i32 = 130;

/// A caller's command. It prints [`output`](Self::output), and its status is its number.
#[derive(Debug, Clone, Copy)]
pub struct Command {
    pub number: i32,
    pub length: Millis,
}

impl Command {
    pub fn output(self) -> String {
        format!("out {0}\nout {0}\n", self.number)
    }
}

/// What a typed line has the shell do.
#[derive(Debug)]
pub enum Keys {
    CtrlC,
    /// The test of an empty buffer, which leaves spaces in it.
    Test,
    Probe(u64),
    Source(u64, PathBuf),
    Evaluate(u64, Command),
    LogStatus(PathBuf),
    PrintStatus(u64),
    /// A person's command, which is no job.
    Plain(Command),
}

/// A job's folder. A shell that has its files open can still use them once it `is_removed`.
#[derive(Debug, Default)]
pub struct Stage {
    pub is_removed: bool,
    /// The process that made it, while that keeps `go` open for writing.
    pub maker: Option<u64>,
    /// Another that is waiting for its job.
    pub follower: Option<u64>,
    /// A command that has been handed over, and that the shell has not taken.
    pub handed: Option<Command>,
    is_held: bool,
    is_ready: bool,
    has_begun: bool,
    status: Option<(i32, Millis)>,
}

#[derive(Debug, Default)]
pub struct Pane {
    /// The value of the option.
    pub ledger: String,
    pub stages: BTreeMap<PathBuf, Stage>,
    /// The number of each command that the shell has begun.
    pub begun: Vec<i32>,
    /// The number of each whose status it has reported.
    pub reported: Vec<i32>,
    pub screen: String,
    /// How many bytes of that have been cleared from the history.
    cleared: usize,
    /// Output that is on its way through the terminal, and when each piece arrives.
    coming: VecDeque<(Millis, String)>,
    input: VecDeque<Keys>,
    is_signalled: bool,
    is_listening: bool,
    has_child: bool,
}

impl Pane {
    /// Has tmux read the output that has arrived by `now`.
    pub fn catch_up(&mut self, now: Millis) {
        while self.coming.front().is_some_and(|(due, _)| *due <= now) {
            self.screen
                .extend(self.coming.pop_front().map(|(_, text)| text));
        }
    }

    pub fn ledger(&self) -> Ledger {
        Ledger::parse(&self.ledger.as_str().into())
    }

    /// Makes `change`, unless the ledger has been replaced since it was `read`.
    pub fn store(&mut self, read: &Ledger, change: &Change) -> bool {
        let is_current = self.ledger() == *read;
        if is_current {
            self.ledger = read.after(change).to_string();
        }
        is_current
    }

    /// Types `keys` and makes `change`, under the guards that the real call has.
    pub fn type_at(&mut self, look: &Look, keys: Keys, change: &Change) -> bool {
        let cursor = |facts: &Facts| {
            let report = &facts.view.report;
            (report.history, report.cursor_y, report.cursor_x)
        };
        let goes_in =
            cursor(&self.facts()) == cursor(&look.facts) && self.store(&look.ledger, change);
        if goes_in {
            self.press(keys);
        }
        goes_in
    }

    /// Presses Ctrl-C, unless the ledger has been replaced since it was `read`.
    pub fn press_unless_replaced(&mut self, read: &Ledger) {
        if self.ledger() == *read {
            self.press(Keys::CtrlC);
        }
    }

    pub fn press(&mut self, keys: Keys) {
        if let Keys::CtrlC = keys {
            self.input.clear();
            self.is_signalled = true;
        } else if let Keys::Test = keys {
            self.coming.push_back((0, "   ".into()));
        } else {
            self.input.push_back(keys);
        }
    }

    /// Types `command` as a person would, who waits for the prompt and sees each key echoed.
    pub fn type_by_hand(&mut self, command: Command) -> bool {
        let is_idle = self.is_waiting_for_keys() && self.coming.is_empty();
        if is_idle {
            self.screen.push_str("make");
            self.press(Keys::Plain(command));
        }
        is_idle
    }

    fn is_waiting_for_keys(&self) -> bool {
        self.is_listening && self.input.is_empty() && !self.is_signalled
    }

    /// Where the history ends, and a screen of three rows begins.
    fn top(&self) -> usize {
        let mut row_ends = self.screen.rmatch_indices('\n');
        row_ends.nth(2).map_or(0, |(at, _)| at + 1)
    }

    /// Clears it, unless it may hold the only record of a status, as a typed job's last marker is.
    pub fn clear_history(&mut self) {
        let is_uncollected = |job: &Entry| job.is_typed() && self.transcript(job.id).has_end();
        if !self.ledger().entries.iter().any(is_uncollected) {
            self.cleared = self.top();
        }
    }

    /// What tmux shows.
    pub fn facts(&self) -> Facts {
        let top = self.top();
        let mut facts = Facts::of(
            if self.has_child { "make" } else { "bash" },
            &self.screen[top..],
        );
        // Any number that grows with the history will do.
        facts.view.report.history = top as u32;
        facts.view.report.height = 3;
        facts.view.report.jobs = self.ledger.as_str().into();
        facts
    }

    /// Adds what the host shows of the process in front. A remote one does not tell its files.
    pub fn examine(&self, facts: &mut Facts, is_remote: bool) {
        let leader = facts.front.leader.as_mut().unwrap();
        if !self.is_waiting_for_keys() {
            leader.activity = Activity::Busy;
        }
        leader.pid = FIRST_PROCESS + u32::from(self.has_child);
        let held = self
            .stages
            .iter()
            .filter(|(_, it)| it.is_held && !self.has_child);
        leader.files = (!is_remote).then(|| held.map(|(path, _)| path.join("held")).collect());
    }

    pub fn transcript(&self, id: u64) -> Transcript {
        let standing = Standing {
            first: Some(FIRST_PROCESS),
            ledger: self.ledger.as_str().into(),
            ..Standing::default()
        };
        Transcript::new(id, standing, &self.screen.as_bytes()[self.cleared..])
    }

    pub fn stage(&mut self, path: &Path) -> &mut Stage {
        self.stages.entry(path.into()).or_default()
    }

    fn existing(&self, path: &Path) -> Option<&Stage> {
        self.stages.get(path).filter(|stage| !stage.is_removed)
    }

    pub fn is_attended(&self, path: &Path) -> bool {
        self.existing(path)
            .is_some_and(|stage| stage.maker.or(stage.follower).is_some())
    }

    /// Closes all that a process has open, as its end does.
    pub fn release(&mut self, process: u64) {
        for stage in self.stages.values_mut() {
            stage.maker.take_if(|it| *it == process);
            stage.follower.take_if(|it| *it == process);
        }
    }

    pub fn progress(&self, path: &Path, now: Millis) -> Progress {
        let Some(stage) = self.existing(path) else {
            return Progress::default();
        };
        let step = match stage.status {
            Some((status, _)) => Step::Ended(status),
            None if stage.has_begun && stage.is_held => Step::Running,
            None if stage.has_begun => Step::Abandoned,
            None if stage.is_ready && stage.is_held => Step::Ready,
            None => Step::Unstarted,
        };
        let age = stage.status.map_or(0, |(_, logged)| now - logged);
        Progress {
            step,
            split: false,
            age: Duration::from_millis(age),
        }
    }
}

/// A shell that does what the real scripts and lines say. Ctrl-C can come between any two steps.
pub struct Shell<'w>(pub &'w World);

/// Ctrl-C has made the shell drop the rest of its line.
struct Interrupted;

impl Shell<'_> {
    pub async fn run(self, mut half_typed: &str) {
        let mut status = 0;
        loop {
            self.print(format!("$ {}", mem::take(&mut half_typed)));
            let ended = self.read_and_obey(status).await;
            status = ended.unwrap_or(INTERRUPTED);
            self.with(|pane| {
                pane.stages
                    .values_mut()
                    .for_each(|stage| stage.is_held = false);
                (pane.has_child, pane.is_listening) = (false, false);
            });
            if status == INTERRUPTED && self.with(|pane| mem::take(&mut pane.is_signalled)) {
                self.print("^C\n");
            }
        }
    }

    async fn read_and_obey(&self, status: i32) -> Result<i32, Interrupted> {
        self.with(|pane| pane.is_listening = true);
        self.wait(Millis::MAX, |pane| !pane.input.is_empty())
            .await?;
        self.work().await?;
        self.with(|pane| pane.is_listening = false);
        let keys = self.with(|pane| pane.input.pop_front());
        self.print(format!("{LEAD}...\n"));
        self.work().await?;
        match keys.unwrap() {
            Keys::CtrlC | Keys::Test => unreachable!("it is not a line"),
            Keys::Probe(id) => self.print(format!("[?{}:5]\n", Markers { id }.name())),
            Keys::Source(id, stage) => self.source(id, &stage).await?,
            Keys::Evaluate(id, command) => {
                self.print(format!("[{}]\n", Markers { id }.name()));
                self.execute(command).await?;
                self.with(|pane| pane.reported.push(command.number));
                self.print_last_marker(id, command.number);
            }
            Keys::Plain(command) => return self.execute(command).await.map(|()| command.number),
            Keys::LogStatus(stage) => self.log(&stage, status),
            Keys::PrintStatus(id) => self.print_last_marker(id, status),
        }
        Ok(0)
    }

    async fn source(&self, id: u64, path: &Path) -> Result<(), Interrupted> {
        if self.with(|pane| pane.existing(path).is_none()) {
            self.print("No such file\n");
            return Ok(());
        }
        self.with(|pane| pane.stage(path).is_held = true);
        self.print(format!("[{}]\n", Markers { id }.name()));
        self.work().await?;
        self.with(|pane| pane.stage(path).is_ready = true);
        let is_told = |stage: &Stage| stage.handed.is_some() || stage.maker.is_none();
        self.wait(Millis::MAX, |pane| is_told(&pane.stages[path]))
            .await?;
        self.work().await?;
        let Some(command) = self.with(|pane| pane.stage(path).handed.take()) else {
            return Ok(());
        };
        self.with(|pane| pane.stage(path).has_begun = true);
        self.execute(command).await?;
        self.with(|pane| pane.reported.push(command.number));
        self.log(path, command.number);
        self.work().await?;
        self.print_last_marker(id, command.number);
        Ok(())
    }

    async fn execute(&self, command: Command) -> Result<(), Interrupted> {
        self.with(|pane| pane.begun.push(command.number));
        self.with(|pane| pane.has_child = true);
        for line in command.output().split_inclusive('\n') {
            self.print(line);
            self.wait(command.length / 2, |_| false).await?;
        }
        self.with(|pane| pane.has_child = false);
        self.work().await
    }

    fn log(&self, path: &Path, status: i32) {
        let logged = (status, self.0.now());
        self.with(|pane| *pane.stage(path).status.get_or_insert(logged));
    }

    fn print_last_marker(&self, id: u64, status: i32) {
        self.print(format!("\n[/{} {status}]\n", Markers { id }.name()));
    }

    fn print(&self, text: impl Into<String>) {
        let due = self.0.now() + self.delay("late output", 30..200);
        self.with(|pane| pane.coming.push_back((due, text.into())));
    }

    async fn work(&self) -> Result<(), Interrupted> {
        self.wait(self.delay("stalled shell", 100..2500), |_| false)
            .await
    }

    /// A moment, or now and then a `long` time.
    fn delay(&self, fault: &'static str, long: Range<Millis>) -> Millis {
        self.0
            .roll(if self.0.fires(fault, 25) { long } else { 0..4 })
    }

    async fn wait(&self, limit: Millis, holds: impl Fn(&Pane) -> bool) -> Result<(), Interrupted> {
        self.0
            .until(limit, |pane| pane.is_signalled || holds(pane))
            .await;
        match self.with(|pane| pane.is_signalled) {
            true => Err(Interrupted),
            false => Ok(()),
        }
    }

    fn with<T>(&self, change: impl FnOnce(&mut Pane) -> T) -> T {
        change(&mut self.0.pane.borrow_mut())
    }
}
