//! Paste buffers.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::SystemTime;

use crate::base::deadline::Deadline;
use crate::base::error::{Error, Kind, Result};
use crate::base::text::Text;
use crate::command::{Call, Command, Verdict};
use crate::objects::name::Named;
use crate::objects::server::Server;
use crate::record::declare::row;
use crate::transport::{self, INPUT_LIMIT};

/// Up to here, contents can go in the command line. That saves a round trip, and shows in tmux's log.
const INLINE: usize = 8000;

row! {
    /// One paste buffer, as tmux described it when it was read.
    #[derive(Debug, Clone, PartialEq, Eq)]
    #[non_exhaustive]
    pub BufferInfo {
        /// Its name.
        name: Text = "buffer_name",
        /// Its length in bytes.
        size: u32 = "buffer_size",
        /// When it was last set.
        created: SystemTime = "buffer_created",
    }
}

/// A server's paste buffers; see [`Server::buffers`]. Each holds any bytes, from 1 to 64 MiB.
#[derive(Debug, Clone)]
pub struct Buffers {
    server: Server,
}

impl Server {
    /// Its paste buffers.
    #[must_use]
    pub fn buffers(&self) -> Buffers {
        Buffers {
            server: self.clone(),
        }
    }
}

fn is_inline(bytes: &[u8]) -> bool {
    bytes.len() <= INLINE && !bytes.contains(&0)
}

/// Adds to `call` what makes the buffer `name` hold `bytes`.
pub(crate) fn fill<'a>(
    call: Call<'a>,
    name: &OsStr,
    bytes: &'a [u8],
    may_inline: bool,
) -> Call<'a> {
    if may_inline && is_inline(bytes) {
        call.then(
            Command::new("set-buffer")
                .arg("-b")
                .arg(name)
                .operand(OsStr::from_bytes(bytes)),
        )
    } else {
        call.stdin(bytes)
            .then(Command::new("load-buffer").arg("-b").arg(name).arg("-"))
    }
}

/// Adds to `call` what deletes the buffer `name`. Before 3.4 deleting a missing buffer deletes the
/// newest one, so it is first made to exist.
pub(crate) fn discard<'a>(call: Call<'a>, name: &OsStr) -> Call<'a> {
    call.support(Command::new("set-buffer").arg("-b").arg(name).arg("-"))
        .then(Command::new("delete-buffer").arg("-b").arg(name))
}

fn missing(name: &OsStr) -> Error {
    Error::not_found(Kind::Buffer, name.display())
}

