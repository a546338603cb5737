//! Reads rows out of tmux's output.
//!
//! A row is a tag such as `<PaneInfo>` and then columns that each end in `|`. Quoting puts a
//! backslash before any `<` or `|` in a value, so a value can hold any byte, and whatever a user's
//! hook prints between rows is passed over.

mod quoting;

use std::mem;
use std::time::Duration;

use bstr::{ByteSlice, Finder};

use self::quoting::{Flaw, Quoting};
use super::answer::{Answer, Ending, Signature};
use super::format::{Format, plain};
use super::{Call, Command, Daemon, Failure, Obstacle, Operate, escape};
use crate::base::error::{Error, Result};
use crate::base::lock::lock;
use crate::base::release::Since;

/// A type that one row of tmux's output can be read as.
pub(crate) trait Row: Sized {
    /// What each such row starts with.
    const TAG: &'static str;

    /// Adds the formats of its columns to `template`.
    fn columns(template: &mut String);

    fn read(fields: &mut Fields<'_>) -> Result<Self>;
}

/// A type that one column of tmux's output can be read as.
pub(crate) trait Column: Sized {
    /// Whether the value is free text, which must be quoted to keep the columns apart.
    const QUOTED: bool = false;
    /// A format to put before the column's own variable, for a type that needs two.
    const LEAD: &'static str = "";

    fn parse(bytes: &[u8], daemon: &Daemon) -> Option<Self>;
}

/// The format that prints a `T`.
fn template<T: Row>() -> String {
    let mut template = String::from(T::TAG);
    T::columns(&mut template);
    template
}

/// Both are printed by one command, which is quicker than two.
impl<First: Row, Second: Row> Row for (First, Second) {
    const TAG: &'static str = First::TAG;

    fn columns(template: &mut String) {
        First::columns(template);
        Second::columns(template);
    }

    fn read(fields: &mut Fields<'_>) -> Result<Self> {
        Ok((First::read(fields)?, Second::read(fields)?))
    }
}

/// It adds nothing to a pair.
impl Row for () {
    const TAG: &'static str = "";

    fn columns(_: &mut String) {}

    fn read(_: &mut Fields<'_>) -> Result<Self> {
        Ok(())
    }
}

/// Adds the format that prints `variable` as a column of type `T`.
pub(crate) fn column_format<T: Column>(template: &mut String, variable: &str) {
    let opening = if T::QUOTED { "#{q:" } else { "#{" };
    template.extend([T::LEAD, opening, variable, "}|"]);
}

/// The columns that are left of a row.
pub(crate) struct Fields<'a> {
    rest: &'a [u8],
    daemon: &'a Daemon,
}

impl Fields<'_> {
    /// Reads the next column, which holds `variable`.
    pub(crate) fn next<T: Column>(&mut self, variable: &str) -> Result<T> {
        self.next_by(variable, T::parse)
    }

    /// As [`next`](Self::next), with a parser of the caller's own.
    pub(crate) fn next_by<T: Column>(
        &mut self,
        variable: &str,
        parse: impl Fn(&[u8], &Daemon) -> Option<T>,
    ) -> Result<T> {
        let unreadable = || Error::protocol(format!("no readable value for #{{{variable}}}"));
        let (column, rest) = escape::until(self.rest, b'|').ok_or_else(unreadable)?;
        self.rest = rest;
        let value = if T::QUOTED {
            parse(&escape::unescape(column), self.daemon)
        } else {
            parse(column, self.daemon)
        };
        value.ok_or_else(unreadable)
    }
}

/// The output of a call, and the daemon that gave it.
pub(crate) struct Rows {
    pub bytes: Vec<u8>,
    pub daemon: Daemon,
    /// Whether the daemon is one that gives up on a slow format, and took long enough to have.
    pub may_be_cut: bool,
}

/// A little under the 100 ms after which tmux gives up on a format.
const FORMAT_TIME_LIMIT: Duration = Duration::from_millis(95);

impl Rows {
    pub fn all<T: Row>(&self) -> Result<Vec<T>> {
        self.each(T::TAG, T::read)
    }

