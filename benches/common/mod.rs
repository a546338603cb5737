//! What the benchmarks of panes and of listening share.

use std::time::{Duration, Instant};
use std::{env, fs, thread};

use tmuxkit::{NewSession, Pane, Server, WaitSet};

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub const LONG: Duration = Duration::from_secs(120);

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// The time that a process's threads have spent on a core.
pub fn busy(process: &str) -> Outcome<Duration> {
    let mut total = 0;
    for task in fs::read_dir(format!("/proc/{process}/task"))? {
        let schedstat = fs::read_to_string(task?.path().join("schedstat"))?;
        let nanoseconds = schedstat.split(' ').next().unwrap_or("0");
        total += nanoseconds.parse::<u64>()?;
    }
    Ok(Duration::from_nanos(total))
}

/// The same for this process, the clients that it has reaped, and the daemon.
pub fn all_busy(daemon: u32) -> Outcome<Duration> {
    /// Where `cutime` and `cstime` are, among the fields that follow the program's name.
    const REAPED_TIMES_AT: usize = 13;
    const MILLISECONDS_PER_TICK: u64 = 10;

    let stat = fs::read_to_string("/proc/self/stat")?;
    let after_name = stat.rsplit(") ").next().unwrap_or("");
    let reaped_times = after_name.split(' ').skip(REAPED_TIMES_AT).take(2);
    let ticks: u64 = reaped_times.flat_map(str::parse::<u64>).sum();
    let clients = Duration::from_millis(ticks * MILLISECONDS_PER_TICK);
    Ok(busy("self")? + busy(&daemon.to_string())? + clients)
}

/// The share of a core, in percent, that all of those use over ten seconds.
pub fn load(server: &Server) -> Outcome<f64> {
    const SPAN: Duration = Duration::from_secs(10);
    let daemon = server.info()?.pid;
    let before = all_busy(daemon)?;
    thread::sleep(SPAN);
    let used = all_busy(daemon)? - before;
    Ok(100.0 * used.div_duration_f64(SPAN))
}

pub fn peak_mib() -> Outcome<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.split("VmHWM:").nth(1).unwrap_or("");
    let kib: f64 = peak.split_whitespace().next().unwrap_or("0").parse()?;
    Ok(kib / 1024.0)
}

/// A pane that prints nothing, and its terminal, through which to make it print.
pub fn idle_pane(server: &Server) -> Outcome<(Pane, fs::File)> {
    let pane = server
        .new_session(NewSession::new().argv(["cat", "-"]))?
        .pane;
    let tty = fs::File::options()
        .write(true)
        .open(pane.format("#{pane_tty}")?.to_string())?;
    Ok((pane, tty))
}

/// The [`load`] while a thread waits on a set in which nothing ends.
pub fn load_of(server: &Server, mut waits: WaitSet<()>) -> Outcome<f64> {
    thread::scope(|scope| {
        scope.spawn(|| assert!(waits.next(Duration::from_secs(13)).is_err()));
        thread::sleep(Duration::from_secs(2));
        load(server)
    })
}

/// How long after each of several calls to `end` the set gives a wait back.
pub fn delays(mut waits: WaitSet<()>, end: impl Fn(usize) -> Outcome) -> Outcome<Vec<Duration>> {
    assert!(waits.next(Duration::from_secs(2)).is_err());
    let mut delays = Vec::new();
    for round in 0..21 {
        delays.push(thread::scope(|scope| -> Outcome<_> {
            let waiter = scope.spawn(|| waits.next(LONG).map(|_| Instant::now()));
            // Each round comes at another point of the set's pauses.
            thread::sleep(Duration::from_micros(200_000 + round as u64 * 20_900));
            let ended = Instant::now();
            end(round)?;
            Ok(waiter.join().expect("no panic")? - ended)
        })?);
    }
    Ok(delays)
}

/// Whether the command line asks for this part. With no name on it, it asks for all.
pub fn wanted(name: &str) -> bool {
    let mut args = env::args().skip(1);
    args.all(|arg| arg.starts_with('-') || arg == name)
}
