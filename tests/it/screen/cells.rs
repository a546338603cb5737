//! Drawing cells in real tmux, and reading them back.

use std::cell::RefCell;

use proptest::prelude::*;
use proptest::sample::select;
use tmuxkit::anstyle::{Ansi256Color, AnsiColor, Color, Effects, RgbColor, Style};

use super::{link, printer, screen_of};
use crate::fixture::*;

const WIDTH: u32 = 12;

/// One cell to draw.
#[derive(Debug, Clone)]
struct Drawing {
    text: &'static str,
    style: Style,
    overlined: bool,
    link: Option<&'static str>,
}

impl Drawing {
    fn width(&self) -> u32 {
        if ["日", "🙂", "한"].contains(&self.text) {
            2
        } else {
            1
        }
    }

    fn bytes(&self) -> String {
        let over = if self.overlined { "\x1b[53m" } else { "" };
        let text = match self.text {
            "┼" => "\x1b(0n\x1b(B",
            text => text,
        };
        // With an id, cells beside one another are one link, as are those of a link that wraps.
        let opening = self.link.map(|to| format!("\x1b]8;id=1;{to}\x1b\\"));
        let drawn = format!("{}{over}{text}\x1b[m", self.style);
        opening.map_or(drawn.clone(), |opening| opening + &drawn + "\x1b]8;;\x1b\\")
    }
}

fn colour() -> impl Strategy<Value = Option<Color>> {
    let basic = (0..16_u8).prop_map(|number| Ansi256Color(number).into_ansi().map(Color::from));
    prop_oneof![Just(None), basic, deep_colour().prop_map(Some)]
}

fn deep_colour() -> impl Strategy<Value = Color> {
    prop_oneof![
        any::<u8>().prop_map(|number| Ansi256Color(number).into()),
        any::<[u8; 3]>().prop_map(|[red, green, blue]| RgbColor(red, green, blue).into()),
    ]
}

fn drawing() -> impl Strategy<Value = Drawing> {
    use Effects as E;
    let texts = [
        "a", "m", " ", "\\", "#", "é", "e\u{301}", "→", "┼", "日", "🙂", "한",
    ];
    let attributes = [
        E::BOLD,
        E::DIMMED,
        E::ITALIC,
        E::BLINK,
        E::INVERT,
        E::HIDDEN,
        E::STRIKETHROUGH,
    ];
    let lines = [
        E::new(),
        E::UNDERLINE,
        E::DOUBLE_UNDERLINE,
        E::CURLY_UNDERLINE,
        E::DOTTED_UNDERLINE,
        E::DASHED_UNDERLINE,
    ];
    let effects = (
        prop::sample::subsequence(attributes.to_vec(), 0..=7),
        select(lines.to_vec()),
    )
        .prop_map(|(attributes, line)| attributes.into_iter().fold(line, Effects::insert));
    let style = (effects, colour(), colour(), prop::option::of(deep_colour())).prop_map(
        |(effects, fg, bg, under)| {
            Style::new()
                .effects(effects)
                .fg_color(fg)
                .bg_color(bg)
                .underline_color(under)
        },
    );
    let style = prop_oneof![3 => style, 1 => Just(Style::new())];
    let link = prop::option::of(select(vec!["file:///a;b", r"x:\é$a"]));
    (select(texts.to_vec()), style, any::<bool>(), link).prop_map(
        |(text, style, overlined, link)| Drawing {
            text,
            style,
            overlined,
            link,
        },
    )
}

#[test]
fn random_styled_cells_read_back_as_they_were_drawn() -> Outcome {
    let server = TestServer::new()?;
    let printer = RefCell::new(printer(&server, WIDTH, 8)?);
    let has_underline_colours = is_since(&server, "3.3")?;
    let has_links = is_since(&server, "3.4")?;
    seeded(60).run(&prop::collection::vec(drawing(), 1..40), |drawings| {
        let mut at = Point::new(0, 0);
        let mut places = Vec::new();
        let mut bytes = CLEAR.to_owned();
        for drawing in &drawings {
            if at.column + drawing.width() > WIDTH {
                at = Point::new(at.row + 1, 0);
                bytes += "\n";
            }
            places.push(at);
            // anstyle writes a double underline as 21, which tmux takes too.
            bytes += &drawing.bytes();
            at.column += drawing.width();
        }
        let mut printer = printer.borrow_mut();
        printer.print(&bytes).unwrap();
        let screen = printer.pane.screen()?;
        for (drawing, at) in drawings.iter().zip(places) {
            let cell = screen.cell(at).unwrap();
            let under = drawing
                .style
                .get_underline_color()
                .filter(|_| has_underline_colours);
            prop_assert_eq!((cell.text(), cell.width()), (drawing.text, drawing.width()));
            prop_assert_eq!(cell.style(), drawing.style.underline_color(under));
            prop_assert_eq!(cell.is_overlined(), drawing.overlined);
            prop_assert_eq!(cell.link(), drawing.link.filter(|_| has_links));
        }
        Ok(())
    })?;
    Ok(())
}

