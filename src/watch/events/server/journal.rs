//! The *journal*: the hidden variables in which our hooks keep their entries, for every stream.
//!
//! A hook adds its entry to the *head*, and starts that afresh if it is full. Each addition copies
//! the head, so whichever stream finds it long moves it to the next of a ring of *pages*. Nothing
//! waits for a slow stream, and the journal stays bounded when no stream is left.
//!
//! It is kept in variables because setting an option redraws every client. A hook's commands never
//! fail, since tmux would show that to the user, and use no `if-shell`, which leaks.
//!
//! Processes built on different releases of this crate share these variables. So a change to what
//! they hold needs other names, and another index in the hooks.

use super::entry::{self, Entry};
use super::hooks::{self, Check};
use crate::base::error::{Error, Result};
use crate::base::text::{Text, digits};
use crate::command::format::{
    Format, expanded, length_of, literal, plain, quoted_variable, variable,
};
use crate::command::{Command, Fields, Rows, unique};

/// A word that is new each time that the hooks are set.
const EPOCH: &str = "tmuxkit_events_epoch";
/// The number of the last entry.
const COUNT: &str = "tmuxkit_events_count";
const HEAD: &str = "tmuxkit_events_head";
/// How many times the head has been moved to a page.
const TURNS: &str = "tmuxkit_events_turns";
/// The format of the head with one more entry. It keeps the hooks short, and quick to check.
const APPEND: &str = "tmuxkit_events_append";

const PAGES: u64 = 8;
/// A stream moves a head that has more bytes than this.
const LONG_HEAD: usize = 32 << 10;
/// A hook drops a head that has this many.
const FULL_HEAD: usize = 1 << 20;

const TAG: &str = "<Journal>";

/// How far the journal has got.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Position {
    pub epoch: Text,
    pub count: u64,
    pub turns: u64,
}

/// The journal, as one look found it.
#[derive(Debug, Default)]
pub(super) struct Journal {
    pub end: Position,
    /// Whether all our hooks and variables are in place, and the entries in order.
    pub is_intact: bool,
    /// Those that were asked for, as far as they are still there, and perhaps some earlier ones.
    pub entries: Vec<Entry>,
    pub has_long_head: bool,
}

/// The variable for the page that the head goes to after this many turns.
fn page(turns: u64) -> String {
    format!("tmuxkit_events_page{}", turns % PAGES)
}

fn set(name: &str, value: impl Into<Format>) -> Command {
    let set = Command::new("set-environment").args(["-gh", name]);
    set.arg(value.into())
}

/// The command that sets a hidden variable to what `value` expands to.
pub(super) fn compute(name: &str, value: Format) -> Command {
    Command::new("set-environment")
        .args(["-ghF", name])
        .arg(value)
}

pub(super) fn unset(name: &str) -> Command {
    Command::new("set-environment").args(["-gu", name])
}

/// The commands that start an empty journal, and set the hooks that write to it.
pub(super) fn install() -> Result<Vec<Command>> {
    let has_room = length_of(HEAD).less_than(FULL_HEAD);
    let kept = has_room.choose(variable(HEAD), "");
    let mut commands = vec![
        set(APPEND, kept.followed_by(entry::format(variable(COUNT)))),
        set(COUNT, 0),
        set(TURNS, 0),
        set(HEAD, ""),
        set(EPOCH, plain(unique())),
    ];
    commands.extend(hooks::set(&[
        compute(COUNT, variable(COUNT).plus(1)).unaliased(),
        compute(HEAD, expanded(APPEND)).unaliased(),
    ])?);
    Ok(commands)
}

/// The commands that remove the hooks and the journal.
pub(super) fn remove() -> impl Iterator<Item = Command> {
    let variables = [APPEND, COUNT, TURNS, HEAD, EPOCH].map(unset);
    let pages = (0..PAGES).map(|turns| unset(&page(turns)));
    hooks::unset().chain(variables).chain(pages)
}

impl Position {
    /// Holds if the hooks have been set again, or removed, since then.
    pub fn is_of_another_epoch(&self) -> Format {
        variable(EPOCH).differs_from(literal(&self.epoch).unwrap_or_else(|| plain("")))
    }

