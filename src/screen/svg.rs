//! Drawing a screen as a picture.

use std::fmt;

use anstyle::{Ansi256Color, Color, Effects, RgbColor};

use super::{Cell, Point, Screen};

/// A cell's size in pixels. The common fixed fonts have this width at the size that is asked for.
const WIDTH: u32 = 9;
const HEIGHT: u32 = 17;
const FONT: &str = r#"font-family="'DejaVu Sans Mono',Menlo,Consolas,monospace" font-size="14.95""#;
const MARGIN: u32 = 8;

/// How far each of these is below the top of a cell.
const BASELINE: u32 = 13;
const UNDER: u32 = 15;
const THROUGH: u32 = 9;
const OVER: u32 = 1;

const PAPER: Rgb = Rgb(0x1c1c1c);
const INK: Rgb = Rgb(0xd8d8d8);
const BASIC: [u32; 16] = [
    0x000000, 0xd04040, 0x30b060, 0xd0b030, 0x3b78d8, 0xb850c0, 0x20a8c0, 0xd8d8d8, //
    0x707070, 0xff6060, 0x50e080, 0xf8e050, 0x70a8ff, 0xe080e8, 0x50d8f0, 0xffffff,
];

impl Screen {
    /// Returns a picture of the screen and its cursor, as an SVG document. Needs the `svg` feature.
    ///
    /// The pane's text is text in the picture, and never markup. A link's address shows when the
    /// pointer rests on it, and cannot be followed. Hidden text is left out.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// std::fs::write(server.dir().join("screen.svg"), pane.screen()?.to_svg())?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn to_svg(&self) -> String {
        Picture(self).to_string()
    }
}

struct Picture<'a>(&'a Screen);

impl fmt::Display for Picture<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let screen = self.0;
        let width = screen.width * WIDTH + 2 * MARGIN;
        let height = screen.height() * HEIGHT + 2 * MARGIN;
        let size = format!(r#"width="{width}" height="{height}""#);
        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" {size} "#)?;
        write!(f, r#"viewBox="0 0 {width} {height}" {FONT} "#)?;
        writeln!(f, r#"xml:space="preserve" style="white-space:pre">"#)?;
        writeln!(f, r#"<rect {size} fill="{PAPER}"/>"#)?;
        // All backgrounds come first, so that none covers a character that overhangs its cell.
        runs(screen).try_for_each(|run| run.background(f))?;
        for run in runs(screen) {
            run.text(f)?;
            run.lines(f)?;
        }
        if let Some(cursor) = screen.cursor {
            let columns = screen.cell(cursor).map_or(1, |cell| cell.width().max(1));
            let area = Area::of(cursor, columns);
            writeln!(
                f,
                r#"<rect class="cursor" {area} fill="{INK}" fill-opacity=".4" stroke="{INK}"/>"#
            )?;
        }
        writeln!(f, "</svg>")
    }
}

/// Cells beside one another that have one style.
struct Run<'a> {
    area: Area,
    first: &'a Cell,
    cells: &'a [Cell],
}

fn runs(screen: &Screen) -> impl Iterator<Item = Run<'_>> {
    let alike = |one: &Cell, other: &Cell| {
        (one.style, one.overlined, &one.link) == (other.style, other.overlined, &other.link)
    };
    (0..).zip(&screen.rows).flat_map(move |(row, cells)| {
        cells.chunk_by(alike).scan(0, move |column, cells| {
            let area = Area::of(Point::new(row, *column), cells.len() as u32);
            *column += cells.len() as u32;
            Some(Run {
                area,
                first: cells.first()?,
                cells,
            })
        })
    })
}

