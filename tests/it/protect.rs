//! Keeping harm away from the caller's own pane.

use std::path::Path;

use crate::fixture::*;

/// A way in to `server` for a caller who runs in this pane of the server on `socket`.
fn protecting(server: &Server, socket: &Path, pane: &str) -> Result<Server> {
    let tmux = format!("{},1,0", socket.display());
    let caller = CallerIdentity::from_values(Some(tmux.into()), Some(pane.into()));
    reach(server).protect_caller(caller.unwrap()).build()
}

#[test]
fn every_route_to_the_callers_pane_is_refused() -> Outcome {
    let (owner, made) = session()?;
    let recorder = Recorder::new(&owner, &made.pane)?;
    let server = protecting(&owner, owner.socket_path(), "%0")?;
    let own = server.pane(made.pane.id())?;
    let window = own.window()?;
    let session = own.session()?;
    let sibling = own.split(Direction::Down)?;
    let next = session.new_window("next")?;
    let linked = server.new_session("linked")?;
    let apart = server.new_session("apart")?;
    window.link_into(&linked.session, Position::Free)?;
    let results = [
        own.kill(),
        own.respawn(Respawn::new()),
        own.send_line("x"),
        own.send_keys([Key::Enter]),
        own.paste_buffer("b"),
        own.run("x").map(drop),
        sibling.kill_others(),
        window.kill(),
        window.respawn(Respawn::new()),
        next.link.kill_others(),
        session.kill(),
        session.kill_others(),
        linked.session.kill(),
        linked.link.kill_others(),
        apart.session.kill_others(),
        server.kill(),
    ];
    for (at, result) in results.iter().enumerate() {
        assert!(
            matches!(result, Err(Error::Protected { .. })),
            "{at}: {result:?}"
        );
    }
    assert_eq!(server.snapshot()?.panes().len(), 5);
    assert_eq!(recorder.received()?, b"");
    Ok(())
}

#[test]
fn everything_around_the_callers_pane_can_be_used_and_killed() -> Outcome {
    let (owner, made) = session()?;
    let server = protecting(&owner, owner.socket_path(), "%0")?;
    let own = server.pane(made.pane.id())?;
    let sibling = own.split(Direction::Down)?;
    let next = own.session()?.new_window("next")?;
    let linked = server.new_session("linked")?;
    let apart = server.new_session("apart")?;
    own.window()?.link_into(&linked.session, Position::Free)?;

    assert_eq!(sibling.run("echo fine")?.output, "fine\n");
    own.kill_others()?;
    next.window.kill()?;
    apart.session.kill()?;
    linked.session.link_at(1)?.kill_others()?;
    assert_eq!(server.snapshot()?.panes().one()?.pane, own);
    Ok(())
}

#[test]
fn a_malformed_identity_protects_everything() -> Outcome {
    let (owner, _) = session()?;
    let new = protecting(&owner, owner.socket_path(), "junk")?.new_session("new")?;
    fails!(new.pane.send_text("x"), Protected);
    fails!(new.session.kill(), Protected);
    Ok(())
}

#[test]
fn a_caller_on_another_server_protects_nothing() -> Outcome {
    let (owner, made) = session()?;
    let elsewhere = TestServer::new()?;
    let server = protecting(&owner, elsewhere.socket_path(), "%0")?;
    server.pane(made.pane.id())?.kill()?;
    assert!(owner.panes()?.is_empty());
    server.kill()?;
    assert!(!owner.is_alive()?);
    Ok(())
}
