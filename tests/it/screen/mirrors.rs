//! The screen and then the stream, with no byte lost or doubled between them.

use std::io::Read;

use crate::fixture::*;

/// A program that prints one number to a line, as fast as a shell can.
const COUNTING: &str = "n=0; while :; do echo $((n += 1)); done";

/// Asserts that a mirror of a pane that is counting has each number once.
fn assert_counts_on(pane: &Pane) -> Outcome {
    let (screen, mut watch) = pane.mirror()?;
    let cursor = screen.cursor().ok_or("the cursor is hidden")?;
    let mut later = vec![0; 200];
    watch.read_exact(&mut later)?;
    let shown = screen.region(..=cursor.row, ..);
    let text = shown + &String::from_utf8(later)?.replace('\r', "");
    let (whole_lines, _) = text.rsplit_once('\n').ok_or("no line")?;
    let numbers = whole_lines.lines().map(str::parse);
    let numbers: Vec<u64> = numbers.collect::<std::result::Result<_, _>>()?;
    assert!(numbers.windows(2).all(|two| two[0] + 1 == two[1]), "{text}");
    Ok(())
}

fn counting(server: &Server) -> Outcome<Pane> {
    let pane = server.new_session(NewSession::new().shell(COUNTING))?.pane;
    pane.wait_until(|screen| screen.lines().count() > 20, LONG)?;
    Ok(pane)
}

#[test]
fn the_first_reader_of_a_flood_gets_each_line_once() -> Outcome {
    let server = TestServer::new()?;
    let pane = counting(&server)?;
    (0..5).try_for_each(|_| assert_counts_on(&pane))
}

#[test]
fn a_reader_that_joins_a_log_in_a_flood_gets_each_line_once() -> Outcome {
    let server = TestServer::new()?;
    let pane = counting(&server)?;
    pane.log()?;
    (0..3).try_for_each(|_| assert_counts_on(&pane))
}

#[test]
fn the_users_hooks_change_nothing() -> Outcome {
    let server = TestServer::new()?;
    let pane = counting(&server)?;
    for hook in ["after-capture-pane", "after-pipe-pane"] {
        let print = command(["display-message", "-p", "from a hook"]);
        server.hooks().set(hook, print)?;
    }
    assert_counts_on(&pane)?;
    eventually!(pane.format("#{pane_pipe}")?.starts_with("0"));
    Ok(())
}

#[test]
fn half_of_a_sequence_is_given_whole_and_offsets_are_the_logs() -> Outcome {
    let server = TestServer::new()?;
    for is_logged in [false, true] {
        let program = r"stty -echo; printf 'plain\033[3'; read go; printf '1mred'; read go";
        let options = NewSession::new().shell(program);
        let options = if is_logged { options.logged() } else { options };
        let pane = server.new_session(options)?.pane;
        pane.wait_for_text("plain", LONG)?;
        let (screen, mut watch) = pane.mirror()?;
        assert_eq!(screen.to_string(), "plain\n");
        pane.send_line("")?;
        let mut later = [0; 8];
        watch.read_exact(&mut later)?;
        assert_eq!(&later, b"\x1b[31mred");
        assert_eq!(watch.offset(), pane.log()?.end()?);
    }
    Ok(())
}

#[test]
fn a_place_that_cannot_be_told_is_refused_and_can_still_be_recorded() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    pane.wait_for_text("$", LONG)?;
    pane.log()?;
    // After each capture the pane has another size, so no two stills can be compared.
    let grow = command(["resize-window", "-R", "-t", "%0"]);
    server.hooks().set("after-capture-pane", grow)?;
    let impatient = server.with_timeout(std::time::Duration::from_secs(6));
    assert_contains(
        fails!(impatient.pane(pane.id())?.mirror(), PaneBusy),
        "at which byte",
    );

    let file = server.dir().join("a.cast");
    drop(pane.record(&file)?);
    assert_contains(std::fs::read(file)?, "$");
    Ok(())
}

#[test]
fn a_pane_that_is_dead_or_has_somebody_elses_pipe_is_refused() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    pane.pipe_to_command("cat >/dev/null")?;
    assert_contains(fails!(pane.mirror(), PaneBusy), "stop_pipe");
    let ended = NewSession::new().argv(["true"]).keep_on_exit();
    let ended = server.new_session(ended)?.pane;
    ended.wait_for_exit(LONG)?;
    fails!(ended.mirror(), PaneDead);
    Ok(())
}