    /// Every row that starts with `tag`, as `read` reads it.
    pub fn each<T>(
        &self,
        tag: &str,
        read: impl Fn(&mut Fields<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        if self.may_be_cut && has_empty_row(&self.bytes) {
            return Err(Error::protocol(
                "the daemon was held up while it listed, and left out a row",
            ));
        }
        let finder = Finder::new(tag);
        let mut fields = Fields {
            rest: &self.bytes,
            daemon: &self.daemon,
        };
        let mut rows = Vec::new();
        while let Some(at) = finder.find(fields.rest) {
            fields.rest = &fields.rest[at + tag.len()..];
            rows.push(read(&mut fields)?);
        }
        Ok(rows)
    }

    pub fn first<T: Row>(&self) -> Result<T> {
        let (_, rest) = self
            .bytes
            .split_once_str(T::TAG)
            .ok_or_else(|| Error::protocol(format!("no {} row", T::TAG)))?;
        T::read(&mut Fields {
            rest,
            daemon: &self.daemon,
        })
    }
}

/// Whether a line is empty where a row should be, as it is if tmux gave up on the row's format.
fn has_empty_row(output: &[u8]) -> bool {
    // Within a value a `|` has an odd number of backslashes before it.
    let ends_a_row = |at: usize| {
        let before = output[..at].iter().rev();
        before.take_while(|&&byte| byte == b'\\').count() % 2 == 0
    };
    output.starts_with(b"\n") || output.find_iter("|\n\n").any(ends_a_row)
}

impl Call<'_> {
    /// Runs the call for its rows. A hook that fails beside it does not make it fail.
    pub fn rows(self) -> Result<Rows> {
        self.try_rows().map_err(Failure::into_error)
    }

    /// As [`rows`](Self::rows), for a caller that knows a way round some obstacle.
    pub fn try_rows(mut self) -> Result<Rows, Failure> {
        self.ending = Ending::Signed;
        let version = self.daemon.and_then(Daemon::known_version);
        let last_seen = lock(&self.tmux.last_version).clone();
        let mut quoting = Quoting::choose(version, last_seen.as_ref(), self.only_reads());
        let deadline = self.tmux.limits().step_of(self.timeout);
        loop {
            if let Some(rows) = self.clone().rows_quoted(&quoting)? {
                return Ok(rows);
            }
            quoting = Quoting::AsWritten;
            self.timeout = deadline.remaining();
        }
    }

    /// `None` if the daemon turns out to be one for which `quoting` is not exact.
    fn rows_quoted(mut self, quoting: &Quoting) -> Result<Option<Rows>, Failure> {
        for part in &mut self.parts {
            quoting.apply_to(&mut part.command);
        }
        self.send(|mut answer| {
            if !answer.reached_its_end {
                return Err(self.refusal(&answer.reply));
            }
            match self.signed_rows(&mut answer, quoting) {
                // A value that tmux has not quoted can pass for the end of a call that failed.
                Err(Error::Protocol { .. }) if answer.has_complaint() => {
                    Err(self.refusal(&answer.reply))
                }
                rows => Ok(rows?),
            }
        })
    }

    fn signed_rows(&self, answer: &mut Answer, quoting: &Quoting) -> Result<Option<Rows>> {
        let unsigned = || Error::protocol("the daemon did not tell its pid and version");
        let Signature { pid, details } = answer.signature.take().ok_or_else(unsigned)?;
        details.version.require(Since::BASE)?;
        *lock(&self.tmux.last_version) = Some(details.version.clone());
        let bytes = match quoting.finish(mem::take(&mut answer.reply.stdout), &details.version) {
            Ok(bytes) => bytes,
            Err(Flaw::MayBeEscaped) => return Ok(None),
            Err(Flaw::Unclosed) => return Err(Error::protocol("a row was cut off in a value")),
        };
        let daemon = self
            .daemon
            .cloned()
            .unwrap_or_else(|| Daemon::new(self.tmux, pid));
        daemon.learn(&details);
        let may_be_cut =
            details.version.has(Since::FORMAT_TIME_LIMIT) && answer.took >= FORMAT_TIME_LIMIT;
        Ok(Some(Rows {
            bytes,
            daemon,
            may_be_cut,
        }))
    }

    /// As [`rows`](Self::rows), for listings. `None` means that the daemon has no session, where
    /// most of them fail.
    pub fn listing(self) -> Result<Option<Rows>> {
        match self.try_rows() {
            Ok(rows) => Ok(Some(rows)),
            Err(Failure::Blocked(Obstacle::NoSession, _)) => Ok(None),
            Err(failure) => Err(failure.into_error()),
        }
    }

