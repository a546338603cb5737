//! The socket transport against daemons that real tmux cannot be made into.

use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Mutex;
use std::{fs, thread};

use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketType};

use crate::fixture::*;

// Message types, from tmux's `tmux-protocol.h`.
const VERSION: u32 = 12;
const IDENTIFY_LONGFLAGS: u32 = 111;
const COMMAND: u32 = 200;
const EXIT: u32 = 203;
const FLAGS: u32 = 218;
const WRITE: u32 = 304;

/// The version of the protocol that every supported release speaks.
const PROTOCOL: u32 = 8;

/// A header of 16 bytes and a payload. `length` should count both, and here it may lie.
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
    let socket = dir.path().join("socket");
    let got = Mutex::new(Vec::new());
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
    thread::scope(|scope| {
        let accept = || match listener.accept() {
            Ok((stream, _)) => drop(scope.spawn(|| serve(stream))),
            Err(_) => thread::yield_now(),
        };
        while_churning(accept, || test(server))
    })?;
    Ok(got.into_inner()?)
}

#[test]
fn another_protocol_version_gets_no_command_and_the_process_is_used() -> Outcome {
    let other_version = message(VERSION, 16, PROTOCOL + 1, b"");
    let got = with_fake(IDENTIFY_LONGFLAGS, &other_version, |server| {
        assert_eq!(server.transport()?, Transport::Process);
        assert_eq!(server.cmd(command(["list-sessions"]))?, "by process\n");
        Ok(())
    })?;
    assert!(got.contains(&IDENTIFY_LONGFLAGS), "{got:?}");
    assert!(!got.contains(&COMMAND), "{got:?}");
    Ok(())
}

#[test]
fn broken_replies_are_protocol_errors_and_nothing_is_sent_twice() -> Outcome {
    let replies = [
        // Nothing, half a header, and half a payload.
        vec![],
        message(EXIT, 20, PROTOCOL, b"")[..9].to_vec(),
        message(WRITE, 100, PROTOCOL, b"short"),
        // Lengths that no message can have.
        message(WRITE, 70_000, PROTOCOL, b""),
        message(WRITE, 3, PROTOCOL, b""),
        // An unknown type, half a status, and a write to a stream that was never opened.
        message(999, 16, PROTOCOL, b""),
        message(EXIT, 18, PROTOCOL, b"xx"),
        message(WRITE, 21, PROTOCOL, b"\x01\0\0\0x"),
        // Another version, when it is too late to fall back on the process.
        [
            message(FLAGS, 24, PROTOCOL, &[0; 8]),
            message(VERSION, 16, PROTOCOL + 1, b""),
        ]
        .concat(),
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
    skip_if_far!("it uses the socket's file itself");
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

/// Acts as a daemon that exits as a client comes, on a system that does not tell the client whether
/// its bytes were read. Linux does tell, unless they are drained first.
fn leave_without_a_reset(listener: UnixListener) -> Outcome {
    listener.set_nonblocking(true)?;
    let mut clients = Vec::new();
    let mut has_spoken = || -> Outcome<bool> {
        if let Ok((client, _)) = listener.accept() {
            client.set_nonblocking(true)?;
            clients.push((client, Vec::new()));
        }
        let mut spoken = false;
        for (client, said) in &mut clients {
            spoken |= client.read_to_end(said).is_ok() || said.len() > 1;
        }
        Ok(spoken)
    };
    eventually!(has_spoken()?);
    drop(listener);
    Ok(())
}

#[test]
fn a_session_is_made_after_a_daemon_that_leaves_without_a_reset() -> Outcome {
    skip_if_far!("it uses the socket's file itself");
    // Another test's child could hold a copy of the listener for a moment.
    in_own_process(|| {
        let server = TestServer::new()?;
        server.kill()?;
        let listener = UnixListener::bind(server.socket_path())?;
        let leaving = thread::spawn(|| leave_without_a_reset(listener).unwrap());
        server.new_session("once")?;
        leaving.join().unwrap();
        assert_eq!(server.sessions()?.one()?.name, "once");
        Ok(())
    })
}

#[test]
fn a_daemon_that_refuses_connections_is_not_stale_and_is_not_replaced() -> Outcome {
    skip_if_far!("it uses the socket's file itself");
    let owner = TestServer::new()?;
    let path = owner.dir().join("stuck");
    // A socket that does not listen gives the error that a full backlog gives on macOS.
    let stuck = net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
    net::bind(&stuck, &SocketAddrUnix::new(&path)?)?;
    let inode = fs::metadata(&path)?.ino();

    let server = builder().socket_path(&path).config("/dev/null");
    let server = server.timeout(SHORT).build()?;
    fails!(server.status(), Timeout);
    fails!(server.new_session(NewSession::new().shell("true")), Timeout);
    fails!(server.kill(), Timeout);
    assert_eq!(fs::metadata(&path)?.ino(), inode);
    Ok(())
}
