//! Telling whether a pane's shell is at its prompt. tmux does not know, so this goes by the
//! program in front, its terminal and the screen.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::script;
use super::wait::Seen;
use crate::base::deadline::{Deadline, Pace};
use crate::base::error::Result;
use crate::base::text::{self, Text};
use crate::host::Host;
use crate::objects::pane::{Pane, capture};
use crate::record::declare::row;

/// How long another program may stay in front, in case it is just ending.
const PASSING: Duration = Duration::from_secs(1);
/// How long a shell may take over its start-up files, or over drawing its prompt.
const STARTING: Duration = Duration::from_secs(15);
/// How long a line that does not look like a prompt must stand still to count as one.
const SETTLING: Duration = Duration::from_millis(300);

/// The latest lines that did not look like bare prompts, and turned out to be.
static KNOWN_PROMPTS: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Posix,
    Zsh,
    Fish,
}

/// A shell that is waiting for input.
pub(super) struct Prompt {
    pub dialect: Dialect,
    pub history: u32,
    /// The cursor's row, up to the cursor.
    pub line: String,
    /// Whether nothing seems to have been typed at it.
    bare: bool,
}

row! {
    #[derive(PartialEq)]
    Front {
        command: Text = "pane_current_command",
        pid: Option<u32> = "pane_pid",
        tty: Option<PathBuf> = "pane_tty",
        dead: bool = "pane_dead",
        alternate: bool = "alternate_on",
        cursor_x: u32 = "cursor_x",
        cursor_y: u32 = "cursor_y",
        under_cursor: Text = "cursor_character",
        history: u32 = "history_size",
    }
}

enum State {
    Ready(Prompt),
    /// A shell that has not come to its prompt yet.
    Coming,
    /// Something else is in front, and is worth waiting this long for.
    Occupied(Duration),
}

impl Front {
    fn judge(&self, host: &Host, screen: &[u8], unchanged: Duration) -> State {
        let front = host.front(self.pid, self.tty.as_deref());
        let terminal = front.terminal;
        let resting = front.leader.as_ref().is_none_or(|leader| leader.resting);
        let is_first = front.leader.as_ref().map(|leader| leader.pid) == self.pid;
        let (args, files) = front
            .leader
            .map(|leader| (leader.args, leader.files))
            .unwrap_or_default();
        let in_a_run = |files: &[PathBuf]| files.iter().any(|file| script::is_held(file));
        let (dialect, edits_lines) = match self.command.as_bytes() {
            b"sh" | b"dash" | b"ash" | b"ksh" | b"mksh" => (Dialect::Posix, false),
            b"bash" => (
                Dialect::Posix,
                !args.iter().any(|arg| arg == b"--noediting"),
            ),
            b"zsh" => (Dialect::Zsh, true),
            b"fish" => (Dialect::Fish, true),
            // What somebody typed is on the screen. What a start-up file or a prompt runs is not.
            name => {
                let interactive =
                    self.alternate || terminal.is_some_and(|terminal| !terminal.canonical);
                return State::Occupied(
                    if is_first
                        || interactive
                        || in_a_run(&front.first_files)
                        || screen.contains_str(name)
                    {
                        PASSING
                    } else {
                        STARTING
                    },
                );
            }
        };
        if in_a_run(&files) {
            return State::Occupied(PASSING);
        }
        if runs_script(&args) {
            return State::Occupied(if is_first { STARTING } else { PASSING });
        }
        let row = text::lines(screen)
            .nth(self.cursor_y as usize)
            .map(String::from_utf8_lossy)
            .unwrap_or_default();
        let line: String = row
            .chars()
            .chain(std::iter::repeat(' '))
            .take(self.cursor_x as usize)
            .collect();
        let bare = self.under_cursor.as_bytes().trim_ascii().is_empty() && is_prompt(&line);
        let patience = if bare {
            Duration::ZERO
        } else if screen.trim_ascii().is_empty() {
            PASSING
        } else {
            SETTLING
        };
        let behind =
            terminal.is_some_and(|terminal| terminal.unread || (edits_lines && terminal.canonical));
        let same_program = args
            .first()
            .is_none_or(|name| name.ends_with(self.command.as_bytes()));
        if resting && !behind && same_program && unchanged >= patience {
            State::Ready(Prompt {
                dialect,
                history: self.history,
                line,
                bare,
            })
        } else {
            State::Coming
        }
    }
}

