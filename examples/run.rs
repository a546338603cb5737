//! Runs a command in a pane's shell, prints its output and exits with its status.
//!
//! `cargo run --example run -- 'make test'`

use std::env;
use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use tmuxkit::Run;
use tmuxkit::testing::TestServer;

const AN_HOUR: Duration = Duration::from_secs(60 * 60);

/// The status when the command could not be run, as with `env` and `timeout`.
const COULD_NOT_RUN: u8 = 125;

fn run() -> Result<u8, Box<dyn Error>> {
    let words: Vec<_> = env::args_os().skip(1).collect();
    if words.is_empty() {
        return Err("usage: run COMMAND".into());
    }
    let server = TestServer::new()?;
    server.session_options().set("history-limit", 100_000)?;
    let pane = server.new_session("run")?.pane;

    // In a subshell, so that `exit 3` gives a status and does not end the pane.
    let mut command = OsString::from("(\n");
    command.push(words.join(" ".as_ref()));
    command.push("\n)");
    let ran = pane.run(Run::new(command).timeout(AN_HOUR))?;
    io::stdout().write_all(ran.output.as_bytes())?;
    if ran.truncated {
        eprintln!("run: the start of the output was lost");
    }
    Ok(ran.status.try_into()?)
}

fn main() -> ExitCode {
    match run() {
        Ok(status) => ExitCode::from(status),
        Err(error) => {
            eprintln!("run: {error}");
            ExitCode::from(COULD_NOT_RUN)
        }
    }
}
