//! The messages of tmux's socket protocol, version 8.
//!
//! Each is four native-endian `u32` (type, total length, version, pid) and a payload. Up to 3.5a
//! the length is a `u16` followed by `u16` flags, which is the same bytes on little-endian.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::base::error::{Error, Result};

pub(super) const KNOWN_PLATFORM: bool = cfg!(all(
    target_endian = "little",
    any(
        target_os = "linux",
        target_os = "macos",
        target_os = "freebsd",
        target_os = "netbsd",
        target_os = "openbsd"
    )
));

const PROTOCOL: u32 = 8;
const HEADER: usize = 16;
pub(super) const LONGEST: usize = 16384;
pub(super) const PAYLOAD_LIMIT: usize = LONGEST - HEADER;
/// In the length word, from 3.6: a descriptor comes with this message.
const HAS_DESCRIPTOR: u32 = 0x8000_0000;

const FLAG_NO_START: u64 = 0x1000;
pub(super) const FLAG_CONTROL: u64 = 0x2000;
const FLAG_UTF8: u64 = 0x10000;

/// In the header's last word: the sender does not give its pid there.
const NO_PID: u32 = u32::MAX;

/// The types of message that a daemon sends.
mod kind {
    pub const VERSION: i32 = 12;
    pub const EXIT: i32 = 203;
    pub const SHUTDOWN: i32 = 210;
    pub const FLAGS: i32 = 218;
    pub const READ_OPEN: i32 = 300;
    pub const WRITE_OPEN: i32 = 303;
    pub const WRITE: i32 = 304;
    pub const WRITE_CLOSE: i32 = 306;
    pub const READ_CANCEL: i32 = 307;
}

/// The types of message that a client sends.
#[derive(Clone, Copy)]
pub(super) enum Outgoing {
    Term = 101,
    TtyName = 102,
    Stdin = 104,
    Environ = 105,
    Identified = 106,
    Pid = 107,
    Cwd = 108,
    Stdout = 110,
    Flags = 111,
    Command = 200,
    Read = 301,
    ReadDone = 302,
    WriteReady = 305,
}

/// Messages on their way out, to be written at once.
#[derive(Default)]
pub(super) struct Outbox(pub Vec<u8>);

impl Outbox {
    /// All that a client with no directory or environment of its own says before it listens.
    pub fn plain_opening(flags: u64, term: &str, args: &[Vec<u8>]) -> Self {
        let mut outbox = Self::default();
        outbox.push_identity(flags, term, Path::new("/"));
        outbox.push_command(args);
        outbox
    }

    /// Adds a message. The caller keeps the payload within [`PAYLOAD_LIMIT`].
    pub fn push(&mut self, kind: Outgoing, payload: &[&[u8]]) {
        let length = HEADER + payload.iter().map(|part| part.len()).sum::<usize>();
        let mark = match kind {
            Outgoing::Stdin | Outgoing::Stdout => HAS_DESCRIPTOR,
            _ => 0,
        };
        self.0.reserve(length);
        for word in [kind as u32, length as u32 | mark, PROTOCOL, NO_PID] {
            self.0.extend(word.to_ne_bytes());
        }
        for part in payload {
            self.0.extend_from_slice(part);
        }
    }

    /// Adds the client's flags: these, and those that all our clients have.
    pub fn push_flags(&mut self, flags: u64) {
        let flags = flags | FLAG_UTF8 | FLAG_NO_START;
        self.push(Outgoing::Flags, &[&flags.to_ne_bytes()]);
    }

    /// Adds the messages that every client starts with.
    pub fn push_identity(&mut self, flags: u64, term: &str, cwd: &Path) {
        self.push_flags(flags);
        self.push_text(Outgoing::Term, term.as_bytes());
        self.push_text(Outgoing::TtyName, b"");
        self.push_text(Outgoing::Cwd, cwd.as_os_str().as_bytes());
        self.push(Outgoing::Pid, &[&std::process::id().to_ne_bytes()]);
    }

    /// Adds a variable to the client's environment.
    pub fn push_variable(&mut self, name: &[u8], value: &[u8]) {
        self.push_text(Outgoing::Environ, &[name, b"=", value].concat());
    }

    /// Adds a NUL-ended string, unless no message could hold it. tmux's client skips those too.
    fn push_text(&mut self, kind: Outgoing, text: &[u8]) {
        if text.len() < PAYLOAD_LIMIT {
            self.push(kind, &[text, b"\0"]);
        }
    }

    /// Adds all of a file that the daemon has asked for on `stream`.
    pub fn push_file(&mut self, stream: i32, contents: &[u8]) {
        const NO_ERROR: [u8; 4] = [0; 4];
        let stream = stream.to_ne_bytes();
        for chunk in contents.chunks(PAYLOAD_LIMIT - stream.len()) {
            self.push(Outgoing::Read, &[&stream, chunk]);
        }
        self.push(Outgoing::ReadDone, &[&stream, &NO_ERROR]);
    }

    /// Ends what the client says of itself, and adds its command.
    pub fn push_command(&mut self, args: &[Vec<u8>]) {
        self.push(Outgoing::Identified, &[]);
        let count = (args.len() as i32).to_ne_bytes();
        let mut payload = vec![&count[..]];
        payload.extend(args.iter().flat_map(|arg| [arg.as_slice(), b"\0"]));
        self.push(Outgoing::Command, &payload);
    }
}

