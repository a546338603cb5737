//! Deciding where a REPL stands. Nothing here looks at a pane.

use std::time::Duration;

use bstr::ByteSlice;

use crate::drive::talk::probe::Shown;
use crate::drive::talk::question::{STILL, time_to_ask};
use crate::drive::talk::read::waits;
use crate::drive::wait::Needle;
use crate::host::{Readers, Waiting};

/// How a REPL's prompt is known.
#[derive(Debug, Clone)]
pub(super) struct Prompt {
    pub needle: Needle,
    pub first: Option<FirstSeen>,
}

/// The prompt as it was when the REPL was taken over.
#[derive(Debug, Clone)]
pub(super) struct FirstSeen {
    pub shown: Shown,
    /// Whether the terminal collected lines. A line editor hands it back while the REPL works.
    pub collects: bool,
    /// The process that waited at it, and its group.
    pub process: Option<u32>,
    pub group: Option<u32>,
}

/// Where a REPL that waits for input stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stand {
    AtPrompt,
    /// At a row of dots, where an empty line ends a block.
    InBlock,
    /// At another prompt for the next line of a statement.
    WantsMore,
    InPager,
    Asks,
}

/// What has last been typed at a REPL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum After<'a> {
    /// Anything, since a person may use it between turns. The last turn has left this line.
    Turn(&'a str),
    /// A line that more follow.
    Line,
    LastLine,
    /// The empty line that should end a block.
    Block,
}

impl FirstSeen {
    pub fn of(readers: &Readers, shown: Shown) -> Option<Self> {
        Some(Self {
            shown,
            collects: readers.terminal?.canonical,
            process: readers.waiter(),
            group: readers.group,
        })
    }

    /// Whether it is the REPL that waits, and not a program which that has started.
    fn is_the_waiter(&self, readers: &Readers) -> bool {
        match readers.waiting() {
            Waiting::Asleep => self.process.is_some_and(|it| readers.has_process(it)),
            _ => readers.waiter() == self.process,
        }
    }

    /// Whether somebody has typed at this prompt, since a turn `left` that line. Its numbers may
    /// have changed.
    fn has_text_typed(&self, shown: &Shown, left: &str) -> bool {
        let shape = |line: &str| line.replace(|letter: char| letter.is_ascii_digit(), "");
        let (line, first) = (shape(&shown.line), shape(&self.shown.line));
        let rest = line.strip_prefix(&first).unwrap_or_default();
        let has_grown = shown.line != left && !rest.trim().is_empty();
        has_grown || (shown.is_before_text && !self.shown.is_before_text)
    }
}

impl Prompt {
    /// Where the REPL stands, if it waits. The pane has looked the same for `still`.
    pub fn stand(
        &self,
        readers: &Readers,
        shown: &Shown,
        still: Duration,
        after: After,
    ) -> Option<Stand> {
        let (collects, first, line) = (
            readers.terminal?.canonical,
            self.first.as_ref(),
            &shown.line,
        );
        let reads = first.is_none_or(|first| first.collects == collects)
            && (waits(readers) || (readers.waiting() == Waiting::Asleep && still >= STILL));
        let is_typed_at = match (after, first) {
            (After::Turn(left), Some(first)) => first.has_text_typed(shown, left),
            _ => false,
        };
        if reads && self.is_shown_by(line) && !is_typed_at {
            return Some(Stand::AtPrompt);
        }
        let may_want_more = reads && first.is_some_and(|first| first.is_the_waiter(readers));
        // zsh shows no prompt within a paste. An event loop on a blank line may be at work.
        let holds_a_paste = !collects && line.is_empty() && readers.waiting() != Waiting::Listening;
        match after {
            After::Line | After::LastLine if may_want_more && is_dots(line) => Some(Stand::InBlock),
            After::Line if may_want_more && (may_ask_for_more(line) || holds_a_paste) => {
                Some(Stand::WantsMore)
            }
            _ if still < STILL || time_to_ask(readers, shown).is_none() => None,
            _ if is_a_pager(line) => Some(Stand::InPager),
            _ if may_want_more && (is_dots(line) || line.trim() == ">") => Some(Stand::WantsMore),
            _ => Some(Stand::Asks),
        }
    }

    /// Whether the cursor, after `line`, is at the prompt with nothing typed. The needle may be
    /// only the start of a prompt, as `In [` is.
    pub fn is_shown_by(&self, line: &str) -> bool {
        let Some(found) = self.needle.last_in(line.as_bytes()) else {
            return self.whole_in(line.as_bytes()).is_some();
        };
        let (matched, rest) = line.as_bytes().split_at(found.end);
        rest.trim_ascii().is_empty() || (rest.ends_with(b" ") && !matched.ends_with(b" "))
    }

    /// Where the prompt starts in a `line` that ends with it. An answer may come before it.
    pub fn start_in<'a>(&'a self, line: &'a [u8]) -> Option<usize> {
        let before_needle = |line: &'a [u8]| Some(&line[..self.needle.last_in(line)?.start]);
        let first = self.first.as_ref().map(|it| it.shown.line.as_bytes());
        let lead: &[u8] = first.and_then(before_needle).unwrap_or_default();
        let answer = before_needle(line).map(|it| it.strip_suffix(lead).unwrap_or(it));
        self.whole_in(line).or(answer.map(<[u8]>::len))
    }

    fn whole_in(&self, line: &[u8]) -> Option<usize> {
        let whole = &self.first.as_ref()?.shown.line;
        line.strip_suffix(whole.as_bytes()).map(<[u8]>::len)
    }
}

fn is_dots(line: &str) -> bool {
    line.trim_start().trim_end_matches([' ', ':', '>']) == "..."
}

/// Whether `line` ends as the prompts for a statement's next line do, or is an editor's indent.
fn may_ask_for_more(line: &str) -> bool {
    let text = line.trim_end();
    text.ends_with(['>', '|', '*', '+', '#']) || (text.is_empty() && !line.is_empty())
}

/// These are how `less`, `more`, `man`, pydoc and gdb end a page.
fn is_a_pager(line: &str) -> bool {
    let signs = ["(END)", "--More--", "q to quit"];
    line == ":" || signs.iter().any(|sign| line.as_bytes().contains_str(sign))
}

#[cfg(test)]
#[path = "../../../../tests/inside/talk/prompt.rs"]
mod tests;
