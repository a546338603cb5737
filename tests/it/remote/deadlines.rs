//! Each step on a remote machine keeps to the limits of the call that takes it.

use std::path::Path;
use std::thread;
use std::time::Duration;

use super::*;

/// A server whose launcher runs the shell script `before`, which ends by starting `"$@"`. The
/// script finds the test's folder in `$at`.
fn behind(owner: &TestServer, before: &str) -> Result<Server> {
    let script = format!("at={}; {before}", quote(owner.dir()));
    let launcher = Launcher::exec(["sh", "-c", &script, "sh"]);
    reach(owner).launcher(launcher).timeout(2 * LONG).build()
}

/// Shell commands that hang for less than the timeout of a server from [`behind`], and then
/// succeed. They make the file `hanging` in `dir` first.
fn hang(dir: &Path) -> String {
    let sign = quote(dir.join("hanging"));
    format!(": >{sign}; exec sleep {}", LONG.as_secs())
}

/// Requires that a call which comes to [`hang`] is ended by a short timeout, and by a cancel.
fn assert_bounded(
    server: &Server,
    dir: &Path,
    call: impl Fn(&Server) -> Result<()> + Sync,
) -> Outcome {
    let cancel = Cancel::new();
    let cancelled = thread::scope(|scope| -> Outcome<_> {
        let call = scope.spawn(|| call(&server.with_cancel(&cancel)));
        eventually!(dir.join("hanging").exists());
        cancel.cancel();
        Ok(call.join().unwrap())
    })?;
    fails!(cancelled, Cancelled);
    fs::remove_file(dir.join("hanging"))?;

    let late = call(&server.with_timeout(Duration::from_secs(1)));
    assert!(late.as_ref().is_err_and(Error::is_timeout), "{late:?}");
    Ok(fs::remove_file(dir.join("hanging"))?)
}

#[test]
fn a_cancel_or_a_timeout_ends_a_check_of_a_file() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let (owner, _) = session()?;
    let (dir, file) = (owner.dir(), owner.dir().join("stuck"));
    fs::write(&file, "set-option -g @read yes\n")?;
    let ls = quote(find_program("ls").ok_or("ls is not installed")?);
    let fake = format!(r#"case $* in *stuck) {}; esac; exec {ls} "$@""#, hang(dir));
    script(&dir.join("ls"), &fake)?;
    let server = behind(&owner, r#"PATH=$at:$PATH exec "$@""#)?;

    assert_bounded(&server, dir, |server| server.source_file(&file))?;
    assert_eq!(server.format("#{@read}")?, "");
    Ok(())
}

#[test]
fn a_cancel_or_a_timeout_ends_the_wait_for_a_shell() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let (owner, _) = session()?;
    let (dir, switch) = (owner.dir(), owner.dir().join("switch"));
    let before = format!(
        r#"[ ! -e "$at/switch" ] || {{ {}; }}; exec "$@""#,
        hang(dir)
    );
    let server = behind(&owner, &before)?;
    fs::write(&switch, "")?;
    // The only shell that is idle is given up with a call that gets no answer.
    let never = command(["wait-for", "never"]);
    let unanswered = server.with_timeout(Duration::from_secs(1)).cmd(never);
    assert!(unanswered.is_err_and(|error| error.is_timeout()));

    assert_bounded(&server, dir, |server| server.run_shell("true").map(drop))?;
    fs::remove_file(switch)?;
    assert_eq!(server.run_shell("echo back")?.output, "back\n");
    Ok(())
}

#[test]
fn a_start_sweeps_away_any_number_of_stages_without_a_round_trip_for_each() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let (owner, made) = session()?;
    let (temp, requests) = (owner.dir().join("temp"), owner.dir().join("requests"));
    fs::create_dir(&temp)?;
    let server = behind(&owner, r#"tee -a "$at/requests" | TMPDIR=$at/temp "$@""#)?;
    let stages = || -> Outcome<Vec<String>> {
        let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
        Ok(fs::read_dir(&temp)?.flatten().map(name).collect())
    };

    let doomed = server.new_session("doomed")?.session;
    let mut shells = Vec::new();
    for _ in 0..40 {
        let pane = doomed.new_window(NewWindow::new())?.pane;
        pane.start("true")?;
        // Without a status, a stage that is slow to answer is left for a later sweep.
        pane.wait_for_text("[/tmuxkit", LONG)?;
        shells.push(pane.format("#{pane_pid}")?.to_string().parse::<u32>()?);
    }
    let deserted = stages()?;
    assert_eq!(deserted.len(), 40);
    let kept = server.new_session("kept")?.pane.start("echo kept")?;
    doomed.kill()?;
    eventually!(!shells.iter().any(|&shell| is_running(shell)));

    fs::write(&requests, "")?;
    let job = server.pane(made.pane.id())?.start("echo new")?;
    let left = stages()?;
    eventually!(fs::read_to_string(&requests)?.contains("echo new"));
    let requests = fs::read_to_string(requests)?;
    for stage in &deserted {
        assert!(!requests.contains(stage), "{stage} was asked about");
        assert!(!left.contains(stage), "{stage} was left");
    }
    assert_eq!(kept.wait(LONG)?.output, "kept\n");
    assert_eq!(job.wait(LONG)?.output, "new\n");
    Ok(())
}

