//! Deciding from gathered facts whether a shell is at its prompt. Nothing here looks at a pane.

use std::time::Duration;

use bstr::ByteSlice;

use super::buffer::Buffer;
use super::facts::Facts;
use super::fingerprint::Fingerprint;
use super::line;
use super::shell::{Dialect, Family, Source, is_foreign_shell};
use crate::base::text::Text;
use crate::host::{Activity, Leader, Stage, Terminal};

/// How long another program may stay in front, in case it is just ending.
const PASSING: Duration = Duration::from_secs(1);
/// How long a shell may take over its start-up files, or over drawing its prompt.
pub(in crate::drive) const STARTING: Duration = Duration::from_secs(15);
/// How long a line that does not look like a prompt must stand still to count as one.
const SETTLING: Duration = Duration::from_millis(300);

/// What counts as a prompt.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::drive) enum Trust {
    /// The shell must be seen to be in front, and waiting for a command.
    Proof,
    /// The caller says that there is a POSIX shell, and the screen must not say otherwise.
    Vouched,
}

/// A shell that is waiting for input.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::drive) struct Prompt {
    pub dialect: Dialect,
    pub place: Place,
    /// The cursor's row, up to the cursor.
    pub line: String,
    /// Whether that row looks like a prompt with nothing typed at it.
    pub bare: bool,
    pub buffer: Buffer,
    /// Why Ctrl-C may not be pressed at it.
    pub bars_ctrl_c: Option<&'static str>,
}

/// Which of a pane's rows the cursor is on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::drive) struct Place {
    /// It counts from the oldest row of history.
    pub row: u32,
    /// The screen above it. Only this shows a new row where the history has stopped growing.
    above: Fingerprint,
}

/// Why a pane cannot be taken to be at a prompt.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::drive) enum Reason {
    /// A shell is in front, and has not come to its prompt yet.
    Coming,
    /// The job in front is not an interactive shell.
    Program,
    /// The same, and it takes even Ctrl-C as a key, as one does that passes keys on.
    RawProgram,
    /// It is a shell whose language no job is written in.
    ForeignShell,
    /// The first process of the job in front has ended, or no probe answered.
    NoLeader,
    NoTerminal,
    EarlierRun,
    /// A shell is waiting for input, perhaps in its `read`.
    Question,
    TextAfterCursor,
}

impl Reason {
    /// The words for it, where `name` is the program in front.
    pub fn describe(self, name: &Text) -> String {
        match self {
            Self::Coming => format!("{name:?} has not come to its prompt"),
            Self::Program => format!("{name:?} is running in it, and no shell is at its prompt"),
            Self::RawProgram => format!(
                "{name:?} is running in it and takes every key; a shell behind a wrapper cannot \
                 be seen, but `Run::assume_shell` and `send_line` can type at it"
            ),
            Self::ForeignShell => {
                "its shell is neither a POSIX shell nor fish; use `send_line` to type at it".into()
            }
            Self::NoLeader => {
                "a pipeline is running in it, or its processes cannot be examined".into()
            }
            Self::NoTerminal => "its terminal cannot be examined".into(),
            Self::EarlierRun => {
                format!("{name:?} is still inside an earlier `run`, which `Pane::job` returns")
            }
            Self::Question => {
                format!("{name:?} is waiting for input, and nothing shows that it is at its prompt")
            }
            Self::TextAfterCursor => "text follows its cursor".into(),
        }
    }
}

/// A prompt, or why there is none and how long that is worth waiting for.
pub(super) type Verdict = Result<Prompt, (Reason, Duration)>;

impl Trust {
    /// `unchanged` is how long tmux has shown the pane exactly as it does now.
    pub(super) fn judge(self, facts: &Facts, unchanged: Duration) -> Verdict {
        match self {
            Self::Proof => judge(facts, unchanged),
            Self::Vouched => judge_vouched(facts, unchanged),
        }
    }

    /// Whether `facts` show a prompt, if the pane stays as it is.
    pub fn finds_a_prompt(self, facts: &Facts) -> bool {
        self.judge(facts, Duration::MAX).is_ok()
    }
}

const COMING: Verdict = Err((Reason::Coming, STARTING));

