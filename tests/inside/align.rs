//! Finding stills that were taken at known positions.

use std::borrow::Cow;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::screen::Modes;
use crate::screen::cell::BLANK;
use crate::screen::setup::{Settings, Setup};

const SIZE: (u32, u32) = (20, 6);

/// The still of a terminal of this size that has been given `output`, whose only sequences start
/// with `ESC [`.
fn still_after(output: &[u8], (width, height): (u32, u32)) -> Still {
    let text = output
        .utf8_chunks()
        .next()
        .map_or("", |chunk| chunk.valid());
    let last = text.rfind('\x1b').map_or("", |start| &text[start..]);
    let has_ended = last.contains(|letter: char| letter.is_ascii_alphabetic());
    let mut terminal = avt::Terminal::new(width as usize, height as usize).unwrap();
    terminal.feed(text);
    let cell = |cell: &avt::Cell| Cell {
        text: Cow::Owned(cell.char().to_string().repeat((cell.width() > 0).into())),
        width: cell.width(),
        ..BLANK.clone()
    };
    let row = |row: &avt::Row| {
        let mut cells: Vec<Cell> = row.cells().iter().map(cell).collect();
        while cells.pop_if(|cell| cell == BLANK).is_some() {}
        cells
    };
    let cursor = Point::new(terminal.cursor().row as u32, terminal.cursor().col as u32);
    let screen = Screen {
        width,
        rows: terminal.screen().visible_rows().map(row).collect(),
        cursor: Some(cursor),
        modes: Modes {
            alternate: false,
            mouse: false,
            keypad: false,
            cursor_keys: false,
            insert: false,
            wrap: true,
        },
        setup: Setup {
            cursor,
            tab_stops: (8..width as usize).step_by(8).collect(),
            covered: Vec::new(),
            settings: Settings {
                region_bottom: height - 1,
                ..Settings::default()
            },
        },
    };
    Still {
        screen,
        pending: if has_ended { "" } else { last }.into(),
    }
}

/// Where things happened in all of a program's output.
#[derive(Debug, Clone, Copy)]
struct Moments {
    stream_start: usize,
    first: usize,
    after_first: usize,
    before_second: usize,
    second: usize,
}

/// Locates the second still, and gives its position in all of `output`.
fn locate_in(output: &[u8], at: Moments, size: (u32, u32)) -> Option<usize> {
    let first = still_after(&output[..at.first], size);
    let second = still_after(&output[..at.second], size);
    let bounds = Bounds {
        after_first: at.after_first - at.stream_start,
        before_second: at.before_second - at.stream_start,
    };
    let found = locate(&first, &second, &output[at.stream_start..], bounds)?;
    Some(found + at.stream_start)
}

fn moments([stream_start, first, after_first, before_second, second]: [usize; 5]) -> Moments {
    Moments {
        stream_start,
        first,
        after_first,
        before_second,
        second,
    }
}

/// What one kind of program writes in its turn `n`.
fn write_of(program: &str, n: usize) -> String {
    match program {
        "yes" => "y\r\n".into(),
        "lines" => format!("\x1b[32mlíne\x1b[m {n} 日\r\n"),
        "bar" => format!("\r[{:10}] {n}", "#".repeat(n / 10 % 10)),
        "redraw" => format!("\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Gwait\r\nframe {n}\r\n"),
        "full" => format!("\x1b[{};{}H{n}\x1b[6;1H", n % 5 + 1, n * 7 % 15 + 1),
        "dots" => ".".into(),
        _ => "ab. ".into(),
    }
}

/// The output of `turns` turns, and the position before each.
fn output_of(program: &str, turns: usize) -> (Vec<u8>, Vec<usize>) {
    let (mut output, mut starts) = (Vec::new(), Vec::new());
    for n in 0..turns {
        starts.push(output.len());
        output.extend(write_of(program, n).bytes());
    }
    (output, starts)
}

const ORDINARY: [&str; 5] = ["yes", "lines", "bar", "redraw", "full"];

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn an_ordinary_program_is_located(
        program in select(ORDINARY.to_vec()),
        steps in (10..30_usize, 0..3_usize, 0..3_usize, 7..20_usize, 0..3_usize),
    ) {
        let (output, starts) = output_of(program, 70);
        let mut turn = 0;
        let at = moments(<[usize; 5]>::from(steps).map(|step| {
            turn += step;
            starts[turn]
        }));
        let found = locate_in(&output, at, SIZE);
        prop_assert!(found.is_some_and(|found| (at.before_second..=at.second).contains(&found)));
        let shown = |end: usize| still_after(&output[..end], SIZE).screen;
        prop_assert_eq!(found.map(shown), Some(shown(at.second)));
    }

    #[test]
    fn any_bytes_on_any_screen_give_a_position_in_bounds_or_none(
        pieces in prop::collection::vec(
            prop_oneof![
                r"\x1b\[[?]?[0-9]{0,5}(;[0-9]{0,2})?[@-~]".prop_map(String::into_bytes),
                r"[\x1b\x07-\x0f\[\]Pk\\78DEMc#(0a日é]".prop_map(String::into_bytes),
                any::<u8>().prop_map(|byte| vec![byte]),
            ],
            0..60,
        ),
        size in (1..4_u32, 1..4_u32),
        pending in select(vec!["", "\x1b", "\x1b[1"]),
        bounds in any::<[Index; 2]>(),
    ) {
        let stream = pieces.concat();
        let [after_first, before_second] = bounds.map(|bound| bound.index(stream.len() + 3));
        let first = still_after(["日a", pending].concat().as_bytes(), size);
        let bounds = Bounds { after_first, before_second };
        let found = locate(&first, &still_after(b"", size), &stream, bounds);
        prop_assert!(found.is_none_or(|found| found + 3 >= before_second && found <= stream.len()));
    }
}

