//! The orders of entries and readings that real tmux gives only in a race.

use super::super::entry::{self, PaneView, View};
use super::super::journal::Journal;
use super::super::reading::WindowReading;
use super::*;
use crate::base::error::Error;
use crate::base::id::{PaneId, SessionId, WindowId};

const SESSION: SessionId = SessionId(0);

/// A look at one session. Each window is given by its name and a number, which is its id, its index
/// and its pane's id. An entry is a hook, a window's number and a name. The last is number `count`.
fn look(windows: &[(u32, &str)], count: u64, entries: &[(&str, u32, &str)]) -> Look {
    let mut look = Look::default();
    look.reading.sessions.insert(SESSION, "s".into());
    for &(id, name) in windows {
        let (pane, dead, mode) = (PaneId(id), false, None);
        let window = WindowReading {
            name: name.into(),
            links: [(SESSION, id)].into(),
            active: pane,
            view: View {
                layout: "x".into(),
                panes: vec![PaneView { pane, dead, mode }],
            },
        };
        look.reading.windows.insert(WindowId(id), window);
    }
    let mut text = String::new();
    for (number, (hook, id, name)) in (count + 1 - entries.len() as u64..).zip(entries) {
        let length = name.len();
        text += &format!("!{number}/{hook}/$0/@{id}//1/s/{length}/{name}/0//");
        text += &match *hook {
            "after-new-window" => format!("$0/{id}/@{id}/%{id}/w1/x/%{id}_0_+/."),
            _ => "////.".into(),
        };
    }
    look.journal = Journal {
        is_intact: true,
        entries: entry::parse_all(text.as_bytes()),
        ..Journal::default()
    };
    look.journal.end.count = count;
    look
}

fn tracker() -> Result<Tracker> {
    let daemon = Daemon::new(&crate::Server::from_socket("/nonexistent")?.tmux, 1);
    Ok(Tracker::new(&daemon, look(&[(0, "a")], 0, &[])))
}

/// What `look` tells of windows, in short.
fn told(tracker: &mut Tracker, look: Look) -> String {
    tracker.advance(look);
    let word = |event| match event {
        Ok(Event::WindowLinked { link, .. }) => Some(format!("+{}", link.window)),
        Ok(Event::WindowUnlinked { link }) => Some(format!("-{}", link.window)),
        Ok(Event::WindowRenamed { name, .. }) => Some(name.to_string()),
        Err(Error::Gap { lost, .. }) => Some(format!("gap{lost}")),
        _ => None,
    };
    Vec::from_iter(tracker.take_events().into_iter().filter_map(word)).join(" ")
}

#[test]
fn a_reading_that_is_ahead_of_the_journal_waits_for_it() -> Result<()> {
    let tracker = &mut tracker()?;
    assert_eq!(told(tracker, look(&[(0, "c")], 0, &[])), "");
    assert!(!tracker.is_settled());
    let renames = [("window-renamed", 0, "b"), ("window-renamed", 0, "c")];
    assert_eq!(told(tracker, look(&[(0, "c")], 2, &renames)), "b c");
    assert!(tracker.is_settled());
    Ok(())
}

#[test]
fn what_only_one_reading_showed_is_told_if_no_entry_follows() -> Result<()> {
    let tracker = &mut tracker()?;
    assert_eq!(told(tracker, look(&[(0, "b")], 0, &[])), "");
    assert_eq!(told(tracker, look(&[(0, "a")], 0, &[])), "b");
    assert_eq!(told(tracker, look(&[(0, "a")], 0, &[])), "a");
    Ok(())
}

#[test]
fn a_server_that_is_never_still_holds_nothing_back_for_long() -> Result<()> {
    let tracker = &mut tracker()?;
    let busy = |count| look(&[(0, "a"), (1, "w")], count, &[("window-renamed", 0, "a")]);
    let all = Vec::from_iter((1..=5).map(|count| told(tracker, busy(count))));
    assert_eq!(all, ["", "", "", "+@1", ""]);
    Ok(())
}

#[test]
fn entries_that_come_after_readings_have_told_it_all_add_nothing() -> Result<()> {
    let tracker = &mut tracker()?;
    let (one, two) = ([(0, "a")], [(0, "a"), (1, "w")]);
    let all = [&two[..], &two, &one, &one].map(|windows| told(tracker, look(windows, 0, &[])));
    assert_eq!(all, ["", "+@1", "", "-@1"]);
    let late = [("window-linked", 1, "w"), ("window-unlinked", 1, "w")];
    assert_eq!(told(tracker, look(&one, 2, &late)), "");
    Ok(())
}

#[test]
fn a_brief_window_whose_hooks_are_held_up_is_told_when_they_run() -> Result<()> {
    let tracker = &mut tracker()?;
    let made = [("after-new-window", 1, "")];
    assert_eq!(told(tracker, look(&[(0, "a")], 1, &made)), "");
    let late = [("window-linked", 1, "w"), ("window-unlinked", 1, "w")];
    assert_eq!(told(tracker, look(&[(0, "a")], 3, &late)), "+@1 -@1");
    Ok(())
}

#[test]
fn a_missing_entry_or_a_count_that_goes_back_is_a_gap_before_the_new_state() -> Result<()> {
    let tracker = &mut tracker()?;
    let last = [("window-renamed", 0, "c")];
    assert_eq!(told(tracker, look(&[(0, "c")], 2, &last)), "gap2 c");
    assert_eq!(told(tracker, look(&[(0, "d")], 1, &[])), "gap1 d");
    assert_eq!(told(tracker, look(&[(0, "d")], 1, &[])), "");
    Ok(())
}