/// What a daemon sends to a client that has no terminal.
#[derive(Debug, PartialEq)]
pub(super) enum Incoming<'a> {
    OtherVersion,
    Shutdown,
    Exit {
        status: i32,
        message: &'a [u8],
    },
    ReadOpen {
        stream: i32,
        fd: i32,
        path: &'a [u8],
    },
    WriteOpen {
        stream: i32,
        fd: i32,
        flags: i32,
        path: &'a [u8],
    },
    Write {
        stream: i32,
        data: &'a [u8],
    },
    WriteClose {
        stream: i32,
    },
    /// New client flags, or a cancelled read that has been answered in full already.
    Nothing,
}

/// The length of the first message in `bytes`, or `None` while it is incomplete.
pub(super) fn whole_length(bytes: &[u8]) -> Result<Option<usize>> {
    let Some(([kind, length, version, _pid], _)) = words(bytes) else {
        return Ok(None);
    };
    // Nothing after the type can be trusted in a message from another version.
    if kind == kind::VERSION {
        return Ok(Some(HEADER));
    }
    let length = length.cast_unsigned() as usize;
    if !(HEADER..=LONGEST).contains(&length) || version.cast_unsigned() & 0xff != PROTOCOL {
        return Err(Error::protocol(format!(
            "a message claims length {length} and protocol version {version}"
        )));
    }
    Ok((length <= bytes.len()).then_some(length))
}

/// Reads one whole message.
pub(super) fn decode(message: &[u8]) -> Result<Incoming<'_>> {
    let Some(([kind, _length, _version, _pid], payload)) = words(message) else {
        return Err(Error::protocol("a message has no header"));
    };
    decode_payload(kind, payload).ok_or_else(|| {
        let length = message.len();
        Error::protocol(format!(
            "unknown message of type {kind} and length {length}"
        ))
    })
}

fn decode_payload(kind: i32, payload: &[u8]) -> Option<Incoming<'_>> {
    Some(match kind {
        kind::VERSION => Incoming::OtherVersion,
        kind::SHUTDOWN => Incoming::Shutdown,
        kind::FLAGS | kind::READ_CANCEL => Incoming::Nothing,
        kind::EXIT => {
            // It may have no payload, which is the status 0.
            let ([status], message) =
                words(payload).or(payload.is_empty().then_some(([0], b"")))?;
            let message = c_string(message);
            Incoming::Exit { status, message }
        }
        kind::READ_OPEN => {
            let ([stream, fd], path) = words(payload)?;
            let path = c_string(path);
            Incoming::ReadOpen { stream, fd, path }
        }
        kind::WRITE_OPEN => {
            let ([stream, fd, flags], path) = words(payload)?;
            Incoming::WriteOpen {
                stream,
                fd,
                flags,
                path: c_string(path),
            }
        }
        kind::WRITE => {
            let ([stream], data) = words(payload)?;
            Incoming::Write { stream, data }
        }
        kind::WRITE_CLOSE => {
            let ([stream], _) = words(payload)?;
            Incoming::WriteClose { stream }
        }
        _ => return None,
    })
}

/// The first `N` numbers in `bytes`, and what follows them.
fn words<const N: usize>(mut bytes: &[u8]) -> Option<([i32; N], &[u8])> {
    let mut words = [0; N];
    for word in &mut words {
        let (first, rest) = bytes.split_first_chunk()?;
        *word = i32::from_ne_bytes(*first);
        bytes = rest;
    }
    Some((words, bytes))
}

fn c_string(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn message(kind: u32, length: u32, payload: &[u8]) -> Vec<u8> {
        [kind, length, PROTOCOL, 0]
            .iter()
            .flat_map(|word| word.to_ne_bytes())
            .chain(payload.iter().copied())
            .collect()
    }

    /// The first message in `bytes` and its length, as a connection reads it.
    fn first(bytes: &[u8]) -> Result<Option<(Incoming<'_>, usize)>> {
        match whole_length(bytes)? {
            Some(length) => Ok(Some((decode(&bytes[..length])?, length))),
            None => Ok(None),
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_bytes_decode_within_their_bounds(
            kind in prop_oneof![any::<u32>(), 200..220u32, 300..310u32],
            length in prop_oneof![any::<u32>(), 0..64u32],
            payload in prop::collection::vec(any::<u8>(), 0..48),
        ) {
            let bytes = message(kind, length, &payload);
            match first(&bytes) {
                Ok(Some((_, used))) => prop_assert!((HEADER..=bytes.len()).contains(&used)),
                Ok(None) => prop_assert!((bytes.len() + 1..=LONGEST).contains(&(length as usize))),
                Err(error) => prop_assert!(matches!(error, Error::Protocol { .. }), "{error}"),
            }
        }

        #[test]
        fn a_write_decodes_only_once_it_is_whole(
            data in prop::collection::vec(any::<u8>(), 0..64),
        ) {
            let payload = [&1i32.to_ne_bytes()[..], &data].concat();
            let bytes = message(kind::WRITE as u32, (HEADER + payload.len()) as u32, &payload);
            for cut in 0..bytes.len() {
                prop_assert_eq!(first(&bytes[..cut])?, None);
            }
            let write = Incoming::Write { stream: 1, data: &data };
            prop_assert_eq!(first(&bytes)?, Some((write, bytes.len())));
        }
    }
}
