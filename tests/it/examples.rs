//! The examples, run as a user would.

use crate::fixture::*;

fn program(name: &str) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(example(name));
    let path = [
        tmux().parent().unwrap().as_os_str(),
        &std::env::var_os("PATH").unwrap(),
    ]
    .join(":".as_ref());
    command
        .env("PATH", path)
        .env_remove("TMUX")
        .env_remove("TMUX_PANE")
        .timeout(LONG);
    command
}

fn output(program: &mut assert_cmd::Command) -> String {
    String::from_utf8_lossy(&program.assert().success().get_output().stdout).into()
}

#[test]
fn each_prints_what_it_is_about() {
    for (name, expected) in [
        ("quickstart", &["\nthe answer is 42\n"][..]),
        ("socket", &["Process: ", "Socket: "]),
        ("test_a_pager", &["less pages"]),
        ("tree", &["$0 work\n├── 0: @0", "logs (shared)"]),
        ("query", &["in tmux: #{", "here:    title", "found %1"]),
        ("watch", &["tick 2", "WindowRenamed", "SessionClosed"]),
    ] {
        let output = output(&mut program(name));
        assert!(
            expected.iter().all(|part| output.contains(part)),
            "{name}: {output}"
        );
    }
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
    let server = TestServer::new()?;
    let [first, second] = [(); 2].map(|()| output(program("workspace").arg(server.socket_path())));
    assert!(
        first == second && first.starts_with("dev:0 edit [111x48, 48x31, 48x16]\n"),
        "{first}{second}"
    );
    assert_eq!((server.windows()?.len(), server.panes()?.len()), (3, 6));
    Ok(())
}

#[test]
fn tree_marks_the_callers_pane() -> Outcome {
    let (_server, made) = session()?;
    let drawn = made
        .pane
        .split(Direction::Down)?
        .run(format!(
            "PATH={}:$PATH {}",
            quote(tmux().parent().unwrap()),
            quote(example("tree"))
        ))?
        .output;
    assert!(
        drawn
            .lines()
            .all(|line| line.contains("%1") == line.contains("you are here"))
            && drawn.contains("%1"),
        "{drawn}"
    );
    Ok(())
}
