//! The names of terminals.

use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use rustix::fs::{major, minor};

use crate::failure::{Result, refused};
use crate::system::System;

const PSEUDO_TERMINALS: u32 = 136;

/// The device that `-t` names (`ps.c`).
pub fn device(system: System, name: &str) -> Result<u64> {
    let prefixes: &[&str] = match system {
        _ if name.starts_with('/') => &[""],
        System::MacOs => &["/dev/tty", "/dev/"],
        System::FreeBsd => &["/dev/tty", "/dev/pts/", "/dev/"],
        // So `p0` is found, and `ttyp0` is not.
        System::OpenBsd => &["/dev/tty"],
    };
    let paths = match name {
        "co" => vec!["/dev/console".into()],
        _ => Vec::from_iter(prefixes.iter().map(|prefix| format!("{prefix}{name}"))),
    };
    let files = Vec::from_iter(paths.iter().flat_map(fs::metadata));
    let tried = paths.join(" and ");
    match files.iter().find(|file| file.file_type().is_char_device()) {
        Some(file) => Ok(file.rdev()),
        None if files.is_empty() => refused(format!("{tried}: No such file or directory")),
        None => refused(format!("{tried}: not a terminal")),
    }
}

/// The path below `/dev`. It is Linux's, so that it agrees with what tmux reports, as it would.
pub fn name(device: u64) -> String {
    match major(device) {
        PSEUDO_TERMINALS => format!("pts/{}", minor(device)),
        _ => format!("tty{}", minor(device)),
    }
}

/// What `tt` shows for the system's pseudo-terminal of the same number.
pub fn short_name(system: System, device: u64) -> String {
    const BANKS: &[u8] = b"pqrstuvwxyzPQRST";
    const UNITS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let number = minor(device) as usize;
    match system {
        System::MacOs => format!("s{number:03}"),
        System::FreeBsd => number.to_string(),
        System::OpenBsd => {
            let bank = BANKS[number / UNITS.len() % BANKS.len()];
            String::from_iter([bank, UNITS[number % UNITS.len()]].map(char::from))
        }
    }
}
