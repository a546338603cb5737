//! Paste buffers.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::SystemTime;

use crate::base::error::{Error, Kind, Result};
use crate::base::text::Text;
use crate::command::{Call, Command, Operate, operate_through};
use crate::objects::name::Named;
use crate::objects::server::Server;
use crate::record::declare::row;
use crate::transport::{self, INPUT_LIMIT};

/// The most bytes of contents that may go in the command line. That saves a round trip, but the
/// contents then show in tmux's log.
const INLINE: usize = 8000;

row! {
    /// One paste buffer, as tmux described it when it was read.
    #[derive(Debug, Clone, PartialEq, Eq)]
    #[non_exhaustive]
    pub BufferInfo {
        /// The buffer's name.
        name: Text = "buffer_name",
        /// The buffer's length in bytes.
        size: u32 = "buffer_size",
        /// When the buffer was last set.
        created: SystemTime = "buffer_created",
    }
}

row! {
    /// A buffer that was there before a copy was made.
    Earlier {
        name: Text = "buffer_name",
    }
}

/// A server's paste buffers; see [`Server::buffers`]. A buffer holds any bytes: at least one, and
/// at most 64 MiB.
#[derive(Debug, Clone)]
pub struct Buffers {
    server: Server,
}

operate_through!(Buffers, server);

impl Server {
    /// Returns the server's paste buffers.
    #[must_use]
    pub fn buffers(&self) -> Buffers {
        Buffers {
            server: self.clone(),
        }
    }
}

/// Whether `bytes` can fill a buffer as an argument, for which tmux does not wait.
pub(crate) fn is_inline(bytes: &[u8]) -> bool {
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
            command("set-buffer", name)
                .arg("--")
                .secret(OsStr::from_bytes(bytes)),
        )
    } else {
        call.stdin(bytes)
            .then(command("load-buffer", name).arg("-"))
    }
}

/// Adds to `call` what deletes the buffer `name`. Before 3.4 deleting a missing buffer deletes the
/// newest one, so it is first made to exist.
pub(crate) fn discard<'a>(call: Call<'a>, name: &OsStr) -> Call<'a> {
    call.support(command("set-buffer", name).arg("-"))
        .then(command("delete-buffer", name))
}

/// Builds a command that acts on `buffer`.
fn command(name: &str, buffer: &OsStr) -> Command {
    Command::new(name).arg("-b").arg(buffer)
}

fn find<'a>(buffers: &'a [BufferInfo], name: &OsStr) -> Option<&'a BufferInfo> {
    buffers
        .iter()
        .find(|buffer| buffer.name.as_bytes() == name.as_bytes())
}

fn not_empty(contents: &[u8]) -> Result<&[u8]> {
    let refusal = || Error::invalid("buffer", "tmux cannot hold an empty one; delete it instead");
    (!contents.is_empty())
        .then_some(contents)
        .ok_or_else(refusal)
}

fn missing(name: &OsStr) -> Error {
    Error::not_found(Kind::Buffer, name.display())
}

