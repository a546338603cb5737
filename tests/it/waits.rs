//! Waiting for text, quiet and shells.

use std::fs;
use std::time::Duration;

use crate::fixture::*;

/// A pane that has already printed `text`.
fn showing(text: &str) -> Outcome<(TestServer, Printer)> {
    let server = TestServer::new()?;
    let mut printer = Printer::new(&server)?;
    printer.print(text)?;
    Ok((server, printer))
}

/// A wait for text that is printed after `cursor`.
fn since(cursor: &OutputCursor, text: &str) -> Wait {
    Wait::text(text).since(cursor)
}

#[test]
fn a_wait_looks_before_it_sleeps_and_finds_what_wrapped_or_scrolled() -> Outcome {
    let (_server, Printer { pane, .. }) = showing(&format!(
        "scrolled off\n{}a needle that is wider than the pane\n> ",
        numbers(0..500)
    ))?;
    for needle in [
        "scrolled off",
        "needle that is wider than",
        "pane\r\n>",
        "> ",
    ] {
        let found = pane.wait_for_text(needle, Duration::ZERO)?;
        assert!(found.matched_at_entry, "{needle:?}");
        assert_contains(found.screen, "the pane");
    }
    let has_wrapped_line = |screen: &Text| screen.contains("is wider than the");
    let found = pane.wait_until(has_wrapped_line, Duration::ZERO)?;
    assert!(found.matched_at_entry);
    Ok(())
}

#[test]
fn a_timeout_names_the_text_and_shows_the_screen() -> Outcome {
    let (_server, Printer { pane, .. }) = showing("a needle that is wider than the pane\n")?;
    let message = fails!(pane.wait_for_text("absent", SHORT), WaitTimedOut);
    assert_contains(&message, "\"absent\"");
    assert_contains(&message, "| a needle that");
    Ok(())
}

#[test]
fn text_that_scrolls_by_between_looks_is_found() -> Outcome {
    let (_server, made) = session()?;
    let program = "read go; echo needle; seq 1000; exec cat";
    made.pane.respawn(Respawn::new().shell(program))?;
    // The program gets its cue after the first look.
    let cue = command(["send-keys", "-t", "%0", "Enter"]);
    made.session.hooks().set("after-capture-pane", cue)?;
    assert!(!made.pane.wait_for_text("needle", LONG)?.matched_at_entry);
    Ok(())
}

#[test]
fn only_new_output_counts_when_asked() -> Outcome {
    let (_server, mut printer) = showing(&format!("{}done\n", numbers(0..20)))?;
    let pane = printer.pane.clone();
    let only_new = Wait::text("done").only_new();
    fails!(pane.wait_for(only_new, SHORT), WaitTimedOut);

    let cursor = pane.output_cursor()?;
    printer.print("done\n")?;
    assert_eq!(
        pane.wait_for(since(&cursor, "done"), LONG)?.screen,
        "done\n"
    );
    Ok(())
}

#[test]
fn new_output_is_found_after_the_screen_is_cleared() -> Outcome {
    let (_server, mut printer) = showing(&format!("{}done\ndone\n", numbers(0..20)))?;
    let cursor = printer.pane.output_cursor()?;
    printer.print(&format!("{CLEAR}done\n"))?;
    let found = printer.pane.wait_for(since(&cursor, "done"), LONG)?;
    assert_eq!(found.screen.lines().collect::<Vec<_>>(), ["done"]);
    Ok(())
}

#[test]
fn the_screen_under_a_full_screen_program_is_never_new() -> Outcome {
    let (_server, mut printer) = showing(&numbers(0..20))?;
    let pane = printer.pane.clone();
    let before = pane.output_cursor()?;
    printer.print(&format!("{ENTER_ALTERNATE}done\nfull screen"))?;
    pane.wait_for(since(&before, "full screen"), LONG)?;
    fails!(pane.wait_for(since(&before, "19"), SHORT), WaitTimedOut);

    let during = pane.output_cursor()?;
    printer.print(LEAVE_ALTERNATE)?;
    assert_contains(pane.capture()?, "19");
    fails!(pane.wait_for(since(&during, "19"), SHORT), WaitTimedOut);
    Ok(())
}

