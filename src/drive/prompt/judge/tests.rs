use super::*;
use crate::drive::prompt::facts::{Report, View};
use crate::host::{Front, Leader, Terminal};

const FIRST: u32 = 100;
const CHILD: u32 = 200;

/// A pane whose first process is `command_line`, asleep in a terminal that is not in line mode,
/// with the cursor at the end of `screen`.
fn pane(command_line: &str, screen: &str) -> Facts {
    let args: Vec<Vec<u8>> = command_line.split(' ').map(Vec::from).collect();
    let line = screen.rsplit('\n').next().unwrap_or_default();
    let report = Report {
        command: args[0].as_slice().into(),
        pid: Some(FIRST),
        cursor_x: line.chars().count() as u32,
        cursor_y: screen.matches('\n').count() as u32,
        ..Report::default()
    };
    let front = Front {
        terminal: Some(Terminal {
            canonical: false,
            unread: false,
        }),
        leader: Some(Leader {
            pid: FIRST,
            args,
            resting: true,
            files: Vec::new(),
        }),
        first_files: Vec::new(),
    };
    Facts {
        view: View {
            report,
            screen: screen.trim_end().into(),
        },
        front,
    }
}

impl Facts {
    fn with_leader(mut self, change: impl FnOnce(&mut Leader)) -> Self {
        change(self.front.leader.as_mut().expect("there is a leader"));
        self
    }

    fn started_by_the_shell(self) -> Self {
        self.with_leader(|leader| leader.pid = CHILD)
    }

    fn with_terminal(mut self, canonical: bool, unread: bool) -> Self {
        self.front.terminal = Some(Terminal { canonical, unread });
        self
    }

    fn in_line_mode(self) -> Self {
        self.with_terminal(true, false)
    }
}

fn at_once(facts: &Facts) -> State {
    judge(facts, Past::default())
}

fn after(unchanged: Duration, facts: &Facts) -> State {
    judge(
        facts,
        Past {
            unchanged,
            ..Past::default()
        },
    )
}

fn ready(dialect: Dialect, line: &str, bare: bool) -> State {
    State::Ready(Prompt {
        dialect,
        history: 0,
        line: line.into(),
        bare,
    })
}

#[test]
fn each_shell_is_ready_at_a_bare_prompt() {
    for (facts, dialect) in [
        (pane("sh", "$ ").in_line_mode(), Dialect::Posix),
        (pane("bash -i", "$ "), Dialect::Posix),
        (
            pane("bash --noediting", "$ ").in_line_mode(),
            Dialect::Posix,
        ),
        (pane("bash --rcfile file -o vi", "$ "), Dialect::Posix),
        (pane("zsh -l", "$ ").started_by_the_shell(), Dialect::Zsh),
        (pane("fish", "Welcome\n$ "), Dialect::Fish),
    ] {
        assert_eq!(at_once(&facts), ready(dialect, "$ ", true), "{facts:?}");
    }
}

#[test]
fn a_prompt_ends_in_a_sign_and_a_space() {
    for line in [
        "$ ",
        "root@box:/# ",
        "box% ",
        "me@box ~> ",
        "❯ ",
        "~/café → ",
    ] {
        assert!(looks_like_a_prompt(line), "{line:?}");
    }
    for line in [
        "",
        "$",
        "$ ls ",
        "> ",
        "quote> ",
        "for then> ",
        "Name? ",
        "café ",
    ] {
        assert!(!looks_like_a_prompt(line), "{line:?}");
    }
}

#[test]
fn a_line_that_is_not_bare_must_stand_still_first() {
    let facts = pane("bash", "$ ls");
    assert_eq!(after(SETTLING / 2, &facts), State::Coming);
    assert_eq!(
        after(SETTLING, &facts),
        ready(Dialect::Posix, "$ ls", false)
    );
}

#[test]
fn text_after_the_cursor_makes_a_prompt_not_bare() {
    let mut facts = pane("bash", "$ ");
    facts.view.report.under_cursor = "l".into();
    assert_eq!(after(SETTLING, &facts), ready(Dialect::Posix, "$ ", false));
}

#[test]
fn an_empty_screen_must_stand_still_longer() {
    let facts = pane("sh", "");
    assert_eq!(after(SETTLING, &facts), State::Coming);
    assert_eq!(after(PASSING, &facts), ready(Dialect::Posix, "", false));
}

#[test]
fn an_odd_prompt_that_has_been_seen_before_is_bare() {
    let past = Past {
        line_is_known: true,
        ..Past::default()
    };
    assert_eq!(
        judge(&pane("zsh", "dir "), past),
        ready(Dialect::Zsh, "dir ", true)
    );
}

#[test]
fn a_shell_that_is_not_listening_is_still_coming() {
    for facts in [
        pane("bash", "$ ").with_leader(|leader| leader.resting = false),
        pane("bash", "$ ").with_terminal(false, true),
        pane("bash", "$ ").in_line_mode(),
        pane("bash", "$ ").with_leader(|leader| leader.args = vec![b"vim".into()]),
    ] {
        assert_eq!(after(STARTING, &facts), State::Coming, "{facts:?}");
    }
}

#[test]
fn a_shell_that_runs_a_script_is_no_prompt() {
    for line in ["sh install.sh", "sh -c read", "bash -ec read"] {
        assert_eq!(
            at_once(&pane(line, "$ ")),
            State::Occupied(STARTING),
            "{line}"
        );
        let typed = pane(line, "$ ").started_by_the_shell();
        assert_eq!(at_once(&typed), State::Occupied(PASSING), "{line}");
    }
}

#[test]
fn a_shell_inside_an_earlier_run_is_no_prompt() {
    let held = PathBuf::from("/tmp/tmuxkit-abc/held (deleted)");
    let facts = pane("sh", "$ ").with_leader(|leader| leader.files = vec![held]);
    assert_eq!(at_once(&facts), State::Occupied(PASSING));
}

#[test]
fn only_a_program_that_nobody_seems_to_have_started_gets_long() {
    let from_a_startup_file = pane("sleep 1", "").started_by_the_shell().in_line_mode();
    assert_eq!(at_once(&from_a_startup_file), State::Occupied(STARTING));

    for facts in [
        pane("cat", "").in_line_mode(),
        pane("sleep 9", "$ sleep 9\n")
            .started_by_the_shell()
            .in_line_mode(),
        pane("python3", ">>> ").started_by_the_shell(),
    ] {
        assert_eq!(at_once(&facts), State::Occupied(PASSING), "{facts:?}");
    }
}
