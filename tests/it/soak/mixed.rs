//! Calls from many threads, while the daemon is stopped, killed and restarted.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{process, thread};

use super::take_the_machine;
use crate::fixture::*;

/// A session, and the name that it and its window were given, which no other ever has.
type Named = (Created, String);

/// What a worker does next.
enum Step {
    Create,
    Use(Named),
    Kill(Named),
}

fn next_step(pool: &mut Vec<Named>, dice: &mut Dice) -> Step {
    if pool.len() > 24 {
        Step::Kill(pool.remove(0))
    } else if pool.is_empty() || dice.roll(12) == 0 {
        Step::Create
    } else {
        Step::Use(dice.pick(pool))
    }
}

/// One random operation on the sessions in `pool`. No two operations have the same `serial`.
fn operate(
    server: &Server,
    pool: &Mutex<Vec<Named>>,
    dice: &mut Dice,
    serial: usize,
) -> Result<()> {
    let step = next_step(&mut pool.lock().unwrap(), dice);
    match step {
        Step::Create => {
            let name = format!("n{serial}");
            let options = NewSession::named(&name).window_name(&name);
            let made = server.new_session(options.argv(["cat", "-"]))?;
            pool.lock().unwrap().push((made, name));
            Ok(())
        }
        Step::Use((made, name)) => use_session(server, made, name, dice),
        Step::Kill((made, _)) => made.session.kill(),
    }
}

fn use_session(server: &Server, made: Created, name: String, dice: &mut Dice) -> Result<()> {
    let Created {
        session,
        window,
        pane,
        link,
        ..
    } = made;
    // Ids repeat after a restart and names do not, so a wrong name is a wrong target.
    match dice.roll(40) {
        0..8 => assert_eq!(session.info()?.name, name),
        8..14 => assert_eq!(pane.format("#{window_name}")?, name),
        14..20 => pane.send_line(&name)?,
        20..26 => assert!(
            pane.capture()?
                .lines()
                .all(|line| line.replace(&name, "").is_empty()),
            "another pane's input arrived"
        ),
        26..29 => assert!(
            server
                .snapshot()?
                .links()
                .iter()
                .all(|link| link.index == 0)
        ),
        29..32 => assert!(
            server
                .query(WindowInfo::name().eq(&name))?
                .iter()
                .all(|row| row.name == name)
        ),
        32..34 => window.options().set("@name", &name)?,
        34..36 => assert!(
            window
                .options()
                .get::<String>("@name")?
                .is_none_or(|value| value == name)
        ),
        36 => link.select()?,
        37 => drop(pane.split(Split::new(Direction::Down).argv(["cat", "-"]))?),
        38 => pane.kill()?,
        _ => session.kill()?,
    }
    Ok(())
}

/// Whether `error` is the refusal of a caller's own format that tmux gave up on. From 3.7 it does
/// that if it is stopped for 100 ms in the middle of one, however short the format is.
fn is_abandoned_format(error: &Error) -> bool {
    matches!(error, Error::InvalidInput { what: "format", reason, .. } if reason.contains("100 ms"))
}

/// Whether the faults that [`mix`] causes can explain `error`.
fn is_explained(error: &Error, abandons_formats: bool) -> bool {
    // `Protocol` is a call cut off by a kill, when a new daemon is already there. From 3.7 it is
    // also a format of the crate's own that tmux gave up on.
    error.is_gone()
        || (abandons_formats && is_abandoned_format(error))
        || matches!(
            error,
            Error::Timeout { .. } | Error::NoSpace { .. } | Error::Protocol { .. }
        )
}

#[test]
fn a_stop_in_the_middle_of_a_callers_format_is_explained() -> Outcome {
    let (owner, made) = session()?;
    skip_unless!(is_since(&owner, "3.7")?, "tmux never gives up on a format");
    made.window.rename("w")?;
    let daemon = owner.info()?.pid;
    // The soak asks for this once. Many times over, by socket, it is most of what the daemon does.
    let format = "#{window_name}".repeat(1000);
    let server = reach(&owner).transport(Transport::Socket).build()?;
    let pane = server.pane(made.pane.id())?;
    let is_abandoned = || match pane.format(&format) {
        Ok(value) => {
            assert_eq!(value, "w".repeat(1000));
            false
        }
        Err(error) => {
            assert!(is_explained(&error, true), "{error:?}");
            is_abandoned_format(&error)
        }
    };
    let stop = || {
        thread::sleep(Duration::from_millis(5));
        signal(daemon, Sig::STOP).unwrap();
        thread::sleep(Duration::from_millis(110));
        signal(daemon, Sig::CONT).unwrap();
    };
    // A stop has to land inside a call, so they follow one another with no pause.
    while_churning(stop, || eventually!((0..100).any(|_| is_abandoned())));
    eventually!(pane.format(&format).is_ok());
    Ok(())
}

