//! Runs a command in tmux on each host, and reports the statuses.
//!
//! `cargo run --example fleet -- [-F SSH_CONFIG] COMMAND HOST...`
//!
//! Each host gets a private tmux server, which is gone afterwards.

use std::process::ExitCode;
use std::time::Duration;
use std::{env, thread};

use tmuxkit::testing::TestServer;
use tmuxkit::{Launcher, Result, Run, RunOutput, Server, Transport};

fn run_on(launcher: Launcher, command: &str) -> Result<RunOutput> {
    let builder = Server::builder().launcher(launcher);
    let server = TestServer::with(builder.transport(Transport::Socket))?;
    let pane = server.new_session("fleet")?.pane;
    pane.run(Run::new(command).timeout(Duration::from_secs(3600)))
}

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    let has_config = args.first().is_some_and(|first| first == "-F");
    let split = args.split_at_checked(if has_config { 2 } else { 0 });
    let Some((options, [command, hosts @ ..])) = split.filter(|(_, rest)| rest.len() > 1) else {
        eprintln!("usage: fleet [-F SSH_CONFIG] COMMAND HOST...");
        return ExitCode::from(2);
    };

    let mut all_passed = true;
    thread::scope(|scope| {
        let start = |host| scope.spawn(move || run_on(Launcher::ssh(host).args(options), command));
        let runs: Vec<_> = hosts.iter().map(start).collect();
        for (host, run) in hosts.iter().zip(runs) {
            let ran = run.join().expect("tmuxkit does not panic");
            all_passed &= ran.as_ref().is_ok_and(RunOutput::success);
            match ran {
                Ok(ran) => {
                    println!("{host}: status {}", ran.status);
                    ran.output.lines().for_each(|line| println!("  {line}"));
                }
                Err(error) => println!("{host}: {error}"),
            }
        }
    });
    ExitCode::from(u8::from(!all_passed))
}
