//! Paste buffers.

use std::fs;

use crate::fixture::*;

/// A name that tmux could take for a flag, a format or the end of a command.
const NAME: &str = "-é #{pid};";

/// Every byte, in more of them than one command can carry.
fn big() -> Vec<u8> {
    (0..=255).cycle().take(300_000).collect()
}

#[test]
fn buffers_hold_any_bytes() -> Outcome {
    let server = TestServer::new()?;
    let buffers = server.buffers();
    buffers.append(NAME, "-a;")?;
    buffers.append(NAME, b"\xff\r\n")?;
    buffers.append(NAME, big())?;
    let expected = [&b"-a;\xff\r\n"[..], &big()].concat();
    // `assert_eq!` would print all of both.
    assert!(buffers.get(NAME)?.as_bytes() == expected);
    Ok(())
}

#[test]
fn buffers_are_saved_loaded_and_listed_newest_first() -> Outcome {
    let server = TestServer::new()?;
    let buffers = server.buffers();
    let file = server.dir().join("a #{b};");
    buffers.set(NAME, big())?;
    buffers.save(NAME, &file)?;
    assert!(fs::read(&file)? == big());
    buffers.load("copy", &file)?;
    assert!(buffers.get("copy")?.as_bytes() == big());

    let rows = buffers.list()?.into_iter();
    let listed: Vec<_> = rows.map(|row| (row.name, row.size)).collect();
    assert_eq!(listed, [("copy".into(), 300_000), (NAME.into(), 300_000)]);
    Ok(())
}

#[test]
fn empty_contents_and_unusable_files_are_refused() -> Outcome {
    let server = TestServer::new()?;
    let buffers = server.buffers();
    buffers.set(NAME, "kept")?;
    fails!(buffers.set(NAME, ""), InvalidInput);
    fails!(buffers.load(NAME, "/dev/zero"), TooLarge);
    fails!(buffers.load(NAME, "/no/such"), Io);
    fails!(buffers.save(NAME, "/no/such/file"), Io);
    assert_eq!(buffers.get(NAME)?, "kept");
    Ok(())
}

#[test]
fn a_missing_name_never_hits_another_buffer() -> Outcome {
    let server = TestServer::new()?;
    let buffers = server.buffers();
    // tmux calls this one `buffer0`, and some releases fall back on it when a name is missing.
    server.cmd(command(["set-buffer", "automatic"]))?;
    buffers.set("a", "A")?;
    fails!(buffers.delete("missing"), NotFound);
    fails!(buffers.rename("missing", "b"), NotFound);
    fails!(buffers.get("missing"), NotFound);
    fails!(buffers.rename("a", "buffer0"), AlreadyExists);
    buffers.rename("a", "b")?;
    assert_eq!(buffers.get("b")?, "A");
    buffers.delete("b")?;
    assert_eq!(buffers.list()?.len(), 1);
    assert_eq!(buffers.get("buffer0")?, "automatic");
    Ok(())
}

#[test]
fn the_next_paste_gives_the_last_copy() -> Outcome {
    let (server, made) = session()?;
    let buffers = server.buffers();
    let every_byte = Vec::from_iter((0..=u8::MAX).cycle().take(100_000));
    assert_eq!(
        buffers.get(buffers.push(&every_byte)?)?.as_bytes(),
        every_byte
    );
    let names = [buffers.push("older")?, buffers.push("newer")?];
    assert_ne!(names[0], names[1]);
    server.cmd(command(["paste-buffer", "-t", &made.pane.to_string()]))?;
    made.pane.wait_for_text("newer", LONG)?;
    fails!(buffers.push(""), InvalidInput);
    Ok(())
}

#[test]
fn a_copy_is_told_from_another_that_is_made_at_the_same_moment() -> Outcome {
    let (server, _) = session()?;
    let buffers = server.buffers();
    server
        .hooks()
        .set("after-load-buffer", command(["set-buffer", "theirs"]))?;
    for own in ["longer than theirs", "as big"] {
        assert_eq!(buffers.get(buffers.push(own)?)?, own);
    }
    server
        .hooks()
        .set("after-load-buffer", command(["delete-buffer"]))?;
    fails!(buffers.push("theirs"), NotFound);
    Ok(())
}
