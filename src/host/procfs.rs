//! Examining processes through Linux's `/proc`. No other module reads it.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::front::{Activity, Leader, stranger};
use crate::base::text::digits;

/// The number of the system call `read`, where it is known.
const READ: Option<&str> = if cfg!(target_arch = "x86_64") {
    Some("0")
} else if cfg!(any(target_arch = "aarch64", target_arch = "riscv64")) {
    Some("63")
} else {
    None
};

/// What `/proc/PID/stat` says of a process.
struct Stat {
    name: Vec<u8>,
    state: u8,
    group: Option<u32>,
    /// The process group that is in front on its terminal.
    group_in_front: Option<u32>,
    flags: u32,
}

impl Stat {
    const SLEEPING: u8 = b'S';
    const ZOMBIE: u8 = b'Z';
    /// The flag of a process that has started no program since it was forked.
    const FORKED: u32 = 0x40;

    fn of(process: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{process}/stat")).ok()?;
        // The name, in brackets, may hold anything, so the fields are counted from its end.
        let (start, rest) = stat.rsplit_once_str(") ")?;
        let fields: Vec<&[u8]> = rest.splitn_str(8, " ").collect();
        let [state, _parent, group, _session, _tty, in_front, flags, ..] = fields[..] else {
            return None;
        };
        Some(Self {
            name: start.split_once_str("(")?.1.into(),
            state: *state.first()?,
            group: digits(group),
            group_in_front: digits(in_front),
            flags: digits(flags)?,
        })
    }
}

pub(super) fn is_mounted() -> bool {
    cfg!(target_os = "linux") && Path::new("/proc/self/stat").exists()
}

pub(super) fn is_zombie(process: u32) -> bool {
    Stat::of(process).is_some_and(|stat| stat.state == Stat::ZOMBIE)
}

/// The leader of the job in front on the terminal of `process`.
pub(super) fn leader(process: u32) -> Option<Leader> {
    let pid = Stat::of(process)?.group_in_front?;
    let channel = fs::read(format!("/proc/{pid}/wchan")).unwrap_or_default();
    let reading = reading(pid);
    // A shell that has read a line is awake until it puts another job in front. Its state and what
    // is in front are read together, or that shell could be seen asleep and still in front.
    let stat = Stat::of(pid)?;
    let activity = if stat.state == Stat::SLEEPING && stat.group_in_front == Some(pid) {
        Activity::sleeping_in(&channel)
    } else {
        Activity::Busy
    };
    // A zombie has no command line.
    let line = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let args = line.strip_suffix(b"\0")?.split_str("\0");
    let file = PathBuf::from(format!("/proc/{pid}/exe"));
    Some(Leader {
        pid,
        program: file_name(&file).unwrap_or(stat.name),
        file: Some(file),
        args: args.map(Vec::from).collect(),
        args_are_words: false,
        stranger: stranger(user(pid)?),
        forked: stat.flags & Stat::FORKED != 0,
        accompanied: has_child_in_its_group(pid),
        activity,
        reading,
        files: open_files(pid),
    })
}

/// The name of the file that `link` points to, even if an upgrade has since replaced that file.
fn file_name(link: &Path) -> Option<Vec<u8>> {
    let file = fs::read_link(link).ok()?;
    let name = file.file_name()?.as_bytes();
    Some(name.strip_suffix(b" (deleted)").unwrap_or(name).into())
}

/// The effective user of a process.
fn user(process: u32) -> Option<u32> {
    let status = fs::read(format!("/proc/{process}/status")).ok()?;
    let (_, users) = status.split_once_str("\nUid:\t")?;
    digits(users.split_str("\t").nth(1)?)
}

/// The size of the `read` that a process is blocked in.
fn reading(process: u32) -> Option<u64> {
    let call = fs::read_to_string(format!("/proc/{process}/syscall")).ok()?;
    let words: Vec<&str> = call.split(' ').collect();
    let [number, _descriptor, _buffer, size, ..] = words[..] else {
        return None;
    };
    let size = u64::from_str_radix(size.strip_prefix("0x")?, 16).ok()?;
    (Some(number) == READ).then_some(size)
}

fn has_child_in_its_group(leader: u32) -> bool {
    let children = fs::read(format!("/proc/{leader}/task/{leader}/children")).unwrap_or_default();
    children
        .split_str(" ")
        .filter_map(|child| Stat::of(digits(child)?))
        .any(|child| child.group == Some(leader) && child.state != Stat::ZOMBIE)
}

pub(super) fn open_files(process: u32) -> Option<Vec<PathBuf>> {
    let descriptors = fs::read_dir(format!("/proc/{process}/fd")).ok()?;
    let files: Vec<PathBuf> = descriptors
        .filter_map(|descriptor| fs::read_link(descriptor.ok()?.path()).ok())
        .collect();
    // The folder can be open to a caller who may not follow its links.
    (!files.is_empty()).then_some(files)
}
