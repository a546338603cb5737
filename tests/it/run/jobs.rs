//! Jobs: commands that outlast the call that started them.

use std::{env, fs};

use super::{STARTED, at_once, shell, with_portable_probes};
use crate::fixture::*;

/// The job as another process would get it, knowing nothing that this one has seen.
fn afresh(job: &Job) -> Outcome<Job> {
    let token: Token<Job> = job.token()?.to_string().parse()?;
    Ok(reach(&job.pane().server()).build()?.resume(&token)?)
}

#[test]
fn a_job_can_be_asked_again_and_again() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let job = pane.start("echo asking; read x; echo got $x; (exit 5)")?;
    assert_eq!(job.try_wait()?, None);
    fails!(job.wait(SHORT), WaitTimedOut);
    eventually!(job.output()? == "asking\n");
    pane.send_line("it")?;

    let ran = job.wait(LONG)?;
    assert_eq!(ran.output, "asking\nit\ngot it\n");
    assert_eq!((ran.status, ran.truncated), (5, false));
    for again in [job.clone(), afresh(&job)?, pane.job()?.ok_or("no job")?] {
        assert_eq!(again, job);
        assert_eq!(again.wait(LONG)?, ran);
        assert_eq!(again.output()?, ran.output);
    }
    Ok(())
}

#[test]
fn the_output_of_a_job_that_has_just_started_is_its_own() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    for _ in 0..20 {
        let job = pane.start("read x")?;
        assert_eq!(job.output()?, "");
        pane.send_line("")?;
        job.wait(LONG)?;
    }
    Ok(())
}

#[test]
fn a_run_that_timed_out_keeps_its_status() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    pane.wait_for_shell(LONG)?;
    fails!(
        pane.run(Run::new("read x; (exit 9)").timeout(STARTED)),
        WaitTimedOut
    );
    pane.send_line("")?;
    pane.wait_for_shell(LONG)?;
    assert_eq!(pane.job()?.ok_or("no job")?.wait(LONG)?.status, 9);

    pane.run("true")?;
    assert_eq!(pane.job()?, None);
    Ok(())
}

#[test]
fn a_run_that_somebody_has_asked_for_answers_them_too() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    std::thread::scope(|scope| {
        let running = scope.spawn(|| pane.run("read x; (exit 4)"));
        eventually!(pane.job()?.is_some());
        let job = pane.job()?.ok_or("no job")?;
        pane.send_line("")?;
        let ran = running.join().unwrap()?;
        assert_eq!(ran.status, 4);
        assert_eq!(job.wait(LONG)?, ran);
        Ok(())
    })
}

fn later_jobs_keep_each_status() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let failed = pane.start("echo one; false")?;
    let interrupted = pane.start("echo two; sleep 100")?;
    eventually!(interrupted.output()? == "two\n");
    interrupted.interrupt()?;
    pane.wait_for_shell(LONG)?;
    assert_eq!(pane.run("echo three")?.output, "three\n");

    let ran = afresh(&failed)?.wait(LONG)?;
    assert_eq!((ran.status, ran.output.to_str()), (1, Some("one\n")));
    let ran = afresh(&interrupted)?.wait(LONG)?;
    assert_eq!((ran.status, ran.output.to_str()), (130, Some("two\n^C\n")));

    // Text that is gone is said to be, and never replaced by another command's.
    pane.run(r"printf '\033[H\033[2J\033[3J'; echo other")?;
    let ran = afresh(&failed)?.wait(LONG)?;
    assert_eq!(ran.output, "");
    assert_eq!((ran.status, ran.truncated), (1, true));
    Ok(())
}

#[test]
fn a_job_keeps_its_status_after_later_ones() -> Outcome {
    later_jobs_keep_each_status()
}

#[test]
fn a_job_keeps_its_status_after_later_ones_without_proc() -> Outcome {
    skip_without_a_full_ps!();
    with_portable_probes(later_jobs_keep_each_status)
}

#[test]
fn only_the_last_jobs_are_remembered() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let tokens = (0..33).map(|n| pane.start(format!("(exit {n})"))?.token());
    let tokens = tokens.collect::<tmuxkit::Result<Vec<_>>>()?;
    assert_contains(fails!(server.resume(&tokens[0]), NotFound), "job");
    assert_eq!(server.resume(&tokens[1])?.wait(LONG)?.status, 1);
    Ok(())
}

