//! What Linux says of a process. A process may go at any time, and then has nothing to say.

use std::fs;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;

use bstr::ByteSlice;

/// The part that is in `/proc/PID/stat`. The rest is read when it is asked for.
#[derive(Default)]
pub struct Process {
    pub pid: i32,
    pub name: Vec<u8>,
    pub state: char,
    pub parent: i32,
    pub group: i32,
    pub session: i32,
    /// The terminal's device number.
    pub terminal: Option<u64>,
    pub group_in_front: i32,
    pub is_kernel_thread: bool,
    pub nice: i32,
    /// In clock ticks since boot.
    pub started: u64,
    pub processor: u32,
}

pub fn pids() -> Vec<i32> {
    let entries = fs::read_dir("/proc").into_iter().flatten();
    Vec::from_iter(entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()))
}

impl Process {
    pub fn read(pid: i32) -> Option<Self> {
        const KERNEL_THREAD: i64 = 0x0020_0000;
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let (name, rest) = stat.split_once_str("(")?.1.rsplit_once_str(") ")?;
        let fields = Vec::from_iter(rest.to_str().ok()?.split(' '));
        // Numbered as in proc_pid_stat(5).
        let field = |number: usize| fields.get(number - 3)?.parse::<i64>().ok();
        let state = match fields[0].chars().next()? {
            'X' => return None,
            // Only on Linux does a process look dead when just its first thread has ended.
            'Z' if field(20)? > 1 => 'S',
            state => state,
        };
        Some(Self {
            pid,
            name: name.into(),
            state,
            parent: field(4)? as i32,
            group: field(5)? as i32,
            session: field(6)? as i32,
            terminal: Some(u64::from(field(7)? as u32)).filter(|&device| device != 0),
            group_in_front: field(8)? as i32,
            is_kernel_thread: field(9)? & KERNEL_THREAD != 0,
            nice: field(19)? as i32,
            started: field(22)? as u64,
            processor: field(39)? as u32,
        })
    }

    pub fn is_zombie(&self) -> bool {
        self.state == 'Z'
    }

    pub fn args(&self) -> Vec<Vec<u8>> {
        self.strings("cmdline")
    }

    pub fn environment(&self) -> Vec<Vec<u8>> {
        self.strings("environ")
    }

    pub fn program(&self) -> Option<PathBuf> {
        fs::read_link(self.path("exe")).ok()
    }

    pub fn wait_channel(&self) -> String {
        fs::read_to_string(self.path("wchan")).unwrap_or_default()
    }

    pub fn is_writing(&self) -> bool {
        let writes = match std::env::consts::ARCH {
            "x86_64" => ["1 ", "20 "],
            _ => ["64 ", "66 "],
        };
        let call = fs::read_to_string(self.path("syscall")).unwrap_or_default();
        writes.iter().any(|number| call.starts_with(number))
    }

    pub fn has_a_running_thread(&self) -> bool {
        let threads = fs::read_dir(self.path("task")).into_iter().flatten();
        let mut stats = threads.filter_map(|it| fs::read(it.ok()?.path().join("stat")).ok());
        stats.any(|stat| {
            stat.rsplit_once_str(") ")
                .is_some_and(|it| it.1.starts_with(b"R"))
        })
    }

    pub fn real_user(&self) -> Option<u32> {
        value(&self.path("status"), "Uid:", 1)
    }

    pub fn user(&self) -> Option<u32> {
        value(&self.path("status"), "Uid:", 2)
    }

    /// In seconds since 1970.
    pub fn start_time(&self) -> u64 {
        static BOOT: LazyLock<Option<u64>> = LazyLock::new(|| value("/proc/stat", "btime", 1));
        BOOT.unwrap_or_default() + self.started / rustix::param::clock_ticks_per_second()
    }

    /// How many seconds ago it last ran, where the kernel tells.
    pub fn seconds_asleep(&self) -> Option<f64> {
        fn last_ran(path: &str) -> Option<f64> {
            value(path, "se.exec_start", 2)
        }
        // The scheduler has a clock of its own, in milliseconds.
        static NOW: LazyLock<Option<f64>> = LazyLock::new(|| last_ran("/proc/self/sched"));
        Some(((*NOW)? - last_ran(&self.path("sched"))?) / 1000.0)
    }

    fn path(&self, file: &str) -> String {
        format!("/proc/{}/{file}", self.pid)
    }

    fn strings(&self, file: &str) -> Vec<Vec<u8>> {
        let text = fs::read(self.path(file)).unwrap_or_default();
        let strings = text.split_inclusive(|&byte| byte == 0);
        Vec::from_iter(strings.map(|string| string.strip_suffix(b"\0").unwrap_or(string).into()))
    }
}

/// The word at `index` in the file's line that starts with `label`.
fn value<T: FromStr>(path: &str, label: &str, index: usize) -> Option<T> {
    let text = fs::read(path).ok()?;
    let line = text.lines().find(|line| line.starts_with_str(label))?;
    let mut words = line.to_str().ok()?.split_whitespace();
    words.nth(index)?.parse().ok()
}
