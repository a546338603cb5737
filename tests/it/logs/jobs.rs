//! Jobs whose output comes from the log.

use super::*;

fn logged(command: &str) -> Run {
    Run::new(command).logged()
}

#[test]
fn output_is_exact_and_longer_than_the_history_in_each_shell() -> Outcome {
    let command = r"printf 'a\tb  \n\033[1mbold\033[m\n5%%\rdone\n'; seq 0 4999; printf 'last '";
    let expected = format!("a\tb  \nbold\ndone\n{}last ", numbers(0..5000));
    for shell in [
        &["sh"][..],
        &["bash", "--norc"],
        &["zsh", "-f"],
        &["fish", "-N"],
    ] {
        skip_unless_installed!(shell[0]);
        let server = TestServer::new()?;
        let pane = server.new_session(NewSession::new().argv(shell))?.pane;
        pane.wait_for_shell(LONG)?;
        let typed = (shell[0] != "fish").then(|| logged(command).assume_shell());
        for run in [logged(command)].into_iter().chain(typed) {
            let ran = pane.run(run.clone())?;
            assert_eq!((ran.status, ran.truncated), (0, false), "{shell:?} {run:?}");
            assert!(ran.output == expected.as_str(), "{shell:?} {run:?}");
        }
        assert_eq!(pane.run(logged("false"))?.output, "");
    }
    Ok(())
}

#[test]
fn a_job_that_is_waited_for_can_print_more_than_the_log_keeps() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let (print, _) = long_lines(&server, 2000)?;
    pane.log()?.keep(3 * MIB)?;
    let job = pane.start(logged(&format!(
        "for _ in 1 2 3 4 5; do {print}; read _; done"
    )))?;
    let round = String::from_iter((0..2000).map(|number| format!("{number:07}\n")));
    for rounds in 1..=5 {
        // Each round fits in the log, so nothing rests on how quickly it is read.
        eventually!(job.output()?.len() == rounds * (round.len() + 1) - 1);
        pane.send_line("")?;
    }
    let ran = job.wait(LONG)?;
    assert!(!ran.truncated && ran.output == format!("{round}\n").repeat(5).as_str());

    // Another process has only what is left.
    let again = server.resume(&job.token()?)?.wait(LONG)?;
    assert!(again.truncated && again.output.ends_with(format!("{round}\n").as_str()));
    Ok(())
}

#[test]
fn a_watch_has_the_jobs_own_bytes_while_it_runs_and_afterwards() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    pane.run(logged("echo older"))?;
    let job = pane.start(logged(
        r"printf '\033[1mone\t'; read _; printf two; (exit 3)",
    ))?;
    let mut watch = job.watch()?;
    assert_eq!(read_some(&mut watch, 8)?, b"\x1b[1mone\t");
    assert_eq!(job.output()?, "one\t");
    let mut same_place = pane.log()?.watch_from(watch.offset())?;
    pane.send_line("")?;
    assert_eq!(read_all(watch)?, b"\r\ntwo");
    assert_eq!(read_some(&mut same_place, 5)?, b"\r\ntwo");

    // This collects the job, and then wipes it off the screen.
    pane.run(r"printf '\033[H\033[2J\033[3J'; echo newer")?;
    let job = reach(&server).build()?.resume(&job.token()?)?;
    assert_eq!(read_all(job.watch()?)?, b"\x1b[1mone\t\r\ntwo");
    let ran = job.wait(LONG)?;
    assert_eq!((ran.status, ran.truncated), (3, false));
    assert_eq!(ran.output, "one\t\ntwo");
    Ok(())
}

#[test]
fn a_job_that_is_cut_short_ends_its_watch_and_has_nothing_of_what_follows() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let job = pane.start(logged(r"seq 0 2999; printf 'a\tb\n'; cat"))?;
    let live = job.watch()?;
    eventually!(job.output()?.ends_with("a\tb\n") && pane.info()?.command == "cat");
    pane.send_keys(["C-c".parse()?])?;
    let live = Text::from(read_all(live)?);
    assert!(live.starts_with("0\r\n") && live.contains("a\tb\r\n") && !live.contains("tmuxkit"));
    pane.run("echo newer")?;

    let job = server.resume(&job.token()?)?;
    let ran = job.wait(LONG)?;
    assert_eq!((ran.status, ran.truncated), (130, false));
    let own = format!("{}a\tb\n", numbers(0..3000));
    let rest = ran.output.to_string().strip_prefix(&own).map(String::from);
    assert_eq!(rest.as_deref().map(str::trim), Some("^C"));
    let bytes = String::from_utf8(read_all(job.watch()?)?)?;
    assert_eq!(ran.output, bytes.replace('\r', "").as_str());
    Ok(())
}

#[test]
fn a_job_has_its_output_though_the_screen_was_wiped_before_anybody_asked() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let job = pane.start(logged("echo precious"))?;
    pane.wait_for_text("[/tmuxkit", LONG)?;
    pane.send_line(r"printf '\033[H\033[2J\033[3J'; echo wiped$((1))")?;
    pane.wait_for_text("wiped1", LONG)?;
    let ran = job.wait(LONG)?;
    assert_eq!(
        (ran.output.to_str(), ran.truncated),
        (Some("precious\n"), false)
    );
    assert_eq!(read_all(job.watch()?)?, b"precious\r\n");
    Ok(())
}

