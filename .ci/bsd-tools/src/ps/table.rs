//! Padding and cutting the cells (`ps.c`, `print.c`). Widths are counted in bytes.

use std::env;
use std::io::{self, IsTerminal};

use rustix::termios::tcgetwinsize;

use super::keyword::{Column, Field};
use super::options::Options;
use crate::system::System::{FreeBsd, MacOs, OpenBsd};

const UNLIMITED: usize = usize::MAX;

/// FreeBSD cuts every cell here, even with `-ww`.
const FREEBSD_CELL_LIMIT: usize = 2048;

/// FreeBSD cuts a command line here unless it is in the last column.
const FREEBSD_INNER_LIMIT: usize = 16;

/// How long a line may be.
pub fn line_limit(options: &Options) -> usize {
    if options.widenings > 1 || (options.system == MacOs && !io::stdout().is_terminal()) {
        return UNLIMITED;
    }
    let asked = env::var("COLUMNS").ok().and_then(|text| text.parse().ok());
    let window = tcgetwinsize(io::stdout())
        .or_else(|_| tcgetwinsize(io::stderr()))
        .or_else(|_| tcgetwinsize(io::stdin()));
    let limit = match (asked, window.map_or(0, |size| size.ws_col)) {
        (Some(columns @ 1..), _) => columns,
        (Some(0), _) if options.system != OpenBsd => UNLIMITED,
        (_, columns @ 1..) => usize::from(columns) - 1,
        _ if options.system == FreeBsd => UNLIMITED,
        _ => 79,
    };
    match options.widenings {
        0 => limit,
        _ => limit.max(131),
    }
}

pub fn write(options: &Options, line_limit: usize, rows: &[Vec<Vec<u8>>], output: &mut Vec<u8>) {
    let mut layouts = Vec::new();
    let mut room = line_limit;
    for (index, column) in options.columns.iter().enumerate() {
        let longest = rows.iter().map(|row| row[index].len()).max().unwrap_or(0);
        let is_last = index + 1 == options.columns.len();
        let layout = Layout::new(options, column, longest, is_last.then_some(room));
        if room != UNLIMITED {
            room = room.saturating_sub(layout.width + 1);
        }
        layouts.push(layout);
    }
    let headings = (options.columns.iter()).map(|column| column.heading.as_bytes());
    if headings.clone().any(|heading| !heading.is_empty()) {
        for (layout, heading) in layouts.iter().zip(headings) {
            layout.put(heading, !layout.is_last, output);
        }
    }
    for (layout, cell) in rows.iter().flat_map(|row| layouts.iter().zip(row)) {
        let cell = &cell[..cell.len().min(layout.limit)];
        layout.put(cell, layout.pads_after, output);
    }
}

struct Layout {
    width: usize,
    /// Where a cell is cut. One that is not cut may overflow the width.
    limit: usize,
    is_left_aligned: bool,
    pads_after: bool,
    is_last: bool,
}

impl Layout {
    /// Only the last column is given the `room` that is left on the line.
    fn new(options: &Options, column: &Column, longest: usize, room: Option<usize>) -> Self {
        let (system, field, is_last) = (options.system, column.field, room.is_some());
        let is_command = field.is_command_line();
        let width = match system {
            FreeBsd if is_command && !is_last => longest.min(FREEBSD_INNER_LIMIT),
            FreeBsd => longest,
            MacOs if is_command || field == Field::Elapsed => longest.min(column.width),
            _ => column.width,
        };
        let width = width.max(column.heading.len());
        let limit = match (system, room) {
            (FreeBsd, None) if is_command => FREEBSD_INNER_LIMIT,
            (FreeBsd, Some(room @ 1..)) if room < longest => room.min(FREEBSD_CELL_LIMIT),
            (FreeBsd, _) => FREEBSD_CELL_LIMIT,
            (OpenBsd, _) if field == Field::Name => width,
            _ if !is_command => UNLIMITED,
            (_, Some(UNLIMITED)) => UNLIMITED,
            (_, Some(room @ 1..)) if field != Field::Args => room,
            _ => width,
        };
        let pads_last = match system {
            MacOs => !is_command,
            FreeBsd => false,
            OpenBsd => !is_command && field != Field::Name,
        };
        Self {
            width,
            limit,
            is_left_aligned: field.is_left_aligned(system),
            pads_after: !is_last || pads_last,
            is_last,
        }
    }

    fn put(&self, text: &[u8], pads_after: bool, output: &mut Vec<u8>) {
        let padding = b" ".repeat(self.width.saturating_sub(text.len()));
        output.extend(match self.is_left_aligned {
            false => [&padding, text].concat(),
            true if pads_after => [text, &padding].concat(),
            true => text.into(),
        });
        output.push(if self.is_last { b'\n' } else { b' ' });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::System;

    const LONG: &str = "sleep 1234567890123456";

    fn table(system: System, keywords: &str, line_limit: usize, row: &[&str]) -> String {
        let args = keywords.split(' ').map(|keyword| format!("-o{keyword}"));
        let options = Options::parse(system, &Vec::from_iter(args)).unwrap();
        let row = row.iter().map(|&cell| cell.into()).collect();
        let mut output = Vec::new();
        write(&options, line_limit, &[row], &mut output);
        String::from_utf8(output).unwrap()
    }

    #[test]
    fn only_freebsd_fits_every_column_to_its_cells() {
        for (system, expected) in [
            (MacOs, "  PID STAT\n    7 Ss  \n"),
            (FreeBsd, "PID STAT\n  7 Ss\n"),
            (OpenBsd, "  PID STAT\n    7 Ss    \n"),
        ] {
            assert_eq!(table(system, "pid stat", 79, &["7", "Ss"]), expected);
        }
    }

    #[test]
    fn a_command_is_cut_when_a_column_follows_or_the_line_is_full() {
        for system in [MacOs, FreeBsd, OpenBsd] {
            let inner = table(system, "command= pid=", UNLIMITED, &[LONG, "12345"]);
            assert_eq!(inner, "sleep 1234567890 12345\n");
            let last = table(system, "pid= command=", 14, &["12345", LONG]);
            assert_eq!(last, "12345 sleep 12\n");
        }
    }

    #[test]
    fn freebsd_cuts_even_an_unlimited_line() {
        let long = "x".repeat(3000);
        assert_eq!(table(FreeBsd, "args=", UNLIMITED, &[&long]).len(), 2049);
        assert_eq!(table(MacOs, "args=", UNLIMITED, &[&long]).len(), 3001);
    }
}
