//! Jobs whose end is hard to see, and waits that have little time to see it in.

use std::env;
use std::time::Duration;

use super::{STARTED, at_once, shell};
use crate::fixture::*;

/// Polls with no time at all, until the job has ended.
fn polled(job: &Job) -> Outcome<RunOutput> {
    let mut ran;
    eventually!({
        ran = job.wait(Duration::ZERO);
        !ran.as_ref().is_err_and(Error::is_timeout)
    });
    Ok(ran?)
}

#[test]
fn a_last_marker_that_does_not_show_in_time_is_a_timeout() -> Outcome {
    skip_unless!(uses_procfs(), "only Linux's `stty` has `olcuc`");
    let (_server, Created { pane, .. }) = session()?;
    pane.wait_for_shell(LONG)?;
    // The terminal then prints the marker in capitals.
    match pane.run(Run::new("echo a; stty olcuc").timeout(STARTED)) {
        Err(Error::WaitTimedOut { screen, .. }) => assert_contains(screen, "a\n"),
        other => panic!("expected WaitTimedOut, got {other:?}"),
    }
    let ran = polled(&pane.job()?.ok_or("no job")?)?;
    assert_eq!((ran.status, ran.truncated), (0, true));
    Ok(())
}

#[test]
fn polls_with_no_time_add_up_to_the_result() -> Outcome {
    skip_unless_installed!("bash");
    let server = TestServer::new()?;
    // This prompt never looks bare, so it must stand still for longer than a poll lasts.
    let changing = "PS1='$((n += 1)) jobs '";
    at_once(
        &[("", false), ("", true), (changing, false)],
        |&(startup, typed)| {
            let pane = shell(&server, "bash", startup)?;
            let start = |command| match typed {
                true => pane.start(Run::new(command).assume_shell()),
                false => pane.start(command),
            };
            let ran = polled(&start("echo a; (exit 3)")?)?;
            assert_eq!((ran.status, ran.output.to_str()), (3, Some("a\n")));
            assert!(!ran.truncated);

            let job = start("sh -c 'echo started; exec sleep 100'")?;
            eventually!(job.output()? == "started\n");
            job.interrupt()?;
            let ran = polled(&job)?;
            assert_eq!(
                (ran.status, ran.output.to_str()),
                (130, Some("started\n^C\n"))
            );
            Ok(())
        },
    )
}

#[test]
fn a_command_that_empties_the_temporary_folder_gives_its_result() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    skip_without_shells!();
    let parent = |child: &mut std::process::Command| {
        let dir = tempfile::tempdir()?;
        passes(child.env("TMPDIR", dir.path()))
    };
    with_child(parent, || {
        let server = TestServer::new()?;
        for name in ["dash", "bash", "zsh", "fish"] {
            let pane = shell(&server, name, "")?;
            let temp = quote(env::temp_dir());
            let ran = pane.run(format!("rm -rf {temp}/*; sleep 1; sh -c 'echo on; exit 3'"))?;
            assert_eq!(
                (ran.status, ran.output.to_str()),
                (3, Some("on\n")),
                "{name}"
            );
            assert_eq!(pane.run("echo next")?.output, "next\n", "{name}");
        }
        Ok(())
    })
}

#[test]
fn a_status_that_went_with_the_jobs_folder_is_reported_as_such() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let job = pane.start(r#"read folder; rm -r "$folder"; exec sh"#)?;
    let entry: String = pane.options().get("@tmuxkit-jobs")?.ok_or("no entry")?;
    pane.send_line(entry.split(':').nth(3).ok_or("no folder")?)?;
    assert_contains(fails!(job.wait(LONG), NotFound), "folder was removed");
    assert_eq!(pane.run("echo next")?.output, "next\n");
    Ok(())
}
