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
    /// The whole line that it was first seen as, and whether the terminal then collected lines. A
    /// line editor hands the terminal back while the REPL works.
    pub first: Option<(String, bool)>,
}

/// Where a REPL that waits for input stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stand {
    AtPrompt,
    /// It may be asking for the next line of a statement.
    WantsMore,
    InPager,
    Asks,
}

/// Which lines are taken to ask for more.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum More {
    Never,
    /// A row of dots, which is what most REPLs have.
    AtDots,
    AtAnyLine,
}

impl Prompt {
    /// Where the REPL stands, if it waits. The pane has looked the same for `still`.
    pub fn stand(
        &self,
        readers: &Readers,
        shown: &Shown,
        still: Duration,
        more: More,
    ) -> Option<Stand> {
        let collects = readers.terminal?.canonical;
        let is_its_mode = self
            .first
            .as_ref()
            .is_none_or(|(_, first)| *first == collects);
        let waiting = readers.waiting();
        let reads =
            is_its_mode && (waits(readers) || (waiting == Waiting::Asleep && still >= STILL));
        let wants_more = match more {
            More::Never => false,
            More::AtDots => is_dots(&shown.line),
            More::AtAnyLine => !shown.line.is_empty() || waiting != Waiting::Listening,
        };
        if reads && self.is_shown_by(&shown.line) {
            Some(Stand::AtPrompt)
        } else if reads && wants_more && !shown.is_alternate && !is_a_pager(&shown.line) {
            Some(Stand::WantsMore)
        } else if still < STILL || time_to_ask(readers, shown).is_none() {
            None
        } else if is_a_pager(&shown.line) {
            Some(Stand::InPager)
        } else if is_dots(&shown.line) {
            Some(Stand::WantsMore)
        } else {
            Some(Stand::Asks)
        }
    }

    /// Whether the cursor, after `line`, is at the prompt with nothing typed. The needle may be only
    /// the start of a prompt, as `In [` is.
    pub fn is_shown_by(&self, line: &str) -> bool {
        let Some(found) = self.needle.last_in(line.as_bytes()) else {
            return self.whole_in(line.as_bytes()).is_some();
        };
        let (matched, rest) = line.as_bytes().split_at(found.end);
        rest.trim_ascii().is_empty() || (rest.ends_with(b" ") && !matched.ends_with(b" "))
    }

    /// Where the prompt starts in a `line` that ends with it. An answer may come before it.
    pub fn start_in(&self, line: &[u8]) -> Option<usize> {
        let matched = || self.needle.last_in(line).map(|found| found.start);
        self.whole_in(line).or_else(matched)
    }

    fn whole_in(&self, line: &[u8]) -> Option<usize> {
        let (whole, _) = self.first.as_ref().filter(|(whole, _)| !whole.is_empty())?;
        line.strip_suffix(whole.as_bytes()).map(<[u8]>::len)
    }
}

fn is_dots(line: &str) -> bool {
    line.trim_start().trim_end_matches([' ', ':', '>']) == "..."
}

/// These are how `less`, `more`, `man`, pydoc and gdb end a page.
fn is_a_pager(line: &str) -> bool {
    let signs = ["(END)", "--More--", "q to quit"];
    line == ":" || signs.iter().any(|sign| line.as_bytes().contains_str(sign))
}

#[cfg(test)]
#[path = "../../../../tests/inside/talk/prompt.rs"]
mod tests;
