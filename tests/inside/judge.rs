//! Whether each set of facts shows a shell at its prompt.

use super::*;
use crate::drive::prompt::facts::{Report, View};
use crate::drive::prompt::row::CursorRow;
use crate::host::Front;

const FIRST: u32 = 100;
const CHILD: u32 = 200;

const LINE_MODE: Terminal = Terminal {
    canonical: true,
    echoes: true,
    signals: true,
    maps_return: true,
    maps_line_feed: false,
    extended: true,
    garbles_output: false,
    interrupts_on_ctrl_c: true,
    erases_on_ctrl_u: true,
    unread: false,
};
const SILENT_KEY: Terminal = Terminal {
    canonical: false,
    echoes: false,
    ..LINE_MODE
};
const READLINE: Terminal = Terminal {
    maps_return: false,
    ..SILENT_KEY
};
const ZLE: Terminal = Terminal {
    maps_line_feed: true,
    ..SILENT_KEY
};
const RAW: Terminal = Terminal {
    signals: false,
    ..READLINE
};

/// A pane whose first process is `command_line`, asleep in a terminal that has the modes of a line
/// editor. The cursor is at the `|` in `screen`, or else at its end.
fn pane(command_line: &str, screen: &str) -> Facts {
    let (screen, rest) = screen.split_once('|').unwrap_or((screen, ""));
    let args: Vec<Vec<u8>> = command_line.split(' ').map(Vec::from).collect();
    let line = screen.rsplit('\n').next().unwrap_or_default();
    let report = Report {
        command: args[0].as_slice().into(),
        pid: Some(FIRST),
        cursor_x: line.chars().count() as u32,
        cursor_y: screen.matches('\n').count() as u32,
        width: 20,
        height: 10,
        ..Report::default()
    };
    let after = rest.lines().next().unwrap_or_default();
    let family = Family::named(&args[0]);
    let front = Front {
        terminal: Some(if family == Some(Family::Zsh) {
            ZLE
        } else {
            READLINE
        }),
        leader: Some(Leader {
            pid: FIRST,
            args,
            activity: Activity::Listening,
            ..Leader::default()
        }),
        first_files: Vec::new(),
    };
    Facts {
        view: View {
            cursor_row: CursorRow {
                before: line.into(),
                printed: line.into(),
                after: after.into(),
                end: report.cursor_x + after.len() as u32,
            },
            report,
            screen: [screen, rest].concat().trim_end().into(),
        },
        front,
        family,
        ..Facts::default()
    }
}

impl Facts {
    /// As [`pane`], for the tests of other modules.
    pub fn of(command_line: &str, screen: &str) -> Self {
        pane(command_line, screen)
    }

    fn with_leader(mut self, change: impl FnOnce(&mut Leader)) -> Self {
        change(self.front.leader.as_mut().expect("there is a leader"));
        self
    }

    fn started_by_the_shell(self) -> Self {
        self.with_leader(|leader| leader.pid = CHILD)
    }

    fn with_terminal(mut self, terminal: Terminal) -> Self {
        self.front.terminal = Some(terminal);
        self
    }

    fn in_line_mode(self) -> Self {
        self.with_terminal(LINE_MODE)
    }
}

fn at_once(facts: &Facts) -> Verdict {
    judge(facts, Duration::ZERO)
}

fn after(unchanged: Duration, facts: &Facts) -> Verdict {
    judge(facts, unchanged)
}

/// The dialect of the prompt and whether it is bare, if there is one.
fn ready(verdict: Verdict) -> Option<(Dialect, bool)> {
    verdict.ok().map(|prompt| (prompt.dialect, prompt.bare))
}

