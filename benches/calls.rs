//! The cost of each kind of call, on both transports: `cargo bench --bench calls`.

#![allow(missing_docs, reason = "criterion's macros make public items")]

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use tmuxkit::testing::TestServer;
use tmuxkit::{Command, NewSession, NewWindow, PaneInfo, Result, Server, Transport};

fn measure(criterion: &mut Criterion, transport: Transport) -> Result<()> {
    let server = TestServer::with(Server::builder().transport(transport))?;
    let sink =
        server.new_session(NewSession::new().shell("stty raw -echo; exec cat >/dev/null"))?;
    let shell = sink.session.new_window("shell")?.pane;
    let hundred = vec![Command::new("display-message").args(["-p", "x"]); 100];

    let mut group = criterion.benchmark_group(format!("{transport:?}"));
    group
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(2))
        .sample_size(20);
    let mut bench = |name: &str, call: &dyn Fn() -> Result<()>| {
        group.bench_function(name, |bencher| {
            bencher.iter(|| call().expect("the call succeeds"))
        });
    };
    bench("info", &|| sink.pane.info().map(drop));
    bench("send_text", &|| sink.pane.send_text("x"));
    bench("capture", &|| sink.pane.capture().map(drop));
    bench("run", &|| shell.run("true").map(drop));
    bench("group of 100", &|| server.group(hundred.clone()).map(drop));
    bench("batch of 100", &|| {
        for outcome in server.batch(hundred.clone()) {
            outcome?;
        }
        Ok(())
    });

    // There are two panes so far. Make it a hundred.
    for _ in 2..100 {
        sink.session
            .new_window(NewWindow::new().argv(["cat", "-"]))?;
    }
    let wide = PaneInfo::width().gt(80);
    let all = server.snapshot()?;
    bench("panes at 100", &|| server.panes().map(drop));
    bench("snapshot at 100", &|| server.snapshot().map(drop));
    bench("query at 100", &|| server.query(wide.clone()).map(drop));
    group.bench_function("matching at 100", |bencher| {
        bencher.iter(|| all.panes().matching(&wide))
    });
    Ok(())
}

fn calls(criterion: &mut Criterion) {
    for transport in [Transport::Process, Transport::Socket] {
        measure(criterion, transport).expect("tmux can be set up");
    }
}

criterion_group!(benches, calls);
criterion_main!(benches);
