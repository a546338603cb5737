//! The programs that tmux's machine must have, and what happens without each.

use std::fmt::Debug;
use std::io::Read;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{env, fs, process};

use crate::fixture::*;

/// What the manual asks of a remote machine, apart from tmux and `/bin/sh`.
fn listed() -> Vec<&'static str> {
    let common = "cat dd grep id ls mkdir mkfifo rm sleep stty tail tr uname wc";
    let probes = if uses_procfs() { "head readlink" } else { "ps" };
    common.split(' ').chain(probes.split(' ')).collect()
}

/// A folder for `PATH` that has these tools alone. OpenBSD's shell has no `printf` of its own.
fn folder_of(tools: &[&str]) -> Outcome<tempfile::TempDir> {
    let dir = tempfile::tempdir()?;
    for tool in tools.iter().chain(&["printf"]) {
        let file = find_program(tool).ok_or(format!("{tool} is not installed"))?;
        symlink(file, dir.path().join(tool))?;
    }
    Ok(dir)
}

fn folder_without(missing: &str) -> Outcome<tempfile::TempDir> {
    let others = listed().into_iter().filter(|tool| *tool != missing);
    folder_of(&Vec::from_iter(others))
}

/// The way to `owner`, by a launcher that gives it the `PATH` of `dir`.
fn with_path(owner: &Server, dir: &Path) -> Result<Server> {
    let path = format!("PATH={}", dir.display());
    let launcher = Launcher::exec(["env", &path]);
    reach(owner).launcher(launcher).build()
}

/// Does all that takes a tool, and checks each result. The panes have the usual `PATH`.
fn use_every_tool(owner: &TestServer, path: &Path) -> Outcome {
    // Only its contents show what this shell is.
    let shell = owner.dir().join("mine");
    copy_program("bash", &shell)?;
    let made = owner.new_session(NewSession::new().argv([quote(shell), "--norc".into()]))?;

    let server = with_path(owner, path)?;
    let pane = server.pane(made.pane.id())?;
    pane.wait_for_shell(LONG)?;
    assert_eq!(pane.run("echo ran")?.output, "ran\n");
    assert_eq!(server.run_shell("echo aside")?.output, "aside\n");

    let job = pane.start("sh -c 'echo started; exec sleep 100'")?;
    pane.wait_for_text("started", LONG)?;
    assert_eq!(pane.processes()?.len(), 2);
    pane.signal(Signal::Terminate)?;
    assert_eq!(job.wait(LONG)?.status, 143);

    let program = NewSession::new().argv(["/bin/sh", "-c", "echo all"]);
    let quick = server.new_session(program.held().drain_on_exit())?.pane;
    let mut watch = quick.watch()?;
    quick.release()?;
    let mut output = String::new();
    watch.read_to_string(&mut output)?;
    assert_eq!(output, "all\r\n");

    pane.terminate(SHORT)?;
    Ok(server.kill()?)
}

#[track_caller]
fn assert_names<T: Debug>(result: Result<T>, tool: &str) {
    assert_contains(fails!(result, Io), &format!("`{tool}`"));
}

macro_rules! skip_unless_tools_can_be_taken_away {
    () => {
        skip_if_far!("it has a launcher of its own");
        skip_unless!(IS_LINUX, "macOS does not run copies of its own programs");
        skip_unless_installed!("bash");
    };
}

#[test]
fn the_listed_tools_are_enough() -> Outcome {
    skip_unless_tools_can_be_taken_away!();
    use_every_tool(&TestServer::new()?, folder_of(&listed())?.path())
}

#[test]
fn each_tool_that_is_missing_is_named() -> Outcome {
    skip_unless_tools_can_be_taken_away!();
    for missing in listed() {
        let result = use_every_tool(&TestServer::new()?, folder_without(missing)?.path());
        let result = result.map_err(|error| *error.downcast::<Error>().unwrap());
        assert_names(result, missing);
    }
    Ok(())
}

