//! `Run::assume_shell`: commands at a shell that cannot be seen.

use super::{at_once, endless_loop, shell};
use crate::fixture::*;

/// Skips a test that needs util-linux's `script`, which gives a shell a terminal of its own.
macro_rules! skip_without_a_wrapper {
    () => {
        skip_unless!(IS_LINUX, "`script` takes other arguments outside Linux");
        skip_unless_installed!("script");
    };
}

/// A pane whose shell has started the shell `name` behind a wrapper.
fn wrapped(server: &TestServer, name: &str) -> Outcome<Pane> {
    let pane = shell(server, "sh", "PS1='far$ '")?;
    pane.run("PS1='near$ '")?;
    pane.wait_for_shell(LONG)?;
    let cursor = pane.output_cursor()?;
    pane.send_line(format!("script -qec '{name} -i' /dev/null"))?;
    pane.wait_for(Wait::text("far$").since(&cursor), LONG)?;
    Ok(pane)
}

fn assumed(command: impl AsRef<std::ffi::OsStr>) -> Run {
    Run::new(command).assume_shell().timeout(LONG)
}

#[track_caller]
fn check(pane: &Pane, command: &str, status: i32, output: &str) -> Outcome {
    let ran = pane.run(assumed(command))?;
    assert_eq!(ran.output, output, "{command}");
    assert_eq!((ran.status, ran.truncated), (status, false), "{command}");
    Ok(())
}

fn in_each_shell(test: impl Fn(&str, &Pane) -> Outcome + Sync) -> Outcome {
    let server = TestServer::new()?;
    at_once(&["dash", "bash", "zsh"], |name| {
        test(name, &wrapped(&server, name)?)
    })
}

#[test]
fn any_command_arrives_as_written_and_gives_its_status() -> Outcome {
    skip_without_a_wrapper!();
    skip_without_shells!();
    in_each_shell(|_, pane| {
        check(pane, "", 0, "")?;
        check(
            pane,
            "sh -c 'echo out; echo err >&2; exit 42'",
            42,
            "out\nerr\n",
        )?;
        let special = r#"printf '%s\n' 'é日本 #{pid} !! 100%; \c `a` $b' "it's" # a comment"#;
        check(pane, special, 0, "é日本 #{pid} !! 100%; \\c `a` $b\nit's\n")?;
        check(
            pane,
            "tr '\t' T <<E\r\n\tone\r\ntwo\r\nE\r\n",
            0,
            "Tone\ntwo\n",
        )?;
        check(
            pane,
            "cd /usr; kept=1; printf 'no newline'",
            0,
            "no newline",
        )?;
        check(pane, "echo $PWD $kept", 0, "/usr 1\n")?;
        let long = format!("echo {} | wc -c | tr -d ' '", "y".repeat(20_000));
        check(pane, &long, 0, "20001\n")?;
        for broken in ["echo 'unclosed", "if then", "no-such-program"] {
            let ran = pane.run(assumed(broken))?;
            assert!(!ran.success() && !ran.output.is_empty(), "{ran:?}");
        }
        let ran = pane.run(assumed("echo before\nif then\necho after$((1))"))?;
        assert!(!ran.success() && !ran.output.contains("after1"), "{ran:?}");
        check(pane, "exec 3>/dev/null", 0, "")?;
        check(pane, "echo usable", 0, "usable\n")?;
        assert!(pane.options().all()?.is_empty());
        Ok(())
    })
}

#[test]
fn a_job_can_be_interrupted_resumed_and_answered() -> Outcome {
    skip_without_a_wrapper!();
    skip_without_shells!();
    in_each_shell(|name, pane| {
        let job = pane.start(assumed("echo started; sleep 100"))?;
        eventually!(job.output()? == "started\n");
        assert_contains(fails!(pane.run(assumed("true")), PaneBusy), "earlier");
        job.interrupt()?;
        let ran = job.wait(LONG)?;
        assert_eq!(ran.status, 130, "{ran:?}");
        assert!(ran.output.as_bytes().starts_with(b"started\n"), "{ran:?}");

        let job = pane.start(assumed(endless_loop(name)))?;
        eventually!(job.output()? == "started\n");
        job.interrupt()?;
        assert_eq!(job.wait(LONG)?.status, 130);

        let token = pane.start(assumed("read x; (exit $x)"))?.token()?;
        pane.send_line("8")?;
        check(pane, "echo later", 0, "later\n")?;
        let ran = pane.server().resume(&token)?.wait(LONG)?;
        assert_eq!((ran.status, ran.output.to_str()), (8, Some("8\n")));
        Ok(())
    })
}