    /// Every row that `command` lists.
    pub fn list<T: Row>(self, command: Command) -> Result<Vec<T>> {
        let rows = self.then(command.printing::<T>()).listing()?;
        rows.map_or(Ok(Vec::new()), |rows| rows.all())
    }

    /// The rows that `command` lists for which `filter` holds. The call may be sent twice, so it
    /// must change nothing.
    pub fn list_where<T: Row>(self, command: Command, filter: Format) -> Result<Vec<T>> {
        // `-f` is the quickest, but it silently drops a row whose filter tmux gave up on.
        let quick = command.clone().arg("-f").arg(&filter).printing::<T>();
        let mut rows = self.clone().then(quick).listing()?;
        if rows.as_ref().is_some_and(|rows| rows.may_be_cut) {
            rows = self.then(command.printing_where::<T>(filter)).listing()?;
        }
        rows.map_or(Ok(Vec::new()), |rows| rows.all())
    }

    /// Every row that `command` lists, for a user who may run no other command with it.
    ///
    /// No mark can follow, so the exit status has to do, and each row names the daemon itself.
    pub fn list_bare<T: Row>(mut self, command: Command) -> Result<Vec<T>> {
        self.ending = Ending::Nothing;
        let template = template::<T>() + Signature::TEMPLATE;
        let mut command = command.args(["-F", &template]);
        Quoting::BySubstitution.apply_to(&mut command);
        let call = self.then(command);
        let rows = call.send(|mut answer| {
            if answer.has_complaint() {
                return Err(call.refusal(&answer.reply));
            }
            if answer.reply.stdout.is_empty() {
                return Ok(None);
            }
            answer.signature = Signature::take(&mut answer.reply.stdout);
            Ok(call.signed_rows(&mut answer, &Quoting::BySubstitution)?)
        });
        let rows = rows.map_err(Failure::into_error)?;
        rows.map_or(Ok(Vec::new()), |rows| rows.all())
    }

    /// Prints a `T` for `target`. For a missing target tmux would print another's.
    pub fn show<T: Row>(self, target: &str) -> Self {
        let show = Command::new("display-message").args(["-p", "-t", target]);
        self.require(target).then(show.printing::<T>())
    }

    /// Reads a `T` for `target`.
    pub fn read<T: Row>(self, target: &str) -> Result<T> {
        self.show::<T>(target).rows()?.first()
    }
}

impl Command {
    /// Has a command that takes `-F` print each object as a `T`.
    pub(crate) fn printing<T: Row>(self) -> Self {
        self.arg("-F").arg(template::<T>())
    }

    /// As [`printing`](Self::printing), for the objects for which `filter` holds. Each of the
    /// others gets a line with no tag, so that an empty line always means a row that tmux gave up
    /// on.
    pub(crate) fn printing_where<T: Row>(self, filter: Format) -> Self {
        self.arg("-F")
            .arg(filter.choose(plain(template::<T>()), "|"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::text::Text;

    crate::record::declare::row! {
        Sample {
            number: u32 = "a",
            text: Text = "b",
        }
    }

    #[test]
    fn an_empty_line_is_a_lost_row_only_outside_a_value() {
        for output in [
            "\n<Sample>1|a|\n",
            "<Sample>1|a|\n\n",
            "<Sample>1|a\\\\|\n\n",
            "|\n\n",
        ] {
            assert!(has_empty_row(output.as_bytes()), "{output:?}");
        }
        for output in [
            "",
            "|\n<Sample>1|a|\n",
            "<Sample>1|a\n\n|\n",
            "<Sample>1|a\\|\n\nb|\n",
        ] {
            assert!(!has_empty_row(output.as_bytes()), "{output:?}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_output_reads_as_rows_or_a_protocol_error(
            output in r"(<Sample>|[0-9|\\$a\n]){0,30}",
        ) {
            let daemon = Daemon::new(&crate::Server::from_socket("/nonexistent")?.tmux, 1);
            let rows = Rows { bytes: output.clone().into(), daemon, may_be_cut: false };
            match rows.all::<Sample>() {
                Ok(rows) => {
                    prop_assert!(rows.len() <= output.matches("<Sample>").count());
                    prop_assert!(rows.iter().all(|row| output.contains(&row.number.to_string())));
                    prop_assert!(rows.iter().all(|row| row.text.as_bytes().len() < output.len()));
                }
                Err(error) => prop_assert!(matches!(error, Error::Protocol { .. }), "{error}"),
            }
        }
    }
}
