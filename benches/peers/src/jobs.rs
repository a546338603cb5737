//! Whole jobs, each beside one `tmux` process.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use tmuxkit::testing::TestServer;
use tmuxkit::{Server, Transport};

use crate::Outcome;
use crate::timing::{cell, medians, way};

fn succeed(command: &mut Command) -> Outcome {
    let output = command.output()?;
    let failed = || format!("{command:?} failed: {output:?}");
    Ok(output.status.success().then_some(()).ok_or_else(failed)?)
}

/// How many `tmux` processes `run("true")` starts in the pane `%0`: the first time, and the median
/// of the next 101.
fn processes(server: &TestServer) -> Outcome<(u64, u64)> {
    let (log, counting) = (server.dir().join("log"), server.dir().join("counting"));
    let script = format!("#!/bin/sh\necho >>{}\nexec tmux \"$@\"\n", log.display());
    fs::write(&counting, script)?;
    fs::set_permissions(&counting, fs::Permissions::from_mode(0o700))?;
    let builder = Server::builder().socket_path(server.socket_path());
    let pane = builder.binary(counting).build()?.pane("%0".parse()?)?;
    let count = || -> Outcome<u64> {
        fs::write(&log, "")?;
        pane.run("true")?;
        Ok(fs::metadata(&log)?.len())
    };
    let first = count()?;
    let mut later = (0..101).map(|_| count()).collect::<Outcome<Vec<_>>>()?;
    later.sort_unstable();
    Ok((first, later[later.len() / 2]))
}

pub fn compare() -> Outcome {
    // `cargo run` builds only the program that it runs.
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("Cargo.toml");
    let build = ["build", "--release", "--bins", "--manifest-path"];
    succeed(Command::new(env!("CARGO")).args(build).arg(manifest))?;

    let server = TestServer::with(Server::builder().binary("tmux"))?;
    let id = server.new_session("s")?.pane.id();
    let (socket, own) = (server.socket_path(), env::current_exe()?);
    let program = |name| {
        let path = own.with_file_name(name);
        way(move || succeed(Command::new(&path).arg(socket)))
    };
    let run = |transport| -> Outcome<_> {
        let builder = Server::builder().socket_path(socket).transport(transport);
        let pane = builder.build()?.pane(id)?;
        Ok(way(move || pane.run("true")))
    };
    let select = ["select-pane", "-t", "%0"];
    let bare = way(|| succeed(Command::new("tmux").arg("-S").arg(socket).args(select)));
    let jobs = [
        ("one `tmux select-pane`", bare),
        ("an empty program", program("empty")),
        (
            "a program that finds a pane and selects it, by socket",
            program("by_socket"),
        ),
        ("the same by process", program("by_process")),
        ("the same with `libtmux`", program("by_libtmux")),
        ("`run(\"true\")` by process", run(Transport::Process)?),
        ("`run(\"true\")` by socket", run(Transport::Socket)?),
    ];
    let names = jobs.each_ref().map(|&(name, _)| name);
    let times = medians(jobs.map(|(_, way)| way))?;
    println!("| whole job | time | ÷ one `tmux` |\n|---|--:|--:|");
    for (name, time) in names.into_iter().zip(times) {
        let ratio = time.zip(times[0]).map(|(time, bare)| time / bare);
        println!("| {name} | {} | {} |", cell(time), cell(ratio));
    }
    let (first, later) = processes(&server)?;
    println!("\n`run(\"true\")` starts {first} processes at first, and then {later}.");
    Ok(())
}
