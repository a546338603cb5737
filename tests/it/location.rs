//! Finding one's own pane.

use std::ffi::OsString;

use crate::fixture::*;

fn identity(tmux: Option<&str>, pane: Option<&str>) -> Option<CallerIdentity> {
    CallerIdentity::from_values(tmux.map(OsString::from), pane.map(OsString::from))
}

fn where_am_i() -> String {
    format!(
        "PATH={}:$PATH {}",
        quote(tmux().parent().unwrap()),
        quote(example("where_am_i"))
    )
}

#[test]
fn identities_parse_by_the_last_two_commas() -> Outcome {
    assert_eq!(
        (identity(None, None), identity(Some(""), Some(""))),
        (None, None)
    );
    let caller = identity(Some("/a,b/c,d,12,-1"), Some("%4")).unwrap();
    assert_eq!(
        (caller.socket(), caller.server_pid(), caller.pane_id()),
        (Some("/a,b/c,d".as_ref()), Some(12), Some("%4".parse()?))
    );

    let bad_tmux = [
        "",
        "s,1,0",
        "/s,0,0",
        "/s,+1,0",
        "/s,-1,0",
        "/s,1",
        "/s,1,x",
        "/s,1,",
        "/s,99999999999,0",
    ]
    .map(|tmux| (tmux, "%1"));
    for (tmux, pane) in bad_tmux
        .into_iter()
        .chain(["", "4", "%", "%+4", "%4 ", "@4"].map(|pane| ("/s,1,0", pane)))
    {
        let caller = identity(Some(tmux), Some(pane)).unwrap();
        assert!(
            caller.is_malformed() && caller.may_be_on(Some("/".as_ref())),
            "{tmux} {pane}"
        );
        assert_eq!(
            (caller.socket(), caller.server_pid(), caller.pane_id()),
            (None, None, None)
        );
    }
    Ok(())
}

#[test]
fn the_same_pane_id_on_another_server_is_another_pane() -> Outcome {
    let ((ours, made), (theirs, twin)) = (session()?, session()?);
    assert!(made.pane.id() == twin.pane.id() && made.pane != twin.pane);
    let caller = identity(
        Some(&format!("{},1,0", ours.socket_path().display())),
        Some("%0"),
    )
    .unwrap();
    let alias = theirs.dir().join("alias");
    std::os::unix::fs::symlink(ours.socket_path(), &alias)?;
    for (socket, relation, maybe) in [
        (Some(ours.socket_path()), Relation::Own, true),
        (Some(&alias), Relation::Own, true),
        (Some(theirs.socket_path()), Relation::Other, false),
        (Some("/no/such/socket".as_ref()), Relation::Other, true),
        (None, Relation::Other, true),
    ] {
        assert_eq!(
            (
                caller.relation_to(made.pane.id(), socket),
                caller.may_be_on(socket)
            ),
            (relation, maybe),
            "{socket:?}"
        );
    }
    assert_eq!(
        caller.relation_to("%1".parse()?, Some(ours.socket_path())),
        Relation::Other
    );
    assert!(
        twin.pane
            .run(where_am_i())?
            .output
            .contains(theirs.socket_path())
    );
    Ok(())
}

#[test]
fn a_program_finds_its_pane_behind_a_comma_and_after_its_window_moves() -> Outcome {
    let owner = TestServer::new()?;
    let socket = owner.dir().join("a,1,2");
    let server = builder()
        .socket_path(&socket)
        .config(owner.dir().join("tmux.conf"))
        .build()?;
    let first = server.new_session("first")?;
    let outcome = (|| {
        let before = first.pane.run(where_am_i())?.output;
        first
            .link
            .move_to(&server.new_session("second")?.session, Position::Free)?;
        Ok::<_, Error>((
            before,
            first.pane.run(where_am_i())?.output,
            server.run_shell(where_am_i())?.output,
        ))
    })();
    server.kill()?;
    let (before, after, job) = outcome?;
    assert_eq!(
        before,
        format!(
            "pane %0 of window @0 in session first on {}\n",
            socket.display()
        )
    );
    assert_eq!(
        after,
        format!(
            "pane %0 of window @0 in session second on {}\n",
            socket.display()
        )
    );
    assert_eq!(job, format!("no pane, on {}\n", socket.display()));
    Ok(())
}

#[test]
fn outside_a_pane_the_cause_is_named() -> Outcome {
    let (server, _) = session()?;
    let earlier = format!("{},1,0", server.socket_path().display());
    for (tmux, pane, cause) in [
        ("", "", "not inside tmux"),
        ("junk", "%0", "$TMUX is not"),
        ("", "%0", "$TMUX_PANE is set but"),
        (&earlier, "%0", "no longer"),
    ] {
        let mut program = assert_cmd::Command::new(example("where_am_i"));
        let failed = program
            .env("PATH", crate::fixture::tmux().parent().unwrap())
            .env("TMUX", tmux)
            .env("TMUX_PANE", pane)
            .assert()
            .failure();
        assert!(
            String::from_utf8_lossy(&failed.get_output().stderr).contains(cause),
            "{cause}: {failed:?}"
        );
    }
    Ok(())
}

#[test]
fn locating_needs_no_tmux() -> Outcome {
    if !is_child() {
        return passes(
            child("location::locating_needs_no_tmux")
                .env("PATH", "")
                .env("TMUX", "/no/such,socket,7,0")
                .env("TMUX_PANE", "%3"),
        );
    }
    assert_eq!(current_pane()?.id().to_string(), "%3");
    for server in [
        Server::new()?,
        Server::from_env()?,
        current_pane()?.server(),
    ] {
        assert_eq!(server.socket_path().as_os_str(), "/no/such,socket");
    }
    Ok(())
}
