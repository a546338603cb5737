//! Waiting on many panes and jobs from one thread.
//!
//! Each wait is a [`Member`], and takes the same steps as it would alone. The members on one daemon
//! are a [`Group`], which reads for all of them with one [`Survey`](survey::Survey). What a survey
//! does not show for certain, such as why a pane is missing, the member asks tmux itself.

mod freshness;
mod group;
mod member;
mod survey;

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use super::exit::{Exit, ExitWait};
use super::run::{Job, RunOutput};
use super::talk::Question;
use super::wait::{Found, Quiet, Search, Wait};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::operation::Length;
use crate::base::text::Text;
use crate::command::Operate;
use crate::host::Bell;
use crate::objects::pane::Pane;
use group::{Audience, Group};
use member::{Awaited, Member};

/// How often a set checks for cancels and for ended processes, neither of which needs tmux.
const TICK: Duration = Duration::from_millis(20);
/// The same, if output wakes all of its waits and none can be cancelled.
const SLOW_TICK: Duration = Duration::from_millis(250);

/// The waits that have ended and have not been given out yet, the oldest first.
type Ended<K> = VecDeque<(K, Result<Done>)>;

/// Any number of waits, on any panes and servers, from one thread.
///
/// Each wait is added with a key of your choice, and [`next`](Self::next) gives the keys back as
/// the waits end. The set asks each server about all of its panes at once. It looks only during
/// `next`, and text in a pane that has a [log](Pane::log) or a watch wakes it at once. Dropping it
/// changes nothing in tmux.
///
/// ```
/// # let server = tmuxkit::testing::TestServer::new()?;
/// # let patience = std::time::Duration::from_secs(30);
/// use tmuxkit::{Done, Exit, NewSession, WaitSet};
///
/// let mut waits = WaitSet::new();
/// for status in 0..3 {
///     let worker = NewSession::new().shell(format!("exit {status}")).keep_on_exit();
///     waits.exit(status, &server.new_session(worker)?.pane);
/// }
/// while let Some((status, done)) = waits.next(patience)? {
///     assert_eq!(done?, Done::Exit(Exit::Code(status)));
/// }
/// # Ok::<(), tmuxkit::Error>(())
/// ```
pub struct WaitSet<K> {
    /// None of them is empty.
    groups: Vec<Group<K>>,
    ended: Ended<K>,
    /// It rings when a pane that has a store prints.
    bell: Option<Bell>,
}

/// How a wait in a [`WaitSet`] ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Done {
    /// The pane's program ended; see [`WaitSet::exit`].
    Exit(Exit),
    /// The text showed or went, or the pane stood still; see [`WaitSet::text`] and
    /// [`WaitSet::quiet`].
    Found(Found),
    /// The job ended; see [`WaitSet::job`].
    Ran(RunOutput),
    /// The job or the program is waiting for input; see [`WaitSet::job_or_question`] and
    /// [`WaitSet::question`].
    Asks(Question),
}

impl<K> WaitSet<K> {
    /// Returns a set with no waits.
    #[must_use]
    pub fn new() -> Self {
        Self {
            groups: Vec::new(),
            ended: Ended::new(),
            bell: None,
        }
    }

