//! Telling a job that asks from one that is slow.

use std::fs;

use tmuxkit::drive::{Outcome as Ending, Question};

use super::*;

/// Longer than a question of any kind takes to be noticed on an idle machine.
const A_WHILE: Duration = Duration::from_millis(700);

fn asked(job: &Job) -> Outcome<Question> {
    match job.wait_or_question(LONG)? {
        Ending::Asks(question) => Ok(question),
        other => Err(format!("it did not ask: {other:?}").into()),
    }
}

fn ended(job: &Job) -> Outcome<RunOutput> {
    match job.wait_or_question(LONG)? {
        Ending::Ended(ran) => Ok(ran),
        other => Err(format!("it did not end: {other:?}").into()),
    }
}

/// Answers a question whose line holds `part`. macOS cannot tell one on a terminal in its usual
/// mode.
fn answer(job: &Job, part: &str, answer: &str) -> Outcome {
    if is_like_macos() {
        job.pane().wait_for_text(part, LONG)?;
        fails!(job.wait_or_question(A_WHILE), WaitTimedOut);
    } else {
        let question = asked(job)?;
        assert!(
            question.line.contains(part) && !question.secret,
            "{question:?}"
        );
        assert_eq!(asked(job)?, question);
    }
    Ok(job.pane().submit(answer)?)
}

fn shell(server: &TestServer) -> Outcome<Pane> {
    Ok(server
        .new_session(NewSession::new().dir(server.dir()))?
        .pane)
}

#[test]
fn rm_asks_in_a_line_that_wraps() -> Outcome {
    let server = patient()?;
    let name = format!("start-{}-end", "x".repeat(100));
    fs::write(server.dir().join(&name), "")?;
    let job = shell(&server)?.start("rm -i start-*")?;
    answer(&job, &name, "y")?;
    assert_eq!(ended(&job)?.status, 0);
    assert!(!server.dir().join(name).exists());
    Ok(())
}

#[test]
fn git_asks_about_each_change() -> Outcome {
    skip_unless_installed!("git");
    let server = patient()?;
    let pane = shell(&server)?;
    let git = "export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1";
    let changes = "seq 30 >file && git add file && { echo top; seq 30; echo bottom; } >file";
    assert_eq!(
        pane.run(format!("{git}; git init -q && {changes}"))?.status,
        0
    );

    let job = pane.start("git add -p")?;
    answer(&job, "(1/2) Stage this hunk", "n")?;
    answer(&job, "(2/2) Stage this hunk", "y")?;
    assert_eq!(ended(&job)?.status, 0);
    let staged = pane.run("git show :file | grep '[a-z]'")?;
    assert_eq!(staged.output, "bottom\n");
    Ok(())
}

#[test]
fn a_question_that_ends_its_line_is_that_line() -> Outcome {
    skip_unless!(!is_like_macos(), "macOS does not tell who reads a line");
    let server = patient()?;
    let job = shell(&server)?.start("read first; echo 'Name, please.'; echo; read second")?;
    assert_eq!(asked(&job)?.line, "");
    job.pane().submit("one")?;
    assert_eq!(asked(&job)?.line, "Name, please.");
    Ok(())
}

#[test]
fn a_program_that_listens_asks_once_it_shows_a_question() -> Outcome {
    skip_unless_installed!("node");
    let server = patient()?;
    let script = "const lines = require('readline').createInterface(process.stdin, process.stdout);
        console.log('ready');
        process.once('SIGUSR2', () => lines.question('Name? ', name => process.exit(name.length)));
        console.log(`pid ${process.pid}.`)";
    let job = shell(&server)?.start(format!("node -e {}", quote(script)))?;
    eventually!(job.output()?.ends_with(".\n"));
    fails!(job.wait_or_question(A_WHILE), WaitTimedOut);

    let pid = job
        .output()?
        .to_string()
        .replace(|it: char| !it.is_ascii_digit(), "");
    signal(pid.parse()?, rustix::process::Signal::USR2)?;
    assert_eq!(asked(&job)?.line, "Name?");
    job.pane().submit("Ann")?;
    assert_eq!(ended(&job)?.status, 3);
    Ok(())
}

#[test]
fn a_job_that_is_slow_asks_nothing_whatever_it_prints() -> Outcome {
    let server = patient()?;
    let mut waits = WaitSet::new();
    for work in [
        "sleep 100",
        "sleep 100 | cat | sort",
        "sh -c 'sleep 100 & wait'",
    ] {
        let job = shell(&server)?.start(format!("printf 'Overwrite? [y/N] '; {work}"))?;
        eventually!(job.output()?.contains("[y/N]"));
        assert_contains(fails!(job.wait_or_question(SHORT), WaitTimedOut), "[y/N]");
        waits.job_or_question(work, &job);
    }
    fails!(waits.next(A_WHILE), WaitTimedOut);
    Ok(())
}

#[test]
fn a_compile_asks_nothing() -> Outcome {
    skip_unless_installed!("cc");
    let server = patient()?;
    fs::write(
        server.dir().join("main.c"),
        "int main(void) { return 7; }\n",
    )?;
    let job = shell(&server)?.start("printf 'Building? '; cc -pipe main.c && ./a.out")?;
    assert_eq!(ended(&job)?.status, 7);
    Ok(())
}

