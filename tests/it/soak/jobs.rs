//! Jobs from several processes, here and through ssh, while those processes are killed, their
//! connections are cut, and the daemon is stopped, killed and restarted.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::os::unix::process::parent_id;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use super::take_the_machine;
use crate::fixture::*;

const PANES: [&str; 3] = ["red", "green", "blue"];
const WAYS: [&str; 4] = ["process", "socket", "ssh-process", "ssh-socket"];

/// A shell adds a line to this file for each command: its id, the pane meant, and the pane reached.
const RAN: &str = "ran";
/// A caller adds a line to this file for each call: its id, and how it ended.
const ENDED: &str = "ended";

/// Runs one command in the pane of this name.
fn call(server: &Server, dir: &Path, id: &str, name: &str) -> Result<()> {
    // The server was built with more time, which a login can need.
    let server = server.with_timeout(Duration::from_secs(2));
    let found = server.query(Query::<SessionInfo>::tagged("name", name))?;
    let pane = found.one()?.session.active_pane()?;
    let line = format!(
        "echo {id} {name} $NAME >>{}; echo {id}",
        quote(dir.join(RAN))
    );
    let ran = pane.run(Run::new(line).timeout(Duration::from_secs(5)))?;
    assert_eq!((ran.status, ran.output), (0, format!("{id}\n").into()));
    Ok(())
}

/// The child: makes calls until it is killed, or its parent has gone.
fn make_calls() -> Outcome {
    let (dir, way) = (PathBuf::from(env::var("DIR")?), env::var("WAY")?);
    let prefix = env::var("PREFIX")?;
    let mut builder = builder()
        .socket_path(env::var("SOCKET")?)
        .timeout(LONG)
        .transport(Transport::Process);
    if way.ends_with("socket") {
        builder = builder.transport(Transport::Socket);
    }
    if way.starts_with("ssh") {
        builder = builder.launcher(Launcher::ssh(LOOPBACK).args(["-F", &env::var("CONFIG")?]));
    }
    let mut ended = fs::File::options().append(true).open(dir.join(ENDED))?;
    let parent = parent_id();
    let mut server = builder.clone().build();
    for serial in (0..).take_while(|_| parent_id() == parent) {
        server = server.or_else(|_| builder.clone().build());
        let id = format!("{prefix}-{serial}");
        let name = PANES[serial % PANES.len()];
        let outcome = match server
            .clone()
            .and_then(|server| call(&server, &dir, &id, name))
        {
            Ok(()) => "Ok".into(),
            Err(error) => {
                // A real caller would not spin either.
                thread::sleep(Duration::from_millis(20));
                format!("{error:?}").replace('\n', " ")
            }
        };
        ended.write_all(format!("{id} {outcome}\n").as_bytes())?;
    }
    Ok(())
}

/// A process that makes calls, and what its ids start with.
struct Caller {
    process: Child,
    prefix: String,
}

impl Drop for Caller {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

struct Stage<'a> {
    server: TestServer,
    sshd: Sshd,
    dir: tempfile::TempDir,
    child: &'a mut process::Command,
    callers_started: usize,
}

