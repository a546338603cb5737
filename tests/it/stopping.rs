//! A pane's processes, signals to them, and ending them all.

use std::os::unix::process::CommandExt;
use std::time::Duration;
use std::{env, fs, process, thread};

use crate::fixture::*;

/// A script's end that waits, in steps short enough for a trap to run soon.
const IDLE: &str = "echo ready; while :; do sleep 0.05; done";
/// Runs its arguments in a session of their own. macOS has no `setsid` program.
const SETSID: &str = "perl -MPOSIX -e 'setsid; exec @ARGV'";

/// Starts `program`, and waits until it says `ready`.
fn start(server: &TestServer, program: NewSession) -> Outcome<Pane> {
    let pane = server.new_session(program.dir(server.dir()))?.pane;
    pane.wait_for_text("ready", LONG)?;
    Ok(pane)
}

/// A server whose orphans can be known by their environment. FreeBSD's `ps` cuts a large one short.
fn with_small_environment() -> Result<TestServer> {
    TestServer::isolated()
}

fn shell(line: impl AsRef<str>) -> NewSession {
    NewSession::new().shell(line.as_ref())
}

/// How tmux reports an end by this signal.
fn by_signal(server: &Server, signal: Sig) -> Outcome<Exit> {
    Ok(match is_since(server, "3.3")? {
        true => Exit::Signal(signal.as_raw()),
        false => Exit::Unknown,
    })
}

/// Writes a program that ignores `SIGHUP` and `SIGTERM`, and adds its pid to the file `pids`.
fn stubborn(server: &TestServer) -> Outcome<String> {
    stubborn_as(server, "sleep")
}

fn stubborn_as(server: &TestServer, sleep: &str) -> Outcome<String> {
    let pids = quote(server.dir().join("pids"));
    let body = format!("trap '' HUP TERM; echo $$ >>{pids}; exec {sleep} 100");
    Ok(quote(script(&server.dir().join("stubborn"), &body)?))
}

/// The pids in the file `pids`, once there are at least `count`.
fn pids(server: &TestServer, count: usize) -> Vec<u32> {
    let read = || -> Vec<u32> {
        let text = fs::read_to_string(server.dir().join("pids")).unwrap_or_default();
        text.lines().map(|line| line.parse().unwrap()).collect()
    };
    eventually!(read().len() >= count);
    read()
}

#[track_caller]
fn assert_gone(pids: &[u32]) {
    let left: Vec<_> = pids.iter().filter(|&&pid| is_running(pid)).collect();
    assert!(left.is_empty(), "{left:?} of {} still run", pids.len());
}

/// The pane's process with exactly these arguments, once there is one.
fn find(pane: &Pane, argv: &[&str]) -> Outcome<Process> {
    let mut found;
    eventually!({
        found = pane.processes()?.into_iter().find(|it| it.argv == argv);
        found.is_some()
    });
    Ok(found.unwrap())
}

#[test]
fn processes_are_listed_with_their_parents_and_the_job_in_front() -> Outcome {
    let (server, made) = session()?;
    let _other = made.pane.split(Direction::Down)?;
    made.pane.run("true")?;
    made.pane.send_line("sleep 101 & sleep 102")?;
    let behind = find(&made.pane, &["sleep", "101"])?;
    let in_front = find(&made.pane, &["sleep", "102"])?;

    let first = made.pane.info()?.pid.unwrap();
    let listed = made.pane.processes()?;
    let listed = Vec::from_iter(listed.iter().map(|it| (it.pid, it.parent, it.foreground)));
    let expected = [
        (first, server.info()?.pid, false),
        (behind.pid, first, false),
        (in_front.pid, first, true),
    ];
    assert_eq!(listed, expected);
    made.pane.terminate(LONG)?;
    assert_gone(&[first, behind.pid, in_front.pid]);
    Ok(())
}

#[test]
fn a_signal_reaches_only_the_job_in_front() -> Outcome {
    let (_server, made) = session()?;
    let pane = made.pane;
    pane.run("true")?;
    pane.send_line("sleep 101 & sleep 102 | sleep 103")?;
    let behind = find(&pane, &["sleep", "101"])?.pid;
    let left = find(&pane, &["sleep", "102"])?.pid;
    let right = find(&pane, &["sleep", "103"])?.pid;
    pane.signal(Signal::Kill)?;
    eventually!(!is_running(left) && !is_running(right));
    assert!(is_running(behind));
    pane.terminate(LONG)?;
    Ok(())
}