#[test]
fn each_shell_is_ready_at_a_bare_prompt() {
    for (facts, dialect) in [
        (pane("sh", "$ ").in_line_mode(), Dialect::Posix),
        (pane("ksh93", "$ "), Dialect::Posix),
        (pane("busybox sh", "$ ").with_terminal(RAW), Dialect::Posix),
        (pane("bash -i", "$ "), Dialect::Bash),
        (pane("bash --noediting", "$ ").in_line_mode(), Dialect::Bash),
        (pane("bash --rcfile file -o vi", "$ "), Dialect::Bash),
        (pane("bash -s x -c", "$ "), Dialect::Bash),
        (pane("bash -eo pipefail", "$ "), Dialect::Bash),
        (pane("zsh-5.9 -onoclobber", "$ "), Dialect::Zsh),
        (pane("zsh -l", "$ ").started_by_the_shell(), Dialect::Zsh),
        (pane("fish", "Welcome\n$ "), Dialect::Fish),
        (pane("fish --features x -lC y -dproc", "$ "), Dialect::Fish),
    ] {
        assert_eq!(ready(at_once(&facts)), Some((dialect, true)), "{facts:?}");
    }
}

#[test]
fn a_line_that_is_not_bare_must_stand_still_first() {
    let facts = pane("bash", "$ ls");
    assert_eq!(after(SETTLING / 2, &facts), COMING);
    assert_eq!(ready(after(SETTLING, &facts)), Some((Dialect::Bash, false)));
}

#[test]
fn text_after_the_cursor_makes_a_prompt_not_bare() {
    let facts = pane("bash", "$ | ls");
    assert_eq!(ready(after(SETTLING, &facts)), Some((Dialect::Bash, false)));
}

#[test]
fn a_buffer_counts_as_empty_only_where_it_must_start_in_the_cursors_row() {
    use Buffer::{Empty, InUse, Unsure};
    for (screen, buffer) in [
        ("$ ", Empty),
        ("Welcome\n$ ", Empty),
        ("$ |           12:00:00", Empty),
        ("$ ls\na\n$ ", Unsure),
        ("$ touch A\n", Unsure),
        ("$ touch A\n# ", Unsure),
        ("$\ntouch A\n# ", Unsure),
        ("1\n2\n3\n4\n5\n6\n7\n8\n9\n$ ", Unsure),
        ("$ |    ; ls", InUse),
        ("$ |   ; ls      12:00", InUse),
        ("$ |\ntouch A", InUse),
        ("$ touch A && # then\n∙\n∙ ", InUse),
        ("$ ls\nmarker\n$ ", Empty),
        ("marker\n", Empty),
        ("marker\n$ ls", InUse),
        ("marker\n❯ echo ✓ ", Unsure),
        ("marker\n$ touch A\n$ ", Unsure),
    ] {
        let mut facts = pane("zsh", screen);
        facts.jobs.has_one_just_ended = screen.rsplit('\n').nth(1) == Some("marker");
        assert_eq!(
            after(STARTING, &facts).unwrap().buffer,
            buffer,
            "{screen:?}"
        );
    }
}

#[test]
fn a_shell_of_another_language_is_named_as_such() {
    for line in ["nu", "-tcsh", "python3 /usr/bin/xonsh"] {
        let facts = pane(line, "> ").with_terminal(RAW);
        assert_eq!(at_once(&facts), Err((Reason::ForeignShell, PASSING)));
    }
}

#[test]
fn an_empty_screen_must_stand_still_longer() {
    let facts = pane("bash", "");
    assert_eq!(after(SETTLING, &facts), COMING);
    assert_eq!(ready(after(PASSING, &facts)), Some((Dialect::Bash, false)));
}

#[test]
fn an_odd_prompt_that_has_been_seen_before_is_bare() {
    let mut facts = pane("zsh", "dir ");
    facts.view.report.known_prompts = Fingerprint::of("dir ").to_string().into();
    assert_eq!(ready(at_once(&facts)), Some((Dialect::Zsh, true)));
}

#[test]
fn a_shell_that_is_not_listening_is_still_coming() {
    for facts in [
        pane("bash", "$ ").with_leader(|leader| leader.activity = Activity::Busy),
        pane("bash", "$ ").with_terminal(Terminal {
            unread: true,
            ..READLINE
        }),
        pane("bash", "$ ").with_leader(|leader| {
            leader.activity = Activity::Asleep;
            leader.accompanied = true;
        }),
    ] {
        assert_eq!(after(STARTING, &facts), COMING, "{facts:?}");
    }
}

