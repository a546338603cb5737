//! Runs a query on a private server, and shows how it is shared between tmux and this process.

use tmuxkit::testing::TestServer;
use tmuxkit::{Direction, PaneInfo, Split, WindowInfo};

fn main() -> tmuxkit::Result<()> {
    let server = TestServer::new()?;
    let logs = server.new_session("work")?.session.new_window("logs")?;
    logs.pane.set_title("API server")?;
    let narrow = logs.pane.split(Split::new(Direction::Right).cells(20))?;
    narrow.set_title("api tests")?;

    let filter = PaneInfo::title()
        .starts_with_ignore_case("api")
        .and(PaneInfo::width().gt(40))
        .and(PaneInfo::in_window(WindowInfo::name().eq("logs")));
    println!("filter:  {filter}\n{}", server.explain(&filter)?);

    let pane = server.query(&filter)?.into_one()?;
    println!(
        "found {} titled {:?}, {} cells wide",
        pane.pane, pane.title, pane.width
    );
    Ok(())
}