#[test]
fn each_signal_arrives_as_itself_with_or_without_draining() -> Outcome {
    let server = TestServer::new()?;
    let traps = "ulimit -c 0; for s in INT TERM HUP QUIT CONT USR1 USR2; \
                 do trap \"echo got-$s\" $s; done";
    let program = || shell(format!("{traps}; {IDLE}")).keep_on_exit();
    for program in [program(), program().drain_on_exit()] {
        let pane = start(&server, program)?;
        for (signal, name) in [
            (Signal::Interrupt, "got-INT"),
            (Signal::Terminate, "got-TERM"),
            (Signal::Hangup, "got-HUP"),
            (Signal::Quit, "got-QUIT"),
            (Signal::Continue, "got-CONT"),
            (Signal::User1, "got-USR1"),
            (Signal::User2, "got-USR2"),
        ] {
            pane.signal(signal)?;
            pane.wait_for_text(name, LONG)?;
        }
        pane.signal(Signal::Kill)?;
        assert_eq!(pane.wait_for_exit(LONG)?, by_signal(&server, Sig::KILL)?);
        fails!(pane.signal(Signal::Kill), PaneDead);
    }
    Ok(())
}

#[test]
fn a_stopped_program_is_continued_so_that_it_can_end_itself() -> Outcome {
    let server = TestServer::new()?;
    let program = shell("trap 'exit 4' TERM; echo $$ >pids; echo ready; read line");
    let pane = start(&server, program.drain_on_exit())?;
    let pid = pids(&server, 1)[0];
    pane.signal(Signal::Stop)?;
    eventually!(is_stopped(pid));
    assert_eq!(pane.terminate(LONG)?, Exit::Code(4));
    Ok(())
}

#[test]
fn stubborn_children_end_wherever_they_went_and_bystanders_do_not() -> Outcome {
    skip_unless_installed!("perl");
    skip_unless!(
        !cfg!(target_os = "macos"),
        "macOS hides the environment of its own `sleep`, and runs no copy of that"
    );
    let server = with_small_environment()?;
    let made = server.new_session("main")?;
    let sleep = server.dir().join("sleep");
    copy_program("sleep", &sleep)?;
    let it = stubborn_as(&server, &quote(sleep))?;
    let neighbour = start(&server, shell(format!("({SETSID} {it} &); {IDLE}")))?;
    let neighbours = pids(&server, 1)[0];

    let children = format!(
        "{it} & (env -i {it} &); {SETSID} env -i {it} & ({SETSID} {it} &); echo ready; exec {it}"
    );
    let pane = made
        .session
        .new_window(NewWindow::new().shell(children))?
        .pane;
    let own = pids(&server, 6).split_off(1);
    // This one has the pane's variables, but the pane did not start it.
    let tmux = format!(
        "{},{},0",
        server.socket_path().display(),
        server.info()?.pid
    );
    let mut bystander = process::Command::new("cat")
        .stdin(process::Stdio::piped())
        .envs([("TMUX", tmux), ("TMUX_PANE", pane.to_string())])
        .process_group(0)
        .spawn()?;

    // They may still be starting, and the subshells that started them may still be ending.
    let is_up =
        |it: &Process| own.contains(&it.pid) && it.argv.last().is_some_and(|it| it == "100");
    eventually!(Vec::from_iter(pane.processes()?.iter().map(is_up)) == vec![true; own.len()]);
    assert_eq!(pane.terminate(SHORT)?, by_signal(&server, Sig::KILL)?);
    assert_gone(&own);
    fails!(pane.info(), NotFound);

    assert!(is_running(neighbours) && !is_stopped(neighbours));
    assert!(bystander.wait()?.success());
    neighbour.terminate(Duration::ZERO)?;
    assert_gone(&[neighbours]);
    Ok(())
}

