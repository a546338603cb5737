//! The waits of a set that are on one daemon: when to look at it, and one look.

use std::collections::VecDeque;
use std::mem;
use std::time::{Duration, Instant};

use super::member::{FIRST_TRY, Member, Served, TextSource};
use super::survey::{Questions, Survey};
use super::{Ended, TICK};
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::operation::Limits;
use crate::base::pace::{Budget, Pacing};
use crate::command::Operate;
use crate::host::Bell;

/// Once time is up, a look stops if its members' turns have taken this long. On a remote host each
/// turn can take a round trip. Those who are left go first next time.
const OVERTIME: Duration = Duration::from_millis(50);

/// The longest pause if output wakes every member. Their hints tell of a program's end sooner.
const WOKEN_IDLE: Duration = Duration::from_secs(5);

pub(super) struct Group<K> {
    members: Vec<Member<K>>,
    last: Option<LastLook>,
    /// How long the latest look took that ran to its end.
    cost: Duration,
    /// It rations the looks at those who have heard output.
    budget: Budget,
    /// When its members last took hints.
    hinted: Option<Instant>,
}

/// Which members a look is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Audience {
    All,
    /// Those who have heard their panes print.
    Woken,
}

/// When a look was taken.
#[derive(Clone, Copy)]
struct LastLook {
    began: Instant,
    ended: Instant,
    coverage: Coverage,
}

/// How far a look got.
#[derive(Clone, Copy)]
enum Coverage {
    Whole,
    /// The call to `next` ran out of time.
    Part,
    /// A call to tmux ran out of time.
    Stalled,
}

/// Why a look stopped before each member had its turn.
enum Interruption {
    /// Some member of the set was cancelled.
    Cancel,
    TimeUp,
    /// tmux did not answer this command in time.
    Stall(String),
}

impl Interruption {
    /// The interruption that `error` is. Any other error is given back.
    fn of(error: Error) -> Result<Self> {
        match error {
            Error::Cancelled => Ok(Self::Cancel),
            Error::Timeout { command, .. } => Ok(Self::Stall(command)),
            // That is a step on a remote host.
            Error::Io { ref action, .. } if error.is_timeout() => Ok(Self::Stall(action.clone())),
            other => Err(other),
        }
    }
}

impl<K> Group<K> {
    pub fn of(member: Member<K>) -> Self {
        Self {
            budget: Budget::new(member.stirred),
            members: vec![member],
            last: None,
            hinted: None,
            cost: Duration::ZERO,
        }
    }

    pub fn admits(&self, member: &Member<K>) -> bool {
        let first = self.members.first();
        first.is_some_and(|first| first.pane.daemon.has_fence_of(&member.pane.daemon))
    }

