//! What each column says of a process (`print.c`).

use super::escape::escape;
use super::keyword::Field;
use super::options::Options;
use super::{command, terminal, time};
use crate::procfs::Process;
use crate::system::System::{self, FreeBsd, MacOs, OpenBsd};

/// A process that has slept for this many seconds is idle.
const LONG_SLEEP: f64 = 20.0;

/// A part of the name of a wait channel on Linux, and the names on FreeBSD and OpenBSD.
const WAIT_CHANNELS: [(&str, &str, &str); 17] = [
    ("wait_woken", "ttyin", "ttyin"),
    ("n_tty_read", "ttyin", "ttyin"),
    ("do_wait", "wait", "wait"),
    ("pipe_read", "piperd", "piperd"),
    ("pipe_write", "pipewr", "pipewr"),
    ("wait_for_partner", "fifoor", "fifor"),
    ("fifo_open", "fifoor", "fifor"),
    ("ep_poll", "kqread", "kqread"),
    ("epoll", "kqread", "kqread"),
    // OpenBSD builds `poll` and `select` on kqueue.
    ("poll", "select", "kqread"),
    ("select", "select", "kqread"),
    ("nanosleep", "nanslp", "nanoslp"),
    ("sigsuspend", "pause", "sigsusp"),
    ("pause", "pause", "sigsusp"),
    ("futex", "uwait", "fsleep"),
    ("unix_stream", "sbwait", "netio"),
    ("kernel_clone", "ppwait", "ppwait"),
];

pub fn row(options: &Options, process: &Process) -> Option<Vec<Vec<u8>>> {
    let last = options.columns.len() - 1;
    (options.columns.iter().enumerate())
        .map(|(index, column)| cell(options, process, column.field, index == last))
        .collect()
}

fn cell(options: &Options, process: &Process, field: Field, is_last: bool) -> Option<Vec<u8>> {
    let (system, facts) = (options.system, options.system.facts());
    let text = match (field, process.terminal) {
        (Field::Pid, _) => process.pid.to_string(),
        (Field::Parent, _) => process.parent.to_string(),
        (Field::Group, _) => process.group.to_string(),
        (Field::Session, _) => process.session.to_string(),
        (Field::Address, _) => "0".into(),
        (Field::User, _) => process.user()?.to_string(),
        (Field::RealUser, _) => process.real_user()?.to_string(),
        (Field::GroupInFront, None) => facts.no_group_in_front.to_string(),
        (Field::GroupInFront, Some(_)) => process.group_in_front.to_string(),
        (Field::Terminal, None) => facts.no_terminal.into(),
        (Field::Terminal, Some(device)) => terminal::name(device),
        (Field::ShortTerminal, None) => format!("{} ", facts.no_terminal),
        (Field::ShortTerminal, Some(device)) => terminal::short_name(system, device) + " ",
        (Field::State, _) => state(system, process),
        (Field::WaitChannel, _) => wait_channel(system, process).into(),
        // OpenBSD's kernel does not say when a zombie started (`sys/sys/sysctl.h`).
        (Field::Started | Field::Elapsed, _) if system == OpenBsd && process.is_zombie() => {
            "-".into()
        }
        (Field::Started, _) => time::date(process.start_time()),
        (Field::Elapsed, _) => time::elapsed(system, process.start_time()),
        (Field::Name, _) => match command::name(system, process, &process.args()) {
            name if system == OpenBsd => escape(system, &name),
            name => return Some(name),
        },
        (Field::FirstArg | Field::Args | Field::Command, _) => {
            command::line(options, process, field, is_last)
        }
    };
    Some(text.into())
}

fn state(system: System, process: &Process) -> String {
    let mut state = String::from(match process.state {
        // macOS gives the state of the liveliest thread.
        'S' if system == MacOs && process.has_a_running_thread() => 'R',
        'S' if process.seconds_asleep() > Some(LONG_SLEEP) => 'I',
        letter @ ('R' | 'S' | 'T' | 'Z') => letter,
        't' => 'T',
        _ if system == MacOs => 'U',
        _ => 'D',
    });
    let is_in_front = process.terminal.is_some() && process.group == process.group_in_front;
    let flags = [
        ('<', process.nice < 0),
        ('N', process.nice > 0),
        ('X', process.state == 't'),
        ('L', process.is_kernel_thread),
        ('s', process.session == process.pid),
        ('+', is_in_front),
    ];
    state.extend(flags.iter().filter(|(_, on)| *on).map(|(flag, _)| flag));
    if system == OpenBsd && process.state == 'R' {
        state += &format!("/{}", process.processor);
    }
    state
}

fn wait_channel(system: System, process: &Process) -> &'static str {
    if system == MacOs || !matches!(process.state, 'S' | 'D' | 'I') {
        return "-";
    }
    let on_linux = process.wait_channel();
    // Linux has one name for a wait to read a terminal and a wait to write it.
    if on_linux == "wait_woken" && process.is_writing() {
        return "ttyout";
    }
    match (WAIT_CHANNELS.iter()).find(|(part, ..)| on_linux.contains(part)) {
        Some((_, name, _)) if system == FreeBsd => name,
        Some((_, _, name)) => name,
        None if matches!(&*on_linux, "" | "0") => "-",
        // Each kernel has hundreds more, so a caller must expect names that it does not know.
        None => "other",
    }
}
