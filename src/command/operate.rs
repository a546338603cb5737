//! Starting an [operation](crate::base::operation) from a handle.

use std::sync::Arc;
use std::time::Duration;

use super::Tmux;
use crate::base::clock::Clock;
use crate::base::deadline::Deadline;
use crate::base::error::Result;
use crate::base::operation::{Length, Limits};

/// Something through which tmux is reached.
///
/// A public call of one step is an operation by itself. One that may take more starts with
/// [`operate`](Self::operate) or its like, and takes every step with the handle that this gives it.
/// The fault sweep finds a call that does not.
pub(crate) trait Operate: Sized {
    fn tmux(&self) -> &Arc<Tmux>;

    /// The same thing, with the settings of `tmux`.
    fn through(&self, tmux: Arc<Tmux>) -> Self;

    fn limits(&self) -> &Limits {
        self.tmux().host().limits()
    }

    fn clock(&self) -> &Clock {
        &self.limits().clock
    }

    /// The deadline of a wait that begins now, and lasts `limit` if the operation does.
    fn deadline(&self, limit: Duration) -> Deadline<'_> {
        self.limits().deadline(limit)
    }

    fn under(&self, limits: Limits) -> Self {
        self.through(self.tmux().with_limits(limits))
    }

    /// Another handle, brought into this one's operation.
    fn bring<H: Operate>(&self, other: &H) -> H {
        other.under(self.limits().clone())
    }

    /// Does `work` as one operation, within the handle's timeout.
    fn operate<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        self.operate_longer(Duration::ZERO, work)
    }

    /// The same, with `more` time that the caller has asked it to spend.
    fn operate_longer<T>(
        &self,
        more: Duration,
        work: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let length = Length::TimeoutPlus(more);
        self.limits()
            .operate(length, |limits| work(&self.under(limits)))
    }

    /// Does `work` as one operation that waits until the deadline which it is given.
    fn operate_waiting<T>(
        &self,
        timeout: Duration,
        work: impl FnOnce(&Self, Deadline) -> Result<T>,
    ) -> Result<T> {
        self.limits().operate(Length::Wait(timeout), |limits| {
            let handle = self.under(limits);
            work(&handle, handle.deadline(timeout))
        })
    }

    /// The same thing, for undoing a step. It gets a short while even after a cancel or a timeout.
    fn tidying(&self) -> Self {
        self.under(self.limits().tidying())
    }

    /// The same thing, for a thread that goes on after the call and that no cancel may stop.
    fn detached(&self) -> Self {
        self.under(self.limits().detached())
    }
}

impl Operate for Arc<Tmux> {
    fn tmux(&self) -> &Self {
        self
    }

    fn through(&self, tmux: Self) -> Self {
        tmux
    }
}

/// Has a type [`Operate`] through one of its fields.
macro_rules! operate_through {
    ($type:ty, $field:ident) => {
        impl $crate::command::Operate for $type {
            fn tmux(&self) -> &::std::sync::Arc<$crate::command::Tmux> {
                $crate::command::Operate::tmux(&self.$field)
            }

            fn through(&self, tmux: ::std::sync::Arc<$crate::command::Tmux>) -> Self {
                let mut same = self.clone();
                same.$field = $crate::command::Operate::through(&self.$field, tmux);
                same
            }
        }
    };
}

pub(crate) use operate_through;
