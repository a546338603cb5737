//! The command line (`ps.c`).

use std::collections::BTreeSet;

use super::keyword::{self, Column, Field};
use super::{terminal, time};
use crate::failure::{Result, not_modelled, refused};
use crate::system::System;

#[derive(Debug)]
pub struct Options {
    pub system: System,
    /// Whether every user's processes are selected.
    pub all: bool,
    /// Whether processes that have no terminal are kept.
    pub detached: bool,
    pub pids: BTreeSet<i32>,
    pub terminals: Vec<u64>,
    pub environment: bool,
    /// How often `-w` was given.
    pub widenings: usize,
    pub columns: Vec<Column>,
    pub has_unknown_keyword: bool,
}

impl Options {
    pub fn parse(system: System, args: &[String]) -> Result<Self> {
        let mut options = Self {
            system,
            all: false,
            detached: false,
            pids: BTreeSet::new(),
            terminals: Vec::new(),
            environment: false,
            widenings: 0,
            columns: Vec::new(),
            has_unknown_keyword: false,
        };
        let is_old_style = args.first().is_some_and(|first| !first.starts_with('-'));
        let mut args = args.to_vec();
        if let Some(first) = args.first_mut() {
            *first = modernize(system, first)?;
        }
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let mut letters = match arg.strip_prefix('-') {
                Some("-") if args.len() == 0 => break,
                Some(letters) if !matches!(letters, "" | "-") => letters.chars(),
                _ => return operand(system, arg),
            };
            while let Some(letter) = letters.next() {
                if !"opt".contains(letter) {
                    options.set(letter, is_old_style)?;
                    continue;
                }
                let attached = Some(letters.as_str()).filter(|rest| !rest.is_empty());
                let Some(value) = attached.or_else(|| args.next().map(String::as_str)) else {
                    return refused(format!("option requires an argument -- {letter}"));
                };
                match letter {
                    'o' => options.add_columns(value)?,
                    'p' => options.add_pids(value)?,
                    _ => options.add_terminals(value)?,
                }
                break;
            }
        }
        options.finish()
    }

    fn set(&mut self, letter: char, is_old_style: bool) -> Result<()> {
        if letter == ':' || !self.system.facts().ps_options.contains(letter) {
            return refused(format!("illegal option -- {letter}"));
        }
        // macOS follows POSIX unless the first argument has no dash.
        let is_posix = self.system == System::MacOs && !is_old_style;
        match letter {
            'A' => (self.all, self.detached) = (true, true),
            'e' if is_posix => (self.all, self.detached) = (true, true),
            'e' | 'E' => self.environment = true,
            'a' => self.all = true,
            'x' => self.detached = true,
            'w' => self.widenings += 1,
            _ => return not_modelled(format!("the option -{letter}")),
        }
        Ok(())
    }

    fn add_columns(&mut self, list: &str) -> Result<()> {
        for (name, heading) in keyword::split(self.system, list) {
            let Some(column) = keyword::column(self.system, name, heading)? else {
                eprintln!("ps: {name}: keyword not found");
                self.has_unknown_keyword = true;
                continue;
            };
            match (self.columns.iter_mut()).find(|known| known.field == column.field) {
                // OpenBSD shows a field only once (`keyword.c`).
                Some(known) if self.system == System::OpenBsd => {
                    known.heading = heading.unwrap_or(&known.heading).into();
                }
                _ => self.columns.push(column),
            }
        }
        if self.columns.is_empty() {
            return refused("no valid keywords");
        }
        Ok(())
    }

    fn add_pids(&mut self, list: &str) -> Result<()> {
        if self.system == System::OpenBsd {
            // The last `-p` counts, and of that only the digits that it starts with.
            let mut digits = list.trim_start().split(|c: char| !c.is_ascii_digit());
            let pid = digits.next().and_then(|digits| digits.parse().ok());
            (self.pids, self.detached) = ([pid.unwrap_or(0)].into(), true);
            return Ok(());
        }
        // The limit of 99999 is left out, because Linux's pids go higher.
        for item in items(self.system, list) {
            match item.parse() {
                Ok(pid @ 0..) => self.pids.insert(pid),
                _ => return refused(format!("Invalid process id: {item}")),
            };
        }
        Ok(())
    }

    fn add_terminals(&mut self, list: &str) -> Result<()> {
        if self.system == System::OpenBsd {
            self.terminals = vec![terminal::device(self.system, list)?];
            return Ok(());
        }
        for name in items(self.system, list) {
            self.terminals.push(terminal::device(self.system, name)?);
        }
        self.detached = true;
        Ok(())
    }

    fn finish(mut self) -> Result<Self> {
        if self.columns.is_empty() {
            return not_modelled("a listing without -o");
        }
        if (self.columns.iter()).any(|column| column.field == Field::Started) {
            time::require_plain_dates()?;
        }
        // The others add selections up. OpenBSD follows one: `-t`, or else `-p`, or else `-a`.
        if self.system == System::OpenBsd {
            self.all &= self.pids.is_empty() && self.terminals.is_empty();
            self.pids.retain(|_| self.terminals.is_empty());
        }
        Ok(self)
    }
}

