//! A `run` whose steps are joined, as they are where each invocation is a process.

use std::os::unix::fs::symlink;

use super::*;

#[test]
fn a_short_run_takes_three_processes_and_leaves_nothing() -> Outcome {
    skip_unless!(
        uses_procfs() || !is_far(),
        "a remote `ps` takes a second look"
    );
    let (owner, made) = session()?;
    let (server, clients) = counted(&owner)?;
    let pane = server.pane(made.pane.id())?;
    // A shell that is slow to answer takes more.
    eventually!({
        let before = clients();
        assert_eq!(pane.run("echo short; (exit 3)")?.output, "short\n");
        clients() - before == 3
    });
    assert_eq!(pane.format("#{@tmuxkit-jobs}")?, "");
    assert_eq!(server.buffers().list()?.len(), 0);
    Ok(())
}

#[test]
fn a_short_run_on_another_machine_takes_three_round_trips() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    skip_unless!(uses_procfs(), "`ps` takes round trips of its own");
    let (owner, made) = session()?;
    let log = owner.dir().join("requests");
    let keep = format!(r#"tee -a {} | "$@""#, quote(&log));
    let launcher = Launcher::exec(["sh", "-c", &keep, "sh"]);
    // That launcher forwards no socket, so this is the process transport by another way.
    let pane = reach(&owner)
        .transport(Transport::Socket)
        .launcher(launcher)
        .build()?
        .pane(made.pane.id())?;
    // Each request that is waited for ends by printing this. `tee` may be late in logging one.
    let requests = || fs::read_to_string(&log).map(|log| log.matches(">.'").count());
    eventually!({
        let before = requests()?;
        for _ in 0..2 {
            assert_eq!(pane.run("echo short")?.output, "short\n");
        }
        requests()? - before == 2 * 3
    });
    Ok(())
}

#[test]
fn a_shell_that_had_the_panes_id_before_is_no_proof_of_a_prompt() -> Outcome {
    skip_if_far!("it uses the socket's file itself");
    let ((first, made), second) = (session()?, TestServer::new()?);
    let program = second
        .new_session(NewSession::new().shell("printf '$ '; exec cat"))?
        .pane;
    program.wait_for_text("$", LONG)?;
    let link = first.dir().join("link");
    symlink(first.socket_path(), &link)?;
    let server = builder()
        .socket_path(&link)
        .transport(Transport::Process)
        .build()?;
    server.pane(made.pane.id())?.run("true")?;
    made.pane.wait_for_shell(LONG)?;

    fs::remove_file(&link)?;
    symlink(second.socket_path(), &link)?;
    assert_eq!(program.id(), made.pane.id());
    fails!(server.pane(program.id())?.run("echo never"), PaneBusy);
    assert_eq!(program.capture()?, "$\n");
    Ok(())
}

#[test]
fn a_run_that_gives_up_on_a_stalled_daemon_leaves_its_job() -> Outcome {
    skip_if_far!("a remote client outlives its caller");
    let (owner, made) = session()?;
    let (server, daemon) = (counted(&owner)?.0, owner.info()?.pid);
    let (pane, cancel) = (server.pane(made.pane.id())?, Cancel::new());
    let stalls = format!("kill -STOP {daemon}; echo late; (exit 3)");
    let ran = thread::scope(|scope| -> Outcome<_> {
        let running = scope.spawn(|| pane.with_cancel(&cancel).run(&stalls));
        eventually!(is_stopped(daemon));
        // By then the last step has mostly been sent. The job must stay in either case.
        thread::sleep(SHORT);
        cancel.cancel();
        Ok(running.join().unwrap())
    })?;
    signal(daemon, Sig::CONT)?;
    fails!(ran, Cancelled);
    let ran = made.pane.job()?.ok_or("the job has gone")?.wait(LONG)?;
    assert_eq!((ran.status, ran.output.to_str()), (3, Some("late\n")));
    Ok(())
}

#[test]
fn hooks_that_print_change_no_result_at_whatever_index() -> Outcome {
    for index in [0, 5] {
        let (owner, made) = session()?;
        let pane = counted(&owner)?.0.pane(made.pane.id())?;
        for name in [
            "paste-buffer",
            "load-buffer",
            "display-message",
            "capture-pane",
        ] {
            let hook = format!("after-{name}[{index}]");
            owner.cmd(command([
                "set-hook",
                "-g",
                &hook,
                "display-message -p 'noise|'",
            ]))?;
        }
        for round in 1..=4 {
            let ran = pane.run("echo $((count += 1))")?;
            assert_eq!(
                (ran.output, ran.truncated),
                (format!("{round}\n").into(), false)
            );
            assert_eq!(pane.job()?, None);
        }
    }
    Ok(())
}
