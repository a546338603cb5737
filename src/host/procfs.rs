//! Examining processes through Linux's `/proc`. No other module reads it.

use std::fs;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::front::Leader;
use crate::base::text::digits;

/// What `/proc/PID/stat` says of a process.
struct Stat {
    state: u8,
    /// The process group that is in front on its terminal.
    group_in_front: Option<u32>,
}

impl Stat {
    const SLEEPING: u8 = b'S';
    const ZOMBIE: u8 = b'Z';

    fn of(process: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{process}/stat")).ok()?;
        // The name, in brackets, may hold anything, so the fields are counted from its end.
        let (_, rest) = stat.rsplit_once_str(") ")?;
        let fields: Vec<&[u8]> = rest.splitn_str(7, " ").collect();
        let [state, _parent, _group, _session, _tty, group_in_front, ..] = fields[..] else {
            return None;
        };
        Some(Self {
            state: *state.first()?,
            group_in_front: digits(group_in_front),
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
    // A shell that has read a line is awake until it puts another job in front. So what is in
    // front is asked again after the state, or that shell could be seen asleep and still in front.
    let resting = is_resting(Stat::of(process)?.group_in_front?);
    let pid = Stat::of(process)?.group_in_front?;
    let line = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let args = line
        .strip_suffix(b"\0")?
        .split_str("\0")
        .map(Vec::from)
        .collect();
    Some(Leader {
        pid,
        args,
        resting,
        files: open_files(pid),
    })
}

fn is_resting(process: u32) -> bool {
    let waits_for_child =
        fs::read(format!("/proc/{process}/wchan")).is_ok_and(|call| call == b"do_wait");
    !waits_for_child && Stat::of(process).is_none_or(|stat| stat.state == Stat::SLEEPING)
}

pub(super) fn open_files(process: u32) -> Vec<PathBuf> {
    let Ok(descriptors) = fs::read_dir(format!("/proc/{process}/fd")) else {
        return Vec::new();
    };
    descriptors
        .filter_map(|descriptor| fs::read_link(descriptor.ok()?.path()).ok())
        .collect()
}
