//! Today's code, on a server that the old program uses too.

use std::error::Error;
use std::io::Read;
use std::thread;
use std::time::{Duration, Instant};

use tmuxkit::testing::TestServer;
use tmuxkit::{
    Exit, Job, NewSession, OutputCursor, Pane, Query, Resumable, Run, RunOutput, Server, Session,
    SessionInfo, Window,
};

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

const PATIENCE: Duration = Duration::from_secs(60);

/// A shell of each dialect, with each route by which a command can reach it.
const SHELLS: [(&[&str], &str); 5] = [
    (&["/bin/sh"], "staged"),
    (&["/bin/sh"], "typed"),
    (&["bash", "--norc"], "staged"),
    (&["zsh", "-f"], "staged"),
    (&["fish", "--no-config", "--private"], "staged"),
];

/// Prints a line, waits for Enter, prints another and fails. It reads the same in every shell.
const GATED: &str = "sh -c 'echo before; read line; echo after; exit 3'";
const GATED_RESULT: &str = "3:before\n\nafter\n";

/// Runs the old program to its end, and returns what it printed.
fn old(server: &Server, task: &[&str]) -> Outcome<String> {
    let mut program = assert_cmd::Command::new(env!("CARGO_BIN_EXE_old-program"));
    let done = program.arg(server.socket_path()).args(task).ok();
    let done = done.map_err(|error| error.to_string())?;
    Ok(String::from_utf8(done.stdout)?)
}

fn resume<T: Resumable>(server: &Server, token: &str) -> Outcome<T> {
    Ok(server.resume(&token.parse()?)?)
}

/// A result, as the old program prints one.
fn report(ran: &RunOutput) -> String {
    format!("{}:{}", ran.status, ran.output)
}

/// A pane at a prompt, which both releases drive.
struct Shared {
    server: TestServer,
    pane: Pane,
    route: &'static str,
}

#[derive(Debug, Clone, Copy)]
enum Release {
    Old,
    Today,
}
use Release::{Old, Today};

impl Shared {
    fn start(&self, by: Release, command: &str) -> Outcome<String> {
        match by {
            Old => self.ask_old("start", command),
            Today => Ok(self.pane.start(self.request(command))?.token()?.to_string()),
        }
    }

    fn run(&self, by: Release, command: &str) -> Outcome<String> {
        match by {
            Old => self.ask_old("run", command),
            Today => Ok(report(&self.pane.run(self.request(command))?)),
        }
    }

    fn wait(&self, by: Release, job: &str) -> Outcome<String> {
        match by {
            Old => old(&self.server, &["wait", job]),
            Today => Ok(report(&resume::<Job>(&self.server, job)?.wait(PATIENCE)?)),
        }
    }

    fn ask_old(&self, verb: &str, command: &str) -> Outcome<String> {
        let pane = self.pane.token()?.to_string();
        old(&self.server, &[verb, &pane, self.route, command])
    }

    fn request(&self, command: &str) -> Run {
        let run = Run::new(command).timeout(PATIENCE);
        match self.route {
            "typed" => run.assume_shell(),
            _ => run,
        }
    }

    /// Waits until `GATED` is at its gate.
    fn reach_gate(&self) -> Outcome {
        until(|| Ok(self.pane.capture()?.lines().any(|line| line == "before")))
    }
}

