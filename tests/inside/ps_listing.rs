//! Reading the lines that each system's `ps` prints.

use super::*;

const START: &str = "Mon Jan  5 09:03:07 2026";

fn listed(doing: &str, tty: &str, command: &str) -> Listed {
    let line = format!("  8 7 8 8 501 {doing} {tty} {START} {command}");
    Listed::parse(line.as_bytes()).expect("the line parses")
}

#[test]
fn a_login_shell_at_its_prompt_is_read_as_every_system_lists_it() {
    for (doing, tty, command, activity) in [
        ("Ss+ wait_w", "pts/3", "sh 501 -sh -i", Activity::Listening),
        ("Ss+ -", "ttys003", "sh 501 -sh -i", Activity::Asleep),
        (
            "Is+ ttyin",
            "pts/3",
            "sh 501 -sh -i (sh)",
            Activity::Listening,
        ),
        (
            "Is+p ttyin",
            "ttyp0",
            "sh 501 -sh -i (sh)",
            Activity::Listening,
        ),
    ] {
        let entry = Entry {
            id: Identity {
                started: 1_767_603_787,
                pid: 8,
            },
            parent: 7,
            group: 8,
            session: Some(8),
            terminal: Some(tty.into()),
            group_in_front: Some(8),
            is_asleep: activity != Activity::Busy,
            args: vec!["-sh".into(), "-i".into()],
            ..Entry::default()
        };
        let shell = Listed {
            entry,
            user: 501,
            activity,
            doing: Doing::listed_in(words(doing.as_bytes())[1]),
            program: "sh".into(),
        };
        assert_eq!(listed(doing, tty, command), shell, "{doing}");
    }
}

#[test]
fn what_ps_adds_is_no_argument() {
    for (command, program, args) in [
        ("My App 501 /x/My App -v", "My App", "/x/My App -v"),
        (
            "tmux 501 tmux: server (/s) (tmux)",
            "tmux",
            "tmux: server (/s)",
        ),
        ("sh 501 /bin/sh -c (sh)", "sh", "/bin/sh -c (sh)"),
        ("Helper 2 501 Helper 2", "Helper 2", "Helper 2"),
        ("501 nameless", "", "nameless"),
        ("sudo 0 sudo -u 501", "sudo", "sudo -u 501"),
        ("sh 501 (sh)", "sh", ""),
        ("sh 501 [sh]", "sh", ""),
    ] {
        let process = listed("S -", "??", command);
        assert_eq!(process.program, program.as_bytes(), "{command}");
        assert_eq!(process.entry.args, words(args.as_bytes()), "{command}");
    }
}

#[test]
fn a_process_that_runs_or_waits_for_another_is_busy() {
    for doing in [
        "R+ -",
        "S+ do_wai",
        "S+ do_wait",
        "I+ wait",
        "S+ pipe_r",
        "S+ anon_p",
        "I+ piperd",
        "S+ nanoslp",
        "I+ fifoor",
        "T -",
        "D+ vm map (user)",
    ] {
        let process = listed(doing, "pts/0", "sh 501 sh");
        assert_eq!(process.activity, Activity::Busy, "{doing}");
        assert_eq!(process.entry.terminal, Some("pts/0".into()), "{doing}");
    }
}

#[test]
fn only_a_process_with_no_thread_left_is_a_zombie() {
    for (line, state) in [
        ("8 7 8 0 0 Z - ?? - sh 501 (sh)".into(), State::Zombie),
        (
            format!("8 7 8 0 0 Zs - - {START} sh 501 <defunct>"),
            State::Zombie,
        ),
        (
            format!("8 7 8 -1 0 Zsl - ? {START} a 0 [a]"),
            State::Running,
        ),
        (format!("8 7 8 0 0 T - - {START} a 0 a"), State::Stopped),
    ] {
        let entry = Listed::parse(line.as_bytes()).unwrap().entry;
        let seen = (entry.state, entry.terminal, entry.group_in_front);
        assert_eq!(seen, (state, None, None), "{line}");
    }
}

#[test]
fn a_line_that_is_cut_short_or_has_no_date_says_nothing() {
    for line in ["", "8 7 8 0 0 S+", "8 7 8 0 0 S - ?? yesterday sh 501 sh"] {
        assert_eq!(Listed::parse(line.as_bytes()), None, "{line}");
    }
}

#[test]
fn a_start_time_is_in_seconds_since_1970() {
    for (date, seconds) in [
        ("Thu Jan 1 00:00:00 1970", 0),
        ("Thu Feb 29 23:59:59 2024", 1_709_251_199),
        ("Fri Mar 1 00:00:00 2024", 1_709_251_200),
        ("Thu Dec 31 12:00:00 2026", 1_798_718_400),
    ] {
        let words = words(date.as_bytes());
        assert_eq!(words.first_chunk().and_then(start_time), Some(seconds));
    }
}
