//! The decisions of the thread that follows a pane's output.

use Observation::*;
use proptest::prelude::*;

use super::*;

fn timeout() -> Observation {
    Failed(Error::Timeout {
        command: "display-message".into(),
        after: Duration::from_secs(2),
    })
}

fn out_of_descriptors() -> Observation {
    Failed(Error::unsent("connect", rustix::io::Errno::MFILE))
}

fn unreadable() -> Observation {
    Failed(Error::protocol("no row"))
}

/// What is done after each of `observations`, in a few words.
fn actions(observations: &[Observation]) -> String {
    let (mut follower, _) = Follower::START;
    let mut words = Vec::new();
    for observation in observations {
        let action;
        (follower, action) = follower.next(observation.clone());
        words.push(match action {
            Action::Listen(time) => format!("listen {}", time.as_millis()),
            Action::CheckProcess => "check".into(),
            Action::AskTmux => "ask".into(),
            Action::CheckStore => "store".into(),
            Action::End(Ending::Clean) => "end".into(),
            Action::End(Ending::CutOff) => "cut off".into(),
            Action::End(Ending::Failed(_)) => "fail".into(),
        });
    }
    words.join(", ")
}

#[test]
fn a_closed_pipe_is_a_clean_end_only_if_the_pane_has_ended() {
    assert_eq!(actions(&[Closed, PaneEnded]), "ask, end");
    assert_eq!(actions(&[Closed, PaneLives]), "ask, cut off");
    for failure in [timeout(), out_of_descriptors(), unreadable()] {
        assert_eq!(actions(&[Closed, failure]), "ask, fail");
    }
}

#[test]
fn a_kept_pane_ends_once_its_store_rests_and_has_no_more() {
    for (before, done) in [
        (&[Output][..], "listen 250"),
        (&[Silence, StoreCopies], "store, listen 250"),
        (&[Silence, timeout()], "store, listen 250"),
        (
            &[Silence, StoreRests, Output],
            "store, listen 0, listen 250",
        ),
    ] {
        let (ended, drained) = (
            [Silence, ProcessGone, PaneEnded],
            [Silence, StoreRests, Silence],
        );
        assert_eq!(
            actions(&[&ended, before, &drained].concat()),
            format!("check, ask, listen 250, {done}, store, listen 0, end")
        );
    }
}

#[test]
fn a_pane_that_was_respawned_is_followed_on() {
    assert_eq!(
        actions(&[Silence, ProcessGone, PaneLives, Silence, ProcessRuns]),
        "check, ask, listen 250, check, listen 500"
    );
}

#[test]
fn a_quiet_program_is_looked_for_ever_less_often_until_it_prints() {
    let mut observations = vec![[Silence, ProcessRuns]; 4].concat();
    observations.push(Output);
    assert_eq!(
        actions(&observations),
        "check, listen 250, check, listen 500, check, listen 1000, check, listen 1000, listen 250"
    );
}

#[test]
fn an_open_pipe_outlasts_a_failure_that_may_pass() {
    for (failure, then) in [
        (timeout(), "listen 250"),
        (out_of_descriptors(), "listen 250"),
        (unreadable(), "fail"),
    ] {
        let done = actions(&[Silence, ProcessGone, failure]);
        assert_eq!(done, format!("check, ask, {then}"));
    }
}

/// One of the things that `action` can show.
fn outcome(action: &Action, choice: usize) -> Observation {
    let possible = match action {
        Action::Listen(_) => vec![Output, Output, Silence, Silence, Silence, Closed],
        Action::CheckProcess => vec![ProcessRuns, ProcessGone],
        Action::CheckStore => vec![StoreCopies, StoreRests, StoreRests, timeout(), unreadable()],
        _ => vec![PaneLives, PaneEnded, timeout(), unreadable()],
    };
    possible[choice % possible.len()].clone()
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn whatever_is_seen_a_watch_ends_on_evidence_and_never_spins(
        choices in prop::collection::vec(0..12_usize, 100),
    ) {
        let (mut follower, mut action) = Follower::START;
        let (mut has_ended, mut is_closed, mut since_listening) = (false, false, 0);
        let mut has_rested = false;
        for choice in choices {
            let seen = outcome(&action, choice);
            has_ended |= matches!(seen, PaneEnded);
            is_closed |= matches!(seen, Closed);
            has_rested = matches!(seen, StoreRests) || (has_rested && !matches!(seen, Output));
            (follower, action) = follower.next(seen.clone());
            since_listening += 1;
            match action {
                Action::Listen(Duration::ZERO) => {
                    prop_assert!(matches!(seen, StoreRests));
                    since_listening = 0;
                }
                Action::Listen(time) => {
                    prop_assert!(!is_closed && (SILENCE..=LONGEST_SILENCE).contains(&time));
                    since_listening = 0;
                }
                Action::CheckProcess | Action::CheckStore => prop_assert!(since_listening == 1),
                Action::AskTmux => prop_assert!(matches!(seen, ProcessGone | Closed)),
                Action::End(ref ending) => {
                    prop_assert!(match ending {
                        // No output may be left unread.
                        Ending::Clean => has_ended && (is_closed || has_rested && matches!(seen, Silence)),
                        Ending::CutOff => is_closed && matches!(seen, PaneLives),
                        Ending::Failed(_) => matches!(seen, Failed(_)),
                    }, "{ending:?} after {seen:?}");
                    break;
                }
            }
        }
    }
}
