//! Many waits from one thread.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::thread;
use std::time::Duration;

use crate::fixture::*;

/// Long enough for a set to stop capturing a pane that prints nothing.
const SETTLED: Duration = Duration::from_millis(2500);

/// A kept pane, in a session of its own, that runs `program`.
fn running(server: &Server, program: &str) -> Outcome<Pane> {
    let options = NewSession::new().shell(program).keep_on_exit();
    Ok(server.new_session(options)?.pane)
}

/// The next wait to end.
fn next<K>(waits: &mut WaitSet<K>) -> Outcome<(K, Result<Done>)> {
    Ok(waits.next(LONG)?.ok_or("the set is empty")?)
}

/// The result of every wait, by its key.
fn all<K: Ord>(waits: &mut WaitSet<K>) -> Outcome<BTreeMap<K, Result<Done>>> {
    let mut ended = BTreeMap::new();
    while let Some((key, done)) = waits.next(LONG)? {
        assert!(ended.insert(key, done).is_none(), "a key came twice");
    }
    assert!(waits.is_empty());
    Ok(ended)
}

/// Has the set look, and asserts that every wait goes on.
#[track_caller]
fn none_ends<K: Debug>(waits: &mut WaitSet<K>, time: Duration) {
    let before = waits.len();
    fails!(waits.next(time), WaitTimedOut);
    assert_eq!(waits.len(), before);
}

#[track_caller]
fn found(done: &Result<Done>) -> &Found {
    match done {
        Ok(Done::Found(found)) => found,
        other => panic!("expected text, got {other:?}"),
    }
}

#[test]
fn an_empty_set_has_no_next() -> Outcome {
    assert!(WaitSet::<()>::new().next(Duration::MAX)?.is_none());
    Ok(())
}

#[test]
fn waits_on_several_servers_come_back_as_they_end() -> Outcome {
    let servers = [TestServer::new()?, TestServer::new()?];
    let mut waits = WaitSet::new();
    let mut panes = Vec::new();
    // The two servers' panes have the same ids.
    for number in 0..4 {
        let program = format!("read go; echo said {number}; read go; exit {number}");
        let pane = running(&servers[number as usize % 2], &program)?;
        waits.text(number, &pane, Wait::text("said"));
        waits.exit(number, &pane);
        panes.push(pane);
    }
    assert_eq!(waits.len(), 8);
    for number in [2, 1, 3, 0] {
        none_ends(&mut waits, Duration::ZERO);
        panes[number as usize].send_line("")?;
        let (key, done) = next(&mut waits)?;
        assert_eq!(key, number);
        assert!(!found(&done).matched_at_entry);
        assert_contains(&found(&done).screen, &format!("said {number}"));

        panes[number as usize].send_line("")?;
        let (key, done) = next(&mut waits)?;
        assert_eq!((key, done?), (number, Done::Exit(Exit::Code(number))));
    }
    assert!(waits.next(LONG)?.is_none());
    Ok(())
}

#[test]
fn each_result_is_that_of_the_single_wait() -> Outcome {
    let server = TestServer::new()?;
    let mut printer = Printer::new(&server)?;
    printer.print(&format!("old\n{}", numbers(0..200)))?;
    let far_back = printer.pane.output_cursor()?;
    printer.print(&format!("deep\n{}", numbers(200..500)))?;
    let near = printer.pane.output_cursor()?;
    printer.print("<Listed>|\n\n❤️x and a line that wraps\n> ")?;
    let pane = &printer.pane;
    let exited = running(&server, "read go; exit 7")?;
    let killed = running(&server, "kill -9 $$")?;
    let gone = running(&server, "cat")?;
    exited.send_line("")?;
    exited.wait_for_exit(LONG)?;
    killed.wait_for_exit(LONG)?;
    gone.kill()?;

    let texts = [
        (pane, Wait::text("old")),
        (pane, Wait::text("❤️x and a line that wraps")),
        (pane, Wait::text("> ").since(&near)),
        (pane, Wait::text("deep").since(&far_back)),
        (&exited, Wait::text("never")),
        (&exited, Wait::text("x").since(&near)),
        (&gone, Wait::text("x")),
        (&gone, Wait::text("x").only_new()),
    ];
    // A missing pane makes the others read for themselves, so the set is also tried without one.
    for count in [texts.len() - 2, texts.len()] {
        let mut waits = WaitSet::new();
        let mut alone = BTreeMap::new();
        for (pane, wait) in &texts[..count] {
            waits.text(alone.len(), pane, wait.clone());
            let result = pane.wait_for(wait.clone(), LONG);
            alone.insert(alone.len(), result.map(Done::Found));
        }
        for pane in [&exited, &killed, &gone] {
            waits.exit(alone.len(), pane);
            alone.insert(alone.len(), pane.wait_for_exit(LONG).map(Done::Exit));
        }
        assert!((0..4).all(|key| alone[&key].is_ok()), "{alone:?}");
        assert_eq!(format!("{:#?}", all(&mut waits)?), format!("{alone:#?}"));
    }
    Ok(())
}