    pub fn add(&mut self, member: Member<K>) {
        self.members.push(member);
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The limits of its members' handles.
    pub fn limits(&self) -> impl Iterator<Item = &Limits> {
        self.members.iter().map(|member| member.pane.limits())
    }

    /// When the next look is due, and for whom, by all that can be learned without asking tmux.
    pub fn next_look(&mut self, bell: &mut Option<Bell>) -> Option<(Instant, Audience)> {
        let now = self.limits().next()?.clock.now();
        if self.hinted.is_none_or(|hinted| now - hinted >= TICK / 2) {
            self.members.iter_mut().for_each(Member::take_hint);
            self.hinted = Some(now);
        }
        let mut has_heard = false;
        for member in &mut self.members {
            member.listen(bell);
            has_heard |= member.ear.has_heard();
        }
        let is_answering = matches!(
            self.last,
            Some(LastLook {
                coverage: Coverage::Whole,
                ..
            })
        );
        let woken = (has_heard && is_answering).then(|| (self.budget.free_at(), Audience::Woken));
        self.due()
            .map(|due| (due, Audience::All))
            .into_iter()
            .chain(woken)
            .min()
    }

    /// Whether output wakes each member, and no cancel can end one.
    pub fn needs_only_the_bell(&self) -> bool {
        let is_listening = |member: &Member<K>| member.ear.is_listening();
        self.members.iter().all(is_listening) && self.limits().all(|its| its.cancels.is_empty())
    }

    pub fn end_cancelled(&mut self, ended: &mut Ended<K>) {
        let cancelled = self.members.extract_if(.., |member| member.is_cancelled());
        ended.extend(cancelled.map(|member| (member.key, Err(Error::Cancelled))));
    }

    /// When the next look is due. That is at once after a member stirs, and then less and less
    /// often.
    fn due(&self) -> Option<Instant> {
        let stirred = self.members.iter().map(|member| member.stirred).max()?;
        let Some(LastLook {
            began,
            ended,
            coverage,
        }) = self.last
        else {
            return Some(stirred);
        };
        Some(match coverage {
            Coverage::Whole if began > stirred => {
                let pause = Pacing::MANY.pause(ended - stirred, self.cost);
                let longest = (self.members.iter()).filter_map(|it| it.longest_pause(self.cost));
                let pause = longest.fold(pause, Duration::min);
                match self.members.iter().all(|member| member.ear.is_listening()) {
                    true => ended + pause.max(Pacing::when_woken(ended - stirred, WOKEN_IDLE)),
                    false => ended + pause,
                }
            }
            Coverage::Whole => stirred,
            Coverage::Part => ended,
            // The other servers get their turns meanwhile.
            Coverage::Stalled => ended + (ended - began).min(FIRST_TRY),
        })
    }

    /// Whether it has had no look since `time_up`, and is not being left alone after a stall.
    pub fn owes_a_look(&self, time_up: Instant) -> bool {
        self.last.is_none_or(|last| match last.coverage {
            Coverage::Whole => last.began < time_up,
            Coverage::Part | Coverage::Stalled => self.due() < Some(time_up),
        })
    }

    /// Gives each of `audience` one turn under `limits`, and moves those that end to `ended`.
    pub fn look(
        &mut self,
        audience: Audience,
        limits: &Limits,
        deadline: Deadline,
        ended: &mut Ended<K>,
    ) {
        let began = limits.clock.now();
        let is_meant = |member: &mut Member<K>| audience == Audience::All || member.ear.has_heard();
        let mut waiting = VecDeque::from_iter(self.members.extract_if(.., is_meant));
        waiting.iter_mut().for_each(Member::prepare);
        let mut look = LookUnderWay {
            limits,
            deadline,
            // A server that was slow last time is not taken for stuck.
            first_try: FIRST_TRY.max(self.cost * 2),
            waiting,
            served: Vec::new(),
            ended,
        };
        let outcome = look.run();
        self.members
            .extend(look.waiting.into_iter().chain(look.served));
        let coverage = match outcome {
            Ok(()) if audience == Audience::Woken => {
                return self.budget.spend(limits.clock.since(began), began);
            }
            Ok(()) => {
                self.cost = limits.clock.since(began);
                Coverage::Whole
            }
            Err(Interruption::Cancel) => return,
            Err(Interruption::TimeUp) => Coverage::Part,
            Err(Interruption::Stall(command)) => {
                self.end_timed_out(&command, ended);
                Coverage::Stalled
            }
        };
        let ended = limits.clock.now();
        self.last = Some(LastLook {
            began,
            ended,
            coverage,
        });
    }

    fn end_timed_out(&mut self, command: &str, ended: &mut Ended<K>) {
        for member in mem::take(&mut self.members) {
            match member.timed_out(command) {
                Some(error) => ended.push_back((member.key, Err(error))),
                None => self.members.push(member),
            }
        }
    }
}

/// A look that is under way.
struct LookUnderWay<'a, K> {
    limits: &'a Limits,
    deadline: Deadline<'a>,
    first_try: Duration,
    /// The members that have yet to have their turn.
    waiting: VecDeque<Member<K>>,
    /// Those that have had it, and go on.
    served: Vec<Member<K>>,
    ended: &'a mut Ended<K>,
}

