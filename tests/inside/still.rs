//! Taking stills of real panes.

use super::*;
use crate::NewSession;
use crate::testing::TestServer;

const LONG: Duration = Duration::from_secs(30);

/// A pane of 20 columns by 4 rows that has shown `ready` and been given all else of `format`.
fn pane_after(server: &TestServer, format: &str) -> Result<Pane> {
    let argv = ["sh", "-c", r#"printf "$0"; read line"#, format];
    let options = NewSession::new().size(20, 4).argv(argv);
    let pane = server.new_session(options)?.pane;
    pane.wait_for_screen(|screen| screen.find("ready").is_some(), LONG)?;
    Ok(pane)
}

fn one_still(pane: &Pane, height: u32) -> Result<Still> {
    let silent = pane.command("set-option").args(["-p", "@taken", "1"]);
    let call = pane.still_commands(pane.call(), height).then(silent);
    pane.read_still(&call.rows()?, height)
}

#[test]
fn half_a_sequence_is_told_exactly() -> Result<()> {
    let server = TestServer::new()?;
    let cases: [(&str, &[u8]); 4] = [
        ("ready", b""),
        (r"ready\033", b"\x1b"),
        (r"ready\033[1;3", b"\x1b[1;3"),
        (
            r"ready\033]2;\\$a $b \\033|\n\303\251\377\177\001 ",
            b"\x1b]2;\\$a $b \\033|\r\n\xc3\xa9\xff\x7f\x01 ",
        ),
    ];
    for (format, pending) in cases {
        let pane = pane_after(&server, format)?;
        // The terminal may pass on a write in parts.
        pane.wait_for_screen(|_| pane.still().is_ok_and(|it| it.pending == pending), LONG)?;
        let still = one_still(&pane, 4)?;
        assert_eq!(still.pending, pending);
        assert_eq!(still.screen, pane.screen()?);
    }
    Ok(())
}

#[test]
fn one_invocation_has_the_whole_screen_whatever_the_height_was() -> Result<()> {
    let server = TestServer::new()?;
    let link = format!(r"\033]8;;x:y\033\\{}\033]8;;\033\\", "x".repeat(25));
    let pane = pane_after(&server, &format!(r"beneath\033[?1049h\r{link}\nready"))?;
    let screen = pane.still()?.screen;
    for height in [4, 9] {
        assert_eq!(one_still(&pane, height)?.screen.to_ansi(), screen.to_ansi());
    }
    let grown = one_still(&pane, 2)?.screen;
    assert_eq!(grown.styled(), screen.styled());
    assert!(grown.to_ansi().contains_str("beneath"));
    Ok(())
}
