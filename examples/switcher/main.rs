//! A whole tmux plugin: a key opens a popup that lists the other sessions, and switches the person
//! who pressed it to the one that they pick.
//!
//! As a crate of its own beside `switcher.tmux`, tpm can install it. To try it from here, run
//! `cargo run --example switcher -- install` inside tmux, and press the prefix and `S`.
//! `set -g @switcher-key C-s` chooses another key.

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::{env, iter};

use tmuxkit::layout::Size;
use tmuxkit::{Binding, Client, Command, Key, Popup, Server, SessionInfo};

type Outcome = Result<(), Box<dyn Error>>;

/// Binds the key. It runs again with each reload of the configuration, which does no harm.
fn install(server: &Server) -> Outcome {
    let key = server
        .user_option("@switcher-key")?
        .unwrap_or(Key::Char('S'));
    let popup = Popup::new()
        .size(Size::Percent(60), Size::Percent(60))
        .argv([env::current_exe()?.into(), OsString::from("pick")]);
    let binding = Binding::new(Command::popup(popup)?).note("Switch to another session");
    Ok(server.bindings("prefix").bind(key, binding)?)
}

/// Runs in the popup, whose terminal is its stdin and stdout.
fn pick(server: &Server) -> Outcome {
    let caller = server.caller()?;
    let (client, current) = (caller.client()?, caller.session()?);
    let others = server.sessions()?.filter(|info| info.session != current);
    // The popup closes as this program ends, so the status line has to show a failure.
    ask_and_switch(&client, &others)
        .or_else(|error| Ok(client.message(format!("switcher: {error}"))?))
}

fn ask_and_switch(client: &Client, sessions: &[SessionInfo]) -> Outcome {
    if sessions.is_empty() {
        return Err("there is no other session".into());
    }
    for (number, info) in iter::zip(1.., sessions) {
        println!("{number:>3}  {}", info.name);
    }
    print!("Switch to: ");
    io::stdout().flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    let answer = answer.trim();
    if answer.is_empty() {
        return Ok(());
    }
    let by_number = || sessions.get(answer.parse::<usize>().ok()?.checked_sub(1)?);
    let by_name = || sessions.iter().find(|info| info.name == answer);
    let chosen = by_number()
        .or_else(by_name)
        .ok_or(format!("no session is {answer:?}"))?;
    Ok(client.switch_to(&chosen.session)?)
}

fn run() -> Outcome {
    match env::args().nth(1).as_deref() {
        Some("install") => install(&Server::from_env()?),
        Some("pick") => pick(&Server::from_env()?),
        _ => Err("usage: switcher install".into()),
    }
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // tmux shows what a job prints here, and drops its stderr.
            println!("switcher: {error}");
            ExitCode::FAILURE
        }
    }
}