#[test]
fn half_typed_text_is_dropped() -> Outcome {
    skip_without_a_wrapper!();
    skip_without_shells!();
    in_each_shell(|_, pane| {
        pane.send_text("touch fired")?;
        pane.wait_for_text("touch fired", LONG)?;
        check(pane, "test -e fired", 1, "")
    })
}

#[test]
fn rows_that_were_never_entered_are_dropped() -> Outcome {
    skip_without_a_wrapper!();
    skip_without_shells!();
    skip_unless!(!is_like_macos(), "its bash runs a paste at once");
    let server = TestServer::new()?;
    at_once(&["bash", "zsh"], |name| {
        let pane = wrapped(&server, name)?;
        for text in [" fired\ntrue\n", " fired\n# "] {
            // zsh shows its prompt before it asks for pastes to be marked, and echoes only after.
            pane.send_text("touch")?;
            eventually!(pane.capture()?.ends_with("far$ touch\n"));
            pane.paste(text)?;
            eventually!(pane.capture()?.ends_with(format!("{}\n", text.trim_end())));
            check(&pane, "test -e fired", 1, "")?;
            eventually!(pane.capture()?.ends_with("far$\n"));
        }
        Ok(())
    })
}

#[test]
fn a_command_that_the_shell_has_half_read_is_dropped() -> Outcome {
    skip_without_a_wrapper!();
    skip_without_shells!();
    in_each_shell(|_, pane| {
        pane.send_line("touch fired &&")?;
        eventually!(pane.capture()?.ends_with(">\n"));
        check(pane, "test -e fired", 1, "")
    })
}

#[test]
fn a_command_that_ends_the_far_shell_gives_the_wrappers_status() -> Outcome {
    skip_without_a_wrapper!();
    let server = TestServer::new()?;
    let pane = wrapped(&server, "sh")?;
    assert_contains(fails!(pane.run("true"), PaneBusy), "assume_shell");
    assert_eq!(pane.run(assumed("exit 3"))?.status, 3);
    assert_eq!(pane.run("echo near")?.output, "near\n");
    Ok(())
}

#[test]
fn a_wrapper_may_itself_be_a_job() -> Outcome {
    skip_without_a_wrapper!();
    let server = TestServer::new()?;
    let pane = shell(&server, "sh", "")?;
    let wrapper = pane.start("script -qec 'sh -i' /dev/null")?;
    eventually!(!wrapper.output()?.is_empty());
    check(&pane, "echo inside", 0, "inside\n")?;
    assert_eq!(pane.job()?.as_ref(), Some(&wrapper));
    pane.send_line("exit 5")?;
    assert_eq!(wrapper.wait(LONG)?.status, 5);
    Ok(())
}

#[test]
fn another_users_shell_needs_no_file() -> Outcome {
    let is_root = rustix::process::geteuid().is_root();
    skip_unless!(IS_LINUX && is_root, "only root can become another user");
    skip_unless_installed!("setpriv");
    let (_server, Created { pane, .. }) = session()?;
    pane.wait_for_shell(LONG)?;
    pane.send_line("PS1=other$((1))'$ ' setpriv --reuid 65534 --regid 65534 --clear-groups sh")?;
    pane.wait_for_text("other1$", LONG)?;
    check(&pane, "id -u", 0, "65534\n")
}

#[test]
fn a_program_that_is_no_shell_never_gets_the_command() -> Outcome {
    let (server, made) = session()?;
    let recorder = Recorder::after(&server, &made.pane, "printf '$ '")?;
    let refused = fails!(made.pane.run(assumed("echo secret")), PaneBusy);
    assert_contains(refused, "no POSIX shell answered");
    assert!(!Text::from(recorder.received()?).contains("secret"));
    assert!(made.pane.options().all()?.is_empty());
    Ok(())
}

#[test]
fn a_question_or_a_password_prompt_gets_no_byte() -> Outcome {
    let server = TestServer::new()?;
    at_once(
        &["recording password: ", "recording (yes/no)? "],
        |question| {
            let pane = server.new_session(NewSession::new())?.pane;
            let recorder = Recorder::new(&server, &pane)?;
            let tty = format!("{}{}", far_root(), pane.format("#{pane_tty}")?);
            std::fs::write(tty, format!("\r{question}"))?;
            pane.wait_for_text(question.trim_end(), LONG)?;
            fails!(pane.run(assumed("true")), PaneBusy);
            assert_eq!(recorder.received()?, b"");
            Ok(())
        },
    )
}

#[test]
fn a_command_over_the_limit_is_refused_before_anything_is_typed() -> Outcome {
    let (_server, Created { pane, .. }) = session()?;
    pane.wait_for_shell(LONG)?;
    fails!(pane.run(assumed(":".repeat((1 << 20) + 1))), TooLarge);
    assert_eq!(without_greeting(pane.capture()?), "$\n");
    Ok(())
}