/// Most prompts end in a sign and a space. Words and a `>` alone ask for the rest of a command.
fn is_prompt(line: &str) -> bool {
    let continues = line.strip_suffix("> ").is_some_and(|rest| {
        rest.chars()
            .all(|letter| letter.is_ascii_lowercase() || letter == ' ')
    });
    let signed = line.ends_with(' ')
        && line.trim_end().ends_with(|last: char| {
            "$#%>".contains(last) || !(last.is_ascii() || last.is_alphanumeric())
        });
    (signed && !continues)
        || KNOWN_PROMPTS
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .any(|known| known == line && !line.is_empty())
}

/// Whether a shell with these arguments reads a script or a `-c` line, and not its terminal.
fn runs_script(args: &[Vec<u8>]) -> bool {
    const WITH_VALUE: [&str; 9] = [
        "--rcfile",
        "--init-file",
        "--init-command",
        "--emulate",
        "-o",
        "+o",
        "-O",
        "+O",
        "-C",
    ];
    args.windows(2).any(|pair| match pair[1].as_slice() {
        _ if WITH_VALUE.iter().any(|flag| pair[0] == flag.as_bytes()) => false,
        [b'-', b'-', ..] | [b'+', ..] => false,
        [b'-', letters @ ..] => letters.contains(&b'c'),
        _ => true,
    })
}

impl Pane {
    /// Waits until a shell (sh, dash, bash, zsh or fish) is in front, has read all its input, and is
    /// at its prompt.
    ///
    /// # Errors
    /// As [`wait_for_text`](Self::wait_for_text).
    pub fn wait_for_shell(&self, timeout: Duration) -> Result<()> {
        self.prompt(Deadline::after(timeout), false).map(drop)
    }

    /// Waits for a prompt with nothing typed at it. Ctrl-C is the one key that drops a half-typed
    /// command in every shell and editing mode.
    pub(super) fn bare_prompt(&self, deadline: Deadline) -> Result<Prompt> {
        let first = self.prompt(deadline, true)?;
        if first.bare || first.line.is_empty() {
            return Ok(first);
        }
        self.send_text("\x03")?;
        let second = self.prompt(deadline, true)?;
        if second.line == first.line {
            let mut known = KNOWN_PROMPTS.lock().unwrap_or_else(PoisonError::into_inner);
            known.push_front(first.line);
            known.truncate(64);
        }
        Ok(second)
    }

    /// Waits until two looks in a row show a prompt. If `impatient`, gives `PaneBusy` once none
    /// seems to be coming.
    pub(super) fn prompt(&self, deadline: Deadline, impatient: bool) -> Result<Prompt> {
        let (mut last, began, mut changed) = (None, Instant::now(), Instant::now());
        let (mut prompt, target) = (None, self.target());
        let mut judge = || {
            let rows = self
                .daemon
                .call()
                .within(deadline)
                .show::<Front>(&target)
                .then(self.command("capture-pane").arg("-p"))
                .rows()?;
            let screen = rows
                .bytes
                .split_once_str("|\n")
                .map_or(&[][..], |(_, screen)| screen);
            let now = (rows.first::<Front>()?, screen.to_vec());
            let same = last.as_ref() == Some(&now);
            if !same {
                changed = Instant::now();
            }
            let ((front, screen), was_ready) = (last.insert(now), prompt.take().is_some());
            let busy = match front.judge(self.daemon.host(), screen, changed.elapsed()) {
                State::Ready(found) => prompt.replace(found).is_some(),
                State::Coming => began.elapsed() > STARTING,
                State::Occupied(patience) => began.elapsed() > patience || deadline.passed(),
            };
            if busy && impatient && !front.dead {
                return Err(self.busy(format!(
                    "{:?} is running in it, and no shell is at its prompt",
                    front.command
                )));
            }
            let ready = prompt.is_some() && !front.dead;
            Ok((
                Seen {
                    text: capture::tidy(screen).into(),
                    holds: ready && was_ready && same,
                    dead: front.dead,
                },
                ready,
            ))
        };
        self.poll("a shell's prompt", Pace::new(deadline), || match judge()? {
            (seen, true) if !seen.holds => Ok(judge()?.0),
            (seen, _) => Ok(seen),
        })?;
        prompt.ok_or_else(|| self.busy("no shell is at its prompt"))
    }
}