/// 16 threads work while objects vanish, and the daemon is stopped, killed and restarted under
/// them.
fn mix(transport: Transport, operations: usize) -> Outcome {
    let owner = TestServer::with(
        Server::builder()
            .transport(transport)
            .timeout(Duration::from_secs(2)),
    )?;
    let server = reach(&owner)
        .transport(transport)
        .config(owner.dir().join("tmux.conf"))
        .timeout(Duration::from_millis(500))
        .build()?;
    let abandons_formats = is_since(&owner, "3.7")?;
    let pool = Mutex::new(Vec::new());
    let done = AtomicUsize::new(0);
    // How often an operation ended in each way: `Ok`, or an error's variant.
    let outcomes = Mutex::new(BTreeMap::<String, usize>::new());
    let unexplained = Mutex::new(Vec::new());
    let patient = reach(&owner)
        .config(owner.dir().join("tmux.conf"))
        .build()?;
    let work = |mut dice: Dice| loop {
        let serial = done.fetch_add(1, Ordering::Relaxed);
        if serial >= operations {
            return;
        }
        let outcome = match operate(&server, &pool, &mut dice, serial) {
            Ok(()) => "Ok".into(),
            Err(error) => {
                let whole = format!("{error:?}");
                if !is_explained(&error, abandons_formats) {
                    // It is printed at once too, in case the soak never reaches its end.
                    eprintln!("operation {serial} gave {whole}");
                    unexplained.lock().unwrap().push(error);
                }
                whole.split(' ').next().unwrap().into()
            }
        };
        *outcomes.lock().unwrap().entry(outcome).or_default() += 1;
    };
    thread::scope(|scope| -> Outcome {
        let workers: Vec<_> = (0..16)
            .map(|seed| scope.spawn(move || work(Dice(seed))))
            .collect();
        let rounds = (operations / 2500).max(3);
        let mut pid = patient.info()?.pid;
        for round in 1..=rounds {
            // This has no deadline of its own: how long a round takes depends on the machine.
            while done.load(Ordering::Relaxed) < round * operations / (rounds + 1)
                && !workers.iter().all(|worker| worker.is_finished())
            {
                thread::sleep(Duration::from_millis(2));
            }
            assert_eq!(patient.info()?.pid, pid, "the daemon crashed");
            match round % 3 {
                0 => patient.kill()?,
                1 => signal(pid, Sig::KILL)?,
                _ => {
                    let timeouts = || outcomes.lock().unwrap().get("Timeout").copied();
                    let before = timeouts();
                    signal(pid, Sig::STOP)?;
                    eventually!(
                        timeouts() > before || workers.iter().all(|worker| worker.is_finished())
                    );
                    signal(pid, Sig::CONT)?;
                    continue;
                }
            }
            eventually!(!is_running(pid));
            patient.start()?;
            pid = patient.info()?.pid;
        }
        Ok(())
    })?;
    let outcomes = outcomes.into_inner()?;
    println!("report: {transport:?}: {outcomes:?}");
    assert!(outcomes["Ok"] > operations / 10);
    let unexplained = unexplained.into_inner()?;
    assert!(unexplained.is_empty(), "{unexplained:#?}");
    Ok(())
}

/// Runs [`mix`] on both transports, and checks that nothing leaked.
fn soak(operations: usize) -> Outcome {
    skip_unless!(IS_LINUX, "only Linux's /proc shows what a process holds");
    let _machine = take_the_machine();
    // glibc would keep each thread's largest buffer. A listing from `ps` is as large as the machine
    // is crowded, and is no leak.
    let parent =
        |child: &mut process::Command| passes(child.env("MALLOC_MMAP_THRESHOLD_", "65536"));
    with_child(parent, || {
        let resources_before = resources();
        let kib_before = resident_kib();
        for transport in [Transport::Process, Transport::Socket] {
            mix(transport, operations)?;
        }
        eventually!(resources() == resources_before);
        let kib_after = resident_kib();
        println!("report: resident memory went from {kib_before} to {kib_after} KiB");
        assert!(kib_after < kib_before + 8192);
        Ok(())
    })
}

#[test]
fn mixed_operations_survive_chaos() -> Outcome {
    skip_if_far!("it counts or kills this machine's processes");
    soak(some_of(1500))
}

#[test]
#[ignore = "takes minutes"]
fn a_hundred_thousand_mixed_operations_survive_chaos() -> Outcome {
    soak(100_000)
}