#[test]
fn a_look_is_one_invocation_however_many_wait() -> Outcome {
    let server = TestServer::new()?;
    for _ in 0..10 {
        running(&server, "cat")?;
    }
    let (through, invocations) = counted(&server)?;
    let mut waits = WaitSet::new();
    for row in through.panes()? {
        waits.exit((), &row.pane);
        waits.text((), &row.pane, Wait::text("never"));
        waits.text((), &row.pane, Wait::text("never").only_new());
    }
    let before = invocations();
    none_ends(&mut waits, Duration::ZERO);
    assert_eq!(invocations() - before, 1);
    Ok(())
}

#[test]
fn more_waits_than_one_invocation_holds_each_get_their_own_pane() -> Outcome {
    let server = TestServer::new()?;
    let mut waits = WaitSet::new();
    for number in 0..7 {
        let mut printer = Printer::new(&server)?;
        let cursor = printer.pane.output_cursor()?;
        printer.print(&format!("pane {number}\n"))?;
        for copy in 0..20 {
            let wait = Wait::text("pane");
            waits.text((number, copy, true), &printer.pane, wait.clone());
            waits.text((number, copy, false), &printer.pane, wait.since(&cursor));
        }
    }
    let ended = all(&mut waits)?;
    assert_eq!(ended.len(), 280);
    for ((number, ..), done) in &ended {
        assert_eq!(found(done).screen, format!("pane {number}\n"));
    }
    assert_no_scratch_variables(&server)
}

#[test]
fn a_redraw_that_moves_nothing_is_seen_in_a_pane_that_was_quiet() -> Outcome {
    let server = TestServer::new()?;
    sees_each_redraw_at_one_look(&server)
}

#[test]
fn a_look_serves_somebody_however_slow_tmux_is() -> Outcome {
    let server = TestServer::new()?;
    let pause = command(["run-shell", "sleep 0.06"]);
    server.hooks().set("after-capture-pane", pause)?;
    sees_each_redraw_at_one_look(&server)
}

fn sees_each_redraw_at_one_look(server: &Server) -> Outcome {
    let mut printer = Printer::new(server)?;
    printer.print("step 0")?;
    let mut waits = WaitSet::new();
    for step in 1..4 {
        waits.text(step, &printer.pane, Wait::text(format!("step {step}")));
    }
    none_ends(&mut waits, SETTLED);
    // The later steps come within the same second as the first.
    for step in 1..4 {
        printer.print(&format!("\x08{step}"))?;
        let (key, done) = waits.next(Duration::ZERO)?.ok_or("the set is empty")?;
        assert_eq!(key, step);
        assert_eq!(found(&done).matched, format!("step {step}"));
    }
    Ok(())
}

#[test]
fn only_what_comes_after_the_wait_is_added_is_new_even_if_it_scrolls_away() -> Outcome {
    let server = TestServer::new()?;
    let mut printer = Printer::new(&server)?;
    printer.print("done\n")?;
    let mut waits = WaitSet::new();
    waits.text("new", &printer.pane, Wait::text("done").only_new());
    waits.text("any", &printer.pane, Wait::text("done again"));
    none_ends(&mut waits, SHORT);
    printer.print(&format!("done again\n{}", numbers(0..500)))?;
    let ended = all(&mut waits)?;
    assert_eq!(
        found(&ended["new"]).screen.lines().next(),
        Some("done again".into())
    );
    assert_contains(&found(&ended["any"]).screen, "done again");
    Ok(())
}

