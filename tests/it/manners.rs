//! The standard traits, and the small conversions that Rust programs expect.

use std::collections::{HashMap, HashSet};
use std::error::Error as _;
use std::io;

use crate::fixture::*;

#[test]
fn layouts_and_exits_parse_from_what_they_display() -> Outcome {
    assert_eq!(
        " Main-Vertical\r\n".parse::<NamedLayout>()?,
        NamedLayout::MainVertical
    );
    assert_eq!(
        NamedLayout::MainVerticalMirrored.to_string(),
        "main-vertical-mirrored"
    );
    assert_contains(fails!("main".parse::<NamedLayout>(), InvalidInput), "tiled");
    for exit in [
        Exit::Code(0),
        Exit::Code(255),
        Exit::Signal(9),
        Exit::Unknown,
    ] {
        assert_eq!(format!("{exit}\n").to_uppercase().parse::<Exit>()?, exit);
    }
    fails!("signal".parse::<Exit>(), InvalidInput);
    Ok(())
}

#[test]
fn text_ids_and_versions_give_their_parts() -> Outcome {
    let text = Text::from("é1");
    assert!(text.len() == 3 && text.starts_with("é") && text.ends_with("1"));
    assert_eq!(HashMap::from([(text, 7)]).get("é1".as_bytes()), Some(&7));
    assert_eq!("%12".parse::<PaneId>()?.number(), 12);
    let version: Version = "next-3.10".parse()?;
    assert_eq!((version.major(), version.minor()), (3, 10));
    Ok(())
}

#[test]
fn errors_tell_their_source_and_their_sort() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let unread = server
        .buffers()
        .load("a", server.dir().join("missing"))
        .unwrap_err();
    let source = unread
        .source()
        .and_then(|source| source.downcast_ref::<io::Error>());
    assert_eq!(source.map(io::Error::kind), Some(io::ErrorKind::NotFound));
    let late = pane.wait_for_text("never", SHORT).unwrap_err();
    pane.kill()?;
    let gone = pane.info().unwrap_err();
    let sorts = [unread, late, gone].map(|error| (error.is_timeout(), error.is_gone()));
    assert_eq!(sorts, [(false, false), (true, false), (false, true)]);
    Ok(())
}

#[test]
#[expect(clippy::mutable_key_type, reason = "a server's hash never changes")]
fn servers_are_equal_by_their_address() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let other = TestServer::new()?;
    let again = reach(&server).timeout(SHORT * 100).build()?;
    let servers = HashSet::from([pane.server(), again, Server::clone(&other)]);
    assert!(servers.len() == 2 && servers.contains(&*server));
    Ok(())
}
