//! Times tmuxkit beside `libtmux`, `tmux_interface` and a bare `Command::output`, on one daemon.
//!
//! `cargo run --release --manifest-path benches/peers/Cargo.toml [PANES or JOB]...`, where the job
//! `whole` is the first table. The tmux is the first on `PATH`, because `tmux_interface` can use no
//! other.

mod bare_control;
mod jobs;
mod timing;

use std::{env, process};

use bare_control::BareControl;
use libtmux::control::ControlMode;
use timing::{Way, cell, medians, way};
use tmux_interface as ti;
use tmuxkit::testing::TestServer;
use tmuxkit::{Command, Direction, NewSession, NewWindow, PaneInfo, Server, Split, Transport};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const COLUMNS: [&str; 7] = [
    "process",
    "socket",
    "bare",
    "libtmux",
    "its control mode",
    "tmux_interface",
    "bare control",
];
/// What a bare client has to print to learn what a `PaneInfo` holds.
const FIELDS: &str = "#{pane_id} #{window_id} #{pane_index} #{pane_title} \
                      #{pane_current_command} #{pane_current_path} #{pane_pid} #{pane_width} \
                      #{pane_height} #{pane_left} #{pane_top} #{pane_active} #{pane_dead} \
                      #{pane_mode}";

/// Whether the command line asks for this job. With no job on it, it asks for all.
fn is_wanted(job: &str) -> bool {
    let jobs = Vec::from_iter(
        env::args()
            .skip(1)
            .filter(|arg| arg.parse::<usize>().is_err()),
    );
    jobs.is_empty() || jobs.iter().any(|wanted| wanted == job)
}

fn row(panes: usize, job: &str, ways: [Way<'_>; 7]) -> Outcome {
    if !is_wanted(job) {
        return Ok(());
    }
    let medians = medians(ways)?;
    let [process, socket, bare, libtmux, control, _, limit] = medians;
    let ratios = [
        (process, bare),
        (libtmux, process),
        (libtmux, socket),
        (control, socket),
        (socket, limit),
    ]
    .map(|(a, b)| Some(a? / b?));
    let cells: Vec<_> = medians.into_iter().chain(ratios).map(cell).collect();
    println!("| {panes} | {job} | {} |", cells.join(" | "));
    Ok(())
}

fn compare(owner: &TestServer, panes: usize) -> Outcome {
    let socket = owner
        .socket_path()
        .to_str()
        .ok_or("the socket's path is not UTF-8")?;
    let [process, direct] = [Transport::Process, Transport::Socket].map(|transport| {
        Server::builder()
            .socket_path(socket)
            .transport(transport)
            .build()
    });
    let process = process?;
    let direct = direct?;
    let id = "%0".parse()?;
    let by_process = process.pane(id)?;
    let by_socket = direct.pane(id)?;

    let bare = |args: &[&str]| {
        let output = process::Command::new("tmux")
            .args(["-S", socket])
            .args(args)
            .output()?;
        if output.status.success() {
            Ok(())
        } else {
            Err(std::io::Error::other("tmux failed"))
        }
    };
    let interface = |command: ti::TmuxCommand<'_>| {
        let output = ti::Tmux::with_command(command)
            .socket_path(socket)
            .output()?;
        if output.success() {
            Ok(output)
        } else {
            Err(ti::Error::from(std::io::Error::other("tmux failed")))
        }
    };

    let runtime = &tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let theirs = libtmux::Server::builder().socket_path(socket).build()?;
    let their_id: libtmux::PaneId = "%0".parse()?;
    let their_pane = |server: &libtmux::Server| -> Outcome<_> {
        Ok(runtime
            .block_on(server.pane_by_id(&their_id))?
            .ok_or("no pane")?)
    };
    let control = if owner.info()?.version >= "3.7".parse()? {
        let (sender, mut events) = runtime
            .block_on(ControlMode::attach(&theirs, &"$0".parse()?))?
            .split();
        // It gives up on a connection whose notifications nobody reads.
        let reader = runtime.spawn(async move { while events.next_event().await.is_some() {} });
        Some((runtime.block_on(theirs.over_control_mode(&sender))?, reader))
    } else {
        None
    };
    let bare_control = control.as_ref().map(|_| BareControl::attach(socket));
    let bare_control = bare_control.transpose()?;
    let routed = control.as_ref().map(|(server, _)| server);
    let pane = their_pane(&theirs)?;
    let routed_pane = routed.map(their_pane).transpose()?;

    // Each job is written once for our two transports, and once for libtmux's two.
    macro_rules! job {
        (
            $name:literal,
            |$server:pat_param, $pane:pat_param| $ours:expr,
            $plain:expr,
            $theirs:expr,
            $interface:expr
        ) => {{
            let [process, socket] = [(&process, &by_process), (&direct, &by_socket)]
                .map(|($server, $pane)| way(move || $ours));
            let [plain, control] =
                [Some((&theirs, &pane)), routed.zip(routed_pane.as_ref())].map(|route| {
                    route.and_then(|($server, $pane)| way(move || runtime.block_on($theirs)))
                });
            let words: &[&str] = $plain;
            let is_plain = !words.is_empty();
            let bare = way(|| bare(words)).filter(|_| is_plain);
            let line = BareControl::line(words);
            let limit = bare_control.as_ref().filter(|_| is_plain);
            let limit = limit.and_then(|client| way(|| client.run(&line)));
            row(
                panes,
                $name,
                [process, socket, bare, plain, control, $interface, limit],
            )?
        }};
    }
    let their_id = &their_id;
    let linked = &format!("#{{session_id}} #{{session_name}} #{{window_index}} {FIELDS}");
    job!(
        "lookup",
        |server, _| server.pane(id),
        &["display", "-p", "-t", "%0", "#{pane_id}"],
        server.pane_by_id(their_id),
        None
    );
    job!(
        "info",
        |_, pane| pane.info(),
        &["display", "-p", "-t", "%0", FIELDS],
        pane.refreshed(),
        None
    );
    job!(
        "send_text",
        |_, pane| pane.send_text("x"),
        &["send-keys", "-t", "%0", "-l", "x"],
        pane.send_keys("x"),
        way(|| interface(
            ti::SendKeys::new()
                .target_pane("%0")
                .disable_lookup()
                .key("x")
                .build()
        ))
    );
    job!(
        "capture",
        |_, pane| pane.capture(),
        &["capture-pane", "-p", "-t", "%0"],
        pane.capture(),
        way(|| interface(ti::CapturePane::new().stdout().target_pane("%0").build()))
    );
    job!(
        "panes",
        |server, _| server.panes(),
        &["list-panes", "-a", "-F", linked],
        server.panes(),
        way(|| interface(ti::ListPanes::new().all().format(linked).build()))
    );
    job!(
        "snapshot",
        |server, _| server.snapshot(),
        &[],
        server.hierarchy(),
        None
    );
    job!(
        "query",
        |server, _| server.query(PaneInfo::title().eq("needle")),
        &[],
        async {
            server.panes().await.map(|panes| {
                panes
                    .iter()
                    .filter(|pane| pane.title().as_bytes() == b"needle")
                    .count()
            })
        },
        None
    );
    if panes == 1 {
        let say = ["display-message", "-p", "x"];
        let [process, socket] = [&process, &direct].map(|server| {
            way(move || server.group(vec![Command::new(say[0]).args(&say[1..]); 100]))
        });
        row(
            panes,
            "100 commands",
            [
                process,
                socket,
                way(|| (0..100).try_for_each(|_| bare(&say))),
                None,
                None,
                None,
                None,
            ],
        )?;
    }
    if let Some((_, reader)) = control {
        reader.abort();
    }
    Ok(())
}

