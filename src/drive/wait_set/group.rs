//! The waits of a set that are on one daemon: when to look at it, and one look.

use std::collections::VecDeque;
use std::mem;
use std::time::{Duration, Instant};

use super::Ended;
use super::member::{Bounds, FIRST_TRY, Member, Share, Turn};
use super::survey::{Questions, Survey};
use crate::base::cancel::Cancel;
use crate::base::error::{Error, Result};
use crate::base::pace::Pacing;
use crate::objects::pane::Pane;

pub(super) struct Group<K> {
    members: Vec<Member<K>>,
    last: Option<Timing>,
    /// How long the latest look took that ran to its end.
    cost: Duration,
}

/// When a look was taken.
#[derive(Clone, Copy)]
struct Timing {
    began: Instant,
    ended: Instant,
    /// Whether a call ran out of time.
    stalled: bool,
}

/// Why a look stopped before each member had its turn.
enum Interruption {
    /// Some member of the set was cancelled.
    Cancel,
    /// tmux did not answer this command in time.
    Stall(String),
}

impl Interruption {
    /// The interruption that `error` is. Any other error is given back.
    fn of(error: Error) -> Result<Self> {
        match error {
            Error::Cancelled => Ok(Self::Cancel),
            Error::Timeout { command, .. } => Ok(Self::Stall(command)),
            other => Err(other),
        }
    }
}

impl<K> Group<K> {
    pub fn of(member: Member<K>) -> Self {
        Self {
            members: vec![member],
            last: None,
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

    pub fn cancels(&self) -> impl Iterator<Item = &Cancel> {
        self.members.iter().flat_map(Member::cancels)
    }

    pub fn take_hints(&mut self) {
        self.members.iter_mut().for_each(Member::take_hint);
    }

    pub fn end_cancelled(&mut self, ended: &mut Ended<K>) {
        let cancelled = self.members.extract_if(.., |member| member.is_cancelled());
        ended.extend(cancelled.map(|member| (member.key, Err(Error::Cancelled))));
    }

    /// When the next look is due. That is at once after a member stirs, and then less and less
    /// often.
    pub fn due(&self) -> Instant {
        let stirred = self.members.iter().map(|member| member.stirred).max();
        let stirred = stirred.unwrap_or_else(Instant::now);
        match self.last {
            // The other servers get their turns meanwhile.
            Some(last) if last.stalled => last.ended + (last.ended - last.began).min(FIRST_TRY),
            Some(last) if last.began > stirred => {
                last.ended + Pacing::MANY.pause(last.ended - stirred, self.cost)
            }
            _ => stirred,
        }
    }

    /// Whether it has had no look since `time_up`, and is not being left alone after a stall.
    pub fn owes_a_look(&self, time_up: Instant) -> bool {
        self.last
            .is_none_or(|last| last.began < time_up && (!last.stalled || self.due() <= time_up))
    }

    /// Gives each member one turn, and moves those that end to `ended`.
    pub fn look(&mut self, bounds: &Bounds, ended: &mut Ended<K>) {
        let began = Instant::now();
        let mut look = Look {
            bounds,
            // A server that was slow last time is not taken for stuck.
            first_try: FIRST_TRY.max(self.cost * 2),
            waiting: mem::take(&mut self.members).into(),
            served: Vec::new(),
            ended,
        };
        let outcome = look.run();
        self.members = look.waiting.into_iter().chain(look.served).collect();
        match &outcome {
            Ok(()) => self.cost = began.elapsed(),
            Err(Interruption::Cancel) => return,
            Err(Interruption::Stall(command)) => self.end_timed_out(command, ended),
        }
        self.last = Some(Timing {
            began,
            ended: Instant::now(),
            stalled: outcome.is_err(),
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
struct Look<'a, K> {
    bounds: &'a Bounds,
    first_try: Duration,
    /// The members that have yet to have their turn.
    waiting: VecDeque<Member<K>>,
    /// Those that have had it, and go on.
    served: Vec<Member<K>>,
    ended: &'a mut Ended<K>,
}

impl<K> Look<'_, K> {
    /// It takes a second survey only if the first shows that a quiet pane has changed, or if there
    /// are too many captures for one.
    fn run(&mut self) -> Result<(), Interruption> {
        while !self.waiting.is_empty() {
            let (survey, shares) = self.survey()?;
            for share in shares {
                self.serve_next(&survey, share)?;
            }
        }
        Ok(())
    }

    /// A survey, and the share in it of each waiting member.
    ///
    /// One pane can make a survey fail or stall for all. So it is then taken without captures, and
    /// if that fails too, each member finds its own error.
    fn survey(&mut self) -> Result<(Survey, Vec<Share>), Interruption> {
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
        let shares = vec![Share::Alone; self.waiting.len()];
        Ok((survey.unwrap_or_else(Survey::blank), shares))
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
        let began = Instant::now();
        let survey = questions.ask(&self.bounds.apply(&first.pane.daemon, limit));
        let interruption = match survey.map_err(Interruption::of) {
            Ok(survey) => return Ok(Some(survey)),
            Err(Err(_)) => return Ok(None),
            Err(Ok(interruption)) => interruption,
        };
        if let Interruption::Stall(_) = interruption {
            for member in &mut self.waiting {
                member.unanswered += began.elapsed();
            }
        }
        Err(interruption)
    }

    /// Gives the first waiting member its turn. If it is put off, it goes to the back.
    fn serve_next(&mut self, survey: &Survey, share: Share) -> Result<(), Interruption> {
        let Some(mut member) = self.waiting.pop_front() else {
            return Ok(());
        };
        let began = Instant::now();
        let limit = member.limit(self.first_try);
        let reach = |pane: &Pane| self.bounds.apply(pane, limit);
        match member.take_turn(survey, share, reach) {
            Ok(Turn::Ended(done)) => self.ended.push_back((member.key, Ok(done))),
            Ok(Turn::PutOff) => self.waiting.push_back(member),
            Ok(Turn::GoesOn) => {
                member.unanswered = Duration::ZERO;
                self.served.push(member);
            }
            Err(error) => match Interruption::of(error) {
                Err(error) => self.ended.push_back((member.key, Err(error))),
                Ok(interruption) => {
                    if let Interruption::Stall(_) = interruption {
                        member.unanswered += began.elapsed();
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
