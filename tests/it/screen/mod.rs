//! The styled screen, and what is built on it.

mod ansi;
mod cells;
mod live_view;
mod mirrors;
mod mouse;
#[cfg(feature = "svg")]
mod pictures;
mod programs;
mod recordings;

use crate::fixture::*;

/// A pane of this size that prints whatever it is sent.
fn printer(server: &Server, width: u32, height: u32) -> Outcome<Printer> {
    let printer = Printer::new(server)?;
    printer.pane.window()?.resize(width, height)?;
    Ok(printer)
}

/// The screen of a pane of 40 columns by 8 rows that has printed `text`.
fn screen_of(server: &Server, text: &str) -> Outcome<Screen> {
    let mut printer = printer(server, 40, 8)?;
    printer.print(text)?;
    Ok(printer.pane.screen()?)
}

fn link(address: &str, text: &str) -> String {
    format!("\x1b]8;;{address}\x1b\\{text}\x1b]8;;\x1b\\")
}

#[test]
fn the_golden_form_is_the_same_on_every_release() -> Outcome {
    let text = [
        "\x1b[1;31merror:  \x1b[m \x1b[4:3;58;5;1m{x}\x1b[m\n",
        "\x1b[38;5;208mone two\x1b[m\t\x1b[7m bar \x1b[m\x1b[32m   \x1b[m\n\n",
        "\x1b(0lqqk\x1b(B \x1b[97;48;2;0;16;255m日本  \x1b[m \x1b[53;9mx\x1b[m\n",
        &link("file:///a", "link"),
        " ❤️ 👍🏽 👨‍👩‍👧 é",
    ];
    let server = TestServer::new()?;
    let screen = screen_of(&server, &text.concat())?;
    insta::assert_snapshot!(screen.styled(), @r"
    40x8
    |{bold fg=red}error:{/}   {curly-underline}{{x}{/}
    |{fg=208}one two{/} {inverse} bar {/}
    |
    |┌──┐ {fg=bright-white bg=#0010ff}日本  {/} {strikethrough overline}x{/}
    |link ❤️ 👍🏽 👨‍👩‍👧 é{cursor}
    ");
    Ok(())
}

#[test]
fn text_is_read_by_row_and_region_and_found_by_column() -> Outcome {
    let server = TestServer::new()?;
    let screen = screen_of(&server, "a日本b\n\n  two \x1b[5;40Hz")?;
    assert_eq!((screen.width(), screen.height()), (40, 8));
    assert_eq!(
        screen.to_string(),
        format!("a日本b\n\n  two\n\n{:>40}\n", "z")
    );
    assert_eq!(
        [2, 7, 8].map(|row| screen.row(row)),
        [Some("  two".into()), Some("".into()), None]
    );
    assert_eq!(screen.region(..3, 2..=5), "本b\n\ntwo");
    assert_eq!(screen.region(90.., ..), "");
    assert_eq!(screen.find("本b"), Some(Point::new(0, 3)));
    assert_eq!(screen.find("two  "), Some(Point::new(2, 2)));
    assert_eq!(screen.find("three"), None);
    let cell = |column| {
        screen
            .cell(Point::new(0, column))
            .map(|cell| (cell.text(), cell.width()))
    };
    assert_eq!(
        [1, 2, 39, 40].map(cell),
        [Some(("日", 2)), Some(("", 0)), Some((" ", 1)), None]
    );
    assert_eq!(screen.cursor(), Some(Point::new(4, 39)));
    Ok(())
}

#[test]
fn modes_and_a_hidden_cursor_are_told() -> Outcome {
    let server = TestServer::new()?;
    let flags = |screen: &Screen| {
        let modes = screen.modes();
        let cursor = screen.cursor().is_some();
        [
            modes.alternate,
            modes.mouse,
            modes.keypad,
            modes.cursor_keys,
            modes.insert,
            !modes.wrap,
            !cursor,
        ]
    };
    let switches = ["[?1049h", "[?1002h", "=", "[?1h", "[4h", "[?7l", "[?25l"];
    let mut printer = Printer::new(&server)?;
    let mut expected = [false; 7];
    for (number, switch) in switches.into_iter().enumerate() {
        assert_eq!(flags(&printer.pane.screen()?), expected);
        printer.print(&format!("\x1b{switch}"))?;
        expected[number] = true;
    }
    assert_eq!(flags(&printer.pane.screen()?), expected);
    Ok(())
}

#[test]
fn a_screen_takes_one_invocation_whatever_hooks_print() -> Outcome {
    let server = TestServer::new()?;
    let mut printer = Printer::new(&server)?;
    printer.print("é ─ 日本 → 🙂")?;
    let (through, invocations) = counted(&server)?;
    let pane = through.pane(printer.pane.id())?;
    // The first asks for the widths of the last two characters.
    let screen = pane.screen()?;
    let before = invocations();
    assert_eq!(pane.screen()?, screen);
    assert_eq!(invocations() - before, 1);

    for hook in ["after-capture-pane", "after-display-message"] {
        server.cmd(command(["set-hook", "-g", hook, "list-sessions"]))?;
    }
    assert_eq!(printer.pane.screen()?, screen);
    Ok(())
}

#[test]
fn a_failed_wait_for_a_screen_shows_the_last_one() -> Outcome {
    let server = TestServer::new()?;
    let program = NewSession::new().shell(r"printf '\n\033(0lqk'; read line");
    let pane = server.new_session(program.keep_on_exit())?.pane;
    pane.wait_for_screen(|screen| screen.find("┐").is_some(), LONG)?;
    assert_contains(
        fails!(pane.wait_for_screen(|_| false, SHORT), WaitTimedOut),
        "\n  | ┌─┐",
    );
    pane.send_line("")?;
    fails!(pane.wait_for_screen(|_| false, LONG), PaneDead);
    pane.kill()?;
    assert!(pane.screen().is_err());
    Ok(())
}