    /// Holds if the head is not the one that it was then.
    pub fn has_another_head(&self) -> Format {
        let has_turned = variable(TURNS).differs_from(plain(self.turns));
        self.is_of_another_epoch().or(has_turned)
    }

    /// The commands that move the head to its page.
    pub fn turn_page(&self) -> [Command; 3] {
        [
            compute(&page(self.turns), variable(HEAD)),
            set(HEAD, ""),
            set(TURNS, plain(self.turns.saturating_add(1))),
        ]
    }
}

impl Journal {
    /// The command that prints the journal, with the entries after `since` if that is given.
    pub fn command(since: Option<&Position>) -> Command {
        let mut row = plain(TAG).followed_by(Check::global().column());
        for value in [
            variable(APPEND).choose(1, 0),
            quoted_variable(EPOCH),
            quoted_variable(COUNT),
            quoted_variable(TURNS),
        ] {
            row = row.followed_by(value).followed_by("|");
        }
        let text = since.map_or(plain("|"), |since| {
            let has_news = variable(COUNT).differs_from(plain(since.count));
            has_news.choose(text_since(since.turns), "|")
        });
        Command::print(
            row.followed_by(text)
                .followed_by(length_of(HEAD))
                .followed_by("|"),
        )
    }

    pub fn read(rows: &Rows, since: Option<&Position>) -> Result<Self> {
        let journals = rows.each(TAG, |fields| Self::read_row(fields, since))?;
        let missing = || Error::protocol("the daemon did not print the journal of events");
        journals.into_iter().next().ok_or_else(missing)
    }

    fn read_row(fields: &mut Fields<'_>, since: Option<&Position>) -> Result<Self> {
        let has_hooks = Check::global().read(fields)?.is_empty();
        let has_format = fields.next::<u32>(APPEND)? == 1;
        let epoch: Text = fields.next(EPOCH)?;
        let count = digits::<u64>(fields.next::<Text>(COUNT)?.as_bytes());
        let turns = digits::<u64>(fields.next::<Text>(TURNS)?.as_bytes());
        let text: Text = fields.next(HEAD)?;
        // This comes last, so it also shows that tmux has not given up on the row.
        let head_length: u32 = fields.next(HEAD)?;

        // Once the ring has gone round, the pages were not printed in order.
        let is_lapped = |since: &Position| turns > since.turns.checked_add(PAGES);
        let entries = match since.is_some_and(is_lapped) {
            true => Vec::new(),
            false => entry::parse_all(text.as_bytes()),
        };
        let is_in_order = entries.is_sorted_by(|a, b| a.number < b.number);
        let has_variables = has_format && !epoch.is_empty() && count.and(turns).is_some();
        Ok(Self {
            end: Position {
                epoch,
                count: count.unwrap_or_default(),
                turns: turns.unwrap_or_default(),
            },
            is_intact: has_hooks && has_variables && is_in_order,
            entries,
            has_long_head: head_length as usize > LONG_HEAD,
        })
    }

    /// Every entry after `since`, or else about how many are lost.
    pub fn entries_since(&self, since: &Position) -> Result<&[Entry], u64> {
        let is_the_same = self.is_intact && self.end.epoch == since.epoch;
        let due = self.end.count.checked_sub(since.count);
        let due = due.filter(|_| is_the_same).ok_or(1_u64)?;
        let known = self.entries.partition_point(|it| it.number <= since.count);
        let new = &self.entries[known..];
        (new.len() as u64 == due).then_some(new).ok_or(due.max(1))
    }
}

/// A column with each page that was filled after `turns`, and then the head.
fn text_since(turns: u64) -> Format {
    let page_if_filled = |turns| {
        let is_filled = variable(TURNS).greater_than(plain(turns));
        is_filled.choose(quoted_variable(&page(turns)), "")
    };
    let pages = (turns..turns.saturating_add(PAGES)).map(page_if_filled);
    let pages = pages.fold(plain(""), Format::followed_by);
    pages.followed_by(quoted_variable(HEAD)).followed_by("|")
}
