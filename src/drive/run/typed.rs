//! Starting a job by typing all of it, at a shell that the caller vouches for.
//!
//! A short probe goes first, so that the command's text reaches nothing but a POSIX shell. The
//! command then follows as one logical line of printable ASCII, which prints the markers round an
//! `eval`. No part of it runs before its last byte has arrived.

use std::fmt::Write;
use std::time::Duration;

use bstr::ByteSlice;

use super::ledger::Entry;
use super::marker::{LEAD, Markers};
use super::transcript::Transcript;
use super::turn::{Started, Turn};
use crate::base::error::{Error, Result};
use crate::base::pace::Pace;
use crate::drive::prompt::Dialect;

/// How long a shell may take to answer the probe.
const ANSWER: Duration = Duration::from_secs(2);
/// The most bytes of the command on one row of input. macOS cuts a line at 1,024.
const ROW: usize = 700;
/// The longest command that is typed. A line editor redraws what it is typed, byte by byte.
const LONGEST: usize = 1 << 20;
/// What goes between two rows.
const NEXT_ROW: &str = " \\\n";
/// Ctrl-U. Ctrl-C could end a program that only looks like a shell.
const ERASE_LINE: &str = "\x15";

/// Returns once the shell has started on `command`.
pub(super) fn start(mut turn: Turn, command: &[u8]) -> Result<Started> {
    if command.len() > LONGEST {
        let what = "a command to be typed".into();
        return Err(Error::TooLarge {
            what,
            limit: LONGEST,
        });
    }
    let markers = Markers { id: turn.id };
    let line = command_line(probe(&mut turn)?, markers, command);
    let entry = loop {
        let prompt = turn.prompt()?;
        if let Some(entry) = turn.start_at(&prompt, line.as_bytes())? {
            break entry;
        }
    };
    // From here on the command cannot be called off, so its entry stays whatever happens.
    let deadline = turn.deadline;
    let started = turn.started(&entry);
    wait_for_start(&started, &entry, Pace::new(deadline))?;
    Ok(started)
}

/// The shells that must be typed different things.
#[derive(Clone, Copy, PartialEq)]
enum Answerer {
    Zsh,
    Bash3,
    Other,
}

/// Has the shell show that it is one, and tell which.
fn probe(turn: &mut Turn) -> Result<Answerer> {
    let name = Markers { id: turn.id }.name();
    let which = r#""${ZSH_VERSION:+z}${BASH_VERSINFO-}""#;
    let question = format!(r"{LEAD}\command printf '[?%s:%s]\n' {name} {which}");
    loop {
        let prompt = turn.prompt()?;
        let erase = if prompt.bare { "" } else { ERASE_LINE };
        if turn.type_at(&prompt, format!("{erase}{question}\r").as_bytes())? {
            break;
        }
    }
    let mut pace = Pace::new(turn.deadline.at_most(ANSWER));
    loop {
        let seen = Transcript::glance(turn.pane, turn.id)?;
        let answer = seen.text.split_once_str(&format!("[?{name}:"));
        match answer.and_then(|(_, rest)| rest.split_once_str("]")) {
            Some((b"z", _)) => return Ok(Answerer::Zsh),
            Some((b"3", _)) => return Ok(Answerer::Bash3),
            Some(_) => return Ok(Answerer::Other),
            None => {}
        }
        if seen.first.is_none() {
            return Err(turn.pane.dead(seen.so_far()));
        }
        if !pace.pause() {
            let reason = "no POSIX shell answered in it, so the command was not typed";
            return Err(turn.deadline.unless_cancelled(turn.pane.busy(reason)));
        }
    }
}

/// Whether `text`, which lacks the job's first marker, shows that the job is still to start. A job
/// that has erased its marker has erased what came before it too.
pub(super) fn is_pending(id: u64, text: &[u8]) -> bool {
    text.contains_str(format!("[?{}:", Markers { id }.name()))
        || text.contains_str(format!("'{NEXT_ROW}"))
}

fn wait_for_start(started: &Started, entry: &Entry, mut pace: Pace) -> Result<()> {
    let job = &started.job;
    loop {
        let seen = Transcript::glance(&job.pane, entry.id).map_err(|error| job.closed(error))?;
        let has_started = seen.has_start || seen.has_end() || !is_pending(entry.id, &seen.text);
        if has_started || seen.first.is_none() {
            return Ok(());
        }
        if !pace.pause() {
            let what = format!("the shell in pane {} to read the command", job.pane);
            return Err(pace.deadline.missed(what, seen.so_far()));
        }
    }
}

/// What is typed to run `command`. Its rows end in line feeds, because a carriage return is taken
/// for one only if it arrives while the terminal is in line mode.
fn command_line(shell: Answerer, markers: Markers, command: &[u8]) -> String {
    let dialect = match shell {
        Answerer::Zsh => Dialect::Zsh,
        Answerer::Bash3 => Dialect::Bash,
        Answerer::Other => Dialect::Posix,
    };
    let builtin = dialect.builtin();
    let printf = dialect.printf();
    let word = |text: &[u8]| format!("\"$({printf} %b {})\"", quoted_rows(text).join(NEXT_ROW));
    let run = if shell == Answerer::Bash3 {
        // Its `eval` goes on after a syntax error, and then reports success.
        let text = word(&dialect.handed(command));
        format!(r"{builtin} \. /dev/fd/8 8<<<{text}")
    } else {
        format!("{builtin} eval {}", word(command))
    };
    let start = markers.start();
    let end = markers.end();
    // The braces keep a shell's trace of the last marker out of the job's output.
    format!("{LEAD}{printf} {start}; {run}; {{ {printf} {end} \"$?\"; }} 2>/dev/null\n")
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
