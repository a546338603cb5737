//! Draws a server as a tree.
//!
//! `cargo run --example tree [SOCKET]` shows that socket's server, or the one that it runs in, or
//! else a private one made up for the occasion.

use std::env;

use tmuxkit::testing::TestServer;
use tmuxkit::{
    CallerIdentity, Direction, Error, PaneInfo, Position, Relation, Server, SessionInfo, Snapshot,
};

fn main() -> tmuxkit::Result<()> {
    let server = match env::args_os().nth(1) {
        Some(socket) => Server::from_socket(socket),
        None => Server::from_env(),
    };
    match server {
        Err(Error::NotInsideTmux) => draw_demo(),
        server => draw(&server?),
    }
}

/// Draws two sessions that share a window.
fn draw_demo() -> tmuxkit::Result<()> {
    let demo = TestServer::new()?;
    let work = demo.new_session("work")?;
    let ops = demo.new_session("ops")?;
    work.pane.split(Direction::Right)?;
    let logs = work.session.new_window("logs")?;
    logs.window.link_into(&ops.session, Position::Free)?;
    draw(&demo)
}

fn draw(server: &Server) -> tmuxkit::Result<()> {
    let snapshot = server.snapshot()?;
    for session in snapshot.sessions() {
        let attached = note(session.attached > 0, " (attached)");
        println!("{} {}{attached}", session.session, session.name);
        draw_windows(server, &snapshot, session);
    }
    Ok(())
}

fn draw_windows(server: &Server, snapshot: &Snapshot, session: &SessionInfo) {
    let mut windows = snapshot.windows_in(session.session.id()).peekable();
    while let Some((link, window)) = windows.next() {
        let id = window.window.id();
        let is_last = windows.peek().is_none();
        let current = note(link.index == session.active_index, " *");
        let shared = note(snapshot.sessions_of(id).count() > 1, " (shared)");
        println!(
            "{} {}: {id} {}{current}{shared}",
            branch(is_last),
            link.index,
            window.name
        );

        let trunk = if is_last { "   " } else { "│  " };
        let mut panes = snapshot.panes_in(id).peekable();
        while let Some(pane) = panes.next() {
            let branch = branch(panes.peek().is_none());
            let own = note(is_own(server, pane), " <- you are here");
            println!(
                "{trunk} {branch} {} {} {}x{}{own}",
                pane.pane, pane.command, pane.width, pane.height
            );
        }
    }
}

/// Whether this program runs in `pane`.
fn is_own(server: &Server, pane: &PaneInfo) -> bool {
    let Some(caller) = CallerIdentity::from_env() else {
        return false;
    };
    caller.relation_to(pane.pane.id(), Some(server.socket_path())) == Relation::Own
}

fn branch(is_last: bool) -> &'static str {
    if is_last { "└──" } else { "├──" }
}

fn note(applies: bool, text: &str) -> &str {
    if applies { text } else { "" }
}