impl Buffers {
    fn call(&self) -> Call<'_> {
        self.server.call()
    }

    /// Starts a call that may give a buffer this name. A name that tmux would change is refused.
    fn call_naming(&self, name: &OsStr) -> Result<Call<'_>> {
        let name = Named::Buffer.check(name)?;
        Ok(self.call().guard(name.refuse_unknown_characters()))
    }

    /// Lists every buffer, newest first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// server.buffers().set("old", "first")?;
    /// server.buffers().set("new", "second")?;
    /// let buffers = server.buffers().list()?;
    /// assert_eq!(buffers[0].name, "new");
    /// assert_eq!(buffers[0].size, 6);
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error).
    #[doc(alias = "list-buffers")]
    pub fn list(&self) -> Result<Vec<BufferInfo>> {
        self.call().list(Command::new("list-buffers"))
    }

    /// Returns the exact contents of a buffer.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// server.buffers().set("data", b"\x00\xff")?;
    /// assert_eq!(server.buffers().get("data")?.as_bytes(), b"\x00\xff");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`NotFound`](Error::NotFound).
    #[doc(alias = "show-buffer")]
    pub fn get(&self, name: impl AsRef<OsStr>) -> Result<Text> {
        // Nothing can be printed after a buffer, so a long one's size has to show that all of it
        // came. A short one comes in one piece.
        const ONE_PIECE: usize = 4096;
        const READINGS: usize = 10;
        self.operate(|this| {
            let name = name.as_ref();
            // Unlike `save-buffer`, this has no hook that could print into it.
            let show = || this.call().then(command("show-buffer", name));
            for _ in 0..READINGS {
                let contents = show().output()?;
                // No buffer is empty.
                if contents.is_empty() {
                    break;
                }
                if contents.len() < ONE_PIECE {
                    return Ok(contents.into());
                }
                let size = find(&this.list()?, name).map(|buffer| buffer.size as usize);
                if size == Some(contents.len()) {
                    return Ok(contents.into());
                }
            }
            Err(show().cut_short())
        })
    }

    /// Creates or replaces a buffer.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// server.buffers().set("greeting", "hello")?;
    /// assert_eq!(server.buffers().get("greeting")?, "hello");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error), and [`InvalidInput`](Error::InvalidInput) for a name that tmux
    /// would change, or for empty contents, which it cannot hold.
    #[doc(alias = "set-buffer")]
    pub fn set(&self, name: impl AsRef<OsStr>, contents: impl AsRef<[u8]>) -> Result<()> {
        let name = name.as_ref();
        let contents = contents.as_ref();
        let call = self.call_naming(name)?;
        fill(call, name, not_empty(contents)?, false).run()
    }

    /// Makes a copy, as copy mode does, and returns the name that tmux has given it.
    ///
    /// The next paste gives it, which from tmux 3.4 is never so of a buffer that [`set`](Self::set)
    /// has named. tmux keeps the last `buffer-limit` copies. If others of the same length are made
    /// at the same moment, this reads them to tell which is its own.
    ///
    /// ```
    #[doc = crate::objects::example::with_a_client!()]
    /// use tmuxkit::Key;
    ///
    /// let name = server.buffers().push("20909f1")?;
    /// assert_eq!(server.buffers().get(&name)?, "20909f1");
    ///
    /// // The person pastes.
    /// terminal.send_keys([Key::Ctrl('b'), Key::Char(']')])?;
    /// work.pane.wait_for_text("20909f1", patience)?;
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// The [usual errors](Error); [`InvalidInput`](Error::InvalidInput) for empty contents;
    /// [`NotFound`](Error::NotFound) if the copy has been removed at once, as by a hook.
    #[doc(alias = "set-buffer", alias = "load-buffer")]
    pub fn push(&self, contents: impl AsRef<[u8]>) -> Result<Text> {
        let contents = not_empty(contents.as_ref())?;
        self.operate(|this| {
            // tmux serves other clients while it loads, so the newest buffer may be one of theirs.
            let list = || Command::new("list-buffers");
            let rows = (this.call().stdin(contents))
                .support(list().printing::<Earlier>())
                .then(Command::new("load-buffer").arg("-"))
                .support(list().printing::<BufferInfo>())
                .rows()?;
            let earlier = BTreeSet::from_iter(rows.all()?.into_iter().map(|row: Earlier| row.name));
            let mut new: Vec<BufferInfo> = rows.all()?;
            new.retain(|it| it.size as usize == contents.len() && !earlier.contains(&it.name));
            for BufferInfo { name, .. } in &new {
                if new.len() == 1 || this.holds(name, contents)? {
                    return Ok(name.clone());
                }
            }
            Err(Error::not_found(Kind::Buffer, "that was just copied"))
        })
    }

    fn holds(&self, name: &Text, contents: &[u8]) -> Result<bool> {
        match self.get(name) {
            Err(Error::NotFound { .. }) => Ok(false),
            held => Ok(held?.as_bytes() == contents),
        }
    }

    /// Adds to the end of a buffer, creating the buffer if it is missing.
    ///
    /// If `contents` is over 8,000 bytes or has a NUL byte, this reads the buffer and writes it
    /// back, so a change that somebody else makes in between is lost.
    ///
    /// It always reads the buffer's size first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let buffers = server.buffers();
    /// buffers.append("notes", "one\n")?;
    /// buffers.append("notes", "two\n")?;
    /// assert_eq!(buffers.get("notes")?, "one\ntwo\n");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`set`](Self::set).
    pub fn append(&self, name: impl AsRef<OsStr>, contents: impl AsRef<[u8]>) -> Result<()> {
        self.operate(|this| {
            let name = name.as_ref();
            let contents = contents.as_ref();
            let call = this.call_naming(name)?;
            let old_size = find(&this.list()?, name).map(|buffer| buffer.size as usize);
            if old_size.unwrap_or(0) + contents.len() > INPUT_LIMIT {
                return Err(Error::too_large("the buffer", INPUT_LIMIT));
            }
            if old_size.is_none() {
                return this.set(name, contents);
            }
            if is_inline(contents) {
                let append = Command::new("set-buffer")
                    .args(["-a", "-b"])
                    .arg(name)
                    .arg("--")
                    .secret(OsStr::from_bytes(contents));
                return call.then(append).run();
            }
            let mut whole = this.get(name)?.into_bytes();
            whole.extend_from_slice(contents);
            this.set(name, whole)
        })
    }

    /// Creates or replaces a buffer with the contents of a file.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let file = server.dir().join("notes.txt");
    /// std::fs::write(&file, "hello")?;
    /// server.buffers().load("notes", &file)?;
    /// assert_eq!(server.buffers().get("notes")?, "hello");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`set`](Self::set), and [`Io`](Error::Io) if the file cannot be read.
    #[doc(alias = "load-buffer")]
    pub fn load(&self, name: impl AsRef<OsStr>, file: impl AsRef<Path>) -> Result<()> {
        self.operate(|this| {
            let deadline = this.limits().step();
            let contents = transport::read_file(file.as_ref(), deadline)?;
            this.set(name, contents)
        })
    }

    /// Writes a buffer to a file, replacing what the file held.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let file = server.dir().join("notes.txt");
    /// server.buffers().set("notes", "hello")?;
    /// server.buffers().save("notes", &file)?;
    /// assert_eq!(std::fs::read_to_string(&file)?, "hello");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`get`](Self::get), and [`Io`](Error::Io) if the file cannot be written.
    #[doc(alias = "save-buffer")]
    pub fn save(&self, name: impl AsRef<OsStr>, file: impl AsRef<Path>) -> Result<()> {
        self.operate(|this| {
            let contents = this.get(name)?;
            let deadline = this.limits().step();
            transport::write_file(file.as_ref(), contents.as_bytes(), deadline)
        })
    }

    /// Renames a buffer.
    ///
    /// It reads which buffers there are first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let buffers = server.buffers();
    /// buffers.set("draft", "hello")?;
    /// buffers.rename("draft", "final")?;
    /// assert_eq!(buffers.get("final")?, "hello");
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`get`](Self::get), [`AlreadyExists`](Error::AlreadyExists), and
    /// [`InvalidInput`](Error::InvalidInput) for a name that tmux would change.
    pub fn rename(&self, from: impl AsRef<OsStr>, to: impl AsRef<OsStr>) -> Result<()> {
        self.operate(|this| {
            let from = from.as_ref();
            let to = to.as_ref();
            let call = this.call_naming(to)?;
            // Releases differ: some rename the newest buffer for a missing one, and some overwrite.
            let buffers = this.list()?;
            if find(&buffers, from).is_none() {
                return Err(missing(from));
            }
            if from == to {
                return Ok(());
            }
            if find(&buffers, to).is_some() {
                return Err(Error::AlreadyExists {
                    kind: Kind::Buffer,
                    target: to.display().to_string(),
                    command: None,
                });
            }
            call.then(command("set-buffer", from).arg("-n").arg(to))
                .run()
        })
    }

    /// Deletes a buffer. If it is missing, no other buffer is deleted in its place.
    ///
    /// It reads which buffers there are first.
    ///
    /// ```
    /// # let server = tmuxkit::testing::TestServer::new()?;
    /// let buffers = server.buffers();
    /// buffers.set("draft", "hello")?;
    /// buffers.delete("draft")?;
    /// assert!(buffers.list()?.is_empty());
    /// # Ok::<(), tmuxkit::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`get`](Self::get).
    #[doc(alias = "delete-buffer")]
    pub fn delete(&self, name: impl AsRef<OsStr>) -> Result<()> {
        self.operate(|this| {
            let name = name.as_ref();
            // Look first, so that a missing name changes nothing.
            if find(&this.list()?, name).is_none() {
                return Err(missing(name));
            }
            // Look again in the same invocation, in case the buffer has just gone.
            let list = Command::new("list-buffers").printing::<BufferInfo>();
            let call = discard(this.call().support(list), name);
            let before: Vec<BufferInfo> = call.rows()?.all()?;
            match find(&before, name) {
                Some(_) => Ok(()),
                None => Err(missing(name)),
            }
        })
    }
}
