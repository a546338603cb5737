//! Turns at real REPLs.

use std::ffi::OsStr;
use std::thread;

use tmuxkit::drive::Repl;

use super::*;

/// A session for `argv`, whose history files go in the server's folder.
fn session_of(server: &TestServer, argv: &[&OsStr]) -> NewSession {
    let session = NewSession::new().argv(argv).env("HOME", server.dir());
    session.env("LANG", "C.UTF-8").env("PAGER", "less")
}

fn start(
    program: impl AsRef<OsStr>,
    args: &str,
    prompt: &str,
) -> Outcome<(TestServer, Pane, Repl)> {
    let server = patient()?;
    let args = args.split_whitespace().map(OsStr::new);
    let argv = Vec::from_iter([program.as_ref()].into_iter().chain(args));
    let pane = server.new_session(session_of(&server, &argv))?.pane;
    let repl = pane.repl(Wait::text(prompt))?;
    Ok((server, pane, repl))
}

#[track_caller]
fn answers(repl: &Repl, turns: &[(&str, &str)]) -> Outcome {
    for (input, answer) in turns {
        assert_eq!(repl.eval(input, LONG)?, *answer, "{input:?}");
    }
    Ok(())
}

/// Has a turn run out of time, once `input` has printed `begun` and goes on working.
fn time_out(pane: &Pane, repl: &Repl, input: &str) -> Outcome {
    let error = fails!(repl.eval(input, Duration::from_secs(2)), WaitTimedOut);
    // On a slow machine the time can run out before the input has been entered.
    if error.contains("to answer") {
        pane.wait_for_text("begun\n", LONG)?;
    }
    Ok(())
}

#[test]
fn python_gives_its_answers_alone() -> Outcome {
    skip_unless_installed!(python());
    let (_server, _, repl) = start(python(), "-q", ">>> ")?;
    let long = format!("len('{}')", "é".repeat(3000));
    answers(
        &repl,
        &[
            ("6 * 7", "42\n"),
            ("x = 1", ""),
            ("", ""),
            (
                "print('a\\tb ', '\\033[1m日本\\033[m', end='')",
                "a\tb  日本",
            ),
            ("print('x' * 78, end='')", &"x".repeat(78)),
            ("for n in range(2):\n\tprint(n, '\t')", "0 \t\n1 \t\n"),
            (
                "def f():\r\n  return 3\r\n\r\nprint(1)\r\n\r\nf()\r\n",
                "1\n3\n",
            ),
            (&long, "3000\n"),
        ],
    )?;
    assert!(repl.eval("1 / 0", LONG)?.ends_with("division by zero\n"));
    let answer = repl.eval("print(*range(200_000), sep='\\n')", LONG)?;
    assert!(answer == numbers(0..200_000).as_str());
    Ok(())
}

#[test]
fn an_answer_that_holds_the_prompt_is_whole() -> Outcome {
    skip_unless_installed!(python());
    let (_server, _, repl) = start(python(), "-q", ">>> ")?;
    let slow = "import time; print('>>> ', end='', flush=True); time.sleep(0.7); print('late')";
    answers(
        &repl,
        &[(slow, ">>> late\n"), ("print('>>> ', end='')", ">>> ")],
    )?;
    let quick = "print('>>> ', end='', flush=True); print('\\n>>> ')";
    answers(&repl, &[(quick, ">>> \n>>> \n"); 10])
}

#[test]
fn after_a_timeout_an_interrupt_brings_python_back_in_step() -> Outcome {
    skip_unless_installed!(python());
    let (_server, pane, repl) = start(python(), "-q", ">>> ")?;
    time_out(
        &pane,
        &repl,
        "import time; print('be' 'gun'); time.sleep(100)",
    )?;
    repl.interrupt()?;
    answers(&repl, &[("6 * 7", "42\n")])?;

    let before = pane.capture()?;
    repl.interrupt()?;
    assert_eq!(pane.capture()?, before);
    let input = "print('ag' 'ain'); __import__('time').sleep(100)\nx = 'entered'";
    thread::scope(|scope| {
        let turn = scope.spawn(|| repl.eval(input, LONG));
        pane.wait_for_text("again\n", LONG)?;
        eventually!(is_asleep(pane.info()?.pid.ok_or("it has no pid")?));
        repl.interrupt()?;
        assert_contains(fails!(turn.join().unwrap(), Io), "interrupted");
        answers(&repl, &[("'x' in dir()", "False\n")])
    })
}

