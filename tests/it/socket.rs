//! The socket transport against daemons that real tmux cannot be made into.

use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Mutex;
use std::thread;

use crate::fixture::*;

const COMMAND: u32 = 200;

fn message(kind: u32, length: u32, version: u32, payload: &[u8]) -> Vec<u8> {
    [kind, length, version, 0]
        .iter()
        .flat_map(|word| word.to_ne_bytes())
        .chain(payload.iter().copied())
        .collect()
}

/// Runs `test` against a daemon that sends `reply` and hangs up when it gets a message of type
/// `trigger`. Returns the types of all the messages that it got.
fn with_fake(
    trigger: u32,
    reply: &[u8],
    test: impl FnOnce(Server) -> Outcome,
) -> Outcome<Vec<u32>> {
    let dir = tempfile::tempdir_in("/tmp")?;
    let (socket, got) = (dir.path().join("socket"), Mutex::new(Vec::new()));
    let listener = UnixListener::bind(&socket)?;
    listener.set_nonblocking(true)?;
    let serve = |mut stream: UnixStream| -> std::io::Result<()> {
        stream.set_nonblocking(false)?;
        loop {
            let mut header = [0; 16];
            stream.read_exact(&mut header)?;
            let word = |at: usize| u32::from_ne_bytes(header[at..at + 4].try_into().unwrap());
            stream.read_exact(&mut vec![0; word(4) as usize - 16])?;
            got.lock().unwrap().push(word(0));
            if word(0) == trigger {
                return stream.write_all(reply);
            }
        }
    };
    let binary = script(
        &dir.path().join("tmux"),
        "echo by process; echo '<tmuxkit-end>'",
    )?;
    let server = Server::builder()
        .socket_path(&socket)
        .binary(binary)
        .transport(Transport::Socket)
        .build()?;
    let accept = || {
        listener
            .accept()
            .map_or_else(|_| thread::yield_now(), |(stream, _)| drop(serve(stream)))
    };
    while_churning(accept, || test(server))?;
    Ok(got.into_inner()?)
}

#[test]
fn another_protocol_version_gets_no_command_and_the_process_is_used() -> Outcome {
    let got = with_fake(111, &message(12, 16, 9, b""), |server| {
        assert_eq!(server.transport()?, Transport::Process);
        assert_eq!(server.cmd(command(["list-sessions"]))?, "by process\n");
        Ok(())
    })?;
    assert!(!got.is_empty() && !got.contains(&COMMAND));
    Ok(())
}

#[test]
fn broken_replies_are_protocol_errors_and_nothing_is_sent_twice() -> Outcome {
    let replies = [
        vec![],
        message(203, 20, 8, b"")[..9].to_vec(),
        message(304, 100, 8, b"short"),
        message(304, 70_000, 8, b""),
        message(304, 3, 8, b""),
        message(999, 16, 8, b""),
        message(203, 18, 8, b"xx"),
        message(304, 21, 8, b"\x01\0\0\0x"),
        [message(218, 24, 8, &[0; 8]), message(12, 16, 9, b"")].concat(),
    ];
    for reply in replies {
        let got = with_fake(COMMAND, &reply, |server| {
            fails!(server.cmd(command(["new-session", "-d"])), Protocol);
            Ok(())
        })?;
        assert_eq!(
            got.iter().filter(|kind| **kind == COMMAND).count(),
            1,
            "{reply:?}"
        );
    }
    Ok(())
}

#[test]
fn a_running_daemon_needs_no_binary() -> Outcome {
    let owner = TestServer::new()?;
    let server = reach(&owner)
        .binary("/no/such/tmux")
        .transport(Transport::Socket)
        .build()?;
    assert_eq!(server.transport()?, Transport::Socket);
    server.start()?;
    assert_eq!(server.new_session("s")?.pane.run("echo hi")?.output, "hi\n");
    server.kill()?;
    fails!(server.start(), Io);
    Ok(())
}
