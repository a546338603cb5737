//! Deciding from gathered facts whether a shell is at its prompt. Nothing here looks at a pane.

use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;

use super::facts::Facts;
use super::{Dialect, Prompt};
use crate::drive::run::script;

/// How long another program may stay in front, in case it is just ending.
pub(super) const PASSING: Duration = Duration::from_secs(1);
/// How long a shell may take over its start-up files, or over drawing its prompt.
pub(super) const STARTING: Duration = Duration::from_secs(15);
/// How long a line that does not look like a prompt must stand still to count as one.
const SETTLING: Duration = Duration::from_millis(300);

#[derive(Debug, PartialEq)]
pub(super) enum State {
    Ready(Prompt),
    /// A shell is in front, and has not come to its prompt yet.
    Coming,
    /// Something else is in front, and is worth waiting this long for.
    Occupied(Duration),
}

/// What is remembered from earlier looks.
#[derive(Clone, Copy, Default)]
pub(super) struct Past {
    /// How long tmux has shown the pane exactly as it does now.
    pub unchanged: Duration,
    /// Whether the cursor's line has turned out to be a bare prompt before.
    pub line_is_known: bool,
}

struct Shell {
    dialect: Dialect,
    /// It takes the terminal out of line mode while it is at its prompt.
    edits_lines: bool,
}

pub(super) fn judge(facts: &Facts, past: Past) -> State {
    let Some(shell) = facts.shell() else {
        return State::Occupied(facts.patience_with_a_program());
    };
    let leader = facts.front.leader.as_ref();
    if leader.is_some_and(|leader| is_in_a_run(&leader.files)) {
        return State::Occupied(PASSING);
    }
    if runs_script(facts.args()) {
        // A pane's own command line may end by starting a shell.
        return State::Occupied(if facts.first_is_in_front() {
            STARTING
        } else {
            PASSING
        });
    }

    let view = &facts.view;
    let line = view.line();
    let nothing_after = view.report.under_cursor.trim().is_empty();
    let bare = nothing_after && (past.line_is_known || looks_like_a_prompt(&line));
    let must_stand_for = if bare {
        Duration::ZERO
    } else if view.screen.trim_ascii().is_empty() {
        PASSING
    } else {
        SETTLING
    };
    if !facts.is_listening(&shell) || past.unchanged < must_stand_for {
        return State::Coming;
    }
    State::Ready(Prompt {
        dialect: shell.dialect,
        history: view.report.history,
        line,
        bare,
    })
}

impl Facts {
    /// The name that tmux gives for the program in front.
    fn name(&self) -> &[u8] {
        self.view.report.command.as_bytes()
    }

    fn args(&self) -> &[Vec<u8>] {
        self.front
            .leader
            .as_ref()
            .map_or(&[], |leader| &leader.args)
    }

    /// Whether the process that tmux started leads the job in front.
    fn first_is_in_front(&self) -> bool {
        self.front.leader.as_ref().map(|leader| leader.pid) == self.view.report.pid
    }

    fn shell(&self) -> Option<Shell> {
        let shell = |dialect, edits_lines| {
            Some(Shell {
                dialect,
                edits_lines,
            })
        };
        match self.name() {
            b"sh" | b"dash" | b"ash" | b"ksh" | b"mksh" => shell(Dialect::Posix, false),
            b"bash" => shell(
                Dialect::Posix,
                !self.args().iter().any(|arg| arg == b"--noediting"),
            ),
            b"zsh" => shell(Dialect::Zsh, true),
            b"fish" => shell(Dialect::Fish, true),
            _ => None,
        }
    }

    /// How long to wait for a program that is not a shell. One that a start-up file or a prompt
    /// runs will soon end, and one that somebody started may not.
    fn patience_with_a_program(&self) -> Duration {
        let takes_keys = self.view.report.alternate
            || self
                .front
                .terminal
                .is_some_and(|terminal| !terminal.canonical);
        let was_typed = self.view.screen.contains_str(self.name());
        let was_started = self.first_is_in_front() || is_in_a_run(&self.front.first_files);
        if takes_keys || was_typed || was_started {
            PASSING
        } else {
            STARTING
        }
    }

    /// Whether `shell` has read all its input and is waiting for more.
    fn is_listening(&self, shell: &Shell) -> bool {
        let resting = self
            .front
            .leader
            .as_ref()
            .is_none_or(|leader| leader.resting);
        let behind = self
            .front
            .terminal
            .is_some_and(|terminal| terminal.unread || (shell.edits_lines && terminal.canonical));
        // tmux and the host are asked at different instants.
        let same_program = self
            .args()
            .first()
            .is_none_or(|name| name.ends_with(self.name()));
        resting && !behind && same_program
    }
}

fn is_in_a_run(open_files: &[PathBuf]) -> bool {
    open_files.iter().any(|file| script::is_held(file))
}

/// Most prompts end in a sign and a space. Words and a `>` alone ask for the rest of a command.
fn looks_like_a_prompt(line: &str) -> bool {
    let is_sign =
        |last: char| "$#%>".contains(last) || !(last.is_ascii() || last.is_alphanumeric());
    let is_words = |text: &str| {
        text.chars()
            .all(|letter| letter.is_ascii_lowercase() || letter == ' ')
    };
    let asks_for_more = line.strip_suffix("> ").is_some_and(is_words);
    line.ends_with(' ') && line.trim_end().ends_with(is_sign) && !asks_for_more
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

#[cfg(test)]
mod tests;
