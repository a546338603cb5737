//! What `/proc/PID/stat` says of a process.

use bstr::ByteSlice;

use crate::base::text::digits;
use crate::host::census::{Entry, Identity, State};

pub(crate) struct Stat {
    pub name: Vec<u8>,
    state: u8,
    parent: u32,
    pub group: Option<u32>,
    pub session: Option<u32>,
    /// The device number of its terminal, which is 0 if it has none.
    terminal: Vec<u8>,
    /// The process group that is in front on its terminal.
    pub group_in_front: Option<u32>,
    flags: u32,
    threads: u32,
    /// When it started, in clock ticks since the system did.
    pub started: u64,
}

impl Stat {
    pub fn parse(stat: &[u8]) -> Option<Self> {
        /// Where two later fields are, counted from the state.
        const THREADS: usize = 17;
        const STARTED: usize = 19;
        // The name, in brackets, may hold anything, so the fields are counted from its end.
        let (start, rest) = stat.rsplit_once_str(") ")?;
        let fields: Vec<&[u8]> = rest.splitn_str(STARTED + 2, " ").collect();
        let [state, parent, group, session, tty, in_front, flags, ..] = fields[..] else {
            return None;
        };
        Some(Self {
            name: start.split_once_str("(")?.1.into(),
            state: *state.first()?,
            parent: digits(parent)?,
            group: digits(group),
            session: digits(session),
            terminal: tty.into(),
            group_in_front: digits(in_front),
            flags: digits(flags)?,
            threads: digits(fields.get(THREADS)?)?,
            started: digits(fields.get(STARTED)?)?,
        })
    }

    pub fn is_sleeping(&self) -> bool {
        self.state == b'S'
    }

    /// Whether it is stopped, or has ended.
    pub fn is_idle(&self) -> bool {
        b"TtZX".contains(&self.state)
    }

    /// Whether it has started no program since it was forked.
    pub fn is_forked(&self) -> bool {
        const FORKED: u32 = 0x40;
        self.flags & FORKED != 0
    }

    pub fn state(&self) -> State {
        match self.state {
            // A process whose first thread has ended shows as a zombie while the others run.
            b'Z' | b'X' if self.threads <= 1 => State::Zombie,
            b'T' | b't' => State::Stopped,
            _ => State::Running,
        }
    }

    pub fn into_entry(self, pid: u32, command_line: &[u8]) -> Entry {
        let args = command_line.strip_suffix(b"\0").unwrap_or(command_line);
        Entry {
            id: Identity {
                started: self.started,
                pid,
            },
            state: self.state(),
            is_asleep: self.is_sleeping(),
            parent: self.parent,
            group: self.group.unwrap_or_default(),
            session: self.session,
            terminal: Some(self.terminal).filter(|device| device != b"0"),
            group_in_front: self.group_in_front.filter(|&group| group != 0),
            args: match args {
                b"" => Vec::new(),
                _ => args.split_str("\0").map(Vec::from).collect(),
            },
            ..Entry::default()
        }
    }
}
