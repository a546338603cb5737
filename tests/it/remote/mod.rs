//! Launchers. `.ci/far` also runs the rest of the suite through them.

/// Skips a test that cannot start an sshd of its own.
macro_rules! skip_without_sshd {
    () => {
        skip_if_far!("it has a launcher of its own");
        skip_unless_installed!(SSHD);
    };
}

mod deadlines;
mod faults;
mod settings;

use std::path::PathBuf;
use std::{env, fs, process};

use proptest::prelude::*;

use crate::fixture::*;

const TRANSPORTS: [Transport; 2] = [Transport::Process, Transport::Socket];

/// The way to `owner` through `sshd`.
fn through(sshd: &Sshd, owner: &Server, transport: Transport) -> ServerBuilder {
    reach(owner).launcher(sshd.launcher()).transport(transport)
}

#[test]
fn one_connection_serves_all_calls_by_either_transport() -> Outcome {
    skip_without_sshd!();
    let (owner, _) = session()?;
    for transport in TRANSPORTS {
        let sshd = Sshd::start("")?;
        let server = through(&sshd, &owner, transport).build()?;
        assert_eq!(server.transport()?, transport);
        let pane = server.new_session(NewSession::new())?.pane;
        let mut watch = pane.watch()?;
        assert_eq!(pane.run("echo there")?.output, "there\n");
        assert!(watch.recv_timeout(LONG)?.is_some());
        assert_eq!(sshd.connections(), 1);
    }
    Ok(())
}

#[test]
fn where_forwarding_is_forbidden_the_process_is_used() -> Outcome {
    skip_without_sshd!();
    let (owner, _) = session()?;
    let sshd = Sshd::start("DisableForwarding yes")?;
    let server = through(&sshd, &owner, Transport::Socket).build()?;
    assert_eq!(server.sessions()?.one()?.name, "main");
    assert_eq!(server.transport()?, Transport::Process);
    Ok(())
}

#[test]
fn a_lone_call_by_socket_goes_by_a_client_if_that_works() -> Outcome {
    skip_without_sshd!();
    let (owner, made) = session()?;
    let (sshd, log) = (Sshd::start("")?, owner.dir().join("clients"));
    let working = format!(r#"echo >>{}; exec {} "$@""#, quote(&log), quote(tmux()));
    let too_old = format!(
        "echo >>{}; echo server exited unexpectedly >&2; exit 1",
        quote(&log)
    );
    // One client shows whether they work.
    for (body, clients) in [(Some(working), 3), (Some(too_old), 1), (None, 0)] {
        let binary = owner.dir().join(format!("tmux-{clients}"));
        body.map(|body| script(&binary, &body)).transpose()?;
        fs::write(&log, "")?;
        let server = through(&sshd, &owner, Transport::Socket)
            .binary(binary)
            .build()?;
        let pane = server.pane(made.pane.id())?;
        pane.select()?;
        assert_eq!(fs::read(&log)?.len(), clients);
        assert_eq!(pane.run("echo there")?.output, "there\n");
    }
    Ok(())
}

#[test]
fn a_client_that_stands_in_shows_no_text_and_may_stop_working() -> Outcome {
    skip_without_sshd!();
    let (owner, sshd) = (TestServer::new()?, Sshd::start("")?);
    let pane = owner
        .new_session(NewSession::new().argv(["cat", "-"]))?
        .pane;
    let (binary, log) = (owner.dir().join("tmux"), owner.dir().join("arguments"));
    let working = format!(
        r#"echo "$*" >>{}; exec {} "$@""#,
        quote(&log),
        quote(tmux())
    );
    for broken in [
        "echo server exited unexpectedly >&2; exit 1",
        "exec /no/such/tmux",
    ] {
        script(&binary, &working)?;
        let server = through(&sshd, &owner, Transport::Socket)
            .binary(&binary)
            .build()?;
        let remote = server.pane(pane.id())?;
        remote.send_text("private")?;
        script(&binary, broken)?;
        remote.send_text("!")?;
    }
    pane.wait_for_text("private!private!", LONG)?;
    let arguments = fs::read_to_string(log)?;
    assert!(
        arguments.contains("source-fil") && !arguments.contains("private"),
        "{arguments}"
    );
    Ok(())
}

#[test]
fn a_missing_daemon_is_not_taken_for_forbidden_forwarding() -> Outcome {
    skip_without_sshd!();
    let owner = TestServer::new()?;
    owner.kill()?;
    let sshd = Sshd::start("")?;
    let builder = through(&sshd, &owner, Transport::Socket);
    let server = builder.config("/dev/null").build()?;
    for _ in 0..2 {
        assert_eq!(server.status()?, ServerStatus::NotRunning);
        let pane = server.new_session("work")?.pane;
        assert_eq!(server.transport()?, Transport::Socket);
        assert_eq!(pane.session()?.info()?.name, "work");
        server.kill()?;
        fails!(pane.info(), DaemonNotUp);
    }
    Ok(())
}

#[test]
fn any_bytes_pass_any_login_shell_whatever_it_prints() -> Outcome {
    skip_without_sshd!();
    let (owner, _) = session()?;
    for shell in ["sh", "bash", "zsh", "fish", "tcsh"] {
        skip_unless_installed!(shell);
        let sshd = Sshd::start(&format!(
            "ForceCommand printf 'welcome\\377'; echo warning >&2; \
             exec {shell} -c \"$SSH_ORIGINAL_COMMAND\""
        ))?;
        let server = through(&sshd, &owner, Transport::Process).build()?;
        let contents = prop::collection::vec(any::<u8>(), 1..300);
        seeded(15).run(&(awkward(), contents), |(text, contents)| {
            server.options().set("@text", os(&text))?;
            prop_assert_eq!(owner.options().get("@text")?, Some(Text::from(text)));
            server.buffers().set("data", &contents)?;
            prop_assert_eq!(server.buffers().get("data")?.into_bytes(), contents);
            Ok(())
        })?;
        let every_byte: Vec<u8> = (1..=255).collect();
        server.options().set("@text", os(&every_byte))?;
        assert_eq!(server.options().get("@text")?, Some(Text::from(every_byte)));
    }
    Ok(())
}

#[test]
fn long_input_arrives_whole_or_not_at_all() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let (owner, _) = session()?;
    let contents = Vec::from_iter(0..=255).repeat(400);
    let server = reach(&owner).launcher(Launcher::exec(["env"])).build()?;
    server.buffers().set("whole", &contents)?;
    assert!(owner.buffers().get("whole")?.as_bytes() == contents);

    let cuts = r#"dd bs=1 count=100000 2>/dev/null | "$@""#;
    let launcher = Launcher::exec(["sh", "-c", cuts, "sh"]);
    let server = reach(&owner).launcher(launcher).build()?;
    server.buffers().set("short", "fits")?;
    fails!(server.buffers().set("cut", &contents), Unreachable);
    fails!(owner.buffers().get("cut"), NotFound);
    Ok(())
}

