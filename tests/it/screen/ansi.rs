//! Drawing a pane's screen again in another pane.

use std::cell::RefCell;
use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::select;

use super::link;
use crate::fixture::*;

/// All that tmux tells of a terminal besides its cells.
const SETTINGS: &str = "#{cursor_x},#{cursor_y} #{cursor_flag} #{alternate_on} \
    #{scroll_region_upper}-#{scroll_region_lower} #{origin_flag} #{pane_tabs} #{insert_flag} \
    #{wrap_flag} #{keypad_flag} #{keypad_cursor_flag} #{mouse_standard_flag} #{mouse_button_flag} \
    #{mouse_all_flag} #{mouse_utf8_flag} #{mouse_sgr_flag} #{bracket_paste_flag} #{cursor_shape} \
    #{cursor_blinking} #{cursor_very_visible} #{cursor_colour} #{pane_key_mode}";

/// A pane that is given bytes exactly as they are.
struct RawPane {
    pane: Pane,
    file: PathBuf,
    writes: u32,
}

impl RawPane {
    fn new(server: &TestServer, name: &str, (width, height): (u32, u32)) -> Outcome<Self> {
        let file = server.dir().join(name);
        let program = r#"stty -echo -opost; while printf '\033]2;%s\033\\' "${n-0}"; read n; do cat "$0"; done"#;
        let argv = ["sh", "-c", program, file.to_str().unwrap()];
        let pane = server.new_session(NewSession::new().argv(argv))?.pane;
        pane.window()?.resize(width, height)?;
        eventually!(pane.info()?.title == "0");
        let writes = 0;
        Ok(Self { pane, file, writes })
    }

    /// Returns once tmux has taken in `bytes`, which the title shows.
    fn write(&mut self, bytes: impl AsRef<[u8]>) -> Outcome {
        std::fs::write(&self.file, bytes)?;
        self.writes += 1;
        let title = self.writes.to_string();
        self.pane.send_line(&title)?;
        eventually!(self.pane.info()?.title == title);
        Ok(())
    }
}

fn assert_alike(original: &Pane, copy: &Pane, history: &str) -> Outcome {
    assert_eq!(copy.screen()?, original.screen()?, "{history:?}");
    let settings = |pane: &Pane| pane.format(SETTINGS);
    assert_eq!(settings(copy)?, settings(original)?, "{history:?}");
    Ok(())
}

/// An original and its copy.
struct Pair(RawPane, RawPane);

impl Pair {
    fn new(server: &TestServer, size: (u32, u32)) -> Outcome<Self> {
        let terminal = |name| RawPane::new(server, name, size);
        Ok(Self(terminal("original")?, terminal("copy")?))
    }

    /// Copies the screen that `before` draws, and then gives both panes `after`.
    fn check(&mut self, before: &str, after: &str) -> Outcome {
        // A reset leaves the alternate screen, the saved cursor and the cursor's looks as they are.
        const EMPTY: &str = "\x1b[?1049l\x1bc\x1b[?1049h\x1b[?1049l\x1b[0 q\x1b[?12l\x1b]112\x07";
        self.0.write([EMPTY, before].concat())?;
        let drawing = self.0.pane.mirror()?.0.to_ansi();
        self.1.write([EMPTY.as_bytes(), &drawing].concat())?;
        assert_alike(&self.0.pane, &self.1.pane, before)?;
        self.go_on(before, after)
    }

    fn go_on(&mut self, before: &str, after: &str) -> Outcome {
        self.0.write(after)?;
        self.1.write(after)?;
        assert_alike(&self.0.pane, &self.1.pane, &[before, after].join(" then "))
    }
}

#[test]
fn a_blank_screen_takes_no_bytes() -> Outcome {
    let server = TestServer::new()?;
    let terminal = RawPane::new(&server, "blank", (20, 5))?;
    assert_eq!(terminal.pane.mirror()?.0.to_ansi(), b"");
    Ok(())
}

#[test]
fn a_copy_goes_on_as_the_original_does() -> Outcome {
    let server = TestServer::new()?;
    server.cmd(command(["set-option", "-s", "extended-keys", "on"]))?;
    let mut pair = Pair::new(&server, (20, 5))?;
    let full = "x".repeat(100);
    let wrapped_link = link("file:///a;b", &format!("\x1b[1m{}\x1b[0my", "x".repeat(25)));
    let cases = [
        ("\x1b[1;4:3;53;58;5;9;38;2;1;2;3;104ma\x1b[m b", "c"),
        ("\x1b[44m  \x1b[K\x1b[m\r\n\x1b(0lqk\x1b(B\ta", "b"),
        ("❤️ 👍🏽 👨‍👩‍👧 e\u{301}\x1b[5;1H日本 ❤️x🇬🇧", "!"),
        (&wrapped_link, "plain"),
        // The cursor is past the last column.
        (&full, "y"),
        ("\x1b[5;19H\x1b[31m日\x1b[m", "y"),
        ("\x1b[5;20He\u{301}\x1b[4h", "y"),
        ("\x1b[2;20Hx\n", "y"),
        ("\x1b[3;7H\x1b[?25l", "here"),
        ("a\r\nb\r\nc\r\nd\r\ne\x1b[2;4r\x1b[4;2H", "\n\nx"),
        ("\x1b[2;4r\x1b[?6h\x1b[2;20Hx", "y\x1b[Hz"),
        ("\x1b[?6h\x1b[3;4r", "y\x1b[Hz"),
        ("\x1b[3g\x1b[4G\x1bH\x1b[15G\x1bH\r", "\ta\tb"),
        ("abc\r\x1b[4h\x1b[?7l", &full),
        ("$ vi\r\n\x1b[?1049h\x1b[Htext", "\x1b[?1049l$ "),
        ("\x1b=\x1b[?1h\x1b[?1000h\x1b[?1005h\x1b[?2004h", ""),
        ("\x1b[?1002h\x1b[?1006h\x1b[5 q\x1b[>4;2m", ""),
        ("\x1b[?1003h\x1b[4 q\x1b]12;#102030\x07\x1b[34l", ""),
    ];
    for (before, after) in cases {
        pair.check(before, after)?;
    }
    Ok(())
}

