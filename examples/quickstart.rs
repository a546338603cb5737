//! Starts a private server, splits a window, types a command and reads its answer.

use std::time::Duration;

use tmuxkit::Direction;
use tmuxkit::testing::TestServer;

fn main() -> tmuxkit::Result<()> {
    // A server of its own, gone at the end of `main`. `Server::new()?` would be your everyday one.
    let server = TestServer::new()?;
    let work = server.new_session("work")?;
    let pane = work.pane.split(Direction::Right)?;

    pane.wait_for_shell(Duration::from_secs(10))?;
    pane.send_line("echo the answer is $((6 * 7))")?;
    pane.wait_for_text("the answer is 42", Duration::from_secs(10))?;
    println!("{}", pane.capture()?);
    Ok(())
}
