//! Follows a pane's output and its session's events until the session ends.
//!
//! `cargo run --example watch [SOCKET PANE]` watches that pane, or a short play on a private server.

use std::thread;
use std::time::Duration;

use tmuxkit::testing::TestServer;
use tmuxkit::{Direction, Error, Pane, Server};

fn main() -> tmuxkit::Result<()> {
    if let [socket, pane] = &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        return follow(
            &Server::from_socket(socket)?.pane(pane.parse()?)?,
            || Ok(()),
        );
    }
    let server = TestServer::new()?;
    let demo = server.new_session("demo")?;
    follow(&demo.pane, || {
        demo.pane.wait_for_shell(Duration::from_secs(10))?;
        demo.pane
            .send_line("for n in 1 2 3; do echo tick $n; sleep 0.2; done")?;
        demo.window.rename("ticking")?;
        demo.pane.split(Direction::Down)?.select()?;
        demo.pane.wait_for_text("tick 3", Duration::from_secs(10))?;
        demo.session.kill()
    })
}

fn follow(pane: &Pane, play: impl FnOnce() -> tmuxkit::Result<()>) -> tmuxkit::Result<()> {
    let (mut output, events) = (pane.watch()?, pane.session()?.events()?);
    let printer = thread::spawn(move || {
        loop {
            match output.recv_timeout(Duration::MAX) {
                Ok(Some(bytes)) => println!("output {:?}", String::from_utf8_lossy(&bytes)),
                Ok(None) => break,
                Err(gap @ Error::Gap { .. }) => println!("{gap}"),
                Err(error) => break eprintln!("{error}"),
            }
        }
    });
    let reporter = thread::spawn(move || {
        events.for_each(|event| {
            event.map_or_else(
                |error| eprintln!("{error}"),
                |event| println!("event  {event:?}"),
            )
        })
    });
    play()?;
    for thread in [printer, reporter] {
        thread.join().expect("printing does not panic");
    }
    Ok(())
}
