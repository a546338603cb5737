//! The messages of tmux's socket protocol, version 8.
//!
//! Each is four native-endian `u32` (type, total length, version, pid) and a payload. Up to 3.5a
//! the length is a `u16` followed by `u16` flags, which is the same bytes on little-endian.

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
const LONGEST: usize = 16384;
pub(super) const PAYLOAD_LIMIT: usize = LONGEST - HEADER;
/// In the length word, from 3.6: a descriptor comes with this message.
const HAS_DESCRIPTOR: u32 = 0x8000_0000;

pub(super) const FLAG_NO_START: u64 = 0x1000;
pub(super) const FLAG_CONTROL: u64 = 0x2000;
pub(super) const FLAG_UTF8: u64 = 0x10000;

/// What a client sends.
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
    /// Adds a message. The caller keeps the payload within [`PAYLOAD_LIMIT`].
    pub fn push(&mut self, kind: Outgoing, payload: &[&[u8]]) {
        let length = (HEADER + payload.iter().map(|part| part.len()).sum::<usize>()) as u32;
        let mark = if matches!(kind, Outgoing::Stdin | Outgoing::Stdout) {
            HAS_DESCRIPTOR
        } else {
            0
        };
        for word in [kind as u32, length | mark, PROTOCOL, u32::MAX] {
            self.0.extend(word.to_ne_bytes());
        }
        payload
            .iter()
            .for_each(|part| self.0.extend_from_slice(part));
    }

    /// Adds a NUL-ended string, unless no message could hold it. tmux's client skips those too.
    pub fn push_text(&mut self, kind: Outgoing, text: &[u8]) {
        if text.len() < PAYLOAD_LIMIT {
            self.push(kind, &[text, b"\0"]);
        }
    }

    pub fn push_command(&mut self, args: &[Vec<u8>]) {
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

/// The first message in `bytes` and its length, or `None` while it is incomplete.
pub(super) fn decode(bytes: &[u8]) -> Result<Option<(Incoming<'_>, usize)>> {
    let Some(([kind, length, version, _], _)) = words(bytes) else {
        return Ok(None);
    };
    if kind == 12 {
        return Ok(Some((Incoming::OtherVersion, HEADER)));
    }
    let length = length as u32 as usize;
    if !(HEADER..=LONGEST).contains(&length) || version as u32 & 0xff != PROTOCOL {
        return Err(Error::protocol(format!(
            "a message claims length {length} and protocol version {version}"
        )));
    }
    let Some(payload) = bytes.get(HEADER..length) else {
        return Ok(None);
    };
    let message = match kind {
        210 => Some(Incoming::Shutdown),
        203 if payload.is_empty() => Some(Incoming::Exit {
            status: 0,
            message: b"",
        }),
        203 => words(payload).map(|([status], rest)| Incoming::Exit {
            status,
            message: c_string(rest),
        }),
        218 | 307 => Some(Incoming::Nothing),
        300 => words(payload).map(|([stream, fd], rest)| Incoming::ReadOpen {
            stream,
            fd,
            path: c_string(rest),
        }),
        303 => words(payload).map(|([stream, fd, flags], rest)| Incoming::WriteOpen {
            stream,
            fd,
            flags,
            path: c_string(rest),
        }),
        304 => words(payload).map(|([stream], data)| Incoming::Write { stream, data }),
        306 => words(payload).map(|([stream], _)| Incoming::WriteClose { stream }),
        _ => None,
    };
    let unknown = || {
        Error::protocol(format!(
            "unknown message of type {kind} and length {length}"
        ))
    };
    Ok(Some((message.ok_or_else(unknown)?, length)))
}

fn words<const N: usize>(mut bytes: &[u8]) -> Option<([i32; N], &[u8])> {
    let mut words = [0; N];
    for word in &mut words {
        let (first, rest) = bytes.split_first_chunk()?;
        (*word, bytes) = (i32::from_ne_bytes(*first), rest);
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

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_bytes_decode_within_their_bounds(
            kind in prop_oneof![any::<u32>(), 200..220u32, 300..310u32],
            length in prop_oneof![any::<u32>(), 0..64u32],
            payload in prop::collection::vec(any::<u8>(), 0..48),
        ) {
            let bytes = message(kind, length, &payload);
            match decode(&bytes) {
                Ok(Some((_, used))) => prop_assert!((HEADER..=bytes.len()).contains(&used)),
                Ok(None) => prop_assert!(length as usize > bytes.len() && length as usize <= LONGEST),
                Err(error) => prop_assert!(matches!(error, Error::Protocol { .. }), "{error}"),
            }
        }

        #[test]
        fn a_write_decodes_only_once_it_is_whole(data in prop::collection::vec(any::<u8>(), 0..64)) {
            let bytes = message(304, 20 + data.len() as u32, &[&1i32.to_ne_bytes()[..], &data].concat());
            for cut in 0..bytes.len() {
                prop_assert_eq!(decode(&bytes[..cut])?, None);
            }
            prop_assert_eq!(decode(&bytes)?, Some((Incoming::Write { stream: 1, data: &data }, bytes.len())));
        }
    }
}
