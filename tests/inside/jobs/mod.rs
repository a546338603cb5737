//! A model of one pane that several processes run jobs in, on virtual time.
//!
//! The decisions are the real ones: the `next` of a turn, of a wait for a prompt, of a hand-over
//! and of a job's status, and the ledger with its stored form. The pane, its shell and the steps
//! that reach them are simulated. Processes crash and are paused, steps and their answers are lost,
//! the shell stalls, output comes late, and a person uses the keyboard or clears the history.
//! Whatever happens:
//!
//! - no command runs twice, though each caller tries again when it is told that nothing started;
//! - no caller gets another's output or status;
//! - the pane comes free.
//!
//! `TMUXKIT_TEST_SEEDS` sets how many histories are tried.

mod pane;
mod process;
mod world;

use super::ledger::{Change, Interest, Phase, Route};
use super::transcript::RunOutput;
use pane::{Command, INTERRUPTED, Keys, Shell};
use process::{Failure, Job, Process, Result};
use world::{Millis, Tally, Task, World};

const SEEDS: u64 = 2000;
const CALLERS: u64 = 3;
/// Longer than anything can take that is not stuck.
const FOR_EVER: Millis = 600_000;

/// Each of these must have happened, or the model has tested less than it says.
const EVENTS: [&str; 23] = [
    "crash",
    "pause",
    "unsent step",
    "lost answer",
    "stalled shell",
    "late output",
    "Ctrl-C",
    "typed by hand",
    "cleared history",
    "queued",
    "overtaken",
    "passed over",
    "put out of the queue",
    "called off for another",
    "line cleared",
    "taken back",
    "tried again",
    "collected for another",
    "shell asked",
    "closed in one step",
    "taken up again",
    "whole result",
    "interrupted result",
];

/// Fails with all that is needed to see what went wrong.
#[track_caller]
fn require(world: &World, holds: bool, broken: impl FnOnce() -> String) {
    let (pane, seed) = (world.pane.borrow(), world.seed);
    assert!(
        holds,
        "seed {seed}: {}\n{}\n{}",
        broken(),
        pane.ledger,
        pane.screen
    );
}

fn check_result(world: &World, command: Command, ran: &RunOutput) {
    let (output, own) = (ran.output.to_string(), command.output());
    let is_foreign = |line: &str| line.contains("out ") && !own.contains(&format!("{line}\n"));
    let is_own =
        [command.number, INTERRUPTED].contains(&ran.status) && !output.lines().any(is_foreign);
    require(world, is_own, || {
        format!("{command:?} got another's result: {ran:?}")
    });
    if ran.status == INTERRUPTED {
        world.count("interrupted result");
        world.called_interrupted.borrow_mut().push(command.number);
    } else if !ran.truncated {
        require(world, output == own, || format!("{command:?} got {ran:?}"));
        world.count("whole result");
    }
}

/// Runs `command` as `Pane::run` does, or as `Pane::start` and a later `Job::wait` do.
async fn attempt(process: &Process<'_>, id: u64, command: Command) -> Result<RunOutput> {
    let world = process.world;
    let route = if world.one_in(3) {
        Route::Typed
    } else {
        Route::Staged
    };
    let is_run = world.one_in(2);
    let interest = if is_run {
        Interest::Caller
    } else {
        Interest::Anyone
    };
    process.begin_call(if world.one_in(3) {
        world.roll(0..1000)
    } else {
        20_000
    });
    let ran = match process.start(id, route, interest, command).await {
        Ok(mut job) if is_run => process.follow(&mut job, Change::Finish).await,
        started => started.and(Err(Failure::TimedOut)),
    };
    if ran != Err(Failure::TimedOut) {
        return ran;
    }
    // The job goes on alone, and is then taken up with nothing known of it but its id.
    process.begin_call(20_000);
    world.sleep(0..3000).await;
    process
        .update(process.ledger().await?, &Change::Share(id))
        .await?;
    let mut job = Job::of(process.ledger().await?.find(id).ok_or(Failure::Lost)?);
    world.count("taken up again");
    process.attend(&job).await;
    process.follow(&mut job, Change::End).await
}

