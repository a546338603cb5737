//! Deciding from gathered facts whether a shell is at its prompt. Nothing here looks at a pane.

use std::time::Duration;

use bstr::ByteSlice;

use super::facts::Facts;
use super::shell::{Family, Source};
use super::{Dialect, Prompt, line};
use crate::drive::run::marker;
use crate::host::{Activity, Leader, Stage, Terminal};

/// How long another program may stay in front, in case it is just ending.
const PASSING: Duration = Duration::from_secs(1);
/// How long a shell may take over its start-up files, or over drawing its prompt.
pub(in crate::drive) const STARTING: Duration = Duration::from_secs(15);
/// How long a line that does not look like a prompt must stand still to count as one.
const SETTLING: Duration = Duration::from_millis(300);

#[derive(Debug, PartialEq)]
pub(super) enum State {
    Ready(Prompt),
    /// A shell is in front, and has not come to its prompt yet.
    Coming,
    /// Something is in the way, and is worth waiting this long for.
    Occupied(Hindrance, Duration),
}

/// Why a pane cannot be taken to be at a prompt.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Hindrance {
    /// The job in front is not an interactive shell.
    Program,
    /// The same, and it takes even Ctrl-C as a key, as one does that passes keys on.
    RawProgram,
    /// The first process of the job in front has ended, or no probe answered.
    NoLeader,
    NoTerminal,
    EarlierRun,
    /// A shell is waiting for input, perhaps in its `read`.
    Question,
    TextAfterCursor,
}

/// What is remembered from earlier looks.
#[derive(Clone, Copy, Default)]
pub(super) struct Past {
    /// How long tmux has shown the pane exactly as it does now.
    pub unchanged: Duration,
    /// Whether the cursor's line has turned out to be a bare prompt before.
    pub line_is_known: bool,
}

/// An interactive shell that is itself in front.
struct Shell<'a> {
    family: Family,
    leader: &'a Leader,
    terminal: Terminal,
}

pub(super) fn judge(facts: &Facts, past: Past) -> State {
    let Some(leader) = &facts.front.leader else {
        return State::Occupied(Hindrance::NoLeader, facts.patience_unless_starting());
    };
    let Some(terminal) = facts.front.terminal else {
        return State::Occupied(Hindrance::NoTerminal, PASSING);
    };
    let is_interactive = |family: &Family| {
        !leader.forked && family.source(&leader.args, leader.args_are_words) == Source::Terminal
    };
    let Some(family) = facts.family.filter(is_interactive) else {
        let hindrance = if terminal.signals {
            Hindrance::Program
        } else {
            Hindrance::RawProgram
        };
        return State::Occupied(hindrance, facts.patience_with_a_program(leader));
    };
    if facts.in_a_run {
        return State::Occupied(Hindrance::EarlierRun, PASSING);
    }
    let shell = Shell {
        family,
        leader,
        terminal,
    };
    if !shell.is_listening() {
        return State::Coming;
    }

    let view = &facts.view;
    let line = view.line();
    if !shell.reads_a_command(facts, &line) {
        let patience = if line.is_empty() {
            facts.patience_unless_starting()
        } else {
            PASSING
        };
        return State::Occupied(Hindrance::Question, patience);
    }
    let looks_bare = past.line_is_known || line::is_a_bare_prompt(&line);
    let bare = looks_bare && !view.has_text_after_cursor();
    let must_stand_for = if bare {
        Duration::ZERO
    } else if view.screen.trim_ascii().is_empty() {
        PASSING
    } else {
        SETTLING
    };
    if past.unchanged < must_stand_for {
        return State::Coming;
    }
    State::Ready(Prompt {
        dialect: family.dialect(),
        stranger: leader.stranger,
        // The helpers that zsh and fish keep beside them are made to outlive Ctrl-C.
        fragile: leader.accompanied && !matches!(family, Family::Zsh | Family::Fish),
        ..facts.prompt(line, bare)
    })
}

