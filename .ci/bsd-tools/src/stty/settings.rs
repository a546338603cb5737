//! A Linux terminal's settings, by the names that `stty` has for them (`modes.c`, `cchar.c`).

use rustix::termios::{
    ControlModes, InputModes, LocalModes, OutputModes, SpecialCodeIndex as Index, Termios, Winsize,
};

use crate::failure::{Result, not_modelled, refused};
use crate::system::System;

/// The value of a special character that is turned off.
pub const DISABLED: u8 = 0;

/// In the order in which they are shown. Linux lacks those that have no index.
const CHARACTERS: [(&str, Option<Index>); 19] = [
    ("discard", Some(Index::VDISCARD)),
    ("dsusp", None),
    ("eof", Some(Index::VEOF)),
    ("eol", Some(Index::VEOL)),
    ("eol2", Some(Index::VEOL2)),
    ("erase", Some(Index::VERASE)),
    ("erase2", None),
    ("intr", Some(Index::VINTR)),
    ("kill", Some(Index::VKILL)),
    ("lnext", Some(Index::VLNEXT)),
    ("min", Some(Index::VMIN)),
    ("quit", Some(Index::VQUIT)),
    ("reprint", Some(Index::VREPRINT)),
    ("start", Some(Index::VSTART)),
    ("status", None),
    ("stop", Some(Index::VSTOP)),
    ("susp", Some(Index::VSUSP)),
    ("time", Some(Index::VTIME)),
    ("werase", Some(Index::VWERASE)),
];

pub struct Settings {
    pub system: System,
    pub modes: Termios,
    pub size: Winsize,
    pub modes_changed: bool,
    pub size_changed: bool,
}

impl Settings {
    pub fn new(system: System, modes: Termios, size: Winsize) -> Self {
        Self {
            system,
            modes,
            size,
            modes_changed: false,
            size_changed: false,
        }
    }

    /// A mode that Linux lacks is as it usually is on the system.
    pub fn is_on(&self, name: &str) -> bool {
        let modes = &self.modes;
        let flag = name.to_uppercase();
        let is_set = None
            .or(LocalModes::from_name(&flag).map(|on| modes.local_modes.contains(on)))
            .or(InputModes::from_name(&flag).map(|on| modes.input_modes.contains(on)))
            .or(OutputModes::from_name(&flag).map(|on| modes.output_modes.contains(on)))
            .or(ControlModes::from_name(&flag).map(|on| modes.control_modes.contains(on)));
        is_set.unwrap_or(name == "rtsdtr")
    }

    pub fn set_mode(&mut self, name: &str, is_on: bool) -> Result<()> {
        let modes = &mut self.modes;
        let flag = name.to_uppercase();
        let done = None
            .or(LocalModes::from_name(&flag).map(|on| modes.local_modes.set(on, is_on)))
            .or(InputModes::from_name(&flag).map(|on| modes.input_modes.set(on, is_on)))
            .or(OutputModes::from_name(&flag).map(|on| modes.output_modes.set(on, is_on)))
            .or(ControlModes::from_name(&flag).map(|on| modes.control_modes.set(on, is_on)));
        self.modes_changed = true;
        done.map_or_else(|| not_modelled(format!("setting {name}")), Ok)
    }

    /// Unlike GNU's, it leaves the special characters alone (`key.c`).
    pub fn make_sane(&mut self) {
        use {InputModes as I, LocalModes as L};
        let modes = &mut self.modes;
        modes.input_modes = I::BRKINT | I::ICRNL | I::IMAXBEL | I::IXON | I::IXANY;
        modes.output_modes = OutputModes::OPOST | OutputModes::ONLCR;
        modes.local_modes &= L::ECHOK | L::ECHOPRT | L::TOSTOP | L::NOFLSH;
        modes.local_modes |= L::ICANON | L::ISIG | L::IEXTEN;
        modes.local_modes |= L::ECHO | L::ECHOE | L::ECHOKE | L::ECHOCTL;
        modes.control_modes |= ControlModes::HUPCL;
        self.modes_changed = true;
    }

    pub fn resize(&mut self, dimension: &str, count: &str) -> Result<()> {
        let Ok(count) = count.parse() else {
            return not_modelled(format!("{dimension} {count}"));
        };
        match dimension {
            "rows" => self.size.ws_row = count,
            _ => self.size.ws_col = count,
        }
        self.size_changed = true;
        Ok(())
    }

    pub fn character_names(&self) -> impl Iterator<Item = &'static str> {
        let names = CHARACTERS.iter().map(|&(name, _)| name);
        names.filter(|&name| name != "erase2" || self.system == System::FreeBsd)
    }

    pub fn character(&self, name: &str) -> u8 {
        index_of(name).map_or(DISABLED, |index| self.modes.special_codes[index])
    }

    pub fn set_character(&mut self, name: &str, value: &str) -> Result<()> {
        let Some(index) = index_of(name) else {
            return not_modelled(format!("setting {name}"));
        };
        self.modes.special_codes[index] = match value.as_bytes() {
            b"undef" | b"<undef>" => DISABLED,
            _ if is_count(name) => match value.parse() {
                Ok(count) => count,
                Err(_) => return refused(format!("option requires a numeric argument -- {name}")),
            },
            [b'^', b'?', ..] => 0x7f,
            [] | [b'^'] | [b'^', b'-', ..] => DISABLED,
            [b'^', letter, ..] => letter & 0x1f,
            [byte, ..] => *byte,
        };
        self.modes_changed = true;
        Ok(())
    }
}

/// Whether this is kept among the special characters, but is a number.
pub fn is_count(name: &str) -> bool {
    matches!(name, "min" | "time")
}

fn index_of(name: &str) -> Option<Index> {
    CHARACTERS.iter().find(|(known, _)| *known == name)?.1
}