#[test]
fn the_next_line_does_not_answer_another_programs_question() -> Outcome {
    let server = patient()?;
    let repl = server.new_session("work")?.pane.repl(Wait::text("$ "))?;
    let asks = "sh -c 'stty -echo; printf \"name> \"; read name; echo $name >answer'";
    let input = format!("cd {}\n{asks}\nyes", quote(server.dir()));
    assert_contains(fails!(repl.eval(input, LONG), Io), "as for a question");
    assert!(!server.dir().join("answer").exists());
    Ok(())
}

#[test]
fn what_keeps_python_from_its_prompt_is_named() -> Outcome {
    skip_unless_installed!(python());
    skip_unless_installed!("less");
    let (_server, pane, repl) = start(python(), "-q", ">>> ")?;
    for (input, reason) in [
        ("help(str)", "has opened a pager"),
        ("print(1,", "the rest of a statement"),
        ("input('Name: ')", "as for a question"),
    ] {
        assert_contains(fails!(repl.eval(input, LONG), Io), reason);
        assert_contains(fails!(repl.eval("1", LONG), PaneBusy), reason);
        repl.interrupt()?;
        answers(&repl, &[("6 * 7", "42\n")])?;
    }
    fails!(repl.eval("1\x04", LONG), InvalidInput);

    // What a person has typed is not added to.
    pane.send_text("x = ")?;
    pane.wait_for_text(">>> x =", LONG)?;
    fails!(repl.eval("1", LONG), PaneBusy);
    pane.submit("5")?;
    answers(&repl, &[("x", "5\n")])
}

#[test]
fn a_repl_that_exits_says_so() -> Outcome {
    skip_unless_installed!(python());
    let (server, pane, repl) = start(python(), "-q", ">>> ")?;
    let shell = server
        .new_session(session_of(&server, &["sh".as_ref()]))?
        .pane;
    fails!(repl.eval("exit()", LONG), PaneDead);
    assert!(pane.info().is_err_and(|error| error.is_gone()));

    // The shell has the same prompt, and must not be taken for Python.
    shell.run("PS1='>>> '")?;
    shell.start(format!("{} -q", quote(python())))?;
    let repl = shell.repl(Wait::text(">>> "))?;
    answers(&repl, &[("6 * 7", "42\n")])?;
    assert_contains(fails!(repl.eval("exit()", LONG), Io), "has exited");
    assert_contains(
        fails!(repl.eval("echo typed", LONG), PaneBusy),
        "has exited",
    );
    shell.send_line("while :; do :; done")?;
    assert_contains(fails!(repl.interrupt(), PaneBusy), "has exited");
    assert!(!shell.capture()?.contains("typed"));
    Ok(())
}

#[test]
fn ipython_takes_several_lines_as_one_cell() -> Outcome {
    let ipython = packaged("python/bin/ipython");
    skip_unless_installed!(&ipython);
    let (_server, pane, repl) = start(ipython, "--no-banner", "In [")?;
    // The empty line that ends each answer is ipython's own.
    answers(
        &repl,
        &[
            (
                "def f(n):\n    n += 1\n\n    return n\nprint(f(1))\nf(2)",
                "2\nOut[1]: 3\n\n",
            ),
            (
                "for n in range(2):\n    if True:\n        print(n)",
                "0\n1\n\n",
            ),
            ("print('In [9]: ')", "In [9]: \n\n"),
        ],
    )?;
    assert!(repl.eval("print(*range(5000), sep='\\n')", LONG)? == *(numbers(0..5000) + "\n"));
    time_out(
        &pane,
        &repl,
        "import time; print('be' 'gun'); time.sleep(100)",
    )?;
    repl.interrupt()?;
    answers(&repl, &[("print(6 * 7)", "42\n\n")])
}

#[test]
fn node_gives_its_answers_without_its_previews() -> Outcome {
    skip_unless_installed!("node");
    let (_server, pane, repl) = start("node", "", "> ")?;
    let slow = "await new Promise(done => setTimeout(done, 500, 'late'))";
    answers(
        &repl,
        &[
            ("6 * 7", "42\n"),
            ("function f() {\n  return '> '\n}\nf()", "undefined\n'> '\n"),
            (slow, "'late'\n"),
        ],
    )?;
    let before = pane.capture()?;
    repl.interrupt()?;
    assert_eq!(pane.capture()?, before);
    pane.send_text("[1].map(x => ")?;
    pane.wait_for_text("x =>", LONG)?;
    fails!(repl.eval("1", LONG), PaneBusy);
    repl.interrupt()?;
    answers(&repl, &[("1 + 1", "2\n")])
}

