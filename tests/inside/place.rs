//! Finding a cursor's place again after the pane has changed.

use std::ops::Range;

use super::*;
use crate::drive::grid::Scroll;

const HEIGHT: usize = 4;
/// tmux drops a tenth of this at a time.
const HISTORY_LIMIT: u32 = 100;

/// All of a pane that has printed `text`, with the cursor at its end.
fn grid(text: &str) -> Grid {
    let mut rows: Vec<Vec<u8>> = text
        .split('\n')
        .map(|row| format!("{row}\n").into())
        .collect();
    let cursor = rows.len() - 1;
    rows.resize(rows.len().max(HEIGHT), b"\n".into());
    let history = rows.len() - HEIGHT;
    let scroll = Scroll {
        history: history as u32,
        limit: HISTORY_LIMIT,
        cursor_y: (cursor - history) as u32,
        width: 80,
        ..Scroll::default()
    };
    Grid {
        scroll,
        first: 0,
        rows,
        covered: Vec::new(),
    }
}

fn full_screen(text: &str) -> Grid {
    let mut grid = grid(text);
    grid.scroll.alternate = true;
    grid
}

fn numbers(range: Range<u32>) -> String {
    range.map(|number| format!("{number}\n")).collect()
}

fn new(before: &Grid, after: &Grid) -> Option<String> {
    Place::of(before)
        .new_in(after)
        .map(|new| String::from_utf8_lossy(&new).into())
}

fn surely_new(before: &Grid, after: &Grid) -> String {
    String::from_utf8_lossy(&Place::of(before).surely_new_in(after)).into()
}

#[test]
fn nothing_is_new_in_the_same_reading() {
    for text in ["", "$", "one\ntwo\n", &numbers(0..50)] {
        assert_eq!(
            new(&grid(text), &grid(text)).as_deref(),
            Some(""),
            "{text:?}"
        );
    }
}

#[test]
fn an_unfinished_line_is_continued() {
    let new = new(&grid("one\ntw"), &grid("one\ntwo\nthr"));
    assert_eq!(new.as_deref(), Some("o\nthr"));
}

#[test]
fn a_redrawn_line_is_given_whole() {
    let new = new(&grid("start\n10%"), &grid("start\n99%"));
    assert_eq!(new.as_deref(), Some("99%"));
}

#[test]
fn blank_lines_count_once_the_cursor_has_left_them() {
    assert_eq!(new(&grid("a\n"), &grid("a\n\n\n")).as_deref(), Some("\n\n"));
}

#[test]
fn wrapped_rows_are_joined() {
    let mut after = grid("a\nlong\nline\n");
    after.rows[1].pop();
    assert_eq!(new(&grid("a\n"), &after).as_deref(), Some("longline\n"));
}

#[test]
fn the_place_is_found_after_it_has_scrolled_away() {
    let new = new(&grid(&numbers(0..3)), &grid(&numbers(0..60)));
    assert_eq!(new, Some(numbers(3..60)));
}

#[test]
fn the_place_is_found_after_a_full_history_has_been_trimmed() {
    let new = new(&grid(&numbers(0..100)), &grid(&numbers(30..130)));
    assert_eq!(new, Some(numbers(100..130)));
}

#[test]
fn a_place_that_has_been_trimmed_away_is_lost() {
    assert_eq!(
        new(&grid(&numbers(0..100)), &grid(&numbers(200..300))),
        None
    );
}

#[test]
fn a_place_that_fits_in_several_rows_is_lost() {
    let same = grid(&"same\n".repeat(100));
    assert_eq!(new(&same, &same), None);
}

#[test]
fn a_clear_loses_the_place_and_keeps_only_lines_that_stayed_put() {
    let before = grid("old\ntitle\ndone\n");
    let after = grid("done\ntitle");
    assert_eq!(new(&before, &after), None);
    assert_eq!(surely_new(&before, &after), "done");
}

#[test]
fn a_screen_with_nothing_left_of_it_loses_the_place() {
    assert_eq!(new(&grid("a\nb\n"), &grid("c\nd\ne\n")), None);
}

fn awaited(place: &mut Place, after: &str) -> Option<String> {
    let new = place.awaited_in(&grid(after))?;
    Some(String::from_utf8_lossy(&new).into())
}

#[test]
fn only_the_changed_lines_above_the_cursor_are_new() {
    let before = grid("1s\ndone\n> a");
    let new = new(&before, &grid("2s\ndone\n> ab"));
    assert_eq!(new.as_deref(), Some("2s\nb"));
}

#[test]
fn a_line_that_moved_is_read_again_and_not_awaited() {
    let before = grid("a\nfooter\n");
    let after = "a\nb\nfooter\n";
    assert_eq!(new(&before, &grid(after)).as_deref(), Some("b\nfooter\n"));
    let awaited = awaited(&mut Place::of(&before), after);
    assert_eq!(awaited.as_deref(), Some("b\n"));
}

#[test]
fn a_line_is_awaited_again_once_replaced_but_not_once_erased() {
    let mut place = Place::of(&grid("a\ndone\n"));
    assert_eq!(awaited(&mut place, "a\n").as_deref(), Some(""));
    assert_eq!(awaited(&mut place, "a\ndone\n").as_deref(), Some(""));
    assert_eq!(awaited(&mut place, "a\nbusy\n").as_deref(), Some("busy\n"));
    assert_eq!(awaited(&mut place, "a\ndone\n").as_deref(), Some("done\n"));
}

#[test]
fn a_wait_takes_the_last_of_several_rows_that_fit() {
    let same = "same\n".repeat(100);
    let awaited = awaited(&mut Place::of(&grid(&same)), &format!("{same}same\n"));
    assert_eq!(awaited.as_deref(), Some("same\n"));
}

#[test]
fn a_full_screen_program_has_no_place_but_its_new_lines_are_known() {
    let before = full_screen("menu\nitem\n");
    let after = full_screen("item\nitem\nsaved\n");
    assert_eq!(new(&before, &before).as_deref(), Some(""));
    assert_eq!(new(&before, &after), None);
    assert_eq!(surely_new(&before, &after), "item\nsaved\n");
}

#[test]
fn a_screen_that_is_uncovered_is_not_new() {
    let mut before = full_screen("pager\n");
    before.covered = b"$ less\n".into();
    assert_eq!(surely_new(&before, &grid("$ less\nbye\n")), "bye\n");
}

#[test]
fn a_shallow_reading_asks_for_the_history_that_it_lacks() {
    let place = Place::of(&grid(&numbers(0..20)));
    let shallow = |left_out: usize| {
        let mut grid = grid(&numbers(0..60));
        grid.rows.drain(..left_out);
        Grid {
            first: left_out,
            ..grid
        }
    };
    // The rows from 9 on are needed, and the history has 57.
    assert_eq!(place.needs_more_than(&shallow(9)), None);
    assert_eq!(place.needs_more_than(&shallow(10)), Some(48));
}

#[test]
fn a_line_that_scrolled_off_a_full_screen_does_not_hide_a_new_one() {
    let before = full_screen("1\ndone\n2\ndone");
    let scrolled = full_screen("2\ndone\n3\ndone");
    assert_eq!(surely_new(&before, &scrolled), "3\ndone");
    let reordered = full_screen("2\ndone\n1\ndone");
    assert_eq!(surely_new(&before, &reordered), "");
}
