//! A control-mode client, and the lines that it is sent.

use std::os::fd::{AsFd, BorrowedFd};

use bstr::ByteSlice;
use rustix::event::{PollFd, PollFlags};

use crate::base::error::{Error, Result};
use crate::base::id::PaneId;
use crate::base::text;
use crate::command::{Operate, escape};
use crate::host::stream::{self, Received};
use crate::objects::session::Session;
use crate::transport::control::Control;

/// The most bytes that may wait for the end of their line.
const LINE_LIMIT: usize = 1024 * 1024;

/// The most bytes that are read at a time.
pub(super) const CHUNK: usize = 64 * 1024;

/// The notifications that a comparison of two readings also reveals.
const STRUCTURAL: [&str; 7] = [
    "%layout-change",
    "%pane-mode-changed",
    "%session",
    "%window-",
    "%unlinked-window-",
    "%client-",
    "%paste-buffer-",
];

/// What one line says.
#[derive(Debug, PartialEq)]
pub(super) enum Notification<'a> {
    Output(PaneId, Vec<u8>),
    /// Something that has a typed event has changed.
    Changed,
    /// A notification with no typed event.
    Other(&'a [u8]),
    /// Part of a command's reply.
    Reply,
}

pub(super) fn parse(line: &[u8]) -> Notification<'_> {
    let (name, rest) = line.split_once_str(" ").unwrap_or((line, b""));
    if name == b"%output"
        && let Some((pane, data)) = rest.split_once_str(" ")
        && let Some(pane) = PaneId::from_bytes(pane)
    {
        return Notification::Output(pane, escape::unescape(data).into());
    }
    match name {
        b"%begin" | b"%end" | b"%error" => Notification::Reply,
        _ if STRUCTURAL.iter().any(|start| name.starts_with_str(start)) => Notification::Changed,
        [b'%', ..] => Notification::Other(line),
        _ => Notification::Reply,
    }
}

pub(super) struct Connection {
    control: Control,
    /// What has been read and not yet given out.
    pending: Vec<u8>,
}

impl Connection {
    /// Attaches to `session` without changing its size, selection or environment.
    pub fn attach(session: &Session, with_output: bool) -> Result<Self> {
        let flags = if with_output {
            "ignore-size"
        } else {
            "ignore-size,no-output"
        };
        let call = session
            .call()
            .then(session.command("attach-session").args(["-E", "-f", flags]));
        let deadline = call.tmux().limits().step();
        let control = call
            .tmux()
            .endpoint
            .control(&call.argv(), deadline)
            .map_err(|fault| call.fault(fault))?;
        let mut connection = Self {
            control,
            pending: Vec::new(),
        };
        while !connection.pending.contains_str("%session-changed ") {
            let mut fds = connection
                .fds()
                .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
            stream::wait(&mut fds, deadline).map_err(|fault| call.fault(fault))?;
            if !connection.fill()? {
                session.info()?;
                return Err(Error::protocol("tmux turned the control client away"));
            }
        }
        Ok(connection)
    }

    pub fn fds(&self) -> [BorrowedFd<'_>; 2] {
        [self.control.output.as_fd(), self.control.connection.as_fd()]
    }

    /// Reads what has come. False once the client has been told to go and nothing is left.
    fn fill(&mut self) -> Result<bool> {
        let mut buffer = [0; CHUNK];
        let count = match stream::read_some(&self.control.output, &mut buffer)? {
            Received::Bytes(count) => count,
            Received::Nothing => return self.control.is_attached(),
            Received::End => return Ok(false),
        };
        self.control.in_flight = None;
        self.pending.extend_from_slice(&buffer[..count]);
        if self.pending.len() > LINE_LIMIT {
            return Err(Error::too_large(
                "a line from tmux's control mode",
                LINE_LIMIT,
            ));
        }
        Ok(true)
    }

    /// Gives each whole line that has come to `each`. False at the end.
    pub fn read(&mut self, mut each: impl FnMut(Notification<'_>)) -> Result<bool> {
        let open = self.fill()?;
        if let Some(last_end) = self.pending.rfind_byte(b'\n') {
            for line in text::lines(&self.pending[..=last_end]) {
                each(parse(line));
            }
            self.pending.drain(..=last_end);
        }
        Ok(open)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Any byte, and often one that means something in an escape.
    fn tricky_byte() -> impl Strategy<Value = u8> {
        prop_oneof![any::<u8>(), Just(b'\\'), Just(b'$'), Just(b'n')]
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn output_lines_give_back_their_bytes(
            pane: u32,
            data in prop::collection::vec(tricky_byte(), 0..40),
        ) {
            let mut line = format!("%output %{pane} ").into_bytes();
            for &byte in &data {
                if byte < b' ' || byte == b'\\' {
                    line.extend(format!("\\{byte:03o}").bytes());
                } else {
                    line.push(byte);
                }
            }
            prop_assert_eq!(parse(&line), Notification::Output(format!("%{pane}").parse()?, data));
        }

        #[test]
        fn any_line_parses_and_an_unknown_one_is_kept_whole(
            line in r"(%output|%begin|%window-|%new|[ %\\0-9a-z]){0,12}",
        ) {
            match parse(line.as_bytes()) {
                Notification::Other(raw) => prop_assert_eq!(raw, line.as_bytes()),
                Notification::Output(_, data) => {
                    prop_assert!(line.starts_with("%output %") && data.len() < line.len());
                }
                Notification::Changed | Notification::Reply => prop_assert!(!line.starts_with("%new")),
            }
        }
    }
}
