//! Builds a three-window development workspace. Running it again changes nothing.
//!
//! `cargo run --example workspace [SOCKET]` builds it on that socket, or twice on a private server.

use std::env;

use tmuxkit::testing::TestServer;
use tmuxkit::{Direction, LayoutTree, NamedLayout, NewSession, Server, Session, Window};

fn main() -> tmuxkit::Result<()> {
    if let Some(socket) = env::args_os().nth(1) {
        return build(&Server::from_socket(socket)?);
    }
    let server = TestServer::new()?;
    build(&server)?;
    build(&server)
}

fn build(server: &Server) -> tmuxkit::Result<()> {
    let dev = NewSession::named("dev").window_name("edit").size(160, 48);
    let session = server.find_or_create_session(dev)?;
    session.options().set("history-limit", 50_000)?;
    session.options().set("mouse", true)?;
    session.environment().set("RUST_BACKTRACE", "1")?;

    let sidebar = LayoutTree::column([(2, LayoutTree::Pane), (1, LayoutTree::Pane)]);
    let edit = window(&session, "edit", 3)?;
    edit.arrange(&LayoutTree::row([(70, LayoutTree::Pane), (30, sidebar)]))?;
    let test = window(&session, "test", 2)?;
    test.select_layout(NamedLayout::EvenVertical)?;
    let logs = window(&session, "logs", 1)?;
    logs.options().set("monitor-activity", true)?;

    describe(&session)
}

/// Prints each window with the sizes of its panes.
fn describe(session: &Session) -> tmuxkit::Result<()> {
    for row in session.windows()? {
        let panes = row.window.panes()?;
        let sizes: Vec<_> = panes
            .iter()
            .map(|pane| format!("{}x{}", pane.width, pane.height))
            .collect();
        println!(
            "{}:{} {} [{}]",
            row.session_name,
            row.link.index,
            row.name,
            sizes.join(", ")
        );
    }
    Ok(())
}

/// The window with this name and at least this many panes, whatever there was of it before.
fn window(session: &Session, name: &str, panes: u32) -> tmuxkit::Result<Window> {
    let window = match session.window_named(name) {
        Err(error) if error.is_not_found() => session.new_window(name)?.window,
        found => found?,
    };
    for _ in window.info()?.pane_count..panes {
        window.active_pane()?.split(Direction::Down)?;
    }
    Ok(window)
}