#[test]
fn a_forker_cannot_outrun_it() -> Outcome {
    skip_unless_installed!("perl");
    let server = TestServer::new()?;
    // Each child has only its parent to link it to the pane. The count bounds a failing test.
    let forks = r#"$SIG{HUP} = $SIG{TERM} = "IGNORE"; for (1..2000) {
        if (!fork) { setsid; open F, ">>pids"; print F "$$\n"; close F; sleep 60; exit }
        select undef, undef, undef, 0.003 } sleep 60"#;
    let forker = format!(
        "env -i {} -MPOSIX -e {}",
        quote(find_program("perl").unwrap()),
        quote(forks)
    );
    let pane = start(&server, shell(format!("{forker} & {forker} & {IDLE}")))?;
    pids(&server, 20);
    pane.terminate(Duration::ZERO)?;
    assert_gone(&pids(&server, 20));
    Ok(())
}

#[test]
fn a_process_that_keeps_changing_its_pid_ends_too() -> Outcome {
    skip_unless_installed!("perl");
    let server = TestServer::new()?;
    // Every generation holds the lock, and one that outlasts the time limit says so.
    let hops = r#"$SIG{HUP} = $SIG{TERM} = "IGNORE"; open L, ">lock"; flock L, 2;
        syswrite STDOUT, "ready"; $end = time + 60; while (time < $end) { exit if fork }
        open F, ">outlasted""#;
    let pane = start(
        &server,
        shell(format!("perl -e {} & read line", quote(hops))),
    )?;
    pane.terminate(SHORT)?;
    let lock = fs::File::open(server.dir().join("lock"))?;
    rustix::fs::flock(lock, rustix::fs::FlockOperation::LockExclusive)?;
    assert!(!server.dir().join("outlasted").exists());
    Ok(())
}

#[test]
fn a_shells_job_cleans_up_before_the_shell_is_hung_up_on() -> Outcome {
    for name in ["sh", "bash", "zsh", "fish"] {
        skip_unless_installed!(name);
        let server = TestServer::new()?;
        let body = format!("trap 'sleep 0.2 && echo >cleaned; exit' TERM; {IDLE}");
        script(&server.dir().join("job"), &body)?;
        fs::write(server.dir().join(".zshrc"), "")?;
        let program = NewSession::new().argv([name, "-i"]).dir(server.dir());
        let pane = server.new_session(program.env("HOME", server.dir()))?.pane;
        pane.run("true")?;
        pane.send_line("./job")?;
        pane.wait_for_text("ready", LONG)?;
        let first = pane.info()?.pid.unwrap();
        assert_ne!(pane.terminate(LONG)?, Exit::Signal(9), "{name}");
        assert!(server.dir().join("cleaned").exists(), "{name}");
        assert_gone(&[first]);
    }
    Ok(())
}

#[test]
fn a_shell_is_hung_up_on_however_it_was_named_or_started() -> Outcome {
    skip_unless!(IS_LINUX, "macOS does not run copies of its own programs");
    skip_unless_installed!("bash");
    skip_unless!(is_busybox("busybox"), "BusyBox is not installed");
    let server = TestServer::new()?;
    let [copy, renamed] = ["bash-5.2", "mine"].map(|name| server.dir().join(name));
    copy_program("bash", &copy)?;
    copy_program("bash", &renamed)?;
    let lines: [&[&str]; 4] = [
        &[renamed.to_str().ok_or("not UTF-8")?, "--norc"],
        &[copy.to_str().ok_or("not UTF-8")?, "--norc"],
        &["bash", "--norc", "-s", "x"],
        &["busybox", "ash"],
    ];
    for argv in lines {
        let program = NewSession::new().argv(argv).env("HOME", server.dir());
        let pane = server.new_session(program.keep_on_exit())?.pane;
        // Before its prompt, a shell may not ignore `SIGTERM` yet.
        pane.wait_for_shell(LONG)?;
        let exit = pane.terminate(LONG)?;
        let hung_up = [by_signal(&server, Sig::HUP)?, Exit::Code(129)];
        assert!(hung_up.contains(&exit), "{argv:?}: {exit}");
    }
    Ok(())
}