fn main() -> Outcome {
    let mut sizes = Vec::from_iter(env::args().filter_map(|size| size.parse().ok()));
    if sizes.is_empty() {
        sizes = vec![1, 100, 1000];
    }
    let owner = TestServer::with(
        Server::builder()
            .binary("tmux")
            .transport(Transport::Socket),
    )?;
    let first = owner.new_session(
        NewSession::named("s")
            .window_name("w")
            .shell("stty raw -echo; exec cat >/dev/null"),
    )?;
    first.pane.set_title("needle")?;
    println!(
        "tmux {}; medians in milliseconds, then ratios\n",
        owner.info()?.version
    );
    if is_wanted("whole") {
        jobs::compare()?;
    }
    println!(
        "\n| panes | job | {} | \
         process ÷ bare | libtmux ÷ process | libtmux ÷ socket | control ÷ socket | \
         socket ÷ bare control |",
        COLUMNS.join(" | ")
    );
    println!("|--:|---|{}", "--:|".repeat(12));

    let mut panes = 1;
    let mut last = first.pane;
    for size in sizes {
        while panes < size {
            // Ten panes to a window, and ten windows to a session.
            if panes % 100 == 0 {
                let session = NewSession::new().window_name("w").argv(["cat", "-"]);
                last = owner.new_session(session)?.pane;
            } else if panes % 10 == 0 {
                let window = NewWindow::named("w").argv(["cat", "-"]);
                last = last.session()?.new_window(window)?.pane;
            } else {
                last.split(Split::new(Direction::Right).cells(2).argv(["cat", "-"]))?;
            }
            panes += 1;
        }
        compare(&owner, panes)?;
    }
    Ok(())
}
