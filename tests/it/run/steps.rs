//! A `run` whose steps are joined, as they are where each invocation is a process.

use super::*;

#[test]
fn a_short_run_takes_three_processes_and_leaves_nothing() -> Outcome {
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
    let pane = reach(&owner)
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
fn a_pane_that_has_been_given_another_program_is_examined_anew() -> Outcome {
    let (owner, made) = session()?;
    let pane = counted(&owner)?.0.pane(made.pane.id())?;
    pane.run("true")?;
    pane.respawn(Respawn::new().shell("printf '$ '; exec cat"))?;
    pane.wait_for_text("$", LONG)?;
    fails!(pane.run("echo never"), PaneBusy);
    assert_eq!(pane.capture()?, "$\n");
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
