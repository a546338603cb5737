//! `Pane::screen` beside the bare `capture-pane -e`:
//! `cargo bench --bench screen --features screen`.

use std::time::{Duration, Instant};

use tmuxkit::testing::TestServer;
use tmuxkit::{Command, NewSession, Result, Server, Transport};

const WIDTH: usize = 200;
const HEIGHT: usize = 50;

/// A full screen whose style changes after each `run` of cells.
fn drawing(run: usize) -> String {
    let mut drawing = String::new();
    for cell in 0..WIDTH * HEIGHT - 3 {
        if cell % run == 0 {
            let (weight, ink, paper) = (cell / run % 2, cell % 251, cell % 241);
            drawing += &format!("\x1b[{weight};38;5;{ink};48;5;{paper}m");
        }
        drawing.push(if cell % 40 == 0 {
            '│'
        } else {
            char::from(b'a' + (cell % 26) as u8)
        });
    }
    drawing + "END"
}

fn timed<T>(call: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    call()?;
    Ok(start.elapsed())
}

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

fn main() -> Result<()> {
    println!("| transport | cells to a style | `screen` | bare | ratio |\n|---|--:|--:|--:|--:|");
    for (name, transport) in [
        ("process", Transport::Process),
        ("socket", Transport::Socket),
    ] {
        for run in [8, 1] {
            let server = TestServer::with(Server::builder().transport(transport))?;
            let printer = NewSession::new().size(WIDTH as u32, HEIGHT as u32);
            let pane = server
                .new_session(printer.shell("stty raw -echo; printf 'go\r'; cat"))?
                .pane;
            pane.wait_for_text("go", Duration::from_secs(10))?;
            pane.send_text(drawing(run))?;
            pane.wait_for_text("END", Duration::from_secs(10))?;

            let capture = Command::new("capture-pane").args(["-pe", "-t", &pane.to_string()]);
            let mut ours = Vec::new();
            let mut bare = Vec::new();
            for _ in 0..501 {
                ours.push(timed(|| pane.screen())?);
                bare.push(timed(|| server.cmd(capture.clone()))?);
            }
            let (ours, bare) = (median_ms(ours), median_ms(bare));
            println!(
                "| {name} | {run} | {ours:.2} | {bare:.2} | {:.2} |",
                ours / bare
            );
        }
    }
    Ok(())
}
