//! Running commands in each shell.

use std::time::Duration;
use std::{fs, thread};

use crate::fixture::*;

fn shell(server: &TestServer, name: &str, startup: &str) -> Outcome<Pane> {
    let home = tempfile::tempdir_in(server.dir())?.keep();
    // With these two folders there, fish starts no job of its own to fill them.
    for dir in [".config/fish", ".local/share/fish/generated_completions"] {
        fs::create_dir_all(home.join(dir))?;
    }
    for file in [".shrc", ".bashrc", ".zshrc", ".config/fish/config.fish"] {
        fs::write(home.join(file), startup)?;
    }
    let options = NewSession::new()
        .argv([name, "-i"])
        .size(40, 10)
        .dir(&home)
        .env("HOME", &home)
        .env("ENV", home.join(".shrc"));
    Ok(server
        .new_session(
            options
                .env("XDG_CONFIG_HOME", home.join(".config"))
                .env("XDG_DATA_HOME", home.join(".local/share"))
                .env("LANG", "C.UTF-8"),
        )?
        .pane)
}

/// CI has every shell. Elsewhere, one that is not installed is passed over.
fn is_available(name: &str) -> bool {
    let available = std::env::var_os("CI").is_some()
        || std::process::Command::new(name)
            .args(["-c", "true"])
            .output()
            .is_ok();
    if !available {
        eprintln!("{name} is not installed, so it is not tested");
    }
    available
}

fn runs_what_people_type(name: &str) -> Outcome {
    let server = TestServer::new()?;
    let (pane, fish) = (
        shell(&server, name, "echo Welcome; sleep 1.3\n")?,
        name == "fish",
    );
    let (wide, long) = ("x".repeat(100), "y".repeat(6000));
    for (command, status, output) in [
        ("true", 0, ""),
        ("", 0, ""),
        ("false", 1, ""),
        ("sh -c 'echo out; echo err >&2; exit 42'", 42, "out\nerr\n"),
        ("printf 'no newline'", 0, "no newline"),
        ("printf '\\n\\na\\n\\n'", 0, "\n\na\n\n"),
        (
            "echo 'é日本 #{pid} hi! 100%;' \"it's\" # a comment",
            0,
            "é日本 #{pid} hi! 100%; it's\n",
        ),
        (
            "echo one\r\n\techo two \\\nthree\r\n",
            0,
            "one\ntwo three\n",
        ),
        (&format!("echo {wide}"), 0, &format!("{wide}\n")),
        (
            &format!("echo {}", &wide[..40]),
            0,
            &format!("{}\n", &wide[..40]),
        ),
        (&format!("echo {long} | wc -c | tr -d ' '"), 0, "6001\n"),
        ("cd /usr; export KEPT='a b'", 0, ""),
        ("echo $PWD $KEPT", 0, "/usr a b\n"),
        (
            if fish {
                "set plain 1; function f; echo f$plain; end"
            } else {
                "plain=1; f() { echo f$plain; }"
            },
            0,
            "",
        ),
        ("f", 0, "f1\n"),
        ("printf '\\033]unterminated'", 0, ""),
    ] {
        let ran = pane.run(command)?;
        assert_eq!(
            (ran.status, ran.output, ran.truncated),
            (status, output.into(), false),
            "{command}"
        );
    }
    for broken in ["echo 'unclosed", "if then", "echo )", "no-such-program"] {
        let ran = pane.run(broken)?;
        assert!(
            ran.status != 0 && !ran.output.is_empty(),
            "{broken}: {ran:?}"
        );
    }
    for unfinished in ["echo half typed", "echo half\x1b[D\x1b[D", "echo 'open\r"] {
        pane.send_text(unfinished)?;
        assert_eq!(pane.run("echo whole")?.output, "whole\n", "{unfinished:?}");
    }
    for n in 0..3 {
        pane.send_line(format!("sleep 0.05; echo slept$PWD/{n}"))?;
        pane.wait_for_shell(LONG)?;
        assert!(pane.capture()?.contains(format!("slept/usr/{n}")));
    }
    let background = pane.run("sleep 100 >/dev/null 2>&1 &")?;
    assert_eq!(background.status, 0, "{background:?}");

    for blocking in [
        "sh -c 'echo started; exec sleep 100'",
        if fish {
            "echo started; while true; end"
        } else {
            "echo started; while :; do :; done"
        },
    ] {
        let cursor = pane.output_cursor()?;
        let interrupted = thread::scope(|scope| {
            scope.spawn(|| {
                pane.wait_for(Wait::text("started").since(&cursor), LONG)
                    .and_then(|_| pane.send_keys([Key::Ctrl('c')]))
                    .unwrap()
            });
            pane.run(blocking)
        })?;
        assert_eq!(interrupted.status, 130, "{blocking}");
        assert!(
            interrupted.output.as_bytes().starts_with(b"started\n")
                && interrupted.output.lines().count() <= 2,
            "{interrupted:?}"
        );
        assert_eq!(pane.run("echo usable")?.output, "usable\n");
    }
    let stopped = thread::scope(|scope| {
        scope.spawn(|| {
            pane.wait_for_text("stop me", LONG)
                .and_then(|_| pane.send_keys([Key::Ctrl('z')]))
                .unwrap()
        });
        pane.run("sh -c 'echo stop me; exec sleep 100'")
    })?;
    assert!(stopped.status > 128, "{stopped:?}");
    Ok(())
}

macro_rules! shells {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() -> Outcome {
            if is_available(stringify!($name)) { runs_what_people_type(stringify!($name)) } else { Ok(()) }
        }
    )*};
}
shells!(sh, dash, bash, zsh, fish);