#[test]
fn a_killed_pane_ends_its_own_waits_and_no_others() -> Outcome {
    let server = TestServer::new()?;
    let mut doomed = Printer::new(&server)?;
    let mut other = Printer::new(&server)?;
    doomed.print("last words")?;
    let mut waits = WaitSet::new();
    waits.text("text", &doomed.pane, Wait::text("never"));
    waits.exit("exit", &doomed.pane);
    waits.text("other", &other.pane, Wait::text("alive"));
    none_ends(&mut waits, Duration::ZERO);

    doomed.pane.kill()?;
    let mut ended = BTreeMap::from([next(&mut waits)?, next(&mut waits)?]);
    assert!(matches!(ended["exit"], Ok(Done::Exit(Exit::Unknown))));
    let text = ended.remove("text").ok_or("it did not end")?;
    assert_contains(fails!(text, PaneDead), "last words");
    none_ends(&mut waits, Duration::ZERO);
    other.print("alive")?;
    assert_eq!(found(&next(&mut waits)?.1).screen, "alive\n");
    Ok(())
}

#[test]
fn waits_from_before_a_restart_are_stale_and_later_ones_are_not() -> Outcome {
    let server = TestServer::new()?;
    let old = running(&server, "cat")?;
    let mut waits = WaitSet::new();
    waits.exit("old exit", &old);
    waits.text("old text", &old, Wait::text("new"));
    none_ends(&mut waits, Duration::ZERO);

    server.kill()?;
    let new = running(&server, "echo new; read go")?;
    assert_eq!(new.id(), old.id());
    waits.text("new text", &new, Wait::text("new"));
    let mut ended = all(&mut waits)?;
    assert_eq!(found(&ended["new text"]).matched, "new");
    for key in ["old exit", "old text"] {
        fails!(ended.remove(key).ok_or("it did not end")?, Stale);
    }
    Ok(())
}

#[test]
fn what_a_hook_of_any_session_prints_is_not_taken_for_text() -> Outcome {
    let prints = command(["display-message", "-p", "from a hook"]);
    let fails = command(["kill-pane", "-t", "%999"]);
    for hook in ["after-capture-pane", "after-list-panes"] {
        for action in [&prints, &fails] {
            let server = TestServer::new()?;
            let mut plain = Printer::new(&server)?;
            let mut hooked = Printer::new(&server)?;
            hooked.pane.session()?.hooks().set(hook, action.clone())?;
            let mut waits = WaitSet::new();
            for (key, pane) in [("plain", &plain.pane), ("hooked", &hooked.pane)] {
                waits.text((key, 0), pane, Wait::text("from"));
                waits.text((key, 1), pane, Wait::text("from").only_new());
            }
            none_ends(&mut waits, Duration::ZERO);
            plain.print("from plain\n")?;
            hooked.print("from hooked\n")?;
            for ((key, _), done) in all(&mut waits)? {
                assert_eq!(found(&done).screen, format!("from {key}\n"), "{hook}");
            }
        }
    }
    Ok(())
}

#[test]
fn captures_that_are_too_large_together_are_read_apart() -> Outcome {
    let server = TestServer::new()?;
    let mut printer = Printer::new(&server)?;
    printer.print(&format!("{}\ndone", "x".repeat(1000)))?;
    let limited = reach(&server).output_limit(4000).build()?;
    let pane = limited.pane(printer.pane.id())?;
    let mut waits = WaitSet::new();
    for key in 0..20 {
        waits.text(key, &pane, Wait::text("done"));
    }
    let ended = all(&mut waits)?;
    assert_eq!(ended.values().map(found).count(), 20);
    Ok(())
}

#[test]
fn a_cancel_ends_only_its_own_waits() -> Outcome {
    let server = TestServer::new()?;
    let pane = running(&server, "read go; exit 4")?;
    let cancel = Cancel::new();
    let mut waits = WaitSet::new();
    waits.exit("cancelled", &pane.with_cancel(&cancel));
    waits.exit("other", &pane);
    none_ends(&mut waits, SHORT);
    let (key, done) = thread::scope(|scope| {
        scope.spawn(|| cancel.cancel());
        next(&mut waits)
    })?;
    assert_eq!(key, "cancelled");
    fails!(done, Cancelled);

    pane.send_line("")?;
    assert_eq!(next(&mut waits)?.1?, Done::Exit(Exit::Code(4)));
    Ok(())
}

