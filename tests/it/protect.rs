//! Keeping harm away from the caller's own pane.

use crate::fixture::*;

fn protecting(server: &Server, socket: &std::path::Path, pane: &str) -> Result<Server> {
    let caller = CallerIdentity::from_values(
        Some(format!("{},1,0", socket.display()).into()),
        Some(pane.into()),
    );
    reach(server).protect_caller(caller.unwrap()).build()
}

#[test]
fn every_route_to_the_callers_pane_is_refused() -> Outcome {
    let (owner, made) = session()?;
    let recorder = Recorder::new(&owner, &made.pane, "")?;
    let server = protecting(&owner, owner.socket_path(), "%0")?;
    let own = server.pane(made.pane.id())?;
    let (window, session, sibling) = (own.window()?, own.session()?, own.split(Direction::Down)?);
    let (next, linked, apart) = (
        session.new_window("next")?,
        server.new_session("linked")?,
        server.new_session("apart")?,
    );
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
    assert_eq!(
        (server.snapshot()?.panes().len(), recorder.received()?),
        (5, vec![])
    );

    assert_eq!(sibling.run("echo fine")?.output, "fine\n");
    own.kill_others()?;
    next.window.kill()?;
    apart.session.kill()?;
    linked.session.link_at(1)?.kill_others()?;
    assert_eq!(server.snapshot()?.panes().one()?.pane, own);
    Ok(())
}

#[test]
fn a_malformed_identity_protects_everything_and_another_server_nothing() -> Outcome {
    let ((owner, made), elsewhere) = (session()?, TestServer::new()?);
    let unsure = protecting(&owner, owner.socket_path(), "junk")?.new_session("new")?;
    fails!(unsure.pane.send_text("x"), Protected);
    fails!(unsure.session.kill(), Protected);

    let unrelated = protecting(&owner, elsewhere.socket_path(), "%0")?;
    unrelated.pane(made.pane.id())?.kill()?;
    unrelated.kill()?;
    Ok(())
}