#[test]
fn output_is_whole_or_marked_as_truncated() -> Outcome {
    let server = TestServer::new()?;
    server.session_options().set("history-limit", 500)?;
    let pane = server.new_session("s")?.pane;
    for _ in 0..3 {
        let ran = pane.run("seq 0 399")?;
        assert_eq!(
            (ran.output, ran.truncated),
            (crate::capture::numbers(0..400).into(), false)
        );
    }
    let ran = pane.run("seq 0 4999")?;
    assert!(
        ran.truncated
            && crate::capture::numbers(0..5000).ends_with(ran.output.to_str().unwrap())
            && ran.output.lines().count() > 400
    );
    let ran = pane.run(r"echo lost; printf '\033[H\033[2J\033[3J'; echo kept")?;
    assert_eq!((ran.output, ran.truncated), ("kept\n".into(), true));
    Ok(())
}

#[test]
fn a_timeout_returns_the_output_so_far_and_the_shell_survives() -> Outcome {
    let server = TestServer::new()?;
    for name in ["sh", "fish"].into_iter().filter(|name| is_available(name)) {
        let pane = shell(&server, name, "")?;
        pane.wait_for_shell(LONG)?;
        match pane.run(Run::new("echo so far; head -n 1").timeout(Duration::from_secs(2))) {
            Err(Error::WaitTimedOut { screen, .. }) => assert_eq!(screen, "so far\n"),
            other => panic!("{other:?}"),
        }
        assert!(fails!(pane.run("true"), PaneBusy).contains("head"));
        pane.send_line("")?;
        pane.wait_for_shell(LONG)?;
        assert_eq!(pane.run("echo next")?.output, "next\n");
        assert!(!pane.capture()?.contains("No such file"));
    }
    Ok(())
}

#[test]
fn another_program_in_front_gets_no_input() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::new(&server, &made.pane.split(Direction::Down)?, "")?;
    fails!(recorder.pane.run("true"), PaneBusy);
    fails!(recorder.pane.wait_for_shell(SHORT), WaitTimedOut);
    assert_eq!(recorder.received()?, b"");

    if cfg!(target_os = "linux") {
        made.pane
            .send_line("sh -c 'printf \"name$((1))? \"; read name'")?;
        made.pane.wait_for_text("name1?", LONG)?;
        fails!(made.pane.run("true"), PaneBusy);
        made.pane.send_line("")?;
        made.pane.wait_for_shell(LONG)?;
        fails!(
            made.pane
                .run(Run::new("printf 'age? '; read age").timeout(Duration::from_secs(2))),
            WaitTimedOut
        );
        fails!(made.pane.run("true"), PaneBusy);
    }
    Ok(())
}

#[test]
fn a_shell_that_is_slow_replaced_promptless_or_ended_is_handled() -> Outcome {
    let (server, made) = session()?;
    let slow = server
        .new_session(NewSession::new().shell("sleep 1.2; exec sh"))?
        .pane;
    assert_eq!(slow.run("PS1=; echo late")?.output, "late\n");
    assert_eq!(slow.run("echo promptless")?.output, "promptless\n");
    assert_eq!(made.pane.run("exec bash --norc")?.status, 0);
    assert_eq!(made.pane.run("echo ${BASH:+bash}")?.output, "bash\n");
    fails!(made.pane.run("exit"), PaneDead);
    Ok(())
}

#[test]
fn threads_take_turns_in_one_pane() -> Outcome {
    let (_server, made) = session()?;
    thread::scope(|scope| {
        for n in 0..6 {
            let pane = &made.pane;
            scope.spawn(move || {
                assert_eq!(
                    pane.run(format!("echo {n}")).unwrap().output,
                    format!("{n}\n")
                )
            });
        }
    });
    Ok(())
}

#[test]
fn nothing_is_left_behind() -> Outcome {
    if !is_child() {
        let dir = tempfile::Builder::new().prefix("it's a é dir").tempdir()?;
        passes(child("run::nothing_is_left_behind").env("TMPDIR", dir.path()))?;
        assert!(
            fs::read_dir(dir.path())?
                .flatten()
                .all(|entry| entry.file_name().as_encoded_bytes().starts_with(b"fish"))
        );
        return Ok(());
    }
    let (server, made) = session()?;
    let variables = made.pane.run("set | wc -l")?.output;
    assert!(
        made.pane
            .capture_with(Capture::new().joined())?
            .lines()
            .count()
            <= 6
    );
    assert_eq!(made.pane.run("set | wc -l")?.output, variables);
    if is_available("fish") {
        assert_eq!(shell(&server, "fish", "")?.run("echo hi")?.output, "hi\n");
    }
    assert!(server.buffers().list()?.is_empty() && made.pane.options().all()?.is_empty());
    Ok(())
}

#[test]
fn half_typed_text_is_never_run_in_vi_mode() -> Outcome {
    let server = TestServer::new()?;
    let modes = [
        ("bash", "set -o vi"),
        ("zsh", "bindkey -v; PS1='-> dir '"),
        ("fish", "fish_vi_key_bindings"),
    ];
    for (name, startup) in modes.into_iter().filter(|(name, _)| is_available(name)) {
        let pane = shell(&server, name, startup)?;
        for unfinished in ["", "echo >ran;\x1bA", "echo >ran;\x1b0", "\x1b0"] {
            pane.wait_for_shell(LONG)?;
            pane.send_text(unfinished)?;
            assert_eq!(
                pane.run("test -e ran || echo clean")?.output,
                "clean\n",
                "{name}: {unfinished:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn old_text_below_the_cursor_is_not_output() -> Outcome {
    let (_server, made) = session()?;
    made.pane.wait_for_shell(LONG)?;
    made.pane.send_line(r"printf '\n%0200d\033[3A\r' 0")?;
    assert_eq!(made.pane.run("echo ok")?.output, "ok\n");
    Ok(())
}
