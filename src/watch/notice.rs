//! What a program tells its terminal beside what it draws, and reading that from its bytes.

use std::{fmt, mem};

use bstr::ByteSlice;

use super::decoded::Decoder;
use crate::base::escapes::{BELL, Part, Scanner};
use crate::base::text::{Text, digits};

/// The most of one sequence that is kept. A notice's text is cut there.
const LONGEST: usize = 64 << 10;

/// Something that a program has told its terminal; see
/// [`PaneWatch::notices`](crate::PaneWatch::notices).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// It rang the bell.
    Bell,
    /// It set its title, by OSC 0 or 2.
    Title(Text),
    /// It asked for a desktop notification, by OSC 9 or 777.
    #[non_exhaustive]
    Notify {
        /// The heading. It is empty for OSC 9, which has none.
        title: Text,
        /// The message.
        body: Text,
    },
    /// It reported its progress, by OSC 9;4.
    #[non_exhaustive]
    Progress {
        /// How the work is going.
        state: ProgressState,
        /// How much is done, from 0 to 100, if the program says.
        percent: Option<u8>,
    },
}

/// How the work of a [`Notice::Progress`] is going.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ProgressState {
    /// There is no more progress to show.
    Cleared,
    /// It is under way.
    Running,
    /// It has met an error.
    Failed,
    /// It is under way, and how much is left is not known.
    Unmeasured,
    /// It is paused, or has a warning.
    Paused,
}

/// Finds the notices in a pane's bytes.
#[derive(Default)]
pub(super) struct NoticeFinder {
    scanner: Scanner,
    /// The operating system command that has begun.
    command: Vec<u8>,
}

impl Decoder for NoticeFinder {
    type Item = Notice;
    const WHAT: &'static str = "a notice";

    fn decode(&mut self, byte: u8) -> Option<Notice> {
        match self.scanner.next(byte) {
            Part::Control if byte == BELL => return Some(Notice::Bell),
            Part::CommandEnd => return notice_in(&mem::take(&mut self.command)),
            Part::Command if self.command.len() < LONGEST => self.command.push(byte),
            _ => {}
        }
        None
    }
}

impl fmt::Debug for NoticeFinder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NoticeFinder").finish_non_exhaustive()
    }
}

fn notice_in(command: &[u8]) -> Option<Notice> {
    let notify = |title: &[u8], body: &[u8]| Notice::Notify {
        title: title.into(),
        body: body.into(),
    };
    let (number, text) = command.split_once_str(";")?;
    let (first, rest) = first_field(text);
    match (digits::<u32>(number)?, digits::<u32>(first)) {
        (0 | 2, _) => Some(Notice::Title(text.into())),
        (9, Some(4)) if first != text => progress_in(rest),
        // ConEmu has given these numbers to other things, such as the working directory.
        (9, Some(1..=12)) if first != text => None,
        (9, _) => Some(notify(b"", text)),
        (777, _) if first == b"notify" => {
            let (title, body) = first_field(rest);
            Some(notify(title, body))
        }
        _ => None,
    }
}

fn progress_in(fields: &[u8]) -> Option<Notice> {
    let (state, rest) = first_field(fields);
    let percent = digits::<u32>(first_field(rest).0).map(|percent| percent.min(100) as u8);
    let (state, percent) = match state {
        b"0" | b"" => (ProgressState::Cleared, None),
        b"1" => (ProgressState::Running, percent),
        b"2" => (ProgressState::Failed, percent),
        b"3" => (ProgressState::Unmeasured, None),
        b"4" => (ProgressState::Paused, percent),
        _ => return None,
    };
    Some(Notice::Progress { state, percent })
}

/// What comes before the first `;`, and what follows it.
fn first_field(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_once_str(";").unwrap_or((text, b""))
}

#[cfg(test)]
#[path = "../../tests/inside/notice.rs"]
mod tests;
