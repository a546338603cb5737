//! What `ps` is asked of each process, and reading its answer as every system words it.

use std::ffi::OsStr;

use bstr::ByteSlice;

use crate::base::text::digits;
use crate::host::census::{Entry, Identity, State};
use crate::host::front::Activity;
use crate::host::readers::Doing;

/// The columns that macOS, the BSDs and procps all have.
///
/// `lstart` is five words, such as `Mon Jan  5 09:03:07 2026`. A name can hold spaces, so a number
/// follows to show where it ends. OpenBSD prints no column twice. The arguments come last, because
/// only there are they whole.
const COLUMNS: [&str; 12] = [
    "pid=", "ppid=", "pgid=", "tpgid=", "uid=", "stat=", "wchan=", "tty=", "lstart=", "ucomm=",
    "ruid=", "args=",
];

const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

/// What `ps` says of a process.
#[derive(Debug, PartialEq)]
pub(super) struct Listed {
    pub entry: Entry,
    pub user: u32,
    pub activity: Activity,
    pub doing: Doing,
    /// The name of the file that it runs, which may be cut short.
    pub program: Vec<u8>,
}

/// The options that ask for a [`Listed`] of each process in `selection`. Each column gets one of
/// its own, because some systems take all that follows an `=` for a heading.
pub(super) fn options<'a>(selection: &[&'a OsStr]) -> Vec<&'a OsStr> {
    let columns = COLUMNS.into_iter().flat_map(|column| ["-o", column]);
    let options = ["-ww"].into_iter().chain(columns).map(OsStr::new);
    selection.iter().copied().chain(options).collect()
}

pub(super) fn words(line: &[u8]) -> Vec<&[u8]> {
    let words = line.split(u8::is_ascii_whitespace);
    words.filter(|word| !word.is_empty()).collect()
}

impl Listed {
    pub fn parse(line: &[u8]) -> Option<Self> {
        let words = words(line);
        let ([pid, parent, group, in_front, user, flags], rest) = words.split_first_chunk()?;
        let pid = digits(pid)?;
        let state = match flags {
            // On Linux, `l` shows that other threads still run.
            [b'Z' | b'X', more @ ..] if !more.contains(&b'l') => State::Zombie,
            [b'T' | b't', ..] => State::Stopped,
            _ => State::Running,
        };
        // On FreeBSD a wait channel can hold spaces, so the date shows where the terminal is.
        let date_at = |at: usize| Some((at, start_time(rest.get(at..)?.first_chunk()?)?));
        let date = (2..rest.len()).find_map(date_at);
        // Some systems forget when a zombie started, and each has its own word for one.
        let (at, started) = date.or((state == State::Zombie).then_some((2, 0)))?;
        let (channel, tty) = (rest.first()?, rest.get(at - 1)?);
        let (program, args) = match state {
            State::Zombie => (Vec::new(), Vec::new()),
            _ => {
                let rest = &rest[at + 5..];
                let end = end_of_name(rest, user)?;
                let program = rest[..end].join(&b' ');
                let args = arguments(&program, &rest[end + 1..]);
                (program, args)
            }
        };
        // A process that has slept for long is `I`, for idle, on macOS and the BSDs.
        let is_asleep = matches!(flags, [b'S' | b'I', ..]);
        let entry = Entry {
            id: Identity { started, pid },
            parent: digits(parent)?,
            group: digits(group).unwrap_or_default(),
            session: flags.contains(&b's').then_some(pid),
            terminal: (!matches!(*tty, b"?" | b"??" | b"-")).then(|| tty.to_vec()),
            group_in_front: digits(in_front).filter(|&group| group != 0),
            state,
            is_asleep,
            args,
            ..Entry::default()
        };
        Some(Self {
            entry,
            // macOS gives `nobody` as -2.
            user: digits(user).unwrap_or(u32::MAX),
            activity: match is_asleep {
                true => Activity::sleeping_in(channel),
                false => Activity::Busy,
            },
            doing: match state {
                _ if is_asleep => Doing::listed_in(channel),
                State::Running => Doing::Runs,
                State::Stopped | State::Zombie => Doing::Elsewhere,
            },
            program,
        })
    }
}

/// Where the real user's id is among `words`, which start with a name. The name may be empty or end
/// in a number, but that id is nearly always the effective `user`'s.
fn end_of_name(words: &[&[u8]], user: &[u8]) -> Option<usize> {
    let is_number =
        |at: &usize| digits::<u32>(words[*at].trim_start_with(|it| it == '-')).is_some();
    let first = (0..words.len()).find(is_number)?;
    let mut numbers = (first..words.len()).take_while(is_number);
    Some(numbers.find(|&at| words[at] == user).unwrap_or(first))
}

/// The arguments among the `words` that `ps` gives for a process that runs `program`.
///
/// Where it cannot read them, it gives the program's name in brackets. The BSDs also add that to a
/// process that calls itself something else, as in `-sh (sh)`.
fn arguments(program: &[u8], words: &[&[u8]]) -> Vec<Vec<u8>> {
    let text = words.join(&b' ');
    let bracketed = |open: &[u8], close: &[u8]| [open, program, close].concat();
    if text == bracketed(b"(", b")") || text == bracketed(b"[", b"]") {
        return Vec::new();
    }
    let called = words.first().and_then(|word| word.rsplit_str("/").next());
    let shortened = text.strip_suffix(&bracketed(b" (", b")")[..]);
    let own = shortened.filter(|_| called != Some(program));
    let own = self::words(own.unwrap_or(&text));
    own.into_iter().map(Vec::from).collect()
}

/// Reads the words of `lstart`, which are in UTC, as seconds since 1970.
fn start_time([_weekday, month, day, time, year]: &[&[u8]; 5]) -> Option<u64> {
    let (month, _) = (0..).zip(MONTHS).find(|(_, it)| it.as_bytes() == *month)?;
    let number = |word: &[u8]| digits::<u16>(word).map(u64::from);
    // In a year that starts in March, the leap day comes last and five months have 153 days.
    let year = number(year)?.checked_sub(u64::from(month < 2))?;
    let days_in_year = (153 * ((month + 10) % 12) + 2) / 5 + number(day)?;
    let days = year * 365 + year / 4 - year / 100 + year / 400 + days_in_year;
    const DAYS_BEFORE_1970: u64 = 719_469;
    let hours = days.checked_sub(DAYS_BEFORE_1970)? * 24;
    let [hour, minute, second] = time.split_str(":").collect::<Vec<_>>()[..] else {
        return None;
    };
    Some(((hours + number(hour)?) * 60 + number(minute)?) * 60 + number(second)?)
}

#[cfg(test)]
#[path = "../../../tests/inside/ps_listing.rs"]
mod tests;