#[test]
fn the_status_is_true_and_the_pane_ends_as_its_options_say() -> Outcome {
    let server = TestServer::new()?;
    for (inherited, own, status, remains) in [
        ("off", None, 3, false),
        ("on", None, 0, true),
        ("failed", None, 0, false),
        ("failed", None, 3, true),
        ("on", Some("off"), 3, false),
        ("off", Some("failed"), 3, true),
    ] {
        let pane = start(&server, shell(format!("trap 'exit {status}' TERM; {IDLE}")))?;
        pane.window()?.options().set("remain-on-exit", inherited)?;
        if let Some(own) = own {
            pane.options().set("remain-on-exit", own)?;
        }
        let before = pane.options().all()?;
        assert_eq!(pane.terminate(LONG)?, Exit::Code(status));
        if remains {
            assert_eq!(pane.options().all()?, before);
            assert_eq!(pane.terminate(LONG)?, Exit::Code(status));
        } else {
            fails!(pane.terminate(LONG), NotFound);
        }
    }
    Ok(())
}

#[test]
fn the_last_pane_of_a_daemon_gives_its_status() -> Outcome {
    let server = TestServer::new()?;
    let pane = start(&server, shell(format!("trap 'exit 3' TERM; {IDLE}")))?;
    server.options().set("exit-empty", true)?;
    let daemon = server.info()?.pid;
    assert_eq!(pane.terminate(LONG)?, Exit::Code(3));
    eventually!(!is_running(daemon));
    Ok(())
}

#[test]
fn a_program_that_has_only_just_started_is_asked_too() -> Outcome {
    let server = TestServer::new()?;
    let sleeper = || NewSession::new().argv(["sleep", "100"]);
    for program in [sleeper(), sleeper().drain_on_exit()] {
        let pane = server.new_session(program)?.pane;
        assert_eq!(pane.terminate(LONG)?, by_signal(&server, Sig::TERM)?);
    }
    Ok(())
}

#[test]
fn a_drained_program_gives_its_own_status() -> Outcome {
    let server = TestServer::new()?;
    let it = stubborn(&server)?;
    let pane = start(
        &server,
        shell(format!("echo ready; exec {it}")).drain_on_exit(),
    )?;
    pids(&server, 1);
    assert_eq!(pane.terminate(SHORT)?, by_signal(&server, Sig::KILL)?);

    // The child keeps the terminal open, so the wrapper is still waiting when the grace is over.
    let program = shell(format!(
        "{it} & echo $$ >>pids; echo ready; read line; exit 6"
    ));
    // On a slow machine the wrapper can give up first, and the pane must then still be there.
    let pane = start(&server, program.drain_on_exit().keep_on_exit())?;
    let all = pids(&server, 3);
    pane.send_line("")?;
    eventually!(all.iter().filter(|&&pid| is_running(pid)).count() == 1);
    assert_eq!(pane.terminate(Duration::ZERO)?, Exit::Code(6));
    assert_gone(&all);
    Ok(())
}

#[test]
fn a_held_program_never_starts() -> Outcome {
    let server = TestServer::new()?;
    let held = || shell("echo >ran").dir(server.dir()).held();
    let pane = server.new_session(held().keep_on_exit())?.pane;
    assert_contains(fails!(pane.signal(Signal::Kill), PaneBusy), "`release`");
    assert_eq!(pane.terminate(LONG)?, by_signal(&server, Sig::TERM)?);
    fails!(pane.release(), InvalidInput);

    let pane = server.new_session(held())?.pane;
    pane.terminate(LONG)?;
    fails!(pane.release(), NotFound);
    assert!(!server.dir().join("ran").exists());
    Ok(())
}

#[test]
fn a_dead_pane_loses_what_its_program_left_behind() -> Outcome {
    let server = with_small_environment()?;
    skip_unless!(
        !is_like_macos() || is_since(&server, "3.3")?,
        "macOS hides the environment, and this tmux tells no time of death"
    );
    let program = format!("{} & echo ready; read line; exit 2", stubborn(&server)?);
    let pane = start(&server, shell(program).keep_on_exit())?;
    let left = [find(&pane, &["sleep", "100"])?.pid];
    pane.send_line("")?;
    pane.wait_for_exit(LONG)?;
    assert_eq!(
        Vec::from_iter(pane.processes()?.iter().map(|it| it.pid)),
        left
    );
    assert_eq!(pane.terminate(SHORT)?, Exit::Code(2));
    assert_gone(&left);
    assert_eq!(pane.processes()?, []);
    Ok(())
}