#[test]
fn a_tool_is_found_once_it_has_been_installed() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let (owner, made) = session()?;
    made.pane.wait_for_shell(LONG)?;
    let dir = folder_without("mkfifo")?;
    let pane = with_path(&owner, dir.path())?.pane(made.pane.id())?;
    assert_names(pane.run("echo early"), "mkfifo");
    assert_eq!(without_greeting(pane.capture()?), "$\n");

    let mkfifo = find_program("mkfifo").ok_or("no mkfifo")?;
    symlink(mkfifo, dir.path().join("mkfifo"))?;
    assert_eq!(pane.run("echo late")?.output, "late\n");
    Ok(())
}

#[test]
fn an_earlier_job_that_cannot_be_followed_does_not_make_the_pane_busy() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let (owner, made) = session()?;
    drop(made.pane.start("true")?);
    let dir = folder_without("cat")?;
    let pane = with_path(&owner, dir.path())?.pane(made.pane.id())?;
    assert_names(pane.run("true"), "cat");
    Ok(())
}

#[test]
fn a_sleep_that_takes_no_fractions_is_named() -> Outcome {
    skip_if_far!("it has a launcher of its own");
    let (owner, made) = session()?;
    let dir = folder_without("sleep")?;
    script(&dir.path().join("sleep"), "case $1 in *.*) exit 1; esac")?;
    let pane = with_path(&owner, dir.path())?.pane(made.pane.id())?;
    assert_contains(
        fails!(pane.run("true"), Io),
        "`sleep` on tmux's machine: none that takes fractions",
    );
    Ok(())
}

/// Runs the body of a test in a process whose `PATH` is a folder with these tools.
fn with_only(tools: &[&str], probes: &str, body: impl FnOnce(&Path) -> Outcome) -> Outcome {
    let parent = |child: &mut process::Command| {
        let dir = folder_of(tools)?;
        child.env("PATH", dir.path()).env("TMUXKIT_PROBES", probes);
        passes(child.env("TMUXKIT_TEST_TMUX", tmux()))
    };
    with_child(parent, || body(Path::new(&env::var("PATH")?)))
}

#[test]
fn a_local_machine_with_proc_needs_no_tool_to_run_and_stop_a_command() -> Outcome {
    skip_if_far!("it is about this machine's tools");
    skip_unless!(IS_LINUX, "only Linux has /proc");
    with_only(&[], "", |_| {
        let (server, Created { pane, .. }) = session()?;
        assert_eq!(pane.run("echo ran")?.output, "ran\n");
        assert_eq!(pane.processes()?.len(), 1);
        pane.terminate(LONG)?;
        Ok(server.kill()?)
    })
}

#[test]
fn a_local_probe_that_cannot_be_run_is_named() -> Outcome {
    skip_if_far!("it is about this machine's tools");
    with_only(&["stty"], "portable", |dir| {
        let (_server, Created { pane, .. }) = session()?;
        pane.wait_for_text("$", LONG)?;
        let every_call_names_ps = || {
            assert_names(pane.run("true"), "ps");
            assert_names(pane.wait_for_shell(LONG), "ps");
            assert_names(pane.processes(), "ps");
            assert_names(pane.terminate(LONG), "ps");
        };
        every_call_names_ps();
        // A sandbox on macOS sees `ps`, and may not run it.
        fs::write(dir.join("ps"), "")?;
        every_call_names_ps();
        script(&dir.join("ps"), "echo 'ps: unknown option' >&2; exit 1")?;
        every_call_names_ps();

        fs::remove_file(dir.join("stty"))?;
        assert_names(pane.run("true"), "stty");
        assert_names(pane.send_text("x".repeat(5000)), "stty");
        assert_eq!(without_greeting(pane.capture()?), "$\n");
        Ok(())
    })
}

#[test]
fn a_daemon_that_cannot_copy_says_so_and_runs_nothing() -> Outcome {
    skip_if_far!("it is about this machine's tools");
    with_only(&["rm"], "", |_| {
        let (server, Created { pane, .. }) = session()?;
        let ran = server.dir().join("ran");
        assert_names(pane.watch(), "dd");
        assert_names(server.run_shell(format!(": >{}", quote(&ran))), "dd");
        assert!(!ran.exists());

        // Nothing could be heard from this pipe, so it takes the system's own `dd`.
        let log = server.dir().join("log");
        pane.pipe_to_file(&log)?;
        pane.send_line("echo logged$((1))")?;
        eventually!(fs::read_to_string(&log)?.contains("logged1"));
        Ok(())
    })
}
