//! Whether anybody waits for a terminal's input.
//!
//! A probe lists what each thread of the job in front is [`Doing`], and asks the terminal about its
//! [`Queue`]. Each system tells a different part of that. What the parts mean is decided here.

use bstr::ByteSlice;

use super::{Activity, Terminal};

/// What could be learned of those who may read a terminal.
#[derive(Debug, Clone, Default)]
pub(crate) struct Readers {
    /// It is examined last, so these are the modes that a waiting thread has set.
    pub terminal: Option<Terminal>,
    pub queue: Queue,
    /// The process group that is in front.
    pub group: Option<u32>,
    /// The pid of each of its threads, and what that is doing. They are examined after the queue,
    /// so one that has just taken input is seen to work on it, or to have finished.
    pub threads: Vec<(u32, Doing)>,
}

/// A terminal's input. `None` means that the system does not tell.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Queue {
    /// Whether it has something for a `read`. A line that is still being collected does not count.
    pub has_input: Option<bool>,
    /// Whether somebody is inside a `read` of it.
    pub has_a_reader: Option<bool>,
}

/// What a thread is doing, as far as the terminal's input goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Doing {
    /// It is awake.
    Runs,
    /// It is blocked in a `read` of the terminal.
    Reads,
    /// It waits for any of some descriptors, and the terminal is among them.
    Listens,
    /// The same, where the terminal is the only one. BusyBox's `read` waits so.
    ListensAlone,
    /// It waits for any of some descriptors, which cannot be seen.
    Selects,
    /// It waits for another thread, which cannot be seen.
    Defers,
    /// It is blocked on one thing, which may be the terminal.
    MayRead,
    /// It waits for something else, or is stopped.
    Elsewhere,
    /// It sleeps, and the system does not say what for.
    Hidden,
}

/// Whether the job in front waits for input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Waiting {
    No,
    Blocked,
    Listening,
    /// All of it sleeps, and nothing tells what for.
    Asleep,
    Unknown,
}

impl Doing {
    /// Of a thread that sleeps in the kernel function `channel`, which `ps` may have cut short.
    pub(super) fn sleeping_in(channel: &[u8]) -> Self {
        const READS: [&str; 3] = ["ttyin", "ttyraw", "n_tty_"];
        const SELECTS: [&str; 7] = [
            "pol", "select", "kqread", "do_sel", "do_sys", "do_epo", "core_s",
        ];
        let is_among = |parts: &[&str]| parts.iter().any(|part| channel.contains_str(part));
        match Activity::sleeping_in(channel) {
            Activity::Asleep => Self::Hidden,
            Activity::Busy => Self::Elsewhere,
            Activity::Listening if is_among(&["ttyout", "ttywri"]) => Self::Elsewhere,
            Activity::Listening if is_among(&READS) => Self::Reads,
            Activity::Listening if is_among(&SELECTS) => Self::Selects,
            Activity::Listening => Self::MayRead,
        }
    }

    /// The same for a whole process, of which `ps` shows one thread. If that waits for another, the
    /// other may be reading.
    pub(super) fn listed_in(channel: &[u8]) -> Self {
        const FOR_A_THREAD: [&str; 4] = ["futex", "__fute", "uwait", "fsleep"];
        match FOR_A_THREAD.iter().any(|part| channel.contains_str(part)) {
            true => Self::Defers,
            false => Self::sleeping_in(channel),
        }
    }
}

impl Readers {
    pub fn waiting(&self) -> Waiting {
        let Some(terminal) = self.terminal else {
            return Waiting::Unknown;
        };
        let has = |doing| self.has(doing);
        // Another caller's probe is inside a `read` for an instant too, so a thread must fit.
        let may_be_the_reader = has(Doing::MayRead) || has(Doing::Hidden);
        let is_unclear = has(Doing::Selects)
            || has(Doing::Hidden)
            || has(Doing::Defers)
            || match self.queue.has_a_reader {
                None => has(Doing::MayRead),
                Some(has_one) => has_one && self.is_at_rest(),
            };
        if self.queue.has_input == Some(true) {
            Waiting::No
        } else if has(Doing::Reads) || (self.queue.has_a_reader == Some(true) && may_be_the_reader)
        {
            Waiting::Blocked
        } else if has(Doing::Listens)
            || has(Doing::ListensAlone)
            || (has(Doing::Selects) && !terminal.canonical)
        {
            // A program that has taken the terminal out of line mode did so to get its keys.
            Waiting::Listening
        } else if is_unclear && self.is_at_rest() {
            Waiting::Asleep
        } else if is_unclear || self.threads.is_empty() {
            Waiting::Unknown
        } else {
            Waiting::No
        }
    }

