//! Recordings in asciicast's version 2.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::fixture::*;

type Event = (f64, String, String);

fn read(file: &Path) -> Outcome<(Value, Vec<Event>)> {
    let text = fs::read_to_string(file)?;
    let mut lines = text.lines();
    let header = serde_json::from_str(lines.next().unwrap())?;
    let events: Vec<Event> = lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(
        events.is_sorted_by(|one, other| one.0 <= other.0),
        "{events:?}"
    );
    Ok((header, events))
}

/// The output, with each change of size in brackets.
fn played(events: &[Event]) -> String {
    let show = |(_, kind, data): &Event| {
        if kind == "r" {
            format!("[{data}]")
        } else {
            data.clone()
        }
    };
    events.iter().map(show).collect()
}

fn held(server: &Server, program: &str) -> Outcome<Pane> {
    let options = NewSession::new().size(40, 10).shell(program);
    Ok(server.new_session(options.held().drain_on_exit())?.pane)
}

#[test]
fn a_recording_has_every_character_with_its_time_and_each_size() -> Outcome {
    let server = TestServer::new()?;
    let program = r"stty -echo; printf 'first \346\227'; read go; sleep 1
        printf '\245 \377'; read go; stty size; printf '\346'";
    let pane = held(&server, program)?;
    let file = server.dir().join("a.cast");
    let recording = pane.record(&file)?;
    pane.release()?;
    let has = |text: &str| fs::read_to_string(&file).unwrap().contains(text);
    eventually!(has("first"));
    pane.send_line("")?;
    eventually!(has("\u{fffd}"));
    pane.window()?.resize(60, 12)?;
    pane.send_line("")?;
    pane.wait_for_exit(LONG)?;
    recording.finish()?;

    let (header, events) = read(&file)?;
    assert_eq!(
        ["version", "width", "height"].map(|key| header[key].as_u64().unwrap()),
        [2, 40, 10]
    );
    assert_eq!(played(&events), "first 日 \u{fffd}[60x12]12 60\r\n\u{fffd}");
    let time_of = |text: &str| {
        events
            .iter()
            .find(|event| event.2.contains(text))
            .unwrap()
            .0
    };
    assert!(time_of("日") - time_of("first") >= 1.0, "{events:?}");
    Ok(())
}

#[test]
fn a_recording_of_a_running_program_can_be_finished_or_dropped() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let file = server.dir().join("a.cast");
    pane.run("echo earlier$((1))")?;
    let recording = pane.record(&file)?;
    pane.run("echo $((6 * 7))")?;
    recording.finish()?;
    let events = read(&file)?.1;
    assert!(
        events[0].0 == 0.0 && events[0].2.contains("earlier1"),
        "{events:?}"
    );
    assert_contains(played(&events[1..]), "42\r\n");

    drop(pane.record(&file)?);
    assert_eq!(read(&file)?.0["width"], 80);
    assert_eq!(pane.format("#{pane_pipe}")?, "0");
    Ok(())
}

#[test]
fn a_recording_that_cannot_start_changes_nothing() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    assert_contains(
        fails!(pane.record(server.dir().join("no/a.cast")), Io),
        "no/a.cast",
    );
    assert_eq!(pane.format("#{pane_pipe}")?, "0");

    let file = server.dir().join("a.cast");
    fs::write(&file, "precious")?;
    let gone = pane.split(Direction::Down)?;
    gone.kill()?;
    fails!(gone.record(&file), NotFound);
    assert_eq!(fs::read_to_string(&file)?, "precious");
    Ok(())
}

#[test]
fn asciinema_plays_a_recording() -> Outcome {
    skip_unless_installed!("asciinema");
    let server = TestServer::new()?;
    let pane = held(&server, r#"printf '\033[1m日本 "\\"'"#)?;
    let file = server.dir().join("a.cast");
    let recording = pane.record(&file)?;
    pane.release()?;
    pane.wait_for_exit(LONG)?;
    recording.finish()?;

    // It needs a terminal, and keeps its own files in the home folder.
    let play = format!(
        "asciinema play {}; echo ' played' $?; read line",
        quote(&file)
    );
    let player = NewSession::new().shell(play).env("HOME", server.dir());
    let player = server
        .new_session(player.env("XDG_CONFIG_HOME", server.dir()))?
        .pane;
    player.wait_for_text(r#"日本 "\" played 0"#, LONG)?;
    Ok(())
}
