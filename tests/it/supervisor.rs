//! The supervisor example. Each of its subcommands runs as a process of its own.

use crate::examples::{output, program};
use crate::fixture::*;

fn supervisor(server: &Server, args: &[&str]) -> assert_cmd::Command {
    let mut command = program("supervisor");
    command.arg(server.socket_path()).args(args);
    command
}

/// What a subcommand prints. It must succeed.
fn says(server: &Server, args: &[&str]) -> String {
    output(&mut supervisor(server, args))
}

/// What a subcommand complains of. It must fail.
fn complains(server: &Server, args: &[&str]) -> String {
    let failed = supervisor(server, args).assert().code(1).stdout("");
    String::from_utf8_lossy(&failed.get_output().stderr).into()
}

/// Starts an agent that runs a shell script, and returns its token.
fn spawn(server: &Server, name: &str, script: &str) -> String {
    let token = says(server, &["spawn", name, "/bin/sh", "-c", script]);
    token.trim_end().into()
}

fn pane(server: &Server, token: &str) -> Result<Pane> {
    server.resume(&token.parse()?)
}

#[test]
fn an_agent_is_spawned_read_answered_and_awaited() -> Outcome {
    skip_if_far!("the example takes no launcher");
    let (server, _) = session()?;
    let name = "greeter #1, {é}";
    let script = "printf 'Name?'; read name; echo \"Hello, $name.\"; exit 3";
    let token = spawn(&server, name, script);
    let listed = |state| format!("{name}\t{state}\t{token}\n");
    assert_eq!(says(&server, &["list"]), listed("running"));

    pane(&server, &token)?.wait_for_text("Name?", LONG)?;
    assert_eq!(says(&server, &["read", &token]), "Name?");
    assert_eq!(says(&server, &["read", &token]), "");

    says(&server, &["send", &token, "Zoë;"]);
    let ended = says(&server, &["wait", &token]);
    assert_eq!(ended, format!("{name}\texit status 3\n"));
    // On 3.2a, tmux's own "Pane is dead" follows.
    let new = says(&server, &["read", &token]);
    assert!(new.starts_with("Zoë;\nHello, Zoë;.\n"), "{new:?}");
    assert_eq!(says(&server, &["list"]), listed("ended"));

    assert_eq!(says(&server, &["stop", &token]), "exit status 3\n");
    assert_eq!(says(&server, &["list"]), "");
    Ok(())
}

#[test]
fn a_command_is_asked_its_questions_and_a_repl_takes_turns() -> Outcome {
    skip_if_far!("the example takes no launcher");
    let server = TestServer::new()?;
    let token = spawn(&server, "shell", "exec sh");
    // On macOS only a question that changes the terminal's modes is noticed.
    let asks =
        "stty -icanon; printf 'Number? '; read n; stty icanon -echo; printf 'PIN: '; read pin";
    let command = format!("{asks}; stty echo; (exit $((n + pin)))");
    let mut run = supervisor(&server, &["run", &token, &command]);
    let said = output(run.write_stdin("3\n40\n"));
    assert_eq!(said, "Number?\nPIN:\nexit status 43\n");

    let answer = says(&server, &["eval", &token, "$ ", "echo \"$ $n\"\necho $pin"]);
    assert_eq!(answer, "$ 3\n40\n");
    Ok(())
}

#[test]
fn agents_that_end_at_once_are_awaited_together_and_read_whole() -> Outcome {
    skip_if_far!("the example takes no launcher");
    let server = TestServer::new()?;
    let first = spawn(&server, "first", "seq 0 999");
    let second = spawn(&server, "second", "exit 2");
    let ended = says(&server, &["wait", &first, &second]);
    let mut ended = Vec::from_iter(ended.lines());
    ended.sort_unstable();
    assert_eq!(ended, ["first\texit status 0", "second\texit status 2"]);
    let printed = says(&server, &["read", &first]);
    assert!(printed.starts_with(&numbers(0..1000)), "{printed:?}");
    Ok(())
}

#[test]
fn stop_ends_a_child_that_ignores_being_asked() -> Outcome {
    skip_if_far!("the example takes no launcher");
    let server = TestServer::new()?;
    let script = "trap '' HUP TERM; sleep 100 & echo $!.; wait";
    let token = spawn(&server, "stubborn", script);
    pane(&server, &token)?.wait_for_text(".", LONG)?;
    let said = says(&server, &["read", &token]);
    let child = said.trim().trim_end_matches('.').parse()?;
    assert!(is_running(child));
    says(&server, &["stop", &token]);
    assert!(!is_running(child));
    assert!(server.panes()?.is_empty());
    Ok(())
}

#[test]
fn after_a_restart_an_old_token_reaches_no_other_agent() -> Outcome {
    skip_if_far!("the example takes no launcher");
    let server = TestServer::new()?;
    let script = "read line; echo \"got $line\"";
    let old = spawn(&server, "agent", script);
    let id = pane(&server, &old)?.id();
    server.kill()?;
    assert_eq!(says(&server, &["list"]), "");

    // This starts the next daemon.
    let new = spawn(&server, "agent", script);
    assert_eq!(pane(&server, &new)?.id(), id);
    let stale = fails!(pane(&server, &old), Stale);
    assert_contains(complains(&server, &["send", &old, "wrong"]), &stale);
    for subcommand in ["read", "wait", "stop"] {
        assert_contains(complains(&server, &[subcommand, &old]), &stale);
    }

    assert_eq!(says(&server, &["list"]), format!("agent\trunning\t{new}\n"));
    says(&server, &["send", &new, "right"]);
    says(&server, &["wait", &new]);
    let printed = says(&server, &["read", &new]);
    assert!(printed.starts_with("right\ngot right\n"), "{printed:?}");
    says(&server, &["stop", &new]);
    assert_eq!(says(&server, &["list"]), "");
    Ok(())
}

#[test]
fn mistakes_are_explained_and_start_nothing() -> Outcome {
    let server = TestServer::new()?;
    assert_contains(complains(&server, &["wait"]), "usage:");
    assert_contains(complains(&server, &["spawn", "agent"]), "argv");
    assert_contains(complains(&server, &["send", "%0", "hello"]), "token");
    assert!(server.panes()?.is_empty());
    Ok(())
}
