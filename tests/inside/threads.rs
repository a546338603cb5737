//! What `/proc` shows of a thread on kernels and with rights that the other tests do not have.

use super::*;

/// Process 7, whose descriptor 0 is the terminal, 3 a pipe, and 4 an epoll set.
struct Fake {
    state: char,
    syscall: &'static str,
    wchan: &'static str,
    epoll: &'static str,
    memory: Option<&'static [u8]>,
    children: Option<&'static str>,
}

const ASLEEP: Fake = Fake {
    state: 'S',
    syscall: "",
    wchan: "0",
    epoll: "",
    memory: None,
    children: Some(""),
};

impl Proc for Fake {
    fn read(&self, pid: u32, name: &str) -> Option<Vec<u8>> {
        let stat = format!(
            "7 (a) {} 1 7 7 9 7 0 {}1 0 5 0",
            self.state,
            "0 ".repeat(10)
        );
        let text = match name.trim_start_matches("task/7/") {
            _ if pid != 7 => return None,
            "stat" => &stat,
            "syscall" => self.syscall,
            "wchan" => self.wchan,
            "children" => self.children?,
            "fdinfo/4" => self.epoll,
            _ => return None,
        };
        Some(text.into())
    }
}

impl Descriptors for Fake {
    fn list(&self, _: u32, folder: &str) -> Vec<u32> {
        match folder {
            "task" => vec![7],
            _ => vec![0, 3, 4],
        }
    }

    fn is_the_terminal(&self, _: u32, descriptor: u32) -> bool {
        descriptor == 0
    }

    fn peek(&self, _: u32, _: u64, _: usize) -> Option<Vec<u8>> {
        self.memory.map(Vec::from)
    }
}

fn doing(fake: &Fake, architecture: &str) -> Vec<Doing> {
    let threads = threads(fake, 7, 7, architecture);
    threads.into_iter().map(|(_, doing)| doing).collect()
}

#[test]
fn a_call_tells_by_its_descriptors() {
    let memory = |bytes: &'static [u8]| Some(bytes);
    let (terminal, pipe) = (
        memory(&[0, 0, 0, 0, 1, 0, 0, 0]),
        memory(&[3, 0, 0, 0, 1, 0, 0, 0]),
    );
    let (output, epoll) = (
        memory(&[0, 0, 0, 0, 4, 0, 0, 0]),
        memory(&[4, 0, 0, 0, 1, 0, 0, 0]),
    );
    for (architecture, syscall, memory, expected) in [
        ("x86_64", "0 0x0 0x10 0x1", None, Doing::Reads),
        ("x86_64", "0 0x3 0x10 0x1", None, Doing::Elsewhere),
        ("x86_64", "40 0x3 0x0 0x0", None, Doing::Reads),
        ("aarch64", "63 0x0 0x10 0x1", None, Doing::Reads),
        ("aarch64", "73 0x10 0x1 0x0", terminal, Doing::ListensAlone),
        ("x86_64", "7 0x10 0x1 0x0", pipe, Doing::Elsewhere),
        ("x86_64", "7 0x10 0x1 0x0", output, Doing::Elsewhere),
        ("x86_64", "7 0x10 0x1 0x0", epoll, Doing::Listens),
        ("x86_64", "7 0x10 0x1 0x0", None, Doing::Selects),
        ("x86_64", "270 0x4 0x10 0x0", memory(&[9]), Doing::Listens),
        ("x86_64", "270 0x4 0x10 0x0", memory(&[8]), Doing::Elsewhere),
        ("x86_64", "23 0x0 0x0 0x0", None, Doing::Elsewhere),
        ("x86_64", "232 0x4 0x10 0x1", None, Doing::Listens),
        ("s390x", "0 0x0 0x10 0x1", None, Doing::Selects),
        ("x86_64", "running\n", None, Doing::Runs),
    ] {
        let fake = Fake {
            syscall,
            memory,
            wchan: "do_sys_poll",
            epoll: "pos:\t0\ntfd:        0 events:       19 data: 0\n",
            ..ASLEEP
        };
        assert_eq!(
            doing(&fake, architecture),
            [expected],
            "{syscall} {memory:?}"
        );
    }
}

#[test]
fn without_the_right_to_trace_the_kind_of_sleep_tells() {
    for (state, wchan, epoll, expected) in [
        ('S', "wait_woken", "", Doing::MayRead),
        ('S', "do_select", "", Doing::Selects),
        ('S', "ep_poll", "tfd: 0 events: 19 data: 0", Doing::Listens),
        (
            'S',
            "ep_poll",
            "tfd: 0 events: 1c data: 0",
            Doing::Elsewhere,
        ),
        (
            'S',
            "ep_poll",
            "tfd: 3 events: 19 data: 0",
            Doing::Elsewhere,
        ),
        ('S', "hrtimer_nanosleep", "", Doing::Elsewhere),
        ('S', "0", "", Doing::Hidden),
        ('T', "0", "", Doing::Elsewhere),
        ('D', "0", "", Doing::Runs),
    ] {
        let fake = Fake {
            state,
            wchan,
            epoll,
            ..ASLEEP
        };
        assert_eq!(
            doing(&fake, "x86_64"),
            [expected],
            "{state} {wchan} {epoll}"
        );
    }
}

#[test]
fn children_that_cannot_be_seen_are_not_taken_to_be_idle() {
    for (children, expected) in [(None, Doing::Hidden), (Some("8 "), Doing::Runs)] {
        let fake = Fake {
            wchan: "do_wait",
            children,
            ..ASLEEP
        };
        assert_eq!(doing(&fake, "x86_64"), [Doing::Elsewhere, expected]);
    }
}