#[test]
fn what_a_dead_pane_left_needs_no_environment_to_be_found_with_ps() -> Outcome {
    skip_unless!(!uses_procfs(), "/proc hides no environment");
    let server = TestServer::new()?;
    skip_unless!(is_since(&server, "3.3")?, "tmux tells no time of death");
    // With job control the second shares only a session with the pane, which `ps` does not tell.
    let tells_sessions = !is_far() && !cfg!(target_os = "openbsd");
    let own_group = if tells_sessions { "set -m; " } else { "" };
    let it = stubborn(&server)?;
    let program = format!("env -i {it} & {own_group}env -i {it} & echo ready; read line");
    let pane = start(&server, shell(program).keep_on_exit())?;
    let left = pids(&server, 2);
    pane.send_line("")?;
    pane.wait_for_exit(LONG)?;
    assert_eq!(pane.terminate(SHORT)?, Exit::Code(0));
    assert_gone(&left);
    Ok(())
}

#[test]
fn a_program_that_a_hook_starts_in_its_place_is_left_alone() -> Outcome {
    let server = TestServer::new()?;
    let pane = start(&server, shell(IDLE).keep_on_exit())?;
    let hook = format!("respawn-pane -t {pane} 'exec sleep 100'");
    server.cmd(command(["set-hook", "-g", "pane-died", &hook]))?;
    assert_eq!(pane.terminate(LONG)?, Exit::Unknown);
    assert!(is_running(find(&pane, &["sleep", "100"])?.pid));
    Ok(())
}

#[test]
fn a_cancel_ends_the_grace_and_restores_the_pane() -> Outcome {
    let server = TestServer::new()?;
    let pane = start(&server, shell(format!("trap 'echo asked' TERM; {IDLE}")))?;
    let before = pane.options().all()?;
    let cancel = Cancel::new();
    let cancellable = pane.with_cancel(&cancel);
    let ending = thread::spawn(move || cancellable.terminate(Duration::MAX));
    pane.wait_for_text("asked", LONG)?;
    cancel.cancel();
    fails!(ending.join().unwrap(), Cancelled);
    assert!(!pane.info()?.dead);
    assert_eq!(pane.options().all()?, before);
    Ok(())
}

#[test]
fn a_stale_or_protected_handle_sends_nothing() -> Outcome {
    let (owner, old) = session()?;
    owner.kill()?;
    owner.start()?;
    let pane = start(&owner, shell("echo ready; exec sleep 100"))?;
    assert_eq!(pane.id(), old.pane.id());
    fails!(old.pane.processes(), Stale);
    fails!(old.pane.signal(Signal::Kill), Stale);
    fails!(old.pane.terminate(SHORT), Stale);

    let tmux = format!("{},1,0", owner.socket_path().display());
    let caller = CallerIdentity::from_values(Some(tmux.into()), Some(pane.to_string().into()));
    let server = reach(&owner).protect_caller(caller.unwrap()).build()?;
    let own = server.pane(pane.id())?;
    fails!(own.signal(Signal::Kill), Protected);
    fails!(own.terminate(SHORT), Protected);
    assert!(is_running(find(&own, &["sleep", "100"])?.pid));
    Ok(())
}

#[test]
fn a_caller_in_the_pane_is_refused_even_unprotected() -> Outcome {
    skip_if_far!("the caller runs in a pane");
    const SOCKET: &str = "TMUXKIT_OWN_SOCKET";
    let parent = |child: &mut process::Command| {
        let server = TestServer::new()?;
        let argv = [child.get_program()].into_iter().chain(child.get_args());
        let program = NewSession::new()
            .argv(argv)
            .env(CHILD_VARIABLE, "1")
            .env(SOCKET, server.socket_path());
        let pane = server.new_session(program.drain_on_exit())?.pane;
        assert_eq!(
            pane.wait_for_exit(LONG)?,
            Exit::Code(0),
            "{}",
            pane.capture()?
        );
        assert_contains(pane.capture()?, " 1 passed");
        Ok(())
    };
    with_child(parent, || {
        let server = builder().socket_path(env::var(SOCKET)?).build()?;
        let own = server.pane("%0".parse()?)?;
        fails!(own.signal(Signal::Kill), Protected);
        fails!(own.terminate(SHORT), Protected);
        Ok(())
    })
}

