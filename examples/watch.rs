//! Follows a pane's output and its session's events until the session ends.
//!
//! `cargo run --example watch [SOCKET PANE]` watches that pane, or a short play on a private
//! server.

use std::time::Duration;
use std::{env, thread};

use tmuxkit::testing::TestServer;
use tmuxkit::{Created, Direction, Error, Events, Pane, PaneWatch, Server};

const PATIENCE: Duration = Duration::from_secs(10);

fn main() -> tmuxkit::Result<()> {
    let args: Vec<String> = env::args().skip(1).collect();
    if let [socket, id] = args.as_slice() {
        let pane = Server::from_socket(socket)?.pane(id.parse()?)?;
        return follow(&pane, || Ok(()));
    }
    let server = TestServer::new()?;
    let demo = server.new_session("demo")?;
    follow(&demo.pane, || play(&demo))
}

/// Does a few things worth watching, and ends the session.
fn play(demo: &Created) -> tmuxkit::Result<()> {
    demo.pane.wait_for_shell(PATIENCE)?;
    demo.pane
        .send_line("for n in 1 2 3; do echo tick $n; sleep 0.2; done")?;
    demo.window.rename("ticking")?;
    demo.pane.split(Direction::Down)?.select()?;
    demo.pane.wait_for_text("tick 3", PATIENCE)?;
    demo.session.kill()
}

/// Starts watching, calls `meanwhile`, and returns when both watches have ended.
fn follow(pane: &Pane, meanwhile: impl FnOnce() -> tmuxkit::Result<()>) -> tmuxkit::Result<()> {
    let output = pane.watch()?;
    let events = pane.session()?.events()?;
    let printers = [
        thread::spawn(|| print_output(output)),
        thread::spawn(|| print_events(events)),
    ];
    meanwhile()?;
    for printer in printers {
        printer.join().expect("printing does not panic");
    }
    Ok(())
}

fn print_output(mut output: PaneWatch) {
    loop {
        match output.recv_timeout(Duration::MAX) {
            Ok(Some(bytes)) => println!("output {:?}", String::from_utf8_lossy(&bytes)),
            Ok(None) => return,
            Err(gap @ Error::Gap { .. }) => println!("{gap}"),
            Err(error) => {
                eprintln!("{error}");
                return;
            }
        }
    }
}

fn print_events(events: Events) {
    for event in events {
        match event {
            Ok(event) => println!("event  {event:?}"),
            Err(error) => eprintln!("{error}"),
        }
    }
}
