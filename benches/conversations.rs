//! Messages, questions and REPL turns, by socket: `cargo bench --bench conversations`.
//!
//! It needs the packages that `.ci/programs` installs, a C compiler and Linux.

#[path = "../tests/it/fixture/boxes.rs"]
mod boxes;
#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod common;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, hint, process, thread};

use tmuxkit::drive::{Done, Outcome as Ending, Wait, WaitSet};
use tmuxkit::testing::TestServer;
use tmuxkit::{NewSession, Server, Transport};

use boxes::*;
use common::*;

const PYTHON: &str = "/usr/bin/python3";

/// Prints the median of 201 turns in milliseconds, with pexpect's send delay on and then off.
const PEXPECT: &str = r#"
import pexpect, statistics, sys, time
from pexpect import replwrap
for delay in (0.05, None):
    child = pexpect.spawn(sys.argv[1], ["-q"], echo=False, encoding="utf-8")
    repl = replwrap.REPLWrapper(child, ">>> ", "import sys; sys.ps1={0!r}; sys.ps2={1!r}")
    child.delaybeforesend = delay
    times = []
    for number in range(201):
        start = time.perf_counter()
        assert repl.run_command(f"{number} + 1").strip() == str(number + 1)
        times.append(time.perf_counter() - start)
    print(statistics.median(times) * 1000)
"#;

fn server() -> Outcome<TestServer> {
    let builder = Server::builder().transport(Transport::Socket);
    Ok(TestServer::with(builder.timeout(LONG))?)
}

/// Does `work` while a thread spins on each core.
fn with_busy_cores<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism()?.get() {
            scope.spawn(|| {
                while !is_done.load(Ordering::Relaxed) {
                    hint::spin_loop()
                }
            });
        }
        let result = work();
        is_done.store(true, Ordering::Relaxed);
        result
    })
}

fn messages() -> Outcome {
    // One in ten has several lines, and one in a hundred takes several reads.
    let message = |number: usize| match number {
        _ if number.is_multiple_of(100) => format!("{number} {}", "long é ".repeat(700)),
        _ if number.is_multiple_of(10) => format!("{number}\n  goes on\nand ends"),
        _ => format!("message {number}"),
    };
    for (made_with, count) in [
        (MadeWith::Ink, 1000),
        (MadeWith::StalledInk, 40),
        (MadeWith::PromptToolkit, 1000),
    ] {
        let (server, sent) = (server()?, Vec::from_iter((0..count).map(message)));
        let input = InputBox::start(&server, server.dir(), made_with)?;
        let start = Instant::now();
        with_busy_cores(|| Ok(sent.iter().try_for_each(|it| input.pane.submit(it))?))?;
        let each = start.elapsed() / count as u32;
        input.pane.wait_for_quiet(Duration::from_secs(1), LONG)?;
        let got = input.messages()?;
        let whole = got.iter().zip(&sent).filter(|(got, sent)| got == sent);
        let (whole, got) = (whole.count(), got.len());
        println!(
            "{made_with:?} on busy cores: {count} sent, {got} submitted, {whole} whole, {each:.0?} each"
        );
    }
    Ok(())
}

fn submit() -> Outcome {
    let server = server()?;
    for (how, modes) in [("by lines", "icanon"), ("keys", "raw")] {
        let program = format!("stty {modes}; echo ready; exec cat >/dev/null");
        let pane = server.new_session(NewSession::new().shell(program))?.pane;
        pane.wait_for_text("ready", LONG)?;
        let mut times = Vec::new();
        for _ in 0..201 {
            let start = Instant::now();
            pane.submit("a message")?;
            times.push(start.elapsed());
        }
        println!(
            "submit to a program that reads {how}: {:.1?}",
            median(times)
        );
    }
    Ok(())
}

