//! Logs, mirrors and conversations, while the daemon is stopped, killed and restarted.

use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, process, thread};

use tmuxkit::drive::Outcome as Waited;

use super::take_the_machine;
use crate::fixture::*;

/// It prints one number to a line, in bursts.
const COUNTING: &str = "while :; do echo $((n += 1)); [ $((n % 200)) != 0 ] || sleep 0.01; done";

/// Some work in a new pane, which asserts that each result is right.
type Round = fn(&Pane, &mut Dice) -> Outcome;

/// Asserts that the whole lines of `text` count up by one. Returns the first.
fn counts_on(text: &str) -> Outcome<u64> {
    let (lines, _) = text.rsplit_once('\n').ok_or("no line")?;
    let numbers = lines.lines().map(|line| line.trim_end().parse());
    let numbers: Vec<u64> = numbers.collect::<std::result::Result<_, _>>()?;
    assert!(numbers.windows(2).all(|two| two[0] + 1 == two[1]), "{text}");
    Ok(numbers[0])
}

/// Each reader of the log goes on from where the one before it stopped.
fn read_a_log(pane: &Pane, dice: &mut Dice) -> Outcome {
    let (mut offset, mut bytes) = (0, Vec::new());
    for _ in 0..10 {
        let mut watch = pane.log()?.watch_from(offset)?;
        let mut piece = vec![0; 10 + dice.roll(3000)];
        watch.read_exact(&mut piece)?;
        offset = watch.offset();
        bytes.extend(piece);
    }
    assert_eq!(counts_on(&String::from_utf8(bytes)?)?, 1);
    Ok(())
}

#[cfg(feature = "screen")]
fn mirror(pane: &Pane, _: &mut Dice) -> Outcome {
    pane.wait_until(|screen| screen.lines().count() > 20, LONG)?;
    for _ in 0..2 {
        let (screen, mut watch) = pane.mirror()?;
        let mut later = vec![0; 200];
        watch.read_exact(&mut later)?;
        let shown = screen.region(..=screen.cursor().ok_or("no cursor")?.row, ..);
        counts_on(&(shown + &String::from_utf8(later)?))?;
    }
    Ok(())
}

/// The sum shows that each input has run once.
fn take_turns(pane: &Pane, dice: &mut Dice) -> Outcome {
    let (repl, mut sum) = (pane.repl(Wait::text("$ "))?, 0);
    for _ in 0..10 {
        let number = dice.roll(1000);
        sum += number;
        let answer = repl.eval(format!("echo $((sum += {number}))"), LONG)?;
        assert_eq!(answer, format!("{sum}\n"));
    }
    Ok(())
}

