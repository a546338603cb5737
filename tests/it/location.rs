//! Finding one's own pane.

use std::ffi::OsString;
use std::process;

use crate::fixture::*;

fn identity(tmux: Option<&str>, pane: Option<&str>) -> Option<CallerIdentity> {
    CallerIdentity::from_values(tmux.map(OsString::from), pane.map(OsString::from))
}

fn where_am_i() -> String {
    example_line("where_am_i")
}

#[test]
fn there_is_no_identity_outside_tmux() {
    assert_eq!(identity(None, None), None);
    assert_eq!(identity(Some(""), Some("")), None);
}

#[test]
fn identities_parse_by_the_last_two_commas() -> Outcome {
    let caller = identity(Some("/a,b/c,d,12,-1"), Some("%4")).unwrap();
    assert_eq!(caller.socket(), Some("/a,b/c,d".as_ref()));
    assert_eq!(caller.server_pid(), Some(12));
    assert_eq!(caller.pane_id(), Some("%4".parse()?));
    Ok(())
}

#[test]
fn a_malformed_identity_keeps_nothing_and_may_be_anywhere() {
    let check = |tmux, pane| {
        let caller = identity(Some(tmux), Some(pane)).unwrap();
        assert!(caller.is_malformed(), "{tmux} {pane}");
        assert!(caller.may_be_on(Some("/".as_ref())), "{tmux} {pane}");
        assert_eq!(caller.socket(), None);
        assert_eq!(caller.server_pid(), None);
        assert_eq!(caller.pane_id(), None);
    };
    for tmux in [
        "",
        "s,1,0",
        "/s,0,0",
        "/s,+1,0",
        "/s,-1,0",
        "/s,1",
        "/s,1,x",
        "/s,1,",
        "/s,99999999999,0",
    ] {
        check(tmux, "%1");
    }
    for pane in ["", "4", "%", "%+4", "%4 ", "@4"] {
        check("/s,1,0", pane);
    }
}

#[test]
fn the_same_pane_id_on_another_server_is_another_pane() -> Outcome {
    skip_if_far!("the caller runs in a pane");
    let (ours, made) = session()?;
    let (theirs, twin) = session()?;
    assert_eq!(made.pane.id(), twin.pane.id());
    assert_ne!(made.pane, twin.pane);
    let tmux = format!("{},1,0", ours.socket_path().display());
    let caller = identity(Some(&tmux), Some("%0")).unwrap();
    let alias = theirs.dir().join("alias");
    std::os::unix::fs::symlink(ours.socket_path(), &alias)?;
    for (socket, relation, maybe) in [
        (Some(ours.socket_path()), Relation::Own, true),
        (Some(&alias), Relation::Own, true),
        (Some(theirs.socket_path()), Relation::Other, false),
        (Some("/no/such/socket".as_ref()), Relation::Other, true),
        (None, Relation::Other, true),
    ] {
        let found = caller.relation_to(made.pane.id(), socket);
        assert_eq!(found, relation, "{socket:?}");
        assert_eq!(caller.may_be_on(socket), maybe, "{socket:?}");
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
    skip_if_far!("the caller runs in a pane");
    let owner = TestServer::new()?;
    let socket = owner.dir().join("a,1,2");
    let server = builder()
        .socket_path(&socket)
        .config(owner.dir().join("tmux.conf"))
        .build()?;
    let line = where_am_i();
    let first = server.new_session("first")?;
    let ask = || -> Result<[Text; 3]> {
        let before = first.pane.run(&line)?.output;
        let second = server.new_session("second")?.session;
        first.link.move_to(&second, Position::Free)?;
        let after = first.pane.run(&line)?.output;
        let from_a_job = server.run_shell(&line)?.output;
        Ok([before, after, from_a_job])
    };
    // No `TestServer` owns this daemon, so it is killed before anything can fail.
    let answers = ask();
    server.kill()?;

    let [before, after, from_a_job] = answers?;
    let socket = socket.display();
    let in_session = |name| format!("pane %0 of window @0 in session {name} on {socket}\n");
    assert_eq!(before, in_session("first"));
    assert_eq!(after, in_session("second"));
    assert_eq!(from_a_job, format!("no pane, on {socket}\n"));
    Ok(())
}

#[test]
fn outside_a_pane_the_cause_is_named() -> Outcome {
    skip_if_far!("the caller runs in a pane");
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
    let parent = |child: &mut process::Command| {
        child
            .env("PATH", "")
            .env("TMUX", "/no/such,socket,7,0")
            .env("TMUX_PANE", "%3");
        passes(child)
    };
    let child = || {
        assert_eq!(current_pane()?.id().to_string(), "%3");
        for server in [
            Server::new()?,
            Server::from_env()?,
            current_pane()?.server(),
        ] {
            assert_eq!(server.socket_path().as_os_str(), "/no/such,socket");
        }
        Ok(())
    };
    with_child(parent, child)
}