fn judge(facts: &Facts, unchanged: Duration) -> Verdict {
    let Some(leader) = &facts.front.leader else {
        return Err((Reason::NoLeader, facts.patience_unless_starting()));
    };
    let terminal = facts.front.terminal.ok_or((Reason::NoTerminal, PASSING))?;
    let is_interactive = |family: &Family| {
        !leader.forked && family.source(&leader.args, leader.args_are_words) == Source::Terminal
    };
    let family = match facts.family.filter(is_interactive) {
        None if is_foreign_shell(&leader.args) => Err((Reason::ForeignShell, PASSING)),
        None if terminal.signals => Err((Reason::Program, facts.patience_with_a_program(leader))),
        None => Err((Reason::RawProgram, facts.patience_with_a_program(leader))),
        Some(_) if facts.jobs.holds_the_front => Err((Reason::EarlierRun, PASSING)),
        Some(family) => Ok(family),
    }?;
    let is_resting = match leader.activity {
        Activity::Busy => false,
        Activity::Listening => true,
        // It may be waiting for the other process, as in `name=$(ask)`.
        Activity::Asleep => !leader.accompanied || family.is_surely_editing(terminal),
    };
    if !is_resting || terminal.unread {
        return COMING;
    }

    let view = &facts.view;
    let line = view.line();
    if !facts.reads_a_command(family, leader, terminal) {
        let patience = match line.is_empty() {
            true => facts.patience_unless_starting(),
            false => PASSING,
        };
        return Err((Reason::Question, patience));
    }
    let looks_bare =
        line::is_a_bare_prompt(view.printed_line()) || view.knows(Fingerprint::of(line));
    let bare = looks_bare && !view.has_text_after_cursor();
    let is_blank = view.screen.trim_ascii().is_empty();
    if !bare && unchanged < if is_blank { PASSING } else { SETTLING } {
        return COMING;
    }
    // The helpers that zsh and fish keep beside them are made to outlive Ctrl-C.
    let bars_ctrl_c = if leader.accompanied && !matches!(family, Family::Zsh | Family::Fish) {
        Some("Ctrl-C would also end a program that runs beside the shell")
    } else {
        (terminal.signals && !terminal.interrupts_on_ctrl_c)
            .then_some("its terminal has another key for Ctrl-C")
    };
    Ok(Prompt {
        dialect: family.dialect(),
        bars_ctrl_c,
        ..facts.prompt(bare)
    })
}

/// As [`judge`], where the caller vouches for a shell. Only the screen can speak against that, once
/// it is up to date.
fn judge_vouched(facts: &Facts, unchanged: Duration) -> Verdict {
    let view = &facts.view;
    let line = view.printed_line();
    let has_sign = line::holds_a_prompt(line) && !line::is_a_percentage(line);
    let bare = has_sign && line::is_a_bare_prompt(line);
    // A multiplexer behind the wrapper keeps a status line below, and a job can leave text there.
    let is_explained = view.report.alternate || (bare && facts.jobs.has_one_just_ended);
    let row_below = view.rows_below_cursor().next().unwrap_or_default();
    let may_go_on_below = !row_below.is_empty() && !is_explained;
    // What has been typed may not show yet.
    let is_busy = |leader: &Leader| facts.family.is_some() && leader.activity == Activity::Busy;
    let is_behind = facts.front.terminal.is_some_and(|it| it.unread)
        || facts.front.leader.as_ref().is_some_and(is_busy);
    let reason = if facts.jobs.holds_the_front {
        Reason::EarlierRun
    } else if line::is_a_question(line) || line::asks_for_a_secret(line) {
        Reason::Question
    } else if view.has_text_after_cursor() || may_go_on_below {
        // Ctrl-U would leave that.
        Reason::TextAfterCursor
    } else if !bare && view.report.alternate {
        Reason::Program
    } else if !has_sign && facts.jobs.is_one_running {
        Reason::EarlierRun
    } else if is_behind || (!bare && unchanged < if has_sign { SETTLING } else { PASSING }) {
        return COMING;
    } else {
        // A wrapper that takes every key passes Ctrl-C on.
        let takes_every_key = facts.front.terminal.is_some_and(|it| !it.signals);
        let (prompt, is_wrapped) = (facts.prompt(bare), facts.family.is_none());
        return Ok(Prompt {
            bars_ctrl_c: (is_wrapped && !takes_every_key).then_some("Ctrl-C could end its wrapper"),
            buffer: match prompt.buffer {
                // The terminal behind the wrapper may hold a line that does not show.
                Buffer::Empty if is_wrapped => Buffer::Unsure,
                buffer => buffer,
            },
            ..prompt
        });
    };
    Err((reason, PASSING))
}

impl Facts {
    /// Whether something shows that a shell waits for a command, and not for an answer.
    fn reads_a_command(&self, family: Family, leader: &Leader, terminal: Terminal) -> bool {
        let line = self.view.line();
        if family.is_editing(terminal) {
            // Every shell but zsh has a `read` that uses its line editor. Only the words differ.
            return family == Family::Zsh || !line::is_a_question(line);
        }
        if !terminal.canonical || !family.may_lack_an_editor(leader) {
            return false;
        }
        if let (Family::Dash, Some(size)) = (family, leader.reading) {
            // Its `read` takes one byte at a time, so as to leave the rest for others.
            return size > 1;
        }
        // Only the screen is left. Whatever directly follows a run is the prompt, even if empty.
        self.jobs.has_one_just_ended || (line::holds_a_prompt(line) && !line::is_a_question(line))
    }

    /// The prompt at the cursor, as far as the screen tells.
    fn prompt(&self, bare: bool) -> Prompt {
        let view = &self.view;
        Prompt {
            dialect: Dialect::Posix,
            place: Place {
                row: view.report.history + view.report.cursor_y,
                above: Fingerprint::of(bstr::join("\n", view.rows_above_cursor())),
            },
            line: view.line().into(),
            bare,
            buffer: self.buffer(bare),
            bars_ctrl_c: None,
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
                first_files.any(|file| Stage::is_held_file(file)) || self.jobs.is_one_uncollected;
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
#[path = "../../../tests/inside/judge.rs"]
mod tests;