#[test]
fn a_stage_that_never_got_a_status_is_swept_away() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let (owner, made) = session()?;
    let temp = owner.dir().join("temp");
    fs::create_dir(&temp)?;
    let pane = behind(&owner, r#"TMPDIR=$at/temp exec "$@""#)?.pane(made.pane.id())?;
    let doomed = pane.split(Direction::Right)?;
    doomed.start("read _")?;
    let stage = fs::read_dir(&temp)?.next().ok_or("no stage")??.path();
    doomed.kill()?;
    eventually!({
        pane.start("true")?.wait(LONG)?;
        !stage.exists()
    });
    Ok(())
}

#[test]
fn a_wait_set_that_is_out_of_time_asks_about_no_more_jobs() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let (owner, made) = session()?;
    let (dir, log) = (owner.dir(), owner.dir().join("questions"));
    let cat = quote(find_program("cat").ok_or("cat is not installed")?);
    // Each question about a job then takes as long as a slow round trip.
    let slow = format!("echo >>{}; sleep 0.1", quote(&log));
    script(
        &dir.join("cat"),
        &format!(r#"case $* in */log) {slow}; esac; exec {cat} "$@""#),
    )?;
    let server = behind(&owner, r#"PATH=$at:$PATH exec "$@""#)?;
    let mut waits = WaitSet::new();
    for _ in 0..20 {
        let pane = made.session.new_window(NewWindow::new())?.pane;
        pane.start("read _")?;
        waits.job((), &server.pane(pane.id())?.job()?.ok_or("no job")?);
    }
    fs::write(&log, "")?;
    fails!(waits.next(Duration::from_millis(100)), WaitTimedOut);
    let questions = fs::read(log)?.len();
    assert!(questions <= 2, "{questions}");
    Ok(())
}

#[test]
fn a_wait_set_outlasts_a_machine_that_is_slow_to_read_a_log() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let (owner, made) = session()?;
    let (wc, switch) = (find_program("wc").ok_or("no wc")?, owner.dir().join("slow"));
    // That is longer than a set's first try.
    let slow = format!("rm {} 2>/dev/null && sleep 2", quote(&switch));
    script(
        &owner.dir().join("wc"),
        &format!(r#"{slow}; exec {} "$@""#, quote(wc)),
    )?;
    let server = behind(&owner, r#"PATH=$at:$PATH exec "$@""#)?;
    let job = (server.pane(made.pane.id())?).start(Run::new("read _").logged())?;
    let mut waits = WaitSet::new();
    waits.job((), &job);
    fs::write(&switch, "")?;
    eventually!({
        fails!(waits.next(SHORT), WaitTimedOut);
        !switch.exists()
    });
    made.pane.send_line("")?;
    assert!(matches!(waits.next(LONG)?, Some(((), Ok(Done::Ran(_))))));
    Ok(())
}

#[test]
fn a_caller_that_was_stopped_for_longer_than_its_timeout_gets_its_answer() -> Outcome {
    skip_if_far!("tmux's shell has to signal this process");
    in_own_process(|| {
        let (owner, _) = session()?;
        let us = process::id();
        let stop = format!("kill -STOP {us}; sleep 1.3; kill -CONT {us}");
        for server in [
            reach(&owner).transport(Transport::Process),
            reach(&owner).transport(Transport::Socket),
            reach(&owner).launcher(Launcher::exec(["env"])),
        ] {
            let server = server.build()?.with_timeout(Duration::from_secs(1));
            let answer = server.cmd(command(["if-shell", &stop, "display-message -p here"]))?;
            assert_eq!(answer, "here\n");
        }
        Ok(())
    })
}