    /// Adds a wait for the pane's program to end. It ends as [`Pane::wait_for_exit`] would, with
    /// [`Done::Exit`]. A pane that closes before the set first looks at it gives
    /// [`NotFound`](Error::NotFound).
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Done, Exit, NewSession, WaitSet};
    ///
    /// let pane = server.new_session(NewSession::new().shell("exit 3").keep_on_exit())?.pane;
    /// let mut waits = WaitSet::new();
    /// waits.exit("build", &pane);
    /// let next = waits.next(patience)?;
    /// assert!(matches!(next, Some(("build", Ok(Done::Exit(Exit::Code(3)))))));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    pub fn exit(&mut self, key: K, pane: &Pane) {
        self.add(Member::new(key, pane, Awaited::Exit(ExitWait::default())));
    }

    /// Adds a wait for text. It ends as [`Pane::wait_for`] would, with [`Done::Found`].
    ///
    /// For [`Wait::only_new`], this call asks tmux where the output ends now, and all that comes
    /// later counts. If that fails, [`next`](Self::next) gives the error with the key.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session(tmuxkit::NewSession::new().argv(["cat"]))?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Done, Wait, WaitSet};
    ///
    /// let mut waits = WaitSet::new();
    /// waits.text("echo", &pane, Wait::text("hello").only_new());
    /// pane.send_line("hello")?;
    /// assert!(matches!(waits.next(patience)?, Some(("echo", Ok(Done::Found(_))))));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    pub fn text(&mut self, key: K, pane: &Pane, wait: Wait) {
        match pane.operate(|pane| Search::new(pane, wait)) {
            Ok(search) => self.add(Member::new(key, pane, Awaited::Text(Box::new(search)))),
            Err(error) => self.ended.push_back((key, Err(error))),
        }
    }

    /// Adds a wait for a job to end. It ends as [`Job::wait`] would, with [`Done::Ran`], but does
    /// not make others who would start a job in that pane wait for their turn.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Done, WaitSet};
    ///
    /// let mut waits = WaitSet::new();
    /// waits.job("tests", &pane.start("echo failed; false")?);
    /// let next = waits.next(patience)?;
    /// assert!(matches!(next, Some(("tests", Ok(Done::Ran(ran)))) if ran.status == 1));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    pub fn job(&mut self, key: K, job: &Job) {
        self.add(Member::new(key, job.pane(), Awaited::Job(job.clone())));
    }

    /// Adds a wait for a job to end, or to wait for input. It ends as [`Job::wait_or_question`]
    /// would, with [`Done::Ran`] or [`Done::Asks`]. Add the job again once you have answered.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Done, WaitSet};
    ///
    /// let mut waits = WaitSet::new();
    /// waits.job_or_question("login", &pane.start("stty -echo; printf 'PIN: '; read pin")?);
    /// let next = waits.next(patience)?;
    /// assert!(matches!(next, Some(("login", Ok(Done::Asks(question)))) if question.secret));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    pub fn job_or_question(&mut self, key: K, job: &Job) {
        let awaited = Awaited::JobOrQuestion(job.clone());
        self.add(Member::new(key, job.pane(), awaited));
    }

    /// Adds a wait until the program in front waits for input, as it would for
    /// [`Job::wait_or_question`]. It needs no job, so a prompt counts too. It ends with
    /// [`Done::Asks`], or with [`PaneDead`](Error::PaneDead) if a kept pane's program ends first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use tmuxkit::{Done, NewSession, WaitSet};
    ///
    /// let agent = NewSession::new().shell("stty -echo; printf 'May I? '; read answer");
    /// let mut waits = WaitSet::new();
    /// waits.question("agent", &server.new_session(agent)?.pane);
    /// let next = waits.next(patience)?;
    /// assert!(matches!(next, Some(("agent", Ok(Done::Asks(asked)))) if asked.line == "May I?"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    pub fn question(&mut self, key: K, pane: &Pane) {
        self.add(Member::new(key, pane, Awaited::Question(Box::default())));
    }

    /// Adds a wait until the pane has stood still for `quiet`. It ends as [`Pane::wait_for_quiet`]
    /// would, with [`Done::Found`]. The time counts from the set's first look.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use std::time::Duration;
    ///
    /// use tmuxkit::{Done, WaitSet};
    ///
    /// let mut waits = WaitSet::new();
    /// waits.quiet("agent", &pane, Duration::from_millis(100));
    /// assert!(matches!(waits.next(patience)?, Some(("agent", Ok(Done::Found(_))))));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    pub fn quiet(&mut self, key: K, pane: &Pane, quiet: Duration) {
        let awaited = Awaited::Quiet(Box::new(Quiet::new(quiet)));
        self.add(Member::new(key, pane, awaited));
    }

    /// Waits until one of the waits ends, takes it out of the set, and returns its key and its
    /// result. Returns `None` if the set is empty. With a `timeout` of zero it still looks once.
    ///
    /// A wait that fails, or whose handle is [cancelled](crate::Cancel), comes back with its error,
    /// and the others go on. A server that does not answer holds this call up for a second, and
    /// for twice as long at each later try. Its waits fail with [`Timeout`](Error::Timeout) once
    /// the tries add up to their handles' timeout.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session(tmuxkit::NewSession::new().argv(["cat"]))?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// use std::time::Duration;
    ///
    /// use tmuxkit::{Error, Wait, WaitSet};
    ///
    /// let mut waits = WaitSet::new();
    /// waits.text("echo", &pane, Wait::text("hello"));
    /// assert!(matches!(waits.next(Duration::ZERO), Err(Error::WaitTimedOut { .. })));
    ///
    /// pane.send_line("hello")?;
    /// assert!(matches!(waits.next(patience)?, Some(("echo", Ok(_)))));
    /// assert!(waits.next(patience)?.is_none());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// Only [`WaitTimedOut`](Error::WaitTimedOut), if no wait ends in time. They all stay in the
    /// set.
    pub fn next(&mut self, timeout: Duration) -> Result<Option<(K, Result<Done>)>> {
        let Some(limits) = self.groups.iter().flat_map(Group::limits).next() else {
            return Ok(self.ended.pop_front());
        };
        // One member lends its clock. Its cancel must end only its own wait.
        let limits = limits.detached();
        limits.operate(Length::Wait(timeout), |limits| {
            self.next_by(limits.deadline(timeout))
        })
    }

    fn next_by(&mut self, deadline: Deadline) -> Result<Option<(K, Result<Done>)>> {
        // Once time is up, each server gets one more look.
        let time_up = deadline.clock().now().checked_add(deadline.remaining());
        loop {
            for group in &mut self.groups {
                group.end_cancelled(&mut self.ended);
            }
            self.groups.retain(|group| !group.is_empty());
            if !self.ended.is_empty() || self.groups.is_empty() {
                return Ok(self.ended.pop_front());
            }
            if let Some(time_up) = time_up.filter(|_| deadline.passed()) {
                let mut groups = self.groups.iter();
                match groups.position(|group| group.owes_a_look(time_up)) {
                    Some(index) => self.look(index, Audience::All, deadline),
                    None => return Err(self.timed_out(deadline.timeout())),
                }
            } else {
                self.look_or_pause(deadline);
            }
        }
    }

    /// Returns how many waits [`next`](Self::next) has yet to give back.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// let mut waits = tmuxkit::WaitSet::new();
    /// waits.exit("shell", &pane);
    /// assert_eq!(waits.len(), 1);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    #[must_use]
    pub fn len(&self) -> usize {
        self.groups.iter().map(Group::len).sum::<usize>() + self.ended.len()
    }

    /// Returns whether [`next`](Self::next) has given back every wait.
    ///
    /// ```
    /// assert!(tmuxkit::WaitSet::<u32>::new().is_empty());
    /// ```
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn add(&mut self, member: Member<K>) {
        match self.groups.iter_mut().find(|group| group.admits(&member)) {
            Some(group) => group.add(member),
            None => self.groups.push(Group::of(member)),
        }
    }

    /// Looks at the server whose look is the most overdue. If none is due, sleeps a little.
    fn look_or_pause(&mut self, deadline: Deadline) {
        let looks = (self.groups.iter_mut()).map(|group| group.next_look(&mut self.bell));
        let Some((Some((due, audience)), index)) = looks.zip(0..).min() else {
            return;
        };
        let pause = due.saturating_duration_since(deadline.clock().now());
        match &self.bell {
            _ if pause.is_zero() => self.look(index, audience, deadline),
            Some(bell) if self.groups.iter().all(Group::needs_only_the_bell) => {
                bell.wait(deadline.at_most(pause.min(SLOW_TICK)));
            }
            Some(bell) => bell.wait(deadline.at_most(pause.min(TICK))),
            None => deadline.at_most(pause.min(TICK)).sleep(),
        }
    }

    fn look(&mut self, index: usize, audience: Audience, deadline: Deadline) {
        // The cancel of any member ends a look, so that none has to wait for another's server.
        let members = self.groups.iter().flat_map(Group::limits);
        let mut limits = deadline.limits().clone();
        limits.cancels = members.flat_map(|its| its.cancels.clone()).collect();
        self.groups[index].look(audience, &limits, deadline, &mut self.ended);
    }

    fn timed_out(&self, timeout: Duration) -> Error {
        let what = format!("a wait to end, in a set of {}", self.len());
        Error::waited(what, timeout, Text::default())
    }
}

impl<K> Default for WaitSet<K> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K> fmt::Debug for WaitSet<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WaitSet")
            .field("len", &self.len())
            .finish_non_exhaustive()
    }
}
