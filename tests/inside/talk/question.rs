//! What is taken for a question.

use super::*;
use crate::base::clock::Clock;
use crate::host::Doing::*;

#[test]
fn a_question_needs_a_program_that_waits() {
    let (soon, late) = (Some(MOMENT), Some(STILL));
    for (modes, threads, screen, time) in [
        ("", &[Reads][..], "Sure? ", soon),
        ("", &[Runs, Reads], "Press Enter", soon),
        ("", &[Reads], "Sure?\n", late),
        ("", &[ListensAlone], "Sure?\n", late),
        ("", &[Listens], "Sure?\n", None),
        ("", &[Elsewhere], "Sure? ", None),
        ("-icanon", &[Reads], "Sure? [y/n] ", soon),
        ("-icanon", &[Reads], "", late),
        ("-icanon", &[Runs, Reads], "Sure? ", None),
        ("-icanon", &[Listens], "Name: ", soon),
        ("-icanon", &[Listens], "Press a key", late),
        ("-icanon", &[Listens], "Sure?\n", None),
        ("-icanon", &[Listens, Runs], "Sure? ", None),
        ("", &[Hidden], "Sure? ", None),
        ("-echo", &[Hidden], "Password: ", late),
        ("-icanon", &[Hidden], "Name: ", late),
        ("-icanon", &[Hidden], "working\n", None),
    ] {
        let readers = Readers::of(modes, Some(false), threads);
        let found = time_to_ask(&readers, &Shown::of(screen));
        assert_eq!(found, time, "{modes} {threads:?} {screen:?}");
    }
}

#[test]
fn a_program_that_draws_its_own_cursor_must_stand_still() {
    let readers = Readers::of("-icanon", Some(false), &[Listens]);
    for screen in ["| > |\n", "Thinking:"] {
        let shown = Shown {
            hides_cursor: true,
            ..Shown::of(screen)
        };
        assert_eq!(time_to_ask(&readers, &shown), Some(STILL));
    }
}

#[test]
fn a_standstill_starts_afresh_when_the_screen_changes_or_the_program_works() {
    let (mut standstill, start) = (Standstill::default(), Clock::default().now());
    for (time, doing, screen, lasted) in [
        (0, Reads, "a", 0),
        (5, Reads, "a", 5),
        (10, Reads, "b", 0),
        (15, Runs, "b", 0),
        (20, Reads, "b", 0),
        (50, Reads, "b", 30),
    ] {
        let (readers, now) = (
            Readers::of("", None, &[doing]),
            start + Duration::from_millis(time),
        );
        let found = standstill.after(&readers, &Shown::of(screen), now, now);
        assert_eq!(found.as_millis(), lasted, "{time}");
    }
}