impl Buffers {
    fn call(&self) -> Call<'_> {
        self.server.tmux.call()
    }

    /// Every buffer, newest first.
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-buffers")]
    pub fn list(&self) -> Result<Vec<BufferInfo>> {
        self.call().list(Command::new("list-buffers"))
    }

    /// The exact contents of a buffer.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`NotFound`](Error::NotFound).
    #[doc(alias = "show-buffer")]
    pub fn get(&self, name: impl AsRef<OsStr>) -> Result<Text> {
        let call = self
            .call()
            .then(Command::new("save-buffer").arg("-b").arg(name).arg("-"));
        call.finish(|reply| match reply.status {
            // No buffer is empty.
            0 if reply.stdout.is_empty() => Verdict::CutShort,
            0 => Verdict::Done(std::mem::take(&mut reply.stdout).into()),
            _ => Verdict::Refused,
        })
    }

    /// Creates or replaces a buffer.
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) for a name that tmux
    /// would change, or for empty contents, which it cannot hold.
    #[doc(alias = "set-buffer")]
    pub fn set(&self, name: impl AsRef<OsStr>, contents: impl AsRef<[u8]>) -> Result<()> {
        let call = self.call().guard(
            Named::Buffer
                .check(name.as_ref())?
                .refuse_unknown_characters(),
        );
        match contents.as_ref() {
            [] => Err(Error::invalid(
                "buffer",
                "tmux cannot hold an empty one; delete it instead",
            )),
            contents => fill(call, name.as_ref(), contents, false).run(),
        }
    }

    /// Adds to the end of a buffer, creating it if it is missing.
    ///
    /// Over 8,000 bytes, or with a NUL byte, it reads the buffer and writes it back, so another
    /// writer in between is lost.
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn append(&self, name: impl AsRef<OsStr>, contents: impl AsRef<[u8]>) -> Result<()> {
        let (name, contents) = (name.as_ref(), contents.as_ref());
        let call = self
            .call()
            .guard(Named::Buffer.check(name)?.refuse_unknown_characters());
        let size = self
            .list()?
            .iter()
            .find(|buffer| buffer.name.as_bytes() == name.as_bytes())
            .map(|buffer| buffer.size);
        if size.unwrap_or(0) as usize + contents.len() > INPUT_LIMIT {
            return Err(Error::TooLarge {
                what: "the buffer".into(),
                limit: INPUT_LIMIT,
            });
        }
        match size {
            None => self.set(name, contents),
            Some(_) if is_inline(contents) => call
                .then(
                    Command::new("set-buffer")
                        .args(["-a", "-b"])
                        .arg(name)
                        .operand(OsStr::from_bytes(contents)),
                )
                .run(),
            Some(_) => self.set(name, [self.get(name)?.as_bytes(), contents].concat()),
        }
    }

    /// Creates or replaces a buffer with the contents of a file.
    ///
    /// # Errors
    /// As [`set`](Self::set), and [`Io`](Error::Io) if the file cannot be read.
    #[doc(alias = "load-buffer")]
    pub fn load(&self, name: impl AsRef<OsStr>, file: impl AsRef<Path>) -> Result<()> {
        self.set(
            name,
            transport::read_file(file.as_ref(), Deadline::after(self.server.tmux.timeout))?,
        )
    }

    /// Writes a buffer to a file, replacing what was there.
    ///
    /// # Errors
    /// As [`get`](Self::get), and [`Io`](Error::Io) if the file cannot be written.
    #[doc(alias = "save-buffer")]
    pub fn save(&self, name: impl AsRef<OsStr>, file: impl AsRef<Path>) -> Result<()> {
        transport::write_file(
            file.as_ref(),
            self.get(name)?.as_bytes(),
            Deadline::after(self.server.tmux.timeout),
        )
    }

    /// Renames a buffer.
    ///
    /// # Errors
    /// As [`get`](Self::get), [`AlreadyExists`](Error::AlreadyExists), and
    /// [`InvalidInput`](Error::InvalidInput) for a name that tmux would change.
    pub fn rename(&self, from: impl AsRef<OsStr>, to: impl AsRef<OsStr>) -> Result<()> {
        let (from, to) = (from.as_ref(), to.as_ref());
        let call = self
            .call()
            .guard(Named::Buffer.check(to)?.refuse_unknown_characters());
        // Releases differ: some rename the newest buffer for a missing one, and some overwrite.
        let buffers = self.list()?;
        match [from, to].map(|name| {
            buffers
                .iter()
                .any(|buffer| buffer.name.as_bytes() == name.as_bytes())
        }) {
            [false, _] => Err(missing(from)),
            [true, true] if from == to => Ok(()),
            [true, true] => Err(Error::AlreadyExists {
                kind: Kind::Buffer,
                target: to.display().to_string(),
                command: None,
            }),
            [true, false] => call
                .then(
                    Command::new("set-buffer")
                        .arg("-b")
                        .arg(from)
                        .arg("-n")
                        .arg(to),
                )
                .run(),
        }
    }

    /// Deletes a buffer, and never another in its place.
    ///
    /// # Errors
    /// As [`get`](Self::get).
    #[doc(alias = "delete-buffer")]
    pub fn delete(&self, name: impl AsRef<OsStr>) -> Result<()> {
        let name = name.as_ref();
        let has = |buffers: Vec<BufferInfo>| {
            buffers
                .iter()
                .any(|buffer| buffer.name.as_bytes() == name.as_bytes())
        };
        let list = Command::new("list-buffers").printing::<BufferInfo>();
        // Asked first so that a missing name changes nothing, and again in case it has just gone.
        if has(self.list()?) && has(discard(self.call().support(list), name).rows()?.all()?) {
            Ok(())
        } else {
            Err(missing(name))
        }
    }
}