#[test]
fn a_remote_process_has_its_exact_arguments() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    skip_unless!(uses_procfs(), "only Linux's /proc has them");
    let owner = TestServer::new()?;
    let server = reach(&owner).launcher(Launcher::exec(["env"])).build()?;
    // The last is what stands between the files in a copy of `/proc`, but for the path.
    let heading = "\n==> /proc/1/stat <==\n";
    let argv = [
        "sh",
        "-c",
        "echo up; read line",
        "two words",
        "",
        "é\n",
        heading,
    ];
    let pane = server.new_session(NewSession::new().argv(argv))?.pane;
    pane.wait_for_text("up", LONG)?;
    assert_eq!(pane.processes()?[0].argv, argv);
    Ok(())
}

#[test]
fn a_launcher_that_makes_no_sense_is_refused() {
    for launcher in [
        Launcher::ssh("-oProxyCommand=false"),
        Launcher::ssh(""),
        Launcher::exec([""; 0]),
        Launcher::exec(["env", "A=\0"]),
    ] {
        fails!(Server::builder().launcher(launcher).build(), InvalidInput);
    }
    let behind = Server::builder().launcher(Launcher::exec(["env"]));
    fails!(behind.current_pane(), InvalidInput);
}

#[test]
fn handles_and_tokens_of_two_machines_differ() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let (owner, made) = session()?;
    let on = |name: &str| {
        reach(&owner)
            .launcher(Launcher::exec(["env", name]))
            .build()
    };
    let pane = |server: Server| server.pane(made.pane.id());
    let (first, second) = (pane(on("A=1")?)?, pane(on("A=2")?)?);
    assert!(first != second && first != made.pane);
    fails!(second.server().resume(&first.token()?), InvalidInput);
    fails!(owner.resume(&first.token()?), InvalidInput);
    assert_eq!(on("A=1")?.resume(&first.token()?)?, first);
    Ok(())
}

#[test]
fn the_callers_pane_is_protected_through_ssh_to_its_own_machine() -> Outcome {
    skip_without_sshd!();
    let (owner, made) = session()?;
    let sshd = Sshd::start("")?;
    let tmux = format!("/another/way/to/it,{},0", owner.info()?.pid);
    let caller = CallerIdentity::from_values(Some(tmux.into()), Some("%0".into())).unwrap();
    let builder = through(&sshd, &owner, Transport::Socket);
    let pane = builder
        .protect_caller(caller)
        .build()?
        .pane(made.pane.id())?;
    fails!(pane.kill(), Protected);
    fails!(pane.session()?.kill(), Protected);
    pane.split(Direction::Right)?.kill()?;
    Ok(())
}

