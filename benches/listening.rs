//! Latency, throughput, CPU and memory of watches, logs, waits on them, and events, by socket:
//! `cargo bench --bench listening`.
//!
//! CPU and memory come from `/proc`, so this needs Linux.

mod common;

use std::io::{self, BufRead, BufReader, Write};
use std::process::{self, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use tmuxkit::testing::TestServer;
use tmuxkit::{Command, Error, Event, NewSession, Server, Transport, Wait, WaitSet};

use common::*;

const BYTES: u64 = 100_000_000;

/// The variable that makes this program a reader of the pane that it names.
const READER: &str = "TMUXKIT_BENCH_READER";

fn server() -> Outcome<TestServer> {
    Ok(TestServer::with(
        Server::builder().transport(Transport::Socket),
    )?)
}

/// Starts a process that watches a pane, and waits until it does.
fn start_reader(pane: &tmuxkit::Pane) -> Outcome<process::Child> {
    let server = pane.server();
    let mut reader = process::Command::new(env::current_exe()?)
        .env(READER, format!("{pane} {}", server.socket_path().display()))
        .stdout(Stdio::piped())
        .spawn()?;
    said_by(&mut reader)?;
    Ok(reader)
}

fn said_by(reader: &mut process::Child) -> Outcome<String> {
    let mut line = String::new();
    BufReader::new(reader.stdout.as_mut().ok_or("no stdout")?).read_line(&mut line)?;
    Ok(line)
}

/// What such a process does. It prints how many bytes it got, and its peak memory.
fn read(what: &str) -> Outcome {
    let (pane, socket) = what.split_once(' ').ok_or("no socket")?;
    let server = Server::builder().socket_path(socket);
    let server = server.transport(Transport::Socket).build()?;
    let mut watch = server.pane(pane.parse()?)?.watch()?;
    println!("ready");
    let count = io::copy(&mut watch, &mut io::sink())?;
    println!("{count} {:.1}", peak_mib()?);
    Ok(())
}

fn latency() -> Outcome {
    let server = server()?;
    let (pane, mut tty) = idle_pane(&server)?;
    let mut watches = [pane.watch()?, pane.watch()?, pane.log()?.watch_from(0)?];
    let mut delays = Vec::new();
    for _ in 0..201 {
        thread::sleep(Duration::from_millis(2));
        let printed = Instant::now();
        tty.write_all(b"x")?;
        for watch in &mut watches {
            watch.recv_timeout(LONG)?;
        }
        delays.push(printed.elapsed());
    }
    println!("output reaches three readers in {:.2?}", median(delays));
    let mut times = Vec::new();
    for _ in 0..21 {
        let (pane, _) = idle_pane(&server)?;
        let start = Instant::now();
        let _watch = pane.watch()?;
        times.push(start.elapsed());
    }
    println!("a pane's first watch opens in {:.1?}", median(times));

    let panes = (0..100).map(|_| idle_pane(&server));
    let panes = panes.collect::<Outcome<Vec<_>>>()?;
    let watches = panes.iter().map(|(pane, _)| pane.watch());
    let mut watches = watches.collect::<Result<Vec<_>, _>>()?;
    for ((_, tty), watch) in panes.iter().zip(&mut watches) {
        (&*tty).write_all(b"x")?;
        assert_eq!(watch.recv_timeout(LONG)?, Some(b"x".into()));
    }
    thread::sleep(Duration::from_secs(2));
    println!("100 idle watches take {:.2}% of a core", load(&server)?);
    Ok(())
}

fn throughput() -> Outcome {
    let server = server()?;
    let (mut plain, mut watched, mut peak) = (Vec::new(), Vec::new(), 0.0);
    for _ in 0..9 {
        plain.push(stream(&server, 0, &mut peak)?);
        watched.push(stream(&server, 3, &mut peak)?);
    }
    let (plain, watched) = (median(plain), median(watched));
    println!(
        "100 MB: {watched:.2?} to three processes, {plain:.2?} by pipe-pane to /dev/null \
         ({:.2} times); a reader's peak is {peak:.1} MiB",
        watched.div_duration_f64(plain)
    );
    Ok(())
}

/// How long 100 MB takes to pass through a pane, and to reach all its `readers`.
fn stream(server: &Server, readers: usize, peak: &mut f64) -> Outcome<Duration> {
    let flood = format!(
        "stty -echo -opost; echo ready; read go; yes \"$(printf '%078d\\r' 0)\" | head -c {BYTES}"
    );
    let program = NewSession::new().shell(flood).drain_on_exit();
    let pane = server.new_session(program)?.pane;
    pane.wait_for_text("ready", LONG)?;
    let readers = (0..readers).map(|_| start_reader(&pane));
    let readers = readers.collect::<Outcome<Vec<_>>>()?;
    if readers.is_empty() {
        pane.pipe_to_command("cat >/dev/null")?;
    }
    let start = Instant::now();
    pane.send_line("")?;
    while !pane.info()?.dead {
        thread::sleep(Duration::from_millis(20));
    }
    // tmux closes the pipe only now, so that the readers need not wait to see that no more comes.
    pane.kill()?;
    for mut reader in readers {
        let said = said_by(&mut reader)?;
        let (count, its_peak) = said.trim().split_once(' ').ok_or("a reader failed")?;
        assert_eq!(count.parse::<u64>()?, BYTES);
        *peak = peak.max(its_peak.parse()?);
        reader.wait()?;
    }
    Ok(start.elapsed())
}

fn waits() -> Outcome {
    let server = server()?;
    let panes = (0..100).map(|_| idle_pane(&server));
    let panes = panes.collect::<Outcome<Vec<_>>>()?;
    for (pane, _) in &panes {
        pane.log()?;
    }
    let for_texts = || {
        let mut waits = WaitSet::new();
        for (pane, _) in &panes {
            waits.text((), pane, Wait::text("needle"));
        }
        waits
    };
    let quiet = load_of(&server, for_texts())?;
    let delays = delays(for_texts(), |round| {
        Ok(writeln!(&panes[round].1, "needle")?)
    })?;
    let longest = delays.iter().copied().max().unwrap_or_default();
    println!(
        "text among 100 logged panes is noticed in {:.1?}, and {longest:.1?} at most; \
         while they are quiet the waits take {quiet:.2}% of a core",
        median(delays)
    );
    Ok(())
}

fn frozen() -> Outcome {
    let server = server()?;
    let daemon = server.info()?.pid;
    let resident = || -> Outcome<u64> {
        let status = fs::read_to_string(format!("/proc/{daemon}/status"))?;
        let size = status.split("VmRSS:").nth(1).unwrap_or_default();
        Ok(size.split_whitespace().next().unwrap_or_default().parse()?)
    };
    let pane = server.new_session(NewSession::new().argv(["yes"]))?.pane;
    let mut reader = start_reader(&pane)?;
    kill_process(Pid::from_child(&reader), Signal::STOP)?;
    // The history fills first.
    thread::sleep(Duration::from_secs(2));
    let before = resident()?;
    thread::sleep(Duration::from_secs(30));
    let halfway = resident()?;
    thread::sleep(Duration::from_secs(30));
    let (after, dir) = (resident()?, pane.format("#{@tmuxkit-store}")?);
    let files = fs::read_dir(dir.to_string())?.flatten();
    let stored: u64 = files.flat_map(|it| it.metadata()).map(|it| it.len()).sum();
    println!(
        "under yes, with a reader frozen for a minute, the daemon has {before} kB, {halfway} kB \
         halfway and {after} kB at the end; {} MB came, and the store has {} MiB",
        pane.log()?.end()? / 1_000_000,
        stored >> 20
    );
    reader.kill()?;
    reader.wait()?;
    Ok(())
}

fn events() -> Outcome {
    const WINDOWS: usize = 1000;
    let server = server()?;
    let (pane, _) = idle_pane(&server)?;
    let session = pane.session()?;
    let events = session.events()?;
    thread::sleep(Duration::from_secs(2));
    println!(
        "a session's idle events take {:.3}% of a core",
        load(&server)?
    );
    drop(events);
    let mut events = server.events()?;
    thread::sleep(Duration::from_secs(2));
    println!(
        "a server's idle events take {:.3}% of a core",
        load(&server)?
    );

    let (target, start) = (format!("{}:9", session.id()), Instant::now());
    for _ in 0..WINDOWS {
        let open = Command::new("new-window").args(["-d", "-t", &target, "cat", "-"]);
        server.group([open, Command::new("kill-window").args(["-t", &target])])?;
    }
    let took = start.elapsed();
    let (mut opened, mut closed, mut gaps) = (0, 0, 0);
    loop {
        match events.recv_timeout(Duration::from_secs(3)) {
            Ok(Some(Event::WindowLinked { .. })) => opened += 1,
            Ok(Some(Event::WindowUnlinked { .. })) => closed += 1,
            Err(Error::Gap { .. }) => gaps += 1,
            Err(Error::WaitTimedOut { .. }) => break,
            other => drop(other?),
        }
    }
    println!(
        "of {WINDOWS} windows, each opened and closed in one invocation in {took:.1?}, \
         {opened} were seen to open and {closed} to close, with {gaps} gaps"
    );
    Ok(())
}

fn main() -> Outcome {
    if let Ok(what) = env::var(READER) {
        return read(&what);
    }
    let parts = [
        ("latency", latency as fn() -> Outcome),
        ("throughput", throughput),
        ("waits", waits),
        ("frozen", frozen),
        ("events", events),
    ];
    let mut parts = parts.into_iter().filter(|(name, _)| wanted(name));
    parts.try_for_each(|(_, part)| part())
}
