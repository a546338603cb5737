//! The fault sweep: each step of each public call is broken in turn, in each way, on real tmux.
//!
//! A call is first made with no fault, which shows what it gives and what it does. Then, whatever
//! breaks, it must keep three promises:
//!
//! - It ends within its timeout and one last exchange.
//! - If it gives `Ok`, it gives and does what it did with no fault.
//! - If its error is `unsent`, tmux and the pane's terminal show that nothing happened.
//!
//! `calls.rs` lists the calls, and `.ci/sweep` fails if a public one is missing there.

mod calls;
mod invocations;
mod saboteur;
mod scene;

use std::time::Duration;

use self::saboteur::Plan;
use self::scene::{Scene, Stage, Trial};
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::sabotage::Sabotage;
use crate::drive::{Run, WaitSet};

/// What a call may take beyond its timeout: a last look, and tidying up.
const LAST_EXCHANGE: Duration = Duration::from_secs(3);

const FAULTS: [Sabotage; 4] = [
    Sabotage::NoStart,
    Sabotage::NoAnswer,
    Sabotage::Hang { takes_effect: true },
    Sabotage::Hang {
        takes_effect: false,
    },
];

/// What shows that a call has done its work.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    /// Its result. It changes nothing.
    Result,
    /// Its result, and a change that tmux or the pane shows.
    Change,
    /// Nothing does, so it may not give `Ok` unless each of its steps was taken.
    None,
    /// The same, though some releases show a change.
    Unsure,
}

struct Case {
    /// Its type and its method, as in `pane::kill`.
    name: &'static str,
    evidence: Evidence,
    /// Whether it changes the stage before its call.
    prepares: bool,
    play: fn(&Scene) -> Result<Trial>,
}

impl Case {
    fn sweep(&self) -> Result<()> {
        let reference = Stage::new()?;
        let scene = reference.scene(None)?;
        // As a handle from a listing does, this one knows the release from the start.
        let has_loops = scene.pane.daemon.has(Since::CLIENT_LOOPS)?;
        let lists_clients = !has_loops && scene.pane.daemon.host().procfs().is_none();
        let sound = (self.play)(&scene)?;
        let count = sound.invocations;
        let is_allowed = count <= 1 || invocations::may_take_several(self.name, lists_clients);
        assert!(is_allowed, "it took {count} invocations");
        let mut effect = self.effect_of(&sound, &reference)?;
        let (mut stage, mut is_fresh) = (Stage::new()?, true);
        let mut broken = 0;
        for fault in FAULTS {
            for step in 0.. {
                if !is_fresh {
                    stage = Stage::new()?;
                }
                let plan = Plan { step, fault };
                let trial = (self.play)(&stage.scene(Some(plan))?)?;
                self.check(plan, &trial, &sound);
                if trial.result.is_ok() {
                    let shown = stage.shown_once(|shown| {
                        // The reference may have been read when its effect was only partly there.
                        if shown != effect {
                            effect = self.effect_of(&sound, &reference)?;
                        }
                        Ok(shown == effect)
                    })?;
                    assert_eq!(shown, effect, "{plan:?}: `Ok`, without the effect");
                }
                is_fresh = self.can_go_on_after(&trial);
                if !trial.was_broken {
                    break;
                }
                broken += 1;
            }
        }
        let is_swept = broken >= FAULTS.len() || sound.is_unsupported();
        assert!(is_swept, "the call took no step to break");
        Ok(())
    }

    /// What the stage shows once the call that had no fault has had its effect.
    fn effect_of(&self, sound: &Trial, stage: &Stage) -> Result<String> {
        let changes = self.evidence == Evidence::Change && !sound.is_unsupported();
        let is_changed = |shown: &str| shown != sound.before.shown;
        let is_due =
            |shown: &str| self.evidence == Evidence::Unsure || is_changed(shown) == changes;
        let effect = stage.shown_once(|shown| Ok(is_due(shown)))?;
        let result = &sound.result;
        assert!(is_due(&effect), "it gave {result:?}\n{effect}");
        if let Err(error) = result {
            let is_expected = error.is_timeout() || sound.is_unsupported();
            assert!(is_expected, "with no fault it gave {error}");
        }
        Ok(effect)
    }

    fn check(&self, plan: Plan, trial: &Trial, sound: &Trial) {
        let Trial { took, timeout, .. } = trial;
        assert!(
            *took <= *timeout + LAST_EXCHANGE,
            "{plan:?}: it took {took:?} of {timeout:?}"
        );
        match &trial.result {
            Ok(value) => {
                assert_eq!(Some(value), sound.result.as_ref().ok(), "{plan:?}");
                let left_out = trial.was_broken && !plan.takes_effect();
                let is_unproven =
                    matches!(self.evidence, Evidence::None | Evidence::Unsure) && left_out;
                assert!(!is_unproven, "{plan:?}: `Ok`, with a step left out");
            }
            Err(error) if error.is_unsent() || error.is_retryable() => {
                assert_eq!(trial.before, trial.after, "{plan:?}: unsent, by {error}");
            }
            Err(_) => {}
        }
    }

    /// Whether the stage is as new, and so can serve the next trial.
    fn can_go_on_after(&self, trial: &Trial) -> bool {
        // A change that was undone has still used up an id.
        let is_unsent = trial.result.as_ref().is_err_and(Error::is_unsent);
        let was_harmless = is_unsent || self.evidence == Evidence::Result;
        !self.prepares && was_harmless && trial.before == trial.after
    }
}

#[test]
fn a_set_of_many_jobs_on_a_slow_link_keeps_to_its_timeout_and_serves_them_all() -> Result<()> {
    const ROUND_TRIP: Duration = Duration::from_millis(100);
    let stage = Stage::new()?;
    let scene = stage.scene(None)?;
    let mut waits = WaitSet::new();
    let mut last = None;
    for number in 0..20 {
        let pane = scene.session.new_window("job")?.pane;
        pane.wait_for_text("$ ", scene.patience())?;
        // As on a remote host, it takes a step to tell whether such a job has ended.
        let job = pane.start(Run::new("read line").assume_shell())?;
        waits.job(number, &job);
        last = Some(job);
    }
    scene.wrecker.set_round_trip(ROUND_TRIP);
    let trial = scene.trial(|| waits.next(ROUND_TRIP))?;
    assert!(matches!(trial.result, Err(Error::WaitTimedOut { .. })));
    assert!(trial.took <= 4 * ROUND_TRIP, "{:?}", trial.took);

    let last = last.expect("there are jobs");
    last.pane().send_line("")?;
    last.wait(scene.patience())?;
    let mut polls = (0..20).map(|_| scene.trial(|| Ok(waits.next(Duration::ZERO)?.map(|it| it.0))));
    let ended = polls.find_map(|trial| trial.and_then(|trial| trial.result).ok());
    assert_eq!(ended.as_deref(), Some("Some(19)"));
    Ok(())
}
