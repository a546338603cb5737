//! Tests `less` as a person would use it, with no sleep anywhere.

use std::fs;
use std::time::Duration;

use tmuxkit::testing::TestServer;
use tmuxkit::{Exit, Key, NewSession};

const PATIENCE: Duration = Duration::from_secs(10);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = TestServer::new()?;
    let book: String = (1..=500).map(|n| format!("line {n}\n")).collect();
    fs::write(server.dir().join("book.txt"), book)?;
    let less = NewSession::new()
        .dir(server.dir())
        .env("LESS", "")
        .argv(["less", "book.txt"])
        .size(60, 10)
        .keep_on_exit();
    let pane = server.new_session(less)?.pane;

    pane.wait_for_text("book.txt", PATIENCE)?;
    assert!(pane.capture()?.contains("line 9\n"));

    pane.send_line("/line 250")?;
    pane.wait_until(
        |screen| screen.lines().next().is_some_and(|top| top == "line 250"),
        PATIENCE,
    )?;

    pane.send_keys([Key::Char('G')])?;
    pane.wait_for_text("(END)", PATIENCE)?;
    assert!(pane.capture()?.contains("line 500\n"));

    pane.send_keys([Key::Char('q')])?;
    assert_eq!(pane.wait_for_exit(PATIENCE)?, Exit::Code(0));
    println!("less pages, searches and quits");
    Ok(())
}
