//! Other users, whom the server's access list turns away or lets only look.

use std::os::unix::fs::PermissionsExt;
use std::{env, fs, io, process};

use crate::fixture::*;

const OTHER_USER: &str = "nobody";

/// The same command as another user, who can still read this user's files.
fn as_other_user(command: &process::Command) -> process::Command {
    let mut other = process::Command::new("setpriv");
    other
        .args([
            "--reuid",
            OTHER_USER,
            "--inh-caps=+dac_override",
            "--ambient-caps=+dac_override",
        ])
        .arg(command.get_program())
        .args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => other.env(name, value),
            None => other.env_remove(name),
        };
    }
    other
}

/// Runs `visit` as another user with this `access`, on a server that has one client attached.
fn as_a_visitor(access: Option<Access>, visit: impl FnOnce(Server) -> Outcome) -> Outcome {
    if env::var_os(CHILD_VARIABLE).is_none() {
        skip_unless!(
            IS_LINUX && rustix::process::getuid().is_root(),
            "only root on Linux can become another user"
        );
        skip_unless_installed!("setpriv");
        let server = TestServer::new()?;
        skip_unless!(is_since(&server, "3.3")?, "3.2a has no access list");
    }
    let parent = |child: &mut process::Command| {
        let (server, made) = session()?;
        let _person = server.attach(&made.session)?;
        if let Some(access) = access {
            server.grant_access(OTHER_USER, access)?;
        }
        fs::set_permissions(server.socket_path(), fs::Permissions::from_mode(0o777))?;
        passes(as_other_user(child).env("SOCKET", server.socket_path()))?;
        assert_eq!(server.session_options().get::<String>("@visitor")?, None);
        assert_eq!(server.sessions()?.len(), 1);
        Ok(())
    };
    with_child(parent, || {
        visit(builder().socket_path(env::var("SOCKET")?).build()?)
    })
}

/// The results of calls that would change the server, and of some that only read it.
fn attempts(server: &Server) -> Vec<Result<()>> {
    let set = || command(["set-option", "-g", "@visitor", "1"]);
    let mut results = vec![
        server.session_options().set("@visitor", 1),
        server.new_session("second").map(drop),
        server.buffers().set("b", "x"),
        server.buffers().get("b").map(drop),
        server.sessions().map(drop),
        server.status().map(drop),
        server.kill(),
        server
            .cmd(command(["kill-session", "-t", "main"]))
            .map(drop),
        server.cmd(command(["kill-server"])).map(drop),
        server.group([set(), set()]).map(drop),
    ];
    results.extend(
        server
            .batch([set(), set()])
            .into_iter()
            .map(|outcome| outcome.map(drop)),
    );
    results
}

#[test]
fn a_user_who_is_not_on_the_list_is_told_so_by_every_call() -> Outcome {
    skip_if_far!("it runs the caller as another user");
    as_a_visitor(None, |server| {
        let asking = [server.is_alive().map(drop), server.clients().map(drop)];
        for result in attempts(&server).into_iter().chain(asking) {
            let Err(error @ Error::Io { cause, unsent, .. }) = &result else {
                panic!("{result:?}")
            };
            assert_eq!(cause.kind(), io::ErrorKind::PermissionDenied);
            assert!(unsent);
            assert_contains(error.to_string(), "access list");
        }
        Ok(())
    })
}

#[test]
fn a_user_who_may_only_look_can_list_clients_and_is_told_why_not_more() -> Outcome {
    skip_if_far!("it runs the caller as another user");
    as_a_visitor(Some(Access::ReadOnly), |server| {
        assert!(server.is_alive()?);
        assert_eq!(server.clients()?.one()?.width, Some(80));
        for result in attempts(&server) {
            assert_contains(fails!(result, Tmux), "read-only");
        }
        Ok(())
    })
}
