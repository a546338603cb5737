//! What each thread of the job in front is waiting for.
//!
//! `syscall` names the descriptors, but only to those who may trace the process. Ubuntu allows that
//! to root and to ancestors alone. Otherwise `wchan` tells the kind of sleep.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::{Proc, Stat};
use crate::base::text::digits;
use crate::host::{Doing, State};

/// The bit that asks for input, in `poll` and in `epoll`.
const INPUT: u32 = 1;
/// The most descriptors of one `poll` or `select` that are looked at.
const MOST_DESCRIPTORS: u64 = 1 << 16;

/// A `/proc` in which descriptors can be compared with one terminal.
pub(crate) trait Descriptors: Proc {
    /// The numbers in the `folder` of a process, which is `task` or `fdinfo`.
    fn list(&self, pid: u32, folder: &str) -> Vec<u32>;

    fn is_the_terminal(&self, pid: u32, descriptor: u32) -> bool;

    /// Some of a process's memory, if that can be had.
    fn peek(&self, pid: u32, address: u64, length: usize) -> Option<Vec<u8>>;
}

/// The system calls that wait for input.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Syscall {
    /// The argument at this index is the descriptor.
    Read(usize),
    Poll,
    Select,
    Epoll,
}

impl Syscall {
    fn numbered(number: u32, architecture: &str) -> Option<Self> {
        // `cat` reads by `splice` in uutils, and by `sendfile` in BusyBox.
        let calls: [(Self, &[u32], &[u32]); 5] = [
            (Self::Read(0), &[0, 19, 275], &[63, 65, 76]),
            (Self::Read(1), &[40], &[71]),
            (Self::Poll, &[7, 271], &[73]),
            (Self::Select, &[23, 270], &[72]),
            (Self::Epoll, &[232, 281, 441], &[22, 441]),
        ];
        let is_it = |(_, x86, others): &(Self, &[u32], &[u32])| match architecture {
            "x86_64" => x86.contains(&number),
            "aarch64" | "riscv64" => others.contains(&number),
            _ => false,
        };
        calls.into_iter().find(is_it).map(|(call, ..)| call)
    }
}

/// The threads of the process group `group`, which is looked for among its own leader and the
/// descendants of that and of `first`.
pub(crate) fn threads(
    proc: &impl Descriptors,
    first: u32,
    group: u32,
    architecture: &str,
) -> Vec<(u32, Doing)> {
    let (mut found, mut seen, mut left) = (Vec::new(), BTreeSet::new(), vec![group, first]);
    while let Some(pid) = left.pop() {
        if !seen.insert(pid) {
            continue;
        }
        let Some(stat) = proc.stat(pid) else {
            // A child has come or gone just now, so the job is not at rest.
            found.extend((pid != group && pid != first).then_some((pid, Doing::Runs)));
            continue;
        };
        let is_in_front = stat.group == Some(group) && stat.state() != State::Zombie;
        for thread in proc.list(pid, "task") {
            let read = |name: &str| proc.read(pid, &format!("task/{thread}/{name}"));
            if is_in_front {
                let process = Process { proc, pid };
                found.push((pid, process.doing(&read, architecture)));
            }
            match read("children") {
                Some(children) => left.extend(children.split_str(" ").filter_map(digits::<u32>)),
                // A kernel may be built without that list.
                None => found.extend(is_in_front.then_some((pid, Doing::Hidden))),
            }
        }
    }
    found
}

struct Process<'a, P> {
    proc: &'a P,
    pid: u32,
}

