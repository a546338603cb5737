//! What is typed for a job at a shell that the caller vouches for, and how that shell answers.
//!
//! A short probe goes first, so that the command's text reaches nothing but a POSIX shell. The
//! command then follows as one logical line of printable ASCII, which prints the markers round an
//! `eval`. No part of it runs before its last byte has arrived.

use std::fmt::Write;
use std::time::Duration;

use bstr::ByteSlice;

use super::command;
use super::marker::{LEAD, Markers};
use super::script::Repairs;
use super::transcript::Transcript;
use crate::base::error::Result;
use crate::command::Operate;
use crate::drive::prompt::{Buffer, Dialect, Prompt};
use crate::objects::pane::Pane;

/// How long a shell may take to answer the probe.
const ANSWER: Duration = Duration::from_secs(2);
/// The most bytes of the command on one row of input. macOS cuts a line at 1,024.
const ROW: usize = 600;
/// The longest command that is typed. A line editor redraws what it is typed, byte by byte.
pub(super) const LONGEST: usize = 1 << 20;
/// What goes between two rows.
const NEXT_ROW: &str = " \\\n";
/// Erases the last row of what has been typed. Ctrl-C could end a program that only looks like a
/// shell. In zsh Ctrl-U stops at the start of a row, and Ctrl-W goes on from there. Each space
/// keeps bash from ringing the bell.
const ERASE_ROW: &str = " \x17 \x15";
/// How many rows are erased. bash needs only one.
const ERASED_ROWS: usize = 100;

/// What is typed at `prompt` to have a shell show that it is one, and tell which.
pub(super) fn probe(markers: Markers, prompt: &Prompt) -> String {
    let erase = ERASE_ROW.repeat(if prompt.buffer == Buffer::Empty {
        0
    } else {
        ERASED_ROWS
    });
    let (name, which) = (markers.name(), r#""${ZSH_VERSION:+z}${BASH_VERSINFO-}""#);
    format!("{erase}{LEAD}\\command printf '[?%s:%s]\\n' {name} {which}\r")
}

/// The dialect in which to type at the shell that answers the probe. Only bash 3.2 needs bash's.
pub(super) fn wait_for_answer(pane: &Pane, markers: Markers) -> Result<Dialect> {
    let (deadline, start) = (pane.deadline(ANSWER), markers.answer());
    let answer = |seen: &Transcript| {
        let (_, rest) = seen.text.split_once_str(&start)?;
        Some(match rest.split_once_str("]")? {
            (b"z", _) => Dialect::Zsh,
            (b"3", _) => Dialect::Bash,
            _ => Dialect::Posix,
        })
    };
    let seen = Transcript::until(pane, markers.id, ANSWER, |seen| answer(seen).is_some())?;
    let reason = "no POSIX shell answered in it, so the command was not typed; use `send_line` \
                  to type at any other";
    answer(&seen).ok_or_else(|| match seen.first {
        Some(_) => deadline.unless_cancelled(pane.busy(reason)),
        None => pane.dead(seen.so_far()),
    })
}

/// Whether `seen` shows that the job is still to start. A job that has erased its first marker has
/// erased what came before that too.
pub(super) fn is_pending(seen: &Transcript) -> bool {
    let has = |text: String| seen.text.contains_str(text);
    let is_typed = has(seen.markers.answer()) || has(format!("'{NEXT_ROW}"));
    is_typed && !seen.has_start && !seen.has_end()
}

pub(super) fn wait_for_start(pane: &Pane, id: u64) -> Result<()> {
    let seen = Transcript::until(pane, id, Duration::MAX, |seen| !is_pending(seen))?;
    if is_pending(&seen) && seen.first.is_some() {
        let what = format!("the shell in pane {pane} to read the command");
        return Err(pane.deadline(Duration::MAX).missed(what, seen.so_far()));
    }
    Ok(())
}

/// What is typed to run `command`. Its rows end in line feeds, because a carriage return is taken
/// for one only if it arrives while the terminal is in line mode.
pub(super) fn command_line(
    dialect: Dialect,
    markers: Markers,
    repairs: Repairs,
    command: &[u8],
) -> String {
    let (builtin, printf) = (dialect.builtin(), dialect.printf());
    let word = |text: &[u8]| format!("\"$({printf} %b {})\"", quoted_rows(text).join(NEXT_ROW));
    let run = if dialect == Dialect::Bash {
        // The `eval` of bash 3.2 goes on after a syntax error, and then reports success.
        let text = word(&dialect.handed(command));
        format!(r"{builtin} \. /dev/fd/8 8<<<{text}")
    } else {
        format!("{builtin} eval {}", word(&command::keeping_status(command)))
    };
    let (start, end) = (markers.start(repairs.screen), markers.end());
    let report = format!(r#"{printf} {end} "${{_tmuxkit-$?}}"; {builtin} unset _tmuxkit"#);
    // The braces keep a shell's trace of the last marker out of the job's output.
    format!("{LEAD}{printf} {start}; {run}; {{ {report}; }} 2>/dev/null\n")
}

/// `command` as arguments for `printf %b`, each short enough for a row. They hold nothing that a
/// terminal, a line editor or history expansion would act on.
fn quoted_rows(command: &[u8]) -> Vec<String> {
    let mut rows = Vec::new();
    let mut row = String::new();
    for &byte in command {
        match byte {
            b'\n' => row.push_str(r"\n"),
            b' '..=b'~' if !br#"'"\!`"#.contains(&byte) => row.push(byte.into()),
            _ => drop(write!(row, r"\0{byte:03o}")),
        }
        if row.len() >= ROW {
            rows.push(format!("'{row}'"));
            row.clear();
        }
    }
    rows.push(format!("'{row}'"));
    rows
}