#[test]
fn paths_name_files_on_tmuxs_machine() -> Outcome {
    skip_unless!(is_far(), "it needs the stand-in machine of .ci/far");
    let (server, made) = session()?;
    let here = tempfile::tempdir_in("/tmp")?;
    let file = here.path().join("file");
    fs::write(&file, "set-option -g @read yes\n")?;

    fails!(
        server.new_session(NewSession::new().dir(&here)),
        InvalidInput
    );
    fails!(made.pane.pipe_to_file(&file), Io);
    fails!(server.source_file(&file), Io);
    let name = file.to_str().unwrap();
    fails!(server.cmd(command(["load-buffer", name])), Tmux);

    server.buffers().load("ours", &file)?;
    fails!(server.cmd(command(["save-buffer", name])), Tmux);
    let there = server.socket_path().with_file_name("saved");
    for flags in ["-b", "-ab"] {
        server.cmd(command(["save-buffer", flags, "ours"]).arg(&there))?;
    }
    let saved = server.run_shell(format!("cat {}", quote(&there)))?.output;
    assert_eq!(saved, fs::read_to_string(&file)?.repeat(2));
    server.source_file(&there)?;
    assert_eq!(server.format("#{@read}")?, "yes");
    Ok(())
}

/// Runs `child` on a terminal, and asserts that it attaches to the session `main` at `SOCKET`.
/// `way` gives one more variable for it.
fn attaches(
    child: &mut process::Command,
    way: impl FnOnce(&TestServer) -> Outcome<(&'static str, PathBuf)>,
) -> Outcome {
    let (owner, made) = session()?;
    let (outer, _) = session()?;
    let (name, value) = way(&owner)?;
    let argv = [child.get_program()].into_iter().chain(child.get_args());
    let program = NewSession::new()
        .argv(argv)
        .env(CHILD_VARIABLE, "1")
        .env("TERM", "screen")
        .env(name, value)
        .env("SOCKET", owner.socket_path());
    let terminal = outer.new_session(program.drain_on_exit())?.pane;
    terminal.wait_for_text("[main]", LONG)?;
    terminal.send_line("echo typed$((1))")?;
    made.pane.wait_for_text("typed1", LONG)?;
    made.session.detach_clients()?;
    assert_eq!(terminal.wait_for_exit(LONG)?, Exit::Code(0));
    Ok(())
}

#[test]
fn attach_takes_the_terminal() -> Outcome {
    skip_without_sshd!();
    let parent = |child: &mut process::Command| {
        let sshd = Sshd::start("")?;
        attaches(child, |_| Ok(("CONFIG", sshd.config())))
    };
    with_child(parent, || {
        Ok(childs_server()?.session_named("main")?.attach()?)
    })
}

#[test]
fn the_attach_command_goes_through_the_launcher_and_outlasts_its_server() -> Outcome {
    skip_without_sshd!();
    let parent = |child: &mut process::Command| {
        let sshd = Sshd::start("")?;
        attaches(child, |_| Ok(("CONFIG", sshd.config())))?;
        attaches(child, |_| Ok(("WRAPPER", "env".into())))
    };
    with_child(parent, || {
        let server = match env::var("WRAPPER") {
            Ok(wrapper) => (builder().launcher(Launcher::exec([wrapper])))
                .socket_path(env::var("SOCKET")?)
                .build()?,
            Err(_) => childs_server()?,
        };
        let mut attach = server.session_named("main")?.attach_command()?;
        drop(server);
        assert!(attach.status()?.success());
        Ok(())
    })
}

/// The server that a test's parent has named in `CONFIG` and `SOCKET`.
fn childs_server() -> Outcome<Server> {
    let launcher = Launcher::ssh(LOOPBACK).args(["-F", &env::var("CONFIG")?]);
    let builder = builder().socket_path(env::var("SOCKET")?);
    Ok(builder.launcher(launcher).build()?)
}

#[test]
fn the_example_reports_each_hosts_status() -> Outcome {
    skip_without_sshd!();
    let sshd = Sshd::start("")?;
    let mut fleet = crate::examples::program("fleet");
    fleet.arg("-F").arg(sshd.config());
    let nobody = format!("no-such-user@{LOOPBACK}");
    fleet.args(["echo hello; (exit 3)", LOOPBACK, &nobody]);
    let output = fleet.assert().failure().get_output().stdout.clone();
    assert_contains(&output, &format!("{LOOPBACK}: status 3\n  hello\n"));
    assert_contains(&output, "Permission denied");
    Ok(())
}