async fn caller(world: &World, id: u64) {
    let process = Process::new(world, id);
    for number in [10 * id, 10 * id + 1] {
        world.sleep(0..500).await;
        let command = Command {
            number: number as i32,
            length: world.roll(if world.one_in(4) { 500..2500 } else { 0..40 }),
        };
        for job in 10 * number..10 * number + 3 {
            match attempt(&process, job, command).await {
                Err(Failure::Busy) => {
                    world.count("tried again");
                    continue;
                }
                Ok(ran) => check_result(world, command, &ran),
                Err(_) => {}
            }
            break;
        }
        process.begin_call(0);
    }
}

/// Somebody at the keyboard, who presses Ctrl-C and may then use the shell.
async fn person(world: &World) {
    for number in 70..74 {
        world.sleep(100..2000).await;
        if world.fires("Ctrl-C", 3) {
            world.pane.borrow_mut().press(Keys::CtrlC);
            world.sleep(10..300).await;
            let mut pane = world.pane.borrow_mut();
            pane.catch_up(world.now());
            if world.one_in(2) && pane.type_by_hand(Command { number, length: 10 }) {
                world.count("typed by hand");
            }
        }
    }
}

/// Somebody who clears the history, and with it the markers of jobs.
async fn tidier(world: &World) {
    for _ in 0..8 {
        world.sleep(0..1000).await;
        if world.fires("cleared history", 2) {
            world.pane.borrow_mut().clear_history();
        }
    }
}

/// One more caller, once the faults are over and the last job has had time to end.
async fn last_caller(world: &World) {
    world.sleep(20_000..20_001).await;
    let process = Process::new(world, CALLERS + 1);
    let command = Command {
        number: 99,
        length: 0,
    };
    let route = if world.one_in(2) {
        Route::Typed
    } else {
        Route::Staged
    };
    process.begin_call(10_000);
    let ran = match process.start(999, route, Interest::Caller, command).await {
        Ok(mut job) => process.follow(&mut job, Change::Finish).await,
        Err(failure) => Err(failure),
    };
    let is_free = ran
        .as_ref()
        .is_ok_and(|ran| ran.output == *command.output());
    require(world, is_free, || {
        format!("the pane has not come free: {ran:?}")
    });

    let ledger = world.pane.borrow().ledger();
    let is_settled = ledger
        .entries
        .iter()
        .all(|it| matches!(it.phase, Phase::Ended(_)));
    require(world, is_settled, || {
        "an entry is left that may hold others up".into()
    });
}

fn history(seed: u64) -> Tally {
    let world = &World::new(seed);
    let half_typed = if world.one_in(4) { "half typed" } else { "" };
    let mut shell: Task = Box::pin(Shell(world).run(half_typed));
    let mut tasks = Vec::from_iter((1..=CALLERS).map(|id| Box::pin(caller(world, id)) as Task));
    // Both at once can give a wrong status, which is a limit that `docs/limits.md` states.
    tasks.push(match world.one_in(4) {
        true => Box::pin(tidier(world)),
        false => Box::pin(person(world)),
    });
    let have_ended = world.run(tasks, &mut shell, FOR_EVER);
    require(world, have_ended, || "a call never ended".into());

    world.has_faults.set(false);
    assert!(world.run(vec![Box::pin(last_caller(world))], &mut shell, FOR_EVER));
    let mut begun = world.pane.borrow().begun.clone();
    begun.sort();
    let twice = begun.windows(2).find(|pair| pair[0] == pair[1]);
    require(world, twice.is_none(), || {
        format!("a command ran twice: {twice:?}")
    });
    let has_ended_well = |number: &i32| world.pane.borrow().reported.contains(number);
    let wrong = world
        .called_interrupted
        .take()
        .into_iter()
        .find(has_ended_well);
    require(world, wrong.is_none(), || {
        format!("{wrong:?} got another's Ctrl-C")
    });
    world.tally.take()
}

#[test]
#[allow(
    clippy::disallowed_methods,
    reason = "it is the test's own environment"
)]
fn no_fault_repeats_a_command_mixes_up_results_or_keeps_the_pane() {
    let seeds = std::env::var("TMUXKIT_TEST_SEEDS").map_or(SEEDS, |seeds| seeds.parse().unwrap());
    let mut tally = Tally::new();
    for (event, times) in (0..seeds).flat_map(history) {
        *tally.entry(event).or_default() += times;
    }
    println!("{tally:#?}");
    for event in EVENTS {
        assert!(
            tally.get(event).is_some_and(|&times| times >= 5),
            "{event} is too rare"
        );
    }
}