impl Stage<'_> {
    /// Makes the panes, in an order that gives their ids to others after a restart.
    fn make_panes(&self, first: usize) -> Outcome {
        for name in PANES.iter().cycle().skip(first).take(PANES.len()) {
            let options = NewSession::new().env("NAME", name).tag("name", name);
            self.server.new_session(options)?;
        }
        Ok(())
    }

    fn start_caller(&mut self, way: &str) -> Outcome<Caller> {
        self.callers_started += 1;
        let prefix = format!("{way}-{}", self.callers_started);
        let process = self
            .child
            .env("DIR", self.dir.path())
            .env("TMPDIR", self.dir.path())
            .env("SOCKET", self.server.socket_path())
            .env("CONFIG", self.sshd.config())
            .env("WAY", way)
            .env("PREFIX", &prefix)
            .stdout(Stdio::null())
            .spawn()?;
        Ok(Caller { process, prefix })
    }

    fn read(&self, file: &str) -> Outcome<String> {
        Ok(fs::read_to_string(self.dir.path().join(file))?)
    }

    /// Waits until each caller has made another call that succeeded.
    fn await_progress(&self, callers: &mut [Caller]) -> Outcome {
        let seen = self.read(ENDED)?.len();
        for Caller { process, prefix } in callers {
            let start = format!("{prefix}-");
            let is_success = |line: &str| line.starts_with(&start) && line.ends_with(" Ok");
            eventually!({
                assert_eq!(process.try_wait()?, None, "{prefix} has failed");
                self.read(ENDED)?[seen..].lines().any(is_success)
            });
        }
        Ok(())
    }

    fn stop_the_daemon_until_a_call_times_out(&self) -> Outcome {
        let (pid, seen) = (self.server.info()?.pid, self.read(ENDED)?.len());
        signal(pid, Sig::STOP)?;
        eventually!(self.read(ENDED)?[seen..].contains(" Timeout"));
        signal(pid, Sig::CONT)
    }

    fn restart_the_daemon(&self, how: Sig, round: usize) -> Outcome {
        let pid = self.server.info()?.pid;
        signal(pid, how)?;
        eventually!(!is_running(pid));
        self.make_panes(round)
    }

    /// Checks that each command ran at most once and in its own pane, and that `Ok` was true.
    fn check_the_logs(&self) -> Outcome {
        let (ran, ended) = (self.read(RAN)?, self.read(ENDED)?);
        let mut ids = HashSet::new();
        for line in ran.lines() {
            let words: Vec<_> = line.split(' ').collect();
            assert_eq!(words[1], words[2], "the wrong pane: {line}");
            assert!(ids.insert(words[0]), "run twice: {line}");
        }
        let mut outcomes = BTreeMap::<&str, usize>::new();
        for line in ended.lines() {
            let words: Vec<_> = line.split(' ').collect();
            match words[1] {
                "Ok" => assert!(ids.contains(words[0]), "never run: {line}"),
                "PaneBusy" => assert!(!ids.contains(words[0]), "run all the same: {line}"),
                "DaemonNotUp" | "NotFound" | "PaneDead" | "Protocol" | "Stale" | "Timeout"
                | "Unreachable" | "WaitTimedOut" => {}
                // A stopped daemon can leave a call no time for its next step on a remote machine.
                "Io" if line.contains("TimedOut") => {}
                _ => panic!("an error that no fault explains: {line}"),
            }
            *outcomes.entry(words[1]).or_default() += 1;
        }
        println!("report: {outcomes:?}");
        Ok(())
    }

    fn check_that_nothing_is_left(&self) -> Outcome {
        for row in self.server.panes()? {
            assert_eq!(row.pane.run("echo free")?.output, "free\n");
        }
        assert_eq!(self.server.buffers().list()?.len(), 0);
        assert_no_scratch_variables(&self.server)?;
        let config = self.sshd.config();
        eventually!(processes_mentioning(config.to_str().unwrap())? == 0);
        Ok(())
    }
}

fn cause_faults(child: &mut process::Command, rounds: usize) -> Outcome {
    let dir = tempfile::tempdir()?;
    fs::write(dir.path().join(ENDED), "")?;
    let at = dir.path().display();
    let mut stage = Stage {
        server: TestServer::new()?,
        sshd: Sshd::start(&format!("SetEnv HOME={at} TMPDIR={at} LANG=C.UTF-8"))?,
        dir,
        child,
        callers_started: 0,
    };
    stage.make_panes(0)?;
    let callers = WAYS.iter().map(|way| stage.start_caller(way));
    let mut callers = callers.collect::<Outcome<Vec<_>>>()?;
    let mut dice = Dice(1);
    for round in 0..rounds {
        stage.await_progress(&mut callers)?;
        // This only varies the instant of the fault.
        thread::sleep(Duration::from_millis(dice.roll(60) as u64));
        match round % 10 {
            0 => stage.restart_the_daemon(Sig::KILL, round + 1)?,
            1 => stage.restart_the_daemon(Sig::TERM, round + 1)?,
            2 => stage.stop_the_daemon_until_a_call_times_out()?,
            3 | 8 => stage.sshd.cut(),
            _ => {
                let which = round % WAYS.len();
                callers[which] = stage.start_caller(WAYS[which])?;
            }
        }
    }
    stage.await_progress(&mut callers)?;
    drop(callers);
    stage.check_that_nothing_is_left()?;
    stage.check_the_logs()
}

fn survive(faults: usize) -> Outcome {
    skip_if_far!("it has a launcher of its own");
    skip_unless_installed!(SSHD);
    let _machine = take_the_machine();
    with_child(|child| cause_faults(child, faults), make_calls)
}

#[test]
fn jobs_survive_each_kind_of_fault() -> Outcome {
    survive(8)
}

#[test]
#[ignore = "takes minutes"]
fn jobs_survive_three_hundred_faults() -> Outcome {
    survive(300)
}
