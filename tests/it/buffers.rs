//! Paste buffers.

use crate::fixture::*;

#[test]
fn buffers_hold_any_bytes() -> Outcome {
    let server = TestServer::new()?;
    let (buffers, name, file) = (server.buffers(), "-é #{pid};", server.dir().join("a #{b};"));
    let big: Vec<u8> = (0..=255).cycle().take(300_000).collect();
    buffers.append(name, "-a;")?;
    buffers.append(name, b"\xff\r\n")?;
    buffers.append(name, &big)?;
    let expected = [&b"-a;\xff\r\n"[..], &big].concat();
    assert!(buffers.get(name)?.as_bytes() == expected);
    buffers.save(name, &file)?;
    buffers.load("copy", &file)?;
    assert!(std::fs::read(&file)? == expected && buffers.get("copy")?.as_bytes() == expected);
    assert_eq!(
        buffers
            .list()?
            .iter()
            .map(|row| (row.name.to_string(), row.size))
            .collect::<Vec<_>>(),
        [("copy".into(), 300_006), (name.into(), 300_006)]
    );

    fails!(buffers.set(name, ""), InvalidInput);
    fails!(buffers.load(name, "/dev/zero"), TooLarge);
    fails!(buffers.load(name, "/no/such"), Io);
    fails!(buffers.save(name, "/no/such/file"), Io);
    Ok(())
}

#[test]
fn a_missing_name_never_hits_another_buffer() -> Outcome {
    let server = TestServer::new()?;
    let buffers = server.buffers();
    server.cmd(command(["set-buffer", "automatic"]))?;
    buffers.set("a", "A")?;
    fails!(buffers.delete("missing"), NotFound);
    fails!(buffers.rename("missing", "b"), NotFound);
    fails!(buffers.get("missing"), NotFound);
    fails!(buffers.rename("a", "buffer0"), AlreadyExists);
    buffers.rename("a", "b")?;
    assert_eq!(buffers.get("b")?, "A");
    buffers.delete("b")?;
    assert_eq!(
        (buffers.list()?.len(), buffers.get("buffer0")?),
        (1, "automatic".into())
    );
    Ok(())
}
