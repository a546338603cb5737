//! What a caller decides for each thing that it can find in a pane.

use std::time::Duration;

use super::*;
use crate::base::clock::Clock;

const OWN: u64 = 9;

/// What `turn` does about a pane that stays as `look` shows it. Preparing keys go in.
fn action(turn: &mut Turn, look: &Look) -> String {
    let start = Clock::default().now();
    let times = (0..).map(|tenths| start + Duration::from_millis(100) * tenths);
    let is_final = |action: &Action| {
        !matches!(
            action,
            Action::LookAgain | Action::Pause(_) | Action::Queue(None)
        )
    };
    match times.map(|now| turn.next(look, now)).find(is_final) {
        Some(Action::Prepare(keys, prompt)) => {
            let action = format!("Prepare({keys:?})");
            turn.note(keys, prompt);
            action
        }
        Some(Action::Start(_, is_bare)) => format!("Start({is_bare})"),
        other => format!("{other:?}"),
    }
}

fn turn(route: Route) -> Turn {
    Turn::new(OWN, route, Interest::Caller)
}

#[test]
fn each_ledger_has_its_actions() {
    use Step::{Abandoned, Ended, Running, Unstarted};
    let rows: [(&str, &[u64], Step, &[&str]); 11] = [
        ("", &[], Running, &["Start"]),
        (
            "1:caller:queued:/a",
            &[1],
            Running,
            &["Queue(Some(\"/a\"))"],
        ),
        ("1:caller:queued:/a", &[], Running, &["Start"]),
        (
            "1:caller:queued:/a 2:caller:queued:/b",
            &[1, 2],
            Running,
            &["Queue(Some(\"/b\"))"],
        ),
        (
            "9:caller:queued:/own 1:caller:queued:/a",
            &[1],
            Running,
            &["Start"],
        ),
        (
            "9:caller:queued:/own 1:anyone:staged:LIVE:",
            &[1],
            Ended(0),
            &["Queue"],
        ),
        ("1:anyone:staged:LIVE:", &[], Running, &["earlier `run`"]),
        (
            "1:anyone:staged:LIVE:",
            &[],
            Abandoned,
            &["Collect", "Start"],
        ),
        ("1:anyone:staged:LIVE:", &[], Unstarted, &["Start"]),
        ("1:caller:staged:LIVE:", &[], Ended(0), &["Start"]),
        (
            "1:caller:typed:LIVE:",
            &[],
            Running,
            &["Collect", "Collect", "Start"],
        ),
    ];
    for (entries, attended, step, actions) in rows {
        let (mut turn, look) = (turn(Route::Staged), Look::of("$ ", entries, attended, step));
        for expected in actions {
            let action = action(&mut turn, &look);
            assert!(action.contains(expected), "{entries} at {step:?}: {action}");
        }
    }
}

