//! What a follower decides for each thing that it can observe of a job.

use super::super::transcript::Standing;
use super::*;
use crate::base::clock::Clock;
use crate::drive::prompt::{Next, PromptWait};

const STAGED: &str = "1:anyone:staged:LIVE:";
const ASKED: &str = "1:anyone:staged:LIVE:2";
const KNOWN: &str = "1:anyone:ended:3:0::false";
const TYPED: &str = "1:anyone:typed:LIVE:";

/// In `screen`, `<` is the job's first marker, and `>` the last with the status 3.
fn observe(entry: &str, step: Step, screen: &str, at_prompt: bool) -> Observation {
    let name = "tmuxkit_000000000001";
    let screen = screen.replace('<', &format!("[{name}]\n"));
    let screen = screen.replace('>', &format!("\n[/{name} 3]\n"));
    let look = Look::of(&screen, entry, &[], step);
    let standing = Standing {
        first: look.facts.view.report.pid,
        ledger: look.ledger.to_string().into(),
        ..Standing::default()
    };
    let (mut wait, start) = (PromptWait::new(Trust::Proof), Clock::default().now());
    let mut next = |seconds| wait.next(&look.facts, start + Duration::from_secs(seconds));
    let prompt = (0..3).find_map(|seconds| match next(seconds) {
        Next::Ready(prompt) if at_prompt => Some(prompt),
        _ => None,
    });
    let prompt = prompt.map(|prompt| (prompt, look));
    Observation {
        prompt,
        progress: Progress {
            step,
            ..Progress::default()
        },
        transcript: Transcript::new(1, standing, screen.as_bytes()),
        has_left_wrapper: false,
    }
}

fn describe(action: Action) -> String {
    match action {
        Action::Finish(_, ran) if ran.truncated => format!("{} {}...", ran.status, ran.output),
        Action::Finish(_, ran) => format!("{} {}", ran.status, ran.output),
        other => format!("{other:?}"),
    }
}

#[test]
fn each_observation_has_its_action() {
    use Step::{Abandoned, Ended, Gone, Running, Unstarted};
    for (entry, step, screen, at_prompt, expected) in [
        (STAGED, Running, "<a\n", false, "Wait"),
        (STAGED, Ended(3), "old\n<a\n>$ ", false, "3 a\n"),
        (STAGED, Ended(3), "<a\n", false, "Pause"),
        (STAGED, Ended(3), "a\n>$ ", false, "3 a\n..."),
        (STAGED, Ended(3), "[tmuxkit_2]\nolder\n>$ ", false, "3 ..."),
        (
            STAGED,
            Ended(3),
            "older\n[/tmuxkit_2 0]\na\n>$ ",
            false,
            "3 a\n...",
        ),
        (KNOWN, Gone, "<a\n[tmuxkit_2]\nlater\n", false, "3 a\n..."),
        (STAGED, Unstarted, "$ ", false, "status was lost"),
        (STAGED, Abandoned, "<a\n^C\n$ ", false, "FindPrompt(Proof)"),
        (
            STAGED,
            Abandoned,
            "<a\n^C\n$ ",
            true,
            "Ask { lines: 2, saw_ctrl_c: true }",
        ),
        (
            STAGED,
            Abandoned,
            "<a\n^C\n$ ls\nb\n$ ",
            false,
            "130 a\n^C\n",
        ),
        (
            STAGED,
            Abandoned,
            "<a\n$ ls\nb\n$ ",
            false,
            "status was lost",
        ),
        (
            ASKED,
            Ended(130),
            "<a\n^C\n$ printf\n$ ",
            false,
            "130 a\n^C\n",
        ),
        (
            ASKED,
            Abandoned,
            "<a\n^C\n$ printf\n$ ",
            true,
            "status was lost",
        ),
        (STAGED, Gone, "<a\n>$ ", false, "3 a\n"),
        (STAGED, Gone, "<a\n", false, "FindPrompt(Proof)"),
        (STAGED, Gone, "<a\n$ ", true, "folder was removed"),
        (TYPED, Gone, "<a\n", false, "Wait"),
        (
            TYPED,
            Gone,
            "old\n[?tmuxkit_000000000001:]\n^C\n>$ ",
            false,
            "3 ...",
        ),
        (
            TYPED,
            Gone,
            "^C\n$ probe\n[?tmuxkit_000000000001:]\n$ ",
            false,
            "Wait",
        ),
        (TYPED, Gone, "<a\nother% ", false, "Wait"),
        (TYPED, Gone, "[?tmuxkit_000000000001:]\n$ ", false, "Wait"),
        (TYPED, Gone, "<a\n^C\nother% ", false, "FindPrompt(Vouched)"),
        (TYPED, Gone, "<a\n>$ ", false, "3 a\n"),
        (KNOWN, Gone, "<a\n>$ ", false, "3 a\n"),
        (
            "1:anyone:staged:/respawned:7:7:0:1-0:",
            Running,
            "$ ",
            false,
            "Died",
        ),
        ("", Gone, "<a\n>$ ", false, "Lose(\"\")"),
    ] {
        let observed = observe(entry, step, screen, at_prompt);
        let action = describe(StatusWait::default().next(&observed, Clock::default().now()));
        let is_whole = |text: &str| !text.ends_with("...");
        let fits = action.contains(expected) && is_whole(&action) == is_whole(expected);
        assert!(fits, "{entry} at {step:?} with {screen:?}: {action}");
    }
}

#[test]
fn only_the_age_of_the_status_ends_the_wait_for_the_last_marker() {
    for (screen, result) in [
        ("<a\n", "0 a\n..."),
        ("<a\n^C\n$ ls\nb\n$ ", "0 a\n^C\n..."),
    ] {
        let mut observed = observe(STAGED, Step::Ended(0), screen, false);
        observed.progress.age = LAST_MARKER;
        let action = StatusWait::default().next(&observed, Clock::default().now());
        assert_eq!(describe(action), result);
    }
}

#[test]
fn a_shell_that_has_been_asked_gets_time_to_answer() {
    let (mut wait, start) = (StatusWait::default(), Clock::default().now());
    let mut next = |entry, step, screen, time| {
        describe(wait.next(&observe(entry, step, screen, true), start + time))
    };
    let (before, after) = ("tail\n^C\n$ ", "tail\n^C\n$ printf\n$ ");
    assert!(next(STAGED, Step::Abandoned, before, Duration::ZERO).starts_with("Ask"));
    assert_eq!(next(ASKED, Step::Abandoned, before, ANSWER / 2), "Pause");
    assert!(next(ASKED, Step::Abandoned, after, ANSWER).starts_with("Lose"));
    assert_eq!(
        next(ASKED, Step::Ended(130), after, ANSWER),
        "130 tail\n^C\n..."
    );
}

#[test]
fn where_ctrl_c_has_taken_the_last_marker_the_output_ends_with_it() {
    let screen = "<a\n^C\nnew% ls\nb\nnew% ";
    let mut observed = observe(STAGED, Step::Ended(3), screen, false);
    observed.progress.age = LAST_MARKER;
    let action = StatusWait::default().next(&observed, Clock::default().now());
    assert_eq!(describe(action), "3 a\n^C\n...");
}
