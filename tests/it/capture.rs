//! Reading screens, whole and incrementally.

use crate::fixture::*;

/// The two rows of the line that [`filled`] wraps.
const WRAPPED: &str = "xxxxxxxxxxxxxxxxxxxx\nxxxxx\n";

/// A pane with 0, 1 and 2 in its history. Its screen has 3, a wrapped line and a red one.
fn filled() -> Outcome<(TestServer, Printer)> {
    let server = TestServer::new()?;
    let mut printer = Printer::new(&server)?;
    printer.print(&numbers(0..4))?;
    printer.print(&format!("{}\n", "x".repeat(25)))?;
    printer.print("\x1b[31mé日本\x1b[0m  \n")?;
    Ok((server, printer))
}

#[test]
fn a_capture_is_the_screen_without_colours_or_trailing_space() -> Outcome {
    let (_server, Printer { pane, .. }) = filled()?;
    assert_eq!(pane.capture()?, format!("3\n{WRAPPED}é日本\n"));
    Ok(())
}

#[test]
fn a_capture_can_have_the_history_joined_rows_and_colours() -> Outcome {
    let (_server, Printer { pane, .. }) = filled()?;
    assert_eq!(
        pane.capture_with(Capture::new().history().joined())?,
        format!("{}{}\né日本\n", numbers(0..4), "x".repeat(25))
    );
    let coloured = pane.capture_with(Capture::new().escapes())?;
    assert_contains(coloured, "\x1b[31mé日本");
    Ok(())
}

#[test]
fn rows_count_from_the_top_of_the_screen() -> Outcome {
    let (_server, Printer { pane, .. }) = filled()?;
    assert_eq!(pane.capture_with(Capture::new().rows(-2..1))?, "1\n2\n3\n");
    assert_eq!(pane.capture_with(Capture::new().rows(1..=2))?, WRAPPED);
    assert_eq!(
        pane.capture_with(Capture::new().rows(i32::MIN..=i32::MAX))?,
        pane.capture_with(Capture::new().history())?
    );
    fails!(pane.capture_with(Capture::new().rows(2..2)), InvalidInput);
    Ok(())
}

#[test]
fn the_screen_under_a_full_screen_program_can_be_captured() -> Outcome {
    let (_server, mut printer) = filled()?;
    let pane = printer.pane.clone();
    let covered = pane.capture()?;
    assert_eq!(pane.capture_with(Capture::new().alternate())?, "");
    printer.print(&format!("{ENTER_ALTERNATE}\x1b[Hfull screen"))?;
    assert_eq!(pane.capture()?, "full screen\n");
    assert_eq!(pane.capture_with(Capture::new().alternate())?, covered);
    Ok(())
}

#[test]
fn the_history_is_cleared() -> Outcome {
    let (_server, Printer { pane, .. }) = filled()?;
    assert_eq!(pane.format("#{history_size}")?, "3");
    pane.clear_history()?;
    assert_eq!(pane.format("#{history_size}")?, "0");
    Ok(())
}

/// Asserts that this is what the cursor reads next, and that it has kept its place.
#[track_caller]
fn assert_reads(cursor: &mut OutputCursor, expected: &str) -> Outcome {
    let new = cursor.read()?;
    assert_eq!(new.text, expected);
    assert!(!new.lost, "{expected:?}");
    Ok(())
}

#[test]
fn a_cursor_returns_only_what_is_new() -> Outcome {
    let server = TestServer::new()?;
    let mut printer = Printer::new(&server)?;
    printer.print("old\npart")?;
    let mut cursor = printer.pane.output_cursor()?;
    let long = format!("{}\n", "wrap ".repeat(12).trim_end());
    for text in [
        "",
        "ly",
        " done\n",
        "\n\n",
        "same\n",
        "same\n",
        &long,
        &numbers(0..700),
        "tail",
    ] {
        printer.print(text)?;
        assert_reads(&mut cursor, text)?;
    }
    // This goes back to the first column, and writes over `tail`.
    printer.print("\x1b[Gredrawn\n")?;
    assert_eq!(cursor.read()?.text, "redrawn\n");
    Ok(())
}

/// A pane that keeps 200 lines of history, and a cursor after its first line.
fn with_short_history() -> Outcome<(TestServer, Printer, OutputCursor)> {
    let server = TestServer::new()?;
    server.session_options().set("history-limit", 200)?;
    let mut printer = Printer::new(&server)?;
    printer.print("start\n")?;
    let cursor = printer.pane.output_cursor()?;
    Ok((server, printer, cursor))
}

#[test]
fn a_cursor_keeps_its_place_in_a_full_history() -> Outcome {
    let (_server, mut printer, mut cursor) = with_short_history()?;
    for from in (0..1000).step_by(37) {
        let lines = numbers(from..from + 37);
        printer.print(&lines)?;
        assert_reads(&mut cursor, &lines)?;
    }
    Ok(())
}

