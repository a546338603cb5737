//! Calls through ssh, on loopback and with a round trip of 50 ms: `cargo bench --bench remote`.
//!
//! This needs OpenSSH's server to be installed, and starts one of its own.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/it/fixture/sshd.rs"]
mod sshd;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use sshd::{LOOPBACK, Sshd};
use tmuxkit::testing::TestServer;
use tmuxkit::{NewSession, Server, Transport};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const ROUND_TRIP: Duration = Duration::from_millis(50);

fn median<T, E>(count: usize, call: impl Fn() -> Result<T, E>) -> Result<Duration, E> {
    let mut times = Vec::new();
    for _ in 0..count {
        let start = Instant::now();
        call()?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(times[count / 2])
}

fn tmux() -> String {
    env::var("TMUXKIT_TEST_TMUX").unwrap_or_else(|_| "tmux".into())
}

/// How long `ssh host tmux capture-pane` takes over a master connection.
fn plain_ssh(sshd: &Sshd, owner: &Server) -> Outcome<Duration> {
    let control = sshd.dir.path().join("master");
    let ssh = || {
        let mut ssh = Command::new("ssh");
        ssh.arg("-F").arg(sshd.config()).arg("-S").arg(&control);
        ssh
    };
    let mut master = ssh()
        .args(["-M", LOOPBACK, "cat"])
        .stdin(Stdio::piped())
        .spawn()?;
    while !control.exists() && master.try_wait()?.is_none() {
        thread::sleep(Duration::from_millis(10));
    }
    let capture = format!(
        "{} -S {} capture-pane -p",
        tmux(),
        owner.socket_path().display()
    );
    let time = median(41, || -> Outcome {
        let status = ssh().args([LOOPBACK, &capture]).output()?.status;
        Ok(status.success().then_some(()).ok_or("ssh failed")?)
    });
    master.wait()?;
    time
}

fn main() -> Outcome {
    let sshd = Sshd::start("")?;
    let owners = (0..20)
        .map(|_| TestServer::new())
        .collect::<Result<Vec<_>, _>>()?;
    let mut servers = Vec::new();
    for owner in &owners {
        owner.new_session(NewSession::new().shell("stty raw -echo; exec cat >/dev/null"))?;
        let builder = Server::builder()
            .socket_path(owner.socket_path())
            .binary(tmux());
        servers.push(
            builder
                .launcher(sshd.launcher())
                .transport(Transport::Socket)
                .build()?,
        );
    }
    let sink = servers[0].panes()?.one()?.pane.clone();
    let shell = servers[1].new_session("shell")?.pane;

    let ours = median(1001, || sink.capture())?;
    let plain = plain_ssh(&sshd, &owners[0])?;
    let ratio = plain.div_duration_f64(ours);
    println!(
        "loopback: capture {ours:.2?}, and {plain:.2?} by plain ssh, {ratio:.0} times as long"
    );
    println!(
        "loopback: run(\"true\") {:.1?}",
        median(21, || shell.run("true"))?
    );

    // No connection stands in a server's first calls.
    for server in &servers {
        (0..40).try_for_each(|_| server.snapshot().map(drop))?;
    }
    sshd.set_round_trip(ROUND_TRIP);
    let all_at_once = || {
        thread::scope(|scope| {
            let start = |server| scope.spawn(move || Server::snapshot(server).map(drop));
            let threads: Vec<_> = servers.iter().map(start).collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().expect("no panic"))
        })
    };
    // The mean, since only some of the calls after a pause may be slow.
    let after = |pause| -> Outcome<Duration> {
        const CALLS: u32 = 12;
        let mut total = Duration::ZERO;
        for _ in 0..CALLS {
            thread::sleep(Duration::from_millis(pause));
            let start = Instant::now();
            sink.info()?;
            total += start.elapsed();
        }
        Ok(total / CALLS)
    };
    for (what, time) in [
        ("info", median(41, || sink.info())?),
        ("send_text", median(41, || sink.send_text("x"))?),
        ("capture", median(41, || sink.capture())?),
        ("info, after a pause of 50 ms", after(50)?),
        ("info, after a pause of 300 ms", after(300)?),
        ("info, after a pause of 2 s", after(2000)?),
        ("run(\"true\")", median(11, || shell.run("true"))?),
        (
            "a snapshot of one server",
            median(21, || servers[0].snapshot())?,
        ),
        ("snapshots of 20, from 20 threads", median(21, all_at_once)?),
    ] {
        println!(
            "{what}: {:.2} round trips",
            time.div_duration_f64(ROUND_TRIP)
        );
    }
    sshd.set_round_trip(Duration::ZERO);
    Ok(())
}