#[test]
fn a_command_typed_after_ctrl_c_does_not_lend_its_status() -> Outcome {
    skip_without_shells!();
    let server = TestServer::new()?;
    at_once(&["dash", "bash", "zsh", "fish"], |name| {
        let pane = shell(&server, name, "")?;
        let job = pane.start("sleep 100")?;
        job.interrupt()?;
        pane.wait_for_shell(LONG)?;
        pane.send_line("echo later")?;
        pane.wait_for_shell(LONG)?;
        let ran = afresh(&job)?.wait(LONG)?;
        assert_eq!(ran.status, 130, "{ran:?}");
        assert!(!ran.output.contains("later"), "{ran:?}");
        Ok(())
    })
}

#[test]
fn a_status_that_later_commands_replaced_is_reported_as_lost() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let job = pane.start("exec sh")?;
    pane.wait_for_shell(LONG)?;
    pane.send_line("false")?;
    pane.wait_for_shell(LONG)?;
    assert_contains(fails!(afresh(&job)?.try_wait(), NotFound), "lost");
    assert_eq!(pane.run("echo usable")?.output, "usable\n");
    Ok(())
}

#[test]
fn an_interrupt_never_reaches_a_later_program() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let first = pane.start("true")?;
    let second = pane.start("read x; echo $x")?;
    first.interrupt()?;
    pane.send_line("alive")?;
    assert_eq!(second.wait(LONG)?.output, "alive\nalive\n");
    Ok(())
}

#[test]
fn a_job_whose_pane_is_respawned_or_killed_has_died() -> Outcome {
    let (_server, made) = session()?;
    let pane = made.pane.split(Direction::Right)?;
    let job = pane.start("sleep 100")?;
    pane.respawn(Respawn::new())?;
    fails!(job.wait(LONG), PaneDead);

    let job = pane.start("sleep 100")?;
    pane.kill()?;
    fails!(job.wait(LONG), PaneDead);
    Ok(())
}

#[test]
fn a_shell_that_starts_a_program_as_its_pane_is_killed_does_not_stay() -> Outcome {
    let (_server, made) = session()?;
    let pane = made.pane.split(Direction::Right)?;
    let shell = pane.info()?.pid.ok_or("no pid")?;
    // The trap lets the shell reach `env` with no terminal, which is otherwise a matter of luck.
    pane.start("trap '' HUP; echo waiting; read x; env true; exit")?;
    pane.wait_for_text("waiting", LONG)?;
    pane.kill()?;
    eventually!(!is_running(shell));
    Ok(())
}

#[test]
fn a_cancel_ends_the_wait_and_leaves_the_job() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let cancel = Cancel::new();
    std::thread::scope(|scope| {
        let forever = Run::new("read x").timeout(std::time::Duration::MAX);
        let running = scope.spawn(|| pane.with_cancel(&cancel).run(forever));
        eventually!(pane.job()?.is_some());
        cancel.cancel();
        fails!(running.join().unwrap(), Cancelled);
        pane.send_line("")?;
        assert_eq!(pane.job()?.ok_or("no job")?.wait(LONG)?.status, 0);
        Ok(())
    })
}

#[test]
fn a_caller_that_only_runs_sweeps_up_after_a_daemon() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    let parent = |child: &mut std::process::Command| {
        let dir = tempfile::tempdir()?;
        passes(child.env("TMPDIR", dir.path()))
    };
    with_child(parent, || {
        let (server, Created { pane, .. }) = session()?;
        let killing = format!("kill -s KILL {}; sleep 100", server.info()?.pid);
        fails!(pane.run(killing), DaemonNotUp);
        // A shell leaves this if it opens `go` while the folder is being removed.
        let half_removed = env::temp_dir().join(format!("tmuxkit-job{}-half", i32::MAX));
        fs::create_dir(&half_removed)?;
        fs::write(half_removed.join("go"), "")?;
        eventually!({
            fails!(pane.run("true"), DaemonNotUp);
            fs::read_dir(env::temp_dir())?.count() == 0
        });
        Ok(())
    })
}

#[test]
fn the_folder_of_a_job_whose_pane_has_gone_is_swept_away() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    let parent = |child: &mut std::process::Command| {
        let dir = tempfile::tempdir()?;
        passes(child.env("TMPDIR", dir.path()))
    };
    with_child(parent, || {
        let (_server, made) = session()?;
        let doomed = made.pane.split(Direction::Right)?;
        doomed.start("sleep 100")?;
        assert_eq!(fs::read_dir(env::temp_dir())?.count(), 1);
        doomed.kill()?;
        eventually!({
            made.pane.start("true")?.wait(LONG)?;
            fs::read_dir(env::temp_dir())?.count() == 0
        });
        Ok(())
    })
}
