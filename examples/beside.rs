//! Runs a command in a pane beside this one, and passes on its output and its status.
//!
//! Inside tmux: `cargo run --example beside -- cargo --version`. The README walks through it.

use std::process::ExitCode;
use std::time::Duration;

use tmuxkit::{Direction, PaneInfo, Query, Run, Split, current_pane};

fn main() -> tmuxkit::Result<ExitCode> {
    let here = current_pane()?;

    // A tag finds the pane that an earlier run has made.
    let tagged = Query::<PaneInfo>::tagged("beside", here.to_string());
    let split = Split::new(Direction::Right).tag("beside", here.to_string());
    let pane = match here.server().query(tagged)?.first() {
        Some(found) => found.pane.clone(),
        None => here.split(split)?,
    };

    let command = Vec::from_iter(std::env::args().skip(1)).join(" ");
    let hour = Duration::from_secs(3600);
    let ran = pane.run(Run::new(command).logged().timeout(hour))?;
    print!("{}", ran.output);
    Ok(ExitCode::from(ran.status as u8))
}
