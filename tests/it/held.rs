//! Holding a program back, and getting its output from the first byte to the last.

use std::io::Read;
use std::{env, fs};

use crate::fixture::*;

/// Runs `count` programs that print 5,000 lines and exit at once, and checks all that they printed.
fn nothing_is_lost(count: usize) -> Outcome {
    let (_server, made) = session()?;
    let expected: String = (1..=5000).map(|number| format!("{number}\r\n")).collect();
    let one = || -> Outcome {
        let job = NewWindow::new().shell("seq 5000; exit 2");
        let pane = made.session.new_window(job.held().drain_on_exit())?.pane;
        let mut watch = pane.watch()?;
        pane.release()?;
        let mut output = String::new();
        watch.read_to_string(&mut output)?;
        assert!(output == expected, "{} bytes came", output.len());
        assert_eq!(pane.wait_for_exit(LONG)?, Exit::Code(2));
        assert_contains(pane.capture()?, "4999\n5000\n");
        Ok(pane.kill()?)
    };
    const THREADS: usize = 10;
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| (0..count / THREADS).for_each(|_| one().unwrap()));
        }
    });
    Ok(())
}

#[test]
fn a_held_and_drained_program_loses_nothing() -> Outcome {
    nothing_is_lost(some_of(20))
}

#[test]
#[ignore = "takes minutes"]
fn a_thousand_held_and_drained_programs_lose_nothing() -> Outcome {
    nothing_is_lost(1000)
}

#[test]
fn a_held_program_starts_only_when_released_and_as_it_was_given() -> Outcome {
    let (server, made) = session()?;
    let dir = server.dir().join("a #{dir};");
    fs::create_dir(&dir)?;
    let word = os(b"it's $x \xff\n#{pid};");
    let script = r#"printf '%s|%s' "$1" "$V" >ran"#;
    let split = Split::new(Direction::Down)
        .argv([os(b"sh"), os(b"-c"), os(script.as_bytes()), os(b""), word])
        .dir(&dir)
        .env("V", word);
    let pane = made.pane.split(split.held().keep_on_exit())?;

    assert_contains(fails!(pane.send_line("x"), PaneBusy), "`release`");
    assert_contains(fails!(pane.run("true"), PaneBusy), "`release`");
    fails!(pane.respawn(Respawn::new()), PaneBusy);
    assert!(!dir.join("ran").exists());

    reach(&server).build()?.resume(&pane.token()?)?.release()?;
    assert_eq!(pane.wait_for_exit(LONG)?, Exit::Code(0));
    let word = word.as_encoded_bytes();
    assert_eq!(fs::read(dir.join("ran"))?, [word, b"|", word].concat());
    assert_contains(fails!(pane.release(), InvalidInput), "not held");
    fails!(made.pane.release(), InvalidInput);
    Ok(())
}

#[test]
fn a_held_shell_takes_input_once_released_with_its_makers_path() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    let server = TestServer::new()?;
    let pane = server.new_session(NewSession::new().held())?.pane;
    pane.release()?;
    let path = pane.run("printenv PATH")?.output;
    assert_eq!(path.trim(), env::var("PATH")?);
    assert_eq!(pane.options().get::<String>("@tmuxkit-held")?, None);
    Ok(())
}

#[test]
fn a_drained_program_keeps_its_status_its_input_and_its_screen() -> Outcome {
    skip_unless_installed!("perl");
    let server = TestServer::new()?;
    let start = |line: &str| -> Outcome<Pane> {
        let program = NewSession::new().shell(line).drain_on_exit();
        Ok(server.new_session(program)?.pane)
    };
    let tells_signals = is_since(&server, "3.3")?;
    let signal = |number| match tells_signals {
        true => Exit::Signal(number),
        false => Exit::Unknown,
    };
    for (line, exit) in [
        ("exit 0", Exit::Code(0)),
        ("exit 130", Exit::Code(130)),
        ("exit 143", Exit::Code(143)),
        // OpenBSD's shell catches these three, and exits.
        ("exec perl -e 'kill TERM => $$'", signal(15)),
        ("exec perl -e 'kill HUP => $$'", signal(1)),
        ("ulimit -c 0; exec perl -e 'kill QUIT => $$'", signal(3)),
        ("kill -KILL $$", signal(9)),
        ("trap '' HUP; sleep 5 >/dev/tty & exit 4", Exit::Code(4)),
    ] {
        let pane = start(&format!("echo last; {line}"))?;
        assert_eq!(pane.wait_for_exit(LONG)?, exit, "{line}");
        let shown = pane.capture_with(Capture::new().history())?;
        assert_eq!(shown.lines().next().as_deref(), Some("last"), "{line}");
        assert!(!shown.contains("Terminated") && !shown.contains("Killed"));
    }

    let pane = start("read word; echo got $word >&2; exec cat")?;
    pane.send_line("it")?;
    pane.wait_for_text("got it", LONG)?;
    pane.send_keys([Key::Ctrl('c')])?;
    assert_eq!(pane.wait_for_exit(LONG)?, signal(2));
    Ok(())
}

#[test]
fn killing_a_drained_pane_hangs_up_on_its_program() -> Outcome {
    let (_server, made) = session()?;
    let program = NewWindow::new().shell("echo $$.; exec sleep 100");
    let pane = made.session.new_window(program.drain_on_exit())?.pane;
    let said = pane.wait_for_text(".", LONG)?.screen.to_string();
    let pid = said.trim().trim_end_matches('.').parse()?;
    pane.kill()?;
    eventually!(!is_running(pid));
    Ok(())
}

