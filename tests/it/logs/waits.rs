//! Waits on panes that have a store.

use super::*;

#[test]
fn waits_take_no_pipe_and_end_as_they_do_without_one() -> Outcome {
    let server = TestServer::new()?;
    let [plain, logged] = [(); 2].map(|()| on_cue(&server, "printf found; read go").unwrap());
    logged.log()?;
    for pane in [&plain, &logged] {
        let mut waits = WaitSet::new();
        waits.text((), pane, Wait::text("found"));
        fails!(waits.next(SHORT), WaitTimedOut);
        thread::scope(|scope| -> Outcome {
            let single = scope.spawn(|| pane.wait_for_text("found", LONG));
            fails!(pane.wait_for_text("found", SHORT), WaitTimedOut);
            assert_eq!(is_piped(pane)?, *pane == logged);
            pane.send_text("\n")?;
            Ok(single.join().unwrap().map(drop)?)
        })?;
        assert!(matches!(waits.next(LONG)?, Some(((), Ok(Done::Found(_))))));

        // The program prints nothing as it ends.
        waits.text((), pane, Wait::text("never"));
        fails!(waits.next(SHORT), WaitTimedOut);
        pane.send_text("\n")?;
        fails!(pane.wait_for_text("never", LONG), PaneDead);
        fails!(waits.next(LONG)?.ok_or("the set is empty")?.1, PaneDead);
    }
    Ok(())
}

#[test]
fn a_wait_goes_on_when_the_store_goes() -> Outcome {
    let server = TestServer::new()?;
    let pane = on_cue(&server, "printf found; read go")?;
    let (log, mut waits) = (pane.log()?, WaitSet::new());
    waits.text((), &pane, Wait::text("found"));
    fails!(waits.next(SHORT), WaitTimedOut);
    log.stop()?;
    assert!(!is_piped(&pane)?);
    pane.send_text("\n")?;
    assert!(matches!(waits.next(LONG)?, Some(((), Ok(Done::Found(_))))));
    Ok(())
}

#[test]
fn a_long_wait_on_a_remote_pane_reads_its_store_and_leaves_nothing_running() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let owner = TestServer::new()?;
    let pane = on_cue(&owner, "printf found; read go")?;
    pane.log()?;
    let (tail, started) = (owner.dir().join("tail"), owner.dir().join("started"));
    let real = find_program("tail").ok_or("no tail")?;
    script(
        &tail,
        &format!(
            "echo $PPID >{}; exec {} \"$@\"",
            quote(&started),
            quote(real)
        ),
    )?;
    let path = format!("PATH={}:{}", owner.dir().display(), env::var("PATH")?);
    let remote = reach(&owner)
        .launcher(Launcher::exec(["env", &path]))
        .build()?;
    let waiting = remote.pane(pane.id())?;
    let wait = thread::spawn(move || waiting.wait_for_text("found", LONG));
    let shell = || fs::read_to_string(&started).ok()?.trim().parse().ok();
    let mut pid;
    eventually!({
        pid = shell();
        pid.is_some()
    });
    pane.send_text("\n")?;
    wait.join().unwrap()?;
    eventually!(pid.is_some_and(|pid| !is_running(pid)));
    Ok(())
}

#[test]
fn a_flood_in_one_pane_of_a_set_does_not_hide_text_in_another() -> Outcome {
    let server = TestServer::new()?;
    let flood = server.new_session(NewSession::new().argv(["yes"]).logged())?;
    let pane = on_cue(&server, "printf found; read go")?;
    pane.log()?;
    let mut waits = WaitSet::new();
    waits.text("flood", &flood.pane, Wait::text("found").on_screen());
    waits.text("quiet", &pane, Wait::text("found"));
    fails!(waits.next(SHORT), WaitTimedOut);
    pane.send_text("\n")?;
    assert!(matches!(waits.next(LONG)?, Some(("quiet", Ok(_)))));
    Ok(())
}