fn questions() -> Outcome {
    let server = server()?;
    let pane = server
        .new_session(NewSession::new().dir(server.dir()))?
        .pane;
    pane.run("mkfifo go")?;
    let job = pane.start("while read _ <go; do printf 'Go on? '; read answer; done")?;
    for is_in_a_set in [false, true] {
        let wait = || -> tmuxkit::Result<bool> {
            if !is_in_a_set {
                return Ok(matches!(job.wait_or_question(LONG)?, Ending::Asks(_)));
            }
            let mut waits = WaitSet::new();
            waits.job_or_question((), &job);
            Ok(matches!(waits.next(LONG)?, Some(((), Ok(Done::Asks(_))))))
        };
        let mut delays = Vec::new();
        for round in 0..21 {
            delays.push(thread::scope(|scope| -> Outcome<_> {
                let waiter = scope.spawn(|| wait().map(|asks| (asks, Instant::now())));
                // The wait has slowed down by then, and each round meets another point of a pause.
                thread::sleep(Duration::from_micros(1_200_000 + round * 3_700));
                let asked = Instant::now();
                fs::write(server.dir().join("go"), "\n")?;
                let (asks, noticed) = waiter.join().expect("no panic")?;
                assert!(asks);
                Ok(noticed - asked)
            })?);
            pane.submit("y")?;
        }
        let longest = delays.iter().max().copied().unwrap_or_default();
        let by = if is_in_a_set { "a set" } else { "one wait" };
        println!(
            "a question is noticed by {by} in {:.0?}, and at most {longest:.0?}",
            median(delays)
        );
    }
    let waiting = thread::scope(|scope| {
        scope.spawn(|| assert!(job.wait_or_question(Duration::from_secs(13)).is_err()));
        thread::sleep(Duration::from_secs(2));
        load(&server)
    })?;
    println!("waiting for a question uses {waiting:.1}% of a core");
    job.interrupt()?;
    job.wait(LONG)?;

    let functions = (0..1500).map(|n| format!("int f{n}(int x) {{ return x * {n} / (x + 1); }}\n"));
    fs::write(server.dir().join("many.c"), String::from_iter(functions))?;
    for work in [
        "cc -O2 -pipe -c many.c",
        "sleep 3",
        "seq 9999999 | sort | (sleep 2; wc -l)",
    ] {
        let (start, job) = (
            Instant::now(),
            pane.start(format!("printf 'Go on? '; {work}"))?,
        );
        let has_ended =
            matches!(job.wait_or_question(LONG)?, Ending::Ended(ran) if ran.status == 0);
        println!(
            "`{work}` ran for {:.1?}, and ended with no question: {has_ended}",
            start.elapsed()
        );
    }
    Ok(())
}

fn turns() -> Outcome {
    let server = server()?;
    let python = NewSession::new()
        .argv([PYTHON, "-q"])
        .env("HOME", server.dir());
    let repl = server.new_session(python)?.pane.repl(Wait::text(">>> "))?;
    let mut times = Vec::new();
    for number in 0..201 {
        let start = Instant::now();
        let answer = repl.eval(format!("{number} + 1"), LONG)?;
        times.push(start.elapsed());
        assert_eq!(answer, &*format!("{}\n", number + 1));
    }
    println!("a Python turn: {:.1?}", median(times));

    let mut pexpect = process::Command::new(packaged("python/bin/python"));
    let pexpect = pexpect
        .args(["-c", PEXPECT, PYTHON])
        .env("HOME", server.dir());
    let printed = String::from_utf8(pexpect.stderr(process::Stdio::inherit()).output()?.stdout)?;
    for (how, time) in ["as it comes", "with its send delay off"]
        .iter()
        .zip(printed.lines())
    {
        println!("pexpect's replwrap, {how}: {:.2}ms", time.parse::<f64>()?);
    }
    Ok(())
}

fn main() -> Outcome {
    let parts = [
        ("submit", submit as fn() -> Outcome),
        ("turns", turns),
        ("questions", questions),
        ("messages", messages),
    ];
    (parts.iter().filter(|(name, _)| wanted(name))).try_for_each(|(_, part)| part())
}