/// As [`judge`], where the caller vouches for a shell. Only the screen can speak against that.
pub(super) fn judge_vouched(facts: &Facts, past: Past) -> State {
    let view = &facts.view;
    let line = view.line();
    if facts.in_a_run {
        return State::Occupied(Hindrance::EarlierRun, PASSING);
    }
    if line::is_a_question(&line) || line::asks_for_a_secret(&line) {
        return State::Occupied(Hindrance::Question, PASSING);
    }
    // Ctrl-U would leave what follows the cursor.
    if view.has_text_after_cursor() {
        return State::Occupied(Hindrance::TextAfterCursor, PASSING);
    }
    let has_sign = line::holds_a_prompt(&line) && !line::is_a_percentage(&line);
    let bare = has_sign && line::is_a_bare_prompt(&line);
    let must_stand_for = if bare {
        Duration::ZERO
    } else if view.report.alternate {
        return State::Occupied(Hindrance::Program, PASSING);
    } else if has_sign {
        SETTLING
    } else if facts.has_running_job {
        return State::Occupied(Hindrance::EarlierRun, PASSING);
    } else {
        PASSING
    };
    if past.unchanged < must_stand_for {
        return State::Coming;
    }
    State::Ready(facts.prompt(line, bare))
}

impl Shell<'_> {
    /// Whether it has read all its input and is waiting for more.
    fn is_listening(&self) -> bool {
        let resting = match self.leader.activity {
            Activity::Busy => false,
            Activity::Listening => true,
            // It may be waiting for the other process, as in `name=$(ask)`.
            Activity::Asleep => {
                !self.leader.accompanied || self.family.is_surely_editing(self.terminal)
            }
        };
        resting && !self.terminal.unread
    }

    /// Whether something shows that it waits for a command, and not for an answer.
    fn reads_a_command(&self, facts: &Facts, line: &str) -> bool {
        if self.family.is_editing(self.terminal) {
            // Every shell but zsh has a `read` that uses its line editor. Only the words differ.
            return self.family == Family::Zsh || !line::is_a_question(line);
        }
        if !self.terminal.canonical || !self.family.may_lack_an_editor(self.leader) {
            return false;
        }
        if let (Family::Dash, Some(size)) = (self.family, self.leader.reading) {
            // Its `read` takes one byte at a time, so as to leave the rest for others.
            return size > 1;
        }
        // Only the screen is left. Whatever directly follows a run is the prompt, even if empty.
        let follows_a_run = marker::is_last_marker(facts.view.row_above_cursor());
        follows_a_run || (line::holds_a_prompt(line) && !line::is_a_question(line))
    }
}

impl Facts {
    /// The prompt that `line` is, as far as the screen tells.
    fn prompt(&self, line: String, bare: bool) -> Prompt {
        let report = &self.view.report;
        let first = report.pid.unwrap_or_default();
        Prompt {
            dialect: Dialect::Posix,
            pid: self
                .front
                .leader
                .as_ref()
                .map_or(first, |leader| leader.pid),
            first,
            stranger: None,
            ledger: self.ledger.clone(),
            history: report.history,
            row: report.cursor_y,
            column: report.cursor_x,
            is_on_a_space: report.under_cursor == " ",
            line,
            bare,
            text_follows: self.view.has_text_after_cursor(),
            fragile: false,
            known: report.known_prompts.clone(),
        }
    }

    fn takes_keys(&self) -> bool {
        let terminal = self.front.terminal;
        self.view.report.alternate || terminal.is_some_and(|terminal| !terminal.canonical)
    }

    /// How long to wait for what a start-up file may be doing. Once the pane has shown a prompt,
    /// somebody started it, and it may not end soon.
    fn patience_unless_starting(&self) -> Duration {
        let has_prompted =
            self.view.report.history > 0 || line::holds_a_prompt(&self.view.screen.to_str_lossy());
        if has_prompted || self.takes_keys() || self.front.terminal.is_none() {
            PASSING
        } else {
            STARTING
        }
    }

    /// How long to wait for a program that is not an interactive shell. One that a start-up file or
    /// a prompt runs will soon end, and one that somebody started may not.
    fn patience_with_a_program(&self, leader: &Leader) -> Duration {
        let is_first = Some(leader.pid) == self.view.report.pid;
        let may_end_soon = if self.family.is_some() {
            // A pane's own command line may end by starting a shell.
            is_first || self.patience_unless_starting() == STARTING
        } else {
            let name = self.view.report.command.as_bytes();
            let mut first_files = self.front.first_files.iter();
            let was_run =
                first_files.any(|file| Stage::is_held_file(file)) || self.ledger.has_live_job();
            // tmux's own child is in front until it has started the pane's program.
            leader.forked || !(is_first || was_run || self.view.screen.contains_str(name))
        };
        if may_end_soon && !self.takes_keys() {
            STARTING
        } else {
            PASSING
        }
    }
}

#[cfg(test)]
mod tests;
