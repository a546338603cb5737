//! Under `set -e` and its like, a command leaves the shell as typing it would.

use super::{SHELLS, at_once, shell_as};
use crate::fixture::*;

/// Checks each POSIX shell by both routes. The test makes its commands with the function.
fn in_each_shell(test: impl Fn(&Pane, fn(&str) -> Run) -> Outcome + Sync) -> Outcome {
    let server = TestServer::new()?;
    let routes: [fn(&str) -> Run; 2] = [|it| Run::new(it), |it| Run::new(it).assume_shell()];
    for route in routes {
        at_once(&SHELLS[..4], |argv| {
            test(&shell_as(&server, argv, "")?, route)
        })?;
    }
    Ok(())
}

#[test]
fn a_failure_that_would_end_no_shell_if_typed_ends_none() -> Outcome {
    skip_without_every_shell!();
    in_each_shell(|pane, run| {
        for (command, status, output) in [
            ("set -eu; test -f nope && echo yes", 1, ""),
            ("test -f nope && echo yes", 1, ""),
            ("! true # see main()", 1, ""),
            ("echo 'a << b' $((1<<1)); false && true", 1, "a << b 2\n"),
            ("cat <<E\ntext\nE\n(exit 3) && echo yes", 3, "text\n"),
            ("set -aCf; echo on \\", 0, "on\n"),
            ("case $- in *e*) echo still; esac", 0, "still\n"),
        ] {
            let ran = pane.run(run(command))?;
            assert_eq!(
                (ran.status, ran.output.to_str()),
                (status, Some(output)),
                "{command}"
            );
        }
        assert!(!pane.run(run("env"))?.output.contains("_tmuxkit"));
        Ok(())
    })
}

#[test]
fn a_failure_that_would_end_the_shell_if_typed_does_so_at_once() -> Outcome {
    skip_without_every_shell!();
    in_each_shell(|pane, run| {
        pane.run(run("set -e"))?;
        let after = pane.info()?.path.ok_or("no path")?.join("after");
        fails!(pane.run(run("false; touch after")), PaneDead);
        assert!(!after.exists());
        Ok(())
    })
}

#[test]
fn a_variable_that_is_not_set_gives_a_status_under_set_u() -> Outcome {
    skip_without_every_shell!();
    in_each_shell(|pane, run| {
        pane.run(run("set -u"))?;
        let ran = pane.run(run("echo $nope"))?;
        assert!(!ran.success() && ran.output.contains("nope"), "{ran:?}");
        assert_eq!(pane.run(run("echo on"))?.output, "on\n");
        Ok(())
    })
}

#[test]
fn dropping_half_typed_text_ends_no_shell_under_set_e() -> Outcome {
    skip_without_every_shell!();
    in_each_shell(|pane, run| {
        pane.run(run("set -e"))?;
        pane.wait_for_shell(LONG)?;
        pane.send_text("echo half")?;
        pane.wait_for_text("echo half", LONG)?;
        assert_eq!(pane.run(run("echo on"))?.output, "on\n");
        Ok(())
    })
}

#[test]
fn a_trap_on_failure_runs_as_often_as_if_typed() -> Outcome {
    skip_without_shells!();
    let server = TestServer::new()?;
    at_once(&SHELLS[2..4], |argv| {
        let pane = shell_as(&server, argv, "trap 'echo failed' ERR")?;
        assert_eq!(pane.run("false")?.output, "failed\n");
        assert_eq!(pane.run("false && true")?.output, "");
        Ok(())
    })
}

#[test]
fn a_trace_shows_nothing_of_what_keeps_the_status() -> Outcome {
    skip_without_every_shell!();
    in_each_shell(|pane, run| {
        let traced = pane.run(run("set -x; true"))?.output;
        assert!(
            traced.contains("true") && traced.lines().count() == 1,
            "{traced:?}"
        );
        Ok(())
    })
}

#[test]
fn a_command_that_lacks_its_end_is_an_error() -> Outcome {
    skip_without_shells!();
    let server = TestServer::new()?;
    at_once(&[SHELLS[0], SHELLS[2]], |argv| {
        let pane = shell_as(&server, argv, "")?;
        for command in ["true | # and", "true && # then", "for i in 1 2", "f()"] {
            assert!(!pane.run(command)?.success(), "{command}");
        }
        Ok(())
    })
}

#[test]
fn a_document_that_is_left_open_gets_no_text_of_ours() -> Outcome {
    skip_without_every_shell!();
    in_each_shell(|pane, run| {
        pane.run(run("cat >file <<E\ntext"))?;
        let written = pane.run(run("cat file; echo"))?.output;
        assert!(!written.contains("tmuxkit"), "{written:?}");
        Ok(())
    })
}
