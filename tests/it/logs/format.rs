//! The stored format of a log. What is written out here must open in every later release.

use super::*;

/// A log in format 1 whose first bytes have been dropped, as names and contents.
const VERSION_1: [(&str, &str); 8] = [
    ("version", "1\n"),
    ("keep", "67108864\n"),
    ("1000000000000004", "four "),
    ("1000000000000009", "nine"),
    ("log", ""),
    ("open", ""),
    ("sound", ""),
    ("kept", ""),
];

/// The least that a keeper of that format does: it removes each request's ticket.
const KEEPER: &str = r#"mkfifo data && exec 3<&0 4<>data && mkfifo requests || exit
while read -r request ticket number; do echo $request $number >>heard; rm $ticket; done <>requests &
dd of=/dev/null <&3; kill $!"#;

/// A pane whose log is [`VERSION_1`], and that log's folder.
fn pane_with_a_stored_log(server: &TestServer) -> Outcome<(Pane, PathBuf)> {
    let pane = on_cue(server, "")?;
    let dir = server.dir().join("tmuxkit-store-0123456789ab");
    fs::create_dir(&dir)?;
    for (name, contents) in VERSION_1 {
        fs::write(dir.join(name), contents)?;
    }
    pane.pipe_to_command(format!("cd {} && {KEEPER}", quote(&dir)))?;
    pane.options().set("@tmuxkit-store", dir.as_os_str())?;
    eventually!(dir.join("requests").exists());
    Ok((pane, dir))
}

#[test]
fn a_log_in_format_1_opens_whole() -> Outcome {
    let server = TestServer::new()?;
    let (pane, dir) = pane_with_a_stored_log(&server)?;
    let log = pane.log()?;
    assert_eq!(log.end()?, 13);
    let mut watch = log.watch_from(0)?;
    assert!(matches!(
        watch.recv_timeout(LONG),
        Err(Error::Gap { lost: 4, .. })
    ));
    assert_eq!(read_some(&mut watch, 9)?, b"four nine");
    drop(watch);
    log.keep(500)?;
    log.stop()?;
    let heard = fs::read_to_string(dir.join("heard"))?;
    assert_eq!(heard, "join 0\nleave 0\nkeep 500\nstop 0\n");
    Ok(())
}

#[test]
fn a_new_log_is_written_in_format_1() -> Outcome {
    skip_from_release!("3.8", "a log goes when its program ends");
    let server = TestServer::new()?;
    let program = NewSession::new().argv(["printf", "all"]).logged();
    let pane = server.new_session(program.drain_on_exit())?.pane;
    eventually!(pane.log()?.end()? == 3);
    let dir = folder(&pane)?;
    let files = VERSION_1
        .into_iter()
        .filter(|(name, _)| !name.starts_with('1'));
    for (name, contents) in files.chain([("1000000000000000", "all")]) {
        assert_eq!(fs::read_to_string(dir.join(name))?, contents, "{name}");
    }
    Ok(())
}

#[test]
fn a_log_in_a_later_format_is_refused_and_left_alone() -> Outcome {
    let server = TestServer::new()?;
    let (pane, dir) = pane_with_a_stored_log(&server)?;
    fs::write(dir.join("version"), "2\n")?;
    for refused in [pane.log().map(drop), pane.watch().map(drop)] {
        assert_contains(fails!(refused, Io), "it has format \"2\"");
    }
    assert!(is_piped(&pane)? && dir.join("log").exists() && !dir.join("heard").exists());
    Ok(())
}
