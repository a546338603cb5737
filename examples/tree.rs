//! Draws a server as a tree.
//!
//! `cargo run --example tree [SOCKET]` shows that socket's server, or the one that it runs in, or
//! else a private one made up for the occasion.

use tmuxkit::testing::TestServer;
use tmuxkit::{CallerIdentity, Direction, Error, Position, Relation, Server};

fn main() -> tmuxkit::Result<()> {
    match std::env::args_os()
        .nth(1)
        .map_or_else(Server::from_env, Server::from_socket)
    {
        Err(Error::NotInsideTmux) => {
            let demo = TestServer::new()?;
            let (work, ops) = (demo.new_session("work")?, demo.new_session("ops")?);
            work.pane.split(Direction::Right)?;
            work.session
                .new_window("logs")?
                .window
                .link_into(&ops.session, Position::Free)?;
            draw(&demo)
        }
        server => draw(&server?),
    }
}

fn draw(server: &Server) -> tmuxkit::Result<()> {
    let (all, caller) = (server.snapshot()?, CallerIdentity::from_env());
    let note = |holds: bool, note| if holds { note } else { "" };
    for session in all.sessions() {
        println!(
            "{} {}{}",
            session.session,
            session.name,
            note(session.attached > 0, " (attached)")
        );
        let mut windows = all.windows_in(session.session.id()).peekable();
        while let Some((link, window)) = windows.next() {
            let (branch, trunk) = if windows.peek().is_some() {
                ("├──", "│  ")
            } else {
                ("└──", "   ")
            };
            let (current, shared) = (
                link.index == session.active_index,
                all.sessions_of(window.window.id()).count() > 1,
            );
            println!(
                "{branch} {}: {} {}{}{}",
                link.index,
                window.window,
                window.name,
                note(current, " *"),
                note(shared, " (shared)")
            );
            let mut panes = all.panes_in(window.window.id()).peekable();
            while let Some(pane) = panes.next() {
                let branch = if panes.peek().is_some() {
                    "├──"
                } else {
                    "└──"
                };
                let relation = caller
                    .as_ref()
                    .map(|caller| caller.relation_to(pane.pane.id(), Some(server.socket_path())));
                let own = note(relation == Some(Relation::Own), " <- you are here");
                println!(
                    "{trunk} {branch} {} {} {}x{}{own}",
                    pane.pane, pane.command, pane.width, pane.height
                );
            }
        }
    }
    Ok(())
}