#[test]
fn the_smallest_pane_is_copied() -> Outcome {
    let server = TestServer::new()?;
    Pair::new(&server, (1, 1))?.check("\x1b[7mx\x1b[m", "y")
}

#[test]
fn a_main_screen_is_copied_with_no_saved_cursor_and_after_shrinking() -> Outcome {
    for (enter, leave, height) in [("?47h", "?47l", 6), ("?1049h", "?1049l", 3)] {
        let server = TestServer::new()?;
        let mut pair = Pair::new(&server, (20, 6))?;
        let before = format!("1\r\n2\r\n3\r\n4\r\n5\x1b[{enter}\x1b[Htext");
        pair.0.write(&before)?;
        pair.0.pane.window()?.resize(20, height)?;
        pair.1.pane.window()?.resize(20, height)?;
        pair.1.write(pair.0.pane.mirror()?.0.to_ansi())?;
        pair.go_on(&before, &format!("\x1b[{leave}!"))?;
        assert!(pair.1.pane.screen()?.find("5").is_some());
    }
    Ok(())
}

/// Output after which the style is plain, since tmux does not tell of the style that is chosen.
fn output() -> impl Strategy<Value = String> {
    let texts = [
        "a",
        "word ",
        " ",
        "é",
        "e\u{301}",
        "─",
        "日",
        "🙂",
        "0123456789",
    ];
    let styles = [
        "0",
        "1;31",
        "2;3;9",
        "4:3",
        "4;58;5;3",
        "7;53",
        "38;5;200",
        "48;2;1;2;3",
        "5;8;102",
    ];
    let text = (select(styles.to_vec()), select(texts.to_vec()))
        .prop_map(|(style, text)| format!("\x1b[{style}m{text}\x1b[0m"));
    let controls = [
        "[A", "[2C", "[K", "[1K", "[J", "[L", "[M", "[2P", "[S", "M", "H", "[3g", "[2;4r", "[r",
        "[?6h", "[?6l", "[?7l", "[?7h", "[?25l", "[?1049h", "[?1049l", "[?1002h",
    ];
    let piece = prop_oneof![
        4 => text.clone(),
        // With wrapping off, tmux keeps the link of a blank only in some cells.
        1 => text.prop_map(|text| link("x:y", &text.replace(' ', "_"))),
        1 => select(vec!["\r\n", "\n", "\r"]).prop_map(String::from),
        1 => (1..6, 1..13).prop_map(|(row, column)| format!("\x1b[{row};{column}H")),
        4 => select(controls.to_vec()).prop_map(|control| format!("\x1b{control}")),
    ];
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

#[test]
fn a_copy_of_a_random_screen_goes_on_as_the_original_does() -> Outcome {
    let server = TestServer::new()?;
    let pair = RefCell::new(Pair::new(&server, (12, 5))?);
    seeded(30).run(&(output(), output()), |(before, after)| {
        pair.borrow_mut().check(&before, &after).unwrap();
        Ok(())
    })?;
    Ok(())
}

#[test]
fn text_and_links_start_no_sequence() -> Outcome {
    let server = TestServer::new()?;
    let mut terminal = RawPane::new(&server, "odd", (20, 5))?;
    terminal.write(link("x:\u{9c}\u{9b}2J\x7f\\033", "a\u{9b}2Jb"))?;
    let drawing = String::from_utf8(terminal.pane.mirror()?.0.to_ansi())?;
    let is_odd = |letter: char| letter.is_control() && letter != '\x1b';
    assert!(!drawing.contains(is_odd), "{drawing:?}");
    assert_eq!(
        drawing.contains(r"x:%C2%9C%C2%9B2J%7F\033"),
        is_since(&server, "3.4")?,
        "{drawing:?}"
    );
    Ok(())
}

#[test]
fn a_copy_of_vim_has_the_shell_beneath_it() -> Outcome {
    skip_unless_installed!("vim");
    let server = TestServer::new()?;
    let settings = "set mouse=a number | call setline(1, \"日本 text\")";
    let program = format!("echo before; vim --clean -n -c '{settings}'");
    let pane = server.new_session(NewSession::new().shell(program))?.pane;
    let is_up = |screen: &Screen| screen.cursor() == Some(Point::new(0, 4));
    let screen = pane.wait_for_screen(
        |screen| screen.find("text").is_some() && is_up(screen),
        LONG,
    )?;
    let mut copy = RawPane::new(&server, "copy", (screen.width(), screen.height()))?;
    copy.write(pane.mirror()?.0.to_ansi())?;
    assert_eq!(copy.pane.screen()?, screen);
    copy.write([LEAVE_ALTERNATE, "after"].concat())?;
    assert_eq!(copy.pane.screen()?.to_string(), "before\nafter\n");
    Ok(())
}
