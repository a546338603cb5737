//! A whole program that finds the pane `%0` and selects it, by `libtmux`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let socket = std::env::args().nth(1).ok_or("no socket")?;
    let server = libtmux::Server::builder().socket_path(socket).build()?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(async {
        let pane = server.pane_by_id(&"%0".parse()?).await?;
        pane.ok_or("no pane")?.select().await?;
        Ok(())
    })
}
