//! An *operation* is one public call, from its start to its result. A *step* is one exchange with
//! tmux or its machine, and an operation may take many.
//!
//! The public call starts an operation, and works with a handle whose [`Limits`] hold it. Each step
//! takes its deadline from those, so none can lengthen the call's. Each step that may change
//! something says so there, so no later step's error can claim that the call sent nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::cancel::Cancel;
use super::clock::Clock;
use super::error::{Error, Result};

/// How long after the end of a wait its last look may take, in all.
const LAST_LOOK: Duration = Duration::from_secs(2);
/// How long an operation that is out of time still has to undo what is half done.
const TIDYING: Duration = Duration::from_secs(1);
/// How long each step of that may take after a cancel.
const TIDYING_AFTER_A_CANCEL: Duration = Duration::from_secs(2);

/// What a handle's steps are held to.
#[derive(Debug, Clone)]
pub(crate) struct Limits {
    pub clock: Clock,
    /// How long a step may take, and an operation that is no wait.
    pub timeout: Duration,
    /// The switches that end its operations.
    pub cancels: Vec<Cancel>,
    /// A handle that an operation returns still has this. It counts only until that is over.
    share: Option<Arc<Share>>,
    #[cfg(test)]
    pub saboteur: Option<Arc<dyn super::sabotage::Saboteur>>,
}

/// How long an operation may take.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Length {
    /// The handle's timeout, and this much that the caller has asked it to spend.
    TimeoutPlus(Duration),
    /// This long, and then a last look.
    Wait(Duration),
}

#[derive(Debug)]
struct Operation {
    began: Instant,
    /// Nothing of it goes on for longer than this.
    longest: Duration,
    may_have_changed: AtomicBool,
    is_over: AtomicBool,
}

/// The time that some part of an operation has. Each end is counted from the operation's start.
#[derive(Debug, Clone)]
struct Share {
    operation: Arc<Operation>,
    /// The length that an error names.
    timeout: Duration,
    /// When it stops waiting.
    end: Duration,
    /// When its last step must have ended.
    last_end: Duration,
}

/// Ends an operation when it is dropped, and so also after a panic in a caller's closure.
struct EndOnDrop<'a>(&'a Operation);

impl Drop for EndOnDrop<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, Ordering::Relaxed);
    }
}

/// How much time something gets, and the timeout that is the reason.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Allowance {
    pub time: Duration,
    pub timeout: Duration,
}

impl Allowance {
    pub fn whole(timeout: Duration) -> Self {
        let time = timeout;
        Self { time, timeout }
    }
}

impl Share {
    fn left(&self, spent: Duration) -> Allowance {
        Allowance {
            time: self.end.saturating_sub(spent),
            timeout: self.timeout,
        }
    }
}

impl Limits {
    pub fn new(timeout: Duration) -> Self {
        Self {
            clock: Clock::default(),
            timeout,
            cancels: Vec::new(),
            share: None,
            #[cfg(test)]
            saboteur: None,
        }
    }

    /// Does `work` as one operation, with limits that hold it. Within another operation it is a
    /// part of that one, and gets no more time than that has left.
    pub fn operate<T>(&self, length: Length, work: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        let (timeout, last_look) = match length {
            Length::TimeoutPlus(more) => (self.timeout.saturating_add(more), Duration::ZERO),
            Length::Wait(timeout) => (timeout, LAST_LOOK),
        };
        let with_last_look = timeout.saturating_add(last_look);
        if let Some((outer, spent)) = self.under_way() {
            return work(self.sharing(Share {
                operation: outer.operation.clone(),
                timeout: timeout.min(outer.timeout),
                end: outer.end.min(spent.saturating_add(timeout)),
                last_end: outer.last_end.min(spent.saturating_add(with_last_look)),
            }));
        }
        let operation = Arc::new(Operation {
            began: self.clock.now(),
            longest: with_last_look.saturating_add(TIDYING),
            may_have_changed: false.into(),
            is_over: false.into(),
        });
        let _ending = EndOnDrop(&operation);
        let result = work(self.sharing(Share {
            operation: operation.clone(),
            timeout,
            end: timeout,
            last_end: with_last_look,
        }));
        result.map_err(|error| operation.own(error))
    }

    /// Notes that a step may have changed something, in tmux or on its machine.
    pub fn note_change(&self) {
        if let Some(Share { operation, .. }) = self.share.as_deref() {
            operation.may_have_changed.store(true, Ordering::Relaxed);
        }
    }

    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self {
            timeout,
            ..self.clone()
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancels.iter().any(Cancel::is_cancelled)
    }

    /// The limits for undoing a step, which neither a cancel nor the deadline may prevent.
    pub fn tidying(&self) -> Self {
        let mut limits = self.clone();
        if self.is_cancelled() {
            limits.timeout = self.timeout.min(TIDYING_AFTER_A_CANCEL);
        }
        limits.cancels.clear();
        if let Some((share, spent)) = self.under_way() {
            let end = share.end.max(spent + self.time_to_tidy());
            limits = limits.sharing(Share {
                end,
                last_end: end,
                ..share.clone()
            });
        }
        limits
    }

    /// The limits for a thread that goes on after the call, and that others may come to share.
    pub fn detached(&self) -> Self {
        Self {
            cancels: Vec::new(),
            share: None,
            ..self.clone()
        }
    }

    /// What is left of `wanted` for a wait that begins now.
    pub(super) fn time_to_wait(&self, wanted: Duration) -> Allowance {
        self.allow(wanted, |share, spent| share.left(spent))
    }

    /// What is left of `wanted` for a step that begins now. Only one that begins near the end of a
    /// wait may go past that.
    pub(super) fn time_for_a_step(&self, wanted: Duration) -> Allowance {
        self.allow(wanted, |share, spent| {
            let last_look = Allowance {
                time: share.last_end.saturating_sub(spent).min(LAST_LOOK),
                timeout: LAST_LOOK,
            };
            let own = share.left(spent);
            if last_look.time > own.time {
                last_look
            } else {
                own
            }
        })
    }

    pub(super) fn time_to_tidy(&self) -> Duration {
        let left = |(share, spent): (&Share, _)| share.operation.longest.saturating_sub(spent);
        self.under_way().map_or(TIDYING, left).min(TIDYING)
    }

    fn allow(&self, wanted: Duration, left: impl Fn(&Share, Duration) -> Allowance) -> Allowance {
        match self.under_way().map(|(share, spent)| left(share, spent)) {
            Some(Allowance { time, timeout }) if time < wanted => Allowance {
                time,
                timeout: timeout.min(wanted),
            },
            _ => Allowance::whole(wanted),
        }
    }

    /// Its share of an operation that is not over, and the time that this has taken so far.
    fn under_way(&self) -> Option<(&Share, Duration)> {
        let share = self.share.as_deref()?;
        let is_over = share.operation.is_over.load(Ordering::Relaxed);
        (!is_over).then(|| (share, self.clock.since(share.operation.began)))
    }

    fn sharing(&self, share: Share) -> Self {
        Self {
            share: Some(Arc::new(share)),
            ..self.clone()
        }
    }
}

impl Operation {
    /// Makes a step's error the whole call's. The step may have sent nothing where others did.
    fn own(&self, mut error: Error) -> Error {
        if let Error::Io { unsent, .. } | Error::Unreachable { unsent, .. } = &mut error {
            *unsent &= !self.may_have_changed.load(Ordering::Relaxed);
        }
        error
    }
}

#[cfg(test)]
#[path = "../../tests/inside/operation.rs"]
mod tests;
