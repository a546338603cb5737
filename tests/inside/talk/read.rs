//! When a program is taken to be ready for input, and to have read some.

use super::*;
use crate::base::clock::Clock;
use crate::host::Doing::{self, *};

/// The time in milliseconds, the terminal's modes, whether it has input, what the program does, and
/// whether the wait ends.
type Step = (u64, &'static str, Option<bool>, Doing, bool);

const EMPTY: Option<bool> = Some(false);
const FULL: Option<bool> = Some(true);
const KEYS: &str = "-icanon";

fn play(steps: &[Step], mut ends: impl FnMut(&Readers, Instant) -> bool) {
    let start = Clock::default().now();
    for &(time, modes, has_input, doing, expected) in steps {
        let now = start + Duration::from_millis(time);
        let ended = ends(&Readers::of(modes, has_input, &[doing]), now);
        assert_eq!(ended, expected, "{steps:?} at {time}");
    }
}

#[test]
fn a_program_is_ready_once_it_waits_or_has_long_taken_keys() {
    let series: [&[Step]; 6] = [
        &[(0, "", EMPTY, Reads, true)],
        &[
            (0, KEYS, FULL, Listens, false),
            (1, KEYS, EMPTY, Listens, true),
        ],
        &[
            (0, KEYS, EMPTY, Hidden, false),
            (10, KEYS, EMPTY, Defers, false),
            (40, KEYS, EMPTY, Hidden, false),
            (70, KEYS, EMPTY, Hidden, true),
        ],
        &[
            (0, "", EMPTY, Elsewhere, false),
            (60_000, "", EMPTY, Elsewhere, false),
        ],
        &[
            (0, KEYS, EMPTY, Runs, false),
            (900, "", EMPTY, Runs, false),
            (1000, KEYS, EMPTY, Runs, false),
            (2000, KEYS, FULL, Runs, false),
            (2001, KEYS, EMPTY, Runs, true),
        ],
        &[
            (0, "", EMPTY, Hidden, false),
            (90, "", EMPTY, Runs, false),
            (100, "", EMPTY, Hidden, false),
            (200, "", EMPTY, Hidden, true),
        ],
    ];
    for steps in series {
        let mut wait = ReadyWait::default();
        play(steps, |readers, now| wait.next(readers, now).is_some());
    }
}

#[test]
fn text_is_read_once_the_terminal_has_been_empty_often_enough() {
    let series: [(usize, &[Step]); 5] = [
        (
            1,
            &[
                (0, KEYS, FULL, Runs, false),
                (1, KEYS, EMPTY, Runs, false),
                (2, KEYS, EMPTY, Listens, true),
            ],
        ),
        (
            1,
            &[
                (0, KEYS, EMPTY, Runs, false),
                (1000, KEYS, EMPTY, Runs, true),
            ],
        ),
        // Neither of these shows that it has been read.
        (
            1,
            &[
                (0, "", EMPTY, Runs, false),
                (5000, KEYS, None, Runs, false),
                (9000, KEYS, None, Runs, false),
            ],
        ),
        (1, &[(0, KEYS, None, Listens, true)]),
        (
            200,
            &[
                (0, KEYS, EMPTY, Listens, false),
                (1, KEYS, FULL, Listens, false),
                (2, KEYS, EMPTY, Listens, false),
                (3, KEYS, EMPTY, Listens, true),
            ],
        ),
    ];
    for (length, steps) in series {
        let mut wait = ReadWait::new(length, 100);
        play(steps, |readers, now| wait.next(readers, now).is_some());
    }
}
