//! Finding where in a pane's output a still was taken.
//!
//! No format tells how many bytes tmux has taken in. So two stills are taken, and the output is
//! replayed on the first until it shows the second. Where the first was taken is not known either,
//! so each likely start is tried, and there is an answer only if they agree.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::emulator::{Emulator, StandIns};
use super::piece::Piece;
use super::read::Still;
use super::{Cell, Point, Screen};

/// The most starts that are tried.
const MOST_STARTS: usize = 64;
/// Fewer are tried if together they would replay more bytes than this.
const BYTES_FOR_STARTS: usize = 128 << 10;
/// So much output is taken to draw the whole screen anew, and what comes before it is passed over.
const LOOK_BACK: usize = 32 << 10;
/// How far from one another two replays are looked at.
const REACH: usize = 4 << 10;
/// The search gives up after so much [work](Emulator::work).
const MOST_WORK: usize = 2 << 20;

/// What is known of where two stills were taken, as positions in the output.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bounds {
    /// The first was very probably taken here or before.
    pub after_first: usize,
    /// The second was surely taken here or after.
    pub before_second: usize,
}

/// Returns a position in `stream` at which the pane showed `second`. `stream` is the pane's output
/// from a point at or before `first`.
///
/// A terminal that is given `second.screen`, then `second.pending`, and then `stream` from that
/// position on, shows the text that the pane does.
///
/// - The position is between two characters or sequences, or else just after `second.pending`.
/// - It is not before `bounds.before_second`, unless that is inside a character. Then it may be the
///   start of that character.
/// - If the pane had that text and cursor more than once, as it does under `yes`, it is the first.
///
/// `None` means that `stream` does not reach `second` yet, that it allows several positions, or
/// that the replay went wrong, as it does if the pane was resized. More bytes or new stills may
/// help.
pub(super) fn locate(
    first: &Still,
    second: &Still,
    stream: &[u8],
    bounds: Bounds,
) -> Option<usize> {
    let size = |still: &Still| (still.screen.width(), still.screen.height());
    if size(first) != size(second) || bounds.before_second > stream.len() {
        return None;
    }
    let stand_ins = StandIns::of([&first.screen, &second.screen]);
    let drawing = first.screen.to_ansi();
    let starts = Starts::of(first, stream, bounds, drawing.len());
    let mut search = Search {
        first: &first.screen,
        drawing,
        stand_ins: &stand_ins,
        goal: Emulator::new(&second.screen, &second.screen.to_ansi(), &stand_ins)?,
        pending: (starts.pending, &second.pending),
        stream,
        earliest: start_of_character(stream, bounds.before_second),
        work: 0,
    };
    let found = search.agree(&starts)?;
    (search.work <= MOST_WORK).then_some(found)
}

/// The positions from which the output may be replayed on the first still.
struct Starts<'a> {
    /// All of them, in order.
    possible: Vec<usize>,
    /// Those that are tried.
    likely: BTreeSet<usize>,
    /// The start of a sequence that goes before each.
    pending: &'a [u8],
}

impl<'a> Starts<'a> {
    fn of(first: &'a Still, stream: &[u8], bounds: Bounds, drawing: usize) -> Self {
        if bounds.before_second > LOOK_BACK + REACH {
            return Self::in_a_flood(stream, bounds.before_second - LOOK_BACK);
        }
        let last = bounds.after_first.min(stream.len()).min(LOOK_BACK + REACH);
        let possible: Vec<usize> = if first.pending.is_empty() {
            between_pieces(stream, 0..=last, Some(&first.screen))
        } else {
            let follows_pending = |&start: &usize| {
                stream[..start].ends_with(&first.pending)
                    || first.pending.ends_with(&stream[..start])
            };
            (0..=last).filter(follows_pending).collect()
        };
        let each = drawing + bounds.before_second + 1;
        let count = (BYTES_FOR_STARTS / each).clamp(2, MOST_STARTS);
        // A still is most often taken soon after the start, and between two writes.
        let line_ends = possible
            .iter()
            .filter(|&&start| stream[..start].ends_with(b"\n"));
        let ends = possible.first().into_iter().chain(possible.last());
        let mut likely = BTreeSet::new();
        for &start in ends.chain(line_ends.take(count / 2)).chain(&possible) {
            if likely.len() == count {
                break;
            }
            likely.insert(start);
        }
        Self {
            possible,
            likely,
            pending: &first.pending,
        }
    }

    /// One start near `from`, for output that leaves nothing of the first still.
    fn in_a_flood(stream: &[u8], from: usize) -> Self {
        let possible = between_pieces(stream, from..=from + REACH, None);
        // The first few may be inside a sequence.
        let likely = possible.get(possible.len() / 2).copied();
        Self {
            likely: likely.into_iter().collect(),
            possible,
            pending: &[],
        }
    }
}