#[test]
fn only_the_rows_that_a_full_screen_program_redraws_are_new() -> Outcome {
    const TOP_ROW: &str = "\x1b[H";
    const BOTTOM_ROW: &str = "\x1b[5H";
    const ERASE_REST_OF_ROW: &str = "\x1b[K";
    let (_server, mut printer) = showing(&numbers(0..20))?;
    let pane = printer.pane.clone();
    printer.print(&format!("{ENTER_ALTERNATE}done\nfull screen{TOP_ROW}"))?;

    // The terminal's cursor moves down over `full screen`, which stays as it was.
    let cursor = pane.output_cursor()?;
    printer.print(&format!("top{ERASE_REST_OF_ROW}{BOTTOM_ROW}"))?;
    let unchanged = since(&cursor, "full screen");
    fails!(pane.wait_for(unchanged, SHORT), WaitTimedOut);

    // A row above the terminal's cursor changes, to what another row already says.
    let cursor = pane.output_cursor()?;
    printer.print(&format!("{TOP_ROW}done{BOTTOM_ROW}"))?;
    pane.wait_for(since(&cursor, "done"), LONG)?;
    Ok(())
}

#[test]
fn a_cursor_of_another_pane_is_refused() -> Outcome {
    let (server, made) = session()?;
    let cursor = made.pane.output_cursor()?;
    let other = server.new_session("other")?.pane;
    fails!(other.wait_for(since(&cursor, "x"), LONG), InvalidInput);
    Ok(())
}

#[test]
#[cfg(feature = "regex")]
fn a_regex_matches_by_lines() -> Outcome {
    let (_server, Printer { pane, .. }) = showing("up\nport 8080\n")?;
    pane.wait_for(Wait::regex(r"^port \d+$")?, LONG)?;
    fails!(pane.wait_for(Wait::regex(r"^\d+$")?, SHORT), WaitTimedOut);
    fails!(Wait::regex("("), InvalidInput);
    Ok(())
}

#[test]
fn found_tells_which_text_matched() -> Outcome {
    let (_server, Printer { pane, .. }) = showing("ready\n> ")?;
    let found = pane.wait_for_text("> ", LONG)?;
    assert_eq!(found.matched, "> ");
    assert_eq!(found.group(0), Some(&found.matched));
    assert_eq!((found.group(1), found.named("")), (None, None));
    assert_eq!(pane.wait_until(|_| true, LONG)?.matched, "");
    Ok(())
}

#[test]
#[cfg(feature = "regex")]
fn found_has_the_groups_of_the_first_match_that_counts() -> Outcome {
    let (_server, mut printer) = showing("port 1 up\nport 2 up\n")?;
    let wait = Wait::regex(r"port (?<port>\d+)( maybe)? (up)")?;
    let found = printer.pane.wait_for(wait.clone(), LONG)?;
    assert_eq!(found.matched, "port 1 up");
    let groups = [1, 2, 3, 4, usize::MAX].map(|number| found.group(number).cloned());
    let expected = [Some("1"), None, Some("up"), None, None];
    assert_eq!(groups, expected.map(|group| group.map(Text::from)));
    assert_eq!(found.named("port"), found.group(1));
    assert_eq!(found.named("up"), None);

    let cursor = printer.pane.output_cursor()?;
    printer.print("port 3 up\n")?;
    let found = printer.pane.wait_for(wait.since(&cursor), LONG)?;
    assert_eq!(found.named("port"), Some(&"3".into()));
    Ok(())
}

