//! Runs a program until it has settled, and prints a picture of its screen:
//! `cargo run --example picture --features svg -- top >top.svg`.

use std::env;
use std::time::Duration;

use tmuxkit::NewSession;
use tmuxkit::testing::TestServer;

const PATIENCE: Duration = Duration::from_secs(10);

fn main() -> tmuxkit::Result<()> {
    let server = TestServer::isolated()?;
    let program = NewSession::new().size(72, 14).argv(env::args_os().skip(1));
    let pane = server.new_session(program.drain_on_exit())?.pane;
    pane.wait_for_screen(|screen| !screen.to_string().is_empty(), PATIENCE)?;
    pane.wait_for_quiet(Duration::from_millis(300), PATIENCE)?;
    print!("{}", pane.screen()?.to_svg());
    Ok(())
}
