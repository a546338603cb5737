//! Prints the pane, window and session that it runs in.

use std::env;
use std::process::ExitCode;

use tmuxkit::{Error, Server};

fn locate() -> tmuxkit::Result<String> {
    match tmuxkit::current_pane() {
        Ok(pane) => {
            let window = pane.window()?;
            let session = pane.session()?.info()?.name;
            Ok(format!(
                "pane {pane} of window {window} in session {session} on {}",
                pane.server().socket_path().display()
            ))
        }
        // A `run-shell` job has a server and no pane.
        Err(Error::MalformedEnv { .. }) if env::var_os("TMUX_PANE").is_none() => {
            let server = Server::from_env()?;
            Ok(format!("no pane, on {}", server.socket_path().display()))
        }
        Err(error) => Err(error),
    }
}

fn main() -> ExitCode {
    match locate() {
        Ok(place) => {
            println!("{place}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
