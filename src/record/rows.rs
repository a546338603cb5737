//! Reads rows out of tmux's output.
//!
//! A row is a tag such as `<PaneInfo>` and then columns that each end in `|`. Quoting puts a
//! backslash before any `<` or `|` in a value, so a value can hold any byte, and whatever a user's
//! hook prints between rows is passed over.

use std::fmt;

use bstr::ByteSlice;

use super::Column;
use crate::base::error::{Error, Result};
use crate::base::release::Since;
use crate::base::version::Version;
use crate::command::{Call, Command, Daemon, escape};

/// The last row of every reading. It names the daemon, and shows that no command failed.
const TRAILER: &str = "<tmuxkit-daemon>#{pid}|#{start_time}|#{version}|";

pub trait Row: Sized {
    const TAG: &'static str;

    fn columns(template: &mut String);
    fn read(fields: &mut Fields<'_>) -> Result<Self>;
}

/// The format that prints a `T`.
pub(crate) fn template<T: Row>() -> String {
    let mut template = String::from(T::TAG);
    T::columns(&mut template);
    template
}

pub(crate) fn column_format<T: Column>(template: &mut String, variable: &str) {
    template.extend([
        T::LEAD,
        if T::QUOTED { "#{q:" } else { "#{" },
        variable,
        "}|",
    ]);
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
    pub(crate) fn next<T: Column>(&mut self, variable: &str) -> Result<T> {
        let value = escape::until(self.rest, b'|').and_then(|(column, rest)| {
            self.rest = rest;
            if T::QUOTED {
                T::parse(&escape::unescape(column), self.daemon)
            } else {
                T::parse(column, self.daemon)
            }
        });
        value.ok_or_else(|| Error::protocol(format!("no readable value for #{{{variable}}}")))
    }
}

/// The output of a call, and the daemon that gave it.
pub(crate) struct Rows {
    pub bytes: Vec<u8>,
    pub daemon: Daemon,
}

impl Rows {
    pub fn all<T: Row>(&self) -> Result<Vec<T>> {
        let (mut rows, mut fields) = (
            Vec::new(),
            Fields {
                rest: &self.bytes,
                daemon: &self.daemon,
            },
        );
        while let Some((_, rest)) = fields.rest.split_once_str(T::TAG.as_bytes()) {
            fields.rest = rest;
            rows.push(T::read(&mut fields)?);
        }
        Ok(rows)
    }

    pub fn first<T: Row>(&self) -> Result<T> {
        let (_, rest) = self
            .bytes
            .split_once_str(T::TAG.as_bytes())
            .ok_or_else(|| Error::protocol(format!("no {} row", T::TAG)))?;
        T::read(&mut Fields {
            rest,
            daemon: &self.daemon,
        })
    }
}

impl Call<'_> {
    /// Runs the call for its output. A hook that fails beside it does not make it fail.
    pub fn rows(self) -> Result<Rows> {
        let call = self.confirm_with(Command::new("display-message").args(["-p", TRAILER]));
        call.finish(|reply| {
            let Some((at, pid, started, version)) = trailer(&reply.stdout) else {
                return Err((reply.status == 0).then(|| call.cut_short()));
            };
            version.require(Since::BASE)?;
            let daemon = call
                .daemon
                .cloned()
                .unwrap_or_else(|| Daemon::new(call.tmux, pid, None));
            daemon.learn((started, version));
            reply.stdout.truncate(at);
            Ok(Rows {
                bytes: std::mem::take(&mut reply.stdout),
                daemon,
            })
        })
    }

    /// As [`rows`](Self::rows), for listings. On a daemon with no session most of them fail.
    pub fn listing(self) -> Result<Option<Rows>> {
        match self.rows() {
            Err(Error::Tmux { message, .. }) if message == "no current target" => Ok(None),
            rows => rows.map(Some),
        }
    }

    /// Every row that `command` lists.
    pub fn list<T: Row>(self, command: Command) -> Result<Vec<T>> {
        self.then(command.arg("-F").arg(template::<T>()))
            .listing()?
            .map_or(Ok(Vec::new()), |rows| rows.all())
    }

    /// Prints a `T` for `target`. For a missing target tmux would print another's.
    pub fn show<T: Row>(self, target: &str) -> Self {
        self.require(target)
            .then(Command::new("display-message").args(["-p", "-t", target, &template::<T>()]))
    }

    pub fn read<T: Row>(self, target: &str) -> Result<T> {
        self.show::<T>(target).rows()?.first()
    }
}

/// Where the trailer starts, and what it says.
fn trailer(output: &[u8]) -> Option<(usize, u32, u64, Version)> {
    let tag = TRAILER.split('#').next()?.as_bytes();
    let at = output.rfind(tag)?;
    let mut columns = output[at + tag.len()..]
        .split(|&byte| byte == b'|')
        .map(|column| str::from_utf8(column).ok());
    let row = (
        at,
        columns.next()??.parse().ok()?,
        columns.next()??.parse().ok()?,
        columns.next()??.parse().ok()?,
    );
    columns.next().map(|_| row)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::text::Text;

    crate::record::row! {
        Sample {
            number: u32 = "a",
            text: Text = "b",
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_output_reads_as_rows_or_a_protocol_error(bytes in r"(<Sample>|<tmuxkit-daemon>|[0-9|\\$a\n]){0,30}") {
            let daemon = Daemon::new(&crate::Server::from_socket("/nonexistent")?.tmux, 1, None);
            prop_assert!(trailer(bytes.as_bytes()).is_none_or(|(at, ..)| at < bytes.len()));
            match (Rows { bytes: bytes.clone().into(), daemon }).all::<Sample>() {
                Ok(rows) => {
                    prop_assert!(rows.len() <= bytes.matches("<Sample>").count());
                    prop_assert!(rows.iter().all(|row| bytes.contains(&row.number.to_string())));
                    prop_assert!(rows.iter().all(|row| row.text.as_bytes().len() < bytes.len()));
                }
                Err(error) => prop_assert!(matches!(error, Error::Protocol { .. }), "{error}"),
            }
        }
    }
}