/// Prints `text` and then `X`, and returns that letter's column by the cursor and by the cells.
fn columns_after(printer: &mut Printer, text: &str) -> Outcome<(u32, Option<u32>)> {
    printer.print(&format!("{CLEAR}{text}X"))?;
    let screen = printer.pane.screen()?;
    Ok((
        screen.cursor().unwrap().column - 1,
        screen.find("X").map(|at| at.column),
    ))
}

#[test]
fn a_cells_column_is_the_daemons_own() -> Outcome {
    let server = TestServer::new()?;
    let printer = RefCell::new(printer(&server, 120, 2)?);
    let pieces = [
        "a",
        " ",
        "\t",
        "é",
        "日",
        "e\u{301}",
        "❤️",
        "✔️",
        "❤",
        "👍🏽",
        "☝🏽",
        "🏽",
        "👨‍👩‍👧",
        "👨‍👩‍👧‍👦",
        "❤️‍🔥",
        "🇬🇧",
        "🇫",
        "1️⃣",
        "🩷",
        "🫨",
        "\u{1112}\u{1161}\u{11ab}",
        "कि",
        "\u{ad}",
        "\u{200b}",
        "ｱ",
        "Ａ",
        "☰",
        "\u{e0b0}",
        "\x1b[31m",
        "\x1b[m",
    ];
    let check = |text: &str| {
        let (by_cursor, by_cells) = columns_after(&mut printer.borrow_mut(), text).unwrap();
        prop_assert_eq!(Some(by_cursor), by_cells, "{:?}", text);
        Ok(())
    };
    pieces
        .into_iter()
        .try_for_each(check)
        .map_err(|error| error.to_string())?;
    let words = prop::collection::vec(select(pieces.to_vec()), 1..6);
    seeded(100).run(&words, |words| check(&words.concat()))?;
    Ok(())
}

#[test]
fn a_daemons_own_widths_and_tab_stops_are_followed() -> Outcome {
    let server = TestServer::new()?;
    let mut printer = printer(&server, 40, 2)?;
    assert_eq!(
        columns_after(&mut printer, "\x1b[3g\x1b[6G\x1bH\ra\t")?,
        (5, Some(5))
    );
    assert_eq!(columns_after(&mut printer, "→─")?, (2, Some(2)));
    skip_unless!(
        is_since(&server, "3.6")?,
        "widths became options in tmux 3.6"
    );
    server.cmd(command([
        "set-option",
        "-s",
        "codepoint-widths",
        "U+2192=2,U+2500=2",
    ]))?;
    server
        .options()
        .set("variation-selector-always-wide", false)?;
    assert_eq!(columns_after(&mut printer, "→─❤️")?, (5, Some(5)));
    Ok(())
}

#[test]
fn a_link_that_wraps_is_on_both_rows() -> Outcome {
    let server = TestServer::new()?;
    let screen = screen_of(
        &server,
        &format!("\x1b[1m{} end", link("file:///a", &"x".repeat(45))),
    )?;
    let expected = is_since(&server, "3.4")?.then_some("file:///a");
    let cell = |row, column| screen.cell(Point::new(row, column)).unwrap();
    assert_eq!(
        [cell(0, 39), cell(1, 4), cell(1, 5)].map(Cell::link),
        [expected, expected, None]
    );
    assert_eq!(cell(1, 6).style(), Style::new().bold());
    Ok(())
}

#[test]
fn blanks_keep_their_colour() -> Outcome {
    let server = TestServer::new()?;
    let screen = screen_of(&server, "\x1b[44m  \x1b[m\n\x1b[42m\x1b[K\x1b[m\n")?;
    let colour = |row, column| {
        screen
            .cell(Point::new(row, column))
            .unwrap()
            .style()
            .get_bg_color()
    };
    assert_eq!(
        [colour(0, 1), colour(0, 2)],
        [Some(AnsiColor::Blue.into()), None]
    );
    let keeps_erased = !is_since(&server, "3.3")? || is_since(&server, "3.4")?;
    assert_eq!(
        colour(1, 39),
        keeps_erased.then_some(AnsiColor::Green.into())
    );
    Ok(())
}

#[test]
fn a_cell_that_is_full_is_missing_from_a_capture() -> Outcome {
    let server = TestServer::new()?;
    skip_unless!(
        is_since(&server, "3.6")?,
        "older releases have smaller cells"
    );
    let kiss = "\u{1f9d1}\u{1f3fb}\u{200d}\u{2764}\u{200d}\u{1f48b}\u{200d}\u{1f9d1}\u{1f3fc}";
    let program = NewSession::new().shell(format!("printf '{kiss}X'; read _"));
    let pane = server.new_session(program)?.pane;
    let screen = pane.wait_for_screen(|screen| screen.find("X").is_some(), LONG)?;
    // This is a limit that the manual states. The cursor shows where the `X` really is.
    assert_eq!(screen.find("X"), Some(Point::new(0, 0)));
    assert_eq!(screen.cursor(), Some(Point::new(0, 3)));
    Ok(())
}
