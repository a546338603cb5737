//! Latency, throughput, CPU and memory of waits, listings and batches:
//! `cargo bench --bench panes`.
//!
//! CPU and memory come from `/proc`, so this needs Linux.

mod common;

use std::io::Write;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use tmuxkit::testing::TestServer;
use tmuxkit::{
    Command, Direction, NamedLayout, NewSession, NewWindow, Server, Split, Transport, Wait, WaitSet,
};

use common::*;

fn listings() -> Outcome {
    const CALLS: u32 = 100;
    let server = TestServer::with(Server::builder().transport(Transport::Socket))?;
    let session = server
        .new_session(NewSession::new().argv(["cat", "-"]))?
        .session;
    for panes in [100, 1000] {
        while server.panes()?.len() < panes {
            let new = session.new_window(NewWindow::named("w").argv(["cat", "-"]))?;
            for _ in 1..10 {
                new.pane
                    .split(Split::new(Direction::Right).cells(2).argv(["cat", "-"]))?;
            }
            new.window.select_layout(NamedLayout::Tiled)?;
        }
        let calls: [(&str, &dyn Fn() -> tmuxkit::Result<()>); 2] = [
            ("panes", &|| server.panes().map(drop)),
            ("snapshot", &|| server.snapshot().map(drop)),
        ];
        for (name, call) in calls {
            let start = Instant::now();
            let before = busy("self")?;
            for _ in 0..CALLS {
                call()?;
            }
            let wall = start.elapsed() / CALLS;
            let ours = (busy("self")? - before) / CALLS;
            let share = 100.0 * ours.div_duration_f64(wall);
            println!(
                "{name}() at {panes} panes: {wall:.1?}, \
                 of which this process {ours:.2?} ({share:.1}%); peak {:.1} MiB",
                peak_mib()?
            );
        }
    }
    Ok(())
}

fn waits(transport: Transport) -> Outcome {
    let server = TestServer::with(Server::builder().transport(transport))?;
    let (pane, mut tty) = idle_pane(&server)?;
    let mut delays = Vec::new();
    for round in 0..41 {
        let needle = format!("<{round}>");
        delays.push(thread::scope(|scope| -> Outcome<_> {
            let waiter = scope.spawn(|| pane.wait_for_text(&needle, LONG).map(|_| Instant::now()));
            // Each round prints at another point of the wait.
            thread::sleep(Duration::from_micros(50_000 + round * 20_300));
            let printed = Instant::now();
            writeln!(tty, "{needle}")?;
            Ok(waiter.join().expect("no panic")? - printed)
        })?);
    }
    let long = thread::scope(|scope| {
        scope.spawn(|| pane.wait_for_text("never", Duration::from_secs(13)));
        thread::sleep(Duration::from_secs(2));
        load(&server)
    })?;
    let shell = server.new_session("shell")?.pane;
    let mut runs = Vec::new();
    for _ in 0..101 {
        let start = Instant::now();
        shell.run("true")?;
        runs.push(start.elapsed());
    }
    let run = median(runs);
    println!(
        "{transport:?}: text noticed in {:.1?}; \
         a long wait takes {long:.2}% of a core; run(\"true\") {run:.1?}",
        median(delays)
    );
    Ok(())
}

