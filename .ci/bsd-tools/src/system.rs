//! The systems, and those of their differences that are plain data.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum System {
    MacOs,
    FreeBsd,
    OpenBsd,
}

pub struct Facts {
    /// The options of `ps`, with a colon after each that takes a value (`ps.c`).
    pub ps_options: &'static str,
    /// The keywords of `ps` that are not modelled and that not every system has (`keyword.c`).
    pub other_keywords: &'static str,
    /// How much of a program's name the kernel keeps (`MAXCOMLEN`).
    pub name_limit: usize,
    /// The `tty` of a process that has no terminal (`print.c`).
    pub no_terminal: &'static str,
    /// The `tpgid` of a process that has no terminal.
    pub no_group_in_front: i32,
    /// The local, input, output and control modes that `stty` shows, in order (`print.c`).
    pub shown_modes: [&'static str; 4],
    /// What `stty raw` stands for, which is the C library's `cfmakeraw`.
    pub raw: &'static str,
}

impl System {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "macos" => Some(Self::MacOs),
            "freebsd" => Some(Self::FreeBsd),
            "openbsd" => Some(Self::OpenBsd),
            _ => None,
        }
    }

    pub fn facts(self) -> &'static Facts {
        match self {
            Self::MacOs => &MACOS,
            Self::FreeBsd => &FREEBSD,
            Self::OpenBsd => &OPENBSD,
        }
    }
}

const MACOS: Facts = Facts {
    ps_options: "AaCcdEefG:g:hjLlMmO:o:p:rSTt:U:u:vwx",
    other_keywords: "ktracep p_ru prsna pstime putime stime utime wq wqb wql wqr",
    name_limit: 16,
    no_terminal: "??",
    no_group_in_front: 0,
    shown_modes: [
        FREEBSD.shown_modes[0],
        "istrip icrnl inlcr igncr ixon ixoff ixany imaxbel iutf8 ignbrk brkint inpck ignpar parmrk",
        "opost onlcr oxtabs onocr onlret",
        "cread cs8 parenb parodd hupcl clocal cstopb crtscts dsrflow dtrflow mdmbuf",
    ],
    raw: FREEBSD.raw,
};

const FREEBSD: Facts = Facts {
    ps_options: "AaCcD:defG:gHhJ:jLlM:mN:O:o:p:rSTt:U:uvwXxZ",
    other_keywords: "caught class cow dsiz egid egroup emul etimes euid f2 fib flags2 ignored jail \
        jid label lockname lwp mwchan nlwp rtprio sigcatch sigignore ssiz systime tdaddr tdnam \
        tdname tid tracer tsid uprocp usertime vmaddr",
    name_limit: 19,
    no_terminal: "-",
    no_group_in_front: 0,
    shown_modes: [
        "icanon isig iexten echo echoe echok echoke echonl echoctl echoprt altwerase noflsh tostop \
        flusho pendin nokerninfo extproc",
        "istrip icrnl inlcr igncr ixon ixoff ixany imaxbel ignbrk brkint inpck ignpar parmrk",
        "opost onlcr ocrnl tab0 onocr onlret",
        "cread cs8 parenb parodd hupcl clocal cstopb crtscts dsrflow dtrflow mdmbuf rtsdtr",
    ],
    raw: "ignbrk -brkint -icrnl -igncr -ignpar -imaxbel -inlcr -inpck -istrip -ixoff -ixon -parmrk \
        -opost -echo -echoe -echok -echonl -icanon -iexten -isig -noflsh -pendin -tostop \
        min 1 time 0",
};

const OPENBSD: Facts = Facts {
    ps_options: "AaCcefgHhjkLlM:mN:O:o:p:rSTt:U:uvW:wx",
    other_keywords: "caught cpuid cwd dsiz ignored ktracep maxrss p_ru pledge procflags rlink \
        rtable sigcatch sigignore ssiz supgid supgrp tid",
    name_limit: 23,
    no_terminal: "??",
    no_group_in_front: -1,
    shown_modes: [
        "icanon isig iexten echo echoe echok echoke echonl echoctl echoprt altwerase noflsh tostop \
        flusho pendin nokerninfo extproc xcase",
        "istrip icrnl inlcr igncr iuclc ixon ixoff ixany imaxbel ignbrk brkint inpck ignpar parmrk",
        "opost onlcr ocrnl onocr onlret olcuc oxtabs onoeot",
        "cread cs8 parenb parodd hupcl clocal cstopb crtscts mdmbuf",
    ],
    raw: "-brkint -icrnl -ignbrk -igncr -imaxbel -inlcr -istrip -ixon -parmrk -opost \
        -echo -echonl -icanon -iexten -isig min 1 time 0",
};

/// Whether `word` is in a list of words with spaces between them.
pub fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
