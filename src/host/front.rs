//! What is in front on a terminal: the job that gets the keys, and the state of the terminal.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{Mode, OFlags};
use rustix::termios::LocalModes;

use super::{Host, Probes, portable, procfs};

/// What could be learned of a terminal and its processes.
#[derive(Debug, Clone, Default)]
pub(crate) struct Front {
    pub terminal: Option<Terminal>,
    /// The first process of the job in front, unless that process has ended.
    pub leader: Option<Leader>,
    /// The files that the terminal's first process has open. Only `/proc` tells.
    pub first_files: Vec<PathBuf>,
}

/// A terminal, as the program in it finds it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Terminal {
    /// It collects whole lines, as it does until a line editor or a full-screen program takes over.
    pub canonical: bool,
    /// It has input that nobody has read yet.
    pub unread: bool,
}

/// The process that leads a job.
#[derive(Debug, Clone, Default)]
pub(crate) struct Leader {
    pub pid: u32,
    /// Its name and arguments. `ps` does not tell where one ends, so there each word counts as one.
    pub args: Vec<Vec<u8>>,
    /// It is asleep, and not because it waits for a child.
    pub resting: bool,
    /// The files that it has open. Only `/proc` tells.
    pub files: Vec<PathBuf>,
}

impl Host {
    /// The longest line that a terminal keeps for a program that reads by lines.
    pub fn line_limit(&self) -> usize {
        if cfg!(target_os = "linux") {
            4095
        } else {
            1023
        }
    }

    /// Examines the terminal `tty`, whose first process is `first`.
    pub fn front(&self, first: Option<u32>, tty: Option<&Path>) -> Front {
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
                (leader, first_files)
            }
            Probes::Portable => (portable::leader(self, first), Vec::new()),
        };
        Front {
            terminal,
            leader,
            first_files,
        }
    }

    pub fn terminal(&self, tty: &Path) -> Option<Terminal> {
        let flags = OFlags::RDONLY | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let tty = rustix::fs::open(tty, flags, Mode::empty()).ok()?;
        match self.probes {
            Probes::Procfs => ask_linux(&tty),
            Probes::Portable => portable::terminal(self, tty),
        }
    }
}

/// On Linux, `poll` also counts input that the kernel has taken and not yet passed on.
fn ask_linux(tty: &OwnedFd) -> Option<Terminal> {
    let mut input = [PollFd::new(tty, PollFlags::IN)];
    rustix::event::poll(&mut input, Some(&Timespec::default())).ok()?;
    let modes = rustix::termios::tcgetattr(tty).ok()?.local_modes;
    Some(Terminal {
        canonical: modes.contains(LocalModes::ICANON),
        unread: input[0].revents().contains(PollFlags::IN),
    })
}