#[test]
fn a_probe_that_fails_is_an_error_and_leaves_nothing_stopped() -> Outcome {
    skip_without_a_full_ps!();
    skip_if_far!("it breaks this machine's probes");
    // This `ps` fails once it has seen that the process named in `victim` is stopped.
    let ps = quote(find_program("ps").ok_or("ps is not installed")?);
    let check = format!(r#"{ps} -o stat= -p "$(cat "$PROBE_DIR/victim")" | grep -q T && exit 1"#);
    with_fake_probe("ps", &format!(r#"{check}; exec {ps} "$@""#), |dir| {
        let server = TestServer::new()?;
        let program = format!("echo ready; exec {}", stubborn(&server)?);
        let pane = start(&server, shell(program).drain_on_exit())?;
        let pid = pids(&server, 1)[0];
        let victim = dir.join("victim");
        fs::write(&victim, pid.to_string())?;
        assert_contains(fails!(pane.terminate(SHORT), Io), "`ps`");

        fs::remove_file(victim)?;
        assert!(is_running(pid) && !is_stopped(pid));
        pane.terminate(Duration::ZERO)?;
        assert_gone(&[pid]);
        Ok(())
    })
}

#[test]
fn a_program_that_ends_during_a_slow_probe_gives_its_status() -> Outcome {
    skip_without_a_full_ps!();
    skip_if_far!("it breaks this machine's probes");
    // Once, this `ps` lets the program end and then takes longer than a pane gets to settle.
    let ps = quote(find_program("ps").ok_or("ps is not installed")?);
    let dawdle = r#"rm "$PROBE_DIR/hold" 2>/dev/null && sleep 2.5"#;
    with_fake_probe("ps", &format!(r#"{dawdle}; exec {ps} "$@""#), |dir| {
        let server = TestServer::new()?;
        let hold = quote(dir.join("hold"));
        let wait = format!("while [ -e {hold} ]; do sleep 0.05; done");
        let program = format!("trap '' TERM; : >{hold}; echo ready; {wait}; exit 4");
        let pane = start(&server, shell(program).keep_on_exit())?;
        assert_eq!(pane.terminate(LONG)?, Exit::Code(4));
        Ok(())
    })
}

#[test]
fn a_process_that_may_not_be_signalled_is_an_error_and_the_rest_end() -> Outcome {
    skip_if_far!("it runs the caller as another user");
    const SOCKET: &str = "TMUXKIT_OWN_SOCKET";
    skip_unless!(
        IS_LINUX && rustix::process::geteuid().is_root(),
        "it needs root on Linux"
    );
    skip_unless_installed!("setpriv");
    let parent = |child: &mut process::Command| {
        let server = TestServer::new()?;
        let it = stubborn(&server)?;
        let program = format!("trap '' HUP; setpriv --reuid 65534 sleep 101 & {it} & {IDLE}");
        let pane = start(&server, shell(program).keep_on_exit())?;
        let strangers = find(&pane, &["sleep", "101"])?.pid;
        let own = pids(&server, 1);

        // The child gives up root's right to signal other users' processes.
        let mut limited = process::Command::new("setpriv");
        limited.args(["--bounding-set=-kill", "--inh-caps=-kill"]);
        limited.arg(child.get_program()).args(child.get_args());
        limited.env_remove("TMUX").env_remove("TMUX_PANE");
        passes(
            limited
                .env(CHILD_VARIABLE, "1")
                .env(SOCKET, server.socket_path()),
        )?;
        assert_gone(&own);
        assert!(is_running(strangers));
        signal(strangers, Sig::KILL)
    };
    with_child(parent, || {
        let server = builder().socket_path(env::var(SOCKET)?).build()?;
        let pane = server.pane("%0".parse()?)?;
        let strangers = find(&pane, &["sleep", "101"])?.pid;
        assert_contains(
            fails!(pane.terminate(SHORT), Io),
            &format!("kill pid {strangers} in"),
        );
        Ok(())
    })
}
