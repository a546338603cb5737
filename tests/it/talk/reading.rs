//! `reading`.

use std::fs;

use rustix::process::geteuid;
use tmuxkit::drive::Reading;

use super::*;

/// Waits until `script` is seen to be `expected`, where macOS must say that it does not know.
fn comes_to(script: &str, expected: Reading) -> Outcome {
    let server = patient()?;
    let pane = running(&server, script)?;
    let expected = if is_like_macos() {
        Reading::Unknown
    } else {
        expected
    };
    eventually!(pane.reading()? == expected);
    Ok(())
}

#[test]
fn a_read_of_the_terminal_is_seen_wherever_in_the_job_it_is() -> Outcome {
    for (script, secret) in [
        ("echo ready; dd", false),
        ("stty -echo; echo ready; dd", true),
        ("stty raw -echo; echo ready; dd bs=1", false),
        ("echo ready; sleep 100 | dd if=/dev/tty", false),
    ] {
        comes_to(script, Reading::Blocked { secret })?;
    }
    Ok(())
}

#[test]
fn an_event_loop_listens() -> Outcome {
    skip_unless_installed!("node");
    let script = "process.stdin.setRawMode(true).resume(); console.log('ready')";
    comes_to(&format!("node -e {}", quote(script)), Reading::Listening)
}

#[test]
fn a_select_listens_only_if_it_has_the_terminal() -> Outcome {
    skip_unless!(
        uses_procfs() && geteuid().is_root(),
        "it takes the right to trace"
    );
    skip_unless_installed!("perl");
    for (descriptor, expected) in [("STDIN", Reading::Listening), ("PIPE", Reading::No)] {
        let script = format!(
            r#"pipe PIPE, OUT; vec($set, fileno {descriptor}, 1) = 1; print "ready\n";
            select $set, undef, undef, undef"#
        );
        let server = patient()?;
        let pane = running(&server, &format!("exec perl -e {}", quote(script)))?;
        eventually!(is_asleep(pane.info()?.pid.ok_or("it has no pid")?));
        eventually!(pane.reading()? == expected);
    }
    Ok(())
}

#[test]
fn a_program_that_works_or_waits_for_something_else_is_not_reading() -> Outcome {
    let server = patient()?;
    for script in ["sleep 100", "sleep 100 | cat", "while :; do :; done"] {
        let pane = running(&server, &format!("printf 'ready? '; {script}"))?;
        let is_known = || -> Outcome<bool> {
            let reading = pane.reading()?;
            assert!(
                matches!(reading, Reading::No | Reading::Unknown),
                "{script}: {reading:?}"
            );
            // Even elsewhere, a process that is just falling asleep may not show what for.
            Ok(reading == Reading::No || is_like_macos())
        };
        for _ in 0..10 {
            eventually!(is_known()?);
        }
        pane.kill()?;
    }
    Ok(())
}

#[test]
fn asking_takes_no_input() -> Outcome {
    let server = patient()?;
    let (go, file) = (server.dir().join("go"), server.dir().join("input"));
    let (at, to) = (quote(&go), quote(&file));
    let script =
        format!("stty raw echo; echo ready; until [ -e {at} ]; do sleep 0.05; done; dd bs=1 >{to}");
    let pane = running(&server, &script)?;
    pane.send_text("waiting")?;
    pane.wait_for_text("waiting", LONG)?;
    for _ in 0..10 {
        assert_eq!(pane.reading()?, Reading::No);
    }
    fs::write(go, "")?;
    eventually!(fs::read(&file).is_ok_and(|input| input == b"waiting"));
    Ok(())
}

#[test]
fn a_read_is_seen_in_a_program_that_may_not_be_traced() -> Outcome {
    skip_if_far!("the caller gives up its own rights");
    skip_unless!(
        uses_procfs() && geteuid().is_root(),
        "it needs two users on Linux"
    );
    skip_unless_installed!("setpriv");
    let parent = |child: &mut std::process::Command| {
        let server = patient()?;
        let script = "stty -echo; echo ready; dd";
        running(
            &server,
            &format!("setpriv --reuid 65534 sh -c {}", quote(script)),
        )?;
        let mut limited = std::process::Command::new("setpriv");
        limited.args(["--bounding-set", "-sys_ptrace"]);
        limited.arg(child.get_program()).args(child.get_args());
        limited.envs(
            child
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        );
        passes(limited.env("SOCKET", server.socket_path()))
    };
    with_child(parent, || {
        let server = builder().socket_path(std::env::var("SOCKET")?).build()?;
        let info = server.panes()?.into_one()?;
        eventually!(info.pane.reading()? == Reading::Blocked { secret: true });
        Ok(())
    })
}

#[test]
fn a_dead_pane_is_an_error() -> Outcome {
    let server = patient()?;
    let program = NewSession::new().argv(["true"]).keep_on_exit();
    let pane = server.new_session(program)?.pane;
    pane.wait_for_exit(LONG)?;
    fails!(pane.reading(), PaneDead);
    Ok(())
}
