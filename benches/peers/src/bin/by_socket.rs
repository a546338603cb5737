//! A whole program that finds the pane `%0` and selects it, by tmuxkit's socket transport.

use tmuxkit::{Server, Transport};

fn main() -> tmuxkit::Result<()> {
    let socket = std::env::args_os().nth(1).unwrap_or_default();
    let builder = Server::builder().socket_path(socket);
    let server = builder.transport(Transport::Socket).build()?;
    server.pane("%0".parse()?)?.select()
}