impl Run<'_> {
    fn has(&self, effect: Effects) -> bool {
        self.first.style.get_effects().contains(effect)
    }

    /// The colours of its text and of what is behind that.
    fn colours(&self) -> (Rgb, Rgb) {
        let ink = self.first.style.get_fg_color().map_or(INK, Rgb::of);
        let paper = self.first.style.get_bg_color().map_or(PAPER, Rgb::of);
        if self.has(Effects::INVERT) {
            (paper, ink)
        } else {
            (ink, paper)
        }
    }

    fn background(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.colours() {
            (_, PAPER) => Ok(()),
            (_, paper) => writeln!(
                f,
                r#"<rect {} fill="{paper}" shape-rendering="crispEdges"/>"#,
                self.area
            ),
        }
    }

    fn text(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.has(Effects::HIDDEN) || self.cells.iter().all(|cell| cell.text() == " ") {
            return Ok(());
        }
        let (ink, _) = self.colours();
        write!(f, r#"<text y="{}" fill="{ink}""#, self.area.y + BASELINE)?;
        for (effect, attribute) in [
            (Effects::BOLD, r#" font-weight="bold""#),
            (Effects::ITALIC, r#" font-style="italic""#),
            (Effects::DIMMED, r#" opacity=".6""#),
        ] {
            if self.has(effect) {
                f.write_str(attribute)?;
            }
        }
        f.write_str(">")?;
        if let Some(link) = self.first.link() {
            write!(f, "<title>{}</title>", Escaped(link))?;
        }
        // Any character but ASCII may come from a font of another width, so each is put in place.
        let is_plain = |cell: &Cell| cell.width == 1 && cell.text.is_ascii();
        let mut x = self.area.x;
        for cells in self
            .cells
            .chunk_by(|one, other| is_plain(one) && is_plain(other))
        {
            let text: String = cells.iter().map(Cell::text).collect();
            let width = cells.len() as u32 * WIDTH;
            match cells {
                _ if text.is_empty() => {}
                [_] => write!(f, r#"<tspan x="{x}">{}</tspan>"#, Escaped(&text))?,
                _ => write!(
                    f,
                    r#"<tspan x="{x}" textLength="{width}">{}</tspan>"#,
                    Escaped(&text)
                )?,
            }
            x += width;
        }
        writeln!(f, "</text>")
    }

    /// The lines under, through and over it.
    fn lines(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Area { x, y, width } = self.area;
        let (ink, _) = self.colours();
        let under = self.first.style.get_underline_color().map_or(ink, Rgb::of);
        let straight = |down: u32| format!("M{x} {}.5h{width}", y + down);
        let mut draw = |path: String, colour: Rgb, dashes: &str| {
            writeln!(
                f,
                r#"<path d="{path}" fill="none" stroke="{colour}" stroke-dasharray="{dashes}"/>"#
            )
        };
        for (effect, dashes) in [
            (Effects::UNDERLINE, "none"),
            (Effects::DOTTED_UNDERLINE, "1 2"),
            (Effects::DASHED_UNDERLINE, "6 3"),
        ] {
            if self.has(effect) {
                draw(straight(UNDER), under, dashes)?;
            }
        }
        if self.has(Effects::DOUBLE_UNDERLINE) {
            draw(straight(UNDER - 1) + &straight(UNDER + 1), under, "none")?;
        }
        if self.has(Effects::CURLY_UNDERLINE) {
            let waves = "q2.25 -3 4.5 0t4.5 0".repeat(self.cells.len());
            draw(format!("M{x} {}{waves}", y + UNDER), under, "none")?;
        }
        if self.has(Effects::STRIKETHROUGH) {
            draw(straight(THROUGH), ink, "none")?;
        }
        if self.first.overlined {
            draw(straight(OVER), ink, "none")?;
        }
        Ok(())
    }
}

/// Some cells of one row, in pixels. It displays as the attributes of a rectangle.
#[derive(Clone, Copy)]
struct Area {
    x: u32,
    y: u32,
    width: u32,
}

impl Area {
    fn of(start: Point, columns: u32) -> Self {
        Self {
            x: MARGIN + start.column * WIDTH,
            y: MARGIN + start.row * HEIGHT,
            width: columns * WIDTH,
        }
    }
}

impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { x, y, width } = self;
        write!(f, r#"x="{x}" y="{y}" width="{width}" height="{HEIGHT}""#)
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Rgb(u32);

impl Rgb {
    fn of(colour: Color) -> Self {
        let mix = |red, green, blue| Self(u32::from_be_bytes([0, red, green, blue]));
        let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
        match colour {
            Color::Ansi(basic) => Self::of(Ansi256Color::from_ansi(basic).into()),
            Color::Ansi256(Ansi256Color(number @ ..16)) => Self(BASIC[usize::from(number)]),
            // A cube of six steps each way, and then a row of greys.
            Color::Ansi256(Ansi256Color(number @ 16..232)) => {
                let place = number - 16;
                mix(level(place / 36), level(place / 6 % 6), level(place % 6))
            }
            Color::Ansi256(Ansi256Color(number)) => {
                let grey = 8 + 10 * (number - 232);
                mix(grey, grey, grey)
            }
            Color::Rgb(RgbColor(red, green, blue)) => mix(red, green, blue),
        }
    }
}

impl fmt::Display for Rgb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:06x}", self.0)
    }
}

/// Text as the content of an element.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            // XML has no way to hold these.
            ..' ' | '\u{fffe}' | '\u{ffff}' => f.write_str("\u{fffd}"),
            letter => write!(f, "{letter}"),
        })
    }
}
