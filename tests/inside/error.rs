//! What each error prints, and what it gives as its source.

use std::error::Error as _;

use super::*;

/// Every variant, with and without the parts that its message can leave out.
#[rustfmt::skip]
fn samples() -> Result<Vec<Error>> {
    let text = || String::from("a \"b\"");
    let socket = || PathBuf::from("/run/a b");
    let command = |index| FailedCommand { line: text(), index };
    let screen = || Text::from("$ make\nfailed\n\n");
    let (kind, pane, after) = (Kind::Winlink, PaneId(3), Duration::from_millis(1500));
    Ok(vec![
        Error::DaemonNotUp { socket: socket() },
        Error::NotFound { kind, target: text(), command: None },
        Error::NotFound { kind, target: text(), command: Some(command(Some(1))) },
        Error::Ambiguous { kind, target: text(), matches: vec![], advice: "ask" },
        Error::Ambiguous { kind, target: text(), matches: vec![text(), text()], advice: "ask" },
        Error::AlreadyExists { kind, target: text(), command: None },
        Error::AlreadyExists { kind, target: text(), command: Some(command(None)) },
        Error::NoSpace { command: command(None) },
        Error::Stale { socket: socket(), pid: 7 },
        Error::NotInsideTmux,
        Error::MalformedEnv { reason: "why" },
        Error::invalid("name", text()),
        Error::Unsupported { what: "this", needs: "3.7".parse()?, found: "3.2a".parse()? },
        Error::PaneDead { pane, screen: Text::default() },
        Error::PaneDead { pane, screen: screen() },
        Error::PaneBusy { pane, reason: text() },
        Error::Protected { target: text(), reason: "why" },
        Error::Timeout { command: text(), after },
        Error::WaitTimedOut { what: text(), after, screen: screen() },
        Error::Cancelled,
        Error::Gap { lost: 9, unit: "bytes" },
        Error::TooLarge { what: text(), limit: 9 },
        Error::Tmux { command: command(Some(0)), message: text() },
        Error::io("read", io::Error::other("why")),
        Error::Unreachable { launcher: text(), reason: text(), unsent: true },
        Error::Unreachable { launcher: text(), reason: text(), unsent: false },
        Error::protocol(text()),
    ])
}

#[test]
fn each_error_reads_as_it_did_when_it_was_released() -> Result<()> {
    let print = |error: Error| format!("{error}\n{error:?}\n");
    let printed: String = samples()?.into_iter().map(print).collect();
    assert_eq!(printed, include_str!("../errors.txt"));
    Ok(())
}

#[test]
fn only_io_has_a_source_and_that_is_the_systems_error() -> Result<()> {
    for error in samples()? {
        let source = error.source().map(|source| source.is::<io::Error>());
        assert_eq!(source, matches!(error, Error::Io { .. }).then_some(true));
    }
    Ok(())
}