#[test]
fn an_answer_is_right_wherever_the_output_was_cut() {
    let programs = select([&ORDINARY[..], &["dots", "words"]].concat());
    let steps = (
        0..150_usize,
        0..40_usize,
        0..40_usize,
        0..150_usize,
        0..40_usize,
    );
    let (answered, refused) = (std::cell::Cell::new(0), std::cell::Cell::new(0));
    let cases = (programs, steps, 0..120_usize);
    let mut runner = proptest::test_runner::TestRunner::new(crate::seeded());
    let outcome = runner.run(&cases, |(program, steps, arrived)| {
        let (output, _) = output_of(program, 600);
        let mut position = 0;
        let at = moments(<[usize; 5]>::from(steps).map(|step| {
            position += step;
            position
        }));
        // The stream may not have reached the second still.
        let Some(found) = locate_in(
            &output[..at.second.max(at.before_second + arrived)],
            at,
            SIZE,
        ) else {
            refused.set(refused.get() + 1);
            return Ok(());
        };
        answered.set(answered.get() + 1);
        let (there, second) = (
            still_after(&output[..found], SIZE),
            still_after(&output[..at.second], SIZE),
        );
        prop_assert_eq!(
            (there.screen, there.pending),
            (second.screen, second.pending)
        );
        prop_assert!(found <= at.second && found + 3 >= at.before_second);
        prop_assert!(str::from_utf8(&output[..found]).is_ok());
        Ok(())
    });
    outcome.unwrap();
    assert!(
        answered.get() > refused.get() && refused.get() > 0,
        "{answered:?} {refused:?}"
    );
}

/// Locates `second` in a stream that starts where `first` was taken.
fn locate_from(
    first: &Still,
    second: &Still,
    stream: &[u8],
    before_second: usize,
) -> Option<usize> {
    let bounds = Bounds {
        after_first: 0,
        before_second,
    };
    locate(first, second, stream, bounds)
}

fn showing(text: &str) -> Still {
    still_after(text.as_bytes(), SIZE)
}

#[test]
fn a_quiet_pane_is_at_the_start_and_a_resized_one_nowhere() {
    let still = showing("$ ");
    assert_eq!(locate_from(&still, &still, b"", 0), Some(0));
    assert_eq!(locate_from(&still, &showing("$ l"), b"", 0), None);
    assert_eq!(
        locate_from(&still, &still_after(b"$ ", (20, 7)), b"", 0),
        None
    );
}

#[test]
fn dots_are_located_only_from_a_sure_start() {
    let (first, second) = (showing("...."), showing("........."));
    assert_eq!(locate_from(&first, &second, b".......", 2), Some(5));
    // With five bytes, only the earliest start has led to the second still so far.
    for arrived in [5, 20] {
        let bounds = Bounds {
            after_first: 1,
            before_second: 2,
        };
        assert_eq!(locate(&first, &second, &vec![b'.'; arrived], bounds), None);
    }
}

#[test]
fn a_position_is_after_what_is_pending_and_before_half_a_character() {
    let (first, second) = (showing("a\x1b[3"), showing("ab\x1b["));
    assert_eq!(locate_from(&first, &second, b"1mb\x1b[mc", 0), Some(5));
    assert_eq!(locate_from(&first, &first, b"1mb", 0), Some(0));
    for stream in ["a日".as_bytes(), &"a日".as_bytes()[..3]] {
        assert_eq!(locate_from(&showing(""), &showing("a"), stream, 3), Some(1));
    }
}

#[test]
fn output_is_replayed_as_tmux_takes_it() {
    let full = "x".repeat(20);
    let cases = [
        ("\x1bkname\x1b\\\x1b]2;title\x07\x1bPq\x1b[H\x1b\\a", "a"),
        ("\x1b(0lqk\x1b(B", "┌─┐"),
        ("\x0elqk\x0f", "┌─┐"),
        ("a\tb", "a       b"),
        (&format!("{full}\x1b[K"), &full),
        (&format!("{full}\x08y"), &format!("{}y", &full[1..])),
        ("x\x1b[999b", &full),
    ];
    for (stream, shown) in cases {
        let found = locate_from(
            &showing(""),
            &showing(shown),
            stream.as_bytes(),
            stream.len(),
        );
        assert_eq!(found, Some(stream.len()), "{stream:?}");
    }
    for (emoji, stand_in) in [("❤️", "x"), ("❤️", "日"), ("👨‍👩‍👧", "日"), ("e\u{301}", "x")]
    {
        let mut second = showing(&format!("{stand_in}!"));
        second.screen.rows[0][0].text = emoji.into();
        let stream = format!("{emoji}!more");
        let found = locate_from(&showing(""), &second, stream.as_bytes(), 0);
        assert_eq!(found, Some(emoji.len() + 1), "{emoji}");
    }
}

#[test]
fn a_flood_is_located_from_its_end_unless_it_is_of_dots() {
    for (program, is_located) in [("lines", true), ("yes", true), ("dots", false)] {
        let (output, starts) = output_of(program, 50_000);
        let at = moments([0, 10, 5000, 49_000, 49_500].map(|turn| starts[turn]));
        let expected = if program == "yes" {
            at.before_second
        } else {
            at.second
        };
        assert_eq!(
            locate_in(&output, at, SIZE),
            is_located.then_some(expected),
            "{program}"
        );
    }
}
