//! Deciding, probe by probe, whether a program is ready for input, and whether it has read some.
//! Nothing here looks at a pane.

use std::time::{Duration, Instant};

use crate::host::{Doing, Readers, Terminal, Waiting};

/// How long a program that takes keys is given to come to rest. Until then it may be drawing its
/// prompt, or taking in the last input. One with a busy event loop never does, and still reads.
const TO_REST: Duration = Duration::from_secs(1);
/// How long a terminal that collects lines must stay so where nothing tells who reads it. A program
/// that is starting may be about to take it over.
pub(super) const TO_STAY: Duration = Duration::from_millis(100);
/// How long a program must sleep, where nothing tells what for, to be taken to wait for keys. It
/// also sleeps while the terminal takes its output.
const TO_SLEEP: Duration = Duration::from_millis(30);

/// Since when something has held at each probe.
#[derive(Debug, Default)]
pub(super) struct Streak(Option<Instant>);

impl Streak {
    /// For how long it has held, if it `holds`.
    pub fn after(&mut self, holds: bool, now: Instant) -> Option<Duration> {
        self.0 = holds.then(|| self.0.unwrap_or(now));
        self.0.map(|since| now.saturating_duration_since(since))
    }
}

/// Whether the program waits for input. Where nothing tells what it sleeps for, a terminal that it
/// has taken out of line mode does.
pub(super) fn waits(readers: &Readers) -> bool {
    match readers.waiting() {
        Waiting::Blocked | Waiting::Listening => true,
        Waiting::Asleep if readers.has(Doing::Defers) => false,
        Waiting::Asleep => readers.terminal.is_some_and(|it| !it.canonical),
        Waiting::No | Waiting::Unknown => false,
    }
}

/// A wait until the program [`waits`], and is not just asleep in the middle of its work.
#[derive(Debug, Default)]
struct RestWait(Streak);

impl RestWait {
    fn next(&mut self, readers: &Readers, now: Instant) -> bool {
        let lasted = self.0.after(waits(readers), now);
        lasted.is_some_and(|lasted| readers.waiting() != Waiting::Asleep || lasted >= TO_SLEEP)
    }
}

/// A wait until a program may be typed at. It never ends while input would only lie in a terminal
/// that collects lines, where the next program would get it.
#[derive(Debug, Default)]
pub(super) struct ReadyWait {
    rest: RestWait,
    takes_keys: Streak,
    may_read_lines: Streak,
}

impl ReadyWait {
    /// The terminal, if it is ready.
    pub fn next(&mut self, readers: &Readers, now: Instant) -> Option<Terminal> {
        let collects = readers.terminal.map(|it| it.canonical);
        let is_unclear = readers.waiting() == Waiting::Asleep;
        let takes_keys = self.takes_keys.after(collects == Some(false), now);
        let may_read = (self.may_read_lines).after(collects == Some(true) && is_unclear, now);
        let is_ready = self.rest.next(readers, now)
            || takes_keys >= Some(TO_REST)
            || may_read >= Some(TO_STAY);
        let is_empty = readers.queue.has_input != Some(true);
        readers.terminal.filter(|_| is_ready && is_empty)
    }
}

/// A wait until a program that takes keys has read some text, and has dealt with it.
///
/// tmux keeps what the terminal does not take, and does not say how much that is. But it fills an
/// empty terminal before the next probe, so each probe that finds it empty proves that much read.
#[derive(Debug)]
pub(super) struct ReadWait {
    /// How many more of those it takes.
    probes_left: usize,
    is_read: Streak,
    rest: RestWait,
}

impl ReadWait {
    /// For `length` bytes, on a terminal that takes at least `capacity` at once.
    pub fn new(length: usize, capacity: usize) -> Self {
        const PASTE_MARKS: usize = "\x1b[200~\x1b[201~".len();
        Self {
            probes_left: (length + PASTE_MARKS).div_ceil(capacity),
            is_read: Streak::default(),
            rest: RestWait::default(),
        }
    }

    /// Whether the next probe would count, and so is worth taking at once.
    pub fn is_counting(&self, readers: &Readers) -> bool {
        self.probes_left > 0 && is_empty(readers)
    }

    /// For how long all has been read, if the program is ready for more.
    pub fn next(&mut self, readers: &Readers, now: Instant) -> Option<Duration> {
        self.probes_left -= usize::from(self.is_counting(readers));
        let read_for = self.is_read.after(self.probes_left == 0, now)?;
        let takes_keys = readers.terminal.is_some_and(|it| !it.canonical);
        let rests = self.rest.next(readers, now);
        (takes_keys && (rests || read_for >= TO_REST)).then_some(read_for)
    }
}

/// A terminal that collects lines hides an unfinished one. Where nothing tells of its input, a
/// program that waits can have none.
fn is_empty(readers: &Readers) -> bool {
    let is_empty = readers.queue.has_input.map_or(waits(readers), |has| !has);
    is_empty && readers.terminal.is_some_and(|it| !it.canonical)
}

#[cfg(test)]
#[path = "../../../tests/inside/talk/read.rs"]
mod tests;