#[test]
fn draining_does_not_depend_on_the_programs_path() -> Outcome {
    let (server, made) = session()?;
    let ran = server.dir().join("ran");
    script(&server.dir().join("sleep"), &format!(": >{}", quote(&ran)))?;
    // The child keeps the terminal open, so the shell above the program has to wait.
    let sleep = quote(find_program("sleep").ok_or("no sleep")?);
    let program = NewWindow::new()
        .shell(format!("trap '' HUP; {sleep} 5 & exit 4"))
        .env("PATH", server.dir());
    let pane = made.session.new_window(program.drain_on_exit())?.pane;
    assert_eq!(pane.wait_for_exit(LONG)?, Exit::Code(4));
    assert!(!ran.exists());
    Ok(())
}

#[test]
fn a_drained_shell_runs_commands() -> Outcome {
    let server = TestServer::new()?;
    let pane = server.new_session(NewSession::new().drain_on_exit())?.pane;
    assert_eq!(pane.run("echo ok")?.output, "ok\n");
    pane.send_line("exit 5")?;
    assert_eq!(pane.wait_for_exit(LONG)?, Exit::Code(5));
    Ok(())
}

/// What release 0.2.0 put above a drained program, and kept in a held pane's option.
const WRAPPER_0_2: &str = "\
_i= _c='INT QUIT TERM USR1 USR2'; trap : $_c; trap _i=1 INT; exec 3>&1 4>&2 2>/dev/null; \
_w=$(exec 2>&1; trap : $_c; (exec \"$@\" >&3 2>&4 3>&- 4>&-); exit $?); _s=$?; \
_h=; trap _h=1 HUP; exec </dev/null >/dev/null 3>&- 4>&-; \
for _t in 0.01 0.04 0.2 0.75; do [ $_h ] || command -p sleep $_t || sleep $_t; done; \
if [ $_s -gt 128 ] && { [ \"$_w\" ] || [ $_i$_s = 1130 ]; }; \
then trap - HUP $_c; ulimit -c 0; kill -$((_s - 128)) $$; fi; exit $_s";

#[test]
fn a_program_that_an_earlier_release_drained_is_still_known_as_that() -> Outcome {
    let server = TestServer::new()?;
    let program = "trap 'exit 7' HUP; echo ready; while :; do sleep 0.05; done";
    let argv = ["/bin/sh", "-c", WRAPPER_0_2, "sh", "sh", "-c", program];
    let held = NewSession::new().argv(argv).held().keep_on_exit();
    let pane = server.new_session(held)?.pane;
    pane.release()?;
    pane.wait_for_text("ready", LONG)?;
    let started = pane.details()?.start_command.ok_or("no start command")?;
    assert!(started.starts_with("sh -c "), "{started}");
    // The wrapper would die of this signal, if it were not spared.
    pane.signal(Signal::Hangup)?;
    assert_eq!(pane.wait_for_exit(LONG)?, Exit::Code(7));
    Ok(())
}

#[test]
fn a_shell_has_the_prompt_that_it_was_given_or_else_the_test_servers() -> Outcome {
    let server = TestServer::new()?;
    let lone = NewSession::new().argv(["sh"]).env("PS1", "old% ");
    let pane = server.new_session(lone)?.pane;
    pane.wait_for_text("old%", LONG)?;
    pane.respawn(Respawn::new().env("PS1", "new% "))?;
    pane.wait_for_text("new%", LONG)?;

    for program in [
        NewSession::new(),
        NewSession::new().argv(["sh"]),
        NewSession::new().drain_on_exit(),
    ] {
        let pane = server.new_session(program)?.pane;
        pane.wait_for_shell(LONG)?;
        assert_eq!(without_greeting(pane.capture()?), "$\n");
    }
    Ok(())
}

#[test]
fn a_long_program_can_be_held() -> Outcome {
    let server = TestServer::new()?;
    let word = "x".repeat(12_000);
    let program = NewSession::new().argv(["sh", "-c", "echo ${#1} ${#2}", "sh", "", &word]);
    let pane = server.new_session(program.held().drain_on_exit())?.pane;
    pane.release()?;
    assert_eq!(pane.wait_for_exit(LONG)?, Exit::Code(0));
    assert_contains(pane.capture_with(Capture::new().history())?, "0 12000\n");
    Ok(())
}

#[test]
fn of_callers_that_race_to_release_just_one_does() -> Outcome {
    let server = TestServer::new()?;
    let program = NewSession::new().shell("echo once >>ran; read _");
    let pane = server.new_session(program.dir(server.dir()).held())?.pane;
    let results = std::thread::scope(|scope| {
        let callers = [(); 8].map(|()| scope.spawn(|| pane.release()));
        callers.map(|caller| caller.join().unwrap())
    });
    let refused = Vec::from_iter(results.into_iter().filter(Result::is_err));
    assert_eq!(refused.len(), 7);
    for result in refused {
        assert_contains(fails!(result, InvalidInput), "not held");
    }
    eventually!(fs::read(server.dir().join("ran")).is_ok_and(|ran| ran == b"once\n"));
    Ok(())
}
