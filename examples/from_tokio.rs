//! Makes calls and reads a watch from tokio, which needs its features `rt`, `net`, `time` and
//! `macros` for this.

use std::error::Error;
use std::os::fd::AsFd;
use std::task::Poll;
use std::time::Duration;

use tmuxkit::{Cancel, NewSession, Pane, testing::TestServer};
use tokio::io::{Interest, unix::AsyncFd};
use tokio::task::spawn_blocking;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Makes calls on another thread, and ends them if the future is dropped.
async fn call<T: Send + 'static>(
    pane: &Pane,
    calls: impl FnOnce(Pane) -> tmuxkit::Result<T> + Send + 'static,
) -> Outcome<T> {
    let cancel = CancelOnDrop(Cancel::new());
    let pane = pane.with_cancel(&cancel.0);
    Ok(spawn_blocking(move || calls(pane)).await??)
}

/// Releases a held pane, and returns all that its program prints.
async fn output(pane: &Pane) -> Outcome<Vec<u8>> {
    // A watch obeys the cancel of its handle, so it cannot come from `call`.
    let watched = pane.clone();
    let mut watch = spawn_blocking(move || watched.watch()).await??;
    #[allow(deprecated, reason = "it is sound with a descriptor that it owns")]
    let ready = AsyncFd::with_interest(watch.as_fd().try_clone_to_owned()?, Interest::READABLE)?;
    call(pane, |pane| pane.release()).await?;

    let mut output = Vec::new();
    loop {
        let mut readable = ready.readable().await?;
        match watch.try_recv()? {
            Poll::Ready(Some(bytes)) => output.extend(bytes),
            Poll::Ready(None) => return Ok(output),
            Poll::Pending => readable.clear_ready(),
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome<()> {
    let server = TestServer::new()?;
    let program = NewSession::new().argv(["echo", "hello"]);
    let pane = server.new_session(program.held().drain_on_exit())?.pane;

    // The program is held, so only the timeout ends this wait.
    let exit = call(&pane, |pane| pane.wait_for_exit(Duration::MAX));
    assert!(
        tokio::time::timeout(Duration::from_millis(50), exit)
            .await
            .is_err()
    );

    print!("{}", String::from_utf8_lossy(&output(&pane).await?));
    Ok(())
}
