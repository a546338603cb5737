//! Telling whether a pane's shell is at its prompt. tmux does not know, so this goes by the
//! program in front, the terminal's mode and the cursor.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Pane;
use super::wait::Seen;
use crate::deadline::{Deadline, Pace};
use crate::error::Result;
use crate::os;
use crate::record::row;
use crate::text::Text;

/// How long another program may stay in front: a prompt's helper, or a command that is just ending.
const PASSING: Duration = Duration::from_secs(1);
/// How long a shell may take over its start-up files.
const STARTING: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Posix,
    Zsh,
    Fish,
}

row! {
    #[derive(PartialEq)]
    Front {
        command: Text = "pane_current_command",
        pid: Option<u32> = "pane_pid",
        tty: Option<PathBuf> = "pane_tty",
        dead: bool = "pane_dead",

        cursor_x: u32 = "cursor_x",
        cursor_y: u32 = "cursor_y",
        history: u32 = "history_size",
    }
}

enum State {
    Ready(Dialect),
    /// Not at a prompt, and worth waiting this long for.
    Occupied(Duration),
}

impl Front {
    fn judge(&self, unchanged: Duration) -> State {
        let leader = self.pid.and_then(os::foreground);
        let is_first = leader.as_ref().map(|(leader, _)| Some(*leader) == self.pid);
        let args = leader.map(|(_, args)| args).unwrap_or_default();
        let blank = (self.cursor_x, self.cursor_y, self.history) == (0, 0, 0);
        let (dialect, edits_lines) = match self.command.as_bytes() {
            b"sh" | b"dash" | b"ash" | b"ksh" | b"mksh" => (Dialect::Posix, false),
            b"bash" => (Dialect::Posix, !args.iter().any(|arg| arg == b"--noediting")),
            b"zsh" => (Dialect::Zsh, true),
            b"fish" => (Dialect::Fish, true),
            // Before anything is printed, a child of the pane's process is a start-up file's.
            _ => return State::Occupied(if blank && is_first != Some(true) { STARTING } else { PASSING }),
        };
        if runs_script(&args) {
            return State::Occupied(if is_first == Some(true) { STARTING } else { PASSING });
        }
        if edits_lines && self.tty.as_deref().and_then(os::is_canonical) == Some(true) {
            return State::Occupied(STARTING);
        }
        // A prompt can be empty, and then only time tells.
        let settled = unchanged >= if blank { PASSING } else { PASSING / 4 };
        if self.cursor_x > 0 || settled { State::Ready(dialect) } else { State::Occupied(STARTING) }
    }
}

/// Whether a shell with these arguments reads a script or a `-c` line, and not its terminal.
fn runs_script(args: &[Vec<u8>]) -> bool {
    const WITH_VALUE: [&str; 9] =
        ["--rcfile", "--init-file", "--init-command", "--emulate", "-o", "+o", "-O", "+O", "-C"];
    args.windows(2).any(|pair| match pair[1].as_slice() {
        _ if WITH_VALUE.iter().any(|flag| pair[0] == flag.as_bytes()) => false,
        [b'-', b'-', ..] | [b'+', ..] => false,
        [b'-', letters @ ..] => letters.contains(&b'c'),
        _ => true,
    })
}

impl Pane {
    /// Waits until a shell (sh, dash, bash, zsh, fish or ksh) is in front and at its prompt.
    ///
    /// # Errors
    /// As [`wait_for_text`](Self::wait_for_text).
    pub fn wait_for_shell(&self, timeout: Duration) -> Result<()> {
        self.prompt(Deadline::after(timeout), false).map(drop)
    }

    /// Waits for the prompt. If `impatient`, gives `PaneBusy` once none seems to be coming.
    pub(super) fn prompt(&self, deadline: Deadline, impatient: bool) -> Result<Dialect> {
        let (mut last, began, mut changed) = (None, Instant::now(), Instant::now());
        let mut dialect = Dialect::Posix;
        self.poll("a shell's prompt", Pace::new(deadline), || {
            let front: Front = self.daemon.call().within(deadline).read(&self.target())?;
            if front.dead {
                return Ok(Seen { text: self.capture()?, holds: false, dead: true });
            }
            if last.as_ref() != Some(&front) {
                changed = Instant::now();
            }
            let state = front.judge(changed.elapsed());
            match state {
                State::Ready(found) => dialect = found,
                State::Occupied(patience)
                    if impatient && (began.elapsed() > patience || (patience == PASSING && deadline.passed())) =>
                {
                    return Err(self.busy(format!("{:?} is in front, not a shell at its prompt", front.command)));
                }
                State::Occupied(_) => {}
            }
            last = Some(front);
            Ok(Seen { text: Text::default(), holds: matches!(state, State::Ready(_)), dead: false })
        })?;
        Ok(dialect)
    }
}