#[test]
fn only_its_own_modes_show_that_fish_is_not_waiting_for_the_process_beside_it() {
    let fish = || {
        pane("fish", "me@box ~> ").with_leader(|leader| {
            leader.activity = Activity::Asleep;
            leader.accompanied = true;
        })
    };
    let own = Terminal {
        extended: false,
        ..READLINE
    };
    let verdict = at_once(&fish().with_terminal(own));
    assert_eq!(ready(verdict), Some((Dialect::Fish, true)));
    for childs in [READLINE, ZLE, RAW, LINE_MODE] {
        assert_eq!(after(STARTING, &fish().with_terminal(childs)), COMING);
    }
}

#[test]
fn a_probe_that_does_not_answer_shows_no_prompt() {
    let mut facts = pane("bash", "$ ");
    facts.front.terminal = None;
    let no_terminal = Err((Reason::NoTerminal, PASSING));
    assert_eq!(at_once(&facts), no_terminal);
    facts.front.leader = None;
    let no_leader = Err((Reason::NoLeader, PASSING));
    assert_eq!(at_once(&facts), no_leader);
}

#[test]
fn a_shell_that_asks_is_no_prompt() {
    for facts in [
        pane("bash", "$ ").in_line_mode(),
        pane("bash", "$ ").with_terminal(SILENT_KEY),
        pane("bash", "$ ").with_terminal(RAW),
        pane("bash", "Name? "),
        pane("zsh", "$ ").with_terminal(SILENT_KEY),
        pane("fish", "read> "),
        pane("sh", "Name: ").in_line_mode(),
        pane("sh", "$ read name\n").in_line_mode(),
        pane("dash", "$ ")
            .in_line_mode()
            .with_leader(|leader| leader.reading = Some(1)),
    ] {
        let asking = Err((Reason::Question, PASSING));
        assert_eq!(after(STARTING, &facts), asking, "{facts:?}");
    }
}

#[test]
fn a_shell_that_runs_a_script_is_no_prompt() {
    for line in [
        "sh install.sh",
        "sh -c read",
        "sh -- install.sh",
        "bash -ec read",
        "bash -eo pipefail install.sh",
        "fish --command=read",
        "fish --features x install.fish",
    ] {
        let first = pane(line, "$ x").in_line_mode();
        let starting = Err((Reason::Program, STARTING));
        assert_eq!(at_once(&first), starting, "{line}");
        let passing = Err((Reason::Program, PASSING));
        assert_eq!(at_once(&first.started_by_the_shell()), passing, "{line}");
    }
}

#[test]
fn a_shell_inside_an_earlier_run_is_no_prompt() {
    let mut facts = pane("sh", "$ ");
    facts.jobs.holds_the_front = true;
    let inside = Err((Reason::EarlierRun, PASSING));
    assert_eq!(at_once(&facts), inside);
}

#[test]
fn only_a_program_that_nobody_seems_to_have_started_gets_long() {
    let from_a_startup_file = pane("sleep 1", "").started_by_the_shell().in_line_mode();
    let starting = Err((Reason::Program, STARTING));
    assert_eq!(at_once(&from_a_startup_file), starting);

    for facts in [
        pane("cat", "").in_line_mode(),
        pane("sleep 9", "$ sleep 9\n")
            .started_by_the_shell()
            .in_line_mode(),
        pane("python3", ">>> ").started_by_the_shell(),
        pane("busybox vi", "$ "),
        pane("bash", "$ ").with_leader(|leader| leader.forked = true),
    ] {
        let passing = Err((Reason::Program, PASSING));
        assert_eq!(at_once(&facts), passing, "{facts:?}");
    }
}

#[test]
fn a_shell_that_is_vouched_for_must_have_shown_what_was_typed() {
    let judged = |facts: Facts| judge_vouched(&facts, Duration::MAX);
    let busy = |leader: &mut Leader| leader.activity = Activity::Busy;
    let unread = Terminal {
        unread: true,
        ..READLINE
    };
    assert!(judged(pane("bash", "$ ")).is_ok());
    assert_eq!(judged(pane("bash", "$ ").with_leader(busy)), COMING);
    assert_eq!(judged(pane("ssh box", "$ ").with_terminal(unread)), COMING);
    // A wrapper can be busy with other things for ever.
    assert!(judged(pane("ssh box", "$ ").with_leader(busy)).is_ok());
}
