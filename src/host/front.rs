//! What is in front on a terminal: the job that gets the keys, and the state of the terminal.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::Host;
use crate::base::error::Result;

/// The largest program whose file is searched. Shells are small, and most large programs are not
/// worth the time.
pub(super) const LARGEST_SEARCHED: u64 = 4 << 20;

/// What could be learned of a terminal and its processes.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Front {
    pub terminal: Option<Terminal>,
    /// The first process of the job in front, unless it has ended or could not be examined.
    pub leader: Option<Leader>,
    /// The files that the terminal's first process has open. Only a local `/proc` tells.
    pub first_files: Vec<PathBuf>,
}

/// A terminal, as the program in it finds it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Terminal {
    /// It collects whole lines, as it does until a line editor or a full-screen program takes over.
    pub canonical: bool,
    /// It shows what is typed.
    pub echoes: bool,
    /// It turns Ctrl-C and Ctrl-Z into signals.
    pub signals: bool,
    /// It turns a typed carriage return into a line feed (`icrnl`).
    pub maps_return: bool,
    /// It turns a typed line feed into a carriage return (`inlcr`).
    pub maps_line_feed: bool,
    /// It acts on Ctrl-V and the system's other extra keys (`iexten`).
    pub extended: bool,
    /// It does not print a line feed as a new line, or it changes other bytes that are printed.
    pub garbles_output: bool,
    /// Its key for `SIGINT` is Ctrl-C.
    pub interrupts_on_ctrl_c: bool,
    /// Its key for erasing a line is Ctrl-U.
    pub erases_on_ctrl_u: bool,
    /// It has input that nobody has read yet.
    pub unread: bool,
}

impl Terminal {
    /// Whether it holds what is typed until Enter, and Ctrl-U drops that.
    pub fn has_an_erasable_line(self) -> bool {
        self.canonical && self.erases_on_ctrl_u
    }

    /// Whether it collects a line and does not show it. A line editor has no echo either, but shows
    /// what it gets.
    pub fn hides_a_line(self) -> bool {
        self.canonical && !self.echoes
    }

    /// Reads what `stty -a` prints. That does not tell of unread input, but a shell that has some
    /// is awake.
    pub(super) fn from_stty(settings: &[u8]) -> Option<Self> {
        let has = |word: &str| {
            let mut words = settings.split(u8::is_ascii_whitespace);
            words.any(|it| it == word.as_bytes())
        };
        let mode = |name: &str| (has(name) || has(&format!("-{name}"))).then(|| has(name));
        Some(Self {
            canonical: mode("icanon")?,
            echoes: mode("echo")?,
            signals: mode("isig")?,
            maps_return: mode("icrnl")?,
            maps_line_feed: mode("inlcr")?,
            extended: mode("iexten")?,
            garbles_output: ["-opost", "-onlcr", "ocrnl", "olcuc"].into_iter().any(has),
            interrupts_on_ctrl_c: settings.contains_str("intr = ^C"),
            erases_on_ctrl_u: settings.contains_str("kill = ^U"),
            unread: false,
        })
    }
}

/// The process that leads a job.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Leader {
    pub pid: u32,
    /// The name of the file that it runs, whatever it calls itself in `args`.
    pub program: Vec<u8>,
    /// Where that file can be read, or a name for it that is looked up on `PATH`.
    pub file: Option<PathBuf>,
    /// Its name and arguments.
    pub args: Vec<Vec<u8>>,
    /// Each word counts as an argument, because `ps` does not tell where one ends.
    pub args_are_words: bool,
    /// Its user, if that is one who cannot enter the caller's private folders.
    pub stranger: Option<u32>,
    /// It is a copy of its parent, as a subshell is. Only `/proc` tells.
    pub forked: bool,
    /// Its job has other live processes.
    pub accompanied: bool,
    pub activity: Activity,
    /// How many bytes it is waiting to `read`. Only `/proc` tells, to those who may trace it.
    pub reading: Option<u64>,
    /// The files that it has open. Only a local `/proc` tells, and not for another user's process.
    pub files: Option<Vec<PathBuf>>,
}

/// What a process is doing.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Activity {
    /// It runs, is stopped, or waits for a child, a pipe, a lock or a timer.
    #[default]
    Busy,
    /// It sleeps in a way that input would end.
    Listening,
    /// It sleeps, and the system does not say what for.
    Asleep,
}

impl Activity {
    /// Of a process that sleeps in the kernel function `channel`.
    pub(super) fn sleeping_in(channel: &[u8]) -> Self {
        // These are parts of Linux's names, which `ps` may cut to six letters, and of the BSDs'.
        const BUSY: [&str; 17] = [
            "do_wai", "pipe", "anon_p", "sigsus", "pause", "futex", "__fute", "hrtime", "unix_s",
            "nanslp", "nanosl", "uwait", "fsleep", "sbwait", "netio", "ppwait", "fifo",
        ];
        match channel {
            b"" | b"0" | b"-" | b"?" => Self::Asleep,
            b"wait" => Self::Busy,
            _ if BUSY.iter().any(|part| channel.contains_str(part)) => Self::Busy,
            _ => Self::Listening,
        }
    }
}

/// `user`, unless that is the caller or root.
pub(super) fn stranger(user: u32, caller: u32) -> Option<u32> {
    (user != 0 && user != caller).then_some(user)
}

impl Host {
    /// The longest line that a terminal keeps for a program that reads by lines.
    pub fn line_limit(&self) -> usize {
        if self.is_linux() { 4095 } else { 1023 }
    }
}

/// A probe that has run out of time has found nothing, and the next look may do better.
pub(crate) fn unless_too_slow<T: Default>(found: Result<T>) -> Result<T> {
    match found {
        Err(error) if error.is_timeout() => Ok(T::default()),
        found => found,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modes_are_read_as_whole_words() {
        let settings = "lflags: -icanon isig iexten\n\t-echo echoe\niflags: icrnl -inlcr";
        let it = Terminal::from_stty(settings.as_bytes()).unwrap();
        assert_eq!([it.canonical, it.echoes, it.maps_line_feed], [false; 3]);
        assert_eq!([it.signals, it.extended, it.maps_return], [true; 3]);
        assert!(Terminal::from_stty(settings.replace("-echo ", "").as_bytes()).is_none());
    }
}