#[test]
fn a_cursor_says_when_it_has_lost_its_place() -> Outcome {
    let (_server, mut printer, mut cursor) = with_short_history()?;
    for overwhelming in [
        numbers(2000..2500),
        "y\n".repeat(300),
        // These would fit, but the history is full of lines that look the same.
        "y\n".repeat(20),
        format!("{CLEAR}clear\n"),
        ENTER_ALTERNATE.into(),
    ] {
        printer.print(&overwhelming)?;
        assert!(cursor.read()?.lost, "{overwhelming:?}");
    }
    // On the alternate screen any change counts as a redrawing.
    printer.print("back\n")?;
    let drawn = cursor.read()?;
    assert!(drawn.lost);
    assert_contains(drawn.text, "back");
    assert_reads(&mut cursor, "")
}

#[test]
fn a_capture_with_escapes_keeps_the_spaces_that_can_be_seen() -> Outcome {
    let server = TestServer::new()?;
    for style in ["7", "41", "4", "48;5;200"] {
        let mut printer = Printer::new(&server)?;
        // The first bar has plain spaces after it, and the second fills its row.
        let bar = |cells: usize| format!("\x1b[{style}m{:cells$}", "");
        printer.print(&format!(
            "plain  \n{}\x1b[0m  \n{}\x1b[0m\n",
            bar(5),
            bar(20)
        ))?;
        for capture in [Capture::new(), Capture::new().joined()] {
            let text = printer.pane.capture_with(capture.escapes())?.to_string();
            assert!(text.starts_with(&format!("plain\n{}", bar(5))), "{text:?}");
            assert_eq!(text.matches(' ').count(), 25, "{text:?}");
        }
    }
    Ok(())
}

#[test]
fn the_alternate_screen_of_a_dead_program_can_be_read() -> Outcome {
    let (server, made) = session()?;
    let program = r"printf '\033[?1049h\033[Hfirst\nsecond\nthird'; read go";
    let options = NewWindow::new().shell(program).keep_on_exit();
    let pane = made.session.new_window(options)?.pane;
    pane.wait_for_text("third", LONG)?;
    pane.send_line("")?;
    pane.wait_for_exit(LONG)?;
    // 3.2a scrolls by a row to write "Pane is dead", and this screen has no history.
    let first = if is_since(&server, "3.3")? {
        "first\n"
    } else {
        ""
    };
    let screen = pane.capture()?.to_string();
    assert!(
        screen.starts_with(&format!("{first}second\nthird\n")),
        "{screen:?}"
    );
    Ok(())
}

#[test]
fn a_cursor_follows_a_program_that_redraws_its_last_lines() -> Outcome {
    let server = TestServer::new()?;
    server.session_options().set("history-limit", 40)?;
    let mut printer = Printer::new(&server)?;
    printer.print("footer\n")?;
    let mut cursor = printer.pane.output_cursor()?;
    for turn in 0..30 {
        let lines = format!("you: {turn}\nDONE\nfooter\n");
        printer.print(&format!("\x1b[1A\x1b[2K{lines}"))?;
        assert_reads(&mut cursor, &lines)?;
    }
    Ok(())
}

/// A pane whose history of 5,000 rows is full, and a way in that takes no reply of over 16 kB.
fn with_long_history() -> Outcome<(TestServer, Printer, Pane)> {
    let server = TestServer::new()?;
    server.session_options().set("history-limit", 5000)?;
    let mut printer = Printer::new(&server)?;
    printer.print(&numbers(100_000..105_600))?;
    let frugal = reach(&server).output_limit(16_000).build()?;
    let pane = frugal.panes()?.one()?.pane.clone();
    fails!(pane.capture_with(Capture::new().history()), TooLarge);
    Ok((server, printer, pane))
}

#[test]
fn reads_and_waits_do_not_take_in_all_of_a_full_history() -> Outcome {
    let (_server, mut printer, pane) = with_long_history()?;
    assert!(pane.wait_for_text("105599", LONG)?.matched_at_entry);
    let mut cursor = pane.output_cursor()?;
    assert_reads(&mut cursor, "")?;
    // These come to more than the 500 rows that tmux drops at a time.
    for from in (0..600).step_by(200) {
        let lines = numbers(from..from + 200);
        printer.print(&lines)?;
        pane.wait_for(Wait::text(&lines[..8]).since(&cursor), LONG)?;
        assert_reads(&mut cursor, &lines)?;
    }
    Ok(())
}

#[test]
fn a_cursor_is_not_misled_by_output_that_repeats_a_whole_trim_later() -> Outcome {
    let (_server, mut printer, _) = with_long_history()?;
    printer.print(&numbers(0..500))?;
    let mut cursor = printer.pane.output_cursor()?;
    // The history is then as long as it was, and ends in the same way.
    printer.print(&numbers(0..500))?;
    assert!(cursor.read()?.lost);
    Ok(())
}
