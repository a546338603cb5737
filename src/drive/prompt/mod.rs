//! Telling whether a pane's shell is at its prompt.
//!
//! tmux does not know that. So each look gathers [`facts`] about the program in front, its terminal
//! and the screen, and a pure function [`judge`]s them. A fact that is missing never counts for a
//! prompt.

mod facts;
mod fingerprint;
mod judge;
mod line;
mod lookout;
mod shell;

use std::time::Duration;

use super::run::ledger::Ledger;
use crate::base::deadline::Deadline;
use crate::base::error::{Error, Result};
use crate::base::text::Text;
use crate::command::Operate;
use crate::command::format::{Format, plain, variable};
use crate::objects::pane::Pane;
pub(super) use fingerprint::Fingerprint;
pub(super) use judge::STARTING;
pub(super) use line::is_a_bare_prompt;
use lookout::Lookout;
pub(super) use shell::{Dialect, called_name, is_interactive_shell};

/// The pane option that lists the lines which did not look like bare prompts, and turned out to be.
/// A look reads it too, by this name.
const KNOWN_PROMPTS: &str = "@tmuxkit-prompts";
const KNOWN_PROMPTS_KEPT: usize = 32;
/// Long enough for a line that does not look like a prompt to be taken for one.
const SETTLED: Duration = Duration::from_millis(1300);

/// A shell that is waiting for input.
#[derive(Debug, PartialEq)]
pub(super) struct Prompt {
    pub dialect: Dialect,
    /// The process in front.
    pub pid: u32,
    /// The pane's first process.
    pub first: u32,
    /// The shell's user, if that is one who cannot enter the caller's private folders.
    pub stranger: Option<u32>,
    /// The jobs that its pane has on record.
    pub ledger: Ledger,
    /// How many rows of history its pane has.
    pub history: u32,
    /// Where on the screen the cursor is.
    row: u32,
    column: u32,
    /// Whether the cursor's own cell is a space.
    is_on_a_space: bool,
    /// That row's text, up to the cursor.
    pub line: String,
    /// Whether nothing seems to have been typed at it.
    pub bare: bool,
    /// Whether text stands at the cursor or just after it.
    pub text_follows: bool,
    /// Whether Ctrl-C would also reach a program that the shell needs, such as a `tee`.
    pub fragile: bool,
    /// The value of [`KNOWN_PROMPTS`].
    known: Text,
}

impl Prompt {
    /// Whether it is on another row than `earlier` was.
    pub fn has_moved_from(&self, earlier: &Self) -> bool {
        (self.history, self.row) != (earlier.history, earlier.row)
    }

    /// Holds if the cursor is no longer at this prompt, or has come back to it with text after it.
    pub fn is_left(&self) -> Format {
        let place = variable("history_size")
            .followed_by(":")
            .followed_by(variable("cursor_y"))
            .followed_by(":")
            .followed_by(variable("cursor_x"));
        let Self {
            history,
            row,
            column,
            ..
        } = self;
        let has_moved = place.differs_from(plain(format_args!("{history}:{row}:{column}")));
        if !self.is_on_a_space {
            return has_moved;
        }
        has_moved.or(variable("cursor_character").differs_from(" "))
    }
}

/// What counts as a prompt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    /// The shell must be seen to be in front, and waiting for a command.
    Proof,
    /// The caller says that there is a POSIX shell, and the screen must not say otherwise.
    Vouched,
}

/// How a wait for a prompt ended.
pub(super) enum Sighting {
    Prompt(Prompt),
    /// The pane's ledger needs the caller first. `first` is the pane's first process.
    Due {
        ledger: Ledger,
        first: u32,
    },
}

/// How long to wait for a prompt that does not seem to be coming.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Patience {
    /// Until the deadline. Then the wait has timed out.
    Full,
    /// For a short while, or until the deadline if that is sooner. Then the pane is busy.
    Short,
    /// Only while a shell is in front, and has not come to its prompt yet. Then the pane is busy.
    None,
}

impl Pane {
    /// Waits until an interactive shell is itself in front, has read all its input, and is at its
    /// prompt. The shells that it knows are sh, dash, ash, ksh, mksh, bash, zsh and fish.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// # let pane = server.new_session("work")?.pane;
    /// # let patience = std::time::Duration::from_secs(30);
    /// // A shell can lose keys that come before its first prompt.
    /// pane.wait_for_shell(patience)?;
    /// assert!(pane.capture()?.ends_with("$\n"));
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`wait_for_text`](Self::wait_for_text), and [`PaneBusy`](crate::Error::PaneBusy) at once
    /// if the pane is in copy mode or another mode, where keys would not reach the shell.
    pub fn wait_for_shell(&self, timeout: Duration) -> Result<()> {
        self.operate_waiting(timeout, |pane, deadline| {
            pane.sight(deadline, Patience::Full, Trust::Proof, &|_| false)
                .map(drop)
        })
    }

    /// Waits until two looks in a row show the same prompt, or one shows a ledger that `is_due`.
    pub(super) fn sight(
        &self,
        deadline: Deadline,
        patience: Patience,
        trust: Trust,
        is_due: &dyn Fn(&Ledger) -> bool,
    ) -> Result<Sighting> {
        Lookout::new(self, deadline, patience, trust, is_due).wait()
    }

    /// The prompt, if a shell is at one or just coming to it.
    pub(super) fn prompt_now(&self, trust: Trust) -> Result<Option<Prompt>> {
        self.prompt_within(SETTLED, trust)
    }

    /// The prompt, if one is there and looks bare.
    pub(super) fn prompt_at_a_glance(&self, trust: Trust) -> Result<Option<Prompt>> {
        self.prompt_within(Duration::ZERO, trust)
    }

    fn prompt_within(&self, limit: Duration, trust: Trust) -> Result<Option<Prompt>> {
        let deadline = self.daemon.deadline(limit);
        match self.sight(deadline, Patience::None, trust, &|_| false) {
            Ok(Sighting::Prompt(prompt)) => Ok(Some(prompt)),
            Ok(Sighting::Due { .. }) | Err(Error::PaneBusy { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Notes that nothing is typed at `prompt`, so that its line need not be tried again.
    pub(super) fn remember_as_bare(&self, prompt: &Prompt) -> Result<()> {
        let newest = Fingerprint::of(&prompt.line);
        let known = known_prompts(&prompt.known).take(KNOWN_PROMPTS_KEPT - 1);
        let known: Vec<_> = [newest]
            .into_iter()
            .chain(known)
            .map(|it| it.to_string())
            .collect();
        let set = self.command("set-option").args(["-p", KNOWN_PROMPTS]);
        self.daemon.run(set.arg(known.join(" ")))
    }
}

/// Reads the value of [`KNOWN_PROMPTS`].
fn known_prompts(option: &Text) -> impl Iterator<Item = Fingerprint> {
    let words = option.to_str().unwrap_or_default().split(' ');
    words.filter_map(Fingerprint::parse)
}