#[test]
fn gdb_takes_a_command_from_each_line_and_its_pager_is_named() -> Outcome {
    skip_unless!(!cfg!(target_os = "macos"), "gdb does not run on a Mac");
    skip_unless_installed!("gdb");
    let (_server, _, repl) = start("gdb", "-q -nx", "(gdb) ")?;
    answers(
        &repl,
        &[
            ("print 6 * 7\n\nprint 1\n", "$1 = 42\n$2 = 1\n"),
            ("if 1\necho (gdb) \\n\nend", "(gdb) \n"),
        ],
    )?;
    assert_contains(
        fails!(repl.eval("help all", LONG), Io),
        "has opened a pager",
    );
    repl.interrupt()?;
    assert_contains(fails!(repl.eval("if 1", LONG), Io), "the rest");
    repl.interrupt()?;
    answers(&repl, &[("print 2", "$3 = 2\n")])
}

#[test]
fn sqlite_takes_statements_of_several_lines() -> Outcome {
    skip_unless_installed!("sqlite3");
    let (_server, _, repl) = start("sqlite3", "", "sqlite> ")?;
    answers(
        &repl,
        &[
            ("select 'sqlite> ';", "sqlite> \n"),
            ("select 1,\n  'a\n\nb';\nselect 3;", "1|a\n\nb\n3\n"),
        ],
    )?;
    assert_contains(fails!(repl.eval("select 4", LONG), Io), "the rest");
    Ok(())
}

#[test]
fn a_program_with_no_line_editor_takes_turns_with_or_without_echo() -> Outcome {
    let server = patient()?;
    for echo in ["echo", "-echo"] {
        let program = "while printf '> ' && read n; do printf '> '; seq $n; done";
        let pane = running(&server, &format!("stty {echo}; echo ready; {program}"))?;
        let repl = pane.repl(Wait::text("> "))?;
        fails!(
            repl.eval(format!("1\n{}", "1".repeat(5000)), LONG),
            TooLarge
        );
        answers(&repl, &[("2", "> 1\n2\n"), ("1\n1", "> 1\n> 1\n")])?;
    }
    Ok(())
}

#[test]
fn shells_are_repls_too() -> Outcome {
    for (shell, args) in [("bash", "--norc"), ("zsh", "-f"), ("dash", "")] {
        skip_unless_installed!(shell);
        let server = patient()?;
        let pane = running(
            &server,
            &format!("echo ready; PS1='me$ ' exec {shell} {args}"),
        )?;
        let repl = pane.repl(Wait::text("$ "))?;
        let several = "for n in 1 2\ndo echo $n\ndone";
        answers(
            &repl,
            &[
                (several, "1\n2\n"),
                ("echo 'me$ '", "me$ \n"),
                ("printf 100%%", "100%"),
                (several, "1\n2\n"),
            ],
        )?;
    }
    Ok(())
}

#[cfg(feature = "regex")]
#[test]
fn a_prompt_may_be_a_regex() -> Outcome {
    let server = patient()?;
    let program =
        "echo ready; n=8; while printf \"[$((n += 1))] \" && read line; do echo $line; done";
    let repl = running(&server, program)?.repl(Wait::regex(r"^\[\d+\] $")?)?;
    answers(&repl, &[("[1] one", "[1] one\n"), ("two", "two\n")])
}

#[test]
fn a_repl_shares_the_pipe_with_a_log_and_gives_it_back() -> Outcome {
    let server = patient()?;
    let pane = running(
        &server,
        "echo ready; while printf '> ' && read n; do echo $n; done",
    )?;
    for prompt in [Wait::text(""), Wait::text("a\n> "), Wait::text("> ").gone()] {
        fails!(pane.repl(prompt), InvalidInput);
    }
    fails!(impatient(&pane)?.repl(Wait::text("$ ")), WaitTimedOut);

    let (repl, log) = (pane.repl(Wait::text("> "))?, pane.log()?);
    answers(&repl, &[("one", "one\n")])?;
    let mut lines = log.watch_from(0)?.plain_lines();
    while lines.recv_timeout(LONG)?.ok_or("the log has ended")? != "one" {}
    drop(lines);
    pane.stop_pipe()?;
    answers(&repl, &[("two", "two\n")])?;
    drop(repl);
    assert_eq!(pane.format("#{pane_pipe}")?, "0");
    Ok(())
}