#[test]
#[cfg(feature = "regex")]
fn a_match_is_not_the_tail_of_a_line_that_starts_further_up() -> Outcome {
    // The first look takes in only the end of the long line.
    let text = format!("x{}\n{}42\n", "7".repeat(1000), "-\n".repeat(80));
    let (_server, Printer { pane, .. }) = showing(&text)?;
    assert_eq!(pane.wait_for(Wait::regex(r"^\d+$")?, LONG)?.matched, "42");
    Ok(())
}

#[test]
fn a_wait_ends_when_a_kept_pane_dies_and_keeps_its_last_words() -> Outcome {
    let (_server, made) = session()?;
    let options = NewWindow::new().shell("echo last words; read go");
    let pane = made.session.new_window(options.keep_on_exit())?.pane;
    // tmux can lose what a program prints just as it exits.
    pane.wait_for_text("last words", LONG)?;
    pane.send_line("")?;
    let message = fails!(pane.wait_for_text("never", LONG), PaneDead);
    assert_contains(message, "last words");
    pane.wait_for_text("last words", LONG)?;
    fails!(pane.wait_for_quiet(LONG, LONG), PaneDead);
    fails!(pane.wait_for_shell(LONG), PaneDead);
    Ok(())
}

#[test]
fn a_wait_ends_when_the_pane_closes_and_keeps_its_last_words() -> Outcome {
    let (_server, made) = session()?;
    let options = NewWindow::new().shell("echo last words; read go");
    let pane = made.session.new_window(options)?.pane;
    // This never holds. It lets the program end once the wait has seen the words.
    let mut cued = false;
    let never = |screen: &Text| {
        if !cued && screen.contains("last words") {
            pane.send_line("").unwrap();
            cued = true;
        }
        false
    };
    assert_contains(fails!(pane.wait_until(never, LONG), PaneDead), "last words");
    Ok(())
}

#[test]
fn quiet_comes_only_when_output_stops() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let stop = server.dir().join("stop");
    pane.send_line(format!(
        "until test -e {}; do echo $((n += 1)); sleep 0.01; done",
        quote(&stop)
    ))?;
    pane.wait_for_text("\n30\n", LONG)?;
    let quiet = Duration::from_secs(1);
    let timeout = Duration::from_millis(1200);
    fails!(pane.wait_for_quiet(quiet, timeout), WaitTimedOut);

    fs::write(stop, "")?;
    pane.wait_for_shell(LONG)?;
    assert_eq!(pane.wait_for_quiet(SHORT, LONG)?.screen, pane.capture()?);
    Ok(())
}

#[test]
fn each_answer_of_a_program_that_redraws_is_found_and_never_early() -> Outcome {
    for footer in ["footer\n", "a footer that has to wrap\n> "] {
        let server = TestServer::new()?;
        server.session_options().set("history-limit", 30)?;
        let mut printer = Printer::new(&server)?;
        let pane = printer.pane.clone();
        let rows_up = if footer.len() > 20 { 2 } else { 1 };
        let erase = format!("\x1b[G\x1b[{rows_up}A\x1b[J");
        printer.print(footer)?;
        for turn in 0..20 {
            let cursor = pane.output_cursor()?;
            printer.print(&format!("{erase}you: {turn}\n{footer}"))?;
            let early = pane.wait_for(since(&cursor, "DONE"), Duration::ZERO);
            fails!(early, WaitTimedOut);
            printer.print(&format!("{erase}DONE\n{footer}"))?;
            pane.wait_for(since(&cursor, "DONE"), Duration::ZERO)?;
        }
    }
    Ok(())
}

#[test]
fn text_with_wide_characters_is_found() -> Outcome {
    let (server, Printer { pane, .. }) = showing(&format!("❤️x ✔️ y\n{}日本\n", "a".repeat(19)))?;
    pane.wait_for_text("❤️x ✔️ y", Duration::ZERO)?;
    // 3.2a reports the cell that a wide character leaves empty at a wrap as a space.
    let wrapped = if is_since(&server, "3.3")? {
        "a日本"
    } else {
        "a 日本"
    };
    pane.wait_for_text(wrapped, Duration::ZERO)?;
    Ok(())
}

