//! Runs a command in a pane's shell, prints its output and exits with its status.
//!
//! `cargo run --example run -- 'make test'`

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use tmuxkit::Run;
use tmuxkit::testing::TestServer;

fn run() -> Result<u8, Box<dyn std::error::Error>> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if words.is_empty() {
        return Err("usage: run COMMAND".into());
    }
    let server = TestServer::new()?;
    server.session_options().set("history-limit", 100_000)?;
    let pane = server.new_session("run")?.pane;

    // In a subshell, so that `exit 3` gives a status and does not end the pane.
    let command = ["(\n".into(), words.join(" ".as_ref()), "\n)".into()]
        .into_iter()
        .collect::<std::ffi::OsString>();
    let ran = pane.run(Run::new(command).timeout(Duration::from_secs(3600)))?;
    io::stdout().write_all(ran.output.as_bytes())?;
    if ran.truncated {
        eprintln!("run: the start of the output was lost");
    }
    Ok(ran.status.try_into()?)
}

fn main() -> ExitCode {
    run().map(ExitCode::from).unwrap_or_else(|error| {
        eprintln!("run: {error}");
        ExitCode::from(125)
    })
}
