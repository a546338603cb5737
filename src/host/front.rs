//! What is in front on a terminal: the job that gets the keys, and the state of the terminal.

use std::io::Read;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::OFlags;
use rustix::termios::{InputModes, LocalModes};

use super::scratch::open_at_once;
use super::{Host, Probes, portable, procfs};

/// The largest program whose file is searched. Shells are small, and most large programs are not
/// worth the time.
const LARGEST_SEARCHED: u64 = 4 << 20;

/// What could be learned of a terminal and its processes.
#[derive(Debug, Clone, Default)]
pub(crate) struct Front {
    pub terminal: Option<Terminal>,
    /// The first process of the job in front, unless it has ended or could not be examined.
    pub leader: Option<Leader>,
    /// The files that the terminal's first process has open. Only `/proc` tells.
    pub first_files: Vec<PathBuf>,
}

/// A terminal, as the program in it finds it.
#[derive(Debug, Clone, Copy)]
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
    /// It has input that nobody has read yet.
    pub unread: bool,
}

/// The process that leads a job.
#[derive(Debug, Clone, Default)]
pub(crate) struct Leader {
    pub pid: u32,
    /// The name of the file that it runs, whatever it calls itself in `args`.
    pub program: Vec<u8>,
    /// Where that file can be read.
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
    /// The files that it has open. Only `/proc` tells, and not for another user's process.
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
        const BUSY: [&str; 10] = [
            "do_wai", "pipe", "anon_p", "sigsus", "pause", "futex", "__fute", "hrtime", "nanslp",
            "unix_s",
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
    /// Whether it is known to run Linux.
    pub fn is_linux(&self) -> bool {
        let facts = self.far.as_ref().map(|far| &far.facts);
        facts.map_or(cfg!(target_os = "linux"), |facts| facts.is_linux)
    }

    /// The longest line that a terminal keeps for a program that reads by lines.
    pub fn line_limit(&self) -> usize {
        if self.is_linux() { 4095 } else { 1023 }
    }

    /// Examines the terminal `tty`, whose first process is `first`.
    pub fn front(&self, first: Option<u32>, tty: Option<&Path>) -> Front {
        if let Some(far) = &self.far {
            return portable::far_front(self, far, first, tty).unwrap_or_default();
        }
        // The terminal comes first: a shell that has just read a line from it is awake by then.
        let terminal = tty.and_then(|tty| self.terminal(tty));
        let Some(first) = first else {
            return Front {
                terminal,
                ..Front::default()
            };
        };
        let (leader, first_files) = match self.probes {
            Probes::Procfs => {
                let leader = procfs::leader(first);
                let first_files = match &leader {
                    Some(leader) if leader.pid == first => leader.files.clone(),
                    _ => procfs::open_files(first),
                };
                (leader, first_files.unwrap_or_default())
            }
            Probes::Portable => {
                let leader = tty.and_then(|tty| portable::leader(self, first, tty));
                (leader, Vec::new())
            }
        };
        Front {
            terminal,
            leader,
            first_files,
        }
    }

    /// Which of `marks` is the first that the file of a program holds.
    pub fn mark_in_program(&self, file: &Path, marks: &[&str]) -> Option<usize> {
        if let Some(far) = &self.far {
            return far.mark_in_program(file, marks, LARGEST_SEARCHED);
        }
        let mut file = open_at_once(file, OFlags::RDONLY).ok()?;
        let about = file.metadata().ok()?;
        if !about.is_file() || about.len() > LARGEST_SEARCHED {
            return None;
        }
        let mut contents = Vec::new();
        file.read_to_end(&mut contents).ok()?;
        marks.iter().position(|mark| contents.contains_str(mark))
    }

    pub fn terminal(&self, tty: &Path) -> Option<Terminal> {
        if let Some(far) = &self.far {
            return portable::far_terminal(&far.examine_terminal(tty, &[])?.0);
        }
        let tty = open_at_once(tty, OFlags::RDONLY).ok()?.into();
        match self.probes {
            Probes::Procfs => ask_linux(&tty),
            Probes::Portable => portable::terminal(self, tty),
        }
    }

    /// The width and the height that the program in a terminal finds.
    pub fn terminal_size(&self, tty: &Path) -> Option<(u32, u32)> {
        if let Some(far) = &self.far {
            return far.terminal_size(tty);
        }
        let size = rustix::termios::tcgetwinsize(open_at_once(tty, OFlags::RDONLY).ok()?).ok()?;
        Some((size.ws_col.into(), size.ws_row.into()))
    }
}

/// On Linux, `poll` also counts input that the kernel has taken and not yet passed on.
fn ask_linux(tty: &OwnedFd) -> Option<Terminal> {
    let mut input = [PollFd::new(tty, PollFlags::IN)];
    rustix::event::poll(&mut input, Some(&Timespec::default())).ok()?;
    let modes = rustix::termios::tcgetattr(tty).ok()?;
    Some(Terminal {
        canonical: modes.local_modes.contains(LocalModes::ICANON),
        echoes: modes.local_modes.contains(LocalModes::ECHO),
        signals: modes.local_modes.contains(LocalModes::ISIG),
        maps_return: modes.input_modes.contains(InputModes::ICRNL),
        maps_line_feed: modes.input_modes.contains(InputModes::INLCR),
        unread: input[0].revents().contains(PollFlags::IN),
    })
}
