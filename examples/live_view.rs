//! Shows a pane on this terminal as it changes, until its program ends. Any number can run at once,
//! beside the pane's log, and none can slow the pane or type into it.
//!
//! `cargo run --example live_view --features screen -- SOCKET PANE [SSH_OPTION... HOST]`
//!
//! The terminal should have the pane's size.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, error};

use tmuxkit::{Error, Launcher, Pane, PaneWatch, Server, Transport};

type Outcome<T = ()> = Result<T, Box<dyn error::Error>>;

/// Makes a terminal empty, with its usual modes.
const RESET: &[u8] = b"\x1b[?1049l\x1bc";

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    let [socket, pane, ssh @ ..] = &args[..] else {
        eprintln!("usage: live_view SOCKET PANE [SSH_OPTION... HOST]");
        return ExitCode::from(2);
    };
    let found = find(socket, pane, ssh).map_err(Into::into);
    if let Err(error) = found.and_then(|pane| show(&pane, &mut io::stdout().lock())) {
        eprintln!("live_view: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn find(socket: &str, pane: &str, ssh: &[String]) -> tmuxkit::Result<Pane> {
    // By the socket, it does not matter which tmux is on the `PATH` there.
    let mut server = Server::builder()
        .socket_path(socket)
        .transport(Transport::Socket);
    if let [options @ .., host] = ssh {
        server = server.launcher(Launcher::ssh(host).args(options));
    }
    server.build()?.pane(pane.parse()?)
}

fn show(pane: &Pane, terminal: &mut impl Write) -> Outcome {
    let mut watch = draw(pane, terminal)?;
    loop {
        terminal.flush()?;
        match watch.recv_timeout(Duration::MAX) {
            Ok(Some(bytes)) => terminal.write_all(&bytes)?,
            Ok(None) => return Ok(()),
            // This terminal is slower than the pane, so it skips to the present.
            Err(Error::Gap { .. }) => watch = draw(pane, terminal)?,
            Err(error) => return Err(error.into()),
        }
    }
}

/// Draws the pane's screen, and returns the watch of all that follows it.
fn draw(pane: &Pane, terminal: &mut impl Write) -> Outcome<PaneWatch> {
    let (screen, watch) = pane.mirror()?;
    terminal.write_all(&[RESET, &screen.to_ansi()].concat())?;
    Ok(watch)
}