#[test]
fn each_answer_is_found_where_lines_scroll_and_no_history_keeps_them() -> Outcome {
    for (start, history) in [(ENTER_ALTERNATE, 100), ("", 0)] {
        let server = TestServer::new()?;
        server.session_options().set("history-limit", history)?;
        let mut printer = Printer::new(&server)?;
        printer.print(start)?;
        for turn in 0..8 {
            let cursor = printer.pane.output_cursor()?;
            printer.print(&format!("you: {turn}\nDONE\n"))?;
            printer
                .pane
                .wait_for(since(&cursor, "DONE"), Duration::ZERO)?;
        }
    }
    Ok(())
}

#[test]
fn each_answer_is_found_where_a_program_redraws_only_its_latest_lines() -> Outcome {
    let (_server, mut printer) = showing(&numbers(0..10))?;
    let latest = |turn: u32| format!("\x1b[4A{turn}\nDONE\n{}\nDONE\n", turn + 1);
    printer.print(&latest(10))?;
    for turn in 11..14 {
        let cursor = printer.pane.output_cursor()?;
        printer.print(&latest(turn))?;
        let found = printer
            .pane
            .wait_for(since(&cursor, "DONE"), Duration::ZERO)?;
        assert_eq!(found.screen, format!("{}\nDONE\n", turn + 1));
    }
    Ok(())
}

#[test]
fn an_answer_is_found_after_more_output_than_the_history_holds() -> Outcome {
    let server = TestServer::new()?;
    server.session_options().set("history-limit", 200)?;
    let mut printer = Printer::new(&server)?;
    for from in [0, 1000, 2000] {
        let cursor = printer.pane.output_cursor()?;
        let flood = numbers(from..from + 500);
        printer.print(&format!("{flood}DONE\n{}", numbers(from + 500..from + 520)))?;
        printer
            .pane
            .wait_for(since(&cursor, "DONE"), Duration::ZERO)?;
    }
    Ok(())
}

#[test]
fn a_wait_on_the_screen_is_not_satisfied_by_the_history() -> Outcome {
    let server = TestServer::new()?;
    let mut printer = Printer::new(&server)?;
    let pane = printer.pane.clone();
    let before = pane.output_cursor()?;
    printer.print(&format!("ready\n{}", numbers(0..9)))?;
    let wait = |text| Wait::text(text).on_screen();
    pane.wait_for(wait("8").since(&before), LONG)?;
    fails!(
        pane.wait_for(wait("ready").since(&before), SHORT),
        WaitTimedOut
    );

    printer.print(ENTER_ALTERNATE)?;
    pane.wait_for_text("ready", LONG)?;
    fails!(pane.wait_for(wait("ready"), SHORT), WaitTimedOut);
    let mut waits = WaitSet::new();
    waits.text((), &pane, wait("ready"));
    fails!(waits.next(SHORT), WaitTimedOut);

    printer.print("ready")?;
    assert_eq!(pane.wait_for(wait("ready"), LONG)?.screen.trim(), "ready");
    assert!(matches!(waits.next(LONG)?, Some(((), Ok(Done::Found(_))))));
    Ok(())
}

#[test]
fn unwrap_shows_the_screen_of_a_failed_wait_as_lines() -> Outcome {
    let (_server, Printer { pane, .. }) = showing("one \"1\"\ntwo")?;
    let error = pane.wait_for_text("three", SHORT).unwrap_err();
    let shown = format!("{error:?}");
    assert!(shown.starts_with("WaitTimedOut { what: "), "{shown}");
    assert!(shown.ends_with("\n  | one \"1\"\n  | two"), "{shown}");
    Ok(())
}