fn sets(transport: Transport) -> Outcome {
    let server = TestServer::with(Server::builder().transport(transport))?;
    let program = || NewSession::new().argv(["cat", "-"]).keep_on_exit();
    let mut panes = Vec::new();
    let mut ttys = Vec::new();
    for _ in 0..100 {
        let pane = server.new_session(program())?.pane;
        let tty = pane.format("#{pane_tty}")?.to_string();
        ttys.push(fs::File::options().write(true).open(tty)?);
        panes.push(pane);
    }
    let for_exits = || {
        let mut waits = WaitSet::new();
        panes.iter().for_each(|pane| waits.exit((), pane));
        waits
    };
    let for_texts = || {
        let mut waits = WaitSet::new();
        for pane in &panes {
            waits.text((), pane, Wait::text("needle"));
        }
        waits
    };

    let exits = load_of(&server, for_exits())?;
    let quiet = load_of(&server, for_texts())?;
    let (printing, alone) = thread::scope(|scope| -> Outcome<_> {
        let (_going, stop) = mpsc::channel::<()>();
        let ttys = &ttys;
        scope.spawn(move || {
            let period = Duration::from_millis(500);
            while stop.recv_timeout(period) == Err(mpsc::RecvTimeoutError::Timeout) {
                for mut tty in ttys {
                    writeln!(tty, "one more line of output").expect("the pane is open");
                }
            }
        });
        Ok((load_of(&server, for_texts())?, load(&server)?))
    })?;
    println!(
        "{transport:?}: a set of 100 waits takes {exits:.2}% of a core for exits, \
         {quiet:.2}% for text in quiet panes, and {:.2}% if all of them print",
        printing - alone
    );

    let text = delays(for_texts(), |round| Ok(writeln!(&ttys[round], "needle")?))?;
    let mut pids = Vec::new();
    for pane in &panes {
        let pid = pane.info()?.pid.ok_or("the pane has no process")?;
        pids.push(Pid::from_raw(pid.try_into()?).ok_or("0 is not a pid")?);
    }
    let exit = delays(for_exits(), |round| {
        Ok(kill_process(pids[round], Signal::TERM)?)
    })?;
    for (what, delays) in [("an exit", exit), ("text", text)] {
        let longest = delays.iter().copied().max().unwrap_or_default();
        println!(
            "{transport:?}: it notices {what} in {:.1?}, and {longest:.1?} at most",
            median(delays)
        );
    }
    Ok(())
}

fn sets_of_jobs(transport: Transport) -> Outcome {
    let server = TestServer::with(Server::builder().transport(transport))?;
    let start = |_| server.new_session(NewSession::new())?.pane.start("read go");
    let jobs = (0..100).map(start).collect::<Result<Vec<_>, _>>()?;
    let for_jobs = || {
        let mut waits = WaitSet::new();
        jobs.iter().for_each(|job| waits.job((), job));
        waits
    };
    let load = load_of(&server, for_jobs())?;
    let delays = delays(for_jobs(), |round| Ok(jobs[round].pane().send_line("")?))?;
    let longest = delays.iter().copied().max().unwrap_or_default();
    println!(
        "{transport:?}: a set of 100 jobs takes {load:.2}% of a core; \
         it notices an end in {:.1?}, and {longest:.1?} at most",
        median(delays)
    );
    Ok(())
}

/// Prints how long `work` takes, and the longest that another client waits meanwhile.
fn beside_another_client(
    server: &Server,
    name: &str,
    work: impl FnOnce() -> tmuxkit::Result<()> + Send,
) -> Outcome {
    thread::scope(|scope| {
        let start = Instant::now();
        let worker = scope.spawn(move || work().map(|()| start.elapsed()));
        let mut longest = Duration::ZERO;
        while !worker.is_finished() {
            let asked = Instant::now();
            server.info()?;
            longest = longest.max(asked.elapsed());
            thread::sleep(Duration::from_millis(5));
        }
        let took = worker.join().expect("no panic")?;
        println!("{name}: {took:.0?}; another client waits {longest:.0?} at most");
        Ok(())
    })
}

fn batches() -> Outcome {
    let server = TestServer::with(Server::builder().transport(Transport::Socket))?;
    server.new_session("work")?;
    let commands = |count| vec![Command::new("display-message").args(["-p", "x"]); count];
    for count in [1000, 10_000] {
        beside_another_client(&server, &format!("a batch of {count}"), || {
            server
                .batch(commands(count))
                .into_iter()
                .try_for_each(|outcome| outcome.map(drop))
        })?;
    }
    for count in [500, 5000] {
        beside_another_client(&server, &format!("a group of {count}"), || {
            server.group(commands(count)).map(drop)
        })?;
    }
    beside_another_client(&server, "an option of 1.5 MB", || {
        server.options().set("@long", "x".repeat(1_500_000))
    })
}

fn main() -> Outcome {
    if wanted("listings") {
        listings()?;
    }
    if wanted("batches") {
        batches()?;
    }
    if wanted("waits") {
        waits(Transport::Process)?;
        waits(Transport::Socket)?;
    }
    if wanted("sets") {
        for transport in [Transport::Process, Transport::Socket] {
            sets(transport)?;
            sets_of_jobs(transport)?;
        }
    }
    Ok(())
}