fn answer_questions(pane: &Pane, dice: &mut Dice) -> Outcome {
    let (name, secret) = (dice.roll(1 << 30), dice.roll(1 << 30));
    let asks = "stty -echo; printf 'Name? '; read a; printf '\\nWord? '; read b; stty echo";
    let job = pane.start(Run::new(format!("{asks}; echo; echo $a $b")).logged())?;
    let ran = loop {
        match job.wait_or_question(LONG)? {
            Waited::Ended(ran) => break ran,
            Waited::Asks(asked) if asked.line == "Name?" => pane.submit(name.to_string())?,
            Waited::Asks(asked) if asked.line == "Word?" => pane.send_secret(secret.to_string())?,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(ran.output, format!("Name? \nWord? \n{name} {secret}\n"));
    Ok(())
}

/// How many rounds have ended in each way.
#[derive(Debug, Default)]
struct Tally {
    whole: AtomicUsize,
    cut_by_a_restart: AtomicUsize,
    held_up: AtomicUsize,
    /// It is odd while the daemon is being replaced.
    restarts: AtomicUsize,
    /// From 3.7 tmux does, if it is held up for 100 ms.
    gives_up_formats: bool,
}

fn is_unreadable(error: Option<&Error>) -> bool {
    matches!(error, Some(Error::Protocol { .. }))
}

/// Plays `round` in a pane of its own, until it has come to its end.
fn play(
    server: &Server,
    tally: &Tally,
    program: &NewSession,
    round: Round,
    dice: &mut Dice,
) -> Outcome {
    loop {
        let before = tally.restarts.load(Ordering::SeqCst);
        let mut once = || -> Outcome {
            let made = server.new_session(program.clone())?;
            let played = round(&made.pane, dice);
            played.and(made.session.kill().map_err(Into::into))
        };
        let played = once();
        let has_restarted = before % 2 == 1 || tally.restarts.load(Ordering::SeqCst) != before;
        let count = match &played {
            Ok(()) => &tally.whole,
            Err(_) if has_restarted => &tally.cut_by_a_restart,
            Err(error) if tally.gives_up_formats && is_unreadable(error.downcast_ref()) => {
                &tally.held_up
            }
            Err(_) => return played,
        };
        count.fetch_add(1, Ordering::SeqCst);
        if played.is_ok() {
            return played;
        }
        eventually!(tally.restarts.load(Ordering::SeqCst).is_multiple_of(2));
    }
}

fn listen(rounds: usize) -> Outcome {
    let owner = TestServer::new()?;
    let server = reach(&owner)
        .config(owner.dir().join("tmux.conf"))
        .build()?;
    let counting = NewSession::new().shell(COUNTING);
    let kinds: &[(NewSession, Round)] = &[
        (counting.clone().logged(), read_a_log),
        #[cfg(feature = "screen")]
        (counting.clone(), mirror),
        #[cfg(feature = "screen")]
        (counting.logged(), mirror),
        (NewSession::new(), take_turns),
        (NewSession::new(), answer_questions),
    ];
    let tally = &Tally {
        gives_up_formats: is_since(&owner, "3.7")?,
        ..Tally::default()
    };
    let server = &server;
    thread::scope(|scope| -> Outcome {
        let work = |(seed, (program, round)): (u64, &(NewSession, Round))| {
            let (program, round, mut dice) = (program.clone(), *round, Dice(seed));
            scope.spawn(move || {
                (0..rounds).for_each(|_| play(server, tally, &program, round, &mut dice).unwrap())
            })
        };
        let workers = Vec::from_iter((0..).zip(kinds).map(work));
        let (mut pid, mut dice, mut due) = (server.info()?.pid, Dice(99), 1);
        while !workers.iter().all(|worker| worker.is_finished()) {
            thread::sleep(Duration::from_millis(dice.roll(200) as u64));
            signal(pid, Sig::STOP)?;
            thread::sleep(Duration::from_millis(dice.roll(60) as u64));
            signal(pid, Sig::CONT)?;
            assert_eq!(server.info()?.pid, pid, "the daemon crashed");
            if tally.whole.load(Ordering::SeqCst) < due {
                continue;
            }
            due += 50;
            match tally.restarts.fetch_add(1, Ordering::SeqCst) % 4 {
                0 => signal(pid, Sig::KILL)?,
                _ => server.kill()?,
            }
            eventually!(!is_running(pid));
            server.start()?;
            pid = server.info()?.pid;
            tally.restarts.fetch_add(1, Ordering::SeqCst);
        }
        Ok(())
    })?;
    println!("report: {tally:?}");
    assert_eq!(tally.whole.load(Ordering::SeqCst), rounds * kinds.len());
    assert!(tally.held_up.load(Ordering::SeqCst) <= rounds, "{tally:?}");
    assert!(tally.restarts.load(Ordering::SeqCst) > 0, "{tally:?}");
    Ok(())
}

/// Runs [`listen`], and checks that it has left no store, thread or descriptor.
fn soak(rounds: usize) -> Outcome {
    skip_if_far!("it counts or kills this machine's processes");
    skip_unless!(IS_LINUX, "only Linux's /proc shows what a process holds");
    let _machine = take_the_machine();
    let parent = |child: &mut process::Command| {
        let temp = tempfile::tempdir_in("/tmp")?;
        passes(child.env("TMPDIR", temp.path()))
    };
    with_child(parent, || {
        let before = resources();
        listen(rounds)?;
        let is_a_store = |it: fs::DirEntry| it.file_name().to_string_lossy().contains("-store-");
        eventually!(
            !fs::read_dir(std::env::temp_dir())?
                .flatten()
                .any(is_a_store)
        );
        eventually!(resources() == before);
        Ok(())
    })
}

#[test]
fn logs_mirrors_and_conversations_survive_chaos() -> Outcome {
    soak(some_of(3))
}

#[test]
#[ignore = "takes minutes"]
fn hundreds_of_logs_mirrors_and_conversations_survive_chaos() -> Outcome {
    soak(300)
}