#[test]
fn text_that_is_drawn_just_after_a_look_is_not_typed_into() {
    for drawn in ["$ |   ; touch A", "$ |\ntouch A"] {
        let look = |screen| Look::of(screen, "", &[], Step::Running);
        let mut turn = turn(Route::Staged);
        let first = turn.next(&look("$ "), Clock::default().now());
        assert_eq!(first, Action::LookAgain);
        assert_eq!(action(&mut turn, &look(drawn)), r#"Prepare("\u{3}")"#);
    }
}

#[test]
fn each_series_of_prompts_has_its_actions() {
    use Route::{Staged, Typed};
    type Series = &'static [(&'static str, &'static str)];
    const PRESS: &str = r#"Prepare("\u{3}")"#;
    const TEST: &str = r#"Prepare(" \u{17}   ")"#;
    const START: &str = "Start(false)";
    let rows: [(Route, &str, Series); 14] = [
        (Staged, "bash", &[("$ ls", PRESS), ("$ ls^C\n$ ", START)]),
        (
            Staged,
            "bash",
            &[("$ ls\n$ ", TEST), ("$ ls\n$    ", START)],
        ),
        (
            Staged,
            "bash",
            &[
                ("$ ls\n$ ", TEST),
                ("$ ls\n   ", PRESS),
                ("$ ls\n   ^C\n$ ", START),
            ],
        ),
        (Staged, "bash", &[("$ ls\n$ ", TEST), ("$ ls\n$ ", PRESS)]),
        (
            Staged,
            "bash",
            &[("odd ", PRESS), ("odd ^C\nodd ", "Start(true)")],
        ),
        (
            Staged,
            "bash",
            &[("$ ls", PRESS), ("$ ls^C", "Ctrl-C left it")],
        ),
        (
            Staged,
            "bash",
            &[("$ ls", PRESS), ("$ ls^Ctrap\n", "Ctrl-C left it")],
        ),
        (
            Staged,
            "fish",
            &[
                ("odd ", TEST),
                ("odd    ", PRESS),
                ("odd    ", PRESS),
                ("odd    ^C\nodd ", "Start(true)"),
            ],
        ),
        (
            Staged,
            "fish",
            &[
                ("odd ", TEST),
                ("odd ", r#""i ""#),
                ("odd  ", PRESS),
                ("odd ", "Start(true)"),
            ],
        ),
        (
            Staged,
            "fish",
            &[
                ("$ a b", TEST),
                ("$ a", PRESS),
                ("$ a", PRESS),
                ("$ a", PRESS),
                ("$ a", "left it"),
            ],
        ),
        (Staged, "vi", &[("$ ", "is running in it")]),
        (Typed, "ssh", &[("$ ", "printf"), ("[?]\n$ ", START)]),
        (
            Typed,
            "sh",
            &[("$ a &&\n> ", PRESS), ("$ a &&\n> ^C\n$ ", "printf")],
        ),
        (Typed, "ssh", &[("Password: ", "waiting for input")]),
    ];
    for (route, program, series) in rows {
        let mut turn = turn(route);
        for (screen, expected) in series {
            let mut look = Look::of("", "", &[], Step::Gone);
            look.facts = crate::drive::prompt::Facts::of(program, screen);
            let action = action(&mut turn, &look);
            assert!(action.contains(expected), "{series:?}: {action}");
        }
    }
}

#[test]
fn only_a_caller_that_leaves_the_pane_idle_loses_its_turn() {
    let (queued, staged) = ("1:caller:queued:/a", "1:caller:staged:LIVE:");
    for (entry, step, seconds, expected) in [
        (queued, Step::Gone, 1, "Queue"),
        (queued, Step::Gone, 2, "PassOver"),
        ("1:caller:queued:/slow:600", Step::Gone, 7, "Queue"),
        ("1:caller:queued:/slow:600", Step::Gone, 8, "PassOver"),
        (staged, Step::Ended(0), 2, "PassOver"),
        (staged, Step::Abandoned, 2, "PassOver"),
        (staged, Step::Ready, 2, "Queue"),
        (staged, Step::Ready, 5, "CallOff"),
        (staged, Step::Running, 1000, "Queue"),
    ] {
        let (mut turn, look) = (turn(Route::Staged), Look::of("$ ", entry, &[1], step));
        let start = Clock::default().now();
        turn.next(&look, start);
        let action = turn.next(&look, start + Duration::from_secs(seconds));
        assert!(
            format!("{action:?}").starts_with(expected),
            "{entry} at {step:?}: {action:?}"
        );
    }
}

#[test]
fn a_caller_that_is_overtaken_joins_the_queue() {
    let (mut turn, look) = (turn(Route::Staged), Look::of("$ ", "", &[], Step::Gone));
    assert_eq!(action(&mut turn, &look), "Start(false)");
    assert_eq!(
        turn.next(&look, Clock::default().now()),
        Action::Queue(None)
    );
}

#[test]
fn a_start_drops_only_what_nobody_can_want() {
    for (entries, step, is_dropped) in [
        ("1:caller:queued:/a", Step::Gone, true),
        ("2:caller:queued:/attended", Step::Gone, false),
        ("9:caller:queued:/own", Step::Gone, false),
        ("1:caller:ended:0:0::false", Step::Gone, true),
        ("1:anyone:ended:0:0::false", Step::Gone, false),
        ("1:caller:staged:LIVE:", Step::Ended(0), true),
        ("1:anyone:staged:LIVE:", Step::Ended(0), false),
        ("1:anyone:staged:LIVE:", Step::Running, false),
        ("1:anyone:staged:LIVE:", Step::Unstarted, true),
        ("1:anyone:typed:LIVE:", Step::Gone, false),
        ("1:anyone:typed:/respawned:7:7:0:1-0:", Step::Gone, true),
    ] {
        let look = Look::of("$ ", entries, &[2], step);
        let done = turn(Route::Staged).done_with(&look).count();
        assert_eq!(done == 1, is_dropped, "{entries} at {step:?}");
    }
}

#[test]
fn preparing_the_shell_drops_only_a_job_whose_status_is_still_in_it() {
    for (entries, step, is_dropped) in [
        ("1:anyone:staged:LIVE:", Step::Abandoned, true),
        ("1:anyone:staged:LIVE:", Step::Running, false),
        ("1:caller:staged:LIVE:", Step::Ended(0), false),
        ("1:caller:ended:0:0::false", Step::Gone, false),
    ] {
        let look = Look::of("$ ", entries, &[], step);
        let spoiled = turn(Route::Typed).spoiled(&look).count();
        assert_eq!(spoiled == 1, is_dropped, "{entries} at {step:?}");
    }
}
