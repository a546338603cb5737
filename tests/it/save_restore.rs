//! The example that saves a server and builds it again.

use std::collections::HashMap;
use std::fs;

use crate::examples::{output, program};
use crate::fixture::*;

/// All that is to be kept, with windows numbered in the order in which they are first met.
fn describe(server: &Server) -> Outcome<Vec<String>> {
    let mut lines = Vec::new();
    let mut numbers = HashMap::new();
    for session in server.sessions()? {
        lines.push(format!(
            "{} in {:?} at {}",
            session.name, session.group, session.active_index
        ));
        for row in session.session.windows()? {
            let next = numbers.len();
            let number = *numbers.entry(row.window.id()).or_insert(next);
            let layout = row.window.layout()?;
            lines.push(format!(
                "{}: {number} {:?} {:?}",
                row.link.index,
                row.zoomed,
                layout.tree()
            ));
            lines.push(format!("{:?} {}x{}", row.name, row.width, row.height));
            for pane in row.window.panes()? {
                let PaneInfo {
                    title,
                    path,
                    active,
                    width,
                    height,
                    left,
                    top,
                    ..
                } = &pane;
                lines.push(format!(
                    "{title:?} {path:?} {active} {width}x{height}+{left}+{top}"
                ));
                let processes = pane.pane.processes()?.into_iter();
                lines.extend(processes.map(|process| format!("{:?}", process.argv)));
            }
        }
    }
    Ok(lines)
}

/// The lines of the description that hold a process's arguments.
fn programs(server: &Server) -> Outcome<Vec<String>> {
    let mut lines = describe(server)?;
    lines.retain(|line| line.starts_with('['));
    Ok(lines)
}

/// An argument that needs quotes. It has a space only with `/proc`, because `ps` splits at those.
fn awkward_argument() -> &'static str {
    if uses_procfs() {
        "two words"
    } else {
        "one;word"
    }
}

#[test]
fn a_restored_server_is_like_the_saved_one() -> Outcome {
    skip_if_far!("the example takes no launcher");
    let old = TestServer::new()?;
    let dir = old.dir().join("my #{dir} é");
    fs::create_dir(&dir)?;
    let options = NewSession::named("work")
        .window_name("édit #1")
        .window_index(3);
    let work = old.new_session(options.size(120, 40).dir(&dir))?;
    work.pane
        .run(r"printf '\033[31mred\033[m\n'; seq 1000 1200")?;
    work.pane.set_title("the shell")?;
    let tail = Split::new(Direction::Right).cells(30).dir("/usr");
    let tail = work.pane.split(tail.argv(["tail", "-f", "/dev/null"]))?;
    tail.split(Split::new(Direction::Down).cells(5).select())?;

    let jobs = work
        .session
        .new_window(NewWindow::named("jobs").at(Position::Index(7)).select())?;
    let busy = jobs.pane.split(Direction::Left)?;
    busy.wait_for_shell(LONG)?;
    let pattern = awkward_argument();
    busy.send_line(format!("sleep 1000 | grep -e '{pattern}'"))?;
    busy.zoom()?;
    let view = old.new_session(NewSession::named("view").grouped_with(&work.session))?;
    view.session.link_at(3)?.select()?;
    let other = old.new_session(NewSession::named("workshop").window_name("own"))?;
    jobs.window.link_into(&other.session, Position::Index(1))?;
    for argv in [
        &["sleep", "1000"][..],
        &["grep", "-e", pattern],
        &["tail", "-f", "/dev/null"],
    ] {
        eventually!(describe(&old)?.contains(&format!("{argv:?}")));
    }
    for row in old
        .panes()?
        .iter()
        .filter(|row| ![&tail, &busy].contains(&&row.pane))
    {
        row.pane.wait_for_shell(LONG)?;
    }

    let saved = output(program("save_restore").arg("save").arg(old.socket_path()));
    let new = TestServer::new()?;
    new.session_options().set("renumber-windows", true)?;
    new.session_options().set("base-index", 1)?;
    let restore = || {
        let mut restore = program("save_restore");
        restore
            .arg("restore")
            .arg(new.socket_path())
            .write_stdin(saved.clone());
        restore
    };
    restore().assert().success();
    let shell = new.query(PaneInfo::title().eq("the shell"))?[0]
        .pane
        .clone();
    shell.wait_for_shell(LONG)?;
    // The programs start in their own time.
    eventually!(programs(&new)? == programs(&old)?);
    assert_eq!(describe(&new)?, describe(&old)?);

    let all = Capture::new().history().joined().escapes();
    let history = shell.capture_with(all.clone())?;
    assert!(
        history.starts_with(work.pane.capture_with(all)?.to_string().trim_end()),
        "{history:?}"
    );
    assert_contains(&history, "\x1b[31mred");
    assert_contains(&history, &numbers(1000..1201));

    restore().assert().failure();
    assert_eq!(describe(&new)?, describe(&old)?);
    Ok(())
}

#[test]
fn each_thing_that_is_not_restored_is_reported() -> Outcome {
    skip_if_far!("the example takes no launcher");
    skip_unless!(
        uses_procfs(),
        "only Linux's /proc has a program's variables"
    );
    skip_unless_installed!("perl");
    let old = TestServer::new()?;
    let (tools, gone) = (old.dir().join("tools"), old.dir().join("gone"));
    fs::create_dir(&tools)?;
    fs::create_dir(&gone)?;
    copy_program("perl", &tools.join("served"))?;
    let activate = format!("export VIRTUAL_ENV=on PATH={}:$PATH", quote(&tools));
    let typed: [(&str, &[&str], &str); 4] = [
        (
            "title",
            &["perl -e '$0 = q(npm start); sleep 1000'"],
            "npm start",
        ),
        ("inner", &["sh -i", "sleep 1001"], "1001"),
        ("venv", &[&activate, "served -e sleep"], "served"),
        ("behind", &["sleep 1002 &"], "1002"),
    ];
    for (name, lines, sign) in typed {
        let pane = old.new_session(name)?.pane;
        for line in lines {
            pane.wait_for_shell(LONG)?;
            pane.send_line(line)?;
        }
        let shows = |it: &Process| format!("{:?}", it.argv).contains(sign) && it.argv[0] != "perl";
        eventually!(pane.processes()?.iter().any(shows));
    }
    old.new_session(NewSession::named("dir").dir(&gone))?
        .pane
        .wait_for_shell(LONG)?;
    let saved = output(program("save_restore").arg("save").arg(old.socket_path()));
    fs::remove_dir(gone)?;

    let new = TestServer::new()?;
    let mut restore = program("save_restore");
    restore
        .arg("restore")
        .arg(new.socket_path())
        .write_stdin(saved);
    let said = String::from_utf8(restore.assert().code(2).get_output().stderr.clone())?;
    for what in [
        r#"title:0.0: ["npm start""#,
        r#"inner:0.0: ["sh", "-i"], which was not in front"#,
        "venv:0.0: the variable VIRTUAL_ENV",
        r#"behind:0.0: ["sleep", "1002"]"#,
        "dir:0.0: the directory",
    ] {
        assert_contains(&said, &format!("not restored in {what}"));
    }
    assert_eq!(said.lines().count(), 5, "{said}");
    let running = programs(&new)?.concat();
    assert!(
        running.contains("1001") && running.contains("tools/served"),
        "{running}"
    );
    assert!(!running.contains("npm"), "{running}");
    Ok(())
}
