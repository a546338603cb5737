//! What an operation allows its steps, on a clock that only a sleep moves.

use std::sync::Mutex;

use rustix::io::Errno;

use super::*;
use crate::base::clock::Time;
use crate::base::pace::{Pace, Pacing};

const SECOND: Duration = Duration::from_secs(1);
const CALL: Length = Length::TimeoutPlus(Duration::ZERO);

#[derive(Debug)]
struct Virtual(Mutex<Instant>);

impl Time for Virtual {
    fn now(&self) -> Instant {
        *self.0.lock().unwrap()
    }

    fn sleep(&self, length: Duration) {
        *self.0.lock().unwrap() += length;
    }
}

/// Limits with a timeout of 30 seconds.
fn limits() -> Limits {
    Limits {
        clock: Clock(Arc::new(Virtual(Clock::default().now().into()))),
        ..Limits::new(30 * SECOND)
    }
}

#[test]
fn nothing_within_an_operation_can_lengthen_it() -> Result<()> {
    limits().operate(CALL, |limits| {
        limits.clock.sleep(20 * SECOND);
        assert_eq!(limits.step_of(Duration::MAX).remaining(), 10 * SECOND);
        assert_eq!(limits.step().timeout(), 30 * SECOND);
        assert_eq!(limits.step_of(SECOND).remaining(), SECOND);
        let patient = limits.with_timeout(Duration::MAX);
        patient.operate(Length::Wait(Duration::MAX), |inner| {
            inner.deadline(Duration::MAX).sleep();
            assert!(inner.step().passed());
            Ok(())
        })
    })
}

#[test]
fn a_wait_has_one_last_look_and_then_time_to_tidy_only_once() -> Result<()> {
    limits().operate(Length::Wait(Duration::ZERO), |limits| {
        assert!(limits.deadline(SECOND).passed());
        assert_eq!(limits.step().remaining(), LAST_LOOK);
        limits.step().sleep();
        assert!(limits.step().passed());
        assert_eq!(limits.tidying().step().remaining(), TIDYING);
        limits.tidying().step().sleep();
        assert!(limits.tidying().step().passed());
        Ok(())
    })
}

#[test]
fn a_handle_that_outlives_its_operation_is_an_ordinary_one() -> Result<()> {
    let returned = limits().operate(CALL, Ok)?;
    returned.clock.sleep(60 * SECOND);
    assert_eq!(returned.step().remaining(), 30 * SECOND);
    Ok(())
}

#[test]
fn a_cancel_ends_a_step_and_not_the_tidying() {
    let cancel = Cancel::new();
    let mut limits = limits();
    limits.cancels.push(cancel.clone());
    cancel.cancel();
    assert!(limits.step().remaining() < SECOND / 10);
    assert_eq!(limits.tidying().step().remaining(), TIDYING_AFTER_A_CANCEL);
}

#[test]
fn a_call_is_unsent_only_if_none_of_its_steps_may_have_changed_anything() {
    for changes in [false, true] {
        let failed = limits().operate::<()>(CALL, |limits| {
            limits.operate(CALL, |inner| Ok(changes.then(|| inner.note_change())))?;
            Err(Error::unsent("start tmux", Errno::MFILE))
        });
        assert_eq!(failed.unwrap_err().is_retryable(), !changes);
    }
}

#[test]
fn a_pace_looks_once_more_at_its_deadline_and_never_sleeps_past_it() {
    let limits = limits();
    let deadline = limits.deadline(10 * SECOND);
    let mut looks = Vec::new();
    assert!(!Pace::new(deadline).until(|| {
        looks.push(deadline.elapsed());
        false
    }));
    assert_eq!(looks.last(), Some(&(10 * SECOND)));
    assert!(looks.len() < 600, "{}", looks.len());
}

#[test]
fn a_pause_grows_with_the_wait_and_then_with_the_cost_of_a_look() {
    let ms = Duration::from_millis;
    for (pacing, waited, cost, pause) in [
        (Pacing::ONE, 4, 1, 1),
        (Pacing::ONE, 900, 1, 6),
        (Pacing::ONE, 2000, 0, 25),
        (Pacing::ONE, 2000, 1, 120),
        (Pacing::ONE, 2000, 100, 500),
        (Pacing::MANY, 10, 1, 10),
        (Pacing::MANY, 2000, 10, 600),
        (Pacing::BACKGROUND, 0, 1, 20),
        (Pacing::BACKGROUND, 2000, 1, 250),
    ] {
        assert_eq!(pacing.pause(ms(waited), ms(cost)), ms(pause), "{pacing:?}");
    }
}