/// The positions in `range` that are between two pieces of `stream`, and at which the pane may have
/// shown `screen`.
fn between_pieces(
    stream: &[u8],
    range: RangeInclusive<usize>,
    screen: Option<&Screen>,
) -> Vec<usize> {
    let mut at = *range.start();
    let mut positions = vec![at];
    // Where the latest run of plain text began. The text at the very start may be a sequence's end.
    let mut text_start = None;
    while let Some((piece, length)) = Piece::first_of(&stream[at..]) {
        at += length;
        if !range.contains(&at) {
            break;
        }
        if !matches!(piece, Piece::Letter(' '..='~')) {
            text_start = Some(at);
        }
        let is_possible = screen.is_none_or(|screen| match piece {
            Piece::Letter('\r') => screen.setup.cursor.column == 0,
            Piece::Letter('\n') if stream[..at].ends_with(b"\r\n") => {
                screen.setup.cursor.column == 0
            }
            _ => text_start.is_none_or(|start| may_have_just_printed(screen, &stream[start..at])),
        });
        if is_possible {
            positions.push(at);
        }
    }
    positions
}

/// Whether the end of `text`, which is ASCII, is what comes before the cursor.
fn may_have_just_printed(screen: &Screen, text: &[u8]) -> bool {
    let cursor = screen.setup.cursor;
    if text.is_empty() || !screen.modes.wrap {
        return true;
    }
    let mut pairs = (0..cursor.column).rev().zip(text.iter().rev()).take(32);
    cursor.column > 0
        && pairs.all(|(column, &letter)| {
            let shown = screen.cell(Point::new(cursor.row, column)).map(Cell::text);
            // A letter may have drawn a line.
            shown.is_none_or(|shown| shown.len() != 1 || shown.as_bytes() == [letter])
        })
}

/// `position`, or the start of the character that it is inside.
fn start_of_character(stream: &[u8], position: usize) -> usize {
    let reaches_past = |&start: &usize| {
        let piece = Piece::first_of(&stream[start..]);
        stream[start] >= 0xc0 && piece.is_none_or(|(_, length)| start + length > position)
    };
    let mut before = position.saturating_sub(3)..position;
    before.find(reaches_past).unwrap_or(position)
}

struct Search<'a> {
    first: &'a Screen,
    /// What draws the first still.
    drawing: Vec<u8>,
    stand_ins: &'a StandIns<'a>,
    /// It shows the second still.
    goal: Emulator<'a>,
    /// The half-received sequence before a start, and the one before the answer.
    pending: (&'a [u8], &'a [u8]),
    stream: &'a [u8],
    /// No answer is before this.
    earliest: usize,
    work: usize,
}

impl Search<'_> {
    /// The one position that the replays from `starts` lead to.
    fn agree(&mut self, starts: &Starts) -> Option<usize> {
        let mut likely = starts.likely.iter().copied();
        let whole = self.stream.len();
        let (start, end) = likely.find_map(|start| Some((start, self.replay(start, whole)?)))?;
        // A later start that needs about as many bytes ends about as much later.
        for other in likely {
            let found = self.replay(other, end + (other - start) + REACH);
            if found.is_some_and(|found| found != end) {
                return None;
            }
        }
        for twin in self.twins(start, end, &starts.possible) {
            if self.replay(twin, end + REACH) != Some(end) {
                return None;
            }
        }
        Some(end)
    }

    /// The nearest start on each side of `start` after which the same bytes come as up to `end`.
    ///
    /// Output that repeats, such as a row of dots, leads from each to the second still. A twin
    /// counts even if not all of those bytes have come yet, since it may be the true start.
    fn twins(&self, start: usize, end: usize, possible: &[usize]) -> Vec<usize> {
        let replayed = &self.stream[start..end];
        let is_twin = |&&other: &&usize| {
            let after = &self.stream[other..];
            other + replayed.len() >= self.earliest
                && (after.starts_with(replayed) || replayed.starts_with(after))
        };
        let (before, after) = possible.split_at(possible.partition_point(|&other| other < start));
        let before = before.iter().rev().take(REACH).find(is_twin);
        let after = after.iter().skip(1).take(REACH).find(is_twin);
        before.into_iter().chain(after).copied().collect()
    }

    /// The first position up to `limit` at which a replay from `start` shows the second still.
    fn replay(&mut self, start: usize, limit: usize) -> Option<usize> {
        let allowed = MOST_WORK.checked_sub(self.work)?;
        let (opening, pending) = self.pending;
        let output = &self.stream[start..self.stream.len().min(start + MOST_WORK)];
        let output: Cow<[u8]> = match opening {
            [] => output.into(),
            _ => [opening, output].concat().into(),
        };
        let mut emulator = Emulator::new(self.first, &self.drawing, self.stand_ins)?;
        let mut taken = 0;
        let found = loop {
            let rest = &output[taken..];
            let position = (start + taken + pending.len()).saturating_sub(opening.len());
            if position > limit || emulator.work > allowed {
                break None;
            }
            if position >= self.earliest
                && taken + pending.len() >= opening.len()
                && rest.starts_with(pending)
                && emulator.looks_like(&self.goal)
            {
                break Some(position);
            }
            match emulator.take(rest) {
                Some(length) => taken += length,
                None => break None,
            }
        };
        self.work += emulator.work;
        found
    }
}

#[cfg(test)]
#[path = "../../tests/inside/align.rs"]
mod tests;
