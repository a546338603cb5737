//! `ps`, as in Apple's adv_cmds 237 and in FreeBSD and OpenBSD of 2025.

mod cell;
mod command;
mod escape;
mod keyword;
mod options;
mod table;
mod terminal;
mod time;

use std::env;
use std::process::ExitCode;

use crate::failure::Result;
use crate::procfs::{self, Process};
use crate::system::System;
use options::Options;

pub fn run(system: System, args: &[String], output: &mut Vec<u8>) -> Result<ExitCode> {
    let options = Options::parse(system, args)?;
    let mut processes = select(&options);
    let mut is_empty = processes.is_empty();
    let is_named = |process: &Process| options.pids.contains(&process.pid);
    processes.retain(|process| options.detached || process.terminal.is_some() || is_named(process));
    // OpenBSD settles on its status before it drops those that have no terminal (`ps.c`).
    if system != System::OpenBsd {
        is_empty = processes.is_empty();
    }
    processes.sort_by_key(|process| match system {
        System::OpenBsd => (process.terminal, process.started, process.pid),
        _ => (process.terminal, 0, process.pid),
    });
    // A process that goes while it is being read is left out.
    let rows = processes.iter().map(|process| cell::row(&options, process));
    let rows = Vec::from_iter(rows.flatten());
    table::write(&options, table::line_limit(&options), &rows, output);
    // An unknown keyword spoils the status, but the other columns are still printed.
    let failed = is_empty || options.has_unknown_keyword;
    Ok(ExitCode::from(u8::from(failed)))
}

fn select(options: &Options) -> Vec<Process> {
    let (all, pids, terminals) = (options.all, &options.pids, &options.terminals);
    let only_pids = !all && terminals.is_empty() && !pids.is_empty();
    let only_own = !all && terminals.is_empty() && pids.is_empty();
    let caller = rustix::process::getuid().as_raw();
    let is_selected = |process: &Process| {
        all || pids.contains(&process.pid)
            || terminals.iter().any(|&tty| process.terminal == Some(tty))
            || (only_own && process.user() == Some(caller))
    };
    let candidates = if only_pids {
        Vec::from_iter(pids.iter().copied())
    } else {
        procfs::pids()
    };
    (candidates.into_iter().filter_map(Process::read))
        // Only FreeBSD lists the kernel's own processes unasked.
        .filter(|process| options.system == System::FreeBsd || !process.is_kernel_thread)
        .filter(is_selected)
        .collect()
}

/// The name of the locale that is in force for a category such as `LC_TIME`.
fn locale(category: &str) -> String {
    let mut names = ["LC_ALL", category, "LANG"].into_iter().flat_map(env::var);
    names.find(|name| !name.is_empty()).unwrap_or("C".into())
}