impl<P: Descriptors> Process<'_, P> {
    /// `read` gives a file of one of its threads.
    fn doing(&self, read: &dyn Fn(&str) -> Option<Vec<u8>>, architecture: &str) -> Doing {
        let Some(stat) = read("stat").and_then(|stat| Stat::parse(&stat)) else {
            return Doing::Runs;
        };
        if !stat.is_sleeping() {
            return match stat.is_idle() {
                true => Doing::Elsewhere,
                false => Doing::Runs,
            };
        }
        let call = read("syscall").unwrap_or_default();
        if call.starts_with(b"running") {
            return Doing::Runs;
        }
        if let Some(doing) = self.by_call(&call, architecture) {
            return doing;
        }
        match self.by_channel(&read("wchan").unwrap_or_default()) {
            // A thread that has woken has no channel either.
            Doing::Hidden if !is_asleep(read) => Doing::Runs,
            doing => doing,
        }
    }

    fn by_call(&self, line: &[u8], architecture: &str) -> Option<Doing> {
        let mut words = line.to_str().ok()?.split(' ');
        let call = Syscall::numbered(words.next()?.parse().ok()?, architecture)?;
        let mut next = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
        let args = [next()?, next()?];
        let set = match call {
            Syscall::Read(at) if self.is_the_terminal(args[at] as u32) => {
                return Some(Doing::Reads);
            }
            Syscall::Read(_) => Vec::new(),
            Syscall::Epoll => vec![args[0] as u32],
            Syscall::Poll => self.polled(args[0], args[1])?,
            Syscall::Select => self.selected(args[1], args[0])?,
        };
        Some(match set[..] {
            [only] if self.is_the_terminal(only) => Doing::ListensAlone,
            _ if set.iter().any(|&it| self.is_woken_through(it)) => Doing::Listens,
            _ => Doing::Elsewhere,
        })
    }

    fn by_channel(&self, channel: &[u8]) -> Doing {
        let doing = Doing::sleeping_in(channel);
        let all = || self.proc.list(self.pid, "fdinfo").into_iter();
        let is_epoll = channel.contains_str("epoll") || channel.contains_str("ep_poll");
        match doing {
            Doing::Hidden | Doing::Elsewhere => doing,
            _ if !all().any(|it| self.is_the_terminal(it)) => Doing::Elsewhere,
            _ if !is_epoll => doing,
            _ if all().any(|it| self.is_watched_by(it)) => Doing::Listens,
            _ => Doing::Elsewhere,
        }
    }

    /// The descriptors that are asked for input in an array of `struct pollfd`.
    fn polled(&self, address: u64, count: u64) -> Option<Vec<u32>> {
        let array = self.peek(address, count.min(MOST_DESCRIPTORS) * 8)?;
        let asked = array.as_chunks().0.iter().filter_map(|entry: &[u8; 8]| {
            let [a, b, c, d, low, high, ..] = *entry;
            let events = u32::from(u16::from_ne_bytes([low, high]));
            (events & INPUT != 0).then_some(u32::from_ne_bytes([a, b, c, d]))
        });
        Some(asked.collect())
    }

    /// The descriptors in an `fd_set`. Each processor that [`Syscall`] knows is little-endian.
    fn selected(&self, address: u64, count: u64) -> Option<Vec<u32>> {
        let count = (count as u32).min(MOST_DESCRIPTORS as u32);
        let bits = self.peek(address, count.div_ceil(8).into())?;
        let is_set = |&it: &u32| {
            bits.get(it as usize / 8)
                .is_some_and(|byte| byte >> (it % 8) & 1 == 1)
        };
        Some((0..count).filter(is_set).collect())
    }

    /// A set with no address or no length is empty, which takes no right to tell.
    fn peek(&self, address: u64, length: u64) -> Option<Vec<u8>> {
        match address == 0 || length == 0 {
            true => Some(Vec::new()),
            false => self.proc.peek(self.pid, address, length as usize),
        }
    }

    fn is_the_terminal(&self, descriptor: u32) -> bool {
        self.proc.is_the_terminal(self.pid, descriptor)
    }

    fn is_woken_through(&self, descriptor: u32) -> bool {
        self.is_the_terminal(descriptor) || self.is_watched_by(descriptor)
    }

    /// Whether `descriptor` is an epoll set that asks for the terminal's input.
    fn is_watched_by(&self, descriptor: u32) -> bool {
        let about = self.proc.read(self.pid, &format!("fdinfo/{descriptor}"));
        let member = |line: &[u8]| {
            let words = Vec::from_iter(line.to_str().ok()?.split_whitespace());
            let ["tfd:", member, "events:", events, ..] = words[..] else {
                return None;
            };
            let is_for_input = u32::from_str_radix(events, 16).ok()? & INPUT != 0;
            member.parse().ok().filter(|_| is_for_input)
        };
        (about.unwrap_or_default().lines().filter_map(member)).any(|it| self.is_the_terminal(it))
    }
}

fn is_asleep(read: &dyn Fn(&str) -> Option<Vec<u8>>) -> bool {
    let stat = read("stat").and_then(|stat| Stat::parse(&stat));
    stat.is_some_and(|stat| stat.is_sleeping())
}

#[cfg(test)]
#[path = "../../../tests/inside/threads.rs"]
mod tests;
