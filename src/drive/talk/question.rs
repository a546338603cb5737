//! Telling a program that waits for an answer from one that is slow.

use std::time::{Duration, Instant};

use super::probe::{Shown, Tty};
use crate::base::error::Result;
use crate::base::text::{self, Text};
use crate::command::Operate;
use crate::host::{Doing, Readers, Terminal, Waiting, unless_too_slow};
use crate::objects::pane::Pane;

/// How long the screen may lag behind a program that has printed and gone to sleep.
const MOMENT: Duration = Duration::from_millis(20);
/// A screen that stands still for this long has no spinner or progress meter on it.
pub(super) const STILL: Duration = Duration::from_millis(300);

/// What a program waits for an answer to; see
/// [`Job::wait_or_question`](crate::Job::wait_or_question).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Question {
    /// The cursor's line up to the cursor, without the spaces at its end. If that is blank, it is
    /// the last line that is not, of the job's output or else of the screen. It is empty if there
    /// is none.
    pub line: Text,
    /// Whether the terminal hides the answer, which [`Pane::send_secret`] should then give.
    pub secret: bool,
}

/// For how long a pane has looked the same, with its program perhaps waiting.
#[derive(Default)]
pub(super) struct Standstill(Option<(Shown, Instant)>);

impl Standstill {
    /// Takes in a probe that was `asked` for, and has come `now`.
    pub fn after(
        &mut self,
        readers: &Readers,
        shown: &Shown,
        asked: Instant,
        now: Instant,
    ) -> Duration {
        let since = self.0.take().filter(|(last, _)| last == shown);
        let since = since.unwrap_or_else(|| (shown.clone(), now));
        self.0 = Some(since).filter(|_| may_wait(readers));
        let lasted = |(_, since): &(Shown, Instant)| asked.saturating_duration_since(*since);
        self.0.as_ref().map_or(Duration::ZERO, lasted)
    }
}

fn may_wait(readers: &Readers) -> bool {
    !matches!(readers.waiting(), Waiting::No | Waiting::Unknown)
}

/// How long the pane must stay as it is to be asking something. `None` if it is not.
///
/// A program that is blocked on a line does ask. One that listens may only be watching for a key
/// while it works, or passing input on, so it must also be at rest and show something to answer.
pub(super) fn time_to_ask(readers: &Readers, shown: &Shown) -> Option<Duration> {
    let (terminal, line) = (readers.terminal?, shown.line.trim_end());
    let is_drawn =
        !line.is_empty() || shown.is_before_text || shown.hides_cursor || shown.is_alternate;
    let ends_as_asked = !shown.hides_cursor && line.ends_with(['?', ':', '>', ']']);
    let only_reads = readers.waiting() == Waiting::Blocked || readers.has(Doing::ListensAlone);
    let wants_a_line = terminal.canonical && only_reads;
    match readers.waiting() {
        Waiting::No | Waiting::Unknown => None,
        _ if wants_a_line && !line.is_empty() => Some(MOMENT),
        _ if wants_a_line => Some(STILL),
        _ if !readers.is_at_rest() => None,
        Waiting::Blocked | Waiting::Listening if ends_as_asked => Some(MOMENT),
        Waiting::Blocked => Some(STILL),
        Waiting::Listening => is_drawn.then_some(STILL),
        // Only the terminal can tell that the program has made ready for an answer.
        Waiting::Asleep => (is_drawn && !(terminal.canonical && terminal.echoes)).then_some(STILL),
    }
}

/// A wait for a question that has begun.
#[derive(Default)]
pub(in crate::drive) struct QuestionWait {
    /// The pane's terminal, if nobody was waiting on it at the last step. Its machine is then asked
    /// first, which costs the daemon nothing.
    idle: Option<Tty>,
    standstill: Standstill,
}

impl QuestionWait {
    /// Has the next step ask tmux first.
    pub fn forget_the_terminal(&mut self) {
        self.idle = None;
    }

    /// As [`step`](Self::step), but the last line on the screen stands in for a blank one.
    pub fn step_with_line(&mut self, pane: &Pane) -> Result<Option<Question>> {
        let mut asked = self.step(pane)?;
        if let Some(question) = asked.as_mut().filter(|it| it.line.is_empty()) {
            let screen = pane.capture()?;
            question.line = text::lines(screen.as_bytes())
                .last()
                .unwrap_or_default()
                .into();
        }
        Ok(asked)
    }

    /// Looks once. The question's line is the cursor's, even if that is blank.
    pub fn step(&mut self, pane: &Pane) -> Result<Option<Question>> {
        if let Some(tty) = &self.idle
            && !may_wait(&unless_too_slow(tty.readers(pane))?)
        {
            return Ok(None);
        }
        let asked = pane.clock().now();
        let (probe, shown) = pane.probe_with_screen()?;
        let readers = &probe.readers;
        let lasted = (self.standstill).after(readers, &shown, asked, pane.clock().now());
        self.idle = Some(probe.tty).filter(|_| !may_wait(readers));
        let is_asked = time_to_ask(readers, &shown).is_some_and(|time| lasted >= time);
        if is_asked {
            // The screen may be slow to show the next question.
            self.standstill = Standstill::default();
        }
        Ok(is_asked.then(|| Question {
            line: shown.line.trim_end().into(),
            secret: readers.terminal.is_some_and(Terminal::hides_a_line),
        }))
    }
}

#[cfg(test)]
#[path = "../../../tests/inside/talk/question.rs"]
mod tests;
