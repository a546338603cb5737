//! Which processes of a census are a pane's.

use super::*;

const DAEMON: u32 = 5;
const FIRST: u32 = 10;

/// A process that leads its group, and whose start time is its pid.
fn process(pid: u32, parent: u32, session: u32) -> Entry {
    Entry {
        id: Identity {
            started: pid.into(),
            pid,
        },
        parent,
        group: pid,
        session: Some(session),
        ..Entry::default()
    }
}

fn census(entries: impl IntoIterator<Item = Entry>) -> Census {
    let all = entries.into_iter().chain([process(DAEMON, 1, DAEMON)]);
    all.map(|entry| (entry.id.pid, entry)).collect()
}

fn tree(others: impl IntoIterator<Item = Entry>) -> Tree {
    let first = process(FIRST, DAEMON, FIRST);
    let id = first.id;
    Tree::new(DAEMON, Some(id), &census(others.into_iter().chain([first])))
}

fn pids(tree: &Tree) -> Vec<u32> {
    tree.living.iter().map(|entry| entry.id.pid).collect()
}

#[test]
fn descendants_and_their_sessions_belong_and_other_panes_do_not() {
    let tree = tree([
        process(11, 1, FIRST),
        process(12, 11, 12),
        process(13, 1, 12),
        process(20, DAEMON, 20),
        process(21, 1, 21),
    ]);
    assert_eq!(pids(&tree), [10, 11, 12, 13]);
}

#[test]
fn a_member_is_followed_until_its_pid_passes_to_another() {
    let mut tree = tree([process(11, FIRST, 11)]);
    tree.update(&census([process(11, 1, 11), process(12, 1, FIRST)]));
    assert_eq!(pids(&tree), [11, 12]);

    let mut successor = process(11, 1, 11);
    successor.id.started = 99;
    tree.update(&census([successor, process(13, 11, 11)]));
    assert!(tree.living.is_empty());
    tree.update(&census([process(14, 1, FIRST)]));
    assert!(tree.living.is_empty());
}

#[test]
fn an_orphan_needs_all_of_the_evidence_and_brings_in_no_strangers() {
    let orphan = |pid| Entry {
        is_from_pane: true,
        ..process(pid, 1, 30)
    };
    let older = orphan(9);
    let elsewhere = Entry {
        terminal: Some("pts/9".into()),
        ..orphan(32)
    };
    let tmux = Entry {
        args: vec!["tmux: server (/tmp/s)".into()],
        ..orphan(33)
    };
    let tree = tree([process(30, 1, 30), orphan(31), older, elsewhere, tmux]);
    assert_eq!(pids(&tree), [10, 31]);
}

#[test]
fn a_containers_terminal_of_the_same_name_is_not_the_panes() {
    let on_terminal = |pid, parent, in_front| Entry {
        terminal: Some("pts/0".into()),
        group_in_front: Some(in_front),
        session: None,
        ..process(pid, parent, 0)
    };
    let first = on_terminal(FIRST, DAEMON, FIRST);
    let id = first.id;
    let all = [first, on_terminal(11, 1, FIRST), on_terminal(40, 39, 40)];
    assert_eq!(pids(&Tree::new(DAEMON, Some(id), &census(all))), [10, 11]);
}

#[test]
fn a_first_process_that_is_still_in_the_daemons_session_is_alone() {
    let on_terminal = |pid, parent| Entry {
        group: 3,
        terminal: Some("pts/1".into()),
        ..process(pid, parent, 3)
    };
    let first = on_terminal(FIRST, DAEMON);
    let tree = Tree::new(DAEMON, Some(first.id), &census([first, on_terminal(3, 1)]));
    assert_eq!(pids(&tree), [10]);
    assert!(tree.whole_groups().is_empty());
}

#[test]
fn a_wrappers_child_that_shows_no_arguments_may_be_a_wrapper_too() {
    let script = r#"(exec "$@" >&3 2>&4 3>&- 4>&-); exit $?"#;
    let running = |pid, parent, args: &[&str]| Entry {
        args: args.iter().map(|&arg| arg.into()).collect(),
        ..process(pid, parent, FIRST)
    };
    let wrapper = || running(11, FIRST, &["/bin/sh", "-c", script]);
    assert!(tree([wrapper(), running(12, 11, &[])]).may_hide_a_wrapper());
    let started = [wrapper(), running(12, 11, &["make"]), running(13, 12, &[])];
    assert!(!tree(started).may_hide_a_wrapper());
}
