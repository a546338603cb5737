//! Times the same calls on both transports. The switch is one builder line.

use std::env;
use std::time::Instant;

use tmuxkit::testing::TestServer;
use tmuxkit::{Server, Transport};

const CALLS: u32 = 20;

fn main() -> tmuxkit::Result<()> {
    let private = TestServer::new()?;
    let id = private.new_session("demo")?.pane.id();
    let binary = env::var_os("TMUXKIT_TEST_TMUX").unwrap_or_else(|| "tmux".into());

    for transport in [Transport::Process, Transport::Socket] {
        let server = Server::builder()
            .socket_path(private.socket_path())
            .binary(&binary)
            .transport(transport) // This is the line.
            .build()?;
        let pane = server.pane(id)?;
        let start = Instant::now();
        for _ in 0..CALLS {
            pane.info()?;
        }
        println!(
            "{:?}: {:.2?} a call",
            server.transport()?,
            start.elapsed() / CALLS
        );
    }
    Ok(())
}