#[test]
fn a_job_that_is_cut_short_on_a_progress_bar_is_told_from_a_later_one() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let (print, bytes) = long_lines(&server, 3000)?;
    let job = pane.start(logged(&format!(r"{print}; printf 'Building 5/10\r'; cat")))?;
    let unread = job.watch()?;
    let interrupt = |shown: &str| -> Outcome {
        pane.wait_for_text(shown, LONG)?;
        eventually!(pane.info()?.command == "cat");
        pane.send_keys(["C-c".parse()?])?;
        Ok(pane.wait_for_shell(LONG)?)
    };
    interrupt("Building 5/10")?;
    pane.send_line("echo theirs$((1)); cat")?;
    interrupt("theirs1")?;
    let ran = job.wait(LONG)?;
    assert_eq!((ran.status, ran.truncated), (130, false));
    assert!(ran.output.starts_with("0000000\n") && !ran.output.contains("theirs"));
    assert!(read_all(unread)?.len() > bytes.len());
    Ok(())
}

#[test]
fn clones_that_see_a_job_end_at_once_agree_on_where_it_ended() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    for _ in 0..some_of(6) {
        let job = pane.start(logged("echo mine; cat"))?;
        eventually!(pane.capture()?.ends_with("mine\n") && pane.info()?.command == "cat");
        pane.send_keys(["C-c".parse()?])?;
        pane.wait_for_shell(LONG)?;
        pane.send_line("echo theirs$((1))")?;
        eventually!(pane.capture()?.ends_with("theirs1\n$\n"));
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| assert_eq!(job.wait(LONG).unwrap().status, 130));
            }
        });
        assert_eq!(read_all(job.watch()?)?, b"mine\r\n^C\r\n");
    }
    Ok(())
}

#[test]
fn a_set_takes_a_jobs_output_as_it_comes() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let (print, bytes) = long_lines(&server, 2000)?;
    let log = pane.log()?;
    log.keep(3 * MIB)?;
    let job = pane.start(logged(&format!(
        "for _ in 1 2 3 4; do {print}; read _; done"
    )))?;
    let mut waits = WaitSet::new();
    waits.job((), &job);
    for rounds in 1..=4 {
        eventually!(log.end()? > rounds * bytes.len() as u64);
        eventually!(pane.capture()?.ends_with("0001999\n"));
        fails!(waits.next(SHORT), WaitTimedOut);
        pane.send_line("")?;
    }
    let done = waits.next(LONG)?.ok_or("the set is empty")?.1?;
    assert!(matches!(done, Done::Ran(ran) if !ran.truncated && ran.output.len() == 4 * 16_001));
    Ok(())
}

#[test]
fn a_full_disk_ends_a_jobs_watch_with_its_error() -> Outcome {
    skip_if_far!("it limits this machine's tmux");
    let (server, _dir) = server_with_a_small_disk()?;
    let pane = server.new_session("work")?.pane;
    let (print, _) = long_lines(&server, 1000)?;
    let job = pane.start(logged(&print))?;
    assert!(job.wait(LONG)?.truncated);
    let mut got = Vec::new();
    let error = job.watch()?.read_to_end(&mut got).unwrap_err();
    assert_contains(error.to_string(), "the disk is full");
    assert!(got.len() > 100_000);
    Ok(())
}

#[test]
fn a_timeout_has_the_output_so_far_and_a_set_has_all_of_it() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let job = pane.start(logged("seq 0 2999; read _"))?;
    eventually!(job.output()?.ends_with("2999\n"));
    let waited = job.wait(SHORT);
    assert!(matches!(waited, Err(Error::WaitTimedOut { screen, .. }) if screen.starts_with("0\n")));

    let mut waits = WaitSet::new();
    waits.job((), &pane.job()?.ok_or("no job")?);
    pane.send_line("")?;
    let Some(((), Ok(Done::Ran(ran)))) = waits.next(LONG)? else {
        panic!("the job did not end");
    };
    assert!(ran.output == format!("{}\n", numbers(0..3000)).as_str());
    Ok(())
}

#[test]
fn without_its_log_a_job_has_what_the_screen_shows() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    let unlogged = pane.start("true")?;
    assert_contains(fails!(unlogged.watch(), InvalidInput), "Run::logged");
    unlogged.wait(LONG)?;

    let job = pane.start(logged("read _; echo shown"))?;
    pane.log()?.stop()?;
    // A new log has other offsets.
    pane.log()?;
    assert_contains(fails!(job.watch(), NotFound), "log");
    pane.send_line("")?;
    let ran = job.wait(LONG)?;
    assert_eq!(
        (ran.output.to_str(), ran.truncated),
        (Some("\nshown\n"), true)
    );
    Ok(())
}

#[test]
fn a_job_that_cannot_be_logged_is_not_run() -> Outcome {
    let (server, Created { pane, .. }) = session()?;
    let ran = server.dir().join("ran");
    pane.pipe_to_command("cat >/dev/null")?;
    fails!(pane.run(logged(&format!(": >{}", quote(&ran)))), PaneBusy);
    pane.run("true")?;
    assert!(!ran.exists());
    Ok(())
}
