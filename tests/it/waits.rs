//! Waiting for text, quiet and shells.

use std::time::Duration;

use crate::capture::{numbers, printer};
use crate::fixture::*;

#[test]
fn a_wait_looks_before_it_sleeps_and_finds_what_wrapped_or_scrolled() -> Outcome {
    let server = TestServer::new()?;
    let pane = printer(&server)?(&format!(
        "scrolled off\n{}a needle that is wider than the pane\n> ",
        numbers(0..500)
    ))?;
    for needle in [
        "scrolled off",
        "needle that is wider than",
        "pane\r\n>",
        "> ",
    ] {
        let found = pane.wait_for_text(needle, Duration::ZERO)?;
        assert!(found.matched_at_entry && found.screen.contains("the pane"));
    }
    assert!(
        pane.wait_until(
            |screen| screen.contains("is wider than the"),
            Duration::ZERO
        )?
        .matched_at_entry
    );
    let message = fails!(pane.wait_for_text("absent", SHORT), WaitTimedOut);
    assert!(
        message.contains("\"absent\"") && message.contains("| a needle that"),
        "{message}"
    );
    Ok(())
}

#[test]
fn text_that_scrolls_by_between_looks_is_found() -> Outcome {
    let (_server, made) = session()?;
    made.pane
        .respawn(Respawn::new().shell("read go; echo needle; seq 1000; exec cat"))?;
    // The program gets its cue after the first look.
    made.session.hooks().set(
        "after-capture-pane",
        command(["send-keys", "-t", "%0", "Enter"]),
    )?;
    assert!(!made.pane.wait_for_text("needle", LONG)?.matched_at_entry);
    Ok(())
}

#[test]
fn only_new_output_counts_when_asked() -> Outcome {
    let server = TestServer::new()?;
    let print = printer(&server)?;
    let pane = print(&format!("{}done\n", numbers(0..20)))?;
    fails!(
        pane.wait_for(Wait::text("done").only_new(), SHORT),
        WaitTimedOut
    );
    let cursor = pane.output_cursor()?;
    print("done\n")?;
    assert_eq!(
        pane.wait_for(Wait::text("done").since(&cursor), LONG)?
            .screen,
        "done\n"
    );

    let cursor = pane.output_cursor()?;
    print("\x1b[H\x1b[2J\x1b[3Jdone\n")?;
    pane.wait_for(Wait::text("done").since(&cursor), LONG)?;

    let cursor = print(&numbers(0..20))?.output_cursor()?;
    print("\x1b[?1049hdone\nfull screen")?;
    pane.wait_for(Wait::text("full screen").since(&cursor), LONG)?;
    fails!(
        pane.wait_for(Wait::text("19").since(&cursor), SHORT),
        WaitTimedOut
    );
    let cursor = print("\x1b[H")?.output_cursor()?;
    print("top\x1b[K\x1b[5H")?;
    fails!(
        pane.wait_for(Wait::text("full screen").since(&cursor), SHORT),
        WaitTimedOut
    );
    let cursor = pane.output_cursor()?;
    print("\x1b[Hdone\x1b[5H")?;
    pane.wait_for(Wait::text("done").since(&cursor), LONG)?;
    print("\x1b[?1049l")?;
    fails!(
        pane.wait_for(Wait::text("19").since(&cursor), SHORT),
        WaitTimedOut
    );
    fails!(
        server
            .new_session("other")?
            .pane
            .wait_for(Wait::text("x").since(&cursor), LONG),
        InvalidInput
    );
    Ok(())
}

#[test]
#[cfg(feature = "regex")]
fn a_regex_matches_by_lines() -> Outcome {
    let server = TestServer::new()?;
    let pane = printer(&server)?("up\nport 8080\n")?;
    pane.wait_for(Wait::regex(r"^port \d+$")?, LONG)?;
    fails!(pane.wait_for(Wait::regex(r"^\d+$")?, SHORT), WaitTimedOut);
    fails!(Wait::regex("("), InvalidInput);
    Ok(())
}

#[test]
fn a_wait_ends_with_the_pane_and_keeps_its_last_words() -> Outcome {
    let (_server, made) = session()?;
    let kept = made
        .session
        .new_window(NewWindow::new().shell("echo last words").keep_on_exit())?
        .pane;
    assert!(fails!(kept.wait_for_text("never", LONG), PaneDead).contains("last words"));
    kept.wait_for_text("last words", LONG)?;
    fails!(kept.wait_for_quiet(LONG, LONG), PaneDead);
    fails!(kept.wait_for_shell(LONG), PaneDead);

    let closing = made
        .session
        .new_window(NewWindow::new().shell("echo last words; read go"))?
        .pane;
    let cue = |screen: &Text| {
        screen.contains("last words") && closing.send_line("").is_ok() && screen.is_empty()
    };
    assert!(fails!(closing.wait_until(cue, LONG), PaneDead).contains("last words"));
    Ok(())
}

#[test]
fn quiet_comes_only_when_output_stops() -> Outcome {
    let (server, made) = session()?;
    let stop = server.dir().join("stop");
    made.pane.send_line(format!(
        "until test -e {}; do echo $((n += 1)); sleep 0.01; done",
        quote(&stop)
    ))?;
    made.pane.wait_for_text("\n30\n", LONG)?;
    fails!(
        made.pane
            .wait_for_quiet(Duration::from_secs(1), Duration::from_millis(1200)),
        WaitTimedOut
    );
    std::fs::write(stop, "")?;
    made.pane.wait_for_shell(LONG)?;
    assert_eq!(
        made.pane.wait_for_quiet(SHORT, LONG)?.screen,
        made.pane.capture()?
    );
    Ok(())
}
