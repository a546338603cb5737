//! Finding objects by a tag.
//!
//! A format gives a pane's tag exactly, unless the value is empty, which is also how it shows a tag
//! that is not set. For a session or a window it gives that of the active pane. In those cases tmux
//! is also made to show each object's own option, in the same invocation.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::listing::{self, Extended};
use super::{LocalPart, Plan, Pushdown, Record};
use crate::base::error::{Error, Kind, Result};
use crate::base::release::HAS_QUEUE_HOOK;
use crate::base::text::{self, Text};
use crate::command::format::{self, Format, plain, variable};
use crate::command::{Call, Command, Rows, escape};
use crate::objects::tag::Tag;

/// How the line starts that names the owner of the option on the next line.
const OWNER: &str = "<tmuxkit-owner>";
/// What stands for an owner on the last such line.
const LAST: &str = "last";

/// The one hook that tmux itself never fires, and the entry of it that is ours.
const HOOK: &str = "after-queue";
const HOOK_ENTRY: &str = "after-queue[999998]";
/// What stands in for both where there is no such hook.
const OWN_HOOK: &str = "@tmuxkit-hook";
/// The option that holds the body of the loop over sessions, which 3.6 would never free.
const BODY: &str = "@tmuxkit-loop";

pub(super) struct TagSearch<'a> {
    option: String,
    value: &'a [u8],
    kind: Kind,
    pushdown: Pushdown,
}

impl<'a> TagSearch<'a> {
    pub fn new(tag: &'a Tag, kind: Kind, pushdown: Pushdown) -> Result<Self> {
        tag.check()?;
        if kind == Kind::Client {
            return Err(Error::invalid("query", "a client cannot have a tag"));
        }
        let search = Self {
            option: tag.option()?,
            value: tag.value.as_bytes(),
            kind,
            pushdown,
        };
        if pushdown == Pushdown::Require && search.filter().is_none() {
            let reason = "tmux cannot compare this tag exactly; use `Pushdown::Auto`";
            return Err(Error::invalid("query", reason));
        }
        Ok(search)
    }

    fn format_is_exact(&self) -> bool {
        self.kind == Kind::Pane && !self.value.is_empty()
    }

    /// The column that must come last in each row.
    pub fn column(&self) -> Format {
        if self.format_is_exact() {
            format::quoted_variable(&self.option)
        } else {
            variable("window_id")
        }
    }

    /// The comparison, if tmux can make it.
    pub fn filter(&self) -> Option<Format> {
        let is_worthwhile = self.value.len() <= super::pushdown::ROOM;
        let value = format::literal(self.value)?;
        (self.format_is_exact() && is_worthwhile && self.pushdown != Pushdown::Never)
            .then(|| variable(&self.option).equals(value))
    }

    pub fn plan<T: Record>(&self) -> Result<Plan> {
        let listing = listing::extended::<T>(&[self.column()], self.filter());
        let here = LocalPart {
            filter: self.to_string(),
            reason: "tmux is not asked to compare it, or cannot do so exactly",
        };
        Ok(Plan {
            commands: [listing].into_iter().chain(self.owners()?).collect(),
            tmux_filter: self.filter().map(|filter| filter.as_bytes().into()),
            local: Vec::from_iter(self.filter().is_none().then_some(here)),
        })
    }

    /// Adds what [`keep`](Self::keep) needs beside the rows.
    pub fn ask_owners<'c>(&self, call: Call<'c>) -> Result<Call<'c>> {
        Ok(self.owners()?.into_iter().fold(call, Call::support))
    }

    /// The commands that show each object's own option, if that is needed. They run a script that
    /// tmux writes by looping over the objects.
    fn owners(&self) -> Result<Vec<Command>> {
        if self.format_is_exact() {
            return Ok(Vec::new());
        }
        let line = |flags: &str, id: &str, after_id: &str| -> Result<Format> {
            // No tag's name has a `?`. In single quotes, a session's `$` is not read as a variable.
            let name = Command::print(format!("{OWNER}?"));
            let show = Command::new("show-options").args([flags, "-t", &format!("?{after_id}")]);
            let line = escape::script([&name, &show.arg(&self.option).unaliased()])?;
            Ok(plain(line.replace('?', &format!("\"'#{{{id}}}'\"")) + "\n"))
        };
        let mut windows = line("-wq", "window_id", "")?;
        if self.kind == Kind::Pane {
            windows = windows.followed_by(format::each_pane(line("-pq", "pane_id", "")?));
        }
        let mut sessions = line("-Aq", "session_id", ":")?;
        if self.kind != Kind::Session {
            sessions = sessions.followed_by(format::each_window(windows));
        }
        // tmux leaves this out if it has given up on the loops.
        let last = escape::script([&Command::print(format!("{OWNER}{LAST}"))])?;
        let script = format::each_session(format::expanded(BODY))
            .followed_by(variable("pid").choose(plain(last), ""));
        // tmux never frees a script of `run-shell -C`, so it is the body of a hook for a moment.
        let set = |flags, option| Command::new("set-window-option").arg(flags).arg(option);
        let has_hook =
            format::any(&HAS_QUEUE_HOOK.map(|it| variable("version").matches(plain(it))));
        let [hook, entry] = [HOOK, HOOK_ENTRY].map(|name| has_hook.clone().choose(name, OWN_HOOK));
        Ok(vec![
            // 3.2a dies of firing a hook when it has no session.
            Command::new("has-session"),
            set("-g", plain(BODY)).arg(sessions),
            set("-gF", entry.clone()).arg(script),
            set("-gu", plain(BODY)),
            Command::new("set-hook").arg("-R").arg(hook),
            set("-gu", entry),
        ])
    }

    /// Those of `listed` that have the tag. `rows` is all that the invocation printed.
    pub fn keep<T: Record>(
        &self,
        mut listed: Vec<Extended<T>>,
        rows: &Rows,
    ) -> Result<Vec<Extended<T>>> {
        if self.format_is_exact() {
            listed.retain(|row| row.values.last().map(Text::as_bytes) == Some(self.value));
            return Ok(listed);
        }
        let own = self.own_values(&rows.bytes)?;
        listed.retain(|row| {
            let window = row.values.last().filter(|_| self.kind == Kind::Pane);
            let nearest_first = [
                Some(row.record.row_id().to_string()),
                window.map(Text::to_string),
                Some(row.session.to_string()),
            ];
            let mut owners = nearest_first.into_iter().flatten();
            let nearest = owners.find_map(|id| own.get(id.as_bytes()));
            nearest.is_some_and(|value| value == self.value)
        });
        Ok(listed)
    }

    /// The value of the option by the id of each object that has it.
    fn own_values<'o>(&self, output: &'o [u8]) -> Result<HashMap<&'o [u8], Vec<u8>>> {
        let mut values = HashMap::new();
        let mut owner = None;
        for line in text::lines(output) {
            if let Some(id) = line.strip_prefix(OWNER.as_bytes()) {
                owner = Some(id);
            } else if let Some((id, (name, value))) = owner.zip(line.split_once_str(" "))
                // A star marks a value that is inherited from the global one.
                && name.strip_suffix(b"*").unwrap_or(name) == self.option.as_bytes()
            {
                values.insert(id, escape::unquote(value).into_owned());
                owner = None;
            }
        }
        if owner != Some(LAST.as_bytes()) {
            return Err(Error::protocol(
                "the daemon was held up while it listed the tags",
            ));
        }
        Ok(values)
    }
}

impl std::fmt::Display for TagSearch<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} is {:?}", self.option, Text::from(self.value))
    }
}