#[test]
fn the_shells_prompt_after_a_job_is_no_question() -> Outcome {
    let server = patient()?;
    let pane = shell(&server)?;
    let job = pane.start("echo done")?;
    pane.wait_for_shell(LONG)?;
    assert_eq!(ended(&job)?.output, "done\n");

    let job = pane.start("sleep 100")?;
    job.interrupt()?;
    assert_eq!(ended(&job)?.status, 130);
    Ok(())
}

#[test]
fn a_pane_that_closes_under_a_job_is_dead() -> Outcome {
    let server = patient()?;
    let (_other, pane) = (shell(&server)?, shell(&server)?);
    let job = pane.start("sleep 100")?;
    pane.kill()?;
    fails!(job.wait_or_question(LONG), PaneDead);
    Ok(())
}

#[test]
fn a_set_gives_questions_and_ends_by_their_keys() -> Outcome {
    let server = patient()?;
    let asks = "stty -echo; printf 'PIN: '; read pin; stty echo; echo ${#pin}";
    let typed = Run::new(asks).assume_shell();
    let jobs = [Run::new(asks), typed, Run::new("echo 4")].map(|run| -> Outcome<_> {
        let pane = shell(&server)?;
        pane.wait_for_shell(LONG)?;
        Ok(pane.start(run)?)
    });
    let jobs = jobs.into_iter().collect::<Outcome<Vec<_>>>()?;
    let (mut waits, mut questions) = (WaitSet::new(), [0; 3]);
    (0..3).for_each(|key| waits.job_or_question(key, &jobs[key]));
    while let Some((key, done)) = waits.next(LONG)? {
        match done? {
            Done::Asks(question) => {
                assert_eq!(
                    (question.line.to_str(), question.secret),
                    (Some("PIN:"), true)
                );
                questions[key] += 1;
                jobs[key].pane().send_secret("1234")?;
                waits.job_or_question(key, &jobs[key]);
            }
            Done::Ran(ran) => assert!(ran.output.ends_with("4\n"), "{ran:?}"),
            other => panic!("{other:?}"),
        }
    }
    assert_eq!(questions, [1, 1, 0]);
    Ok(())
}

#[test]
fn a_set_waits_for_quiet() -> Outcome {
    let server = patient()?;
    let still = running(&server, "echo ready; cat")?;
    let changed = running(&server, "echo ready; cat")?;
    let dying = running(&server, "echo ready; read line")?;
    let mut waits = WaitSet::new();
    waits.quiet("still", &still, SHORT);
    waits.quiet("dying", &dying, LONG);
    let next = waits.next(LONG)?;
    assert!(matches!(next, Some(("still", Ok(Done::Found(found)))) if found.screen == "ready\n"));
    dying.send_line("")?;
    assert!(matches!(
        waits.next(LONG)?,
        Some(("dying", Err(Error::PaneDead { .. })))
    ));

    // A pane that differs at every look is never quiet, however far apart the looks are.
    waits.quiet("changed", &changed, Duration::from_secs(2));
    for number in 0..12 {
        changed.send_line(format!("line {number}"))?;
        changed.wait_for_text(format!("line {number}\nline {number}"), LONG)?;
        fails!(waits.next(Duration::from_millis(200)), WaitTimedOut);
    }
    assert!(matches!(
        waits.next(LONG)?,
        Some(("changed", Ok(Done::Found(_))))
    ));
    Ok(())
}

#[test]
fn text_has_gone_once_it_is_off_the_screen() -> Outcome {
    let server = patient()?;
    let pane = running(&server, "echo ready; read line; seq 100; read line")?;
    let wait = Wait::text("ready").gone();
    let error = fails!(pane.wait_for(wait.clone(), SHORT), WaitTimedOut);
    assert_contains(error, "\"ready\" to go");
    let mut waits = WaitSet::new();
    waits.text((), &pane, wait.clone());
    fails!(waits.next(SHORT), WaitTimedOut);

    pane.send_line("")?;
    let found = pane.wait_for(wait, LONG)?;
    assert!(!found.screen.contains("ready") && found.matched.is_empty());
    assert!(matches!(waits.next(LONG)?, Some(((), Ok(Done::Found(_))))));
    assert!(pane.wait_for_text("ready", LONG)?.matched_at_entry);
    Ok(())
}

#[test]
fn a_set_tells_which_programs_ask_with_no_job() -> Outcome {
    let server = TestServer::new()?;
    let pane = |line: &str| -> Outcome<Pane> {
        Ok(server
            .new_session(NewSession::new().shell(line).keep_on_exit())?
            .pane)
    };
    let slow = pane("printf 'Sure? '; exec sleep 1000")?;
    // macOS cannot tell a question whose cursor is on a blank line.
    let print = if is_like_macos() { "printf" } else { "echo" };
    let mut waits = WaitSet::new();
    waits.question(
        "asks",
        &pane(&format!("stty -echo; {print} 'Your PIN'; read pin"))?,
    );
    waits.question("slow", &slow);
    let asked = waits.next(LONG)?;
    let is_right = |it: &Question| it.line == "Your PIN" && it.secret;
    assert!(
        matches!(&asked, Some(("asks", Ok(Done::Asks(it)))) if is_right(it)),
        "{asked:?}"
    );
    fails!(waits.next(A_WHILE), WaitTimedOut);

    slow.signal(Signal::Kill)?;
    let ended = waits.next(LONG)?;
    assert!(
        matches!(ended, Some(("slow", Err(Error::PaneDead { .. })))),
        "{ended:?}"
    );
    Ok(())
}
