//! The examples, run as a user would.

use crate::fixture::*;

pub fn program(name: &str) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(example(name));
    let path = [
        tmux().parent().unwrap().as_os_str(),
        &std::env::var_os("PATH").unwrap(),
    ]
    .join(":".as_ref());
    command
        .env("PATH", path)
        .env_remove("TMUXKIT_TEST_LAUNCHER")
        .env_remove("TMUX")
        .env_remove("TMUX_PANE")
        .timeout(LONG);
    command
}

pub fn output(program: &mut assert_cmd::Command) -> String {
    String::from_utf8_lossy(&program.assert().success().get_output().stdout).into()
}

/// Asserts that an example succeeds, and prints each of `parts`.
#[track_caller]
fn assert_prints(name: &str, parts: &[&str]) {
    let output = output(&mut program(name));
    for part in parts {
        assert_contains(&output, part);
    }
}

#[test]
fn quickstart_prints_the_answer() {
    assert_prints("quickstart", &["\nthe answer is 42\n"]);
}

#[test]
fn socket_tries_both_transports() {
    assert_prints("socket", &["Process: ", "Socket: "]);
}

#[test]
fn test_a_pager_drives_less() -> Outcome {
    skip_unless_installed!("less");
    assert_prints("test_a_pager", &["less pages"]);
    Ok(())
}

#[test]
fn tree_draws_sessions_and_shared_windows() {
    assert_prints("tree", &["$0 work\n├── 0: @0", "logs (shared)"]);
}

#[test]
fn query_explains_and_finds() {
    assert_prints("query", &["in tmux: #{", "here:    title", "found %1"]);
}

#[test]
fn watch_prints_output_and_events() {
    assert_prints("watch", &["tick 2", "WindowRenamed", "SessionClosed"]);
}

#[test]
fn run_passes_on_output_and_status() {
    program("run")
        .arg("echo 'a  b'; exit 3")
        .assert()
        .code(3)
        .stdout("a  b\n");
}

#[test]
fn workspace_is_safe_to_run_twice() -> Outcome {
    skip_if_far!("the example takes no launcher");
    let server = TestServer::new()?;
    let first = output(program("workspace").arg(server.socket_path()));
    let edit = "dev:0 edit [111x48, 48x31, 48x16]\n";
    assert!(first.starts_with(edit), "{first}");
    let second = output(program("workspace").arg(server.socket_path()));
    assert_eq!(second, first);
    assert_eq!(server.windows()?.len(), 3);
    assert_eq!(server.panes()?.len(), 6);
    Ok(())
}

#[test]
fn tree_marks_the_callers_pane() -> Outcome {
    let (_server, made) = session()?;
    let caller = made.pane.split(Direction::Down)?;
    let drawn = caller.run(example_line("tree"))?.output;
    assert_contains(&drawn, "%1");
    for line in drawn.lines() {
        assert_eq!(
            line.contains("you are here"),
            line.contains("%1"),
            "{drawn}"
        );
    }
    Ok(())
}

#[test]
fn from_tokio_reads_a_watch() {
    assert_prints("from_tokio", &["hello\r\n"]);
}

#[test]
fn beside_keeps_one_pane_and_passes_on_its_results() -> Outcome {
    skip_if_far!("it is about the caller's directory or environment");
    let (server, made) = session()?;
    let beside = example_line("beside");
    assert!(made.pane.run(format!("{beside} cd /usr"))?.success());
    let ran = made.pane.run(format!("{beside} 'pwd; (exit 3)'"))?;
    assert_eq!((ran.status, ran.output.to_str()), (3, Some("/usr\n")));
    assert_eq!(server.panes()?.len(), 2);
    Ok(())
}
