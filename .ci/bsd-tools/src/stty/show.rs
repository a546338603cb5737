//! The listings of all settings (`print.c`).

use rustix::termios::OutputModes;

use super::settings::{DISABLED, Settings, is_count};

const LINE_LIMIT: usize = 72;
const TAB: usize = 8;

/// What `-a` prints.
pub fn posix(settings: &Settings) -> String {
    let names = settings.character_names();
    let characters = names.map(|name| format!("{name} = {};", character(settings, name)));
    modes(settings) + &paragraph("cchars", characters)
}

/// What `-e` prints, which has each special character under its name.
pub fn traditional(settings: &Settings) -> String {
    let mut text = modes(settings);
    for names in Vec::from_iter(settings.character_names()).chunks(LINE_LIMIT / TAB) {
        let values = names.iter().map(|name| character(settings, name));
        text.extend(names.iter().map(|name| format!("{name:TAB$}")));
        text.push('\n');
        text.extend(values.map(|value| format!("{value:TAB$}")));
        text.push('\n');
    }
    text
}

fn modes(settings: &Settings) -> String {
    let (speed, size) = (settings.modes.output_speed(), settings.size);
    let (rows, columns) = (size.ws_row, size.ws_col);
    let mut text = format!("speed {speed} baud; {rows} rows; {columns} columns;\n");
    let labels = ["lflags", "iflags", "oflags", "cflags"];
    for (label, names) in labels.iter().zip(settings.system.facts().shown_modes) {
        text += &paragraph(label, names.split(' ').map(|name| mode(settings, name)));
    }
    text
}

fn mode(settings: &Settings, name: &str) -> String {
    let expands_tabs = settings.modes.output_modes.contains(OutputModes::XTABS);
    match name {
        "tab0" if expands_tabs => "tab3".into(),
        "oxtabs" if expands_tabs => name.into(),
        _ if settings.is_on(name) => name.into(),
        _ => format!("-{name}"),
    }
}

fn character(settings: &Settings, name: &str) -> String {
    let code = settings.character(name);
    let meta = if code.is_ascii() { "" } else { "M-" };
    match code & 0x7f {
        _ if is_count(name) => code.to_string(),
        _ if code == DISABLED => "<undef>".into(),
        low @ (..0x20 | 0x7f) => format!("{meta}^{}", char::from(low ^ 0x40)),
        low => format!("{meta}{}", char::from(low)),
    }
}

/// The items after a label, with a tab at the start of each further line.
fn paragraph(label: &str, items: impl Iterator<Item = String>) -> String {
    let mut text = format!("{label}:");
    let mut column = text.len();
    for item in items {
        let is_full = column + item.len() > LINE_LIMIT;
        text += if is_full { "\n\t" } else { " " };
        text += &item;
        column = item.len() + if is_full { TAB } else { column + 1 };
    }
    text + "\n"
}