    /// Whether all of the job in front is seen to sleep.
    pub fn is_at_rest(&self) -> bool {
        !self.threads.is_empty() && !self.has(Doing::Runs)
    }

    /// The process that is most likely to be the one which waits.
    pub fn waiter(&self) -> Option<u32> {
        let likeliest = [
            Doing::Reads,
            Doing::ListensAlone,
            Doing::Listens,
            Doing::Selects,
            Doing::MayRead,
        ];
        let found = likeliest.into_iter().find_map(|doing| self.pid_that(doing));
        found.or(self.threads.last().map(|&(pid, _)| pid))
    }

    pub fn has_process(&self, process: u32) -> bool {
        self.threads.iter().any(|&(pid, _)| pid == process)
    }

    pub fn has(&self, doing: Doing) -> bool {
        self.pid_that(doing).is_some()
    }

    fn pid_that(&self, doing: Doing) -> Option<u32> {
        let found = self.threads.iter().find(|(_, its)| *its == doing);
        found.map(|&(pid, _)| pid)
    }
}

#[cfg(test)]
impl Readers {
    /// One process with these threads, on a terminal whose `modes` differ from a new one's.
    pub fn of(modes: &str, has_input: Option<bool>, threads: &[Doing]) -> Self {
        let mut settings = String::from("icanon echo isig icrnl -inlcr iexten ");
        for mode in modes.split_whitespace() {
            settings = settings.replace(&format!("{} ", &mode[1..]), &format!("{mode} "));
        }
        Self {
            terminal: Terminal::from_stty(settings.as_bytes()),
            queue: Queue {
                has_input,
                has_a_reader: None,
            },
            group: Some(7),
            threads: threads.iter().map(|&doing| (7, doing)).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Doing::*;
    use super::*;

    #[test]
    fn only_evidence_gives_an_answer() {
        let (yes, no) = (Some(true), Some(false));
        for (modes, has_input, has_a_reader, threads, waiting) in [
            ("", no, None, &[Elsewhere, Reads][..], Waiting::Blocked),
            ("", no, yes, &[Hidden], Waiting::Blocked),
            ("", no, yes, &[MayRead, Runs], Waiting::Blocked),
            ("", yes, None, &[Reads], Waiting::No),
            ("", no, no, &[MayRead, Elsewhere], Waiting::No),
            ("", no, yes, &[Runs], Waiting::No),
            ("-icanon", no, no, &[Elsewhere], Waiting::No),
            ("", no, None, &[Runs, Listens], Waiting::Listening),
            ("-icanon", None, None, &[Selects], Waiting::Listening),
            ("", no, no, &[Selects], Waiting::Asleep),
            ("", None, None, &[MayRead], Waiting::Asleep),
            ("", no, yes, &[Elsewhere], Waiting::Asleep),
            ("-icanon", no, no, &[Hidden], Waiting::Asleep),
            ("", no, None, &[Hidden, Runs], Waiting::Unknown),
            ("", no, no, &[], Waiting::Unknown),
        ] {
            let mut readers = Readers::of(modes, has_input, threads);
            readers.queue.has_a_reader = has_a_reader;
            assert_eq!(readers.waiting(), waiting, "{readers:?}");
        }
        assert_eq!(Readers::default().waiting(), Waiting::Unknown);
    }

    #[test]
    fn each_systems_names_for_a_sleep_are_known() {
        for (channels, doing) in [
            ("ttyin ttyraw n_tty_read", Reads),
            ("select kqread poll ep_pol do_sys_poll do_select", Selects),
            ("poll_schedule_timeout.constprop.0 do_epoll_wait", Selects),
            ("wait_woken wait_w inet_csk_accept", MayRead),
            ("wait do_wait pipe_read nanslp hrtimer_nanosleep", Elsewhere),
            ("ttyout ttywri", Elsewhere),
            ("uwait fsleep __futex_wait", Defers),
            ("- 0", Hidden),
        ] {
            for channel in channels.split(' ') {
                assert_eq!(Doing::listed_in(channel.as_bytes()), doing, "{channel}");
            }
        }
    }
}