/// Gives the first argument a dash, and a `p` before a number at its end.
fn modernize(system: System, first: &str) -> Result<String> {
    if !first.starts_with('-') && first.ends_with('t') {
        return not_modelled("a first argument that has no dash and ends in t");
    }
    let letters = first.strip_prefix('-').unwrap_or(first);
    let is_openbsd = system == System::OpenBsd;
    let stem = letters.trim_end_matches(|c: char| c.is_ascii_digit() || (c == ',' && !is_openbsd));
    let is_value = if is_openbsd {
        stem.ends_with(['p', 't', 'U']) || stem.chars().nth_back(1) == Some('t')
    } else {
        let known = system.facts().ps_options;
        stem.contains(|letter| known.contains(&format!("{letter}:")))
    };
    let is_pid = !is_value && letters.ends_with(|c: char| c.is_ascii_digit());
    let inserted = if is_pid { "p" } else { "" };
    Ok(format!("-{stem}{inserted}{}", &letters[stem.len()..]))
}

/// OpenBSD takes an operand for a kernel's file, and the others take it for a pid.
fn operand<T>(system: System, arg: &str) -> Result<T> {
    if system == System::OpenBsd || arg == "--" || arg.starts_with(|c: char| c.is_ascii_digit()) {
        return not_modelled(format!("the operand {arg}"));
    }
    refused(format!("illegal argument: {arg}"))
}

/// Splits at commas and blanks. An item can be empty, though macOS forgives a comma at the end.
fn items(system: System, list: &str) -> Vec<&str> {
    let forgiven = list.strip_suffix(',').filter(|_| system == System::MacOs);
    let parts = forgiven.unwrap_or(list).split(',').map(str::trim);
    Vec::from_iter(parts.flat_map(|part| {
        (part.split([' ', '\t'])).filter(move |item| !item.is_empty() || part.is_empty())
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::failure::Failure;
    use crate::system::System::{FreeBsd, MacOs, OpenBsd};

    fn parse(system: System, line: &str) -> Result<Options> {
        Options::parse(system, &Vec::from_iter(line.split(' ').map(String::from)))
    }

    #[test]
    fn only_macos_takes_a_dashed_e_for_every_process() {
        for system in [MacOs, FreeBsd, OpenBsd] {
            let dashed = parse(system, "-e -o pid").unwrap();
            assert_eq!(dashed.all, system == MacOs);
            assert_eq!(dashed.environment, system != MacOs);
            assert!(parse(system, "eww -o pid").unwrap().environment);
        }
    }

    #[test]
    fn openbsd_takes_one_pid() {
        let pids = |system, line| Vec::from_iter(parse(system, line).unwrap().pids);
        assert_eq!(pids(FreeBsd, "-o pid -p 1,2 -p3,4"), [1, 2, 3, 4]);
        assert_eq!(pids(OpenBsd, "-o pid -p 1,2 -p3,4"), [3]);
        assert_eq!(pids(MacOs, "ww1,2 -o pid"), [1, 2]);
    }

    #[test]
    fn what_is_not_modelled_is_told_from_what_is_refused() {
        for line in ["-j", "-o rss", "-o pid 7", "-A"] {
            let failure = parse(FreeBsd, line).unwrap_err();
            assert!(matches!(failure, Failure::NotModelled(_)), "{line}");
        }
        for line in ["-E", "--pid", "-o sess", "-o pid -p 1,", "-o pid x", "-o"] {
            let failure = parse(FreeBsd, line).unwrap_err();
            assert!(matches!(failure, Failure::Refused(_)), "{line}");
        }
    }
}