#[test]
fn a_stopped_server_holds_up_no_other_and_its_waits_go_on_afterwards() -> Outcome {
    let (stuck, healthy) = (TestServer::new()?, TestServer::new()?);
    let behind = running(&stuck.with_timeout(Duration::MAX), "read go; exit 1")?;
    let ahead = running(&healthy, "read go; exit 2")?;
    let cancel = Cancel::new();
    let mut waits = WaitSet::new();
    waits.exit("behind", &behind);
    waits.text("cancelled", &behind.with_cancel(&cancel), Wait::text("x"));
    waits.exit("ahead", &ahead);

    let daemon = stuck.info()?.pid;
    signal(daemon, Sig::STOP)?;
    let timed_out = waits.next(SHORT);
    ahead.send_line("")?;
    let first = next(&mut waits);
    cancel.cancel();
    let second = next(&mut waits);
    signal(daemon, Sig::CONT)?;
    fails!(timed_out, WaitTimedOut);
    assert!(matches!(first?, ("ahead", Ok(Done::Exit(Exit::Code(2))))));
    assert!(matches!(second?, ("cancelled", Err(Error::Cancelled))));

    behind.send_line("")?;
    assert_eq!(next(&mut waits)?.1?, Done::Exit(Exit::Code(1)));
    Ok(())
}

#[test]
fn a_wait_on_a_stopped_server_fails_after_its_own_handles_timeout() -> Outcome {
    let server = TestServer::new()?;
    let patient = running(&server.with_timeout(Duration::MAX), "read go; exit 1")?;
    let brief = Duration::from_millis(1500);
    let hasty = server.with_timeout(brief).pane(patient.id())?;
    let mut waits = WaitSet::new();
    waits.exit("patient", &patient);
    waits.exit("hasty", &hasty);

    let daemon = server.info()?.pid;
    signal(daemon, Sig::STOP)?;
    let first = next(&mut waits);
    signal(daemon, Sig::CONT)?;
    assert!(matches!(first?, ("hasty", Err(Error::Timeout { after, .. })) if after == brief));
    patient.send_line("")?;
    assert_eq!(next(&mut waits)?.1?, Done::Exit(Exit::Code(1)));
    Ok(())
}

#[test]
fn jobs_end_with_their_status_and_output() -> Outcome {
    let server = TestServer::new()?;
    let mut waits = WaitSet::new();
    let mut jobs = Vec::new();
    for status in 0..4 {
        let pane = server.new_session(NewSession::new())?.pane;
        let run = Run::new(format!("read word; echo $word {status}; (exit {status})"));
        let job = pane.start(if status < 2 { run } else { run.assume_shell() })?;
        waits.job(status, &job);
        jobs.push(job);
    }
    none_ends(&mut waits, SETTLED);
    for status in [3, 0, 2, 1] {
        jobs[status as usize].pane().send_line("go")?;
        let (key, done) = next(&mut waits)?;
        let Done::Ran(ran) = done? else {
            return Err("a job ended as something else".into());
        };
        assert_eq!((key, ran.status), (status, status));
        assert_eq!(ran.output, format!("go\ngo {status}\n").as_str());
        assert_eq!(jobs[status as usize].try_wait()?, Some(ran));
    }
    assert!(waits.is_empty());
    Ok(())
}

#[test]
fn a_job_that_is_cut_short_ends_as_it_would_alone() -> Outcome {
    let server = TestServer::new()?;
    let start = || server.new_session(NewSession::new())?.pane.start("cat");
    let (interrupted, killed, going) = (start()?, start()?, start()?);
    let mut waits = WaitSet::new();
    waits.job("interrupted", &interrupted);
    waits.job("killed", &killed);
    waits.job("going", &going);
    none_ends(&mut waits, SHORT);

    interrupted.interrupt()?;
    let (key, done) = next(&mut waits)?;
    assert!(matches!((key, &done), ("interrupted", Ok(Done::Ran(ran))) if ran.status == 130));
    killed.pane().kill()?;
    let (key, done) = next(&mut waits)?;
    assert_eq!(key, "killed");
    fails!(done, PaneDead);
    none_ends(&mut waits, Duration::ZERO);
    Ok(())
}