fn until(holds: impl Fn() -> Outcome<bool>) -> Outcome {
    let start = Instant::now();
    while !holds()? {
        assert!(start.elapsed() < PATIENCE, "the condition never held");
        thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

fn in_each_shell(test: impl Fn(&Shared) -> Outcome) -> Outcome {
    for (argv, route) in SHELLS {
        println!("{argv:?}, {route}");
        let server = TestServer::isolated()?;
        let pane = server.new_session(NewSession::new().argv(argv))?.pane;
        pane.wait_for_shell(PATIENCE)?;
        test(&Shared {
            server,
            pane,
            route,
        })?;
    }
    Ok(())
}

/// Runs a test with the old program first and today's code second, and then the other way round.
fn in_each_order(test: impl Fn(&Shared, Release, Release) -> Outcome) -> Outcome {
    for (first, second) in [(Old, Today), (Today, Old)] {
        println!("{first:?} goes first");
        in_each_shell(|shared| test(shared, first, second))?;
    }
    Ok(())
}

#[test]
fn a_running_job_is_taken_over() -> Outcome {
    in_each_shell(|shared| {
        let token = shared.start(Old, GATED)?;
        let job: Job = resume(&shared.server, &token)?;
        assert_eq!(job.token()?.to_string(), token);
        assert_eq!(shared.pane.job()?.as_ref(), Some(&job));
        shared.reach_gate()?;
        assert_eq!(job.try_wait()?, None);
        until(|| Ok(job.output()?.ends_with("\n")))?;
        assert_eq!(job.output()?, "before\n");

        shared.pane.send_line("")?;
        assert_eq!(report(&job.wait(PATIENCE)?), GATED_RESULT);
        assert_eq!(shared.wait(Old, &token)?, GATED_RESULT);
        Ok(())
    })
}

#[test]
fn a_running_job_is_interrupted() -> Outcome {
    in_each_shell(|shared| {
        let job: Job = resume(&shared.server, &shared.start(Old, GATED)?)?;
        shared.reach_gate()?;
        job.interrupt()?;
        assert_eq!(job.wait(PATIENCE)?.status, 130);
        assert_eq!(shared.run(Old, "echo next")?, "0:next\n");
        Ok(())
    })
}

#[test]
fn a_status_that_nobody_collected_outlasts_the_other_releases_run() -> Outcome {
    in_each_order(|shared, first, second| {
        let job = shared.start(first, "sh -c 'echo mine; exit 4'")?;
        shared.pane.wait_for_shell(PATIENCE)?;
        assert_eq!(shared.run(second, "echo next")?, "0:next\n");
        assert_eq!(shared.wait(first, &job)?, "4:mine\n");
        assert_eq!(shared.wait(second, &job)?, "4:mine\n");
        Ok(())
    })
}

#[test]
fn each_release_queues_behind_the_other() -> Outcome {
    in_each_order(|shared, first, second| {
        let has_queue = || {
            let jobs: Option<String> = shared.pane.options().get("@tmuxkit-jobs")?;
            Ok(jobs.is_some_and(|jobs| jobs.contains("queued")))
        };
        thread::scope(|scope| {
            let ahead = scope.spawn(|| shared.run(first, GATED));
            shared.reach_gate()?;
            let behind = scope.spawn(|| shared.run(second, "echo behind"));
            until(has_queue)?;
            shared.pane.send_line("")?;
            assert_eq!(ahead.join().unwrap()?, GATED_RESULT);
            assert_eq!(behind.join().unwrap()?, "0:behind\n");
            Ok(())
        })
    })
}

#[test]
fn both_releases_at_once_run_each_command_once_and_get_their_own_output() -> Outcome {
    const ROUNDS: usize = 4;
    in_each_shell(|shared| {
        let take_turns = |caller: usize, by: Release| -> Outcome {
            for round in 0..ROUNDS {
                let word = format!("{caller}-{round}");
                let command = format!("sh -c 'echo {word} | tee -a ~/log; exit {round}'");
                assert_eq!(shared.run(by, &command)?, format!("{round}:{word}\n"));
            }
            Ok(())
        };
        thread::scope(|scope| {
            let callers = [(0, Old), (1, Today), (2, Old), (3, Today)]
                .map(|(caller, by)| scope.spawn(move || take_turns(caller, by)));
            callers
                .into_iter()
                .try_for_each(|caller| caller.join().unwrap())
        })?;
        assert_eq!(shared.pane.options().get::<String>("@tmuxkit-jobs")?, None);
        let log = shared.pane.run("cat ~/log")?.output;
        assert_eq!(log.lines().count(), 4 * ROUNDS, "{log}");
        Ok(())
    })
}

#[test]
fn a_held_pane_is_found_by_its_tokens_and_its_tag_and_released() -> Outcome {
    let server = TestServer::new()?;
    let printed = old(&server, &["hold", "pwd; echo \"$WORD\"; exit 5"])?;
    let tokens: Vec<&str> = printed.lines().collect();
    let session: Session = resume(&server, tokens[0])?;
    let window: Window = resume(&server, tokens[1])?;
    let pane: Pane = resume(&server, tokens[2])?;
    assert_eq!((&pane.session()?, &pane.window()?), (&session, &window));
    assert_eq!(session.token()?.to_string(), tokens[0]);
    assert_eq!(window.token()?.to_string(), tokens[1]);
    assert_eq!(pane.token()?.to_string(), tokens[2]);
    let tagged = server.query(Query::<SessionInfo>::tagged("role", "old|one"))?;
    assert_eq!(tagged.one()?.session, session);

    let mut watch = pane.watch()?;
    pane.release()?;
    let mut output = String::new();
    watch.read_to_string(&mut output)?;
    assert_eq!(output, "/usr\r\nZoë; #{pid}\r\n");
    assert_eq!(pane.wait_for_exit(PATIENCE)?, Exit::Code(5));
    Ok(())
}

#[test]
fn a_cursor_goes_on_from_where_it_was() -> Outcome {
    let server = TestServer::new()?;
    let pane = server.new_session("work")?.pane;
    pane.run("echo earlier")?;
    let token = old(&server, &["cursor", &pane.token()?.to_string()])?;
    pane.run("echo later")?;
    let new = resume::<OutputCursor>(&server, &token)?.read()?;
    assert!(new.text.contains("later\n"), "{new:?}");
    assert!(!new.lost && !new.text.contains("earlier"), "{new:?}");
    Ok(())
}

#[test]
fn a_channels_signal_is_received() -> Outcome {
    let server = TestServer::new()?;
    old(&server, &["signal", "built"])?;
    Ok(server.channel("built").wait(PATIENCE)?)
}
