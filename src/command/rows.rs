//! Reads rows out of tmux's output.
//!
//! A row is a tag such as `<PaneInfo>` and then columns that each end in `|`. Quoting puts a
//! backslash before any `<` or `|` in a value, so a value can hold any byte, and whatever a user's
//! hook prints between rows is passed over.

use std::{fmt, mem};

use bstr::{ByteSlice, Finder};

use super::daemon::Details;
use super::{Call, Command, Daemon, Failure, Obstacle, Verdict, escape};
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::text::digits;
use crate::base::version::Version;

/// A type that one row of tmux's output can be read as.
pub trait Row: Sized {
    /// What each such row starts with.
    const TAG: &'static str;

    /// Adds the formats of its columns to `template`.
    fn columns(template: &mut String);

    fn read(fields: &mut Fields<'_>) -> Result<Self>;
}

/// A type that one column of tmux's output can be read as.
pub trait Column: Sized {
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

/// Adds the format that prints `variable` as a column of type `T`.
pub(crate) fn column_format<T: Column>(template: &mut String, variable: &str) {
    let opening = if T::QUOTED { "#{q:" } else { "#{" };
    template.extend([T::LEAD, opening, variable, "}|"]);
}

/// The columns that are left of a row.
pub struct Fields<'a> {
    rest: &'a [u8],
    daemon: &'a Daemon,
}

impl fmt::Debug for Fields<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fields").finish_non_exhaustive()
    }
}

impl Fields<'_> {
    /// Reads the next column, which holds `variable`.
    pub(crate) fn next<T: Column>(&mut self, variable: &str) -> Result<T> {
        let unreadable = || Error::protocol(format!("no readable value for #{{{variable}}}"));
        let (column, rest) = escape::until(self.rest, b'|').ok_or_else(unreadable)?;
        self.rest = rest;
        let value = if T::QUOTED {
            T::parse(&escape::unescape(column), self.daemon)
        } else {
            T::parse(column, self.daemon)
        };
        value.ok_or_else(unreadable)
    }
}

/// The output of a call, and the daemon that gave it.
pub(crate) struct Rows {
    pub bytes: Vec<u8>,
    pub daemon: Daemon,
}

impl Rows {
    pub fn all<T: Row>(&self) -> Result<Vec<T>> {
        let tag = Finder::new(T::TAG);
        let mut fields = Fields {
            rest: &self.bytes,
            daemon: &self.daemon,
        };
        let mut rows = Vec::new();
        while let Some(at) = tag.find(fields.rest) {
            fields.rest = &fields.rest[at + T::TAG.len()..];
            rows.push(T::read(&mut fields)?);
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

impl Call<'_> {
    /// Runs the call for its rows. A hook that fails beside it does not make it fail.
    pub fn rows(self) -> Result<Rows> {
        self.try_rows().map_err(Failure::into_error)
    }

    /// As [`rows`](Self::rows), for a caller that knows a way round some obstacle.
    pub fn try_rows(self) -> Result<Rows, Failure> {
        let call = self.confirm_with(Command::print(Trailer::TEMPLATE));
        call.try_finish(|reply| {
            let trailer = match Trailer::find(&reply.stdout) {
                Some(trailer) => trailer,
                None if reply.status == 0 => return Verdict::CutShort,
                None => return Verdict::Refused,
            };
            if let Err(error) = trailer.details.version.require(Since::BASE) {
                return Verdict::Failed(error);
            }
            let daemon = call
                .daemon
                .cloned()
                .unwrap_or_else(|| Daemon::new(call.tmux, trailer.pid));
            daemon.learn(trailer.details);
            reply.stdout.truncate(trailer.start);
            Verdict::Done(Rows {
                bytes: mem::take(&mut reply.stdout),
                daemon,
            })
        })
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
        match self.then(command.printing::<T>()).listing()? {
            Some(rows) => rows.all(),
            None => Ok(Vec::new()),
        }
    }

    /// Prints a `T` for `target`. For a missing target tmux would print another's.
    pub fn show<T: Row>(self, target: &str) -> Self {
        let show = Command::new("display-message").args(["-p", "-t", target, &template::<T>()]);
        self.require(target).then(show)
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
}

/// The last row of every reading. It names the daemon, and shows that no command failed.
struct Trailer {
    /// Where in the output it starts.
    start: usize,
    pid: u32,
    details: Details,
}

impl Trailer {
    const TAG: &str = "<tmuxkit-daemon>";
    const TEMPLATE: &str = "<tmuxkit-daemon>#{pid}|#{start_time}|#{version}|";

    fn find(output: &[u8]) -> Option<Self> {
        let start = output.rfind(Self::TAG)?;
        let rest = &output[start + Self::TAG.len()..];
        let (pid, rest) = rest.split_once_str("|")?;
        let (started, rest) = rest.split_once_str("|")?;
        let (version, _) = rest.split_once_str("|")?;
        let details = Details {
            started: digits(started)?,
            version: Version::from_name(version.to_str().ok()?)?,
        };
        Some(Self {
            start,
            pid: digits(pid)?,
            details,
        })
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

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_output_reads_as_rows_or_a_protocol_error(
            output in r"(<Sample>|<tmuxkit-daemon>|[0-9|\\$a\n]){0,30}",
        ) {
            let trailer = Trailer::find(output.as_bytes());
            prop_assert!(trailer.is_none_or(|trailer| trailer.start < output.len()));

            let daemon = Daemon::new(&crate::Server::from_socket("/nonexistent")?.tmux, 1);
            match (Rows { bytes: output.clone().into(), daemon }).all::<Sample>() {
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