impl<K> LookUnderWay<'_, K> {
    /// It takes a second survey only if the first shows that a quiet pane has changed, or if there
    /// are too many captures for one.
    fn run(&mut self) -> Result<(), Interruption> {
        let (mut first_turn, everybody) = (None, self.waiting.len());
        while !self.waiting.is_empty() {
            let (survey, shares) = self.survey()?;
            // Turns that were all put off do not count, or a slow survey would serve nobody.
            first_turn = first_turn.filter(|_| self.waiting.len() < everybody);
            for share in shares {
                let first_turn = *first_turn.get_or_insert(self.limits.clock.now());
                if self.deadline.passed() && self.limits.clock.since(first_turn) > OVERTIME {
                    return Err(Interruption::TimeUp);
                }
                self.serve_next(&survey, share)?;
            }
        }
        Ok(())
    }

    /// A survey, and the share in it of each waiting member.
    ///
    /// One pane can make a survey fail or stall for all. So it is then taken without captures, and
    /// if that fails too, each member finds its own error.
    fn survey(&mut self) -> Result<(Survey, Vec<TextSource>), Interruption> {
        let has_stalled = |member: &Member<K>| !member.unanswered.is_zero();
        if !self.waiting.iter().any(has_stalled) {
            let mut questions = Questions::default();
            let members = self.waiting.iter();
            let shares = members.map(|member| member.ask_for_text(&mut questions));
            let shares = shares.collect();
            if let Some(survey) = self.ask(questions)? {
                return Ok((survey, shares));
            }
        }
        let survey = self.ask(Questions::default())?;
        let shares = vec![TextSource::Alone; self.waiting.len()];
        let blank = || Survey::blank(self.limits.clock.now());
        Ok((survey.unwrap_or_else(blank), shares))
    }

    /// Asks `questions`, and lists the pane of each waiting member. `None` means that it failed.
    fn ask(&mut self, mut questions: Questions) -> Result<Option<Survey>, Interruption> {
        let Some(first) = self.waiting.front() else {
            return Ok(None);
        };
        let mut limit = Duration::MAX;
        for member in &self.waiting {
            questions.list(&member.pane);
            limit = limit.min(member.limit(self.first_try));
        }
        let began = self.limits.clock.now();
        let survey = questions.ask(&first.pane.daemon.under(self.limits.with_timeout(limit)));
        let interruption = match survey.map_err(Interruption::of) {
            Ok(survey) => return Ok(Some(survey)),
            Err(Err(_)) => return Ok(None),
            Err(Ok(interruption)) => interruption,
        };
        if let Interruption::Stall(_) = interruption {
            for member in &mut self.waiting {
                member.unanswered += self.limits.clock.since(began);
            }
        }
        Err(interruption)
    }

    /// Gives the first waiting member its turn. If it is put off, it goes to the back.
    fn serve_next(&mut self, survey: &Survey, share: TextSource) -> Result<(), Interruption> {
        let Some(mut member) = self.waiting.pop_front() else {
            return Ok(());
        };
        let began = self.limits.clock.now();
        let limits = self.limits.with_timeout(member.limit(self.first_try));
        match member.take_turn(survey, share, limits) {
            Ok(Served::Ended(done)) => self.ended.push_back((member.key, Ok(done))),
            Ok(Served::PutOff) => self.waiting.push_back(member),
            Ok(Served::GoesOn) => {
                member.unanswered = Duration::ZERO;
                self.served.push(member);
            }
            Err(error) => match Interruption::of(error) {
                Err(error) => self.ended.push_back((member.key, Err(error))),
                Ok(interruption) => {
                    if let Interruption::Stall(_) = interruption {
                        member.unanswered += self.limits.clock.since(began);
                    }
                    // It goes last next time, so that a slow member cannot keep others waiting.
                    self.served.push(member);
                    return Err(interruption);
                }
            },
        }
        Ok(())
    }
}
